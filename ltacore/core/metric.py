"""The sampler's metric: a root L of the posterior's Gauss-Newton curvature L Lᵀ, in which its steps are round."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.blas import dtrsv
from scipy.linalg.lapack import dpotrf, dtrtrs

from ltacore.core.problem import Linearised

_JITTER = 1e-11  # of the diagonal, so that rounding cannot make the matrix indefinite
_RIDGE = 4.0  # times the variance that the metric expects
_MOST_RIDGES = 8
_FASTEST = 3.0  # a ridge is rough and bent, so a much longer step along it would be unstable


@dataclass(frozen=True)
class Curvature:
    """The parts of the loss's curvature. Among the entries of the wide blocks, only the diagonal is kept."""

    wide: np.ndarray
    cross: np.ndarray
    narrow: np.ndarray

    @classmethod
    def of(cls, linear: Linearised) -> "Curvature":
        narrow = linear.narrow.T @ linear.narrow + linear.extra
        if linear.wide is None:
            return cls(np.empty(0), np.empty((len(narrow), 0)), narrow)
        return cls(linear.diagonal()[: linear.wide.shape[1]], (linear.wide.T @ linear.narrow).T, narrow)

    def towards(self, other: "Curvature", share: float) -> "Curvature":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Curvature(*(here + share * (there - here) for here, there in pairs))


class Metric:
    """Once the narrow blocks have taken up what all rows share, the wide ones' entries are close to independent.

    `ridges` has one row for each direction in which the posterior reaches much further than its curvature suggests.
    Each gets a momentum of its own, which adds the row's outer product to the inverse mass matrix.
    """

    def __init__(self, curvature: Curvature, prior_precisions: np.ndarray, ridges: np.ndarray | None = None) -> None:
        wide = self._wide = len(curvature.wide)
        self._ridges, self._size = ridges, len(prior_precisions)
        gram = np.array(curvature.narrow.T, order="F")
        diagonal = np.einsum("ii->i", gram)
        diagonal += _JITTER * diagonal + prior_precisions[wide:]
        self._root = dpotrf(gram, lower=1, overwrite_a=1, clean=0)[0]
        if wide:
            self._border = dtrtrs(self._root, curvature.cross, lower=1)[0]
            left = curvature.wide - np.einsum("ij,ij->j", self._border, self._border)
            self._scales = np.sqrt(np.maximum(left, 0.0) + prior_precisions[:wide])

    def force(self, gradient: np.ndarray) -> np.ndarray:
        """L⁻¹ gradient, and then the gradient along each ridge."""
        force = dtrsv(self._root, gradient[self._wide :], lower=1)
        if self._wide:
            force = np.concatenate([(gradient[: self._wide] - force @ self._border) / self._scales, force])
        return force if self._ridges is None else np.concatenate([force, self._ridges.dot(gradient)])

    def velocity(self, momentum: np.ndarray) -> np.ndarray:
        """L⁻ᵀ momentum, plus the motion along the ridges."""
        narrow = momentum[self._wide : self._size]
        if self._wide:
            wide = momentum[: self._wide] / self._scales
            velocity = np.concatenate([wide, dtrsv(self._root, narrow - self._border @ wide, lower=1, trans=1)])
        else:
            velocity = dtrsv(self._root, narrow, lower=1, trans=1)
        return velocity if self._ridges is None else velocity + momentum[self._size :].dot(self._ridges)

    def ridges(self, positions: np.ndarray) -> np.ndarray | None:
        """The principal directions of these draws whose variance is far above the metric's. None if there is none."""
        centred = positions - positions.mean(axis=0)
        whitened = centred[:, self._wide :] @ np.tril(self._root)
        if self._wide:
            wide = centred[:, : self._wide]
            whitened = np.hstack([wide * self._scales, whitened + wide @ self._border.T])
        variances, mixes = np.linalg.eigh(whitened @ whitened.T / len(positions))
        # The largest variance that so few draws of a round posterior would show (Marchenko and Pastur).
        by_chance = (1 + np.sqrt(self._size / len(positions))) ** 2
        found = np.flatnonzero(variances > _RIDGE * by_chance)[-_MOST_RIDGES:]
        speeds = np.minimum(np.sqrt(variances[found] / by_chance) / 2, _FASTEST)
        return (
            (mixes[:, found] * speeds / np.sqrt(variances[found] * len(positions))).T @ centred if len(found) else None
        )
