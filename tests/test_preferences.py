"""Learning from preferences, on both families."""

import sqlite3

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import log_expit

from ltacore import CalibratedMean, CriteriaRegressor, InputError, compare_preferences, load_model, plot, verdict
from ltacore.core.answers import STRAYING
from ltacore.evaluation.answer_checks import LITTLE, contradictions, expected_change
from ltacore.evaluation.baselines import MODEL
from tests.experts import agreement, at_random, interview, of_criteria, of_measures

FRAME, WORTH, WEIGHTS, _ = of_measures(1, ignored=1)
ANSWERS = at_random(WORTH, 120, np.random.default_rng(0))
BOTH = pytest.mark.parametrize("estimator", [CalibratedMean, CriteriaRegressor])


def rising(**settings):
    return CalibratedMean(directions="rising", **settings)


def test_without_answers_the_weights_are_equal_and_the_ranks_wide_open():
    model = CalibratedMean(directions={**dict.fromkeys(FRAME, "rising"), "m0": "falling"}).fit_preferences(FRAME, [])
    assert np.allclose(model.weights_, 0.2, atol=1e-4)
    ends = pd.DataFrame([FRAME.min(), FRAME.max()]).assign(m0=[FRAME["m0"].max(), FRAME["m0"].min()])
    assert np.allclose(model.predict(ends), [0, 100])
    ranks = model.ranking(FRAME)
    assert (ranks["high"] - ranks["low"]).median() > 20
    assert "no answers yet" in str(verdict(model)) and verdict(model).claims["measures"] == []


def test_the_mode_is_that_of_a_second_solver():
    model = CriteriaRegressor("mean").fit_preferences(FRAME, ANSWERS)
    marks, scale = (FRAME - FRAME.min(axis=None)) / np.ptp(FRAME.to_numpy()), model.state.judged.scale
    leads = np.array([marks.loc[a] - marks.loc[b] for a, b in ANSWERS])

    def objective(weights):
        return -log_expit(leads @ weights).sum() + np.sum((5 * weights / scale - 1) ** 2) / (2 * STRAYING**2)

    best = minimize(objective, np.ones(5), bounds=[(0, None)] * 5, tol=1e-12).x
    assert np.allclose(model.importance_, best / best.sum(), atol=2e-3)


def test_chosen_answers_teach_more_than_random_ones_and_are_never_asked_twice():
    gains = []
    for seed in range(3):
        (frame, worth, _, rng), model = of_measures(seed), rising()
        *_, answers = interview(model, frame, worth, 24, rng, at_once=4)
        assert len({frozenset(pair) for pair in answers}) == 24
        random = rising().fit_preferences(frame, at_random(worth, 24, rng))
        gains.append(agreement(model.predict(frame), worth) - agreement(random.predict(frame), worth))
    assert np.mean(gains) > 0.03


@BOTH
def test_questions_run_out_and_skipped_ones_stay_away(estimator):
    three = FRAME.head(3)
    model = estimator().fit_preferences(three, [["row 0", "row 1"]])
    assert len(model.next_questions(three, 5)) == 2
    assert model.next_questions(three, 5, skip=[("row 2", "row 0")]) == [("row 1", "row 2")]
    with pytest.raises(InputError, match="fit_preferences"):
        estimator(intervals=False).fit(FRAME, WORTH).next_questions(FRAME)


def test_directions_are_learned_or_contradicted_and_an_ignored_measure_is_not_claimed():
    heaviest = WEIGHTS.idxmax()
    turned = FRAME.assign(**{heaviest: -FRAME[heaviest]})
    model = CalibratedMean().fit_preferences(turned, ANSWERS)
    assert model.directions_[heaviest] == "falling" and agreement(model.predict(turned), WORTH) > 0.8
    assert heaviest in verdict(model).claims["measures"] and "m4" not in verdict(model).claims["measures"]
    assert f"opposite direction of “{heaviest}”" in str(verdict(rising().fit_preferences(turned, ANSWERS)))


@BOTH
def test_coin_flips_claim_nothing(estimator):
    for seed in range(4):
        model = estimator().fit_preferences(FRAME, flips := at_random(0 * WORTH, 60, np.random.default_rng(seed)))
        assert not any(value for name, value in verdict(model).claims.items() if name != "operator")
    assert "does not clearly beat a coin" in str(verdict(model, compare_preferences(model, FRAME, flips)))


@BOTH
def test_rankings_ties_and_a_low_good_score(estimator):
    order = WORTH.sort_values(ascending=False).index[::5].tolist()
    answers = [order, [{order[3], order[4]}], {order[5], order[6]}, [order[0], {order[2], order[1]}]]
    assert agreement(estimator().fit_preferences(FRAME, answers).predict(FRAME), WORTH) > 0.65
    low = estimator(lower_is_better=True).fit_preferences(-FRAME, answers)
    assert agreement(-low.ranking(-FRAME)["rank"][FRAME.index].astype(float), WORTH) > 0.65


@BOTH
@pytest.mark.parametrize(
    ("answers", "message"),
    [
        ([["row 1", "row 2"], ["row 1", "nobody"]], "Answer 2 names the row “nobody”"),
        ([["row 1", "row 1"]], "“row 1” against itself"),
        ([["row 1"]], "at least two"),
        (["row 1", "row 2"], "must be a list of row labels"),
        (None, "must be a list of rankings"),
        ([list(range(500))], "Too many pairs"),
    ],
)
def test_bad_answers_are_named(estimator, answers, message):
    with pytest.raises(InputError, match=message):
        estimator().fit_preferences(FRAME, answers)


