"""From checked columns to the rows of a fit: wild cells are set aside, and each measure gets its basis."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ltacore import checks
from ltacore.core import covariates
from ltacore.core.columns import Column, Name
from ltacore.core.logit import Logit
from ltacore.core.outcome_model import Conventions, OutcomeModel
from ltacore.core.outcomes import Observed
from ltacore.core.repeats import repeat_sets
from ltacore.core.wild import wild
from ltacore.errors import InputError
from ltacore.measures.generator import starting_generator
from ltacore.measures.mean import Layout, Mean
from ltacore.measures.scaling import Measure, describe, require_unit_range
from ltacore.measures.settings import MeasureSettings
from ltacore.measures.solving import Fit, Rows
from ltacore.measures.state import Record, WildCells
from ltacore.measures.terms import Additive

CONVENTIONS = Conventions(
    most_levels=500, least_correlation=0.5, clear_correlation=3.0, fewest_sets=20, pile_share=0.05
)
_WILD_CELLS_NAMED = 5


@dataclass(frozen=True)
class Prepared:
    """What no penalty, direction or pin changes: the rows, a mean that knows nothing yet, and its Gram matrix."""

    blank: Fit
    outcome: OutcomeModel
    repeats: np.ndarray
    record: Record


def prepare(names: list[Name], columns: list[Column], target: Observed, settings: MeasureSettings) -> Prepared:
    """The columns are given for the rows that the target keeps."""
    found = []
    if settings.robust and target.outcome.kind == "number" and (marks := wild(target.y)).any():
        found.append(_cells(-1, marks, target.y, target.kept))
        others = np.flatnonzero(~marks)
        if len(others) < checks.FEWEST_ROWS:
            raise InputError(
                f"Too few rows to fit: {len(others)} are left beside the wild outcomes.", advice="Use robust=False."
            )
        columns, target = [column._replace(values=column.values[others]) for column in columns], target.take(others)
    measures, values, wild_cells = described(names, columns, target.kept, settings)
    if not settings.rescale:
        require_unit_range(target.y, "the target")
    outcome, weights = OutcomeModel(target, CONVENTIONS), target.weights
    term = Additive(Layout(measures, outcome.covariates), values, outcome.context.columns)
    rows = Rows(term, target.y, weights, float(weights.sum() ** 2 / (weights @ weights)), outcome.groups)
    repeats, duplicates = repeat_sets(values, target.context) if settings.robust else np.arange(len(weights)), 0
    if repeats.max() + 1 < len(repeats):
        duplicates = int(pd.DataFrame({"row": repeats, "y": rows.y}).duplicated().sum())
    groups = 0 if rows.groups is None else int(rows.groups.max()) + 1
    blank = Fit(rows, _blank(rows, outcome, settings), settings, np.empty(0)).on(rows)
    record = Record(len(rows.y), groups, 0.0, duplicates, found + wild_cells, outcome.notes())
    return Prepared(replace(blank, programme=None), outcome, repeats, record)


def described(
    names: list[Name], columns: list[Column], positions: np.ndarray, settings: MeasureSettings
) -> tuple[list[Measure], list[np.ndarray], list[WildCells]]:
    """Each measure, its values without the wild cells, and those. The rows stand at `positions` in the user's table."""
    measures, values, found = [], [], []
    for index, (name, column) in enumerate(zip(names, columns, strict=True)):
        gaps = int(np.isnan(column.values).sum())
        if settings.robust and not column.levels and (marks := wild(column.values)).any():
            found.append(_cells(index, marks, column.values, positions))
            column = column._replace(values=np.where(marks, np.nan, column.values))
        column = _as_ticks(column) if gaps else column
        measures.append(_measure(name, column, gaps, settings, settings.shapes.get(index) == "peak"))
        values.append(column.values)
    if all(measure.constant for measure in measures):
        raise InputError("Every measure is constant, so there is nothing to learn from.")
    return measures, values, found


def pinned_ends(rows: Rows, settings: MeasureSettings) -> np.ndarray | None:
    """The outcome's ends, if the curves are pinned to them."""
    if settings.free_ends:
        return None
    return np.array([rows.y.min(), rows.y.max()] if settings.rescale else [0.0, 1.0])


def _measure(name: Name, column: Column, gaps: int, settings: MeasureSettings, peak: bool) -> Measure:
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


def _blank(rows: Rows, outcome: OutcomeModel, settings: MeasureSettings) -> Mean:
    layout = rows.term.layout
    line = starting_generator("arithmetic", rows.y, rows.weights, pinned_ends(rows, settings))
    blank = Mean(layout, [False] * len(layout.measures), line, 0.0, np.zeros(layout.size))
    if not outcome.steps:
        return blank
    base, gaps = outcome.as_labels().start()
    return replace(blank, generator=Logit(outcome.steps, gaps), base=base)


def _cells(measure: int, marks: np.ndarray, values: np.ndarray, positions: np.ndarray) -> WildCells:
    first = np.flatnonzero(marks)[:_WILD_CELLS_NAMED]
    return WildCells(measure, int(marks.sum()), positions[first].tolist(), values[first].tolist())
