"""What the models that learn a score for each name can do besides."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ltacore.bags import best, prediction
from ltacore.bags.container import as_bags
from ltacore.bags.leaderboard import LeaderboardModel
from ltacore.bags.prediction import NewBags
from ltacore.core.posterior import interval_frame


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
    ) -> pd.DataFrame:
        """For each size, the best bag of distinct members, in the average context.

        Columns: size, members, prediction, low and high (of the expected outcome, if there are intervals), note.
        `lowest` asks for the lowest outcome or the highest, whichever way is better.
        """
        found = best.best_bags(
            self._latent_scores,
            lambda bags: self._predict(self._in_average_context(bags)),
            sizes,
            include,
            exclude,
            self.lower_is_better if lowest is None else lowest,
        )
        new = self._in_average_context(found)
        table = pd.DataFrame({"size": list(map(len, found)), "members": found, "prediction": self._predict(new)})
        if self.has_intervals_:
            table = table.join(prediction.prediction_intervals(new, self._draws, level, noise=False))
        return table.assign(note=self._flags(new))

    def swaps(
        self, bag: Iterable[Any], exclude: Iterable[Any] = (), lowest: bool | None = None, level: float = 0.9
    ) -> pd.DataFrame:
        """What is gained by swapping one member for the best one outside the bag, best swap first.

        In a mapping, the newcomer takes the member's whole amount. Columns: out, in, gain (the change in the
        prediction), and its low and high if there are intervals.
        """
        lowest = self.lower_is_better if lowest is None else lowest
        held: Any = dict(bag) if isinstance(bag, Mapping) else list(bag)
        pairs = best.swaps(self._latent_scores, held, exclude, lowest)
        new = self._in_average_context([held, *(best.swapped(held, *pair) for pair in pairs)])
        values = self._predict(new)
        table = pd.DataFrame(pairs, columns=["out", "in"]).assign(gain=values[1:] - values[0])
        if self.has_intervals_:
            drawn = np.array([new.expected(*draw) for draw in new.etas(self._draws, guess=True)])
            table = table.join(interval_frame(drawn[:, 1:] - drawn[:, :1], level))
        return table.sort_values("gain", ascending=lowest, ignore_index=True)

    def _in_average_context(self, bags: Any) -> NewBags:
        return NewBags(self._fitted, as_bags(bags))
