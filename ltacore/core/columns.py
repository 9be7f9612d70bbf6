"""A DataFrame or an array as named columns of numbers, without copying it.

A gap is NaN. A word is its position among the measure's levels, and `UNSEEN` if training did not show it.
"""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from ltacore import checks, limits
from ltacore.core.covariates import level_name
from ltacore.errors import InputError, listing, quote

Name = str | int
UNSEEN = -1.0
MOST_LEVELS = 500


class Column(NamedTuple):
    values: np.ndarray
    levels: list[str]  # empty for numbers
    ordered: bool
    missing_codes: list[float | str]


def as_frame(table: Any) -> pd.DataFrame:
    """The table as a DataFrame. Columns that have no names are called x0, x1 and so on."""
    if isinstance(table, pd.DataFrame):
        return table
    if sparse.issparse(table):
        raise InputError("The measures must be a dense table, not a sparse matrix. Pass X.toarray().")
    try:
        if _is_arrow(table):
            import pyarrow

            return pyarrow.table(table).to_pandas()
        if has_names(table):
            return pd.DataFrame(table)
        # NumPy would turn the numbers in a list that also holds words into text.
        array = np.asarray(table, dtype=object if isinstance(table, list) else None)
    except (TypeError, ValueError) as error:
        raise InputError(f"The measures must be a table with one column a measure: {error}.") from None
    if array.ndim != 2:
        raise InputError(f"The measures must be a table with one column a measure, but their shape is {array.shape}.")
    return pd.DataFrame(array, columns=[f"x{i}" for i in range(array.shape[1])], copy=False)


def training_names(frame: pd.DataFrame) -> list[Name]:
    limits.refuse_above(frame.shape[1], limits.MEASURES, "measures")
    if frame.shape[1] == 0:
        raise InputError("The table has no measures: at least one column is needed.")
    return _names(frame)


def training_columns(frame: pd.DataFrame, kept: np.ndarray, codes: Sequence[list[float | str]]) -> list[Column]:
    """Every column at the kept rows. `codes` are the values that stand for a gap in each."""
    names, columns = _names(frame), []
    for name, cells, missing in zip(names, _pick(frame, names), codes, strict=True):
        cells = _without(cells, missing)
        levels, ordered = _levels(cells, name, kept)
        values = _coded(cells, name, levels)
        values = values if len(kept) == len(values) else values[kept]
        if (infinite := np.isinf(values)).any():
            raise InputError(f"{quote(name)} is infinite at position {kept[infinite.argmax()]}. Use NaN for a gap.")
        columns.append(Column(values, levels, ordered, missing))
    return columns


def new_cells(table: Any, names: Sequence[Name], by_name: bool) -> list[pd.Series]:
    """The named columns of rows to score. Where either side has no names, they are taken in order."""
    frame = as_frame(table)
    if has_names(table) and (by_name or set(names) <= set(_names(frame))):
        return _pick(frame, names)
    if frame.shape[1] != len(names):
        raise InputError(f"The model has {len(names)} measures, but the table has {frame.shape[1]} columns.")
    return _pick(frame, _names(frame))


def new_values(cells: pd.Series, name: Name, levels: list[str], missing_codes: list[float | str]) -> np.ndarray:
    """A column of rows to score, read as in training."""
    return _coded(_without(cells, missing_codes), name, levels)


def position(column: object, names: Sequence[Name]) -> int:
    """Where a measure stands, given its name or, failing that, its position."""
    for index, name in enumerate(names):
        if name == column:
            return index
    if isinstance(column, Integral) and 0 <= int(column) < len(names):
        return int(column)
    raise InputError(f"There is no measure {quote(column)}. The measures are {listing(names)}.")


