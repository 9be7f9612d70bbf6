"""The quadratic penalties on the coefficients, each as a matrix."""

from collections.abc import Sequence

import numpy as np

from ltacore.core.covariates import prior_groups
from ltacore.core.problem import slices
from ltacore.core.programme import with_penalties
from ltacore.measures.mean import Layout, Mean
from ltacore.measures.settings import MeasureSettings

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


def whole_penalty(mean: Mean, settings: MeasureSettings) -> np.ndarray:
    """On all the coefficients."""
    layout, least = mean.layout, _LEAST_LOGIT_LAMBDA_W if mean.generator.fixes_noise else 0.0
    penalty, curves, others = np.zeros((layout.size,) * 2), slice(layout.n_rises), slice(layout.n_rises, None)
    penalty[curves, curves] = (settings.smoothness or 0.0) * roughness(layout)
    penalty[curves, curves] += max(settings.lambda_w or 0.0, least) * concentration(layout)
    if layout.size > layout.n_rises:
        penalty[others, others] = shrinkage(layout, settings.shrinkage)
    return penalty


def ridges(mean: Mean, settings: MeasureSettings, variance: float) -> dict[str, np.ndarray]:
    """By block. The generator's is a prior, which the noise variance scales."""
    return {mean.generator.block: variance * mean.generator.prior()[0], "coefficients": whole_penalty(mean, settings)}


def penalised(gram: np.ndarray, mean: Mean, settings: MeasureSettings, variance: float) -> np.ndarray:
    """A Gram matrix that is linearised at this mean, with the `ridges` added."""
    g, places = mean.generator, slices({name: len(value) for name, value in mean.values.items()})
    centres = {g.block: g.prior()[1] - mean.values[g.block]}
    return with_penalties(gram, places, ridges(mean, settings, variance), centres)
