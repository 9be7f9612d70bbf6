"""One pass over the rows, which leaves a small Gram matrix. Every solver works on that alone.

Its rows and columns stand for: a constant, the generator's learned shape, the rising functions, and the target.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ltacore.measures.generator import Generator
from ltacore.measures.mean import BLOCK, blocks, owners, starts
from ltacore.measures.scaling import Measure, polynomials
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
    tables = [polynomials(measure.basis)[1:].reshape(-1, measure.basis.size).T for measure in measures]
    size = max(256, min(BLOCK, 400_000 // len(gram)))
    for block in steps(list(blocks(len(rows.y), size))):
        y, scale = rows.y[block], np.sqrt(rows.weights[block])
        design = np.empty((len(gram), len(y)))
        design[0] = 1.0
        for measure, table, column, start in zip(measures, tables, rows.columns, first, strict=False):
            np.matmul(table, _ramps(measure, column[block]), out=design[start : start + len(table)])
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


def _ramps(measure: Measure, x: np.ndarray) -> np.ndarray:
    """The powers of each piece's t, held at 0 before the piece and at 1 after it.

    A rising function is a fixed mix of these. That needs no search for the piece, and is several times faster than
    evaluating B-splines.
    """
    knots = measure.basis.knots[:, None]
    powers = np.empty((measure.basis.degree, len(knots) - 1, len(x)))
    t = np.subtract(measure.unit(x), knots[:-1], out=powers[0])
    t *= 1 / (knots[1:] - knots[:-1])
    t.clip(0.0, 1.0, out=t)
    for lower, higher in pairwise(powers):
        np.multiply(lower, t, out=higher)
    return powers.reshape(-1, len(x))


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
    # The ridge outweighs the subtraction's rounding error, which could leave a singular matrix indefinite.
    centred = gram[1:, 1:] - np.outer(sums, means) + 1e-13 * count * np.eye(len(means))
    return centred if point is None else centred + count * np.outer(means - point, means - point)
