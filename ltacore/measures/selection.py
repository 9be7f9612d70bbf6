"""Directions and penalties, learned from the Gram matrix alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ltacore.measures.gram import around
from ltacore.measures.mean import owners
from ltacore.measures.penalties import concentration, roughness
from ltacore.measures.scaling import Measure
from ltacore.measures.settings import Settings
from ltacore.quadratic import solve_nnls

SMOOTHNESS = 10.0 ** np.arange(-5, 2.1, 0.5)
LAMBDA_W = np.r_[0.0, 10.0 ** np.arange(-1.5, 2.1, 0.5)]
GAMMA = 1.4


@dataclass(frozen=True)
class Trial:
    """A quick fit with free ends."""

    rises: np.ndarray
    error: float
    freedom: float

    def score(self, count: float) -> float:
        """The logarithm of the generalised cross-validation error, times the number of rows."""
        return count * float(np.log(self.error / max(1 - GAMMA * self.freedom / count, 1e-3 / self.freedom) ** 2))


def centred(gram: np.ndarray, measures: Sequence[Measure]) -> np.ndarray:
    """The products of the rising functions and the target around their means."""
    size = len(owners(measures)) + 1
    return around(gram)[-size:, -size:]


def trial(products: np.ndarray, penalty: np.ndarray) -> Trial:
    """Fit centred products, and count the degrees of freedom of the rises that are not held at 0."""
    gram, moment, total = products[:-1, :-1], products[:-1, -1], products[-1, -1]
    rises = solve_nnls(gram + penalty, moment, simplex=False)
    free = np.ix_(rises > 0, rises > 0)
    ridge = 1e-10 * gram.diagonal().max() * np.eye(np.count_nonzero(rises))
    freedom = 1 + np.trace(np.linalg.solve(gram[free] + penalty[free] + ridge, gram[free]))
    return Trial(rises, max(total - rises @ (2 * moment - gram @ rises), 1e-12 * total), float(freedom))


def correlations(products: np.ndarray, measures: Sequence[Measure]) -> np.ndarray:
    """The correlations of the measures, each on its eased scale, and of the target, which comes last."""
    owner = np.r_[owners(measures), len(measures)]
    mix = np.zeros((len(owner), len(measures) + 1))
    mix[np.arange(len(owner)), owner] = np.concatenate([*(measure.easy for measure in measures), [1.0]])
    covariance = mix.T @ products @ mix
    spread = np.sqrt(np.maximum(covariance.diagonal(), 1e-12 * covariance.max()))
    return covariance / np.outer(spread, spread)


def choose_directions(gram: np.ndarray, measures: Sequence[Measure], settings: Settings, count: float) -> list[bool]:
    """Whether each measure falls."""
    alone = correlations(centred(gram, measures), measures)[:-1, -1]
    return [bool(r < 0) if given is None else given for r, given in zip(alone, settings.falling, strict=True)]


def choose_penalties(
    gram: np.ndarray, measures: Sequence[Measure], settings: Settings, count: float
) -> tuple[float, float]:
    """The smoothness and lambda_w, each as given or else with the least generalised cross-validation error."""
    products, rough, shared = centred(gram, measures), roughness(measures), concentration(measures)

    def score(smoothness: float, lambda_w: float) -> float:
        return trial(products, smoothness * rough + max(lambda_w, 0.0) * shared).score(count)

    smoothness, lambda_w = settings.smoothness, settings.lambda_w
    if smoothness is None:
        smoothness = float(min(SMOOTHNESS, key=lambda value: score(value, lambda_w or 0.0)))
    if lambda_w is None:
        lambda_w = float(min(LAMBDA_W, key=lambda value: score(smoothness, value)))
    return smoothness, lambda_w
