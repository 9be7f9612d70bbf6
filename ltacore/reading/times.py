"""Times such as 7:44.2 and 1:02:10, which are computed with as seconds."""

import math

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ltacore.reading.numbers import parse_numbers

_TIME = r"^(?P<sign>-?)(?:(?P<hours>\d+):)?(?P<minutes>\d+):(?P<seconds>[0-5]\d(?:[.,]\d+)?)$"


def parse_times(cells: pa.Array) -> np.ndarray:
    """Each cell's seconds, or NaN. Two parts are minutes and seconds."""
    parts = pc.extract_regex(cells, _TIME)
    hours, minutes, seconds = (
        parse_numbers(pc.replace_substring(pc.struct_field(parts, unit).fill_null(""), ",", "."))
        for unit in ("hours", "minutes", "seconds")
    )
    sign = np.where(pc.starts_with(cells, "-"), -1, 1)
    return sign * (3600 * np.nan_to_num(hours) + 60 * minutes + seconds)


def clock(seconds: float, decimals: int = 2) -> str:
    """Seconds as a time. A gap is the empty string.

    >>> clock(464.2), clock(3730)
    ('7:44.2', '1:02:10')
    """
    if not math.isfinite(seconds):
        return ""
    whole, fraction = divmod(round(abs(seconds) * 10**decimals), 10**decimals)
    hours, minutes = divmod(whole // 60, 60)
    start = f"{hours}:{minutes:02}" if hours else str(minutes)
    return f"{'-' * int(seconds < 0)}{start}:{whole % 60:02}" + f".{fraction:0{decimals}}".rstrip("0").rstrip(".")
