"""Excel workbooks."""

import io
import re
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ltacore import limits
from ltacore.errors import InputError, listing, quote
from ltacore.reading.grid import HEAD_ROWS, Grid, refuse_size, split_head

_BYTES_PER_CELL = 32  # calamine lays a sheet out in full, from its first cell to its last
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^>]*?\br=["']([A-Za-z]+)(\d+)[^>]*(?<!/)>""")
_UNPLACED_CELL = re.compile(rb"<(?:\w+:)?c(?=[\s>/])(?![^>]*\sr=)")
_ROW_START = re.compile(rb"""<(?:\w+:)?row\b(?:[^>]*?\sr=["'](\d+))?""")
_SHARED_TEXT = re.compile(rb"""\st=["']s["'][^>]*>\s*<(?:\w+:)?v>(\d+)""")


def read_workbook(content: bytes, sheet: str | None, header_line: int | None) -> tuple[Grid, list[str], str]:
    """The chosen sheet, or the first that holds a table; the names of all sheets; and the name of the one read."""
    if content.startswith(b"PK"):
        _refuse_oversized(zipfile.ZipFile(io.BytesIO(content)))
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    about = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    names = [each.name for each in about]
    choices = [each.name for each in about if each.visible == SheetVisibleEnum.Visible] or names
    if sheet is not None:
        choices = [name for name in names if name.strip().casefold() == sheet.strip().casefold()]
        if not choices:
            raise InputError(f"There is no sheet named {quote(sheet)}. The sheets are {listing(names, 10)}.")
    tables = (each for each in map(book.get_sheet_by_name, choices) if each.height > 2 and each.width > 1)
    chosen = next(tables, None) or max(map(book.get_sheet_by_name, choices), key=lambda each: each.height)
    if not chosen.height:
        raise InputError(f"The sheet {quote(chosen.name)} is empty.")
    rows = chosen.to_python()
    top = chosen.start[0] + 1 if chosen.start else 1
    head = {top + i: list(map(_text, row)) for i, row in enumerate(rows[: HEAD_ROWS + (header_line or 0)])}
    header_line, header, above = split_head(head, header_line)
    first = max(header_line + 1, top)
    columns, stored = [], {}
    for position in range(chosen.width):
        cells = [row[position] for row in islice(rows, first - top, None)]
        columns.append(pa.array(map(_text, cells), pa.string(), size=len(cells)))
        stored[position] = np.array([cell if type(cell) in (int, float) else np.nan for cell in cells], float)
    return Grid(header, header_line, columns, np.arange(first, top + len(rows)), stored, above), names, chosen.name


def _text(cell: Any) -> str:
    return f"{cell:.15g}" if type(cell) is float else str(cell)  # 15 digits, as Excel shows


def _refuse_oversized(archive: zipfile.ZipFile) -> None:
    """A small workbook can unpack to a huge one: by compression, by one far cell, or by repeating a long text."""
    parts = archive.infolist()
    limits.refuse_above(sum(part.file_size for part in parts), limits.UNPACKED_BYTES, "bytes once unpacked")
    if not any(part.filename.lower() == "xl/workbook.xml" for part in parts):
        raise InputError("The file is an archive, but not an xlsx workbook. Unpack it, or save it as xlsx or CSV.")
    shared = b"".join(archive.read(part) for part in parts if part.filename.lower().endswith("sharedstrings.xml"))
    lengths = np.diff(np.fromiter((end.end() for end in re.finditer(rb"</(\w+:)?si>|<si/>", shared)), int), prepend=0)
    for part in parts:
        rows = columns = text = 0
        for piece in _pieces(archive, part) if part.filename.lower().endswith(".xml") else ():
            if cells := _FILLED_CELL.findall(piece):
                letters, numbers = map(set, zip(*cells, strict=True))
                rows = max(rows, *map(int, numbers))
                columns = max(columns, *map(_column_number, letters))
            if _UNPLACED_CELL.search(piece):  # such cells follow the one before, and such rows too
                lines = _ROW_START.split(piece)
                rows = max(rows, *(int(number or 0) for number in lines[1::2]), 0) + lines[1::2].count(None)
                columns = max(columns, *(len(_UNPLACED_CELL.findall(line)) for line in lines[::2]))
            refuse_size(rows, columns, _BYTES_PER_CELL)
            if len(lengths):
                text += int(lengths.take(list(map(int, _SHARED_TEXT.findall(piece))), mode="clip").sum())
                limits.refuse_above(text, limits.UNPACKED_BYTES, "bytes of text once unpacked")


def _pieces(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> Iterator[bytes]:
    """A part of the archive, cut between its rows."""
    rest = b""
    with archive.open(part) as stream:
        while block := stream.read(1 << 24):
            whole, _, rest = (rest + block).rpartition(b"row>")
            yield whole
    yield rest


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(letters.upper()[::-1][:8]))
