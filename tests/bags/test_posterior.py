import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import approx_fprime
from scipy.stats import gennorm

from ltacore import LatentOWA
from ltacore.bags import posterior
from ltacore.bags.langevin import Curvature, Glider
from ltacore.bags.priors import NoiseModel, OperatorPrior, SpreadPrior
from ltacore.core.splines import Basis
from tests.bags.tables import simulate


def test_the_chains_gradient_matches_finite_differences(monkeypatch):
    chains, advance = [], posterior._Chain.advance
    monkeypatch.setattr(
        posterior._Chain, "advance", lambda chain, **more: chains.append(chain) or advance(chain, **more)
    )
    LatentOWA().fit(*simulate(rows=60, sizes=(2, 3, 5), noise=0.2, value=np.sum)[:2])
    chain = chains[-1]
    numeric = approx_fprime(chain.position, lambda position: chain._density(position)[0], 1e-8)
    np.testing.assert_allclose(chain._density(chain.position)[1], numeric, atol=1e-3)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array], ids=["dense", "bordered"])
def test_the_integrator_samples_a_known_gaussian(form):
    rng = np.random.default_rng(0)
    design = np.c_[rng.random((40, 4)) < 0.3, np.ones(40), rng.normal(size=40)]
    precision = design.T @ design / 0.25 + np.eye(6)
    metric = Curvature.of(form(design[:, :4]), design[:, 4:]).metric(0.25, np.ones(6))

    def density(x):
        return -x @ precision @ x / 2, -precision @ x, None

    glider, draws = Glider(6, rng), [np.zeros(6)]
    for _ in range(3000):
        draws.append(glider.glide(draws[-1], density(draws[-1]), density, metric)[0])
    whitened = np.array(draws) @ np.linalg.cholesky(precision)
    np.testing.assert_allclose(np.cov(whitened.T), np.eye(6), atol=0.12)


@pytest.mark.parametrize("count", [2, 30])
def test_the_spreads_draws_match_its_posterior_by_quadrature(count):
    rng, powers = np.random.default_rng(0), (2.0, 8.0)
    values = rng.uniform(-1, 1, count)
    prior, grid = SpreadPrior(values, 2.0, powers), np.linspace(0.05, 60, 30_000)
    draws = [prior.draw(values, rng) or prior.spread for _ in range(4000)]
    likelihoods = (gennorm.pdf(values[:, None], b, scale=grid / gennorm.std(b)).prod(axis=0) for b in powers)
    expected = np.average(np.log(grid), weights=prior.density(grid) * sum(likelihoods))
    assert np.log(draws).mean() == pytest.approx(expected, abs=0.1 / count)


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
    assert (
        noise.tail <= 4 and noise.slope == pytest.approx(-0.5, abs=0.11) and noise.scale == pytest.approx(0.2, rel=0.15)
    )


def test_on_noisy_data_the_default_beats_the_papers_weights():
    errors = []
    for seed in range(4):
        bags, y, _ = simulate(seed, names=40, sizes=(8,), noise=0.1, value=np.mean)
        models = LatentOWA(), LatentOWA.paper()
        errors.append([np.abs(model.fit(bags, y.clip(0, 1)).weights(8) - 1 / 8).mean() for model in models])
    ours, papers = np.mean(errors, axis=0)
    assert ours < 0.4 * papers


def test_a_rare_yes_is_not_written_off_as_noise():
    bags, chances, _ = simulate(rows=1500, value=lambda held: 0.4 * np.mean(held) ** 2)
    yes = np.random.default_rng(0).random(1500) < chances
    predicted = LatentOWA().fit(bags, yes).predict(bags)
    assert predicted.mean() == pytest.approx(yes.mean(), abs=0.01) and np.corrcoef(predicted, chances)[0, 1] > 0.7
