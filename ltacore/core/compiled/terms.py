"""η and its gradient. `bags/terms.py`, `bags/pairs.py` and `matches/terms.py` are its twin in NumPy."""

from typing import NamedTuple

import numpy as np

from ltacore.core.compiled.algebra import add, add_product, add_transposed, fill
from ltacore.core.compiled.elementary import exp
from ltacore.core.compiled.jit import kernel
from ltacore.core.compiled.owa import Ranked, owa, owa_gradient
from ltacore.core.flat import ABSENT, Aggregation, Pairs, Sparse


class Terms(NamedTuple):
    """A sum of terms, with room for what each leaves for its gradient."""

    linear: Sparse  # a row for each value, and a column for each row of the table
    aggregation: Aggregation
    pairs: Pairs
    ranked: Ranked
    free: np.ndarray  # each holder's score before it is clipped
    by_bag: np.ndarray
    bag_gains: np.ndarray
    by_pairs: np.ndarray
    pair_gains: np.ndarray

    @classmethod
    def of(cls, linear: Sparse, aggregation: Aggregation, pairs: Pairs) -> "Terms":
        rooms = aggregation.low, aggregation.rows, aggregation.rows, pairs.log_size, pairs.log_size
        ranked = Ranked.room_for(aggregation.ranking, len(aggregation.rows))
        return cls(linear, aggregation, pairs, ranked, *(np.zeros(len(each)) for each in rooms))


@kernel
def predictor(terms: Terms, values: np.ndarray, eta: np.ndarray) -> None:
    bags, pairs, scores = terms.aggregation, terms.pairs, terms.ranked.scores
    for room in (eta, terms.free, terms.by_pairs):
        fill(room, 0.0)
    add_transposed(terms.linear, values, eta)
    add_product(bags.scores, values, terms.free)
    for holder in range(len(scores)):
        scores[holder] = min(max(terms.free[holder], bags.low[holder]), bags.high[holder])
    for holder in range(len(bags.effects)):
        scores[holder] += values[bags.effects[holder]]
    owa(bags.ranking, values[bags.increments :], values, terms.ranked, terms.by_bag)
    _with_gains(bags.log_size, values[bags.alpha], terms.bag_gains, terms.by_bag)
    for bag in range(len(bags.rows)):
        eta[bags.rows[bag]] += bags.signs[bag] * terms.by_bag[bag]
    if pairs.effects != ABSENT:
        add_product(pairs.columns, values[pairs.effects :], terms.by_pairs)
        _with_gains(pairs.log_size, pairs.lowest + pairs.span * values[pairs.power], terms.pair_gains, terms.by_pairs)
        add(eta, 1.0, terms.by_pairs)


@kernel
def predictor_gradient(terms: Terms, by_eta: np.ndarray, by_value: np.ndarray) -> None:
    """Add that of Σ by_eta × η, at the values that `predictor` last had. It uses up what that has left."""
    bags, pairs, by_scores = terms.aggregation, terms.pairs, terms.ranked.scores
    add_product(terms.linear, by_eta, by_value)
    by_alpha = 0.0
    for bag in range(len(bags.rows)):
        factor = bags.signs[bag] * by_eta[bags.rows[bag]]
        by_alpha += factor * terms.by_bag[bag] * bags.log_size[bag]
        terms.by_bag[bag] = factor * terms.bag_gains[bag]
    by_value[bags.alpha] += by_alpha
    by_increments = by_value[bags.increments : bags.increments + bags.ranking.table.shape[1]]
    owa_gradient(bags.ranking, terms.ranked, terms.by_bag, by_increments, by_value)
    for holder in range(len(bags.effects)):
        by_value[bags.effects[holder]] += by_scores[holder]
    for holder in range(len(by_scores)):
        by_scores[holder] *= bags.low[holder] < terms.free[holder] < bags.high[holder]
    add_transposed(bags.scores, by_scores, by_value)
    if pairs.effects != ABSENT:
        by_power = 0.0
        for row in range(len(by_eta)):
            by_power += by_eta[row] * terms.by_pairs[row] * pairs.log_size[row]
            terms.by_pairs[row] = by_eta[row] * terms.pair_gains[row]
        by_value[pairs.power] += pairs.span * by_power
        add_transposed(pairs.columns, terms.by_pairs, by_value[pairs.effects :])


@kernel
def _with_gains(log_size: np.ndarray, power: float, gains: np.ndarray, by_bag: np.ndarray) -> None:
    """Multiply each bag's number by (n/n̄)^power."""
    for bag in range(len(by_bag)):
        gains[bag] = exp(power * log_size[bag])
        by_bag[bag] *= gains[bag]
