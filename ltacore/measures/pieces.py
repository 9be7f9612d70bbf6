"""A calibrated mean as plain arithmetic, which the exports write out in their own languages."""

from collections.abc import Callable
from dataclasses import dataclass
from math import factorial

import numpy as np
from scipy.interpolate import BSpline

from ltacore.measures.generator import Generator
from ltacore.measures.mean import Mean
from ltacore.splines import control_points


@dataclass(frozen=True)
class Pieces:
    """A piecewise polynomial. From `starts[k]` on, it is Σ_j coefficients[k, j] t^j, with t = (x − starts[k]) / widths[k]."""

    starts: np.ndarray
    widths: np.ndarray
    coefficients: np.ndarray


def curve_pieces(mean: Mean, index: int) -> Pieces:
    """One measure's curve over its trained range, on the scale where the measures are averaged.

    That is the outcome's own for an arithmetic mean, the logarithm for a geometric one, and so on.
    """
    measure, g = mean.measures[index], mean.generator
    basis, height = measure.basis, control_points(mean.increments(index))
    start, end = g.plain(np.array(g.anchors))
    pooled = mean.base + mean.rises.sum() * (1 - height if mean.falling[index] else height)
    spline = BSpline(basis.padded_knots, start + (end - start) * pooled, basis.degree)
    widths = np.diff(basis.knots)
    taylor = [spline(basis.knots[:-1], nu=j) * widths**j / factorial(j) for j in range(basis.degree + 1)]
    return Pieces(measure.raw(basis.knots[:-1]), widths * (measure.high - measure.low or 1.0), np.transpose(taylor))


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
