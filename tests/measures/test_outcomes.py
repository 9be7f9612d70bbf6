"""Labels, and the response curve."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from ltacore import CalibratedMean
from tests.measures.tables import WORDS, half_useless

pytestmark = pytest.mark.filterwarnings("ignore::ltacore.DataWarning")

STRAIGHT = {"degree": 1, "n_knots": 0, "smoothness": 0.0, "lambda_w": 0.0}
TABLE, NEW = half_useless(500, 0), half_useless(2000, 1)
X = TABLE.X[["a", "b"]]
LATENT = 2 * TABLE.clean + np.random.default_rng(1).logistic(size=500)


def test_straight_curves_for_yes_or_no_are_a_logistic_regression():
    y = np.where(LATENT > 2, "yes", "no")
    model, peer = CalibratedMean(**STRAIGHT).fit(X, y), LogisticRegression(C=1e6).fit(X, y)
    assert model.outcome_ == "binary" and model.classes_.tolist() == ["no", "yes"]
    np.testing.assert_allclose(model.predict_proba(X), peer.predict_proba(X), atol=0.003)
    np.testing.assert_allclose(model.contributions(X).sum(axis=1), model.predict_proba(X)[:, 1])


def test_straight_curves_for_ordered_labels_are_a_cumulative_logit():
    codes = np.digitize(LATENT, [0.5, 2, 4])
    model = CalibratedMean(**STRAIGHT).fit(X, np.take(WORDS, codes))

    def chances(v):
        cutpoints = np.cumsum([v[0], *np.exp(v[1:3])])
        return np.diff(expit(np.r_[-np.inf, cutpoints, np.inf] - (X.to_numpy() @ v[3:])[:, None]))

    best = minimize(lambda v: -np.log(chances(v)[np.arange(500), codes]).mean(), np.zeros(5)).x
    assert model.outcome_ == "ordered" and model.classes_.tolist() == WORDS
    np.testing.assert_allclose(model.predict_proba(X), chances(best), atol=0.005)
    np.testing.assert_allclose(model.predict(X), chances(best) @ np.linspace(0, 1, 4), atol=0.005)


def test_labels_that_can_be_parted_without_error_stay_chances():
    model = CalibratedMean().fit(X[:60], X["a"][:60] > 0.5)
    band = model.predict_intervals(X)
    assert model.converged_ and 0 <= band["low"].min() < band["high"].max() <= 1
    assert model.inclusion_["matters"]["a"] > 0.95


def test_stars_stay_numbers_and_so_does_the_papers_outcome():
    stars = np.clip(np.round(2.5 + 1.5 * TABLE.y), 1, 5)
    model = CalibratedMean().fit(X, stars)
    assert model.outcome_ == "number" and not hasattr(model, "predict_proba")
    assert model.predict(NEW.X).max() <= 5 and model.predict_intervals(NEW.X)["high"].max() == 5
    assert CalibratedMean(outcome="ordered").fit(X, stars).predict_proba(X).shape == (500, 5)
    assert CalibratedMean.paper(rescale=True).fit(X, 1.0 * (stars > 3)).outcome_ == "number"


def test_the_response_stays_straight_where_the_data_do_not_ask():
    tables = [half_useless(200, seed) for seed in range(10)]
    assert not any(CalibratedMean(intervals=False).fit(each.X, each.y).settings_["response"] for each in tables)


def test_a_wide_table_is_not_searched_for_a_response():
    X = np.random.default_rng(0).random((150, 20))
    y = np.exp(3 * X[:, :2].sum(axis=1))
    models = [CalibratedMean(n_knots=0, intervals=False).fit(X[:, :width], y) for width in (5, 20)]
    assert [model.settings_["response"] for model in models] == [True, False]


def test_effects_that_multiply_get_a_curve_and_the_expected_outcome():
    table, rng = half_useless(3000, 0), np.random.default_rng(1)
    y = np.exp(1.5 * table.clean + 0.7 * rng.standard_normal(3000))
    model, expected = CalibratedMean(n_knots=5).fit(table.X, y), np.exp(1.5 * NEW.clean + 0.7**2 / 2)
    assert model.settings_["generator"] == "geometric" and model.response_curve()["value"].is_monotonic_increasing
    assert model.predict(NEW.X).mean() == pytest.approx(expected.mean(), rel=0.06)  # the median is 22% lower
    band, new = model.predict_intervals(NEW.X), np.exp(1.5 * NEW.clean + 0.7 * rng.standard_normal(2000))
    inside = pd.Series((band["low"] <= new) & (new <= band["high"]))
    assert inside.groupby(expected > np.median(expected)).mean().between(0.84, 0.95).all() and band["low"].min() >= 0


def test_a_ceiling_is_kept_and_does_not_bend_the_curves():
    cap = np.quantile(TABLE.y, 0.7)
    models = [CalibratedMean(response=way).fit(X, np.minimum(TABLE.y, cap)) for way in ("auto", False)]
    errors = [np.std(model.predict(NEW.X) - np.minimum(NEW.clean, cap)) for model in models]
    assert errors[0] < 0.6 * errors[1]


@pytest.mark.parametrize("settings", [{"generator": "arithmetic"}, {"fixed_weights": [2, 1]}, {"smoothness": 0.1}])
def test_what_is_set_by_hand_gets_no_response_curve(settings):
    model = CalibratedMean(**settings).fit(X, np.exp(2 * TABLE.y))
    np.testing.assert_allclose(model.predict(X), model.transform(X) @ model.weights_)


@pytest.mark.parametrize("factor", [1e-9, 1e9])
def test_a_curved_fit_is_indifferent_to_units(factor):
    y = np.exp(TABLE.y)
    usual, other = CalibratedMean().fit(X, y), CalibratedMean().fit(X / factor, factor * y)
    np.testing.assert_allclose(other.predict(X / factor) / factor, usual.predict(X), rtol=1e-4)
