"""A user's file as a table of text, whatever its format."""

import gzip
import io
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ltacore import limits
from ltacore.errors import InputError, listing, quote
from ltacore.reading import delimited
from ltacore.reading.grid import SPARE, Grid
from ltacore.reading.numbers import are_picks, is_empty, mark_evidence, parse_numbers, parse_ticks, to_array
from ltacore.words import fold

SUFFIXES = ("csv", "tsv", "txt", "xlsx", "xlsm", "xls", "parquet", "gz")
_SAMPLE_ROWS = 1_000
_HEAD_ROWS = 2_000


@dataclass(frozen=True, eq=False)
class Table:
    """Cells as trimmed text under distinct names, and how they were read.

    Empty rows between others are kept, so that predictions line up with the file. The options that do not apply to
    the format are None.
    """

    name: str
    format: str  # "text", "workbook" or "Parquet"
    columns: dict[str, pa.Array]
    lines: np.ndarray  # each row's line in the file, or its row in a sheet
    empty: np.ndarray  # whether each row is empty
    header_line: int  # 0 if there is no header
    skipped: list[tuple[str, str]]  # the place of each thing that is no part of the table, and why
    notes: list[str]
    broken: dict[int, str]  # by line: why the row does not fit the header
    stored: dict[str, np.ndarray]  # by column: the cells that the file stores as numbers, and NaN for the others
    keys: tuple[str, ...] = ()  # the columns that the file marks as its index
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    sheets: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def names(self) -> list[str]:
        return list(self.columns)

    @cached_property
    def cells(self) -> pd.DataFrame:
        """All cells as text, indexed by line."""
        frame = pa.table(self.columns).to_pandas(types_mapper=lambda _: pd.StringDtype("pyarrow"))
        return frame.set_axis(pd.Index(self.lines, name=self.unit))

    @property
    def unit(self) -> str:
        return "line" if self.format == "text" else "row"

    def place(self, row: int) -> str:
        return f"{self.unit} {self.lines[row]}"

    @contextmanager
    def naming_the_sheet(self) -> Iterator[None]:
        """Add to an error which sheet was read, since the cause may be that the table is on another."""
        try:
            yield
        except InputError as error:
            others = [sheet for sheet in self.sheets if sheet != self.sheet]
            hint = f" The sheet {quote(self.sheet)} was read. The workbook also has {listing(others, 10)}."
            if others and hint not in str(error):
                error.args = (f"{error}{hint}",)
            raise

    def find(self, name: str) -> str | None:
        """The column of this name, in any letter case and spacing."""
        return name if name in self.columns else self._by_folded_name.get(fold(name))

    def require(self, name: str) -> str:
        found = self.find(name)
        if found is None and any(fold(cells[0]) == fold(name) for cells in self.columns.values()):
            raise InputError(f"{quote(name)} is not in the header but on {self.place(0)}. Choose that as the header.")
        if found is None:
            raise InputError(f"There is no column named {quote(name)}. The columns are {listing(self.columns, 12)}.")
        return found

    @cached_property
    def _by_folded_name(self) -> dict[str, str]:
        return {fold(name): name for name in reversed(self.columns)}

    @cached_property
    def sample(self) -> np.ndarray:
        """The rows that guesses rest on: runs of neighbours, spread over the file."""
        rows = np.flatnonzero(~self.empty)
        if len(rows) <= _SAMPLE_ROWS:
            return rows
        starts = np.linspace(0, len(rows) - 50, _SAMPLE_ROWS // 50).astype(int)
        return rows[(starts[:, None] + np.arange(50)).ravel()]

    @cached_property
    def head(self) -> "Table":
        """The first rows, on which other readings are tried."""
        if len(self) <= _HEAD_ROWS:
            return self
        part = slice(_HEAD_ROWS)
        return replace(
            self,
            columns={name: cells[part] for name, cells in self.columns.items()},
            stored={name: values[part] for name, values in self.stored.items()},
            broken={line: why for line, why in self.broken.items() if line < self.lines[_HEAD_ROWS]},
            lines=self.lines[part],
            empty=self.empty[part],
        )

    def numbers(
        self, name: str, decimal: str | None, rows: np.ndarray | None = None, ticks: bool | None = None
    ) -> np.ndarray:
        """A column's numbers, or NaN. With `ticks`, yes is 1 and no is 0: by default, if there are no other numbers.

        Without a decimal mark, a cell that depends on it is refused.
        """
        rows = np.arange(len(self)) if rows is None else rows
        values = self.stored[name][rows] if name in self.stored else np.full(len(rows), np.nan)
        typed = np.flatnonzero(~np.isfinite(values))
        cells = self.columns[name] if len(typed) == len(self) else self.columns[name].take(rows[typed])
        if decimal is None and len(doubtful := mark_evidence(cells)[2]):
            raise InputError(
                f"{quote(cells[doubtful[0]])} in {quote(name)} on {self.place(rows[typed[doubtful[0]]])} could have "
                "a decimal mark or a thousands separator. Choose the decimal mark: a point or a comma."
            )
        values[typed] = parse_numbers(cells, decimal or ".")
        gaps = np.isnan(values)
        if gaps.any():
            points, commas, doubtful = mark_evidence(cells)
            own, other = (commas, points) if decimal == "," else (points, commas)
            if other > own:  # the column goes against the file, so its 1.234 may too
                values[typed[doubtful]] = np.nan
        if gaps.any() and (np.isin(values[~gaps], (0, 1)).all() if ticks is None else ticks):
            values[gaps] = parse_ticks(self.columns[name].take(rows[gaps]))
        return values

    @cached_property
    def decimal(self) -> str | None:
        """The decimal mark that the cells show, or None if they hold numbers such as 1,234 and nothing else tells."""
        for rows in (self.sample, np.arange(len(self))):
            points = commas = 0
            doubtful = ""
            for name, cells in self.columns.items():
                cells = cells.take(rows[np.isnan(self.stored[name][rows])] if name in self.stored else rows)
                point, comma, both = mark_evidence(cells)
                comma = 0 if comma and are_picks(cells) else comma
                points, commas = points + point, commas + comma
                doubtful += cells[both[0]].as_py() if len(both) else ""
            if points or commas:
                return "," if commas > points and not (points and self.separator == ",") else "."
            if len(self.sample) == len(self):
                break
        # Where commas part the columns, no program writes a point between thousands.
        return None if "," in doubtful or (doubtful and self.separator != ",") else "."

    def describe(self) -> str:
        parts = [f"{len(self) - int(self.empty.sum()):,} rows of {len(self.columns):,} columns"]
        if self.sheet is not None:
            parts.append(f"sheet {quote(self.sheet)}" + (f" of {len(self.sheets)}" if len(self.sheets) > 1 else ""))
        if self.separator is not None:
            word = delimited.SEPARATORS.get(self.separator) or quote(self.separator)
            parts += [f"encoding {self.encoding}", f"separator {word}"]
        if self.format != "Parquet":
            parts.append(f"header on {self.unit} {self.header_line}" if self.header_line else "no header")
        return f"File {quote(self.name)}: {', '.join(parts)}."


def open_table(path: str | Path, **options: Any) -> Table:
    """`read_table` for a file on disk."""
    try:
        limits.refuse_above(Path(path).stat().st_size, limits.FILE_BYTES, "bytes in the file")
        with Path(path).open("rb") as file:
            content = file.read(limits.FILE_BYTES + 1)  # a pipe has no size
    except OSError as error:
        raise InputError(f"Cannot read {quote(path, 200)}: {error.strerror}.") from None
    return read_table(content, Path(path).name, **options)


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
    return Table(
        name, format, columns, grid.lines[:end], empty[:end], grid.header.line, skipped, notes, grid.broken, stored,
        tuple(columns)[: grid.keys], **options,
    )  # fmt: skip
