"""The paper's bi-level scheme: an outer search over the weights, around a quadratic programme for the curves.

It takes what one convex programme cannot: λ_w < 0, the penalty λ_c on the curves' increments, and given weights.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from ltacore.core.quadratic import solve_nnls
from ltacore.progress import steps

_GENERATIONS = 600


@dataclass(frozen=True)
class Bilevel:
    """minimise  uᵀ G u − 2 mᵀ u + lambda_w Σ w_i² + lambda_c ‖T c‖²,  where u_ij = s_i c_ij and w = s / Σs.

    Each curve's increments c_i lie on the simplex, and so do the sums s if the ends are pinned.
    """

    gram: np.ndarray
    moment: np.ndarray
    owners: np.ndarray
    floor: np.ndarray  # T
    lambda_w: float
    lambda_c: float
    pinned: bool

    def inner(self, sums: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """The least objective for given sums, its gradient by them, and the rises that reach it."""
        scale, bend = sums[self.owners], self.lambda_c * self.floor.T @ self.floor
        gram = self.gram * np.outer(scale, scale) + bend
        # A stiff penalty holds each curve's increments at a total of 1, and dividing by that total removes the rest.
        stiff = 1e5 * max(gram.diagonal().max(), 1e-12)
        same = self.owners[:, None] == self.owners
        increments = solve_nnls(gram + stiff * same, self.moment * scale + stiff, simplex=False)
        increments /= same @ increments
        rises, weights = scale * increments, sums / sums.sum()
        slope = self.gram @ rises - self.moment
        value = rises @ (slope - self.moment) + increments @ bend @ increments + self.lambda_w * weights @ weights
        gradient = np.bincount(self.owners, increments * slope)
        return value, 2 * (gradient + self.lambda_w * (weights - weights @ weights) / sums.sum()), rises

    def descend(self, start: np.ndarray, mix: np.ndarray) -> tuple[np.ndarray, bool]:
        """A local search over the sums `mix @ z` from z = `start`: the rises, and whether it converged."""
        unit = self.gram.diagonal().max() + abs(self.lambda_w) + self.lambda_c

        def objective(z: np.ndarray) -> tuple[float, np.ndarray]:
            value, gradient, _ = self.inner(self._sums(mix @ z))
            return value / unit, gradient @ mix / unit

        total = {"type": "eq", "fun": lambda z: z.sum() - 1, "jac": np.ones_like}
        found = minimize(
            objective,
            start,
            jac=True,
            method="SLSQP",
            bounds=[(0, None)] * len(start),
            constraints=[total] if self.pinned else [],
            options={"ftol": 1e-11, "maxiter": 300},
        )
        return self.inner(self._sums(mix @ np.where(found.x > 1e-9, found.x, 0.0)))[2], found.status != 9

    def evolve(self, mix: np.ndarray, seed: int) -> tuple[np.ndarray, bool]:
        """CMA-ES over the sums `mix @ z`, from equal weights: the rises, and whether it converged."""

        def sums(roots: np.ndarray) -> np.ndarray:
            # Squares keep the sums non-negative and can reach 0, which the paper's logarithmic barrier cannot.
            return self._sums(mix @ roots**2)

        best, converged = _cma(lambda z: self.inner(sums(z))[0], mix.shape[1], seed)
        return self.inner(sums(best))[2], converged

    def _sums(self, sums: np.ndarray) -> np.ndarray:
        sums = sums if sums.any() else sums + 1e-12
        return sums / sums.sum() if self.pinned else sums


def _cma(objective: Callable[[np.ndarray], float], size: int, seed: int) -> tuple[np.ndarray, bool]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about plotting without Matplotlib
        import cma

    rng = np.random.default_rng(seed)
    # With its own source of numbers and a seed of NaN, cma leaves NumPy's global generator alone.
    options = {"randn": lambda *shape: rng.standard_normal(shape), "seed": np.nan, "verbose": -9}
    # The default tolerance lies below the objective's rounding error, and would triple the work for nothing.
    options |= {"tolfun": 1e-8, "signals_filename": ""}
    search = cma.CMAEvolutionStrategy(np.full(size, size**-0.5), 0.3 * size**-0.5, options)
    for _ in steps(range(_GENERATIONS)):
        candidates = search.ask()
        search.tell(candidates, [objective(candidate) for candidate in candidates])
        if search.stop():
            break
    return search.result.xbest, bool(search.stop())
