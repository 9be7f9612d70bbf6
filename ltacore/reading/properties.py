"""A table of the constituents' properties."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ltacore import limits
from ltacore.errors import InputError, listing, quote
from ltacore.reading.cells import Table
from ltacore.reading.columns import Column
from ltacore.reading.members import one_spelling
from ltacore.reading.numbers import is_among, is_empty
from ltacore.words import GAPS, fold


def read_properties(
    table: Table, names: str | None = None, decimal: str | None = None, members: Iterable[str] = ()
) -> pd.DataFrame:
    """One row a constituent, indexed by the column `names`, with numeric and categorical columns and NaN for gaps.

    By default `names` is the column with most of the bags' `members`, or else the one that looks most like names.
    Ids, dates and text that never recurs are no properties. `frame.attrs["notes"]` says what was left out.
    """
    with table.naming_the_sheet():
        return _read(table, names, decimal, set(members))


def _read(table: Table, names: str | None, decimal: str | None, known: set[str]) -> pd.DataFrame:
    decimal = decimal or table.decimal or ("." if table.separator == "\t" else None)
    columns = [Column(table, name, decimal or ".") for name in table.names]
    key = table.require(names or max(columns, key=lambda column: _likeness_to_names(column, known)).name)
    if table.broken:
        line, reason = next(iter(table.broken.items()))
        raise InputError(f"Line {line} of the properties {reason}.")
    rows = np.flatnonzero(~is_empty(table.columns[key]))
    limits.refuse_above(len(rows), limits.CONSTITUENTS, "constituents")
    index = pd.Index(one_spelling(table.columns[key].take(rows), known or None).to_pylist(), dtype=object, name=key)
    if index.has_duplicates:
        again = int(np.argmax(index.duplicated()))
        raise InputError(f"The properties name {quote(index[again])} a second time on {table.place(rows[again])}.")
    properties, unused, notes = {}, [], []
    for column in (column for column in columns if column.name != key):
        cells = table.columns[column.name].take(rows)
        if column.is_numeric and not column.is_id:
            properties[column.name] = values = table.numbers(column.name, decimal, rows)
            notes += [
                f"{quote(cells[row])} in {quote(column.name)} on {table.place(rows[row])} is not a number, "
                "and counts as a gap."
                for row in np.flatnonzero(np.isnan(values) & ~is_among(cells, GAPS))[:5]
            ]
        elif column.is_text and len(column.counts) < column.counts.total():
            spelling = {
                fold(cell): cell for cell in reversed(cells.to_pylist()) if fold(cell) not in ("", "n/a", "#n/a")
            }
            properties[column.name] = pd.Categorical([spelling.get(fold(cell)) for cell in cells.to_pylist()])
        else:
            unused.append(column.name)
    if not properties:
        raise InputError(f"The properties need a column of numbers or categories beside the names in {quote(key)}.")
    spelled = {fold(name): name for name in index if name not in known}
    if near := [(name, spelled[fold(name)]) for name in sorted(known.difference(index)) if fold(name) in spelled]:
        pairs = (f"{quote(name)} is {quote(other)}" for name, other in near)
        notes.append(
            f"Some members get no properties, as that table differs in case or spacing: {listing(pairs, quoted=False)}."
        )
    frame = pd.DataFrame(properties, index=index)
    frame.attrs["notes"] = notes + [f"Left out of the properties: {listing(unused)}."] * bool(unused)
    return frame


def _likeness_to_names(column: Column, known: set[str]) -> tuple[int, ...]:
    """Of columns that rank alike, the first is taken."""
    varied = len(column.counts) > 0.7 * len(column.cells)
    named = column.names_members or column.words == ["name"]
    return (
        len(known & column.counts.keys()),
        column.name in column.table.keys and column.name != "index",
        varied and named,
        varied and column.is_text and not column.is_remark,
    )
