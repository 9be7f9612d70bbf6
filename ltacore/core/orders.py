"""The likelihood of the order of a contest's sides. η has one entry a side, and only its differences count.

Any two sides meet as in a match, so a contest of two is one. How luck acts among more is the likelihood's `tail`:

 1  Luck has a long tail of triumphs. The winner is picked from all, the second from the rest, … (Plackett–Luce).
−1  It has a long tail of crashes, so the same runs from the last place up. One crash then does not sink a favourite.
 0  It is left open, and every two sides count as a match, under `DrawLikelihood`. They share their luck with other
    pairs, so each counts for less: by the factor under which the variance of the loss's gradient equals its curvature
    among equal sides, as for a true likelihood. That is 3 / (n + 1) for a whole order, and 2 / n for a winner alone.

Sides without a place lose to all that have one, and say nothing of each other. With a tail, nor do sides that tie.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from ltacore.core import flat
from ltacore.core.likelihood import Loss, Working
from ltacore.core.number import Response
from ltacore.core.ordered import DrawLikelihood, OrderedLikelihood
from ltacore.core.terms import Jacobian, Local, Term, Values, flattened

_MOST_CENTRED_ENTRIES = 3_000_000
_FURTHEST = 150.0  # from a contest's first side, in log-odds, so that no ratio of two strengths overflows
_CLEAR_TAIL = 2.0  # standard errors, over the contests
_FEW_TIES = 0.02  # of the pairs
_FEW_UNPLACED, _FEW_PLACED = 0.25, 0.5  # of the sides


@dataclass(frozen=True)
class Orders:
    """Each side's contest, numbered from 0 and rising, and its place. The lowest is the best, and NaN is none."""

    contests: np.ndarray
    places: np.ndarray

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.contests)

    @cached_property
    def sorted(self) -> flat.Orders:
        rows = np.lexsort((self.places, self.contests))
        places, starts = self.places[rows], np.r_[0, self.sizes.cumsum()]
        begins = np.r_[True, (places[1:] != places[:-1]) | (np.diff(self.contests) != 0)]
        bounds, tie = np.r_[np.flatnonzero(begins), len(rows)], begins.cumsum()
        n, k = self.sizes, np.bincount(self.contests, ~np.isnan(places))
        # With k placed, each side's wins less its losses are n − 1, n − 3, …, and −k for all others.
        squares = k * (n - k) ** 2 + k * (k**2 - 1) / 3 + (n - k) * k**2
        weights = np.divide(k * (2 * n - k - 1), squares, out=np.zeros(len(n)), where=squares > 0)
        rows, starts, unplaced, ties, below = map(
            flat.positions, (rows, starts, starts[:-1] + k, *bounds[[tie - 1, tie]])
        )
        return flat.Orders(rows, starts, unplaced, ties, below, flat.numbers(weights))

    @cached_property
    def pairs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Every two sides that are compared: the row of the better, that of the other, and whether they tie."""
        order, positions = self.sorted, np.arange(len(self.places))
        later = (order.starts[1:][self.contests] - positions - 1) * (positions < order.unplaced[self.contests])
        first = positions.repeat(later)
        second = first + 1 + np.arange(len(first)) - (later.cumsum() - later).repeat(later)
        rows = order.rows.astype(np.intp)
        return rows[first], rows[second], second < order.below[first]

    @cached_property
    def has_ties(self) -> bool:
        return bool((self.sorted.below - self.sorted.ties > 1).any())

    @cached_property
    def reversed(self) -> "Orders":
        return Orders(self.contests, -np.nan_to_num(self.places, nan=np.inf))

    def picks(self, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each placed side is picked before those below it. By row: the loss of that, and the slope and the curvature
        of all such losses in η.
        """
        order, contests = self.sorted, self.contests
        ordered, ends = eta[order.rows], order.starts[1:][contests]
        strengths = np.exp(np.clip(ordered - ordered[order.starts[contests]], -_FURTHEST, _FURTHEST))
        placed = np.arange(len(eta)) < order.unplaced[contests]
        from_here = pd.Series(strengths[::-1]).groupby(contests[::-1]).cumsum().to_numpy()[::-1]
        rivals = np.append(from_here, 0.0)[order.below] * (placed & (order.below < ends))
        inverse = placed / (strengths + rivals)
        so_far = pd.DataFrame(np.c_[inverse, inverse**2]).groupby(contests).cumsum().to_numpy()
        above = np.where(placed, order.ties, order.unplaced[contests]).astype(np.intp)
        once, twice = so_far[above - 1].T * (above > order.starts[contests])
        upset, found = rivals * inverse, np.empty((3, len(eta)))
        curvature = strengths * (once - strengths * twice) + upset * (1 - upset)
        found[:, order.rows] = np.log1p(rivals / strengths), strengths * once - upset, np.maximum(curvature, 0.0)
        return found[0], found[1], found[2]


