"""The quadratic penalties on the coefficients, each as a matrix."""

from collections.abc import Sequence

import numpy as np

from ltacore.core.covariates import prior_groups
from ltacore.measures.mean import Layout

# How much a slope counts beside a bend. Tension keeps a curve from overshooting in a tail that has few rows.
_TENSION = 80.0


def roughness(layout: Layout) -> np.ndarray:
    """∫ h″² + tension · h′² along each measure's eased scale, where h is its effect less the best straight line."""
    penalty = np.zeros((layout.n_rises, layout.n_rises))
    for measure, rises in zip(layout.measures, layout.rises, strict=True):
        if not measure.category:
            steps, line, slopes = measure.eased, measure.basis.diagonal, np.diag(1 / measure.eased)
            bends = (slopes[1:] - slopes[:-1]) / np.sqrt((steps[1:] + steps[:-1]) / 2)[:, None]
            block = bends.T @ bends + _TENSION * slopes
            pull = block @ line
            penalty[rises, rises] = block - np.outer(pull, pull) / (line @ pull)
    return penalty


def concentration(layout: Layout) -> np.ndarray:
    """The sum of the squared totals of each measure's rises, which is Σ w_i² when the ends are pinned."""
    owner = layout.owners[: layout.n_rises]
    return (owner[:, None] == owner).astype(float)


def random_effects(layout: Layout) -> np.ndarray:
    """For each coefficient after the rises, a number from 0 that those with one prior variance share.

    Each category's levels have their own, and so have each measure's gap and each set of the context's effects.
    """
    labels: list[int] = []
    for index, measure in enumerate(layout.measures):
        labels += [2 * index] * (len(measure.levels) * measure.category) + [2 * index + 1] * (measure.gaps > 0)
    context = 2 * len(layout.measures) + prior_groups(layout.covariates)
    return np.unique(np.r_[labels, context], return_inverse=True)[1]


def shrinkage(layout: Layout, strengths: Sequence[float]) -> np.ndarray:
    """The pull on the coefficients after the rises: of levels to their mean, and of all others to 0."""
    strength = np.asarray(strengths)[random_effects(layout)]
    penalty = np.diag(strength)
    for measure, offsets in zip(layout.measures, layout.offsets, strict=True):
        if measure.category:
            levels = slice(offsets.start - layout.n_rises, offsets.start - layout.n_rises + len(measure.levels))
            # A trace of the pull to 0 is left, since the base could otherwise trade places with the levels' mean.
            penalty[levels, levels] -= (1 - 1e-6) * strength[levels.start] / len(measure.levels)
    return penalty
