"""How far outcomes stray from their predictions, row by row.

variance of a row = level(its prediction)² + gap_factor × what its unknown measures could add
"""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import ndtri

from ltacore.core.covariates import spans
from ltacore.core.selection import passes_bic
from ltacore.measures.mean import Mean
from ltacore.measures.solving import Rows
from ltacore.measures.terms import Additive

_QUANTILES, _LEVEL_POINTS = 201, 9
_FEWEST_FOR_LEVELS = 50  # rows
_LEAST_LEVEL = 0.01  # of the mean variance. Outcomes at a ceiling can be predicted without any error
# An unknown measure adds the variance of its effect if it is unrelated to the others, and less if it is related.
_GAP_FACTORS = (0.05, 3.0)


@dataclass(frozen=True)
class NoiseLevels:
    # Evenly spaced quantiles of a new row's noise, in units of its level.
    quantiles: np.ndarray
    # The noise's level at a few predictions, which rise.
    predictions: np.ndarray = field(default_factory=lambda: np.zeros(1))
    levels: np.ndarray = field(default_factory=lambda: np.ones(1))
    gap_factor: float = 1.0

    def level(self, predicted: np.ndarray) -> np.ndarray:
        return np.interp(predicted, self.predictions, self.levels)


@dataclass(frozen=True)
class Residuals:
    """Of some training rows, in the outcome's units. `unknown` is the variance of the effects that their gaps hide."""

    values: np.ndarray
    predicted: np.ndarray
    unknown: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, rows: Rows, mean: Mean, spreads: np.ndarray) -> "Residuals":
        pooled = rows.term.pooled(mean)
        unknown = unknown_variance(rows.term, spreads) * mean.generator.stretch(pooled) ** 2
        return cls(rows.y - mean.expected(pooled), mean.expected(pooled), unknown, rows.weights)

    def variances(self, noise: NoiseLevels) -> np.ndarray:
        return noise.level(self.predicted) ** 2 + noise.gap_factor * self.unknown

    def noise(self, follows_prediction: bool) -> NoiseLevels:
        """The levels and the gap factor that make these residuals most probable, and the quantiles that are left."""
        size = max(np.abs(self.values).max(), 1e-12 * np.abs(self.predicted).max(), 1e-150)
        squares, unknown = (self.values / size) ** 2 + 1e-12, self.unknown / size**2
        points, shape, factor = np.zeros(1), np.ones(1), 1.0
        if follows_prediction and len(squares) >= _FEWEST_FOR_LEVELS:
            points, shape = _levels(self.predicted, squares, self.weights)
        relative = np.interp(self.predicted, points, shape) ** 2
        scale = np.average(squares / relative, weights=self.weights)
        if unknown.any():
            scale, factor = _with_gaps(squares, scale * relative, unknown, self.weights) * np.array([scale, 1])
        noise = NoiseLevels(np.empty(0), points, size * np.sqrt(scale) * shape, float(factor))
        return replace(noise, quantiles=_quantiles(self.values / np.sqrt(self.variances(noise)), self.weights))


def effect_spreads(term: Additive, weights: np.ndarray, mean: Mean) -> np.ndarray:
    """The standard deviation over these rows of each measure's effect, and then of each context column's."""
    layout, owners = mean.layout, mean.layout.owners.copy()
    for index, own in enumerate(spans(layout.covariates), len(layout.measures)):
        owners[layout.context][own] = index
    mix = mean.coefficients * (owners == np.arange(len(layout.measures) + len(layout.covariates))[:, None])
    effects, shares = term.matrix(mean.falling).dot(mix.T), weights / weights.sum()
    return np.sqrt(shares @ (effects - shares @ effects) ** 2)


def unknown_variance(term: Additive, spreads: np.ndarray) -> np.ndarray:
    """For each row, the variance on the pooling scale of the effects of the measures that it lacks."""
    total = np.zeros(len(term))
    for measure, column, spread in zip(term.layout.measures, term.columns, spreads, strict=False):
        if not measure.empty and (unknown := measure.unknown(column)).any():
            # The rows with gaps sat at one value, and added nothing to the spread.
            total[unknown] += spread**2 * (1 + measure.gaps / measure.counts.sum())
    return total


def _levels(predicted: np.ndarray, squares: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The noise's relative level at a few predictions: a parabola in their normal scores, for the log-variance."""
    shares = (np.arange(_LEVEL_POINTS) + 0.2) / (_LEVEL_POINTS - 0.6)
    points, first = np.unique(np.quantile(predicted, shares), return_index=True)
    if len(points) < 3:
        return np.zeros(1), np.ones(1)
    scores = ndtri(shares[first])
    powers, roots = np.vander(np.interp(predicted, points, scores), 3), np.sqrt(weights)
    solver = np.linalg.pinv(powers * roots[:, None]) * roots
    # The sizes of the residuals are far less ruled by a few rows than their squares are.
    sizes = np.sqrt(squares) / np.average(np.sqrt(squares), weights=weights)
    coefficients = solver @ (sizes - 1)
    if not passes_bic(len(sizes) * np.var(powers @ coefficients) / max(sizes.var(), 1e-12), 2, len(sizes)):
        return np.zeros(1), np.ones(1)
    for _ in range(5):  # Fisher scoring for a gamma regression
        coefficients += solver @ (sizes / np.maximum(np.exp(powers @ coefficients), np.sqrt(_LEAST_LEVEL)) - 1)
    return points, np.maximum(np.exp(np.vander(scores, 3) @ coefficients), np.sqrt(_LEAST_LEVEL))


def _with_gaps(squares: np.ndarray, overall: np.ndarray, unknown: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The share of the `overall` variance that is noise, and the gap factor. A weak prior keeps the factor near 1."""

    def deviance(logs: np.ndarray) -> tuple[float, np.ndarray]:
        parts = np.exp(logs)[:, None] * [overall, unknown]
        variances = parts.sum(axis=0)
        value = weights @ (np.log(variances) + squares / variances) + logs[1] ** 2
        return value, parts @ (weights * (variances - squares) / variances**2) + [0, 2 * logs[1]]

    weights, bounds = weights / weights.mean(), np.log([(_LEAST_LEVEL, 2), _GAP_FACTORS])
    return np.exp(minimize(deviance, np.zeros(2), jac=True, bounds=bounds, tol=1e-5).x)


def _quantiles(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    order = np.argsort(values)
    weights = weights[order]
    # The k-th of n residuals lies above a new one with probability k / (n + 1).
    shares = (np.cumsum(weights) - weights / 2 + weights.mean() / 2) / (weights.sum() + weights.mean())
    return np.interp(np.linspace(0, 1, _QUANTILES), shares, values[order])