def test_a_shared_label_and_a_setting_of_outcomes_are_refused():
    with pytest.raises(InputError, match="2 rows have that label"):
        rising().fit_preferences(FRAME.rename({"row 2": "row 1"}), [["row 1", "row 3"]])
    with pytest.raises(InputError, match="generator applies only"):
        rising(generator="geometric").fit_preferences(FRAME, [])


@BOTH
def test_a_circle_gives_a_sound_fit_and_is_named(estimator):
    circle = [["row 1", "row 2"], ["row 2", "row 3"], ["row 3", "row 1"]]
    model = estimator().fit_preferences(FRAME, circle)
    assert np.isfinite(model.predict(FRAME)).all() and "3 answers lead in a circle" in model.warnings_[0]
    assert contradictions(model, FRAME, circle)["circle"].all()


def test_a_few_answers_are_not_said_to_be_held_out():
    assert "too few to tell operators apart" in str(verdict(CriteriaRegressor().fit_preferences(FRAME, ANSWERS[:3])))


def test_a_slip_is_named_and_the_page_can_tell_when_to_stop():
    order = WORTH.sort_values().index
    answers = [*ANSWERS, [order[5], order[-5]]]
    found = contradictions(rising().fit_preferences(FRAME, answers), FRAME, answers)
    assert found.index[0] == len(ANSWERS) and len(found) <= 3
    many = at_random(WORTH, 1500, np.random.default_rng(1))
    changes = [expected_change(rising().fit_preferences(FRAME, each), FRAME) for each in ([], many)]
    assert changes[0] > 0.1 and changes[1] < LITTLE


def test_pins_hold_in_points_of_the_score():
    pins = {"weight_bounds": {"m4": 0.3}, "curve_pins": {"m0": {0.5: 80}}, "shapes": {"m1": "diminishing"}}
    model = rising(**pins).fit_preferences(FRAME, ANSWERS)
    assert model.converged_ and model.weights_["m4"] == pytest.approx(0.3, abs=1e-3)
    assert model.transform(FRAME.head(1).assign(m0=0.5))["m0"].item() == pytest.approx(80, abs=0.2)
    assert np.allclose(model.weight_intervals().loc["m4"], 0.3, atol=2e-3)
    fixed = rising(fixed_weights=[1, 1, 1, 1, 4], intervals=False).fit_preferences(FRAME, ANSWERS)
    assert fixed.weights_["m4"] == pytest.approx(0.5)


def test_gaps_categories_constants_and_a_peak():
    rng = np.random.default_rng(0)
    frame = FRAME[["m0", "m1"]].assign(kind=rng.choice(list("abc"), 60), same=1.0)
    worth = frame["m0"] * 2 - 8 * (frame["m1"] - 0.5) ** 2 + 1.5 * (frame["kind"] == "b")
    frame.loc[frame.index[:5], "m0"] = np.nan
    for answers in ([], at_random(worth, 150, rng)):
        model = CalibratedMean(shapes={"m1": "peak"}).fit_preferences(frame, answers)
        assert model.weights_["same"] == 0 and model.ranking(frame)["low"].notna().all()
        assert model.next_questions(frame) and plot(model)
    assert agreement(model.predict(frame), worth) > 0.8
    assert CalibratedMean().fit_preferences(frame[["kind"]], []).next_questions(frame[["kind"]])


@pytest.mark.parametrize("truly", [True, False])
def test_both_must_be_good_is_found_where_it_is_true(truly):
    (marks, worth, rng), model = of_criteria(0, truly), CriteriaRegressor()
    *_, _ = interview(model, marks, worth, 150, rng, at_once=25)
    assert verdict(model).claims["pairs"] == [("a", "b")] * truly


@BOTH
def test_it_is_an_ordinary_model(estimator, tmp_path):
    model = estimator().fit_preferences(FRAME, ANSWERS)
    model.save(tmp_path / "model.json")
    loaded = load_model(tmp_path / "model.json")
    assert b"row 1" not in model.file_bytes() and loaded.judged_
    pd.testing.assert_frame_equal(loaded.ranking(FRAME), model.ranking(FRAME))
    assert loaded.next_questions(FRAME, 3) == model.next_questions(FRAME, 3)
    low, high = loaded.predict_intervals(FRAME).to_numpy().T
    assert np.mean((low <= model.predict(FRAME)) & (model.predict(FRAME) <= high)) > 0.9
    with sqlite3.connect(":memory:") as database:
        FRAME.to_sql("data", database)
        assert np.allclose(pd.read_sql(model.to_sql(), database)["prediction"], model.predict(FRAME))
    assert model.workbook()[:2] == b"PK"
    again = estimator(**model.settings_).fit_preferences(FRAME, ANSWERS)
    assert np.allclose(again.predict(FRAME), model.predict(FRAME), atol=3)
    checked = compare_preferences(model, FRAME, ANSWERS)
    assert checked.summary().loc[MODEL, "share right"] > 0.8 and len(checked.held_out) == len(ANSWERS)
    assert not model.fit(FRAME, WORTH).judged_
