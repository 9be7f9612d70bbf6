"""Small linear algebra that allocates nothing."""

import numpy as np

from ltacore.core.compiled.jit import kernel, scalar_kernel
from ltacore.core.flat import Sparse


@kernel
def dot(first: np.ndarray, second: np.ndarray) -> float:
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@kernel
def add(target: np.ndarray, factor: float, source: np.ndarray) -> None:
    for i in range(len(target)):
        target[i] += factor * source[i]


@kernel
def copy(target: np.ndarray, source: np.ndarray) -> None:
    for i in range(len(target)):
        target[i] = source[i]


@kernel
def fill(target: np.ndarray, value: float) -> None:
    for i in range(len(target)):
        target[i] = value


@scalar_kernel
def add_product(matrix: Sparse, vector: np.ndarray, target: np.ndarray) -> None:
    """Add matrix × vector to the target."""
    for row in range(len(matrix.starts) - 1):
        first, last = matrix.starts[row], matrix.starts[row + 1]
        columns, total, other = matrix.columns[first:last], 0.0, 0.0
        if len(matrix.entries) < len(matrix.columns):
            # Two sums, since each addition must wait for the last.
            for j in range(len(columns) // 2):
                total += vector[columns[2 * j]]
                other += vector[columns[2 * j + 1]]
            total = matrix.entries[row] * (total + other + (vector[columns[-1]] if len(columns) % 2 else 0.0))
        elif len(columns) == len(vector):
            total = dot(vector, matrix.entries[first:])
        else:
            for j, entry in enumerate(matrix.entries[first:last]):
                total += entry * vector[columns[j]]
        target[row] += total


@scalar_kernel
def add_transposed(matrix: Sparse, by_row: np.ndarray, target: np.ndarray) -> None:
    """Add by_row × matrix to the target."""
    for row in range(len(matrix.starts) - 1):
        first, last = matrix.starts[row], matrix.starts[row + 1]
        columns, factor = matrix.columns[first:last], by_row[row]
        if len(matrix.entries) < len(matrix.columns):
            factor *= matrix.entries[row]
            for j in range(len(columns)):
                target[columns[j]] += factor
        elif len(columns) == len(target):
            add(target, factor, matrix.entries[first:])
        else:
            for j, entry in enumerate(matrix.entries[first:last]):
                target[columns[j]] += factor * entry


@kernel
def solve_lower(root: np.ndarray, vector: np.ndarray) -> None:
    """Replace the vector by root⁻¹ × vector."""
    for i in range(len(vector)):
        vector[i] = (vector[i] - dot(root[i, :i], vector)) / root[i, i]


@kernel
def solve_upper(root: np.ndarray, vector: np.ndarray) -> None:
    """Replace the vector by root⁻ᵀ × vector."""
    for i in range(len(vector) - 1, -1, -1):
        vector[i] /= root[i, i]
        add(vector[:i], -vector[i], root[i])
