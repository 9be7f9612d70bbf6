import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, cross_val_score

from ltacore import CalibratedMean, DataWarning, InputError, load_model
from ltacore.measures import intervals, preparing
from tests.measures.tables import CURVES, WEIGHTS, curved, skewed, true_curve

TABLE = curved(600, 0.02, 0)
X, Y = TABLE.X, TABLE.y
clamping_is_expected = pytest.mark.filterwarnings("ignore::ltacore.DataWarning")


@pytest.fixture(scope="module")
def model():
    return CalibratedMean().fit(X, Y)


def test_the_truth_is_recovered_without_noise():
    table = curved(2000, 0.0, 0)
    model = CalibratedMean().fit(table.X, table.y)
    np.testing.assert_allclose(model.weights_, WEIGHTS, atol=0.002)
    assert model.directions_.tolist() == ["rising", "falling", "rising", "rising"]
    for name in CURVES:
        curve = model.curve(name)
        np.testing.assert_allclose(curve["value"], true_curve(name, curve["x"]), atol=0.01)
    assert model.warnings_ == []


def test_the_prediction_is_the_weighted_mean_of_the_calibrated_measures(model):
    rows = X.iloc[::-7]
    np.testing.assert_allclose(model.transform(rows) @ model.weights_, model.predict(rows))
    pd.testing.assert_frame_equal(model.contributions(rows), model.transform(rows) * model.weights_)
    assert model.transform(rows).index.equals(rows.index)


def test_units_directions_and_row_order_change_nothing(model):
    moved = (X * [1e9, -1e-9, -3, 1] + [0, 0, 1e4, -5]).iloc[::-1]
    other = CalibratedMean().fit(moved, 1e6 * Y[::-1] - 7e8)
    np.testing.assert_allclose(other.predict(moved)[::-1], 1e6 * model.predict(X) - 7e8, rtol=0, atol=1e3)


@clamping_is_expected
def test_skewed_measures_beat_linear_regression():
    train, test = skewed(200, 0), skewed(1000, 1)
    ours, linear = (each.fit(train.X, train.y).score(test.X, test.y) for each in (CalibratedMean(), LinearRegression()))
    assert 1 - ours < 0.5 * (1 - linear)


def test_a_direction_follows_the_effect_beside_the_other_measures_unless_it_is_given():
    a, other, noise = np.random.default_rng(0).standard_normal((3, 500))
    table = pd.DataFrame({"a": a, "b": 0.8 * a + 0.6 * other})
    y = table["a"] - 0.4 * table["b"] + 0.1 * noise
    model = CalibratedMean().fit(table, y)
    assert model.directions_.tolist() == ["rising", "falling"]
    assert "“b” counts as falling" in model.warnings_[0]
    assert CalibratedMean(directions={"b": "rising"}).fit(table, y).weights_["b"] < 0.02


def test_a_measure_with_few_values_gets_a_knot_at_each():
    levels = np.tile([1, 2, 5, 30], 50)
    model = CalibratedMean().fit(pd.DataFrame({"level": levels}), np.tile([0, 3, 3.5, 9], 50))
    np.testing.assert_allclose(model.knots("level"), [[1, 0], [2, 3], [5, 3.5], [30, 9]], atol=1e-3)
    assert model.distribution("level")["count"].sum() == 200


def test_settings_give_the_same_fit_by_hand(model):
    manual = CalibratedMean(**model.settings_).fit(X, Y)
    np.testing.assert_allclose(manual.predict(X), model.predict(X))
    assert not manual.has_intervals_
    assert list(manual.curve("a")) == ["x", "value"]
    with pytest.raises(InputError, match="no intervals"):
        manual.weight_intervals()


def test_sample_weights_are_relative_and_zero_leaves_a_row_out():
    weights = np.r_[np.zeros(100), np.random.default_rng(0).random(500)]
    spoiled = X.copy()
    spoiled.iloc[0], spoiled.iloc[1] = 1e6, np.nan
    weighted, without = (
        CalibratedMean().fit(spoiled, Y, 9 * weights),
        CalibratedMean().fit(X[100:], Y[100:], weights[100:]),
    )
    np.testing.assert_allclose(weighted.predict_intervals(X), without.predict_intervals(X))


def test_a_whole_weight_counts_as_that_many_rows():
    repeats, model = np.random.default_rng(0).integers(1, 4, 600), CalibratedMean.paper(lambda_w=0.0, rescale=True)
    repeated = clone(model).fit(X.loc[X.index.repeat(repeats)], Y.repeat(repeats))
    np.testing.assert_allclose(model.fit(X, Y, repeats).predict(X), repeated.predict(X), atol=1e-6)


