"""What the estimators have in common that take a table with one column a measure or a criterion."""

from collections.abc import Sequence
from typing import Any, Protocol, TypeVar

import numpy as np
import pandas as pd
from sklearn.utils import Tags

from ltacore.core.columns import Name
from ltacore.export.sql import query
from ltacore.model import Fitted, Model

CONTEXT = "(context)"  # its column among the contributions


class FittedToColumns(Fitted, Protocol):
    @property
    def names(self) -> list[Name]: ...


State = TypeVar("State", bound=FittedToColumns)


class TableModel(Model[State]):
    has_sql = True

    @property
    def feature_names_in_(self) -> np.ndarray:
        return np.array(self._names, dtype=object)

    @property
    def n_features_in_(self) -> int:
        return len(self._names)

    def predict_intervals(self, X: Any, level: float = 0.9, noise: bool = True, *, context: Any = None) -> pd.DataFrame:
        """Where each row's next outcome should fall, or with `noise=False` its expected outcome."""
        table = self.new_rows(X, context).intervals(level, noise)
        return table.set_axis(X.index) if isinstance(X, pd.DataFrame) else table

    def to_sql(self, dialect: str | None = None, table: str = "data", keys: str | Sequence[str] = ()) -> str:
        """One SELECT that reads `table` and returns its columns `keys`, `prediction` and, for labels, `label`."""
        return query(self.formulas(), dialect, table, keys)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    @property
    def _names(self) -> list[Name]:
        return self.state.names

    def _table(self, values: np.ndarray, X: Any) -> pd.DataFrame:
        return pd.DataFrame(values, X.index if isinstance(X, pd.DataFrame) else None, self._names)
