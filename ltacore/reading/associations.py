"""Quick measures of how well one thing explains another, on a sample."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg

from ltacore.bags.container import Bags
from ltacore.words import fold

_PENALTIES = 10.0 ** np.arange(-3, 2)  # relative to the mean eigenvalue
_MOST_FITTED, _MOST_COLUMNS = 400, 150


def ranks(values: np.ndarray) -> np.ndarray:
    """Each column's ranks with mean 0 and variance 1, so that neither units nor wild cells count. A gap is 0."""
    ranked = pd.DataFrame(values).rank()
    return ((ranked - ranked.mean()) / ranked.std(ddof=0)).fillna(0).to_numpy().reshape(np.shape(values))


def rank_correlation(one: np.ndarray, other: np.ndarray) -> float:
    both = ~np.isnan(one + other)
    return float(np.mean(ranks(one[both]) * ranks(other[both]))) if both.sum() > 2 else 0.0


def are_bands(groups: pd.api.typing.SeriesGroupBy) -> bool:
    """Whether the groups' ranges do not overlap, as those of the marks behind a grade do not."""
    ends = groups.agg(["min", "max"]).dropna().sort_values(["min", "max"]).to_numpy()
    return len(ends) > 1 and bool((ends[1:, 0] > ends[:-1, 1]).all())


def explained(design: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """For each column of `outcomes`, the leave-one-out R² of its ranks under the best ridge regression on `design`."""
    y = ranks(outcomes.reshape(len(design), -1))
    basis, singular, _ = linalg.svd(design - design.mean(axis=0), full_matrices=False, lapack_driver="gesvd")
    if not singular.any():
        return np.zeros(y.shape[1])
    errors = []
    for penalty in _PENALTIES * np.mean(singular**2):
        kept = singular**2 / (singular**2 + penalty)
        leverage = np.minimum(basis**2 @ kept + 1 / len(y), 1 - 1e-9)
        errors.append((((y - (basis * kept) @ (basis.T @ y)) / (1 - leverage[:, None])) ** 2).mean(axis=0))
    return np.where(y.any(axis=0), 1 - np.min(errors, axis=0), 0.0)


def label_places(cells: Iterable[str], labels: Iterable[str]) -> np.ndarray:
    """Each cell's place among the labels, from 0, or NaN."""
    places = {fold(label): place for place, label in enumerate(labels)}
    return np.array([places.get(fold(cell), np.nan) for cell in cells], float)


def label_order(design: np.ndarray, cells: list[str], labels: list[str]) -> list[str]:
    """The labels along the direction in which `design` tells them apart best: their first canonical variate."""
    basis, singular, _ = linalg.svd(design - design.mean(axis=0), full_matrices=False, lapack_driver="gesvd")
    own, every = label_places(cells, labels), range(len(labels))
    by_label = pd.DataFrame(basis * (singular > 1e-9)).groupby(own)
    weights = np.sqrt(by_label.size().reindex(every).fillna(1).to_numpy())
    means = by_label.mean().reindex(every).fillna(0).to_numpy()
    places = np.linalg.svd(means * weights[:, None], full_matrices=False)[0][:, 0] / weights
    totals = pd.Series(design.sum(axis=1)).groupby(own).mean().reindex(every).fillna(0)
    return [labels[at] for at in np.argsort(places * (np.sign(places @ totals) or 1), kind="stable")]


def design_of_matches(matches: Iterable[Any]) -> np.ndarray:
    """Each common member's share of the first side, less its share of the second."""
    sides = [
        {name: sign / len(side) for sign, side in zip((1, -1), match, strict=True) for name in side}
        for match in matches
    ]
    shares = pd.DataFrame(sides)
    return shares[shares.count().nlargest(_MOST_COLUMNS).index].fillna(0).to_numpy()


def spread_over(count: int, most: int = 600) -> np.ndarray:
    """The positions of the entries that a check weighs."""
    return np.linspace(0, count - 1, min(count, most)).astype(int)


def share_explained(X: Any, y: np.ndarray) -> float:
    """How well a dataset's members or measures explain its outcome."""
    entries = spread_over(len(y), _MOST_FITTED)
    return float(explained(design_of(X, entries), y[entries])[0])


def design_of(X: Any, entries: np.ndarray) -> np.ndarray:
    """The shares of the commonest members, or the measures' ranks and levels."""
    if isinstance(X, list):
        return design_of_matches(X[entry] for entry in entries)
    if isinstance(X, Bags):
        amounts = X.take(entries).matrix()
        common = np.argsort(-(amounts > 0).sum(axis=0), kind="stable")[:_MOST_COLUMNS]
        return amounts[:, common].toarray() / amounts.sum(axis=1)[:, None]
    frame = X.iloc[entries]
    levels = [pd.get_dummies(column).to_numpy(float) for _, column in frame.select_dtypes("category").items()]
    return np.column_stack([ranks(frame.select_dtypes(float).to_numpy()), *levels])[:, :_MOST_COLUMNS]
