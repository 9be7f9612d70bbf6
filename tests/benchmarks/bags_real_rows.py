"""Whether the verdict survives real rows: the simulated test bed, spoiled in turn, and two real tables."""

import warnings

import numpy as np
import pandas as pd
from scipy.stats import binomtest
from sklearn.metrics import r2_score

from ltacore import DataWarning, LatentOWA, read_data, verdict
from ltacore.bags.container import as_bags
from ltacore.evaluation import baselines, features
from ltacore.evaluation.folds import make_folds
from ltacore.evaluation.rows import Rows
from tests.bags.tables import SPOILERS, UNEVEN_SCORES, many_pairs, spoiled
from tests.benchmarks.figure import Figure

SEEDS = range(40)
MEANS = (*SPOILERS, "five copies", "season shift")
SCALES = ("as it is", "exp", "ceiling", "stars")
COVERED = ("as it is", "one 99,999", "five copies", "season shift")


def run(data):
    warnings.simplefilter("ignore", DataWarning)
    yield from true_means()
    yield from weak_links()
    yield from least_squares_rival()
    yield from uneven_scores()
    yield from beside_many_pairs()
    if data:
        yield from real_tables(data)


def trial(case, seed, link="mean"):
    rows, scores = spoiled(case, seed, link)
    model = LatentOWA().fit(**rows)
    claims, span = verdict(model).claims, model.score_intervals()
    truth = pd.Series(scores)[span.index]
    found = {"lean": claims["lean"], "size": claims["size"], "pairs": bool(claims.get("pairs"))}
    return found | {"covered": truth.between(span["low"], span["high"]).mean(), "settled": model.converged_}


def rate(name, hits, at_least=None, at_most=None, detail=""):
    """A rate misses its target only if a one-sided 5% binomial test says so."""
    hits = np.asarray(hits, bool)
    test = binomtest(int(hits.sum()), len(hits), at_least or at_most, "less" if at_least else "greater")
    detail = f"{hits.sum()} of {len(hits)}, p = {test.pvalue:.2f}{detail}"
    return Figure(name, hits.mean(), at_least, at_most, detail)


def true_means():
    every = []
    for case in MEANS:
        every.append(runs := pd.DataFrame(trial(case, seed) for seed in SEEDS))
        others = f"; unsettled {(~runs['settled']).sum()}, with a pair {runs['pairs'].sum()}"
        yield rate(f"True mean, {case}: a lean is claimed", runs["lean"].notna(), at_most=0.15, detail=others)
        yield rate(f"True mean, {case}: size is claimed", runs["size"], at_most=0.2)
        if case in COVERED:
            yield Figure(f"True mean, {case}: coverage of the scores", runs["covered"].mean(), 0.8, 0.97)
    runs = pd.concat(every)
    yield rate("True mean, over all: a lean is claimed", runs["lean"].notna(), at_most=0.05)
    yield rate("True mean, over all: size is claimed", runs["size"], at_most=0.1)


def weak_links():
    for case in SCALES:
        runs = pd.DataFrame(trial(case, seed, "weak") for seed in SEEDS)
        others = f"; unsettled {(~runs['settled']).sum()}"
        yield rate(f"Weak link, {case}: found", runs["lean"] == "weaker", at_least=0.75, detail=others)


def least_squares_lean(rows):
    """The simple rival: fit a score to each member by least squares, and test whether the outcome also follows the gap
    between a bag's best and worst member. It returns the t statistic, which is negative for a weak link.
    """
    bags, y = as_bags(rows["X"]), np.asarray(rows["y"], float)
    shares = bags.matrix().toarray() / bags.totals[:, None]
    context = pd.get_dummies(rows["context"]).to_numpy(float) if "context" in rows else np.empty((len(y), 0))
    columns = np.hstack([shares, context])
    held = np.where(shares > 0, np.linalg.lstsq(columns, y)[0][: shares.shape[1]], np.nan)
    both = np.column_stack([np.nanmax(held, axis=1) - np.nanmin(held, axis=1), y])
    gap, rest = (both - columns @ np.linalg.lstsq(columns, both)[0]).T
    correlation = np.corrcoef(gap, rest)[0, 1]
    return correlation * np.sqrt((len(y) - np.linalg.matrix_rank(columns) - 1) / (1 - correlation**2))


def least_squares_rival():
    for link, cases in (("mean", MEANS), ("weak", SCALES)):
        t = np.array([[least_squares_lean(spoiled(case, seed, link)[0]) for seed in SEEDS] for case in cases])
        claimed = np.abs(t) > 1.96 if link == "mean" else t < -1.96
        detail = ", ".join(f"{case} {count}" for case, count in zip(cases, claimed.sum(axis=1), strict=True))
        yield Figure(f"Least squares and a t test, link {link}: a lean is claimed", claimed.mean(), detail=detail)


def uneven_scores():
    for case in UNEVEN_SCORES:
        means, weak = (pd.DataFrame(trial(case, seed, link) for seed in SEEDS[:20]) for link in ("mean", "weak"))
        others = f"; unsettled {(~means['settled']).sum()}, scores covered {means['covered'].mean():.2f}"
        yield rate(f"True mean, {case}: a lean is claimed", means["lean"].notna(), at_most=0.2, detail=others)
        yield Figure(f"Weak link, {case}: found", np.mean(weak["lean"] == "weaker"))


def beside_many_pairs():
    models = [LatentOWA().fit(*many_pairs(seed)) for seed in SEEDS[:10]]
    leans = [verdict(model).claims["lean"] is not None for model in models]
    detail = f"; unsettled {sum(not model.converged_ for model in models)}"
    yield rate("True mean, with 435 pairs that act: a lean is claimed", leans, at_most=0.2, detail=detail)


def real_tables(data):
    for name, target, context in (("microbes", "fitness", []), ("butyrate-batches", "Butyrate", ["batch"])):
        table = read_data(data / "bags" / f"{name}.csv", target, context=context, as_category=context)
        rows = Rows.of(table.X, table.y, "number", None, table.context, None, None)
        rows = rows.take(np.random.default_rng(0).permutation(len(rows))[:4000])
        methods = (
            baselines.estimator_method(LatentOWA()),
            lambda train: baselines.tuned_ridge([features.summed], train),
        )
        predicted = np.empty((2, len(rows)))
        for test in make_folds(rows.X, 5, 1):
            train = rows.take(np.delete(np.arange(len(rows)), test))
            predicted[:, test] = [method(train)(rows.take(test)) for method in methods]
        ours, ridge = (r2_score(rows.y, each) for each in predicted)
        yield Figure(
            f"{name}: held-out R² minus ridge on the sum's", ours - ridge, 0, detail=f"{ours:.3f}, {ridge:.3f}"
        )
