"""What a model of criteria is fitted to, and with which settings."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from ltacore import checks, limits
from ltacore.core import columns
from ltacore.core.outcomes import Observed
from ltacore.core.wild import wild
from ltacore.criteria.operators import Name
from ltacore.errors import InputError, listing, quote
from ltacore.formatting import number
from ltacore.targets import observed, training_target

_OTHER_SCALE = 3.0  # times the span of another criterion


@dataclass(frozen=True)
class CriteriaSettings:
    """The estimator's arguments, checked. None stands for "auto"."""

    operator: Name | None
    gamma: float | None
    n_knots: int | None
    response: bool | None
    intervals: bool


@dataclass(frozen=True, kw_only=True)
class MarkedRows(Observed):
    names: list[columns.Name]
    missing_codes: list[list[float | str]]
    marks: np.ndarray

    def take(self, rows: np.ndarray) -> Self:
        return replace(super().take(rows), marks=self.marks[rows])


class Marks(NamedTuple):
    names: list[columns.Name]
    missing_codes: list[list[float | str]]
    marks: np.ndarray
    notes: list[str]


def read_marks(frame: pd.DataFrame, kept: np.ndarray, codes: Any) -> Marks:
    limits.refuse_above(frame.shape[1], limits.CRITERIA, "criteria")
    if frame.shape[1] < 2:
        raise InputError(f"At least two criteria are needed, but the table has {frame.shape[1]}.")
    names = columns.training_names(frame)
    read = columns.training_columns(frame, kept, columns.missing_codes(codes, names))
    for name, column in zip(names, read, strict=True):
        if column.levels or np.isnan(column.values).all():
            holds = f"words such as {quote(column.levels[0])}" if column.levels else "no marks"
            raise InputError(f"Criteria must be numbers on one scale, but {quote(name)} holds {holds}.")
    marks, notes = np.column_stack([column.values for column in read]), []
    if (odd := wild(marks.ravel()).reshape(marks.shape)).any():
        cells = (f"{number(marks[row, i])} in {quote(names[i])}" for row, i in np.argwhere(odd))
        notes.append(f"Marks far beyond all others count as missing: {listing(dict.fromkeys(cells), quoted=False)}.")
        marks[odd] = np.nan
    if (unmarked := np.isnan(marks).all(axis=1)).any():
        notes.append(f"Rows without any mark were kept out of the fit: {unmarked.sum():,}.")
    _require_varying(marks)
    return Marks(names, [column.missing_codes for column in read], marks, notes + _scale_notes(names, marks))


def training_rows(
    X: Any, y: Any, sample_weight: Any, context: Any, groups: Any, outcome: str, codes: Any
) -> MarkedRows:
    frame = columns.as_frame(X)
    target = training_target(y, sample_weight, len(frame), outcome)
    table = read_marks(frame, target.kept, codes)
    usable = ~np.isnan(table.marks).all(axis=1)
    checks.training_rows(target.y, usable, len(usable))
    rows = MarkedRows(**vars(observed(target, len(frame), context, groups)) | table._asdict())
    rows = rows if usable.all() else rows.take(np.flatnonzero(usable))
    rows = rows.without(wild(rows.y))
    checks.training_rows(rows.y, None, len(rows.y))
    _require_varying(rows.marks)
    return rows


def _require_varying(marks: np.ndarray) -> None:
    if np.nanmin(marks) == np.nanmax(marks):
        raise InputError("All marks are the same, so there is nothing to learn from.")


def _scale_notes(names: list[columns.Name], marks: np.ndarray) -> list[str]:
    lows, highs = np.fmin.reduce(marks), np.fmax.reduce(marks)
    spans = np.nan_to_num(highs - lows)
    one, other = (spans.argmin(), spans.argmax())
    if np.nanmax(lows) > np.nanmin(highs):
        one, other = np.nanargmin(highs), np.nanargmax(lows)
    elif spans[other] <= _OTHER_SCALE * spans[one]:
        return []
    runs = (f"{quote(names[i])} runs from {number(lows[i])} to {number(highs[i])}" for i in (one, other))
    return [f"The marks may not be on one scale: {' and '.join(runs)}. If they are not, fit them as measures."]
