"""Spline bases on [0, 1], shared by both families.

A B-spline with control points 0 = c_0 ≤ c_1 ≤ … ≤ c_K = 1 rises from (0, 0) to (1, 1). Written in its increments
c_k − c_(k−1), it is a mix of K rising functions, each from 0 to 1, with coefficients on the simplex.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.interpolate import BSpline


@dataclass(frozen=True)
class Basis:
    """B-splines of one degree. `knots` rise strictly from 0 to 1, both ends counted.

    Degree 0 gives staircases. Each step stands in the middle of its knot interval, so that the curve passes
    through its control points at the knots, as at degree 1, and keeps both ends.
    """

    degree: int
    knots: np.ndarray

    @classmethod
    def even(cls, degree: int, n_knots: int) -> "Basis":
        """Equidistant knots, both ends counted."""
        return cls(degree, np.linspace(0.0, 1.0, n_knots))

    @property
    def size(self) -> int:
        """The number of rising functions, which is one less than the number of B-splines."""
        return len(self.knots) + max(self.degree, 1) - 2

    @cached_property
    def padded_knots(self) -> np.ndarray:
        """The knot vector in SciPy's form."""
        if self.degree == 0:
            # The nudge puts a point that lies exactly on a step, such as 1/4, on one side whatever its rounding.
            return np.r_[0.0, (self.knots[1:] + self.knots[:-1]) / 2 - 1e-9, 1.0]
        return np.r_[np.zeros(self.degree), self.knots, np.ones(self.degree)]

    @cached_property
    def diagonal(self) -> np.ndarray:
        """The increments of the straight line (at degree 0, of the staircase closest to it)."""
        if self.degree == 0:
            return np.diff(self.knots)
        padded = self.padded_knots
        return (padded[self.degree + 1 : -1] - padded[1 : -self.degree - 1]) / self.degree

    def bumps(self, x: ArrayLike) -> sparse.csr_array:
        """The B-splines at x, clamped to [0, 1]: sparse, of shape (len(x), size + 1)."""
        # The points are clamped already, so `extrapolate` only skips SciPy's slow check of them.
        return BSpline.design_matrix(_clamped(x), self.padded_knots, self.degree, extrapolate=True)

    def rising(self, x: ArrayLike) -> np.ndarray:
        """The rising functions at x, clamped to [0, 1]: dense, of shape (len(x), size)."""
        return self.curve(np.eye(self.size), x).T

    def curve(self, increments: np.ndarray, x: ArrayLike) -> np.ndarray:
        """The curves with increments of shape (..., size) at x, clamped to [0, 1]: of shape (..., len(x))."""
        control = control_points(increments)
        return BSpline(self.padded_knots, control, self.degree, axis=control.ndim - 1)(_clamped(x))

    def slope(self, increments: np.ndarray, x: np.ndarray) -> np.ndarray:
        """The derivative of one curve at x, which lies in [0, 1]."""
        if self.degree == 1:
            return (increments / self.diagonal).take(self.knots[1:-1].searchsorted(x))
        return BSpline(self.padded_knots, control_points(increments), self.degree)(_clamped(x), nu=1)


def control_points(increments: np.ndarray) -> np.ndarray:
    """Running sums from 0 along the last axis."""
    control = np.zeros((*increments.shape[:-1], increments.shape[-1] + 1))
    np.cumsum(increments, axis=-1, out=control[..., 1:])
    return control


def _clamped(x: ArrayLike) -> np.ndarray:
    return np.clip(np.atleast_1d(np.asarray(x, dtype=float)), 0.0, 1.0)
