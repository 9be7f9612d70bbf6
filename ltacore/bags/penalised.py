"""The penalised fit: a local minimum of `Penalties.loss`, with the increments on the simplex and α in [0, 1].

Every change of order inside a bag puts a kink in the loss, and on a small table many kinks are shallow local minima.
So the scores first coast over them with momentum. Gauss-Newton steps then settle the fit.
"""

from dataclasses import dataclass, replace

import numpy as np

from ltacore import progress
from ltacore.bags import newton
from ltacore.bags.newton import Penalties
from ltacore.bags.problem import Evaluated, Point, Problem

MOST_STEPS = 200
_HELD = 1e3  # an inertia that holds the operator still
_PATIENCE = 2  # steps over which progress is judged
_EXACT = 1e-14  # a loss this small, on the standardised outcome, is a perfect fit
_COAST_STEPS = 48
_REFIT_EVERY = 6
_MOMENTUM = 0.85
_COAST_ENTRIES = 40_000  # a larger table has a smooth enough loss


@dataclass(frozen=True)
class Request:
    """What to fit. A strength of None is estimated from the data as the fit goes (empirical Bayes)."""

    gamma: float | None
    shrinkage: float | None
    box: tuple[float, float] | None = None
    towards: np.ndarray | float = 0.0
    # Converged once the last steps together lowered the loss by less than this share. By default that is about one
    # bag's part of the loss, which the data cannot tell from nothing.
    tolerance: float | None = None


@dataclass(frozen=True)
class Solution:
    at: Evaluated
    penalties: Penalties
    noise: float  # its standard deviation, allowing for the parameters that were fitted
    converged: bool


def solve(problem: Problem, request: Request, start: Point | None = None) -> Solution:
    """The local minimum reached from `start`, or else from equal scores under a plain mean."""
    information = _information(problem)
    penalties = Penalties(0.0, 0.1 * float(information.mean()), 1.0, request.box, request.towards)
    if start is None:
        # Scores that start equal have no order, so the first step holds the operator: it is a ridge-penalised mean.
        start = newton.step(problem.evaluate(problem.origin()), penalties, inertia=_HELD * len(problem.y))
        if request.gamma is not None and len(problem.ranker.members) <= _COAST_ENTRIES:
            at = problem.evaluate(start)
            start = _coast(at, _estimate(at, penalties, request, information)[0], information)
    at = problem.evaluate(start._replace(own=penalties.boxed(start.own)))
    gains, length, tolerance = [], 1.0, request.tolerance or min(max(1.5 / len(problem.y), 5e-4), 3e-3)
    for step in range(MOST_STEPS):
        with progress.part(step / (step + 10), (step + 1) / (step + 11)):
            penalties, noise = _estimate(at, penalties, request, information)
            at, gain, length = _search(at, newton.step(at, penalties), penalties, min(2 * length, 1.0))
        gains.append(gain)
        if converged := gain == 0 or (step + 1 >= _PATIENCE and sum(gains[-_PATIENCE:]) < tolerance):
            break
    return Solution(at, penalties, noise, converged)


def _information(problem: Problem) -> np.ndarray:
    """How much the bags say about each score under a plain mean: the diagonal of the normal equations."""
    ranker = problem.ranker
    shares = (1 / ranker.lengths).repeat(ranker.lengths) if ranker.shares is None else ranker.shares
    return np.bincount(ranker.members, problem.weights.repeat(ranker.lengths) * shares**2)


def _estimate(at: Evaluated, last: Penalties, request: Request, information: np.ndarray) -> tuple[Penalties, float]:
    """The penalties for the next step, and the noise. An estimated penalty is noise variance over prior variance."""
    point, rows = at.point, len(at.residuals)
    shrinkage = last.shrinkage if request.shrinkage is None else request.shrinkage
    # The trace of the ridge's hat matrix, by the fixed point that holds for a random design.
    left = 1.0
    for _ in range(4):
        left = 1 / (1 + (information / (information * left + (shrinkage + 1e-12))).sum() / rows)
    variance = max(at.problem.weights @ at.residuals**2 / max(rows * left - len(point.offsets), 1.0), _EXACT)
    if request.shrinkage is None:
        shrinkage = min(variance * rows * (1 - left) / max(point.own @ point.own, _EXACT), 1e3)
    # The prior lets each increment stray from its mean by about that mean.
    gamma = variance * len(point.increments) ** 2 / rows if request.gamma is None else request.gamma
    return replace(last, gamma=gamma, shrinkage=shrinkage, ridge=min(variance, 1.0)), float(np.sqrt(variance))


def _coast(at: Evaluated, penalties: Penalties, information: np.ndarray) -> Point:
    """Heavy-ball descent on the scores, slowing to a stop, with the other parameters refitted now and then."""
    problem, best, lowest = at.problem, at.point, penalties.loss(at)
    velocity = np.zeros(len(information))
    for step in range(_COAST_STEPS):
        remaining = 1 - step / _COAST_STEPS
        if step % _REFIT_EVERY == 0:
            # Early scores are poor, and an operator that jumped to suit them would stay there.
            inertia = 0.03 * remaining**2 * at.point.own.var() * len(problem.y)
            at = problem.evaluate(newton.step(at, penalties, move_own=False, inertia=inertia))
            concentration = float((at.slot_weights**2).take(at.ranked.slots).sum()) / len(problem.y)
            curvature = information * (concentration * (at.gain @ at.gain) / information.sum()) + penalties.shrinkage
            if (loss := penalties.loss(at)) < lowest:
                best, lowest = at.point, loss
        # All scores together move a bag 1/concentration times as far as one does, so the common residual is damped.
        common = (1 - concentration) * (problem.weights.dot(at.residuals)) / len(problem.y)
        velocity = _MOMENTUM * velocity + 0.6 * (0.05 + remaining) * penalties.downhill(at, common) / curvature
        own = penalties.boxed(at.point.own + velocity)
        velocity = own - at.point.own
        at = at.moved(own)
    return at.point if penalties.loss(at) < lowest else best


def _search(at: Evaluated, target: Point, penalties: Penalties, length: float) -> tuple[Evaluated, float, float]:
    """Go as far towards `target` as lowers the loss. Returns the new place, the share gained and the length."""
    before = penalties.loss(at)
    while length > 1e-3 and before > _EXACT:
        trial = at.problem.evaluate(at.point.towards(target, length))
        if (after := penalties.loss(trial)) < before:
            return trial, 1 - after / before, length
        length /= 3
    return at, 0.0, length
