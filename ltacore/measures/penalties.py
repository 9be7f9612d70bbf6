"""The quadratic penalties on the coefficients, each as a matrix."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import block_diag

from ltacore.core.covariates import prior_groups
from ltacore.measures.mean import Layout, Mean
from ltacore.measures.settings import Settings

# Where labels can be parted without error, the log-odds would grow for ever. This is a prior sd of 10 on each span.
_LEAST_LOGIT_LAMBDA_W = 0.01


def roughness(layout: Layout) -> np.ndarray:
    """Each curve's own `Measure.roughness`, side by side."""
    penalty = np.zeros((layout.n_rises, layout.n_rises))
    for measure, rises in zip(layout.measures, layout.rises, strict=True):
        if not measure.category:
            penalty[rises, rises] = measure.roughness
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


def whole_penalty(mean: Mean, settings: Settings) -> np.ndarray:
    """On all the coefficients."""
    layout, least = mean.layout, _LEAST_LOGIT_LAMBDA_W if mean.generator.kind == "logit" else 0.0
    curves = (settings.smoothness or 0.0) * roughness(layout)
    curves += max(settings.lambda_w or 0.0, least) * concentration(layout)
    return block_diag(curves, shrinkage(layout, settings.shrinkage))


def penalised(gram: np.ndarray, mean: Mean, penalty: np.ndarray, variance: float) -> np.ndarray:
    """The Gram matrix with the `whole_penalty` added, and the generator's prior, which the noise variance scales."""
    precision, distance = mean.generator.prior()
    shape, coefficients = slice(1, 1 + len(distance)), slice(1 + len(distance), -1)
    gram = gram.copy()
    gram[coefficients, coefficients] += penalty
    gram[shape, shape] += variance * precision
    gram[shape, -1] = gram[-1, shape] = gram[shape, -1] - variance * precision @ distance
    return gram
