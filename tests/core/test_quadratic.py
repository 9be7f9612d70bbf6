from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from ltacore.core.quadratic import solve_convex, solve_nnls


def problem(seed, size, rows=100):
    rng = np.random.default_rng(seed)
    design = rng.random((rows, size))
    return design.T @ design, design.T @ (design @ rng.normal(0.1, 0.3, size))


@pytest.mark.parametrize("simplex", [True, False])
@pytest.mark.parametrize(("size", "rows"), [(1, 100), (7, 100), (70, 100), (12, 5)])
def test_both_solvers_meet_the_optimality_conditions(simplex, size, rows):
    for seed in range(4):
        gram, moment = problem(seed, size, rows)
        losses = []
        for solve in (solve_convex, solve_nnls):
            u = solve(gram, moment, simplex=simplex)
            slope = gram @ u - moment
            slope -= slope @ u * simplex
            assert u.min() >= 0 and (not simplex or u.sum() == pytest.approx(1))
            assert slope.min() > -1e-5 and abs(slope @ u) < 1e-5
            losses.append(u @ gram @ u - 2 * moment @ u)
        assert losses[0] == pytest.approx(losses[1], abs=1e-6)


def test_visitors_who_share_a_compiled_programme_get_their_own_answers():
    def solve(seed):
        return solve_convex(*problem(seed, 6), simplex=True)

    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(solve, range(16)))
    np.testing.assert_allclose(together, [solve(seed) for seed in range(16)], atol=1e-9)
