"""A prior that leaves room for a few effects far above the rest, or far below.

Light or symmetric tails would rather shrink those, and make up for that with an operator that leans their way.
"""

import math
from typing import Any

import numpy as np
from scipy.special import betaln, logsumexp

from ltacore.core.priors import RandomEffects

_EM_STEPS = 6  # enough to put the grid of scales around the likeliest one
_SPREAD_A_SCALE = 2.0  # the heaviest tails have no standard deviation, so this stands for one


# The shapes are Student's t with ν degrees of freedom, stretched by a skew above 0 and squeezed by it below (Fernández
# and Steel, 1998).
TAILS, SKEWS = (each.ravel() for each in np.meshgrid([1.0, 3.0, 10.0], [1 / 3, 0.6, 1.0, 1 / 0.6, 3.0]))
_INFORMATION = 2 * TAILS / (TAILS + 3)  # of one value, on the log of the scale
# As in `RandomEffects`, each density lacks the factor 1/2.
_LOG_PEAKS = np.log(4 / (SKEWS + 1 / SKEWS) / np.sqrt(TAILS)) - betaln(0.5, TAILS / 2)


def _widths(values: np.ndarray, tail: Any, skew: Any) -> np.ndarray:
    return tail * np.where(values > 0, skew**2, skew**-2)


def _log_likelihoods(values: np.ndarray, points: int) -> tuple[np.ndarray, np.ndarray]:
    """A grid of scales for each shape, in steps of a third of their standard error, and the weight of each step."""
    count, tails, information = len(values), TAILS[:, None], _INFORMATION[:, None]
    squares = values**2 / _widths(values, tails, SKEWS[:, None]) + 1e-24
    variance = tails * np.exp(np.log(squares).mean(axis=1, keepdims=True))
    for _ in range(_EM_STEPS):
        weights = 1 / (variance + squares)
        variance = tails * (weights * squares).sum(axis=1, keepdims=True) / weights.sum(axis=1, keepdims=True)
    scales = np.sqrt(variance) * np.exp(np.linspace(-7, 7, points) / np.sqrt(count * information))
    # One shape at a time, which bounds the memory.
    misfits = [np.log1p(grid[:, None] * own).sum(axis=1) for grid, own in zip(scales**-2, squares, strict=True)]
    peaks = count * (_LOG_PEAKS[:, None] - np.log(scales))
    return scales, peaks - (tails + 1) / 2 * misfits - np.log(information) / 2


class HeavyTailedEffects(RandomEffects):
    """Random effects that may also take one of those shapes, which together are as likely as one light shape."""

    @property
    def precision(self) -> float:
        if (heavy := self.shape - len(self._powers)) < 0:
            return super().precision
        return (TAILS[heavy] + 1) / (TAILS[heavy] + 3) * (_SPREAD_A_SCALE / self.spread) ** 2

    def energy(self, coordinates: np.ndarray) -> tuple[float, np.ndarray]:
        if (heavy := self.shape - len(self._powers)) < 0:
            return super().energy(coordinates)
        tail, squares = TAILS[heavy], coordinates**2
        widths = _widths(coordinates, tail, SKEWS[heavy]) * (self.spread / _SPREAD_A_SCALE) ** 2
        return (tail + 1) / 2 * np.log1p(squares / widths).sum(), (tail + 1) * coordinates / (widths + squares)

    def evidence(self, coordinates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        light_spreads, light = super().evidence(coordinates)
        scales, fits = _log_likelihoods(coordinates, light.shape[1])
        spreads = _SPREAD_A_SCALE * scales
        heavy = fits + self.log_belief(spreads) - math.log(len(TAILS))
        return np.vstack([light_spreads, spreads]), np.vstack([light, heavy])

    def log_odds_of_heavy_tails(self, values: np.ndarray) -> float:
        """The values' centre is not known, so it is tried at their quartiles."""
        evidence = np.hstack([self.evidence(values - centre)[1] for centre in np.quantile(values, [0.25, 0.5, 0.75])])
        light, heavy = np.split(evidence, [len(self._powers)])
        return float(logsumexp(heavy) - logsumexp(light))
