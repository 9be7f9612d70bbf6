import numpy as np
import pytest

from ltacore.core.splines import Basis, control_points

X = np.linspace(0, 1, 57)


def cox_de_boor(knots, i, degree, x):
    if degree == 0:
        return ((knots[i] <= x) & (x < knots[i + 1])).astype(float)
    total = np.zeros(len(x))
    if (left := knots[i + degree] - knots[i]) > 0:
        total += (x - knots[i]) / left * cox_de_boor(knots, i, degree - 1, x)
    if (right := knots[i + degree + 1] - knots[i + 1]) > 0:
        total += (knots[i + degree + 1] - x) / right * cox_de_boor(knots, i + 1, degree - 1, x)
    return total


@pytest.mark.parametrize("degree", range(5))
def test_bumps_follow_the_recursion(degree):
    basis = Basis(degree, np.array([0, 0.2, 0.5, 0.9, 1]))
    expected = [cox_de_boor(basis.padded_knots, i, degree, X[:-1]) for i in range(basis.size + 1)]
    np.testing.assert_allclose(basis.bumps(X[:-1]).toarray().T, expected, atol=1e-12)


@pytest.mark.parametrize("degree", range(5))
@pytest.mark.parametrize("n_knots", [2, 3, 11])
def test_any_increments_on_the_simplex_rise_from_0_to_1(degree, n_knots):
    basis = Basis.even(degree, n_knots)
    increments = np.random.default_rng(degree).dirichlet(np.full(basis.size, 0.3), 20)
    curves = basis.curve(increments, X)
    assert np.diff(curves).min() > -1e-12
    np.testing.assert_allclose(curves[:, [0, -1]], [[0, 1]] * 20, atol=1e-12)
    np.testing.assert_allclose(curves, increments @ basis.rising(X).T, atol=1e-12)
    np.testing.assert_allclose(curves.T, basis.bumps(X) @ control_points(increments).T, atol=1e-12)


@pytest.mark.parametrize("degree", range(1, 5))
def test_the_diagonal_is_the_straight_line_and_the_ends_clamp(degree):
    basis = Basis(degree, np.array([0, 0.1, 0.7, 1]))
    np.testing.assert_allclose(basis.curve(basis.diagonal, [-3, *X, 4]), [0, *X, 1], atol=1e-12)
