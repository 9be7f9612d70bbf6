"""What a fitted match model shows and predicts."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtri
from sklearn.metrics import r2_score
from sklearn.utils.metaestimators import available_if

from ltacore import checks
from ltacore.bags import prediction as of_bags
from ltacore.bags.container import name_texts
from ltacore.bags.leaderboard import LeaderboardModel
from ltacore.core.covariates import checked_context
from ltacore.core.posterior import Posterior, interval_frame
from ltacore.errors import InputError, listing
from ltacore.matches import lineups, prediction, schema
from ltacore.matches.breakdown import breakdown
from ltacore.matches.container import as_matches
from ltacore.matches.fit import MatchFit
from ltacore.matches.prediction import NewMatches
from ltacore.matches.timeline import moments
from ltacore.matches.training import match_results


class MatchModel(LeaderboardModel):
    """A side is a list of names, or a mapping from name to minutes played. Results are those of the first side.

    `time` is one date or number, or one for each match. Without it, matches are played with the present scores.
    A name that the model has never met counts as a newcomer, whose score is uncertain.
    """

    kind = "matches"
    _schema = schema
    _rows_are = "matches"
    _stranger = "a newcomer"

    @property
    def _fitted(self) -> MatchFit:
        return cast(MatchFit, super()._fitted)

    @property
    def scores_(self) -> pd.Series:
        """Each member's present score: the log-odds, or the margin, of a side of its equals against an average one."""
        return super().scores_

    @property
    def advantage_(self) -> float:
        """The first side's advantage, in the scores' units."""
        return self._fitted.response.unit * self._fitted.estimate.mean("advantage").item()

    @property
    def drift_(self) -> float:
        """The standard deviation of a score's change from the first period to the last. 0 without a time."""
        return float(self._fitted.settings["drift"])

    def match_effects(self, level: float = 0.9) -> pd.DataFrame:
        """Those of these that the model has, in the scores' units: `value`, and `low` and `high`.

        advantage: the first side's. extra member: what one more average member is worth to a side of the usual size.
        drift: as `drift_`. newcomer: the score that is expected of one.
        """
        fit = self._fitted
        estimates = drawn_effects(fit, fit.estimate)
        table = pd.DataFrame({"value": estimates.mean()}).rename_axis("effect")
        if fit.draws is None or table.empty:
            return table
        return table.join(interval_frame(drawn_effects(fit, fit.draws).to_numpy(), level, table.index))

    def score_history(self, names: Any = None, level: float = 0.9) -> pd.DataFrame:
        """Scores over time, from each member's first period to the last one in which the member played.

        Columns: name, time, score, low and high (if there are intervals), and the member's matches in the period.
        """
        fit = self._fitted
        if (history := fit.history) is None:
            raise InputError("This model has no history. Fit it with a time for each match.")
        wanted = self._names if names is None else pd.Index([names] if np.ndim(names) == 0 else list(names))
        members = name_texts(self._names).get_indexer(name_texts(wanted))
        if (members < 0).any():
            raise InputError(f"The model does not know {listing(wanted[members < 0])}.")
        played = history.counts[:, members].T > 0
        chosen, period = np.nonzero((played.cumsum(axis=1) > 0) & (played[:, ::-1].cumsum(axis=1)[:, ::-1] > 0))
        cells, unit = (period, members[chosen]), fit.response.unit
        table = pd.DataFrame(
            {"name": self._names[cells[1]], "time": history.periods.shown(history.periods.centres[period])}
        )
        table["score"] = unit * history.scores[cells]
        if fit.draws:
            reach = ndtri(checks.tails(level)[1]) * unit * history.deviations[cells]
            table = table.assign(low=table["score"] - reach, high=table["score"] + reach)
        return table.assign(matches=history.counts[cells].astype(int))

    def predict(self, X: Any, time: Any = None, *, context: pd.DataFrame | None = None) -> np.ndarray:
        """The first side's expected result: its chance of winning, with a draw as half a win, or its margin."""
        return self._predict(self._rows_with_warnings(X, context, time=time))

    @available_if(lambda model: not model.__sklearn_is_fitted__() or model.outcome_ != "number")
    def predict_proba(self, X: Any, time: Any = None, *, context: pd.DataFrame | None = None) -> np.ndarray:
        """The probability of each of `classes_`, from a loss to a win: one row a match."""
        return self._chances(self._rows_with_warnings(X, context, time=time))

    def win_chances(self, X: Any, time: Any = None, *, context: pd.DataFrame | None = None) -> pd.DataFrame:
        """The first side's chances to `win`, to `draw` and of a `loss`, whatever the kind of outcome."""
        return prediction.win_chances(self._rows_with_warnings(X, context, time=time))

    def predict_intervals(
        self, X: Any, level: float = 0.9, noise: bool = True, *, time: Any = None, context: pd.DataFrame | None = None
    ) -> pd.DataFrame:
        """Where each match's margin should fall. For who wins, or with `noise=False`, where its expectation lies."""
        noise = noise and self.outcome_ == "number"
        return of_bags.prediction_intervals(self._rows(X, context, time), self._draws, level, noise)

    def score(
        self, X: Any, y: Any, sample_weight: ArrayLike | None = None, *, context: pd.DataFrame | None = None
    ) -> float:
        """R² of the expected results."""
        predicted = self.predict(X, context=context)
        results = match_results(y, len(predicted), "auto" if self.outcome_ == "number" else "ordered")[0]
        return r2_score(results, predicted, sample_weight=sample_weight)

    def contributions(self, bag: Any, *, time: Any = None, context: Any = None) -> pd.DataFrame:
        """One match, as (first, second), in parts that add up to its prediction: the baseline of an even match, the
        advantage, each member, the sides' sizes, and the context, which is one row or a mapping.
        """
        one_row = context if context is None or isinstance(context, pd.DataFrame) else pd.DataFrame([dict(context)])
        return breakdown(self._rows([bag], one_row, time))

    def flags(self, X: Any, *, time: Any = None, context: pd.DataFrame | None = None) -> list[str]:
        """For each match, what makes its prediction less certain. Empty where nothing does."""
        return self._flags(self._rows(X, context, time))

    def best_lineups(
        self, opponent: Any, sizes: Any = None, include: Any = (), exclude: Any = (), level: float = 0.9
    ) -> pd.DataFrame:
        """For each size, by default the opponent's, the best side against it, with no advantage for either.

        Columns: size, members, prediction, low and high (of that, if there are intervals), win, draw, loss, note.
        A model with roles gives one side, which fills each role once, and a column lists the `roles`.
        """
        found = lineups.best_lineups(self._fitted, opponent, sizes, include, exclude)
        table = pd.DataFrame({"size": list(map(len, found)), "members": found})
        table = table.assign(roles=[self._role_names.tolist()]) if self._fitted.role_index else table
        return table.join(self._on_neutral_ground([(members, opponent) for members in found], level))

    def fair_sides(
        self, players: Any, together: Any = (), apart: Any = (), n: int = 5, level: float = 0.9
    ) -> pd.DataFrame:
        """The `n` most even splits of the players into two sides whose sizes differ by one at most, fairest first.

        `together` lists groups that must share a side, and `apart` pairs that must not. Neither side has an advantage.
        Columns: first, second, and then as in `best_lineups`.
        """
        found = lineups.fair_sides(self._fitted, players, together, apart, checks.whole_number(n, "n", 1, 100))
        return pd.DataFrame(found, columns=["first", "second"]).join(self._on_neutral_ground(found, level))

    def _on_neutral_ground(self, matches: Any, level: float) -> pd.DataFrame:
        new = NewMatches.of(self._fitted, as_matches(matches), neutral=True)
        table = pd.DataFrame({"prediction": self._predict(new)})
        if self.has_intervals_:
            table = table.join(of_bags.prediction_intervals(new, self._draws, level, noise=False))
        return table.join(prediction.win_chances(new)).assign(note=self._flags(new))

    def _rows(self, X: Any, context: Any = None, time: Any = None) -> NewMatches:
        matches, fit, when = as_matches(X), self._fitted, None
        if fit.history and time is not None:
            when, dates = moments(time, len(matches))
            if dates != fit.history.periods.dates and not np.isnan(when).all():
                wanted = "dates" if fit.history.periods.dates else "numbers"
                raise InputError(f"The model was fitted with {wanted} as the time, so these matches need {wanted} too.")
        table = checked_context(context, len(matches), fit.context) if fit.context else None
        return NewMatches.of(fit, matches, table, when)

    @property
    def _results(self) -> list[str]:
        """The ways in which a match can end for the first side, from the worst."""
        return ["loss", "draw", "win"] if self._fitted.can_draw else ["loss", "win"]

    def _chances(self, new: Any) -> np.ndarray:
        return prediction.win_chances(new)[self._results].to_numpy()

    def _oddities(self, new: Any) -> Iterator[tuple[np.ndarray, str, str]]:
        (low, high), heads, sides = self.size_range_, new.matches.heads.reshape(-1, 2), new.matches.sides
        span = f"{low} to {high}" if low < high else f"{low}"
        yield (
            ((heads < low) | (heads > high)).any(axis=1),
            f"a side is not of {span}, and its size is not allowed for",
            f"The model learned from sides of {span}. In # of these matches a side has another size, and counts as if "
            "it had the nearest of those.",
        )
        twice = new.bags.lengths < sides.lengths.reshape(-1, 2).sum(axis=1)
        yield twice, "a member is on both sides", "In # of these matches, a member is on both sides."
        yield from islice(super()._oddities(new), 1, None)  # those of the context

    def _drawn_scores(self, draws: Posterior) -> np.ndarray:
        return self._fitted.response.unit * draws["scores"]

    def _summaries(self) -> dict[str, pd.DataFrame]:
        sheets = super()._summaries()
        sheets.pop("Response curve (summary)", None)  # the logistic function, whatever the data
        if len(effects := self.match_effects()):
            sheets["Effects (summary)"] = effects.reset_index()
        if self._fitted.history:
            table = self.score_history()
            sheets["Scores over time (summary)"] = table.astype(
                {"time": str} if table["time"].dtype.kind == "M" else {}
            )
        return sheets


def drawn_effects(fit: MatchFit, draws: Posterior) -> pd.DataFrame:
    """What `match_effects` lists: one row a draw."""
    effects = {"advantage": draws["advantage"][:, 0]} if fit.settings["advantage"] else {}
    if "size" in draws and fit.uneven:
        smaller, larger = fit.sizes.columns(_extra_member_sizes(fit))
        effects["extra member"] = draws["size"] @ (larger - smaller)
    if fit.history:
        effects["drift"] = draws["drift"][:, 0]
    if "newcomers" in draws:
        effects["newcomer"] = draws["newcomer"][:, 0]
    return fit.response.unit * pd.DataFrame(effects)


def _extra_member_sizes(fit: MatchFit) -> np.ndarray:
    """The two neighbouring sizes between which the typical one lies."""
    return min(np.floor(fit.sizes.typical), fit.sizes.knots[-1] - 1) + np.arange(2)
