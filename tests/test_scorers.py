"""scikit-learn's scorers give the numbers that a loop by hand gives, or refuse."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone, is_regressor
from sklearn.inspection import partial_dependence
from sklearn.linear_model import Ridge
from sklearn.metrics import average_precision_score, get_scorer, make_scorer, r2_score, roc_auc_score
from sklearn.model_selection import cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline

from ltacore import CalibratedMean, CriteriaRegressor, InputError, LatentOWA, MatchOWA, OWARegressor

pytestmark = pytest.mark.filterwarnings("ignore::ltacore.DataWarning")
RNG = np.random.default_rng(0)
MARKS = RNG.integers(8, size=(160, 4))
NOISE, SEASON = RNG.normal(0, 0.4, 160), pd.DataFrame({"season": RNG.choice(["dry", "wet"], 160)})
TRAIN, TEST = np.arange(100), np.arange(100, 160)
QUICK = {"gamma": 1.0, "shrinkage": 0.1}
MEANS, MARGINS = MARKS.mean(axis=1) + NOISE, MARKS @ [0.5, 0.5, -0.5, -0.5] + NOISE
FAMILIES = {
    "bags": (LatentOWA(**QUICK), MARKS, MEANS),
    "scores": (OWARegressor(gamma=1.0), MARKS, MEANS),
    "measures": (CalibratedMean(n_knots=0, intervals=False), MARKS, MEANS),
    "criteria": (CriteriaRegressor("mean", intervals=False), MARKS, MEANS),
    "matches": (MatchOWA(**QUICK), MARKS.reshape(-1, 2, 2), MARGINS),
}


def scored(model, X, y, **options):
    return cross_val_score(model, X, y, cv=[(TRAIN, TEST)], error_score="raise", **options).item()


@pytest.mark.parametrize("family", FAMILIES)
def test_two_labels(family):
    model, X, y = FAMILIES[family]
    high, (no, yes) = y > np.median(y), (0, 1) if family == "matches" else ("low", "high")
    labels = np.where(high, yes, no)
    fitted = clone(model).fit(X[TRAIN], labels[TRAIN])
    chance = fitted.predict(X[TEST])
    assert fitted.classes_.tolist() == [no, yes] and np.allclose(fitted.predict_proba(X[TEST])[:, 1], chance)
    precision = make_scorer(average_precision_score, response_method="predict_proba", pos_label=yes)
    for scoring, expected in {
        "neg_log_loss": np.log(np.where(high[TEST], chance, 1 - chance)).mean(),
        "roc_auc": roc_auc_score(high[TEST], chance),
        precision: average_precision_score(high[TEST], chance),
        None: r2_score(high[TEST], chance),
    }.items():
        assert scored(model, X, labels, scoring=scoring) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("family", ["bags", "measures", "criteria"])
def test_ordered_labels_also_in_a_pipeline(family):
    model, X, y = FAMILIES[family]
    codes = pd.qcut(y, 3, labels=False)
    labels = np.array(["low", "medium", "high"])[codes]
    chances = clone(model).fit(X[TRAIN], labels[TRAIN]).predict_proba(X[TEST])
    expected = np.log(chances[np.arange(len(TEST)), codes[TEST]]).mean()
    assert scored(make_pipeline(model), X, labels, scoring="neg_log_loss") == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_context_is_routed_or_its_loss_is_refused(family):
    model, X, y = FAMILIES[family]
    y, params = y + 9 * (SEASON["season"] == "wet").to_numpy(), {"context": SEASON}
    for scoring in (None, "r2"):
        with pytest.raises(InputError, match="set_score_request"):
            scored(model, X, y, params=params, scoring=scoring)
    with sklearn.config_context(enable_metadata_routing=True):
        routed = clone(model).set_fit_request(context=True).set_score_request(context=True)
        assert scored(routed, X, y, params=params) > 0.95


def test_to_all_but_scorers_a_model_of_labels_stays_a_regressor():
    model, X, y = FAMILIES["measures"]
    labels = np.where(y > np.median(y), "high", "low")
    fitted = clone(model).fit(X, labels)
    chance_of_high = partial_dependence(fitted, X.astype(float), [0])["average"][0]
    assert is_regressor(fitted) and chance_of_high[-1] > chance_of_high[0]
    assert scored(model, X, labels, scoring=lambda own, *_: own.classes_.tolist().index("high")) == 1


def test_several_scorers_at_once_and_a_scorer_called_by_hand():
    model, X, y = FAMILIES["measures"]
    labels = np.where(y > np.median(y), "high", "low")
    fitted = clone(model).fit(X[TRAIN], labels[TRAIN])
    expected = roc_auc_score(labels[TEST] == "high", fitted.predict(X[TEST]))
    several = cross_validate(model, X, labels, cv=[(TRAIN, TEST)], scoring=["neg_log_loss", "roc_auc"])
    assert several["test_roc_auc"] == pytest.approx(expected) and several["test_neg_log_loss"] > np.log(0.5)
    assert get_scorer("roc_auc")(fitted, X[TEST], labels[TEST]) == pytest.approx(expected)


def test_a_transformer_needs_no_context_to_be_scored():
    model, X, y = FAMILIES["measures"]
    assert scored(make_pipeline(model, Ridge()), X, y, params={"calibratedmean__context": SEASON}, scoring="r2") > 0.7
