"""From bags and settings to a `BagFit`: standardise, run the penalised or the automatic fit, and undo the scaling."""

from dataclasses import dataclass, replace

import numpy as np

from ltacore import progress
from ltacore.bags import diagnostics, penalised, posterior
from ltacore.bags.container import Bags
from ltacore.bags.fit import BagFit, Noise
from ltacore.bags.frame import Frame, Settings
from ltacore.bags.penalised import Request, Solution
from ltacore.bags.problem import Point, Problem
from ltacore.threads import one_thread

_MOST_DRAWS = 210
_MOST_STORED_SCORES = 3_000_000  # over all draws


@dataclass(frozen=True)
class _Outcome:
    """What either fit found, on the standardised scale."""

    point: Point | None
    draws: list[Point]
    noise: Noise
    gamma: float
    shrinkage: float
    sized: bool
    converged: bool


def learn(
    bags: Bags,
    y: np.ndarray,
    weights: np.ndarray,
    settings: Settings,
    previous: BagFit | None,
    rng: np.random.Generator,
) -> BagFit:
    frame = Frame(bags, y, weights, settings)
    with one_thread():
        if settings.gamma is None and settings.shrinkage is None:
            found = _automatic(frame.problem, rng)
        else:
            found = _penalised(frame, settings, previous, rng)
    points = [found.point] if found.point else found.draws[:: max(len(found.draws) // 10, 1)]
    say = [at.ranked.score_gradient(at.slot_weights, np.ones(len(y))) for at in map(frame.problem.evaluate, points)]
    draws = frame.to_draws(found.draws, rng) if found.draws else None
    point = frame.to_draws([found.point]) if found.point else None
    return BagFit(
        basis=frame.problem.ranker.basis,
        names=frame.names,
        counts=np.bincount(bags.members, minlength=len(frame.names)),
        sizes=frame.sizes,
        point=point,
        draws=draws,
        noise=replace(found.noise, scale=found.noise.scale * frame.unit),
        properties=frame.properties,
        settings={
            "order": int(settings.order),
            "n_knots": len(frame.problem.ranker.basis.knots),
            "gamma": float(found.gamma),
            "shrinkage": float(found.shrinkage),
            "size_terms": bool(found.sized),
        },
        warnings=[
            *diagnostics.convergence(found.converged),
            *diagnostics.operator_warnings(bags),
            *diagnostics.score_warnings(bags, np.mean(say, axis=0)),
            *frame.notes,
        ],
        converged=found.converged,
    )


def _automatic(problem: Problem, rng: np.random.Generator) -> _Outcome:
    with progress.part(0.0, 0.1):
        start = penalised.solve(problem, Request(None, None, tolerance=0.02))
    with progress.part(0.1, 1.0):
        draws, converged = posterior.sample(start, rng)
    noise = Noise(*(float(np.median([getattr(d, name) for d in draws])) for name in ("noise", "noise_slope", "tail")))
    # The penalties that the learned prior strengths amount to, for a manual fit to start from.
    variance = float(np.mean([draw.variance for draw in draws]))
    increments = np.array([draw.point.increments for draw in draws])
    unevenness = np.mean((increments - problem.ranker.basis.diagonal) ** 2)
    gamma = variance / (len(problem.y) * unevenness) if unevenness else 0.0
    shrinkage = variance / float(np.mean([draw.spread**2 for draw in draws]))
    # Where the data do not ask for size terms, the few draws that have them go, so that they vanish exactly.
    plain = [draw for draw in draws if not draw.point.alpha and not draw.point.offsets[1:].any()]
    sized = len(plain) < len(draws) / 2
    draws = draws if sized else plain
    stride = 1 + max(len(draws) // _MOST_DRAWS, len(draws) * len(start.at.point.own) // _MOST_STORED_SCORES)
    points = [draw.point for draw in draws[::stride]]
    return _Outcome(None, points, noise, gamma, shrinkage, sized, converged)


def _penalised(frame: Frame, settings: Settings, previous: BagFit | None, rng: np.random.Generator) -> _Outcome:
    problem, request = frame.problem, Request(settings.gamma, settings.shrinkage, frame.box)
    share = 0.1 if settings.intervals else 1.0
    with progress.part(0.0, share):
        best = penalised.solve(problem, request, frame.to_point(previous) if previous else None)
        if problem.sized and settings.size_terms is None:
            start = best.at.point._replace(offsets=best.at.point.offsets[:1], alpha=0.0)
            plain = penalised.solve(replace(problem, offset_columns=problem.offset_columns[:, :1]), request, start)
            # The size terms must clearly pay for themselves, as by the Bayesian information criterion.
            rows = len(problem.y)
            if plain.noise < max(best.noise * np.exp((np.log(rows) + 1) / rows), 1e-3):
                best = plain
    with progress.part(share, 1.0):
        draws = _refits(best, request, rng) if settings.intervals else []
    pad = len(problem.offset_columns.T) - len(best.at.point.offsets)
    point, *draws = (p._replace(offsets=np.r_[p.offsets, np.zeros(pad)]) for p in (best.at.point, *draws))
    strengths = best.penalties
    return _Outcome(
        point, draws, Noise(best.noise), strengths.gamma, strengths.shrinkage, best.at.problem.sized, best.converged
    )


def _refits(best: Solution, request: Request, rng: np.random.Generator) -> list[Point]:
    """The fit repeated with fresh noise on the outcomes and on the score that the shrinkage pulls towards."""
    problem, own, shrinkage = best.at.problem, best.at.point.own, best.penalties.shrinkage
    spread = min(best.noise / np.sqrt(shrinkage + 1e-12), 3 * max(own.std(), 1 / 3))
    request = replace(request, gamma=best.penalties.gamma, shrinkage=shrinkage, tolerance=0.005)
    points = []
    for _ in progress.steps(range(80 if len(problem.ranker.members) < 100_000 else 30)):
        y = problem.y + best.noise * rng.standard_normal(len(problem.y)) / np.sqrt(problem.weights)
        jittered = replace(request, towards=spread * rng.standard_normal(len(own)))
        points.append(penalised.solve(replace(problem, y=y), jittered, best.at.point).at.point)
    return points
