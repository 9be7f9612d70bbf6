import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.stats import norm

from ltacore.core import mixing
from ltacore.core.posterior import interval


def autoregressive(correlation, shape, seed=0):
    """Standard normal chains along the second axis."""
    noise = np.random.default_rng(seed).standard_normal(shape)
    start = correlation * np.random.default_rng(seed + 1).standard_normal((shape[0], 1, shape[2]))
    return lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], noise, axis=1, zi=start)[0]


@pytest.mark.parametrize("correlation", [0.0, 0.5, 0.9])
def test_the_effective_draws_are_those_of_theory(correlation):
    found = mixing.effective_draws(autoregressive(correlation, (4, 2000, 8)))
    assert found.mean() == pytest.approx(8000 * (1 - correlation) / (1 + correlation), rel=0.12)


def test_r_hat_sees_chains_that_disagree_and_chains_that_drift():
    draws = autoregressive(0.3, (4, 300, 3))
    draws[0, :, 1] += 1.5
    draws[:, :, 2] += np.linspace(0, 2.5, 300)
    agreeing, apart, drifting = mixing.r_hat(draws)
    assert agreeing < 1.02 and min(apart, drifting) > 1.1


@pytest.mark.parametrize("correlation", [0.0, 0.9])
def test_the_draws_for_the_ends_foretell_how_far_the_pooled_ends_move(correlation):
    draws = autoregressive(correlation, (4, 500, 600))
    moved = np.quantile(draws, 0.05, axis=(0, 1)).std()
    # The standard error of the 5% quantile of n normal draws is √(0.05 × 0.95 / n) over the density there.
    worth = 0.05 * 0.95 / (norm.pdf(norm.ppf(0.05)) * moved) ** 2
    assert 0.55 * worth < np.median(mixing.draws_for_ends(draws)) < worth


@pytest.mark.parametrize("correlation", [0.0, 0.8])
def test_the_error_of_the_ends_is_how_far_the_end_in_a_long_tail_moves(correlation):
    draws = np.exp(autoregressive(correlation, (4, 500, 200)))
    moved = np.quantile(draws, 0.95, axis=(0, 1)).std()
    assert np.median(mixing.error_of_ends(draws)) == pytest.approx(moved, rel=0.2)


def test_intervals_from_a_short_sticky_chain_still_hold_their_share():
    drawn = autoregressive(0.8, (1, 60, 3000))[0]
    widened, plain = interval(drawn, 0.9), np.quantile(drawn, [0.05, 0.95], axis=0)
    held, held_plainly = (np.mean(norm.cdf(high) - norm.cdf(low)) for low, high in (widened, plain))
    assert held_plainly < 0.83 and held > 0.86
