"""The terms of a match.

η = advantage + context + η(first side) − η(second side), where each side's η is that of a bag
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ltacore.core import flat
from ltacore.core.terms import Jacobian, Linear, Local, Sum, Term, Values, added, flattened
from ltacore.matches.container import side_difference

_SIGNS = np.array([1.0, -1.0])


@dataclass(frozen=True)
class Contest:
    """What the first side's members are worth, minus the second's. `sides` has one row a side."""

    sides: Term

    def at(self, values: Values) -> "ContestAt":
        local = self.sides.at(values)
        return ContestAt(local, side_difference(local.value))


class ContestAt(NamedTuple):
    sides: Local
    value: np.ndarray

    def gradient(self, by_row: np.ndarray) -> Values:
        return self.sides.gradient(np.outer(by_row, _SIGNS).ravel())

    def jacobian(self) -> Jacobian:
        return {name: side_difference(matrix) for name, matrix in self.sides.jacobian().items()}


@flattened.register
def _(term: Contest, places: flat.Places) -> flat.Parts:
    sides = flattened(term.sides, places).aggregation
    assert sides is not None
    return flat.Parts(aggregation=sides._replace(rows=sides.rows // 2, signs=np.resize(_SIGNS, len(sides.rows))))


@dataclass(frozen=True)
class Scored:
    """A term that reads its "scores" from another one, `source`, which has one row a score."""

    term: Term
    source: Term

    def at(self, values: Values) -> "_ScoredAt":
        source = self.source.at(values)
        local = self.term.at(values | {"scores": source.value})
        return _ScoredAt(local, source, local.value)


class _ScoredAt(NamedTuple):
    local: Local
    source: Local
    value: np.ndarray

    def gradient(self, by_row: np.ndarray) -> Values:
        gradient = self.local.gradient(by_row)
        return added([self.source.gradient(gradient.pop("scores")), gradient])

    def jacobian(self) -> Jacobian:
        jacobian = self.local.jacobian()
        by_scores: sparse.csr_array = jacobian.pop("scores")
        return added([jacobian, {name: by_scores @ columns for name, columns in self.source.jacobian().items()}])


@flattened.register
def _(term: Scored, places: flat.Places) -> flat.Parts:
    return flattened(term.term, places.deriving("scores", flattened(term.source, places).linear))


def match_predictor(contest: Term, size_columns: np.ndarray | None, further: Sequence[Term]) -> Sum:
    """η. Its first part is the contest. `size_columns` has one row a side, and `further` holds the advantage."""
    size = [] if size_columns is None else [Linear("size", side_difference(size_columns))]
    return Sum([contest, *size, *further])
