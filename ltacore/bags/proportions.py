"""The search for the best proportions.

The prediction has a kink wherever a share crosses a knot of the BUM function, and may have several peaks. So the search
needs no gradient: from the best of many mixtures, it moves ever smaller amounts from one member to another.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ltacore import checks
from ltacore.bags.fit import BagFit
from ltacore.bags.prediction import NewBags
from ltacore.bags.search import as_new_bags, drawn_outcomes
from ltacore.core.posterior import Posterior
from ltacore.errors import InputError, listing, quote

_RANDOM_STARTS, _CLIMBERS = 200, 4
_ROUGH_DRAWS = 16
_ROUGH_STEPS, _FINE_STEPS = (0.2, 0.08, 0.02), (0.03, 0.01)  # under a few draws, and under all
_MOST_MOVES, _MOST_ROUNDS = 90, 12  # of one mixture in a round, and rounds with one step
_DIGITS = 9


def share_bounds(members: pd.Index, bounds: Any) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and the highest share of each member, from one (low, high) for all or a mapping to such."""
    given = bounds if isinstance(bounds, Mapping) else dict.fromkeys(members, bounds) if bounds is not None else {}
    if strangers := [name for name in given if name not in members]:
        raise InputError(f"There are bounds for {listing(strangers)}, but no such member is in the mixture.")
    ends = np.tile([0.0, 1.0], (len(members), 1))
    for name, both in given.items():
        if np.shape(both) != (2,):
            raise InputError(f"The bounds of {quote(name)} must be a pair, such as (0.1, 0.5), not {both!r}.")
        low = checks.real_number(both[0], f"The lowest share of {quote(name)}", 0, 1)
        ends[members.get_loc(name)] = low, checks.real_number(both[1], f"The highest share of {quote(name)}", low, 1)
    least, most = ends.sum(axis=0).round(_DIGITS)
    if not least <= 1 <= most:
        which = f"lowest shares add up to {least:g}" if least > 1 else f"highest shares add up to only {most:g}"
        raise InputError(f"No mixture meets these bounds: the {which}, and shares must add up to 1.")
    return ends[:, 0], ends[:, 1]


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
    starts = _within(np.vstack([order == top, (order <= top) / (top + 1), drawn]), low, high)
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
    return moved.round(_DIGITS).clip(low, high)


def _within(shares: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Each row cut to the bounds. What is then missing from 1, or too much, is spread over the room that is left."""
    shares = (shares / np.maximum(shares.sum(axis=1, keepdims=True), 1e-9)).clip(low, high)
    missing = 1 - shares.sum(axis=1, keepdims=True)
    room = np.where(missing > 0, high - shares, shares - low)
    return (shares + missing * room / np.maximum(room.sum(axis=1, keepdims=True), 1e-12)).round(_DIGITS).clip(low, high)
