"""The estimator of members' scores and their operator from matches."""

import warnings
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtri
from sklearn.metrics import r2_score
from sklearn.utils.metaestimators import available_if

from ltacore import checks
from ltacore.bags.container import name_texts
from ltacore.bags.leaderboard import LeaderboardModel
from ltacore.bags.model import one_row
from ltacore.core.covariates import checked_context
from ltacore.core.posterior import Posterior
from ltacore.core.summaries import summary
from ltacore.errors import DataWarning, InputError, listing
from ltacore.matches import lineups, schema
from ltacore.matches.breakdown import breakdown
from ltacore.matches.container import as_matches, as_side
from ltacore.matches.contest_design import ContestDesign
from ltacore.matches.contests import Contests, as_contests, contest_rows, matches_or_contests
from ltacore.matches.design import MatchDesign
from ltacore.matches.fit import MatchFit
from ltacore.matches.placing import NewContests
from ltacore.matches.prediction import NewMatches
from ltacore.matches.standing import why_unranked
from ltacore.matches.timeline import moments
from ltacore.matches.training import match_results, match_rows
from ltacore.model import arguments


@arguments
class MatchOWA(LeaderboardModel):
    """Learns each member's score, and the OWA operator that combines a side's scores, from matches or contests.

    A side is worth what a bag is in `LatentOWA`. The first side's worth minus the second's, plus its advantage, is
    the log-odds that it wins, or its expected margin. With both penalties on "auto" the fit averages over the
    posterior. Giving either one as a number makes it the quick penalised fit.

    A side is a list of names, or a mapping from name to minutes played. Results are those of the first side.
    In a prediction, `time` is one date or number, or one for each match. Without it, matches are played with the
    present scores. A name that the model has never met counts as a newcomer, whose score is uncertain.

    A contest is a list of any number of sides, and is fitted to their `places` or to their points.

    >>> matches = [(["ann"], ["bo"]), (["bo"], ["cy"]), (["cy"], ["ann"])] * 8
    >>> model = MatchOWA(advantage=False).fit(matches, [1, 1, 0] * 7 + [0, 0, 1])
    >>> model.rank_intervals().index.tolist(), bool(model.predict([(["ann"], ["cy"])])[0] > 0.7)
    (['ann', 'bo', 'cy'], True)

    Parameters
    ----------
    order, n_knots, gamma, shrinkage, properties, pinned_weights, draws, intervals, warm_start, random_state
        As in `LatentOWA`.
    size_terms
        Whether to fit c(n) and α, which give the worth of an extra member. "auto" does so if the sides' sizes vary.
    advantage
        Whether the first side may have one. "auto" learns it, unless one side never loses.
    drift
        The standard deviation of a score's change from the first period to the last, in the scores' units.
        "auto" learns it, and 0 ignores the time.
    outcome
        With "auto", results of 1, 0.5 and 0, or of 1, 0 and −1, say who won, and others are margins. "ordered" keeps
        only who won from margins, and so does "binary" where there are no draws. "number" asks for margins.
    """

    order: int = 2
    n_knots: int | str = "auto"
    gamma: float | str = "auto"
    shrinkage: float | str = "auto"
    size_terms: bool | str = "auto"
    advantage: bool | str = "auto"
    drift: float | str = "auto"
    outcome: str = "auto"
    role_importance: bool = True
    role_effects: bool = False
    properties: pd.DataFrame | None = None
    pinned_weights: Sequence[float] | str | None = None
    draws: int | str = "auto"
    intervals: bool | str = "auto"
    warm_start: bool = False
    random_state: int | None = 0

    kind = "matches"
    _schema = schema
    _rows_are = "matches"
    state: ClassVar[MatchFit]

    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: ArrayLike | None = None,
        *,
        places: Any = None,
        time: ArrayLike | None = None,
        context: pd.DataFrame | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """X holds (first, second) pairs of sides, and y the first side's result, its margin, or both sides' scores.

        With a `time`, as dates or numbers, form may change. `context` and `groups` shift the first side's advantage.

        With more sides, y holds each side's points. Or `places` holds their places, where equal numbers tie and NaN
        is below all others. `context` then has one row a side.
        """
        sized = checks.switch(self.size_terms, "size_terms") is not False
        settings = self._settings(response=False, size_terms=sized)
        advantage, drift = checks.switch(self.advantage, "advantage"), checks.strength(self.drift, "drift")
        X, y = matches_or_contests(X, y, places, context)
        if not isinstance(X, Contests):
            rows = match_rows(X, y, sample_weight, time, context, groups, self.outcome, advantage)
            self._state = self._learn(MatchDesign(rows, settings, drift))
            return self
        if advantage:
            raise InputError("In a contest, no side is the first. Give each side's seat or start as its context.")
        sides = contest_rows(X, y, sample_weight, time, context, self.outcome)
        self._state = self._learn(ContestDesign(sides, settings, drift))
        return self

    @property
    def context_levels_(self) -> dict[str, list[str] | None]:
        return super().context_levels_ | self.state.grounds

    def context_effects(self, level: float = 0.9) -> dict[str, pd.DataFrame]:
        """For each column of the context, how far each `value` moves the result between equal sides."""
        grounds = {name: self.state.ground_effects(name, level) for name in self.state.grounds}
        return super().context_effects(level) | grounds

    @property
    def ranked_(self) -> pd.Series:
        """Whether each member still plays, and has enough matches. The others are ranked below all who do."""
        return pd.Series(why_unranked(self.state.counts, self.state.activity) == "", self.state.index, name="ranked")

    def leaderboard(self, level: float = 0.9) -> pd.DataFrame:
        """A table to send, rounded: rank, name, score, low and high (if there are intervals), matches and, with a time,
        the last date. Those who are not `ranked_` come last, with a note in place of a rank.
        """
        fit, table = self.state, self.scores_.to_frame()
        table = table.join(self.score_intervals(level)) if fit.draws else table
        decimals = max(2 - int(np.log10(max(np.ptp(self.scores_), 1e-9)) // 1), 0)
        order, notes = np.lexsort((-self.scores_, ~self.ranked_)), why_unranked(fit.counts, fit.activity)
        table = (table.round(decimals) + 0.0).join(self.counts_)
        if fit.activity:
            last = fit.activity.last
            table["last date"] = pd.to_datetime(last // 1, unit="D").date if fit.activity.dates else pd.array(last)
            table = table if fit.activity.dates else table.rename(columns={"last date": "last time"})
        table = (table.assign(note=notes) if notes.any() else table).iloc[order].reset_index()
        table.insert(0, "rank", pd.Series(range(1, self.ranked_.sum() + 1), dtype="Int64"))
        return table

    @property
    def scores_(self) -> pd.Series:
        """Each member's present score: the log-odds, or the margin, of a side of its equals against an average one."""
        return super().scores_

    @property
    def advantage_(self) -> float:
        """The first side's advantage, in the scores' units."""
        return self.state.response.unit * self.state.estimate.mean("advantage").item()

    @property
    def drift_(self) -> float:
        """The standard deviation of a score's change from the first period to the last. 0 without a time."""
        return float(self.state.settings["drift"])

    def match_effects(self, level: float = 0.9) -> pd.DataFrame:
        """Those of these that the model has, in the scores' units: `value`, and `low` and `high`.

        advantage: the first side's. extra member: what one more average member is worth to a side of the usual size.
        drift: as `drift_`. newcomer: the score that is expected of one.
        """
        fit = self.state
        names = fit.effects(fit.estimate).columns.rename("effect")
        if names.empty:
            return pd.DataFrame({"value": []}, names)
        return summary(fit, "value", lambda draws: fit.effects(draws).to_numpy(), level).set_axis(names)

    def score_history(self, names: Any = None, level: float = 0.9) -> pd.DataFrame:
        """Scores over time, from each member's first period to the last one in which the member played.

        Columns: name, time, score, low and high (if there are intervals), and the member's matches in the period.
        """
        fit = self.state
        if (history := fit.history) is None:
            raise InputError("This model has no history. Fit it with a time for each match.")
        wanted = self.state.index if names is None else pd.Index([names] if np.ndim(names) == 0 else list(names))
        members = name_texts(self.state.index).get_indexer(name_texts(wanted))
        if (members < 0).any():
            raise InputError(f"The model does not know {listing(wanted[members < 0])}.")
        played = history.counts[:, members].T > 0
        chosen, period = np.nonzero((played.cumsum(axis=1) > 0) & (played[:, ::-1].cumsum(axis=1)[:, ::-1] > 0))
        cells, unit = (period, members[chosen]), fit.response.unit
        table = pd.DataFrame(
            {"name": self.state.index[cells[1]], "time": history.periods.shown(history.periods.centres[period])}
        )
        table["score"] = unit * history.scores[cells]
        if fit.draws:
            reach = ndtri(checks.tails(level)[1]) * unit * history.deviations[cells]
            table = table.assign(low=table["score"] - reach, high=table["score"] + reach)
        return table.assign(matches=history.counts[cells].astype(int))

    def predict(self, X: Any, time: Any = None, *, context: pd.DataFrame | None = None) -> np.ndarray:
        """The first side's expected result: its chance of winning, with a draw as half a win, or its margin."""
        return self._rows_with_warnings(X, context, time=time).predictions()

    @available_if(lambda model: not model.__sklearn_is_fitted__() or model.outcome_ != "number")
    def predict_proba(self, X: Any, time: Any = None, *, context: pd.DataFrame | None = None) -> np.ndarray:
        """The probability of each of `classes_`, from a loss to a win: one row a match."""
        return self._rows_with_warnings(X, context, time=time).chances()

    def win_chances(self, X: Any, time: Any = None, *, context: pd.DataFrame | None = None) -> pd.DataFrame:
        """The first side's chances to `win`, to `draw` and of a `loss`, whatever the kind of outcome."""
        return self._rows_with_warnings(X, context, time=time).win_chances()

    def place_chances(self, contest: Any, time: Any = None, *, context: pd.DataFrame | None = None) -> pd.DataFrame:
        """One row for each side of a contest, and one column a place. Sides that tie share their places evenly.

        `context` has one row a side, or for a model of matches one row. There, the first of two has its advantage.
        """
        contests = as_contests([contest])
        if contests.sizes[0] == 2 and not self.state.most_sides:
            first = self.win_chances([contest], time, context=context).iloc[0] @ [1, 0.5, 0]
            chances = np.array([[first, 1 - first], [1 - first, first]])
        else:
            new = self.new_contests(contests, context, time)
            for caveat in new.caveats():
                warnings.warn(caveat, DataWarning, stacklevel=2)
            chances = next(new.place_chances())
        sides = pd.Index([" + ".join(map(str, as_side(side, 0))) for side in contest], name="side")
        return pd.DataFrame(chances, sides, pd.RangeIndex(1, len(sides) + 1, name="place"))

    def predict_intervals(
        self, X: Any, level: float = 0.9, noise: bool = True, *, time: Any = None, context: pd.DataFrame | None = None
    ) -> pd.DataFrame:
        """Where each match's margin should fall. For who wins, or with `noise=False`, where its expectation lies."""
        noise = noise and self.outcome_ == "number"
        return self.new_rows(X, context, time).intervals(level, noise)

    def score(
        self,
        X: Any,
        y: Any,
        sample_weight: ArrayLike | None = None,
        *,
        time: Any = None,
        context: pd.DataFrame | None = None,
    ) -> float:
        """R² of the expected results."""
        return r2_score(self.as_numbers(y), self.predict(X, time, context=context), sample_weight=sample_weight)

    def as_numbers(self, y: Any) -> np.ndarray:
        return match_results(y, len(y), "auto" if self.outcome_ == "number" else "ordered")[0]

    def contributions(self, bag: Any, *, time: Any = None, context: Any = None) -> pd.DataFrame:
        """One match, as (first, second), in parts that add up to its prediction: the baseline of an even match, the
        advantage, each member, the sides' sizes, and the context, which is one row or a mapping.
        """
        return breakdown(self.new_rows([bag], one_row(context), time))

    def flags(self, X: Any, *, time: Any = None, context: pd.DataFrame | None = None) -> list[str]:
        """For each match, what makes its prediction less certain. Empty where nothing does."""
        return self.new_rows(X, context, time).flags()

    def best_lineups(
        self, opponent: Any, sizes: Any = None, include: Any = (), exclude: Any = (), level: float = 0.9
    ) -> pd.DataFrame:
        """For each size, by default the opponent's, the best side against it, with no advantage for either.

        Columns: size, members, prediction, low and high (of that, if there are intervals), win, draw, loss, note.
        A model with roles gives one side, which fills each role once, and a column lists the `roles`.
        """
        found = lineups.best_lineups(self.state, opponent, sizes, include, exclude)
        table = pd.DataFrame({"size": list(map(len, found)), "members": found})
        table = table.assign(roles=[self.state.role_names.tolist()]) if self.state.role_index else table
        return table.join(self._on_neutral_ground([(members, opponent) for members in found], level))

    def fair_sides(
        self, players: Any, together: Any = (), apart: Any = (), n: int = 5, level: float = 0.9
    ) -> pd.DataFrame:
        """The `n` most even splits of the players into two sides whose sizes differ by one at most, fairest first.

        `together` lists groups that must share a side, and `apart` pairs that must not. Neither side has an advantage.
        Columns: first, second, and then as in `best_lineups`.
        """
        found = lineups.fair_sides(self.state, players, together, apart, checks.whole_number(n, "n", 1, 100))
        return pd.DataFrame(found, columns=["first", "second"]).join(self._on_neutral_ground(found, level))

    def _on_neutral_ground(self, matches: Any, level: float) -> pd.DataFrame:
        new = NewMatches.of(self.state, as_matches(matches), neutral=True)
        return new.expectations(level).join(new.win_chances()).assign(note=new.flags())

    def new_rows(self, X: Any, context: Any = None, time: Any = None) -> NewMatches:
        matches, fit = as_matches(X), self.state
        if fit.most_sides and fit.context and context is not None:
            raise InputError("In a model of contests each side has a context of its own, which place_chances takes.")
        table = checked_context(context, len(matches), fit.context) if self.context_levels_ else None
        return NewMatches.of(fit, matches, table, self._moments(time, len(matches)))

    def new_contests(self, X: Any, context: Any = None, time: Any = None) -> NewContests:
        contests, fit = as_contests(X), self.state
        if not fit.most_sides and fit.context and context is not None:
            raise InputError("This model's context shifts the first side's advantage, which only a match of two has.")
        count, when = len(contests.sides), self._moments(time, len(contests))
        table = checked_context(context, count, fit.context, "sides") if fit.context and context is not None else None
        neutral = np.zeros(count, bool)
        return NewContests(fit=fit, bags=contests.sides, context=table, matches=contests, time=when, neutral=neutral)

    def _moments(self, time: Any, count: int) -> np.ndarray:
        history = self.state.history
        if not history or time is None:
            return np.full(count, np.nan)
        when, dates = moments(time, count)
        if dates != history.periods.dates and not np.isnan(when).all():
            wanted = "dates" if history.periods.dates else "numbers"
            raise InputError(f"The model was fitted with {wanted} as the time, so these matches need {wanted} too.")
        return when

    @property
    def labels(self) -> list[str]:
        """The ways in which a match can end for the first side, from the worst."""
        return ["loss", "draw", "win"] if self.state.can_draw else ["loss", "win"]

    def _drawn_scores(self, draws: Posterior) -> np.ndarray:
        return self.state.response.unit * draws["scores"]

    def _summaries(self) -> dict[str, pd.DataFrame]:
        sheets = super()._summaries()
        sheets.pop("Response curve (summary)", None)  # the logistic function, whatever the data
        if len(effects := self.match_effects()):
            sheets["Effects (summary)"] = effects.reset_index()
        if history := self.state.history:
            table = self.score_history()
            sheets["Scores over time (summary)"] = table.astype({"time": str}) if history.periods.dates else table
        return sheets
