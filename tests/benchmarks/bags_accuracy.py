"""How close the bag models come to a known truth, and how they compare with baselines on real tables."""

import warnings

import numpy as np
import pandas as pd
from scipy.stats import gmean, kendalltau
from sklearn.linear_model import RidgeCV
from sklearn.metrics import r2_score

from ltacore import DataWarning, LatentOWA, NormalizedLinear, OWARegressor, verdict
from ltacore.bags.owa import orness, owa
from ltacore.evaluation.folds import make_folds
from ltacore.reading.reader import read_data
from ltacore.studies.simulate import simulate_owa
from tests.benchmarks.figure import Figure

SEEDS = range(40)
SPLITS = 2
MIN_LIKE = np.exp(-np.arange(10) / 1.5) / np.exp(-np.arange(10) / 1.5).sum()


def run(data):
    warnings.simplefilter("ignore", DataWarning)
    yield from simulation()
    yield from orness_intervals()
    yield from extensions()
    if data:
        yield from ensembles(data)
        yield from tables(data)


def errors(model, truth):
    """Mean absolute errors of the noise-free outcomes of unseen bags, of the scores and of the weights."""
    model.fit(truth.bags[:500], truth.y[:500])
    misses = model.predict(truth.bags[500:]) - truth.clean[500:], model.scores_ - truth.scores
    return [np.abs(miss).mean() for miss in (*misses, model.weights(10) - truth.weights)]


def covers(intervals, truth):
    return np.mean((intervals["low"] <= truth) & (truth <= intervals["high"]))


def simulation():
    for name, model in {"paper()": LatentOWA.paper(), "default": LatentOWA()}.items():
        _, scores, weights = np.mean([errors(model, simulate_owa(0.0, seed)) for seed in SEEDS], axis=0)
        yield Figure(f"σ = 0, {name}: error of the scores", scores, at_most=0.001)
        yield Figure(f"σ = 0, {name}: error of the weights", weights, at_most=0.001)
    for noise, targets in {0.1: (0.77, 0.95, 0.40), 0.3: (0.70, 0.88, 0.36)}.items():
        paper, default, covered = [], [], []
        for truth in (simulate_owa(noise, seed) for seed in SEEDS):
            paper.append(errors(LatentOWA.paper(), truth))
            default.append(errors(model := LatentOWA(), truth))
            low, high = model.orness_interval(10)
            scores = covers(model.score_intervals().loc[truth.scores.index], truth.scores)
            covered.append(
                [scores, covers(model.weight_intervals(10), truth.weights), low <= orness(truth.weights) <= high]
            )
        rows = zip(("outcomes", "scores", "weights"), np.mean(default, 0), np.mean(paper, 0), targets, strict=True)
        for what, ours, theirs, target in rows:
            name = f"σ = {noise}: error of the {what}, default / paper()"
            yield Figure(name, ours / theirs, at_most=target, detail=f"{ours:.3f} / {theirs:.3f}")
        even = np.mean([np.abs(simulate_owa(noise, seed).weights - 0.1).mean() for seed in SEEDS])
        yield Figure(f"σ = {noise}: error of the weights, default / equal weights", np.mean(default, 0)[2] / even)
        for what, share in zip(("scores", "weights", "orness"), np.mean(covered, axis=0), strict=True):
            yield Figure(f"σ = {noise}: coverage of the {what} by 90% intervals", share, 0.8, 0.97)


def orness_intervals():
    for name, weights in {"mean": np.full(10, 0.1), "min-like": MIN_LIKE, "max-like": MIN_LIKE[::-1]}.items():
        found, misses, leans = [], [], []
        for truth in (simulate_owa(0.1, seed, weights) for seed in SEEDS):
            misses.append([errors(model := LatentOWA(), truth)[2], errors(LatentOWA.paper(), truth)[2]])
            found.append(model.orness_interval(10))
            leans.append((verdict(model).claims["lean"], model.converged_))
        ours, paper = np.mean(misses, axis=0)
        detail = f"paper() {paper:.3f}, equal weights {np.abs(weights - 0.1).mean():.3f}"
        yield Figure(f"σ = 0.1, {name}: error of the weights", ours, detail=detail)
        intervals = pd.DataFrame(found, columns=["low", "high"])
        if name == "mean":
            yield Figure("σ = 0.1, true mean: orness interval excludes 0.5", 1 - covers(intervals, 0.5), at_most=0.15)
        else:
            yield Figure(f"σ = 0.1, {name}: coverage of the orness", covers(intervals, orness(weights)), 0.8, 0.97)
            right = sum(lean == ("weaker" if name == "min-like" else "stronger") for lean, _ in leans)
            detail = f"{sum(not settled for _, settled in leans)} unsettled"
            yield Figure(f"σ = 0.1, {name}: runs of 40 in which the lean is claimed", right, 38, detail=detail)


