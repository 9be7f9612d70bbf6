"""After a fit: does a column that was not used explain what the model leaves?"""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from ltacore.errors import Doubt, quote
from ltacore.model import Model
from ltacore.reading.associations import ranks
from ltacore.reading.columns import Column
from ltacore.reading.dataset import Dataset
from ltacore.reading.guessing.offers import offered_context

_MOST_ROWS = 5_000
_FALSE_ALARMS = 0.001  # the chance of naming any column, if none matters
_LEAST_SHARE = 0.05  # of the variance that is left


def explaining_column(model: Model, dataset: Dataset) -> Doubt | None:
    """The unused column that most clearly does, with the keywords that put it to use."""
    table, roles = dataset.table, dataset.roles
    if roles.are_contests or not (names := offered_context(table, roles)):
        return None
    entries = _distinct_entries(dataset)
    left = ranks(_residuals(model, dataset, entries))
    columns = [Column.of(table, name, roles) for name in names]
    tests = {column: _test(_design(column, dataset.rows[entries]), left) for column in columns}
    column = min(tests, key=lambda each: (tests[each][0], -tests[each][1]))
    chance, share = tests[column]
    if chance * len(tests) > _FALSE_ALARMS or share < _LEAST_SHARE:
        return None
    name = quote(column.name)
    answers: dict[str, dict[str, Any]] = {f"Use {name} as context": {"context": [*roles.context, column.name]}}
    if roles.by_column and column.is_numeric and not column.is_code:
        kept = {"layout": roles.layout, "target": roles.target, "columns": [*roles.columns, column.name]}
        answers = {f"Use {name} as one of the {roles.family}": kept} | answers
    return Doubt(
        f"{name} was not used, and it explains about {share:.0%} of what the model leaves unexplained.", answers
    )


def _distinct_entries(dataset: Dataset) -> np.ndarray:
    """One entry for each row of the table, since repeats of a row are no further evidence."""
    firsts = np.unique(dataset.rows, return_index=True)[1]
    return firsts[:: len(firsts) // _MOST_ROWS + 1]


def _residuals(model: Model, dataset: Dataset, entries: np.ndarray) -> np.ndarray:
    X = [dataset.X[entry] for entry in entries] if dataset.kind == "matches" else dataset.X.take(entries)
    around = {} if dataset.context is None else {"context": dataset.context.take(entries).reset_index(drop=True)}
    around |= {} if dataset.time is None else {"time": dataset.time[entries]}
    observed = dataset.outcomes[entries]
    observed = observed if dataset.kind == "matches" else model.as_numbers(observed)
    return observed - model.new_rows(X, **around).predictions()


def _design(column: Column, rows: np.ndarray) -> np.ndarray:
    """A trend and a bend for numbers, and one effect for each level of words or codes."""
    if column.is_numeric and not column.is_code:
        ranked = ranks(column.table.numbers(column.name, column.decimal, rows))
        return np.column_stack([ranked, ranked**2])
    cells = pd.Series(column.table.columns[column.name].take(rows).to_pylist())
    return pd.get_dummies(cells.where(cells.isin(cells.value_counts().index[:50]), "")).to_numpy(float)


def _test(design: np.ndarray, left: np.ndarray) -> tuple[float, float]:
    """The F test's p-value, and the adjusted share of the variance that is explained."""
    design = design - design.mean(axis=0)
    effects, _, rank, _ = np.linalg.lstsq(design, left)
    free = len(left) - rank - 1
    if not rank or free < 5 or not left.any():
        return 1.0, 0.0
    rest = max(np.mean((left - design @ effects) ** 2), 1e-12)
    return float(stats.f.sf((1 - rest) / rank / (rest / free), rank, free)), 1 - rest * (len(left) - 1) / free
