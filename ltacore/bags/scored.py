"""What the models that learn a score for each name can do besides."""

import zlib
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from ltacore import checks, limits
from ltacore.bags import best
from ltacore.bags.container import Bags, as_bags
from ltacore.bags.fit import Draws
from ltacore.bags.model import BagModel, interval_frame
from ltacore.errors import listing


class ScoredModel(BagModel):
    """A name that the model has never met counts as a typical member."""

    kind = "bags"

    @property
    def scores_(self) -> pd.Series:
        """Each member's score: the outcome of a bag of typical size that holds only its equals."""
        return pd.Series(self._fitted.estimate.scores.mean(axis=0), self._names, name="score")

    @property
    def counts_(self) -> pd.Series:
        """The number of training bags that held each member."""
        return pd.Series(self._fitted.counts.astype(int), self._names, name="bags")

    def score_intervals(self, level: float = 0.9) -> pd.DataFrame:
        return interval_frame(self._draws.scores, level, self._names)

    def property_effects(self, level: float = 0.9) -> dict[str, pd.DataFrame]:
        """For each property, how far each `value` moves a score from the average: `effect`, and `low` and `high`."""
        fit, tables, first = self._fitted, {}, 0
        for each in fit.properties:
            grid, own = each.grid(), slice(first, first + len(each.centre))
            columns, first = each.columns(grid), own.stop
            table = pd.DataFrame({"value": grid, "effect": columns @ fit.estimate.effects[:, own].mean(axis=0)})
            tables[each.name] = (
                table.join(interval_frame(fit.draws.effects[:, own] @ columns.T, level)) if fit.draws else table
            )
        return tables

    def best_bags(
        self,
        sizes: Iterable[int],
        include: Iterable[Any] = (),
        exclude: Iterable[Any] = (),
        lowest: bool = False,
        level: float = 0.9,
    ) -> pd.DataFrame:
        """For each size, the bag of distinct members with the highest expected outcome, or with the lowest.

        Columns: size, members, prediction, low and high (of the expected outcome, if there are intervals), note.
        """
        found = best.best_bags(self.scores_, self._predict_quietly, sizes, include, exclude, lowest)
        table = pd.DataFrame({"size": list(map(len, found)), "members": found})
        table["prediction"] = self._predict_quietly(found)
        if self.has_intervals_:
            table = table.join(self.predict_intervals(found, level, noise=False))
        return table.assign(note=self.flags(found))

    def swaps(
        self, bag: Iterable[Any], exclude: Iterable[Any] = (), lowest: bool = False, level: float = 0.9
    ) -> pd.DataFrame:
        """What is gained by swapping one member for the best one outside the bag, best swap first.

        Columns: out, in, gain (the change in the prediction), and its low and high if there are intervals.
        """
        members = list(bag)
        pairs = best.swaps(self.scores_, members, exclude, lowest)
        bags = as_bags([members, *(best.swapped(members, *pair) for pair in pairs)])
        values = self._predict(bags)
        table = pd.DataFrame(pairs, columns=["out", "in"]).assign(gain=values[1:] - values[0])
        if self.has_intervals_:
            drawn = np.array(list(self._values(bags, self._draws, guess_unseen=True)))
            table = table.join(interval_frame(drawn[:, 1:] - drawn[:, :1], level))
        return table.sort_values("gain", ascending=lowest, ignore_index=True)

    @property
    def _names(self) -> pd.Index:
        return pd.Index(self._fitted.names, name="name")

    def _positions(self, names: pd.Index) -> np.ndarray:
        """Where these names stand among the model's, or −1. The number 7 and the text "7" are one name."""
        known = self._names
        if not (pd.api.types.is_numeric_dtype(known) and pd.api.types.is_numeric_dtype(names)):
            known, names = known.astype(str), names.astype(str)
        return known.get_indexer(names)

    def _scores(self, names: pd.Index, draws: Draws, guess_unseen: bool = False) -> Iterator[np.ndarray]:
        positions = self._positions(names)
        unseen = np.flatnonzero(positions < 0)
        # Guesses are tied to the name, so that a bag's interval does not depend on the other bags in the call.
        guesses = np.random.default_rng(0).standard_normal(4099) * guess_unseen
        first = np.array([zlib.crc32(ascii(name).encode()) for name in names[unseen]], dtype=np.int64)
        for row in range(len(draws)):
            scores = draws.scores[row].take(positions)
            scores[unseen] = draws.typical[row] + draws.spread[row] * guesses[(first + row) % len(guesses)]
            yield scores

    def _member_flags(self, bags: Bags) -> list[str]:
        notes = super()._member_flags(bags)
        positions = self._positions(bags.names)
        kinds = {
            "unseen": positions < 0,
            "known only by properties": (positions >= 0) & (self._fitted.counts[positions] == 0),
        }
        names = bags.names.to_numpy()
        for kind, chosen in kinds.items():
            for bag in np.unique(bags.owners[chosen[bags.members]]):
                members = bags.members[bags.starts[bag] : bags.starts[bag + 1]]
                notes[bag] = "; ".join(
                    filter(None, [notes[bag], f"{kind}: {listing(names[members[chosen[members]]])}"])
                )
        return notes

    def _caveats(self, bags: Bags) -> Iterator[str]:
        if len(unseen := bags.names[self._positions(bags.names) < 0]):
            yield f"Not in the training data, so counted as a typical member: {listing(unseen)}."
        yield from super()._caveats(bags)


def training_bags(X: Any, y: Any, sample_weight: Any, named: bool = True) -> tuple[Bags, np.ndarray, np.ndarray]:
    """The bags that count, their outcomes and their weights. Given scores, which are not names, have no limit."""
    bags = as_bags(X)
    kept, outcomes, weights = checks.training_rows(y, sample_weight, len(bags))
    if len(kept) < len(bags):
        bags = bags.take(kept)
    if named:
        limits.refuse_above(len(bags.names), limits.CONSTITUENTS, "constituents")
    return bags, outcomes, weights
