"""The OWA operator and its summaries. Weights go with scores sorted ascending: (1, 0, …, 0) is the minimum."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr

from ltacore.core.splines import Basis


def owa(scores: ArrayLike, weights: ArrayLike) -> np.ndarray:
    """Σ λ_j s_(j) along the last axis of the scores."""
    return np.sort(scores, axis=-1) @ np.asarray(weights, dtype=float)


def bum_weights(basis: Basis, increments: np.ndarray, n: int) -> np.ndarray:
    """λ_j = q(j/n) − q((j−1)/n) for the BUM functions with increments of shape (..., basis.size)."""
    return np.maximum(np.diff(basis.curve(increments, np.arange(n + 1) / n)), 0.0)


def orness(weights: ArrayLike) -> np.ndarray:
    """0 for the minimum, 1 for the maximum, along the last axis. A lone member is both, so it gets 0.5."""
    weights = np.asarray(weights, dtype=float)
    n = weights.shape[-1]
    return weights @ (np.linspace(0.0, 1.0, n) if n > 1 else np.array([0.5]))


def dispersion(weights: ArrayLike) -> np.ndarray:
    """0 where one rank decides, 1 for equal weights, along the last axis. A lone weight counts as equal, so 1."""
    weights = np.asarray(weights, dtype=float)
    n = weights.shape[-1]
    return entr(weights).sum(axis=-1) / np.log(n) if n > 1 else weights.sum(axis=-1)
