"""The operators as terms. The block "weights" is not negative, and its sum is the slope by which the operator counts.

mean      one weight for each criterion
owa       the increments of the BUM function
wowa      the same, and the block "shares"
choquet   one for each mark, each pair's minimum and each pair's maximum, which is all that keeps it monotone
"""

from dataclasses import dataclass

import numpy as np

from ltacore import limits
from ltacore.core.design_matrix import Computed, DesignMatrix
from ltacore.core.splines import control_points
from ltacore.core.terms import Jacobian, Linear, Local, Tangent, Term, Values
from ltacore.criteria.operators import LEAST_SHARE, Name, filled


def operator_term(name: Name, marks: np.ndarray, pieces: int) -> Term:
    """Every row must have a mark. `pieces` is the number of the BUM function's increments."""
    if name == "choquet":
        whole, shape = filled(marks), (len(marks), marks.shape[1] ** 2)
        columns = Computed(shape, lambda rows: _choquet_columns(whole[rows]))
        kept = shape[0] * shape[1] <= limits.CHOQUET_CELLS
        return Linear("weights", columns.build(slice(None)).T if kept else DesignMatrix(len(marks), [columns]))
    if name == "mean":
        return (
            _MeanWithGaps(np.nan_to_num(marks), ~np.isnan(marks)) if np.isnan(marks).any() else Linear("weights", marks)
        )
    ranked = _RankedMarks.of(marks)
    if name == "wowa":
        return ranked
    return Linear("weights", ranked.by_weights(*ranked.places(np.ones(marks.shape[1]), pieces)[2:], pieces))


def plain_weights(name: Name, count: int, pieces: int) -> np.ndarray:
    """The block "weights" of the plain mean."""
    if name == "choquet":
        return np.r_[np.full(count, 1 / count), np.zeros(count * (count - 1))]
    return np.full(count, 1 / count) if name == "mean" else np.full(pieces, 1 / pieces)


@dataclass(frozen=True)
class _MeanWithGaps:
    marks: np.ndarray
    present: np.ndarray

    def at(self, values: Values) -> Local:
        slope = values["weights"].sum() + 1e-300
        shares = values["weights"] / slope + LEAST_SHARE
        held = self.present @ shares
        mean = self.marks @ shares / held
        return Tangent(
            slope * mean,
            lambda: {"weights": mean[:, None] + self.present * (self.marks - mean[:, None]) / held[:, None]},
        )


def _choquet_columns(marks: np.ndarray) -> np.ndarray:
    """Transposed."""
    by_criterion, count = np.ascontiguousarray(marks.T), marks.shape[1]
    rows = np.empty((count**2, len(marks)))
    rows[:count] = by_criterion
    lows, highs = rows[count:].reshape(2, count * (count - 1) // 2, len(marks))
    for pair, (i, j) in enumerate(zip(*np.triu_indices(count, 1), strict=True)):
        np.minimum(by_criterion[i], by_criterion[j], out=lows[pair])
        np.maximum(by_criterion[i], by_criterion[j], out=highs[pair])
    return rows


@dataclass(frozen=True)
class _RankedMarks:
    """The weighted OWA, by parts: q(1) · the highest mark − Σ q(the share up to a mark) · the step to the next."""

    order: np.ndarray  # each row's criteria from the lowest mark up, and then its gaps
    present: np.ndarray
    steps: np.ndarray
    highest: np.ndarray

    @classmethod
    def of(cls, marks: np.ndarray) -> "_RankedMarks":
        order = marks.argsort(axis=1)
        ordered = np.take_along_axis(marks, order, axis=1)
        steps = np.nan_to_num(np.diff(ordered, axis=1, append=np.nan))
        return cls(order, ~np.isnan(ordered), steps, np.fmax.reduce(ordered, axis=1))

    def at(self, values: Values) -> Local:
        increments, pieces = values["weights"], len(values["weights"])
        total, reached, piece, within = self.places(values["shares"], pieces)

        def jacobian() -> Jacobian:
            pulls = self.steps * increments[piece] * pieces
            from_here = pulls[:, ::-1].cumsum(axis=1)[:, ::-1]
            by_rank = ((pulls * reached).sum(axis=1, keepdims=True) - from_here) * self.present / total
            by_shares = np.empty_like(by_rank)
            np.put_along_axis(by_shares, self.order, by_rank, axis=1)
            return {"weights": self.by_weights(piece, within, pieces), "shares": by_shares}

        heights = control_points(increments)[piece] + within * increments[piece]
        return Tangent(increments.sum() * self.highest - np.einsum("ij,ij->i", heights, self.steps), jacobian)

    def places(self, shares: np.ndarray, pieces: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Each row's total share, the part of it up to each mark, the piece of q that this is on, and how far along."""
        running = ((shares + LEAST_SHARE)[self.order] * self.present).cumsum(axis=1)
        reached = running / running[:, -1:]
        piece = np.minimum((reached * pieces).astype(int), pieces - 1)
        return running[:, -1:], reached, piece, reached * pieces - piece

    def by_weights(self, piece: np.ndarray, within: np.ndarray, pieces: int) -> np.ndarray:
        rows = len(piece)
        cells = (piece + pieces * np.arange(rows)[:, None]).ravel()
        whole, part = (np.bincount(cells, each.ravel(), rows * pieces) for each in (self.steps, self.steps * within))
        whole = whole.reshape(rows, pieces)
        beyond = whole.sum(axis=1, keepdims=True) - whole.cumsum(axis=1)
        return self.highest[:, None] - beyond - part.reshape(rows, pieces)
