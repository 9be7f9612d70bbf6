"""The search for the best bag.

An OWA never falls when a score rises, so under one set of scores the best bag holds the top scorers. That is only a
start. Where the weakest decides, a safe member can beat a slightly better gamble, pairs can make a modest member the
right partner, and a budget can rule the top scorers out. So few bags are all tried, and many are searched by swaps.
"""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp

from ltacore.bags.fit import BagFit
from ltacore.bags.search import Bag, Constraints, as_new_bags, mean_draw
from ltacore.bags.seats import RoleBag

_MOST_ENUMERATED = 6_000  # members in all bags of one size
_STARTS = 8
_MOST_ROUNDS = 30
_SWAPS, _FINE_SWAPS = 60, 16  # tried for each bag in a round, under the mean draw and under all draws
_FINALISTS = 12
_DOUBLE_SWAPS_AMONG = 8  # members inside the bag, and twice as many outside
_TIE = 1e-12
MOST_LISTED_SWAPS = 60  # each is a whole bag to predict, so listing all would grow with the square of the size
_TRIED_SWAPS, _MOST_NEWCOMERS = 240, 200

Values = Callable[[Sequence[Bag]], np.ndarray]


class Search:
    """Larger is better here: with `lowest`, all scores, effects and values change sign."""

    def __init__(self, fit: BagFit, lowest: bool, values: Values | None = None) -> None:
        """`values` judges the bags in place of their predictions, as against an opponent."""
        self._values = values or self._predictions
        self._fit, self._sign, self._mean = fit, -1.0 if lowest else 1.0, mean_draw(fit)
        self._pairs, (self._means,) = fit.pairs, self._mean
        self.scores = self._sign * self._means["scores"]

    def best_bags(self, constraints: Constraints) -> list[Bag]:
        """One for each size."""
        sizes = list(dict.fromkeys(constraints.sizes))
        rugged = self._pairs is not None or constraints.budget < np.inf
        searched = [n for n in sizes if not rugged or constraints.count(n) * n > _MOST_ENUMERATED]
        finalists = {
            n: self._starts(constraints, n, rugged) if n in searched else [*constraints.every_bag(n)] for n in sizes
        }
        if rugged and searched:
            met = self._climb([bag for n in searched for bag in finalists[n]], constraints, self._rough_values, _SWAPS)
            ranked = sorted(met, key=met.__getitem__, reverse=True)
            finalists |= {n: [bag for bag in ranked if len(bag) == n][:_FINALISTS] for n in searched}
        bags = [bag for n in sizes for bag in finalists[n]]
        known = dict(zip(bags, self._values(bags), strict=True))
        leaders = [_first_best(finalists[n], known) for n in searched]
        known = self._climb(leaders, constraints, self._values, _FINE_SWAPS, known)
        return [_first_best([bag for bag in known if len(bag) == n], known) for n in constraints.sizes]

    def named(self, bag: Bag) -> list[Any]:
        """The members' names, the best first."""
        return [self._fit.names[member] for member in sorted(bag, key=lambda member: -self.scores[member])]

    def promising(self, constraints: Constraints, most_sizes: int) -> list[Bag]:
        """Good bags of a few of the sizes, found quickly."""
        sizes = np.unique(np.quantile(constraints.sizes, np.linspace(0, 1, most_sizes), method="nearest")).tolist()
        return [bag for n in sizes for bag in self._starts(constraints, n, self._pairs is not None)]

    def swaps(self, held: np.ndarray, amounts: np.ndarray, outside: np.ndarray) -> list[tuple[int, int]]:
        """The swaps worth trying, as a place in `held` and a newcomer. A member that the model lacks is held as −1."""
        if not len(outside):
            return []
        known = held[held >= 0].tolist()
        merits = self._merits(known)
        outside = outside[_largest(merits[outside], 1 if self._pairs is None else _MOST_NEWCOMERS)]
        own = np.where(held < 0, self.scores.mean(), merits[held])
        places = np.sort(_largest((merits[outside[0]] - own) * amounts, MOST_LISTED_SWAPS))
        gains = self._promise(merits, len(held), held[places], outside)
        count = max(_TRIED_SWAPS // len(places), 1)
        return [(place, new) for place, row in zip(places, gains, strict=True) for new in outside[_largest(row, count)]]

    def _promise(self, merits: np.ndarray, size: int, leaving: np.ndarray, joining: np.ndarray) -> np.ndarray:
        """About what each swap would gain, were the OWA a mean: one row for each member that leaves."""
        gains = merits[joining] - merits[leaving, None]
        if self._pairs is None:
            return gains
        return gains - self._pairs.between(self._effects(size), leaving, joining, len(merits))

    def _merits(self, bag: Sequence[int]) -> np.ndarray:
        """Each name's score, and its pair effects with this bag's members."""
        if self._pairs is None or not len(bag):
            return self.scores
        return self.scores + self._pairs.with_all(self._effects(len(bag)), np.bincount(bag, minlength=len(self.scores)))

    def _effects(self, size: int) -> np.ndarray:
        """What the pairs count for beside the scores, in a bag of this size."""
        assert self._pairs
        power = self._pairs.power(self._means) - self._means.get("alpha", 0.0)
        gain = np.exp(power * self._fit.sizes.log_ratio(np.array([size])))
        return self._sign * self._pairs.places**2 / size * gain * self._means["pairs"]

    def _predictions(self, bags: Sequence[Bag]) -> np.ndarray:
        new = as_new_bags(self._fit, bags)
        return self._sign * new.averaged(new.expected)

    def _rough_values(self, bags: Sequence[Bag]) -> np.ndarray:
        """η under the mean draw. It orders bags of one size, also beyond a ceiling."""
        return self._sign * next(as_new_bags(self._fit, bags).etas(self._mean))[0]

    def _starts(self, constraints: Constraints, size: int, rugged: bool) -> list[Bag]:
        """The top scorers and, on rugged ground, those who suit some random members, or who guard the weakest rank."""
        rng, spread = np.random.default_rng(size), self.scores.std() + _TIE
        merits = [self.scores]
        if rugged:
            standard = (self.scores - self.scores.mean()) / spread
            merits += [-np.exp(-standard), np.exp(standard)]
            for _ in range(_STARTS - len(merits)):
                partners = rng.choice(len(self.scores), size, replace=False)
                merits.append(self._merits(partners.tolist()) + spread * rng.standard_normal(len(self.scores)))
        return list(dict.fromkeys(_top(merit, constraints, size) for merit in merits))

    def _climb(
        self,
        bags: list[Bag],
        constraints: Constraints,
        values: Values,
        swaps: int,
        known: dict[Bag, float] | None = None,
    ) -> dict[Bag, float]:
        """Move each bag to its best neighbour until none is better. Returns the value of every bag that was met."""
        known = dict(known or {})
        for _ in range(_MOST_ROUNDS):
            options = [[bag, *self._neighbours(bag, constraints, swaps)] for bag in dict.fromkeys(bags)]
            if fresh := list(dict.fromkeys(bag for group in options for bag in group if bag not in known)):
                known |= dict(zip(fresh, values(fresh), strict=True))
            if not (bags := [best for group in options if (best := _first_best(group, known)) != group[0]]):
                break
        return known

    def _neighbours(self, bag: Bag, constraints: Constraints, count: int) -> list[Bag]:
        """The most promising single swaps. Under a budget also double ones, in which one swap pays for the other."""
        leaving, joining = np.setdiff1d(bag, constraints.include), np.setdiff1d(constraints.pool, bag)
        merits, spare = self._merits(bag), constraints.budget - constraints.cost(bag)
        joining = joining[constraints.costs[joining] <= spare + np.sort(constraints.costs[leaving])[-2:].sum()]
        leaving = leaving[_largest(-merits[leaving], MOST_LISTED_SWAPS)]
        joining = joining[_largest(merits[joining], _MOST_NEWCOMERS)]
        gains = self._promise(merits, len(bag), leaving, joining)
        dearer = constraints.costs[joining] - constraints.costs[leaving, None]
        rows, columns = np.unravel_index(_largest(np.where(dearer <= spare, gains, -np.inf), count), gains.shape)
        moves: list[Any] = list(zip(leaving[rows, None], joining[columns, None], strict=True))
        if constraints.budget < np.inf and min(gains.shape) > 1:
            moves += self._double_swaps(bag, leaving, joining, constraints, count)
        return [tuple(sorted({*bag, *map(int, come)}.difference(go))) for go, come in moves]

    def _double_swaps(
        self, bag: Bag, leaving: np.ndarray, joining: np.ndarray, constraints: Constraints, count: int
    ) -> list[Any]:
        merits, costs = self._merits(bag), constraints.costs
        for_money = merits - costs * merits.std() / (costs.std() + _TIE)
        go = np.array(list(combinations(leaving[_largest(-for_money[leaving], _DOUBLE_SWAPS_AMONG)], 2)))
        come = np.array(list(combinations(joining[_largest(for_money[joining], 2 * _DOUBLE_SWAPS_AMONG)], 2)))
        gains, dearer = (each[come].sum(axis=1) - each[go].sum(axis=1)[:, None] for each in (merits, costs))
        chosen = _largest(np.where(dearer <= constraints.budget - constraints.cost(bag), gains, -np.inf), count)
        return list(zip(go[chosen // len(come)], come[chosen % len(come)], strict=True))


def swapped(bag: Any, out: Any, newcomer: Any) -> Any:
    """In a list the newcomer takes one place, and in a mapping the member's amount."""
    if isinstance(bag, RoleBag):
        return bag.swapped(out, newcomer)
    if isinstance(bag, dict):
        return {newcomer if name == out else name: amount for name, amount in bag.items()}
    position = bag.index(out)
    return [*bag[:position], newcomer, *bag[position + 1 :]]


def _top(merits: np.ndarray, constraints: Constraints, size: int) -> Bag:
    """The affordable bag whose merits add up to most: a knapsack problem, where the top ones cost too much."""
    pool, places = constraints.pool, size - len(constraints.include)
    if constraints.allow(bag := constraints.completed(pool[_largest(merits[pool], places)])):
        return bag
    spare = constraints.budget - constraints.cost(constraints.include)
    unit = constraints.costs.max()
    limits = LinearConstraint([np.ones(len(pool)), constraints.costs[pool] / unit], [places, 0], [places, spare / unit])
    found = milp(-merits[pool], integrality=1, bounds=Bounds(0, 1), constraints=limits, options={"node_limit": 50}).x
    if found is not None and constraints.allow(bag := constraints.completed(pool[_largest(found, places)])):
        return bag
    return constraints.completed(pool[_largest(-constraints.costs[pool], places)])


def _largest(values: np.ndarray, count: int) -> np.ndarray:
    """The flat positions of the largest finite values, the largest first."""
    flat = values.ravel()
    best = np.argsort(-flat, kind="stable")[:count]
    return best[np.isfinite(flat[best])]


def _first_best(bags: Sequence[Bag], known: dict[Bag, float]) -> Bag:
    """Among bags that tie, the first, which is the present one, stays."""
    values = np.array([known[bag] for bag in bags])
    return bags[int(np.argmax(values >= values.max() - _TIE * np.abs(values).max()))]
