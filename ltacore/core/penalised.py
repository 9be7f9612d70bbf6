"""The penalised fit: a local minimum of the loss plus a quadratic penalty on each block.

A penalty that is not given comes from the block's prior. Where that is learned, its strength is estimated as the fit
goes (empirical Bayes), and so is the noise.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from ltacore import progress
from ltacore.core import newton
from ltacore.core.gauss_newton import Path, descend
from ltacore.core.likelihood import Likelihood, Loss
from ltacore.core.newton import Penalties
from ltacore.core.problem import Evaluated, Linearised, Problem, slices
from ltacore.core.terms import Values

MOST_STEPS = 200
_PATIENCE = 2  # steps over which progress is judged
_FIRST_SHRINKAGE = 0.1  # of a block's mean information, before anything is known of its spread
_STRONGEST_RIDGE = 1e3  # beside the sum of squares; it leaves nothing of a block
_PERFECT = 2e-14  # a noise variance this small, on the standardised outcome, is a perfect fit
_REFIT_TOLERANCE = 0.005  # a refit starts near its end, and only its spread matters


@dataclass(frozen=True)
class Request:
    """Penalties by block. `ridges` are added to the sum of squared errors, and `precisions` to the deviance."""

    ridges: Mapping[str, Any] = field(default_factory=dict)
    precisions: Mapping[str, Any] = field(default_factory=dict)
    centres: Mapping[str, Any] = field(default_factory=dict)
    # Converged once the last steps together lowered the deviance by less than this much a row. By default that is about
    # one row's part of it, which the data cannot tell from nothing.
    tolerance: float | None = None


class Solution(NamedTuple):
    problem: Problem
    at: Evaluated
    penalties: Penalties
    freedom: float = 0.0  # the degrees of freedom that the fit uses
    complexity: float = 0.0  # the log of the volume by which the data have narrowed the learned priors, times 2
    converged: bool = False

    @property
    def objective(self) -> float:
        return self.at.loss.total + self.penalties.total(self.at.values)

    @property
    def deviance(self) -> float:
        """−2 log marginal likelihood, by Laplace's method over the blocks with learned priors. It compares models."""
        precisions = self.penalties.precisions
        counted = Penalties({block.name: precisions[block.name] for block in self.problem.blocks if not block.simplex})
        return 2 * (self.at.loss.total + counted.total(self.at.values)) + self.complexity

    @property
    def dispersion(self) -> float:
        return self.problem.likelihood.dispersion(self.at.values)

    def ridge(self, name: str) -> float:
        """The block's penalty beside the sum of squared errors."""
        return float(self.penalties.precisions[name] * self.dispersion)


def solve(problem: Problem, request: Request, start: Values, earlier: Solution | None = None) -> Solution:
    """The local minimum reached from `start`. The learned strengths start from those of an `earlier` solution."""

    def linearise(last: Solution) -> Path[Solution]:
        here, linear = estimated(last, request)
        before, target = here.objective, newton.step(problem, here.at, linear, here.penalties)

        def along(share: float) -> tuple[Solution, float]:
            values = here.at.values
            moved = {b.name: values[b.name] + share * (target[b.name] - values[b.name]) for b in problem.blocks}
            there = here._replace(at=problem.at(values | moved))
            return there, 0.0 if here.dispersion < _PERFECT else 2 * (before - there.objective) / problem.rows

        return along

    start = start | {block.name: newton.inside(block, start[block.name]) for block in problem.blocks}
    first = Solution(problem, problem.at(start), Penalties({}))
    first = earlier._replace(problem=problem, at=first.at) if earlier else estimated(first, request)[0]
    tolerance = request.tolerance or min(max(1.5 / problem.rows, 5e-4), 3e-3)
    found, converged = descend(first, linearise, tolerance, MOST_STEPS, _PATIENCE)
    if earlier and found is first:  # no step has gained, so it still holds the other problem's penalties
        found = estimated(first, request)[0]
    return found._replace(converged=converged)


