import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from ltacore import CriteriaRegressor, DataWarning, InputError, compare, verdict
from ltacore.criteria import choice, learning
from ltacore.criteria.operators import TITLES
from ltacore.studies import stories
from tests.criteria.tables import EXPORTS, exported, low_marks_blank, marked, parameters, rounded_mean, shapley

pytestmark = pytest.mark.filterwarnings("ignore::ltacore.DataWarning")


def structure(model):
    claims = verdict(model).claims
    return claims["lean"] or claims["ranks"] or claims["pairs"]


@pytest.fixture(scope="module")
def hotels():
    marks = stories.hotels()
    y = marks.pop("overall")
    return marks, y, CriteriaRegressor().fit(marks, y)


@pytest.mark.parametrize("operator", TITLES)
def test_without_noise_the_operator_and_its_parameters_come_back_in_any_units(operator):
    marks, y, _, true = marked(operator, 0, rows=150, noise=0)
    model = CriteriaRegressor(intervals=False).fit(1e6 * marks + 5e7, 3 + y / 1000)
    assert model.operator_ == operator and model.converged_
    np.testing.assert_allclose(parameters(model), true, atol=1e-3)


def test_the_verdict_names_the_leader_and_both_kinds_of_pair(hotels):
    found = verdict(hotels[2])
    assert found.claims["criteria"] == ["room"] and found.claims["lean"] == "weaker"
    assert found.claims["pairs"] == [("room", "cleanliness"), ("location", "pool")]
    assert "“room” and “cleanliness” must both be good. “location” and “pool” can stand in" in str(found)


def test_the_words_follow_which_way_is_good(hotels):
    marks, y, _ = hotels
    place = verdict(CriteriaRegressor("choquet", lower_is_better=True).fit(marks, 11 - y))
    assert place.claims["lean"] == "weaker" and "“room” and “cleanliness” must both" in str(place)
    school = verdict(CriteriaRegressor("choquet", lower_is_better=True).fit(11 - marks, 11 - y))
    assert school.claims["lean"] == "weaker" and "“room” and “cleanliness” must both" in str(school)
    assert "leans towards the lower marks" in str(place) and "leans towards the higher marks" in str(school)


def test_an_owa_fitted_to_unequal_criteria_claims_nothing():
    marks = marked("mean", 0)[0] * [1, 1, 1, 1, 0.4]
    model = CriteriaRegressor("owa").fit(marks, marks["e"] / 2 + marks.mean(axis=1) / 2)
    assert abs(model.orness_ - 0.5) > 0.05 and not structure(model)


def test_rounding_and_a_ceiling_are_not_taken_for_ranks_unless_the_response_is_held_straight():
    marks, y, *_ = marked("mean", 1)
    for table in (rounded_mean(0), (marks, np.exp(5 * y))):
        assert not structure(CriteriaRegressor().fit(*table))
    assert structure(CriteriaRegressor(response=False).fit(marks, np.exp(5 * y)))
    capped = CriteriaRegressor().fit(marks, np.minimum(y, 0.55))
    assert capped.operator_ == "mean" and capped.predict(marks * 0 + 3).max() <= 0.55


def test_a_pass_mark_on_the_mean_is_a_mean():
    marks = np.random.default_rng(0).integers(1, 6, (200, 4))
    assert CriteriaRegressor().fit(marks, marks.mean(axis=1) > 3).operator_ == "mean"


def test_a_pass_mark_on_two_of_four_marks_is_put_as_a_pair_and_on_three_names_them():
    marks = pd.DataFrame(np.random.default_rng(0).integers(1, 11, (300, 4)), columns=list("abcd"))
    passes = (marks[list(own)].min(axis=1) >= 6 for own in ("ab", "abc"))
    two, three = (str(verdict(CriteriaRegressor().fit(marks, passed))) for passed in passes)
    assert "“a” and “b” must both be good" in two and "lowest mark" not in two
    assert "Among “a”, “b” and “c”, the outcome follows the lowest mark" in three


def test_low_marks_that_are_left_blank_fake_no_lean_and_hide_none():
    for seed in range(3):
        seen, marks, noise = low_marks_blank(seed)
        model = CriteriaRegressor().fit(seen, marks.mean(axis=1) + noise)
        assert not structure(model) and "not missing by chance" in model.warnings_[-1]
    row = seen.dropna().head(1)
    assert model.predict(row.assign(a=np.nan)) == pytest.approx(model.predict(row.assign(a=2.5)), abs=0.15)
    leaning = CriteriaRegressor().fit(seen, (marks.mean(axis=1) + marks.min(axis=1)) / 2 + noise)
    assert verdict(leaning).claims["lean"] == "weaker"


