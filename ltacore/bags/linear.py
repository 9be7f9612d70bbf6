"""The OWA paper's baseline."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse.linalg import lsqr

from ltacore.bags import diagnostics
from ltacore.bags.fit import BagFit, Draws, Noise
from ltacore.bags.scored import ScoredModel, training_bags
from ltacore.bags.size import Sizes
from ltacore.core.splines import Basis


class NormalizedLinear(ScoredModel):
    """The normalized linear model (NLM): a bag's outcome is the mean of its members' scores.

    It is fitted by least squares, with no intercept and no penalty. Where the data leave scores open, it takes
    those closest to the mean outcome.
    """

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> "NormalizedLinear":
        bags, outcomes, weights = training_bags(X, y, sample_weight)
        root, centre = np.sqrt(weights), np.average(outcomes, weights=weights)
        shares = bags.matrix().multiply((root / bags.totals)[:, None]).tocsr()
        centred, stop, _, misfit = lsqr(shares, root * (outcomes - centre), atol=1e-12, btol=1e-12, iter_lim=10_000)[:4]
        scores, sizes = centre + centred[None], Sizes.of(bags, weights)
        converged = stop != 7  # SciPy's code for having run out of iterations
        self._state = BagFit(
            basis=Basis.even(1, 2),
            names=bags.names.tolist(),
            counts=np.bincount(bags.members),
            sizes=sizes,
            point=Draws.plain(np.ones((1, 1)), scores, scores.mean(axis=1), sizes),
            draws=None,
            noise=Noise(float(misfit / np.sqrt(len(bags)))),
            properties=[],
            settings={},
            warnings=[*diagnostics.convergence(converged), *diagnostics.score_warnings(bags)],
            converged=converged,
        )
        return self
