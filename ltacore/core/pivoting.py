"""Non-negative least squares for large programmes that are solved many times over with small changes.

Lawson and Hanson's method frees one unknown a step. Block principal pivoting (Júdice and Pires, 1994) exchanges all
that stand on the wrong side at once, and can start from the last solution, so a few Cholesky factors are enough.
"""

import numpy as np
from scipy.linalg.lapack import dposv

from ltacore.core.quadratic import solve_nnls

_SMALL = 40  # up to so many unknowns, SciPy's compiled loop is the quicker
_MOST_SETBACKS = 8  # exchanges in a row that leave no fewer wrong. They can cycle, and SciPy's method cannot


def solve_pivoting(gram: np.ndarray, moment: np.ndarray, positive: np.ndarray | None = None) -> np.ndarray:
    """Minimise uᵀ G u − 2 mᵀ u over u ≥ 0. `positive` guesses which unknowns end above 0."""
    if not len(moment):
        return moment
    free = np.ones(len(moment), bool) if positive is None else positive.copy()
    ridge, tolerance = 1e-11 * gram.trace() / len(gram), 1e-11 * np.abs(moment).max()  # the ridge of `solve_nnls`
    fewest, setbacks = len(moment) + 1, 0
    while len(moment) > _SMALL and setbacks < _MOST_SETBACKS:
        solution, places = np.zeros(len(moment)), np.flatnonzero(free)
        if len(places):
            block = gram.take(places, 0).take(places, 1)
            block.flat[:: len(block) + 1] += ridge
            _, solution[places], failed = dposv(block.T, moment[places], overwrite_a=True)
            if failed:
                break
        wrong = np.where(free, solution < 0, moment - gram @ solution > tolerance)
        if not wrong.any():
            return solution
        fewest, setbacks = (wrong.sum(), 0) if wrong.sum() < fewest else (fewest, setbacks + 1)
        # After a setback, only letting go of unknowns leads back to a feasible point.
        free ^= wrong & free if setbacks and (wrong & free).any() else wrong
    return solve_nnls(gram, moment, simplex=False)
