import numpy as np
import pytest
from scipy import stats
from scipy.integrate import quad

from ltacore.core import shapes
from ltacore.core.priors import RandomEffects

VALUES = np.random.default_rng(0).standard_t(3, 12)
ALL = np.concatenate([shapes.light_shapes(2, 4, 8), shapes.heavy_shapes()])
PRIOR = RandomEffects(2.0, shapes=ALL, present=True)


def log_density(values, shape, spread):
    """By SciPy's distributions."""
    if shape["power"]:
        return stats.gennorm.logpdf(values, shape["power"], scale=spread / stats.gennorm.std(shape["power"])).sum()
    skew, scale = shape["skew"], spread / 2
    stretched = values / (scale * skew ** np.sign(values))
    return np.sum(stats.t.logpdf(stretched, shape["tail"]) + np.log(2 / (skew + 1 / skew) / scale))


@pytest.mark.parametrize("place", [1, 3, 10, 16])
def test_a_shapes_odds_against_the_normal_match_integration(place):
    def integral(shape):
        def density(log):
            return np.exp(log_density(VALUES, shape, np.exp(log)) + PRIOR.log_belief(np.exp(log)) + 20)

        return np.log(quad(density, -5, 5)[0]) + shape["log_weight"]

    found = [shapes.log_evidence(VALUES[None], ALL[[each]], PRIOR.log_belief).item() for each in (place, 0)]
    assert np.subtract(*found) == pytest.approx(integral(ALL[place]) - integral(ALL[0]), abs=0.02)


def test_skewed_values_have_heavy_tails_and_normal_or_even_ones_do_not():
    laws = stats.lognorm(1), stats.gumbel_l, stats.norm, stats.uniform
    odds = [shapes.log_odds_of_heavy_tails(law.ppf(np.linspace(0.01, 0.99, 50)), ALL, PRIOR.log_belief) for law in laws]
    assert [each > 0 for each in odds] == [True, True, False, False]
