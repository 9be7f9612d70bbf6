"""The sampler's metric: a root L of the posterior's Gauss-Newton curvature L Lᵀ, in which its steps are round.

Once the narrow blocks have taken up what all rows share, the entries of the wide ones are close to independent. So
among those, only the diagonal is kept.
"""

import math
from typing import NamedTuple

import numpy as np

from ltacore.core.compiled.algebra import add, copy, solve_lower, solve_upper
from ltacore.core.compiled.jit import allocating_kernel, kernel

_JITTER = 1e-11  # of the diagonal, so that rounding cannot make the matrix indefinite


class Metric(NamedTuple):
    """The first three are the loss's curvature. `refresh` adds the priors', and makes the next two of that."""

    narrow: np.ndarray
    cross: np.ndarray  # a row for each narrow coordinate and a column for each wide one. Half the digits are enough
    wide: np.ndarray  # what the narrow coordinates leave of the diagonal
    root: np.ndarray
    scales: np.ndarray
    spare: np.ndarray

    @classmethod
    def of(cls, narrow: np.ndarray, cross: np.ndarray, wide: np.ndarray, prior_precisions: np.ndarray) -> "Metric":
        narrow = narrow + np.diag(_JITTER * narrow.diagonal())
        if len(wide):
            taken = (cross * np.linalg.solve(narrow + np.diag(prior_precisions[len(wide) :]), cross)).sum(axis=0)
            wide = np.maximum(wide - taken, 0.0)
        rooms = np.zeros(narrow.shape), np.zeros(len(wide)), np.zeros(len(narrow))
        return cls(narrow, np.ascontiguousarray(cross, np.float32), wide, *rooms)


@allocating_kernel
def refresh(metric: Metric, prior_precisions: np.ndarray) -> None:
    wide, root = len(metric.wide), metric.root
    for i in range(wide):
        metric.scales[i] = 1 / math.sqrt(metric.wide[i] + prior_precisions[i])
    for i in range(len(root)):
        copy(root[i], metric.narrow[i])
        root[i, i] += prior_precisions[wide + i]
    factor = np.linalg.cholesky(root)
    for i in range(len(root)):
        for j in range(i + 1):
            root[i, j] = factor[i, j]


@kernel
def to_force(metric: Metric, gradient: np.ndarray) -> None:
    """Replace the gradient by L⁻¹ × gradient."""
    wide, narrow = gradient[: len(metric.wide)], gradient[len(metric.wide) :]
    solve_lower(metric.root, narrow)
    if len(wide):
        copy(metric.spare, narrow)
        solve_upper(metric.root, metric.spare)
        for i in range(len(narrow)):
            factor, row = metric.spare[i], metric.cross[i]
            for j in range(len(wide)):
                wide[j] -= factor * row[j]
        for j in range(len(wide)):
            wide[j] *= metric.scales[j]


@kernel
def to_velocity(metric: Metric, momentum: np.ndarray) -> None:
    """Replace the momentum by L⁻ᵀ × momentum."""
    wide, narrow = momentum[: len(metric.wide)], momentum[len(metric.wide) :]
    if len(wide):
        for j in range(len(wide)):
            wide[j] *= metric.scales[j]
        for i in range(len(narrow)):
            total, row = 0.0, metric.cross[i]
            for j in range(len(wide)):
                total += row[j] * wide[j]
            metric.spare[i] = total
        solve_lower(metric.root, metric.spare)
        add(narrow, -1.0, metric.spare)
    solve_upper(metric.root, narrow)
