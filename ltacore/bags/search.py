"""What the searches for bags share: the constraints that a bag must meet, and the values of many bags at once.

A searched bag is a sorted tuple of positions among the model's names.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, combinations
from math import comb
from typing import Any

import numpy as np
import pandas as pd

from ltacore import checks, limits
from ltacore.bags.container import Bags
from ltacore.bags.fit import BagFit
from ltacore.bags.prediction import NewBags
from ltacore.core.posterior import Posterior
from ltacore.errors import InputError, listing

Bag = tuple[int, ...]
_ROUNDING = 1e-9  # of a budget, so that 0.1 and 0.2 fit into 0.3


@dataclass(frozen=True)
class Constraints:
    """Each bag has one of the `sizes`, holds all of `include` and otherwise members of `pool`, and is affordable."""

    sizes: list[int]
    include: Bag
    pool: np.ndarray
    costs: np.ndarray  # by name
    budget: float
    bounds: np.ndarray | None = None  # in mixtures, by name: a row of the lowest shares, and one of the highest

    @classmethod
    def of(
        cls,
        names: pd.Index,
        sizes: Iterable[int],
        include: Iterable[Any] = (),
        exclude: Iterable[Any] = (),
        costs: Mapping[Any, float] | pd.Series | None = None,
        budget: float | None = None,
    ) -> "Constraints":
        """Sizes that the budget cannot pay for are left out."""
        required, barred = required_and_barred(names, include, exclude)
        pool = np.setdiff1d(np.arange(len(names)), [*required, *barred])
        smallest, largest = max(len(required), 1), min(len(required) + len(pool), limits.BAG_MEMBERS)
        wanted = [checks.whole_number(n, "With these members, a size", smallest, largest) for n in sizes]
        if not wanted:
            raise InputError("Give at least one size.")
        prices = _checked_costs(names, costs, barred)
        if budget is None:
            return cls(wanted, tuple(sorted(required)), pool, prices, np.inf)
        if costs is None:
            raise InputError("A budget needs costs: a mapping from each member to what it costs.")
        limit = checks.real_number(budget, "The budget", 0) * (1 + _ROUNDING)
        cheapest = prices[required].sum() + np.r_[0.0, np.sort(prices[pool]).cumsum()]
        if not (affordable := [n for n in wanted if cheapest[n - len(required)] <= limit]):
            least = cheapest[min(wanted) - len(required)]
            raise InputError(f"The budget of {budget:g} is too small: the cheapest such bag costs {least:g}.")
        return cls(affordable, tuple(sorted(required)), pool, prices, limit)

    def cost(self, bag: Bag) -> float:
        return float(self.costs.take(bag).sum())

    def allow(self, bag: Bag) -> bool:
        return self.budget == np.inf or self.cost(bag) <= self.budget

    def completed(self, chosen: Iterable[int]) -> Bag:
        """The bag of the required members and these."""
        return tuple(sorted([*self.include, *map(int, chosen)]))

    def count(self, size: int) -> int:
        """The number of bags of this size, whatever they cost."""
        return comb(len(self.pool), size - len(self.include))

    def every_bag(self, size: int) -> Iterator[Bag]:
        return filter(self.allow, map(self.completed, combinations(self.pool.tolist(), size - len(self.include))))


def required_and_barred(names: pd.Index, include: Iterable[Any], exclude: Iterable[Any]) -> tuple[list[int], list[int]]:
    required, barred = positions(names, include), positions(names, exclude)
    if len(both := np.intersect1d(required, barred)):
        raise InputError(f"{listing(names[both])} cannot be both in the bag and out of it.")
    return required, barred


def positions(names: pd.Index, chosen: Iterable[Any]) -> list[int]:
    """Where these members stand among the model's names. Each counts once."""
    chosen = [chosen] if isinstance(chosen, str) else list(dict.fromkeys(chosen))
    if unknown := [name for name in chosen if name not in names]:
        raise InputError(f"The model does not know {listing(unknown)}.")
    return [names.get_loc(name) for name in chosen]


def as_new_bags(fit: BagFit, bags: Sequence[Sequence[int]], amounts: np.ndarray | None = None) -> NewBags:
    """Searched bags, in the average context. `amounts` has one entry for each member of each bag."""
    owners = np.repeat(np.arange(len(bags)), list(map(len, bags)))
    coded = Bags.from_entries(owners, np.fromiter(chain.from_iterable(bags), int), amounts, len(bags))
    return NewBags(fit, replace(coded, names=pd.Index(fit.names)[coded.names]))


def drawn_outcomes(new: NewBags, draws: Posterior, guess: bool = False) -> np.ndarray:
    """The expected outcomes: one row a draw."""
    return np.array([new.expected(*draw) for draw in new.etas(draws, guess)])


def mean_draw(fit: BagFit) -> Posterior:
    """The mean of each block. It ranks bags much as all draws together do, for the price of one."""
    return Posterior({name: fit.estimate.mean(name)[None] for name in fit.estimate.blocks})


def _checked_costs(names: pd.Index, costs: Mapping[Any, float] | pd.Series | None, barred: list[int]) -> np.ndarray:
    if costs is None:
        return np.zeros(len(names))
    if not isinstance(costs, Mapping | pd.Series):
        raise InputError("Costs must be a mapping from each member to what it costs.")
    prices = pd.to_numeric(pd.Series(dict(costs), dtype=object), errors="coerce").reindex(names).to_numpy(float).copy()
    prices[barred] = 0.0
    if (unusable := ~(np.isfinite(prices) & (prices >= 0))).any():
        raise InputError(f"Each member needs a cost of 0 or more. There is none for {listing(names[unusable])}.")
    return prices
