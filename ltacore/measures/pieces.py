"""A calibrated mean as plain arithmetic, which the exports write out in their own languages.

The *score* is the weighted sum of the terms, on the scale where the measures are averaged. That is the outcome's own
for an arithmetic mean, the logarithm for a geometric one, the log-odds for labels, and so on.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ltacore.core.columns import UNSEEN, Name
from ltacore.core.covariates import Covariate
from ltacore.core.generator import Generator
from ltacore.core.logit import FARTHEST, Logit
from ltacore.measures.mean import Mean
from ltacore.measures.scaling import polynomials


@dataclass(frozen=True)
class Pieces:
    """Polynomials in a row. From `starts[k]` on: Σ_j coefficients[k, j] t^j, where t = (x − starts[k]) / widths[k].

    The first piece also serves below its start.
    """

    starts: np.ndarray
    widths: np.ndarray
    coefficients: np.ndarray

    @classmethod
    def through(cls, x: np.ndarray, y: np.ndarray) -> "Pieces":
        return cls(x[:-1], np.diff(x), np.c_[y[:-1], np.diff(y)])


@dataclass(frozen=True)
class Term:
    """One column's part of the score, before its weight. A number has `pieces`, and words have `levels`."""

    name: Name
    weight: float
    pieces: Pieces | None
    # What a number is clamped to, if anything.
    ends: tuple[float, float] | None
    levels: dict[str, float]
    unseen: float
    gap: float  # NaN if a gap leaves no prediction
    missing_codes: list[float | str]


def terms(mean: Mean) -> list[Term]:
    """The measures' terms, and then the context's."""
    layout = mean.layout
    found = [_measure_term(mean, index) for index in range(len(layout.measures))]
    coefficients = _score_scale(mean.generator)[1] * mean.coefficients
    spans = zip(layout.covariates, layout.effects, strict=True)
    return found + [context_term(covariate, coefficients[span]) for covariate, span in spans]


def inverse_pieces(g: Generator | Logit) -> Pieces | None:
    """The way back from the score under a spline generator. The others have an `inverse_formula`."""
    return Pieces.through(g.plain(g.knots), g.knots) if isinstance(g, Generator) and g.kind == "spline" else None


def inverse_formula(g: Generator | Logit, score: str, number: Callable[[float], str]) -> str:
    """The way back, in the notation that SQL and spreadsheets share."""
    if isinstance(g, Logit):
        steps = zip(np.diff(g.outcome.levels), g.cutpoints, strict=True)
        passed = [f"{number(step)} / (1 + EXP({number(cut)} - {score}))" for step, cut in steps]
        return " + ".join([number(g.outcome.levels[0]), *passed])
    if g.kind == "linear":
        return score
    power = g.shape[0]
    # Next to 0 the power formula loses its digits, and its limit is exact to as many.
    near_zero = abs(power) < 1e-8
    ratio = f"EXP({score})" if near_zero else f"POWER(1 + {number(power)} * {score}, {number(1 / power)})"
    return f"{number(g.knots[0])} + {number(g.unit)} * {ratio}"


def stops(mean: Mean) -> list[tuple[str, float, float]]:
    """Where the prediction stops following the score: "<" or ">", the score, and the prediction beyond it."""
    g, limits = mean.generator, np.array(mean.limits)
    if isinstance(g, Logit):
        return [("<", -FARTHEST, g.outcome.levels[0]), (">", g.cutpoints[-1] + FARTHEST, g.outcome.levels[-1])]
    limits = np.clip(limits, *g.domain) if g.kind == "power" else limits
    return [
        (side, g.plain(np.array([end]))[0], end) for side, end in zip("<>", limits, strict=True) if np.isfinite(end)
    ]


def horner(coefficients: list[str], t: str) -> str:
    """The polynomial with these coefficients, constant first, as nested products."""
    first, *rest = coefficients
    return f"{first} + {t} * ({horner(rest, t)})" if rest else first


def _score_scale(g: Generator | Logit) -> tuple[float, float]:
    """The shift and the factor from the pooling scale to the score."""
    start, end = (0.0, 1.0) if isinstance(g, Logit) else g.plain(np.array(g.anchors))
    return start, end - start


def _measure_term(mean: Mean, index: int) -> Term:
    measure, (start, scale) = mean.measures[index], _score_scale(mean.generator)
    points = np.r_[np.arange(len(measure.levels)), UNSEEN, np.nan]
    *levels, unseen, gap = start + scale * mean.pooled_curve(index, points)
    pieces, ends = None, None
    if not measure.levels:
        (shift, factor), rises = mean.stretching(index), mean.drawable(index).rises(index)
        climbed = (polynomials(measure.basis) @ rises).T
        one = np.eye(1, climbed.shape[1])
        pooled = shift * one + factor * (rises.sum() * one - climbed if mean.falling[index] else climbed)
        widths = np.diff(measure.basis.knots) * (measure.high - measure.low or 1.0)
        pieces = Pieces(measure.raw(measure.basis.knots[:-1]), widths, start * one + scale * pooled)
        ends = measure.low, measure.high
    named = dict(zip(measure.levels, levels, strict=True))
    return Term(measure.name, mean.weights[index], pieces, ends, named, unseen, gap, measure.missing_codes)


def context_term(covariate: Covariate, coefficients: np.ndarray) -> Term:
    knots = covariate.knots
    if covariate.categories:
        levels = dict(zip(covariate.categories, covariate.columns(covariate.grid()) @ coefficients, strict=True))
        return Term(covariate.name, 1.0, None, None, levels, 0.0, 0.0, [])
    # One more piece at each end carries the effect on as the model does.
    x = np.r_[knots[0] - np.ptp(knots), knots, knots[-1] + np.ptp(knots)]
    return Term(
        covariate.name, 1.0, Pieces.through(x, covariate.columns(pd.Series(x)) @ coefficients), None, {}, 0, 0, []
    )
