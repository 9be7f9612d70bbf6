"""The OWA paper's baseline."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse.linalg import lsqr

from ltacore.bags import choosing, diagnostics
from ltacore.bags.fit import BagFit
from ltacore.bags.leaderboard import LeaderboardModel
from ltacore.bags.size import Sizes
from ltacore.bags.training import training_rows
from ltacore.core.number import Noise
from ltacore.core.posterior import Posterior
from ltacore.core.splines import Basis


class NormalizedLinear(LeaderboardModel):
    """The normalized linear model (NLM): a bag's outcome is the mean of its members' scores.

    It is fitted by least squares, with no intercept and no penalty. Where the data leave scores open, it takes
    those closest to the mean outcome.
    """

    kind = "bags"
    best_bags = choosing.best_bags
    swaps = choosing.swaps

    def fit(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None, *, context: Any = None, groups: Any = None
    ) -> "NormalizedLinear":
        """It takes `context` and `groups` as the other models do, but has no terms for them."""
        rows = training_rows(X, y, sample_weight)
        bags, outcomes, weights = rows.bags, rows.y, rows.weights
        root, centre = np.sqrt(weights), np.average(outcomes, weights=weights)
        shares = bags.matrix().multiply((root / bags.totals)[:, None]).tocsr()
        centred, stop, _, misfit = lsqr(shares, root * (outcomes - centre), atol=1e-12, btol=1e-12, iter_lim=10_000)[:4]
        values = {"increments": [1.0], "intercept": [centre], "scores": centred, "typical": [centred.mean()]}
        values |= {"score spread": [0.0], "noise": Noise.normal(misfit / np.sqrt(len(bags)))}
        converged = stop != 7  # SciPy's code for having run out of iterations
        self._state = BagFit(
            basis=Basis.even(1, 2),
            names=bags.names.tolist(),
            counts=np.bincount(bags.members),
            sizes=Sizes.of(bags, weights),
            point=Posterior.of([values]),
            draws=None,
            settings={},
            warnings=[*diagnostics.convergence(converged), *diagnostics.score_warnings(bags)],
            converged=converged,
        )
        return self

    def _summaries(self) -> dict[str, pd.DataFrame]:
        return {title: sheet for title, sheet in super()._summaries().items() if title.startswith("Scores")}
