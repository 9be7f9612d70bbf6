"""Criteria as a scikit-learn estimator."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, asdict, dataclass
from functools import cache, partial
from typing import Any, Self, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone

from ltacore import checks, limits
from ltacore.core.answers import Answers
from ltacore.core.columns import Name, has_names, position
from ltacore.core.outcomes import Outcome
from ltacore.core.posterior import interval
from ltacore.core.summaries import effect_tables, response_table
from ltacore.criteria import formulas, judged, operators, schema
from ltacore.criteria.fit import CriteriaFit
from ltacore.criteria.learning import learn
from ltacore.criteria.new_rows import NewMarks
from ltacore.criteria.operators import TITLES, Operator
from ltacore.criteria.terms import operator_term
from ltacore.criteria.training import CriteriaSettings, read_marks, training_rows
from ltacore.errors import InputError, listing
from ltacore.export.formulas import Formulas
from ltacore.export.score_sheet import default_rows, formulas_workbook
from ltacore.export.workbook import write_tables
from ltacore.table_model import CONTEXT, Scorer, TableModel
from ltacore.threads import one_thread

BASELINE = "(baseline)"
_CONTOUR_POINTS = 41
MOST_KNOTS = 41
_SHORTEST_CHORD = 1e-6


@dataclass(eq=False, repr=False)
class CriteriaRegressor(TableModel[CriteriaFit]):
    """Learns how marks on one scale, one column a criterion, make an outcome: offset + slope · operator(marks).

    >>> model = CriteriaRegressor().fit(marks, y)
    >>> model.operator_, model.importance_, model.interactions_

    Parameters
    ----------
    operator
        "mean" weighs the criteria, "owa" the ranks of the marks, "wowa" both, and "choquet" the criteria and their
        pairs. "auto" takes the simplest that held-out rows cannot tell from the best.
    gamma
        The penalty on the weights' distance from the plain mean's, beside the mean squared error over var(y).
    n_knots
        Of the BUM function of "owa" and "wowa", both ends counted.
    response
        Whether the outcome may bend, as a rating or an outcome with a ceiling does.
    missing_codes
        Values that stand for a missing mark, for all columns or by column. NaN always does.
    outcome, lower_is_better, intervals, random_state
        As for `LatentOWA`.
    """

    kind = "criteria"
    _schema = schema

    operator: str = "auto"
    _: KW_ONLY
    gamma: float | str = "auto"
    n_knots: int | str = "auto"
    outcome: str = "auto"
    response: bool | str = "auto"
    lower_is_better: bool = False
    missing_codes: Mapping[Any, Any] | Sequence[float | str] | None = None
    intervals: bool | str = "auto"
    random_state: int | None = 0

    def fit(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None, *, context: Any = None, groups: Any = None
    ) -> Self:
        """`context` has columns that move the outcome but are no marks. Rows of one of the `groups` share an effect."""
        settings = self._settings()
        rows = training_rows(X, y, sample_weight, context, groups, self.outcome, self.missing_codes)
        with one_thread():
            self._state = learn(rows, settings, has_names(X), np.random.default_rng(self.random_state))
        return self

    def _fit_answers(self, frame: pd.DataFrame, answers: Answers, by_name: bool) -> CriteriaFit:
        settings, table = self._settings(), read_marks(frame, np.arange(len(frame)), self.missing_codes)
        rising = answers.rising(self.lower_is_better)
        return judged.learn(table, rising, frame.index, settings, by_name, self.random_state)

    def scorer(self, X: Any) -> Scorer:
        """The weights are the shares, or the importances of a Choquet integral."""
        fit, rows = self.state, self._out_of_context(X)
        weights = self.importance_ if fit.operator == "choquet" else self.shares_

        def reweighed(weights: np.ndarray) -> np.ndarray:
            return term().at(operators.reweighed(fit.operator, fit.point, weights / weights.sum())).value + level

        # An OWA with unequal weights is a weighted one.
        name = "wowa" if fit.operator == "owa" else fit.operator
        term = cache(lambda: operator_term(name, rows.standardised, len(fit.point["weights"])))
        level = fit.point["intercept"] + 0 * rows.eta
        return Scorer(rows.eta, fit.predicted, rows.drawn_scores, weights.to_numpy(), reweighed)

    def _drawn_scores(self, X: Any) -> np.ndarray:
        rows = self.new_rows(X)
        drawn, pair_draws = np.array(list(rows.drawn_scores())), self.state.pair_draws
        if not pair_draws.size:
            return drawn
        choquet = operator_term("choquet", rows.standardised, 0)
        return np.vstack([drawn, *(choquet.at({"weights": each}).value + 0 * rows.eta for each in pair_draws)])

    @property
    def operator_(self) -> str:
        return self.state.operator

    @property
    def operators_(self) -> pd.DataFrame:
        """Each operator that competed: its held-out `error`, which is the RMSE or the log-loss of labels, the standard
        errors by which it is `behind` the best, and whether it was `passed_over` as clearly worse.
        """
        return pd.DataFrame(map(asdict, self.state.standings)).set_index("operator")

    @property
    def importance_(self) -> pd.Series:
        """The Shapley values, which add up to 1. Under a weighted mean they are its weights."""
        return pd.Series(self._operator.importance(), self._names, name="importance")

    @property
    def shares_(self) -> pd.Series:
        """The part of the BUM function's axis that each criterion covers. A Choquet integral has none."""
        if not isinstance(self._operator, operators.WeightedOWA):
            raise AttributeError("A Choquet integral has no shares. See importance_ and mobius().")
        return pd.Series(self._operator.shares, self._names, name="share")

    @property
    def interactions_(self) -> pd.DataFrame:
        """Each pair's index from −1 to 1: above 0 the lower of its marks counts for more, and below 0 the higher."""
        return pd.DataFrame(self._operator.interactions(), self._names, self._names)

    @property
    def rank_weights_(self) -> np.ndarray:
        """The weight of each rank, from the lowest mark. For a Choquet integral, averaged over the marks' orders."""
        return operators.rank_weights(self._operator, len(self._names))

    @property
    def orness_(self) -> float:
        """0 if the lowest mark decides, 0.5 for a mean, and 1 if the highest decides."""
        return operators.orness(self._operator, len(self._names))

    @property
    def scale_(self) -> tuple[float, float]:
        """The offset and the slope that take the operator's value to the `x` of `response_curve`."""
        fit = self.state
        slope = fit.response.unit * fit.point["weights"].sum() / fit.step
        offset = fit.response.centre + fit.response.unit * fit.point["intercept"][0] - slope * fit.origin
        return float(offset), float(slope)

    @property
    def mark_range_(self) -> tuple[float, float]:
        return self.state.mark_range

    @property
    def typical_marks_(self) -> pd.Series:
        return pd.Series(self.state.typical_marks, self._names, name="median")

    @property
    def settings_(self) -> dict[str, Any]:
        """The settings in force, as arguments for a manual fit."""
        return self.state.settings | {"outcome": self.outcome_, "lower_is_better": self.lower_is_better}

    @property
    def warnings_(self) -> list[str]:
        return list(self.state.warnings)

    @property
    def diagnostics_(self) -> dict[str, Any]:
        draws = self.state.draws
        return {"draws": len(draws) if draws else 0, "learned_steps": self.state.outcome != self._outcome}

    @property
    def has_intervals_(self) -> bool:
        return self.state.draws is not None

    def bum(self, x: ArrayLike) -> np.ndarray:
        """q(x): the weight that goes to the lowest share x of the marks."""
        return self._operator.bum(np.asarray(x, dtype=float))

    def mobius(self) -> pd.DataFrame:
        """The capacity: each set of `criteria`, its `size`, its Möbius `coefficient` and its `capacity`.

        A set that is not listed has the coefficient 0.
        """
        count = len(self._names)
        if not self.lists_capacity:
            limits.refuse_above(count, limits.MOBIUS_CRITERIA, "criteria to list every set of them")
        found = operators.mobius(self._operator, count)
        members = np.array([np.isin(np.arange(count), chosen) for chosen in found], dtype=float)
        table = pd.DataFrame({"criteria": [tuple(self._names[i] for i in chosen) for chosen in found]})
        return table.assign(
            size=list(map(len, found)), coefficient=list(found.values()), capacity=self._operator.capacity(members)
        )

    def importance_intervals(self, level: float = 0.9) -> pd.DataFrame:
        return self._intervals(lambda each: each.importance(), level).set_axis(self._names)

    def interaction_intervals(self, level: float = 0.9) -> pd.DataFrame:
        """Each pair's `interaction` with its `low` and `high`, indexed by its `first` and `second` criterion."""
        pairs = np.triu_indices(len(self._names), 1)
        table = self._intervals(lambda each: each.interactions()[pairs], level)
        table.insert(0, "interaction", self._operator.interactions()[pairs])
        return table.set_axis(
            pd.MultiIndex.from_arrays([self.feature_names_in_[i] for i in pairs], names=["first", "second"])
        )

    def rank_weight_intervals(self, level: float = 0.9) -> pd.DataFrame:
        return self._intervals(lambda each: operators.rank_weights(each, len(self._names)), level)

    def bum_intervals(self, x: ArrayLike, level: float = 0.9) -> pd.DataFrame:
        return self._intervals(lambda each: each.bum(np.ravel(x)), level)

    def orness_interval(self, level: float = 0.9) -> tuple[float, float]:
        low, high = self._intervals(lambda each: np.array([operators.orness(each, len(self._names))]), level).iloc[0]
        return low, high

    def contour(self, first: Name, second: Name) -> pd.DataFrame:
        """The predictions over two criteria, with the other marks at their medians.

        The columns are the marks of `first`, and the index those of `second`.
        """
        fit, across, up = self.state, position(first, self._names), position(second, self._names)
        if across == up:
            raise InputError("A contour needs two different criteria.")
        grid, marks = np.linspace(*fit.mark_range, _CONTOUR_POINTS), np.tile(fit.typical_marks, (_CONTOUR_POINTS**2, 1))
        marks[:, [across, up]] = np.transpose([each.ravel() for each in np.meshgrid(grid, grid)])
        predicted = NewMarks(fit, marks).predictions().reshape(len(grid), -1)
        return pd.DataFrame(predicted, pd.Index(grid, name=self._names[up]), pd.Index(grid, name=self._names[across]))

    def response_curve(self, level: float = 0.9) -> pd.DataFrame:
        """The expected outcome, `value`, against `x`: what a straight response would give, or the log-odds."""
        return response_table(self.state, self.state.eta_range, level)

    def context_effects(self, level: float = 0.9) -> dict[str, pd.DataFrame]:
        """For each column of the context, how far each `value` moves the outcome of average marks."""
        return effect_tables(self.state, self.state.context, "context", level)

    def row_weights(self, X: Any) -> pd.DataFrame:
        """The weights under which the operator's value for each row is the arithmetic mean of its marks."""
        return self._table(self._operator.row_weights(self.new_rows(X).counted), X)

    def contributions(self, X: Any, *, context: Any = None) -> pd.DataFrame:
        """Each prediction in parts that add up to it: the "(baseline)", where every mark is the average one; each
        mark's distance from that, times its weight in the row; and the "(context)", if there is one.

        Behind a curve the parts are multiplied by the slope of the chord from the baseline to the prediction.
        """
        fit, rows = self.state, self._rows_with_warnings(X, context)
        weights, start = self._operator.row_weights(rows.counted), fit.point["intercept"]
        parts = self._table(fit.point["weights"].sum() * weights * np.nan_to_num(rows.standardised), X)
        if fit.context:
            parts[CONTEXT] = rows.eta - start - parts.to_numpy().sum(axis=1)
        run = np.where(np.abs(rows.eta - start) < _SHORTEST_CHORD, _SHORTEST_CHORD, rows.eta - start)
        parts = parts.mul((fit.predicted(start + run) - fit.predicted(start)) / run, axis=0)
        parts.insert(0, BASELINE, fit.predicted(start).item())
        return parts

    def _settings(self) -> CriteriaSettings:
        if not isinstance(self.operator, str) or self.operator not in ("auto", *TITLES):
            raise InputError(f"operator must be one of {listing(['auto', *TITLES])}, not {self.operator!r}.")
        checks.true_or_false(self.lower_is_better, "lower_is_better")
        gamma, intervals = checks.strength(self.gamma, "gamma"), checks.switch(self.intervals, "intervals")
        return CriteriaSettings(
            operator=None if self.operator == "auto" else cast(operators.Name, self.operator),
            gamma=gamma,
            n_knots=None if self.n_knots == "auto" else checks.whole_number(self.n_knots, "n_knots", 2, MOST_KNOTS),
            response=checks.switch(self.response, "response"),
            intervals=gamma is None if intervals is None else intervals,
        )

    @property
    def _outcome(self) -> Outcome:
        return self.state.outcome if self.state.labelled else Outcome()

    @property
    def _operator(self) -> Operator:
        return self.state.operator_at(self.state.point)

    def _intervals(self, function: Callable[[Operator], np.ndarray], level: float) -> pd.DataFrame:
        low, high = interval(self.state.drawn(function), level, independent=True)
        return pd.DataFrame({"low": low, "high": high})

    def new_rows(self, X: Any, context: Any = None, in_context: bool = True) -> NewMarks:
        return NewMarks.read(self.state, X, context, in_context)

    def for_folds(self) -> Self:
        return clone(self).set_params(intervals=False)

    def formulas(self) -> Formulas:
        return self._formulas(partial(formulas.describe, self.state), formulas.about(self.state))

    def workbook(self, n_rows: int | None = None) -> bytes:
        summaries = {"Importance": self.importance_.rename_axis("criterion").reset_index().astype({"criterion": str})}
        if self.lists_capacity:
            summaries["Möbius"] = self.mobius_sheet()
        n_rows = n_rows or default_rows(len(self._names))
        return formulas_workbook(self.formulas(), n_rows, formulas.GUIDE, partial(write_tables, summaries))

    @property
    def lists_capacity(self) -> bool:
        return self.operator_ in ("mean", "choquet") or len(self._names) <= limits.MOBIUS_CRITERIA

    def mobius_sheet(self) -> pd.DataFrame:
        """With each set as text, for a file."""
        table = self.mobius()
        return table.assign(criteria=[" & ".join(map(str, chosen)) for chosen in table["criteria"]])

    def _saved_params(self) -> dict[str, Any]:
        # JSON has no numbers as keys, so the codes are saved as pairs.
        codes = [pair for pair in zip(self._names, self.state.missing_codes, strict=True) if pair[1]]
        return self.get_params() | {"missing_codes": codes}

    @classmethod
    def _from_saved_params(cls, params: dict[str, Any]) -> Self:
        return cls(**cast(dict[str, Any], params | {"missing_codes": dict(params["missing_codes"]) or None}))
