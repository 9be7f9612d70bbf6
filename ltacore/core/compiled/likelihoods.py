"""The loss of each kind of outcome, and its gradient. Its twin in NumPy is `number.py`, `rounded.py`, `ordered.py`.

Each function replaces η by the loss's derivative in it, and adds the derivatives in the likelihood's own blocks. The
steps within a trajectory need no loss, and spare its logarithms unless it is `wanted`.
"""

import math
from typing import NamedTuple

import numpy as np

from ltacore.core.compiled.algebra import add, copy, dot
from ltacore.core.compiled.elementary import exp, log
from ltacore.core.compiled.jit import inline_kernel, kernel
from ltacore.core.compiled.orders import orders_loss
from ltacore.core.compiled.student import log_cdf, log_peak
from ltacore.core.flat import Curve, Labels, Numbers, Outcomes

_SURE = 40.0  # log-odds beyond which a chance is 0 or 1 to a float
_NUDGE = 1e-5  # of ν, in which the distribution function has no closed derivative
_PIECE = np.dtype([(name, float) for name in ("slope", "height", "by_slope", "by_height")])
_CUT = np.dtype([(name, float) for name in ("cut", "by_cut", "weight")])


class Room(NamedTuple):
    pieces: np.ndarray
    cuts: np.ndarray
    rows: np.ndarray

    @classmethod
    def of(cls, outcomes: Outcomes) -> "Room":
        numbers, cuts = outcomes.numbers, np.zeros(outcomes.labels.classes + 1, _CUT)
        rows = max(len(numbers.low), np.diff(outcomes.orders.starts).max(initial=0))
        return cls(np.zeros(len(numbers.curve.within), _PIECE), cuts, np.zeros((7, rows)))


@kernel
def loss(
    outcomes: Outcomes, values: np.ndarray, eta: np.ndarray, by_value: np.ndarray, room: Room, wanted: bool
) -> float:
    if len(outcomes.orders.rows):
        return orders_loss(outcomes.orders, values, eta, by_value, room.rows, wanted)
    if outcomes.labels.classes:
        return _labels(outcomes.labels, outcomes.weights, values, eta, by_value, room.cuts, wanted)
    return _numbers(outcomes.numbers, outcomes.weights, values, eta, by_value, room, wanted)


@inline_kernel
def _between(low: float, high: float, wanted: bool) -> tuple[float, float, float]:
    """The chances that logistic noise lies below `low` and above `high`, and minus the log of both not doing so."""
    odds_under, odds_over = (
        exp(min(low, _SURE)) if low > -_SURE else 0.0,
        exp(min(-high, _SURE)) if high < _SURE else 0.0,
    )
    misfit = (
        log((1 + odds_under) * (1 + odds_over)) + max(low - _SURE, 0.0) + max(-high - _SURE, 0.0) if wanted else 0.0
    )
    return odds_under / (1 + odds_under), odds_over / (1 + odds_over), misfit


@kernel
def _labels(
    labels: Labels,
    weights: np.ndarray,
    values: np.ndarray,
    eta: np.ndarray,
    by_value: np.ndarray,
    spots: np.ndarray,
    wanted: bool,
) -> float:
    """Label k lies between the cuts of the spots k and k + 1."""
    last, total = labels.classes, 0.0
    spots[0].cut, spots[last].cut = -np.inf, np.inf
    spots[1].cut = -math.exp(values[labels.gaps]) / 2 if labels.centred else 0.0
    for k in range(1, last - 1):
        spots[k + 1].cut = spots[k].cut + math.exp(values[labels.gaps + k - 1])
    for spot in spots:
        spot.by_cut = spot.weight = 0.0
    for row in range(len(eta)):
        lower, upper, weight = spots[labels.codes[row]], spots[labels.codes[row] + 1], weights[row]
        under, over, misfit = _between(lower.cut - eta[row], upper.cut - eta[row], wanted)
        total += weight * misfit
        lower.weight += weight
        lower.by_cut += weight * under
        upper.by_cut -= weight * over
        eta[row] = weight * (over - under)
    later = 0.0  # a gap moves every cutpoint after it
    for k in range(last - 2, 0, -1):
        gap = math.exp(values[labels.gaps + k - 1])
        later += spots[k + 1].by_cut
        total -= spots[k].weight * math.log(-math.expm1(-gap))
        by_value[labels.gaps + k - 1] += gap * (later - spots[k].weight / math.expm1(gap))
    if labels.centred:
        by_value[labels.gaps] += spots[1].cut * (later + spots[1].by_cut)
    return total


