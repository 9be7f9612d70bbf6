"""What every file format is read into."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from ltacore import limits
from ltacore.reading.header import Header

SPARE = 1_000  # room for a title above the rows, and for other columns beside the constituents


@dataclass(frozen=True)
class Grid:
    """The rows below the header, as text. `lines` holds each row's line in the file, counted from 1."""

    header: Header
    columns: list[pa.Array]
    lines: np.ndarray
    # By column: the cells that the file stores as numbers, and NaN for the others. They need no decimal mark.
    stored: dict[int, np.ndarray] = field(default_factory=dict)
    broken: dict[int, str] = field(default_factory=dict)  # by line: why the row does not fit the header
    hidden: list[int] = field(default_factory=list)  # the lines that a spreadsheet does not show
    keys: int = 0  # how many of the first columns the file marks as its index


def refuse_size(rows: int, columns: int, bytes_per_cell: int = 8) -> None:
    """Refuse a table by its shape, before it is unpacked."""
    if rows > limits.ROWS + SPARE:
        limits.refuse_above(rows, limits.ROWS, "rows")
    limits.refuse_above(columns, limits.CONSTITUENTS + SPARE, "columns")
    limits.refuse_above(rows * columns, limits.UNPACKED_BYTES // bytes_per_cell, "cells")
