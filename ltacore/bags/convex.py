"""The operator of given scores, by one convex programme on standardised numbers, so that units do not matter.

It is least squares of the outcome on each bag's OWA under each rising function. With a free scale it stays convex: the
unknowns, the *rises*, are then slope × increments, which need only be non-negative.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ltacore.bags import diagnostics
from ltacore.bags.container import as_numbers
from ltacore.bags.fit import BagFit
from ltacore.bags.ranking import Ranker
from ltacore.bags.size import Sizes
from ltacore.bags.training import Settings, Training
from ltacore.core.laplace import Constraints, Mode
from ltacore.core.misfits import worst_rows
from ltacore.core.number import Noise, NumberLikelihood, Response
from ltacore.core.posterior import Posterior
from ltacore.core.problem import Block, Problem
from ltacore.core.programme import Programme
from ltacore.core.quadratic import solve_convex, solve_nnls, solve_partly_free
from ltacore.core.selection import passes_bic
from ltacore.core.terms import Linear, Sum, Values

_DRAWS = 200
_EXACT = 1e-4  # of the outcome's standard deviation


def fit(rows: Training, settings: Settings, rescale: bool | None, rng: np.random.Generator) -> BagFit:
    bags, count, sizes = rows.bags, len(rows.y), Sizes.of(rows.bags, rows.weights)
    basis, response = sizes.basis(settings.order, settings.n_knots), Response(rows.y.mean(), rows.y.std())
    ranker, given = Ranker(bags, basis), as_numbers(bags.names)
    scale = _Scale.of(rows, ranker, response, response.centre, response.unit, free=False)
    if rescale is not False:
        falls = np.cov(scale.problem.at(scale.problem.start).local.value, rows.y, aweights=rows.weights)[0, 1] < 0
        free = _Scale.of(rows, ranker, response, given.mean(), (given.std() or 1.0) * (-1 if falls else 1), free=True)
        gain = 2 * count * np.log(max(scale.noise, _EXACT) / max(free.noise, _EXACT))
        scale = free if rescale or passes_bic(gain, 2, count) else scale

    # The automatic penalty lets each increment stray from its mean by about that mean.
    gamma = float(scale.noise**2 * basis.size**2 / count) if settings.gamma is None else settings.gamma
    mode = _mode(scale.problem, gamma * count / scale.slope**2, scale.slope * basis.diagonal, solve_convex)

    def stored(values: Values) -> Values:
        """In the user's units."""
        rises = values["rises"] + 1e-14 * basis.diagonal
        slope = response.unit * rises.sum(keepdims=True) / scale.step if scale.free else np.ones(1)
        intercept = response.centre + response.unit * values["intercept"] - slope * scale.origin
        blocks = {"increments": rises / rises.sum(), "slope": slope, "intercept": intercept, "typical": np.zeros(1)}
        return blocks | {"noise": np.array(Noise.normal(scale.noise * response.unit))}

    draws = None
    if settings.intervals or (settings.intervals is None and settings.gamma is None):
        # Repeats of a bag count as one unit, since they may share more than the model knows.
        drawn = replace(mode, constraints=_Rises(solve_nnls)).draws(bags.identities, _DRAWS, rng)
        draws = Posterior.of(list(map(stored, drawn)))
    misfits = worst_rows(rows, response, [(mode.at.local.value, mode.at.values)])
    in_force: dict[str, float] = {"order": settings.order, "n_knots": len(basis.knots), "gamma": gamma}
    return BagFit(
        basis=basis,
        names=[],
        counts=np.empty(0),
        sizes=sizes,
        point=Posterior.of([stored(mode.at.values)]),
        draws=draws,
        settings={**in_force, "rescale": scale.free, "response": False},
        warnings=[*diagnostics.operator_warnings(bags), *rows.notes, *misfits],
        converged=True,
    )


@dataclass(frozen=True)
class _Scale:
    """The problem for (given − origin) / step, with the slope and the noise's deviation of its unpenalised fit."""

    problem: Problem
    origin: float
    step: float
    free: bool  # whether there are an offset and a slope
    slope: float
    noise: float

    @classmethod
    def of(cls, rows: Training, ranker: Ranker, response: Response, origin: float, step: float, free: bool) -> "_Scale":
        features = ranker.rank((as_numbers(rows.bags.names) - origin) / step).by_increments()
        term = Sum([Linear("intercept", np.ones((len(features), 1))), Linear("rises", features)])
        y = (rows.y - response.centre) / response.unit
        start = {"intercept": np.zeros(1), "rises": ranker.basis.diagonal, "noise": np.array(Noise(0.0))}
        blocks = [Block("intercept"), Block("rises")] if free else [Block("rises")]
        problem = Problem(blocks, term, NumberLikelihood(y, rows.weights, response), start)
        plain = _mode(problem, 0.0, ranker.basis.diagonal, solve_nnls).at
        rises = plain.values["rises"] + 1e-14
        freedom = len(y) - np.count_nonzero(rises > 1e-9 * rises.sum()) + 1 - 2 * free
        noise = float(np.sqrt(rows.weights @ (y - plain.local.value) ** 2 / max(freedom, 1)))
        start = start | {"noise": np.array(Noise.normal(max(noise, 1e-9)))}
        return cls(replace(problem, start=start), origin, step, free, float(rises.sum()), noise)


@dataclass(frozen=True)
class _Rises(Constraints):
    """They are not negative and, without an intercept before them, add up to exactly 1."""

    solver: Callable[..., np.ndarray]

    def minimum(self, programme: Programme, gram: np.ndarray) -> np.ndarray:
        free = programme.places["rises"].start
        return solve_partly_free(gram[:-1, :-1], gram[:-1, -1], free, partial(self.solver, simplex=not free))


def _mode(problem: Problem, ridge: float, centre: np.ndarray, solver: Callable[..., np.ndarray]) -> Mode:
    """The problem is linear, so one step ends at its minimum."""
    first = Mode(Programme.of(problem, problem.at(problem.start)), _Rises(solver), {"rises": ridge}, {"rises": centre})
    return replace(first, programme=Programme.of(problem, problem.at(first.minimum(first.programme.gram))))
