"""The default fit's chains: against NumPyro's NUTS on the same model, and from seed to seed."""

import os
import subprocess
import time
import warnings
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from ltacore import DataWarning, read_data, verdict
from ltacore.bags.container import as_bags
from ltacore.bags.latent import LatentOWA
from ltacore.bags.operator_prior import OperatorPrior
from ltacore.core.mixing import effective_draws
from ltacore.studies.ensembles import SETS, load_ensembles
from ltacore.studies.examples import EXAMPLES
from ltacore.studies.simulate import simulate_owa
from ltacore.workflow.fitting import estimator_for, row_arguments
from tests.benchmarks.figure import Figure

SEEDS = range(5)
TARGETS = {
    "starch": "fitness",
    "biomass": "fitness",
    "grassland": "yield",
    "bacteria": "response",
    "butyrate": "function",
    "butyrate-batches": "Butyrate",
    "chocolate": "rating",
    "microbes": "fitness",
}


def run(data):
    warnings.simplefilter("ignore", DataWarning)
    yield from against_nuts()
    yield from examples()
    yield from ensembles()
    if data:
        yield from hockey(data)
        yield from tables(data)


def nuts(bags, y, model):
    """The peer's draws on the standardised outcome, and its processor time with and without compiling."""
    response, prior = model.state.response, OperatorPrior(model.state.basis)
    given = {name: getattr(prior, name) for name in ("log_weights", "precisions", "waves", "tilts")}
    given |= {"members": as_bags(bags).members.reshape(len(y), -1), "y": (y - response.centre) / response.unit}
    with TemporaryDirectory() as folder:
        np.savez(Path(folder) / "problem.npz", least_noise=response.least_noise, **given)
        command = ["uv", "run", "--quiet", "--no-project", "--isolated", "--with", "numpyro", "python"]
        script = Path(__file__).resolve().with_name("numpyro_peer.py")
        options = {"cwd": folder, "env": os.environ | {"OPENBLAS_NUM_THREADS": "1"}}
        subprocess.run([*command, script, "problem.npz", "results.npz"], check=True, **options)
        with np.load(Path(folder) / "results.npz") as results:
            return results["orness"], response.centre + response.unit * results["levels"], results["seconds"]


def against_nuts():
    truth = simulate_owa(0.1, 0)
    bags, y = truth.bags[:500], truth.y[:500]
    LatentOWA(draws=10).fit(bags, y)  # loads the compiled sampler
    start = time.process_time()
    models = [LatentOWA(random_state=seed).fit(bags, y) for seed in range(5)]
    seconds, ours = (time.process_time() - start) / 5, [model.diagnostics_["effective_draws"] for model in models]
    yield Figure("Effective draws of the orness, the least of five seeds", min(ours), 200, detail=f"{seconds:.1f} s")
    model = models[0]
    assert model.state.straight, "the peer's model is straight"
    orness, levels, their_seconds = nuts(bags, y, model)
    theirs = effective_draws(orness[:, :, None])[0]
    for which, spent, target in zip(("", ", without its compilation"), their_seconds, (100, None), strict=True):
        detail = f"{np.mean(ours) / seconds:.0f} against {theirs:.0f} in {spent:.0f} s"
        ratio = np.mean(ours) / seconds / (theirs / spent)
        yield Figure(f"Effective draws a processor second / NUTS's{which}", ratio, target, detail=detail)

    # A mean's Monte Carlo error is sd / √draws, and that of a 5% quantile is 2.1 times as large.
    error = np.sqrt(1 / ours[0] + 1 / theirs) * np.array([1, 2.1, 2.1])
    found, peer = [model.orness(10), *model.orness_interval(10)], [orness.mean(), *np.quantile(orness, [0.05, 0.95])]
    gaps, detail = np.abs(np.subtract(found, peer)) / (orness.std() * error), f"{np.round([found, peer], 3).tolist()}"
    yield Figure("Orness and its interval: largest gap, in Monte Carlo errors", gaps.max(), None, 2.5, detail)
    levels = levels.reshape(-1, levels.shape[-1])
    found = np.column_stack([model.scores_, model.score_intervals()])
    peer = np.column_stack([levels.mean(axis=0), *np.quantile(levels, [0.05, 0.95], axis=0)])
    gaps = (found - peer) / (levels.std(axis=0)[:, None] * error)
    yield Figure("Scores and their intervals: root mean square of the same", np.sqrt(np.mean(gaps**2)), None, 1.5)


def across_seeds(name, make, X, y, must_settle=False, **rows):
    """How far the ends of the orness interval move where it is not called rough. It returns the verdicts."""
    models = [make(random_state=seed).fit(X, y, **rows) for seed in SEEDS]
    ends = np.array([model.orness_interval(model.state.sizes.usual) for model in models])
    verdicts = [verdict(model) for model in models]
    firm = np.array([model.diagnostics_.get("orness_settled", True) for model in models])
    moved = np.ptp(ends[firm], axis=0).max() / np.diff(ends).mean() if firm.any() else 0.0
    leans = [found.claims["lean"] for found in verdicts]
    detail = f"{(~firm).sum()} of {len(models)} rough; {ends.mean(axis=0).round(3)}; {dict(Counter(leans))}"
    yield Figure(f"{name}: the ends' range / the interval's width", moved, at_most=0.25, detail=detail)
    if must_settle and not firm.all():
        yield Figure(f"{name}: share that is rough", 1 - firm.mean(), at_most=0)
    if {"weaker", "stronger"} <= set(leans):
        yield Figure(f"{name}: opposite claims", 1, at_most=0)
    return verdicts


def examples():
    truth = simulate_owa(0.1, 0)
    yield from across_seeds("The simulation", LatentOWA, truth.bags[:500], truth.y[:500], True)
    for name, example in EXAMPLES.items():
        if example.family in ("bags", "matches") and example.file.suffix == ".csv":
            table = read_data(example.file, **example.roles)
            settings = {"properties": pd.read_csv(example.properties, index_col=0)} if example.properties else {}

            def make(table=table, settings=settings, **seed):
                return estimator_for(table)(**settings, **seed)

            yield from across_seeds(name, make, table.X, table.outcomes, True, **row_arguments(table))


def ensembles():
    claimed = []
    for name in ("digits", *SETS):
        verdicts = yield from across_seeds(name, LatentOWA, *load_ensembles(name))
        claimed.append([bool(found.claims["lean"] or found.claims["ranks"]) for found in verdicts])
    counts = np.sum(claimed, axis=0)
    yield Figure("Of the 18 ensembles, with a claim on the operator: the worst seed", counts.min(), 14, detail=counts)


def hockey(data):
    table = pd.read_csv(data / "matches" / "hockey-goals.csv", nrows=3660)
    yield from across_seeds("Hockey's home sides", LatentOWA, table["home"].str.split("|"), table["homegoal"])


def tables(data):
    for name, target in TARGETS.items():
        table = read_data(data / "bags" / f"{name}.csv", target)
        rows = np.random.default_rng(0).permutation(len(table.y))[:4000]
        yield from across_seeds(name, LatentOWA, table.X.take(rows), table.y[rows])
