"""The sampler's metric: a root L of the posterior's Gauss-Newton curvature L Lᵀ, in which its steps are round."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.blas import dtrsv
from scipy.linalg.lapack import dpotrf, dtrtrs

from ltacore.core.problem import Linearised

_JITTER = 1e-11  # of the diagonal, so that rounding cannot make the matrix indefinite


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
    """Once the narrow blocks have taken up what all rows share, the wide ones' entries are close to independent."""

    def __init__(self, curvature: Curvature, prior_precisions: np.ndarray) -> None:
        wide = self._wide = len(curvature.wide)
        gram = np.array(curvature.narrow.T, order="F")
        diagonal = np.einsum("ii->i", gram)
        diagonal += _JITTER * diagonal + prior_precisions[wide:]
        self._root = dpotrf(gram, lower=1, overwrite_a=1, clean=0)[0]
        if wide:
            self._border = dtrtrs(self._root, curvature.cross, lower=1)[0]
            left = curvature.wide - np.einsum("ij,ij->j", self._border, self._border)
            self._scales = np.sqrt(np.maximum(left, 0.0) + prior_precisions[:wide])

    def force(self, gradient: np.ndarray) -> np.ndarray:
        """L⁻¹ gradient."""
        narrow = dtrsv(self._root, gradient[self._wide :], lower=1)
        if not self._wide:
            return narrow
        return np.concatenate([(gradient[: self._wide] - narrow @ self._border) / self._scales, narrow])

    def velocity(self, momentum: np.ndarray) -> np.ndarray:
        """L⁻ᵀ momentum."""
        if not self._wide:
            return dtrsv(self._root, momentum, lower=1, trans=1)
        wide = momentum[: self._wide] / self._scales
        return np.concatenate([wide, dtrsv(self._root, momentum[self._wide :] - self._border @ wide, lower=1, trans=1)])
