"""How far a ranking holds: under draws of the model, under other weights, and between two rows."""

from collections.abc import Callable, Iterable
from itertools import permutations, product
from math import factorial

import numpy as np
import pandas as pd

from ltacore.core.posterior import interval

_MOST_CORNERS, _FEWEST_CORNERS, _RANKED_CELLS = 1024, 32, 5_000_000
_RIVALS = 10  # of the leader, that each get the weights that suit them best
_MOST_ORDERS = 120


def ranks_of(scores: np.ndarray, lower_is_better: bool) -> np.ndarray:
    """1 is the best. Equal scores share the better rank, whatever rounding did to them, and no score has no rank."""
    return pd.Series(scores).round(11).rank(method="min", ascending=lower_is_better).to_numpy()


def rank_band(drawn: Iterable[np.ndarray], lower_is_better: bool, level: float) -> pd.DataFrame:
    """From each draw's scores: the `low` and the `high` end of each rank, and the `chance_best`."""
    ranks = np.array([ranks_of(scores, lower_is_better).astype(np.float32) for scores in drawn])
    (low, high), first = interval(ranks, level, independent=True), ranks == 1
    best = (1 / first.sum(axis=1)) @ first / len(ranks)
    return pd.DataFrame({"low": np.floor(low), "high": np.ceil(high), "chance_best": best + 0 * low})


def rank_ranges(
    scores: Callable[[np.ndarray], np.ndarray], weights: np.ndarray, amount: float, lower_is_better: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's best and worst rank while each weight may be up to `amount` of itself higher or lower.

    Two rows of a weighted mean that change places anywhere do so where every weight is at an end. All those corners are
    tried if they are few, and otherwise a sample, with the ones that most favour the leader's rivals.
    """
    own, count, rng = scores(weights), len(weights), np.random.default_rng(0)
    best = worst = ranks_of(own, lower_is_better)
    room, leaders = (
        np.clip(_RANKED_CELLS // max(len(own), 1), _FEWEST_CORNERS, _MOST_CORNERS),
        np.argsort(best)[: _RIVALS + 1],
    )
    if 2**count <= room:
        corners = np.array(list(product((-1, 1), repeat=count)))
    else:
        gains = np.transpose([(scores(weights * (1 + 1e-4 * one)) - own)[leaders] for one in np.eye(count)])
        favouring = np.sign(np.nan_to_num(gains[1:] - gains[0])) * (-1 if lower_is_better else 1)
        corners = np.vstack([favouring, rng.choice((-1, 1), (room, count))])
    # A row may need to pass several others at once, which can happen only between the corners.
    for shifts in np.vstack([corners, rng.uniform(-1, 1, (room // 8, count))]):
        if (varied := weights * (1 + amount * shifts)).any():
            ranks = ranks_of(scores(varied), lower_is_better)
            best, worst = np.minimum(best, ranks), np.maximum(worst, ranks)
    return best, worst


def shares_of_a_lead(score: Callable[[np.ndarray], np.ndarray], count: int) -> np.ndarray:
    """What each column adds as one row is turned into another, on average over the orders: its Shapley value.

    `score` takes rows of True, where the column is already turned, and False.
    """
    if factorial(count) <= _MOST_ORDERS:
        orders = np.array(list(permutations(range(count))))
    else:
        orders = np.random.default_rng(0).permuted(np.tile(np.arange(count), (_MOST_ORDERS // 2, 1)), axis=1)
        orders = np.vstack([orders, count - 1 - orders])  # with each its reverse, pairs of columns come out exactly
    turned = orders[:, None, :] < np.arange(count + 1)[:, None]
    steps = np.diff(score(turned.reshape(-1, count)).reshape(len(orders), -1))
    return np.take_along_axis(steps, orders, axis=1)[~np.isnan(steps).any(axis=1)].mean(axis=0)
