"""The value function: every bag's OWA at once, with its exact derivatives.

Once the members of each bag are in order of score, the OWA is linear in the scores and linear in the increments.
With amounts, a member's weight is the rise of q over its share of the bag (Torra's weighted OWA).
"""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.interpolate import BSpline

from ltacore.bags.container import Bags
from ltacore.core import flat
from ltacore.core.splines import Basis, control_points
from ltacore.core.terms import Values

_DENSE_SLOTS, _DENSE_CELLS = 1000, 70_000


class Ranker:
    """Bags laid out for being sorted many times."""

    def __init__(self, bags: Bags, basis: Basis) -> None:
        self.basis = basis
        self.n_names = len(bags.names)
        self.members, self.lengths = bags.members, bags.lengths
        self.shares: np.ndarray | None = None
        if (bags.amounts != bags.amounts[bags.starts[bags.owners]]).any():
            if bags.whole and bags.totals.sum() <= 8 * len(bags.members):
                # Written out as repeats, a member's weight depends on its rank alone, which is much quicker.
                self.members, self.lengths = np.repeat(bags.members, bags.amounts.astype(int)), bags.totals.astype(int)
            else:
                self.shares = bags.shares
        self.starts = np.r_[0, np.cumsum(self.lengths)]
        self.owners = np.repeat(np.arange(len(bags)), self.lengths)
        # Bags of one length and no shares form a matrix, for which NumPy has quicker loops.
        self.width = int(self.lengths[0]) if self.shares is None and np.ptp(self.lengths) == 0 else None
        if self.shares is None:
            self._slots, self._rises = self._rises_by_rank()
        narrow = len(bags) * self.n_names < 2**31
        self._numbers: np.ndarray = np.arange(self.n_names, dtype=np.int32 if narrow else np.int64)
        self._key_base = (self.owners * self.n_names).astype(self._numbers.dtype)

    def rank(self, scores: np.ndarray, values: Values | None = None) -> "Ranked":
        """Sort all bags in one go, by sorting the integers bag × names + (the member's place among all names).

        Only roles read the other `values`.
        """
        order = scores.argsort()
        place = np.empty_like(self._numbers)
        place[order] = self._numbers
        places = place.take(self.members)
        if self.shares is not None:
            moves = (places + self._key_base).argsort()
            places, slots, rises = places[moves], np.arange(len(moves)), self._rises_by_share(self.shares[moves])
        else:
            slots, rises = self._slots, self._rises
            if self.width:
                places.reshape(-1, self.width).sort()
            else:
                places += self._key_base
                places.sort()
                places -= self._key_base
        places = places.astype(np.intp, copy=False)
        return Ranked(self, order, places, scores.take(order).take(places), slots, rises)

    def flattened(self, places: flat.Places) -> tuple[flat.Ranking, np.ndarray, np.ndarray]:
        """For the compiled sampler, with each holder's name and the places of their own effects."""
        if self.shares is not None:
            ranking = self._by_holder(self.members, self.shares)
        elif isinstance(self._rises, _SparseRises):
            ranking = self._by_holder(self.members, np.ones(len(self.members)))
        else:
            first_slots = flat.positions(self._slots[self.starts[:-1]])
            ranking = self._by_holder(self.members)._replace(first_slots=first_slots, table=flat.numbers(self._rises))
        return ranking, np.arange(self.n_names), flat.positions()

    def _by_holder(self, holders: np.ndarray, amounts: np.ndarray | None = None) -> flat.Ranking:
        order, starts = np.argsort(holders, kind="stable"), np.r_[0, np.bincount(holders).cumsum()]
        ranking = flat.Ranking(flat.positions(starts), flat.positions(self.owners[order]))
        if amounts is None:
            return ranking
        breaks, table = _polynomials(self.basis)
        return ranking._replace(amounts=flat.numbers(amounts[order]), breaks=breaks, table=table)

    def _rises_by_rank(self) -> tuple[np.ndarray, Any]:
        """One row for each rank of each length that occurs, and each entry's row."""
        lengths, which = np.unique(self.lengths, return_inverse=True)
        first_rows = np.cumsum(lengths) - lengths
        n = np.repeat(lengths, lengths)
        rank = np.arange(len(n)) - np.repeat(first_rows, lengths)
        slots = np.arange(len(self.members)) + (first_rows[which] - self.starts[:-1])[self.owners]
        if len(n) <= _DENSE_SLOTS:
            return slots, self.basis.rising((rank + 1) / n) - self.basis.rising(rank / n)
        return slots, _SparseRises(self.basis, rank / n, (rank + 1) / n)

    def _rises_by_share(self, shares: np.ndarray) -> "_SparseRises":
        # Each bag's shares add up to 1. Taking that off at its last member keeps the running sum small and exact.
        steps = shares.copy()
        steps[self.starts[1:] - 1] -= 1.0
        below = np.cumsum(steps) - steps
        below -= below[self.starts[:-1]][self.owners]
        return _SparseRises(self.basis, below, below + shares)


def _polynomials(basis: Basis) -> tuple[np.ndarray, np.ndarray]:
    """Where the rising functions' pieces meet, and their coefficients: a row for each power on each piece."""
    breaks = np.unique(basis.padded_knots)
    rising = BSpline(basis.padded_knots, control_points(np.eye(basis.size)).T, basis.degree)
    by_power = [rising(breaks[:-1], power) / math.factorial(power) for power in range(basis.degree + 1)]
    return flat.numbers(breaks), flat.numbers(np.stack(by_power, axis=1).reshape(-1, basis.size))


