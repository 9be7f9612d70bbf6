"""Residuals of rows that a fit has not seen, where its own would be too small: with groups, and on very few rows."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from ltacore.measures.gram import accumulate, as_rising, oriented, weighted_blocks
from ltacore.measures.settings import Settings
from ltacore.measures.solving import Fit, chosen, solved
from ltacore.progress import steps

# Fewer folds err on the side of doubt. They serve a fit without intervals, and one of more than _LARGE coefficients.
_FOLDS, _QUICK_FOLDS, _LARGE = 12, 4, 300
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
