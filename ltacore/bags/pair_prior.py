"""The prior of the pair effects."""

import numpy as np
from scipy import sparse

from ltacore.bags.pairs import Pairs
from ltacore.core import flat
from ltacore.core.priors import RandomEffects

_USUAL_SPREAD = 0.1  # of the outcome's standard deviation: the scale of τ's half-Cauchy prior
# Degrees of freedom. So few let one large effect stand among many that are 0, and one member carry many.
_PAIR_TAIL, _MEMBER_TAIL = 3.0, 2.0
_FEWEST_PARTNERS = 4  # fewer pairs say next to nothing about a member's own scale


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
