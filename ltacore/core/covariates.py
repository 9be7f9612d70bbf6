"""Covariates as the columns of a linear model: the properties of members, and the context of rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ltacore import limits
from ltacore.core.design_matrix import DesignMatrix, Lookup, Part, end_to_end
from ltacore.core.splines import Basis
from ltacore.errors import InputError, listing, quote

_FEWEST_FOR_A_CURVE = 8  # distinct values
_CURVE_KNOTS = 6
# A number with few values that each recur, such as a season or a batch, gets a knot at every one of them.
_MOST_CODES, _ROWS_A_CODE = 40, 8
_LINE_SPAN = 3.0  # a line's column spans this, so that it varies about as much as a standardised one


@dataclass(frozen=True)
class Covariate:
    """One column of a table, and what turns its values into columns of a design. A gap counts as the average."""

    name: str
    categories: list[str]  # empty for a number
    knots: np.ndarray  # for a number: its smallest value, inner knots and largest value
    centre: np.ndarray  # each column's mean over the training rows

    def columns(self, values: pd.Series) -> np.ndarray:
        """For a category, one 0/1 column each. For a number, a straight line and then a bend at each inner knot."""
        if self.categories:
            codes, table = self._lookup(values)
            return table[codes]
        span = np.ptp(self.knots)
        along = (np.nan_to_num(self._numbers(values)) - self.knots[0]) / span
        bends = Basis(1, (self.knots - self.knots[0]) / span).bumps(along).toarray()[:, 1:-1]
        raw = np.column_stack([_LINE_SPAN * along, bends])
        return np.where(self.unknown(values)[:, None], 0.0, raw - self.centre)

    def parts(self, values: pd.Series) -> list[Part]:
        """The same as parts of a `DesignMatrix`, one for each of its `prior_groups`."""
        if self.categories:
            return [self._lookup(values)]
        return [part for part in np.hsplit(self.columns(values), [1]) if part.shape[1]]

    def unknown(self, values: pd.Series) -> np.ndarray:
        """The gaps, and the levels that training did not show."""
        return self._codes(values) < 0 if self.categories else np.isnan(self._numbers(values))

    def outside(self, values: pd.Series) -> np.ndarray:
        """The numbers beyond the trained range."""
        if self.categories:
            return np.zeros(len(values), bool)
        numbers = self._numbers(values)
        return (numbers < self.knots[0]) | (numbers > self.knots[-1])

    def grid(self) -> pd.Series:
        """The values at which to show the effect."""
        return pd.Series(self.categories or np.union1d(np.linspace(self.knots[0], self.knots[-1], 21), self.knots))

    def _lookup(self, values: pd.Series) -> Lookup:
        count = len(self.categories)
        table = np.vstack([np.eye(count) - self.centre, np.zeros(count)])
        return Lookup(self._codes(values) % (count + 1), table)

    def _codes(self, values: pd.Series) -> np.ndarray:
        codes, distinct = pd.factorize(values)
        return np.append(pd.Index(self.categories).get_indexer([level_name(value) for value in distinct]), -1)[codes]

    def _numbers(self, values: pd.Series) -> np.ndarray:
        numbers = pd.to_numeric(values, errors="coerce").to_numpy(float, na_value=np.nan)
        if (typos := np.isnan(numbers) & values.notna().to_numpy()).any():
            raise InputError(f"{quote(self.name)} must hold numbers, but has {quote(values.iloc[np.argmax(typos)])}.")
        return numbers


def checked_table(table: pd.DataFrame, what: str) -> pd.DataFrame:
    """The table with its columns named in text, and each as floats or as text. `what` names the columns."""
    limits.refuse_above(table.shape[1], limits.MEASURES, what)
    table = table.rename(columns=str)
    if table.columns.has_duplicates:
        raise InputError(f"The {what} list {quote(table.columns[table.columns.duplicated()][0])} twice.")
    return pd.DataFrame({name: _floats_or_text(values) for name, values in table.items()}, index=table.index)


def checked_context(context: Any, count: int, needed: list[Covariate] | None = None, per: str = "rows") -> pd.DataFrame:
    """The context of `count` rows, by position. If none is given, all that is `needed` is missing."""
    names = [covariate.name for covariate in needed or ()]
    if context is None:
        return pd.DataFrame(np.nan, range(count), names)
    try:
        table = pd.DataFrame(context).reset_index(drop=True)
    except (TypeError, ValueError):
        raise InputError("context must be a DataFrame, with one row for each row of X.") from None
    if len(table) != count:
        raise InputError(f"context must have one row for each of the {count:,} {per}, but it has {len(table):,}.")
    table = checked_table(table, "context columns")
    if missing := [name for name in names if name not in table]:
        raise InputError(f"The context has no column {listing(missing)}, which the model needs. It may be left empty.")
    return table


def describe(table: pd.DataFrame, most_categories: int) -> list[Covariate]:
    """The columns that can explain anything: not constant, and not a text of its own in each row."""
    found = []
    for name, column in table.items():
        values = column.dropna()
        if values.nunique() < 2:
            continue
        if pd.api.types.is_numeric_dtype(values):
            uncentred = Covariate(str(name), [], _knots(values), np.zeros(1))
            found.append(replace(uncentred, centre=uncentred.columns(values).mean(axis=0)))
        else:
            counts = values.value_counts().sort_index().sort_values(ascending=False, kind="stable")
            if len(counts := counts[counts > 1].iloc[:most_categories].sort_index()):
                found.append(Covariate(str(name), list(counts.index), np.empty(0), counts.to_numpy() / counts.sum()))
        limits.refuse_above(_width(found), limits.CONTEXT_COEFFICIENTS, "levels and knots in the context or properties")
    return found


def design_matrix(covariates: list[Covariate], table: pd.DataFrame) -> DesignMatrix:
    """All columns for these rows. Only those of numbers are written out."""
    _refuse_many_cells([each for each in covariates if not each.categories], len(table))
    return DesignMatrix(len(table), [part for each in covariates for part in each.parts(table[each.name])])


def design(covariates: list[Covariate], table: pd.DataFrame) -> np.ndarray:
    """The same as a plain array."""
    _refuse_many_cells(covariates, len(table))
    return np.hstack([np.empty((len(table), 0)), *(each.columns(table[each.name]) for each in covariates)])


def spans(covariates: list[Covariate]) -> list[slice]:
    """Where each covariate's columns stand in the design."""
    return end_to_end(len(each.centre) for each in covariates)


