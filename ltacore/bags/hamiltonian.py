"""Hamiltonian Monte Carlo, preconditioned by the Gauss-Newton curvature of the posterior.

The position lists the constituents' own terms first, then the few other parameters.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, TypeVar

import numpy as np
from scipy import sparse
from scipy.linalg.blas import dtrsv
from scipy.linalg.lapack import dpotrf, dtrtrs

_DENSE_NAMES = 300
_DENSE_CELLS = 10_000_000
T = TypeVar("T")


class Metric(Protocol):
    """A root L of the curvature L Lᵀ."""

    def push(self, gradient: np.ndarray) -> np.ndarray:
        """L⁻¹ gradient."""

    def move(self, momentum: np.ndarray) -> np.ndarray:
        """L⁻ᵀ momentum."""


@dataclass(frozen=True)
class Curvature:
    """The blocks of JᵀJ. With many constituents, only the diagonal of their own block is kept."""

    own: np.ndarray
    cross: np.ndarray
    rest: np.ndarray

    @classmethod
    def of(cls, by_own: sparse.csr_array, by_rest: np.ndarray) -> "Curvature":
        rows, names = by_own.shape
        if names <= _DENSE_NAMES and rows * names <= _DENSE_CELLS:
            dense = by_own.toarray()
            return cls(dense.T @ dense, by_rest.T @ dense, by_rest.T @ by_rest)
        return cls(np.bincount(by_own.indices, by_own.data**2, names), (by_own.T @ by_rest).T, by_rest.T @ by_rest)

    def towards(self, other: "Curvature", share: float) -> "Curvature":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Curvature(*(here + share * (there - here) for here, there in pairs))

    def metric(self, variance: float, prior: np.ndarray) -> Metric:
        """For noise of this variance, and these prior precisions."""
        return (_Dense if self.own.ndim == 2 else _Bordered)(self, variance, prior)


class _Dense:
    def __init__(self, curvature: Curvature, variance: float, prior: np.ndarray) -> None:
        names = len(curvature.own)
        lower = np.zeros((len(prior), len(prior)), order="F")
        lower[:names, :names], lower[names:, :names], lower[names:, names:] = (
            curvature.own.T,
            curvature.cross,
            curvature.rest,
        )
        self._root = _root(lower, variance, prior)

    def push(self, gradient: np.ndarray) -> np.ndarray:
        return dtrsv(self._root, gradient, lower=1)

    def move(self, momentum: np.ndarray) -> np.ndarray:
        return dtrsv(self._root, momentum, lower=1, trans=1)


class _Bordered:
    """Once the other parameters have taken up what all bags share, the scores are close to independent."""

    def __init__(self, curvature: Curvature, variance: float, prior: np.ndarray) -> None:
        names = self._names = len(curvature.own)
        self._root = _root(np.array(curvature.rest, order="F"), variance, prior[names:])
        self._border = dtrtrs(self._root, curvature.cross / variance, lower=1)[0]
        left = curvature.own / variance - np.einsum("ij,ij->j", self._border, self._border)
        self._own = np.sqrt(np.maximum(left, 0.0) + prior[:names])

    def push(self, gradient: np.ndarray) -> np.ndarray:
        rest = dtrsv(self._root, gradient[self._names :], lower=1)
        return np.concatenate([(gradient[: self._names] - rest @ self._border) / self._own, rest])

    def move(self, momentum: np.ndarray) -> np.ndarray:
        own = momentum[: self._names] / self._own
        return np.concatenate([own, dtrsv(self._root, momentum[self._names :] - self._border @ own, lower=1, trans=1)])


def _root(gram: np.ndarray, variance: float, prior: np.ndarray) -> np.ndarray:
    """The lower Cholesky factor of gram / variance + diag(prior), in place."""
    gram *= 1 / variance
    diagonal = np.einsum("ii->i", gram)
    diagonal += 1e-11 * diagonal + prior
    return dpotrf(gram, lower=1, overwrite_a=1, clean=0)[0]


def transition(
    position: np.ndarray,
    here: tuple[float, np.ndarray, T],
    density: Callable[[np.ndarray], tuple[float, np.ndarray, T]],
    metric: Metric,
    step: float,
    n_steps: int,
    rng: np.random.Generator,
) -> tuple[np.ndarray, T, float]:
    """One trajectory and its Metropolis test.

    `density` gives the log density, its gradient and any by-product, and `here` is its result at `position`.
    Returns the next position, the by-product there, and the chance that the trajectory had.
    """
    momentum = rng.standard_normal(len(position))
    start_energy = momentum @ momentum / 2 - here[0]
    proposal, push = position, metric.push(here[1])
    for _ in range(n_steps):
        momentum += step / 2 * push
        proposal = proposal + step * metric.move(momentum)
        log_density, gradient, by_product = density(proposal)
        push = metric.push(gradient)
        momentum += step / 2 * push
        error = momentum @ momentum / 2 - log_density - start_energy
        if not error < 50 + len(position) ** 0.5 + 0.1 * start_energy:  # diverged
            return position, here[2], 0.0
    chance = float(np.exp(-max(error, 0.0)))
    return (proposal, by_product, chance) if rng.random() < chance else (position, here[2], chance)
