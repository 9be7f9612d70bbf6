"""The likelihood of an outcome that is a number. On the standardised scale,

    y = clip(h(η) + σ ε, floor, ceiling),   ε ~ Student's t with ν degrees of freedom, or normal
    σ = least noise + exp(log_scale + by_size · ln(n/n̄) + by_level · level(η))

h is straight, or a `ResponseCurve` whose coefficients are the block "curve".
"""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import digamma, log_ndtr, stdtr

from ltacore.core import flat
from ltacore.core.likelihood import Loss, Working
from ltacore.core.response_curve import REACH, Bend, CentredPolyline, ResponseCurve, normal_shares
from ltacore.core.terms import Values

LEAST_TAIL = 2.0  # with fewer degrees of freedom the noise has no variance
_NORMAL_TAIL = 1000.0
_NUDGE = 1e-5
_SMALLEST_VARIANCE = 1e-14  # what rounding leaves of a perfect fit
_EM_STEPS = 4


class Noise(NamedTuple):
    """The entries of the block "noise"."""

    log_scale: float
    by_size: float = 0.0
    by_level: float = 0.0
    log_tail: float = math.log(_NORMAL_TAIL - LEAST_TAIL)

    @classmethod
    def normal(cls, deviation: float) -> "Noise":
        return cls(math.log(max(deviation, 1e-300)))

    @property
    def tail(self) -> float:
        """ν."""
        return LEAST_TAIL + math.exp(min(self.log_tail, 30.0))


@dataclass(frozen=True)
class Response:
    """How η becomes an outcome. That is `centre` + `unit` × its standardised value, in which the rest is given."""

    centre: float = 0.0
    unit: float = 1.0
    floor: float = -np.inf
    ceiling: float = np.inf
    least_noise: float = 0.0
    middle: float = 0.0  # the centre and the standard deviation of η, along which the curve and the noise are laid out
    spread: float = 1.0
    shapes: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))  # of the usual curve's log-slopes, or empty
    own_curve: ResponseCurve | None = None  # a family's, in place of that

    @property
    def curved(self) -> bool:
        return self.shapes.size > 0 or self.own_curve is not None

    @property
    def limited(self) -> bool:
        return self.floor > -np.inf or self.ceiling < np.inf

    @property
    def straight(self) -> bool:
        return not (self.curved or self.limited)

    @cached_property
    def knots(self) -> np.ndarray:
        return self.middle + self.spread * REACH * np.linspace(-1, 1, len(self.shapes) + 1)

    def bend(self, eta: np.ndarray, values: Values) -> Bend:
        return (self.own_curve or CentredPolyline(self.knots, self.shapes)).bend(eta, values["curve"])

    def location(self, eta: np.ndarray, values: Values) -> np.ndarray:
        """h(η)."""
        return self.bend(eta, values).values if self.curved else eta

    def level(self, eta: np.ndarray) -> np.ndarray:
        """η in standard deviations, bounded so that the noise does not vanish or explode far from the data."""
        return REACH * np.tanh((eta - self.middle) / (REACH * self.spread))

    def scale(self, eta: np.ndarray, noise: Noise, log_size: np.ndarray | None) -> Any:
        """σ: one number, or one for each row."""
        return self.scale_at(self.level(eta) if noise.by_level else 0.0, noise, log_size)

    def scale_at(self, level: Any, noise: Noise, log_size: np.ndarray | None) -> Any:
        log_scale = noise.log_scale + noise.by_level * level
        if log_size is not None:
            log_scale = log_scale + noise.by_size * log_size
        return self.least_noise + np.exp(log_scale)

    def expected(self, eta: np.ndarray, values: Values, log_size: np.ndarray | None) -> np.ndarray:
        """The mean outcome, in its own units. The block "skew" is the mean of ε."""
        mean = self.location(eta, values)
        if "skew" in values or self.limited:
            noise = Noise(*values["noise"])
            scale = self.scale(eta, noise, log_size)
            mean = free = mean + scale * values.get("skew", 0.0)
            for side, limit in ((-1, self.floor), (1, self.ceiling)):
                if np.isfinite(limit):
                    mean = mean - side * scale * _mean_excess(side * (limit - free) / scale, noise.tail)
            mean = np.clip(mean, self.floor, self.ceiling)
        return self.centre + self.unit * mean


