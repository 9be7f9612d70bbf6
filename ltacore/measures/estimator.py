"""The calibrated mean as a scikit-learn estimator."""

import hashlib
import warnings
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cache, partial
from typing import Any, Self, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import TransformerMixin, clone
from sklearn.utils import Tags, TransformerTags, estimator_html_repr

from ltacore import checks
from ltacore.core import columns as cells
from ltacore.core.answers import Answers
from ltacore.core.columns import Column, Name, position
from ltacore.core.outcomes import Observed, Outcome
from ltacore.core.posterior import Posterior
from ltacore.errors import DataWarning, InputError, NoIntervals, listing
from ltacore.export.formulas import Formulas
from ltacore.export.score_sheet import default_rows, formulas_workbook
from ltacore.measures import diagnostics, fitting, formulas, judged, preparing, schema
from ltacore.measures.intervals import Uncertainty, band
from ltacore.measures.mean import Mean
from ltacore.measures.new_rows import NewMeasures
from ltacore.measures.noise import effect_spreads
from ltacore.measures.settings import DIRECTIONS, MeasureSettings, checked_settings, opinions, pins_of
from ltacore.measures.state import State
from ltacore.measures.tables import Tables, directions, distribution
from ltacore.measures.threshold import Classifier
from ltacore.model import arguments
from ltacore.progress import part
from ltacore.table_model import CONTEXT, Scorer, TableModel
from ltacore.targets import Target, observed, training_target
from ltacore.threads import one_thread

_BY_COLUMN = ("directions", "shapes", "weight_bounds", "curve_pins", "missing_codes")


