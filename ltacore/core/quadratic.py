"""The small quadratic programme under both families.

    minimise  uᵀ G u − 2 mᵀ u   subject to  u ≥ 0  and, on the simplex, Σu = 1

G is a Gram matrix with its penalties added, and m holds the columns' products with the outcome.
"""

from collections.abc import Callable
from functools import lru_cache
from threading import Lock
from typing import Any

import numpy as np
from scipy.linalg import LinAlgError
from scipy.linalg.lapack import dposv, dpotrf, dpotri, dtrtrs
from scipy.optimize import nnls

from ltacore.errors import InputError

_LARGEST_REUSED = 64
_reuse_lock = Lock()


def solve_convex(gram: np.ndarray, moment: np.ndarray, *, simplex: bool) -> np.ndarray:
    """Solve through cvxpy. This is the reference; loops call `solve_nnls`."""
    form = _least_squares_form(gram, moment)
    if len(moment) > _LARGEST_REUSED:
        return _solved(_programme(*form, simplex), simplex)
    with _reuse_lock:
        problem, parameters = _reusable(len(moment), simplex)
        for parameter, value in zip(parameters, form, strict=True):
            parameter.value = value
        return _solved(problem, simplex)


def solve_nnls(gram: np.ndarray, moment: np.ndarray, *, simplex: bool) -> np.ndarray:
    """Solve by non-negative least squares on the Cholesky factor, in microseconds."""
    factor, target = _least_squares_form(gram, moment)
    if simplex:
        # Where Σu = 1 the residual is (F − t 1ᵀ) u, which is homogeneous in u. One more row then fixes only the
        # length of u, not its direction, so normalising gives the exact solution.
        centred = factor - target[:, None]
        factor, target = np.ones((len(moment) + 1, len(moment))), np.zeros(len(moment) + 1)
        factor[:-1], target[-1] = centred / max(np.abs(centred).max(), 1e-300), 1.0
    solution = nnls(factor, target, maxiter=50 * len(moment))[0]
    return solution / solution.sum() if simplex else solution


def solve_partly_free(
    gram: np.ndarray, moment: np.ndarray, free: int, solve: Callable[[np.ndarray, np.ndarray], np.ndarray]
) -> np.ndarray:
    """The same programme where the first `free` unknowns have no constraint. `solve` takes what is left.

    The free unknowns are a linear function of the others, so their Schur complement eliminates them.
    """
    if not free:
        return solve(gram, moment)
    border = gram[:free, free:]
    follow = dposv(gram[:free, :free], np.column_stack([moment[:free], border]))[1]
    if free == len(moment):
        return follow[:, 0]
    eliminated = border.T @ follow
    rest = solve(gram[free:, free:] - eliminated[:, 1:], moment[free:] - eliminated[:, 0])
    return np.concatenate([follow[:, 0] - follow[:, 1:] @ rest, rest])


def inverse(matrix: np.ndarray) -> np.ndarray:
    """Of a symmetric matrix. If rounding has left it positive definite, that takes a third of the work."""
    factor, failed = dpotrf(matrix)
    if failed:
        return np.linalg.inv(matrix)
    upper = dpotri(factor, overwrite_c=True)[0]
    return upper + np.triu(upper, 1).T


@lru_cache(maxsize=16)
def _reusable(size: int, simplex: bool) -> tuple[Any, tuple[Any, Any]]:
    """A small programme takes longer to compile than to solve, so it is compiled once for each size."""
    import cvxpy

    factor, target = cvxpy.Parameter((size, size)), cvxpy.Parameter(size)
    return _programme(factor, target, simplex), (factor, target)


def _programme(factor: Any, target: Any, simplex: bool) -> Any:
    import cvxpy  # slow to import, and many runs never need it

    u = cvxpy.Variable(target.shape, nonneg=True)
    return cvxpy.Problem(cvxpy.Minimize(cvxpy.sum_squares(factor @ u - target)), [cvxpy.sum(u) == 1] * simplex)


def _solved(problem: Any, simplex: bool) -> np.ndarray:
    # A warm start would let one fit's result depend on the fit before it.
    problem.solve(solver="CLARABEL", warm_start=False, tol_gap_abs=1e-12, tol_gap_rel=1e-12)
    if (u := problem.variables()[0].value) is None:
        raise InputError(f"The convex solver did not converge: it ended as {problem.status}.")
    solution = np.maximum(u, 0.0)
    return solution / solution.sum() if simplex else solution


def _least_squares_form(gram: np.ndarray, moment: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """F and t such that ‖F u − t‖² is the objective, up to a scale and a constant."""
    scale = max(gram.trace() / len(gram), 1e-300)
    scaled = gram / scale
    # The ridge lets a singular Gram matrix factor, and is far too small to move a determined solution.
    scaled.flat[:: len(gram) + 1] += 1e-11
    # LAPACK is called directly, as SciPy's checks would take longer than the work.
    factor, failed = dpotrf(scaled)
    if failed:
        raise LinAlgError("The Gram matrix is not positive semi-definite.")
    return factor, dtrtrs(factor, moment / scale, trans=1)[0]
