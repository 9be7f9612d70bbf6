"""The calibrated mean's accuracy: against pyGAM, in its intervals, and with a learned generator."""

import os
import subprocess
import time
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.special import boxcox
from scipy.stats import gmean
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import RepeatedKFold

from ltacore import CalibratedMean, DataWarning
from tests.benchmarks.figure import Figure
from tests.measures.tables import CURVES, WEIGHTS, curved, skewed, true_curve

SEEDS = range(30)

# Each file's target, and its first and last measure.
REAL = {
    "video-quality.csv": ("MOS", "psnr_score", "vmaf_score"),
    "auto-mpg.csv": ("mpg", "cylinders", "year"),
    "esl.tsv": ("target", "in1", "in4"),
    "lounges.csv": ("overall_rating", "comfort_rating", "staff_service_rating"),
}


def run(data):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DataWarning)  # held-out rows reach beyond the trained range
        yield from coverage()
        yield from generators()
        yield from small_skewed_tables()
        if data is not None:
            yield from real_tables(data / "measures")


def rmse(predicted, observed):
    return np.sqrt(np.mean((np.asarray(predicted) - observed) ** 2))


def pygam(splits):
    """pyGAM's predictions for each (X, y, new X), and the processor time of its fits."""
    with TemporaryDirectory() as folder:
        np.savez(Path(folder) / "splits.npz", *(np.asarray(part, float) for split in splits for part in split))
        command = ["uv", "run", "--no-project", "--isolated", "--with", "pygam==0.12.0", "python"]
        script = Path(__file__).resolve().with_name("pygam_peer.py")
        # Idle threads would count as its processor time.
        options = {"cwd": folder, "env": os.environ | {"OPENBLAS_NUM_THREADS": "1"}, "stdout": subprocess.PIPE}
        subprocess.run([*command, script, "splits.npz", "results.npz"], check=True, **options)
        with np.load(Path(folder) / "results.npz") as results:
            each = range(len(splits))
            return [results[f"predictions_{i}"] for i in each], sum(results[f"seconds_{i}"] for i in each)


def default(splits):
    """The same for the default model."""
    start = time.process_time()
    models = [CalibratedMean().fit(X, y) for X, y, _ in splits]
    seconds = time.process_time() - start
    return [model.predict(new) for model, (_, _, new) in zip(models, splits, strict=True)], seconds


def real_tables(folder):
    errors, speeds = {}, {}
    for name, (target, first, last) in REAL.items():
        table = pd.read_csv(folder / name, sep="\t" if name.endswith(".tsv") else ",")
        table = table.loc[:, first:last].join(table[target]).dropna()
        X, y = table.drop(columns=target).to_numpy(), table[target].to_numpy()
        folds = list(RepeatedKFold(n_splits=5, n_repeats=2, random_state=1).split(X))
        splits = [(X[train], y[train], X[test]) for train, test in folds]
        observed = np.concatenate([y[test] for _, test in folds])
        (ours, our_seconds), (theirs, their_seconds) = default(splits), pygam(splits)
        errors[name] = rmse(np.concatenate(ours), observed) / rmse(np.concatenate(theirs), observed)
        speeds[name] = their_seconds / our_seconds
    for title, ratios, bound in (("RMSE", errors, {"at_most": 1}), ("speed", speeds, {"at_least": 20})):
        detail = ", ".join(f"{name} {ratio:.3f}" for name, ratio in ratios.items())
        yield Figure(f"Real tables: {title} relative to pyGAM", gmean(list(ratios.values())), detail=detail, **bound)


def small_skewed_tables():
    tables = [(skewed(200, seed), skewed(2000, 1000 + seed)) for seed in SEEDS]
    splits = [(train.X, train.y, test.X) for train, test in tables]
    linear = [LinearRegression().fit(X, y).predict(new) for X, y, new in splits]
    ours, linear, theirs = (
        np.array([rmse(each, test.y) for each, (_, test) in zip(predictions, tables, strict=True)])
        for predictions in (default(splits)[0], linear, pygam(splits)[0])
    )
    yield Figure("200 skewed rows: RMSE relative to linear regression", gmean(ours / linear), at_most=0.9)
    detail = f"median {np.median(ours / theirs):.3f}"
    yield Figure("200 skewed rows: RMSE relative to pyGAM", gmean(ours / theirs), at_most=1, detail=detail)


def covered(limits, truth):
    return np.mean((limits["low"] <= truth) & (truth <= limits["high"]))


def coverage():
    cases = [(200, 0.05, 1), (1000, 0.1, 1), (5000, 0.03, 1), (1000, 0.03, 0)]
    for n_rows, noise, power in cases:
        shares = []
        for seed in SEEDS:
            train, test = curved(n_rows, noise, seed, power), curved(500, noise, 1000 + seed, power)
            model = CalibratedMean(generator="arithmetic" if power else "power").fit(train.X, train.y)
            curves = {name: model.curve(name) for name in CURVES}
            # A weight is a measure's share of the whole effect over its trained range.
            pooled = [boxcox(true_curve(name, train.X[name]), power) for name in CURVES]
            effects = WEIGHTS * np.ptp(pooled, axis=1)
            shares.append(
                {
                    "curves": np.mean([covered(band, true_curve(name, band["x"])) for name, band in curves.items()]),
                    "weights": covered(model.weight_intervals(), effects / effects.sum()),
                    "expected outcomes": covered(model.predict_intervals(test.X, noise=False), test.clean),
                    "new outcomes": covered(model.predict_intervals(test.X), test.y),
                }
            )
        case = f"{n_rows:,} rows, σ = {noise}{'' if power else ', learned power'}"
        for what, share in pd.DataFrame(shares).mean().items():
            yield Figure(f"90% intervals, {case}: {what}", share, at_least=0.8, at_most=0.97)


def generators():
    errors, powers, holds = [], [], []
    for seed in SEEDS:
        train, test = curved(1000, 0.03, seed, power=0), curved(2000, 0.0, 1000 + seed, power=0)
        kinds = ("arithmetic", "power", "spline")
        models = {kind: CalibratedMean(generator=kind).fit(train.X, train.y) for kind in kinds}
        errors.append({kind: rmse(model.predict(test.X), test.clean) for kind, model in models.items()})
        low, high = models["power"].power_interval()
        powers.append(models["power"].power_)
        holds.append(low <= 0 <= high)
    table = pd.DataFrame(errors)
    for kind in ("power", "spline"):
        ratio = gmean(table[kind] / table["arithmetic"])
        yield Figure(f"Geometric truth: error of a learned {kind} relative to arithmetic", ratio, at_most=0.5)
    yield Figure("Geometric truth: mean learned power (the truth is 0)", np.mean(powers))
    yield Figure("Geometric truth: share of 90% intervals that hold the power", np.mean(holds))
