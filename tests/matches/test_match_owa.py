from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from ltacore import DataWarning, InputError, MatchOWA, compare, verdict
from ltacore.matches.container import as_matches, side_difference
from tests.matches.leagues import simulate_matches

pytestmark = pytest.mark.filterwarnings("ignore::ltacore.DataWarning")
UNEVEN = simulate_matches(1, lambda side: side.min() + 0.8 * len(side), 500, 10, (2, 3), advantage=0.5)
NOISE = np.random.default_rng(0).logistic(size=500)
RESULTS = {
    "binary": UNEVEN.y,
    "ordered": np.digitize(UNEVEN.lead + NOISE, [-0.6, 0.6]) / 2,
    "number": np.round(10 * (UNEVEN.lead + NOISE / 3)),
}
DUELS = simulate_matches(2, n_matches=300, n_players=6, sizes=(1,))
NEW = [(["p0", "p1"], ["p2", "p3", "p4"]), (["p5", "stranger"], {"p1": 30, "p9": 60}), (["p7", "p7"], ["p2", "p8"])]


def signed(matches):
    """1 for the members of the first side, and −1 for those of the second."""
    return side_difference(as_matches(matches).sides.matrix())


@cache
def fitted(kind, **settings):
    return MatchOWA(**settings).fit(UNEVEN.matches, RESULTS[kind])


def swapped(matches):
    return [(second, first) for first, second in matches]


def test_one_against_one_is_bradley_terry():
    model = MatchOWA(shrinkage=0.5).fit(DUELS.matches, DUELS.y)
    signs = np.column_stack([signed(DUELS.matches).toarray(), np.full(300, 0.5**0.5)])
    rival = LogisticRegression(C=2, fit_intercept=False, tol=1e-9).fit(signs, DUELS.y)
    np.testing.assert_allclose(model.scores_, rival.coef_[0, :-1], atol=2e-3)
    np.testing.assert_allclose(model.predict(DUELS.matches), rival.predict_proba(signs)[:, 1], atol=1e-3)
    assert MatchOWA().fit(DUELS.matches, DUELS.y).converged_


@pytest.mark.parametrize("kind", RESULTS)
def test_swapping_the_sides_mirrors_the_prediction(kind):
    model = MatchOWA(advantage=False).fit(UNEVEN.matches[:150], RESULTS[kind][:150], time=np.arange(150))
    assert model.outcome_ == kind
    for time in (None, [3, 90, 400]):
        total = model.predict(NEW, time) + model.predict(swapped(NEW), time)
        np.testing.assert_allclose(total, float(kind != "number"), atol=1e-12)
    np.testing.assert_allclose(model.win_chances(NEW), model.win_chances(swapped(NEW)).iloc[:, ::-1], atol=1e-12)


@pytest.mark.parametrize("kind", RESULTS)
def test_the_advantage_and_an_extra_member_are_found_in_the_scores_units(kind):
    model, unit = fitted(kind), 10 if kind == "number" else 1
    np.testing.assert_allclose(model.match_effects()["value"] / unit, [0.5, 0.8], atol=0.25)
    assert np.corrcoef(model.scores_, UNEVEN.scores)[0, 1] > 0.8 and model.scores_.mean() == pytest.approx(0, abs=1e-9)
    claims = verdict(model).claims
    assert claims["advantage"] and claims["size"] and claims["lean"] != "stronger"
    chances = model.win_chances(UNEVEN.matches).mean()
    even = 0.0 if kind == "number" else 0.5
    np.testing.assert_allclose(chances, [np.mean(np.sign(RESULTS[kind] - even) == s) for s in (1, 0, -1)], atol=0.03)


def test_a_weak_link_shows_in_margins_whose_intervals_cover():
    model = fitted("number")
    assert model.orness(3) < 0.15
    spans = model.predict_intervals(UNEVEN.matches)
    assert 0.85 < np.mean((spans["low"] <= RESULTS["number"]) & (RESULTS["number"] <= spans["high"])) < 0.96


@pytest.mark.parametrize("kind", RESULTS)
@pytest.mark.parametrize("match", NEW)
def test_the_parts_add_up_to_the_prediction(kind, match):
    parts = fitted(kind).contributions(match)
    assert parts["contribution"].sum() == pytest.approx(fitted(kind).predict([match])[0], abs=1e-6)
    np.testing.assert_allclose(parts.groupby("side")["weight"].sum(), 1)


