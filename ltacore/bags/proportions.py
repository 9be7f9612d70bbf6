"""The search for the best proportions.

The prediction has a kink wherever a share crosses a knot of the BUM function, and may have several peaks. So the search
needs no gradient: from the best of many mixtures, it moves ever smaller amounts from one member to another.
"""

import numpy as np

from ltacore.bags.fit import BagFit
from ltacore.bags.prediction import NewBags
from ltacore.bags.search import as_new_bags, drawn_outcomes
from ltacore.bags.shares import DIGITS, within
from ltacore.core.posterior import Posterior

_RANDOM_STARTS, _CLIMBERS = 200, 4
_ROUGH_DRAWS = 16
_ROUGH_STEPS, _FINE_STEPS = (0.2, 0.08, 0.02), (0.03, 0.01)  # under a few draws, and under all
_MOST_MOVES, _MOST_ROUNDS = 90, 12  # of one mixture in a round, and rounds with one step


def mixtures(fit: BagFit, members: np.ndarray, shares: np.ndarray) -> NewBags:
    """One bag for each row of shares."""
    return as_new_bags(fit, [members.tolist()] * len(shares), shares.ravel() * fit.sizes.total)


def best_shares(fit: BagFit, members: np.ndarray, low: np.ndarray, high: np.ndarray, lowest: bool) -> np.ndarray:
    rng, count = np.random.default_rng(0), len(members)

    def values(shares: np.ndarray, draws: Posterior) -> np.ndarray:
        return (-1 if lowest else 1) * drawn_outcomes(mixtures(fit, members, shares), draws).mean(axis=0)

    def climb(points: np.ndarray, steps: tuple[float, ...], draws: Posterior) -> np.ndarray:
        for step in steps:
            for _ in range(_MOST_ROUNDS):
                options = [_moved(point, step, low, high, rng) for point in points]
                found = np.split(values(np.vstack(options), draws), np.cumsum([len(each) for each in options])[:-1])
                winners = [each.round(12).argmax() for each in found]
                points = np.array([each[winner] for each, winner in zip(options, winners, strict=True)])
                if not any(winners):
                    break
        return points

    # Pure members, equal shares of the top scorers, and random mixtures that hold a few members each.
    order = np.argsort(fit.estimate.mean("scores")[members] * (1 if lowest else -1)).argsort()
    top = np.arange(min(count, _MOST_MOVES))[:, None]
    drawn = rng.multinomial(50, rng.dirichlet(np.full(count, min(3 / count, 1.0)), _RANDOM_STARTS))
    starts = within(np.vstack([order == top, (order <= top) / (top + 1), drawn]), low, high)
    starts, few = np.unique(starts, axis=0), fit.estimate.thinned(_ROUGH_DRAWS)
    peaks = climb(starts[np.argsort(-values(starts, few))[:_CLIMBERS]], _ROUGH_STEPS, few)
    finalists = np.vstack([peaks, starts])
    return climb(finalists[[values(finalists, fit.estimate).argmax()]], _FINE_STEPS, fit.estimate)[0]


def _moved(point: np.ndarray, step: float, low: np.ndarray, high: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The point itself, and then the points where one member has given a step to another, or what its bound allows."""
    givers, takers = (each.ravel() for each in np.meshgrid(np.flatnonzero(point > low), np.flatnonzero(point < high)))
    # Moves among the members that are in the mixture come first.
    order = np.argsort(rng.random(len(givers)) + (point[takers] == 0) / 2)
    order = order[givers[order] != takers[order]][:_MOST_MOVES]
    givers, takers, rows = givers[order], takers[order], 1 + np.arange(len(order))
    amounts = np.minimum(step, np.minimum((point - low)[givers], (high - point)[takers]))
    moved = np.tile(point, (1 + len(order), 1))
    moved[rows, givers] -= amounts
    moved[rows, takers] += amounts
    return moved.round(DIGITS).clip(low, high)
