"""The mathematics of the lessons on the OWA, BUM functions and splines. Nothing here is fitted."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc

from ltacore.bags.owa import owa
from ltacore.core.splines import Basis, control_points
from ltacore.formatting import rounded_parts

UNIT = np.linspace(0.0, 1.0, 241)
# Weights for five scores, lowest first, before rescaling.
OPERATORS = {
    "Min": (1, 0, 0, 0, 0),
    "Median": (0, 0, 1, 0, 0),
    "Mean": (1, 1, 1, 1, 1),
    "Max": (0, 0, 0, 0, 1),
    "Trimmed": (0, 1, 1, 1, 0),
}
# The lean and focus of a BUM function that control points can trace.
SHAPES = {"S-curve": (0.5, 8.0), "Early": (0.25, 4.0), "Late": (0.75, 4.0), "Straight": (0.5, 2.0)}


def normalised(weights: ArrayLike) -> np.ndarray:
    """Weights rescaled to sum to 1. All zeros prefer no rank, so they count as equal.

    They are rounded to hundredths, so that a sum by hand gives the sum on screen, unless that would part equal shares.
    """
    given = np.asarray(weights, dtype=float) + (not np.any(weights))
    exact = given / given.sum()
    return exact if len(set(given) - {0}) == 1 else np.array(rounded_parts(exact))


def for_two(weights: np.ndarray) -> np.ndarray:
    """The same operator for two scores: the lower one takes the weight of the lower half of the ranks.

    The weights are rounded to the three decimals that are shown, so that a sum by hand gives the sum on screen.
    """
    lower = np.interp(0.5, np.linspace(0, 1, len(weights) + 1), control_points(weights)).round(3)
    return np.array([lower, 1 - lower])


def two_input_surfaces(weights: np.ndarray, grid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The OWA and the weighted mean with the same two weights. Columns follow the first input, rows the second."""
    pairs = np.stack(np.meshgrid(grid, grid), axis=-1)
    return owa(pairs, weights), pairs @ weights


class Bum(ABC):
    """A BUM function. Its `lean` is the area above it, which is the orness of a large bag."""

    lean: float

    @abstractmethod
    def __call__(self, x: ArrayLike) -> np.ndarray: ...

    def weights(self, n: int) -> np.ndarray:
        return np.diff(self(np.arange(n + 1) / n)).clip(0.0)


class DrawnBum(Bum):
    """Straight pieces from (0, 0) through heights at equal steps to (1, 1)."""

    def __init__(self, heights: np.ndarray) -> None:
        self._x, self._y = np.arange(len(heights) + 2) / (len(heights) + 1), np.r_[0.0, heights, 1.0]
        self.lean = 1 - float(np.trapezoid(self._y, self._x))

    def __call__(self, x: ArrayLike) -> np.ndarray:
        return np.interp(np.asarray(x, dtype=float), self._x, self._y)


@dataclass(frozen=True)
class BetaBum(Bum):
    """The distribution function of a beta law.

    `lean` is the law's mean. `focus` is its concentration: above 2 the weight gathers around the lean, and below 2 it
    moves out to both ends.
    """

    lean: float
    focus: float

    def __call__(self, x: ArrayLike) -> np.ndarray:
        return betainc(self.lean * self.focus, (1 - self.lean) * self.focus, np.clip(x, 0.0, 1.0))


@dataclass(frozen=True)
class Spline:
    """A B-spline's control points, and where each one acts."""

    basis: Basis
    places: np.ndarray
    control: np.ndarray

    @property
    def steps(self) -> np.ndarray:
        return np.diff(self.control)

    @property
    def curve(self) -> np.ndarray:
        """The values on `UNIT`."""
        return self.basis.bumps(UNIT) @ self.control

    @property
    def control_rises(self) -> bool:
        return bool(self.steps.min() > -1e-12)

    @property
    def curve_rises(self) -> bool:
        return bool(np.diff(self.curve).min() > -1e-12)


def traced_spline(degree: int, n_knots: int, shape: str, near: float, shift: float) -> Spline:
    """Control points on one of `SHAPES`, with the one closest to x = `near` moved up by `shift`."""
    basis = Basis.even(degree, n_knots)
    places = control_points(basis.diagonal)
    control = BetaBum(*SHAPES[shape])(places)
    control[np.abs(places - near).argmin()] += shift
    return Spline(basis, places, control)
