"""From bags and settings to a `BagFit`: standardise, run the penalised or the automatic fit, and undo the scaling."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ltacore import progress
from ltacore.bags import diagnostics, penalised, posterior, properties
from ltacore.bags.container import Bags
from ltacore.bags.fit import BagFit, Draws, Noise
from ltacore.bags.penalised import Request, Solution
from ltacore.bags.problem import Point, Problem
from ltacore.bags.ranking import Ranker
from ltacore.bags.size import Sizes
from ltacore.errors import InputError, listing
from ltacore.threads import one_thread

_MOST_STORED_SCORES = 3_000_000  # over all draws


@dataclass(frozen=True)
class Settings:
    """`LatentOWA`'s arguments, checked. None stands for "auto"."""

    order: int
    n_knots: int | str
    gamma: float | None
    shrinkage: float | None
    size_terms: bool | None
    bounds: tuple[float, float] | None
    intervals: bool | None
    properties: pd.DataFrame | None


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
    frame = _Frame(bags, y, weights, settings)
    with one_thread():
        if settings.gamma is None and settings.shrinkage is None:
            found = _automatic(frame.problem, rng)
        else:
            found = _penalised(frame, settings, previous, rng)
    points = [found.point] if found.point else found.draws[:: max(len(found.draws) // 10, 1)]
    say = sum(np.bincount(at.ranked.members, at.entry_weights) for at in map(frame.problem.evaluate, points))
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
            *diagnostics.score_warnings(bags, say / len(points)),
            *frame.notes,
        ],
        converged=found.converged,
    )


def _automatic(problem: Problem, rng: np.random.Generator) -> _Outcome:
    with progress.part(0.0, 0.1):
        rough = Request(None, None, tolerance=0.02)
        start = penalised.try_extreme(penalised.solve(problem, rough), rough)
    with progress.part(0.1, 1.0):
        draws, converged = posterior.sample(start, rng)
    noise = Noise(*(float(np.median([getattr(d, name) for d in draws])) for name in ("noise", "noise_slope", "tail")))
    # The penalties that the learned prior strengths amount to, for a manual fit to start from.
    variance = np.mean([draw.variance for draw in draws])
    increments = np.array([draw.point.increments for draw in draws])
    unevenness = np.mean((increments - problem.ranker.basis.diagonal) ** 2)
    gamma = variance / (len(problem.y) * unevenness) if unevenness else 0.0
    shrinkage = variance / np.mean([draw.spread**2 for draw in draws])
    # Where the data do not ask for size terms, the few draws that have them go, so that they vanish exactly.
    plain = [draw for draw in draws if not draw.point.alpha and not draw.point.offsets[1:].any()]
    sized = len(plain) < len(draws) / 2
    draws = draws if sized else plain
    stride = 1 + len(draws) * len(start.at.point.own) // _MOST_STORED_SCORES
    points = [draw.point for draw in draws[::stride]]
    return _Outcome(None, points, noise, gamma, shrinkage, sized, converged)


def _penalised(frame: "_Frame", settings: Settings, previous: BagFit | None, rng: np.random.Generator) -> _Outcome:
    problem, request = frame.problem, Request(settings.gamma, settings.shrinkage, frame.box)
    share = 0.1 if settings.intervals else 1.0
    with progress.part(0.0, share):
        best = penalised.solve(problem, request, frame.to_point(previous) if previous else None)
        if problem.sized and settings.size_terms is None:
            start = replace(best.at.point, offsets=best.at.point.offsets[:1], alpha=0.0)
            plain = penalised.solve(replace(problem, offset_columns=problem.offset_columns[:, :1]), request, start)
            # The size terms must clearly pay for themselves, as by the Bayesian information criterion.
            rows = len(problem.y)
            if plain.noise < max(best.noise * np.exp((np.log(rows) + 1) / rows), 1e-3):
                best = plain
    with progress.part(share, 1.0):
        draws = _refits(best, request, rng) if settings.intervals else []
    pad = len(problem.offset_columns.T) - len(best.at.point.offsets)
    point, *draws = (replace(p, offsets=np.r_[p.offsets, np.zeros(pad)]) for p in (best.at.point, *draws))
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


