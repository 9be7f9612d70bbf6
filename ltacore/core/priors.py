"""Priors of blocks. The sampler moves a block's *coordinates*, which a prior may map to constrained values."""

import math
from typing import Any

import numpy as np
from scipy.special import expit, gammaln, logit


def pick(log_weights: np.ndarray, rng: np.random.Generator) -> int:
    """A position, drawn in proportion to exp(log_weights)."""
    running = np.exp(log_weights - log_weights.max()).cumsum()
    return int(running.searchsorted(rng.random() * running[-1]))


class Normal:
    """Independent normal coordinates, which are the values themselves. The other priors change parts of this."""

    learned = False  # whether the penalised fit estimates its strength

    def __init__(self, deviation: Any = 1.0, centre: Any = 0.0) -> None:
        self.precision, self.centre = 1 / np.square(deviation), centre

    @property
    def ridge(self) -> Any:
        """The precision with which the penalised fit pulls the values to the centre."""
        return self.precision

    def coordinates(self, value: np.ndarray, information: float) -> np.ndarray:
        """Coordinates for a value that is known to about 1/√information."""
        return value

    def value(self, coordinates: np.ndarray) -> tuple[np.ndarray, Any]:
        """The value, and what `pull_back` needs of this map."""
        return coordinates, None

    def pull_back(self, mapped: Any, by_value: Any) -> Any:
        """Derivatives in the coordinates, from derivatives in the values along the last axis."""
        return by_value

    def energy(self, coordinates: np.ndarray) -> tuple[float, np.ndarray]:
        """Minus the log density, up to what only `update` changes, and its gradient."""
        offset = coordinates - self.centre
        gradient = self.precision * offset
        return gradient.dot(offset) / 2, gradient

    def update(self, coordinates: np.ndarray, rng: np.random.Generator) -> None:
        """A Gibbs draw of the prior's own parameters."""

    def gibbs_step(self) -> float:
        """How far `update` moves the log of the prior's scale. It is 0 where there is none to learn."""
        return 0.0

    def stretched(self, coordinates: np.ndarray, factor: float) -> float:
        """The prior's log odds, with the Jacobian, for a move that multiplies the coordinates."""
        raise NotImplementedError

    def accept(self, factor: float) -> None:
        """That move was made."""


class LogitNormal(Normal):
    """Values from 0 to 1. A wide deviation puts most of the prior near the two ends."""

    ridge = 0.0
    _EDGE = 0.02

    def coordinates(self, value: np.ndarray, information: float) -> np.ndarray:
        edge = min(self._EDGE, information**-0.5)
        return logit(np.clip(value, edge, 1 - edge))

    def value(self, coordinates: np.ndarray) -> tuple[np.ndarray, Any]:
        value = expit(coordinates)
        return value, value * (1 - value)

    def pull_back(self, mapped: Any, by_value: Any) -> Any:
        return by_value * mapped


class RandomEffects(Normal):
    """Values that follow p(s) ∝ exp(−|s/a|^β), with β and their standard deviation τ both learned.

    β = 2 is the normal, and a large β has firm ends, as scores on a bounded scale do. Where one end of the scores
    decides, a wrong shape there would be made up for by a wrong operator.

    p(τ) ∝ τ^k / (scale² + τ²)^(1 + k/2). With k = 0 that is the half-Cauchy, for effects that may well be absent.
    With k = 2 it vanishes at 0, so that noisy data cannot collapse the spread, and all intervals with it.
    """

    learned = True

    def __init__(self, count: int, scale: float, powers: tuple[float, ...] = (2.0,), present: bool = False) -> None:
        self.centre, self.spread, self.shape = 0.0, scale, 0
        self._scale, self._k, self._powers = scale, 2.0 * present, np.array(powers)
        beta = self._powers
        self._reaches = np.exp((gammaln(1 / beta) - gammaln(3 / beta)) / 2)  # a / τ
        self._information = beta**2 * np.exp(gammaln(2 - 1 / beta) - gammaln(1 / beta)) / self._reaches**2
        # The grid of ln a for each β, around its most likely value, in steps of a third of its standard error.
        offsets = np.linspace(-5, 9, 43) / np.sqrt(count * beta[:, None])
        self._grid = np.exp(offsets) / self._reaches[:, None]
        by_shape = count * (np.log(beta) - gammaln(1 / beta)) - np.log(beta) / 2
        self._log_constants = by_shape[:, None] - count * (offsets + np.exp(-beta[:, None] * offsets) / beta[:, None])

    @property
    def precision(self) -> float:
        """The prior's mean curvature."""
        return self._information[self.shape] / self.spread**2

    def energy(self, coordinates: np.ndarray) -> tuple[float, np.ndarray]:
        power, reach = self._powers[self.shape], self._reaches[self.shape] * self.spread
        scaled = coordinates / reach
        steep = scaled * (scaled * scaled) ** (power / 2 - 1)
        return steep.dot(scaled), steep * (power / reach)

    def evidence(self, coordinates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A grid of spreads with a row for each shape, and their log posterior weights."""
        beta, count = self._powers[:, None], len(coordinates)
        likeliest = (beta * (np.abs(coordinates) ** beta).sum(axis=1, keepdims=True) / count) ** (1 / beta) + 1e-12
        spreads = likeliest * self._grid
        return spreads, self._log_constants - count * np.log(likeliest) + self.log_belief(spreads)

    def update(self, coordinates: np.ndarray, rng: np.random.Generator) -> None:
        spreads, evidence = self.evidence(coordinates)
        self.shape, column = divmod(pick(evidence.ravel(), rng), spreads.shape[1])
        self.spread = float(spreads[self.shape, column])

    def stretched(self, coordinates: np.ndarray, factor: float) -> float:
        """The spread is stretched with them."""
        return self.log_belief(factor * self.spread) - self.log_belief(self.spread)

    def accept(self, factor: float) -> None:
        self.spread *= factor

    def log_belief(self, spread: Any) -> Any:
        """The log density of ln τ."""
        return (1 + self._k) * np.log(spread) - (1 + self._k / 2) * np.log(self._scale**2 + spread**2)

    def gibbs_step(self) -> float:
        return math.log(self._grid[0, 3] / self._grid[0, 0])
