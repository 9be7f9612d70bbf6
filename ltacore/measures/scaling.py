"""One measure's own scale: its range, its knots and its histogram."""

from dataclasses import dataclass
from math import factorial

import numpy as np
from scipy.interpolate import BSpline

from ltacore.core.splines import Basis, control_points
from ltacore.errors import InputError, quote
from ltacore.measures.columns import Name

BINS = 30


@dataclass(frozen=True)
class Measure:
    """A column as the model remembers it. The basis spans `low` to `high`, whichever way the measure points."""

    name: Name
    low: float
    high: float
    basis: Basis
    # The increments of the eased scale (see `_eased_scale`), along which roughness is measured.
    eased: np.ndarray
    # Training rows in equal bins from `low` to `high`.
    counts: np.ndarray

    @property
    def constant(self) -> bool:
        return self.low == self.high

    def unit(self, x: np.ndarray) -> np.ndarray:
        """Values clamped to the trained range, and that mapped to [0, 1]."""
        return (np.clip(x, self.low, self.high) - self.low) / (self.high - self.low or 1.0)

    def raw(self, unit: np.ndarray) -> np.ndarray:
        """The inverse of `unit`, exact at both ends."""
        return self.low * (1 - unit) + self.high * unit


def polynomials(basis: Basis) -> np.ndarray:
    """Each rising function on each piece, in powers of t, which runs from 0 to 1 over the piece.

    The shape is (degree + 1, pieces, size).
    """
    functions = BSpline(basis.padded_knots, control_points(np.eye(basis.size)).T, basis.degree)
    starts, widths = basis.knots[:-1], np.diff(basis.knots)[:, None]
    return np.array([functions(starts, nu=j) * widths**j / factorial(j) for j in range(basis.degree + 1)])


def describe(name: Name, column: np.ndarray, degree: int, n_knots: int, *, even: bool, rescale: bool) -> Measure:
    """Find a column's range and place up to `n_knots` internal knots in it."""
    ends = np.array([column.min(), column.max()])
    if not rescale:
        require_unit_range(ends, quote(name))
    low, high = map(float, ends) if rescale else (0.0, 1.0)
    if not np.isfinite(high - low):
        raise InputError(f"The values of {quote(name)} are too far apart to compute with.")
    unit = (column - low) / (high - low or 1.0)
    counts = np.bincount(np.minimum((unit * BINS).astype(np.intp), BINS - 1), minlength=BINS)
    if low == high:
        return Measure(name, low, high, Basis.even(1, 2), np.ones(1), counts)
    if even:
        basis = Basis.even(degree, n_knots + 2)
        return Measure(name, low, high, basis, basis.diagonal, counts)
    values, eased = _eased_scale(np.sort(unit))
    if len(values) <= n_knots + 2:
        # A knot at each value fits any effect exactly, and nothing is known between the values.
        basis = Basis(1, values)
    else:
        basis = Basis(degree, np.unique(np.interp(np.linspace(0, 1, n_knots + 2), eased, values)))
    # The floor keeps the roughness penalty, which divides by these steps, well conditioned.
    steps = np.maximum(np.diff(np.interp(control_points(basis.diagonal), values, eased)), 0.1 / basis.size)
    return Measure(name, low, high, basis, steps / steps.sum(), counts)


def require_unit_range(values: np.ndarray, what: str) -> None:
    """Refuse values that the published objective, which rescales nothing, cannot take."""
    if values.min() < 0 or values.max() > 1:
        raise InputError(
            f"The paper's model needs data in [0, 1], but {what} runs from {values.min():g} to {values.max():g}. "
            "Use CalibratedMean(), which takes any scale, or add rescale=True."
        )


def _eased_scale(ordered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Points on a map from [0, 1] onto itself that lies halfway between the values and their ranks.

    Equal steps in the values leave a long tail's knots without data. Equal steps in rank give that tail no knot at all.
    """
    distinct = ordered[np.r_[True, ordered[1:] > ordered[:-1]]]
    picked = distinct[np.linspace(0, len(distinct) - 1, min(len(distinct), 65)).round().astype(int)]
    values = np.unique(np.r_[0.0, picked, 1.0])
    ranks = np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")
    eased = np.r_[0.0, np.cumsum(np.sqrt(np.diff(values) * np.diff(ranks)))]
    return values, eased / eased[-1]
