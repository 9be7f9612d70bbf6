"""Properties, neutral grounds, seeds, and members who stop."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from ltacore import InputError, MatchOWA, load_model, verdict
from tests.matches.leagues import simulate_matches, simulate_seeded

pytestmark = pytest.mark.filterwarnings("ignore::ltacore.DataWarning")


@pytest.mark.parametrize("settings", [{}, {"gamma": 1, "shrinkage": 2, "intervals": True}])
@pytest.mark.parametrize("timed", [False, True])
def test_a_newcomer_is_scored_from_properties(settings, timed, tmp_path):
    league = simulate_matches(0, n_matches=300, n_players=30, sizes=(1,))
    height = pd.concat([league.scores, pd.Series({"giant": 2.0, "dwarf": -2.0})])
    model = MatchOWA(properties=height.to_frame("height"), **settings)
    model.fit(league.matches, league.y, time=league.time if timed else None).save(tmp_path / "model.json")
    model = load_model(tmp_path / "model.json")
    assert model.predict([("giant", "dwarf")], 10)[0] > 0.85 and model.counts_["giant"] == 0
    assert model.property_effects()["height"]["effect"].iloc[-1] > 0.25 and not model.ranked_["giant"]
    without = MatchOWA(**settings).fit(league.matches, league.y, time=league.time if timed else None)
    assert model.scores_.corr(league.scores) > without.scores_.corr(league.scores)


@pytest.mark.parametrize("ground", [{"neutral": [True, False]}, {"Is neutral": [1, 0]}, {"venue": ["Neutral", "Home"]}])
def test_a_neutral_ground_has_no_advantage(ground, tmp_path):
    league, rng = simulate_matches(0, n_matches=400, n_players=8, sizes=(1,)), np.random.default_rng(0)
    context = pd.DataFrame(ground).iloc[np.arange(400) % 2].assign(cup=rng.choice(["a", "b"], 400))
    won = rng.random(400) < expit(league.lead + np.where(np.arange(400) % 2, 1.0, -0.4))
    MatchOWA().fit(league.matches, won, context=context).save(tmp_path / "model.json")
    model, both = load_model(tmp_path / "model.json"), [("p0", "p1"), ("p1", "p0")]
    assert model.predict(both, context=context.iloc[[0, 0]]).sum() == pytest.approx(1)
    assert model.predict(both, context=context.iloc[[1, 1]]).sum() > 1.2 and model.advantage_ > 0.7
    assert model.flags(both, context=context.iloc[[0, 1]]) == ["", ""] and set(model.context_levels_) == set(context)
    assert model.contributions(both[0], context=context.iloc[[0]])["contribution"].sum() == pytest.approx(
        model.predict(both[:1], context=context.iloc[[0]])[0]
    )


def test_listing_the_better_seed_first_is_no_advantage():
    said = [verdict(MatchOWA().fit(*simulate_seeded(seed))) for seed in range(3)]
    assert not any(each.claims["advantage"] for each in said) and "as with seeds" in str(said[0])
    assert verdict(MatchOWA().fit(*simulate_seeded(0, 1.0, players=16, matches=1500))).claims["advantage"]


def test_only_those_who_still_play_and_have_enough_matches_are_ranked():
    league = simulate_matches(0, n_matches=300, n_players=8, sizes=(1,))
    matches = [("legend", f"p{at % 8}") for at in range(40)] + league.matches + [("lucky", "p0")]
    days = pd.date_range("2001-01-01", periods=341, freq="7D")
    model = MatchOWA().fit(matches, np.r_[np.ones(40), league.y, 1], time=days)
    board, said = model.leaderboard(), verdict(model)
    assert board.columns.tolist() == ["rank", "name", "score", "low", "high", "matches", "last date", "note"]
    assert board["rank"].tolist()[:8] == list(range(1, 9)) and board["rank"][8:].isna().all()
    assert dict(board[["name", "note"]][8:].to_numpy()) == {"legend": "no longer plays", "lucky": "too few matches"}
    assert board.set_index("name")["last date"]["legend"] == days[39].date()
    assert not {"legend", "lucky"} & set(said.claims["best"]) and "Not ranked: 1 who no longer plays" in str(said)
    assert not model.rank_intervals()["chance_best"][["legend", "lucky"]].any()


def test_the_one_split_of_many_players_is_found():
    league = simulate_matches(0, n_matches=100)
    names = league.scores.index.tolist()
    splits = MatchOWA(gamma=1, shrinkage=1).fit(league.matches, league.y).fair_sides(names, together=[names[10:30]])
    assert splits["second"].tolist() == [names[10:30]]


@pytest.mark.parametrize(("score", "cause"), [((2, 0), "same margin"), ((1, 1), "is a draw")])
def test_matches_that_all_end_alike_are_refused(score, cause):
    with pytest.raises(InputError, match=cause):
        MatchOWA().fit(simulate_matches(0, n_matches=20).matches, [score] * 20)
