"""The calibrated mean as a scikit-learn estimator."""

import hashlib
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ltacore import checks
from ltacore.errors import DataWarning, InputError
from ltacore.measures import diagnostics, fitting
from ltacore.measures.columns import Name, as_frame, has_names, new_columns, position, training_columns
from ltacore.measures.fitting import State
from ltacore.measures.gram import Rows
from ltacore.measures.intervals import band, draw_means, prediction_band
from ltacore.measures.mean import Mean
from ltacore.measures.settings import DIRECTIONS, Settings, checked_settings
from ltacore.measures.threshold import Classifier, best_threshold
from ltacore.model import Model
from ltacore.progress import part
from ltacore.threads import one_thread

_GRID = 101


class CalibratedMean(Model[State]):
    """A weighted mean of measures, each first put on the outcome's scale by its own monotone curve.

        F(x) = Σ w_i φ_i(x_i),   or with a generator g,   F(x) = g⁻¹(Σ w_i g(φ_i(x_i)))

    X is a DataFrame or an array of shape (rows, measures), on any scales. `docs/measures.md` describes each argument.
    In new rows, a value beyond the trained range counts as its end, and a gap gives NaN.

    >>> model = CalibratedMean().fit(frame, y)
    >>> model.weights_, model.transform(frame), model.predict(frame)
    """

    kind = "measures"
    _state_type = State
    # What is worked out once, beside what it was worked out from.
    _summary: tuple[tuple, tuple[Mean, np.ndarray]] | None = None
    _drawn: tuple[State, list[Mean]] | None = None

    def __init__(
        self,
        *,
        degree: int = 3,
        n_knots: int | str = "auto",
        smoothness: float | str = "auto",
        lambda_w: float | str = "auto",
        lambda_c: float = 0.0,
        directions: str | Mapping[Any, str] = "auto",
        free_ends: bool = True,
        generator: str | float = "arithmetic",
        solver: str = "auto",
        knot_placement: str = "data",
        rescale: bool = True,
        min_slope: float = 1e-6,
        fixed_weights: Mapping[Any, float] | Sequence[float] | None = None,
        intervals: bool | str = "auto",
        warm_start: bool = False,
        random_state: int | None = 0,
    ) -> None:
        self.degree = degree
        self.n_knots = n_knots
        self.smoothness = smoothness
        self.lambda_w = lambda_w
        self.lambda_c = lambda_c
        self.directions = directions
        self.free_ends = free_ends
        self.generator = generator
        self.solver = solver
        self.knot_placement = knot_placement
        self.rescale = rescale
        self.min_slope = min_slope
        self.fixed_weights = fixed_weights
        self.intervals = intervals
        self.warm_start = warm_start
        self.random_state = random_state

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
        }
        return cls(degree=degree, n_knots=n_knots, lambda_w=lambda_w, **published | changes)

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn the weights and the curves. Sample weights are relative, and 0 leaves a row out."""
        frame = as_frame(X)
        kept, outcomes, weights = checks.training_rows(y, sample_weight, len(frame))
        columns = training_columns(frame, kept)
        rows = Rows(list(columns.values()), outcomes, weights)
        settings = checked_settings(self.get_params(), list(columns), len(kept))
        split = 0.9 if settings.generator == "arithmetic" and settings.convex else 0.1
        with part(0, split), one_thread():
            blank, gram = self._summarise(rows, list(columns), settings)
        with part(split, 1), one_thread():
            self._state = fitting.fit(rows, blank, gram, settings, has_names(X))
        if not self.converged_:
            warnings.warn("The solver stopped before it converged.", DataWarning, stacklevel=2)
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        """The calibrated measures, in the outcome's units. The prediction is their weighted mean."""
        return self._table(self._fitted.mean.calibrated(self._rows_with_warnings(X)), X)

    def fit_transform(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> pd.DataFrame:
        return self.fit(X, y, sample_weight).transform(X)

    def contributions(self, X: Any) -> pd.DataFrame:
        """Each measure's part of each prediction: its calibrated value times its weight in that row."""
        return self._table(self._fitted.mean.contributions(self._rows_with_warnings(X)), X)

    def predict_intervals(self, X: Any, level: float = 0.9, noise: bool = True) -> pd.DataFrame:
        """`low` and `high` for a new outcome of each row, or without `noise` for its expected outcome."""
        limits = prediction_band(self._fitted, self._draws, self._rows(X), level, noise)
        return pd.DataFrame(limits, index=X.index if isinstance(X, pd.DataFrame) else None)

    def flags(self, X: Any) -> list[str]:
        """For each row, its gaps and its values beyond the trained range, or ""."""
        return diagnostics.row_flags(self._fitted.mean.measures, self._rows(X))

    def classifier(self, X: Any, y: ArrayLike, cutoff: float) -> Classifier:
        """The paper's classifier for "y ≥ cutoff", with the threshold that has the best F-measure on these rows."""
        predicted, cutoff = self.predict(X), checks.real_number(cutoff, "cutoff")
        positive = checks.numbers(y, len(predicted), "outcome") >= cutoff
        return Classifier(self, cutoff, best_threshold(predicted, positive))

    def curve(self, column: Name, level: float = 0.9) -> pd.DataFrame:
        """One calibration curve over its trained range: `x`, `value` and, with intervals, `low` and `high`."""
        mean, index = self._fitted.mean, position(column, self._names)
        knots = mean.measures[index].basis.knots
        # Points between the knots too, since a skewed measure does most of its work in a sliver of its range.
        between = np.interp(np.arange(8 * len(knots) - 7) / 8, np.arange(len(knots)), knots)
        x = np.unique(mean.measures[index].raw(np.r_[np.linspace(0, 1, _GRID), between].round(14)))
        value = mean.curve(index, x)
        limits = band([draw.curve(index, x) for draw in self._draws], value, level) if self.has_intervals_ else {}
        return pd.DataFrame({"x": x, "value": value, **limits})

    def knots(self, column: Name) -> pd.DataFrame:
        """The points `x`, `value` of a curve at its knots, both ends included."""
        mean, index = self._fitted.mean, position(column, self._names)
        x = mean.measures[index].raw(mean.measures[index].basis.knots)
        return pd.DataFrame({"x": x, "value": mean.curve(index, x)})

    def distribution(self, column: Name) -> pd.DataFrame:
        """A histogram of a measure in the training rows: each bin's `left`, `right` and `count`."""
        measure = self._fitted.mean.measures[position(column, self._names)]
        edges = measure.raw(np.linspace(0, 1, len(measure.counts) + 1))
        return pd.DataFrame({"left": edges[:-1], "right": edges[1:], "count": measure.counts.astype(int)})

    def weight_intervals(self, level: float = 0.9) -> pd.DataFrame:
        """`low` and `high` for each measure's weight."""
        limits = band([draw.weights for draw in self._draws], self._fitted.mean.weights, level)
        return pd.DataFrame(limits, index=self._names)

    def generator_curve(self, level: float = 0.9) -> pd.DataFrame:
        """The generator over the calibrated range, scaled from 0 to 1, with the columns of `curve`."""
        mean = self._fitted.mean
        x = np.linspace(mean.ends[0], mean.ends[1], _GRID)
        drawn = self._draws if self.has_intervals_ and mean.generator.learned else []
        curves = np.array([each.generator(x) for each in (mean, *drawn)])
        curves = (curves - curves[:, :1]) / np.maximum(curves[:, -1:] - curves[:, :1], 1e-300)
        limits = band(list(curves), curves[0], level) if self.has_intervals_ else {}
        return pd.DataFrame({"x": x, "value": curves[0], **limits})

    def power_interval(self, level: float = 0.9) -> tuple[float, float]:
        """The interval of a learned power."""
        if self._fitted.settings.generator != "power":
            raise InputError('Only a learned power has an interval. Fit with generator="power".')
        limits = band([draw.generator.shape for draw in self._draws], self._fitted.mean.generator.shape, level)
        return float(limits["low"][0]), float(limits["high"][0])

    def to_sql(self) -> str:
        """One SELECT that reads a table named `data` and returns `prediction`."""
        from ltacore.export.sql import model_sql

        return model_sql(self)

    @property
    def weights_(self) -> pd.Series:
        return pd.Series(self._fitted.mean.weights, index=self._names, name="weight")

    @property
    def directions_(self) -> pd.Series:
        return pd.Series([DIRECTIONS[each] for each in self._fitted.mean.falling], self._names, name="direction")

    @property
    def power_(self) -> float | None:
        """The mean's power: 1 is arithmetic, 0 geometric and −1 harmonic. None for a spline generator."""
        g = self._fitted.mean.generator
        return None if g.kind == "spline" else 1.0 if g.kind == "linear" else float(g.shape[0])

    @property
    def compensation_(self) -> str:
        """A sentence on whether a low measure can be made up for by a high one."""
        mean = self._fitted.mean
        return diagnostics.compensation(mean, self._draws if self.has_intervals_ and mean.generator.learned else None)

    @property
    def identifiability_(self) -> list[str]:
        """Sentences on what the model fixes by convention, because no data could tell it."""
        return diagnostics.identifiability(self._fitted)

    @property
    def warnings_(self) -> list[str]:
        return diagnostics.training_warnings(self._fitted)

    @property
    def settings_(self) -> dict[str, Any]:
        """The values in force. As arguments of the constructor they give the same fit."""
        settings = self._fitted.settings
        same = ("degree", "n_knots", "smoothness", "lambda_w", "lambda_c", "free_ends", "generator", "rescale")
        return {name: getattr(settings, name) for name in (*same, "min_slope", "fixed_weights")} | {
            "directions": self.directions_.to_dict(),
            "knot_placement": "even" if settings.even_knots else "data",
        }

    @property
    def feature_names_in_(self) -> np.ndarray:
        return np.array(self._names, dtype=object)

    @property
    def n_features_in_(self) -> int:
        return len(self._names)

    @property
    def converged_(self) -> bool:
        return self._fitted.converged

    @property
    def has_intervals_(self) -> bool:
        return self._fitted.settings.intervals

    @property
    def _names(self) -> list[Name]:
        return [measure.name for measure in self._fitted.mean.measures]

    @property
    def _draws(self) -> list[Mean]:
        if not self.has_intervals_:
            raise InputError("This model has no intervals. Fit it with automatic settings or with intervals=True.")
        if self._drawn is None or self._drawn[0] is not self._state:
            with one_thread():
                self._drawn = self._state, draw_means(self._state)
        return self._drawn[1]

    def _summarise(self, rows: Rows, names: list[Name], settings: Settings) -> tuple[Mean, np.ndarray]:
        """The pass over the rows. A warm start skips it while the data and the bases stay the same."""
        if not self.warm_start:
            return fitting.summarise(rows, names, settings)
        digest = hashlib.sha256()
        for column in (*rows.columns, rows.y, rows.weights):
            digest.update(np.ascontiguousarray(column).data)
        bases = settings.degree, settings.n_knots, settings.even_knots, settings.rescale, settings.free_ends
        key = digest.digest(), names, bases
        if self._summary is None or self._summary[0] != key:
            self._summary = key, fitting.summarise(rows, names, settings)
        return self._summary[1]

    def _rows(self, X: Any) -> list[np.ndarray]:
        return new_columns(X, self._names, self._fitted.by_name)

    def _caveats(self, columns: list[np.ndarray]) -> Iterable[str]:
        return diagnostics.row_warnings(self._fitted.mean.measures, columns)

    def _predict(self, columns: list[np.ndarray]) -> np.ndarray:
        return self._fitted.mean.predict(columns)

    def _table(self, values: np.ndarray, X: Any) -> pd.DataFrame:
        return pd.DataFrame(values, X.index if isinstance(X, pd.DataFrame) else None, self._names)

    def _saved_params(self) -> dict[str, Any]:
        # JSON has neither NumPy's types nor numbers as keys, so values by column are saved as lists.
        params = {name: np.asarray(value).tolist() for name, value in self.get_params().items()}
        if not isinstance(self.directions, str):
            params["directions"] = [[self._names[position(k, self._names)], v] for k, v in self.directions.items()]
        return params | {"fixed_weights": self._fitted.settings.fixed_weights}

    @classmethod
    def _from_saved_params(cls, params: dict[str, Any]) -> Self:
        if isinstance(params.get("directions"), list):
            params = params | {"directions": dict(params["directions"])}
        return cls(**params)
