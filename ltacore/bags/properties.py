"""The constituents' properties as the columns of a linear model for their scores."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ltacore import limits
from ltacore.core.splines import Basis
from ltacore.errors import InputError, quote

_MOST_CATEGORIES = 50
_FEWEST_FOR_A_CURVE = 8


@dataclass(frozen=True)
class Property:
    """One property, and what turns its values into columns. A gap counts as the average."""

    name: str
    categories: list[str]  # empty for a number
    knots: np.ndarray  # for a number: its smallest value, inner knots and largest value
    centre: np.ndarray  # each column's mean over the constituents

    def columns(self, values: pd.Series) -> np.ndarray:
        """For a category, one 0/1 column each. For a number, a straight line and then a bend at each inner knot."""
        known = values.notna().to_numpy()
        if self.categories:
            raw = (values.astype(str).to_numpy()[:, None] == np.array(self.categories)).astype(float)
        else:
            span = np.ptp(self.knots)
            along = (values.fillna(0).to_numpy(float) - self.knots[0]) / span
            bends = Basis(1, (self.knots - self.knots[0]) / span).bumps(along).toarray()[:, 1:-1]
            raw = np.column_stack([3 * along, bends])
        return np.where(known[:, None], raw - self.centre, 0.0)

    def grid(self) -> pd.Series:
        """The values at which to show the effect."""
        return pd.Series(self.categories or np.union1d(np.linspace(self.knots[0], self.knots[-1], 21), self.knots))


def checked(table: pd.DataFrame) -> pd.DataFrame:
    """The table with names as text, and each column as floats or as text."""
    if not isinstance(table, pd.DataFrame):
        raise InputError("properties must be a DataFrame indexed by name.")
    limits.refuse_above(len(table), limits.CONSTITUENTS, "rows of properties")
    limits.refuse_above(table.shape[1], limits.MEASURES, "properties")
    table = table.rename(index=str, columns=str)
    for labels in (table.index, table.columns):
        if labels.has_duplicates:
            raise InputError(f"The properties table lists {quote(labels[labels.duplicated()][0])} twice.")
    return pd.DataFrame({name: _floats_or_text(values) for name, values in table.items()}, index=table.index)


def _floats_or_text(values: pd.Series) -> pd.Series:
    values = values.infer_objects()
    if pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values):
        return values.astype(float).replace([np.inf, -np.inf], np.nan)
    return values.astype(object).map(str, na_action="ignore")


def describe(table: pd.DataFrame) -> list[Property]:
    """The properties that can explain anything: not constant, and not a text of its own for each constituent."""
    found = []
    for name, column in table.items():
        values = column.dropna()
        categories, knots = [], np.empty(0)
        if pd.api.types.is_numeric_dtype(values):
            usable = values.nunique() > 1
            if usable:
                knots = np.unique(
                    values.quantile(np.linspace(0, 1, 6 if values.nunique() >= _FEWEST_FOR_A_CURVE else 2))
                )
        else:
            counts = values.value_counts().sort_index().sort_values(ascending=False, kind="stable")
            categories = sorted(counts.index[counts > 1][:_MOST_CATEGORIES])
            usable = len(counts) > 1 and bool(categories)
        if usable:
            centre = Property(str(name), categories, knots, np.zeros(1)).columns(values).mean(axis=0)
            found.append(Property(str(name), categories, knots, centre))
    return found


def design(properties: list[Property], table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """All columns for these rows, and each column's prior group: one for all lines, one for each other set."""
    blocks, groups = [np.empty((len(table), 0))], []
    for number, each in enumerate(properties, start=1):
        blocks.append(each.columns(table[each.name]))
        groups += [number] * len(each.centre) if each.categories else [0] + [number] * (len(each.centre) - 1)
    return np.hstack(blocks), np.array(groups, dtype=int)
