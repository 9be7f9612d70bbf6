"""Context, groups, repeats, wild cells, useless measures and few rows."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from ltacore import CalibratedMean, DataWarning
from ltacore.measures import intervals
from tests.measures.tables import crowded, half_useless

pytestmark = pytest.mark.filterwarnings("ignore::ltacore.DataWarning")

TABLE = half_useless(200, 0)
X, Y = TABLE.X, TABLE.y


@pytest.fixture(autouse=True)
def few_draws(monkeypatch):
    monkeypatch.setattr(intervals, "DRAWS", 60)


def width(band):
    return np.mean(band["high"] - band["low"])


def test_context_takes_the_shift_that_a_measure_would_be_credited_with():
    context = pd.DataFrame({"season": np.where(X["noise"] > 0.5, "summer", "winter")})
    y = Y + (context["season"] == "summer")
    assert CalibratedMean().fit(X, y).inclusion_["matters"]["noise"] > 0.95
    model = CalibratedMean().fit(X, y, context=context)
    effects = model.context_effects()["season"].set_index("value")["effect"]
    assert model.inclusion_["matters"]["noise"] < 0.7 and effects["summer"] - effects["winter"] == pytest.approx(1, 0.1)
    np.testing.assert_allclose(model.contributions(X, context=context).sum(axis=1), model.predict(X, context=context))
    spring = context.assign(season="spring")
    with pytest.warns(DataWarning, match="counts as the average"):
        assert model.predict(X, context=spring).mean() == pytest.approx(y.mean())
    assert width(model.predict_intervals(X, context=spring)) > 2 * width(model.predict_intervals(X, context=context))


def test_copies_of_rows_do_not_narrow_the_intervals():
    once, copied = CalibratedMean().fit(X, Y), CalibratedMean().fit(pd.concat([X] * 5), np.tile(Y, 5))
    assert copied.diagnostics_["effective_rows"] == pytest.approx(200, rel=0.02)
    assert width(copied.predict_intervals(X, noise=False)) > 0.8 * width(once.predict_intervals(X, noise=False))
    assert any("800 of 1,000 rows repeat" in warning for warning in copied.warnings_)


def test_a_property_of_a_few_groups_is_not_credited_with_their_luck():
    groups, claimed = np.arange(200) % 10, []
    for seed in range(6):
        size, luck = np.random.default_rng(seed).standard_normal((2, 10))
        table, y = X.assign(size=size[groups]), Y + luck[groups] / 2
        fits = [CalibratedMean(intervals=False).fit(table, y, groups=given) for given in (None, groups)]
        claimed.append([fit.inclusion_["matters"][["size", "a"]] >= 0.95 for fit in fits])
    (ungrouped, _), (grouped, real) = np.sum(claimed, axis=0)
    assert ungrouped >= 4 and grouped == 0 and real == 6


def test_groups_sharpen_what_varies_within_them_and_predictions_are_for_a_new_group():
    rng, groups = np.random.default_rng(0), np.arange(1200) % 100
    table = half_useless(1200, 0)
    eta, luck = 2 * table.clean - 2, rng.normal(0, 2, 100)[groups]
    model = CalibratedMean(n_knots=2).fit(table.X, eta + luck + rng.logistic(size=1200) > 0, groups=groups)
    averaged = expit(eta[:, None] + rng.normal(0, 2, 500)).mean(axis=1)
    assert np.std(model.predict(table.X)) == pytest.approx(np.std(averaged), rel=0.2)
    assert np.std(expit(eta)) > 1.35 * np.std(averaged)
    grouped, plain = (CalibratedMean(n_knots=2).fit(table.X, table.y + luck, groups=each) for each in (groups, None))
    assert width(grouped.weight_intervals()) < width(plain.weight_intervals()) / 3


@pytest.mark.parametrize(("column", "value"), [(None, 99_999), ("a", -999), ("b", 999_999_999)])
def test_a_wild_cell_is_named_and_does_not_steer(column, value):
    spoiled = X.assign(y=Y)
    spoiled.loc[7, column or "y"] = value
    model = CalibratedMean().fit(spoiled[list(X)], spoiled["y"])
    np.testing.assert_allclose(model.weights_, CalibratedMean().fit(X, Y).weights_, atol=0.02)
    assert model.diagnostics_["wild_cells"] == [{"column": column, "position": 7, "value": value}]
    assert "at position 7" in model.warnings_[0]


def test_only_a_useless_measures_interval_reaches_0():
    for seed in range(4):
        table = half_useless(200, seed)
        low = CalibratedMean().fit(table.X, table.y).weight_intervals()["low"]
        assert (low[:2] > 0.2).all() and (low[2:] == 0).all()


def test_influence_is_about_the_rows_and_a_weight_about_the_range():
    table = X[["a"]].assign(rare=np.arange(200) < 4)
    model = CalibratedMean().fit(table, table["a"] + 1.5 * table["rare"] + 0.1 * (Y - TABLE.clean))
    spreads = model.contributions(table).std()
    assert (model.weights_.idxmax(), model.influence_.idxmax()) == ("rare", "a")
    np.testing.assert_allclose(model.influence_, spreads / spreads.sum())
    np.testing.assert_allclose(model.influence(table[4:]), [1, 0], atol=1e-9)


def test_fewer_rows_than_measures_still_give_intervals_that_cover():
    shares, test = [], crowded(200, 99)
    for train in (crowded(12, seed) for seed in range(4)):
        band = CalibratedMean().fit(train.X, train.y).predict_intervals(test.X)
        shares.append(np.mean((band["low"] <= test.y) & (test.y <= band["high"])))
    assert np.mean(shares) > 0.8