@arguments
class CalibratedMean(TransformerMixin, TableModel[State]):
    """A weighted mean of measures, each first put on the outcome's scale by its own monotone curve.

        F(x) = Σ w_i φ_i(x_i),   or with a generator g,   F(x) = g⁻¹(Σ w_i g(φ_i(x_i)))

    X is a DataFrame or an array of shape (rows, measures), on any scales. It may hold gaps, categories and ordered
    words. `docs/reference/measures.md` describes each argument.

    >>> model = CalibratedMean().fit(frame, y)
    >>> model.weights_, model.transform(frame), model.predict(frame)
    """

    kind = "measures"
    _schema = schema

    degree: int = 3
    n_knots: int | str = "auto"
    smoothness: float | str = "auto"
    lambda_w: float | str = "auto"
    lambda_c: float = 0.0
    directions: str | Mapping[Any, str] = "auto"
    free_ends: bool = True
    generator: str | float = "auto"
    solver: str = "auto"
    knot_placement: str = "data"
    rescale: bool = True
    min_slope: float = 1e-6
    fixed_weights: Mapping[Any, float] | Sequence[float] | None = None
    outcome: str = "auto"
    response: bool | str = "auto"
    outcome_range: tuple[float | None, float | None] | str | None = "auto"
    lower_is_better: bool = False
    shapes: Mapping[Any, str] | None = None
    weight_bounds: Mapping[Any, Any] | None = None
    curve_pins: Mapping[Any, Any] | None = None
    missing_codes: Mapping[Any, Any] | Sequence[float | str] | None = None
    new_gaps: str = "blank"
    robust: bool = True
    intervals: bool | str = "auto"
    warm_start: bool = False
    random_state: int | None = 0

    # What is worked out once, beside what it was worked out from.
    _prepared = cast(tuple[tuple, preparing.Prepared] | None, None)
    _last_uncertainty = cast(Uncertainty | None, None)

    @classmethod
    def paper(cls, degree: int = 3, n_knots: int = 1, lambda_w: float = 33.0, **changes: Any) -> Self:
        """The published objective, for data in [0, 1]. With `rescale=True` it takes any scales and directions."""
        convex = checks.real_number(lambda_w, "lambda_w") >= 0 and not changes.get("lambda_c")
        published: dict[str, Any] = {
            "smoothness": 0.0,
            "directions": "auto" if changes.get("rescale") else "rising",
            "free_ends": False,
            "solver": "convex" if convex else "cma",
            "knot_placement": "even",
            "rescale": False,
            "generator": "arithmetic",
            "robust": False,
        }
        return cls(degree=degree, n_knots=n_knots, lambda_w=lambda_w, **published | changes)

    def fit(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None, *, context: Any = None, groups: Any = None
    ) -> Self:
        """Learn the weights and the curves. Sample weights are relative, and 0 leaves a row out.

        `context` has columns that move the outcome but are no part of the score. Rows of one of the `groups` share a
        random effect.
        """
        frame = cells.as_frame(X)
        names, target = cells.training_names(frame), self._target(y, sample_weight, len(frame))
        columns = cells.training_columns(frame, target.kept, cells.missing_codes(self.missing_codes, names))
        settings = checked_settings(self.get_params(), names, columns, target.outcome)
        rows = observed(target, len(frame), context, groups)
        split = 0.6 if settings.generator in ("auto", "arithmetic") and settings.convex else 0.1
        with part(0, split), one_thread():
            prepared = self._prepare(names, columns, rows, settings)
        with part(split, 1), one_thread():
            self._state = fitting.fit(prepared, settings, cells.has_names(X))
        self._last_uncertainty = Uncertainty(self._state)
        if not self.converged_:
            warnings.warn("The solver stopped before it converged.", DataWarning, stacklevel=2)
        return self

    def _fit_answers(self, frame: pd.DataFrame, answers: Answers, by_name: bool) -> State:
        names = cells.training_names(frame)
        columns = cells.training_columns(frame, np.arange(len(frame)), cells.missing_codes(self.missing_codes, names))
        params = self.get_params() | ({"n_knots": judged.KNOTS} if self.n_knots == "auto" else {})
        settings = checked_settings(params, names, columns, Outcome())
        return judged.fit(names, columns, answers, frame.index, settings, by_name)

    def scorer(self, X: Any) -> Scorer:
        rows = self._out_of_context(X)
        mean, curves = rows.mean, cache(lambda: rows.mean.pooled_curves(rows.term.columns))
        return Scorer(rows.eta, mean.expected, rows.drawn_scores, mean.weights, lambda w: curves() @ w / w.sum())

    def _drawn_scores(self, X: Any) -> np.ndarray:
        means = Posterior.of([mean.values for mean in self._uncertainty.means])
        return np.array([eta for eta, _ in self.new_rows(X).etas(means)])

    def transform(self, X: Any) -> pd.DataFrame:
        """The calibrated measures, in the outcome's units. In the average context, the prediction is their mean."""
        return self._table(self._mean.calibrated(self._out_of_context(X).term.columns), X)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The columns of `transform`, which keep the measures' names."""
        if input_features is None or list(map(str, input_features)) == list(map(str, self._names)):
            return self.feature_names_in_
        if self.state.by_name or len(input_features) != len(self._names):
            raise InputError(f"input_features is not equal to feature_names_in_, which are {listing(self._names)}.")
        return np.asarray(input_features, dtype=object)

    def _html_repr(self) -> str:
        """For Jupyter. scikit-learn's diagram fails on names that are numbers, so it is shown them as text."""
        shown = copy(self)
        vars(shown)["get_feature_names_out"] = lambda: self.get_feature_names_out().astype(str)
        return estimator_html_repr(shown)

    def contributions(self, X: Any, *, context: Any = None) -> pd.DataFrame:
        """Each measure's part of each prediction: its calibrated value times its weight in that row.

        A model with context has one more column, for how far that moves the prediction.
        """
        rows = self._rows_with_warnings(X, context)
        parts = self._table(rows.mean.contributions(rows.term.columns), X)
        if self.state.context:
            parts[CONTEXT] = rows.predictions() - parts.to_numpy().sum(axis=1)
        return parts

    def row_weights(self, X: Any) -> pd.DataFrame:
        """The weights under which each row's score is the arithmetic mean of its calibrated measures."""
        return self._table(self._mean.row_weights(self._out_of_context(X).term.columns), X)

    def influence(self, X: Any) -> pd.Series:
        """Each measure's share in how the scores of these rows differ: its effect's part of all standard deviations."""
        rows = self._out_of_context(X)
        return self._shares(effect_spreads(rows.term, np.ones(len(rows)), rows.mean))

    def classifier(self, X: Any, y: ArrayLike, cutoff: float) -> Classifier:
        """The paper's classifier for "y ≥ cutoff", with the threshold that has the best F-measure on these rows."""
        return Classifier.best(self, X, y, checks.real_number(cutoff, "cutoff"))

    def curve(self, column: Name, level: float = 0.9) -> pd.DataFrame:
        """One curve over its trained range or levels: `x`, `value` and, with intervals, `low` and `high`."""
        return Tables(self._uncertainty).curve(column, level)

    def knots(self, column: Name) -> pd.DataFrame:
        """The points `x`, `value` of a curve at its knots, both ends included."""
        return Tables(self._uncertainty).knots(column)

    def gap_values(self, level: float = 0.9) -> pd.DataFrame:
        """For each measure that had gaps: the calibrated `value` of one, its interval, and the training `rows`."""
        return Tables(self._uncertainty).gap_values(level)

    def distribution(self, column: Name) -> pd.DataFrame:
        """A histogram of a measure in the training rows: each bin's `left`, `right` and `count`."""
        return distribution(self.state.mean.measures[position(column, self._names)])

    def weight_intervals(self, level: float = 0.9) -> pd.DataFrame:
        """`low` and `high` for each measure's weight."""
        return pd.DataFrame(band(self._drawn().weights, self.state.mean.weights, level), index=self._names)

    def generator_curve(self, level: float = 0.9) -> pd.DataFrame:
        """The generator over the calibrated range, scaled from 0 to 1, with the columns of `curve`."""
        return Tables(self._uncertainty).generator(level)

    def response_curve(self, level: float = 0.9) -> pd.DataFrame:
        """The expected outcome `value` at each `x`: what a straight response would predict, or the log-odds."""
        return Tables(self._uncertainty).response(level)

    def context_effects(self, level: float = 0.9) -> dict[str, pd.DataFrame]:
        """For each context column, the `effect` of each `value` on a typical row, in the outcome's units."""
        return Tables(self._uncertainty).context_effects(level)

    def power_interval(self, level: float = 0.9) -> tuple[float, float]:
        """The interval of a learned power."""
        if self.state.settings.generator != "power":
            raise InputError('Only a learned power has an interval. Fit with generator="power".')
        drawn = [draw.generator.shape for draw in self._drawn().means]
        limits = band(drawn, self.state.mean.generator.shape, level)
        return float(limits["low"][0]), float(limits["high"][0])

    @property
    def weights_(self) -> pd.Series:
        return pd.Series(self.state.mean.weights, index=self._names, name="weight")

    @property
    def influence_(self) -> pd.Series:
        """`influence` on the training rows."""
        return self._shares(self.state.spreads)

    @property
    def directions_(self) -> pd.Series:
        return pd.Series(directions(self.state), self._names, name="direction")

    @property
    def inclusion_(self) -> pd.DataFrame:
        """For each measure, the chance that its value `matters`, and that its `direction` is right if it does."""
        found = self._uncertainty.inclusion
        return pd.DataFrame(
            {"matters": found.chances[: self.n_features_in_], "direction": found.direction_chances}, self._names
        )

    @property
    def levels_(self) -> dict[Name, list[str]]:
        """The levels of each category, and those of ordered words from the lowest."""
        return {measure.name: list(measure.levels) for measure in self.state.mean.measures if measure.levels}

    @property
    def pins_(self) -> list[str]:
        """A phrase for each direction, shape, weight and point of a curve that was set by hand."""
        # With preferences, directions are a part of what is given, as an outcome would be.
        settings = replace(self.state.settings, given_directions=[]) if self.judged_ else self.state.settings
        return list(map(str, pins_of(settings, self.state.mean.measures)))

    @property
    def power_(self) -> float | None:
        """The mean's power: 1 is arithmetic, 0 geometric and −1 harmonic. None for a spline and for labels."""
        g = self.state.mean.generator
        return float(g.shape[0]) if g.kind == "power" else 1.0 if g.kind == "linear" else None

    @property
    def compensation_(self) -> str:
        """A sentence on whether a low measure can be made up for by a high one."""
        g = self.state.mean.generator
        drawn = self.has_intervals_ and g.learned and g.kind != "logit"
        return diagnostics.compensation(self.state, self._drawn().means if drawn else None)

    @property
    def identifiability_(self) -> list[str]:
        """Sentences on what the model fixes by convention, because no data could tell it."""
        return diagnostics.identifiability(self.state)

    @property
    def warnings_(self) -> list[str]:
        return diagnostics.training_warnings(self.state, self._uncertainty.turning)

    @property
    def diagnostics_(self) -> dict[str, Any]:
        """Figures on the training rows and the fit, and the shapes that the data ask for."""
        names, doubts = self._names, self._uncertainty
        absences = zip(self.state.mean.layout.gappy, doubts.inclusion.chances[len(names) :].tolist(), strict=True)
        return diagnostics.figures(self.state, doubts.turning) | {
            "stand_ins": [[names[index] for index in group] for group in doubts.inclusion.stand_ins],
            "gaps_matter": {names[index]: chance for index, chance in absences},
            "draws": doubts.count * self.has_intervals_,
        }

    @property
    def settings_(self) -> dict[str, Any]:
        """The values in force. As arguments of the constructor they give the same fit."""
        settings = self.state.settings
        same = ["degree", "n_knots", "smoothness", "lambda_w", "lambda_c", "free_ends", "generator", "rescale"]
        same += ["min_slope", "fixed_weights", "response", "robust", "lower_is_better"]
        left_open = {"smoothness": "auto", "lambda_w": "auto"} if self.judged_ else {}
        return {name: getattr(settings, name) for name in same} | {
            **left_open,
            "directions": {name: way for name, way in self.directions_.items() if way in DIRECTIONS},
            "knot_placement": "even" if settings.even_knots else "data",
            "outcome": self.outcome_,
            "outcome_range": tuple(end if np.isfinite(end) else None for end in self.state.mean.limits),
            **opinions(settings, self.state.mean.measures),
        }

    @property
    def has_intervals_(self) -> bool:
        return self.state.settings.intervals

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.string = True
        tags.transformer_tags = TransformerTags(preserves_dtype=[])  # `transform` gives a DataFrame
        return tags

    @property
    def _mean(self) -> Mean:
        """The mean that scores new rows. `new_gaps` needs no refit, so it is read here."""
        return replace(self.state.mean, fills_gaps=True) if self.new_gaps == "typical" else self.state.mean

    @property
    def _uncertainty(self) -> Uncertainty:
        if self._last_uncertainty is None or self._last_uncertainty.state is not self.state:
            self._last_uncertainty = (judged.JudgedUncertainty if self.judged_ else Uncertainty)(self.state)
        return self._last_uncertainty

    def _drawn(self) -> Uncertainty:
        """This is no property, since a notebook reads every property to show the model."""
        if not self.has_intervals_:
            raise NoIntervals
        return self._uncertainty

    def _target(self, y: Any, sample_weight: ArrayLike | None, count: int) -> Target:
        """A named generator, and ends that are pinned, are on the outcome's own scale, so it then stays a number."""
        target = training_target(y, sample_weight, count, self.outcome)
        if self.outcome == "auto" and (self.generator != "auto" or not self.free_ends):
            return target._replace(outcome=Outcome())
        return target

    def _prepare(
        self, names: list[Name], columns: list[Column], target: Observed, settings: MeasureSettings
    ) -> preparing.Prepared:
        """The pass over the rows. A warm start skips it while the data and the bases stay the same."""
        if not self.warm_start:
            return preparing.prepare(names, columns, target, settings)
        context, groups = target.context, target.groups
        digest, hashed = hashlib.sha256(), pd.util.hash_pandas_object(context, index=context.columns.empty)
        arrays = [column.values for column in columns] + [target.kept, target.y, target.weights, hashed.to_numpy()]
        for values in arrays if groups is None else [*arrays, groups]:
            digest.update(np.ascontiguousarray(values).data)
        bases = settings.degree, settings.n_knots, settings.even_knots, settings.rescale, settings.free_ends
        words = names, list(context), [column[1:] for column in columns], target.outcome
        key = digest.digest(), words, bases, settings.shapes, settings.robust
        if self._prepared is None or self._prepared[0] != key:
            # The rows are kept, so they must not be views of a table that its owner may change.
            columns = [column._replace(values=column.values.copy()) for column in columns]
            self._prepared = key, preparing.prepare(names, columns, target, settings)
        return self._prepared[1]

    def new_rows(self, X: Any, context: Any = None, in_context: bool = True) -> NewMeasures:
        return NewMeasures.read(self._uncertainty, self._mean, X, context, in_context)

    def for_folds(self) -> Self:
        return clone(self).set_params(intervals=False, warm_start=False, new_gaps="typical")

    def formulas(self) -> Formulas:
        return self._formulas(partial(formulas.describe, self._mean, list(self.directions_)), formulas.ABOUT)

    def workbook(self, n_rows: int | None = None) -> bytes:
        guide = [*formulas.GUIDE, *(f"Set by hand: {phrase}." for phrase in self.pins_)]
        curves = partial(formulas.write_curves, Tables(self._uncertainty))
        return formulas_workbook(self.formulas(), n_rows or default_rows(len(self._names)), guide, curves)

    def _shares(self, spreads: np.ndarray) -> pd.Series:
        spreads = spreads[: len(self._names)]
        return pd.Series(spreads / max(spreads.sum(), 1e-300), self._names, name="influence")

    def _saved_params(self) -> dict[str, Any]:
        # JSON has neither NumPy's types nor numbers as keys, so values by column are saved as lists of pairs.
        given = self.get_params() | opinions(self.state.settings, self.state.mean.measures)
        given["fixed_weights"] = self.state.settings.fixed_weights
        if not isinstance(self.directions, str):
            given["directions"] = {self._names[position(k, self._names)]: v for k, v in self.directions.items()}
        if self.shapes is not None:
            given["shapes"] = {self._names[position(k, self._names)]: v for k, v in self.shapes.items()}
        return {
            name: list(value.items()) if isinstance(value, dict) else np.asarray(value, object).tolist()
            for name, value in given.items()
        }

    @classmethod
    def _from_saved_params(cls, params: dict[str, Any]) -> Self:
        paired = {name: dict(params[name]) for name in _BY_COLUMN if isinstance(params.get(name), list)}
        return cls(**cast(dict[str, Any], params | paired))