@dataclass(frozen=True)
class RankingLikelihood:
    """`weights` has each contest's weight once for each of its sides. With ties, it learns the block "gaps"."""

    orders: Orders
    weights: np.ndarray
    tail: int = 0
    response: ClassVar[Response] = Response()

    @property
    def parameters(self) -> list[str]:
        return ["gaps"] * (self.orders.has_ties and not self.tail)

    def with_tail(self, eta: np.ndarray) -> Self:
        """With the tail that the orders clearly show around a first estimate of η."""
        orders, unplaced = self.orders, np.isnan(self.orders.places).mean()
        if orders.pairs[2].mean() > _FEW_TIES or _FEW_UNPLACED < unplaced < _FEW_PLACED:
            return self
        if unplaced >= _FEW_PLACED:
            return replace(self, tail=1)  # the first few places are picked exactly so, and show no tail of crashes
        # The two are compared on one whole order, in which chance breaks the ties.
        breaks = np.random.default_rng(0).random(len(eta))
        whole = Orders(orders.contests, np.lexsort((breaks, orders.places)).argsort().astype(float))
        gains = np.bincount(orders.contests, self.weights * (whole.reversed.picks(-eta)[0] - whole.picks(eta)[0]))
        clear = abs(gains.sum()) > _CLEAR_TAIL * np.linalg.norm(gains - gains.mean()) + 1e-6
        return replace(self, tail=int(np.sign(gains.sum()) * clear))

    def without_tails(self) -> Self:
        return self

    def start(self) -> tuple[float, np.ndarray]:
        """The η and the gaps that give equal sides the overall share of ties."""
        tied, weights = self.orders.pairs[2], self.matches.weights
        share = (weights @ tied + 0.5) / (weights.sum() + 1.5)
        return 0.0, np.log([4 * np.arctanh(share)] * self.orders.has_ties)

    def loss(self, eta: np.ndarray, values: Values) -> Loss:
        if self.tail:
            losses, slopes, _ = self._directed.picks(self.tail * eta)
            return Loss(self.weights @ losses, self.tail * self.weights * slopes, {})
        better, other, _ = self.orders.pairs
        total, by_pair, by_block = self.matches.loss(eta[better] - eta[other], values)
        return Loss(total, np.bincount(better, by_pair, len(eta)) - np.bincount(other, by_pair, len(eta)), by_block)

    def working(self, eta: np.ndarray, values: Values) -> Working:
        """For η less its contest's mean, as `Within` gives it. It is exact for two sides, and for equal ones."""
        sizes = self.orders.sizes[self.orders.contests]
        stretch = sizes / np.maximum(sizes - 1, 1)
        if self.tail:
            return Working(self.weights * self._directed.picks(self.tail * eta)[2] * stretch + 1e-12, {}, {})
        better, other, _ = self.orders.pairs
        weights, columns, extra = self.matches.working(eta[better] - eta[other], values)
        by_side = np.bincount(better, weights, len(eta)) + np.bincount(other, weights, len(eta))
        extra = {name: each + columns[name].T * weights @ columns[name] for name, each in extra.items()}
        return Working(by_side * stretch + 1e-12, {}, extra)

    def residuals(self, eta: np.ndarray, values: Values) -> np.ndarray:
        sizes = self.orders.sizes[self.orders.contests]
        variances = self.weights * self.working(eta, values).weights * np.maximum(sizes - 1, 1) / sizes
        return -self.loss(eta, values).by_eta / np.sqrt(variances)

    def dispersion(self, values: Values) -> float:
        return 1.0

    def rescaled(self, eta: np.ndarray, values: Values, freedom: float) -> Values:
        return values

    def flattened(self, places: flat.Places) -> flat.Outcomes:
        gaps = places["gaps"] if self.parameters else flat.ABSENT
        weights = flat.numbers(self.weights[self.orders.sorted.starts[:-1]]) if self.tail else self._pair_weights
        orders = self._directed.sorted._replace(weights=weights, gaps=gaps, tail=float(self.tail))
        return flat.Outcomes(flat.numbers(self.weights), orders=orders)

    @property
    def _directed(self) -> Orders:
        return self.orders.reversed if self.tail < 0 else self.orders

    @cached_property
    def _pair_weights(self) -> np.ndarray:
        """One for each contest."""
        return self.orders.sorted.weights * self.weights[self.orders.sorted.starts[:-1]]

    @cached_property
    def matches(self) -> OrderedLikelihood:
        """Of the lead of the better side in each of the `pairs`."""
        better, _, tied = self.orders.pairs
        weights = self._pair_weights[self.orders.contests[better]]
        if self.orders.has_ties:
            return DrawLikelihood(2 - tied.astype(np.int8), weights, 3)
        return OrderedLikelihood(np.ones(len(tied), np.int8), weights, 2)


@dataclass(frozen=True)
class Within:
    """A term less its mean in each contest. That changes no order, and shows the solvers what no order can tell."""

    term: Term
    contests: np.ndarray

    @cached_property
    def _means(self) -> sparse.csr_array:
        shares = 1 / np.bincount(self.contests)[self.contests]
        return sparse.csr_array((shares, (self.contests, np.arange(len(shares)))))

    def centred(self, by_side: np.ndarray) -> np.ndarray:
        # Centring fills a sparse matrix in. In large contests it also changes little.
        if sparse.issparse(by_side) and by_side.size * (np.bincount(self.contests).mean() - 2) > _MOST_CENTRED_ENTRIES:
            return by_side
        return by_side - (self._means @ by_side)[self.contests]

    def at(self, values: Values) -> "_WithinAt":
        local = self.term.at(values)
        return _WithinAt(self, local, self.centred(local.value))


class _WithinAt(NamedTuple):
    term: Within
    local: Local
    value: np.ndarray

    def gradient(self, by_row: np.ndarray) -> Values:
        return self.local.gradient(self.term.centred(by_row))

    def jacobian(self) -> Jacobian:
        return {name: self.term.centred(matrix) for name, matrix in self.local.jacobian().items()}


@flattened.register
def _(term: Within, places: flat.Places) -> flat.Parts:
    return flattened(term.term, places)
