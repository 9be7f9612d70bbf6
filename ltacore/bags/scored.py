"""What the models that learn a score for each name can do besides."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ltacore.bags import best, prediction, role_search
from ltacore.bags.container import as_bags
from ltacore.bags.leaderboard import LeaderboardModel
from ltacore.bags.prediction import NewBags
from ltacore.bags.search import Constraints, drawn_outcomes
from ltacore.bags.seats import RoleBag, as_role_bag
from ltacore.core.posterior import interval_frame
from ltacore.errors import InputError


class ScoredModel(LeaderboardModel):
    kind = "bags"

    def property_effects(self, level: float = 0.9) -> dict[str, pd.DataFrame]:
        """For each property, how far each `value` moves a score from the average: `effect`, and `low` and `high`."""
        return self._effects(self._fitted.properties, "effects", level)

    def best_bags(
        self,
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

        A model with roles gives one bag, whatever the `sizes`. It fills each role once, and a column lists the `roles`.
        """
        if role_index := self._fitted.role_index:
            if costs is not None or budget is not None:
                raise InputError("The best bag of a model with roles takes no costs or budget.")
            assigned = role_search.best_assignment(
                self._fitted,
                lambda bags: self._predict(self._in_average_context(bags)),
                include,
                exclude,
                self._seeks_lowest(lowest),
            )
            return self._described([assigned], level).assign(roles=[role_index.roles])
        constraints = Constraints.of(self._names, sizes, include, exclude, costs, budget)
        search = best.Search(self._fitted, self._seeks_lowest(lowest))
        found = search.best_bags(constraints)
        table = self._described(list(map(search.named, found)), level)
        return table if costs is None else table.assign(cost=list(map(constraints.cost, found)))

    def swaps(
        self, bag: Iterable[Any], exclude: Iterable[Any] = (), lowest: bool | None = None, level: float = 0.9
    ) -> pd.DataFrame:
        """What is gained by swapping one member for the best newcomer in its place, best swap first.

        In a mapping, the newcomer takes the member's whole amount. Of a large bag, the 60 most promising swaps are
        listed. Columns: out, in, gain (the change in the prediction), and its low and high if there are intervals.
        """
        lowest, names = self._seeks_lowest(lowest), self._names
        held: Any = as_role_bag(bag) or (dict(bag) if isinstance(bag, Mapping) else list(bag))
        members = list(dict.fromkeys(held))
        amounts = np.array([held[name] if isinstance(held, dict) else 1 for name in members])
        (before,) = self._predict(self._in_average_context([held]))
        outside = np.flatnonzero(~names.isin([*members, *exclude]))
        if self._fitted.role_index and isinstance(held, RoleBag):
            tried: Any = role_search.newcomers(self._fitted, held, outside, lowest)
        else:
            tried = best.Search(self._fitted, lowest).swaps(names.get_indexer(members), amounts, outside)
        table = pd.DataFrame([(members[place], names[new]) for place, new in tried], columns=["out", "in"])

        def swapped(rows: pd.DataFrame) -> NewBags:
            return self._in_average_context([held, *map(partial(best.swapped, held), rows["out"], rows["in"])])

        table["gain"] = self._predict(swapped(table))[1:] - before
        table = table.sort_values("gain", ascending=lowest, kind="stable").drop_duplicates("out", ignore_index=True)
        if not self.has_intervals_:
            return table
        drawn = drawn_outcomes(swapped(table), self._draws, guess=True)
        return table.join(interval_frame(drawn[:, 1:] - drawn[:, :1], level))

    def _seeks_lowest(self, lowest: bool | None) -> bool:
        return self.lower_is_better if lowest is None else lowest

    def _described(self, bags: list[Any], level: float) -> pd.DataFrame:
        """The table in which a search hands back its bags."""
        table = pd.DataFrame({"size": list(map(len, bags)), "members": bags})
        return table.join(self._expectations(bags, level)).assign(note=self._flags(self._in_average_context(bags)))

    def _expectations(self, bags: Any, level: float) -> pd.DataFrame:
        new = self._in_average_context(bags)
        table = pd.DataFrame({"prediction": self._predict(new)})
        return (
            table.join(prediction.prediction_intervals(new, self._draws, level, False))
            if self.has_intervals_
            else table
        )

    def _in_average_context(self, bags: Any) -> NewBags:
        return NewBags(self._fitted, as_bags(bags))
