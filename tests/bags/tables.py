"""Simulated bags with a known truth, and the OWA written out the slow way."""

from functools import cache

import numpy as np
import pandas as pd

from ltacore import LatentOWA
from ltacore.studies import stories

MIN_LIKE = np.array([0.55, 0.25, 0.15, 0.05])


def slow_owa(scores, amounts, q):
    """Torra's weighted OWA, one member at a time."""
    total, below = 0.0, 0.0
    for score, amount in sorted(zip(scores, amounts, strict=True)):
        above = below + amount / sum(amounts)
        total += score * (q(above) - q(below))
        below = above
    return total


def simulate(seed=0, rows=200, names=15, sizes=(4,), noise=0.0, q=None, value=None):
    """Bags, outcomes and true scores. The outcome is `value(scores)`, or else the OWA of `q`."""
    rng = np.random.default_rng(seed)
    q = q or (lambda x: np.interp(x, np.linspace(0, 1, 5), np.r_[0, MIN_LIKE.cumsum()]))
    value = value or (lambda held: slow_owa(held, [1] * len(held), q))
    scores = {f"m{number:03}": score for number, score in enumerate(rng.random(names))}
    bags = [rng.choice(list(scores), rng.choice(sizes), replace=False).tolist() for _ in range(rows)]
    y = np.array([value([scores[name] for name in bag]) for bag in bags])
    return bags, y + rng.normal(0, noise, rows), scores


def mixed_bags(kind, rng, rows=30):
    """Bags of each kind that the value function has its own path for."""
    amounts = {
        "one size": lambda: np.ones(4),
        "sizes": lambda: np.ones(rng.integers(1, 7)),
        "repeats": lambda: rng.integers(1, 4, rng.integers(1, 5)),
        "large counts": lambda: rng.integers(1, 400, rng.integers(1, 5)),
        "shares": lambda: rng.random(rng.integers(1, 6)),
    }[kind]
    drawn = [amounts() for _ in range(rows)]
    return [dict(zip(rng.choice(list("abcdefghi"), len(a), replace=False).tolist(), a, strict=True)) for a in drawn]


KINDS = ("one size", "sizes", "repeats", "large counts", "shares")


# Scores that are far from normal, each made from standard normal ones.
UNEVEN_SCORES = {
    "one star": lambda scores: np.r_[7.0, scores[1:]],
    "two tiers": lambda scores: 0.3 * scores + 3 * (np.arange(len(scores)) < 3),
    "lognormal scores": np.exp,
    "two duds": lambda scores: 0.7 * scores - 4 * (np.arange(len(scores)) < 2),
}


def bed(seed, link="mean", rows=200, shape=np.asarray, noise=0.2):
    """The test bed: 20 standard normal scores, bags of 2 to 5, and normal noise of 0.2. Also the generator."""
    rng = np.random.default_rng(seed)
    q = {"mean": lambda x: x, "weak": lambda x: 1 - (1 - x) ** 2}[link]
    scores = {f"m{number:02}": score for number, score in enumerate(shape(rng.standard_normal(20)))}
    bags = [rng.choice(list(scores), rng.integers(2, 6), replace=False).tolist() for _ in range(rows)]
    y = np.array([slow_owa([scores[name] for name in bag], [1] * len(bag), q) for bag in bags])
    return bags, y + rng.normal(0, noise, rows), scores, rng


SPOILERS = {
    "as it is": lambda y, rng: y,
    "exp": lambda y, rng: np.exp(y),
    "ceiling": lambda y, rng: np.minimum(y, np.quantile(y, 0.7)),
    "stars": lambda y, rng: np.clip(np.round(4.2 + 1.5 * y), 1, 5),
    "rare yes/no": lambda y, rng: y > np.quantile(y, 0.9),
    "one 99,999": lambda y, rng: np.where(np.arange(len(y)) == 7, 99_999, y),
    "Cauchy noise": lambda y, rng: y + 0.2 * rng.standard_cauchy(len(y)),
    "pure noise": lambda y, rng: rng.standard_normal(len(y)),
}


