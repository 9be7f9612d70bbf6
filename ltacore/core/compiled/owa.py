"""Every bag's OWA and its gradient. `bags/ranking.py` and `bags/roles.py` are its twin in NumPy.

No bag is sorted. The holders are, once, and then each in turn takes the next rank in all of its bags.
"""

import math
from typing import NamedTuple

import numpy as np

from ltacore.core.compiled.algebra import add, dot, fill
from ltacore.core.compiled.jit import scalar_kernel
from ltacore.core.flat import Ranking, positions

_PARTS = 4


class Ranked(NamedTuple):
    """What a pass over the bags leaves for the gradient."""

    scores: np.ndarray  # of each holder
    order: np.ndarray
    table: np.ndarray  # the weights of the slots, or q's coefficients
    by_table: np.ndarray  # in several parts, since each addition to one number must wait for the last
    slots: np.ndarray  # of each entry: its slot, or the piece of q on which its share ends
    next_slots: np.ndarray  # of each bag
    entries: np.ndarray  # with unequal amounts, in the columns below
    bags: np.ndarray

    @classmethod
    def room_for(cls, ranking: Ranking, bags: int) -> "Ranked":
        holders, entries, rows = len(ranking.starts) - 1, len(ranking.bags), len(ranking.table)
        return cls(
            np.zeros(holders),
            positions(np.arange(holders)),
            np.zeros(rows),
            np.zeros(rows * _PARTS),
            positions(np.zeros(entries)),
            positions(np.zeros(bags)),
            np.zeros(len(ranking.amounts), _ENTRY),
            np.zeros(bags * (len(ranking.amounts) > 0), _BAG),
        )


# Summed by parts, an OWA is the highest score − Σ q(the share reached) × the step to the next score. A *pull* is the
# derivative of one such product in the share reached.
_ENTRY = np.dtype([(name, float) for name in ("share", "reached", "weight", "earlier_pulls")])
_BAG = np.dtype([(name, float) for name in ("total", "reached", "height", "slope", "score", "pulls", "moments")])


@scalar_kernel
def owa(ranking: Ranking, increments: np.ndarray, values: np.ndarray, ranked: Ranked, owas: np.ndarray) -> None:
    """From `ranked.scores`."""
    _sort(ranked.order, ranked.scores)
    for row in range(len(ranked.table)):
        ranked.table[row] = dot(ranking.table[row], increments)
    fill(owas, 0.0)
    if len(ranking.amounts):
        _by_shares(ranking, values, ranked, owas)
        return
    for bag in range(len(owas)):
        ranked.next_slots[bag] = ranking.first_slots[bag]
    for holder in ranked.order:
        score = ranked.scores[holder]
        for entry in range(np.uint64(ranking.starts[holder]), np.uint64(ranking.starts[holder + 1])):
            bag = ranking.bags[entry]
            slot = ranked.slots[entry] = ranked.next_slots[bag]
            ranked.next_slots[bag] = slot + 1
            owas[bag] += ranked.table[slot] * score


@scalar_kernel
def owa_gradient(
    ranking: Ranking, ranked: Ranked, by_bag: np.ndarray, by_increments: np.ndarray, by_value: np.ndarray
) -> None:
    """Of Σ by_bag × OWA. It replaces `ranked.scores` by the derivatives in them, and adds to the two others."""
    fill(ranked.by_table, 0.0)
    if len(ranking.amounts):
        _shares_gradient(ranking, ranked, by_bag, by_value)
    else:
        for holder in range(len(ranked.scores)):
            score, by_score = ranked.scores[holder], 0.0
            for entry in range(np.uint64(ranking.starts[holder]), np.uint64(ranking.starts[holder + 1])):
                slot, factor = ranked.slots[entry], by_bag[ranking.bags[entry]]
                by_score += factor * ranked.table[slot]
                ranked.by_table[slot * np.uint64(_PARTS) + entry % np.uint64(_PARTS)] += factor * score
            ranked.scores[holder] = by_score
    for row in range(len(ranked.table)):
        total = 0.0
        for part in range(_PARTS):
            total += ranked.by_table[row * _PARTS + part]
        add(by_increments, total, ranking.table[row])


