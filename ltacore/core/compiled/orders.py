"""The loss of the orders of contests, and its gradient. Its twin in NumPy is `core/orders.py`."""

import math

import numpy as np

from ltacore.core.compiled.elementary import exp, log
from ltacore.core.compiled.jit import kernel
from ltacore.core.flat import ABSENT, Orders

_FURTHEST = 150.0  # as in the twin


@kernel
def orders_loss(
    orders: Orders, values: np.ndarray, eta: np.ndarray, by_value: np.ndarray, room: np.ndarray, wanted: bool
) -> float:
    """With one exponential a side and, without a tail, one division a pair."""
    gap = math.exp(values[orders.gaps]) if orders.gaps != ABSENT else 0.0
    margin, strengths, slopes = math.exp(min(gap / 2, _FURTHEST)), room[0], room[1]
    total = by_half_gap = draws = 0.0
    sign = -1.0 if orders.tail < 0 else 1.0
    for contest in range(len(orders.weights)):
        start, weight = np.int64(orders.starts[contest]), orders.weights[contest]
        rows = orders.rows[start : orders.starts[contest + 1]]
        for side in range(len(rows)):
            strengths[side] = exp(min(max(sign * (eta[rows[side]] - eta[rows[0]]), -_FURTHEST), _FURTHEST))
            slopes[side] = 0.0
        placed = orders.unplaced[contest] - start
        if orders.tail:
            total += weight * _picks(orders.below[start : start + placed], start, room, len(rows), wanted)
        for side in range(0 if orders.tail else placed):
            first, below = orders.ties[start + side] - start, orders.below[start + side] - start
            misfit, upsets = _against(strengths[below : len(rows)], margin / strengths[side], slopes[below:], wanted)
            total, by_half_gap = total + weight * misfit, by_half_gap + weight * upsets
            slopes[side] -= upsets
            if below - first > 1:
                # A draw is not losing, for both. The side's own place in the run is taken out again.
                odds = 1 / (margin * strengths[side])
                misfit, upsets = _against(strengths[first:below], odds, slopes[first:], wanted)
                total += weight * (misfit - math.log1p(1 / margin))
                by_half_gap -= weight * (upsets - 1 / (1 + margin))
                slopes[side] -= upsets
                draws += weight * (below - first - 1) / 2
        for side in range(len(rows)):
            eta[rows[side]] = sign * weight * slopes[side]
    if orders.gaps != ABSENT:
        total -= draws * math.log(-math.expm1(-gap))
        by_value[orders.gaps] += gap * (by_half_gap / 2 - draws / math.expm1(gap))
    return total


@kernel
def _picks(below: np.ndarray, start: int, room: np.ndarray, sides: int, wanted: bool) -> float:
    """Each placed side is picked before those from its position in `below` on."""
    strengths, slopes, from_here, pulls = room[0], room[1], room[2], room[3]
    misfit = rivals = pull = 0.0
    for side in range(sides - 1, -1, -1):
        rivals += strengths[side]
        from_here[side], pulls[side] = rivals, 0.0
    for side in range(sides):
        pull += pulls[side]
        slopes[side] = strengths[side] * pull
        first = below[side] - start if side < len(below) else sides
        if first < sides:
            inverse = 1 / (strengths[side] + from_here[first])
            pulls[first] += inverse
            slopes[side] -= from_here[first] * inverse
            misfit -= log(strengths[side] * inverse) if wanted else 0.0
    return misfit


@kernel
def _against(strengths: np.ndarray, factor: float, slopes: np.ndarray, wanted: bool) -> tuple[float, float]:
    """Each of these had the odds strength × factor of an upset, and none came. The loss, and the upsets expected."""
    misfit = upsets = 0.0
    for other in range(len(strengths)):
        odds = strengths[other] * factor
        chance = odds / (1 + odds)
        upsets += chance
        slopes[other] += chance
    if wanted:
        for other in range(len(strengths)):
            misfit += log(1 + strengths[other] * factor)
    return misfit, upsets