def spoiled(case, seed, link="mean"):
    """The arguments of `fit` for the test bed as real data would spoil it, and the true scores."""
    if case in UNEVEN_SCORES:
        bags, y, scores, _ = bed(seed, link, shape=UNEVEN_SCORES[case], noise=0.5)
        return {"X": bags, "y": y}, scores
    bags, y, scores, rng = bed(seed, link)
    if case == "five copies":
        return {"X": bags * 5, "y": np.tile(y, 5)}, scores
    if case != "season shift":
        return {"X": bags, "y": SPOILERS[case](y, rng)}, scores
    # Each of four seasons draws its bags from 11 of the members, and shifts their outcomes.
    seasons, shifts, names = np.arange(len(y)) % 4, np.array([-1.2, 0.8, -0.4, 0.8]), list(scores)
    bags = [rng.choice(names[3 * s : 3 * s + 11], len(bag), replace=False).tolist() for bag, s in zip(bags, seasons)]  # noqa: B905
    y = np.array([np.mean([scores[name] for name in bag]) for bag in bags]) + rng.normal(0, 0.2, len(y))
    context = pd.DataFrame({"season": [f"season {s}" for s in seasons]})
    return {"X": bags, "y": y + shifts[seasons], "context": context}, scores


def planted(seed, link="mean", effects=(0.8, -0.8, 0.8)):
    """The test bed, where three pairs of different members add to each bag that holds them. Also those pairs."""
    bags, y, scores, rng = bed(seed, link)
    pairs = [tuple(sorted(pair)) for pair in rng.choice(list(scores), (len(effects), 2), replace=False).tolist()]
    pairs = dict(zip(pairs, effects, strict=True))
    return bags, y + [sum(effect for pair, effect in pairs.items() if set(pair) <= set(bag)) for bag in bags], pairs


def many_pairs(seed, rows=600):
    """A plain mean of 30 members in which all 435 pairs act, as in an ensemble: two of one kind add less."""
    rng = np.random.default_rng(seed)
    scores, kinds = rng.standard_normal(30), rng.standard_normal((30, 3))
    effects = -0.6 * kinds @ kinds.T
    np.fill_diagonal(effects, 0.0)
    bags = [rng.choice(30, rng.integers(3, 9), replace=False) for _ in range(rows)]
    y = np.array([scores[bag].mean() + effects[np.ix_(bag, bag)].mean() for bag in bags])
    return [[f"m{member:02}" for member in bag] for bag in bags], y + rng.normal(0, 0.1, rows)


@cache
def garden():
    """A model of the shipped garden beds, whose pairs are known."""
    table = stories.gardens()
    harvest = table.pop("harvest (kg)")
    return LatentOWA().fit([table.columns[row > 0].tolist() for row in table.to_numpy()], harvest)


IMPORTANCE = {"main": 0.5, "starter": 0.3, "side": 0.2}


def weighted_owa(scores, shares, q):
    order = np.argsort(scores)
    return np.array(scores)[order] @ np.diff(q(np.r_[0, np.array(shares)[order].cumsum() / np.sum(shares)]))


def in_roles(seed, rows=500, names=20, noise=0.2, q=lambda x: x):
    """Bags with one member in each role, their outcomes, and the true scores, which are standard normal."""
    rng = np.random.default_rng(seed)
    scores = pd.Series(rng.standard_normal(names), [f"m{number}" for number in range(names)])
    chosen = [rng.choice(names, 3, replace=False) for _ in range(rows)]
    y = np.array([weighted_owa(scores.to_numpy()[cast], list(IMPORTANCE.values()), q) for cast in chosen])
    bags = [dict(zip(IMPORTANCE, scores.index[cast], strict=True)) for cast in chosen]
    return bags, y + noise * rng.standard_normal(rows), scores