@kernel
def _numbers(
    numbers: Numbers,
    weights: np.ndarray,
    values: np.ndarray,
    eta: np.ndarray,
    by_value: np.ndarray,
    room: Room,
    wanted: bool,
) -> float:
    """In several passes, of which the costly ones use vector instructions."""
    noise, curve, least, rows = values[numbers.noise :], numbers.curve, numbers.least_noise, room.rows
    log_scale, per_size, per_level, tail = (
        noise[0],
        noise[1],
        noise[2],
        numbers.least_tail + math.exp(min(noise[3], 30.0)),
    )
    locations, levels, inverses, misfits, influences, by_logs, by_tails = (
        rows[0],
        rows[1],
        rows[2],
        rows[3],
        rows[4],
        rows[5],
        rows[6],
    )
    reach = numbers.reach
    copy(locations, eta)
    if len(room.pieces):
        _bend(curve, values, room.pieces, locations)
    for row in range(len(eta)):
        levels[row] = reach * (1 - 2 / (1 + exp(2 * (eta[row] - numbers.middle) * numbers.steepness)))
        inverses[row] = 1 / (least + exp(log_scale + per_size * numbers.log_size[row] + per_level * levels[row]))
    peak, peak_slope = log_peak(tail)
    for row in range(len(eta)):
        z = (numbers.low[row] - locations[row]) * inverses[row]
        logged, influence = log(1 + z * z / tail) / 2, (tail + 1) * z / (tail + z * z)
        misfits[row], influences[row] = (tail + 1) * logged - peak - log(inverses[row]), influence
        by_logs[row], by_tails[row] = 1 - influence * z, logged - influence * z / (2 * tail) - peak_slope
    for row in numbers.spans:
        low, high = (
            (numbers.low[row] - locations[row]) * inverses[row],
            (numbers.high[row] - locations[row]) * inverses[row],
        )
        fit = _rounded(low, high, numbers.stretch, wanted) if numbers.stretch else _censored(low, high, tail, peak)
        misfits[row], influences[row], by_logs[row], by_tails[row] = fit
    by_scale = 0.0
    for row in range(len(eta)):
        influences[row] *= -weights[row] * inverses[row]
        by_logs[row] *= weights[row] * (1 - least * inverses[row])
        by_scale += by_logs[row]
    by_noise = by_scale, dot(by_logs, numbers.log_size), dot(by_logs, levels)
    for entry, slope in enumerate((*by_noise, dot(weights, by_tails) * (tail - numbers.least_tail))):
        by_value[numbers.noise + entry] += slope
    if len(room.pieces):
        _curve_gradient(curve, room.pieces, eta, influences, by_value)
    for row in range(len(eta)):
        eta[row] = influences[row] + by_logs[row] * per_level * (reach - levels[row] ** 2 / reach) * numbers.steepness
    return dot(weights, misfits)


@kernel
def _rounded(low: float, high: float, stretch: float, wanted: bool) -> tuple[float, float, float, float]:
    """A row's loss, and its derivatives in the residual, in the log of the scale and in ν."""
    low, high = stretch * low, stretch * high
    under, over, misfit = _between(low, high, wanted)
    within = -math.expm1(low - high)
    by_log = high * over - low * under + (high - low) * (1 - within) / within
    return misfit - (math.log(within) if wanted else 0.0), stretch * (under - over), by_log, 0.0


@kernel
def _censored(low: float, high: float, tail: float, peak: float) -> tuple[float, float, float, float]:
    """The same, where one end is infinite."""
    side, z = (1.0, low) if high == np.inf else (-1.0, high)
    log_chance = log_cdf(-side * z, tail)
    hazard = side * math.exp(peak - (tail + 1) / 2 * math.log1p(z * z / tail) - log_chance)
    return -log_chance, hazard, -hazard * z, (log_chance - log_cdf(-side * z, tail * (1 + _NUDGE))) / (tail * _NUDGE)


@kernel
def _bend(curve: Curve, values: np.ndarray, spots: np.ndarray, eta: np.ndarray) -> None:
    """Replace η by h(η)."""
    pieces, width, mean_slope = len(curve.within), curve.knots[1] - curve.knots[0], 0.0
    for k in range(pieces):
        spots[k].slope = math.exp(dot(curve.shapes[k], values[curve.coefficients :]))
        mean_slope += curve.within[k] * spots[k].slope
    height = (curve.knots[0] + curve.knots[pieces]) / 2
    for k in range(pieces):
        spots[k].slope /= mean_slope
        height -= spots[k].slope * curve.beyond[k] * width
    for k in range(pieces):
        spots[k].height, spots[k].by_height, spots[k].by_slope = height, 0.0, 0.0
        height += spots[k].slope * width
    for row in range(len(eta)):
        k = _piece(curve.knots, eta[row])
        eta[row] = spots[k].height + (eta[row] - curve.knots[k]) * spots[k].slope


@inline_kernel
def _piece(knots: np.ndarray, x: float) -> np.uint64:
    steps = (x - knots[0]) / (knots[1] - knots[0])
    return np.uint64(min(steps if steps > 0 else 0.0, len(knots) - 2.0))


@kernel
def _curve_gradient(curve: Curve, spots: np.ndarray, eta: np.ndarray, by_row: np.ndarray, by_value: np.ndarray) -> None:
    """Of Σ by_row × h(η). It turns `by_row` into the derivatives in η."""
    for row in range(len(eta)):
        k = _piece(curve.knots, eta[row])
        spots[k].by_height += by_row[row]
        spots[k].by_slope += by_row[row] * (eta[row] - curve.knots[k])
        by_row[row] *= spots[k].slope
    pieces, width, everywhere, later, by_all = len(curve.within), curve.knots[1] - curve.knots[0], 0.0, 0.0, 0.0
    for k in range(pieces):
        everywhere += spots[k].by_height
    for k in range(pieces - 1, -1, -1):
        spots[k].by_slope += width * (later - everywhere * curve.beyond[k])
        later += spots[k].by_height
        by_all += spots[k].by_slope * spots[k].slope
    by_coefficients = by_value[curve.coefficients : curve.coefficients + curve.shapes.shape[1]]
    for k in range(pieces):
        add(by_coefficients, spots[k].slope * (spots[k].by_slope - by_all * curve.within[k]), curve.shapes[k])
