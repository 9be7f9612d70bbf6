"""What each measure's effect may look like, as the non-negative mixes of a few given effects.

A rising curve is a mix of steps, one with diminishing returns a mix of lines that level off, and so on. So every shape
is the same programme, in other unknowns z ≥ 0.

Where the solver must know the weights, each measure is built of *layers*: effects that are 0 at its lowest point and 1
at its highest. Its span is then the sum of its z. For that a category keeps the order of its levels, a peak keeps its
lower end, and a gap stays between the ends of the curve.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ltacore.core.splines import control_points
from ltacore.measures.mean import Layout, Mean
from ltacore.measures.settings import MeasureSettings


@dataclass(frozen=True)
class Cone:
    """A linear map from the unknowns to the rows of the Gram matrix.

    The unknowns are the base, the generator's shape, the coefficients that are free, then z, and last the target's −1.
    """

    # Of all unknowns, and its transpose. Slicing or transposing it for each draw would take longer than solving.
    matrix: sparse.csc_array
    transposed: sparse.csr_array
    # The unknowns that are in use: the column of each, its sign, and its number among the `Layout.parts` or −1.
    kept: np.ndarray
    signs: np.ndarray
    owners: np.ndarray
    first: int  # where z starts

    @property
    def z(self) -> slice:
        return slice(self.first, -1)

    def values(self, unknowns: np.ndarray) -> np.ndarray:
        return self.matrix @ np.bincount(self.kept, self.signs * unknowns)

    def transformed(self, rows: np.ndarray) -> np.ndarray:
        """Rows that have an entry for each row of the Gram matrix, with one for each unknown."""
        return (self.transposed @ rows.T)[self.kept].T * self.signs

    def keeping(self, signs: np.ndarray) -> "Cone":
        """Without the parts whose sign is 0, and with the curves of those turned over whose sign is −1."""
        signs = np.append(signs, 1.0)[self.owners]
        signs[: self.first] = np.abs(signs[: self.first])
        kept, first = np.flatnonzero(signs), int(np.count_nonzero(signs[: self.first]))
        return replace(self, kept=kept, signs=signs[kept], owners=self.owners[kept], first=first)


class _Effects(NamedTuple):
    """One column for each effect: what it adds to the base, and its rises and offsets."""

    lifts: np.ndarray
    rises: np.ndarray
    offsets: np.ndarray


def cone_of(guide: Mean, settings: MeasureSettings) -> Cone:
    """`guide` is a fit without constraints on the weights, from which layers take what they keep."""
    layout, shift = guide.layout, 1 + guide.generator.n_learned
    free = np.arange(layout.context.start if settings.by_weights else layout.n_rises, layout.size)
    places, owners = np.arange(shift + layout.size + 1), [*[-1] * shift, *layout.parts[free]]
    first = len(owners)
    entries = [(np.ones(first), np.append(places[:shift], shift + free), np.arange(first))]
    for index, (rises, offsets) in enumerate(zip(layout.rises, layout.offsets, strict=True)):
        effects = np.vstack((_layers if settings.by_weights else _steps)(guide, settings, index))
        own, (rows, columns) = np.concatenate([[0], places[shift:][rises], places[shift:][offsets]]), effects.nonzero()
        entries.append((effects[rows, columns], own[rows], len(owners) + columns))
        owners += [index] * effects.shape[1]
    values, rows, columns = map(np.concatenate, zip(*entries, ([1.0], places[-1:], [len(owners)]), strict=True))
    matrix, size = sparse.csc_array((values, (rows, columns))), len(owners) + 1
    return Cone(matrix, matrix.T, np.arange(size), np.ones(size), np.array([*owners, -1]), first)


def rise_signs(layout: Layout, settings: MeasureSettings) -> np.ndarray:
    """1 for each rise, and −1 for those past a peak."""
    signs = np.ones(layout.n_rises)
    for index, top in settings.tops.items():
        signs[layout.rises[index]][top:] = -1
    return signs


def _steps(guide: Mean, settings: MeasureSettings, index: int) -> _Effects:
    """The effects that a curve is mixed from, while its offsets are free."""
    measure, shape = guide.measures[index], settings.shapes.get(index)
    if measure.category:
        rises = np.empty((0, 0))
    elif shape == "peak":
        rises = np.diag(rise_signs(guide.layout, settings)[guide.layout.rises[index]])
    else:
        line, size = measure.basis.diagonal[:, None], measure.n_rises
        rises = np.eye(size) if shape is None else line * (np.tri(size) if shape == "growing" else np.tri(size).T)
        # A share of the straight line is blended into each, so that every curve rises strictly.
        rises = (1 - settings.min_slope) * rises / rises.sum(axis=0) + settings.min_slope * line
    return _Effects(np.zeros(rises.shape[1]), rises, np.zeros((measure.n_offsets, rises.shape[1])))


def _layers(guide: Mean, settings: MeasureSettings, index: int) -> _Effects:
    measure, falling = guide.measures[index], guide.falling[index]
    if measure.category:
        return _level_layers(guide, settings, index)
    if settings.shapes.get(index) == "peak":
        heights = _peak_heights(guide.rises(index), settings.tops[index])
    else:
        heights = control_points(_steps(guide, settings, index).rises.T).T
    lifts, rises = 1 - heights[-1] if falling else heights[0], np.diff(heights, axis=0)
    if not measure.gaps:
        return _Effects(lifts, rises, np.empty((0, len(lifts))))
    # Each layer comes twice: with the gap at its bottom, and at its top.
    typical = lifts + (1 - measure.typical if falling else measure.typical) @ rises
    return _Effects(np.tile(lifts, 2), np.tile(rises, 2), np.r_[-typical, 1 - typical][None])


def _peak_heights(rises: np.ndarray, top: int) -> np.ndarray:
    """Each stretch of knots that holds the top and not the lower end, as a column of 0 and 1."""
    last = len(rises)
    left_is_lower = top == last or (top > 0 and rises.sum() > 0)
    knots = np.arange(last + 1)
    starts, ends = range(int(left_is_lower), top + 1), range(top, last + int(left_is_lower))
    return np.array([(start <= knots) & (knots <= end) for start in starts for end in ends], float).T


def _level_layers(guide: Mean, settings: MeasureSettings, index: int) -> _Effects:
    measure, (shift, factor) = guide.measures[index], guide.stretching(index)
    values = shift + factor * guide.corners(index)
    for pin in settings.pins:
        if pin.measure == index:
            values[int(pin.x)] = guide.generator(np.array([pin.value]))[0]
    offsets = 1.0 * (np.argsort(np.argsort(values, kind="stable"))[:, None] >= np.arange(1, len(values)))
    if measure.gaps:
        offsets[-1] -= measure.typical @ offsets[:-1]
    return _Effects(np.zeros(len(values) - 1), np.empty((0, len(values) - 1)), offsets)
