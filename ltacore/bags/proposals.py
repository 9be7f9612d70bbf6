"""Candidates for the next tests, where the user lists none: all bags if they are few, or else a population that is bred
towards the aim.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from ltacore.bags.container import Bags, name_texts
from ltacore.bags.fit import BagFit
from ltacore.bags.prediction import NewBags
from ltacore.bags.search import Bag, Constraints, as_new_bags
from ltacore.bags.shares import measured_out

_MOST_ENUMERATED = 3_000
_FIRST, _CHILDREN, _PARENTS, _GENERATIONS = 600, 300, 40, 4
_MOST_ENTRIES = 30_000  # members in one generation, which very large bags would otherwise exceed
_SHARE_DRIFT = 0.4  # of the logarithm of a share, from parent to child


class Proposal(NamedTuple):
    members: Bag
    amounts: tuple[float, ...]


def fingerprints(fit: BagFit, bags: Bags) -> np.ndarray:
    """Equal for bags that the model cannot tell apart, whichever table they stand in."""
    by_name = pd.util.hash_array(name_texts(bags.names).to_numpy()) / 2.0**64
    amounts = bags.amounts if fit.sizes.whole else bags.shares.round(6)
    return np.bincount(bags.owners, amounts * by_name[bags.members], len(bags)).round(11)


class GeneticSearch:
    def __init__(self, fit: BagFit, constraints: Constraints, rng: np.random.Generator) -> None:
        self._fit, self._constraints, self._rng = fit, constraints, rng

    def as_bags(self, proposals: list[Proposal]) -> NewBags:
        members, amounts = zip(*proposals, strict=True)
        return as_new_bags(self._fit, members, np.concatenate(amounts))

    def population(self, utility: Callable[[NewBags], np.ndarray], seeds: list[Bag], least: int) -> list[Proposal]:
        """All that were met on the way. There are at least so many, if that many exist."""
        constraints, rng = self._constraints, self._rng
        if not self._fit.in_proportions and sum(map(constraints.count, constraints.sizes)) <= max(
            _MOST_ENUMERATED, 2 * least
        ):
            return [
                self._proposal(bag) for size in dict.fromkeys(constraints.sizes) for bag in constraints.every_bag(size)
            ]
        room = max(int(_MOST_ENTRIES / np.mean(constraints.sizes)), _PARENTS)
        sizes = rng.choice(constraints.sizes, max(min(_FIRST, room), 2 * least)) - len(constraints.include)
        random = (constraints.completed(rng.choice(constraints.pool, size, replace=False)) for size in sizes)
        born: Iterable[Proposal] = map(self._proposal, [*seeds, *random])
        met: dict[Proposal, float] = {}
        for _ in range(_GENERATIONS):
            if fresh := [each for each in dict.fromkeys(born) if each not in met]:
                met |= dict(zip(fresh, utility(self.as_bags(fresh)), strict=True))
            parents = sorted(met, key=met.__getitem__, reverse=True)[:_PARENTS]
            born = [self._child(parents[parent]) for parent in rng.integers(len(parents), size=min(_CHILDREN, room))]
        return list(dict.fromkeys([*met, *born]))

    def _child(self, parent: Proposal) -> Proposal:
        """One member is swapped, or the size moves to the next one that is allowed. Shares drift."""
        constraints, rng, size = self._constraints, self._rng, len(parent.members)
        sizes = np.unique(constraints.sizes)
        wanted = sizes[np.clip(sizes.searchsorted(size) + rng.choice([-1, 0, 0, 1]), 0, len(sizes) - 1)]
        inside = rng.permutation(
            np.array([member for member in parent.members if member not in constraints.include], int)
        )
        outside = np.delete(constraints.pool, constraints.pool.searchsorted(inside))
        swaps = (
            wanted == size and len(inside) and len(outside) and not (self._fit.in_proportions and rng.random() < 0.5)
        )
        kept = inside[: min(wanted, size) - len(constraints.include) - bool(swaps)]
        bag = constraints.completed(
            [*kept, *rng.choice(outside, wanted - len(constraints.include) - len(kept), replace=False)]
        )
        if not self._fit.in_proportions:
            return self._proposal(bag)
        held, usual = dict(zip(*parent, strict=True)), np.median(parent.amounts)
        weights = np.array([held.get(member, usual) for member in bag])
        return self._proposal(bag, weights * np.exp(_SHARE_DRIFT * rng.standard_normal(len(bag))))

    def _proposal(self, bag: Bag, weights: np.ndarray | None = None) -> Proposal:
        if not self._fit.in_proportions:
            return Proposal(bag, (1.0,) * len(bag))
        weights = self._rng.exponential(size=len(bag)) if weights is None else weights
        bounds = self._constraints.bounds
        low, high = np.outer([0, 1], np.ones(len(bag))) if bounds is None else bounds[:, list(bag)]
        amounts = measured_out(weights, low, high) * self._fit.sizes.total
        amounts = np.maximum(amounts.round(), 1.0) if self._fit.sizes.whole else amounts.round(9)
        return Proposal(bag, tuple(amounts.tolist()))
