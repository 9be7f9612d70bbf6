"""The contests of a table: their sides, how each finished, and what else is known of them."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from ltacore.errors import InputError, quote
from ltacore.reading.cells import Table
from ltacore.reading.columns import Column
from ltacore.reading.contest_sides import by_side, contest_codes, names_side
from ltacore.reading.faults import Faults
from ltacore.reading.matches import as_sides, read_time
from ltacore.reading.members import gather, read_entries
from ltacore.reading.numbers import is_among, parse_numbers
from ltacore.reading.times import parse_times
from ltacore.reading.variables import one_per_bag, read_context
from ltacore.reading.vocabulary import NON_FINISHERS, NON_STARTERS, tokens
from ltacore.roles import Roles
from ltacore.words import GAPS

_PLACE = r"(?i)^[=T#P]? ?(?P<place>\d+) ?(?:st|nd|rd|th|er|e|[.=º°T])?$"


class ReadContests(NamedTuple):
    """`table` has one row a side, or a member of one. The rest speaks of the sides and contests that can be used."""

    table: Table
    roles: Roles
    faults: Faults
    origins: np.ndarray  # each row's in the table as it was given
    owners: np.ndarray  # each row's contest
    positions: np.ndarray  # each row's side among those that are used, or −1
    kept: np.ndarray  # the contests that are
    X: list[list[Any]]
    values: np.ndarray  # each side's place or points, or NaN
    context: pd.DataFrame
    time: np.ndarray | None


def read_contests(given: Table, roles: Roles, known: set[str] | None = None, levels: Any = None) -> ReadContests:
    """With the members and the context's levels that a model knows, the contests are new and need no finish."""
    table, roles, origins, slots = by_side(given, roles)
    if not len(table):
        raise InputError(f"No cell of {quote(given.name)} holds a side.")
    faults, is_new = Faults(table), known is not None
    faults.add_totals(exempt=known or ())
    stated = _stated(faults, roles, slots) if roles.finish and not is_new else np.zeros(len(table))
    by_place = roles.standings and roles.finish == "places" and not roles.bag_id
    if not (roles.bag_id or by_place or is_new):
        raise InputError("With one row a side, a column must say which contest each row belongs to. Choose it.")
    owners = contest_codes(table, roles, _numbers(Faults(table), roles) if by_place else None)
    faults.add_cells(owners < 0, roles.bag_id or roles.columns[0], "an id")
    sides = np.arange(len(table))
    if roles.side:
        sides = table.cells.groupby([owners, roles.side], sort=False).ngroup().to_numpy()
        faults.add_cells(is_among(table.columns[roles.side], GAPS), roles.side, "a side")
    plain = replace(roles, layout="list" if roles.member_separator else "long")
    entries = read_entries(table, plain, faults, known)
    bags = gather(entries, sides[entries[0]], int(sides.max()) + 1, plain, faults, known)
    values = one_per_bag(faults, sides, "".join(roles.standings[:1]), stated)
    context = read_context(faults, roles, sides, levels and dict(zip(roles.context, levels, strict=True)))
    time = read_time(faults, roles, owners, gaps=is_new)
    faults.add(bags.lengths[sides] == 0, "the side is empty")
    faults.spread(sides)
    usable = pd.DataFrame({"side": sides, "value": values[sides]})[~faults.found].groupby(owners[~faults.found])
    counts = usable.nunique().reindex(owners)
    faults.add(counts["side"].to_numpy() < 2, "its contest has no other side")
    unplaced = "the winner is none of its sides" if roles.finish == "winner" else "no side of its contest has a result"
    faults.add(counts["value"].to_numpy() == 0, unplaced)

    rows = np.flatnonzero(~faults.found)
    rows = rows[owners[rows].argsort(kind="stable")]
    positions = np.full(len(table), -1)
    positions[rows], used = pd.factorize(sides[rows])
    kept, sizes = np.unique(owners[rows][np.unique(positions[rows], return_index=True)[1]], return_counts=True)
    listed, ends = as_sides(bags.take(used), as_shares=False), sizes.cumsum().tolist()
    X = [listed[end - size : end] for end, size in zip(ends, sizes.tolist(), strict=True)]
    context = context.reindex(used).reset_index(drop=True)
    time = None if time is None else time[kept]
    return ReadContests(table, roles, faults, origins, owners, positions, kept, X, values[used], context, time)


def _stated(faults: Faults, roles: Roles, slots: np.ndarray) -> np.ndarray:
    """Each row's place or points. A side that has neither comes after all that do."""
    if roles.finish == "order":
        return slots + 1.0
    if not roles.standings:
        raise InputError(f"No column holds the {roles.finish}. Choose it.")
    return _winners(faults.table, roles, slots) if roles.finish == "winner" else _numbers(faults, roles)


def _numbers(faults: Faults, roles: Roles) -> np.ndarray:
    table, name = faults.table, roles.standings[0]
    cells = table.columns[name]
    values = parse_times(cells) if name in roles.times else table.numbers(name, roles.decimal, ticks=False)
    if roles.finish == "places":
        worded = parse_numbers(pc.struct_field(pc.extract_regex(cells, _PLACE), "place").fill_null(""))
        values = np.where(np.isnan(values), worded, values)
    faults.add(is_among(cells, NON_STARTERS), "it did not start")
    is_out = is_among(cells, (*GAPS, *NON_FINISHERS, *roles.missing_in(name)))
    faults.add_cells(np.isnan(values) & ~is_out, name, "a place" if roles.finish == "places" else "a result")
    # Where places count from 1, a 0 stands for none.
    is_out |= (values == 0) & (roles.finish == "places") & (2 * (values == 0).sum() < (values == 1).sum())
    return np.where(is_out, np.nan, values)


def _winners(table: Table, roles: Roles, slots: np.ndarray) -> np.ndarray:
    """A second column names the last of three."""
    if roles.layout == "contest-long" and Column(table, roles.standings[0]).is_binary:
        return np.where(table.numbers(roles.standings[0], ".", ticks=True) == 1, 1.0, np.nan)
    sides = table.columns[roles.side or roles.columns[0]].to_pylist()
    is_named = partial(names_side, [" ".join(tokens(name)) for name in roles.sides])
    best, *worst = (list(map(is_named, table.columns[name].to_pylist(), sides, slots)) for name in roles.standings[:2])
    return np.where(best, 1.0, np.where(worst[0], 3.0, 2.0) if worst else np.nan)
