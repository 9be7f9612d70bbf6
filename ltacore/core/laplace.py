"""The Laplace solver: the constrained mode of a problem, and draws around it.

Each step towards the mode, each fit without some rows and each draw is the minimum of one `Programme` under the same
`Constraints`. The penalties are a normal prior. Adding noise to both the data and that prior, and solving again, draws
exactly from the posterior of a linear model, and solving under the constraints keeps every draw a valid model.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np

from ltacore import progress
from ltacore.core import quadratic
from ltacore.core.gauss_newton import Path, descend
from ltacore.core.penalised import Request
from ltacore.core.pivoting import solve_pivoting
from ltacore.core.problem import Evaluated, Problem
from ltacore.core.programme import Programme, with_penalties
from ltacore.core.quadratic import solve_partly_free
from ltacore.core.terms import Values

T = TypeVar("T")
NOT_NEGATIVE = (0.0, np.inf)
# A random effect's variance is learned with one made-up effect of this size, in sd of the noise, among the real ones.
PRIOR_EFFECT = 0.2
_MOST_STEPS = 100
_UPDATES = 3  # of the learned ridges, at each step
_LEAST_GROUP_RIDGE = 1e-3  # of a row's weight. Without any noise within groups, nothing would be left of the intercept
_PERFECT = 2e-14  # a noise variance this small, on the standardised outcome, is a perfect fit
_NOTHING = 1e-3  # of the tolerance
_DAMPING = 1e-8  # of each unknown's curvature, so that what the data leave open stays where it is
_FIRMNESS = 100.0  # times a simplex's curvature, with which its sum is held


class Constraints:
    """Those of the blocks: the last ones are not negative, and a simplex about keeps its sum. Families add more."""

    def minimum(self, programme: Programme, gram: np.ndarray) -> np.ndarray:
        """The best unknowns that are allowed, for a Gram matrix of this programme with its penalties."""
        blocks = [block for block in programme.problem.blocks if block.name in programme.places]
        here, curvature = programme.here, gram.diagonal()[:-1]
        held = np.diag(_DAMPING * curvature + 1e-12)
        for own in (programme.places[block.name] for block in blocks if block.simplex):
            held[own, own] += _FIRMNESS * curvature[own].max()
        free = min((programme.places[b.name].start for b in blocks if b.box or b.simplex), default=len(here))
        scale = (curvature + held.diagonal()) ** -0.5
        scaled = (gram[:-1, :-1] + held) * np.outer(scale, scale), scale * (gram[:-1, -1] + held @ here)
        return scale * solve_partly_free(*scaled, free, partial(solve_pivoting, positive=here[free:] > 0))

    def inside(self, values: Values) -> Values:
        """A point between two that are allowed, made to be so too."""
        return values

    def cost(self, values: Values) -> float:
        """Any penalty beside the sum of squares that is not quadratic, and that `minimum` allows for."""
        return 0.0


@dataclass(frozen=True)
class Mode:
    programme: Programme
    constraints: Constraints
    ridges: dict[str, Any]  # each block's penalty beside the sum of squares
    centres: Mapping[str, Any]
    freedom: float = 0.0  # the degrees of freedom that the random effects use
    converged: bool = False

    @property
    def problem(self) -> Problem:
        return self.programme.problem

    @property
    def at(self) -> Evaluated:
        return self.programme.at

    @property
    def dispersion(self) -> float:
        return self.problem.likelihood.dispersion(self.at.values)

    @cached_property
    def penalty(self) -> np.ndarray:
        """What the penalties add to the Gram matrix."""
        places, here, values = self.programme.places, self.programme.here, self.at.values
        centres = {name: self.centres.get(name, 0.0) + (here[own] - values[name]) for name, own in places.items()}
        return with_penalties(np.zeros((len(here) + 1,) * 2), places, self.ridges, centres)

    def objective(self, at: Evaluated) -> float:
        """The penalised deviance."""
        total = self.constraints.cost(at.values)
        for name, ridge in self.ridges.items():
            offset = at.values[name] - self.centres.get(name, 0.0)
            total += np.dot(offset, ridge) @ offset
        return 2 * at.loss.total + total / self.dispersion

    def minimum(self, gram: np.ndarray) -> Values:
        """For a Gram matrix of the programme that has no penalties yet."""
        return self.programme.values(self.constraints.minimum(self.programme, gram + self.penalty))

    def held_out(self, rows: np.ndarray) -> tuple[np.ndarray, Values]:
        """The fit without these rows, and its η for them. A row's group has the effect that its other rows show."""
        programme = self.programme
        values = self.minimum(programme.without(programme.take(rows)))
        if not (groups := programme.groups):
            return self.problem.term.at(values).value[rows], values
        at, others = self.problem.at(values), programme.group_sums[1][groups.codes] + groups.ridge - programme.weights
        return (at.local.value + self.dispersion * at.loss.by_eta / np.maximum(others, 1e-12))[rows], values

    def draws(self, units: np.ndarray, count: int, rng: np.random.Generator) -> list[Values]:
        """Under the noise that `units`, which are sets of rows, show. Each unknown takes up about one of them."""
        programme, seen = self.programme, int(units.max()) + 1
        scatter = programme.scatter(programme.residuals(programme.here), units) / self.dispersion
        shown = seen / (seen + np.count_nonzero(programme.here))
        covariance = noise_covariance(programme.gram, self.penalty, scatter, shown) * self.dispersion
        return draws(programme.gram, covariance, lambda gram, _: self.minimum(gram), count, rng)


