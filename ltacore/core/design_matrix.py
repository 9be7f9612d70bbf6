"""A design matrix that is never formed whole, so that its products take time and memory in proportion to the rows.

It consists of parts that stand side by side. A part is a plain array, a `Lookup` or a `Computed`.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, combinations, pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ltacore import progress

_CHUNK_CELLS = 400_000  # which stay in the processor's cache
_SHORTEST_CHUNK, _LONGEST_CHUNK = 256, 8192
_NARROW = 24  # columns, up to which a lookup is quicker when it is written out


class Lookup(NamedTuple):
    """Row i is `table[codes[i]]`, as for the levels of a category."""

    codes: np.ndarray
    table: np.ndarray

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.codes), self.table.shape[1]


class Computed(NamedTuple):
    """`build` gives the columns for some of the rows, transposed."""

    shape: tuple[int, int]
    build: Callable[[Any], np.ndarray]


Part = np.ndarray | Lookup | Computed


class DesignMatrix:
    __array_ufunc__ = None  # so that NumPy leaves `vector @ matrix` to this class

    def __init__(self, rows: int, parts: Sequence["Part | DesignMatrix"]) -> None:
        self.parts: list[Part] = []
        for part in parts:
            self.parts += part.parts if isinstance(part, DesignMatrix) else [part]
        widths = [part.shape[1] for part in self.parts]
        self.shape, self._places = (rows, sum(widths)), end_to_end(widths)
        self._wide: list[tuple[slice, Lookup]] = []
        self._narrow: list[Part] = []
        narrow = np.ones(self.shape[1], bool)
        for place, part in zip(self._places, self.parts, strict=True):
            if isinstance(part, Lookup) and part.shape[1] > _NARROW:
                self._wide.append((place, part))
                narrow[place] = False
            else:
                self._narrow.append(part)
        self._narrow_columns = np.flatnonzero(narrow)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: tuple[Any, Any]) -> "DesignMatrix":
        """Some rows, and the columns of some whole parts."""
        rows, columns = key
        starts = set(np.arange(self.shape[1])[columns].tolist())
        parts = [part for place, part in zip(self._places, self.parts, strict=True) if place.start in starts]
        places = np.arange(*rows.indices(len(self))) if isinstance(rows, slice) else rows
        return DesignMatrix(len(places), [_taken(part, rows, places) for part in parts])

    def __rmatmul__(self, by_row: np.ndarray) -> np.ndarray:
        return self.sums(by_row, np.zeros(len(self), int), 1)[0]

    def toarray(self, dtype: type = float) -> np.ndarray:
        return np.vstack([np.empty((0, len(self))), *(_built(part, slice(None)) for part in self.parts)], dtype=dtype).T

    def dot(self, vectors: np.ndarray) -> np.ndarray:
        """The product with a vector, or with several as columns."""
        total = np.zeros((len(self), *vectors.shape[1:]))
        for place, part in zip(self._places, self.parts, strict=True):
            if not (own := vectors[place]).any():
                continue
            if isinstance(part, Lookup):
                total += (part.table @ own)[part.codes]
            elif isinstance(part, Computed):
                for rows in self._slices():
                    total[rows] += part.build(rows).T @ own
            else:
                total += part @ own
        return total

    def gram(self, weights: np.ndarray) -> np.ndarray:
        """Xᵀ W X."""
        narrow, roots = self._narrow_columns, np.sqrt(weights)
        if len(self.parts) == 1 and isinstance(self.parts[0], np.ndarray):
            scaled = self.parts[0].T * roots
            return scaled @ scaled.T
        products = np.zeros((len(narrow), len(narrow)))
        by_level = [np.zeros((len(part.table), len(narrow))) for _, part in self._wide]
        for rows, chunk in self._chunks(roots):
            products += chunk @ chunk.T
            for sums, (_, part) in zip(by_level, self._wide, strict=True):
                _add_by_code(sums, part.codes[rows], roots[rows], chunk)
        if not self._wide:
            return products
        gram = np.empty((self.shape[1],) * 2)
        gram[np.ix_(narrow, narrow)] = products
        for sums, (place, (codes, table)) in zip(by_level, self._wide, strict=True):
            gram[place, narrow] = table.T @ sums
            gram[narrow, place] = gram[place, narrow].T
            weighted = table.T * np.sqrt(np.bincount(codes, weights, len(table)))
            gram[place, place] = weighted @ weighted.T
        for (place, one), (other_place, other) in combinations(self._wide, 2):
            gram[place, other_place] = one.table.T @ _lookup_sums(other, weights, one.codes, len(one.table))
            gram[other_place, place] = gram[place, other_place].T
        return gram

    def sums(self, by_row: np.ndarray, codes: np.ndarray, count: int) -> np.ndarray:
        """For each code up to `count`, the sum of its rows, each multiplied by its number in `by_row`."""
        sums, narrow = np.empty((count, self.shape[1])), np.zeros((count, len(self._narrow_columns)))
        for rows, chunk in self._chunks(np.ones(len(self))):
            _add_by_code(narrow, codes[rows], by_row[rows], chunk)
        sums[:, self._narrow_columns] = narrow
        for place, part in self._wide:
            sums[:, place] = _lookup_sums(part, by_row, codes, count)
        return sums

    def quadratic_forms(self, middle: np.ndarray) -> np.ndarray:
        """xᵀ M x for each row x, where M is symmetric."""
        narrow, forms = self._narrow_columns, np.zeros(len(self))
        inner = middle[np.ix_(narrow, narrow)]
        mixed = [2 * middle[narrow, place] @ part.table.T for place, part in self._wide]
        for rows, chunk in self._chunks(np.ones(len(self))):
            product = inner @ chunk
            for own, (_, part) in zip(mixed, self._wide, strict=True):
                product += own[:, part.codes[rows]]
            forms[rows] = np.einsum("ij,ij->j", chunk, product)
        for place, (codes, table) in self._wide:
            forms += np.einsum("ij,ij->i", table @ middle[place, place], table)[codes]
        for (place, one), (other_place, other) in combinations(self._wide, 2):
            forms += 2 * (one.table @ middle[place, other_place] @ other.table.T)[one.codes, other.codes]
        return forms

    def _slices(self) -> Iterable[slice]:
        length = min(max(_CHUNK_CELLS // max(len(self._narrow_columns), 1), _SHORTEST_CHUNK), _LONGEST_CHUNK)
        slices = [slice(start, start + length) for start in range(0, len(self), length)]
        return progress.steps(slices) if len(slices) > 1 else slices

    def _chunks(self, factors: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """Runs of rows, each with its narrow columns, transposed and multiplied by the rows' factors."""
        for rows in self._slices():
            chunk, start = np.empty((len(self._narrow_columns), len(factors[rows]))), 0
            for part in self._narrow:
                np.multiply(_built(part, rows), factors[rows], out=chunk[start : (start := start + part.shape[1])])
            yield rows, chunk


