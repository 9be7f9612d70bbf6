"""Each name's score and rank, for the models that learn them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ltacore import checks
from ltacore.bags import pins
from ltacore.bags.container import name_texts
from ltacore.bags.model import BagModel
from ltacore.bags.training import Training
from ltacore.core.new_rows import outcomes_at
from ltacore.core.posterior import Posterior, interval_frame
from ltacore.core.summaries import effect_tables, summary
from ltacore.errors import InputError


class LeaderboardModel(BagModel):
    """A name that the model has never met counts as a typical member."""

    _rows_are = "bags"
    # Arguments of the estimators that take pins.
    pinned_scores: Mapping[Any, float] | None = None
    pinned_weights: Sequence[float] | str | None = None
    _training: Training | None = None

    @property
    def training(self) -> Training | None:
        """The rows behind a fit that keeps them. A model file does not."""
        return self._training

    @property
    def scores_(self) -> pd.Series:
        """Each member's score: the outcome of a bag of typical size that holds only its equals."""
        return pd.Series(self._drawn_scores(self.state.estimate).mean(axis=0), self.state.index, name="score")

    @property
    def counts_(self) -> pd.Series:
        """The number of training bags that held each member."""
        return pd.Series(self.state.counts.astype(int), self.state.index, name=self._rows_are)

    @property
    def ranked_(self) -> pd.Series:
        """Whether each member is in the running for being best. The others are ranked below all who are."""
        return pd.Series(True, self.state.index, name="ranked")

    @property
    def pins_(self) -> list[str]:
        return pins.phrases(self.pinned_scores, self.pinned_weights)

    @property
    def pinned_members(self) -> pd.Index:
        """Those whose scores were set by hand."""
        pinned, names = pins.checked_scores(self.pinned_scores), self.state.index
        return names[name_texts(names).isin([] if pinned is None else pinned.index)]

    def score_intervals(self, level: float = 0.9) -> pd.DataFrame:
        return interval_frame(self._drawn_scores(self.state.posterior), level, self.state.index)

    def rank_intervals(self, level: float = 0.9) -> pd.DataFrame:
        """By name, best first: the `rank` from 1, its `low` and `high`, and `chance_best`, the chance of rank 1."""
        drawn, ranked = self.merit(self.state.posterior["scores"]), self.ranked_.to_numpy()
        drawn = drawn - ~ranked * (np.ptp(drawn) + 1)
        ranks = (-drawn).argsort(axis=1).argsort(axis=1) + 1
        tails = checks.tails(level)
        low, high = np.quantile(ranks, tails[0], 0, method="lower"), np.quantile(ranks, tails[1], 0, method="higher")
        on_top = drawn == drawn.max(axis=1, keepdims=True)  # scores on a bound tie, and share the chance
        order = np.lexsort((-drawn.mean(axis=0), -self.merit(self.scores_.to_numpy()), ~ranked))
        rank = order.argsort() + 1
        table = {"rank": rank, "low": np.minimum(low, rank), "high": np.maximum(high, rank)}
        chance = (on_top / on_top.sum(axis=1, keepdims=True)).mean(axis=0)
        return pd.DataFrame(table | {"chance_best": chance}, self.state.index).iloc[order]

    @property
    def role_importance_(self) -> pd.Series:
        """Each role's share of a bag that has one member in each. Empty without roles."""
        fit = self.state
        return pd.Series(fit.role_importance(fit.estimate).mean(axis=0), fit.role_names, name="importance")

    def role_intervals(self, level: float = 0.9) -> pd.DataFrame:
        return interval_frame(self.state.role_importance(self.state.posterior), level, self.state.role_names)

    def effects_in_roles(self, level: float = 0.9) -> pd.DataFrame:
        """For each `name` in each `role` that it has held, the `effect` on its score, with `low` and `high`."""
        fit = self.state
        if fit.role_index is None or "role effects" not in fit.estimate:
            raise InputError(
                "This model has no effects of members in roles. Fit bags with roles, and role_effects=True."
            )
        members, roles = np.divmod(fit.role_index.pairs, len(fit.role_index.roles))

        def moves(draws: Posterior) -> np.ndarray:
            plain = draws["scores"][:, members]
            seated, alone = (
                Posterior(draws.blocks | {"scores": each}) for each in (plain + draws["role effects"], plain)
            )
            return self._drawn_scores(seated) - self._drawn_scores(alone)

        table = pd.DataFrame({"name": self.state.index[members], "role": self.state.role_names[roles]})
        return table.join(summary(fit, "effect", moves, level))

    def property_effects(self, level: float = 0.9) -> dict[str, pd.DataFrame]:
        """For each property, how far each `value` moves a score from the average: `effect`, and `low` and `high`."""
        return effect_tables(self.state, self.state.properties, "effects", level)

    def _drawn_scores(self, draws: Posterior) -> np.ndarray:
        return outcomes_at(self.state, draws, draws["scores"])

    def merit(self, scores: np.ndarray) -> np.ndarray:
        """Turned so that more is better."""
        return -scores if self.lower_is_better else scores

    def _summaries(self) -> dict[str, pd.DataFrame]:
        scores = pd.DataFrame({"score": self.scores_, self._rows_are: self.counts_})
        if self.has_intervals_:
            scores = scores.join(self.score_intervals(0.9).add_prefix("90% "))
        ranked = scores.sort_values("score", ascending=self.lower_is_better).rename_axis("constituent").reset_index()
        roles = {"Roles (summary)": self.role_importance_.reset_index()} if self.state.role_index else {}
        return {"Scores (summary)": ranked, **roles, **super()._summaries()}