def mode(
    problem: Problem,
    request: Request,
    constraints: Constraints | None = None,
    *,
    learns: bool = True,
    start: Programme | None = None,
) -> Mode:
    """The local minimum that is reached from the problem's start, or from a programme that is linearised there.

    A block that the request has no penalty for gets that of its prior. With `learns`, the noise and the variances of
    the random effects are estimated as the fit goes.
    """
    first = start or Programme.of(problem, problem.at(problem.start))
    learned = {block.name: 1.0 for block in problem.blocks if block.prior.learned}
    learned |= {first.groups.block: first.groups.ridge} if first.groups else {}

    def arrived(last: Mode, at: Evaluated) -> Mode:
        if learns:
            fixed = min(len(first.here), problem.rows / 10)
            at = problem.at(problem.likelihood.rescaled(at.local.value, at.values, fixed + last.freedom), at.local)
        programme, dispersion = last.programme, problem.likelihood.dispersion(at.values)
        if at is not programme.at:
            programme = Programme.of(problem, at, programme.groups.ridge if programme.groups else 0.0)
        precisions = {block.name: block.prior.ridge for block in problem.blocks} | dict(request.precisions)
        ridges = {name: dispersion * precision for name, precision in precisions.items()} | dict(request.ridges)
        ridges |= {name: last.ridges[name] for name in learned}
        ridges = {block.name: ridges[block.name] for block in problem.blocks}
        here = replace(last, programme=programme, ridges=ridges)
        return _with_variances(here) if learns and learned else here

    def linearise(state: tuple[Mode, Evaluated]) -> Path[tuple[Mode, Evaluated]]:
        here = arrived(*state)
        values, before, target = here.at.values, here.objective(here.at), here.minimum(here.programme.gram)

        def along(share: float) -> tuple[tuple[Mode, Evaluated], float]:
            moved = {name: (1 - share) * values[name] + share * target[name] for name in here.ridges}
            there = problem.at(here.constraints.inside(values | moved))
            gain = (before - here.objective(there)) / problem.rows
            # A step that changes next to nothing ends the search, and needs no shortening.
            done = here.dispersion < _PERFECT or abs(gain) < _NOTHING * tolerance
            return (here, there), _NOTHING * tolerance if done else gain

        return along

    tolerance = request.tolerance or min(max(1.5 / problem.rows, 5e-4), 3e-3)
    beginning = Mode(first, constraints or Constraints(), learned, request.centres), first.at
    end, converged = descend(beginning, linearise, tolerance, _MOST_STEPS, patience=2 if learns else 1)
    return replace(arrived(*end), converged=converged)