def test_centring_the_scores_changes_no_prediction():
    """Between uneven sides that add up, a shift of all scores is an effect of size."""
    league = simulate_matches(3, lambda side: (side + 2).sum(), 300, 8, (1, 2, 3))
    model = MatchOWA(shrinkage=1e-3).fit(league.matches, league.lead)
    np.testing.assert_allclose(model.predict(league.matches), league.lead, atol=0.03)


def test_minutes_are_shares_and_a_side_counts_its_heads():
    model, other = fitted("number"), ["p3", "p4"]
    in_minutes, in_hours, even, listed = model.predict(
        [(side, other) for side in ({"p0": 90, "p1": 30, "p2": 0}, {"p0": 1.5, "p1": 0.5}, {"p0": 7, "p1": 7})]
        + [(["p0", "p1"], other)]
    )
    assert in_minutes == pytest.approx(in_hours) and even == pytest.approx(listed) and abs(in_minutes - even) > 1e-3


def test_winners_and_losers_give_what_the_full_table_gives():
    winners = [match if won else match[::-1] for match, won in zip(DUELS.matches, DUELS.y, strict=True)]
    model = MatchOWA(gamma=0.1).fit(winners, np.ones(300), context=pd.DataFrame({"day": np.arange(300)}))
    full = MatchOWA(gamma=0.1, advantage=False).fit(DUELS.matches, DUELS.y)
    np.testing.assert_allclose(model.scores_, full.scores_, atol=1e-6)
    assert model.advantage_ == 0 and "winners and losers" in model.warnings_[-1]
    scores = compare(model, winners, np.ones(300)).summary()["log-loss"]
    assert scores["Base rate"] == pytest.approx(np.log(2), abs=0.02) and 0.4 < scores["This model"] < 0.66


def test_results_may_be_signs_or_two_scores():
    wins, margins = fitted("binary", gamma=0.1), fitted("number", gamma=0.1)
    signs = MatchOWA(gamma=0.1).fit(UNEVEN.matches, 2 * UNEVEN.y - 1)
    np.testing.assert_allclose(signs.predict(NEW), 2 * wins.predict(NEW) - 1)
    two = np.column_stack([50 + RESULTS["number"], np.full(500, 50)])
    np.testing.assert_allclose(MatchOWA(gamma=0.1).fit(UNEVEN.matches, two).predict(NEW), margins.predict(NEW))
    assert MatchOWA(gamma=0.1, outcome="ordered").fit(UNEVEN.matches, two).classes_.tolist() == [0, 0.5, 1]


def test_context_shifts_the_advantage():
    venue = pd.DataFrame({"venue": ["fortress", "neutral"] * 150})
    margins = DUELS.lead + 2.0 * (venue["venue"] == "fortress") + NOISE[:300] / 3
    model = MatchOWA().fit(DUELS.matches, margins, context=venue)
    np.testing.assert_allclose(model.context_effects()["venue"]["effect"], [1, -1], atol=0.15)
    for context in ({"venue": "neutral"}, {"venue": None}):
        predicted = model.predict(DUELS.matches[:1], context=pd.DataFrame([context]))[0]
        assert model.contributions(DUELS.matches[0], context=context)["contribution"].sum() == pytest.approx(predicted)


def test_a_drift_that_is_large_only_beside_equal_scores_is_no_change_of_form():
    model = MatchOWA().fit(UNEVEN.matches[:200], NOISE[:200] > 0, time=np.arange(200))
    draws = model.state.draws.blocks
    draws["scores"], draws["drift"] = draws["scores"] / draws["scores"].std() / 20, draws["drift"] * 0 + 0.1
    assert not verdict(model).claims["form"]


def test_a_rise_in_form_is_followed_and_steady_form_is_not_called_changing():
    dates = pd.date_range("2024-01-01", periods=300)
    rise = signed(DUELS.matches)[:, [0]].toarray()[:, 0] * np.linspace(0, 4, 300)
    steady, model = (MatchOWA().fit(DUELS.matches, DUELS.lead + NOISE[:300] / 2 + up, time=dates) for up in (0, rise))
    assert verdict(model).claims["form"] and not verdict(steady).claims["form"]
    history = model.score_history("p0")
    assert history["score"].iloc[-1] == pytest.approx(model.scores_["p0"], abs=0.05)
    assert history["score"].iloc[-1] - history["score"].iloc[0] == pytest.approx(4 * 5 / 6, abs=1)
    assert history["time"].between(dates[0], dates[-1]).all() and history["matches"].sum() == model.counts_["p0"]
    duel = [("p0", "p1")] * 3
    then, now, _ = model.predict(duel, ["2024-01-02", None, "2025-06-01"])
    widths = model.predict_intervals(duel, noise=False, time=["2024-01-02", None, "2025-06-01"]).diff(axis=1)["high"]
    assert now - then > 2 and widths[2] > 1.5 * widths[1]
    with pytest.raises(InputError, match="need dates"):
        model.predict(duel, 7)


