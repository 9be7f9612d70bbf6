import numpy as np
from scipy.optimize import approx_fprime

from ltacore.core.curve import Polyline


def test_the_polyline_inverts_and_its_derivatives_match_finite_differences():
    rng = np.random.default_rng(0)
    knots, x, by_row = np.sort(rng.normal(size=6)), rng.normal(0, 2, 40), rng.normal(size=40)
    curve = Polyline(knots, rng.normal(size=5))
    np.testing.assert_allclose(curve.inverse(curve(x)), x)
    np.testing.assert_allclose(curve.at(x)[1], (curve(x + 1e-7) - curve(x)) / 1e-7, rtol=1e-5)
    numeric = approx_fprime(curve.log_slopes, lambda log_slopes: Polyline(knots, log_slopes)(x))
    np.testing.assert_allclose(curve.jacobian(x), numeric, atol=1e-5)
    np.testing.assert_allclose(curve.gradient(x, by_row), by_row @ numeric, atol=1e-4)
