"""Langevin dynamics with momentum, preconditioned by the Gauss-Newton curvature of the posterior.

The position lists the constituents' own terms first, then the few other parameters.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np
from scipy import sparse
from scipy.linalg.blas import dtrsv
from scipy.linalg.lapack import dpotrf, dtrtrs

_STEPS = 4
_FRICTION = 0.4
_LONGEST_STEP = 0.6
_BLOWN_UP = 4.0  # tolerances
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
    def of(cls, by_own: Any, by_rest: np.ndarray) -> "Curvature":
        """From a dense Jacobian in the own terms their whole block, and from a sparse one its diagonal."""
        if not sparse.issparse(by_own):
            return cls(by_own.T @ by_own, by_rest.T @ by_own, by_rest.T @ by_rest)
        diagonal = np.bincount(by_own.indices, by_own.data**2, by_own.shape[1])
        return cls(diagonal, (by_own.T @ by_rest).T, by_rest.T @ by_rest)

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


class Glider:
    """The BAOAB integrator of Leimkuhler and Matthews, with a step size that tunes itself.

    There is no Metropolis test. Each change of order inside a bag is a kink, whose energy errors would force tiny
    steps although they nearly cancel. The steps are kept short enough for the error to stay small, and a stretch
    that blows up is discarded.
    """

    def __init__(self, size: int, rng: np.random.Generator) -> None:
        self.step, self._rng, self._turns = 0.2, rng, 0
        self._momentum = rng.standard_normal(size)
        self._tolerance = 2 + 0.3 * size**0.5 + 0.015 * size

    def glide(
        self,
        position: np.ndarray,
        here: tuple[float, np.ndarray, T],
        density: Callable[[np.ndarray], tuple[float, np.ndarray, T]],
        metric: Metric,
    ) -> tuple[np.ndarray, T]:
        """A few steps. `density` gives the log density, its gradient and a by-product; `here` is that at `position`."""
        half, keep = self.step / 2, math.exp(-_FRICTION * self.step)
        momentum, moved, push = self._momentum, position, half * metric.push(here[1])
        error = here[0] - momentum @ momentum / 2
        for kick in math.sqrt(1 - keep**2) * self._rng.standard_normal((_STEPS, len(position))):
            before = momentum + push
            after = keep * before + kick
            moved = moved + half * metric.move(before + after)
            log_density, gradient, by_product = density(moved)
            push = half * metric.push(gradient)
            momentum = after + push
            error += (before.dot(before) - after.dot(after)) / 2  # the heat exchanged is no error
        error = abs(error + momentum @ momentum / 2 - log_density) / self._tolerance

        self._turns += 1
        calm = math.exp(-(error**2)) if error < _BLOWN_UP else 0.0
        self.step = min(self.step * math.exp((calm - 0.8) * 2 / (self._turns + 1) ** 0.6), _LONGEST_STEP)
        if not calm:
            self._momentum = self._rng.standard_normal(len(position))
            return position, here[2]
        self._momentum = momentum
        return moved, by_product
