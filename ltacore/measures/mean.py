"""The calibrated mean as a function of the measures.

    g(F(x)) = base + Σ_i e_i(x_i) + context,    e_i(x) = Σ_j u_ij R_ij(x),   u ≥ 0

R_ij are measure i's rising functions, turned upside down if it falls, and u are its *rises*. Past a peak they are
negative. A category's effect is its level's *offset*. A gap has the typical effect, plus an offset of its own.

The effects hold both the weights and the curves. w_i is the share that the span of e_i has in the total of all spans,
and its curve is e_i stretched to that total.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ltacore.core.covariates import Covariate
from ltacore.core.design_matrix import end_to_end
from ltacore.core.logit import Logit
from ltacore.core.splines import control_points
from ltacore.core.terms import Values
from ltacore.measures.generator import Generator, Limits
from ltacore.measures.scaling import Measure

VANISHING = 1e-12  # the curves' span where no measure helps, which keeps the weights defined
NO_LIMITS = (-np.inf, np.inf)


@dataclass(frozen=True)
class Layout:
    """The order of the coefficients: every measure's rises, every measure's offsets, and the context's effects."""

    measures: list[Measure]
    covariates: list[Covariate] = field(default_factory=list)

    @cached_property
    def rises(self) -> list[slice]:
        return end_to_end(measure.n_rises for measure in self.measures)

    @cached_property
    def offsets(self) -> list[slice]:
        return end_to_end((measure.n_offsets for measure in self.measures), self.n_rises)

    @cached_property
    def context(self) -> slice:
        return end_to_end([sum(len(covariate.centre) for covariate in self.covariates)], self.offsets[-1].stop)[0]

    @cached_property
    def owners(self) -> np.ndarray:
        """For each coefficient, the position of its measure, or −1 for the context."""
        owners = np.full(self.size, -1)
        for index, (rises, offsets) in enumerate(zip(self.rises, self.offsets, strict=True)):
            owners[rises] = owners[offsets] = index
        return owners

    @cached_property
    def gappy(self) -> list[int]:
        """The measures whose absence may matter apart from their values. A tick has no other value."""
        return [index for index, measure in enumerate(self.measures) if measure.gaps and measure.low < measure.high]

    @cached_property
    def parts(self) -> np.ndarray:
        """As `owners`, but the gaps of the `gappy` measures have numbers of their own, after those of the measures."""
        parts = self.owners.copy()
        for number, index in enumerate(self.gappy, len(self.measures)):
            parts[self.offsets[index].stop - 1] = number
        return parts

    @property
    def n_rises(self) -> int:
        return self.rises[-1].stop

    @property
    def size(self) -> int:
        return self.context.stop

    def turned(self, falling: Sequence[bool]) -> np.ndarray:
        """The positions of the rises of the falling measures."""
        return np.flatnonzero(np.asarray(falling)[self.owners[: self.n_rises]])