def missing_codes(given: Any, names: Sequence[Name]) -> list[list[float | str]]:
    """For each measure, the values that stand for a gap. They are given for all, or by column."""
    by_column = given if isinstance(given, Mapping) else dict.fromkeys(names, [] if given is None else given)
    codes: list[list[float | str]] = [[] for _ in names]
    for column, values in by_column.items():
        codes[position(column, names)] = [
            code if isinstance(code, str) else checks.real_number(code, "A code for a missing value")
            for code in ([values] if np.ndim(values) == 0 else values)
        ]
    return codes


def has_names(table: Any) -> bool:
    records = isinstance(table, list) and bool(table) and isinstance(table[0], Mapping)
    return records or isinstance(table, pd.DataFrame | Mapping) or _is_arrow(table)


def _is_arrow(table: Any) -> bool:
    """Whether it is a table of PyArrow, Polars or another library that speaks Arrow's protocol."""
    return hasattr(table, "__arrow_c_stream__") and not isinstance(table, pd.Series)


def _names(frame: pd.DataFrame) -> list[Name]:
    return [int(label) if isinstance(label, Integral) else str(label) for label in frame.columns]


def _pick(frame: pd.DataFrame, names: Sequence[Name]) -> list[pd.Series]:
    present = _names(frame)
    if missing := [name for name in names if name not in present]:
        raise InputError(f"The table has no column {listing(missing)}, which the model needs.")
    if repeated := [name for name in dict.fromkeys(names) if present.count(name) > 1]:
        raise InputError(f"More than one column is called {listing(repeated)}.")
    return [frame.iloc[:, present.index(name)] for name in names]


def _without(cells: pd.Series, missing_codes: list[float | str]) -> pd.Series:
    """The cells with a gap for each code, and for text that is blank."""
    if cells.dtype.kind in "biuf":
        return cells.mask(cells.isin(missing_codes)) if missing_codes else cells
    blanks = {"", *map(_word, missing_codes)}
    found = [value for value in cells.unique() if _word(value) in blanks]
    return cells.mask(cells.isin(found)) if found else cells


def _levels(cells: pd.Series, name: Name, kept: np.ndarray) -> tuple[list[str], bool]:
    """A column's words, and whether they have an order. Numbers have none, even if they are written as text."""
    marked = isinstance(cells.dtype, pd.CategoricalDtype)
    if not marked and cells.dtype.kind not in "OSU":
        return [], False
    if marked and cells.dtype.ordered:
        levels, ordered = [_word(level) for level in cells.dtype.categories], True
    else:
        present = pd.Series(cells.iloc[kept].dropna().unique(), dtype=object)
        # Among numbers a word is a typing error, which must not turn the column into a category.
        if not marked and pd.to_numeric(present, errors="coerce").notna().sum() >= len(present) / 2:
            return [], False
        levels, ordered = sorted({_word(level) for level in present}), False
    if len(levels) > MOST_LEVELS:
        raise InputError(
            f"{quote(name)} has {len(levels):,} different values, and a category may have {MOST_LEVELS}. "
            "If they name the rows, leave the column out."
        )
    return levels, ordered


def _coded(cells: pd.Series, name: Name, levels: list[str]) -> np.ndarray:
    if not levels:
        return _numbers(cells, name)
    codes, distinct = pd.factorize(cells)
    places = {level: place for place, level in enumerate(levels)}
    return np.array([*(places.get(_word(value), UNSEEN) for value in distinct), np.nan])[codes]


def _numbers(column: pd.Series, name: Name) -> np.ndarray:
    if column.dtype.kind in "mMc":
        raise InputError(f"{quote(name)} must hold plain numbers, not {column.dtype}.")
    try:
        return column.to_numpy(dtype=float) if column.dtype.kind == "f" else column.to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError):
        place = np.argmax(pd.to_numeric(column.astype(str), errors="coerce").isna() & column.notna())
        cell = quote(column.iloc[int(place)])
        raise InputError(
            f"{quote(name)} must hold numbers, but has {cell} at position {place}. "
            "A category that has numbers among its levels must be a pandas Categorical."
        ) from None


def _word(value: Any) -> str:
    return level_name(value).strip()