@scalar_kernel
def _sort(order: np.ndarray, scores: np.ndarray) -> None:
    """Shell's sort, which gains from the order of the last step. Ties go by position, so the result does not."""
    gap = len(order) // 8 + 1
    while gap:
        for i in range(gap, len(order)):
            holder, j = order[i], i
            while j >= gap and (scores[order[j - gap]], order[j - gap]) > (scores[holder], holder):
                order[j] = order[j - gap]
                j -= gap
            order[j] = holder
        gap = (gap + 1) // 3


@scalar_kernel
def _by_shares(ranking: Ranking, values: np.ndarray, ranked: Ranked, owas: np.ndarray) -> None:
    pieces = len(ranking.breaks) - 1
    terms = len(ranked.table) // pieces
    for bag in ranked.bags:
        bag.total = bag.reached = bag.height = bag.slope = bag.score = bag.pulls = bag.moments = 0.0
    for holder in range(len(ranked.scores)):
        importance = math.exp(values[ranking.roles[holder]]) if len(ranking.roles) else 1.0
        for j in range(np.uint64(ranking.starts[holder]), np.uint64(ranking.starts[holder + 1])):
            ranked.entries[j].share = ranking.amounts[j] * importance
            ranked.bags[ranking.bags[j]].total += ranked.entries[j].share
    for holder in ranked.order:
        score = ranked.scores[holder]
        for j in range(np.uint64(ranking.starts[holder]), np.uint64(ranking.starts[holder + 1])):
            entry, bag = ranked.entries[j], ranked.bags[ranking.bags[j]]
            pull = bag.slope * (score - bag.score)
            bag.pulls += pull
            bag.moments += pull * bag.reached
            entry.share /= bag.total
            reached = bag.reached + entry.share
            piece = ranked.slots[j] = _piece(ranking.breaks, reached)
            height, slope, along = 0.0, 0.0, reached - ranking.breaks[piece]
            for power in range(terms - 1, -1, -1):
                slope = slope * along + height
                height = height * along + ranked.table[piece * terms + power]
            entry.reached, entry.weight, entry.earlier_pulls = reached, height - bag.height, bag.pulls
            bag.reached, bag.height, bag.slope, bag.score = reached, height, slope, score
            owas[ranking.bags[j]] += entry.weight * score


@scalar_kernel
def _piece(breaks: np.ndarray, x: float) -> int:
    """The breaks are about evenly spaced, so a guess is near."""
    last = len(breaks) - 2
    piece = int(x * (last + 1)) if 0 <= x < 1 else last
    while piece > 0 and x < breaks[piece]:
        piece -= 1
    while piece < last and x >= breaks[piece + 1]:
        piece += 1
    return piece


@scalar_kernel
def _shares_gradient(ranking: Ranking, ranked: Ranked, by_bag: np.ndarray, by_value: np.ndarray) -> None:
    """From the highest score down, so that each bag knows the step to its next score."""
    terms = len(ranked.table) // (len(ranking.breaks) - 1)
    for bag in ranked.bags:
        bag.score = 0.0
    for holder in ranked.order[::-1]:
        score, by_score, by_role = ranked.scores[holder], 0.0, 0.0
        for j in range(np.uint64(ranking.starts[holder]), np.uint64(ranking.starts[holder + 1])):
            entry, bag, factor = ranked.entries[j], ranked.bags[ranking.bags[j]], by_bag[ranking.bags[j]]
            by_score += factor * entry.weight
            by_role += factor * entry.share * (bag.moments - bag.pulls + entry.earlier_pulls)
            by_term, along = factor * (score - bag.score), entry.reached - ranking.breaks[ranked.slots[j]]
            for power in range(terms):
                ranked.by_table[(ranked.slots[j] * terms + power) * _PARTS] += by_term
                by_term *= along
            bag.score = score
        ranked.scores[holder] = by_score
        if len(ranking.roles):
            by_value[ranking.roles[holder]] += by_role
