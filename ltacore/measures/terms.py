"""The sum of the measures' effects and the context's as one linear term, and what its Gram matrix allows.

The rows and columns of that stand for: the base, the generator's learned shape, the `Layout`'s coefficients, and the
target. One pass over the rows gives it, and with a straight generator all else works on it alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import numpy as np

from ltacore.core.design_matrix import Computed, DesignMatrix, Lookup, Part
from ltacore.measures.mean import Layout, Mean
from ltacore.measures.scaling import Measure

_KEPT_CELLS = 4_000_000  # the rising functions are worked out once for all passes, up to this size: 32 MB
_KEPT_OFFSETS = 50_000  # cells. More are quicker as lookups


@dataclass(frozen=True)
class Additive:
    """Some rows, as the columns that the coefficients multiply. A gap always counts, if only as typical."""

    layout: Layout
    columns: list[np.ndarray]  # one for each measure
    context: DesignMatrix
    _latest: dict[tuple[bool, ...], DesignMatrix] = field(default_factory=dict)

    @classmethod
    def out_of_context(cls, layout: Layout, columns: list[np.ndarray]) -> "Additive":
        """Rows in the average context."""
        zeros = np.zeros((len(columns[0]), layout.size - layout.context.start))
        return cls(layout, columns, DesignMatrix(len(zeros), [zeros]))

    def __len__(self) -> int:
        return len(self.context)

    def matrix(self, falling: Sequence[bool]) -> DesignMatrix:
        """Each rising function R of a falling measure is replaced by 1 − R."""
        if (known := self._latest.get(key := tuple(falling))) is not None:
            return known
        curves: Any = Computed((len(self), self.layout.n_rises), partial(self._curves, key))
        curves = curves.build(slice(None)).T if len(self) * self.layout.n_rises <= _KEPT_CELLS else curves
        self._latest.clear()
        return self._latest.setdefault(key, DesignMatrix(len(self), [curves, *self._offsets, self.context]))

    def pooled(self, mean: Mean) -> np.ndarray:
        return mean.base + self.matrix(mean.falling).dot(mean.coefficients)

    def take(self, rows: slice | np.ndarray) -> "Additive":
        return Additive(self.layout, [column[rows] for column in self.columns], self.context[rows, :])

    @cached_property
    def has_gaps(self) -> bool:
        return any(np.isnan(column).any() for column in self.columns)

    @cached_property
    def _offsets(self) -> list[Part]:
        pairs = zip(self.layout.measures, self.columns, strict=True)
        parts: list[Part] = [_offset_columns(measure, x) for measure, x in pairs if measure.n_offsets]
        few = parts and len(self) * (self.layout.context.start - self.layout.n_rises) <= _KEPT_OFFSETS
        return [DesignMatrix(len(self), parts).toarray()] if few else parts

    def _curves(self, falling: Sequence[bool], rows: Any) -> np.ndarray:
        columns = [column[rows] for column in self.columns]
        built = np.empty((self.layout.n_rises, len(columns[0])))
        for measure, x, rises, falls in zip(self.layout.measures, columns, self.layout.rises, falling, strict=True):
            if not measure.category:
                np.matmul(measure.from_ramps, _ramps(measure, x), out=built[rises])
                if (unknown := measure.unknown(x)).any():
                    built[rises, unknown] = measure.typical[:, None]
            if falls:
                np.subtract(1, built[rises], out=built[rises])
        return built


def _offset_columns(measure: Measure, x: np.ndarray) -> Lookup:
    """The table has a row for each level of a category, then one for a typical value, and last one for a gap."""
    levels = len(measure.levels) * measure.category
    table = np.eye(levels + 2, measure.n_offsets)
    table[levels:] = np.append(measure.typical[:levels], 0.0)[: measure.n_offsets]
    table[-1, levels:] = 1.0
    codes = np.where(measure.category & (x >= 0), x, levels + np.isnan(x))
    return Lookup(codes.astype(np.intp), table)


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
    return powers.reshape(len(powers) * len(t), len(x))


def gram_rows(mean: Mean, columns: list[np.ndarray], targets: np.ndarray) -> np.ndarray:
    """Made-up rows in the average context, with an entry for each row of the Gram matrix."""
    design = Additive.out_of_context(mean.layout, columns).matrix(mean.falling).toarray()
    return np.column_stack([np.ones(len(targets)), mean.generator.drift(targets), design, targets])


def oriented(gram: np.ndarray, layout: Layout, falling: Sequence[bool]) -> np.ndarray:
    """The Gram matrix with each function R of a falling measure replaced by 1 − R. Doing so twice undoes it."""
    places = len(gram) - 1 - layout.size + layout.turned(falling)
    gram = gram.copy()
    gram[places] = gram[0] - gram[places]
    gram[:, places] = gram[:, :1] - gram[:, places]
    return gram


def around(gram: np.ndarray, point: np.ndarray | None = None) -> np.ndarray:
    """Drop the constant, by making the fit pass through a point. A free constant makes it pass through the means."""
    count, sums = gram[0, 0], gram[0, 1:]
    means = sums / count
    centred = gram[1:, 1:] - np.outer(sums, means)
    # The ridge outweighs the subtraction's rounding error, which could leave a singular matrix indefinite.
    centred.flat[:: len(means) + 1] += 1e-13 * count
    return centred if point is None else centred + count * np.outer(means - point, means - point)


def centred(gram: np.ndarray, layout: Layout) -> np.ndarray:
    """The products of the coefficients' columns and the target around their means."""
    return around(gram)[-layout.size - 1 :, -layout.size - 1 :]