@dataclass(frozen=True)
class Mean:
    layout: Layout
    falling: list[bool]
    generator: Generator | Logit
    base: float
    coefficients: np.ndarray
    # The outcome's floor and ceiling, which no prediction passes.
    limits: Limits = NO_LIMITS
    # Whether a gap in a measure that had none in training counts as typical, or leaves no prediction.
    fills_gaps: bool = False

    @property
    def measures(self) -> list[Measure]:
        return self.layout.measures

    @property
    def values(self) -> Values:
        """Its parameters as the solver's blocks."""
        g = self.generator
        return {"base": np.array([self.base]), g.block: g.shape[: g.n_learned], "coefficients": self.coefficients}

    def at(self, values: Values) -> "Mean":
        g = self.generator.with_shape(values[self.generator.block])
        return replace(self, generator=g, base=float(values["base"][0]), coefficients=values["coefficients"])

    def unknowns(self, near: "Mean | None" = None) -> np.ndarray:
        """The same for the Gram matrix that is linearised at a mean `near` it, and that has the directions of that."""
        near, coefficients = near or self, self.coefficients.copy()
        turned = self.layout.turned(np.not_equal(self.falling, near.falling).tolist())
        coefficients[turned] *= -1
        step = (self.generator.shape - near.generator.shape)[: self.generator.n_learned]
        return np.concatenate([[self.base - coefficients[turned].sum()], step, coefficients])

    def normalised(self) -> "Mean":
        """With curves that run from 0 to 1 on the pooling scale."""
        total = self.spans.sum()
        return replace(self, base=float(-self.extremes[0].sum() / total), coefficients=self.coefficients / total)

    def inside_domain(self) -> "Mean":
        """With the curves' common ends cut to a power generator's floor and ceiling."""
        if self.generator.kind != "power":
            return self
        bottom, top = np.clip(self.pooled_ends, *self.generator(self.generator.domain))
        factor, coefficients = max(top - bottom, VANISHING) / max(self.spans.sum(), 1e-300), self.coefficients.copy()
        coefficients[: self.layout.context.start] *= factor
        return replace(self, base=float(bottom - factor * self.extremes[0].sum()), coefficients=coefficients)

    @cached_property
    def extremes(self) -> np.ndarray:
        """The lowest and the highest effect of each measure: of shape (2, measures)."""
        corners = [self.corners(index) for index in range(len(self.measures))]
        return np.array([[each.min() for each in corners], [each.max() for each in corners]])

    @property
    def spans(self) -> np.ndarray:
        return self.extremes[1] - self.extremes[0]

    @property
    def weights(self) -> np.ndarray:
        return self.spans / max(self.spans.sum(), 1e-300)

    @property
    def pooled_ends(self) -> np.ndarray:
        """The lowest and the highest value of every curve, on the pooling scale."""
        return self.base + self.extremes.sum(axis=1)

    @property
    def ends(self) -> np.ndarray:
        return self.generator.inverse(self.pooled_ends)

    @cached_property
    def typical(self) -> float:
        """A row of typical measures in the average context, on the pooling scale."""
        return self.base + sum(map(self.typical_effect, range(len(self.measures))))

    def rises(self, index: int) -> np.ndarray:
        return self.coefficients[self.layout.rises[index]]

    def corners(self, index: int) -> np.ndarray:
        """The effect at each control point or level, and last at a gap if there were any. It lies between these."""
        if self.measures[index].category:
            corners = self._levels(index)
        else:
            corners = self._oriented(index, control_points(self.rises(index)))
        return np.append(corners, self.gap_effect(index)) if self.measures[index].gaps else corners

    def increments(self, index: int) -> np.ndarray:
        """One monotone curve's increments, which add up to 1. A measure without weight gets a straight line."""
        shape = self.rises(index) if self.rises(index).any() else self.measures[index].basis.diagonal
        return shape / np.abs(shape).sum()

    def typical_effect(self, index: int) -> float:
        measure = self.measures[index]
        if measure.category:
            return float(measure.typical @ self._levels(index))
        return float(self._oriented(index, measure.typical @ self.rises(index)))

    def gap_effect(self, index: int) -> float:
        if self.measures[index].gaps:
            return self.typical_effect(index) + self.coefficients[self.layout.offsets[index].stop - 1]
        return self.typical_effect(index) if self.fills_gaps or self.measures[index].empty else np.nan

    def effect(self, index: int, x: np.ndarray) -> np.ndarray:
        """One measure's term on the pooling scale, flat beyond the trained range."""
        measure = self.measures[index]
        if measure.category:
            effect = self._levels(index)[np.nan_to_num(x).astype(np.intp)]
        else:
            effect = self._oriented(index, measure.basis.curve(self.rises(index), measure.unit(x)))
        if (unknown := measure.unknown(x)).any():
            effect[unknown] = np.where(np.isnan(x[unknown]), self.gap_effect(index), self.typical_effect(index))
        return effect

    def drawable(self, index: int) -> "Mean":
        """A mean in which this measure has a curve. One without weight gets a straight line."""
        if self.spans[index] > 0 or self.measures[index].category:
            return self
        coefficients = self.coefficients.copy()
        coefficients[self.layout.rises[index]] = self.measures[index].basis.diagonal
        return replace(self, coefficients=coefficients)

    def stretching(self, index: int) -> tuple[float, float]:
        """The shift and the factor that turn the effect in `drawable(index)` into its curve on the pooling scale."""
        (bottom, top), corners = self.pooled_ends, self.drawable(index).corners(index)
        if not np.ptp(corners):
            return (bottom + top) / 2, 0.0
        factor = (top - bottom) / np.ptp(corners)
        return bottom - factor * corners.min(), factor

    def pooled_curve(self, index: int, x: np.ndarray) -> np.ndarray:
        shift, factor = self.stretching(index)
        return shift + factor * self.drawable(index).effect(index, x)

    def curve(self, index: int, x: np.ndarray) -> np.ndarray:
        """One measure's curve in the outcome's units."""
        return self.generator.inverse(self.pooled_curve(index, x))

    def pooled_curves(self, columns: Sequence[np.ndarray]) -> np.ndarray:
        return np.array([self.pooled_curve(index, column) for index, column in enumerate(columns)]).T

    def calibrated(self, columns: Sequence[np.ndarray]) -> np.ndarray:
        return self.generator.inverse(self.pooled_curves(columns))

    def expected(self, pooled: np.ndarray) -> np.ndarray:
        return np.clip(self.generator.inverse(pooled), *self.limits)

    def row_weights(self, columns: Sequence[np.ndarray]) -> np.ndarray:
        """The weights under which each row's score is the arithmetic mean of its calibrated values.

        Σ w_i (g(φ_i) − g(F)) = 0, so F is exactly the arithmetic mean of the φ_i whose weights are w_i times the slope
        of g's chord from F to φ_i. For a straight generator those are the w_i.
        """
        g, pooled = self.generator, self.pooled_curves(columns)
        whole = (pooled @ self.weights)[:, None]
        distances = g.inverse(pooled) - g.inverse(whole)
        # A chord that is short on both scales has lost its digits, and the tangent stands in for it.
        apart = np.maximum(np.abs(pooled - whole), np.abs(distances) / g.width) > 1e-7
        stretches = distances / np.where(apart, pooled - whole, 1.0)
        # Far out on a logit, two chances can round to the same number.
        weights = self.weights / np.maximum(np.where(apart, stretches, g.stretch(whole)), 1e-200)
        return weights / weights.sum(axis=1, keepdims=True)

    def contributions(self, columns: Sequence[np.ndarray]) -> np.ndarray:
        """Each calibrated value times its weight in that row. What a limit cuts off is shared by the same weights."""
        values, weights = self.calibrated(columns), self.row_weights(columns)
        whole = (values * weights).sum(axis=1, keepdims=True)
        return (values + (np.clip(whole, *self.limits) - whole)) * weights

    def _levels(self, index: int) -> np.ndarray:
        return self.coefficients[self.layout.offsets[index]][: len(self.measures[index].levels)]

    def _oriented(self, index: int, climbed: np.ndarray) -> np.ndarray:
        return self.rises(index).sum() - climbed if self.falling[index] else climbed
