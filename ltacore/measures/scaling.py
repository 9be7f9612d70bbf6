"""One measure's own scale: its range, its knots and its histogram."""

from dataclasses import dataclass, field
from functools import cached_property
from math import factorial

import numpy as np
from scipy.interpolate import BSpline

from ltacore.core.columns import Column, Name
from ltacore.core.splines import Basis, control_points
from ltacore.errors import InputError, quote

BINS = 30
_TYPICAL_ROWS = 500  # evenly spaced in rank, these stand for all rows
# Of the range. A piece's polynomial divides by the ninth power of its width at most, which must stay a float.
_CLOSEST = 1e-30
# How much a slope counts beside a bend. Tension keeps a curve from overshooting in a tail that has few rows.
_TENSION = 80.0


@dataclass(frozen=True)
class Measure:
    """A column as the model remembers it. The basis spans `low` to `high`, whichever way the measure points.

    A number and ordered words have a curve, with one *rise* for each function of the basis. A category has none, but an
    *offset* for each level. If training showed gaps, one more offset says how far a gap lies from the typical value.
    """

    name: Name
    low: float
    high: float
    basis: Basis
    # The increments of the eased scale (see `_eased_scale`), along which roughness is measured.
    eased: np.ndarray
    # Training rows in equal bins from `low` to `high`, or at each level.
    counts: np.ndarray
    # The mean over the training rows of each rising function, or for a category each level's share.
    typical: np.ndarray = field(default_factory=lambda: np.empty(0))
    levels: list[str] = field(default_factory=list)
    category: bool = False
    gaps: int = 0
    missing_codes: list[float | str] = field(default_factory=list)

    @property
    def constant(self) -> bool:
        return self.low == self.high and not self.gaps

    @property
    def empty(self) -> bool:
        """Whether training showed no value at all. It is then ignored, whatever new rows hold."""
        return not self.counts.any()

    @property
    def n_rises(self) -> int:
        return 0 if self.category else self.basis.size

    @property
    def n_offsets(self) -> int:
        return len(self.levels) * self.category + (self.gaps > 0)

    @cached_property
    def from_ramps(self) -> np.ndarray:
        """The map from the powers of each piece's t to the rising functions."""
        return polynomials(self.basis)[1:].reshape(-1, self.basis.size).T

    @cached_property
    def roughness(self) -> np.ndarray:
        """The penalty ∫ h″² + tension · h′² along the eased scale, where h is the effect less its best line."""
        steps, line, slopes = self.eased, self.basis.diagonal, np.diag(1 / self.eased)
        bends = (slopes[1:] - slopes[:-1]) / np.sqrt((steps[1:] + steps[:-1]) / 2)[:, None]
        block = bends.T @ bends + _TENSION * slopes
        pull = block @ line
        return block - np.outer(pull, pull) / (line @ pull)

    def unknown(self, x: np.ndarray) -> np.ndarray:
        """The gaps, and the words that training did not show."""
        return ~(x >= 0) if self.levels else np.isnan(x)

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


def describe(name: Name, column: Column, gaps: int, degree: int, n_knots: int, *, even: bool, rescale: bool) -> Measure:
    """Find a column's range and place up to `n_knots` internal knots in it. Of its NaNs, `gaps` are true gaps."""
    values, levels = np.sort(column.values), column.levels
    values = values[: np.searchsorted(values, np.nan)]
    if empty := not len(values):
        values, gaps = np.zeros(1), 0
    if not rescale and not levels:
        require_unit_range(values[[0, -1]], quote(name))
    low, high = map(float, values[[0, -1]]) if rescale or levels else (0.0, 1.0)
    if not np.isfinite(high - low):
        raise InputError(f"The values of {quote(name)} are too far apart to compute with.")
    unit = (values - low) / (high - low or 1.0)
    if levels:
        counts = np.bincount(values.astype(np.intp), minlength=len(levels))
    else:
        counts = np.diff(np.searchsorted(unit, np.arange(BINS) / BINS), append=len(unit))
    category = bool(levels) and not column.ordered and not (low == high and not gaps)
    if category:
        basis, eased, typical = Basis.even(1, 2), np.empty(0), counts / counts.sum()
    else:
        basis, eased = _basis(unit, degree, n_knots if even or not levels else len(levels), even)
        picked = min(len(unit), _TYPICAL_ROWS)
        typical = basis.rising(unit[((np.arange(picked) + 0.5) * len(unit) / picked).astype(np.intp)]).mean(axis=0)
    counts = 0 * counts if empty else counts
    return Measure(name, low, high, basis, eased, counts, typical, levels, category, gaps, column.missing_codes)


def _basis(unit: np.ndarray, degree: int, n_knots: int, even: bool) -> tuple[Basis, np.ndarray]:
    """The basis for sorted values from 0 to 1, and the increments of their eased scale."""
    if even or unit[-1] == 0:
        basis = Basis.even(degree, n_knots + 2) if unit[-1] > 0 else Basis.even(1, 2)
        return basis, basis.diagonal
    values, eased = _eased_scale(np.where(unit < _CLOSEST, 0.0, unit))
    if len(values) <= n_knots + 2:
        # A knot at each value fits any effect exactly, and nothing is known between the values.
        basis = Basis(1, values)
    else:
        basis = Basis(degree, np.unique(np.interp(np.linspace(0, 1, n_knots + 2), eased, values)))
    # The floor keeps the roughness penalty, which divides by these steps, well conditioned.
    steps = np.maximum(np.diff(np.interp(control_points(basis.diagonal), values, eased)), 0.1 / basis.size)
    return basis, steps / steps.sum()


def require_unit_range(values: np.ndarray, what: str) -> None:
    """Refuse values that the published objective, which rescales nothing, cannot take."""
    if values.min() < 0 or values.max() > 1:
        raise InputError(
            f"The paper's model needs data in [0, 1], but {what} runs from {values.min():g} to {values.max():g}.",
            advice="Use CalibratedMean(), which takes any scale, or add rescale=True.",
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