def test_the_interval_of_a_rare_chance_stays_above_0():
    marks, y, *_ = marked("mean", 0)
    rare = np.random.default_rng(0).random(len(y)) < expit(12 * (y - y.mean()) - 4)
    assert (CriteriaRegressor("mean").fit(marks, rare).predict_intervals(marks)["low"] > 0).all()


def test_yes_or_no_gives_the_true_chances():
    marks, y, *_ = marked("owa", 2, rows=1500, noise=0)
    chances = expit(12 * (y - y.mean()))
    model = CriteriaRegressor("owa").fit(marks, np.where(np.random.default_rng(0).random(1500) < chances, "yes", "no"))
    assert list(model.classes_) == ["no", "yes"]
    assert np.abs(model.predict_proba(marks)[:, 1] - chances).mean() < 0.03


def test_intervals_cover_importances_and_outcomes_and_copies_do_not_narrow_them():
    covered = []
    for seed in range(5):
        marks, y, capacity, _ = marked("choquet", seed, rows=300)
        model = CriteriaRegressor("choquet", response=False).fit(marks[:100], y[:100])
        (low, high), true = model.importance_intervals().to_numpy().T, shapley(capacity)
        band = model.predict_intervals(marks[100:])
        covered.append(
            [np.mean((low <= true) & (true <= high)), np.mean((band.low <= y[100:]) & (y[100:] <= band.high))]
        )
    assert np.mean(covered, axis=0) == pytest.approx([0.88, 0.9], abs=0.1)
    copied = CriteriaRegressor("choquet", response=False).fit(pd.concat([marks[:100]] * 5), np.tile(y[:100], 5))
    assert np.diff(copied.importance_intervals()).mean() > 0.8 * np.mean(high - low)


def test_twelve_rows_do_not_give_narrow_intervals():
    marks, y, *_ = marked("choquet", 0, rows=200)
    band = CriteriaRegressor("choquet").fit(marks[:12], y[:12]).predict_intervals(marks[12:])
    assert np.mean((band.low <= y[12:]) & (y[12:] <= band.high)) > 0.75


def test_context_and_groups_take_up_their_own_effects():
    marks, y, _, true = marked("owa", 4)
    rng, groups = np.random.default_rng(0), np.arange(400) // 8
    context = pd.DataFrame({"site": np.where(marks["a"] > 0.5, "north", "south")})
    y = y + 0.3 * (context["site"] == "north") + rng.normal(0, 0.3, 50)[groups]
    model = CriteriaRegressor().fit(marks, y, context=context, groups=groups)
    assert model.operator_ == "owa"
    np.testing.assert_allclose(parameters(model), true, atol=0.07)
    assert np.ptp(model.context_effects()["site"]["effect"]) == pytest.approx(0.3, abs=0.03)
    assert np.diff(model.predict_intervals(marks, context=context)).mean() > 0.8


def test_a_missing_mark_is_left_out_of_its_row_or_flagged():
    marks, _, _, true = marked("mean", 5)
    marks = marks.mask(np.random.default_rng(0).random(marks.shape) < 0.15)
    y = marks.fillna(0) @ true[:5] / (marks.notna() @ true[:5])
    model = CriteriaRegressor().fit(marks.fillna(-999), y)
    assert model.operator_ == "mean" and "-999" in model.warnings_[0]
    np.testing.assert_allclose(model.predict(marks), y, atol=1e-4)
    with pytest.warns(DataWarning, match="counts as the mean of the other marks"):
        CriteriaRegressor("choquet", intervals=False).fit(marks, y).predict(marks)
    assert np.isnan(model.predict(marks[:1] * np.nan)) and model.flags(marks[:1] * np.nan) == ["no marks"]


@pytest.mark.parametrize("case", EXPORTS)
def test_contributions_add_up_and_intervals_hold_the_prediction(case):
    model, new = exported(*case)
    predicted, band = model.predict(new, context=new), model.predict_intervals(new, context=new)
    np.testing.assert_allclose(model.contributions(new, context=new).sum(axis=1, skipna=False), predicted, atol=1e-5)
    assert ((band.low <= predicted + 0.03) & (predicted - 0.03 <= band.high)).sum() == len(new) - 1
    assert model.response_curve()["value"].is_monotonic_increasing and model.context_effects().keys() == {
        "shop",
        "year",
    }


