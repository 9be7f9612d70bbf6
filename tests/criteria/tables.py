"""Marks with a known truth. The operators are written out here, apart from the code that is to find them."""

from functools import cache
from itertools import combinations, permutations

import numpy as np
import pandas as pd

from ltacore import CriteriaRegressor

NAMES = list("abcde")


def choquet(marks, capacity):
    """By the definition: each step up from one mark to the next counts by the capacity of those still above."""
    values = []
    for row in np.asarray(marks):
        order = np.argsort(row)
        steps = np.diff(row[order], prepend=0.0)
        values.append(sum(step * capacity(frozenset(order[rank:])) for rank, step in enumerate(steps)))
    return np.array(values)


def shapley(capacity, count=5):
    found = np.zeros(count)
    for order in permutations(range(count)):
        for place, criterion in enumerate(order):
            found[criterion] += capacity(frozenset(order[: place + 1])) - capacity(frozenset(order[:place]))
    return found / found.sum()


def truth(operator, rng):
    """A capacity of five criteria, and its parameters."""
    shares = rng.dirichlet(np.full(5, 3.0)) if operator != "owa" else np.full(5, 0.2)
    ranks = rng.dirichlet(np.ones(5)) if operator != "mean" else np.full(5, 0.2)
    if operator != "choquet":
        heights = np.r_[0, ranks.cumsum()]

        def capacity(chosen):
            return 1 - np.interp(1 - shares[list(chosen)].sum(), np.linspace(0, 1, 6), heights)

        return capacity, np.r_[shares, ranks]
    pairs = list(combinations(range(5), 2))
    chosen, sizes = rng.choice(len(pairs), 3, replace=False), 0.6 * rng.dirichlet(np.full(3, 4.0))
    mixed = [(set(pairs[k]), size, rng.random() < 0.5) for k, size in zip(chosen, sizes, strict=True)]

    def capacity(chosen):
        together = sum(size * (pair <= chosen if low else bool(pair & chosen)) for pair, size, low in mixed)
        return 0.4 * shares[list(chosen)].sum() + together

    singles = [capacity({i}) for i in range(5)]
    return capacity, np.r_[singles, [capacity({i, j}) - singles[i] - singles[j] for i, j in pairs]]


def parameters(model):
    """In the form of `truth`."""
    if model.operator_ == "choquet":
        return model.mobius()["coefficient"].to_numpy()
    return np.r_[model.shares_, model.rank_weights_]


def marked(operator, seed, rows=400, noise=0.05):
    """Uniform marks, their outcomes, and the true capacity and parameters."""
    rng = np.random.default_rng(seed)
    capacity, true = truth(operator, rng)
    marks = pd.DataFrame(rng.random((rows, 5)), columns=NAMES)
    return marks, choquet(marks, capacity) + noise * rng.standard_normal(rows), capacity, true


def rounded_mean(seed, rows=400):
    """Seven whole marks that agree more or less, and their rounded mean."""
    rng = np.random.default_rng(seed)
    quality = rng.uniform(1.5, 4.5, (rows, 1)) if seed % 2 else rng.integers(2, 5, (rows, 1))
    marks = np.clip((quality + rng.normal(0, rng.uniform(0.5, 1.5), (rows, 7))).round(), 1, 5)
    return pd.DataFrame(marks, columns=list("abcdefg")), marks.mean(axis=1).round()


AWKWARD = ['=1+1 "a"', "b#", "c'; --", "größe", "e"]
EXPORTS = [("mean", "number"), ("owa", "stars"), ("wowa", "capped"), ("choquet", "words")]


@cache
def exported(operator, outcome):
    """A model with context and a code for a gap, and new rows that have ties, gaps, an empty row and a far mark."""
    rng = np.random.default_rng(0)
    marks = pd.DataFrame(rng.integers(1, 6, (150, 5)).astype(float), columns=AWKWARD)
    context = pd.DataFrame({"shop": rng.choice(["x*", "y's"], 150), "year": rng.uniform(0, 9, 150)})
    y = choquet(marks, truth(operator, rng)[0]) + 0.3 * (context["shop"] == "x*") + 0.05 * context["year"]
    y = (y + rng.normal(0, 0.2, 150)).to_numpy()
    marks = 6 - marks if outcome == "stars" else marks  # so that one outcome falls as the marks rise
    words = pd.cut(y, [-9, 2.8, 3.8, 9], labels=["poor", "fair", "good"])
    y = {"number": y, "stars": y.round(), "capped": np.minimum(y, 4), "words": words}[outcome]
    model = CriteriaRegressor(operator, response=outcome != "number", missing_codes=[0])
    new = marks.head(12).mask(rng.random((12, 5)) < 0.15)
    new.iloc[1], new.iloc[2, 0], new.iloc[3, 1] = np.nan, 0, 9
    return model.fit(marks, y, context=context), new.join(context.head(12).mask(rng.random((12, 2)) < 0.2))


def low_marks_blank(seed):
    """Marks from 1 to 10 of which half of those up to 4 are missing, the same without gaps, and some noise."""
    rng = np.random.default_rng(seed)
    marks = pd.DataFrame(rng.integers(1, 11, (400, 4)), columns=list("abcd"))
    return marks.mask((marks <= 4) & (rng.random(marks.shape) < 0.5)), marks, rng.normal(0, 0.5, 400)
