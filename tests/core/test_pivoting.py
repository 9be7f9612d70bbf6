import numpy as np
import pytest
from scipy.optimize import nnls

from ltacore.core.pivoting import solve_pivoting


@pytest.mark.parametrize("rows", [30, 200])
@pytest.mark.parametrize("guessed", [False, True])
def test_it_finds_the_least_error_that_scipy_does(rows, guessed):
    rng = np.random.default_rng(rows)
    design, y = rng.standard_normal((rows, 80)).cumsum(axis=1), rng.standard_normal(rows)
    found = solve_pivoting(design.T @ design, design.T @ y, rng.random(80) < 0.5 if guessed else None)
    assert found.min() >= 0 and np.linalg.norm(design @ found - y) == pytest.approx(nnls(design, y)[1], abs=1e-5)
