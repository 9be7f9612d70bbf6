"""Directions and penalties, learned from the Gram matrix alone.

The penalties are read as a Gaussian prior on the rises, and a choice is judged by how probable it makes the data.
That needs no folds, so it does not depend on the order of the rows, and it is steadier than cross-validation.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from ltacore.core.quadratic import solve_nnls
from ltacore.measures.gram import around
from ltacore.measures.mean import owners
from ltacore.measures.penalties import concentration, roughness
from ltacore.measures.scaling import Measure
from ltacore.measures.settings import Settings

SMOOTHNESS = (1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.1, 1.0, 10.0, 100.0)
LAMBDA_W = (0.0, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0)
# The prior needs some λ_w to have a density. This much weighs a hundredth of a row.
_VAGUE = 0.01
# Turning a measure against its own trend must lower the deviance by this much, which chance does about once in 1,000.
_CONVINCING = 10.0


@dataclass(frozen=True)
class Trial:
    """A quick fit with free ends. The matrices keep only the rises that are not held at 0."""

    rises: np.ndarray
    error: float
    gram: np.ndarray
    penalty: np.ndarray

    @property
    def freedom(self) -> float:
        """The degrees of freedom that the fit uses."""
        ridge = 1e-10 * np.diag(self.gram.diagonal() + 1e-6)
        return 1 + float(np.trace(np.linalg.solve(self.gram + self.penalty + ridge, self.gram)))

    def deviance(self, count: float) -> float:
        """−2 log of the restricted marginal likelihood, up to a constant."""
        rises = self.rises[self.rises > 0]
        complexity = np.linalg.slogdet(self.gram + self.penalty)[1] - np.linalg.slogdet(self.penalty)[1]
        return float((count - 1) * np.log(self.error + rises @ self.penalty @ rises) + complexity)


def centred(gram: np.ndarray, measures: Sequence[Measure]) -> np.ndarray:
    """The products of the rising functions and the target around their means."""
    size = len(owners(measures)) + 1
    return around(gram)[-size:, -size:]


def trial(products: np.ndarray, penalty: np.ndarray) -> Trial:
    """Fit centred products under a penalty."""
    gram, moment, total = products[:-1, :-1], products[:-1, -1], products[-1, -1]
    rises = solve_nnls(gram + penalty, moment, simplex=False)
    free = np.ix_(rises > 0, rises > 0)
    return Trial(rises, max(total - rises @ (2 * moment - gram @ rises), 1e-12 * total), gram[free], penalty[free])


def correlations(products: np.ndarray, measures: Sequence[Measure]) -> np.ndarray:
    """The correlations of the measures, each on its eased scale, and of the target, which comes last."""
    owner = np.r_[owners(measures), len(measures)]
    mix = np.zeros((len(owner), len(measures) + 1))
    mix[np.arange(len(owner)), owner] = np.concatenate([*(measure.eased for measure in measures), [1.0]])
    covariance = mix.T @ products @ mix
    spread = np.sqrt(np.maximum(covariance.diagonal(), 1e-12 * covariance.max()))
    return covariance / np.outer(spread, spread)


def twins(related: np.ndarray) -> np.ndarray:
    """From those correlations, the measures that follow the target well and another measure very closely."""
    closest = np.abs(related - np.eye(len(related)))[:-1, :-1].max(axis=1)
    return (closest > 0.9) & (np.abs(related[:-1, -1]) > 0.5)


def choose_directions(gram: np.ndarray, measures: Sequence[Measure], settings: Settings, count: float) -> list[bool]:
    """Whether each measure falls: as given, or by its own trend unless beside the others it clearly goes against it."""
    given = np.array([each is not None for each in settings.falling])
    if given.all():
        return [bool(each) for each in settings.falling]
    products, owner = centred(gram, measures), owners(measures)
    related = correlations(products, measures)
    falling = np.where(given, np.array(settings.falling, dtype=bool), related[:-1, -1] < -1e-9)
    # Turning one of two twins would score their difference. That can fit well, but it makes no sense to a reader
    # and carries over badly to rows from a new source.
    open_to_turn = ~given & ~twins(related)
    penalty = 0.01 * roughness(measures) + _VAGUE * concentration(measures)

    def attempt(falling: np.ndarray) -> Trial:
        signs = np.r_[np.where(falling[owner], -1.0, 1.0), 1.0]
        return trial(products * np.outer(signs, signs), penalty)

    # Only a measure that a straight-line fit, or the lack of any weight, speaks against is worth a trial.
    linear = np.linalg.solve(related[:-1, :-1] + 1e-6 * np.eye(len(measures)), related[:-1, -1])
    best = attempt(falling)
    for _ in range(2 * len(measures)):
        sums = np.bincount(owner, best.rises)
        suspects = np.flatnonzero(open_to_turn & (((linear < 0) != falling) | (sums < 0.02 * sums.sum())))
        for index in suspects[np.argsort(-np.abs(linear[suspects]))][:10]:
            turned = falling ^ (np.arange(len(measures)) == index)
            if (other := attempt(turned)).deviance(count) < best.deviance(count) - _CONVINCING:
                falling, best = turned, other
                break
        else:
            break
    return falling.tolist()


def choose_penalties(gram: np.ndarray, measures: Sequence[Measure], settings: Settings, count: float) -> Settings:
    """The settings with an open smoothness or lambda_w filled in, as makes the data most probable."""
    smoothness, lambda_w = settings.smoothness, settings.lambda_w
    if smoothness is not None and lambda_w is not None:
        return settings
    products, rough, shared = centred(gram, measures), roughness(measures), concentration(measures)

    @cache
    def deviance(smoothness: float, lambda_w: float) -> float:
        penalty = max(smoothness, SMOOTHNESS[0]) * rough + max(lambda_w, _VAGUE) * shared
        return trial(products, penalty).deviance(count)

    if smoothness is None:
        decade = min(SMOOTHNESS, key=lambda value: deviance(value, lambda_w or 0.0))
        nearby = [float(f"{decade * factor:.1g}") for factor in (1, 0.3, 3)]
        smoothness = min(nearby, key=lambda value: deviance(value, lambda_w or 0.0))
    if lambda_w is None:
        lambda_w = min(LAMBDA_W, key=lambda value: deviance(smoothness, value))
    return replace(settings, smoothness=smoothness, lambda_w=lambda_w)
