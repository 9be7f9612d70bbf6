"""What the lesson on false leans claims."""

import pytest

from ltacore.studies.false_leans import CEILING, REPEATS, UNEQUAL, fitted, leans

SEEDS = range(1, 5)


@pytest.mark.parametrize(("cause", "strength", "direction"), [(CEILING, 40, 1), (UNEQUAL, 55, -1)])
def test_a_bias_leans_one_way_until_its_term_explains_it(cause, strength, direction):
    alone, explained = (leans(cause, strength, term, SEEDS) for term in (False, True))
    assert alone["misses"].all() and (direction * (alone["orness"] - 0.5)).min() > 0.08
    assert (explained["orness"] - 0.5).abs().max() < 0.04


def test_repeats_lean_either_way_until_their_term_widens_the_interval():
    alone, explained = (leans(REPEATS, 10, term, SEEDS) for term in (False, True))
    assert set(alone["orness"][alone["misses"]] > 0.5) == {True, False}
    assert (explained["high"] - explained["low"] > 2 * (alone["high"] - alone["low"])).all()
    assert explained["misses"].sum() <= 1


@pytest.mark.parametrize(("cause", "strength"), [(CEILING, 0), (UNEQUAL, 25)])
def test_without_the_cause_the_truth_is_a_plain_mean(cause, strength):
    assert fitted(cause, strength, 1, False).rank_weights_ == pytest.approx([0.25] * 4, abs=0.04)


def test_the_term_finds_the_planted_importance():
    assert fitted(UNEQUAL, 55, 1, True).importance_["A"] == pytest.approx(0.55, abs=0.03)
