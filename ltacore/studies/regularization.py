"""The mathematics of the lesson on regularization. The scores are given, so that only the operator can overfit."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from ltacore import OWARegressor
from ltacore.bags.owa import owa
from ltacore.studies.lessons import BetaBum

BAG_SIZE, UNSEEN = 20, 2000
TRUTH = BetaBum(0.5, 8.0)
KNOTS = (2, 3, 4, 5, 6, 8, 11, 16, 21)
PULLS = (0.0, 0.01, 0.1, 0.2, 0.5, 1.0, 2.0, 10.0, 100.0)
AMOUNTS = (15, 30, 60, 200)
TABLES = range(1, 11)  # the seeds
_NOISE = 0.02


@dataclass(frozen=True)
class Trial:
    """A fit to the first `n_seen` bags of a simulated table."""

    n_knots: int
    gamma: float
    n_seen: int
    seed: int


@lru_cache(maxsize=len(TABLES))
def simulated(seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The scores and outcomes of the bags that a fit may see, and then of the unseen ones."""
    rng = np.random.default_rng(seed)
    scores = rng.random((max(AMOUNTS) + UNSEEN, BAG_SIZE))
    return scores, rng.normal(owa(scores, TRUTH.weights(BAG_SIZE)), _NOISE)


@lru_cache(maxsize=1024)
def fitted(trial: Trial) -> OWARegressor:
    scores, y = simulated(trial.seed)
    model = OWARegressor(n_knots=trial.n_knots, gamma=trial.gamma, rescale=False, response=False, outcome="number")
    return model.fit(scores[: trial.n_seen].tolist(), y[: trial.n_seen])


def errors(trials: list[Trial]) -> pd.DataFrame:
    """For each fit, the root mean squared error on the `seen` and `unseen` bags, and the `truth`'s on the unseen."""

    def of(trial: Trial) -> dict[str, float]:
        scores, y = simulated(trial.seed)
        fit, truth = ((owa(scores, each.weights(BAG_SIZE)) - y) ** 2 for each in (fitted(trial), TRUTH))
        return {"seen": fit[: trial.n_seen].mean(), "unseen": fit[-UNSEEN:].mean(), "truth": truth[-UNSEEN:].mean()}

    return np.sqrt(pd.DataFrame(map(of, trials)))
