"""The bag models' speed and memory, each as a ratio to a peer in the same run."""

import numpy as np
from scipy.optimize import minimize

from ltacore import LatentOWA
from ltacore.bags.container import as_bags
from ltacore.bags.owa import owa
from ltacore.core.splines import Basis
from ltacore.studies.simulate import simulate_owa
from tests.benchmarks.figure import Figure, peak_bytes, timed

GAMMA = 1e-5


def run(data):
    yield from against_quasi_newton()
    yield from large_table()


def quasi_newton_fit(members, y, exact):
    """The paper's method: L-BFGS-B on a vectorised loss, with SciPy's numerical gradient or the exact one."""
    rises = np.diff(Basis.even(1, 21).rising(np.linspace(0, 1, 11)), axis=0)

    def loss(parameters):
        increments = parameters[100:] / parameters[100:].sum()
        held, weights = parameters[:100][members], rises @ increments
        ranked = np.take_along_axis(members, held.argsort(axis=1), 1) if exact else None
        scores = parameters[ranked] if exact else np.sort(held, axis=1)
        residuals = scores @ weights - y
        value = residuals @ residuals / len(y) + GAMMA * increments @ increments
        if not exact:
            return value
        by_scores = np.bincount(ranked.ravel(), np.outer(residuals, weights).ravel(), 100) * 2 / len(y)
        by_increments = 2 * residuals @ scores @ rises / len(y) + 2 * GAMMA * increments
        return value, np.r_[by_scores, (by_increments - by_increments @ increments) / parameters[100:].sum()]

    start, bounds = np.r_[np.full(100, 0.5), np.full(20, 0.05)], [(0, 1)] * 120
    # SciPy's default cap on evaluations would stop it after some 120 steps, short of convergence.
    return minimize(loss, start, jac=exact, method="L-BFGS-B", bounds=bounds, options={"maxfun": 10**7}).fun


def against_quasi_newton():
    def measure(seed):
        truth = simulate_owa(0.1, seed)
        bags, y = truth.bags[:500], truth.y[:500]
        members = as_bags(bags).members.reshape(-1, 10)
        slow, their_loss = timed(lambda: quasi_newton_fit(members, y, exact=False))
        exact = timed(lambda: quasi_newton_fit(members, y, exact=True), 3)[0]
        paper, model = timed(lambda: LatentOWA.paper().fit(bags, y), 3)
        increments = np.diff(model.bum(model.knots_))
        loss = np.mean((model.predict(bags) - y) ** 2) + GAMMA * increments @ increments
        return slow, exact, paper, loss / their_loss

    rows = np.array([measure(seed) for seed in range(30)])
    slow, exact, paper, loss = rows.mean(axis=0)
    yield Figure("paper(): times faster than finite differences", slow / paper, 100, detail=f"{paper:.3f} s")
    yield Figure("paper(): times faster than L-BFGS-B with the exact gradient", exact / paper)
    detail = f"worst {rows[:, 3].max():.3f}; above 1.01 on {np.sum(rows[:, 3] > 1.01)} of {len(rows)} seeds"
    yield Figure("paper(): loss / that of finite differences", loss, at_most=1.01, detail=detail)


def large_table():
    rng = np.random.default_rng(0)
    scores, weights = rng.random(5000), rng.random(10)
    weights /= weights.sum()
    members = np.array([rng.choice(5000, 10, replace=False) for _ in range(110_000)])
    clean = owa(scores[members], weights)
    y = np.clip(clean + rng.normal(0, 0.05, len(clean)), 0, 1)[:100_000]
    bags, unseen = (np.char.add("c", part.astype(str)).tolist() for part in np.split(members, [100_000]))
    one_pass = timed(lambda: np.sort(scores[members[:100_000]], axis=1) @ weights, 20)[0]
    for name, model, target in (("paper()", LatentOWA.paper(), 500), ("default", LatentOWA(), 1000)):
        seconds = timed(lambda model=model: model.fit(bags, y))[0]
        yield Figure(f"100,000 bags, {name}: passes", seconds / one_pass, at_most=target, detail=f"{seconds:.1f} s")
        yield Figure(
            f"100,000 bags, {name}: peak GB", peak_bytes(lambda model=model: model.fit(bags, y)) / 1e9, at_most=2
        )
    miss = np.abs(model.predict(unseen) - clean[100_000:]).mean()
    yield Figure("100,000 bags, default: noise-free MAE", miss, at_most=0.012)

    for name, work in {
        "fit": lambda n: LatentOWA().fit(bags[:n], y[:n]),
        "predict": lambda n: model.predict(bags[:n]),
    }.items():
        for what, cost in {"time": lambda work: timed(work)[0], "memory": peak_bytes}.items():
            small, large = (cost(lambda n=n, work=work: work(n)) for n in (10_000, 100_000))
            yield Figure(f"Ten times the bags, {name}: {what}", large / small, at_most=13)
