"""A start for the penalised fit, by descent with momentum.

Every change of order inside a bag puts a kink in the loss, and on a small table many kinks are shallow local minima.
Momentum carries the scores over them, and Gauss-Newton steps then settle the fit.
"""

from typing import Any

import numpy as np

from ltacore.bags.design import Design
from ltacore.core import newton
from ltacore.core.penalised import Solution
from ltacore.core.terms import Values

_MOST_ENTRIES = 40_000  # a larger table has a smooth enough loss
_STEPS = 48
_REFIT_EVERY = 6  # steps, for the blocks other than the scores
_MOMENTUM = 0.85
_RATE, _LAST_RATE = 0.6, 0.03  # in Newton steps of a single score; it falls from their sum to the second
_RUNAWAY = 1e3  # times the scores' first size. From peaked weights, the steps of some scores can be far too long
_DAMPING = 0.03  # early scores are poor, and an operator that jumped to suit them would stay there


def suits(design: Design) -> bool:
    """It moves the hidden scores of a small table with one bag a row."""
    small = len(design.aggregation.ranker.members) <= _MOST_ENTRIES
    return small and bool(design.members.names) and design.rows_are_bags


def heavy_ball(start: Solution) -> Values:
    """The best place that the descent passes."""
    problem, penalties, at = start.problem, start.penalties, start.at
    block = next(block for block in problem.blocks if block.name == "scores")
    others, best, velocity = problem.holding("scores"), start, np.zeros(len(at.values["scores"]))
    weights = problem.likelihood.working(at.local.value, at.values).weights
    total = weights.sum()
    aggregation: Any = at.local.parts[0]  # type: ignore[attr-defined]
    ranked = aggregation.ranked
    # How much the bags say about each score under the plain mean that the descent starts from, as a share.
    shares = np.bincount(ranked.members, ranked.entry_weights(aggregation.slot_weights**2, weights))
    # Under a staircase, a member may start on ranks without weight. It then takes a typical member's steps.
    shares = np.where(shares > 0, shares, shares.mean()) / shares.sum()
    farthest = _RUNAWAY**2 * (len(velocity) + at.values["scores"].dot(at.values["scores"]))
    for step in range(_STEPS):
        remaining = 1 - step / _STEPS
        if step % _REFIT_EVERY == 0:
            damping = _DAMPING * remaining**2 * at.values["scores"].var() * total
            at = problem.at(newton.step(others, at, others.linearised(at), penalties, damping))
            best = min(best, start._replace(at=at), key=lambda solution: solution.objective)
            aggregation = at.local.parts[0]  # type: ignore[attr-defined]
            concentration = (aggregation.slot_weights**2).take(aggregation.ranked.slots).sum() / len(weights)
            information = total if aggregation.gain is None else weights @ aggregation.gain**2
            curvature = shares * concentration * information + penalties.precisions["scores"]
        # All scores together move a bag 1/concentration times as far as one does, so the common residual is damped.
        by_row = at.loss.by_eta - weights * ((1 - concentration) * at.loss.by_eta.sum() / total)
        gradient = at.local.parts[0].by_scores(by_row) + penalties.gradient("scores", at.values)  # type: ignore[attr-defined]
        velocity = _MOMENTUM * velocity - (_LAST_RATE + _RATE * remaining) * gradient / curvature
        scores = newton.inside(block, at.values["scores"] + velocity)
        if scores.dot(scores) > farthest:
            break
        velocity = scores - at.values["scores"]
        at = problem.at(at.values | {"scores": scores})
    return min(best, start._replace(at=at), key=lambda solution: solution.objective).at.values
