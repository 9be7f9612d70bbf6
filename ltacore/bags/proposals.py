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
from ltacore.bags.search import Bag, Wishes, as_new_bags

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


class Breeder:
    def __init__(self, fit: BagFit, wishes: Wishes, portioned: bool, rng: np.random.Generator) -> None:
        self._fit, self._wishes, self._portioned, self._rng = fit, wishes, portioned, rng

    def as_bags(self, proposals: list[Proposal]) -> NewBags:
        members, amounts = zip(*proposals, strict=True)
        return as_new_bags(self._fit, members, np.concatenate(amounts))

    def population(self, appeal: Callable[[NewBags], np.ndarray], seeds: list[Bag], least: int) -> list[Proposal]:
        """All that were met on the way. There are at least so many, if that many exist."""
        wishes, rng = self._wishes, self._rng
        if not self._portioned and sum(map(wishes.count, wishes.sizes)) <= max(_MOST_ENUMERATED, 2 * least):
            return [self._proposal(bag) for size in dict.fromkeys(wishes.sizes) for bag in wishes.every_bag(size)]
        room = max(int(_MOST_ENTRIES / np.mean(wishes.sizes)), _PARENTS)
        sizes = rng.choice(wishes.sizes, max(min(_FIRST, room), 2 * least)) - len(wishes.include)
        random = (wishes.completed(rng.choice(wishes.pool, size, replace=False)) for size in sizes)
        born: Iterable[Proposal] = map(self._proposal, [*seeds, *random])
        met: dict[Proposal, float] = {}
        for _ in range(_GENERATIONS):
            if fresh := [each for each in dict.fromkeys(born) if each not in met]:
                met |= dict(zip(fresh, appeal(self.as_bags(fresh)), strict=True))
            parents = sorted(met, key=met.__getitem__, reverse=True)[:_PARENTS]
            born = [self._child(parents[parent]) for parent in rng.integers(len(parents), size=min(_CHILDREN, room))]
        return list(dict.fromkeys([*met, *born]))

    def _child(self, parent: Proposal) -> Proposal:
        """One member is swapped, or the size moves to the next one that is allowed. Shares drift."""
        wishes, rng, size = self._wishes, self._rng, len(parent.members)
        sizes = np.unique(wishes.sizes)
        wanted = sizes[np.clip(sizes.searchsorted(size) + rng.choice([-1, 0, 0, 1]), 0, len(sizes) - 1)]
        inside = rng.permutation(np.setdiff1d(parent.members, wishes.include))
        outside = np.setdiff1d(wishes.pool, inside, assume_unique=True)
        swaps = wanted == size and len(inside) and len(outside) and not (self._portioned and rng.random() < 0.5)
        kept = inside[: min(wanted, size) - len(wishes.include) - bool(swaps)]
        bag = wishes.completed([*kept, *rng.choice(outside, wanted - len(wishes.include) - len(kept), replace=False)])
        held = dict(zip(*parent, strict=True))
        weights = np.array([held.get(member, np.median(parent.amounts)) for member in bag])
        return self._proposal(bag, weights * np.exp(_SHARE_DRIFT * rng.standard_normal(len(bag))))

    def _proposal(self, bag: Bag, weights: np.ndarray | None = None) -> Proposal:
        """Shares come in steps of 5%, or of 1% in a large bag, which someone can measure out."""
        if not self._portioned:
            return Proposal(bag, (1.0,) * len(bag))
        weights = self._rng.exponential(size=len(bag)) if weights is None else weights
        steps = 20 if len(bag) <= 10 else max(100, len(bag))
        ends = (weights.cumsum() / weights.sum() * (steps - len(bag))).round()
        amounts = (1 + np.diff(ends, prepend=0)) / steps * self._fit.sizes.total
        amounts = np.maximum(amounts.round(), 1.0) if self._fit.sizes.whole else amounts.round(9)
        return Proposal(bag, tuple(amounts.tolist()))
