import numpy as np
import pytest
from arviz_stats.base import array_stats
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


SPOILT = {
    "as drawn": lambda draws: draws,
    "one chain wider": lambda draws: draws * np.array([3.0, 1, 1, 1])[:, None],
    "one chain apart": lambda draws: draws + np.array([1.0, 0, 0, 0])[:, None],
    "tied": np.round,
    "mostly on a bound": lambda draws: np.maximum(draws, 0.5),
    "an odd length": lambda draws: draws[:, 1:],
}


@pytest.mark.parametrize("case", SPOILT)
def test_r_hat_and_the_effective_draws_are_those_of_arviz(case):
    draws = SPOILT[case](autoregressive(0.6, (4, 400, 1))[:, :, 0])
    assert mixing.r_hat(draws[:, :, None])[0] == pytest.approx(array_stats.rhat(draws, method="rank"), rel=1e-9)
    assert mixing.effective_draws(draws[:, :, None])[0] == pytest.approx(
        array_stats.ess(draws, method="bulk"), rel=0.05
    )


def test_a_constant_has_settled():
    draws = np.full((4, 100, 1), 0.1)
    assert mixing.r_hat(draws) == 1 and mixing.error_of_ends(draws) == 0


@pytest.mark.parametrize(
    ("means", "supported"),
    [((3, 3, 3, 3), True), ((3, 9, 5, 20), True), ((1.5, 1.5, 1.5, 1.5), False), ((9, 9, 9, 1.4), False)],
)
def test_a_claim_needs_each_chains_support_but_no_agreement_on_the_size(means, supported):
    margins = autoregressive(0.0, (4, 400, 1))[:, :, 0] + np.array(means)[:, None]
    assert mixing.is_supported(margins, 0.975) == supported


def test_slow_chains_must_clear_the_threshold_by_more():
    steps = norm.ppf((np.arange(400) + 0.5) / 400) + 2.1
    shuffled = np.random.default_rng(0).permuted(np.tile(steps, (4, 1)), axis=1)
    assert mixing.is_supported(shuffled, 0.975) and not mixing.is_supported(np.tile(steps, (4, 1)), 0.975)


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