def test_new_rows_are_read_by_name_clamped_and_flagged(model):
    rows = X.head(4).assign(a=[9.0, -np.inf, 0.5, 0.5], d=pd.array([0.5, 0.5, None, 0.5]), note="text").iloc[:, ::-1]
    with pytest.warns(DataWarning) as caught:
        predictions = model.predict(rows)
    clamped, gaps = (str(each.message) for each in caught)
    assert clamped.endswith("clamped to it in 2 of 4 rows: see “a”.") and gaps.endswith("in 1 of 4 rows: see “d”.")
    np.testing.assert_allclose(predictions[:2], model.predict(rows[:2].assign(a=[X["a"].max(), X["a"].min()])))
    assert np.isnan(predictions).tolist() == model.predict_intervals(rows)["low"].isna().tolist() == [0, 0, 1, 0]
    assert [flag[:12] for flag in model.flags(rows)] == ["“a” is above", "“a” is below", "“d” is missi", ""]
    assert model.predict(X.head(0)).shape == (0,)


@clamping_is_expected
@pytest.mark.parametrize("table", [X, X.to_numpy(), pd.DataFrame(X.to_numpy())], ids=["named", "array", "numbered"])
def test_scikit_learn_drives_it(table):
    assert cross_val_score(CalibratedMean(directions={1: "falling"}), table, Y, cv=3).min() > 0.95
    assert GridSearchCV(CalibratedMean(), {"smoothness": [1e3, 1e-3]}, cv=2).fit(table, Y).best_index_ == 1


def test_a_warm_start_skips_the_pass_over_the_rows_only_while_they_stay_the_same(monkeypatch):
    passes, summarise = [], preparing.prepare
    monkeypatch.setattr(preparing, "prepare", lambda *arguments: passes.append(1) or summarise(*arguments))
    model = CalibratedMean(warm_start=True).fit(X, Y).set_params(lambda_w=9.0, directions={"d": "falling"}).fit(X, Y)
    assert len(passes) == 1
    np.testing.assert_array_equal(model.predict(X), clone(model).fit(X, Y).predict(X))
    model.fit(X, -Y).set_params(n_knots=2).fit(X, -Y)
    assert len(passes) == 4


@pytest.mark.parametrize(
    "settings", [{}, {"generator": "spline", "directions": {1: "falling"}, "n_knots": np.int64(2)}]
)
def test_a_model_file_keeps_predictions_charts_and_intervals(settings, tmp_path):
    model = CalibratedMean(**settings).fit(X, Y)
    model.save(tmp_path / "model.json")
    loaded = load_model(tmp_path / "model.json")
    pd.testing.assert_frame_equal(loaded.predict_intervals(X), model.predict_intervals(X))
    pd.testing.assert_frame_equal(loaded.curve("b"), model.curve("b"))
    pd.testing.assert_frame_equal(loaded.distribution("b"), model.distribution("b"))
    assert clone(loaded).fit(X, Y).settings_ == loaded.settings_ == model.settings_


def test_intervals_cover_about_their_level(monkeypatch):
    monkeypatch.setattr(intervals, "DRAWS", 60)
    shares, test = [], curved(300, 0.05, 99)
    for seed in range(8):
        train = curved(300, 0.05, seed)
        model = CalibratedMean().fit(train.X, train.y)
        curves = [(model.curve(name), true_curve(name, model.curve(name)["x"])) for name in "ab"]
        bands = [(model.predict_intervals(test.X), test.y), (model.predict_intervals(test.X, noise=False), test.clean)]
        shares.append([np.mean((band["low"] <= truth) & (truth <= band["high"])) for band, truth in curves + bands])
    np.testing.assert_allclose(np.mean(shares, axis=0), 0.89, atol=0.09)
    wide, narrow = model.weight_intervals(0.9), model.weight_intervals(0.5)
    assert (wide["low"] < narrow["low"]).all() and (narrow["high"] < wide["high"]).all()


@pytest.mark.parametrize(
    ("table", "y", "words"),
    [
        (X.assign(e=X["a"] ** 1.1), Y, "“a” and “e” are near-duplicates"),
        (X.assign(e=3), Y, "Nothing can be learned about “e”"),
        (X, Y + 2 * (X["d"] - 0.5) ** 2, "“d” clearly turns"),
        (X, Y - 2 * (X["d"] - 0.6) ** 2, "“d” clearly turns"),
        (X.head(12), Y[:12], "12 rows are few"),
    ],
)
def test_warnings_name_what_the_data_cannot_show(table, y, words):
    assert any(words in warning for warning in CalibratedMean().fit(table, y).warnings_)


def test_measures_that_only_harm_get_no_weight():
    assert "No weight goes to “b”" in CalibratedMean(directions="rising").fit(X, Y).warnings_[0]
    useless = CalibratedMean(directions="rising").fit(X[["b"]], Y)
    assert "No measure helps" in useless.warnings_[0]
    np.testing.assert_allclose(useless.predict(X), Y.mean())


