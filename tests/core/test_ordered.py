import numpy as np
import pytest
from scipy.optimize import approx_fprime

from ltacore.core import ordered


@pytest.mark.parametrize("classes", [2, 3, 6])
def test_the_loss_is_that_of_the_chances_and_its_derivatives_match_finite_differences(classes):
    rng = np.random.default_rng(0)
    likelihood = ordered.OrderedLikelihood(np.arange(30) % classes, rng.uniform(0.5, 2, 30), classes)
    point = rng.normal(size=30 + classes - 2)

    def loss(x):
        return likelihood.loss(x[:30], {"gaps": x[30:]})

    def gradient(x):
        return np.r_[loss(x).by_eta, loss(x).by_block.get("gaps", [])]

    chances = ordered.chances(point[:30], {"gaps": point[30:]})
    assert loss(point).total == pytest.approx(-likelihood.weights @ np.log(chances[range(30), likelihood.codes]))
    np.testing.assert_allclose(gradient(point), approx_fprime(point, lambda x: loss(x).total), atol=1e-4)

    weights, columns, extra = likelihood.working(point[:30], {"gaps": point[30:]})
    rows = np.c_[np.eye(30), columns.get("gaps", np.empty((30, 0)))]
    curvature = rows.T * weights @ rows
    # Gauss-Newton leaves out the exponential's own bend, which vanishes at the optimum.
    curvature[30:, 30:] += extra.get("gaps", 0) + np.diag(gradient(point)[30:])
    np.testing.assert_allclose(curvature, approx_fprime(point, gradient), atol=1e-4)
