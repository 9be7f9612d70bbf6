"""The priors of the automatic fit, and the Gibbs draws that learn their strengths. The outcome has variance 1."""

import numpy as np

from ltacore.splines import Basis

CFG = dict(tilt=1.5, bend=0.5, rough=0.7, rough_sd=0.5, nu=1, het=1, power=1.0)


def pick(log_weights: np.ndarray, rng: np.random.Generator) -> int:
    """A position, drawn in proportion to exp(log_weights)."""
    running = np.exp(log_weights - log_weights.max()).cumsum()
    return int(running.searchsorted(rng.random() * running[-1]))


def draw_spread(values: np.ndarray, last: float, scale: float, rng: np.random.Generator) -> float:
    """The standard deviation of centred normal values under a half-Cauchy prior, by way of one auxiliary draw."""
    auxiliary = rng.exponential() / (last**-2 + scale**-2)
    return float(np.sqrt((values @ values / 2 + auxiliary) / rng.gamma((len(values) + 1) / 2)))


class OperatorPrior:
    """increments = softmax(ln diagonal + waves · z), where z = 0 is the plain mean.

    The log-increments are a tilt towards the minimum or the maximum, plus smooth bends, plus roughness. Each part
    has its own strength, learned on a grid. The tilt's heavy tail lets the data go a long way from the mean.
    """

    def __init__(self, basis: Basis) -> None:
        size = basis.size
        self._log_diagonal = np.log(basis.diagonal)
        middles = basis.diagonal.cumsum() - basis.diagonal / 2
        orders = np.arange(size)
        cosines = np.cos(np.pi * np.outer(middles, orders))
        if size > 1:
            cosines[:, 1] = middles
        self.waves = np.linalg.qr(cosines)[0][:, 1:]
        tilt, bend, rough = (
            grid.reshape(-1, 1)
            for grid in np.meshgrid(np.geomspace(0.1, 8, 8), np.geomspace(0.1, 6, 7), np.geomspace(0.25, 3, 8))
        )
        orders = orders[1:]
        self.precisions = 1 / (
            size * (tilt**2 * (orders == 1) + bend**2 / orders ** (2 * CFG["power"] + 1) * (orders > 1) * 8) + rough**2
        )
        belief = (
            _log_half_cauchy(tilt, CFG["tilt"])
            + _log_half_cauchy(bend, CFG["bend"])
            - 0.5 * (np.log(rough / CFG["rough"]) / CFG["rough_sd"]) ** 2
        )
        self._log_constants = belief.ravel() + 0.5 * np.log(self.precisions).sum(axis=1)

    def increments(self, z: np.ndarray) -> np.ndarray:
        logs = self._log_diagonal + self.waves @ z
        raw = np.exp(logs - logs.max())
        return raw / raw.sum()

    def coordinates(self, increments: np.ndarray) -> np.ndarray:
        return (np.log(increments) - self._log_diagonal) @ self.waves

    def chain_rule(self, by_increments: np.ndarray, increments: np.ndarray) -> np.ndarray:
        """Derivatives in the increments, along the last axis, as derivatives in z."""
        return (by_increments * increments) @ (self.waves - increments @ self.waves)

    def draw_precisions(self, z: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return self.precisions[pick(self._log_constants - 0.5 * (self.precisions @ (z * z)), rng)]


def _log_half_cauchy(value: np.ndarray, scale: float) -> np.ndarray:
    """The log density of ln(value)."""
    return np.log(value / (scale**2 + value**2))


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
    ) -> tuple[float, int, np.ndarray]:
        """α and the strength's position with the offsets integrated out, then the offsets. All work is per size."""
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
        return float(self.alphas[alpha]), strength, offsets