def estimated(last: Solution, request: Request) -> tuple[Solution, Linearised]:
    """The solution with the noise and the penalties estimated anew where it stands, and the linearisation there."""
    problem, at, likelihood = last.problem, last.at, last.problem.likelihood
    if last.freedom:
        at = problem.at(likelihood.rescaled(at.local.value, at.values, last.freedom), at.local)
    linear, dispersion = problem.linearised(at), likelihood.dispersion(at.values)
    diagonal = linear.diagonal()
    places = slices({block.name: len(at.values[block.name]) for block in problem.in_order})
    learned = {block.name: diagonal[places[block.name]] for block in problem.blocks if block.prior.learned}

    precisions = {block.name: block.prior.ridge for block in problem.blocks}
    for name, information in learned.items():
        precisions[name] = last.penalties.precisions.get(name, _FIRST_SHRINKAGE * information.mean() + 1e-6)
    given = {**request.precisions, **{name: ridge / dispersion for name, ridge in request.ridges.items()}}
    precisions |= {name: precision for name, precision in given.items() if name in precisions}
    used, left = _freedom(learned, precisions, problem.rows)
    complexity = 0.0
    for name, information in learned.items():
        if name not in given and (squares := at.values[name] @ at.values[name]):
            precisions[name] = min(max(used[name], 1e-3) / squares, _STRONGEST_RIDGE / dispersion)
        complexity += np.log1p(information * np.sqrt(left) / (precisions[name] + 1e-12)).sum()
    fixed = sum(len(at.values[b.name]) for b in problem.blocks if not (b.prior.learned or b.simplex))
    freedom = sum(used.values()) + min(fixed, problem.rows / 10) + 1e-9
    return Solution(problem, at, Penalties(precisions, request.centres), freedom, complexity), linear


def _freedom(
    information: dict[str, np.ndarray], precisions: dict[str, Any], rows: float
) -> tuple[dict[str, float], float]:
    """The trace of a ridge's hat matrix by block, from the fixed point that holds for a random design, and the share
    of the rows that is left.
    """
    left, shares = 1.0, {}
    for _ in range(4):
        shares = {
            name: (each / (each * left + precisions[name] + 1e-12)).sum() / rows for name, each in information.items()
        }
        left = 1 / (1 + sum(shares.values()))
    return {name: float(share * left * rows) for name, share in shares.items()}, left


def refits(best: Solution, count: int, inflation: np.ndarray, rng: np.random.Generator) -> list[Values]:
    """The fit repeated with fresh noise on the rows, and on the centres of the learned penalties.

    For a linear model that draws exactly from the posterior, and the constraints keep every draw a valid model.
    `inflation` multiplies each row's noise variance, for rows that tell less than independent ones would.
    """
    problem, at = best.problem, best.at
    deviations = np.sqrt(problem.likelihood.working(at.local.value, at.values).weights * inflation)
    ridges = {block.name: best.ridge(block.name) for block in problem.blocks if block.prior.learned or block.simplex}
    # Without a penalty there is no prior to draw from, so the centre strays no further than the values themselves do.
    spreads = {
        block.name: min((best.penalties.precisions[block.name] + 1e-12) ** -0.5, 3 * at.values[block.name].std() + 1)
        for block in problem.blocks
        if block.prior.learned
    }

    def refit(seed: np.ndarray) -> Values:
        noise = np.random.default_rng(seed).standard_normal
        tilted = _Tilted(problem.likelihood, deviations * noise(len(deviations)))
        centres = {name: spread * noise(len(at.values[name])) for name, spread in spreads.items()}
        request = Request(ridges, centres={**best.penalties.centres, **centres}, tolerance=_REFIT_TOLERANCE)
        return solve(replace(problem, likelihood=tilted), request, at.values).at.values

    return [refit(seed) for seed in progress.steps(rng.integers(2**32, size=(count, 1)))]


@dataclass(frozen=True)
class _Tilted:
    """A likelihood with a random slope in each row's η. For normal noise, that is fresh noise on the outcomes."""

    likelihood: Likelihood
    slopes: np.ndarray

    def __getattr__(self, name: str) -> Any:
        return getattr(self.likelihood, name)

    def loss(self, eta: np.ndarray, values: Values) -> Loss:
        total, by_eta, by_block = self.likelihood.loss(eta, values)
        return Loss(total + self.slopes @ eta, by_eta + self.slopes, by_block)

    def rescaled(self, eta: np.ndarray, values: Values, freedom: float) -> Values:
        return values
