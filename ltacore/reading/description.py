"""How a table was read, in a few plain lines."""

from typing import Any

import numpy as np
import pandas as pd

from ltacore.errors import listing, quote
from ltacore.formatting import number
from ltacore.reading.roles import LAYOUTS, Roles
from ltacore.reading.tables import Table


def describe(table: Table, roles: Roles, X: Any, outcomes: Any, context: pd.DataFrame | None) -> list[str]:
    lines = [table.describe(), _rows(roles, X), _target(roles, outcomes), _further(roles)]
    if roles.family == "measures":
        lines += _levels(X)
    if context is not None:
        kinds = (f"{quote(name)} ({_kind(column)})" for name, column in context.items())
        lines.append(f"Context: {listing(kinds, 12, quoted=False)}.")
    return list(filter(None, lines))


def _rows(roles: Roles, X: Any) -> str:
    if roles.family == "measures":
        return f"{len(X):,} rows, {LAYOUTS[roles.layout]}: {listing(X.columns, 12)}."
    sizes = X.sizes()
    of = "given scores" if roles.given_scores else f"members from {len(X.names):,} constituents"
    span = number(sizes.min()) + (f" to {number(sizes.max())}" if np.ptp(sizes) else "")
    return f"{len(X):,} bags of {span} {of}, with {LAYOUTS[roles.layout]}: {listing(roles.columns)}."


def _target(roles: Roles, outcomes: Any) -> str:
    how = ", times in seconds" if roles.target in roles.times else ""
    if roles.labels:
        how = f", ordered {' < '.join(map(quote, roles.labels))} as 0 to 1"
    elif isinstance(outcomes, pd.Categorical):
        how = ", with no as 0 and yes as 1"
    return f"Target: {listing(roles.targets, 12)}{', each cell as a row of its own' * bool(roles.repeats)}{how}."


def _further(roles: Roles) -> str:
    further = {
        "Bag id": roles.bag_id,
        "Amount": roles.amount,
        "Amounts are": roles.amount_kind,
        "Between members": (roles.member_separator or "").replace("\n", "line break"),
        "Unused slots": roles.empty_slot,
        "Sample weight": roles.sample_weight,
        "Group": roles.group,
        "Decimal mark": roles.decimal,
        "Missing": ", ".join(f"{code} in {name}" if name else code for name, code in roles.missing),
    }
    return " ".join(f"{role}: {quote(value)}." for role, value in further.items() if value)


def _levels(X: pd.DataFrame) -> list[str]:
    kinds = {name: kind for name, kind in X.dtypes.items() if isinstance(kind, pd.CategoricalDtype)}
    unordered = [name for name, kind in kinds.items() if not kind.ordered]
    return [
        f"Categories: {listing(unordered, 12)}." * bool(unordered),
        *(
            f"Ordered: {quote(name)}, as {' < '.join(map(quote, kind.categories))}."
            for name, kind in kinds.items()
            if kind.ordered
        ),
    ]


def _kind(column: pd.Series) -> str:
    return f"{column.nunique():,} levels" if column.dtype == "category" else "numbers"
