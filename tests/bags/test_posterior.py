import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import approx_fprime

from ltacore import LatentOWA
from ltacore.bags import langevin, posterior
from ltacore.bags.langevin import Curvature, Glider
from ltacore.bags.priors import NoiseModel, OperatorPrior, SpreadPrior
from ltacore.splines import Basis
from tests.bags.tables import simulate


def test_the_chains_gradient_matches_finite_differences(monkeypatch):
    chains, advance = [], posterior._Chain.advance
    monkeypatch.setattr(posterior._Chain, "advance", lambda chain: chains.append(chain) or advance(chain))
    LatentOWA().fit(*simulate(rows=60, sizes=(2, 3, 5), noise=0.2, value=np.sum)[:2])
    chain = chains[-1]
    numeric = approx_fprime(chain.position, lambda position: chain._density(position)[0], 1e-8)
    np.testing.assert_allclose(chain._density(chain.position)[1], numeric, atol=1e-3)


@pytest.mark.parametrize("dense_names", [300, 0], ids=["dense", "bordered"])
def test_the_integrator_samples_a_known_gaussian(monkeypatch, dense_names):
    monkeypatch.setattr(langevin, "_DENSE_NAMES", dense_names)
    rng = np.random.default_rng(0)
    design = np.c_[rng.random((40, 4)) < 0.3, np.ones(40), rng.normal(size=40)]
    precision = design.T @ design / 0.25 + np.eye(6)
    metric = Curvature.of(sparse.csr_array(design[:, :4]), design[:, 4:]).metric(0.25, np.ones(6))

    def density(x):
        return -x @ precision @ x / 2, -precision @ x, None

    glider, draws = Glider(6, rng), [np.zeros(6)]
    for _ in range(3000):
        draws.append(glider.glide(draws[-1], density(draws[-1]), density, metric)[0])
    whitened = np.array(draws) @ np.linalg.cholesky(precision)
    np.testing.assert_allclose(np.cov(whitened.T), np.eye(6), atol=0.12)


def test_the_spreads_draws_match_its_posterior_by_quadrature():
    rng, prior, values = np.random.default_rng(0), SpreadPrior(2.0), np.array([0.3, -1.2, 0.8, 0.1, -0.5, 1.9])
    draws = [1.0]
    for _ in range(8000):
        draws.append(prior.draw(values, draws[-1], rng))
    grid = np.linspace(0.05, 30, 30_000)
    density = prior.density(grid) * grid**-6 * np.exp(-values @ values / (2 * grid**2))
    assert np.mean(draws) == pytest.approx(np.average(grid, weights=density), rel=0.03)


def test_the_operators_coordinates_start_at_the_mean_and_can_be_inverted():
    basis = Basis.even(2, 6)
    prior, wanted = OperatorPrior(basis), np.random.default_rng(0).dirichlet(np.full(basis.size, 3))
    np.testing.assert_allclose(prior.increments(np.zeros(basis.size - 1))[0], basis.diagonal)
    np.testing.assert_allclose(prior.increments(prior.coordinates(wanted, 1e4))[0], wanted, atol=2e-3)


def test_the_noise_model_finds_heavy_tails_and_a_scale_that_follows_the_size():
    rng = np.random.default_rng(0)
    log_ratio = np.log(rng.integers(1, 9, 3000) / 4)
    residuals, noise = 0.2 * np.exp(-0.5 * log_ratio) * rng.standard_t(3, 3000), NoiseModel(np.ones(3000), log_ratio, 1)
    for _ in range(60):
        noise.draw(residuals, rng)
    assert noise.tail <= 4 and noise.slope == pytest.approx(-0.5, abs=0.11) and noise.scale == pytest.approx(0.2, rel=0.15)


def test_on_noisy_data_the_default_beats_the_papers_weights():
    errors = []
    for seed in range(4):
        bags, y, _ = simulate(seed, names=40, sizes=(8,), noise=0.1, value=np.mean)
        models = LatentOWA(), LatentOWA.paper()
        errors.append([np.abs(model.fit(bags, y.clip(0, 1)).weights(8) - 1 / 8).mean() for model in models])
    ours, papers = np.mean(errors, axis=0)
    assert ours < 0.4 * papers
