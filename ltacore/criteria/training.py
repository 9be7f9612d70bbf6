"""What a model of criteria is fitted to, and with which settings."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ltacore import checks, limits
from ltacore.core import columns
from ltacore.core.covariates import checked_context
from ltacore.core.outcomes import Outcome, group_codes
from ltacore.core.wild import wild
from ltacore.criteria.operators import Name
from ltacore.errors import InputError, listing, quote
from ltacore.formatting import number
from ltacore.measures.settings import missing_codes
from ltacore.targets import training_target

_FEWEST_UNITS = 30  # from which the scatter between them can be judged
_OTHER_SCALE = 3.0  # times the span of another criterion


@dataclass(frozen=True)
class Settings:
    """The estimator's arguments, checked. None stands for "auto"."""

    operator: Name | None
    gamma: float | None
    n_knots: int | None
    response: bool | None
    intervals: bool


@dataclass(frozen=True)
class Training:
    """The rows that count."""

    names: list[columns.Name]
    missing_codes: list[list[float | str]]
    marks: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    outcome: Outcome
    context: pd.DataFrame
    groups: np.ndarray | None
    notes: list[str]

    def take(self, rows: np.ndarray) -> "Training":
        return replace(
            self,
            marks=self.marks[rows],
            y=self.y[rows],
            weights=self.weights[rows] / self.weights[rows].mean(),
            context=self.context.iloc[rows].reset_index(drop=True),
            groups=None if self.groups is None else pd.factorize(self.groups[rows])[0],
        )

    def units(self) -> np.ndarray:
        """A number for each row, the same for rows that may not be independent: of one group, or marked alike."""
        fingerprint = np.nan_to_num(self.marks, nan=-np.pi) @ np.random.default_rng(0).random(len(self.names))
        for units in (self.groups, pd.factorize(fingerprint)[0]):
            if units is not None and units.max() + 1 >= _FEWEST_UNITS:
                return units
        return np.arange(len(self.y))


def training_rows(X: Any, y: Any, sample_weight: Any, context: Any, groups: Any, outcome: str, codes: Any) -> Training:
    frame = columns.as_frame(X)
    limits.refuse_above(frame.shape[1], limits.CRITERIA, "criteria")
    if frame.shape[1] < 2:
        raise InputError(f"At least two criteria are needed, but the table has {frame.shape[1]}.")
    names, target = columns.training_names(frame), training_target(y, sample_weight, len(frame), outcome)
    read = columns.training_columns(frame, target.kept, missing_codes(codes, names))
    for name, column in zip(names, read, strict=True):
        if column.levels or np.isnan(column.values).all():
            holds = f"words such as {quote(column.levels[0])}" if column.levels else "no marks"
            raise InputError(f"Criteria must be numbers on one scale, but {quote(name)} holds {holds}.")
    marks, notes = np.column_stack([column.values for column in read]), []
    if (odd := wild(marks.ravel()).reshape(marks.shape)).any():
        cells = (f"{number(marks[row, i])} in {quote(names[i])}" for row, i in np.argwhere(odd))
        notes.append(f"Marks far beyond all others count as missing: {listing(dict.fromkeys(cells), quoted=False)}.")
        marks[odd] = np.nan
    usable = ~np.isnan(marks).all(axis=1)
    if not usable.all():
        notes.append(f"Rows without any mark were kept out of the fit: {(~usable).sum():,}.")
    if target.outcome.kind == "number" and (far := wild(target.y)).any():
        cells = (f"{number(cell)} at position {at}" for cell, at in zip(target.y[far], target.kept[far], strict=True))
        notes.append(f"Outcomes far beyond all others were kept out of the fit: {listing(cells, quoted=False)}.")
        usable &= ~far
    checks.training_rows(target.y, usable, len(usable))
    if np.nanmin(marks[usable]) == np.nanmax(marks[usable]):
        raise InputError("All marks are the same, so there is nothing to learn from.")
    in_groups = group_codes(groups, len(frame))
    rows = Training(
        names=names,
        missing_codes=[column.missing_codes for column in read],
        marks=marks,
        y=target.y,
        weights=target.weights,
        outcome=target.outcome,
        context=checked_context(context, len(frame)).iloc[target.kept],
        groups=None if in_groups is None else in_groups[target.kept],
        notes=notes + _scale_notes(names, marks),
    )
    return rows.take(np.flatnonzero(usable))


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
