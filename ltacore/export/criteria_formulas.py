"""A model of criteria as plain arithmetic, which SQL and spreadsheets write out in their own notations.

Neither can sort a row with ease, so each mark's weight in its row comes from comparing it with the others.
"""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from ltacore.core.logit import FARTHEST, Logit
from ltacore.criteria.fit import CriteriaFit
from ltacore.criteria.operators import LEAST_SHARE, Choquet, WeightedOWA
from ltacore.measures.pieces import inverse_formula


class Notation(Protocol):
    def number(self, value: float) -> str: ...

    def when(self, condition: str, then: str, otherwise: str) -> str: ...

    def parameter(self, title: str, value: float) -> str:
        """A learned number that a reader may wish to see or change."""

    def steps(self, title: str, formulas: list[str]) -> list[str]:
        """Work these out once, and return what refers to each."""


def eta_formula(fit: CriteriaFit, marks: list[str], present: list[str], write: Notation) -> str:
    """η without the context. `present` is 1 for a mark and 0 for a gap, where `marks` is 0. Some mark must be there."""
    operator = fit.operator_at(fit.point)
    if isinstance(operator, Choquet):
        parts = _choquet_parts(operator, fit.names, marks, present, write)
    else:
        parts = _ranked_parts(operator, fit.names, marks, present, write)
    slope = fit.point["weights"].sum() / fit.step
    offset = fit.point["intercept"][0] - slope * fit.origin
    value = " + ".join(write.steps("part", parts))
    return f"{write.parameter('offset', offset)} + {write.parameter('slope', slope)} * ({value})"


def prediction_formula(fit: CriteriaFit, eta: str, write: Notation) -> str:
    if not isinstance(link := fit.link, Logit):
        return polyline(eta, link[0], [write.number(each) for each in link[1]], write)
    # Some engines refuse an exponential that overflows or underflows.
    lowest, highest = write.number(-FARTHEST), write.number(link.cutpoints[-1] + FARTHEST)
    inside = write.when(f"{eta} < {lowest}", lowest, write.when(f"{eta} > {highest}", highest, eta))
    return inverse_formula(link, f"({inside})", write.number)


def polyline(x: str, knots: np.ndarray, heights: Sequence[str], write: Notation) -> str:
    """The line through these points, whose outer pieces go on, as a sum of its pieces' rises."""
    rises, last = [heights[0]], len(knots) - 2
    for piece, (start, width) in enumerate(zip(knots, np.diff(knots), strict=False)):
        along = f"({x} - {write.number(start)}) / {write.number(width)}"
        along = along if piece == last else write.when(f"{x} > {write.number(start + width)}", "1", along)
        along = along if piece == 0 else write.when(f"{x} < {write.number(start)}", "0", along)
        rises.append(f"({heights[piece + 1]} - {heights[piece]}) * {along}")
    return f"({' + '.join(rises)})"


def _ranked_parts(
    operator: WeightedOWA, names: Sequence[object], marks: list[str], present: list[str], write: Notation
) -> list[str]:
    shares = [
        write.parameter(f"share of {n}", share + LEAST_SHARE) for n, share in zip(names, operator.shares, strict=True)
    ]
    held = [f"{share} * {there}" for share, there in zip(shares, present, strict=True)]
    (total,) = write.steps("total share", [" + ".join(held)])
    held = write.steps("share", [f"{each} / {_not_zero(total, write)}" for each in held])
    if len(operator.heights) == 2:
        return [f"{share} * {mark}" for share, mark in zip(held, marks, strict=True)]

    def lower(i: int) -> str:
        """The share of the marks before the i-th. Of two that tie, the earlier criterion's comes first."""
        others = (j for j in range(len(marks)) if j != i)
        return " + ".join(write.when(f"{marks[j]} {'<=' if j < i else '<'} {marks[i]}", held[j], "0") for j in others)

    below = write.steps("share below", [lower(i) for i in range(len(marks))])
    above = write.steps("share up to", [f"{one} + {own}" for one, own in zip(below, held, strict=True)])
    knots = np.linspace(0, 1, len(operator.heights))
    heights = [write.parameter(f"BUM function at {x:.3g}", q) for x, q in zip(knots, operator.heights, strict=True)]
    ends = [
        write.steps(title, [polyline(x, knots, heights, write) for x in xs])
        for title, xs in (("BUM below", below), ("BUM up to", above))
    ]
    return [f"({high} - {low}) * {mark}" for low, high, mark in zip(*ends, marks, strict=True)]


def _choquet_parts(
    operator: Choquet, names: Sequence[object], marks: list[str], present: list[str], write: Notation
) -> list[str]:
    (count,) = write.steps("marks given", [" + ".join(present)])
    (mean,) = write.steps("mean mark", [f"({' + '.join(marks)}) / {_not_zero(count, write)}"])
    full = write.steps("filled", [write.when(f"{p} = 1", mark, mean) for p, mark in zip(present, marks, strict=True)])
    parts = []
    for i, (name, mark) in enumerate(zip(names, full, strict=True)):
        terms = [f"{write.parameter(f'coefficient of {name}', operator.singles[i])} * {mark}"]
        for j in range(i):
            coefficient = write.parameter(f"coefficient of the lower of {names[j]} and {name}", operator.pairs[i, j])
            terms.append(f"{coefficient} * {write.when(f'{full[j]} < {mark}', full[j], mark)}")
        parts.append(" + ".join(terms))
    return parts


def _not_zero(divisor: str, write: Notation) -> str:
    """A row without marks gets no prediction, but its steps must not fail."""
    return write.when(f"{divisor} = 0", "1", divisor)
