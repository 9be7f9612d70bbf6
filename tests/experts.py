"""Simulated experts, who answer questions about rows with a known worth."""

import numpy as np
import pandas as pd
from scipy.stats import kendalltau

NOISE = 0.2


def of_measures(seed, rows=60, count=5, ignored=0):
    """Monotone curves and flat Dirichlet weights. Returns the table, the worth, the weights and a generator."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.random((rows, count)), [f"row {i}" for i in range(rows)], [f"m{i}" for i in range(count)])
    weights = np.r_[rng.dirichlet(np.ones(count - ignored)), np.zeros(ignored)]
    effects = frame ** np.exp(rng.normal(0, 0.8, count)) * weights
    spans, worth = effects.max() - effects.min(), effects.sum(axis=1)
    return frame, worth / worth.std(), spans / spans.sum(), rng


def of_criteria(seed, both_must_be_good, rows=60):
    rng = np.random.default_rng(seed)
    marks = pd.DataFrame(rng.random((rows, 4)), columns=list("abcd"))
    pair = marks[["a", "b"]].min(axis=1) if both_must_be_good else marks[["a", "b"]].mean(axis=1)
    worth = 0.6 * pair + 0.3 * marks["c"] + 0.1 * marks["d"]
    return marks, worth / worth.std(), rng


def answer(worth, pair, rng):
    first, second = pair
    return [first, second] if worth[first] - worth[second] + rng.logistic(0, NOISE) > 0 else [second, first]


def at_random(worth, count, rng):
    return [answer(worth, worth.index[rng.choice(len(worth), 2, replace=False)], rng) for _ in range(count)]


def interview(model, frame, worth, count, rng, at_once=1, singly=0):
    """Yields the answers so far, each time that the model has been fitted to them. The first come `singly`."""
    answers = []
    while len(answers) < count:
        pairs = model.fit_preferences(frame, answers).next_questions(frame, 1 if len(answers) < singly else at_once)
        yield answers
        answers = [*answers, *(answer(worth, pair, rng) for pair in pairs)]
    model.fit_preferences(frame, answers)
    yield answers


def agreement(scores, worth):
    return kendalltau(scores, worth).statistic
