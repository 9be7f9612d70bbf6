"""The generator g of a quasi-arithmetic mean, g⁻¹(Σ w_i g(φ_i)). Its inverse is a `ResponseCurve`.

So the fit has the likelihood of any number, in units of the distance between the generator's anchors.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np
from scipy.special import boxcox, inv_boxcox

from ltacore.core.curve import Polyline
from ltacore.core.new_rows import over_groups
from ltacore.core.number import Fit, Noise, NumberLikelihood, Response
from ltacore.core.response_curve import Bend

POWERS = {"arithmetic": 1.0, "geometric": 0.0, "harmonic": -1.0}
LARGEST_POWER = 6.0
_SPLINE_PIECES = 10
# The prior's standard deviations: of the change in a spline's log-slope at a knot, of a log-slope, and of a power.
_BEND_SD, _LOG_SLOPE_SD, _POWER_SD = 0.3, 3.0, 2.0
# Where g is flatter than this the linearisation holds for tiny steps only, and one row would rule the step.
_FLATTEST = 1e-3
_LEVEL = 1e-12  # the curvature that is left beyond a floor or a ceiling
Limits = tuple[float, float]


@dataclass(frozen=True)
class Generator:
    """A rising map from the outcome's units to the *pooling scale*, on which measures are averaged.

    A mean does not change when its generator is shifted or stretched, so g is fixed at 0 and 1 at the two `anchors`.
    """

    block: ClassVar[str] = "curve"  # that holds its learned shape
    fixes_noise: ClassVar[bool] = False
    kind: Literal["linear", "power", "spline"]
    anchors: tuple[float, float]
    # Nothing for a line, the exponent of a power, or the log-slopes of a spline's pieces.
    shape: np.ndarray
    # A spline's knots; its outer pieces go on for ever. For a power: its zero, its floor and its ceiling.
    knots: np.ndarray
    learned: bool = False

    def __call__(self, y: np.ndarray) -> np.ndarray:
        return (self.plain(y) - self._plain_anchors[0]) / self._plain_width

    def inverse(self, pooled: np.ndarray) -> np.ndarray:
        plain = self._plain_anchors[0] + pooled * self._plain_width
        if self.kind == "power":
            return self.knots[0] + self.unit * inv_boxcox(np.clip(plain, *self.plain(self.domain)), self.shape[0])
        return plain if self.kind == "linear" else self._line.inverse(plain)

    def plain(self, y: np.ndarray) -> np.ndarray:
        """g before it is fixed at the anchors."""
        if self.kind == "power":
            return boxcox((np.clip(y, *self.domain) - self.knots[0]) / self.unit, self.shape[0])
        return y if self.kind == "linear" else self._line(y)

    def stretch(self, pooled: np.ndarray) -> np.ndarray:
        """The derivative of the inverse."""
        return 1 / self._slope(self.inverse(pooled))

    def drift(self, pooled: np.ndarray) -> np.ndarray:
        """For each row, the change on the pooling scale that moves the outcome as a step in each of `shape` does."""
        return self._drift(self.inverse(pooled))

    def bend(self, eta: np.ndarray, coefficients: np.ndarray) -> Bend:
        g = self.with_shape(coefficients)
        y = g.inverse(eta)
        slopes = 1 / np.maximum(g._slope(y) * g.width, _FLATTEST)

        def gradient(by_row: np.ndarray) -> np.ndarray:
            pulls = by_row * slopes
            if g.kind != "spline":
                return pulls @ g._drift(y)
            # The same without the Jacobian, since a line search needs no more.
            pulls = np.concatenate([-pulls, [pulls @ (1 - eta), pulls @ eta]])
            return g._line.gradient(np.concatenate([y, g.anchors]), pulls) / g._plain_width

        return Bend((y - g.anchors[0]) / g.width, slopes, lambda: g._drift(y), gradient)

    def likelihood(self, y: np.ndarray, weights: np.ndarray, limits: Limits) -> NumberLikelihood:
        """The squared error."""
        if self.kind == "linear":
            return NumberLikelihood(self(y), weights, Response())
        scaled = (y - self.anchors[0]) / self.width
        ends = np.where(y <= limits[0], scaled, -np.inf), np.where(y >= limits[1], scaled, np.inf)
        return _Clipped(scaled, weights, Response(own_curve=self), ends=ends)

    def over_groups(self, pooled: np.ndarray, spread: float) -> tuple["Generator", float, float]:
        """A generator, a shift and a factor that come closest to averaging these predictions over a random effect."""
        if self.kind == "linear" or not np.ptp(pooled):
            return self, 0.0, 1.0
        averaged = self(over_groups(self.inverse, pooled, {"group spread": np.array([spread])}))
        factor, shift = np.polyfit(pooled - pooled.mean(), averaged, 1)
        return self, float(shift - factor * pooled.mean()), float(factor)

    def with_shape(self, shape: np.ndarray) -> "Generator":
        """With other values for the part that is learned."""
        return replace(self, shape=shape.clip(-LARGEST_POWER, LARGEST_POWER)) if self.learned else self

    def prior(self) -> tuple[np.ndarray, np.ndarray]:
        """A weak pull of the learned shape to the arithmetic mean: its precision, and its centre."""
        if self.kind == "spline":
            bends = np.diff(np.eye(self.n_learned), axis=0)
            return bends.T @ bends / _BEND_SD**2 + np.eye(self.n_learned) / _LOG_SLOPE_SD**2, np.zeros(self.n_learned)
        return np.eye(self.n_learned) / _POWER_SD**2, np.ones(self.n_learned)

    @property
    def n_learned(self) -> int:
        return len(self.shape) if self.learned else 0

    @property
    def width(self) -> float:
        return self.anchors[1] - self.anchors[0]

    @cached_property
    def domain(self) -> np.ndarray:
        """A power's floor and ceiling. A high power gets a higher floor, below which g would run out of digits."""
        lowest = self.knots[0] + self.unit * 1e-7 ** (1 / max(abs(self.shape[0]), 0.1))
        return np.array([max(self.knots[1], lowest), self.knots[2]])

    @property
    def unit(self) -> float:
        """What a power divides by, to keep its argument near 1."""
        return self.anchors[1] - self.knots[0]

    @cached_property
    def _plain_anchors(self) -> np.ndarray:
        return self.plain(np.array(self.anchors))

    @property
    def _plain_width(self) -> float:
        return self._plain_anchors[1] - self._plain_anchors[0]

    @property
    def _line(self) -> Polyline:
        return Polyline(self.knots, self.shape)

    def _slope(self, y: np.ndarray) -> np.ndarray:
        if self.kind == "power":
            return ((y - self.knots[0]) / self.unit) ** (self.shape[0] - 1) / self.unit / self._plain_width
        return (np.ones_like(y) if self.kind == "linear" else self._line.at(y)[1]) / self._plain_width

    def _drift(self, y: np.ndarray) -> np.ndarray:
        if not self.learned:
            return np.empty((len(y), 0))
        if self.kind == "power":
            lower, higher = (replace(self, shape=self.shape + nudge)(y) for nudge in (-1e-5, 1e-5))
            return (lower - higher)[:, None] / 2e-5
        start, end = self._line.jacobian(np.array(self.anchors))
        return (start + np.outer(end - start, self(y)).T - self._line.jacobian(y)) / self._plain_width


