"""Why rows of a table cannot be used."""

from collections.abc import Callable, Collection

import numpy as np
import pyarrow.compute as pc

from ltacore.errors import quote
from ltacore.reading.cells import TOTALS, Table
from ltacore.reading.numbers import is_among
from ltacore.words import fold


class Faults:
    """The first fault of each row. A reason continues the row's place: "line 7", "the bag is empty"."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.found = table.empty.copy()
        self.reasons = np.full(len(table), "", object)
        self.reasons[self.found] = "empty"
        broken = np.isin(table.lines, list(table.broken))  # in a table of contests, a line has a row for each side
        self.add(broken, lambda row: table.broken[table.lines[row]])

    def add(self, rows: np.ndarray, reason: str | Callable[[int], str]) -> None:
        """Mark rows, given by position or as a mask."""
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        rows = rows[~self.found[rows]]
        self.reasons[rows] = reason if isinstance(reason, str) else [reason(row) for row in rows]
        self.found[rows] = True

    def add_cells(self, rows: np.ndarray, name: str, wanted: str) -> None:
        """Mark the rows whose cell in this column is empty or is not what is wanted, such as "a number"."""
        cells, column = self.table.columns[name], quote(name)

        def reason(row: int) -> str:
            cell = cells[row].as_py()
            return f"{quote(cell)} in {column} is not {wanted}" if cell else f"{column} is empty"

        self.add(rows, reason)

    def add_totals(self, exempt: Collection[object]) -> None:
        """Mark last rows that a word such as Total heads, unless it is `exempt` or is also used further up."""
        rows = np.flatnonzero(~self.table.empty)[-3:]
        for cells in list(self.table.columns.values())[:3]:
            for row in rows[is_among(cells.take(rows), TOTALS)]:
                word = cells[row].as_py()
                if fold(word) not in map(fold, exempt) and not pc.any(pc.match_substring(cells[:row], word)).as_py():
                    self.add(np.array([row]), f"a summary row: {quote(word)}")

    def spread(self, owners: np.ndarray) -> None:
        """A bag that lacks one of its rows would be another bag, so its other rows go with it."""
        rows = np.flatnonzero(self.found & (owners >= 0))[::-1]
        culprit = np.full(owners.max() + 2, -1)
        culprit[owners[rows]] = rows
        self.add(culprit[owners] >= 0, lambda row: f"in one bag with {self.table.place(culprit[owners[row]])}")

    def summary(self, fate: str) -> str:
        """A sentence that counts the marked rows, empty ones aside, and names the first. "" if there are none."""
        rows = np.flatnonzero(self.found & ~self.table.empty)
        if not len(rows):
            return ""
        count = "1 row" if len(rows) == 1 else f"{len(rows):,} rows"
        first = "" if len(rows) == 1 else "first "
        return f"{fate}: {count}, {first}on {self.table.place(rows[0])} ({self.reasons[rows[0]]})."
