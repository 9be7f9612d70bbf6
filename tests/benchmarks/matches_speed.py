"""The match model's speed and memory on 100,000 matches of 5 against 5 from 5,000 players, in processor time."""

import time

import numpy as np
from scipy.special import expit

from ltacore import MatchOWA
from tests.benchmarks.figure import Figure, peak_bytes
from tests.benchmarks.matches_accuracy import trueskill


def processor_time(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def run(data):
    rng = np.random.default_rng(0)
    scores, weights = rng.standard_normal(5000), np.array([1.2, 0.7, 0.5, 0.3, 0.3])
    members = np.array([rng.choice(5000, 10, replace=False) for _ in range(100_000)]).reshape(-1, 2, 5)

    def lead():
        return np.sort(scores[members]) @ weights @ [1, -1]

    y = (rng.random(len(members)) < expit(lead())) * 1.0
    matches = np.char.add("p", members.astype(str)).tolist()
    one_pass = min(processor_time(lambda: np.sort(scores[members.reshape(-1, 5)], axis=1) @ weights) for _ in range(20))

    # Each match costs it the same, so a tenth of the pass is timed.
    theirs = 10 * trueskill(matches[:10_000], y[:10_000], [])[1]
    quick = processor_time(lambda: MatchOWA(gamma=1e-4).fit(matches, y))
    detail = f"{quick:.1f} s against {theirs:.0f} s"
    yield Figure("The quick fit / one pass of trueskill", quick / theirs, at_most=0.1, detail=detail)
    model, seconds = MatchOWA(), []
    peak = peak_bytes(lambda: seconds.append(processor_time(lambda: model.fit(matches, y))))
    detail = f"{seconds[0]:.0f} s; orness {model.orness(5):.3f}, truly 0.317; converged: {model.converged_}"
    yield Figure("The default: NumPy passes", seconds[0] / one_pass, at_most=6000, detail=detail)
    yield Figure("The default: peak GB", peak / 1e9, at_most=2)
