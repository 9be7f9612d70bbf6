"""A problem, linearised where it stands, as one quadratic programme.

That programme gives the solver's step, the fit without some rows, and the draws behind the intervals. For a number
under a straight response, and any operator but the weighted OWA, the linearisation is the problem itself.
"""

from functools import cached_property, partial

import numpy as np
from scipy import sparse

from ltacore.core.newton import Penalties
from ltacore.core.penalised import Solution
from ltacore.core.pivoting import solve_pivoting
from ltacore.core.posterior import perturbed_refits
from ltacore.core.problem import Block, Evaluated, Linearised, Problem, slices
from ltacore.core.quadratic import solve_partly_free
from ltacore.core.terms import Values

NOT_NEGATIVE = (0.0, np.inf)
_DAMPING = 1e-8  # of each unknown's curvature, so that what the data leave open stays where it is
_FIRMNESS = 100.0  # times the shares' curvature, with which their sum is held. The operator does not depend on it


class CriteriaProblem(Problem):
    """Its blocks list those that are not negative last. The groups' effects are never part of the programme."""

    @cached_property
    def wide(self) -> list[Block]:
        return [block for block in self.blocks if block.by_level]


def step(problem: Problem, at: Evaluated, linear: Linearised, penalties: Penalties) -> Values:
    programme = Programme(problem, at, linear, penalties)
    return programme.minimum(programme.gram, programme.gradient)


class Programme:
    """Minimise mᵀ gram m + 2 gradientᵀ m over the move m. The groups' effects follow it linearly."""

    def __init__(self, problem: Problem, at: Evaluated, linear: Linearised, penalties: Penalties) -> None:
        values, blocks = at.values, [block for block in problem.in_order if not block.by_level]
        self._problem, self._at, self._blocks = problem, at, blocks
        self._places = slices({block.name: len(values[block.name]) for block in blocks})
        self._free = sum(len(values[block.name]) for block in blocks if not (block.box or block.simplex))
        self._here = np.concatenate([values[block.name] for block in blocks])
        gradients = {
            name: own + penalties.gradient(name, values)
            for name, own in at.gradient().items()
            if name in penalties.precisions
        }
        self.gradient = np.concatenate([gradients[block.name] for block in blocks])
        ridge = np.concatenate([penalties.precisions[b.name] + np.zeros(len(values[b.name])) for b in blocks])
        self._columns, self._prior, self._groups = linear.narrow, linear.extra + np.diag(ridge), linear.wide
        if self._groups is not None:
            precision = penalties.precisions["group"]
            self._information = linear.diagonal()[: self._groups.shape[1]] + precision
            self._follow = self._groups.T @ self._columns / self._information[:, None]
            self._group_move = -gradients["group"] / self._information
            self._columns = self._columns - self._groups @ self._follow
            self._prior += precision * self._follow.T @ self._follow
            self.gradient -= gradients["group"] @ self._follow
        self.gram = self._columns.T @ self._columns + self._prior

    @classmethod
    def at(cls, solution: Solution) -> "Programme":
        return cls(solution.problem, solution.at, solution.problem.linearised(solution.at), solution.penalties)

    def minimum(self, gram: np.ndarray, gradient: np.ndarray) -> Values:
        gram = gram + np.diag(_DAMPING * gram.diagonal() + 1e-12)
        for own in (self._places[block.name] for block in self._blocks if block.simplex):
            gram[own, own] += _FIRMNESS * gram.diagonal()[own].max()
        scale, positive = gram.diagonal() ** -0.5, self._here[self._free :] > 0
        scaled = gram * np.outer(scale, scale), scale * (gram @ self._here - gradient)
        found = scale * solve_partly_free(*scaled, self._free, partial(solve_pivoting, positive=positive))
        values = self._at.values | {name: found[own] for name, own in self._places.items()}
        if self._groups is not None:
            values["group"] = values["group"] + self._group_move - self._follow @ (found - self._here)
        return values

    def held_out(self, rows: np.ndarray) -> tuple[np.ndarray, Values]:
        """The fit without these rows, and its η for them. A row's group has the effect that its other rows show."""
        columns = self._columns[rows]
        values = self.minimum(self.gram - columns.T @ columns, self.gradient - self._residuals[rows] @ columns)
        if self._groups is None:
            return self._problem.term.at(values).value[rows], values
        at, others = self._problem.at(values), self._information[self._groups.indices] - self._groups.data**2
        return (at.local.value + at.loss.by_eta / np.maximum(others, 1e-12))[rows], values

    def draws(self, units: np.ndarray, count: int, rng: np.random.Generator) -> list[Values]:
        """The fit under fresh noise. Its covariance is that of the gradient between `units`, which are sets of rows.

        That holds for uneven noise and for rows that repeat each other. Few units show it poorly, so it is drawn
        towards the model's own by as many units as there are unknowns.
        """
        sums = sparse.csr_array((self._residuals, (units, np.arange(len(units))))) @ self._columns
        unknowns = self._free + np.count_nonzero(self._here[self._free :])
        observed = len(sums) / (len(sums) + unknowns)
        variances, axes = np.linalg.eigh(sums.T @ sums + (1 - observed) * (self.gram - self._prior) + self._prior)
        noise = (rng.standard_normal((count // 2, len(axes))) * np.sqrt(np.maximum(variances, 0.0))) @ axes.T
        # Each draw has its mirror image, which centres the intervals.
        mirrored = rng.permutation(np.vstack([noise, -noise]))
        return perturbed_refits(lambda each: self.minimum(self.gram, self.gradient + each), mirrored)

    @cached_property
    def _residuals(self) -> np.ndarray:
        weights = self._problem.likelihood.working(self._at.local.value, self._at.values).weights
        return self._at.loss.by_eta / np.sqrt(weights + 1e-300)
