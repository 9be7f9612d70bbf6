"""Contests of many sides, against known truths and against matches."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from ltacore import InputError, MatchOWA, compare, load_model, verdict
from ltacore.matches.contests import as_contests
from tests.matches.leagues import simulate_heats, simulate_matches

pytestmark = pytest.mark.filterwarnings("ignore::ltacore.DataWarning")
NAN = np.nan


def places_of(shown):
    return (-shown).argsort(axis=1).argsort(axis=1) + 1.0


def agreement(model, scores):
    return model.scores_.corr(scores)


@pytest.fixture(scope="module")
def weak_links():
    heats, shown, scores = simulate_heats(0, np.min, heats=200, players=20)
    return MatchOWA().fit(heats, places=places_of(shown), time=np.arange(200)), heats, scores


def test_the_weak_link_and_the_scores_are_found(weak_links):
    model, _, scores = weak_links
    assert verdict(model).claims["lean"] == "weaker" and model.orness(3) < 0.15
    weaker = scores[scores < scores.median()]  # the others rarely decide, so their scores are only bounded
    assert agreement(model, weaker) > 0.95 and model.counts_.sum() == 200 * 12 == model.score_history()["matches"].sum()


def test_chances_of_places_add_up_and_survive_the_model_file(weak_links, tmp_path):
    model, heats, _ = weak_links
    chances = model.place_chances([*heats[0], ["someone", "new", "p01"]])
    assert chances.columns.tolist() == [1, 2, 3, 4, 5] and chances.index[-1] == "someone + new + p01"
    np.testing.assert_allclose([chances.sum(axis=0), chances.sum(axis=1)], 1)
    assert model.place_chances(heats[0][:2]).iloc[0, 0] == pytest.approx(model.predict([heats[0][:2]])[0])
    model.save(tmp_path / "model.json")
    again = load_model(tmp_path / "model.json")
    pd.testing.assert_frame_equal(again.place_chances(heats[0]), model.place_chances(heats[0]))
    pd.testing.assert_frame_equal(again.leaderboard(), model.leaderboard())


@pytest.mark.parametrize("kind", ["ties", "non-finishers", "winner", "first two", "points"])
def test_each_kind_of_finish_gives_the_scores_and_chances_that_agree_with_those_of_pairs(kind):
    heats, shown, scores = simulate_heats(1, heats=150, crews=5, size=1, players=10, noise=1.0)
    places = places_of(shown)
    given = {
        "ties": {"places": -shown.round()},
        "non-finishers": {"places": np.where(shown < -1.5, NAN, places)},
        "winner": {"places": np.where(places == 1, 1, NAN)},
        "first two": {"places": np.where(places <= 2, places, NAN)},
        "points": {"y": 10 * shown + 100 * np.arange(150)[:, None]},
    }[kind]
    model = MatchOWA().fit(heats, **given)
    assert agreement(model, scores) > 0.9
    first, *others = heats[0]
    beaten = sum(model.place_chances([first, other]).iloc[0, 1] for other in others)
    assert model.place_chances(heats[0]).iloc[0] @ np.arange(5) == pytest.approx(beaten, abs=0.05)
    if kind == "points":
        assert np.polyfit(scores, model.scores_, 1)[0] == pytest.approx(10, rel=0.15)


def test_a_winner_alone_is_picked_by_the_softmax():
    heats, shown, _ = simulate_heats(2, heats=60, size=1, players=6)
    model = MatchOWA(gamma=1, shrinkage=1).fit(heats, places=np.where(places_of(shown) == 1, 1, NAN))
    np.testing.assert_allclose(model.place_chances(model.scores_.index)[1], softmax(model.scores_), atol=0.005)


def test_two_sides_give_the_model_of_matches():
    league = simulate_matches(0, n_matches=150, n_players=8, sizes=(2,))
    places, settings = (
        [[1, 2] if won else [NAN, 1] for won in league.y],
        {"advantage": False, "gamma": 1, "shrinkage": 2},
    )
    match = MatchOWA(**settings).fit(league.matches, league.y)
    assert MatchOWA(**settings).fit(league.matches, places=places).scores_.equals(match.scores_)
    contest = MatchOWA(**settings).fit(as_contests(league.matches), places=places)
    np.testing.assert_allclose(contest.scores_, match.scores_, atol=0.05)


@pytest.mark.parametrize("by_points", [False, True])
def test_a_side_has_a_context_of_its_own(by_points):
    heats, shown, _ = simulate_heats(3, heats=120, size=1, players=8)
    lanes = pd.DataFrame({"lane": ["inner", "b", "c", "d"] * 120, "day": np.arange(480) // 4 % 3})
    shown[:, 0] += 1
    model = MatchOWA().fit(heats, **{"y": shown} if by_points else {"places": places_of(shown)}, context=lanes)
    assert list(model.context_levels_) == ["lane"] and "same for all sides" in " ".join(model.warnings_)
    chances = model.place_chances(["new 1", "new 2", "new 3", "new 4"], context=lanes[:4])[1]
    assert chances.iloc[0] > 1.5 * chances.iloc[1:].max()


def test_members_of_a_side_may_have_roles():
    heats, _, scores = simulate_heats(4, heats=150, size=2, players=12)
    shown = np.array([[2 * scores[a] + 0.4 * scores[b] for a, b in heat] for heat in heats])
    shown += np.random.default_rng(0).normal(0, 0.5, shown.shape)
    crews = [[{"driver": a, "navigator": b} for a, b in heat] for heat in heats]
    assert MatchOWA().fit(crews, places=places_of(shown)).role_importance_["driver"] > 0.7


def test_the_check_holds_out_later_contests_beside_its_rivals():
    heats, shown, _ = simulate_heats(5, np.min, heats=120, size=2, players=12)
    found = compare(MatchOWA(), heats, places=places_of(shown), n_folds=2)
    losses = found.summary()["log-loss"]
    assert found.held_out.index.min() == 60 and len(found.held_out) == 60 * 6
    assert losses.iloc[0] < losses[["Plackett–Luce", "Ridge on pairs"]].min() < 0.55 < losses["Base rate"]


def test_every_two_sides_meet_once_unless_that_is_too_many():
    contests = as_contests([list(range(size)) for size in (2, 3, 4, 7, 10)])
    pairs = np.sort(contests.pairs(1000))
    assert len(np.unique(pairs, axis=0)) == len(pairs) == 1 + 3 + 6 + 21 + 45
    assert (np.diff(contests.owners[pairs]) == 0).all() and set(np.bincount(contests.pairs(1).ravel())[-10:]) == {4}


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"places": [[1, 2]] * 6}, "has 3 sides"),
        ({"places": [[1, 2, 3]] * 5}, "each of the 6 contests"),
        ({"places": [[1, 2, "DNF"]] * 6}, "numbers or NaN"),
        ({"places": [[1, 1, 1]] * 6}, "all sides tie"),
        ({"y": [[1, 2, NAN]] * 6}, "NaN in places="),
        ({"y": [1, 0, 1, 0, 1, 1]}, "give places="),
        ({}, "either y"),
        ({"places": [[1, 2, 3]] * 6, "context": pd.DataFrame({"a": range(6)})}, "18 sides"),
    ],
)
def test_bad_contests_are_refused_with_the_cause(given, cause):
    with pytest.raises(InputError, match=cause):
        MatchOWA().fit([["a", "b", "c"]] * 6, **given)
