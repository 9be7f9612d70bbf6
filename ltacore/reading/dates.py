"""When each row happened: a date, or a number that only gives the order."""

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from ltacore.errors import Doubt, InputError, quote
from ltacore.reading.columns import Column
from ltacore.reading.numbers import to_array

_YEAR_LAST = r"^(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)[-/.](?:\d{4}|\d\d)\b"
_HAS_YEAR = r"\d{4}|\d+\W\w+\W\d\d"  # without one, pandas would make one up
_EXCEL_DAYS = (20_000, 80_000)  # from 1954 to 2119, as a spreadsheet counts them from the day below
_EXCEL_ORIGIN = "1899-12-30"


def read_moments(column: Column, day_first: bool | None) -> np.ndarray:
    """Each cell as a datetime64 or NaT. In a column of plain numbers, as a float or NaN."""
    table = column.table
    if not column.is_numeric:
        if day_first is None and (doubtful := _doubtful(column)):
            raise _which_day(column, doubtful)
        return parse_dates(column, bool(day_first))
    numbers = table.numbers(column.name, column.decimal)
    usual = np.median(column.numbers)
    if column.is_whole and 1800_00_00 < usual < 2200_00_00:
        dates = pd.to_datetime(pd.Series(numbers).map("{:.0f}".format), format="%Y%m%d", errors="coerce")
        return dates.to_numpy("datetime64[s]") if column.is_date or dates.notna().all() else numbers
    if column.is_date and usual < _EXCEL_DAYS[1]:
        days = np.where((numbers > _EXCEL_DAYS[0]) & (numbers < _EXCEL_DAYS[1]), numbers, np.nan)
        return pd.to_datetime(days, unit="D", origin=_EXCEL_ORIGIN).to_numpy("datetime64[s]")
    return numbers


def _which_day(column: Column, date: str) -> InputError:
    error = InputError(
        f"The date {quote(date)} in {quote(column.name)} could start with the day or with the month. "
        "Choose which comes first."
    )
    days = {first: pd.to_datetime(date, dayfirst=first, errors="coerce") for first in (True, False)}
    answers = {
        f"{quote(date)} is {day.day} {day:%B %Y}": {"day_first": first} for first, day in days.items() if pd.notna(day)
    }
    error.doubts = [Doubt(f"Which day is {quote(date)}?", answers)] if answers else []
    return error


def parse_dates(column: Column, day_first: bool) -> np.ndarray:
    """Each cell as a datetime64 in UTC, or NaT."""
    cells = column.table.columns[column.name].dictionary_encode()
    texts = cells.dictionary.to_pandas()
    texts = texts.where(texts.str.contains(_HAS_YEAR))
    year_last = to_array(pc.match_substring_regex(cells.dictionary, _YEAR_LAST))
    dates = np.full(len(texts), "NaT", "datetime64[s]")
    for chosen, flag in ((year_last, day_first), (~year_last, False)):  # 2024-01-02 is never in doubt
        parsed = pd.to_datetime(texts[chosen], format="mixed", dayfirst=flag, errors="coerce", utc=True)
        dates[chosen] = parsed.dt.tz_localize(None).to_numpy("datetime64[s]")
    return dates[to_array(cells.indices)]


def shows_day_first(column: Column) -> bool | None:
    """Whether dates such as 03/04/2024 start with the day. None if nothing tells, or if there are no such dates."""
    parts = _parts(column)
    day, month = ((parts[place].astype(int) > 12).sum() for place in ("first", "second"))
    if day != month:
        return bool(day > month)
    return True if len(parts) and (parts["mark"] == ".").all() else None  # no custom puts points after the month


def _doubtful(column: Column) -> str | None:
    parts = _parts(column)
    return next(iter(parts.index[parts["first"].astype(int) != parts["second"].astype(int)]), None)


def _parts(column: Column) -> pd.DataFrame:
    texts = column.table.columns[column.name].unique().to_pylist()
    return pd.Series(texts, texts, object).str.extract(_YEAR_LAST).dropna()
