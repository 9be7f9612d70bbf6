"""The quadratic penalties on the rises, each as a matrix."""

from collections.abc import Sequence

import numpy as np

from ltacore.measures.mean import owners, starts
from ltacore.measures.scaling import Measure

# How much a slope counts beside a bend. Tension keeps a curve from overshooting in a tail that has few rows.
_TENSION = 80.0


def roughness(measures: Sequence[Measure]) -> np.ndarray:
    """∫ h″² + tension · h′² along each measure's eased scale, where h is its effect less the best straight line."""
    first = starts(measures)
    penalty = np.zeros((first[-1], first[-1]))
    for measure, start, end in zip(measures, first, first[1:], strict=False):
        steps, line, slopes = measure.eased, measure.basis.diagonal, np.diag(1 / measure.eased)
        bends = (slopes[1:] - slopes[:-1]) / np.sqrt((steps[1:] + steps[:-1]) / 2)[:, None]
        block = bends.T @ bends + _TENSION * slopes
        pull = block @ line
        penalty[start:end, start:end] = block - np.outer(pull, pull) / (line @ pull)
    return penalty


def concentration(measures: Sequence[Measure]) -> np.ndarray:
    """The sum of the squared totals of each measure's rises, which is Σ w_i² when the ends are pinned."""
    owner = owners(measures)
    return (owner[:, None] == owner).astype(float)


def slope_floor(measures: Sequence[Measure], min_slope: float) -> np.ndarray:
    """The map that blends a share of the straight line into each curve, so that it rises strictly."""
    lines = np.concatenate([measure.basis.diagonal for measure in measures])
    return (1 - min_slope) * np.eye(len(lines)) + min_slope * lines[:, None] * concentration(measures)
