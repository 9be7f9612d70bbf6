"""A calibrated mean as plain arithmetic, which the exports write out in their own languages."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ltacore.measures.generator import Generator
from ltacore.measures.mean import Mean
from ltacore.measures.scaling import polynomials


@dataclass(frozen=True)
class Pieces:
    """Polynomials in a row. From `starts[k]` on: Σ_j coefficients[k, j] t^j, where t = (x − starts[k]) / widths[k]."""

    starts: np.ndarray
    widths: np.ndarray
    coefficients: np.ndarray


def curve_pieces(mean: Mean, index: int) -> Pieces:
    """One measure's curve over its trained range, on the scale where the measures are averaged.

    That is the outcome's own for an arithmetic mean, the logarithm for a geometric one, and so on.
    """
    measure, g = mean.measures[index], mean.generator
    height = (polynomials(measure.basis) @ mean.increments(index)).T
    one = np.eye(1, height.shape[1])
    pooled = mean.base * one + mean.rises.sum() * (one - height if mean.falling[index] else height)
    start, end = g.plain(np.array(g.anchors))
    widths = np.diff(measure.basis.knots) * (measure.high - measure.low or 1.0)
    return Pieces(measure.raw(measure.basis.knots[:-1]), widths, start * one + (end - start) * pooled)


def spline_inverse_pieces(g: Generator) -> Pieces:
    """The way back from that scale under a spline generator. The first piece also serves below its start."""
    heights = g.plain(g.knots)
    return Pieces(heights[:-1], np.diff(heights), np.c_[g.knots[:-1], np.diff(g.knots)])


def inverse_formula(g: Generator, average: str, number: Callable[[float], str]) -> str:
    """The way back under a linear or a power generator, in the notation that SQL and spreadsheets share."""
    if g.kind == "linear":
        return average
    power = g.shape[0]
    # Next to 0 the power formula loses its digits, and its limit is exact to as many.
    near_zero = abs(power) < 1e-8
    ratio = f"EXP({average})" if near_zero else f"POWER(1 + {number(power)} * {average}, {number(1 / power)})"
    return f"{number(g.knots[0])} + {number(g.unit)} * {ratio}"


def horner(coefficients: list[str], t: str) -> str:
    """The polynomial with these coefficients, constant first, as nested products."""
    first, *rest = coefficients
    return f"{first} + {t} * ({horner(rest, t)})" if rest else first
