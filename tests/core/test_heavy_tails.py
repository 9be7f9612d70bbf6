import numpy as np
import pytest
from scipy import stats
from scipy.integrate import quad
from scipy.optimize import approx_fprime
from scipy.special import logsumexp

from ltacore.core.heavy_tails import SKEWS, TAILS, HeavyTailedEffects

VALUES = np.random.default_rng(0).standard_t(3, 12)


def prior_of(values):
    return HeavyTailedEffects(len(values), 2.0, (2.0, 4.0, 8.0), present=True)


def log_density(place, scale):
    stretched = VALUES / (scale * SKEWS[place] ** np.sign(VALUES))
    return np.sum(stats.t.logpdf(stretched, TAILS[place]) + np.log(2 / (SKEWS[place] + 1 / SKEWS[place]) / scale))


@pytest.mark.parametrize("place", [0, 7, 13])
def test_a_shapes_odds_against_the_normal_match_integration(place):
    prior = prior_of(VALUES)

    def integral(of_spread):
        return quad(lambda log: np.exp(of_spread(np.exp(log)) + prior.log_belief(np.exp(log)) + 20), -5, 5)[0]

    heavy = integral(lambda spread: log_density(place, spread / 2)) / len(TAILS)
    normal = integral(lambda spread: stats.norm.logpdf(VALUES, 0, spread).sum())
    found = logsumexp(prior.evidence(VALUES)[1], axis=1)
    assert found[3 + place] - found[0] == pytest.approx(np.log(heavy / normal), abs=0.01)


def test_the_energy_is_the_densitys_and_its_gradient_matches_finite_differences():
    prior = prior_of(VALUES)
    prior.shape, prior.spread = 3 + 13, 1.4
    energy, gradient = prior.energy(VALUES)
    stretched = VALUES / (0.7 * SKEWS[13] ** np.sign(VALUES))
    assert energy == pytest.approx(np.sum(stats.t.logpdf(0, 3) - stats.t.logpdf(stretched, 3)))
    np.testing.assert_allclose(gradient, approx_fprime(VALUES, lambda at: prior.energy(at)[0]), atol=1e-5)


def test_skewed_values_have_heavy_tails_and_normal_or_even_ones_do_not():
    samples = [
        law.ppf(np.linspace(0.01, 0.99, 50)) for law in (stats.lognorm(1), stats.gumbel_l, stats.norm, stats.uniform)
    ]
    assert [prior_of(each).log_odds_of_heavy_tails(each) > 0 for each in samples] == [True, True, False, False]