class _Frame:
    """The standardised problem, and the way between its points and draws in the user's units."""

    def __init__(self, bags: Bags, y: np.ndarray, weights: np.ndarray, settings: Settings) -> None:
        self.bounds, self.centre = settings.bounds, float(np.average(y, weights=weights))
        self.unit = float(
            np.ptp(self.bounds) if self.bounds else np.sqrt(np.average((y - self.centre) ** 2, weights=weights))
        )
        self.sizes = sizes = Sizes.of(bags, weights)
        self.shapes = (
            sizes.shapes() if sizes.vary and settings.size_terms is not False else np.zeros((len(sizes.knots), 0))
        )
        self.names, self.notes, self.properties = bags.names.tolist(), [], []
        self.columns, groups = np.empty((len(self.names), 0)), np.empty(0, int)
        if settings.properties is not None:
            self.columns, groups = self._take_properties(settings.properties, bags.names.astype(str))
        # With properties the box is not on the own terms alone, so there the scores are clipped afterwards.
        self.box = None
        if self.bounds and not self.properties:
            self.box = ((self.bounds[0] - self.centre) / self.unit, (self.bounds[1] - self.centre) / self.unit)
        n = bags.sizes()
        self.problem = Problem(
            ranker=Ranker(bags, sizes.basis(settings.order, settings.n_knots)),
            y=(y - self.centre) / self.unit,
            weights=weights,
            log_ratio=sizes.log_ratio(n),
            offset_columns=np.column_stack([np.ones(len(y)), *(sizes.shift(shape, n) for shape in self.shapes.T)]),
            property_columns=self.columns[: len(bags.names)],
            effect_groups=groups,
        )

    def _take_properties(self, table: pd.DataFrame, seen: pd.Index) -> tuple[np.ndarray, np.ndarray]:
        """Names that are in the table but in no bag join the model's, so that they get a score."""
        if not seen.isin(table.index).any():
            raise InputError(
                f"The properties table is not indexed by any of the bags' names, such as {listing(seen, 3)}."
            )
        if len(missing := seen[~seen.isin(table.index)]):
            self.notes.append(f"Not in the properties table, so given average properties: {listing(missing)}.")
        self.properties = properties.describe(table.reindex(seen))
        if unused := [name for name in table.columns if name not in {each.name for each in self.properties}]:
            self.notes.append(
                f"Left out of the properties, as constant or different for each member: {listing(unused)}."
            )
        others = table.index.difference(seen)
        self.names += others.tolist()
        return properties.design(self.properties, table.reindex(seen.append(others)))

    def to_draws(self, points: list[Point], rng: np.random.Generator | None = None) -> Draws:
        own, offsets, effects, alpha, increments = (
            np.array(column) for column in zip(*(vars(p).values() for p in points), strict=True)
        )
        pivot, mean, spread = self.centre + self.unit * offsets[:, 0], own.mean(axis=1), own.std(axis=1)
        guesses = np.zeros((len(points), len(self.names) - own.shape[1]))
        if rng is not None:
            guesses = rng.standard_normal(guesses.shape)
            guesses -= guesses.mean(axis=0)
        own = np.hstack([own, mean[:, None] + spread[:, None] * guesses])
        scores = pivot[:, None] + self.unit * (own + effects @ self.columns.T)
        return Draws(
            increments=increments / increments.sum(axis=1, keepdims=True),
            scores=np.clip(scores, *self.bounds) if self.bounds else scores,
            typical=pivot + self.unit * mean,
            spread=self.unit * spread,
            pivot=pivot,
            alpha=alpha,
            shift=self.unit * offsets[:, 1:] @ self.shapes.T,
            effects=self.unit * effects,
        )

    def to_point(self, previous: BagFit) -> Point | None:
        """An earlier fit as a start, carried over to the present basis. None if it was to other constituents."""
        if previous.names != self.names or previous.estimate.effects.shape[1] != self.columns.shape[1]:
            return None
        draws, origin, basis = previous.estimate, self.problem.origin(), self.problem.ranker.basis
        effects = draws.effects.mean(axis=0) / self.unit
        own = ((draws.scores.mean(axis=0) - self.centre) / self.unit - self.columns @ effects)[: len(origin.own)]
        rises = np.diff(previous.basis.curve(draws.increments.mean(axis=0), np.r_[0, basis.diagonal.cumsum()]))
        alpha = float(draws.alpha.mean()) if self.problem.sized else 0.0
        return Point(own, origin.offsets, effects, alpha, np.maximum(rises, 0.0))
