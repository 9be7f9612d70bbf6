"""Residuals of rows that a fit has not seen, where its own would be too small, and the scatter that they give."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.linalg import solve_triangular

from ltacore.measures.gram import accumulate, as_rising, oriented, weighted_blocks
from ltacore.measures.penalties import penalised, whole_penalty
from ltacore.measures.settings import Settings
from ltacore.measures.solving import Fit, chosen, solved
from ltacore.progress import steps

# Fewer folds err on the side of doubt. They serve a fit without intervals, and one of more than _LARGE coefficients.
_FOLDS, _QUICK_FOLDS, _LARGE = 12, 4, 300
_MOST_LEVERAGE = 0.9  # a curve that must rise follows a lone row less closely than the free one that leverages assume
_MOST_SUMS = 2000  # more groups are merged at random, which keeps the sums independent


def held_out(fit: Fit, asked: Settings, variance: float, choose_anew: bool) -> tuple[np.ndarray, np.ndarray]:
    """Each row's prediction by a fit to the other folds, and the scatter of the groups' scores under those fits.

    A group's score is the sum of its rows' products with their residuals. Their scatter is the filling of the
    cluster-robust sandwich, and held-out residuals keep it from being too small when groups are few.
    """
    rows, layout, n_learned = fit.rows, fit.mean.layout, fit.mean.generator.n_learned
    groups = np.arange(len(rows.y)) if rows.groups is None else rows.groups
    groups = np.random.default_rng(fit.settings.seed).permutation(groups.max() + 1)[groups] % _MOST_SUMS
    folds = groups % (_FOLDS if asked.intervals and layout.size <= _LARGE else _QUICK_FOLDS)
    predicted, scores = np.empty(len(groups)), np.zeros((groups.max() + 1, len(fit.gram)))
    for fold in steps(np.unique(folds)):
        places = np.flatnonzero(folds == fold)
        part = rows.take(places)
        gram = fit.gram - accumulate(part, fit.mean)
        # The ridge outweighs the subtraction's rounding error.
        rest = replace(
            fit, rows=rows.take(np.flatnonzero(folds != fold)), gram=gram + 1e-11 * np.diag(fit.gram.diagonal())
        )
        rest = replace(rest, settings=fit.settings.plain()) if not fit.settings.convex else rest
        mean = solved(chosen(rest, asked, directions=True) if choose_anew else rest, variance).mean
        predicted[places] = mean.expected(part.design.pooled(mean))
        base, coefficients = as_rising(mean)
        unknowns = np.r_[base, (mean.generator.shape - fit.mean.generator.shape)[:n_learned], coefficients, -1.0]
        for block_rows, block in weighted_blocks(part, part.linearised(fit.mean)):
            count = block.shape[1]
            entries = unknowns @ block, (groups[places][block_rows], np.arange(count))
            scores += sparse.csr_array(entries, shape=(len(scores), count)) @ block.T
    scores -= scores.mean(axis=0)
    return predicted, oriented(scores.T @ scores, layout, fit.mean.falling)[:-1, :-1]


def row_scatter(fit: Fit, variance: float) -> np.ndarray:
    """The scatter of independent rows whose noise may differ, from a sample of the fit's rows.

    Each residual is the one that leaving its row out would give (MacKinnon and White's HC3). Their size is brought in
    line with `variance`, which knows how many independent rows there are.
    """
    mean, sample, (base, coefficients) = fit.mean, fit.rows.sample, as_rising(fit.mean)
    gram = penalised(fit.gram, mean, whole_penalty(mean, fit.settings), variance)
    gram = oriented(gram, mean.layout, mean.falling)[:-1, :-1]
    gram += 1e-8 * gram.diagonal().max() * np.eye(len(gram))
    whitening = solve_triangular(np.linalg.cholesky(gram), np.eye(len(gram)), lower=True)
    unknowns = np.r_[base, np.zeros(mean.generator.n_learned), coefficients, -1.0]
    scatter, total = np.zeros_like(fit.gram), 1e-300
    for _, block in weighted_blocks(sample, sample.linearised(mean)):
        leverages = np.square(whitening @ block[:-1]).sum(axis=0)
        residuals = unknowns @ block
        left_out = residuals / (1 - np.minimum(leverages, _MOST_LEVERAGE))
        block *= left_out
        scatter, total = scatter + block @ block.T, total + residuals @ left_out
    return oriented(scatter * (variance * len(fit.rows.y) / total), mean.layout, mean.falling)[:-1, :-1]