@dataclass(frozen=True, kw_only=True)
class _Clipped(NumberLikelihood):
    """A prediction beyond a floor or a ceiling is exact for the rows that lie on it."""

    ends: tuple[np.ndarray, np.ndarray]  # that hold each row's prediction

    def _fit(self, location: np.ndarray, scale: Any, noise: Noise) -> Fit:
        held = location.clip(*self.ends)
        return super()._fit(held, scale, noise)._replace(bends=np.where(held == location, 1.0, _LEVEL))


def starting_generator(choice: str | float, y: np.ndarray, weights: np.ndarray, ends: np.ndarray | None) -> Generator:
    """The generator that a setting names; a learned one starts straight. `ends` are the outcome's, if pinned."""
    power = POWERS.get(choice) if isinstance(choice, str) else float(choice)
    mean, least, most = np.average(y, weights=weights), y.min(), y.max()
    spread = (most - least) * np.sqrt(np.average(((y - mean) / (most - least)) ** 2, weights=weights))
    start, end = (mean - spread / 2, mean + spread / 2) if ends is None else ends
    if power == 1:
        return Generator("linear", (float(start), float(end)), np.empty(0), np.empty(0))
    if choice == "spline":
        even = np.linspace(0, 1, _SPLINE_PIECES + 1)
        knots = 0.7 * np.quantile(y, even) + 0.3 * (least + even * (most - least))
        return Generator("spline", (float(start), float(end)), np.zeros(_SPLINE_PIECES), knots, learned=True)
    # Noise may push a positive outcome a little below zero. An outcome that goes far below has no natural zero.
    zero = 0.0 if least > -most / 4 else least
    # Pinned curves must reach the floor, and a very low one would leave them no room on the pooling scale.
    floor = zero + (1e-3 * (mean - zero if mean > zero else spread) if ends is None else 1e-2 * (end - zero))
    floor = min(floor, least / 2) if least > 0 and (ends is None or start > 0) else floor
    start = max(start, floor if ends is not None else zero + (max(end, floor) - zero) / 4)
    anchors = float(start), float(max(end, start + spread / 2))
    knots = np.array([zero, floor, zero + 4 * (max(most, end) - zero)])
    return Generator("power", anchors, np.array([1.0 if power is None else power]), knots, learned=power is None)
