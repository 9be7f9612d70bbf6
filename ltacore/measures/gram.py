"""One pass over the rows, which leaves a small Gram matrix. Every solver works on that alone.

Its rows and columns stand for: a constant, the generator's learned shape, the rising functions, and the target.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ltacore.measures.generator import Generator
from ltacore.measures.mean import BLOCK, blocks, owners, starts
from ltacore.measures.scaling import Measure
from ltacore.progress import steps


@dataclass(frozen=True)
class Rows:
    """The training data."""

    columns: list[np.ndarray]
    y: np.ndarray
    weights: np.ndarray

    @property
    def effective_count(self) -> float:
        """The number of equally weighted rows that would tell as much."""
        return float(self.weights.sum() ** 2 / (self.weights @ self.weights))


def accumulate(rows: Rows, measures: Sequence[Measure], g: Generator, near: np.ndarray | None = None) -> np.ndarray:
    """The Gram matrix on the pooling scale, with every measure taken as rising.

    A curved generator is linearised around the predictions `near`, which makes the solution a Gauss-Newton step.
    """
    first = 1 + g.n_learned + starts(measures)
    gram = np.zeros((first[-1] + 1, first[-1] + 1))
    size = max(256, min(BLOCK, 400_000 // len(gram)))
    for block in steps(list(blocks(len(rows.y), size))):
        y, scale = rows.y[block], np.sqrt(rows.weights[block])
        design = np.empty((len(gram), len(y)))
        design[0] = 1.0
        for measure, column, start in zip(measures, rows.columns, first, strict=False):
            design[start : start + measure.basis.size] = measure.basis.rising(measure.unit(column[block])).T
        if near is None:
            design[1 : first[0]], design[-1] = 0.0, g(y)
        else:
            # Where g is nearly flat the linearisation holds for tiny steps only, and one row would rule the step.
            width = g.anchors[1] - g.anchors[0]
            slope = np.maximum(g.slope(near[block]), 1e-3 / width)
            design[1 : first[0]] = -g.sensitivity(near[block])
            design[-1] = g(near[block]) + slope * (y - near[block])
            scale /= slope * width
        if (scale != 1).any():
            design *= scale
        gram += design @ design.T
    return gram


def oriented(gram: np.ndarray, measures: Sequence[Measure], falling: Sequence[bool]) -> np.ndarray:
    """The Gram matrix with each function R of a falling measure replaced by 1 − R."""
    turned = np.asarray(falling)[owners(measures)]
    places = len(gram) - 1 - len(turned) + np.flatnonzero(turned)
    gram = gram.copy()
    gram[places] = gram[0] - gram[places]
    gram[:, places] = gram[:, :1] - gram[:, places]
    return gram


def around(gram: np.ndarray, point: np.ndarray | None = None) -> np.ndarray:
    """Drop the constant, by making the fit pass through a point. A free constant makes it pass through the means."""
    count, sums = gram[0, 0], gram[0, 1:]
    means = sums / count
    centred = gram[1:, 1:] - np.outer(sums, means)
    return centred if point is None else centred + count * np.outer(means - point, means - point)
