"""Which bags to test next.

A batch is chosen one bag at a time. After each, the draws are narrowed as if that bag had been tested: a Kalman update,
which needs no outcome, since only the spread changes. A bag that would tell the same then loses its utility.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ltacore.bags import owa
from ltacore.bags.best import Search
from ltacore.bags.container import Bags
from ltacore.bags.fit import BagFit
from ltacore.bags.prediction import NewBags
from ltacore.bags.proposals import GeneticSearch, fingerprints
from ltacore.bags.search import Constraints, drawn_outcomes
from ltacore.core.number import Noise
from ltacore.core.posterior import Posterior
from ltacore.errors import InputError

AIMS = ("best", "learn")
MOST_SUGGESTIONS = 1_000
_MOST_DRAWN_OUTCOMES, _FEWEST_DRAWS = 4_000_000, 40  # candidates times draws
_SEEDED_SIZES = 6
_OPTIMISM = 1.0  # standard deviations that are added to a bag's expected outcome
_NOVELTY = 0.1  # of the noise: the bonus of a bag unlike the batch's others, for what the model cannot express
_OPERATOR = 0.5  # what learning the operator counts for, beside learning the scores


class Predictive(NamedTuple):
    """What the model expects of some bags."""

    mean: np.ndarray
    deviations: np.ndarray  # one row a draw, scaled so that deviations.T @ deviations is the covariance
    noise: np.ndarray  # the variance of one outcome


@dataclass(frozen=True)
class Acquisition:
    fit: BagFit
    draws: Posterior
    aim: str
    lowest: bool

    def utility(self, new: NewBags) -> np.ndarray:
        """Of each bag, were it the only one to be tested."""
        predictive = self._predictive(new)
        return self._utility(predictive, self._unknowns().T @ predictive.deviations, np.ones(len(new)))

    def batch(self, new: NewBags, count: int) -> list[int]:
        """The positions of the chosen bags, the most useful first."""
        predictive, unknowns, chosen = self._predictive(new), self._unknowns(), list[int]()
        deviations, amounts = predictive.deviations, new.bags.matrix()
        covariances, novelty, lengths = unknowns.T @ deviations, np.ones(len(new)), amounts.power(2).sum(axis=1)
        for _ in range(min(count, len(new))):
            utility = self._utility(predictive, covariances, novelty)
            utility[chosen] = -np.inf
            chosen.append(pick := int(utility.argmax()))
            own, noise = deviations[:, pick].copy(), predictive.noise[pick]
            shared, variance = own @ deviations, own @ own + noise
            covariances -= np.outer(covariances[:, pick], shared / variance)
            deviations -= np.outer(own, shared / (variance + np.sqrt(variance * noise)))
            likeness = (amounts @ amounts[[pick]].toarray()[0]) ** 2 / (lengths * lengths[pick])
            novelty = np.minimum(novelty, 1 - likeness)
        return chosen

    def proposed(self, constraints: Constraints, count: int, tested: list[Bags], rng: np.random.Generator) -> Bags:
        """Candidates for a batch of so many, with some to spare for those that turn out to be `tested`."""
        rough, genetic = (
            replace(self, draws=self.draws.thinned(2 * _FEWEST_DRAWS)),
            GeneticSearch(self.fit, constraints, rng),
        )
        seeds = Search(self.fit, self.lowest).promising(constraints, _SEEDED_SIZES) if self.aim == "best" else []
        spare = min(sum(map(len, tested)), MOST_SUGGESTIONS)
        return genetic.as_bags(genetic.population(rough.utility, seeds, count + spare)).bags

    def untested_batch(self, pool: Bags, allowed: np.ndarray, count: int, tested: list[Bags]) -> np.ndarray:
        """The positions in the pool of a batch of `allowed` bags that differ from each other and from the `tested`."""
        marks = fingerprints(self.fit, pool)
        known = np.concatenate([[], *(fingerprints(self.fit, bags) for bags in tested)])
        fresh = np.flatnonzero(allowed & ~np.isin(marks, known) & ~pd.Index(marks).duplicated())
        if not len(fresh):
            raise InputError("There is no bag left to suggest: each one that is allowed has been tested.")
        draws = self.draws.thinned(max(_MOST_DRAWN_OUTCOMES // len(fresh), _FEWEST_DRAWS))
        return fresh[replace(self, draws=draws).batch(NewBags(self.fit, pool.take(fresh)), count)]

    def _utility(self, predictive: Predictive, covariances: np.ndarray, novelty: np.ndarray) -> np.ndarray:
        """`covariances` holds the covariances of the unknowns with each bag's outcome."""
        variance = (predictive.deviations**2).sum(axis=0)
        if self.aim == "learn":
            return (covariances**2).sum(axis=0) / (
                variance + predictive.noise
            )  # the fall in the unknowns' summed variance
        bonus = _OPTIMISM * np.sqrt(variance) + _NOVELTY * np.sqrt(np.median(predictive.noise)) * novelty
        return bonus + (-predictive.mean if self.lowest else predictive.mean)

    def _predictive(self, new: NewBags) -> Predictive:
        fit, drawn = self.fit, drawn_outcomes(new, self.draws, guess=True)
        mean = drawn.mean(axis=0)
        if fit.outcome.kind == "number":
            noise = Noise(*self.draws.mean("noise"))
            scale = fit.response.unit * new.averaged(lambda eta, _: fit.response.scale(eta, noise, new.log_size))
            variance = np.broadcast_to(scale**2, mean.shape)
        else:
            chances, levels = new.chances(), np.array(fit.outcome.levels)
            variance = chances @ levels**2 - (chances @ levels) ** 2
        return Predictive(mean, (drawn - mean) / np.sqrt(len(drawn)), np.maximum(variance, 1e-12 * variance.max()))

    def _unknowns(self) -> np.ndarray:
        """The deviations of the scores and of the weights, each set scaled by its present doubt: one row a draw."""
        if self.aim != "learn":
            return np.empty((len(self.draws), 0))
        scores = self.draws["scores"] - self.draws["typical"]
        weights = owa.bum_weights(self.fit.basis, self.draws["increments"], self.fit.sizes.usual).cumsum(axis=1)
        deviations = [each - each.mean(axis=0) for each in (scores, weights)]
        scaled = [
            worth * each / (np.linalg.norm(each) + 1e-9) for worth, each in zip((1, _OPERATOR), deviations, strict=True)
        ]
        # However many members there are, the draws span no more directions than their own number.
        return np.asarray(np.linalg.qr(np.hstack(scaled).T, mode="r")).T


def allowed_bags(bags: Bags, sizes: Iterable[int] | None, required: pd.Index, barred: pd.Index) -> np.ndarray:
    """Which candidates have an allowed number of members, all the required ones and no barred one."""

    def held(names: pd.Index) -> np.ndarray:
        return np.bincount(bags.owners, bags.names.isin(names)[bags.members], len(bags))

    sized = True if sizes is None else np.isin(bags.lengths, list(sizes))
    return sized & (held(required) == len(required)) & (held(barred) == 0)
