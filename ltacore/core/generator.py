"""The generator g of a quasi-arithmetic mean, g⁻¹(Σ w_i g(φ_i)). Its inverse is a response curve.

So the fit has the likelihood of any number, in units of the distance between the generator's anchors.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np
from scipy.special import boxcox, inv_boxcox

from ltacore.core.curve import Polyline
from ltacore.core.new_rows import over_groups
from ltacore.core.number import NumberLikelihood, Response
from ltacore.core.terms import Values

POWERS = {"arithmetic": 1.0, "geometric": 0.0, "harmonic": -1.0}
LARGEST_POWER = 6.0
_SPLINE_PIECES = 10
# The prior's standard deviations: of the change in a spline's log-slope at a knot, of a log-slope, and of a power.
_BEND_SD, _LOG_SLOPE_SD, _POWER_SD = 0.3, 3.0, 2.0
# Where g is flatter than this the linearisation holds for tiny steps only, and one row would rule the step.
_FLATTEST = 1e-3
_LEVEL = 1e-6  # the slope that is left beyond a floor or a ceiling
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
        start, end = self._plain_anchors
        return (self.plain(y) - start) / (end - start)

    def inverse(self, pooled: np.ndarray) -> np.ndarray:
        start, end = self._plain_anchors
        plain = start + pooled * (end - start)
        if self.kind == "linear":
            return plain
        if self.kind == "spline":
            return Polyline(self.knots, self.shape).inverse(plain)
        plain = np.clip(plain, *self.plain(self.domain))
        return self.knots[0] + self.unit * inv_boxcox(plain, self.shape[0])

    def plain(self, y: np.ndarray) -> np.ndarray:
        """g before it is fixed at the anchors."""
        if self.kind == "linear":
            return y
        if self.kind == "spline":
            return Polyline(self.knots, self.shape)(y)
        return boxcox((np.clip(y, *self.domain) - self.knots[0]) / self.unit, self.shape[0])

    def slope(self, y: np.ndarray) -> np.ndarray:
        """The derivative of g."""
        if self.kind == "linear":
            plain = np.ones_like(y)
        elif self.kind == "spline":
            plain = Polyline(self.knots, self.shape).slope(y)
        else:
            plain = ((y - self.knots[0]) / self.unit) ** (self.shape[0] - 1) / self.unit
        return plain / np.diff(self._plain_anchors)[0]

    def sensitivity(self, y: np.ndarray) -> np.ndarray:
        """The derivatives of g(y) by each learned part of the shape: of shape (n_learned, len(y))."""
        if self.kind == "spline":
            line = Polyline(self.knots, self.shape)
            start, end = line.jacobian(np.array(self.anchors))
            return (line.jacobian(y) - start - np.outer(self(y), end - start)).T / np.diff(line(np.array(self.anchors)))
        nudges = 1e-5 * np.eye(self.n_learned)
        changes = [replace(self, shape=self.shape + h)(y) - replace(self, shape=self.shape - h)(y) for h in nudges]
        return np.reshape(changes, (self.n_learned, len(y))) / 2e-5

    def stretch(self, pooled: np.ndarray) -> np.ndarray:
        """The derivative of the inverse."""
        return 1 / self.slope(self.inverse(pooled))

    def drift(self, pooled: np.ndarray) -> np.ndarray:
        """The change on the pooling scale that moves the outcome as a step in each part of the shape does."""
        return -self.sensitivity(self.inverse(pooled))

    def likelihood(self, y: np.ndarray, weights: np.ndarray, limits: Limits) -> NumberLikelihood:
        """The squared error. A prediction beyond a floor or a ceiling is exact for the rows that lie on it."""
        if self.kind == "linear":
            return NumberLikelihood(self(y), weights, Response())
        ends = np.where(y <= limits[0], y, -np.inf), np.where(y >= limits[1], y, np.inf)
        return NumberLikelihood((y - self.anchors[0]) / self.width, weights, _Inverted(generator=self, ends=ends))

    def over_groups(self, pooled: np.ndarray, spread: float) -> tuple["Generator", float, float]:
        """A generator, a shift and a factor that come closest to averaging these predictions over a random effect."""
        if self.kind == "linear" or not np.ptp(pooled):
            return self, 0.0, 1.0
        averaged = self(over_groups(self.inverse, pooled, {"group spread": np.array([spread])}))
        factor, shift = np.polyfit(pooled - pooled.mean(), averaged, 1)
        return self, float(shift - factor * pooled.mean()), float(factor)

    def moved(self, step: np.ndarray) -> "Generator":
        """The generator with a step added to its learned shape."""
        return replace(self, shape=np.clip(self.shape + step, -LARGEST_POWER, LARGEST_POWER)) if self.learned else self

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
    def _plain_anchors(self) -> np.ndarray:
        return self.plain(np.array(self.anchors))

    @cached_property
    def domain(self) -> np.ndarray:
        """A power's floor and ceiling. A high power gets a higher floor, below which g would run out of digits."""
        lowest = self.knots[0] + self.unit * 1e-7 ** (1 / max(abs(self.shape[0]), 0.1))
        return np.array([max(self.knots[1], lowest), self.knots[2]])

    @property
    def unit(self) -> float:
        """What a power divides by, to keep its argument near 1."""
        return self.anchors[1] - self.knots[0]


@dataclass(frozen=True, kw_only=True)
class _Inverted(Response):
    """The response whose curve is the inverse of a generator. `ends` hold each row's prediction."""

    generator: Generator
    ends: tuple[np.ndarray, np.ndarray]
    _latest: dict[bytes, "_Inverse"] = field(default_factory=dict)  # a step asks for the same curve several times

    @property
    def curved(self) -> bool:
        return True

    def curve(self, values: Values) -> Any:
        g, key = self.generator, values["curve"].tobytes()
        if key not in self._latest:
            self._latest.clear()
            self._latest[key] = _Inverse(g.moved(values["curve"] - g.shape[: g.n_learned]), self.ends)
        return self._latest[key]


class _Inverse:
    """It has the methods of `ResponseCurve`, of which the call comes first and the others are for the same η."""

    def __init__(self, generator: Generator, ends: tuple[np.ndarray, np.ndarray]) -> None:
        self.g, self.ends, self.eta = generator, ends, np.empty(0)

    def __call__(self, eta: np.ndarray) -> np.ndarray:
        if eta is not self.eta:
            g, self.eta, self.free = self.g, eta, self.g.inverse(eta)
            held = np.clip(self.free, *self.ends)
            self.slopes = np.where(held == self.free, 1 / np.maximum(g.slope(held) * g.width, _FLATTEST), _LEVEL)
            self.location = (held - g.anchors[0]) / g.width
        return self.location

    def slope(self, eta: np.ndarray) -> np.ndarray:
        return self.slopes

    def jacobian(self, eta: np.ndarray) -> np.ndarray:
        return -(self.g.sensitivity(self.free) * self.slopes).T

    def gradient(self, eta: np.ndarray, by_row: np.ndarray) -> np.ndarray:
        g, pulls = self.g, -by_row * self.slopes
        if g.kind != "spline":
            return g.sensitivity(self.free) @ pulls
        # The same without the Jacobian, since a line search needs no more.
        line, on_anchors = Polyline(g.knots, g.shape), [pulls @ (eta - 1), -pulls @ eta]
        gradient = line.gradient(np.r_[self.free, g.anchors], np.r_[pulls, on_anchors])
        return gradient / np.diff(g._plain_anchors)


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
