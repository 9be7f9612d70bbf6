"""The likelihood of ratings, such as stars: a number that is seen only as the nearest of a few values.

    P(y) = F((above − h(η)) / σ) − F((below − h(η)) / σ)

`below` and `above` lie halfway to the neighbouring values, and F is logistic. A density at y would instead reward a
response curve for becoming a staircase.
"""

import math
from dataclasses import dataclass, field

import numpy as np
from scipy.special import expit, log_expit

from ltacore.core import flat
from ltacore.core.number import LEAST_TAIL, Fit, Noise, NumberLikelihood

# The logistic distribution is all but Student's t with 8 degrees of freedom, stretched by this much.
_TAIL, _STRETCH = 8.0, 1.57
_FAR = 1e4  # stands for the open ends of the scale


@dataclass(frozen=True)
class RoundedLikelihood(NumberLikelihood):
    below: np.ndarray = field(default_factory=lambda: np.empty(0))
    above: np.ndarray = field(default_factory=lambda: np.empty(0))
    step: float = 0.0

    @classmethod
    def of(cls, plain: NumberLikelihood, step: float) -> "RoundedLikelihood":
        values, codes = np.unique(plain.y, return_inverse=True)
        cuts = np.concatenate([[-_FAR], (values[1:] + values[:-1]) / 2, [_FAR]])
        return cls(plain.y, plain.weights, plain.response, below=cuts[codes], above=cuts[codes + 1], step=step)

    def without_tails(self) -> "RoundedLikelihood":
        return self

    def of_outcomes(self, noise: Noise) -> Noise:
        """With the rounding error, which is uniform over a step."""
        least = self.response.least_noise
        scale = math.hypot(least + math.exp(noise.log_scale), self.step / math.sqrt(12))
        return noise._replace(log_scale=math.log(scale - least), log_tail=math.log(_TAIL - LEAST_TAIL))

    def flattened(self, places: flat.Places) -> flat.Outcomes:
        plain = super().flattened(places)
        low, high, spans = flat.numbers(self.below), flat.numbers(self.above), flat.positions(np.arange(len(self.y)))
        return plain._replace(numbers=plain.numbers._replace(low=low, high=high, spans=spans, stretch=_STRETCH))

    def _fit(self, location: np.ndarray, scale: np.ndarray | float, noise: Noise) -> Fit:
        """P = σ(−a) · σ(b) · (1 − exp(a − b)), which keeps its digits."""
        a, b = (self.below - location) * (_STRETCH / scale), (self.above - location) * (_STRETCH / scale)
        within = -np.expm1(a - b)
        losses = -(log_expit(-a) + log_expit(b) + np.log(within))
        under, over = expit(a), expit(-b)
        by_log_scale = b * over - a * under + (b - a) * (1 - within) / within
        bends = _STRETCH**2 * (under * (1 - under) + over * (1 - over)) + 1e-9
        return Fit(losses, _STRETCH * (under - over), bends, 1.0, by_log_scale, 0.0)
