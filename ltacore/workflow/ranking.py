"""A table's own rows in the order of their scores, under the names that the table gives them."""

import numpy as np
import pandas as pd

from ltacore.measures.estimator import CalibratedMean
from ltacore.model import Model
from ltacore.reading.columns import Column
from ltacore.reading.dataset import Dataset

_MOST_WEIGHED = 50  # unused columns that are looked at


def naming_columns(dataset: Dataset) -> list[str]:
    """The unused columns that could name the rows: first words that seldom recur, and then ids."""
    columns = [Column(dataset.table, name, ".") for name in dataset.roles.ignored[:_MOST_WEIGHED]]
    names = [each for each in columns if each.is_text and not each.recurs and not each.is_remark]
    return list(dict.fromkeys(each.name for each in (*names, *(each for each in columns if each.is_id))))


def score_rows(model: Model, dataset: Dataset, column: str | None = None) -> pd.Series:
    """Each row's score in the average context, by its name."""
    X, names = _named_rows(dataset, column)
    return pd.Series(model.new_rows(X).predictions(), names, name="score")


def rank_rows(model: CalibratedMean, dataset: Dataset, column: str | None = None) -> pd.DataFrame:
    """The model's `ranking` of the rows, by their names."""
    return model.ranking(*_named_rows(dataset, column))


def _named_rows(dataset: Dataset, column: str | None) -> tuple[pd.DataFrame, pd.Index]:
    """Each line of the file once. A name that is missing, or is not one row's alone, gains the row's place."""
    table = dataset.table
    lines, first = np.unique(dataset.lines, return_index=True)
    places = f"{table.unit} " + pd.Series(lines, lines).astype(str)
    if column is None:
        return dataset.X.iloc[first], pd.Index(places, name="place")
    cells = table.cells[column]
    names, shared = cells[lines].astype(str), cells.duplicated(keep=False)[lines]
    names = names.mask(shared, names + " (" + places + ")").mask(names == "", places)
    return dataset.X.iloc[first], pd.Index(names, name="name")
