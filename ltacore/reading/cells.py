"""A table of text, and its cells as numbers."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from ltacore.errors import InputError, listing, quote
from ltacore.reading import delimited
from ltacore.reading.numbers import (
    are_picks,
    common_unit,
    is_among,
    mark_evidence,
    parse_numbers,
    parse_ticks,
    without_unit,
)
from ltacore.words import fold

TOTALS = ("total", "totals", "total:", "grand total", "sum", "average", "mean", "avg", "summe", "gesamt")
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
    added: tuple[str, ...] = ()  # the columns for the two sides, where the file has both in one cell
    crossed: bool = False  # whether the file is a cross-table, of which each row here is a cell
    _units: dict[str, str] = field(default_factory=dict, init=False)
    _sampled: dict[tuple[str, str], np.ndarray] = field(default_factory=dict, init=False)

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
    def unfolded_from(self) -> tuple[str, ...]:
        """The column that holds both sides, if `added` are made from it."""
        return tuple(name.rpartition(":")[0] for name in self.added[:1])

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

    def find(self, name: str | None) -> str | None:
        """The column of this name, in any letter case and spacing."""
        if not name:
            return None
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
        sums = np.any([is_among(cells.take(rows[-3:]), TOTALS) for cells in list(self.columns.values())[:3]], axis=0)
        rows = np.setdiff1d(rows, rows[-3:][sums], assume_unique=True) if sums.any() and len(rows) > 5 else rows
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

    def unit_of(self, name: str) -> str:
        """What follows nearly all of a column's numbers, as in 12 kg or 7/10, or ""."""
        if name not in self._units:
            self._units[name] = common_unit(self.columns[name].take(self.sample[:100]).to_pylist())
        return self._units[name]

    def sampled_numbers(self, name: str, decimal: str) -> np.ndarray:
        """`numbers` in the rows of `sample`, which every guess and every check looks at."""
        if (name, decimal) not in self._sampled:
            self._sampled[name, decimal] = self.numbers(name, decimal, self.sample)
        return self._sampled[name, decimal]

    def numbers(
        self, name: str, decimal: str | None, rows: np.ndarray | None = None, ticks: bool | None = None, unit: str = ""
    ) -> np.ndarray:
        """A column's numbers, or NaN. With `ticks`, yes is 1 and no is 0: by default, if there are no other numbers.

        Without a decimal mark, a cell that depends on it is refused.
        """
        rows = np.arange(len(self)) if rows is None else rows
        values = self.stored[name][rows] if name in self.stored else np.full(len(rows), np.nan)
        typed = np.flatnonzero(~np.isfinite(values))
        cells = self.columns[name] if len(typed) == len(self) else self.columns[name].take(rows[typed])
        cells = without_unit(cells, unit or self.unit_of(name))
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
                cells = without_unit(cells, self.unit_of(name))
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
