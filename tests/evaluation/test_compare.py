from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

from ltacore import CalibratedMean, InputError, LatentOWA, OWARegressor, compare, validation_curve
from ltacore.bags.container import as_bags
from ltacore.evaluation.baselines import AVERAGE, GUESS, LINEAR, LOGISTIC, MODEL, NLM
from ltacore.evaluation.compare import Comparison
from ltacore.evaluation.folds import later_folds, make_folds
from tests.bags.tables import bed, simulate, spoiled

QUICK = {"n_folds": 3, "n_repeats": 1}


def curved(rows=150):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.random(rows), "b": rng.random(rows)})
    return X, X["a"] ** 4 - np.sqrt(X["b"]) + rng.normal(0, 0.03, rows)


@pytest.mark.parametrize("seed", range(5))
def test_folds_hold_out_each_row_once_and_never_part_identical_bags_or_groups(seed):
    rng = np.random.default_rng(seed)
    bags, groups = [rng.integers(14, size=2).tolist() for _ in range(60)], np.arange(60) // (1 + seed % 2)
    folds = make_folds(as_bags(bags), 4, 2, groups, seed)
    for repeat in (folds[:4], folds[4:]):
        fold_of = pd.Series({row: fold for fold, rows in enumerate(repeat) for row in rows}).sort_index()
        assert sum(map(len, repeat)) == len(fold_of) == 60
        for together in (groups, [str(sorted(bag)) for bag in bags]):
            assert fold_of.groupby(together).nunique().max() == 1
    assert any(set(first) != set(second) for first, second in zip(folds[:4], folds[4:], strict=True))


def test_a_baselines_errors_are_those_that_scikit_learn_measures():
    X, y = curved()
    comparison = compare(CalibratedMean(), X, y, cutoff=-0.4, **QUICK)
    splits = [(np.setdiff1d(np.arange(150), test), test) for test in make_folds(X, 3, 1)]
    theirs = -cross_val_score(LinearRegression(), X, y, cv=splits, scoring="neg_root_mean_squared_error")
    summary = comparison.summary()
    assert summary.loc[LINEAR, ["RMSE", "RMSE sd"]].tolist() == pytest.approx([theirs.mean(), theirs.std(ddof=1)])
    assert summary["RMSE"].idxmin() == MODEL and summary.loc[[MODEL, LOGISTIC], "F"].min() > 0.7
    assert {"Uncalibrated weighted mean", "“a” alone", "“b” alone", "Random forest"} < set(summary.index)
    np.testing.assert_array_equal(comparison.held_out["observed"], y)


def test_bag_models_meet_their_baselines():
    bags, y, scores = simulate(rows=150, sizes=(2, 3, 4), noise=0.02)
    for model, X in ((LatentOWA(), bags), (OWARegressor(), [list(map(scores.get, bag)) for bag in bags])):
        summary = compare(model, X, y, **QUICK).summary()
        assert list(summary.index) == [MODEL, AVERAGE, NLM, "Ridge on the sum", "Random forest", GUESS]
        assert summary["MAE"].idxmin() == summary["Kendall's τ"].idxmax() == MODEL


def test_nothing_leaks_into_held_out_rows():
    bags, y, _ = simulate(rows=40, names=60, noise=1.0)
    comparison = compare(LatentOWA(gamma=0, shrinkage=1e-6), bags * 3, np.tile(y, 3), **QUICK)
    assert comparison.advantage(GUESS, "MAE")[0] < 0


def test_rows_of_weight_0_play_no_part():
    X, y = curved(60)
    weighted = compare(CalibratedMean(), X, y.mask(X.index < 10, 99), sample_weight=X.index >= 10, **QUICK)
    pd.testing.assert_frame_equal(weighted.scores, compare(CalibratedMean(), X[10:], y[10:], **QUICK).scores)
    assert weighted.held_out.index[0] == 10


def test_a_validation_curve_finds_too_strong_a_penalty():
    bags, y, _ = simulate(noise=0.02)
    errors = validation_curve(LatentOWA(shrinkage=0.01), bags, y, "gamma", [1e-4, 100.0])["MAE"]
    assert errors[1e-4] < errors[100.0] / 1.5


@pytest.mark.parametrize(
    ("rows", "groups", "cause"),
    [(30, ["x"] * 30, "in one group"), (30, [1], "one group for each"), (5, None, "Too few")],
)
def test_a_table_that_cannot_be_split_says_why(rows, groups, cause):
    with pytest.raises(InputError, match=cause):
        compare(CalibratedMean(), *curved(rows), groups=groups)


