import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score

from ltacore import CalibratedMean, InputError, LatentOWA, OWARegressor, compare, validation_curve
from ltacore.bags.container import as_bags
from ltacore.evaluation.baselines import AVERAGE, GUESS, LINEAR, LOGISTIC, MODEL
from ltacore.evaluation.compare import Comparison
from ltacore.evaluation.folds import make_folds
from tests.bags.tables import simulate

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
        assert list(summary.index) == [MODEL, AVERAGE, "Ridge on the sum", "Random forest", GUESS]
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
