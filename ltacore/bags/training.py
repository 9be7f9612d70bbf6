"""What a bag model is fitted to, and with which settings."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ltacore import limits
from ltacore.bags.container import Bags, as_bags
from ltacore.core.covariates import checked_context
from ltacore.core.outcomes import Outcome
from ltacore.core.wild import wild
from ltacore.errors import InputError, listing
from ltacore.formatting import number
from ltacore.targets import training_target


@dataclass(frozen=True)
class Settings:
    """An estimator's arguments, checked. None stands for "auto"."""

    order: int
    n_knots: int | str
    gamma: float | None
    intervals: bool | None
    response: bool | None
    shrinkage: float | None = None
    size_terms: bool | None = False
    synergy: bool | None = False
    published_penalty: bool = False
    role_importance: bool = False
    role_effects: bool = False
    draws: int | None = None
    for_folds: bool = False  # whether only predictions are wanted, which short chains give about as well
    bounds: tuple[float, float] | None = None
    properties: pd.DataFrame | None = None
    pinned_scores: pd.Series | None = None
    pinned_weights: np.ndarray | str | None = None

    def __post_init__(self) -> None:
        # Penalties that are given define the objective, so a curve or pairs join it only when they are asked for.
        for part in ("response", "synergy"):
            if getattr(self, part) is None and not self.automatic:
                object.__setattr__(self, part, False)

    @property
    def automatic(self) -> bool:
        return self.gamma is None and self.shrinkage is None


@dataclass(frozen=True)
class Training:
    """The rows that count."""

    bags: Bags
    y: np.ndarray
    weights: np.ndarray
    outcome: Outcome
    context: pd.DataFrame
    groups: np.ndarray | None  # numbered from 0
    notes: list[str] = field(default_factory=list)


def training_rows(
    X: Any,
    y: Any,
    sample_weight: Any,
    context: Any = None,
    groups: Any = None,
    *,
    outcome: str = "number",
    named: bool = True,
    drop_outliers: bool = False,
) -> Training:
    """Given scores, which are not `named`, have no limit on their number."""
    bags = as_bags(X)
    kept, outcomes, weights, kind = training_target(y, sample_weight, len(bags), outcome)
    table, codes, notes = checked_context(context, len(bags)), group_codes(groups, len(bags)), []
    if drop_outliers and kind.kind == "number" and (odd := wild(outcomes)).any():
        cells = (f"{number(cell)} at position {at}" for cell, at in zip(outcomes[odd], kept[odd], strict=True))
        notes.append(f"Outcomes far beyond all others were kept out of the fit: {listing(cells, quoted=False)}.")
        kept, outcomes, weights = kept[~odd], outcomes[~odd], weights[~odd] / weights[~odd].mean()
    if len(kept) < len(bags):
        bags, table = bags.take(kept), table.iloc[kept].reset_index(drop=True)
    if named:
        limits.refuse_above(len(bags.names), limits.CONSTITUENTS, "constituents")
    return Training(
        bags, outcomes, weights, kind, table, None if codes is None else pd.factorize(codes[kept])[0], notes
    )


def group_codes(groups: Any, count: int) -> np.ndarray | None:
    """A number for each row's group. Rows whose group is missing form one of their own."""
    if groups is None:
        return None
    if np.shape(groups) != (count,):
        raise InputError(f"There must be one group for each of the {count:,} rows.")
    return pd.factorize(pd.Series(np.asarray(groups, dtype=object)), use_na_sentinel=False)[0]
