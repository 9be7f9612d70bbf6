"""Terms. A model's linear predictor η is a sum of terms, and each reads the blocks of parameters that it names.

Fitting, sampling, predicting and breaking down all call the same terms.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce, singledispatch
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy import sparse

from ltacore.core.flat import Parts, Places

Values = dict[str, np.ndarray]  # by block
Jacobian = dict[str, Any]  # by block: a dense or a sparse matrix, with one row for each row of the table


class Local(Protocol):
    """A term at one value of its blocks."""

    @property
    def value(self) -> Any:
        """For each row, or one number for all."""

    def gradient(self, by_row: np.ndarray) -> Values:
        """The gradient of Σ by_row × value."""

    def jacobian(self) -> Jacobian: ...


class Tangent(NamedTuple):
    """The `Local` of a term whose gradient is no quicker than its Jacobian."""

    value: np.ndarray
    jacobian: Callable[[], Jacobian]

    def gradient(self, by_row: np.ndarray) -> Values:
        return {name: by_row @ columns for name, columns in self.jacobian().items()}


class Term(Protocol):
    def at(self, values: Values) -> Local: ...


@dataclass(frozen=True)
class Linear:
    """columns × block. The columns may be sparse."""

    block: str
    columns: Any

    def at(self, values: Values) -> Local:
        return Tangent(self.columns.dot(values[self.block]), lambda: {self.block: self.columns})


@dataclass(frozen=True)
class Levels:
    """Each row takes one entry of the block, such as its group's random effect."""

    block: str
    codes: np.ndarray
    count: int

    def at(self, values: Values) -> Local:
        return _LevelsAt(self, values[self.block].take(self.codes))


class _LevelsAt(NamedTuple):
    term: Levels
    value: np.ndarray

    def gradient(self, by_row: np.ndarray) -> Values:
        return {self.term.block: np.bincount(self.term.codes, by_row, self.term.count)}

    def jacobian(self) -> Jacobian:
        rows = len(self.value)
        entries = np.ones(rows), self.term.codes, np.arange(rows + 1)
        return {self.term.block: sparse.csr_array(entries, shape=(rows, self.term.count))}


@dataclass(frozen=True)
class Sum:
    terms: Sequence[Term]

    def at(self, values: Values) -> "SumAt":
        parts = [term.at(values) for term in self.terms]
        total = parts[0].value
        for part in parts[1:]:
            total = total + part.value
        return SumAt(parts, total)


class SumAt(NamedTuple):
    parts: list[Local]
    value: np.ndarray

    def gradient(self, by_row: np.ndarray) -> Values:
        return added(part.gradient(by_row) for part in self.parts)

    def jacobian(self) -> Jacobian:
        return added(part.jacobian() for part in self.parts)


@singledispatch
def flattened(term: Term, places: Places) -> Parts:
    """The term as the compiled sampler reads it. This serves a linear one, and each other kind registers its own."""
    zeros = {name: np.zeros(place.stop - place.start) for name, place in places.slices.items()}
    return Parts(sum(sparse.csr_array(by) @ places.matrix(name) for name, by in term.at(zeros).jacobian().items()))


@flattened.register
def _(term: Sum, places: Places) -> Parts:
    return reduce(Parts.plus, (flattened(each, places) for each in term.terms))


def added(derivatives: Iterable[dict[str, Any]]) -> dict[str, Any]:
    """Derivatives by block. Those of a block that several terms read add up."""
    total: dict[str, Any] = {}
    for by_block in derivatives:
        for name, derivative in by_block.items():
            total[name] = total[name] + derivative if name in total else derivative
    return total


def scale_rows(matrix: Any, factors: np.ndarray) -> Any:
    """A dense or a sparse (CSR) matrix with each row multiplied by its factor."""
    if not sparse.issparse(matrix):
        return matrix * factors[:, None]
    entries = matrix.data * factors.repeat(np.diff(matrix.indptr)), matrix.indices, matrix.indptr
    return sparse.csr_array(entries, shape=matrix.shape)
