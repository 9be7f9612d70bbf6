"""Numbers as people type them: decimal commas, thousands separators, percent and currency signs."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ltacore.words import GAPS, NO, YES

UNSAVED = "#no saved value"  # stands for a formula that no spreadsheet has computed yet
EXCEL_ERRORS = ("#ref!", "#n/a", "#div/0!", "#value!", "#name?", "#num!", "#null!", "#spill!", "#calc!", UNSAVED)

NUMBER_LIKE = re.compile(r"[-+−(]?[$€£¥]? ?[.,]?\d[\d.,'’\s]*([eE][-+]?\d+)?\s?[-%$€£¥)]?")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
_IN_DIGITS = r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d{4}|\d\d)|\d\d?:\d\d"
_IN_WORDS = (
    rf"(\d\d?(st|nd|rd|th|\.)?[ -]{_MONTH}|{_MONTH}[ -]\d\d?(st|nd|rd|th)?)(,?[ -](\d{{4}}|\d\d))?|{_MONTH}[ -]\d{{4}}"
)
_WEEKDAY = r"((mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
DATE_LIKE = re.compile(rf"{_WEEKDAY}({_IN_DIGITS}|{_IN_WORDS})(,?[ T:].*)?", re.IGNORECASE)

_UNITS = (
    "[kmµ]?g|t|lbs?|oz|[kcmµn]?m|ft|in|[mcd]?[lL]|m?s|sec|mins?|h|hrs?|days?|years?|yrs?|°[CF]?|[kM]?(?:Pa|N|W|Wh|Hz|J)"
)
_UNITS += "|m²|m2|bar|psi|rpm|km/h|mph|dB|V|ppm|kcal|pts?|points?|stars?"
_WITH_UNIT = re.compile(rf"[-+]?[\d.,]+ ?(?P<unit>{_UNITS}|/ ?\d+)")
_PLAIN = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_THOUSANDS = "[,'’ \u00a0\u2009\u202f]"
_GROUPED = rf"^[+-]?([1-9]\d{{0,2}}({_THOUSANDS}\d{{3}})+|[1-9]\d?(,\d\d)+,\d{{3}})(\.\d*)?$"
_SIGNS = r"[\s\pZ]*[$€£¥₹][\s\pZ]*|[\s\pZ]*%$"


def parse_numbers(cells: pa.Array, decimal: str = ".") -> np.ndarray:
    """Each cell's number, or NaN where it holds no finite number. As in a spreadsheet, 76% is 0.76."""
    if decimal == ",":
        for old, new in ((".", "\0"), (",", "."), ("\0", ",")):
            cells = pc.replace_substring(cells, old, new)
    try:
        values = _cast(cells, pc.not_equal(cells, ""))
    except pa.ArrowInvalid:
        values = _cast(cells, pc.match_substring_regex(cells, _PLAIN))
        rest = np.flatnonzero(np.isnan(values))
        values[rest] = _dressed(cells.take(rest))
    values[np.isinf(values)] = np.nan
    return values


def common_unit(cells: list[str]) -> str:
    """The unit behind nearly all of these numbers, or "". A few values, such as 100m and 200m, are levels."""
    filled = [cell for cell in cells if cell.lower() not in GAPS]
    if not any(map(_WITH_UNIT.fullmatch, filled[:5])):
        return ""
    (unit, count), *others = Counter(
        found["unit"] for found in map(_WITH_UNIT.fullmatch, filled) if found
    ).most_common()
    return unit if not others and count >= 0.8 * len(filled) and len(set(filled)) > (2 if unit[0] == "/" else 6) else ""


def without_unit(cells: pa.Array, unit: str) -> pa.Array:
    return pc.replace_substring_regex(cells, rf"\s*\Q{unit}\E$", "") if unit else cells


def parse_ticks(cells: pa.Array) -> np.ndarray:
    """1 for each way to write yes, 0 for each way to write no, and NaN for the rest."""
    return np.where(is_among(cells, YES), 1.0, np.where(is_among(cells, NO), 0.0, np.nan))


def is_among(cells: pa.Array, words: tuple[str, ...]) -> np.ndarray:
    """Whether each cell is one of these lower-case words, in any letter case."""
    return to_array(pc.is_in(pc.utf8_lower(cells), pa.array(words)))


def is_empty(cells: pa.Array) -> np.ndarray:
    return to_array(pc.equal(cells, ""))


def without_zero_fraction(cells: pa.Array) -> pa.Array:
    """7.0 as 7. pandas writes whole numbers so in a column that has gaps."""
    return pc.replace_substring_regex(cells, r"^(0|-?[1-9]\d*)\.0+$", r"\1")


def to_array(values: pa.Array) -> np.ndarray:
    return values.to_numpy(zero_copy_only=False, writable=True)


def mark_evidence(cells: pa.Array) -> tuple[int, int, np.ndarray]:
    """How many cells are numbers only with a decimal point, how many only with a comma, and which could be both."""
    marked = np.flatnonzero(to_array(pc.or_(pc.match_substring(cells, "."), pc.match_substring(cells, ","))))
    if not len(marked):
        return 0, 0, marked
    point, comma = (~np.isnan(parse_numbers(cells.take(marked), mark)) for mark in ".,")
    if (point & comma).any():  # no price has three decimals
        comma &= ~(point & to_array(pc.match_substring_regex(cells.take(marked), r"[$£¥₹].*,\d{3}$")))
    if (point | comma).mean() < 0.8:  # text or lists, where "4,5" is chance
        return 0, 0, marked[:0]
    return int((point & ~comma).sum()), int((comma & ~point).sum()), marked[point & comma]


def are_picks(cells: pa.Array) -> bool:
    """Whether cells such as 1,3 and 2 read best as the ticked options of a question, and not as decimals.

    Options come in rising order, and the same ones stand first and later. Half stars, as in 3,5, end alike.
    """
    distinct = cells.unique()
    if not pc.all(pc.match_substring_regex(distinct, r"^(([1-9]\d?,)*[1-9]\d?)?$")).as_py():
        return False
    picks = [list(map(int, cell.split(","))) for cell in distinct.to_pylist() if cell]
    first, later = {each[0] for each in picks}, {pick for each in picks for pick in each[1:]}
    rising = all(each == sorted(set(each)) for each in picks)
    return rising and len(later) > 1 and 2 * len(later & first) >= len(later)


def _cast(cells: pa.Array, usable: pa.Array) -> np.ndarray:
    return to_array(pc.if_else(usable, cells, pa.scalar(None, cells.type)).cast(pa.float64()))


def _dressed(cells: pa.Array) -> np.ndarray:
    cells = pc.if_else(pc.match_substring_regex(cells, "[０-９]"), pc.utf8_normalize(cells, "NFKC"), cells)
    bare = pc.replace_substring_regex(pc.replace_substring_regex(cells, "^[−–]", "-"), _SIGNS, "")
    bare = pc.replace_substring_regex(bare, r"^\((.+)\)$|^(.+)-$", r"-\1\2")  # an accountant's negative
    bare = pc.if_else(pc.match_substring_regex(bare, _GROUPED), pc.replace_substring_regex(bare, _THOUSANDS, ""), bare)
    return _cast(bare, pc.match_substring_regex(bare, _PLAIN)) / np.where(to_array(pc.ends_with(cells, "%")), 100, 1)
