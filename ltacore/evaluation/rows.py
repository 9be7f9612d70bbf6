"""The rows that a check deals into folds, and what a method is."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import xlogy

from ltacore.core.covariates import checked_context
from ltacore.core.outcomes import Outcome, group_codes
from ltacore.core.wild import wild
from ltacore.errors import InputError
from ltacore.targets import training_target


@dataclass(frozen=True, eq=False)
class Rows:
    """`X` needs only `len` and `take`. `y` is on the scale of `predict`."""

    X: Any
    y: np.ndarray
    weights: np.ndarray
    context: pd.DataFrame | None
    groups: np.ndarray | None
    time: np.ndarray | None
    positions: np.ndarray  # among the rows that the user gave
    outcome: Outcome

    @classmethod
    def of(cls, X: Any, y: Any, kind: str, sample_weight: Any, context: Any, groups: Any, time: Any) -> "Rows":
        kept, outcomes, weights, outcome = training_target(y, sample_weight, len(X), kind)
        table = None if context is None else checked_context(context, len(X))
        if time is not None and (np.shape(time) != (len(X),) or pd.isna(time).any()):
            raise InputError(f"There must be one time for each of the {len(X):,} rows.")
        per_row = X, table, group_codes(groups, len(X)), None if time is None else np.asarray(time)
        X, table, groups, time = (None if each is None else each.take(kept) for each in per_row)
        return cls(X, outcomes, weights, table, groups, time, kept, outcome)

    def __len__(self) -> int:
        return len(self.y)

    def take(self, chosen: np.ndarray) -> "Rows":
        per_row = {each.name: getattr(self, each.name) for each in fields(self) if each.name != "outcome"}
        return replace(self, **{name: values.take(chosen) for name, values in per_row.items() if values is not None})

    @property
    def scale(self) -> tuple[float, float]:
        """The lowest label's value, and how far the highest lies above it. Numbers stay as they are."""
        levels = self.outcome.levels
        return (levels[0], float(np.ptp(levels))) if levels else (0.0, 1.0)

    def loss(self, predicted: np.ndarray) -> float:
        """What a baseline of matches or contests is tuned by: the squared error, or the log-loss of who won."""
        if not self.outcome.levels:
            return float(self.weights @ (predicted - self.y) ** 2)
        lowest, span = self.scale
        won, chance = (self.y - lowest) / span, (predicted - lowest) / span
        return float(-self.weights @ (xlogy(won, chance) + xlogy(1 - won, 1 - chance)))

    def without_outliers(self) -> "Rows":
        """Without wild outcomes, which would wreck the baselines and drown every error."""
        odd = wild(self.y) & (self.outcome.kind == "number")
        return self.take(np.flatnonzero(~odd)) if odd.any() else self


Predictor = Callable[[Rows], np.ndarray]  # it must not read the rows' outcomes
Method = Callable[[Rows], Predictor]
