"""The training rows' outcomes: a number, yes or no, or one of a few ordered labels, with their context and groups."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from ltacore.errors import InputError, listing
from ltacore.formatting import number

Kind = Literal["number", "binary", "ordered"]
KINDS: tuple[Kind, ...] = ("number", "binary", "ordered")


@dataclass(frozen=True)
class Outcome:
    """`classes` are the labels from lowest to highest, and `levels` the number that each counts as in `predict`.

    Words are evenly spaced from 0 to 1, and numbers count as themselves. An outcome that is a number has neither.
    """

    kind: Kind = "number"
    classes: list[str | bool | int | float] = field(default_factory=list)
    levels: list[float] = field(default_factory=list)

    def codes(self, y: np.ndarray) -> np.ndarray:
        """The position among the classes of each outcome, given as its level."""
        levels = np.array(self.levels)
        return np.searchsorted((levels[1:] + levels[:-1]) / 2, y)


@dataclass(frozen=True, kw_only=True)
class Observed:
    """The rows that count, apart from what each family predicts them from."""

    kept: np.ndarray  # their positions in the user's table
    y: np.ndarray  # on the scale of `predict`
    weights: np.ndarray  # with a mean of 1
    outcome: Outcome
    context: pd.DataFrame
    groups: np.ndarray | None  # numbered from 0
    notes: list[str] = field(default_factory=list)

    def take(self, rows: np.ndarray) -> Self:
        return replace(
            self,
            kept=self.kept[rows],
            y=self.y[rows],
            weights=self.weights[rows] / self.weights[rows].mean(),
            context=self.context.iloc[rows].reset_index(drop=True),
            groups=None if self.groups is None else pd.factorize(self.groups[rows])[0],
        )

    def without(self, outliers: np.ndarray, what: str = "Outcomes") -> Self:
        """Without the marked rows, and with a note that names them. Labels have no outliers."""
        if self.outcome.kind != "number" or not outliers.any():
            return self
        cells = (f"{number(y)} at position {at}" for y, at in zip(self.y[outliers], self.kept[outliers], strict=True))
        note = f"{what} far beyond all others were kept out of the fit: {listing(cells, quoted=False)}."
        return replace(self.take(np.flatnonzero(~outliers)), notes=[*self.notes, note])


def group_codes(groups: Any, count: int) -> np.ndarray | None:
    """A number for each row's group. Rows whose group is missing form one of their own."""
    if groups is None:
        return None
    if np.shape(groups) != (count,):
        raise InputError(f"There must be one group for each of the {count:,} rows.")
    return pd.factorize(pd.Series(np.asarray(groups, dtype=object)), use_na_sentinel=False)[0]
