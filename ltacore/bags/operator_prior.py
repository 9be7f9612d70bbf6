"""The prior of the BUM function's increments."""

from typing import Any

import numpy as np

from ltacore.core import flat
from ltacore.core.priors import Normal
from ltacore.core.splines import Basis

_SHARPNESS = 3.0  # of the softplus: at the mean it is all but straight
# The three strengths, each on a grid from "none to speak of" to what a minimum or a median needs.
_TILTS, _BENDS, _ROUGHNESS = np.geomspace(0.05, 12, 9), np.geomspace(0.04, 8, 8), np.geomspace(0.3, 8, 12)
# Their priors' scales. A clear lean is common and a smooth bend is rare. The roughness is that of weights drawn
# uniformly at random, and its heavy tail leaves room for a spike.
_USUAL_TILT, _USUAL_BEND, _USUAL_ROUGHNESS = 1.5, 0.15, 0.7
_ROUGHNESS_DOUBT, _ROUGHNESS_TAIL = 0.3, 4
_MATCHING_STEPS = 30


class OperatorPrior(Normal):
    """increments ∝ diagonal · exp(tilt) · softplus(bends and roughness), in coordinates that are 0 for the mean.

    The tilt leans towards the minimum or the maximum. The softplus lets weights reach 0, as in a median or a trimmed
    mean, without making spikes as likely. Each part has a strength of its own, which is drawn from its conditional.
    """

    def __init__(self, basis: Basis) -> None:
        super().__init__()
        size, self._diagonal = basis.size, basis.diagonal
        middles = basis.diagonal.cumsum() - basis.diagonal / 2
        orders = np.arange(size)
        shapes = np.where(orders == 1, middles[:, None], np.cos(np.pi * np.outer(middles, orders)))
        waves, orders = np.linalg.qr(shapes)[0][:, 1:], orders[1:]
        self.tilts, self.waves = waves * (orders == 1), _SHARPNESS * waves * (orders > 1)

        tilt, bend, rough = (grid.reshape(-1, 1) for grid in np.meshgrid(_TILTS, _BENDS, _ROUGHNESS))
        # The variance of the waves falls with the cube of their order, as that of a smooth curve does.
        self.precisions = 1 / (size * np.where(orders == 1, tilt**2, bend**2 * (2 / orders) ** 3) + rough**2)
        # As densities of the logarithms: half-Cauchy for the tilt and the bends, Student's t for the roughness.
        belief = np.log(tilt / (_USUAL_TILT**2 + tilt**2)) + np.log(bend / (_USUAL_BEND**2 + bend**2))
        strayed = np.log(rough / _USUAL_ROUGHNESS) / _ROUGHNESS_DOUBT
        belief -= (_ROUGHNESS_TAIL + 1) / 2 * np.log1p(strayed**2 / _ROUGHNESS_TAIL)
        self.log_weights = belief.ravel() + 0.5 * np.log(self.precisions).sum(axis=1)

    @property
    def ridge(self) -> float:
        """It lets each increment stray from its mean by about that mean."""
        return float(len(self._diagonal) ** 2)

    def value(self, coordinates: np.ndarray) -> tuple[np.ndarray, Any]:
        inner = np.maximum(_SHARPNESS + self.waves.dot(coordinates), -50.0)
        soft = np.logaddexp(0.0, inner)
        raw = self._diagonal * soft * np.exp(np.minimum(self.tilts.dot(coordinates), 300.0))
        increments = raw / raw.sum()
        return increments, (increments, np.exp(inner - soft) / soft)

    def pull_back(self, mapped: Any, by_value: Any) -> Any:
        increments, log_slopes = mapped
        by_log = (by_value - by_value.dot(increments)[..., None]) * increments
        return by_log.dot(self.tilts) + (by_log * log_slopes).dot(self.waves)

    def coordinates(self, value: np.ndarray, information: float) -> np.ndarray:
        found, root = np.zeros(len(value) - 1), information**0.5
        for _ in range(_MATCHING_STEPS):
            current, mapped = self.value(found)
            jacobian = self.pull_back(mapped, root * np.eye(len(current)))
            step = np.linalg.solve(
                jacobian.T @ jacobian + np.eye(len(found)), root * (value - current) @ jacobian - found
            )
            length = np.linalg.norm(step)
            found += step / max(length / 2, 1.0)
            if length < 0.1:
                break
        return found

    def flattened(self) -> flat.Prior:
        arrays = map(flat.numbers, (self.tilts, self.waves, self.precisions.T, self.log_weights))
        operator = flat.OperatorPrior(flat.numbers(self._diagonal), _SHARPNESS, *arrays)
        return flat.Prior(flat.OPERATOR, self.precision, operator=operator)