def learned_ridges(
    gram: np.ndarray, sets: np.ndarray, ridges: np.ndarray, rows: float, noise: float | None, updates: int
) -> tuple[np.ndarray, float]:
    """The ridge of each set of random effects, by Fellner and Schall's updates, and the freedom that all of them use.

    `sets` numbers each unknown's set, or is −1. The Gram matrix has the penalties of those others. Without a `noise`
    variance, that is estimated too.
    """
    others, own = np.flatnonzero(sets < 0), np.r_[np.flatnonzero(sets >= 0), len(sets)]
    border, inner, sets = gram[np.ix_(others, own)], gram[np.ix_(others, others)], sets[sets >= 0]
    left = gram[np.ix_(own, own)] - border.T @ np.linalg.solve(_invertible(inner), border)
    for _ in range(updates):
        inverse = quadratic.inverse(left[:-1, :-1] + np.diag(ridges[sets]))
        effects, freedom = inverse @ left[:-1, -1], np.bincount(sets, 1 - ridges[sets] * inverse.diagonal())
        variance = noise or max(left[-1, -1] - effects @ left[:-1, -1], 1e-12 * rows) / max(rows - 1, 1)
        # Without noise, a ridge would fall below the rounding error.
        ridges = np.maximum(_ridge(freedom, np.bincount(sets, effects**2) / variance), 1e-8 * rows)
    return ridges, float(freedom.sum())


def noise_covariance(gram: np.ndarray, penalty: np.ndarray, scatter: np.ndarray | None, shown: float) -> np.ndarray:
    """Of the products with the target, in units of the noise variance: that of the prior, and that of the data.

    A `scatter` over few units shows only a share of the latter, and independent rows stand in for the rest.
    """
    if scatter is None:
        return (gram + penalty)[:-1, :-1]
    return ((1 - shown) * gram + penalty)[:-1, :-1] + scatter


def draws(
    gram: np.ndarray,
    covariance: np.ndarray,
    minimum: Callable[[np.ndarray, int], T],
    count: int,
    rng: np.random.Generator,
    freedom: float | None = None,
) -> list[T]:
    """The `minimum` of the Gram matrix under fresh noise, which is also told the number of the draw.

    `freedom` is that with which the size of the noise was estimated. It matters on a few rows.
    """
    variances, axes = np.linalg.eigh(covariance)
    noise = (rng.standard_normal((count // 2, len(axes))) * np.sqrt(np.maximum(variances, 0.0))) @ axes.T
    if freedom:
        noise *= np.sqrt(freedom / rng.chisquare(freedom, (len(noise), 1)))
    noisy, found = gram.copy(), []
    # Each draw has its mirror image, which centres the intervals.
    for number, shift in enumerate(progress.steps(rng.permutation(np.vstack([noise, -noise])))):
        noisy[:-1, -1] = noisy[-1, :-1] = gram[:-1, -1] + shift
        found.append(minimum(noisy, number))
    return found


def _with_variances(here: Mode) -> Mode:
    """With the ridges of the random effects estimated anew."""
    programme, ridges, freedom = here.programme, dict(here.ridges), 0.0
    if names := [block.name for block in here.problem.blocks if block.prior.learned and not block.by_level]:
        sets, start = np.full(len(programme.here), -1), np.array([ridges[name] for name in names])
        for number, name in enumerate(names):
            sets[programme.places[name]] = number
        others = replace(here, ridges=ridges | dict.fromkeys(names, 0.0)).penalty
        found, freedom = learned_ridges(
            programme.gram + others, sets, start, here.problem.rows, here.dispersion, _UPDATES
        )
        ridges |= zip(names, found, strict=True)
    for _ in range(_UPDATES if programme.groups else 0):
        assert programme.groups
        (sums, totals), ridge = programme.group_sums, programme.groups.ridge
        follow, curvature = sums[:, :-1] / (totals + ridge)[:, None], (programme.gram + here.penalty)[:-1, :-1]
        # What the other unknowns can explain of the groups' means is no freedom of the groups.
        taken = ridge * np.trace(np.linalg.solve(_invertible(curvature), follow.T @ follow))
        used, effects = np.sum(totals / (totals + ridge)) - taken, programme.group_effects(programme.here)
        ridge = max(_ridge(used, effects @ effects / here.dispersion), _LEAST_GROUP_RIDGE * programme.weights.mean())
        ridges[programme.groups.block], programme = ridge, programme.with_group_ridge(ridge)
    return replace(here, programme=programme, ridges=ridges, freedom=freedom + used if programme.groups else freedom)


def _ridge(freedom: Any, squares: Any) -> Any:
    """For effects that use so much freedom, and whose squares add up to so many noise variances."""
    return (freedom + 1) / (squares + PRIOR_EFFECT**2)


def _invertible(curvature: np.ndarray) -> np.ndarray:
    return curvature + np.diag(1e-10 * curvature.diagonal() + 1e-12)