def extensions():
    misses, fits = [], []
    for rng in map(np.random.default_rng, SEEDS):
        weights, marks = rng.dirichlet(np.ones(5)), rng.random((200, 5))
        misses.append(np.abs(OWARegressor(intervals=False).fit(marks, owa(marks, weights)).weights(5) - weights).max())

        table = pd.DataFrame({"a": rng.random(200), "b": rng.normal(size=200), "c": rng.choice(list("xyz"), 200)})
        scores = (0.5 * table["a"] ** 2 - 0.08 * table["b"] + table["c"].map({"x": 0, "y": 0.1, "z": 0.25})).to_numpy()
        seen, unseen = (rng.random((500, 100)).argsort(axis=1)[:, :5] + first for first in (0, 100))
        model = LatentOWA(properties=table).for_folds().fit(seen, owa(scores[seen], weights) + rng.normal(0, 0.01, 500))
        fits.append(r2_score(owa(scores[unseen], weights) + rng.normal(0, 0.01, 500), model.predict(unseen)))
    yield Figure("Given scores, no noise: largest error of a weight", max(misses), at_most=0.005)
    yield Figure("Properties: R² on bags of unseen constituents", np.mean(fits), 0.9, detail=f"worst {min(fits):.3f}")


def ensembles(data):
    parts = {
        "paper()": LatentOWA.paper(),
        "a plain mean with size terms": LatentOWA(pinned_weights="mean", response=False, synergy=False).for_folds(),
        "with the operator": LatentOWA(response=False, synergy=False).for_folds(),
        "with the response curve": LatentOWA(synergy=False).for_folds(),
        "default": LatentOWA().for_folds(),
    }
    ratios, taus = {name: [] for name in parts}, []
    for path in sorted((data / "ensembles").glob("*.csv")):
        table, misses = read_data(path, "accuracy"), []
        for seed in range(SPLITS):
            train, test = np.array_split(np.random.default_rng(seed).permutation(len(table.y)), 2)
            models = NormalizedLinear(), *parts.values()
            predicted = [m.fit(table.X.take(train), table.y[train]).predict(table.X.take(test)) for m in models]
            misses.append(np.abs(np.array(predicted) - table.y[test]).mean(axis=1))
            taus.append(kendalltau(predicted[-1], table.y[test]).statistic)
        linear, *others = np.mean(misses, axis=0)
        for name, miss in zip(ratios, others, strict=True):
            ratios[name].append(miss / linear)
    for name, each in ratios.items():
        target = {"paper()": 0.60, "default": 0.43}.get(name)
        yield Figure(f"Ensemble tables: MAE / the NLM's, {name}", gmean(each), at_most=target)
    yield Figure("Ensemble tables: Kendall's τ of the default", np.mean(taus), at_least=0.75)


def tables(data):
    for name, target in {"butyrate": "function", "bacteria": "response", "chocolate": "rating"}.items():
        table = read_data(data / "bags" / f"{name}.csv", target)
        amounts = table.X.matrix().toarray()
        designs = amounts / amounts.sum(axis=1, keepdims=True), amounts if table.X.whole else amounts > 0
        predicted, model = np.empty((3, len(table.y))), LatentOWA().for_folds()
        for test in make_folds(table.X, 5, 1):
            train = np.setdiff1d(np.arange(len(table.y)), test)
            predicted[0, test] = model.fit(table.X.take(train), table.y[train]).predict(table.X.take(test))
            for row, design in enumerate(designs, start=1):
                predicted[row, test] = (
                    RidgeCV(np.logspace(-3, 3, 25)).fit(design[train], table.y[train]).predict(design[test])
                )
        ours, mean, total = (r2_score(table.y, each) for each in predicted)
        detail = f"{ours:.3f}; ridge on the mean {mean:.3f}, on the sum {total:.3f}"
        yield Figure(f"{name}: held-out R² minus the better ridge's", ours - max(mean, total), -0.01, detail=detail)
