"""The calibrated mean's speed and memory: against the paper's solver, against least squares, and by size."""

import os
import subprocess
import sys
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from ltacore import CalibratedMean, CriteriaRegressor, DataWarning
from ltacore.studies.simulate import simulate_plagiarism
from tests.benchmarks.figure import Figure, peak_bytes, timed
from tests.measures.tables import curved

RELEASE = "c1639f2"
WIDEST = """
import time, numpy as np
from ltacore import CalibratedMean
rng = np.random.default_rng(0)
X = rng.random((1000, 200))
y = X ** rng.uniform(0.3, 3, 200) @ rng.exponential(size=200) + rng.standard_normal(1000)
start = time.process_time()
model = CalibratedMean().fit(X, y)
fitted = time.process_time()
model.weight_intervals()
print(fitted - start, time.process_time() - fitted)
"""


def run(data):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DataWarning)
        yield from solvers()
        yield from slider()
        yield from scale()
        yield from levels()
        yield from widest()


def solvers():
    """Both solvers share the pass over the rows. A warm start leaves it out, and so times the solvers alone."""
    X, y = simulate_plagiarism(24_500, 0)
    for what, warm_start in (("solver alone", True), ("whole fit", False)):
        models = [CalibratedMean.paper(solver=solver, warm_start=warm_start) for solver in ("convex", "cma")]
        # Taking turns gives both the same machine.
        turns = [[timed(lambda model=model: model.fit(X, y), 2)[0] for model in models] for _ in range(11)]
        convex, cma = np.median(turns, axis=0)
        detail = f"{convex * 1000:.1f} ms against {cma * 1000:.0f} ms"
        yield Figure(f"24,500 rows: convex speed relative to CMA-ES, {what}", cma / convex, at_least=20, detail=detail)
    convex, cma = (np.sum((model.predict(X) - y) ** 2) + 33 * np.sum(model.weights_**2) for model in models)
    yield Figure("24,500 rows: gap between the two optima", abs(convex - cma), at_most=1e-4, detail=f"of {cma:.2f}")


def slider():
    table = curved(3000, 0.05, 0)
    settings = CalibratedMean().fit(table.X, table.y).settings_
    for warm_start in (False, True):
        model = CalibratedMean(**settings, warm_start=warm_start)
        seconds, _ = timed(lambda model=model: model.fit(table.X, table.y), 20)
        yield Figure(f"3,000 rows: manual fit in ms, warm_start={warm_start}", 1000 * seconds)


def costs(n_rows):
    """Seconds and peak bytes of each task on ten measures."""
    rng = np.random.default_rng(0)
    X = rng.random((n_rows, 10))
    y = (X ** np.geomspace(0.3, 3, 10)).mean(axis=1) + 0.05 * rng.standard_normal(n_rows)
    model = CalibratedMean()
    tasks = {
        "lstsq": lambda: np.linalg.lstsq(X, y),
        "fit": lambda: model.fit(X, y),
        "predict": lambda: model.predict(X),
    }
    return {name: np.array([timed(work, 3)[0], peak_bytes(work)]) for name, work in tasks.items()}


def scale():
    small, large = costs(100_000), costs(1_000_000)
    (seconds, memory), reference = large["fit"], large["lstsq"][0]
    yield Figure("1,000,000 × 10: time relative to lstsq", seconds / reference, at_most=20, detail=f"{seconds:.2f} s")
    yield Figure("1,000,000 × 10: GB above the input", memory / 1e9, at_most=1)
    for task in ("fit", "predict"):
        for what, ratio in zip(("time", "memory"), large[task] / small[task], strict=True):
            yield Figure(f"Ten times the rows: {what} to {task}", ratio, at_most=13)


def levels():
    def seconds(n_rows, in_context):
        rng, count = np.random.default_rng(0), n_rows // 100
        X, codes = pd.DataFrame(rng.random((n_rows, 2)), columns=["a", "b"]), rng.integers(count, size=n_rows)
        y = X["a"] + X["b"] / 2 + rng.normal(0, 0.3, count)[codes] + rng.normal(0, 0.3, n_rows)
        shops = pd.DataFrame({"shop": np.char.add("shop ", codes.astype(str))})
        if in_context:
            return timed(lambda: CriteriaRegressor().fit(X, y, context=shops), 2)[0]
        return timed(lambda: CalibratedMean().fit(X.join(shops), y), 3)[0]

    for what, n_rows, in_context in (("measures, a category", 5000, False), ("criteria, a context", 2000, True)):
        ratio = seconds(10 * n_rows, in_context) / seconds(n_rows, in_context)
        yield Figure(f"Ten times the rows and levels, from {n_rows:,}: {what}", ratio, at_most=13)


def widest():
    """The stated limit of 200 measures, against the first release as this repository's history holds it."""
    root = Path(__file__).parents[2]
    with TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", RELEASE, "ltacore"], cwd=root)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        single = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        before, now = (
            np.array(subprocess.check_output([sys.executable, "-c", WIDEST], cwd=place, env=single).split(), float)
            for place in (folder, root)
        )
    for what, old, new in zip(("fit", "intervals"), before, now, strict=True):
        name, detail = f"1,000 × 200: speed relative to the release, {what}", f"{new:.1f} s against {old:.1f} s"
        yield Figure(name, old / new, at_least=5, detail=detail)
