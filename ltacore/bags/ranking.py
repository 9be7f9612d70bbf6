"""The value function: every bag's OWA at once, with its exact derivatives.

Once the members of each bag are in order of score, the OWA is linear in the scores and linear in the increments.
With amounts, a member's weight is the rise of q over its share of the bag (Torra's weighted OWA).
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from ltacore.bags.container import Bags
from ltacore.splines import Basis, control_points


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
                self.shares = bags.amounts / bags.totals[bags.owners]
        self.starts = np.r_[0, np.cumsum(self.lengths)]
        self.owners = np.repeat(np.arange(len(bags)), self.lengths)
        # Bags of one length and no shares form a matrix, for which NumPy has quicker loops.
        self.width = int(self.lengths[0]) if self.shares is None and np.ptp(self.lengths) == 0 else None
        self._key_base = (self.owners * self.n_names).astype(np.int32 if len(bags) * self.n_names < 2**31 else np.int64)
        if self.shares is None:
            self._slots, self._rises = self._rises_by_rank()

    def rank(self, scores: np.ndarray) -> "Ranked":
        """Sort all bags in one go, by sorting the integers bag × names + (the member's place among all names)."""
        order = scores.argsort()
        place = np.empty(self.n_names, self._key_base.dtype)
        place[order] = np.arange(self.n_names)
        keys = place.take(self.members)
        keys += self._key_base
        if self.shares is None:
            keys.reshape(-1, self.width or len(keys)).sort()
            keys -= self._key_base
            members, slots, rises = order.take(keys.astype(np.intp)), self._slots, self._rises
        else:
            moves = keys.argsort()
            members, slots, rises = self.members[moves], np.arange(len(keys)), self._rises_by_share(self.shares[moves])
        return Ranked(self, members, scores.take(members), slots, rises)

    def _rises_by_rank(self) -> tuple[np.ndarray, Any]:
        """One row for each rank of each length that occurs, and each entry's row."""
        lengths, which = np.unique(self.lengths, return_inverse=True)
        first_rows = np.cumsum(lengths) - lengths
        n = np.repeat(lengths, lengths)
        rank = np.arange(len(n)) - np.repeat(first_rows, lengths)
        rises = self.basis.bumps((rank + 1) / n) - self.basis.bumps(rank / n)
        slots = np.arange(len(self.members)) + (first_rows[which] - self.starts[:-1])[self.owners]
        return slots, rises.toarray() if len(n) <= 1000 else rises

    def _rises_by_share(self, shares: np.ndarray) -> sparse.csr_array:
        # Each bag's shares add up to 1. Taking that off at its last member keeps the running sum small and exact.
        steps = shares.copy()
        steps[self.starts[1:] - 1] -= 1.0
        below = np.cumsum(steps) - steps
        below -= below[self.starts[:-1]][self.owners]
        return self.basis.bumps(below + shares) - self.basis.bumps(below)


@dataclass(frozen=True)
class Ranked:
    """The entries of all bags, each bag from its lowest score up.

    Row `slots[j]` of `rises` holds the rise of each B-spline over entry j's share of its bag.
    """

    ranker: Ranker
    members: np.ndarray
    scores: np.ndarray
    slots: np.ndarray
    rises: Any

    def weights(self, increments: np.ndarray) -> np.ndarray:
        """Each entry's OWA weight."""
        return (self.rises @ control_points(increments)).take(self.slots)

    def values(self, weights: np.ndarray) -> np.ndarray:
        """Each bag's OWA."""
        if width := self.ranker.width:
            return self.scores.reshape(-1, width) @ weights[:width]
        return np.add.reduceat(weights * self.scores, self.ranker.starts[:-1])

    def by_scores(self, weights: np.ndarray) -> sparse.csr_array:
        """The values' Jacobian in the scores."""
        return self._rows(weights, self.members, self.ranker.n_names)

    def by_increments(self) -> np.ndarray:
        """The values' Jacobian in the increments: each bag's OWA under each rising function."""
        width, n_slots = self.ranker.width, self.rises.shape[0]
        by_slot = self.scores.reshape(-1, width) if width else self._rows(self.scores, self.slots, n_slots)
        if not sparse.issparse(self.rises):
            return by_slot @ _to_increments(self.rises)
        by_control = by_slot @ self.rises
        return _to_increments(by_control.toarray() if sparse.issparse(by_control) else by_control)

    def score_gradient(self, weights: np.ndarray, per_bag: np.ndarray) -> np.ndarray:
        """The gradient of Σ per_bag × value in the scores, without forming the Jacobian."""
        return np.bincount(self.members, per_bag.repeat(self.ranker.lengths) * weights, self.ranker.n_names)

    def increment_gradient(self, per_bag: np.ndarray) -> np.ndarray:
        """The same in the increments."""
        if self.ranker.width:
            by_slot = per_bag @ self.scores.reshape(-1, self.ranker.width)
        else:
            by_slot = np.bincount(self.slots, per_bag.repeat(self.ranker.lengths) * self.scores, self.rises.shape[0])
        return _to_increments(by_slot @ self.rises)

    def _rows(self, entries: np.ndarray, columns: np.ndarray, width: int) -> sparse.csr_array:
        return sparse.csr_array((entries, columns, self.ranker.starts), shape=(len(self.ranker.lengths), width))


def _to_increments(by_control: np.ndarray) -> np.ndarray:
    """An increment raises every control point after it."""
    return by_control[..., :0:-1].cumsum(axis=-1)[..., ::-1]
