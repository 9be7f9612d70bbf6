"""Each name's score and rank, for the models that learn them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import softmax

from ltacore import checks
from ltacore.bags import prediction
from ltacore.bags.model import BagModel
from ltacore.bags.prediction import NewBags
from ltacore.core.posterior import Posterior, interval_frame
from ltacore.errors import InputError, listing


class LeaderboardModel(BagModel):
    """A name that the model has never met counts as a typical member."""

    _rows_are = "bags"
    _stranger = "a typical member"

    @property
    def scores_(self) -> pd.Series:
        """Each member's score: the outcome of a bag of typical size that holds only its equals."""
        return pd.Series(self._drawn_scores(self._fitted.estimate).mean(axis=0), self._names, name="score")

    @property
    def counts_(self) -> pd.Series:
        """The number of training bags that held each member."""
        return pd.Series(self._fitted.counts.astype(int), self._names, name=self._rows_are)

    def score_intervals(self, level: float = 0.9) -> pd.DataFrame:
        return interval_frame(self._drawn_scores(self._draws), level, self._names)

    def rank_intervals(self, level: float = 0.9) -> pd.DataFrame:
        """By name, best first: the `rank` from 1, its `low` and `high`, and `chance_best`, the chance of rank 1."""
        drawn = self._merit(self._draws["scores"])
        ranks = (-drawn).argsort(axis=1).argsort(axis=1) + 1
        tails = checks.tails(level)
        low, high = np.quantile(ranks, tails[0], 0, method="lower"), np.quantile(ranks, tails[1], 0, method="higher")
        on_top = drawn == drawn.max(axis=1, keepdims=True)  # scores on a bound tie, and share the chance
        order = np.lexsort((-drawn.mean(axis=0), -self._merit(self.scores_.to_numpy())))
        rank = order.argsort() + 1
        table = {"rank": rank, "low": np.minimum(low, rank), "high": np.maximum(high, rank)}
        chance = (on_top / on_top.sum(axis=1, keepdims=True)).mean(axis=0)
        return pd.DataFrame(table | {"chance_best": chance}, self._names).iloc[order]

    @property
    def role_importance_(self) -> pd.Series:
        """Each role's share of a bag that has one member in each. Empty without roles."""
        return pd.Series(
            self._drawn_importance(self._fitted.estimate).mean(axis=0), self._role_names, name="importance"
        )

    def role_intervals(self, level: float = 0.9) -> pd.DataFrame:
        return interval_frame(self._drawn_importance(self._draws), level, self._role_names)

    def effects_in_roles(self, level: float = 0.9) -> pd.DataFrame:
        """For each `name` in each `role` that it has held, the `effect` on its score, with `low` and `high`."""
        fit = self._fitted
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

        table = pd.DataFrame({"name": self._names[members], "role": self._role_names[roles]})
        table["effect"] = moves(fit.estimate).mean(axis=0)
        return table.join(interval_frame(moves(fit.draws), level)) if fit.draws else table

    @property
    def _role_names(self) -> pd.Index:
        return pd.Index(self._fitted.role_index.roles if self._fitted.role_index else [], name="role")

    def _drawn_importance(self, draws: Posterior) -> np.ndarray:
        return softmax(draws["roles"], axis=1) if "roles" in draws else np.empty((len(draws), 0))

    def _oddities(self, new: NewBags) -> Iterator[tuple[np.ndarray, str, str]]:
        yield from super()._oddities(new)
        caveat = f"In # of these {self._rows_are}, a member has none of the roles {listing(self._role_names)}"
        yield new.lacks_roles, "a role is missing or unseen", f"{caveat}, and so gets a middling importance."

    @property
    def _names(self) -> pd.Index:
        return pd.Index(self._fitted.names, name="name")

    @property
    def _latent_scores(self) -> pd.Series:
        """On the scale of η, where members beyond a ceiling still differ."""
        return pd.Series(self._fitted.estimate.mean("scores"), self._names)

    def _drawn_scores(self, draws: Posterior) -> np.ndarray:
        return prediction.outcomes_at(self._fitted, draws, draws["scores"])

    def _merit(self, scores: np.ndarray) -> np.ndarray:
        return -scores if self.lower_is_better else scores

    def _member_flags(self, new: NewBags) -> list[str]:
        notes, bags, positions = super()._member_flags(new), new.bags, new.positions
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

    def _caveats(self, new: NewBags) -> Iterator[str]:
        if len(unseen := new.bags.names[new.positions < 0]):
            yield f"Not in the training data, so counted as {self._stranger}: {listing(unseen)}."
        yield from super()._caveats(new)

    def _summaries(self) -> dict[str, pd.DataFrame]:
        scores = pd.DataFrame({"score": self.scores_, self._rows_are: self.counts_})
        if self.has_intervals_:
            scores = scores.join(self.score_intervals(0.9).add_prefix("90% "))
        ranked = scores.sort_values("score", ascending=self.lower_is_better).rename_axis("constituent").reset_index()
        roles = {"Roles (summary)": self.role_importance_.reset_index()} if self._fitted.role_index else {}
        return {"Scores (summary)": ranked, **roles, **super()._summaries()}
