"""What every estimator has in common."""

import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any, ClassVar, Generic, Literal, Self, TypeVar

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from ltacore.errors import DataWarning
from ltacore.export.files import write_atomically
from ltacore.reading.roles import Roles

State = TypeVar("State")


class Model(RegressorMixin, BaseEstimator, Generic[State]):
    """A scikit-learn regressor that keeps all it has learned in one frozen dataclass.

    A model file holds that dataclass, so its fields are part of the file format. They may be numbers, text, arrays,
    lists, dicts and further dataclasses. Learned attributes are properties that read it.
    """

    kind: ClassVar[Literal["bags", "scores", "measures"]]  # what it is fitted to, as in `Dataset.kind`
    _state_type: ClassVar[type]
    _state: State
    _reading: tuple[State, Roles | None] | None = None

    @property
    def family(self) -> str:
        """The page that shows it: "bags" or "measures"."""
        return "bags" if self.kind == "scores" else self.kind

    @property
    def roles(self) -> Roles | None:
        """How the table behind the present fit was read. None after a fit to arrays."""
        state, roles = self._reading or (None, None)
        return roles if state is getattr(self, "_state", None) else None

    def read_as(self, roles: Roles | None) -> Self:
        """Remember how the table behind the present fit was read, so that new tables are read alike."""
        self._reading = self._fitted, roles
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_state")

    @property
    def _fitted(self) -> State:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return self._state

    def predict(self, X: Any) -> np.ndarray:
        """Each row's expected outcome. What makes some of them less certain is said in a `DataWarning`."""
        return self._predict(self._rows_with_warnings(X))

    def _rows_with_warnings(self, X: Any) -> Any:
        rows = self._rows(X)
        for caveat in self._caveats(rows):
            warnings.warn(caveat, DataWarning, stacklevel=3)
        return rows

    def _predict_quietly(self, X: Any) -> np.ndarray:
        """For held-out rows, where unseen names and values are to be expected."""
        return self._predict(self._rows(X))

    def _rows(self, X: Any) -> Any:
        """New input, checked, in the form that `_caveats` and `_predict` take."""
        raise NotImplementedError

    def _caveats(self, rows: Any) -> Iterable[str]:
        raise NotImplementedError

    def _predict(self, rows: Any) -> np.ndarray:
        raise NotImplementedError

    def _saved_params(self) -> dict[str, Any]:
        """The constructor's arguments in a form that JSON can hold."""
        return self.get_params(deep=False)

    @classmethod
    def _from_saved_params(cls, params: dict[str, Any]) -> "Model[State]":
        return cls(**params)

    def save(self, path: str | Path) -> None:
        """Write the model to a JSON file that `load_model` opens. The file holds no training rows."""
        from ltacore.export.model_file import save_model

        save_model(self, path)

    def to_excel(self, path: str | Path, n_rows: int | None = None) -> None:
        """Write a workbook: for measures, `n_rows` rows of live formulas that predict; for bags, summaries."""
        from ltacore.export.workbook import model_workbook

        write_atomically(path, model_workbook(self, n_rows))
