"""What a bag model is fitted to, and with which settings."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ltacore import limits
from ltacore.bags.container import Bags, as_bags
from ltacore.core.outcomes import Observed
from ltacore.core.wild import wild
from ltacore.targets import observed, training_target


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


@dataclass(frozen=True, kw_only=True)
class Training(Observed):
    bags: Bags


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
    rows = observed(training_target(y, sample_weight, len(bags), outcome), len(bags), context, groups)
    rows = rows.without(wild(rows.y)) if drop_outliers else rows
    bags = bags if len(rows.kept) == len(bags) else bags.take(rows.kept)
    if named:
        limits.refuse_above(len(bags.names), limits.CONSTITUENTS, "constituents")
    return Training(bags=bags, **vars(rows))