@dataclass(frozen=True)
class NumberLikelihood:
    """A row that is `censored` shows only that its outcome reached y: upwards where `sides` is 1, downwards at −1."""

    y: np.ndarray
    weights: np.ndarray
    response: Response
    log_size: np.ndarray | None = None  # ln(n/n̄), where the noise may follow the size
    heavy_tails: bool = False
    follows_level: bool = False
    learns_noise: bool = False  # otherwise the block "noise" is a constant, and needs no derivatives
    censored: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    sides: np.ndarray = field(default_factory=lambda: np.empty(0))

    @property
    def parameters(self) -> list[str]:
        return [name for name, learned in (("curve", self.response.curved), ("noise", self.learns_noise)) if learned]

    def loss(self, eta: np.ndarray, values: Values) -> Loss:
        rows = self._rows(eta, values)
        by_eta = by_location = rows.fit.influence * self.weights / -rows.scale
        by_block = {}
        if rows.curve:
            by_eta, by_block["curve"] = by_location * rows.curve.slopes, rows.curve.gradient(by_location)
        if self.learns_noise:
            scores = self._noise_scores(rows)
            by_block["noise"] = scores.dot(self.weights)
            if self.follows_level:
                level_slope = (1 - (rows.level / REACH) ** 2) / self.response.spread
                by_eta = by_eta + rows.noise.by_level * level_slope * scores[0] * self.weights
        return Loss(self.weights.dot(rows.fit.losses), by_eta, by_block)

    def working(self, eta: np.ndarray, values: Values) -> Working:
        rows = self._rows(eta, values)
        weights, columns, extra = self.weights * rows.fit.bends / rows.scale**2, {}, {}
        if rows.curve:
            weights *= rows.curve.slopes**2
            columns["curve"] = rows.curve.drift()
        if self.learns_noise:
            scores = self._noise_scores(rows)
            extra["noise"] = (scores * self.weights) @ scores.T
        return Working(weights, columns, extra)

    def dispersion(self, values: Values) -> float:
        return float(self.response.least_noise + math.exp(values["noise"][0])) ** 2

    def rescaled(self, eta: np.ndarray, values: Values, freedom: float) -> Values:
        """By the EM algorithm, which for normal noise without censoring is one exact step."""
        total = self.weights.sum()
        seen = total - self.weights[self.censored].sum()
        spare = max(seen - freedom, 1.0) / max(seen, 1.0)
        location, level = self.response.location(eta, values), self.response.level(eta) if self.follows_level else 0.0
        for _ in range(_EM_STEPS if self.heavy_tails or self.response.limited else 1):
            noise = Noise(*values["noise"].tolist())
            fit = self._fit(location, self.response.scale_at(level, noise, self.log_size), noise)
            squares = (1 - fit.by_log_scale) / spare
            squares[self.censored] *= spare
            scale = math.sqrt(max(self.dispersion(values) * self.weights.dot(squares) / total, _SMALLEST_VARIANCE))
            above_least = max(scale - self.response.least_noise, 1e-3 * scale)
            values = values | {"noise": np.array(noise._replace(log_scale=math.log(above_least)))}
        return values

    def residuals(self, eta: np.ndarray, values: Values) -> np.ndarray:
        fit = self._rows(eta, values).fit
        return fit.influence / np.sqrt(fit.robustness)

    def without_tails(self) -> "NumberLikelihood":
        """The plain sum of squares that a user's penalties are defined by."""
        return replace(self, heavy_tails=False, response=replace(self.response, least_noise=0.0))

    def of_outcomes(self, noise: Noise) -> Noise:
        """The noise with which to predict a new outcome."""
        return noise

    def flattened(self, places: flat.Places) -> flat.Outcomes:
        """The chains always learn the noise, with its tails."""
        response, curve = self.response, flat.Curve()
        low, high = flat.numbers([self.y, self.y])
        low[self.censored[self.sides < 0]], high[self.censored[self.sides > 0]] = -np.inf, np.inf
        if response.curved:
            arrays = response.knots, response.shapes, *normal_shares(len(response.shapes))
            curve = flat.Curve(places["curve"], *map(flat.numbers, arrays))
        numbers = flat.Numbers(
            low,
            high,
            flat.positions(self.censored),
            noise=places["noise"],
            least_noise=float(response.least_noise),
            least_tail=LEAST_TAIL,
            log_size=flat.numbers(np.zeros(len(low)) if self.log_size is None else self.log_size),
            middle=float(response.middle),
            reach=REACH,
            steepness=float(self.follows_level / (REACH * response.spread)),
            curve=curve,
        )
        return flat.Outcomes(flat.numbers(self.weights), numbers)

    def _rows(self, eta: np.ndarray, values: Values) -> "_Rows":
        noise = Noise(*values["noise"].tolist())
        level = self.response.level(eta) if self.follows_level else 0.0
        scale = self.response.scale_at(level, noise, self.log_size)
        curve = self.response.bend(eta, values) if self.response.curved else None
        return _Rows(curve, noise, level, scale, self._fit(curve.values if curve else eta, scale, noise))

    def _fit(self, location: np.ndarray, scale: Any, noise: Noise) -> "Fit":
        z, tail = (self.y - location) / scale, noise.tail
        squares = z * z
        if self.heavy_tails:
            robustness = (tail + 1) / (tail + squares)
            misfit, constant = np.log1p(squares / tail) * ((tail + 1) / 2), _log_peak(tail)
            influence = robustness * z
            spent = influence * z
        else:  # with as few arrays as may be, for a million rows
            robustness, influence, spent = np.broadcast_to(1.0, len(z)), z, squares
            misfit, constant = squares / 2, -math.log(2 * math.pi) / 2
        losses, by_tail = misfit + (np.log(scale) - constant), 0.0
        if self.learns_noise:
            peak_slope = (digamma((tail + 1) / 2) - digamma(tail / 2) - 1 / tail) / 2
            by_tail = misfit / (tail + 1) - spent / (2 * tail) - peak_slope
        fit = Fit(losses, influence, robustness, robustness, 1 - spent, by_tail)
        if not len(self.censored):
            return fit
        return self._with_censoring(fit, z[self.censored], constant - misfit[self.censored], tail)

    def _with_censoring(self, fit: "Fit", z: np.ndarray, log_density: np.ndarray, tail: float) -> "Fit":
        rows, beyond, bends = self.censored, -self.sides * z, fit.bends.copy()
        log_chance = _log_cdf(beyond, tail) if self.heavy_tails else log_ndtr(beyond)
        hazard = self.sides * np.exp(log_density - log_chance)
        fit.losses[rows], fit.influence[rows], fit.by_log_scale[rows] = -log_chance, hazard, -hazard * z
        bends[rows] = np.maximum(hazard * (hazard - bends[rows] * z), 0.1 * hazard**2)
        if self.learns_noise:
            # The distribution function has no closed derivative in ν.
            fit.by_tail[rows] = (log_chance - _log_cdf(beyond, tail * (1 + _NUDGE))) / (tail * _NUDGE)
        return fit._replace(bends=bends)

    def _noise_scores(self, rows: "_Rows") -> np.ndarray:
        """The derivatives of each row's loss: one row for each entry of `Noise`."""
        scores = np.zeros((4, len(self.y)))
        scores[0] = rows.fit.by_log_scale * (1 - self.response.least_noise / rows.scale)
        scores[3] = rows.fit.by_tail * (rows.noise.tail - LEAST_TAIL)
        if self.log_size is not None:
            scores[1] = scores[0] * self.log_size
        if self.follows_level:
            scores[2] = scores[0] * rows.level
        return scores


class Fit(NamedTuple):
    """Each row's loss and its derivatives. z is the residual in units of σ."""

    losses: np.ndarray
    influence: np.ndarray  # the derivative in z
    bends: np.ndarray  # the curvature in z, kept positive
    robustness: Any  # the weight that heavy tails leave to a residual of this size
    by_log_scale: np.ndarray
    by_tail: Any


class _Rows(NamedTuple):
    curve: Bend | None
    noise: Noise
    level: Any
    scale: Any
    fit: Fit


def _log_peak(tail: float) -> float:
    """The log density of Student's t at 0."""
    return math.lgamma((tail + 1) / 2) - math.lgamma(tail / 2) - math.log(tail * math.pi) / 2


def _log_cdf(z: np.ndarray, tail: float) -> np.ndarray:
    return np.log(stdtr(tail, z) + 1e-300)


def _mean_excess(z: np.ndarray, tail: float) -> np.ndarray:
    """The mean of max(ε − z, 0)."""
    density = np.exp(_log_peak(tail) - (tail + 1) / 2 * np.log1p(z * z / tail))
    return (tail + z * z) / (tail - 1) * density - z * stdtr(tail, -z)
