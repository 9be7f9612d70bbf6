"""From checked columns to the rows of a fit: wild cells are set aside, and each measure gets its basis."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ltacore import checks
from ltacore.core import covariates
from ltacore.core.columns import Column, Name
from ltacore.core.generator import starting_generator
from ltacore.core.logit import starting_logit
from ltacore.core.outcomes import Outcome
from ltacore.core.wild import wild
from ltacore.errors import InputError
from ltacore.measures.gram import Design, Rows, accumulate
from ltacore.measures.mean import Inputs, Layout, Mean
from ltacore.measures.noise import repeats
from ltacore.measures.scaling import Measure, describe, require_unit_range
from ltacore.measures.settings import Settings
from ltacore.measures.state import Record, WildCells
from ltacore.targets import Target

_MOST_CONTEXT_LEVELS = 300  # rarer levels get the average
_WILD_CELLS_NAMED = 5


@dataclass(frozen=True)
class Prepared:
    """What no penalty, direction or pin changes: the rows, a mean that knows nothing yet, and its Gram matrix."""

    rows: Rows
    blank: Mean
    gram: np.ndarray
    outcome: Outcome
    repeats: np.ndarray | None
    record: Record


def checked_groups(groups: Any, count: int) -> np.ndarray | None:
    """A number for each row's group. A row without a group is one of its own."""
    if groups is None:
        return None
    if np.shape(groups) != (count,):
        raise InputError(f"There must be one group for each of the {count:,} rows.")
    codes = pd.factorize(np.asarray(groups, dtype=object))[0]
    return np.where(codes < 0, count + np.arange(count), codes)


def prepare(
    names: list[Name],
    columns: list[Column],
    target: Target,
    context: pd.DataFrame,
    groups: np.ndarray | None,
    settings: Settings,
) -> Prepared:
    """`context` and `groups` are given for all rows, and the rest for those that the target keeps."""
    found = []
    if settings.robust and target.outcome.kind == "number" and (marks := wild(target.y)).any():
        found.append(_cells(-1, marks, target.y, target.kept))
        others = np.flatnonzero(~marks)
        if len(others) < checks.FEWEST_ROWS:
            raise InputError(f"Too few rows to fit: {len(others)} are left beside the wild outcomes. Use robust=False.")
        columns = [column._replace(values=column.values[others]) for column in columns]
        weights = target.weights[others] / target.weights[others].mean()
        target = Target(target.kept[others], target.y[others], weights, target.outcome)
    measures, values = [], []
    for index, (name, column) in enumerate(zip(names, columns, strict=True)):
        gaps = int(np.isnan(column.values).sum())
        if settings.robust and not column.levels and (marks := wild(column.values)).any():
            found.append(_cells(index, marks, column.values, target.kept))
            column = column._replace(values=np.where(marks, np.nan, column.values))
        column = _as_ticks(column) if gaps else column
        measures.append(_measure(name, column, gaps, settings, settings.shapes.get(index) == "peak"))
        values.append(column.values)
    if all(measure.constant for measure in measures):
        raise InputError("Every measure is constant, so there is nothing to learn from.")
    if not settings.rescale:
        require_unit_range(target.y, "the target")
    context = context.iloc[target.kept]
    layout = Layout(measures, covariates.describe(context, _MOST_CONTEXT_LEVELS))
    inputs, weights = Inputs(values, covariates.design(layout.covariates, context)), target.weights
    groups = None if groups is None else pd.factorize(groups[target.kept])[0]
    groups = groups if groups is not None and 0 < groups.max() < len(groups) - 1 else None
    rows = Rows(Design(layout, inputs), target.y, weights, float(weights.sum() ** 2 / (weights @ weights)), groups)
    blank, same = _blank(rows, target.outcome, settings), repeats(inputs) if settings.robust else None
    duplicates = 0 if same is None else int(pd.DataFrame({"row": same, "y": rows.y}).duplicated().sum())
    record = Record(len(rows.y), 0 if groups is None else int(groups.max()) + 1, 0.0, duplicates, found)
    return Prepared(rows, blank, accumulate(rows, blank), target.outcome, same, record)


def pinned_ends(rows: Rows, settings: Settings) -> np.ndarray | None:
    """The outcome's ends, if the curves are pinned to them."""
    if settings.free_ends:
        return None
    return np.array([rows.y.min(), rows.y.max()] if settings.rescale else [0.0, 1.0])


def _measure(name: Name, column: Column, gaps: int, settings: Settings, peak: bool) -> Measure:
    # Straight pieces have their top at a knot, where it can be read off exactly.
    degree, n_knots = (
        (1, max(settings.n_knots + settings.degree - 1, 1)) if peak else (settings.degree, settings.n_knots)
    )
    return describe(name, column, gaps, degree, n_knots, even=settings.even_knots, rescale=settings.rescale)


def _as_ticks(column: Column) -> Column:
    """A column with gaps and one value, as of a box that is ticked or left blank, has no curve: it is a category."""
    present = column.values[~np.isnan(column.values)]
    if not len(present) or present.min() < present.max():
        return column
    level = column.levels[int(present[0])] if column.levels else covariates.level_name(float(present[0]))
    return column._replace(values=0 * column.values, levels=[level], ordered=False)


def _blank(rows: Rows, outcome: Outcome, settings: Settings) -> Mean:
    layout = rows.design.layout
    line = starting_generator("arithmetic", rows.y, rows.weights, pinned_ends(rows, settings))
    blank = Mean(layout, [False] * len(layout.measures), line, 0.0, np.zeros(layout.size))
    if outcome.kind == "number":
        return blank
    logit, base = starting_logit(outcome, rows.y, rows.weights)
    return replace(blank, generator=logit, base=base)


def _cells(measure: int, marks: np.ndarray, values: np.ndarray, positions: np.ndarray) -> WildCells:
    first = np.flatnonzero(marks)[:_WILD_CELLS_NAMED]
    return WildCells(measure, int(marks.sum()), positions[first].tolist(), values[first].tolist())
