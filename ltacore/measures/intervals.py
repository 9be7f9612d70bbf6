"""Intervals, from refits of a perturbed Gram matrix.

The penalties are a Gaussian prior on the rises. Adding noise to both the data and that prior, and solving again, would
draw exactly from the posterior if the rises were free. Solving with the constraints keeps every draw a valid mean.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from ltacore.checks import tails
from ltacore.measures.fitting import State
from ltacore.measures.mean import Mean, blocks, owners
from ltacore.measures.programme import Programme
from ltacore.progress import steps

DRAWS = 200
# A refit's cost grows with the cube of the coefficients, so a model with more than _LARGE of them gets fewer draws.
_LARGE, _FEWER_DRAWS = 300, 60


def draw_means(state: State) -> list[Mean]:
    """Means that the data could as well have given."""
    # The smoothness is itself uncertain, and the best one for predicting flattens steep ends. So draws get less.
    looser = replace(state.settings, solver="nnls", smoothness=(state.settings.smoothness or 0.0) / 3)
    programme = Programme.of(state.mean, looser)
    gram = programme.penalised(state.gram, max(state.variance, 1e-10))
    values, vectors = np.linalg.eigh(gram[:-1, :-1])
    rng = np.random.default_rng(state.settings.seed)
    pairs = (DRAWS if len(values) <= _LARGE else _FEWER_DRAWS) // 2
    normal = rng.standard_normal((pairs, len(values)))
    # The noise variance is itself an estimate, which matters on a few rows.
    spare = max(state.count - len(state.mean.measures) - 1, 2)
    normal *= np.sqrt(state.variance * spare / rng.chisquare(spare, (pairs, 1)))
    noise = normal * np.sqrt(np.maximum(values, 0.0)) @ vectors.T
    moment, means = gram[:-1, -1].copy(), []
    for shift in steps(np.vstack([noise, -noise])):
        gram[:-1, -1] = gram[-1, :-1] = moment + shift
        means.append(programme.solve(gram)[0])
    return means


def band(draws: Sequence[np.ndarray], estimate: np.ndarray, level: float) -> dict[str, np.ndarray]:
    """The central share `level` of the draws, widened where need be to hold the estimate."""
    low, high = np.quantile(draws, tails(level), axis=0, method="weibull")
    return {"low": np.minimum(low, estimate), "high": np.maximum(high, estimate)}


def prediction_band(
    state: State, draws: Sequence[Mean], columns: Sequence[np.ndarray], level: float, noise: bool
) -> dict[str, np.ndarray]:
    """Intervals for the expected outcome of each row, or with `noise` for a new outcome."""
    mean, shares = state.mean, tails(level)
    predictions = mean.predict(columns)
    # On the pooling scale a prediction is linear in the coefficients, so their covariance gives its spread.
    shapes = np.array([draw.generator.shape[: mean.generator.n_learned] for draw in draws])
    covariance = np.cov(np.c_[[draw.base for draw in draws], shapes, [draw.rises for draw in draws]].T)
    turned = np.asarray(mean.falling)[owners(mean.measures)]
    spread = np.empty(len(predictions))
    for rows in steps(list(blocks(len(spread)))):
        rising = np.hstack([m.basis.rising(m.unit(x[rows])) for m, x in zip(mean.measures, columns, strict=True)])
        rising[:, turned] = 1 - rising[:, turned]
        design = np.c_[np.ones(len(rising)), -mean.generator.sensitivity(predictions[rows]).T, rising]
        spread[rows] = np.sqrt(np.abs(np.einsum("ij,ij->i", design @ covariance, design)))
    pooled = mean.generator(predictions)
    below, above = (np.abs(mean.generator.inverse(pooled + ndtri(share) * spread) - predictions) for share in shares)
    if noise:
        lowest, highest = np.quantile(state.residuals, shares)
        below, above = np.hypot(below, min(lowest, 0.0)), np.hypot(above, max(highest, 0.0))
    return {"low": predictions - below, "high": predictions + above}
