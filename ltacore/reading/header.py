"""Where the header stands among the first rows of a file, and the names that it gives."""

from collections import Counter
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from ltacore.errors import InputError, quote
from ltacore.reading.numbers import DATE_LIKE, EXCEL_ERRORS, NUMBER_LIKE
from ltacore.words import GAPS, NO, YES

HEAD_ROWS = 100  # the header is sought among this many rows
_YEARS = {str(year) for year in range(1800, 2201)}
_VALUE_WORDS = {*GAPS, *YES, *NO, *EXCEL_ERRORS}  # words that may stand in a column of numbers

Rows = dict[int, list[str]]  # by line


class Header(NamedTuple):
    names: list[str]
    line: int  # 0 if there is no header
    end: int  # the last line that is no data
    skipped: dict[int, str]  # by line: why a row up to there is left out


def find_header(head: Rows, line: int | None) -> Header:
    """The header among the first rows. One on a given line is taken as it stands."""
    rows = {number: [cell.strip() for cell in row] for number, row in head.items() if any(map(str.strip, row))}
    if not rows:
        raise InputError("The file is empty." if len(head) < HEAD_ROWS else f"The first {len(head)} lines are empty.")
    if line and line not in rows:
        raise InputError(f"Line {line} cannot be the header: it is empty, or the file has no such line.")
    header = _guessed(rows) if line is None else Header(rows.get(line, []), line, line, {})
    above = {number: f"above the header: {_text(row)}" for number, row in rows.items() if number < header.line}
    return header._replace(skipped=above | header.skipped)


def _text(row: list[str]) -> str:
    return quote(" ".join(filter(None, row)))


def _guessed(rows: Rows) -> Header:
    filled = {line: [cell for cell in row if cell] for line, row in rows.items()}
    narrowest = 2 if sum(len(cells) > 1 for cells in filled.values()) > len(rows) / 4 else 1
    wide = [line for line, cells in filled.items() if len(cells) >= narrowest]
    lines = [line for line in wide if not _is_detail(filled[line])] or wide
    numeric = _numeric_columns([rows[line] for line in lines[len(lines) // 2 :]])
    line = _header_line(rows, lines, numeric) if numeric else lines[0]
    if not line:
        return Header([], 0, 0, {})
    position = lines.index(line)
    if line - 1 in lines and _spans(rows[line - 1], rows[line]) and _is_subheader(rows[line], numeric):
        line, position = line - 1, position - 1
    names, end, skipped = rows[line], line, {}
    for lower in lines[position + 1 : position + 3]:  # survey tools write up to three rows
        if not _is_subheader(rows[lower], numeric):
            break
        end = lower
        if _spans(names, rows[lower]):
            names, skipped[lower] = _joined(names, rows[lower]), "the header's second row, which names some columns"
        else:
            skipped[lower] = f"a further header row: {_text(rows[lower])}"
    return Header(names, line, end, skipped)


def _numeric_columns(rows: list[list[str]]) -> list[int]:
    votes: Counter[int] = Counter()
    for row in rows[: 20 if len(rows[0]) < 500 else 3]:
        for column, cell in enumerate(row):
            votes[column] += 1 if NUMBER_LIKE.fullmatch(cell) else -1 if cell.lower() not in GAPS else 0
    return [column for column, vote in votes.items() if vote > 0]


def _header_line(rows: Rows, lines: list[int], numeric: list[int]) -> int:
    """The fullest row of names in the last block above the data. Titles are too short, and data hold numbers."""
    filled = {line: [cell for cell in rows[line] if cell] for line in lines}
    candidates: list[int] = []
    data_rows = 0
    for line, following in zip_longest(lines, lines[1:]):
        row = rows[line]
        words = [cell for cell in _cells(row, numeric) if cell.lower() not in GAPS]
        # Below a header, a word among numbers is a typo. At the top, it may head columns that numbers name.
        at_top = not candidates or line - 1 not in rows
        # Numbers are names too if they are years above other values, or if only narrow notes stand above them.
        years = len(words) > 1 and set(words) <= _YEARS and bool({*_cells(rows.get(following, []), numeric)} - _YEARS)
        wider = bool(candidates) and all(2 * len(filled[above]) <= len(filled[line]) for above in candidates)
        named = not any(map(NUMBER_LIKE.fullmatch, row)) or (at_top and not all(map(NUMBER_LIKE.fullmatch, words)))
        if named or (not data_rows and (years or (at_top and wider))):
            candidates.append(line)
        elif (data_rows := data_rows + 1) == 3:
            break
    if not candidates:
        first, width = filled[lines[0]], len(rows[lines[len(lines) // 2]])
        return lines[0] if not all(map(NUMBER_LIKE.fullmatch, first)) and len(first) != width else 0
    blocks = np.cumsum([line - 1 not in rows for line in candidates])
    fullness = [len(set(filled[line])) for line in candidates]
    return candidates[max(range(len(candidates)), key=lambda i: (fullness[i], blocks[i], -i))]


def _cells(row: list[str], columns: list[int]) -> list[str]:
    return [row[column] for column in columns if column < len(row) and row[column]]


def _is_detail(cells: list[str]) -> bool:
    """Whether this is a line such as "Exported: 2024-05-01" that a program writes above its table."""
    return cells[0].startswith("# ") or (
        len(cells) == 2 and (cells[0].endswith(":") or bool(DATE_LIKE.fullmatch(cells[1])))
    )


def _is_subheader(row: list[str], numeric: list[int]) -> bool:
    """Whether it has words above the columns of numbers, and no number. A single word would be a typo."""
    words = [cell for cell in _cells(row, numeric) if cell.lower() not in _VALUE_WORDS and not cell[0].isdigit()]
    return len(words) > 1 and not any(map(NUMBER_LIKE.fullmatch, row))


def _spans(upper: list[str], lower: list[str]) -> bool:
    """Whether two rows complete each other, as they do where a merged title stands above several columns."""
    pairs = list(zip_longest(upper, lower, fillvalue=""))
    repeats = Counter(lower)
    needs_lower = any(below and not above for above, below in pairs)
    return needs_lower and any(above and (not below or repeats[below] > 1) for above, below in pairs)


def _joined(upper: list[str], lower: list[str]) -> list[str]:
    """Under a title that spans columns, the lower names count. The title tells those apart that are repeated."""
    names, title, repeats = [], "", Counter(lower)
    for position, (above, below) in enumerate(zip_longest(upper, lower, fillvalue="")):
        title = above or title
        spanned = not above or (position + 1 < len(lower) and not any(upper[position + 1 : position + 2]))
        names.append(above if not (spanned and below) else below if repeats[below] == 1 else f"{title} {below}")
    return names
