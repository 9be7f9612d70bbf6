"""The prior of the pair effects."""

from typing import Any

import numpy as np

from ltacore.bags.pairs import Pairs
from ltacore.core.priors import Normal, RandomEffects

_USUAL_SPREAD = 0.1  # of the outcome's standard deviation: the scale of τ's half-Cauchy prior
# Degrees of freedom. So few let one large effect stand among many that are 0, and one member carry many.
_PAIR_TAIL, _MEMBER_TAIL = 3.0, 2.0
_FEWEST_PARTNERS = 4  # fewer pairs say next to nothing about a member's own scale


class PairPrior(RandomEffects):
    """θ_ij ~ Normal(0, τ² a_i a_j λ_ij), where each 1/a and each 1/λ has a gamma prior with a mean of 1.

    τ shrinks all pairs together. The a let a few members carry most interactions, and λ lets a single pair stand out.
    """

    def __init__(self, pairs: Pairs) -> None:
        super().__init__(len(pairs), _USUAL_SPREAD)
        ends = np.concatenate([pairs.first, pairs.second])
        partners = np.bincount(ends)
        by_member = np.split(ends.argsort(kind="stable") % len(pairs), partners.cumsum()[:-1])
        self._pairs_of = [own for own in by_member if len(own) >= _FEWEST_PARTNERS]
        self._shapes = (_MEMBER_TAIL + partners[partners >= _FEWEST_PARTNERS]) / 2
        self._by_member = np.ones(len(self._pairs_of))  # 1/a
        self._by_members = self._by_pair = np.ones(len(pairs))  # 1/(a_i a_j) and 1/λ

    @property
    def precision(self) -> Any:
        return self._by_members * self._by_pair / self.spread**2

    def energy(self, coordinates: np.ndarray) -> tuple[float, np.ndarray]:
        return Normal.energy(self, coordinates)

    def update(self, coordinates: np.ndarray, rng: np.random.Generator) -> None:
        # Chains hold shallow copies of a prior, so its arrays are replaced and never changed.
        squares, both, each = (coordinates / self.spread) ** 2, self._by_members.copy(), self._by_member.copy()
        self._by_pair = 2 * rng.standard_gamma((_PAIR_TAIL + 1) / 2, len(both)) / (_PAIR_TAIL + squares * both)
        squares *= self._by_pair
        for member, (own, drawn) in enumerate(zip(self._pairs_of, rng.standard_gamma(self._shapes), strict=True)):
            of_partners = both[own] / each[member]
            each[member] = 2 * drawn / (_MEMBER_TAIL + squares[own].dot(of_partners))
            both[own] = of_partners * each[member]
        self._by_member, self._by_members = each, both
        super().update(coordinates * np.sqrt(both * self._by_pair), rng)
