"""Which bags to test next.

A batch is chosen one bag at a time. After each, the draws are narrowed as if that bag had been tested: a Kalman update,
which needs no outcome, since only the spread changes. A bag that would tell the same then loses its utility.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ltacore import limits
from ltacore.bags import owa
from ltacore.bags.best import Search
from ltacore.bags.container import Bags, name_texts
from ltacore.bags.fit import BagFit
from ltacore.bags.planning import first_batch, spread_out
from ltacore.bags.prediction import NewBags
from ltacore.bags.proposals import GeneticSearch, fingerprints
from ltacore.bags.search import Constraints, drawn_outcomes, positions
from ltacore.bags.shares import share_bounds
from ltacore.core.number import Noise
from ltacore.core.posterior import Posterior
from ltacore.errors import InputError, listing

AIMS = ("best", "learn")
MOST_SUGGESTIONS = 1_000
_MOST_DRAWN_OUTCOMES, _FEWEST_DRAWS = 4_000_000, 40  # candidates times draws
_SEEDED_SIZES = 6
_FIRST_SIZES = range(2, 6)
_MOST_PLANNED = 2_000
_SLACK = 1e-6  # of a share
_NONE_LEFT = "There is no bag left to suggest: each one that is allowed has been tested."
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
        rough = replace(self, draws=self.draws.thinned(2 * _FEWEST_DRAWS))
        genetic = GeneticSearch(self.fit, constraints, rng)
        seeds = Search(self.fit, self.lowest).promising(constraints, _SEEDED_SIZES) if self.aim == "best" else []
        spare = min(sum(map(len, tested)), MOST_SUGGESTIONS)
        return genetic.as_bags(genetic.population(rough.utility, seeds, count + spare)).bags

    def untested_batch(self, pool: Bags, allowed: np.ndarray, count: int, tested: list[Bags]) -> np.ndarray:
        """The positions in the pool of a batch of `allowed` bags that differ from each other and from the `tested`."""
        marks = fingerprints(self.fit, pool)
        known = np.concatenate([[], *(fingerprints(self.fit, bags) for bags in tested)])
        fresh = np.flatnonzero(allowed & ~np.isin(marks, known) & ~pd.Index(marks).duplicated())
        if not len(fresh):
            raise InputError(_NONE_LEFT)
        draws = self.draws.thinned(max(_MOST_DRAWN_OUTCOMES // len(fresh), _FEWEST_DRAWS))
        return fresh[replace(self, draws=draws).batch(NewBags(self.fit, pool.take(fresh)), count)]

    def _utility(self, predictive: Predictive, covariances: np.ndarray, novelty: np.ndarray) -> np.ndarray:
        """`covariances` holds the covariances of the unknowns with each bag's outcome."""
        variance = (predictive.deviations**2).sum(axis=0)
        if self.aim == "learn":
            # The fall in the unknowns' summed variance.
            return (covariances**2).sum(axis=0) / (variance + predictive.noise)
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


@dataclass(frozen=True)
class Wishes:
    """What each suggested bag must be like."""

    names: pd.Index
    sizes: list[int] | None
    required: pd.Index
    barred: pd.Index
    bounds: np.ndarray | None  # as in `Constraints`

    @classmethod
    def of(cls, names: pd.Index, sizes: Any, include: Any, exclude: Any, members: Any, bounds: Any) -> "Wishes":
        """Only `members` take part, if they are given. A lowest share above 0 requires its member."""
        required, barred = (np.isin(np.arange(len(names)), positions(names, each)) for each in (include, exclude))
        if members is not None:
            barred |= ~np.isin(np.arange(len(names)), positions(names, members))
        ends = None
        if bounds is not None:
            ends = np.zeros((2, len(names)))
            ends[:, ~barred] = share_bounds(names[~barred], bounds)
            required, barred = required | (ends[0] > 0), ends[1] == 0
        sizes = None if sizes is None else [sizes] if isinstance(sizes, int) else list(sizes)
        return cls(names, sizes, names[required], names[barred], ends)

    def constraints(self, usual: Iterable[int]) -> Constraints:
        """The `usual` sizes hold unless some were wished for, as far as the other wishes allow."""
        fewest, most = max(len(self.required), 1), max(len(self.names) - len(self.barred), 1)
        needed = 1 if self.bounds is None else int((np.sort(self.bounds[1])[::-1].cumsum() < 1 - _SLACK).sum()) + 1
        if self.sizes and max(self.sizes) < needed:
            raise InputError(f"Within these bounds, it takes {needed} members to make a whole mixture. Allow as many.")
        sizes = np.unique(np.clip([*usual], max(fewest, needed), most)).tolist() if self.sizes is None else self.sizes
        return replace(Constraints.of(self.names, sizes, self.required, self.barred), bounds=self.bounds)

    def allow(self, bags: Bags) -> np.ndarray:
        """Which of the bags meet them."""

        def count(entries: np.ndarray) -> np.ndarray:
            return np.bincount(bags.owners, entries, len(bags))

        places = name_texts(self.names).get_indexer(name_texts(bags.names))[bags.members]
        # A name that the model lacks has the last place, which is free.
        required, barred = (np.append(self.names.isin(each), False)[places] for each in (self.required, self.barred))
        allowed = (count(required) == len(self.required)) & (count(barred) == 0)
        if self.bounds is not None:
            low, high = np.column_stack([self.bounds, [0, 1]])[:, places]
            allowed &= count((bags.shares < low - _SLACK) | (bags.shares > high + _SLACK)) == 0
        return allowed if self.sizes is None else allowed & np.isin(bags.lengths, self.sizes)


def planned(wishes: Wishes, count: int, pool: Bags | None, tested: list[Bags], seed: int | None) -> pd.DataFrame:
    """A batch for which there is no model yet: their `size` and `members`."""
    if pool is not None:
        places = spread_out(pool, wishes.allow(pool), count, tested)
        bags, plain = [pool[place] for place in places], bool((pool.amounts == 1).all()) and not pool.seats
    else:
        constraints, plain = wishes.constraints(_FIRST_SIZES), wishes.bounds is None
        bags = first_batch(wishes.names, constraints, count, tested, np.random.default_rng(seed))
        places = list(range(len(bags)))
    if not bags:
        raise InputError(_NONE_LEFT)
    return pd.DataFrame({"size": list(map(len, bags)), "members": list(map(list, bags)) if plain else bags}, places)


def member_names(members: Any) -> pd.Index:
    """The members of a search that has no table yet, checked."""
    listed = [] if isinstance(members, str) or not isinstance(members, Iterable) else list(members)
    if len(listed) < 2 or not all(isinstance(name, str | Real) and name == name and name != "" for name in listed):
        raise InputError('members must be a list of two or more names or numbers, such as ["ann", "bo", "cy"].')
    limits.refuse_above(len(listed), _MOST_PLANNED, "members to plan for")
    names = pd.Index([name.item() if isinstance(name, np.generic) else name for name in listed], dtype=object)
    if len(twice := names[name_texts(names).duplicated()]):
        raise InputError(f"Each member must be named once, and {listing(twice)} is not.")
    return names
