"""A calibrated mean as formulas, and the sheets that only its workbook has.

The *score* is the weighted mean on the scale where the measures are averaged. That is the outcome's own for an
arithmetic mean, the logarithm for a geometric one, the log-odds for labels, and so on.
"""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ltacore.core.columns import UNSEEN
from ltacore.core.logit import Logit
from ltacore.export.cells import Cell, read
from ltacore.export.formulas import Input, Pieces, Writer
from ltacore.export.outcome import expected_label, level_values, write_label, write_score
from ltacore.export.workbook import write_table
from ltacore.measures.generator import Generator
from ltacore.measures.mean import Mean
from ltacore.measures.scaling import polynomials
from ltacore.measures.tables import Tables

if TYPE_CHECKING:
    from xlsxwriter import Workbook

ABOUT = [
    "Scores each row with a calibrated mean. A value beyond the trained range counts as the end of that range.",
    "Text that is no number leaves no prediction. So does a gap, unless the model has a value for it.",
]
GUIDE = [
    "The calibrated columns show each measure on the outcome's scale. The prediction is their weighted mean, or with a "
    "generator their quasi-arithmetic mean.",
    "Weights: each measure's weight, direction and trained range. Change a weight and the predictions follow.",
    "Curves: a lookup table of each curve, to read or to copy elsewhere.",
]
_MOST_CHARTS = 12


def describe(mean: Mean, directions: list[str], write: Writer) -> None:
    g, layout, used = mean.generator, mean.layout, [each for each in mean.measures if not each.empty]
    weights, values, unusable = [], [], []
    for index, (measure, weight) in enumerate(zip(mean.measures, mean.weights, strict=True)):
        if measure.empty:
            continue
        lowest, highest = (None, None) if measure.levels else (measure.low, measure.high)
        about = {"direction": directions[index], "lowest": lowest, "highest": highest}
        weights.append(write.parameter("Weights", {"measure": str(measure.name), "weight": weight} | about))
        cell, value, takes_gaps = _pooled(write, mean, index)
        values.append(write.step("pooled", value, measure.name))
        unusable.append(cell.unusable(takes_gaps))
    total = write.part("sum", " + ".join(f"{weight} * {value}" for weight, value in zip(weights, values, strict=True)))
    total += f" / {write.part('weights', ' + '.join(weights))}"
    effects = _score_scale(g)[1] * mean.coefficients[layout.context]
    score = write_score(write, total, unusable, layout.covariates, effects)

    write.result("prediction", _inverse(write, g, score, mean.limits), unless=write.is_blank(score))
    if isinstance(g, Logit):
        write_label(write, g, score)
    for measure, value, unless in zip(used, values, unusable, strict=True):
        write.result(f"{measure.name}, calibrated", _inverse(write, g, value), unless)


def _pooled(write: Writer, mean: Mean, index: int) -> tuple[Cell, str, bool]:
    """A measure's cell, its curve on the scale of the score, and whether a gap has a value."""
    measure, (start, scale) = mean.measures[index], _score_scale(mean.generator)
    ends = measure.low, measure.high
    ticks = ends == (0, 1) and (write.reading is not None or not measure.counts[1:-1].any())
    column = Input(str(measure.name), measure.levels, ends, True, ticks, measure.missing_codes)
    cell, points = read(write, column), np.r_[np.arange(len(measure.levels)), UNSEEN, np.nan]
    *levels, new, gap = start + scale * mean.pooled_curve(index, points)
    takes_gaps = not np.isnan(gap)
    if measure.levels:
        return cell, level_values(write, column, cell, levels, new, gap if takes_gaps else new), takes_gaps
    curve = write.piecewise(column.name, cell.value, _pieces(mean, index))
    return cell, write.when(cell.is_gap, write.number(gap), curve) if takes_gaps else curve, takes_gaps


def _pieces(mean: Mean, index: int) -> Pieces:
    measure, (start, scale) = mean.measures[index], _score_scale(mean.generator)
    (shift, factor), rises = mean.stretching(index), mean.drawable(index).rises(index)
    climbed = (polynomials(measure.basis) @ rises).T
    one = np.eye(1, climbed.shape[1])
    pooled = shift * one + factor * (rises.sum() * one - climbed if mean.falling[index] else climbed)
    widths = np.diff(measure.basis.knots) * (measure.high - measure.low or 1.0)
    return Pieces(measure.raw(measure.basis.knots[:-1]), widths, start * one + scale * pooled)


def _score_scale(g: Generator | Logit) -> tuple[float, float]:
    """The shift and the factor from the pooling scale to the score."""
    start, end = (0.0, 1.0) if isinstance(g, Logit) else g.plain(np.array(g.anchors))
    return start, end - start


def _inverse(write: Writer, g: Generator | Logit, score: str, limits: tuple[float, float] = (-np.inf, np.inf)) -> str:
    """The way from the score to the outcome, which stops at the limits."""
    if isinstance(g, Logit):
        return expected_label(write, g, score)
    number, outcome, ends = write.number, score, np.array(limits)
    if g.kind == "spline":
        outcome = write.piecewise("(inverse generator)", score, Pieces.through(g.plain(g.knots), g.knots))
    elif g.kind == "power":
        power, ends = g.shape[0], np.clip(ends, *g.domain)
        # Next to 0 the power formula loses its digits, and its limit is exact to as many.
        near_zero = abs(power) < 1e-8
        ratio = f"EXP({score})" if near_zero else f"POWER(1 + {number(power)} * {score}, {number(1 / power)})"
        outcome = f"{number(g.knots[0])} + {number(g.unit)} * {ratio}"
    stops = [(side, end) for side, end in zip("<>", ends, strict=True) if np.isfinite(end)]
    beyond = [(f"{score} {side} {number(g.plain(np.array([end]))[0])}", number(end)) for side, end in stops]
    return write.cases(beyond, outcome)


def write_curves(tables: Tables, book: "Workbook") -> None:
    measures, gaps = tables.mean.measures, tables.gap_values().drop(columns="rows")
    curves = [tables.curve(measure.name).assign(measure=str(measure.name)) for measure in measures]
    table = pd.concat([*curves, *([gaps.assign(measure=gaps.index.map(str), x="(missing)")] if len(gaps) else [])])
    titles = {"value": "calibrated", "low": "90% low", "high": "90% high"}
    sheet = write_table(book, "Curves", table[["measure", *curves[0].columns[:-1]]].rename(columns=titles))
    tops = np.cumsum([1, *map(len, curves)]).tolist()
    for index, measure in enumerate(measures[:_MOST_CHARTS]):
        x, y = (["Curves", tops[index], place, tops[index + 1] - 1, place] for place in (1, 2))
        chart = book.add_chart({"type": "column"} if measure.levels else {"type": "scatter", "subtype": "straight"})
        chart.add_series({"categories": x, "values": y})
        # The title points at the name's cell. Given as text, a name that looks like a reference would be read as one.
        chart.set_title({"name": ["Curves", tops[index], 0], "name_font": {"size": 11}})
        if not measure.levels:
            chart.set_x_axis({"min": measure.low, "max": measure.high, "num_format": "General"})
        chart.set_legend({"none": True})
        sheet.insert_chart(1 + 15 * (index // 2), 6 + 8 * (index % 2), chart)
