"""A table of bags, matches or contests without its outcomes, and the same with fewer or more rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ltacore import checks
from ltacore.bags.container import Bags, as_bags
from ltacore.core.covariates import checked_context
from ltacore.core.outcomes import group_codes
from ltacore.errors import InputError
from ltacore.matches.container import Lineups, Matches, as_matches
from ltacore.matches.contests import Contests, Places, matches_or_contests, standings

_MOST_DEALS = 60  # of a seat that keeps getting a member who is in its row already


@dataclass(frozen=True)
class Schedule:
    """For contests, `context` and `places` have a row for each side. Places show how many tie or go unplaced."""

    X: Bags | Matches | Contests
    weights: np.ndarray
    context: pd.DataFrame | None = None
    groups: np.ndarray | None = None
    time: np.ndarray | None = None
    places: np.ndarray | None = None

    @classmethod
    def of(
        cls, kind: str, X: Any, y: Any, places: Any, sample_weight: Any, context: Any, groups: Any, time: Any
    ) -> "Schedule":
        """From the arguments of `fit`, for an estimator of this `kind`. Rows without weight are left out."""
        if kind == "matches":
            X, y = matches_or_contests(X, y, places, context)
        X = X if isinstance(X, Contests) else as_matches(X) if kind == "matches" else as_bags(X)
        if time is not None and np.shape(time) != (len(X),):
            raise InputError(f"There must be one time for each of the {len(X):,} rows.")
        order = standings(X, y) * (1 if isinstance(y, Places) else -1) if isinstance(X, Contests) else None
        table = None if context is None else checked_context(context, len(X if order is None else order))
        kept, weights = checks.weighted_rows(sample_weight, len(X))
        when = None if time is None else np.asarray(time)
        return replace(
            cls(X, np.ones(len(X)), table, group_codes(groups, len(X)), when, order).take(kept), weights=weights
        )

    def __len__(self) -> int:
        return len(self.X)

    def take(self, rows: np.ndarray) -> "Schedule":
        sides = self.X.sides_of(rows) if isinstance(self.X, Contests) else rows
        return Schedule(
            self.X.take(rows),
            self.weights[rows],
            None if self.context is None else self.context.take(sides).reset_index(drop=True),
            None if self.groups is None else self.groups[rows],
            None if self.time is None else self.time[rows],
            None if self.places is None else self.places[sides],
        )

    def resized(self, count: int, rng: np.random.Generator) -> "Schedule":
        """Some of the rows; or all of them, and further ones of the same shapes in which the members are dealt anew."""
        if count <= len(self):
            return self.take(np.sort(rng.choice(len(self), count, replace=False)))
        longer = self.take(np.r_[np.arange(len(self)), rng.integers(len(self), size=count - len(self))])
        X = longer.X
        if isinstance(X, Lineups):
            return replace(longer, X=replace(X, sides=_dealt(X.sides, X.owners, len(self), rng)))
        return replace(longer, X=_dealt(X, np.arange(count), len(self), rng))

    def for_fit(self) -> dict[str, Any]:
        """What `fit` takes besides X and the outcomes."""
        given = {"sample_weight": self.weights, "context": self.context, "groups": self.groups, "time": self.time}
        return {name: values for name, values in given.items() if values is not None}


def _dealt(bags: Bags, row_of_bag: np.ndarray, first: int, rng: np.random.Generator) -> Bags:
    """From the row `first` on, each seat goes to the holder of a random seat of the same role.

    So members are as common as before. A row in which some member keeps coming twice stays as it was.
    """
    entries = bags.seats.entries if bags.seats else np.arange(len(bags.members))
    roles = bags.seats.amounts.indices if bags.seats else np.zeros(len(entries), int)
    rows, holders = row_of_bag[bags.owners[entries]], bags.members[entries]
    by_role, counts = holders[roles.argsort(kind="stable")], np.bincount(roles)
    starts, members, open_seats = counts.cumsum() - counts, holders.copy(), rows >= first
    for _ in range(_MOST_DEALS):
        members[open_seats] = by_role[starts[roles[open_seats]] + rng.integers(counts[roles[open_seats]])]
        open_seats = pd.Index(rows * len(bags.names) + members).duplicated() & (rows >= first)
    members = np.where(np.isin(rows, rows[open_seats]), holders, members)
    amounts, named = (bags.seats.amounts.data, bags.seats.roles[roles]) if bags.seats else (bags.amounts, None)
    return Bags.from_entries(bags.owners[entries], bags.names[members], amounts, len(bags), named)