def prior_groups(covariates: list[Covariate]) -> np.ndarray:
    """For each column, a number that those with one prior strength share: all lines, and each other set."""
    groups = []
    for number, each in enumerate(covariates, start=1):
        groups += [number] * len(each.centre) if each.categories else [0] + [number] * (len(each.centre) - 1)
    return np.array(groups, dtype=int)


def _width(covariates: list[Covariate]) -> int:
    return sum(len(each.centre) for each in covariates)


def _refuse_many_cells(covariates: list[Covariate], rows: int) -> None:
    what = "cells (rows × the levels and knots of the context or properties)"
    limits.refuse_above(rows * _width(covariates), limits.CONTEXT_CELLS, what)


def _knots(values: pd.Series) -> np.ndarray:
    distinct = np.unique(values)
    if len(distinct) <= min(_MOST_CODES, len(values) / _ROWS_A_CODE):
        return distinct
    return np.unique(values.quantile(np.linspace(0, 1, _CURVE_KNOTS if len(distinct) >= _FEWEST_FOR_A_CURVE else 2)))


def _floats_or_text(values: pd.Series) -> pd.Series:
    values = values.infer_objects()
    if pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values):
        return values.astype(float).replace([np.inf, -np.inf], np.nan)
    if values.dtype.kind == "M":
        return (values - pd.Timestamp(0, tz=values.dt.tz)) / pd.Timedelta(days=1)
    return values.astype(object).map(level_name, na_action="ignore")


def level_name(value: Any) -> str:
    """A level's name. 7 and 7.0 are one level, since a column of codes with a gap turns into floats."""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)
