"""The likelihood of orders, against matches, finite differences and its own calibration."""

from itertools import permutations

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit

from ltacore.core.ordered import DrawLikelihood
from ltacore.core.orders import Orders, RankingLikelihood, Within
from ltacore.core.terms import Linear

NAN = np.nan


def likelihood_of(places, weights=None, tail=0):
    contests = np.repeat(np.arange(len(places)), list(map(len, places)))
    weights = np.ones(len(places)) if weights is None else weights
    return RankingLikelihood(Orders(contests, np.concatenate(places).astype(float)), weights[contests], tail)


def test_two_sides_are_a_match():
    rng = np.random.default_rng(0)
    codes, weights, columns = rng.integers(3, size=30), rng.uniform(0.5, 2, 30), rng.normal(size=(60, 3))
    values = {"gaps": np.array([-0.4]), "b": rng.normal(size=3)}
    ranking = likelihood_of([[[NAN, 1], [2, 2], [1, 5]][code] for code in codes], weights)
    match, difference = DrawLikelihood(codes, weights, 3), columns[::2] - columns[1::2]
    local = Within(Linear("b", sparse.csr_array(columns)), ranking.orders.contests).at(values)
    ours, theirs = ranking.loss(local.value, values), match.loss(difference @ values["b"], values)
    assert ours.total == pytest.approx(theirs.total) and ours.by_block["gaps"] == pytest.approx(theirs.by_block["gaps"])
    np.testing.assert_allclose(local.gradient(ours.by_eta)["b"], theirs.by_eta @ difference)
    centred = local.jacobian()["b"].toarray()
    np.testing.assert_allclose(
        centred.T * ranking.working(local.value, values).weights @ centred,
        difference.T * match.working(difference @ values["b"], values).weights @ difference,
    )


@pytest.mark.parametrize("tail", [1, -1])
def test_with_a_tail_the_chances_of_all_orders_add_up_and_any_two_sides_meet_as_in_a_match(tail):
    eta, orders = np.array([0.3, -1.0, 1.2, 0.0]), list(permutations(range(4)))
    chances = np.exp([-likelihood_of([places], tail=tail).loss(eta, {}).total for places in orders])
    assert chances.sum() == pytest.approx(1)
    assert chances @ [places[0] < places[1] for places in orders] == pytest.approx(expit(1.3))


@pytest.mark.parametrize(("noise", "sign", "tail"), [("gumbel", 1, 1), ("gumbel", -1, -1), ("logistic", 1, 0)])
def test_the_tail_of_luck_is_found(noise, sign, tail):
    rng = np.random.default_rng(0)
    eta = rng.normal(size=(150, 10))
    assert likelihood_of(-eta - sign * getattr(rng, noise)(size=eta.shape)).with_tail(eta.ravel()).tail == tail


@pytest.mark.parametrize("tail", [0, 1, -1])
def test_the_gradient_matches_finite_differences(tail):
    ranking = likelihood_of([[2, 1, 2, NAN, NAN, 7], [NAN, 1, NAN], [1, 1, 1], [NAN, NAN], [1], [3, 2, 1]], None, tail)
    rng = np.random.default_rng(0)
    eta, gaps, step = rng.normal(size=18), ranking.start()[1], rng.normal(0, 1e-6, 19)
    up, down = (ranking.loss(eta + sign * step[1:], {"gaps": gaps + sign * step[0]}).total for sign in (1, -1))
    _, by_eta, by_block = ranking.loss(eta, {"gaps": gaps})
    assert np.r_[by_block.get("gaps", 0), by_eta] @ step == pytest.approx((up - down) / 2, rel=1e-5)
    assert not by_eta[12:15].any()


@pytest.mark.parametrize(("sides", "placed"), [(2, 1), (4, 4), (20, 20), (6, 1), (12, 3)])
def test_among_equal_sides_the_gradient_varies_as_much_as_the_loss_curves(sides, placed):
    ranking = likelihood_of([np.where(np.arange(sides) < placed, np.arange(sides), NAN)])
    eta, nudges = np.zeros(sides), 1e-6 * np.eye(sides)
    slopes = ranking.loss(eta, {}).by_eta
    curvature = sum((ranking.loss(nudge, {}).by_eta - slopes) @ nudge for nudge in nudges) * 1e12
    assert slopes @ slopes == pytest.approx(curvature, rel=1e-4)
