"""The priors of the automatic fit, and the Gibbs draws that learn their strengths. The outcome has variance 1."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from ltacore.splines import Basis

_SHARPNESS = 3.0  # of the softplus: at the mean it is all but straight


def pick(log_weights: np.ndarray, rng: np.random.Generator) -> int:
    """A position, drawn in proportion to exp(log_weights)."""
    running = np.exp(log_weights - log_weights.max()).cumsum()
    return int(running.searchsorted(rng.random() * running[-1]))


@dataclass(frozen=True)
class SpreadPrior:
    """p(τ) ∝ τ² / (scale² + τ²)² for a standard deviation τ of scores.

    It vanishes at 0. A prior that does not lets noisy data collapse the spread, and all intervals with it.
    """

    scale: float

    def draw(self, values: np.ndarray, last: float, rng: np.random.Generator) -> float:
        """τ given centred normal values, by way of one auxiliary draw."""
        auxiliary = rng.gamma(2.0) / (last**-2 + self.scale**-2)
        return math.sqrt((values @ values / 2 + auxiliary) / rng.gamma((len(values) + 1) / 2))

    def density(self, spread: float) -> float:
        return (spread / (self.scale**2 + spread**2)) ** 2


class OperatorPrior:
    """increments ∝ diagonal · exp(tilt) · softplus(bends and roughness), in coordinates z that are 0 for the mean.

    The tilt leans towards the minimum or the maximum. The softplus lets weights reach 0, as in a median or a trimmed
    mean, without making spikes as likely. Each part has a strength of its own, learned on a grid under a heavy tail.
    """

    def __init__(self, basis: Basis) -> None:
        size, self._diagonal = basis.size, basis.diagonal
        middles = basis.diagonal.cumsum() - basis.diagonal / 2
        orders = np.arange(size)
        shapes = np.where(orders == 1, middles[:, None], np.cos(np.pi * np.outer(middles, orders)))
        waves, orders = np.linalg.qr(shapes)[0][:, 1:], orders[1:]
        self._tilts, self._waves = waves * (orders == 1), _SHARPNESS * waves * (orders > 1)
        grids = np.meshgrid(np.geomspace(0.05, 12, 9), np.geomspace(0.04, 8, 8), np.geomspace(0.3, 8, 12))
        tilt, bend, rough = (grid.reshape(-1, 1) for grid in grids)
        self._precisions = 1 / (size * np.where(orders == 1, tilt**2, 8 * bend**2 / orders**3) + rough**2)
        # As densities of the logarithms: half-Cauchy for the tilt and the bends, Student's t for the roughness.
        belief = np.log(tilt / (1.5**2 + tilt**2)) + np.log(bend / (0.15**2 + bend**2))
        belief -= 2.5 * np.log1p((np.log(rough / 0.7) / 0.3) ** 2 / 4)
        self._log_constants = belief.ravel() + 0.5 * np.log(self._precisions).sum(axis=1)

    def increments(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The increments, and their Jacobian in z."""
        inner = np.maximum(_SHARPNESS + self._waves @ z, -50.0)
        soft = np.logaddexp(0.0, inner)
        raw = self._diagonal * soft * np.exp(np.minimum(self._tilts @ z, 300.0))
        raw /= raw.sum()
        by_log = self._tilts + self._waves * (np.exp(inner - soft) / soft)[:, None]
        return raw, raw[:, None] * (by_log - raw @ by_log)

    def coordinates(self, increments: np.ndarray, precision: float) -> np.ndarray:
        """A z for these increments, which are matched to about 1/precision."""
        z = np.zeros(len(increments) - 1)
        for _ in range(30):
            current, jacobian = self.increments(z)
            jacobian *= precision
            normal = jacobian.T @ jacobian + np.eye(len(z))
            step = np.linalg.solve(normal, precision * (increments - current) @ jacobian - z)
            length = np.linalg.norm(step)
            z += step / max(length / 2, 1.0)
            if length < 0.1:
                break
        return z

    def draw_precisions(self, z: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return self._precisions[pick(self._log_constants - 0.5 * (self._precisions @ (z * z)), rng)]


class NoiseModel:
    """Student's t noise whose scale may follow the bag size. Odd bags then get less say, and so do erratic sizes."""

    _SLOPES = np.linspace(-1.5, 1.5, 31)
    _TAILS = np.array([3.0, 4.0, 6.0, 10.0, 20.0, 1000.0])
    _TAIL_CONSTANTS = gammaln((_TAILS + 1) / 2) - gammaln(_TAILS / 2) - 0.5 * np.log(_TAILS)
    _FLOOR = 1e-4

    def __init__(self, weights: np.ndarray, log_ratio: np.ndarray, scale: float) -> None:
        self.scale, self.slope, self.tail = max(scale, self._FLOOR), 0.0, float(self._TAILS[-1])
        self.relative = self._weights = weights  # each bag's precision, times scale²
        self._trust = np.ones(len(weights))
        ratios, self._size_of = np.unique(log_ratio, return_inverse=True)
        self._by_slope = np.exp(-2 * np.outer(self._SLOPES, ratios))
        self._slope_constants = -self._SLOPES * log_ratio.sum() - 2 * self._SLOPES**2

    def draw(self, residuals: np.ndarray, rng: np.random.Generator) -> None:
        weights, rows = self._weights, len(residuals)
        if self._by_slope.shape[1] > 1:
            totals = self._by_slope @ np.bincount(self._size_of, weights * residuals**2 * self._trust)
            which = pick(self._slope_constants - rows / 2 * np.log(totals + rows * self._FLOOR**2), rng)
            self.slope, weights = self._SLOPES[which], weights * self._by_slope[which][self._size_of]
        squares = weights * residuals**2
        self.scale = max(math.sqrt(squares @ self._trust / rng.chisquare(rows)), self._FLOOR)
        squares /= self.scale**2
        misfit = (self._TAILS + 1) / 2 * np.log1p(squares / self._TAILS[:, None]).sum(axis=1)
        self.tail = self._TAILS[pick(rows * self._TAIL_CONSTANTS - misfit, rng)]
        self._trust = rng.chisquare(self.tail + 1, rows) / (self.tail + squares)
        self.relative = weights * self._trust


class SizePrior:
    """α and the strength of c(n), each with half of its prior at 0, so that both vanish unless the data ask."""

    alphas = np.linspace(0.0, 1.0, 101)
    strengths = np.array([1e-7, 0.3, 1.0, 3.0, 10.0])  # the first stands for "none"
    _log_alpha_prior = np.log(np.r_[0.5, np.full(99, 0.4 / 99), 0.1])
    _log_strength_prior = np.log([0.5, 0.1, 0.15, 0.15, 0.1])
    INTERCEPT_PRECISION = 1e-4

    def __init__(self, log_ratio: np.ndarray, offset_columns: np.ndarray) -> None:
        ratios, first, self._size_of = np.unique(log_ratio, return_index=True, return_inverse=True)
        self._columns = offset_columns[first]
        self._gains = np.exp(np.outer(self.alphas, ratios))
        self.precisions = np.outer(self.strengths**-2, np.ones(offset_columns.shape[1]))
        self.precisions[:, 0] = self.INTERCEPT_PRECISION
        self._priors = self.precisions[:, :, None] * np.eye(offset_columns.shape[1])
        self._log_constants = self._log_strength_prior + 0.5 * np.log(self.precisions).sum(axis=1)

    def draw(
        self, y: np.ndarray, owa: np.ndarray, precision: np.ndarray, rng: np.random.Generator
    ) -> tuple[float, bool, np.ndarray, np.ndarray]:
        """α, whether c(n) is on, and the offsets' prior precisions, all with the offsets integrated out; then those."""
        weighted = precision * owa
        total, sum_y, sum_owa, sum_both, sum_square = (
            np.bincount(self._size_of, term)
            for term in (precision, precision * y, weighted, weighted * y, weighted * owa)
        )
        roots = np.linalg.cholesky((self._columns.T * total) @ self._columns + self._priors)
        inverse = np.linalg.inv(roots)
        explained = inverse @ ((sum_y - self._gains * sum_owa) @ self._columns).T
        by_alpha = self._log_alpha_prior + self._gains @ sum_both - 0.5 * (self._gains**2 @ sum_square)
        by_strength = self._log_constants - np.log(roots.diagonal(axis1=1, axis2=2)).sum(axis=1)
        evidence = by_strength[:, None] + by_alpha + 0.5 * (explained**2).sum(axis=1)
        strength, alpha = divmod(pick(evidence.ravel(), rng), len(self.alphas))
        offsets = (explained[strength, :, alpha] + rng.standard_normal(roots.shape[1])) @ inverse[strength]
        return float(self.alphas[alpha]), strength > 0, self.precisions[strength], offsets
