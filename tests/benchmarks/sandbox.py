"""Whether the rows that `power_analysis` asks for give an 80% chance, in a simulation that shares no code with it."""

import warnings

import numpy as np
from scipy.special import expit

from ltacore import DataWarning, LatentOWA, MatchOWA, power_analysis, verdict
from tests.benchmarks.figure import Figure

RUNS = 40
MEAN, SLIGHT, CLEAR, MAX_LIKE = [1, 1, 1, 1], [4, 3, 2, 2], [8, 4, 2, 1], [1, 2, 4, 8]


def bags(spoil):
    def table(scores, weights, rows, rng):
        members = rng.random((rows, len(scores))).argsort(axis=1)[:, :4]
        return {"X": members, "y": spoil(np.sort(scores[members]) @ weights, rng)}

    return LatentOWA, table


def noise(deviation):
    return lambda worth, rng: worth + rng.normal(0, deviation, len(worth))


def sides(scores, weights, rows, rng, count):
    members = rng.random((rows, len(scores))).argsort(axis=1)[:, : 4 * count].reshape(rows, count, 4)
    return members.tolist(), 2 * np.sort(scores[members]) @ weights


def matches(scores, weights, rows, rng):
    X, worth = sides(scores, weights, rows, rng, 2)
    return {"X": X, "y": 1.0 * (rng.random(rows) < expit(worth @ [1, -1]))}


def heats(scores, weights, rows, rng):
    X, worth = sides(scores, weights, rows, rng, 4)
    return {"X": X, "places": (-worth - rng.standard_normal(worth.shape)).argsort(axis=1).argsort(axis=1)}


# The estimator and its tables, the rows in hand, the operator behind those, and the one that is planted.
CASES = {
    "A slight lean, noise 0.3": (*bags(noise(0.3)), 150, SLIGHT, SLIGHT),
    "The same, planted in a mean's rows": (*bags(noise(0.3)), 150, MEAN, SLIGHT),
    "A clear lean, noise 0.2": (*bags(noise(0.2)), 300, MEAN, CLEAR),
    "Towards the best, noise 0.7": (*bags(noise(0.7)), 200, MEAN, MAX_LIKE),
    "Under a ceiling": (*bags(lambda worth, rng: np.minimum(noise(0.4)(worth, rng), 0.2)), 200, CLEAR, CLEAR),
    "Yes or no": (*bags(lambda worth, rng: rng.random(len(worth)) < expit(3 * worth + 1)), 400, CLEAR, CLEAR),
    "Matches": (MatchOWA, matches, 600, MEAN, CLEAR),
    "Heats of four": (MatchOWA, heats, 100, CLEAR, CLEAR),
}


def run(data):
    warnings.simplefilter("ignore", DataWarning)
    yield from map(case, CASES)


def case(name):
    estimator, table, rows, *operators = CASES[name]
    rng = np.random.default_rng(list(CASES).index(name))
    scores, seen, planted = rng.standard_normal(20), *(np.divide(each, sum(each)) for each in operators)
    analysis = power_analysis(estimator(), truth=planted, **table(scores, seen, rows, rng))
    lean = "weaker" if planted[0] > planted[-1] else "stronger"

    def found(count):
        fits = (estimator().fit(**table(scores, planted, count, rng)) for _ in range(RUNS))
        return np.mean([verdict(model).claims["lean"] == lean for model in fits])

    ours = found(analysis.rows_needed)
    # The simple rival takes the standard error of the fit in hand to fall with the root of the rows.
    error = np.ptp(analysis.world.model.orness_interval(4)) / 3.29
    rival = max(round(rows * (2.8 * error / (analysis.world.orness - 0.5)) ** 2), 8)
    detail = f"{analysis.rows_needed} rows; by the fit's own interval {rival} rows, which give {found(rival):.2f}"
    return Figure(f"{name}: the lean is found", ours, 0.65, 0.95, detail)
