import numpy as np
import pytest
from scipy.stats import norm

from ltacore.core.stopping import Standing, Watch


def standing(watched, claims=()):
    return Standing.of(watched, Watch(None, 0.015, claims), 250)


def mixed(rounds=400):
    return np.random.default_rng(0).normal(size=(4, rounds, 2))


@pytest.mark.parametrize("quantity", [0, 1])
def test_chains_that_disagree_have_not_settled_however_many_their_draws(quantity):
    watched = mixed()
    assert standing(watched).is_done
    watched[0, :, quantity] += 3
    assert not standing(watched).is_done and standing(watched).settled.tolist() == [quantity != 0, quantity != 1]


@pytest.mark.parametrize(("scale", "settled"), [(0.0, True), (0.001, True), (0.05, False)])
def test_slow_chains_have_settled_where_more_draws_would_change_nothing_that_is_shown(scale, settled):
    watched = mixed()
    watched[:, :, 0] = scale * np.repeat(np.random.default_rng(0).uniform(0, 3, (4, 10)), 40, axis=1)
    assert standing(watched).settled[0] == settled


def test_a_long_tail_needs_more_draws_than_the_bulk_shows():
    watched = mixed(120)
    assert standing(watched).is_done
    watched[:, :, 0] = np.exp(2 * watched[:, :, 0])
    assert standing(watched).effective_draws[0] > 250 and not standing(watched).is_done


@pytest.mark.parametrize(("chance", "done"), [(0.5, True), (0.975, False), (0.025, False), (0.9999, True)])
def test_chains_run_on_while_a_claim_is_on_its_threshold(chance, done):
    found = standing(mixed() + norm.ppf(chance), [(0, 0.0, 0.975)])
    assert found.settled.all() and found.is_done == done
