"""Priors of blocks. The sampler moves a block's *coordinates*, which a prior may map to constrained values."""

from typing import Any

import numpy as np
from scipy.special import expit, logit

from ltacore.core import flat
from ltacore.core.shapes import light_shapes


class Normal:
    """Independent normal coordinates, which are the values themselves. The other priors change parts of this."""

    learned = False  # whether the penalised fit estimates its strength

    def __init__(self, deviation: Any = 1.0, centre: Any = 0.0) -> None:
        self.precision, self.centre = 1 / np.square(deviation), centre

    @property
    def ridge(self) -> Any:
        """The precision with which the penalised fit pulls the values to the centre."""
        return self.precision

    def coordinates(self, value: np.ndarray, information: float) -> np.ndarray:
        """Coordinates for a value that is known to about 1/√information."""
        return value

    def value(self, coordinates: np.ndarray) -> tuple[np.ndarray, Any]:
        """The value, and what `pull_back` needs of this map."""
        return coordinates, None

    def pull_back(self, mapped: Any, by_value: Any) -> Any:
        """Derivatives in the coordinates, from derivatives in the values along the last axis."""
        return by_value

    def flattened(self) -> flat.Prior:
        """As the compiled sampler reads it."""
        return flat.Prior(flat.NORMAL, self.precision, self.centre)


class LogitNormal(Normal):
    """Values from 0 to 1. A wide deviation puts most of the prior near the two ends."""

    ridge = 0.0
    _EDGE = 0.02

    def coordinates(self, value: np.ndarray, information: float) -> np.ndarray:
        edge = min(self._EDGE, information**-0.5)
        return logit(np.clip(value, edge, 1 - edge))

    def value(self, coordinates: np.ndarray) -> tuple[np.ndarray, Any]:
        value = expit(coordinates)
        return value, value * (1 - value)

    def pull_back(self, mapped: Any, by_value: Any) -> Any:
        return by_value * mapped

    def flattened(self) -> flat.Prior:
        return super().flattened()._replace(kind=flat.LOGIT_NORMAL)


class RandomEffects(Normal):
    """Values with one of these `shapes`, by default the normal. Their spread τ and the shape are both learned.

    p(τ) ∝ τ^k / (scale² + τ²)^(1 + k/2). With k = 0 that is the half-Cauchy, for effects that may well be absent.
    With k = 2 it vanishes at 0, so that noisy data cannot collapse the spread, and all intervals with it.
    """

    learned = True

    def __init__(self, scale: float, *, shapes: np.ndarray | None = None, present: bool = False) -> None:
        super().__init__(scale)
        self.scale, self.order, self.shapes = scale, 2.0 * present, light_shapes(2) if shapes is None else shapes

    def log_belief(self, spread: Any) -> Any:
        """The log density of ln τ."""
        return (1 + self.order) * np.log(spread) - (1 + self.order / 2) * np.log(self.scale**2 + spread**2)

    def flattened(self) -> flat.Prior:
        return flat.Prior(flat.EFFECTS, self.precision, shapes=self.shapes, scale=self.scale, order=self.order)
