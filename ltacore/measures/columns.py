"""A DataFrame or an array as named columns of numbers, without copying it."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from ltacore import limits
from ltacore.errors import InputError, listing, quote

Name = str | int


def as_frame(table: Any) -> pd.DataFrame:
    """The table as a DataFrame. Columns that have no names are called x0, x1 and so on."""
    if isinstance(table, pd.DataFrame):
        return table
    try:
        if has_names(table):
            return pd.DataFrame(table)
        array = np.asarray(table)
    except (TypeError, ValueError) as error:
        raise InputError(f"The measures must be a table with one column a measure: {error}.") from None
    if array.ndim != 2:
        raise InputError(f"The measures must be a table with one column a measure, but their shape is {array.shape}.")
    return pd.DataFrame(array, columns=[f"x{i}" for i in range(array.shape[1])], copy=False)


def training_columns(frame: pd.DataFrame, kept: np.ndarray) -> dict[Name, np.ndarray]:
    """Every column at the kept rows, which must have no gaps."""
    limits.refuse_above(frame.shape[1], limits.MEASURES, "measures")
    if frame.shape[1] == 0:
        raise InputError("The table has no measures: at least one column of numbers is needed.")
    names = _names(frame)
    columns = dict(zip(names, _pick(frame, names), strict=True))
    for name, column in columns.items():
        columns[name] = column = column if len(kept) == len(column) else column[kept]
        if not np.isfinite(column).all():
            place = kept[np.argmin(np.isfinite(column))]
            raise InputError(f"{quote(name)} is missing or infinite at position {place}. Fill the gap or drop the row.")
    return columns


def new_columns(table: Any, names: Sequence[Name], by_name: bool) -> list[np.ndarray]:
    """The named columns of rows to score. Where either side has no names, they are taken in order."""
    frame = as_frame(table)
    if has_names(table) and (by_name or set(names) <= set(_names(frame))):
        return _pick(frame, names)
    if frame.shape[1] != len(names):
        raise InputError(f"The model has {len(names)} measures, but the table has {frame.shape[1]} columns.")
    return _pick(frame, _names(frame))


def position(column: object, names: Sequence[Name]) -> int:
    """Where a measure stands, given its name or, failing that, its position."""
    for index, name in enumerate(names):
        if name == column:
            return index
    if isinstance(column, Integral) and 0 <= int(column) < len(names):
        return int(column)
    raise InputError(f"There is no measure {quote(column)}. The measures are {listing(names)}.")


def has_names(table: Any) -> bool:
    records = isinstance(table, list) and bool(table) and isinstance(table[0], Mapping)
    return records or isinstance(table, pd.DataFrame | Mapping)


def _names(frame: pd.DataFrame) -> list[Name]:
    return [int(label) if isinstance(label, Integral) else str(label) for label in frame.columns]


def _pick(frame: pd.DataFrame, names: Sequence[Name]) -> list[np.ndarray]:
    present = _names(frame)
    if missing := [name for name in names if name not in present]:
        raise InputError(f"The table has no column {listing(missing)}, which the model needs.")
    if repeated := [name for name in dict.fromkeys(names) if present.count(name) > 1]:
        raise InputError(f"More than one column is called {listing(repeated)}.")
    return [_numbers(frame.iloc[:, present.index(name)], name) for name in names]


def _numbers(column: pd.Series, name: Name) -> np.ndarray:
    if column.dtype.kind in "mMc":
        raise InputError(f"{quote(name)} must hold plain numbers, not {column.dtype}.")
    try:
        return column.to_numpy(dtype=float) if column.dtype.kind == "f" else column.to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError):
        place = np.argmax(pd.to_numeric(column.astype(str), errors="coerce").isna() & column.notna())
        cell = quote(column.iloc[int(place)])
        raise InputError(f"{quote(name)} must hold numbers, but has {cell} at position {place}.") from None
