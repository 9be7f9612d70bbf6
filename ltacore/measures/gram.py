"""One pass over the rows, which leaves a small Gram matrix. Every solver works on that alone.

Its rows and columns stand for: a constant, the generator's learned shape, the `Layout`'s coefficients, and the target.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from ltacore.core.generator import Linearised
from ltacore.core.logit import Logit
from ltacore.measures.mean import BLOCK, Inputs, Layout, Mean, blocks
from ltacore.measures.scaling import Measure
from ltacore.progress import steps

SAMPLE = 20_000  # rows, which are enough for the noise and for choosing a response curve
_BLOCK_CELLS = 400_000  # of the design, which then stays in the processor's cache
_KEPT_CELLS = 4_000_000  # a design up to this size, 32 MB, is built once for all passes


@dataclass(frozen=True)
class Design:
    """A column for each row of the table and a row for each coefficient, with every measure taken as rising."""

    layout: Layout
    inputs: Inputs

    @classmethod
    def without_context(cls, layout: Layout, columns: list[np.ndarray]) -> "Design":
        """For rows in the average context."""
        return cls(layout, Inputs(columns, np.zeros((len(columns[0]), layout.size - layout.context.start))))

    def __len__(self) -> int:
        return len(self.inputs.context)

    def __iter__(self) -> Iterator[tuple[slice, np.ndarray]]:
        """Blocks of the table's rows, each with its part of the design."""
        for rows in steps(list(blocks(len(self), max(256, min(BLOCK, _BLOCK_CELLS // self.layout.size))))):
            yield rows, self._built(self.inputs.take(rows)) if self._whole is None else self._whole[:, rows]

    def oriented(self, falling: Sequence[bool]) -> np.ndarray:
        """The whole design, with each function R of a falling measure replaced by 1 − R."""
        design, turned = self._built(self.inputs), self.layout.turned(falling)
        design[turned] = 1 - design[turned]
        return design

    def pooled(self, mean: Mean) -> np.ndarray:
        """As `Mean.pooled`, but a gap always counts."""
        if self._whole is None:
            return replace(mean, fills_gaps=True).pooled(self.inputs)
        base, coefficients = as_rising(mean)
        return base + coefficients @ self._whole

    @cached_property
    def has_gaps(self) -> bool:
        return any(np.isnan(column).any() for column in self.inputs.columns)

    @cached_property
    def _whole(self) -> np.ndarray | None:
        return self._built(self.inputs) if len(self) * self.layout.size <= _KEPT_CELLS else None

    def _built(self, inputs: Inputs) -> np.ndarray:
        layout = self.layout
        design = np.empty((layout.size, len(inputs.context)))
        for measure, x, rises, offsets in zip(
            layout.measures, inputs.columns, layout.rises, layout.offsets, strict=True
        ):
            if measure.category:
                own = design[offsets][: len(measure.levels)]
                own[:] = np.arange(len(own))[:, None] == x
            else:
                own = np.matmul(measure.from_ramps, _ramps(measure, x), out=design[rises])
            if (unknown := measure.unknown(x)).any():
                own[:, unknown] = measure.typical[:, None]
            if measure.gaps:
                design[offsets.stop - 1] = np.isnan(x)
        design[layout.context] = inputs.context.T
        return design


@dataclass(frozen=True)
class Rows:
    """The training data. `count` is the number of equally weighted, independent rows that would tell as much."""

    design: Design
    y: np.ndarray
    weights: np.ndarray
    count: float
    # Each row's group, from 0, if the user gave groups.
    groups: np.ndarray | None = None

    def take(self, rows: np.ndarray) -> "Rows":
        design, weights = Design(self.design.layout, self.design.inputs.take(rows)), self.weights[rows]
        groups = None if self.groups is None else self.groups[rows]
        return Rows(design, self.y[rows], weights, self.count * weights.sum() / self.weights.sum(), groups)

    @property
    def sample(self) -> "Rows":
        """At most `SAMPLE` rows, for what needs no more."""
        return self if len(self.y) <= SAMPLE else self._sample

    @cached_property
    def _sample(self) -> "Rows":
        return self.take(np.random.default_rng(0).choice(len(self.y), SAMPLE, replace=False, shuffle=False))

    def linearised(self, mean: Mean) -> Linearised:
        """The least-squares problem whose solution is the Gauss-Newton step from `mean`. A line needs no steps."""
        if mean.generator.kind == "linear":
            return Linearised(self.weights, np.empty((0, len(self.y))), mean.generator(self.y))
        return mean.generator.linearised(self.design.pooled(mean), self.y, self.weights, mean.limits)

    def loss(self, mean: Mean) -> float:
        return mean.generator.loss(self.design.pooled(mean), self.y, self.weights, mean.limits)


def accumulate(rows: Rows, mean: Mean) -> np.ndarray:
    """The Gram matrix on the pooling scale, linearised at `mean` and with its directions."""
    near, g = rows.linearised(mean), mean.generator
    gram = np.zeros((mean.layout.size + g.n_learned + 2,) * 2)
    for _, block in weighted_blocks(rows, near):
        gram += block @ block.T
    if isinstance(g, Logit) and g.learned:
        shape, pull = slice(1, 1 + g.n_learned), g.pull(rows.design.pooled(mean), rows.y, rows.weights)
        gram[shape, shape] += near.extra
        gram[shape, -1] = gram[-1, shape] = gram[shape, -1] + pull
    return oriented(gram, mean.layout, mean.falling)


def weighted_blocks(rows: Rows, near: Linearised) -> Iterator[tuple[slice, np.ndarray]]:
    """Blocks of rows, each with the factor of its Gram matrix. Every measure is taken as rising."""
    first = 1 + len(near.columns)
    for part, design in rows.design:
        scale = np.sqrt(near.weights[part])
        block = np.empty((first + len(design) + 1, len(scale)))
        block[0], block[1:first], block[-1] = scale, scale * near.columns[:, part], scale * near.target[part]
        np.multiply(design, scale, out=block[first:-1])
        yield part, block


def as_rising(mean: Mean) -> tuple[float, np.ndarray]:
    """The base and the coefficients that give this mean if every measure is taken as rising."""
    turned, coefficients = mean.layout.turned(mean.falling), mean.coefficients.copy()
    coefficients[turned] *= -1
    return mean.base - coefficients[turned].sum(), coefficients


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
