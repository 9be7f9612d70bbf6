"""What every estimator has in common."""

import traceback
import warnings
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any, ClassVar, Generic, Literal, Protocol, Self, TypeVar, dataclass_transform

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.metrics import check_scoring, r2_score
from sklearn.utils import ClassifierTags, Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from ltacore.core.covariates import Covariate, level_name
from ltacore.core.new_rows import NewRows
from ltacore.core.outcomes import Outcome
from ltacore.errors import DataWarning, InputError
from ltacore.export.files import write_atomically
from ltacore.export.formulas import Formulas, Writer
from ltacore.export.model_file import Content, file_bytes
from ltacore.roles import Roles
from ltacore.targets import as_numbers

DRAFT = "Still working: this is a draft of a fit that had not finished, and the final figures may differ."
# A `scoring` for each kind of scikit-learn's scorers: of one metric, of the model's own `score`, and of several.
_METRIC, _ANY_SCORER = "r2", ("r2", None, ("r2",))


class Fitted(Protocol):
    """What every estimator's state has."""

    @property
    def outcome(self) -> Outcome: ...

    @property
    def context(self) -> list[Covariate]: ...

    @property
    def converged(self) -> bool: ...


State = TypeVar("State", bound=Fitted)
T = TypeVar("T")


@dataclass_transform(kw_only_default=True, eq_default=False)
def arguments(estimator: type[T]) -> type[T]:
    """Make an estimator's annotated attributes its keyword arguments, which are stored unchecked until `fit`."""
    return dataclass(kw_only=True, eq=False, repr=False)(estimator)


