"""What every file format is read into, and where the header stands in it."""

import re
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from ltacore import limits
from ltacore.errors import InputError
from ltacore.reading.numbers import GAPS

HEAD_ROWS = 100  # the header is sought among this many rows
SPARE = 1_000  # room for a title above the rows, and for other columns beside the constituents

NUMBER_LIKE = re.compile(r"[-+−(]?[$€£¥]? ?[.,]?\d[\d.,'’\s]*([eE][-+]?\d+)?\s?[-%$€£¥)]?")
DATE_LIKE = re.compile(r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d{4}|\d\d)|\d\d?:\d\d)([ T:].*)?")


@dataclass(frozen=True)
class Grid:
    """The rows below the header, as text. `lines` holds each row's line in the file, counted from 1."""

    header: list[str]
    header_line: int
    columns: list[pa.Array]
    lines: np.ndarray
    # By column: the cells that the file stores as numbers, and NaN for the others. They need no decimal mark.
    stored: dict[int, np.ndarray] = field(default_factory=dict)
    above: dict[int, str] = field(default_factory=dict)  # by line: the text above the header
    broken: dict[int, str] = field(default_factory=dict)  # by line: why the row does not fit the header


def refuse_size(rows: int, columns: int, bytes_per_cell: int = 8) -> None:
    """Refuse a table by its shape, before it is unpacked."""
    if rows > limits.ROWS + SPARE:
        limits.refuse_above(rows, limits.ROWS, "rows")
    limits.refuse_above(columns, limits.CONSTITUENTS + SPARE, "columns")
    limits.refuse_above(rows * columns, limits.UNPACKED_BYTES // bytes_per_cell, "cells")


def split_head(head: dict[int, list[str]], header_line: int | None) -> tuple[int, list[str], dict[int, str]]:
    """The header's line (0 if there is none), its cells, and the text above it, from the first rows by line."""
    rows = {line: [cell.strip() for cell in row] for line, row in head.items() if any(map(str.strip, row))}
    if not rows:
        raise InputError("The file is empty." if len(head) < HEAD_ROWS else f"The first {len(head)} lines are empty.")
    if header_line is None:
        header_line = _find_header(rows)
    elif header_line and header_line not in rows:
        raise InputError(f"Line {header_line} cannot be the header: it is empty, or the file has no such line.")
    above = {line: " ".join(filter(None, row)) for line, row in rows.items() if line < header_line}
    return header_line, rows.get(header_line, []), above


def _find_header(rows: dict[int, list[str]]) -> int:
    """The fullest row of names in the last block above the data. Titles are too short, and data hold numbers."""
    filled = {line: [cell for cell in row if cell] for line, row in rows.items()}
    narrowest = 2 if sum(len(cells) > 1 for cells in filled.values()) > len(rows) / 4 else 1
    wide = [line for line, cells in filled.items() if len(cells) >= narrowest]
    lines = [line for line in wide if not _is_detail(filled[line])] or wide
    lower = [rows[line] for line in lines[len(lines) // 2 :]]
    votes: Counter[int] = Counter()
    for row in lower[: 20 if len(lower[0]) < 500 else 3]:
        for column, cell in enumerate(row):
            votes[column] += 1 if NUMBER_LIKE.fullmatch(cell) else -1 if cell.lower() not in GAPS else 0
    numeric = [column for column, vote in votes.items() if vote > 0]
    if not numeric:
        return lines[0]
    candidates: list[int] = []
    data_rows = 0
    for line in lines:
        row = rows[line]
        words = [row[column] for column in numeric if column < len(row) and row[column].lower() not in GAPS]
        # Below a header, a word among numbers is a typo. At the top, it may head columns that numbers name.
        at_top = not candidates or line - 1 not in rows
        if not any(map(NUMBER_LIKE.fullmatch, row)) or (at_top and not all(map(NUMBER_LIKE.fullmatch, words))):
            candidates.append(line)
        elif (data_rows := data_rows + 1) == 3:
            break
    if not candidates:
        first = filled[lines[0]]
        return lines[0] if not all(map(NUMBER_LIKE.fullmatch, first)) and len(first) != len(lower[0]) else 0
    blocks = np.cumsum([line - 1 not in rows for line in candidates])
    fullness = [len(set(filled[line])) for line in candidates]
    return candidates[max(range(len(candidates)), key=lambda i: (fullness[i], blocks[i], -i))]


def _is_detail(cells: list[str]) -> bool:
    """Whether this is a line such as "Exported: 2024-05-01" that a program writes above its table."""
    return cells[0].startswith("# ") or (
        len(cells) == 2 and (cells[0].endswith(":") or bool(DATE_LIKE.fullmatch(cells[1])))
    )