def end_to_end(sizes: Iterable[int], start: int = 0) -> list[slice]:
    """Where parts of these sizes stand."""
    return [slice(*pair) for pair in pairwise(accumulate(sizes, initial=start))]


def _built(part: Part, rows: slice) -> np.ndarray:
    if isinstance(part, Lookup):
        return part.table.T[:, part.codes[rows]]
    return part.build(rows) if isinstance(part, Computed) else part[rows].T


def _taken(part: Part, rows: Any, places: np.ndarray) -> Part:
    if isinstance(part, Lookup):
        return Lookup(part.codes[rows], part.table)
    if isinstance(part, Computed):
        return Computed((len(places), part.shape[1]), lambda some: part.build(places[some]))
    return part[rows]


def _add_by_code(sums: np.ndarray, codes: np.ndarray, factors: np.ndarray, chunk: np.ndarray) -> None:
    present, places = np.unique(codes, return_inverse=True)
    members = sparse.csc_array((factors, places, np.arange(len(codes) + 1)), shape=(len(present), len(codes)))
    sums[present] += members @ chunk.T


def _lookup_sums(part: Lookup, by_row: np.ndarray, codes: np.ndarray, count: int) -> np.ndarray:
    return sparse.csr_array((by_row, (codes, part.codes)), shape=(count, len(part.table))) @ part.table