def test_newcomers_who_are_weaker_lower_what_is_expected_of_a_stranger():
    league = simulate_matches(0, np.sum, 400, 10, (1,), newcomers=20)
    late = signed(league.matches)[:, 10:].sum(axis=1)
    model = MatchOWA(gamma=0.1).fit(league.matches, league.lead - 4 * late + NOISE[:400] / 3, time=league.time)
    assert np.mean(model.predict([("stranger", name) for name in model.scores_.index[:10]])) < -2


def test_a_match_with_a_stranger_is_closer_to_even_and_flagged():
    model, best = MatchOWA(advantage=False).fit(DUELS.matches, DUELS.y), DUELS.scores.idxmax()
    with pytest.warns(DataWarning, match="newcomer"):
        chance = model.predict([(best, "stranger")])[0]
    assert 0.5 < chance < expit(model.scores_[best]) - 0.02
    flags = model.flags([("p0", "p1"), ("p0", "x"), (["p0", "p2"], "p1"), ("p0", "p0")])
    assert not flags[0] and "unseen" in flags[1] and "size" in flags[2] and "both sides" in flags[3]


def test_copies_of_each_match_add_no_certainty():
    league = simulate_matches(0, np.sum, 150, 12, (2,))
    once, five = (MatchOWA().fit(league.matches * n, np.tile(league.y, n)) for n in (1, 5))
    widths = [model.score_intervals().diff(axis=1)["high"].mean() for model in (once, five)]
    assert widths[1] > 0.75 * widths[0] and once.diagnostics_["repeat_correlation"] == 0


def test_groups_that_never_meet_are_named():
    others = [([f"q{first[0]}"], [f"q{second[0]}"]) for first, second in DUELS.matches]
    model = MatchOWA().fit(DUELS.matches + others, np.tile(DUELS.y, 2))
    assert "2 groups that never meet" in model.warnings_[-1] and "“qp0”" in model.warnings_[-1]
    assert "best" not in verdict(model).claims


def test_a_check_by_time_holds_out_only_later_matches():
    time = np.random.default_rng(0).permutation(500)
    found = compare(MatchOWA(gamma=1e-3), UNEVEN.matches, RESULTS["ordered"], time=time, n_folds=2)
    assert time[found.held_out.index].min() >= 250 and "frozen" in found.design and found.metric == "log-loss"
    losses = found.summary()["log-loss"]
    assert losses[["This model", "Logistic ridge", "Elo"]].max() < losses["Base rate"]


def test_margins_are_checked_against_adjusted_plus_minus():
    found = compare(MatchOWA(gamma=1e-4), UNEVEN.matches, RESULTS["number"], n_folds=2, n_repeats=1)
    errors = found.summary()["RMSE"].sort_values().index.tolist()
    assert errors == ["This model", "Ridge (adjusted plus-minus)", "Elo", "Base rate"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"X": [["a"]] * 6}, "position 0.*pairs of sides"),
        ({"X": [("a", "b")] * 5 + [(["a"], [])]}, "second side of the match at position 5 is empty"),
        ({"X": [("a", "b")] * 5 + [(["a", None], ["b"])]}, "position 5 has a missing member"),
        ({"X": [({"a": -1}, "b")] * 6}, "minutes must be numbers"),
        ({"y": [0.5] * 6}, "Every match is a draw"),
        ({"y": list("WLWLWL")}, "must be a number"),
        ({"time": [1, 2, 3]}, "one time for each of the 6"),
        ({"time": [1, 2, None, 4, 5, 6]}, "position 2 is missing"),
        ({"time": ["03/04/2024"] * 6}, "numbers or dates"),
    ],
)
def test_bad_input_is_refused_with_its_cause(change, cause):
    with pytest.raises(InputError, match=cause):
        MatchOWA().fit(**{"X": [("a", "b")] * 6, "y": [1, 0] * 3} | change)
