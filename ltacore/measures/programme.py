"""The penalised fit on a Gram matrix.

    minimise  SSE + smoothness · roughness + lambda_w Σ_i (Σ_j u_ij)² + lambda_c Σ (Δc)²   over rises u ≥ 0

With pinned ends the base is 0 and Σu = 1.
"""

from dataclasses import dataclass, replace

import numpy as np

from ltacore.core.quadratic import solve_convex, solve_nnls
from ltacore.measures.bilevel import Bilevel
from ltacore.measures.gram import around
from ltacore.measures.mean import Mean, owners
from ltacore.measures.penalties import concentration, roughness, slope_floor
from ltacore.measures.settings import Settings


@dataclass(frozen=True)
class Programme:
    """One set of penalties, ready for any Gram matrix that was linearised at `mean`."""

    mean: Mean
    settings: Settings
    penalty: np.ndarray
    floor: np.ndarray

    @classmethod
    def of(cls, mean: Mean, settings: Settings) -> "Programme":
        penalty = (settings.smoothness or 0.0) * roughness(mean.measures)
        penalty += max(settings.lambda_w or 0.0, 0.0) * concentration(mean.measures)
        return cls(mean, settings, penalty, slope_floor(mean.measures, settings.min_slope))

    def penalised(self, gram: np.ndarray, variance: float) -> np.ndarray:
        """The Gram matrix with the quadratic penalties added. The noise variance scales the generator's prior."""
        precision, distance = self.mean.generator.prior()
        shape, rises = slice(1, 1 + len(distance)), slice(1 + len(distance), -1)
        gram = gram.copy()
        gram[rises, rises] += self.penalty
        gram[shape, shape] += variance * precision
        gram[shape, -1] = gram[-1, shape] = gram[shape, -1] - variance * precision @ distance
        return gram

    def cost(self, mean: Mean, variance: float) -> float:
        """What all the penalties add to a mean's squared error."""
        precision, distance = mean.generator.prior()
        bends = sum(np.sum(mean.increments(index) ** 2) for index in range(len(mean.measures)))
        nonconvex = min(self.settings.lambda_w or 0.0, 0.0) * np.sum(mean.weights**2) + self.settings.lambda_c * bends
        return float(mean.rises @ self.penalty @ mean.rises + variance * distance @ precision @ distance + nonconvex)

    def solve(self, gram: np.ndarray) -> tuple[Mean, bool]:
        """The best mean for a penalised Gram matrix, and whether the solver converged."""
        g = self.mean.generator
        if not self.settings.free_ends:
            return self._through(gram, np.zeros(len(gram) - 1))
        mean, converged = self._through(gram, gram[0, 1:] / gram[0, 0])
        if g.kind == "power":
            # If the curves leave the generator's domain, the best ones that stay inside end on its edge.
            bottom, top = mean.generator(mean.generator.domain)
            if mean.base < bottom or mean.base + mean.rises.sum() > top:
                at_top = bool(mean.base >= bottom)
                edge = g.domain[[int(at_top)]]
                corner = np.r_[-g.sensitivity(edge)[:, 0], np.full(len(mean.rises), float(at_top)), g(edge)]
                mean, converged = self._through(gram, corner)
        return inside_domain(mean), converged

    def _through(self, gram: np.ndarray, point: np.ndarray) -> tuple[Mean, bool]:
        reduced, free = around(gram, point), self.mean.generator.n_learned
        # The generator's step has no constraint, so it is a linear function of the rises and can be eliminated.
        follow = np.linalg.solve(reduced[:free, :free], reduced[:free, free:])
        reduced = reduced[free:, free:] - reduced[free:, :free] @ follow
        rises, converged = self._rises(self.floor.T @ reduced[:-1, :-1] @ self.floor, reduced[:-1, -1] @ self.floor)
        step = follow[:, -1] - follow[:, :-1] @ rises
        base = float(point[-1] - point[:-1] @ np.r_[step, rises])
        return replace(self.mean, generator=self.mean.generator.moved(step), base=base, rises=rises), converged

    def _rises(self, gram: np.ndarray, moment: np.ndarray) -> tuple[np.ndarray, bool]:
        settings, owner, pinned = self.settings, owners(self.mean.measures), not self.settings.free_ends
        usable = np.array([not measure.constant for measure in self.mean.measures])
        given = settings.fixed_weights
        # The outer search moves the sums `mix @ z`: each usable measure's own, or only the total of given weights.
        mix = np.eye(len(usable))[:, usable] if given is None else np.array(given)[:, None]
        bilevel = Bilevel(gram, moment, owner, self.floor, min(settings.lambda_w or 0, 0), settings.lambda_c, pinned)
        if mix.shape[1] > 1 and (settings.solver == "cma" or (settings.solver == "auto" and not settings.convex)):
            rises, converged = bilevel.evolve(mix, settings.seed)
        elif given is not None:
            rises, converged = bilevel.descend(np.ones(1), mix)
        else:
            rises, converged, kept = np.zeros(len(owner)), True, usable[owner]
            solve = solve_convex if settings.solver == "convex" else solve_nnls
            rises[kept] = solve(gram[np.ix_(kept, kept)], moment[kept], simplex=pinned)
            if not settings.convex:
                rises, converged = bilevel.descend(np.bincount(owner, rises) @ mix, mix)
        sums = np.bincount(owner, rises)
        if sums.sum() < 1e-12:
            # No measure helps. A vanishing total keeps the weights defined, and the prediction is the average.
            lines = np.concatenate([measure.basis.diagonal for measure in self.mean.measures])
            return 1e-12 * lines * mix.sum(axis=1)[owner], converged
        # Iterative solvers leave dust where the exact weight is 0.
        rises = np.where(sums[owner] > 1e-7 * sums.sum(), rises, 0.0)
        return self.floor @ rises * sums.sum() / rises.sum(), converged


def inside_domain(mean: Mean) -> Mean:
    """The mean with its curves' common ends cut to a power generator's floor and ceiling."""
    if mean.generator.kind != "power":
        return mean
    total = mean.rises.sum()
    bottom, top = np.clip([mean.base, mean.base + total], *mean.generator(mean.generator.domain))
    return replace(mean, base=float(bottom), rises=mean.rises * max(top - bottom, 1e-12) / total)
