"""The best bags and the best swaps: methods that `LatentOWA` and `NormalizedLinear` share."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ltacore.bags import best, role_search
from ltacore.bags.container import as_bags
from ltacore.bags.fit import BagFit
from ltacore.bags.leaderboard import LeaderboardModel
from ltacore.bags.prediction import NewBags
from ltacore.bags.proposals import fingerprints
from ltacore.bags.search import Constraints, drawn_outcomes
from ltacore.bags.seats import RoleBag, as_role_bag, seats_of
from ltacore.core.posterior import interval_frame
from ltacore.errors import InputError


def best_bags(
    self: LeaderboardModel,
    sizes: Iterable[int],
    include: Iterable[Any] = (),
    exclude: Iterable[Any] = (),
    lowest: bool | None = None,
    level: float = 0.9,
    *,
    costs: Mapping[Any, float] | pd.Series | None = None,
    budget: float | None = None,
) -> pd.DataFrame:
    """For each size, the best bag of distinct members, in the average context.

    Columns: size, members, prediction, low and high (of the expected outcome, if there are intervals), note, and
    with `costs` by name the bag's cost. A size that the `budget` cannot pay for has no row. `lowest` asks for the
    lowest outcome or the highest, whichever way is better.

    If any of them is among the training rows, `measured` has its mean outcome there, and `times` counts those rows.

    A model with roles gives one bag, whatever the `sizes`. It fills each role once, and a column lists the `roles`.
    """
    fit, lowest = self.state, self.lower_is_better if lowest is None else lowest
    if role_index := fit.role_index:
        if costs is not None or budget is not None:
            raise InputError("The best bag of a model with roles takes no costs or budget.")
        assigned = role_search.best_assignment(
            fit, lambda bags: in_average_context(fit, bags).predictions(), include, exclude, lowest
        )
        return with_measured(self, described(fit, [assigned], level)).assign(roles=[role_index.roles])
    constraints = Constraints.of(fit.index, sizes, include, exclude, costs, budget)
    search = best.Search(fit, lowest)
    found = search.best_bags(constraints)
    table = with_measured(self, described(fit, list(map(search.named, found)), level))
    return table if costs is None else table.assign(cost=list(map(constraints.cost, found)))


def swaps(
    self: LeaderboardModel,
    bag: Iterable[Any],
    exclude: Iterable[Any] = (),
    lowest: bool | None = None,
    level: float = 0.9,
) -> pd.DataFrame:
    """What is gained by swapping one member for the best newcomer in its place, best swap first.

    In a mapping, the newcomer takes the member's whole amount. Of a large bag, the 60 most promising swaps are
    listed. Columns: out, in, gain (the change in the prediction), and its low and high if there are intervals.
    """
    fit, lowest, names = self.state, self.lower_is_better if lowest is None else lowest, self.state.index
    held: Any = as_role_bag(bag) or (dict(bag) if isinstance(bag, Mapping) else list(bag))
    members = list(dict.fromkeys(held))
    amounts = np.array([held[name] if isinstance(held, dict) else 1 for name in members])
    (before,) = in_average_context(fit, [held]).predictions()
    outside = np.flatnonzero(~names.isin([*members, *exclude]))
    if fit.role_index and isinstance(held, RoleBag):
        tried: Any = role_search.newcomers(fit, held, outside, lowest)
    else:
        tried = best.Search(fit, lowest).swaps(names.get_indexer(members), amounts, outside)
    table = pd.DataFrame([(members[place], names[new]) for place, new in tried], columns=["out", "in"])

    def swapped(rows: pd.DataFrame) -> NewBags:
        return in_average_context(fit, [held, *map(partial(best.swapped, held), rows["out"], rows["in"])])

    table["gain"] = swapped(table).predictions()[1:] - before
    table = table.sort_values("gain", ascending=lowest, kind="stable").drop_duplicates("out", ignore_index=True)
    if not self.has_intervals_:
        return table
    drawn = drawn_outcomes(swapped(table), fit.posterior, guess=True)
    return table.join(interval_frame(drawn[:, 1:] - drawn[:, :1], level))


def described(fit: BagFit, bags: list[Any], level: float) -> pd.DataFrame:
    """The table in which a search hands back its bags."""
    table, new = pd.DataFrame({"size": list(map(len, bags)), "members": bags}), in_average_context(fit, bags)
    return table.join(new.expectations(level)).assign(note=new.flags())


def with_measured(model: LeaderboardModel, table: pd.DataFrame) -> pd.DataFrame:
    """With what the training rows say of these bags, if the model holds its rows and any of the bags is among them."""
    if (rows := model.training) is None:
        return table
    known, found = fingerprints(model.state, rows.bags), []
    for bag, mark in zip(table["members"], fingerprints(model.state, as_bags(table["members"])), strict=True):
        same = np.flatnonzero(known == mark)
        if rows.bags.seats:
            same = same[[set(seats_of(rows.bags[row])) == set(seats_of(bag)) for row in same.tolist()]]
        found.append((np.average(rows.y[same], weights=rows.weights[same]) if len(same) else np.nan, len(same)))
    measured = pd.DataFrame(found, columns=["measured", "times"])
    return table.join(measured) if measured["times"].any() else table


def in_average_context(fit: BagFit, bags: Any) -> NewBags:
    return NewBags(fit, as_bags(bags))
