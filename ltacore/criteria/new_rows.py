"""Rows of marks to score, as one fit sees them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ltacore.bags import prediction
from ltacore.core import covariates
from ltacore.core.posterior import Posterior
from ltacore.core.terms import Linear, Sum, Values
from ltacore.criteria.fit import CriteriaFit
from ltacore.criteria.terms import operator_term
from ltacore.errors import InputError, quote
from ltacore.formatting import number
from ltacore.measures import columns

MARGIN = 0.1  # of the trained range, by which a mark may lie beyond it without a flag


@dataclass(frozen=True)
class NewMarks:
    """Without a `context`, each row is in the average one, and known to be. A row without marks has NaN for η."""

    fit: CriteriaFit
    marks: np.ndarray
    context: pd.DataFrame | None = None

    @classmethod
    def read(cls, fit: CriteriaFit, X: Any, context: Any) -> "NewMarks":
        cells = zip(columns.new_cells(X, fit.names, fit.by_name), fit.names, fit.missing_codes, strict=True)
        marks = np.column_stack([columns.new_values(column, name, [], codes) for column, name, codes in cells])
        for row, i in np.argwhere(np.isinf(marks))[:1]:
            raise InputError(f"{quote(fit.names[i])} is infinite at position {row}. Use NaN for a gap.")
        return cls(fit, marks, covariates.checked_context(context, len(marks), fit.context) if fit.context else None)

    def __len__(self) -> int:
        return len(self.marks)

    @property
    def log_size(self) -> np.ndarray:
        """As for bags, which share the intervals' code. The noise is the same in every row."""
        return np.zeros(len(self))

    @cached_property
    def unmarked(self) -> np.ndarray:
        return np.isnan(self.marks).all(axis=1)

    @cached_property
    def standardised(self) -> np.ndarray:
        return np.where(self.unmarked[:, None], 0.0, (self.marks - self.fit.origin) / self.fit.step)

    @cached_property
    def term(self) -> Sum:
        """η. Its first part is the operator's, and its last the context's, if there is one."""
        fit, level = self.fit, Linear("intercept", np.where(self.unmarked, np.nan, 1.0)[:, None])
        terms = [operator_term(fit.operator, self.standardised, len(fit.point["weights"])), level]
        if self.context is not None:
            terms.append(Linear("context", covariates.design(fit.context, self.context)))
        return Sum(terms)

    @cached_property
    def eta(self) -> np.ndarray:
        return self.term.at(self.fit.point).value

    def etas(self, draws: Posterior, guess: bool = False) -> Iterator[tuple[np.ndarray, Values]]:
        """η under each draw. With `guess`, unknown context varies between draws."""
        unknown = np.zeros((len(self), 0))
        if guess and self.context is not None:
            unknown = np.transpose([each.unknown(self.context[each.name]) for each in self.fit.context])
        guesses = np.random.default_rng(0).standard_normal((len(draws), unknown.shape[1]))
        for values, guessed in zip(draws, guesses, strict=True):
            vague = unknown @ (values["context spread"] * guessed) if unknown.size else 0.0
            yield self.term.at(values).value + vague, values

    def averaged(self, function: Callable[[np.ndarray, Values], np.ndarray]) -> np.ndarray:
        return function(self.eta, self.fit.point)

    def expected(self, eta: np.ndarray, values: Values) -> np.ndarray:
        return prediction.expected(self.fit, eta, values)  # type: ignore[arg-type]

    def oddities(self) -> Iterator[tuple[np.ndarray, str, str]]:
        """Each kind: the rows that have it, their flag, and a warning in which # stands for their number, or ""."""
        fit, (low, high) = self.fit, self.fit.mark_range
        yield self.unmarked, "no marks", "In # of these rows there is no mark, and so no prediction."
        for name, marks in zip(map(quote, fit.names), self.marks.T, strict=True):
            gaps = np.isnan(marks) & ~self.unmarked
            if fit.operator == "choquet":
                flag = f"{name} is missing, and counts as the mean of the other marks"
                yield gaps, flag, f"In # of these rows, {flag}."
            else:
                yield gaps, f"{name} is missing, and is left out", ""
            flag = f"{name} is outside the trained range ({number(low)} to {number(high)})"
            yield np.abs(marks - (low + high) / 2) > (0.5 + MARGIN) * (high - low), flag, f"In # of these rows, {flag}."
        if self.context is not None:
            yield from prediction.context_oddities(fit.context, self.context)

    def flags(self) -> list[str]:
        flags = np.full(len(self), "", dtype=object)
        for rows, flag, _ in self.oddities():
            flags[rows] += f"; {flag}"
        return [flag[2:] for flag in flags]
