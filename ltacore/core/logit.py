"""The generator for yes or no and for ordered labels: measures are averaged as log-odds."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar, Literal

import numpy as np
from scipy.special import expit

from ltacore.core import ordered
from ltacore.core.outcomes import Outcome
from ltacore.core.terms import Values

_LOG_GAP_SD = 2.0  # the prior's, which keeps a label that no row has from closing its gap
FARTHEST = 40.0  # in log-odds, a chance that rounds to 0 or 1


@dataclass(frozen=True)
class Logit:
    """It has the methods of a `Generator`. Its inverse is the expected outcome under the cumulative logit."""

    kind: ClassVar[Literal["logit"]] = "logit"
    block: ClassVar[str] = "gaps"
    fixes_noise: ClassVar[bool] = True
    # Log-odds are on no outcome's scale, so they are shown as they are.
    anchors: ClassVar[tuple[float, float]] = (0.0, 1.0)
    width: ClassVar[float] = 1.0
    outcome: Outcome
    # The logarithms of the gaps between the cutpoints. Yes or no has none.
    shape: np.ndarray

    def __call__(self, y: np.ndarray) -> np.ndarray:
        return self._crossing(self.inverse, y)

    def label_starts(self) -> np.ndarray:
        """For each label but the first, the log-odds above which the most probable label is that one or a higher."""
        return self._crossing(lambda pooled: self.chances(pooled).argmax(axis=-1), np.arange(self.n_learned + 1))

    def inverse(self, pooled: np.ndarray) -> np.ndarray:
        return ordered.expected(pooled, self._values, self.outcome.levels)

    def chances(self, pooled: np.ndarray) -> np.ndarray:
        return ordered.chances(pooled, self._values)

    def stretch(self, pooled: np.ndarray) -> np.ndarray:
        return self._densities(pooled).sum(axis=-1)

    def drift(self, pooled: np.ndarray) -> np.ndarray:
        # A gap moves every cutpoint after it.
        after = self._densities(pooled)[:, ::-1].cumsum(axis=1)[:, ::-1]
        return -after[:, 1:] / after[:, :1] * np.exp(self.shape)

    def likelihood(self, y: np.ndarray, weights: np.ndarray, limits: object) -> ordered.OrderedLikelihood:
        return ordered.OrderedLikelihood(self.outcome.codes(y), weights, len(self.outcome.classes))

    def over_groups(self, pooled: np.ndarray, spread: float) -> tuple["Logit", float, float]:
        factor = ordered.attenuation(spread)
        return replace(self, shape=self.shape + np.log(factor)), 0.0, factor

    def with_shape(self, shape: np.ndarray) -> "Logit":
        return replace(self, shape=shape.clip(-3 * _LOG_GAP_SD, 2 * _LOG_GAP_SD))

    def prior(self) -> tuple[np.ndarray, np.ndarray]:
        return np.eye(self.n_learned) / _LOG_GAP_SD**2, np.zeros(self.n_learned)

    @property
    def learned(self) -> bool:
        return self.n_learned > 0

    @property
    def n_learned(self) -> int:
        return len(self.shape)

    @property
    def cutpoints(self) -> np.ndarray:
        return ordered.cutpoints(self._values)

    @property
    def _values(self) -> Values:
        return {"gaps": self.shape}

    def _crossing(self, rising: Callable[[np.ndarray], np.ndarray], values: np.ndarray) -> np.ndarray:
        """The log-odds at which a rising function of them passes each value."""
        low, high = np.full(np.shape(values), -FARTHEST), np.full(np.shape(values), self.cutpoints[-1] + FARTHEST)
        for _ in range(60):  # halvings, down to the last digit
            middle = (low + high) / 2
            above = rising(middle) > values
            low, high = np.where(above, low, middle), np.where(above, middle, high)
        return middle

    def _densities(self, pooled: np.ndarray) -> np.ndarray:
        distances = np.asarray(pooled)[..., None] - self.cutpoints
        return np.maximum(expit(distances) * expit(-distances), 1e-300) * np.diff(self.outcome.levels)
