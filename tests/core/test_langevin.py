import numpy as np
import pytest
from scipy import sparse
from scipy.stats import gennorm

from ltacore.core.langevin import BAOAB
from ltacore.core.metric import Curvature, Metric
from ltacore.core.priors import RandomEffects
from ltacore.core.problem import Linearised


@pytest.mark.parametrize("wide", [0, 4], ids=["dense", "bordered"])
def test_the_integrator_samples_a_known_gaussian(wide):
    rng = np.random.default_rng(0)
    design = 2 * np.c_[rng.random((40, 4)) < 0.3, np.ones(40), rng.normal(size=40)]
    precision = design.T @ design + np.eye(6)
    linear = Linearised(sparse.csr_array(design[:, :4]) if wide else None, design[:, wide:], np.zeros((6 - wide,) * 2))
    metric = Metric(Curvature.of(linear), np.ones(6))

    def energy(x):
        return x @ precision @ x / 2, precision @ x, None

    integrator, draws = BAOAB(6, rng), [np.zeros(6)]
    for _ in range(2000):
        draws.append(integrator.advance(draws[-1], energy(draws[-1]), energy, metric)[0])
    whitened = np.array(draws) @ np.linalg.cholesky(precision)
    np.testing.assert_allclose(np.cov(whitened.T), np.eye(6), atol=0.15)


@pytest.mark.parametrize("count", [2, 30])
def test_the_spreads_draws_match_its_posterior_by_quadrature(count):
    rng, powers = np.random.default_rng(0), (2.0, 8.0)
    values, grid = rng.uniform(-1, 1, count), np.linspace(0.05, 60, 30_000)
    prior = RandomEffects(count, 2.0, powers, present=True)
    draws = [prior.update(values, rng) or prior.spread for _ in range(3000)]
    likelihoods = (gennorm.pdf(values[:, None], b, scale=grid / gennorm.std(b)).prod(axis=0) for b in powers)
    expected = np.average(np.log(grid), weights=grid**2 / (4 + grid**2) ** 2 * sum(likelihoods))
    assert np.log(draws).mean() == pytest.approx(expected, abs=0.1 / count + 0.005)
