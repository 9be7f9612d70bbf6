"""The calibrated mean as a function of the measures.

    g(F(x)) = base + Σ_i Σ_j u_ij R_ij(x_i),   u ≥ 0

R_ij are measure i's rising functions, turned upside down if it falls. The *rises* u hold both the weights and the
curves: w_i is measure i's share of Σu, and its curve climbs from `base` to `base` + Σu in the proportions u_i.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ltacore.measures.generator import Generator
from ltacore.measures.scaling import Measure

# Rows are handled in blocks that stay in the processor's cache.
BLOCK = 8192


@dataclass(frozen=True)
class Mean:
    measures: list[Measure]
    falling: list[bool]
    generator: Generator
    base: float
    rises: np.ndarray

    @property
    def weights(self) -> np.ndarray:
        sums = np.add.reduceat(self.rises, starts(self.measures)[:-1])
        return sums / sums.sum()

    @property
    def ends(self) -> np.ndarray:
        """The lowest and the highest value of every curve, in the outcome's units."""
        return self.generator.inverse(np.array([self.base, self.base + self.rises.sum()]))

    def increments(self, index: int) -> np.ndarray:
        """One curve's increments, which add up to 1. A measure without weight gets a straight line."""
        rises = self.rises[slice(*starts(self.measures)[index : index + 2])]
        shape = rises if rises.any() else self.measures[index].basis.diagonal
        return shape / shape.sum()

    def pooled_curve(self, index: int, x: np.ndarray) -> np.ndarray:
        """One measure's curve on the pooling scale, flat beyond the trained range. A gap stays a gap."""
        measure = self.measures[index]
        height = measure.basis.curve(self.increments(index), measure.unit(x))
        return self.base + self.rises.sum() * (1 - height if self.falling[index] else height)

    def curve(self, index: int, x: np.ndarray) -> np.ndarray:
        """One measure's curve in the outcome's units."""
        return self.generator.inverse(self.pooled_curve(index, x))

    def calibrated(self, columns: Sequence[np.ndarray]) -> np.ndarray:
        return np.array([self.curve(index, column) for index, column in enumerate(columns)]).T

    def predict(self, columns: Sequence[np.ndarray]) -> np.ndarray:
        predictions, weights = np.empty(len(columns[0])), self.weights
        for rows in blocks(len(predictions), 2 * BLOCK):
            pooled = weights @ [self.pooled_curve(index, column[rows]) for index, column in enumerate(columns)]
            predictions[rows] = self.generator.inverse(pooled)
        return predictions

    def contributions(self, columns: Sequence[np.ndarray]) -> np.ndarray:
        """Each calibrated value times its weight in that row.

        Σ w_i (g(φ_i) − g(F)) = 0, so F is exactly the arithmetic mean of the φ_i whose weights are w_i times the slope
        of g's chord from F to φ_i. For a straight generator those are the w_i.
        """
        values, whole, g = self.calibrated(columns), self.predict(columns)[:, None], self.generator
        apart = np.abs(values - whole) > 1e-8 * (g.anchors[1] - g.anchors[0])
        chords = np.where(apart, (g(values) - g(whole)) / np.where(apart, values - whole, 1.0), g.slope(whole))
        weights = self.weights * chords
        return values * weights / weights.sum(axis=1, keepdims=True)


def starts(measures: Sequence[Measure]) -> np.ndarray:
    """Where each measure's rises start, and where the last one's end."""
    return np.cumsum([0, *(measure.basis.size for measure in measures)])


def owners(measures: Sequence[Measure]) -> np.ndarray:
    """For each rise, the position of its measure."""
    return np.repeat(np.arange(len(measures)), [measure.basis.size for measure in measures])


def blocks(count: int, size: int = BLOCK) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, count, size))
