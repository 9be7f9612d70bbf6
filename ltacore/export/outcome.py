"""The formulas that the families share: the context's effects, and the way from the score to labels."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ltacore.core import covariates
from ltacore.core.logit import FARTHEST, Logit
from ltacore.export.cells import Cell, read
from ltacore.export.formulas import Input, Pieces, Writer


def level_values(write: Writer, column: Input, cell: Cell, values: Sequence[float], new: float, gap: float) -> str:
    named = [("(new)", new), *zip(column.levels, values, strict=True), ("(missing)", gap)]
    return write.pick(column.name, cell.value, named)


def write_score(
    write: Writer, total: str, unusable: list[str], context: list[covariates.Covariate], coefficients: np.ndarray
) -> str:
    """The total plus the context's effects. It is blank if one of the conditions `unusable` holds."""
    parts, unusable = [total], list(unusable)
    for covariate, span in zip(context, covariates.spans(context), strict=True):
        cell, effect = _effect(write, covariate, coefficients[span])
        parts.append(write.part("effect", effect, covariate.name))
        unusable.append(cell.unusable())
    return write.step("score", write.when(write.some(unusable), write.blank, " + ".join(parts)))


def expected_label(write: Writer, logit: Logit, score: str) -> str:
    """The expected outcome at these log-odds."""
    levels, number = logit.outcome.levels, write.number
    steps = zip(np.diff(levels), logit.cutpoints, strict=True)
    passed = [f"{number(step)} / (1 + EXP({number(cut)} - {score}))" for step, cut in steps]
    # Some engines refuse an exponential that overflows or underflows.
    ends = [
        (f"{score} < {number(-FARTHEST)}", number(levels[0])),
        (f"{score} > {number(logit.cutpoints[-1] + FARTHEST)}", number(levels[-1])),
    ]
    return write.cases(ends, " + ".join([number(levels[0]), *passed]))


def write_label(write: Writer, logit: Logit, score: str) -> None:
    """The most probable label."""
    passed = " + ".join(write.when(f"{score} > {write.number(start)}", "1", "0") for start in logit.label_starts())
    labels = [str(label) if isinstance(label, pd.Interval) else label for label in logit.outcome.classes]
    write.result(
        "label", write.pick("(label)", passed, [(each, each) for each in labels]), unless=write.is_blank(score)
    )


def _effect(write: Writer, covariate: covariates.Covariate, coefficients: np.ndarray) -> tuple[Cell, str]:
    """A gap and a new level count as the average, whose effect is 0."""
    if covariate.categories:
        cell = read(write, column := Input(covariate.name, covariate.categories))
        return cell, level_values(
            write, column, cell, (covariate.columns(covariate.grid()) @ coefficients).tolist(), 0.0, 0.0
        )
    knots = covariate.knots
    cell = read(write, Input(covariate.name, ends=(knots[0], knots[-1])))
    # One more piece at each end carries the effect on as the model does.
    x = np.r_[knots[0] - np.ptp(knots), knots, knots[-1] + np.ptp(knots)]
    line = Pieces.through(x, covariate.columns(pd.Series(x)) @ coefficients)
    return cell, write.when(cell.is_gap, "0", write.piecewise(covariate.name, cell.value, line))
