"""The four operators. Each is a Choquet integral, and so a mean of a row's marks with weights that follow their order.

Its *capacity* v(A) is the operator's value where the criteria in A are marked 1 and the others 0. A gap is NaN.
"""

from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import Literal

import numpy as np
from scipy.special import comb

from ltacore import limits
from ltacore.core.splines import control_points
from ltacore.core.terms import Values

Name = Literal["mean", "owa", "wowa", "choquet"]
# From the simplest.
TITLES: dict[Name, str] = {
    "mean": "weighted mean",
    "owa": "OWA",
    "wowa": "weighted OWA",
    "choquet": "Choquet integral",
}
LEAST_SHARE = 1e-9  # so that a row still has a value if its only marks are of criteria that do not count
_MOST_FITTINGS = 2000
_MOST_LISTED = 10  # criteria whose coalitions are all counted; of more, as many coalitions are sampled


@dataclass(frozen=True)
class WeightedOWA:
    """Torra's operator: from the lowest mark up, each weighs as much as the BUM function q rises over its share.

    Equal shares give an OWA, and a straight q a weighted mean. A gap gives up its share to the other marks.
    """

    shares: np.ndarray
    heights: np.ndarray  # of q, at even steps from 0 to 1

    def bum(self, x: np.ndarray) -> np.ndarray:
        return np.interp(x, np.linspace(0, 1, len(self.heights)), self.heights)

    def row_weights(self, marks: np.ndarray) -> np.ndarray:
        """Marks that tie divide their ranks' weight by their shares."""
        held = ~np.isnan(marks) * (self.shares + LEAST_SHARE)
        held /= np.maximum(held.sum(axis=1, keepdims=True), 1e-300)
        weights = np.empty_like(held)
        for i, mark in enumerate(marks.T[:, :, None]):
            below, tied = (held * (marks < mark)).sum(axis=1), (held * (marks == mark)).sum(axis=1)
            weights[:, i] = (self.bum(below + tied) - self.bum(below)) * held[:, i] / np.maximum(tied, 1e-300)
        return weights

    def capacity(self, members: np.ndarray) -> np.ndarray:
        """v for each row of ones and zeros."""
        return self._of_share(members @ self.shares)

    def importance(self) -> np.ndarray:
        """The Shapley values: what each criterion adds to a coalition, on average."""
        if len(self.heights) == 2 or np.ptp(self.shares) == 0:
            return self.shares
        members, chances = _coalitions(len(self.shares))
        without = (members @ self.shares)[:, None] - members * self.shares
        added = chances @ (self._of_share(without + self.shares) - self._of_share(without))
        return added / added.sum()

    def interactions(self) -> np.ndarray:
        """Murofushi and Soneda's index: what two criteria add together, beyond what each adds alone."""
        count, v = len(self.shares), self._of_share
        (members, chances), found = _coalitions(count), np.zeros((count, count))
        totals = members @ self.shares
        for i, j in combinations(range(count), 2):
            a, b = self.shares[i], self.shares[j]
            rest = totals - members[:, i] * a - members[:, j] * b
            found[i, j] = found[j, i] = chances @ (v(rest + a + b) - v(rest + a) - v(rest + b) + v(rest))
        return found.round(12) + 0.0

    def dual(self) -> "WeightedOWA":
        """The same on the reversed scale."""
        return WeightedOWA(self.shares, 1 - self.heights[::-1])

    def _of_share(self, share: np.ndarray) -> np.ndarray:
        return 1 - self.bum(1 - share)


@dataclass(frozen=True)
class Choquet:
    """The 2-additive Choquet integral Σ m_i x_i + Σ_(i<j) m_ij min(x_i, x_j). A gap counts as its row's mean."""

    singles: np.ndarray
    pairs: np.ndarray  # symmetric, with 0 on the diagonal

    @classmethod
    def of(cls, mix: np.ndarray) -> "Choquet":
        """From the weights of each mark, then of each pair's minimum, and then of each pair's maximum."""
        count = round(len(mix) ** 0.5)
        lows, highs = np.zeros((2, count, count))
        lows[np.triu_indices(count, 1)], highs[np.triu_indices(count, 1)] = mix[count:].reshape(2, -1)
        # max(a, b) = a + b − min(a, b)
        return cls(mix[:count] + (highs + highs.T).sum(axis=1), lows + lows.T - highs - highs.T)

    def bum(self, x: np.ndarray) -> np.ndarray:
        """That of the OWA whose capacity is this one's average over the coalitions of each size."""
        count = len(self.singles)
        best = np.arange(count, -1, -1)
        average = best / count * (self.singles.sum() + (best - 1) / (count - 1) * self.pairs.sum() / 2)
        return np.interp(x, np.linspace(0, 1, count + 1), 1 - average)

    def row_weights(self, marks: np.ndarray) -> np.ndarray:
        """A pair's coefficient goes to its lower mark. A gap passes its weight on to the marks that fill it."""
        full, gaps = filled(marks), np.isnan(marks)
        lower = [(1 + np.sign(full - mark)) / 2 @ own for mark, own in zip(full.T[:, :, None], self.pairs, strict=True)]
        weights = self.singles + np.transpose(lower)
        passed = (weights * gaps).sum(axis=1) / np.maximum((~gaps).sum(axis=1), 1)
        return (weights + passed[:, None]) * ~gaps

    def capacity(self, members: np.ndarray) -> np.ndarray:
        return members @ self.singles + ((members @ self.pairs) * members).sum(axis=1) / 2

    def importance(self) -> np.ndarray:
        return np.maximum(self.singles + self.pairs.sum(axis=1) / 2, 0.0)

    def interactions(self) -> np.ndarray:
        return self.pairs

    def dual(self) -> "Choquet":
        return Choquet(self.singles + self.pairs.sum(axis=1), -self.pairs)