@pytest.mark.parametrize(
    ("settings", "table", "words"),
    [
        ({}, X.assign(b=np.r_[1, np.inf, np.ones(598)]), "“b” is infinite at position 1"),
        ({}, X.assign(b=["1", "two"] * 300), "“b” must hold numbers, but has “two” at position 1"),
        ({}, X.assign(b=pd.Timestamp(0)), "“b” must hold plain numbers"),
        ({}, X.rename(columns={"b": "a"}), "More than one column is called “a”"),
        ({}, X * 0, "Every measure is constant"),
        ({}, X[[]], "no measures"),
        ({}, Y, "one column a measure"),
        ({}, np.zeros((600, 201)), "Too many measures"),
        ({"n_knots": 50}, np.zeros((600, 100)), "Too many coefficients"),
        ({"degree": 0}, X, "degree must be"),
        ({"smoothness": -1}, X, "smoothness must be"),
        ({"generator": "cubic"}, X, "generator must be one of"),
        ({"directions": {"z": "rising"}}, X, "no measure “z”"),
        ({"directions": {"a": "up"}}, X, "direction must be one of"),
        ({"lambda_w": -1, "solver": "convex"}, X, "not convex"),
        ({"fixed_weights": [1, 2]}, X, "each of the 4 measures"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused_with_its_cause(settings, table, words):
    with pytest.raises(InputError, match=words):
        CalibratedMean(**settings).fit(table, Y)


def test_rows_to_score_need_the_models_columns(model):
    with pytest.raises(InputError, match="no column “c”"):
        model.predict(X.drop(columns="c"))
    with pytest.raises(InputError, match="4 measures, but the table has 3"):
        model.predict(np.zeros((2, 3)))


@clamping_is_expected
@pytest.mark.parametrize("seed", range(28))
def test_any_awkward_table_gives_a_monotone_mean(seed):
    rng = np.random.default_rng(seed)
    z = rng.standard_normal((rng.choice([5, 8, 100]), 3))
    shapes = [np.round, np.sign, np.zeros_like, lambda v: np.exp(8 * v), lambda v: 1e9 + v, lambda v: z[:, 0]]
    table = np.c_[z[:, 0], shapes[rng.integers(6)](z[:, 1]), shapes[rng.integers(6)](z[:, 2])]
    signal = z @ rng.standard_normal(3)
    y = [signal, np.exp(signal), 1.0 * (signal > np.median(signal)), 1e-9 * signal - 1][rng.integers(4)]
    generator = ["arithmetic", "geometric", "harmonic", "power", "spline", 3, -4][seed % 7]
    rough = {"smoothness": 0.0, "lambda_w": 0.0, "knot_placement": "even"} if seed % 3 == 0 else {}
    model = CalibratedMean(generator=generator, free_ends=seed % 4 > 0, solver="nnls", **rough).fit(table, y)
    predictions, slack = model.predict(table), 1e-6 * np.ptp(y)
    assert model.weights_.min() >= 0 and model.weights_.sum() == pytest.approx(1)
    np.testing.assert_allclose(model.contributions(table).sum(axis=1), predictions, rtol=0, atol=slack)
    better = table + np.where(model.directions_ == "rising", 1, -1) * rng.random(table.shape)
    assert (model.predict(better) >= predictions - slack).all()


def test_a_weak_peak_is_often_offered_and_noise_is_not():
    """The two sides of the peak are each some three standard errors high."""
    offered = {16: 0, 0: 0}
    for height, seed in itertools.product(offered, range(25)):
        rng = np.random.default_rng(seed)
        table = rng.random((60, 2))
        y = table[:, 1] - height * (table[:, 0] - 0.5) ** 2 + rng.normal(size=60)
        offered[height] += len(
            CalibratedMean(response=False, intervals=False).fit(table, y).diagnostics_["suggested_shapes"]
        )
    assert offered[16] >= 6 and offered[0] == 0


@clamping_is_expected
@pytest.mark.parametrize("generator", ["arithmetic", "geometric", "spline"])
def test_a_predictions_interval_is_that_of_the_drawn_means(generator):
    model = CalibratedMean(n_knots=1, generator=generator).fit(X, Y + 5)
    rows = model.new_rows(curved(2100, 0.0, 1).X)
    drawn = [mean.expected(rows.term.pooled(mean)) for mean in rows.fit.means]
    expected, found = np.quantile(drawn, [0.05, 0.95], axis=0, method="weibull").T, rows.intervals(0.9, noise=False)
    # A learned generator's draws are taken as they were made, which is linearised.
    assert (np.abs(found - expected) / np.diff(expected)).mean(axis=None) < (0.03 if generator == "spline" else 1e-4)


def test_bins_as_labels_are_saved_and_exported(tmp_path):
    model = CalibratedMean(n_knots=0, intervals=False).fit(X, bins := pd.cut(Y, 3))
    model.save(tmp_path / "model.json")
    loaded = load_model(tmp_path / "model.json")
    assert loaded.labels == model.labels and loaded.score(X, bins) == model.score(X, bins)
    assert loaded.to_sql() == model.to_sql() and model.workbook(2)


def test_no_rows_have_an_empty_ranking(model):
    assert model.firmness(X.head(0)).empty and model.predict_intervals(X.head(0)).empty
