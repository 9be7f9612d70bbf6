"""Rows as the plain matrix that a scikit-learn baseline takes. Each function is told the training rows first."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ltacore.bags.container import Bags, as_numbers, name_texts
from ltacore.bags.ranking import Ranker
from ltacore.bags.size import Sizes
from ltacore.core import covariates
from ltacore.core.splines import Basis
from ltacore.core.terms import scale_rows
from ltacore.criteria.operators import filled
from ltacore.evaluation.rows import Rows

Features = Callable[[Rows, Rows], Any]

MOST_LEVELS = 200
_MOST_DENSE_NAMES, _MOST_DENSE_ROWS = 200, 50_000
# A ridge has one penalty. Columns that are stretched so far feel little of it, as the size and the context should.
STRETCH = 5.0


def with_context(features: Features) -> Features:
    def both(train: Rows, rows: Rows) -> Any:
        if train.context is None:
            return features(train, rows)
        described = covariates.describe(train.context, MOST_LEVELS)
        return _beside(features(train, rows), STRETCH * covariates.design(described, rows.context))

    return both


def amounts(train: Rows, rows: Rows) -> Any:
    """One column for each name of the training bags."""
    return _by_trained_name(train.X, rows.X, rows.X.amounts)


def summed(train: Rows, rows: Rows) -> Any:
    """The same for a sum, which counts each member of a mixture once, and not by its share."""
    return _by_trained_name(train.X, rows.X, rows.X.amounts if train.X.whole else np.ones(len(rows.X.amounts)))


def averaged(alpha: float | None, train: Rows, rows: Rows) -> Any:
    """Each name's share of the bag. With an `alpha`, also the size terms of the bag models."""
    bags = rows.X
    shares = _by_trained_name(train.X, bags, bags.shares)
    if alpha is None:
        return shares
    sizes = Sizes.of(train.X, train.weights)
    own = bags.sizes(sizes.whole)
    return _beside(scale_rows(shares, np.exp(alpha * sizes.log_ratio(own))), sizes.columns(own) @ sizes.shapes())


def in_roles(train: Rows, rows: Rows) -> Any:
    """Each name's share of the bag, and beside that a column for each name in each role."""

    def seated(bags: Bags) -> Bags:
        assert bags.seats is not None
        entries, amounts = bags.seats.entries, bags.seats.amounts
        names = bags.seats.roles[amounts.indices] + "\0" + name_texts(bags.names)[bags.members[entries]]
        return Bags.from_entries(bags.owners[entries], names, amounts.data, len(bags))

    own = seated(rows.X)
    by_role = by_name(seated(train.X).names, own, own.shares)
    both = sparse.hstack([sparse.csr_array(averaged(None, train, rows)), by_role], "csr")
    return both.toarray() if both.shape[1] <= 4 * _MOST_DENSE_NAMES and len(train) <= _MOST_DENSE_ROWS else both


def by_name(names: pd.Index, bags: Bags, entries: np.ndarray) -> sparse.csr_array:
    """One row a bag and one column for each of the names. scikit-learn's trees take 32-bit indices only."""
    columns = names.get_indexer(bags.names)[bags.members]
    known = columns >= 0
    places = bags.owners[known].astype(np.int32), columns[known].astype(np.int32)
    return sparse.csr_array((entries[known], places), shape=(len(bags), len(names)))


def _by_trained_name(train: Bags, bags: Bags, entries: np.ndarray) -> Any:
    matrix = by_name(train.names, bags, entries)
    return matrix.toarray() if len(train.names) <= _MOST_DENSE_NAMES and len(train) <= _MOST_DENSE_ROWS else matrix


def given_total(train: Rows, rows: Rows) -> np.ndarray:
    given = as_numbers(train.X.names)
    return (rows.X.matrix() @ as_numbers(rows.X.names))[:, None] / (given.std() or 1.0)


def given_mean(train: Rows, rows: Rows) -> np.ndarray:
    return given_total(train, rows) / rows.X.totals[:, None]


def given_quantiles(_: Rows, rows: Rows) -> np.ndarray:
    """The size, and the mean of each tenth of the sorted bag."""
    bags = rows.X
    return np.column_stack([bags.sizes(), Ranker(bags, Basis.even(1, 11)).rank(as_numbers(bags.names)).by_increments()])


def measures(train: Rows, rows: Rows, standardise: bool = True) -> np.ndarray:
    """A number as it is, with the mean in its gaps and a column that marks them. A word as a 0/1 column a level."""
    columns = []
    for place in range(train.X.shape[1]):
        known, cells = train.X.iloc[:, place], rows.X.iloc[:, place]
        numbers = pd.to_numeric(known.astype(object) if known.dtype.kind == "O" else known, errors="coerce")
        if isinstance(known.dtype, pd.CategoricalDtype) or numbers.count() < known.count():
            columns += [cells.isin([level]) for level in known.value_counts().index[:MOST_LEVELS]]
        else:
            numbers, values = numbers.astype(float), pd.to_numeric(cells, errors="coerce").astype(float)
            values = values.fillna(numbers.mean())
            columns.append(((values - numbers.mean()) / (numbers.std() or 1.0) if standardise else values).fillna(0.0))
        if known.hasnans:
            columns.append(cells.isna())
    return np.column_stack(columns).astype(float)


def marks(_: Rows, rows: Rows) -> np.ndarray:
    """Marks on one scale, with the mean of its row in each gap."""
    return filled(rows.X.apply(pd.to_numeric, errors="coerce").to_numpy(float, na_value=np.nan))


def marks_and_ranks(train: Rows, rows: Rows) -> np.ndarray:
    """The marks by criterion and in rising order, and their mean."""
    own = marks(train, rows)
    return np.column_stack([own, np.sort(own), own.mean(axis=1)])


def _beside(left: Any, right: np.ndarray) -> Any:
    return sparse.hstack([left, sparse.csr_array(right)], "csr") if sparse.issparse(left) else np.hstack([left, right])
