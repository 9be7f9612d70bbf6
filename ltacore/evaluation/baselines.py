"""The methods that a model is compared with. Each takes training rows and returns a function that predicts."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone

from ltacore.bags.container import Bags, as_numbers
from ltacore.bags.given import OWARegressor
from ltacore.bags.linear import NormalizedLinear
from ltacore.bags.ranking import Ranker
from ltacore.core.splines import Basis
from ltacore.measures.estimator import CalibratedMean

Predictor = Callable[[Any], np.ndarray]
Method = Callable[[Any, np.ndarray, np.ndarray], Predictor]

MODEL = "This model"
AVERAGE = "Plain average (NLM)"
LINEAR = "Linear regression"
LOGISTIC = "Logistic regression"
GUESS = "Always the mean outcome"
FOREST_ROWS = 10_000  # the most that one tree is grown on


def estimator_method(model: Any) -> Method:
    """A fresh copy of the estimator, so that each fold learns every automatic setting anew."""
    fresh = clone(model)
    return lambda X, y, weights: fresh._for_folds().fit(X, y, sample_weight=weights)._predict_quietly


def baselines(model: Any, X: Any, cutoff: float | None) -> dict[str, Method]:
    methods: dict[str, Method]
    if isinstance(model, OWARegressor):
        methods = {
            AVERAGE: partial(_on_features, _linear, lambda _, bags: _totals(bags) / bags.totals[:, None]),
            "Ridge on the sum": partial(_on_features, _ridge, lambda _, bags: _totals(bags)),
            "Random forest": partial(_on_features, _forest, _quantiles),
        }
    elif isinstance(X, Bags):
        methods = {
            AVERAGE: estimator_method(NormalizedLinear()),
            "Ridge on the sum": partial(_on_features, _ridge, partial(_amounts, presence_of_shares=True)),
            "Random forest": partial(_on_features, _forest, _amounts),
        }
    else:
        straight = CalibratedMean(degree=1, n_knots=0, smoothness=0.0, lambda_w=0.0, solver="nnls")
        methods = {
            LINEAR: partial(_on_features, _linear, _standardised),
            "Uncalibrated weighted mean": estimator_method(straight),
            "Random forest": partial(_on_features, _forest, _standardised),
            **{f"“{name}” alone": partial(_alone, name) for name in X.columns if X.shape[1] > 1},
        }
        if cutoff is not None:
            methods[LOGISTIC] = partial(_logistic, cutoff)
    return methods | {GUESS: _guess}


def _guess(X: Any, y: np.ndarray, weights: np.ndarray) -> Predictor:
    return lambda new: np.full(len(new), np.average(y, weights=weights))


def _alone(name: Any, X: pd.DataFrame, y: np.ndarray, weights: np.ndarray) -> Predictor:
    if X[name].min() == X[name].max():
        return _guess(X, y, weights)
    predict = estimator_method(CalibratedMean())(X[[name]], y, weights)
    return lambda new: predict(new[[name]])


def _on_features(
    make: Callable[[Any], Any], features: Callable[[Any, Any], Any], X: Any, y: np.ndarray, weights: np.ndarray
) -> Predictor:
    """A scikit-learn regressor on `features(training rows, rows)`."""
    design = features(X, X)
    fitted = make(design).fit(design, y, sample_weight=weights)

    def predict(new: Any) -> np.ndarray:
        # A forest all but recalls its own rows, so a threshold is set on what the other trees say of them.
        return (
            fitted.oob_prediction_
            if new is X and hasattr(fitted, "oob_prediction_")
            else fitted.predict(features(X, new))
        )

    return predict


def _linear(_: Any) -> Any:
    from sklearn.linear_model import LinearRegression

    return LinearRegression()


def _ridge(design: Any) -> Any:
    from sklearn.linear_model import RidgeCV

    # Leave-one-out needs a dense factorisation, which only a narrow or a short table allows.
    return RidgeCV(np.logspace(-3, 4, 15)) if min(design.shape) <= 1500 else RidgeCV(np.logspace(-2, 3, 6), cv=3)


def _forest(design: Any) -> Any:
    from sklearn.ensemble import RandomForestRegressor

    rows = design.shape[0]
    wide = sparse.issparse(design)
    return RandomForestRegressor(
        max_features="sqrt" if wide else 0.5,
        min_samples_leaf=2,
        max_samples=FOREST_ROWS if rows > FOREST_ROWS else None,
        oob_score=not wide,
        random_state=0,
    )


def _logistic(cutoff: float, X: pd.DataFrame, y: np.ndarray, weights: np.ndarray) -> Predictor:
    from sklearn.linear_model import LogisticRegression

    if np.ptp((y >= cutoff).astype(int)) == 0:
        return _guess(X, y, weights)
    # Heavier rows weaken the default penalty, whose own argument changes its name between scikit-learn's releases.
    fitted = LogisticRegression(max_iter=1000).fit(_standardised(X, X), y >= cutoff, sample_weight=100 * weights)
    return lambda new: fitted.decision_function(_standardised(X, new))


def _standardised(train: pd.DataFrame, rows: pd.DataFrame) -> np.ndarray:
    return ((rows - train.mean()) / train.std().replace(0.0, 1.0)).to_numpy()


def _amounts(train: Bags, bags: Bags, presence_of_shares: bool = False) -> Any:
    """One column for each name of the training bags. A sum counts each member of a mixture once, not by its share."""
    columns = train.names.get_indexer(bags.names)[bags.members]
    amounts = np.ones(len(columns)) if presence_of_shares and not train.whole else bags.amounts
    known = columns >= 0
    places = bags.owners[known].astype(np.int32), columns[known].astype(np.int32)
    matrix = sparse.csr_array((amounts[known], places), shape=(len(bags), len(train.names)))
    return matrix.toarray() if len(train.names) <= 200 and len(train) <= 50_000 else matrix


def _totals(bags: Bags) -> np.ndarray:
    return (bags.matrix() @ as_numbers(bags.names))[:, None]


def _quantiles(_: Bags, bags: Bags) -> np.ndarray:
    """The size, and the mean of each tenth of the sorted bag."""
    return np.column_stack([bags.sizes(), Ranker(bags, Basis.even(1, 11)).rank(as_numbers(bags.names)).by_increments()])
