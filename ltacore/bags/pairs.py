"""Pair effects: what two members add to a bag, or cost it, by being in it together. With the shares p,

pairs = (n/n̄)^β · Σ_(i<j) θ_ij · (m p_i) (m p_j),   β ≤ 2

m is the usual number of members, so θ_ij is the pair's effect where each has one place in a usual bag. With β = 0 this
is Scheffé's quadratic mixture model, in which a pair is diluted by the others. With β = 2 a pair adds the same to a
bag of any size. The block "pair power" runs from 0 at the lowest β to 1 at the highest.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ltacore.bags.container import Bags
from ltacore.core import flat
from ltacore.core.priors import RandomEffects
from ltacore.core.terms import Jacobian, Values, flattened, scale_rows

_HIGHEST_POWER = 2.0
_ENTRIES_AT_ONCE = 2_000_000
_USUAL_SPREAD = 0.1  # of the outcome's standard deviation: the scale of τ's half-Cauchy prior
# Degrees of freedom. So few let one large effect stand among many that are 0, and one member carry many.
_PAIR_TAIL, _MEMBER_TAIL = 3.0, 2.0
_FEWEST_PARTNERS = 4  # fewer pairs say next to nothing about a member's own scale


@dataclass(frozen=True)
class Pairs:
    """The pairs that have an effect of their own. All others count as 0."""

    first: np.ndarray  # positions among the model's names
    second: np.ndarray
    counts: np.ndarray  # the different training bags that held both
    places: float  # m
    looked_at: int  # the pairs that were seen, of which these were kept
    lowest_power: float  # of β

    def __len__(self) -> int:
        return len(self.first)

    def portions(self, bags: Bags, positions: np.ndarray | None = None, names: int = 0) -> sparse.csc_array:
        """m p: one row a bag. `positions` says where the bags' names stand among the model's, or −1."""
        members = bags.members if positions is None else positions[bags.members]
        known = members >= 0
        entries = self.places * bags.shares[known], (bags.owners[known], members[known])
        return sparse.csc_array(entries, shape=(len(bags), names or len(bags.names)))

    def columns(self, portions: sparse.csc_array) -> sparse.csr_array:
        """(m p_i) (m p_j): one row a bag and one column a pair."""
        held = np.diff(portions.indptr)
        batches = (held[self.first] + held[self.second]).cumsum() // _ENTRIES_AT_ONCE
        parts = np.split(np.arange(len(self)), np.flatnonzero(np.diff(batches)) + 1)
        return sparse.hstack([portions[:, self.first[p]] * portions[:, self.second[p]] for p in parts]).tocsr()

    def others(self, bags: Bags, columns: sparse.csr_array) -> np.ndarray:
        """For each bag, the length that its row would have over the pairs that have no column."""
        squares = (self.places * bags.shares) ** 2
        every = (
            np.bincount(bags.owners, squares, len(bags)) ** 2 - np.bincount(bags.owners, squares**2, len(bags))
        ) / 2
        return np.sqrt(np.maximum(every - columns.power(2).sum(axis=1), 0.0))

    def power(self, values: Values) -> np.ndarray:
        """β."""
        return self.lowest_power + (_HIGHEST_POWER - self.lowest_power) * values["pair power"]

    def with_all(self, effects: np.ndarray, held: np.ndarray) -> np.ndarray:
        """For each name, its effects with the members of a bag added up. `held` marks those among all names."""
        ends = (self.first, self.second), (self.second, self.first)
        return np.add(*(np.bincount(own, effects * held[other], len(held)) for own, other in ends))

    def between(self, effects: np.ndarray, rows: np.ndarray, columns: np.ndarray, names: int) -> np.ndarray:
        """The effects between two sets of members, as a matrix. The position −1 is a member without pairs."""
        # Members outside a set go to a spare last row or column.
        row, column = np.full((2, names + 1), -1)
        row[rows], column[columns] = np.arange(len(rows)), np.arange(len(columns))
        matrix = np.zeros((len(rows) + 1, len(columns) + 1))
        matrix[row[self.first], column[self.second]] = matrix[row[self.second], column[self.first]] = effects
        return matrix[:-1, :-1]


@dataclass(frozen=True)
class Synergy:
    """The term, from the blocks "pairs" and "pair power"."""

    pairs: Pairs
    columns: sparse.csr_array
    log_size: np.ndarray  # ln(n/n̄) of each bag

    @cached_property
    def transposed(self) -> sparse.csc_array:
        """Kept, because making it takes longer than a product with it."""
        return self.columns.T

    @cached_property
    def by_power(self) -> np.ndarray:
        """The derivative of the gain's logarithm in the block "pair power"."""
        return (_HIGHEST_POWER - self.pairs.lowest_power) * self.log_size

    def gain(self, values: Values) -> np.ndarray:
        """(n/n̄)^β."""
        return np.exp(self.pairs.power(values) * self.log_size)

    def at(self, values: Values) -> "SynergyAt":
        gain = self.gain(values)
        return SynergyAt(self, gain, gain * (self.columns @ values["pairs"]))


class SynergyAt(NamedTuple):
    term: Synergy
    gain: np.ndarray
    value: np.ndarray

    def gradient(self, by_row: np.ndarray) -> Values:
        by_power = (by_row * self.value).dot(self.term.by_power)
        return {"pairs": self.term.transposed @ (by_row * self.gain), "pair power": by_power[None]}

    def jacobian(self) -> Jacobian:
        by_power = self.value * self.term.by_power
        return {"pairs": scale_rows(self.term.columns, self.gain), "pair power": by_power[:, None]}


@flattened.register
def _(term: Synergy, places: flat.Places) -> flat.Parts:
    columns, sizes, lowest = flat.Sparse.of(term.columns), flat.numbers(term.log_size), term.pairs.lowest_power
    pairs = flat.Pairs(columns, sizes, places["pairs"], places["pair power"], lowest, _HIGHEST_POWER - lowest)
    return flat.Parts(pairs=pairs)


class PairPrior(RandomEffects):
    """θ_ij ~ Normal(0, τ² a_i a_j λ_ij), where each 1/a and each 1/λ has a gamma prior with a mean of 1.

    τ shrinks all pairs together. The a let a few members carry most interactions, and λ lets a single pair stand out.
    """

    def __init__(self, pairs: Pairs) -> None:
        super().__init__(_USUAL_SPREAD)
        self._pairs = pairs

    def flattened(self) -> flat.Prior:
        ends = np.concatenate([self._pairs.first, self._pairs.second])
        partners = sparse.csr_array((np.ones(len(ends)), (ends, np.arange(len(ends)) % len(self._pairs))))
        partners = flat.Sparse.of(partners[np.bincount(ends) >= _FEWEST_PARTNERS])
        prior = flat.PairPrior(partners, _PAIR_TAIL, _MEMBER_TAIL)
        return super().flattened()._replace(kind=flat.PAIR_EFFECTS, pairs=prior)