Operator = WeightedOWA | Choquet


def as_heading(name: Name) -> str:
    return TITLES[name][0].upper() + TITLES[name][1:]


def competing(rows: int, count: int) -> list[Name]:
    """The operators that a table of this size allows."""
    small = count <= limits.CHOQUET_CRITERIA and rows * count**2 <= limits.CHOQUET_CELLS
    return [name for name in TITLES if small or name != "choquet"]


def operator_of(name: Name, values: Values, count: int) -> Operator:
    """The operator of `count` criteria that the blocks "weights" and, for a weighted OWA, "shares" stand for."""
    weights = _normalised(values["weights"])
    if name == "choquet":
        return Choquet.of(weights)
    if name == "mean":
        return WeightedOWA(weights, np.array([0.0, 1.0]))
    return WeightedOWA(_normalised(values["shares"] if name == "wowa" else np.ones(count)), control_points(weights))


def reweighed(name: Name, values: Values, weights: np.ndarray) -> Values:
    """The blocks with other shares, or for a Choquet integral other importances. Ranks and pairs keep their part."""
    slope, count = values["weights"].sum(), len(weights)
    if name != "choquet":
        return values | ({"weights": slope * weights} if name == "mean" else {"shares": weights})
    # Each criterion gets a factor on all that it is part of, by iterative proportional fitting. With a trace of weight
    # on its own, it can outgrow a partner that it only ever counted with.
    first, second = np.tile(np.triu_indices(count, 1), 2)
    singles, pairs = np.split(_normalised(values["weights"]), [count])
    singles, both, factors = singles + LEAST_SHARE, np.zeros((count, count)), np.ones(count)
    np.add.at(both, (np.r_[first, second], np.r_[second, first]), np.tile(pairs / 2, 2))
    for _ in range(_MOST_FITTINGS):
        reached = factors * (singles + both @ factors)
        if np.abs(reached - weights).max() < 1e-6:
            break
        factors *= np.sqrt(weights / np.maximum(reached, 1e-300))
    return values | {"weights": slope * _normalised(np.r_[singles * factors, pairs * factors[first] * factors[second]])}


def rank_weights(operator: Operator, count: int) -> np.ndarray:
    """The weight of each rank, from the lowest mark."""
    return np.maximum(np.diff(operator.bum(np.linspace(0, 1, count + 1))), 0.0)


def orness(operator: Operator, count: int) -> float:
    return float(rank_weights(operator, count) @ np.linspace(0, 1, count))


def mobius(operator: Operator, count: int) -> dict[tuple[int, ...], float]:
    """The Möbius coefficients m, for which v(A) is the sum of m(B) over all B within A. Smaller sets come first."""
    if isinstance(operator, Choquet):
        pairs = [(pair, operator.pairs[pair]) for pair in combinations(range(count), 2)]
        return dict([*(((i,), single) for i, single in enumerate(operator.singles)), *pairs])
    if len(operator.heights) == 2:
        return {(i,): share for i, share in enumerate(operator.shares)}
    table = operator.capacity(_all_coalitions(count)).reshape((2,) * count)
    for axis in range(count):
        table = np.diff(table, axis=axis, prepend=0.0)
    sets = (chosen for size in range(1, count + 1) for chosen in combinations(range(count), size))
    return {chosen: table[tuple(int(i in chosen) for i in range(count))] for chosen in sets}


def filled(marks: np.ndarray) -> np.ndarray:
    """With each gap replaced by the mean of its row's marks, or by 0 if it has none."""
    gaps = np.isnan(marks)
    if not gaps.any():
        return marks
    return np.where(gaps, (np.nansum(marks, axis=1) / np.maximum((~gaps).sum(axis=1), 1))[:, None], marks)


def with_gap_marks(marks: np.ndarray, gap_marks: dict[int, float]) -> np.ndarray:
    """With the gaps of some criteria replaced by the mark that they stand for."""
    if not gap_marks:
        return marks
    return np.where(np.isnan(marks), [gap_marks.get(i, np.nan) for i in range(marks.shape[1])], marks)


def _normalised(weights: np.ndarray) -> np.ndarray:
    return (weights + 1e-300) / (weights + 1e-300).sum()


def _all_coalitions(count: int) -> np.ndarray:
    return np.indices((2,) * count).reshape(count, -1).T.astype(float)


@cache
def _coalitions(count: int) -> tuple[np.ndarray, np.ndarray]:
    """Coalitions and their chances, where every size is equally likely. Shapley's averages are over these."""
    if count <= _MOST_LISTED:
        members = _all_coalitions(count)
        return members, 1 / ((count + 1) * comb(count, members.sum(axis=1)))
    sizes = np.arange(count + 1).repeat(2**_MOST_LISTED // (count + 1))
    members = np.random.default_rng(0).permuted(np.arange(count) < sizes[:, None], axis=1)
    return members.astype(float), np.full(len(members), 1 / len(members))