def test_reliability_bins_follow_a_known_bias():
    predicted = pd.Series(np.linspace(0, 1, 200))
    bins = Comparison(pd.DataFrame(), pd.DataFrame({"observed": 2 * predicted, MODEL: predicted}), "").reliability()
    assert bins["rows"].tolist() == [20] * 10
    np.testing.assert_allclose(bins["observed"], 2 * bins["predicted"])


def test_the_folds_correction_follows_their_number():
    """These gaps pass the t-test with 0.25 for the shared rows, and fail it with the 1/(k − 1) of three folds."""
    errors = pd.DataFrame({MODEL: 1.0, GUESS: 1 + 0.245 + np.array([-0.1, 0, 0.1])}).rename_axis("fold")
    scores = errors.reset_index().melt("fold", var_name="method", value_name="RMSE")
    three = compare(CalibratedMean(), *curved(60), **QUICK)
    assert three.test_to_train == pytest.approx(0.5)
    assert not replace(three, scores=scores).advantage(GUESS, "RMSE")[1]
    assert replace(three, scores=scores, test_to_train=0.25).advantage(GUESS, "RMSE")[1]


def test_under_a_true_mean_the_plain_average_is_a_fair_rival():
    rows, _ = spoiled("season shift", 0)
    rows["y"] = rows["y"] + np.log(list(map(len, rows["X"])))
    errors = compare(LatentOWA(), **rows, **QUICK).summary()["MAE"]
    assert errors[AVERAGE] == pytest.approx(errors[MODEL], rel=0.06) and errors[NLM] > 2 * errors[AVERAGE]


def test_a_wild_outcome_does_not_drown_the_errors():
    comparison = compare(LatentOWA(gamma=0.01), **spoiled("one 99,999", 0)[0], **QUICK)
    assert comparison.summary()["RMSE"].max() < 1 and "1 wild outcome is left out" in comparison.design
    assert 7 not in comparison.held_out.index


def test_yes_or_no_is_judged_by_log_loss_against_a_logistic_rival():
    bags, y, _, rng = bed(0, rows=300)
    yes = np.where(y + 0.3 * rng.logistic(size=300) > 0, "yes", "no")
    comparison = compare(LatentOWA(gamma=0.01), bags, yes, **QUICK)
    held_out, losses = comparison.held_out, comparison.summary()["log-loss"]
    assert comparison.metric == "log-loss" and losses[AVERAGE] < 0.9 * losses[GUESS]
    assert losses[MODEL] == pytest.approx(log_loss(held_out["observed"], held_out[MODEL]), rel=0.02)
    bins = comparison.reliability()
    assert held_out[AVERAGE].between(0, 1).all() and (bins["high"] - bins["low"]).min() > 0.02


def test_a_users_own_estimators_join_on_the_same_folds():
    X, y = curved()
    own = {"line": LinearRegression(), "cubic": make_pipeline(PolynomialFeatures(3), LinearRegression())}
    errors = compare(CalibratedMean(), X, y, baselines=own | {"again": CalibratedMean()}, **QUICK).summary()["RMSE"]
    assert errors[["line", "again"]].tolist() == pytest.approx(errors[[LINEAR, MODEL]].tolist())
    assert errors["cubic"] < errors[LINEAR] / 2
    classified = compare(CalibratedMean(), X, y > -0.4, baselines=[LogisticRegression()], **QUICK)
    assert classified.peer == LOGISTIC and classified.held_out["LogisticRegression()"].between(0, 1).all()
    for wrong, cause in (({"a": 1}, "must be a scikit-learn"), ({MODEL: LinearRegression()}, "another name")):
        with pytest.raises(InputError, match=cause):
            compare(CalibratedMean(), X, y, baselines=wrong)


def test_baselines_take_gaps_and_categories():
    X, y = curved()
    X["kind"] = np.where(np.arange(150) % 3, "x", "y")
    X.loc[::7, "b"] = np.nan
    errors = compare(CalibratedMean(), X, y + 2 * (X["kind"] == "y"), **QUICK).summary()["RMSE"]
    assert errors.notna().all() and errors[LINEAR] < errors[GUESS] / 3


def test_with_a_time_no_fold_trains_on_a_later_row():
    time = np.random.default_rng(0).integers(12, size=150)
    folds = later_folds(time, 3)
    assert len(folds) == 3 and all(time[train].max() < time[test].min() for train, test in folds)
    comparison = compare(CalibratedMean(), *curved(), time=pd.to_datetime(time, unit="D"), n_folds=3)
    assert sorted(comparison.held_out.index) == sorted(np.concatenate([test for _, test in folds]))
    assert "earlier rows" in comparison.design
