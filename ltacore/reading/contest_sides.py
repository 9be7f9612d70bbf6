"""A table of contests in any layout, turned into one with a row for each side."""

import re
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ltacore.errors import InputError, listing
from ltacore.reading.cells import Table
from ltacore.reading.columns import Column
from ltacore.reading.members import bag_codes
from ltacore.reading.numbers import is_among, to_array
from ltacore.roles import ALL_LAYOUTS, Roles
from ltacore.words import GAPS

_OTHER_CONTESTS = 0.1  # the share of rows that repeat a side in their contest, from which an id is used again


def by_side(table: Table, roles: Roles) -> tuple[Table, Roles, np.ndarray, np.ndarray]:
    """That table, how it is read, and for each of its rows the row that it came from and its place in the listing."""
    if not roles.columns:
        raise InputError(f"Cannot tell which columns hold the sides: {listing(table.names, 12)}. Choose them.")
    if roles.layout in ("contest-long", "contest-list") and len(roles.columns) > 1:
        raise InputError(f"With {ALL_LAYOUTS[roles.layout]}, one column holds the sides, not {listing(roles.columns)}.")
    if roles.layout == "contest-long":
        return table, roles, np.arange(len(table)), np.zeros(len(table), int)
    rows, slots, cells = _from_list(table, roles) if roles.layout == "contest-list" else _from_columns(table, roles)
    held = roles.standings if roles.finish in ("points", "places") else ()
    held = roles.columns if roles.layout == "contest-members" else held
    if held and len(held) != len(roles.columns):
        raise InputError(
            f"Each of the {len(roles.columns)} sides needs a column of {roles.finish}, not {listing(held)}."
        )
    families = _families(table, roles)
    contest, side, finish = (
        name + " " * (name in table.columns) for name in ("contest", "side", roles.finish or "order")
    )
    sided = {*roles.columns, *held, *chain(*families.values())}
    sources = {name: [name] for name in table.names if name not in sided} | families | ({finish: held} if held else {})
    picks = {name: rows + len(table) * slots * (len(names) > 1) for name, names in sources.items()}
    columns = {contest: pa.array(table.lines[rows]).cast(pa.string()), side: cells}
    columns |= {
        name: pa.concat_arrays([table.columns[n] for n in sources[name]]).take(at) for name, at in picks.items()
    }
    none = np.full(len(table), np.nan)
    stored = {
        name: np.concatenate([table.stored.get(n, none) for n in sources[name]])[at] for name, at in picks.items()
    }
    long = replace(table, columns=columns, stored=stored, lines=table.lines[rows], empty=table.empty[rows])
    renamed = {name: stem for stem, names in families.items() for name in names} | dict.fromkeys(held, finish)
    lists = {
        role: tuple(dict.fromkeys(renamed.get(n, n) for n in getattr(roles, role)))
        for role in ("context", "times", "as_category")
    }
    labels = roles.columns * (roles.layout == "contest-slots")  # by which a winner may be named
    mark = "+" if roles.layout == "contest-list" else roles.member_separator
    roles = replace(roles, columns=(side,), bag_id=contest, side=None, sides=labels, member_separator=mark, **lists)  # type: ignore[arg-type]
    return long, replace(roles, standings=(finish,)) if held else roles, rows, slots


def _from_columns(table: Table, roles: Roles) -> tuple[np.ndarray, np.ndarray, pa.Array]:
    cells = pa.concat_arrays([table.columns[name] for name in roles.columns])
    unused = (*GAPS, "0", "0.0") if roles.layout == "contest-places" else GAPS  # a 0 pads a short field of numbers
    rows, slots = np.nonzero(~is_among(cells, (*unused, (roles.empty_slot or "").lower())).reshape(-1, len(table)).T)
    names = pa.array(roles.columns).take(slots) if roles.layout == "contest-members" else None
    return rows, slots, names or cells.take(rows + len(table) * slots)


def _from_list(table: Table, roles: Roles) -> tuple[np.ndarray, np.ndarray, pa.Array]:
    """Sides with = between them tie."""
    places = pc.split_pattern(table.columns[roles.columns[0]], roles.member_separator or ">")
    tied = pc.split_pattern(places.flatten(), "=")
    slots, cells = to_array(tied.value_parent_indices()), pc.utf8_trim_whitespace(tied.flatten())
    rows, filled = to_array(places.value_parent_indices())[slots], ~is_among(cells, GAPS)
    return rows[filled], (slots - to_array(places.offsets)[rows])[filled], cells.filter(filled)


def _families(table: Table, roles: Roles) -> dict[str, tuple[str, ...]]:
    """Columns such as faction 1, faction 2 and faction 3 are one context, of which each side has its own."""
    stems = pd.Series({name: Column(table, name).stem for name in table.names if name not in roles.columns})
    found = {stem: tuple(stems.index[stems == stem]) for stem in stems.reindex(roles.context).dropna()}
    return {stem: names for stem, names in found.items() if len(names) == len(roles.columns) > 1}


def contest_codes(table: Table, roles: Roles, places: np.ndarray | None) -> np.ndarray:
    """Each row's contest, or −1. Without an id, one starts at each first place."""
    if not roles.bag_id:
        if places is None:
            return np.zeros(len(table), int)
        starts = (places == 1) & (np.r_[np.nan, places[:-1]] != 1)
        return starts.cumsum() - starts[0]
    codes = bag_codes(table, roles.bag_id)
    again = pd.DataFrame({"contest": codes, "side": table.columns[roles.columns[0]].to_pandas()}).duplicated()
    if again[codes >= 0].mean() < _OTHER_CONTESTS:
        return codes
    return np.where(codes < 0, -1, runs(codes))


def runs(codes: np.ndarray) -> np.ndarray:
    """For an id that is used again, as a track's name is in each season: a number for each run of equal ones."""
    return np.r_[0, np.diff(codes) != 0].cumsum()


def names_side(labels: list[str], cell: str, side: str, slot: int) -> bool:
    """Whether a winner's cell names this side, alone or among several, or its column by a label such as B."""
    cell, side = cell.casefold(), side.casefold()
    parts = [cell, *map(str.strip, re.split(r"[,&/+|;=]| and ", cell))]
    return side in parts or (slot < len(labels) and cell in (labels[slot], labels[slot].split()[-1]))
