"""Text tables: CSV, TSV and Excel's "Unicode text"."""

import csv
import io
import logging
import re
import unicodedata
from collections import Counter
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from ltacore import limits
from ltacore.errors import InputError, quote
from ltacore.reading.grid import Grid, refuse_size
from ltacore.reading.header import HEAD_ROWS, find_header
from ltacore.reading.numbers import NUMBER_LIKE, to_array

# Further code pages are not candidates: a name with an accent is too often taken for one of them.
_ENCODINGS = ["utf-8", "windows-1252"]
SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "space", "": "none"}
NOT_TEXT = "The file is not text, Excel or Parquet. Save it as “CSV UTF-8”, or name its encoding."
_USUAL = ",;\t|"

logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())  # or it prints a line beside our own message


def decode(content: bytes, encoding: str | None) -> tuple[str, str]:
    """The text and its encoding, which is the one given or else the one that the library finds."""
    from bs4 import UnicodeDammit

    if encoding is None:
        found = UnicodeDammit(content, user_encodings=_ENCODINGS)
        if found.unicode_markup and found.contains_replacement_characters:
            raise InputError(NOT_TEXT)
        return found.unicode_markup or "", found.original_encoding or "utf-8"
    try:
        return content.decode(encoding), encoding
    except LookupError:
        raise InputError(f"There is no encoding named {quote(encoding)}.") from None
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(f"Line {line} is not in the encoding {quote(encoding)}. Name the right one.") from None


def plain_lines(text: str) -> str:
    """The text with one kind of line end and one spelling of each accent."""
    text = text.removeprefix("\ufeff").replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")
    if "\n " in text or "```" in text:  # lines of spaces, and the fence around a table copied from a chat
        text = re.sub(r"(?m)^( +|```\w*)$", "", text)
    return unicodedata.normalize("NFC", text.rstrip("\n\x1a"))


def find_separator(text: str) -> str:
    """The separator of the columns, or "" if there is one column."""
    from clevercsv import Detector

    lines = re.sub('"[^"]*"', '"x"', text[:200_000].lstrip()).split("\n")
    lines = [line for line in lines[: max(len(lines) - (len(text) > 200_000), 1)][:40] if not line.startswith("# ")]
    if len(lines) > 1 and not set(lines[0]) & set(_USUAL):
        # Below a lone word come either a header, with numbers or after a blank line, or the lists of a lone column.
        cells = [re.split(f"[{_USUAL}]", line) for line in lines[1:] if line]
        numbers = [any(NUMBER_LIKE.fullmatch(cell.strip()) for cell in row) for row in cells]
        titled = "" in lines[:4] and any(mark in line for line in lines for mark in ",;\t")
        if not titled and (any(numbers[:1]) or not any(numbers)):
            return ""
    lines = [line for line in lines if line.strip()]
    dialect = Detector().detect("\n".join(line[:500] for line in lines), delimiters=_plausible(lines))
    if dialect is None:
        raise InputError("Cannot tell what separates the columns. Name the separator.")
    return dialect.delimiter or ""


def _plausible(lines: list[str]) -> list[str]:
    """The marks that stand in most lines, or in the longest run of them. Marks between members miss the header."""
    seen = {mark: "".join("x" if mark in line else " " for line in lines) for mark in _USUAL}
    counts = {mark: where.count("x") for mark, where in seen.items()}
    runs = {mark: max(map(len, where.split(" "))) for mark, where in seen.items()}
    return [m for m in _USUAL if counts[m] and (counts[m] == max(counts.values()) or runs[m] == max(runs.values()))]


