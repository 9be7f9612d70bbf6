"""The methods that a model is compared with. Each takes training rows and returns a function that predicts."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeCV
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from ltacore.bags.linear import NormalizedLinear
from ltacore.criteria.estimator import CriteriaRegressor
from ltacore.criteria.operators import as_heading, competing
from ltacore.evaluation import features
from ltacore.evaluation.contest_baselines import Meetings, of_contests
from ltacore.evaluation.features import Features, with_context
from ltacore.evaluation.rows import Method, Predictor, Rows
from ltacore.matches.estimator import MatchOWA
from ltacore.measures.estimator import CalibratedMean
from ltacore.model import Model

MODEL = "This model"
AVERAGE = "Plain average (tuned ridge)"
NLM = "Plain average (NLM)"
SUM = "Ridge on the sum"
FOREST = "Random forest"
LINEAR = "Linear regression"
LOGISTIC = "Logistic regression"
GUESS = "Always the mean outcome"
FOREST_TREES = 100
FOREST_ROWS = 10_000  # the most that one tree is grown on
_ALPHAS = (None, 0.0, 0.5, 1.0)  # no size terms, and from a mean to a sum
_MOST_FOR_LEAVE_ONE_OUT = 1500  # rows or columns; it needs a dense factorisation


def of_bags(model: Model, rows: Rows) -> dict[str, Method]:
    sized = np.ptp(rows.X.sizes()) > 0 and model.get_params().get("size_terms", False) is not False
    return {
        AVERAGE: partial(tuned_ridge, [partial(features.averaged, alpha) for alpha in (_ALPHAS if sized else [None])]),
        NLM: estimator_method(NormalizedLinear()),
        SUM: partial(tuned_ridge, [features.summed]),
        **({"Ridge on members in roles": partial(tuned_ridge, [features.in_roles])} if rows.X.seats else {}),
        FOREST: partial(forest, features.amounts),
    }


def of_given_scores(model: Model, rows: Rows) -> dict[str, Method]:
    return {
        AVERAGE: partial(tuned_ridge, [features.given_mean]),
        NLM: partial(linear, features.given_mean),
        SUM: partial(tuned_ridge, [features.given_total]),
        FOREST: partial(forest, features.given_quantiles),
    }


def of_measures(model: Model, rows: Rows) -> dict[str, Method]:
    straight = CalibratedMean(degree=1, n_knots=0, smoothness=0.0, lambda_w=0.0, solver="nnls")
    return {
        LINEAR: partial(linear, features.measures),
        **({LOGISTIC: partial(tuned_ridge, [features.measures])} if rows.outcome.kind == "binary" else {}),
        "Uncalibrated weighted mean": estimator_method(straight),
        FOREST: partial(forest, features.measures),
        **{f"“{name}” alone": partial(_alone, name) for name in rows.X.columns if rows.X.shape[1] > 1},
    }


def of_criteria(model: CriteriaRegressor, rows: Rows) -> dict[str, Method]:
    """The other operators, and rivals that need not be monotone or on one scale."""
    others = [name for name in competing(*rows.X.shape) if name != model.operator]
    settings = {name: model.get_params()[name] for name in ("response", "missing_codes")}
    return {
        **{as_heading(name): estimator_method(CriteriaRegressor(name, **settings)) for name in others},
        LINEAR: partial(linear, features.marks),
        **({LOGISTIC: partial(tuned_ridge, [features.marks])} if rows.outcome.kind == "binary" else {}),
        FOREST: partial(forest, features.marks_and_ranks),
    }


def estimator_method(model: Model) -> Method:
    """A fresh copy of one of our estimators, so that each fold learns every automatic setting anew."""

    around = ("context", "time") if isinstance(model, MatchOWA) else ("context",)

    def method(train: Rows) -> Predictor:
        fresh = model.for_folds()
        if isinstance(fresh, MatchOWA) and isinstance(train.X, Meetings):
            return of_contests(fresh, train)
        # The kind of outcome is that of the whole table, even where a fold lacks some of its values.
        if isinstance(fresh, MatchOWA):
            fresh.set_params(outcome="ordered" if train.outcome.levels else "number")
        elif fresh.get_params().get("outcome") == "auto":
            fresh.set_params(outcome=train.outcome.kind)
        fresh.fit(
            train.X, train.y, train.weights, groups=train.groups, **{name: getattr(train, name) for name in around}
        )
        return lambda new: fresh.new_rows(new.X, *(getattr(new, name) for name in around)).predictions()

    return method


def users_method(estimator: Any, plain: Features, train: Rows) -> Predictor:
    """A scikit-learn estimator on `plain` features. A pipeline gets a table of measures as it is."""

    def table(_: Rows, rows: Rows) -> pd.DataFrame:
        parts = [rows.X] if rows.context is None else [rows.X, rows.context.set_axis(rows.X.index)]
        return pd.concat(parts, axis=1)

    whole = isinstance(estimator, Pipeline) and isinstance(train.X, pd.DataFrame)
    return _fitted(clone(estimator), table if whole else with_context(plain), train)[0]


def guess(train: Rows) -> Predictor:
    return lambda new: np.full(len(new), np.average(train.y, weights=train.weights))


def linear(plain: Features, train: Rows) -> Predictor:
    return _fitted(LinearRegression(), with_context(plain), train)[0]


def tuned_ridge(choices: Sequence[Features], train: Rows) -> Predictor:
    """With the features and the penalty that do best in an inner cross-validation. For yes or no it is logistic."""
    fits = [_fitted(_ridge(train, each), each, train) for each in map(with_context, choices)]
    return max(fits, key=lambda fit: getattr(fit[1], "best_score_", 0.0))[0]


def forest(plain: Features, train: Rows) -> Predictor:
    from sklearn.ensemble import RandomForestRegressor

    wide = sparse.issparse(plain(train, train.take(np.arange(1))))
    trees = RandomForestRegressor(
        n_estimators=FOREST_TREES,
        max_features="sqrt" if wide else 0.5,
        min_samples_leaf=5 if train.outcome.kind == "binary" else 2,  # small leaves give poor probabilities
        max_samples=FOREST_ROWS if len(train) > FOREST_ROWS else None,
        oob_score=not wide,
        random_state=0,
    )
    predict = _fitted(trees, with_context(plain), train)[0]
    # A forest all but recalls its own rows, so a threshold is set on what the other trees say of them.
    return lambda new: trees.oob_prediction_ if new is train and not wide else predict(new)


def above_cutoff(cutoff: float, train: Rows) -> Predictor:
    """Logistic regression on whether the outcome reaches the cutoff. It predicts log-odds."""
    design: Callable[[Rows], Any] = partial(with_context(features.measures), train)
    if np.ptp((train.y >= cutoff).astype(int)) == 0:
        return guess(train)
    # Heavier rows weaken the default penalty, whose own argument changes its name between scikit-learn's releases.
    fitted = LogisticRegression(max_iter=1000).fit(design(train), train.y >= cutoff, sample_weight=100 * train.weights)
    return lambda new: fitted.decision_function(design(new))


def _alone(name: Any, train: Rows) -> Predictor:
    if train.X[name].nunique() < 2:
        return guess(train)
    predict = estimator_method(CalibratedMean())(replace(train, X=train.X[[name]]))
    return lambda new: predict(replace(new, X=new.X[[name]]))


def _fitted(estimator: Any, design: Features, train: Rows) -> tuple[Predictor, Any]:
    """A classifier learns the outcome's values as classes, and predicts their expectation."""
    weighted = {"sample_weight": train.weights} if has_fit_parameter(estimator, "sample_weight") else {}
    if not is_classifier(estimator):
        estimator.fit(design(train, train), train.y, **weighted)
        return lambda new: estimator.predict(design(train, new)), estimator
    levels, codes = np.unique(train.y, return_inverse=True)
    estimator.fit(design(train, train), codes, **weighted)
    if hasattr(estimator, "predict_proba"):
        return lambda new: estimator.predict_proba(design(train, new)) @ levels, estimator
    return lambda new: levels[estimator.predict(design(train, new))], estimator


def _ridge(train: Rows, design: Features) -> Any:
    if train.outcome.kind == "binary":
        logistic, rarer = LogisticRegression(max_iter=300, tol=1e-3), np.unique(train.y, return_counts=True)[1].min()
        search = GridSearchCV(logistic, {"C": np.logspace(-2, 2, 5)}, scoring="neg_log_loss", cv=3)
        return search if rarer >= 3 else logistic
    if min(len(train), design(train, train.take(np.arange(1))).shape[1]) <= _MOST_FOR_LEAVE_ONE_OUT:
        return RidgeCV(np.logspace(-3, 4, 15))
    return RidgeCV(np.logspace(-2, 3, 6), cv=3)