class Model(RegressorMixin, BaseEstimator, Generic[State]):
    """A scikit-learn regressor that keeps all it has learned in one frozen dataclass.

    Learned attributes are properties that read it.
    """

    kind: ClassVar[Literal["bags", "scores", "measures", "criteria", "matches"]]  # as in `Dataset.kind`
    lower_is_better = False  # an argument of the estimators that can turn it
    has_sql: ClassVar[bool] = False  # `to_sql`, and a workbook of live formulas
    _schema: Any  # the module that converts its state to and from the file format
    _state: State
    # These two hold the state that they speak of, so that they lapse with a new fit.
    _reading: tuple[State, Roles | None] | None = None
    _drafted: State | None = None

    @property
    def family(self) -> str:
        """The page that shows it."""
        return "bags" if self.kind == "scores" else self.kind

    @property
    def roles(self) -> Roles | None:
        """How the table behind the present fit was read. None after a fit to arrays."""
        state, roles = self._reading or (None, None)
        return roles if state is getattr(self, "_state", None) else None

    def read_as(self, roles: Roles | None) -> Self:
        """Remember how the table behind the present fit was read, so that new tables are read alike."""
        self._reading = self.state, roles
        return self

    @property
    def draft_(self) -> bool:
        """Whether this only stands in for a fit that had not finished."""
        return self.state is self._drafted

    def as_draft(self) -> Self:
        """A copy that is marked as a draft, also in its file."""
        draft = copy(self)
        draft._drafted = self.state
        return draft

    def with_state(self, state: State) -> Self:
        """A copy that has learned this instead."""
        other = copy(self)
        other._state = state
        return other

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_state")

    @property
    def state(self) -> State:
        """All that was learned."""
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return self._state

    @property
    def outcome_(self) -> str:
        """The kind of outcome: "number", "binary" or "ordered"."""
        return self._outcome.kind

    @property
    def classes_(self) -> np.ndarray:
        """The labels from lowest to highest. An outcome that is a number has none."""
        if self.outcome_ == "number":
            raise AttributeError("The outcome is a number, so there are no classes.")
        return np.array(self._outcome.classes)[self._class_order()]

    @property
    def labels(self) -> list[str]:
        """What a table of predictions has chances for, from the lowest."""
        return [] if self.outcome_ == "number" else list(map(level_name, self.classes_))

    @property
    def context_levels_(self) -> dict[str, list[str] | None]:
        """The columns of the context, each with its levels, or None for numbers."""
        return {each.name: each.categories or None for each in self.state.context}

    @property
    def judged_(self) -> bool:
        """Whether it was fitted to preferences, and not to an outcome."""
        return False

    @property
    def converged_(self) -> bool:
        return self.state.converged

    @property
    def has_intervals_(self) -> bool:
        raise NotImplementedError

    @property
    def settings_(self) -> dict[str, Any]:
        """The settings in force, as arguments for a manual fit."""
        raise NotImplementedError

    @property
    def warnings_(self) -> list[str]:
        """What the training data cannot show."""
        raise NotImplementedError

    @property
    def diagnostics_(self) -> dict[str, Any]:
        raise NotImplementedError

    @property
    def pins_(self) -> list[str]:
        """What was set by hand, in words."""
        return []

    @property
    def _outcome(self) -> Outcome:
        return self.state.outcome

    def fit(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None, *, context: Any = None, groups: Any = None
    ) -> Self:
        raise NotImplementedError

    def predict(self, X: Any, *, context: pd.DataFrame | None = None) -> np.ndarray:
        """Each row's expected outcome: for yes or no, a probability. A `DataWarning` says what makes some less sure."""
        return self._rows_with_warnings(X, context).predictions()

    @available_if(lambda model: not model.__sklearn_is_fitted__() or model.outcome_ != "number")
    def predict_proba(self, X: Any, *, context: pd.DataFrame | None = None) -> np.ndarray:
        """The probability of each of `classes_`: one row for each row of X."""
        return self._rows_with_warnings(X, context).chances()[:, self._class_order()]

    def predict_intervals(
        self, X: Any, level: float = 0.9, noise: bool = True, *, context: pd.DataFrame | None = None
    ) -> pd.DataFrame:
        """Where each row's next outcome should fall, or with `noise=False` its expected outcome."""
        return self.new_rows(X, context).intervals(level, noise)

    def context_effects(self, level: float = 0.9) -> dict[str, pd.DataFrame]:
        raise NotImplementedError

    def flags(self, X: Any, *, context: pd.DataFrame | None = None) -> list[str]:
        """For each row, what makes its prediction less certain, or ""."""
        return self.new_rows(X, context).flags()

    def new_rows(self, X: Any, context: Any = None) -> NewRows:
        """The input, checked. Its predictions come without warnings, and its `caveats` list those."""
        raise NotImplementedError

    def score(
        self, X: Any, y: Any, sample_weight: ArrayLike | None = None, *, context: pd.DataFrame | None = None
    ) -> float:
        """R² of the predictions. Labels count as they do in `predict`."""
        return r2_score(self.as_numbers(y), self.predict(X, context=context), sample_weight=sample_weight)

    def as_numbers(self, y: Any) -> np.ndarray:
        """Outcomes on the scale of `predict`."""
        return as_numbers(y, self._outcome)

    def __sklearn_tags__(self) -> Tags:
        """Scorers take chances only from a classifier, so to them a model of labels is one."""
        tags = super().__sklearn_tags__()
        if self.__sklearn_is_fitted__() and self.outcome_ != "number" and _is_scored_by(_METRIC):
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        return tags

    def _class_order(self) -> np.ndarray | slice:
        """scikit-learn's metrics take the labels to be in alphabetical order, whatever `classes_` says."""
        return np.argsort(self._outcome.classes) if _is_scored_by(_METRIC) else slice(None)

    def _rows_with_warnings(self, X: Any, context: Any = None, **further: Any) -> Any:
        rows = self.new_rows(X, context, **further)
        if context is None and self.state.context and rows.context is not None and _is_scored_by(*_ANY_SCORER):
            raise InputError(
                "The model was fitted with a context, which this scorer does not pass on, so its score would be too "
                "low. Use ltacore.compare(model, X, y, context=...), or the default scorer with metadata routing: "
                "model.set_fit_request(context=True).set_score_request(context=True)."
            )
        for caveat in rows.caveats():
            warnings.warn(caveat, DataWarning, stacklevel=3)
        return rows

    def for_folds(self) -> Self:
        """An unfitted copy that predicts about as well, and spends no time on intervals."""
        return clone(self)

    def formulas(self) -> Formulas:
        """The prediction as SQL and workbooks spell it, if the model `has_sql`."""
        raise NotImplementedError

    def _formulas(self, describe: Callable[[Writer], None], about: list[str]) -> Formulas:
        return Formulas(describe, [DRAFT, *about] if self.draft_ else about, self.roles)

    def workbook(self, n_rows: int | None = None) -> bytes:
        raise NotImplementedError

    def _saved_params(self) -> dict[str, Any]:
        """The constructor's arguments in a form that JSON can hold."""
        return self.get_params(deep=False)

    @classmethod
    def _from_saved_params(cls, params: dict[str, Any]) -> "Model[State]":
        return cls(**params)

    def file_bytes(self) -> bytes:
        # A user's subclass is saved as the estimator that it extends.
        name = next(base.__name__ for base in type(self).__mro__ if base.__module__.startswith("ltacore."))
        return file_bytes(Content(name, self._saved_params(), self.roles, self._schema.saved(self.state), self.draft_))

    @classmethod
    def from_file(cls, content: Content, version: int) -> "Model[State]":
        model = cls._from_saved_params(content.settings)
        model._state = model._schema.restored(content.state, version)
        return (model.as_draft() if content.draft else model).read_as(content.reading)

    def save(self, path: str | Path) -> None:
        """Write the model to a JSON file that `load_model` opens. The file holds no training rows."""
        write_atomically(path, self.file_bytes())

    def to_excel(self, path: str | Path, n_rows: int | None = None) -> None:
        """Write a workbook: for measures, `n_rows` rows of live formulas that predict; for bags, summaries."""
        write_atomically(path, self.workbook(n_rows))


def _is_scored_by(*scorings: Any) -> bool:
    """Whether a scorer of one of these kinds is waiting for this call.

    A scorer makes the same calls as any program, but ignores the order of `classes_`, and passes on no context.
    scikit-learn has no hook to refuse it by, so nothing but the stack tells the two apart.
    """
    running = {id(frame.f_code) for frame, _ in traceback.walk_stack(None)}
    return any(id(code) in running for scoring in scorings for code in _methods_of_scorer(scoring))


@cache
def _methods_of_scorer(scoring: Any) -> list[CodeType]:
    """Taken from a real one, so that nothing depends on what scikit-learn calls its private modules and methods."""
    kinds = set(type(check_scoring(Model(), scoring)).__mro__) - set(BaseEstimator.__mro__)
    return [method.__code__ for kind in kinds for method in vars(kind).values() if isinstance(method, FunctionType)]
