"""Hidden scores in roles: whether the importances come back, and whether they are taken for a lean."""

import numpy as np

from ltacore import LatentOWA, verdict
from tests.bags.tables import IMPORTANCE, in_roles
from tests.benchmarks.figure import Figure

SEEDS = range(30)


def run(data):
    errors, covered, leans, settled, misses = [], [], [], [], []
    for seed in SEEDS:
        bags, y, _ = in_roles(seed, rows=1000)
        model = LatentOWA().fit(bags[:500], y[:500])
        blind = LatentOWA(gamma=0.01, role_importance=False).fit(bags[:500], y[:500])
        true = model.role_importance_.index.map(IMPORTANCE).to_numpy()
        errors.append(np.abs(model.role_importance_ - true).max())
        low, high = model.role_intervals().to_numpy().T
        covered += list((low <= true) & (true <= high))
        leans.append(bool(verdict(model).claims["lean"]))
        settled.append(model.converged_)
        misses.append([np.sqrt(np.mean((each.predict(bags[500:]) - y[500:]) ** 2)) for each in (model, blind)])
    yield Figure("Largest error of an importance", max(errors), at_most=0.05, detail=f"mean {np.mean(errors):.3f}")
    yield Figure("90% intervals cover the importances", np.mean(covered), 0.8, 0.97)
    yield Figure("A lean is claimed of a weighted mean", np.mean(leans), at_most=0.15, detail=f"{sum(settled)} settled")
    own, without = np.mean(misses, axis=0)
    yield Figure("RMSE on fresh bags, with noise of 0.2", own, detail=f"a penalised fit without roles: {without:.3f}")