class Ranked(NamedTuple):
    """The entries of all bags, each bag from its lowest score up.

    Entries that cover the same stretch of their bags share a slot. Row `slots[j]` of `rises` holds the rise of each
    rising function over entry j's stretch.
    """

    ranker: Ranker
    order: np.ndarray  # the names, from the lowest score up
    places: np.ndarray  # where each entry's name stands in that order
    scores: np.ndarray
    slots: np.ndarray
    rises: Any

    @property
    def members(self) -> np.ndarray:
        return self.order.take(self.places)

    def weights(self, increments: np.ndarray) -> np.ndarray:
        """Each slot's OWA weight."""
        return self.rises @ increments

    def entry_weights(self, weights: np.ndarray, per_bag: np.ndarray) -> np.ndarray:
        """Each entry's OWA weight, times its bag's factor."""
        if self.ranker.width:
            return per_bag[:, None].dot(weights[None]).ravel()
        return per_bag.repeat(self.ranker.lengths) * weights.take(self.slots)

    def values(self, weights: np.ndarray) -> np.ndarray:
        """Each bag's OWA."""
        if width := self.ranker.width:
            return self.scores.reshape(-1, width).dot(weights)
        return np.add.reduceat(weights.take(self.slots) * self.scores, self.ranker.starts[:-1])

    def by_scores(self, weights: np.ndarray, per_bag: np.ndarray, free: np.ndarray | None = None) -> Any:
        """The Jacobian of per_bag × value in the scores. Those that are not `free` have no derivative."""
        entries, members = self.entry_weights(weights, per_bag), self.members
        return self._rows(entries if free is None else entries * free[members], members, self.ranker.n_names)

    def by_increments(self) -> np.ndarray:
        """The values' Jacobian in the increments: each bag's OWA under each rising function."""
        if width := self.ranker.width:
            return self.scores.reshape(-1, width) @ self.rises
        if isinstance(self.rises, _SparseRises) and self.ranker.basis.degree == 1:
            return self._by_polyline()
        return self._rows(self.scores, self.slots, len(self.rises)) @ self.rises

    def _by_polyline(self) -> np.ndarray:
        """Summed by parts. An entry's end has passed all pieces before its own, and part of that."""
        steps, size = -np.diff(self.scores, append=0.0), self.ranker.basis.size
        steps[self.ranker.starts[1:] - 1] = self.scores[self.ranker.starts[1:] - 1]
        cells, count = self.ranker.owners * size + self.rises.pieces[1, self.slots], len(self.ranker.lengths) * size
        whole, part = (
            np.bincount(cells, each, count).reshape(-1, size)
            for each in (steps, steps * self.rises.along[1, self.slots])
        )
        return part + whole.sum(axis=1, keepdims=True) - whole.cumsum(axis=1)

    def score_gradient(self, weights: np.ndarray, per_bag: np.ndarray) -> np.ndarray:
        """The gradient of Σ per_bag × value in the scores, without forming the Jacobian."""
        gradient = np.empty(len(self.order))
        gradient[self.order] = np.bincount(self.places, self.entry_weights(weights, per_bag), len(gradient))
        return gradient

    def increment_gradient(self, per_bag: np.ndarray) -> np.ndarray:
        """The same in the increments."""
        if width := self.ranker.width:
            return per_bag.dot(self.scores.reshape(-1, width)) @ self.rises
        return np.bincount(self.slots, per_bag.repeat(self.ranker.lengths) * self.scores, len(self.rises)) @ self.rises

    def _rows(self, entries: np.ndarray, columns: np.ndarray, width: int) -> Any:
        """A matrix with a row for each bag. A small one is dense: making a sparse one costs more than using it."""
        count = len(self.ranker.lengths)
        if count * width <= _DENSE_CELLS:
            return np.bincount(self.ranker.owners * width + columns, entries, count * width).reshape(count, width)
        return sparse.csr_array((entries, columns, self.ranker.starts), shape=(count, width))


class _SparseRises:
    """Acts as the matrix of rises where that would be too large. It keeps the B-splines' rises, which are sparse."""

    __array_ufunc__ = None  # makes NumPy leave `array @ rises` to this class

    def __init__(self, basis: Basis, below: np.ndarray, above: np.ndarray) -> None:
        self._basis, self.ends = basis, np.array([below, above])
        if basis.degree == 1:
            # A polyline needs no sparse matrix, which costs more to set up than a small table costs to rank.
            self.pieces = basis.knots[1:-1].searchsorted(self.ends)
            self.along = (self.ends - basis.knots.take(self.pieces)) / basis.diagonal.take(self.pieces)

    @cached_property
    def _by_control(self) -> sparse.csr_array:
        return self._basis.bumps(self.ends[1]) - self._basis.bumps(self.ends[0])

    def __len__(self) -> int:
        return self.ends.shape[1]

    def __matmul__(self, increments: np.ndarray) -> np.ndarray:
        if self._basis.degree != 1:
            return self._by_control @ control_points(increments)
        below, above = control_points(increments).take(self.pieces) + self.along * increments.take(self.pieces)
        return above - below

    def __rmatmul__(self, by_slot: Any) -> np.ndarray:
        if self._basis.degree == 1:
            pieces, signed = self.pieces.ravel(), np.concatenate([-by_slot, by_slot])
            totals = np.bincount(pieces, signed, self._basis.size)
            return np.bincount(pieces, signed * self.along.ravel(), self._basis.size) + totals.sum() - totals.cumsum()
        product = by_slot @ self._by_control
        # An increment raises every control point after it.
        return (product.toarray() if sparse.issparse(product) else product)[..., :0:-1].cumsum(axis=-1)[..., ::-1]
