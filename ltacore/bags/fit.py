"""All that a bag model has learned, in the outcome's units. These fields are part of the model file format."""

from dataclasses import dataclass, fields

import numpy as np

from ltacore.bags.properties import Property
from ltacore.bags.size import Sizes
from ltacore.core.splines import Basis


@dataclass(frozen=True)
class Draws:
    """Values of the parameters, one row a draw. Under one draw, a bag of size n is worth

    pivot + shift(n) + (n/n̄)^alpha · (OWA(scores) − pivot).
    """

    increments: np.ndarray
    scores: np.ndarray
    typical: np.ndarray  # the score of a member about whom nothing is known
    spread: np.ndarray  # how far such a member may be from it, as a standard deviation
    pivot: np.ndarray
    alpha: np.ndarray
    shift: np.ndarray  # at the size knots
    effects: np.ndarray  # the coefficients of the property columns

    @classmethod
    def plain(cls, increments: np.ndarray, scores: np.ndarray, typical: np.ndarray, sizes: Sizes) -> "Draws":
        """Draws without size terms or properties."""
        zero = np.zeros(len(increments))
        shift, effects = np.zeros((len(zero), len(sizes.knots))), np.zeros((len(zero), 0))
        return cls(increments, scores, typical, zero, typical, zero, shift, effects)

    def __len__(self) -> int:
        return len(self.increments)

    def rows(self, which: slice) -> "Draws":
        return Draws(*(getattr(self, field.name)[which] for field in fields(self)))


@dataclass(frozen=True)
class Noise:
    """Student's t with `tail` degrees of freedom, at the scale `scale` · (n/n̄)^slope."""

    scale: float
    slope: float = 0.0
    tail: float = 1000.0


@dataclass(frozen=True)
class BagFit:
    basis: Basis
    names: list[str | int | float]
    counts: np.ndarray  # the training bags that held each name
    sizes: Sizes
    point: Draws | None  # the one estimate of a penalised fit; without it, results average over `draws`
    draws: Draws | None  # what intervals come from
    noise: Noise
    properties: list[Property]
    settings: dict[str, bool | int | float]
    warnings: list[str]
    converged: bool
    given_range: tuple[float, float] | None = None  # the lowest and the highest of the given scores

    def __post_init__(self) -> None:
        present = [draws for draws in (self.point, self.draws) if draws is not None]
        widths = {"increments": self.basis.size, "scores": len(self.names), "shift": len(self.sizes.knots)}
        if not present or any(
            getattr(d, name).shape != (len(d), width) for d in present for name, width in widths.items()
        ):
            raise ValueError("its parts do not fit together")

    @property
    def estimate(self) -> Draws:
        """What results are the mean of."""
        estimate = self.point or self.draws
        assert estimate is not None
        return estimate
