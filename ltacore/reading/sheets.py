"""Excel workbooks."""

import io
import zipfile
from datetime import timedelta
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ltacore.errors import InputError, listing, quote
from ltacore.reading import xlsx
from ltacore.reading.grid import Grid
from ltacore.reading.header import HEAD_ROWS, find_header
from ltacore.reading.times import clock


def read_workbook(content: bytes, sheet: str | None, header_line: int | None) -> tuple[Grid, list[str], str]:
    """The chosen sheet, or the first that holds a table; the names of all sheets; and the name of the one read."""
    archive = zipfile.ZipFile(io.BytesIO(content)) if content.startswith(b"PK") else None
    if archive:
        xlsx.refuse_oversized(archive)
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
    if not chosen.height or not chosen.start:
        raise InputError(f"The sheet {quote(chosen.name)} is empty.")
    rows, (top, left) = chosen.to_python(), (start + 1 for start in chosen.start)
    # calamine reads an error cell as an empty one, which would pass for an absent member.
    errors, hidden = xlsx.errors_and_hidden_rows(archive, chosen.name) if archive else _xls_marks(content, chosen.name)
    for (row, column), text in errors.items():
        if 0 <= row - top < len(rows) and 0 <= column - left < chosen.width:
            rows[row - top][column - left] = text
    head = {top + i: list(map(_text, row)) for i, row in enumerate(rows[: HEAD_ROWS + (header_line or 0)])}
    header = find_header(head, header_line)
    first = max(header.end + 1, top)
    columns, stored = [], {}
    for position in range(chosen.width):
        cells = [row[position] for row in islice(rows, first - top, None)]
        columns.append(pa.array(map(_text, cells), pa.string(), size=len(cells)))
        stored[position] = np.array([cell if type(cell) in (int, float) else np.nan for cell in cells], float)
    return Grid(header, columns, np.arange(first, top + len(rows)), stored, hidden=hidden), names, chosen.name


def _text(cell: Any) -> str:
    if type(cell) is float:
        return f"{cell:.15g}"  # 15 digits, as Excel shows
    return clock(cell.total_seconds(), 3) if type(cell) is timedelta else str(cell)


def _xls_marks(content: bytes, name: str) -> tuple[dict[tuple[int, int], str], list[int]]:
    """As `xlsx.errors_and_hidden_rows`, for the older format."""
    import xlrd

    book = xlrd.open_workbook(file_contents=content, formatting_info=True, on_demand=True, logfile=io.StringIO())
    sheet = book.sheet_by_name(name)
    errors = {
        (row + 1, column + 1): xlrd.error_text_from_code[sheet.cell_value(row, column)]
        for row in range(sheet.nrows)
        for column, kind in enumerate(sheet.row_types(row))
        if kind == xlrd.XL_CELL_ERROR
    }
    return errors, [row + 1 for row, about in sheet.rowinfo_map.items() if about.hidden]
