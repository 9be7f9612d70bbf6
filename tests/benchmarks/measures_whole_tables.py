"""Real tables with their gaps and categories: against InterpretML's EBM and monotone gradient boosting."""

import os
import subprocess
import time
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import log_loss, root_mean_squared_error
from threadpoolctl import threadpool_limits

from ltacore import CalibratedMean, DataWarning
from tests.benchmarks.figure import Figure

TARGETS = {"credit": "Status", "houses": "price", "diamonds": "price", "lounges": "overall_rating"}


def run(data):
    if data is None:
        return
    tables = {name: read(data, name) for name in TARGETS}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DataWarning)  # held-out rows reach beyond the trained range
        yield from gap_coverage(tables)
        yield from peers(tables)


def read(data, name, seed=0):
    """The measures, the outcomes and each row's fold."""
    X = pd.read_csv(data / "measures" / f"{name}.csv").dropna(subset=TARGETS[name]).reset_index(drop=True)
    y = X.pop(TARGETS[name])
    y = (y == "good" if name == "credit" else y).to_numpy(float)
    X = X.drop(columns="recommended", errors="ignore")  # a second outcome
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    return X, y, np.random.default_rng(seed).permutation(len(y)) % 5


def error(y, predicted):
    return (log_loss if len(np.unique(y)) == 2 else root_mean_squared_error)(y, predicted)


def held_out(make, X, y, folds):
    """The held-out error of the models that `make` gives for training rows, and the processor time of their fits."""
    predicted, seconds = np.empty(len(y)), 0.0
    for held in (folds == fold for fold in range(5)):
        model = make(X[~held], y[~held])
        start = time.process_time()
        model.fit(X[~held], y[~held])
        seconds += time.process_time() - start
        classifies = isinstance(model, HistGradientBoostingClassifier)
        predicted[held] = model.predict_proba(X[held])[:, 1] if classifies else model.predict(X[held])
    return error(y, predicted), seconds


def ours(X, y):
    return CalibratedMean(new_gaps="typical", intervals=False)


def boosting(X, y, folds):
    """The lower error of two: with each measure's own trend as its direction, and with the directions that we find."""

    def trends(X, y):
        return np.sign(X.select_dtypes("number").corrwith(pd.Series(y, X.index), method="spearman")).astype(int)

    def found(X, y):
        return ours(X, y).fit(X, y).directions_.map({"rising": 1, "falling": -1}).dropna().astype(int)

    kind = HistGradientBoostingClassifier if len(np.unique(y)) == 2 else HistGradientBoostingRegressor
    with threadpool_limits(1):
        return min(
            held_out(lambda X, y, signs=signs: kind(monotonic_cst=signs(X, y).to_dict()), X, y, folds)[0]
            for signs in (trends, found)
        )


def ebm(X, y, folds):
    with TemporaryDirectory() as folder:
        X.assign(target=y, fold=folds).to_csv(Path(folder) / "table.csv", index=False)
        command = ["uv", "run", "--no-project", "--isolated", "--with", "interpret-core==0.7.*", "python"]
        script = Path(__file__).resolve().with_name("ebm_peer.py")
        options = {"cwd": folder, "env": os.environ | {"OPENBLAS_NUM_THREADS": "1"}}
        subprocess.run([*command, script, "table.csv", "results.npz"], check=True, **options)
        with np.load(Path(folder) / "results.npz") as results:
            return error(y, results["predictions"]), float(results["seconds"])


def peers(tables):
    rows = {name: [*held_out(ours, *table), *ebm(*table), boosting(*table)] for name, table in tables.items()}
    found = pd.DataFrame(rows, ["ours", "our seconds", "EBM", "its seconds", "boosting"]).T
    for name, row in found.iterrows():
        detail = f"EBM {row['EBM']:.5g}, monotone boosting {row['boosting']:.5g}, ours {row['ours']:.5g}"
        yield Figure(f"{name}: error relative to EBM", row["ours"] / row["EBM"], at_most=1.02, detail=detail)
    yield Figure("Error relative to EBM", gmean(found["ours"] / found["EBM"]), at_most=0.98)
    yield Figure("Error relative to monotone boosting", gmean(found["ours"] / found["boosting"]), at_most=1)
    speeds = found["its seconds"] / found["our seconds"]
    detail = ", ".join(f"{name} {ratio:.0f}" for name, ratio in speeds.items())
    yield Figure("Speed relative to EBM", gmean(speeds), at_least=20, detail=detail)


def gap_coverage(tables):
    """Yes or no has no interval for a new outcome, so credit is left out."""
    for name in ("houses", "diamonds", "lounges"):
        X, y, folds = tables[name]
        X, inside = X.mask(np.random.default_rng(0).random(X.shape) < 0.2), np.empty(len(y), bool)
        for held in (folds == fold for fold in range(5)):
            band = CalibratedMean().fit(X[~held], y[~held]).predict_intervals(X[held])
            inside[held] = (band["low"] <= y[held]) & (y[held] <= band["high"])
        share = inside[X.isna().any(axis=1)].mean()
        yield Figure(f"{name}, a fifth of the cells missing: 90% intervals", share, at_least=0.85, at_most=0.95)
