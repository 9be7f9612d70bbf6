"""Simulated bags with a known truth, and the OWA written out the slow way."""

import numpy as np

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
