"""Rows that repeat one another, such as the same bag measured five times.

Repeats share a random effect of their own, which is integrated out. If it makes their residuals correlate by ρ, then
m repeats tell as much as m / (1 + (m − 1) ρ) independent rows would, and each row is weighted to match.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

_CLIP = 3.0  # residuals count up to so many standard deviations, so that a few odd rows do not decide


def repeat_sets(columns: Sequence[np.ndarray], context: pd.DataFrame) -> np.ndarray:
    """A number for each row, which it shares with those that are equal to it in all columns and in their context."""
    first = pd.factorize(columns[0], use_na_sentinel=False)[0]
    if first.max() == len(first) - 1:
        return first
    table = pd.DataFrame(dict(enumerate([first, *columns[1:], *(cells for _, cells in context.items())])), copy=False)
    return pd.factorize(pd.util.hash_pandas_object(table, index=False))[0]


def repeat_weights(sets: np.ndarray, residuals: np.ndarray, freedom: float) -> tuple[np.ndarray, float]:
    """Each row's weight, and ρ. `sets` numbers the rows' sets of repeats, and the fit has used `freedom`."""
    counts = np.bincount(sets)
    if counts.max() == 1:
        return np.ones(len(sets)), 0.0
    reach = _CLIP * np.quantile(np.abs(residuals), 0.9) / 1.645
    residuals = np.clip(residuals, -reach, reach)
    # A one-way analysis of variance, in which the fit has used its freedom between the sets.
    means = np.bincount(sets, residuals) / counts
    within = np.sum((residuals - means[sets]) ** 2) / (len(sets) - len(counts))
    between = counts @ means**2 / max(len(counts) - freedom, 1.0)
    shared = max(between - within, 0.0) / counts.mean()
    correlation = float(shared / (shared + within)) if shared else 0.0
    return 1 / (1 + (counts[sets] - 1) * correlation), correlation


def typical_correlation(sets: np.ndarray, residuals: np.ndarray) -> float:
    """ρ from two rows of each set that has two.

    It is not raised by a few large sets that the model misses, nor by repeated rows being quieter than the others.
    """
    order, counts = np.argsort(sets, kind="stable"), np.bincount(sets)
    starts = (counts.cumsum() - counts)[counts > 1]
    first, second = residuals[order[starts]], residuals[order[starts + 1]]
    return float(2 * first @ second / (first @ first + second @ second + 1e-300))
