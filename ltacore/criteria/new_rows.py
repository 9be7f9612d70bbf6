"""Rows of marks to score, as one fit sees them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ltacore.core import columns, covariates
from ltacore.core.new_rows import NewRows, Oddity
from ltacore.core.posterior import Posterior
from ltacore.core.terms import Linear, Sum, Values
from ltacore.criteria.fit import CriteriaFit
from ltacore.criteria.operators import with_gap_marks
from ltacore.criteria.terms import operator_term
from ltacore.errors import InputError, quote
from ltacore.formatting import number

MARGIN = 0.1  # of the trained range, by which a mark may lie beyond it without a flag
_MOST_DRAWS = 200


@dataclass(frozen=True)
class NewMarks(NewRows):
    """A row without marks has NaN for η."""

    fit: CriteriaFit
    marks: np.ndarray
    context: pd.DataFrame | None = None

    @classmethod
    def read(cls, fit: CriteriaFit, X: Any, context: Any, in_context: bool) -> "NewMarks":
        cells = zip(columns.new_cells(X, fit.names, fit.by_name), fit.names, fit.missing_codes, strict=True)
        marks = np.column_stack([columns.new_values(column, name, [], codes) for column, name, codes in cells])
        for row, i in np.argwhere(np.isinf(marks))[:1]:
            raise InputError(f"{quote(fit.names[i])} is infinite at position {row}. Use NaN for a gap.")
        placed = fit.context and in_context
        return cls(fit, marks, covariates.checked_context(context, len(marks), fit.context) if placed else None)

    def __len__(self) -> int:
        return len(self.marks)

    @cached_property
    def unmarked(self) -> np.ndarray:
        return np.isnan(self.marks).all(axis=1)

    @cached_property
    def counted(self) -> np.ndarray:
        """The marks, and those that gaps stand for."""
        return np.where(self.unmarked[:, None], np.nan, with_gap_marks(self.marks, self.fit.gap_marks))

    @cached_property
    def standardised(self) -> np.ndarray:
        return np.where(self.unmarked[:, None], 0.0, (self.counted - self.fit.origin) / self.fit.step)

    @cached_property
    def term(self) -> Sum:
        """η. Its first part is the operator's, and its last the context's, if there is one."""
        fit, level = self.fit, Linear("intercept", np.where(self.unmarked, np.nan, 1.0)[:, None])
        terms = [operator_term(fit.operator, self.standardised, len(fit.point["weights"])), level]
        if self.context is not None:
            terms.append(Linear("context", covariates.design_matrix(fit.context, self.context)))
        return Sum(terms)

    @cached_property
    def eta(self) -> np.ndarray:
        return self.term.at(self.fit.point).value

    def etas(self, draws: Posterior, guess: bool = False) -> Iterator[tuple[np.ndarray, Values]]:
        for draw, values in enumerate(draws):
            yield self.term.at(values).value + (self.guessed_context(values, draw) if guess else 0.0), values

    def drawn_scores(self) -> Iterator[np.ndarray]:
        return (eta for eta, _ in self.etas(self._draws))

    def predictions(self) -> np.ndarray:
        return self.fit.predicted(self.eta)

    @property
    def _draws(self) -> Posterior:
        return super()._draws.thinned(_MOST_DRAWS)

    def oddities(self) -> Iterator[Oddity]:
        fit, (low, high) = self.fit, self.fit.mark_range
        yield self.unmarked, "no marks", "In # of these rows there is no mark, and so no prediction."
        for i, (name, marks) in enumerate(zip(map(quote, fit.names), self.marks.T, strict=True)):
            gaps = np.isnan(marks) & ~self.unmarked
            if i in fit.gap_marks:
                yield gaps, f"{name} is missing, and counts as {number(fit.gap_marks[i], 2)}", ""
            elif fit.operator == "choquet":
                flag = f"{name} is missing, and counts as the mean of the other marks"
                yield gaps, flag, f"In # of these rows, {flag}."
            else:
                yield gaps, f"{name} is missing, and is left out", ""
            flag = f"{name} is outside the trained range ({number(low)} to {number(high)})"
            yield np.abs(marks - (low + high) / 2) > (0.5 + MARGIN) * (high - low), flag, f"In # of these rows, {flag}."
        yield from super().oddities()
