"""The priors of the automatic fit, and the Gibbs draws that learn their strengths. The outcome has variance 1."""

import math
from typing import Any

import numpy as np
from scipy.special import gammaln

from ltacore.core.splines import Basis

_SHARPNESS = 3.0  # of the softplus: at the mean it is all but straight


def pick(log_weights: np.ndarray, rng: np.random.Generator) -> int:
    """A position, drawn in proportion to exp(log_weights)."""
    running = np.exp(log_weights - log_weights.max()).cumsum()
    return int(running.searchsorted(rng.random() * running[-1]))


class SpreadPrior:
    """Values that follow p(s) ∝ exp(−|s/a|^β), with β and their standard deviation τ both learned.

    β = 2 is the normal, and a large β has firm ends, as scores on a bounded scale do. Where one end of the scores
    decides, a wrong shape there would be made up for by a wrong operator.

    p(τ) ∝ τ² / (scale² + τ²)² vanishes at 0. A prior that does not lets noisy data collapse the spread, and all
    intervals with it.
    """

    def __init__(self, values: np.ndarray, scale: float, powers: tuple[float, ...] = (2.0,)) -> None:
        self.spread, self._scale, self._which = max(math.sqrt(np.mean(values**2)), 0.1), scale, 0
        count, self._powers = len(values), np.array(powers)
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
        return self._information[self._which] / self.spread**2

    def energy(self, values: np.ndarray) -> tuple[float, np.ndarray]:
        """Minus the log density, and its gradient."""
        power, reach = self._powers[self._which], self._reaches[self._which] * self.spread
        scaled = values / reach
        steep = scaled * (scaled * scaled) ** (power / 2 - 1)
        return steep.dot(scaled), steep * (power / reach)

    def draw(self, values: np.ndarray, rng: np.random.Generator) -> None:
        """β and τ given the values."""
        beta = self._powers[:, None]
        likeliest = (beta * (np.abs(values) ** beta).sum(axis=1, keepdims=True) / len(values)) ** (1 / beta) + 1e-12
        spreads = likeliest * self._grid
        evidence = self._log_constants - len(values) * np.log(likeliest) + np.log(spreads * self.density(spreads))
        self._which, column = divmod(pick(evidence.ravel(), rng), spreads.shape[1])
        self.spread = float(spreads[self._which, column])

    def density(self, spread: Any) -> Any:
        return (spread / (self._scale**2 + spread**2)) ** 2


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
        """The increments, and the slope of the logarithm of each one's softplus, which their derivatives need."""
        inner = np.maximum(_SHARPNESS + self._waves.dot(z), -50.0)
        soft = np.logaddexp(0.0, inner)
        raw = self._diagonal * soft * np.exp(np.minimum(self._tilts.dot(z), 300.0))
        return raw / raw.sum(), np.exp(inner - soft) / soft

    def pull_back(self, increments: np.ndarray, slopes: np.ndarray, by_increments: np.ndarray) -> np.ndarray:
        """Derivatives in z, from derivatives in the increments along the last axis."""
        by_log = (by_increments - by_increments.dot(increments)[..., None]) * increments
        return by_log.dot(self._tilts) + (by_log * slopes).dot(self._waves)

    def coordinates(self, increments: np.ndarray, precision: float) -> np.ndarray:
        """A z for these increments, which are matched to about 1/precision."""
        z = np.zeros(len(increments) - 1)
        for _ in range(30):
            current, slopes = self.increments(z)
            jacobian = self.pull_back(current, slopes, precision * np.eye(len(current)))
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

    def draw(self, residuals: np.ndarray, rng: np.random.Generator, with_tail: bool = True) -> None:
        weights, rows = self._weights, len(residuals)
        if self._by_slope.shape[1] > 1:
            totals = self._by_slope @ np.bincount(self._size_of, weights * residuals**2 * self._trust)
            which = pick(self._slope_constants - rows / 2 * np.log(totals + rows * self._FLOOR**2), rng)
            self.slope, weights = self._SLOPES[which], weights * self._by_slope[which][self._size_of]
        squares = weights * residuals**2
        self.scale = max(math.sqrt(squares @ self._trust / rng.chisquare(rows)), self._FLOOR)
        squares /= self.scale**2
        if with_tail:
            misfit = (self._TAILS + 1) / 2 * np.log(1 + squares / self._TAILS[:, None]).sum(axis=1)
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
