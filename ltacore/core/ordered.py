"""The likelihood of ordered labels, and so of yes or no: the cumulative logit.

    P(label ≥ k) = 1 / (1 + exp(c_k − η))   for k = 1 … K − 1

The cutpoint c_1 is 0. The block "gaps" holds ln(c_(k+1) − c_k), and is empty for yes or no.
"""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from scipy.special import expit, log_expit, logit

from ltacore.core import flat
from ltacore.core.likelihood import Loss, Working
from ltacore.core.number import Response
from ltacore.core.terms import Values

_LOGIT_VARIANCE = 2.89  # of the normal distribution that is closest to the logistic


def cutpoints(values: Values) -> np.ndarray:
    return np.concatenate([[0.0], np.exp(values["gaps"]).cumsum()]) if "gaps" in values else np.zeros(1)


def chances(eta: np.ndarray, values: Values) -> np.ndarray:
    """Each label's probability, along a new last axis."""
    return -np.diff(expit(np.asarray(eta)[..., None] - cutpoints(values)), prepend=1.0, append=0.0)


def expected(eta: np.ndarray, values: Values, levels: list[float]) -> np.ndarray:
    """The mean outcome, where each label counts as its level."""
    return levels[0] + expit(np.asarray(eta)[..., None] - cutpoints(values)) @ np.diff(levels)


def attenuation(group_spread: float) -> float:
    """Averaged over a new group's effect, a logit is flatter by about this factor (Zeger, Liang and Albert, 1988)."""
    return float((1 + group_spread**2 / _LOGIT_VARIANCE) ** -0.5)


@dataclass(frozen=True)
class OrderedLikelihood:
    codes: np.ndarray  # each row's label, from 0
    weights: np.ndarray
    classes: int
    response: ClassVar[Response] = Response()  # η is the log-odds as it stands

    @property
    def parameters(self) -> list[str]:
        return ["gaps"] if self.classes > 2 else []

    def without_tails(self) -> Self:
        return self

    def start(self) -> tuple[float, np.ndarray]:
        """The η and the gaps that give every row the labels' overall shares."""
        counts = np.bincount(self.codes, self.weights, self.classes) + 0.5
        cuts = logit(counts.cumsum()[:-1] / counts.sum())
        return -float(cuts[0]), np.log(np.diff(cuts))

    def loss(self, eta: np.ndarray, values: Values) -> Loss:
        """With a and b the label's cutpoints, P = σ(η − a) · σ(b − η) · (1 − exp(a − b)), which keeps its digits."""
        if self.classes == 2:
            signs = 2.0 * self.codes - 1
            log_chances = log_expit(signs * eta)
            return Loss(-self.weights.dot(log_chances), self.weights * signs * np.expm1(log_chances), {})
        lower, upper = self._cuts(values)
        not_below, not_above = log_expit(eta - lower), log_expit(upper - eta)
        gaps, counts = np.exp(values["gaps"]), np.bincount(self.codes, self.weights, self.classes)[1:-1]
        total = -self.weights.dot(not_below + not_above)
        total -= counts.dot(np.log(-np.expm1(-gaps)))
        below, above = -self.weights * np.expm1(not_below), -self.weights * np.expm1(not_above)
        by_cut = np.bincount(self.codes, below, self.classes)[1:] - np.bincount(self.codes, above, self.classes)[:-1]
        # A gap moves every cutpoint after it.
        by_gap = by_cut[:0:-1].cumsum()[::-1] - counts / np.expm1(gaps)
        return Loss(total, above - below, {"gaps": by_gap * gaps})

    def working(self, eta: np.ndarray, values: Values) -> Working:
        lower, upper = (expit(eta - cut) * expit(cut - eta) for cut in self._cuts(values))
        both = lower + upper + 1e-12
        if self.classes == 2:
            return Working(self.weights * both, {}, {})
        gaps, inner = np.exp(values["gaps"]), np.arange(1, self.classes - 1)
        # A row moves with the average of its two cutpoints. What is left of its curvature falls on its own gap.
        passed = (inner < self.codes[:, None]) + (inner == self.codes[:, None]) * (upper / both)[:, None]
        left = np.bincount(self.codes, self.weights * lower * upper / both, self.classes)[1:-1]
        left += np.bincount(self.codes, self.weights, self.classes)[1:-1] / (2 * np.sinh(gaps / 2)) ** 2
        return Working(self.weights * both, {"gaps": -passed * gaps}, {"gaps": np.diag(left * gaps**2)})

    def residuals(self, eta: np.ndarray, values: Values) -> np.ndarray:
        working = self.working(eta, values).weights
        return -self.loss(eta, values).by_eta / np.sqrt(self.weights * working)

    def dispersion(self, values: Values) -> float:
        return 1.0

    def rescaled(self, eta: np.ndarray, values: Values, freedom: float) -> Values:
        return values

    def flattened(self, places: flat.Places) -> flat.Outcomes:
        labels = flat.Labels(flat.positions(self.codes), self.classes, places["gaps"])
        return flat.Outcomes(flat.numbers(self.weights), labels=labels)

    def _cuts(self, values: Values) -> tuple[np.ndarray, np.ndarray]:
        """The cutpoints below and above each row's label."""
        cuts = np.concatenate([[-np.inf], cutpoints(values), [np.inf]])
        return cuts[self.codes], cuts[self.codes + 1]


@dataclass(frozen=True)
class DrawLikelihood(OrderedLikelihood):
    """Lose, draw or win, with the two cutpoints at equal distances from η = 0, so that neither side is favoured."""

    def loss(self, eta: np.ndarray, values: Values) -> Loss:
        half = half_gap(values)
        total, by_eta, by_block = super().loss(eta + half, values)
        return Loss(total, by_eta, {"gaps": by_block["gaps"] + by_eta.sum() * half})

    def working(self, eta: np.ndarray, values: Values) -> Working:
        half = half_gap(values)
        weights, columns, extra = super().working(eta + half, values)
        return Working(weights, {"gaps": columns["gaps"] + half}, extra)

    def flattened(self, places: flat.Places) -> flat.Outcomes:
        outcomes = super().flattened(places)
        return outcomes._replace(labels=outcomes.labels._replace(centred=True))


def half_gap(values: Values) -> np.ndarray:
    """The η of an even match, on the scale where the first cutpoint is 0."""
    return np.exp(values["gaps"]) / 2 if "gaps" in values and values["gaps"].size else np.zeros(1)