def test_contours_show_a_minimum_and_a_large_gamma_the_plain_mean(hotels):
    marks, y, model = hotels
    grid = model.contour("room", "cleanliness")
    assert grid.loc[10, 1] - grid.loc[1, 1] < 0.5 < 2.5 < grid.loc[10, 10] - grid.loc[1, 10]
    flat = CriteriaRegressor("choquet", gamma=1e4).fit(marks, y)
    np.testing.assert_allclose(flat.importance_, 0.2, atol=1e-3)
    np.testing.assert_allclose(
        CriteriaRegressor(**model.settings_).fit(marks, y).importance_, model.importance_, atol=3e-3
    )


@pytest.mark.parametrize("outcome", [np.asarray, lambda y: np.minimum(y, 7), np.round])
def test_a_large_table_is_fitted_in_full_after_a_pilot(hotels, monkeypatch, outcome):
    marks, y, groups = hotels[0], outcome(hotels[1]), np.arange(400) // 4
    whole = CriteriaRegressor("choquet", response=True, intervals=False).fit(marks, y, groups=groups)
    monkeypatch.setattr(learning, "_PILOT_ROWS", 200)
    piloted = CriteriaRegressor("choquet", response=True, intervals=False).fit(marks, y, groups=groups)
    np.testing.assert_allclose(piloted.importance_, whole.importance_, atol=0.01)


def test_the_held_out_error_is_that_of_real_refits(hotels):
    marks, y = hotels[0].drop_duplicates(), hotels[1][~hotels[0].duplicated()]
    folds = np.random.default_rng(0).permutation(len(y)) % choice.FOLDS
    model, misses = CriteriaRegressor("choquet", gamma=0.0, response=False), []
    for fold in np.unique(folds):
        misses += list(
            model.fit(marks[folds != fold], y[folds != fold]).predict(marks[folds == fold]) - y[folds == fold]
        )
    assert model.fit(marks, y).operators_.loc["choquet", "error"] == pytest.approx(
        np.sqrt(np.mean(np.square(misses))), 1e-4
    )


def test_the_check_sets_the_operators_side_by_side(hotels):
    marks, y, _ = hotels
    model = CriteriaRegressor("choquet", response=False).fit(marks[:150], y[:150])
    comparison = compare(model, marks[:150], y[:150], n_folds=2, n_repeats=1)
    assert comparison.summary()["RMSE"].idxmin() == "This model" and "Weighted OWA" in comparison.summary().index
    assert "better than linear regression" in str(verdict(model, comparison))


def test_marks_that_no_operator_can_follow_are_named(hotels):
    marks, y, _ = hotels
    odd = marks.assign(breakfast=11 - marks["breakfast"], pool=10 * marks["pool"])
    notes = " ".join(CriteriaRegressor("mean").fit(odd, y).warnings_)
    assert "moves against “breakfast”" in notes and "“pool” runs from 10 to 100" in notes


@pytest.mark.parametrize(
    ("settings", "change", "message"),
    [
        ({"operator": "sugeno"}, lambda marks: marks, "operator must be one of"),
        ({}, lambda marks: marks[["room"]], "At least two criteria"),
        ({}, lambda marks: marks.assign(pool="yes"), "“pool” holds words"),
        ({}, lambda marks: marks * 0, "All marks are the same"),
        ({"operator": "choquet"}, lambda marks: np.tile(marks, 5), "too large for the Choquet integral"),
    ],
)
def test_bad_input_is_refused_with_its_cause(hotels, settings, change, message):
    with pytest.raises(InputError, match=message):
        CriteriaRegressor(**settings).fit(change(hotels[0]), hotels[1])


@pytest.mark.filterwarnings("error")
def test_a_ranking_needs_no_context():
    rng = np.random.default_rng(0)
    marks, shop = rng.random((60, 3)), rng.choice(["north", "south"], 60)
    model = CriteriaRegressor("mean", intervals=False).fit(
        marks, marks[:, 0] + (shop == "north"), context={"shop": shop}
    )
    assert model.ranking(marks).index[0] == marks[:, 0].argmax()
