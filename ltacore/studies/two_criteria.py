"""The mathematics of the lesson on the Choquet integral. For two criteria, two numbers fix it."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ltacore.criteria.operators import Choquet

CANDIDATES = pd.DataFrame({"A": [9, 5, 2], "B": [2, 5, 9]}, ["Good at A", "All-rounder", "Good at B"])
_COALITIONS = {"Neither": (0, 0), "A alone": (1, 0), "B alone": (0, 1), "Both": (1, 1)}


def integral(importance: float, interaction: float) -> Choquet:
    """With A's Shapley value, and the interaction index cut to where a higher mark never lowers the result."""
    shapley = np.array([importance, 1 - importance])
    index = np.clip(interaction, -2 * shapley.min(), 2 * shapley.min())
    return Choquet(shapley - index / 2, index * (1 - np.eye(2)))


def value(operator: Choquet, marks: ArrayLike) -> np.ndarray:
    """Of each pair of marks along the last axis."""
    pairs = np.asarray(marks, dtype=float)
    rows = pairs.reshape(-1, 2)
    return (operator.row_weights(rows) * rows).sum(axis=1).reshape(pairs.shape[:-1])


def surface(operator: Choquet, grid: np.ndarray) -> np.ndarray:
    """Columns follow A's mark, and rows B's."""
    return value(operator, np.stack(np.meshgrid(grid, grid), axis=-1))


def results(operator: Choquet) -> pd.Series:
    return pd.Series(value(operator, CANDIDATES).round(9), CANDIDATES.index)


def capacity(operator: Choquet) -> pd.Series:
    return pd.Series(operator.capacity(np.array(list(_COALITIONS.values()))).clip(0.0), list(_COALITIONS))


def recipe(operator: Choquet) -> pd.Series:
    """The same integral as a weighted mean of A, B, and their minimum or maximum."""
    index = operator.interactions()[0, 1]
    alone = (operator.importance() - abs(index) / 2).clip(0.0)
    return pd.Series([*alone, max(index, 0.0), max(-index, 0.0)], ["A", "B", "min(A, B)", "max(A, B)"])
