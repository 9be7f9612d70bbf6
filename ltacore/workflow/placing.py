"""Chances for a table of new contests, with one row a side."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ltacore.errors import InputError, listing
from ltacore.matches.estimator import MatchOWA
from ltacore.reading.cells import Table
from ltacore.reading.columns import Column
from ltacore.reading.contest_rows import read_contests
from ltacore.reading.guessing.given import as_roles, checked_roles, found_in
from ltacore.reading.vocabulary import CONTEST_WORDS
from ltacore.roles import Roles

CHANCES = ("chance to win", "expected place")


def place_table(
    model: MatchOWA, table: Table, details: bool = True, **overrides: Any
) -> tuple[pd.DataFrame, list[str]]:
    """The sides with their `CHANCES`, and the warnings. `details` adds a `note`."""
    roles, levels = new_roles(model, table, overrides), model.context_levels_
    stems = {name: Column(table, name).stem for name in roles.context}
    names = list(dict.fromkeys(next(n for n in levels if table.find(n) == name or n == stems[name]) for name in stems))
    read = read_contests(table, roles, set(model.scores_.index), [levels[name] for name in names])
    if not read.X:
        raise InputError(f"No contest can be scored. {read.faults.summary('Left out')}")
    context = read.context.set_axis(names, axis=1).reindex(columns=list(levels))
    new = model.new_contests(read.X, context if names else None, read.time)
    found = np.concatenate([np.c_[each[:, 0], each @ np.arange(1, len(each) + 1)] for each in new.place_chances()])
    added: dict[str, Any] = dict(zip(CHANCES, np.vstack([found, [np.nan] * 2])[read.positions].round(3).T, strict=True))
    if details:
        notes = np.array([*new.flags(), ""], object)[read.positions]
        added["note"] = np.where(read.positions < 0, read.faults.reasons, notes)
    messages = [*new.caveats(), read.faults.summary("Without a prediction")]
    if absent := [name for name in levels if name not in names]:
        messages.append(f"The table lacks the context {listing(absent)}, so its sides get the average effect.")
    frame = read.table.cells.reset_index(drop=True).rename(columns={name: f"{name} (input)" for name in added})
    return frame.assign(**added), list(filter(None, messages))


def new_roles(model: MatchOWA, table: Table, overrides: dict[str, Any]) -> Roles:
    """Those of the training table where its columns are here. Else the sides stand wherever known members do."""
    trained, known = (
        found_in(table, model.roles or Roles("contest-long", None, ())),
        set(model.scores_.index.astype(str)),
    )
    given = checked_roles(table, None, overrides | {"target": None})
    columns = [Column(table, name) for name in table.names]
    found: dict[str, Any] = {"columns": trained.columns}
    if trained.layout == "contest-members":
        found["columns"] = tuple(name for name in table.names if name in known) or found["columns"]
    if not found["columns"]:
        mark = trained.member_separator or "|"
        held = [c.name for c in columns if 2 * len(known & c.members(mark).keys()) > len(c.members(mark))]
        found |= {"columns": tuple(held), "layout": "contest-slots" if len(held) > 1 else "contest-long"}
    keys = [c.name for c in columns if c.says(CONTEST_WORDS) and c.name not in found["columns"]]
    wanted = {table.find(name) for name in model.context_levels_}
    context = tuple(c.name for c in columns if c.name in wanted or (c.stem or "") in model.context_levels_)
    roles = as_roles(vars(trained) | found | {"context": context, "decimal": table.decimal or trained.decimal} | given)
    if roles.layout != "contest-long":
        return replace(roles, standings=(), finish="order")
    return roles if roles.bag_id or roles.standings or not keys else replace(roles, bag_id=keys[0])
