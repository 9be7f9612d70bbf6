"""The penalised fit on a Gram matrix.

    minimise  SSE + smoothness · roughness + lambda_w Σ_i (Σ_j u_ij)² + lambda_c Σ (Δc)² + shrinkage   over the cone

With pinned ends the base is 0 and the spans add up to 1.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy import sparse

from ltacore.core.generator import Generator
from ltacore.core.pivoting import solve_pivoting
from ltacore.core.quadratic import solve_convex, solve_nnls, solve_partly_free
from ltacore.measures.bilevel import Bilevel
from ltacore.measures.cones import Cone, cone_of
from ltacore.measures.gram import Design, around
from ltacore.measures.mean import Mean
from ltacore.measures.penalties import penalised, whole_penalty
from ltacore.measures.pins import Pins
from ltacore.measures.settings import Settings

_VANISHING = 1e-12


@dataclass(frozen=True)
class Programme:
    """One set of penalties and shapes, ready for any Gram matrix that was linearised at `mean`."""

    mean: Mean
    settings: Settings
    penalty: np.ndarray
    cone: Cone

    @classmethod
    def of(cls, mean: Mean, settings: Settings) -> "Programme":
        return cls(mean, settings, whole_penalty(mean, settings), cone_of(mean, settings))

    def keeping(self, signs: np.ndarray) -> "Programme":
        """Without the measures whose sign is 0, and with those turned whose sign is −1."""
        return self if (signs == 1).all() else replace(self, cone=self.cone.keeping(signs))

    def penalised(self, gram: np.ndarray, variance: float) -> np.ndarray:
        return penalised(gram, self.mean, self.penalty, variance)

    def cost(self, mean: Mean, variance: float) -> float:
        """What all the penalties add to a mean's squared error."""
        precision, distance = mean.generator.prior()
        cost = mean.coefficients @ self.penalty @ mean.coefficients + variance * distance @ precision @ distance
        if not self.settings.convex:
            curves = [index for index, measure in enumerate(mean.measures) if not measure.category]
            cost += self.settings.lambda_c * sum(np.sum(mean.increments(index) ** 2) for index in curves)
            cost += min(self.settings.lambda_w or 0.0, 0.0) * np.sum(mean.weights**2)
        return float(cost)

    def solve(self, gram: np.ndarray) -> tuple[Mean, bool]:
        """The best mean for a penalised Gram matrix, and whether the solver converged."""
        gram, g = self.cone.transformed(gram), self.mean.generator
        endings: list[bool] = []  # whether each search that was needed has converged
        mean = self._solved(gram, None if self.settings.free_ends else np.zeros(len(gram) - 1), endings)
        if isinstance(g, Generator) and isinstance(mean.generator, Generator) and g.kind == "power":
            # If the curves leave the generator's domain, the best ones that stay inside end on its edge.
            (bottom, top), (lowest, highest) = mean.generator(mean.generator.domain), mean.pooled_ends
            if self.settings.free_ends and (lowest < bottom or highest > top):
                mean = self._solved(gram, self._corner(mean, g, at_top=bool(lowest >= bottom)), endings)
        return inside_domain(mean) if self.settings.free_ends else mean, all(endings[-1:])

    @cached_property
    def pins(self) -> Pins:
        return Pins(self.mean, self.settings, self.cone)

    def _corner(self, mean: Mean, g: Generator, at_top: bool) -> np.ndarray:
        """The row in which every measure is at its highest or its lowest, with the domain's edge as its target."""
        edge = g.domain[[int(at_top)]]
        columns = [np.array([self._extreme(mean, index, at_top)]) for index in range(len(mean.measures))]
        row = Design.without_context(mean.layout, columns).oriented(mean.falling)[:, 0]
        return (np.r_[1.0, -g.sensitivity(edge)[:, 0], row, g(edge)] @ self.cone.matrix)[1:]

    def _extreme(self, mean: Mean, index: int, at_top: bool) -> float:
        """The value at which a measure's effect is highest or lowest."""
        measure, knots = mean.measures[index], mean.measures[index].basis.knots
        points = np.arange(len(measure.levels), dtype=float)
        if not measure.category:
            points = measure.raw(knots if index in self.settings.tops else knots[[0, -1]])
        points = np.append(points, [np.nan] * (measure.gaps > 0))
        effects = mean.drawable(index).effect(index, points)
        return points[effects.argmax() if at_top else effects.argmin()]

    def _solved(self, gram: np.ndarray, point: np.ndarray | None, endings: list[bool]) -> Mean:
        solve = partial(self._through, point=point, endings=endings)
        unknowns = self.pins.solve(gram, solve) if self.settings.pinned else solve(gram)
        unknowns[self.cone.z] = self._tidied(unknowns)
        values, shift = self.cone.matrix @ unknowns, 1 + self.mean.generator.n_learned
        generator = self.mean.generator.moved(values[1:shift])
        return replace(self.mean, generator=generator, base=float(values[0]), coefficients=values[shift:-1])

    def _through(self, gram: np.ndarray, point: np.ndarray | None, endings: list[bool]) -> np.ndarray:
        """The best unknowns of a fit that passes through a point, or else through the means."""
        if point is not None:
            point = np.insert(point, [-1] * (len(gram) - 1 - len(point)), 0.0)  # for the slacks of pins
        reduced = around(gram, point)
        found = solve_partly_free(reduced[:-1, :-1], reduced[:-1, -1], self.cone.first - 1, partial(self._z, endings))
        point = gram[0, 1:] / gram[0, 0] if point is None else point
        return np.r_[point[-1] - point[:-1] @ found, found, -1.0]

    def _z(self, endings: list[bool], gram: np.ndarray, moment: np.ndarray) -> np.ndarray:
        settings, owner, given = self.settings, self.cone.owners[self.cone.z], self.settings.fixed_weights
        if settings.pinned:
            return solve_nnls(gram, moment, simplex=False)
        z, kept = np.zeros(len(owner)), self._usable[owner]
        searched = settings.solver == "cma" or (settings.solver == "auto" and not settings.convex)
        searched = searched and given is None and self._usable.sum() > 1
        if given is None and not searched:
            z[kept] = self._convex(gram if kept.all() else gram[np.ix_(kept, kept)], moment[kept], kept)
            if settings.convex:
                return z
        # The outer search moves the sums `mix @ z`: each usable measure's own, or only the total of given weights.
        mix = np.eye(len(self._usable))[:, self._usable] if given is None else np.array(given)[:, None]
        rises = self._rises.toarray()
        bilevel = Bilevel(
            gram, moment, owner, rises, min(settings.lambda_w or 0, 0), settings.lambda_c, not settings.free_ends
        )
        if searched:
            z, converged = bilevel.evolve(mix, settings.seed)
        else:
            z, converged = bilevel.descend(np.bincount(owner, z) @ mix if given is None else np.ones(1), mix)
        endings.append(converged)
        return z

    def _convex(self, gram: np.ndarray, moment: np.ndarray, kept: np.ndarray) -> np.ndarray:
        simplex = not self.settings.free_ends
        if self.settings.solver == "convex" and len(moment):
            return solve_convex(gram, moment, simplex=simplex)
        if self.settings.by_weights:
            return solve_nnls(gram, moment, simplex=simplex)
        # What the present fit has above its floor is a good guess at what the next will use.
        present = self.mean.coefficients[: self.mean.layout.n_rises]
        used = present @ self._rises > 2 * self.settings.min_slope * np.abs(present).sum()
        return solve_pivoting(gram, moment, used[kept] if used.any() else None)

    def _tidied(self, unknowns: np.ndarray) -> np.ndarray:
        z, owner = unknowns[self.cone.z], self.cone.owners[self.cone.z]
        sums = np.bincount(owner, z, len(self._usable))
        if sums.sum() >= _VANISHING:
            # Iterative solvers leave dust where the exact weight is 0.
            tidy = np.where(sums[owner] > 1e-7 * sums.sum(), z, 0.0)
            return tidy * sums.sum() / tidy.sum()
        # No curve helps. A vanishing total keeps the weights defined, and the prediction is the average.
        if unknowns[: self.cone.first][self.cone.owners[: self.cone.first] >= 0].any():
            return 0 * z
        weights = self.pins.allowed(self._usable / self._usable.sum())
        lines = np.concatenate([[], *(m.basis.diagonal for m in self.mean.measures if not m.category)])
        shares = np.abs(lines @ self._rises) + _VANISHING
        return _VANISHING * weights[owner] * shares / np.bincount(owner, shares)[owner]

    @cached_property
    def _usable(self) -> np.ndarray:
        return np.array([not measure.constant for measure in self.mean.measures])

    @cached_property
    def _rises(self) -> sparse.csc_array:
        """The sparse map from z to the rises."""
        shift = 1 + self.mean.generator.n_learned
        return self.cone.matrix[shift : shift + self.mean.layout.n_rises, self.cone.z]


def inside_domain(mean: Mean) -> Mean:
    """The mean with its curves' common ends cut to a power generator's floor and ceiling."""
    if not isinstance(mean.generator, Generator) or mean.generator.kind != "power":
        return mean
    bottom, top = np.clip(mean.pooled_ends, *mean.generator(mean.generator.domain))
    factor, coefficients = max(top - bottom, _VANISHING) / max(mean.spans.sum(), 1e-300), mean.coefficients.copy()
    coefficients[: mean.layout.context.start] *= factor
    return replace(mean, base=float(bottom - factor * mean.extremes[0].sum()), coefficients=coefficients)
