"""A user's file as a table, whatever its format."""

import gzip
import io
import unicodedata
import zlib
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ltacore import limits
from ltacore.errors import InputError, listing, quote
from ltacore.export.files import read_file
from ltacore.reading import delimited
from ltacore.reading.cells import Table
from ltacore.reading.grid import SPARE, Grid
from ltacore.reading.numbers import is_empty, to_array
from ltacore.reading.unfolding import unfolded

SUFFIXES = ("csv", "tsv", "txt", "xlsx", "xlsm", "xls", "parquet", "gz")


def open_table(path: str | Path, **options: Any) -> Table:
    """`read_table` for a file on disk."""
    return read_table(read_file(path), Path(path).name, **options)


def frame_table(frame: pd.DataFrame) -> Table:
    """A DataFrame, read as its Parquet file would be."""
    from ltacore.reading.parquet import read_frame

    return _tidy(read_frame(frame), "DataFrame", "Parquet")


def _unzipped(content: bytes) -> bytes:
    try:
        content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(limits.FILE_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"The file is compressed, and cannot be unpacked: {quote(error, 120)}.") from None
    if len(content) > limits.FILE_BYTES:
        raise InputError(f"Too many bytes in the file once it is unpacked: the limit is {limits.FILE_BYTES:,}.")
    return content


def read_table(
    content: bytes,
    name: str,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    header_line: int | None = None,
) -> Table:
    """Read text, a workbook or Parquet, which are told apart by content. An option that is None is guessed.

    `separator=""` reads one column, and `header_line=0` says that there is no header.
    """
    limits.refuse_above(len(content), limits.FILE_BYTES, "bytes in the file")
    if header_line is not None and not 0 <= header_line <= SPARE:
        raise InputError(f"The header's line must be from 1 to {SPARE:,}, or 0 for no header, not {header_line}.")
    content = _unzipped(content) if content.startswith(b"\x1f\x8b") else content
    is_parquet = content.startswith(b"PAR1") and not content[4:5].decode("latin-1").isprintable()
    if not is_parquet and not content.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        text, encoding = delimited.decode(content, encoding)
        text = delimited.plain_lines(text)
        separator = delimited.find_separator(text) if separator is None else separator
        grid = delimited.read_delimited(text, separator, header_line)
        return _tidy(grid, name, "text", encoding=encoding, separator=separator)
    from ltacore.reading.parquet import read_parquet
    from ltacore.reading.sheets import read_workbook

    try:
        if is_parquet:
            return _tidy(read_parquet(content), name, "Parquet")
        grid, sheets, sheet = read_workbook(content, sheet, header_line)
    except (InputError, KeyboardInterrupt):
        raise
    except BaseException as error:  # each layer has errors of its own, and calamine's panics are no `Exception`
        cause = quote(error, 120)
        raise InputError(f"Cannot open {quote(name)}. It may be damaged or have a password: {cause}.") from error
    return _tidy(grid, name, "workbook", sheet=sheet, sheets=sheets)


def _tidy(grid: Grid, name: str, format: str, **options: Any) -> Table:
    """Trim the cells, name each column once, and drop what is empty around the table."""
    unit = "line" if format == "text" else "row"
    skipped = [(f"{unit} {line}", reason) for line, reason in grid.header.skipped.items()]
    columns, stored, notes = {}, {}, []
    empty = np.ones(len(grid.lines), bool)
    headers = [unicodedata.normalize("NFC", " ".join(header.split())) for header in grid.header.names]
    taken, copies = set(headers), Counter[str]()
    for position, cells in enumerate(grid.columns):
        cells = pc.utf8_trim_whitespace(cells)
        if format != "text" and not to_array(pc.string_is_ascii(cells)).all():
            distinct = cells.dictionary_encode()
            spelled = [unicodedata.normalize("NFC", text) for text in distinct.dictionary.to_pylist()]
            cells = pa.array(spelled).take(distinct.indices)
        gaps = is_empty(cells)
        header = title = headers[position] if position < len(headers) else ""
        if not header and gaps.all():
            skipped.append((f"column {position + 1}", "empty"))
            continue
        if not header:
            header = title = f"column {position + 1}"
        while title in columns or (title != header and title in taken):
            copies[header] += 1
            title = f"{header} ({copies[header] + 1})"
        if title != header:
            notes.append(f"The name {quote(header)} is repeated, so column {position + 1} is called {quote(title)}.")
        columns[title] = cells
        empty &= gaps
        if position in grid.stored:
            stored[title] = grid.stored[position]
    empty &= ~np.isin(grid.lines, list(grid.broken))
    if empty.all() and not "".join(headers).isprintable():
        raise InputError(delimited.NOT_TEXT)
    if empty.all():
        sheet = options.get("sheet")
        raise InputError(f"The {f'sheet {quote(sheet)}' if sheet else 'table'} has a header but no rows.")
    limits.refuse_above(int((~empty).sum()), limits.ROWS, "rows")
    end = len(empty) - int(np.argmin(empty[::-1]))
    skipped += [(f"{unit} {line}", "empty") for line in grid.lines[end : end + 1]]
    if len(empty) > end + 1:
        skipped[-1] = (f"{unit}s {grid.lines[end]} to {grid.lines[-1]}", "empty")
    columns = {title: cells[:end] for title, cells in columns.items()}
    stored = {title: values[:end] for title, values in stored.items()}
    if len(hidden := np.intersect1d(grid.hidden, grid.lines[~empty])):
        rows = listing(map(int, hidden), quoted=False)
        notes.append(f"Rows that the sheet hides or filters out were read like the others: {rows}.")
    table = Table(
        name, format, columns, grid.lines[:end], empty[:end], grid.header.line, skipped, notes, grid.broken, stored,
        tuple(columns)[: grid.keys], **options,
    )  # fmt: skip
    return unfolded(table)
