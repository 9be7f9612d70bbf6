"""One column as the values that a model takes: numbers, times, categories or ordered words."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from ltacore.errors import quote
from ltacore.reading.cells import Table
from ltacore.reading.columns import Column
from ltacore.reading.faults import Faults
from ltacore.reading.numbers import is_among, parse_numbers, to_array, without_zero_fraction
from ltacore.reading.times import parse_times
from ltacore.roles import Roles
from ltacore.words import GAPS, NO_LABEL, YES, fold


def is_levelled(table: Table, roles: Roles, name: str) -> bool:
    """Whether a column of a training table holds categories or ordered words, and not numbers."""
    if name in roles.as_category or name in dict(roles.orders):
        return True
    column = Column.of(table, name, roles)
    return name not in (*roles.times, *dict(roles.units)) and bool(column.counts) and not column.is_numeric


def read_numbers(faults: Faults, roles: Roles, name: str, *, gaps: bool, ticks: bool | None = None) -> np.ndarray:
    """A column's numbers, with NaN for gaps. Rows with a typo are marked, and those with a gap unless `gaps`."""
    table, timed = faults.table, name in roles.times
    cells = table.columns[name]
    values = (
        parse_times(cells)
        if timed
        else table.numbers(name, roles.decimal, ticks=ticks, unit=dict(roles.units).get(name, ""))
    )
    absent = np.isnan(values)
    typos = np.flatnonzero(absent)[~is_among(cells.filter(absent), GAPS)]
    if codes := roles.missing_in(name):
        coded = is_among(cells, codes) | np.isin(values, parse_numbers(pa.array(codes), roles.decimal or "."))
        values[coded], typos = np.nan, typos[~coded[typos]]
        if not gaps:
            faults.add(coded, lambda row: f"{quote(cells[row])} in {quote(name)} stands for a missing value")
    faults.add_cells(typos if gaps else absent, name, "a time" if timed else "a number")
    return values


def read_marks(faults: Faults, roles: Roles, name: str, *, gaps: bool) -> np.ndarray:
    """A criterion's marks. Ordered words count 1, 2, 3 … from the lowest."""
    if name not in dict(roles.orders):
        return read_numbers(faults, roles, name, gaps=gaps)
    codes = read_levels(faults, roles, name, gaps=gaps).codes
    return np.where(codes < 0, np.nan, codes + 1.0)


def read_levels(
    faults: Faults, roles: Roles, name: str, *, gaps: bool, trained: Sequence[object] | None = None
) -> pd.Categorical:
    """A column's levels, where spellings that differ in case or spacing are one. `trained` are a model's levels."""
    cells = faults.table.columns[name].dictionary_encode()
    texts = without_zero_fraction(cells.dictionary).to_pylist()
    order = dict(roles.orders).get(name, ()) if trained is None else ()
    stated = list(map(str, order if trained is None else trained))
    spelling = {fold(text): text for text in reversed([*stated, *texts])}
    for code in {*NO_LABEL, *roles.missing_in(name)} - set(map(fold, stated)):
        spelling.pop(code, None)
    exact = set(stated)  # a model fitted in Python may keep two spellings apart
    levels = [text if text in exact else spelling.get(fold(text)) for text in texts]
    categories = pd.Index(order or _sorted(set(filter(None, levels))), dtype=object)
    indices = to_array(cells.indices)
    codes = categories.get_indexer(pd.Index(levels, dtype=object))[indices]
    filled = np.array([level is not None for level in levels])[indices]
    faults.add_cells((codes < 0) & (filled | (not gaps)), name, "one of its ordered words" if order else "a level")
    return pd.Categorical.from_codes(codes, categories, ordered=bool(order))


def gap_codes(table: Table, roles: Roles, name: str, levelled: bool) -> list[float | str]:
    """What stands for a gap in a column: the named numbers, or among levels the words as the table spells them."""
    named = roles.missing_in(name)
    if not levelled:
        numbers = parse_numbers(pa.array(named, pa.string()), roles.decimal or ".")
        return numbers[~np.isnan(numbers)].tolist()
    words, stated = table.columns[name].unique(), map(fold, dict(roles.orders).get(name, ()))
    return words.filter(is_among(words, tuple({*NO_LABEL, *named} - {"", *stated}))).to_pylist()


def _sorted(levels: Iterable[str]) -> list[str]:
    """Codes by their number, and then words by the alphabet."""
    return sorted(levels, key=lambda level: (not level.isdecimal(), level.isdecimal() and len(level), fold(level)))


def read_context(
    faults: Faults, roles: Roles, owners: np.ndarray, trained: Mapping[str, Sequence[object] | None] | None = None
) -> pd.DataFrame:
    """The context of each bag or row, with gaps. `trained` are a model's levels by column, or None for numbers."""
    table, context = faults.table, {}
    for name in roles.context:
        known = trained[name] if trained else None
        if known or (not trained and (is_levelled(table, roles, name) or _holds_ticks(table, name))):
            levels = read_levels(faults, roles, name, gaps=True, trained=known)
            codes = one_per_bag(faults, owners, name, np.where(levels.codes < 0, np.nan, levels.codes))
            context[name] = pd.Categorical.from_codes(np.nan_to_num(codes, nan=-1).astype(int), dtype=levels.dtype)
        else:
            context[name] = one_per_bag(faults, owners, name, read_numbers(faults, roles, name, gaps=True, ticks=False))
    return pd.DataFrame(context)


def _holds_ticks(table: Table, name: str) -> bool:
    """In context, yes and no stay words, which is how a chart of their effects should name them."""
    return Column(table, name).is_binary and bool(is_among(table.columns[name].take(table.sample), YES).any())


def one_per_bag(faults: Faults, owners: np.ndarray, name: str, values: np.ndarray, count: int = 0) -> np.ndarray:
    """Each bag's value, or NaN. A bag of several rows may state it on any of them, but they must agree."""
    low, high = np.full((2, max(owners.max() + 1, count) + 1), np.nan)
    np.fmin.at(low, owners, values)
    np.fmax.at(high, owners, values)
    faults.add((low < high)[owners] & (owners >= 0), f"the rows of its bag differ in {quote(name)}")
    return low[:-1]
