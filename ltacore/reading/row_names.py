"""A table's own rows under the names that it gives them."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ltacore.reading.columns import Column
from ltacore.reading.dataset import Dataset
from ltacore.words import fold

_MOST_WEIGHED = 50  # unused columns that are looked at


def naming_columns(dataset: Dataset) -> list[str]:
    """The unused columns that could name the rows: first words that seldom recur, and then ids."""
    columns = [Column(dataset.table, name) for name in dataset.roles.ignored[:_MOST_WEIGHED]]
    names = [each for each in columns if each.is_text and not each.recurs and not each.is_remark]
    return list(dict.fromkeys(each.name for each in (*names, *(each for each in columns if each.is_id))))


def row_names(dataset: Dataset, column: str | None = None) -> pd.Series:
    """By line, each line's name in a column, by default the first that could name it, and for "" its place.

    A name that is missing, or is not one row's alone, gains the row's place.
    """
    table, lines = dataset.table, np.unique(dataset.lines)
    places = f"{table.unit} " + pd.Series(lines, lines).astype(str)
    if not (column := next(iter(naming_columns(dataset)), "") if column is None else column):
        return places.rename("place")
    cells = table.cells[column]
    names, shared = cells[lines].astype(str), cells.duplicated(keep=False)[lines]
    return names.mask(shared, names + " (" + places + ")").mask(names == "", places).rename("name")


def named_rows(dataset: Dataset, column: str | None = None) -> pd.DataFrame:
    """The measures or marks of each line of the file, once, under its name."""
    return dataset.X.iloc[np.unique(dataset.lines, return_index=True)[1]].set_axis(pd.Index(row_names(dataset, column)))


def lines_by_name(dataset: Dataset) -> dict[str, int]:
    """Every name that a row goes by, as it is spelled and as `fold` has it. A name that two rows have gives 0."""
    found: dict[str, int] = {}
    for column in ("", *reversed(naming_columns(dataset))):
        names = row_names(dataset, column)
        shared = dataset.table.cells[column].loc[lambda cells: cells.duplicated()] if column else ()
        folded = names.map(fold)
        found |= dict.fromkeys(map(fold, shared), 0) | _paired(folded, names.index * ~folded.duplicated(keep=False))
        found |= _paired(names, names.index)
    return {name: line for name, line in found.items() if name}


def _paired(names: Iterable[str], lines: Iterable[int]) -> dict[str, int]:
    return dict(zip(names, map(int, lines), strict=True))
