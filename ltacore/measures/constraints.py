"""What a calibrated mean may be, and the best one that a Gram matrix with its penalties allows.

    minimise  SSE + smoothness · roughness + lambda_w Σ_i (Σ_j u_ij)² + lambda_c Σ (Δc)² + shrinkage   over the cone

With pinned ends the base is 0 and the spans add up to 1.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from ltacore.core.laplace import Constraints
from ltacore.core.pivoting import solve_pivoting
from ltacore.core.programme import Programme
from ltacore.core.quadratic import solve_convex, solve_nnls, solve_partly_free
from ltacore.core.terms import Values
from ltacore.measures.bilevel import Bilevel
from ltacore.measures.cones import Cone, cone_of
from ltacore.measures.mean import VANISHING, Mean
from ltacore.measures.pins import PinConstraints
from ltacore.measures.settings import MeasureSettings
from ltacore.measures.terms import around, gram_rows


@dataclass(frozen=True)
class MeanConstraints(Constraints):
    """One set of shapes and pins, ready for any Gram matrix that was linearised at `mean`."""

    mean: Mean
    settings: MeasureSettings
    cone: Cone

    @classmethod
    def of(cls, mean: Mean, settings: MeasureSettings) -> "MeanConstraints":
        return cls(mean, settings, cone_of(mean, settings))

    def keeping(self, signs: np.ndarray) -> "MeanConstraints":
        """Without the `Layout.parts` whose sign is 0, and with those turned whose sign is −1."""
        return replace(self, cone=self.cone.keeping(signs))

    def minimum(self, programme: Programme, gram: np.ndarray) -> np.ndarray:
        near = self.mean.at(programme.at.values)
        return replace(self, mean=near).solve(gram)[0].unknowns(near)

    def inside(self, values: Values) -> Values:
        return values | self.mean.at(values).inside_domain().values

    def cost(self, values: Values) -> float:
        if self.settings.convex:
            return 0.0
        mean = self.mean.at(values)
        curves = [index for index, measure in enumerate(mean.measures) if not measure.category]
        steps = sum(np.sum(mean.increments(index) ** 2) for index in curves)
        return float(self.settings.lambda_c * steps + min(self.settings.lambda_w or 0, 0) * np.sum(mean.weights**2))

    def solve(self, gram: np.ndarray) -> tuple[Mean, bool]:
        """The best mean for a penalised Gram matrix, and whether the solver converged."""
        gram = self.cone.transformed(self.cone.transformed(gram).T)
        endings: list[bool] = []  # whether each search that was needed has converged
        mean = self._solved(gram, None if self.settings.free_ends else np.zeros(len(gram) - 1), endings)
        if self.settings.free_ends and mean.generator.kind == "power":
            # If the curves leave the generator's domain, the best ones that stay inside end on its edge.
            (bottom, top), (lowest, highest) = mean.generator(mean.generator.domain), mean.pooled_ends
            if lowest < bottom or highest > top:
                mean = self._solved(gram, self._corner(mean, at_top=bool(lowest >= bottom)), endings).inside_domain()
        return mean, all(endings[-1:])

    @cached_property
    def pins(self) -> PinConstraints:
        return PinConstraints(self.mean, self.settings, self.cone)

    def _corner(self, mean: Mean, at_top: bool) -> np.ndarray:
        """The row in which every measure is at its highest or its lowest, with the domain's edge as its target."""
        g = self.mean.generator
        assert g.kind == "power"
        columns = [np.array([self._extreme(mean, index, at_top)]) for index in range(len(mean.measures))]
        row = gram_rows(replace(mean, generator=g), columns, g(g.domain[[int(at_top)]]))[0]
        return self.cone.transformed(row)[1:]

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
        values, shift = self.cone.values(unknowns), 1 + self.mean.generator.n_learned
        generator = self.mean.generator.with_shape(self.mean.generator.shape[: shift - 1] + values[1:shift])
        return replace(self.mean, generator=generator, base=float(values[0]), coefficients=values[shift:-1])

    def _through(self, gram: np.ndarray, point: np.ndarray | None, endings: list[bool]) -> np.ndarray:
        """The best unknowns of a fit that passes through a point, or else through the means."""
        if point is not None:
            point = np.insert(point, [-1] * (len(gram) - 1 - len(point)), 0.0)  # for the slacks of pins
        reduced = around(gram, point)
        found = solve_partly_free(reduced[:-1, :-1], reduced[:-1, -1], self.cone.first - 1, partial(self._z, endings))
        point = gram[0, 1:] / gram[0, 0] if point is None else point
        return np.concatenate([[point[-1] - point[:-1] @ found], found, [-1.0]])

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
        rises = self._by_z(np.eye(self.mean.layout.n_rises))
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
        used = self._by_z(present) > 2 * self.settings.min_slope * np.abs(present).sum()
        return solve_pivoting(gram, moment, used[kept] if used.any() else None)

    def _tidied(self, unknowns: np.ndarray) -> np.ndarray:
        z, owner = unknowns[self.cone.z], self.cone.owners[self.cone.z]
        sums = np.bincount(owner, z, len(self._usable))
        if sums.sum() >= VANISHING:
            # Iterative solvers leave dust where the exact weight is 0.
            tidy = np.where(sums[owner] > 1e-7 * sums.sum(), z, 0.0)
            return tidy * sums.sum() / tidy.sum()
        # No curve helps. A vanishing total keeps the weights defined, and the prediction is the average.
        if unknowns[: self.cone.first][self.cone.owners[: self.cone.first] >= 0].any():
            return 0 * z
        weights = self.pins.allowed(self._usable / self._usable.sum())
        lines = np.concatenate([[], *(m.basis.diagonal for m in self.mean.measures if not m.category)])
        shares = np.abs(self._by_z(lines)) + VANISHING
        return VANISHING * weights[owner] * shares / np.bincount(owner, shares)[owner]

    @cached_property
    def _usable(self) -> np.ndarray:
        return np.array([not measure.constant for measure in self.mean.measures])

    def _by_z(self, by_rises: np.ndarray) -> np.ndarray:
        """Rows that have an entry for each rise, with one for each z."""
        rows = np.zeros((*by_rises.shape[:-1], self.cone.matrix.shape[0]))
        rows[..., 1 + self.mean.generator.n_learned :][..., : by_rises.shape[-1]] = by_rises
        return self.cone.transformed(rows)[..., self.cone.z]