def read_delimited(text: str, separator: str, header_line: int | None) -> Grid:
    separator = separator or "\x1f"
    if len(separator.encode()) != 1 or separator in '"\n\r':
        raise InputError(f"The separator must be one plain character, such as a comma, not {quote(separator)}.")
    refuse_size(text.count("\n") - text.count("\n\n"), 1)
    content = text.encode(errors="replace") + b"\n"
    head = _records(content, separator, HEAD_ROWS + (header_line or 0))
    header = find_header(head, header_line)
    names, below = header.names, {line: row for line, row in head.items() if line > header.end}
    usual = Counter(len(row) for row in below.values() if row).most_common(1)
    width = max(len(names), usual[0][0] if usual else 0)
    numbered = all(row[:1] == [str(i)] for i, row in enumerate(below.values(), 1))
    if names and width == len(names) + 1 and numbered and any(row[-1].strip() for row in below.values()):
        header = header._replace(names=["", *names])  # as R writes row numbers
    refuse_size(0, width)
    limits.refuse_above(content.count(b"\n") * width, limits.UNPACKED_BYTES // 8, "cells")
    ends = np.flatnonzero(np.frombuffer(content, np.uint8) == ord("\n"))
    first = min(below, default=len(ends) + 1)
    if first > len(ends):
        return Grid(header, [pa.array([], pa.string())] * width, np.arange(0))
    body = pa.py_buffer(content)[int(ends[first - 2]) + 1 if first > 1 else 0 :]
    columns, spans, counts = _parse(body, separator, width, len(ends) - first + 1)
    lines = first + np.cumsum(spans) - spans
    if lines[-1] + spans[-1] - 1 > len(ends):
        raise InputError(f"A quotation mark that opens on line {lines[-1]} is never closed.")
    if f'{separator} "' in text:  # Arrow takes a quotation mark after a space for part of the cell
        columns = [pc.replace_substring_regex(column, r'^ +"(.*)" *$', r"\1") for column in columns]
    named = len(header.names) or width
    for position in range(named, width):
        counts = np.maximum(counts, (position + 1) * to_array(pc.not_equal(pc.utf8_trim(columns[position], " "), "")))
    broken = {
        int(lines[row]): f"has {counts[row]} cells, but the header has {named}; put quotes around a cell that holds "
        f"the separator {quote(separator)}"
        for row in np.flatnonzero(counts > named)
    }
    # A line with nothing on it is no row, except that it is the only way to leave a gap in a lone column.
    rows = np.flatnonzero((np.diff(ends, prepend=-1)[lines - 1] > 1) | (named == 1))
    if len(rows) < len(lines):
        columns, lines = [column.take(rows) for column in columns], lines[rows]
    return Grid(header, columns[:named], lines, broken=broken)


def _records(content: bytes, separator: str, count: int) -> dict[int, list[str]]:
    """The first rows, by the line on which each starts."""
    csv.field_size_limit(max(csv.field_size_limit(), len(content)))
    source = io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="\n")
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True)
    rows, line = {}, 1
    for row in islice(reader, count):
        rows[line], line = row, reader.line_num + 1
        refuse_size(0, len(row))
    return rows


def _parse(body: pa.Buffer, separator: str, width: int, lines: int) -> tuple[list[pa.Array], np.ndarray, np.ndarray]:
    """The columns, how many lines each row spans, and how many cells it has if those are too many."""
    ragged: dict[int, str] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        ragged[row.number - 1] = row.text
        return "skip"

    names = [str(position) for position in range(width)]
    table = arrow_csv.read_csv(
        pa.BufferReader(body),
        arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=body.size + 1),
        arrow_csv.ParseOptions(
            delimiter=separator, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=set_aside
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )
    columns = [column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table.columns]
    spans = np.ones(len(table) + len(ragged), np.int64)
    counts = np.zeros_like(spans)
    regular = np.ones(len(spans), bool)
    regular[list(ragged)] = False
    if len(spans) != lines or any("\n" in column[-1].as_py() for column in columns if len(column)):
        spans[regular] += sum(to_array(pc.count_substring(column, "\n")) for column in columns)
    if not ragged:
        return columns, spans, counts
    # Arrow can only skip a row of another width. Short ones are common, as people leave out the last empty cells.
    extra: list[list[str]] = [[] for _ in names]
    for position, line in ragged.items():
        row = next(csv.reader([line + "\n"], delimiter=separator, skipinitialspace=True))
        spans[position] += sum(cell.count("\n") for cell in row)
        if any(map(str.strip, row[width:])):
            counts[position] = len(row)
        for cells, cell in zip(extra, row + [""] * width, strict=False):
            cells.append(cell)
    order = np.argsort(np.concatenate([np.flatnonzero(regular), list(ragged)]), kind="stable")
    joined = (pa.concat_arrays([column, pa.array(cells)]) for column, cells in zip(columns, extra, strict=True))
    return [column.take(order) for column in joined], spans, counts
