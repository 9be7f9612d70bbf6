"""Gaps, categories, ordered words and the ranking."""

import numpy as np
import pandas as pd
import pytest

from ltacore import CalibratedMean, DataWarning, InputError
from ltacore.workflow.loading import model_from_bytes
from tests.export.databases import run
from tests.measures.tables import CITIES, WHOLE, WORDS, curved, half_useless, mixed, whole_export

pytestmark = pytest.mark.filterwarnings("ignore::ltacore.DataWarning")

TABLE = mixed(600, 0)
X, Y = TABLE.X, TABLE.y


@pytest.fixture(scope="module")
def model():
    return CalibratedMean(shapes={"heat": "peak"}, n_knots=6).fit(X, Y)


def effects(model, name):
    return model.curve(name).set_index("x")["value"] * model.weights_[name]


def test_levels_words_and_gaps_get_their_true_effects(model):
    assert model.directions_.tolist() == ["rising", "peak", "category", "rising"]
    assert model.levels_ == {"city": sorted(CITIES), "service": WORDS}
    city, service = effects(model, "city"), effects(model, "service")
    np.testing.assert_allclose(city[list(CITIES)] - city["Oslo"], list(CITIES.values()), atol=0.04)
    np.testing.assert_allclose(service - service["poor"], [0, 0.1, 0.2, 1], atol=0.04)
    gap, like = model.gap_values().loc["income"], model.transform(X.head(1).assign(income=0.1))["income"].item()
    assert gap["value"] == pytest.approx(like, abs=0.1) and gap["rows"] == X["income"].isna().sum()
    np.testing.assert_allclose(model.contributions(X).sum(axis=1), model.predict(X))


def test_a_rare_level_is_shrunken_and_an_unseen_one_is_typical():
    table = half_useless(300, 0)
    X = table.X.assign(shop=[*np.tile(list("abcdefghij"), 30)[1:], "rare"])
    model = CalibratedMean().fit(X, table.y + 0.6 * (X["shop"] == "rare"))
    shops = effects(model, "shop")
    assert abs(shops["rare"] - shops.median()) < 0.15
    with pytest.warns(DataWarning, match="level that training did not show"):
        unseen = model.transform(X.head(1).assign(shop="new"))["shop"].item()
    assert unseen == pytest.approx(model.transform(X)["shop"].mean())


def test_a_missing_code_is_a_gap(model):
    coded = X.fillna({"income": -999})
    other = CalibratedMean(shapes={"heat": "peak"}, n_knots=6, missing_codes=[-999]).fit(coded, Y)
    np.testing.assert_allclose(other.predict(coded), model.predict(X))


def test_a_new_kind_of_gap_is_typical_only_when_asked():
    table = half_useless(200, 0)
    model, row = CalibratedMean().fit(table.X, table.y), table.X.head(1).assign(a=np.nan)
    assert np.isnan(model.predict(row)).all()
    over_all_values = model.predict(table.X.assign(**row.iloc[0].drop("a"))).mean()
    assert model.set_params(new_gaps="typical").predict(row) == pytest.approx(over_all_values)
    assert model.flags(row) == ["“a” is missing, and counts as typical"]


def test_a_measure_that_is_all_gaps_in_training_is_ignored():
    table = half_useless(200, 0)
    model = CalibratedMean().fit(table.X.assign(later=np.nan), table.y)
    expected = CalibratedMean().fit(table.X, table.y).predict(table.X)
    for cell in (np.nan, 7.0, "seven"):
        np.testing.assert_allclose(model.predict(table.X.assign(later=cell)), expected, atol=1e-3)
        assert not any(model.flags(table.X.assign(later=cell)))
    queried = run("sqlite", model.to_sql(), table.X.assign(later="seven"))["prediction"]
    np.testing.assert_allclose(queried, expected, atol=1e-3)
    assert model.workbook(n_rows=2).startswith(b"PK")
    assert "ignore “later”" in model.warnings_[0]
    assert model.predict_intervals(table.X.assign(later=None)).notna().all(axis=None)


def test_rows_with_gaps_get_wider_intervals_that_cover():
    train, test = curved(800, 0.02, 0), curved(2000, 0.02, 1)
    gappy, new = (each.X.mask(np.random.default_rng(7).random(each.X.shape) < 0.2) for each in (train, test))
    band = CalibratedMean(n_knots=4).fit(gappy, train.y).predict_intervals(new)
    inside, width = (band["low"] <= test.y) & (test.y <= band["high"]), band["high"] - band["low"]
    whole = new.notna().all(axis=1)
    assert 0.85 < inside[~whole].mean() < 0.95 and 0.85 < inside[whole].mean() < 0.97
    assert width[new["a"].isna()].min() > 2 * width[whole].max()


def test_a_table_of_categories_alone_is_fitted():
    words = X[["city"]].assign(tick=np.where(X["service"] == "excellent", "x", None))
    model = CalibratedMean().fit(words, Y)
    assert model.directions_.tolist() == ["category", "category"] and (model.weight_intervals()["low"] > 0.3).all()


def test_names_of_rows_are_no_category():
    with pytest.raises(InputError, match="600 different values"):
        CalibratedMean().fit(X.assign(name=[f"row {i}" for i in range(600)]), Y)


def test_rank_intervals_hold_the_true_ranks(model):
    rows = mixed(150, 1)
    whole = rows.X.notna().all(axis=1)
    ranking = model.ranking(rows.X[whole])
    truth = pd.Series(rows.clean)[whole].rank(ascending=False)[ranking.index]
    assert ranking["score"].is_monotonic_decreasing and ranking["chance_best"].sum() == pytest.approx(1)
    assert truth.between(ranking["low"], ranking["high"]).mean() > 0.8
    assert (ranking["high"] - ranking["low"]).mean() < 12


def test_lower_is_better_turns_the_ranking_and_nothing_else():
    table, names = half_useless(100, 0), list("uvwxyz")
    rows = table.X.head(6).assign(a=[0.1, 0.9, np.nan, 0.5, 0.3, 0.7], b=0.5)
    up, down = (CalibratedMean(lower_is_better=way).fit(table.X, table.y).ranking(rows, names) for way in (False, True))
    assert "".join(up.index) == "vzxyuw" and "".join(down.index) == "uyxzvw"
    assert down["chance_best"].idxmax() == "u" and down["score"].equals(up["score"][down.index])


@pytest.mark.parametrize("outcome", WHOLE)
def test_a_model_file_keeps_all_of_it(outcome):
    model, new = whole_export(outcome)
    loaded = model_from_bytes(model.file_bytes())
    pd.testing.assert_frame_equal(loaded.contributions(new, context=new), model.contributions(new, context=new))
    pd.testing.assert_frame_equal(loaded.ranking(new), model.ranking(new))
    assert (loaded.settings_, loaded.pins_, loaded.diagnostics_) == (model.settings_, model.pins_, model.diagnostics_)
    assert loaded.file_bytes() == model.file_bytes()
