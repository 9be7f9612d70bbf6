"""Predictions for a table of new rows, each row in its place."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ltacore.errors import listing, quote
from ltacore.progress import part
from ltacore.reading.faults import Faults
from ltacore.reading.guessing.matching import bag_roles, measure_columns
from ltacore.reading.members import read_bags
from ltacore.reading.roles import LAYOUTS
from ltacore.reading.tables import Table


@dataclass(frozen=True, eq=False)
class NewRows:
    X: Any  # what can be scored: Bags, or a DataFrame of measures
    positions: np.ndarray  # for each row of the table, its entry in X, or -1
    reasons: np.ndarray  # for each row of the table, why it cannot be scored, or ""
    warnings: list[str]


def read_new(model: Any, table: Table, **overrides: Any) -> NewRows:
    """The table as the model takes it. `overrides` are fields of `Roles`; measures use only `decimal`."""
    overrides = {name: value for name, value in overrides.items() if value is not None}
    faults, messages = Faults(table), []
    decimal = overrides.pop("decimal", None) or table.decimal
    if decimal is None and model.roles and model.roles.decimal:
        decimal = model.roles.decimal
        messages.append(
            f"Numbers such as 1,234 or 1.234 were read as in training, with {quote(decimal)} as the decimal mark."
        )
    if model.kind == "measures":
        columns = measure_columns(model, table)
        X = pd.DataFrame({name: faults.numbers(column, decimal) for name, column in columns.items()})
        owners = np.arange(len(table))
    else:
        named, roles = bag_roles(model, table, decimal, overrides)
        faults = Faults(named)
        X, owners = read_bags(named, roles, faults)
        if roles.layout in ("long", "slots") and roles.layout != getattr(model.roles, "layout", None):
            bag = f", and one bag for each {quote(roles.bag_id)}" if roles.bag_id else ""
            messages.append(f"The table was read with {LAYOUTS[roles.layout]}, in {listing(roles.columns)}{bag}.")
        if roles.layout == "long" and not roles.amount and model.roles and model.roles.amount:
            messages.append(f"The table lacks {quote(model.roles.amount)}, so each row counts as an amount of 1.")
    faults.spread(owners)
    kept, entries = np.unique(owners[~faults.found], return_inverse=True)
    positions = np.full(len(table), -1)
    positions[~faults.found] = entries
    if summary := faults.summary("Without a prediction"):
        messages.append(summary)
    return NewRows(X.take(kept), positions, faults.reasons, messages)


def predict_table(
    model: Any, table: Table, *, details: bool = True, level: float = 0.9, **overrides: Any
) -> tuple[pd.DataFrame, list[str]]:
    """The table as typed plus `prediction`, and the warnings.

    `details` adds `low` and `high`, if the model has intervals, and `note`. A row that cannot be scored keeps its
    place with an empty prediction. With one row a member, each row gets its bag's prediction.
    """
    new = read_new(model, table, **overrides)
    results: dict[str, Any] = {"prediction": []} | ({"low": [], "high": []} if details and model.has_intervals_ else {})
    flags: list[str] = []
    messages = new.warnings
    if len(new.X):
        # Catching the warnings of `predict` is no option: that would catch other visitors' too.
        rows = model._rows(new.X)
        messages = [*model._caveats(rows), *messages]
        with part(0, 0.3 if "low" in results else 1):
            results["prediction"] = model._predict(rows)
        with part(0.3, 1):
            results |= dict(model.predict_intervals(new.X, level).items()) if "low" in results else {}
        flags = model.flags(new.X) if details else []
    added = {name: np.append(values, np.nan)[new.positions] for name, values in results.items()}
    if details:
        added["note"] = np.where(new.positions < 0, new.reasons, np.array([*flags, ""], object)[new.positions])
    # An earlier run's columns stay, under other names.
    clashes = {name: f"{name} (input)" for name in added if name in table.columns}
    frame = table.cells.reset_index(drop=True).rename(columns=clashes).assign(**added)
    return frame, messages
