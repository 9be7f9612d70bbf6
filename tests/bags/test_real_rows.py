"""Outcome kinds, scales, context, repeats, bounds and pins."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.utils import estimator_html_repr
from sklearn.utils.estimator_checks import check_estimator

from ltacore import DataWarning, InputError, LatentOWA, NormalizedLinear, OWARegressor, load_model
from ltacore.bags.container import as_bags
from ltacore.bags.owa import owa
from ltacore.bags.prediction import NewBags
from ltacore.bags.search import drawn_outcomes
from tests.bags.tables import MIN_LIKE, bed, simulate, spoiled

pytestmark = pytest.mark.filterwarnings("ignore::ltacore.DataWarning")
PLAIN = NormalizedLinear(), OWARegressor(gamma=0.001)
BAGS, Y, SCORES, _ = bed(0)
CLEAN = np.array([np.mean([SCORES[name] for name in bag]) for bag in BAGS])


def widths(span):
    return (span["high"] - span["low"]).to_numpy()


@pytest.fixture(scope="module")
def seasons():
    rows, scores = spoiled("season shift", 0)
    return rows, scores, LatentOWA().fit(**rows)


def test_a_rare_yes_gets_probabilities():
    bags, chances, _ = simulate(rows=1000, value=lambda held: 0.4 * np.mean(held) ** 2)
    yes = np.random.default_rng(0).random(1000) < chances
    model = LatentOWA().for_folds().fit(bags, yes)
    predicted = model.predict(bags)
    assert model.outcome_ == "binary" and model.classes_.tolist() == [False, True] and predicted.min() > 0
    assert predicted.mean() == pytest.approx(yes.mean(), abs=0.01) and np.corrcoef(predicted, chances)[0, 1] > 0.7
    np.testing.assert_allclose(model.predict_proba(bags)[:, 1], predicted)


def test_ordered_labels_get_chances_and_stars_stay_numbers():
    labels = pd.cut(Y, [-9, -0.5, -0.3, 0.3, 9], labels=["poor", "fair", "good", "great"])
    model = LatentOWA().fit(BAGS, labels)
    chances = model.predict_proba(BAGS)
    np.testing.assert_allclose(chances @ np.linspace(0, 1, 4), model.predict(BAGS))
    np.testing.assert_allclose(chances.mean(axis=0), labels.value_counts() / 200, atol=0.03)
    stars = LatentOWA().fit(**spoiled("stars", 0)[0])
    assert stars.outcome_ == "number" and not hasattr(stars, "predict_proba") and stars.predict(BAGS).max() <= 5


def test_the_curve_is_straight_unless_the_data_ask():
    assert not LatentOWA().fit(BAGS, Y).settings_["response"]
    model = LatentOWA().fit(BAGS, np.exp(2 * Y))
    slopes = np.diff(model.response_curve()["value"])
    assert slopes.min() >= 0 and slopes[-1] > 5 * slopes[0] and model.predict_intervals(BAGS)["low"].min() >= 0
    assert model.contributions(BAGS[0])["contribution"].sum() == pytest.approx(model.predict(BAGS[:1])[0])


def test_under_skewed_noise_the_prediction_is_the_mean_and_one_row_changes_little():
    rng = np.random.default_rng(0)
    y = np.where(rng.permutation(200) < 100, 0.0, np.exp(CLEAN + rng.normal(0, 0.5, 200)))
    fewer = np.where(np.arange(200) == y.argmin(), np.median(y[y > 0]), y)
    means = [LatentOWA().fit(BAGS, each).predict(BAGS).mean() for each in (y, fewer)]
    assert means == pytest.approx([y.mean()] * 2, rel=0.12)
    skewed = CLEAN + 0.3 * rng.lognormal(0, 1, 200)
    assert LatentOWA().fit(BAGS, skewed).predict(BAGS).mean() == pytest.approx(skewed.mean(), abs=0.04)


def test_a_wild_outcome_is_named_and_steers_nothing():
    model = LatentOWA().fit(**spoiled("one 99,999", 0)[0])
    assert any("99,999 at position 7" in sentence for sentence in model.warnings_)
    assert (model.scores_ - pd.Series(SCORES)).abs().mean() < 0.15


def test_a_score_far_outside_the_outcomes_gets_a_word():
    bags, y, _ = simulate(rows=80, sizes=(20,), names=40, noise=0.002, value=np.mean)
    assert "Scored far outside the outcomes" in " ".join(LatentOWA(gamma=0.01).fit(bags, y).warnings_)
    assert "far outside" not in " ".join(LatentOWA(gamma=0.01).fit(BAGS, Y).warnings_)


def test_context_takes_up_a_shift_and_an_unseen_level_is_less_sure(seasons):
    rows, scores, model = seasons
    np.testing.assert_allclose(model.context_effects()["season"]["effect"], [-1.2, 0.8, -0.4, 0.8], atol=0.15)
    assert (model.scores_ - pd.Series(scores)).abs().mean() < 0.2
    bags, context = rows["X"][:1] * 3, pd.DataFrame({"season": ["season 0", "new", None]})
    with pytest.warns(DataWarning, match="missing or unseen"):
        known, unseen, missing = model.predict(bags, context=context)
    spans = widths(model.predict_intervals(bags, context=context))
    assert unseen == missing == pytest.approx(known + 1.2, abs=0.15) and spans[1] > 2 * spans[0]
    assert model.contributions(bags[0], context={"season": "season 0"})["contribution"].sum() == pytest.approx(known)


def test_context_comes_back_from_a_file(seasons, tmp_path):
    rows, _, model = seasons
    model.save(tmp_path / "model.json")
    loaded = load_model(tmp_path / "model.json")
    spans = (each.predict_intervals(rows["X"], context=rows["context"]) for each in (model, loaded))
    pd.testing.assert_frame_equal(*spans)


def test_copies_add_no_certainty_and_true_replicates_do():
    fresh = np.tile(CLEAN, 5) + np.random.default_rng(1).normal(0, 0.2, 1000)
    fits = (LatentOWA().fit(*rows) for rows in ((BAGS, Y), (BAGS * 5, np.tile(Y, 5)), (BAGS * 5, fresh)))
    once, copied, replicated = (widths(model.score_intervals()).mean() for model in fits)
    assert copied == pytest.approx(once, rel=0.2) and replicated < 0.65 * once


def test_rows_of_a_group_share_an_effect():
    groups = np.arange(200) % 5
    y = Y + np.array([-1, -0.5, 0, 0.5, 1])[groups]
    model = LatentOWA().fit(BAGS, y, groups=groups)
    centred = model.scores_ - pd.Series(SCORES)
    assert centred.std() < 0.2 and widths(model.predict_intervals(BAGS, noise=False)).mean() > 0.6


def test_size_terms_that_are_asked_for_are_there():
    model = LatentOWA(size_terms=True).fit(BAGS, Y)
    assert model.settings_["size_terms"] and np.ptp(model.size_effect()["outcome"]) > 0


def test_bounds_hold_in_the_posterior_and_keep_its_coverage():
    covered = []
    for seed in range(3):
        bags, y, scores = simulate(seed, names=30, noise=0.1)
        span = LatentOWA(bounds=(0, 1)).fit(bags, y.clip(0, 1)).score_intervals()
        assert span["low"].min() >= 0 and span["high"].max() <= 1
        covered.append(pd.Series(scores).between(span["low"], span["high"]).mean())
    assert np.mean(covered) > 0.8


def test_bounds_given_as_an_array_come_back_from_a_file(tmp_path):
    LatentOWA(bounds=np.array([-9.0, 9.0]), gamma=0.01).fit(BAGS, Y).save(tmp_path / "model.json")
    assert load_model(tmp_path / "model.json").bounds == (-9, 9)


@pytest.mark.parametrize("settings", [{}, {"gamma": 0.01}], ids=["automatic", "penalised"])
def test_the_fit_moves_around_pins(settings):
    model = LatentOWA(pinned_scores={"m00": 0.5}, pinned_weights="max", **settings).fit(BAGS, Y)
    assert model.scores_["m00"] == pytest.approx(0.5) and model.orness(3) == pytest.approx(1)
    assert len(model.pins_) == 2 and model.predict(BAGS).mean() == pytest.approx(Y.mean(), abs=0.15)
    with pytest.raises(InputError, match="“zed” is in none"):
        LatentOWA(pinned_scores={"zed": 1}).fit(BAGS, Y)


def test_a_member_in_neither_table_is_as_unsure_as_members_differ():
    table = pd.DataFrame({"years": pd.Series(SCORES).round(1)})
    model = LatentOWA(properties=table).fit(BAGS, Y)
    span = model.predict_intervals([["stranger"] * 3], noise=False).iloc[0]
    assert pd.Series(SCORES).between(span["low"], span["high"]).mean() >= 0.8


@pytest.mark.parametrize(("unit", "outcome_unit"), [(5e7, 1.0), (1.0, 5e7), (1e-9, 1e-9)])
def test_given_scores_are_indifferent_to_units(unit, outcome_unit):
    rng = np.random.default_rng(0)
    marks = rng.uniform(0.02, 1, (100, 4))
    y = (owa(marks, MIN_LIKE) + rng.normal(0, 0.01, 100)) * outcome_unit
    model = OWARegressor(intervals=False).fit(marks * unit, y)
    assert model.score(marks * unit, y) > 0.99
    np.testing.assert_allclose(model.weights(4), MIN_LIKE, atol=0.03)


def test_a_swap_keeps_the_amounts_and_each_row_has_its_own_flags(seasons):
    model = LatentOWA(gamma=0.01).fit(BAGS, Y)
    worst, second = model.scores_.nsmallest(2).index
    best = model.swaps({worst: 1, second: 4}).iloc[0]
    before, after = model.predict([{worst: 1, second: 4}, {worst: 1, best["in"]: 4}])
    assert best["out"] == second and best["gain"] == pytest.approx(after - before)
    bags = [{worst: 9}, {worst: 1.5, second: 1.5}]
    assert model.flags(bags) == [model.flags([bag])[0] for bag in bags] == ["size outside 2 to 5", ""]


@pytest.mark.parametrize("model", [LatentOWA(gamma=0.01), *PLAIN], ids=repr)
def test_a_notebook_can_show_it_and_a_sparse_matrix_is_refused(model):
    bags = np.random.default_rng(0).integers(6, size=(30, 3))
    assert type(model).__name__ in estimator_html_repr(model.fit(bags, bags.min(axis=1)))
    with pytest.raises(InputError, match="sparse"):
        model.fit(sparse.csr_array(bags), bags.min(axis=1))


_OWN_WORDS, _NO_COLUMNS = "It is refused, in other words than scikit-learn's", "Bags have no columns"
_NAMES = "Any value may be a member's name"
EXPECTED_FAILURES = {
    "check_all_zero_sample_weights_error": _OWN_WORDS,
    "check_complex_data": _NAMES,
    "check_dtype_object": _OWN_WORDS,
    "check_estimators_empty_data_messages": _OWN_WORDS,
    "check_estimators_nan_inf": _NAMES,
    "check_fit2d_1sample": _OWN_WORDS,
    "check_fit2d_predict1d": _OWN_WORDS,
    "check_n_features_in": _NO_COLUMNS,
    "check_n_features_in_after_fitting": _NO_COLUMNS,
    "check_regressor_data_not_an_array": "Bags must be something that can be iterated",
    "check_regressors_train": "Its table is no function of the sorted row",
    "check_requires_y_none": _OWN_WORDS,
    "check_sample_weight_equivalence_on_dense_data": "Weights are relative, and do not count as more rows",
    "check_sample_weights_not_an_array": "Bags must be something that can be iterated",
    "check_sample_weights_pandas_series": "A DataFrame is refused, as it could hold slots or amounts",
    "check_supervised_y_2d": "A column of outcomes is taken without a warning",
}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("model", [LatentOWA(gamma=0.01, shrinkage=1, size_terms=False), *PLAIN], ids=repr)
def test_scikit_learns_own_checks(model):
    results = check_estimator(model, on_fail=None)
    assert {each["check_name"] for each in results if each["status"] == "failed"} <= set(EXPECTED_FAILURES)
    assert len(results) > 40


def test_a_rare_chance_has_the_quantiles_of_its_draws():
    bags, y, _, _ = bed(0)
    model = LatentOWA().fit(bags, y > np.quantile(y, 0.93))
    drawn = drawn_outcomes(NewBags(model.state, as_bags(bags)), model.state.draws)
    band = model.predict_intervals(bags)
    np.testing.assert_allclose(band["low"], np.quantile(drawn, 0.05, axis=0, method="weibull"))
    assert (band["low"] > 0).all() and (band["high"] >= model.predict(bags)).all()
