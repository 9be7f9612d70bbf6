"""Repeated cross-validation of a model beside its baselines, or beside itself at other settings."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtrit
from sklearn.base import clone

from ltacore import checks, progress
from ltacore.bags.container import as_bags
from ltacore.bags.model import BagModel
from ltacore.errors import InputError
from ltacore.evaluation.baselines import FOREST_ROWS, LOGISTIC, MODEL, Method, baselines, estimator_method
from ltacore.evaluation.folds import make_folds
from ltacore.measures.columns import as_frame
from ltacore.measures.threshold import best_threshold, confusion

_REPEATED_ROWS = 1500  # up to here the folds are dealt twice by default
_ONE_SPLIT_ROWS = 25_000  # above this one held-out fold is precise enough


@dataclass(frozen=True)
class Comparison:
    """`scores` has one row for each method and fold. `held_out` has one for each row that the first repeat held out,
    indexed by its position: `observed`, and each method's prediction. `design` says in words how rows were held out.
    """

    scores: pd.DataFrame
    held_out: pd.DataFrame
    design: str

    def summary(self) -> pd.DataFrame:
        """Each method's mean and standard deviation over the folds."""
        table = self.scores.drop(columns="fold").groupby("method", sort=False).agg(["mean", "std"])
        return table.set_axis([name if kind == "mean" else f"{name} sd" for name, kind in table.columns], axis=1)

    def reliability(self, level: float = 0.9) -> pd.DataFrame:
        """Held-out rows in even bins by prediction: the mean `predicted`, and the mean `observed` with its interval."""
        predicted, count = self.held_out[MODEL], len(self.held_out)
        bins = (predicted.rank(method="min") - 1) * int(np.clip(count // 8, 2, 10)) // count
        outcomes = self.held_out["observed"].groupby(bins)
        reach = ndtri(checks.tails(level)[1]) * outcomes.sem().fillna(0.0)
        table = pd.DataFrame({"predicted": predicted.groupby(bins).mean(), "observed": outcomes.mean()})
        table = table.assign(low=table["observed"] - reach, high=table["observed"] + reach, rows=outcomes.size())
        return table.reset_index(drop=True)

    def advantage(self, over: str, metric: str) -> tuple[float, bool]:
        """By what share the model's error is below that method's, and whether the gap exceeds the folds' scatter."""
        errors = self.scores.pivot(index="fold", columns="method", values=metric)
        gaps, folds = errors[over] - errors[MODEL], len(errors)
        share = float(gaps.mean() / max(errors[over].mean(), 1e-300))
        # Folds share training rows, so the plain standard error is too small (Nadeau and Bengio, 2003).
        chance = stdtrit(folds - 1, 0.95) * gaps.std() * np.sqrt(1 / folds + 0.25) if folds > 1 else 0.0
        return share, bool(abs(gaps.mean()) > chance and abs(share) >= 0.01)


def compare(
    model: Any,
    X: Any,
    y: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    cutoff: float | None = None,
    n_folds: int = 5,
    n_repeats: int | None = None,
) -> Comparison:
    """Cross-validate `model` and its baselines on the same folds. Every automatic setting is learned in each fold.

    Identical bags stay in one fold, and so do rows with the same `groups` value. With a `cutoff`, outcomes from it
    up count as positive, and each method also gets the F-measure of its best training threshold. By default small
    tables are dealt twice, and large ones have a single fold held out.
    """
    rows = _Rows.of(model, X, y, sample_weight, groups)
    methods = {MODEL: estimator_method(model), **baselines(model, rows.X, cutoff)}
    return _cross_validate(methods, rows, n_folds, n_repeats, cutoff)


def validation_curve(
    model: Any,
    X: Any,
    y: ArrayLike,
    parameter: str,
    values: Iterable[Any],
    *,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
) -> pd.DataFrame:
    """The held-out errors of `model` at each of the `values` of one parameter, in the columns of `summary`."""
    rows = _Rows.of(model, X, y, sample_weight, groups)
    methods = {value: estimator_method(clone(model).set_params(**{parameter: value})) for value in values}
    repeats = 1 if len(rows.y) <= _REPEATED_ROWS else None
    return _cross_validate(methods, rows, 5, repeats, None).summary().rename_axis(parameter)


@dataclass(frozen=True)
class _Rows:
    X: Any
    y: np.ndarray
    weights: np.ndarray
    groups: np.ndarray | None
    positions: np.ndarray

    @classmethod
    def of(cls, model: Any, X: Any, y: ArrayLike, weights: ArrayLike | None, groups: ArrayLike | None) -> "_Rows":
        X = as_bags(X) if isinstance(model, BagModel) else as_frame(X)
        kept, outcomes, weights = checks.training_rows(y, weights, len(X))
        if groups is not None and np.shape(groups) != (len(X),):
            raise InputError(f"There must be one group for each of the {len(X):,} rows.")
        return cls(X.take(kept), outcomes, weights, None if groups is None else np.asarray(groups)[kept], kept)


def _cross_validate(
    methods: Mapping[Any, Method], rows: _Rows, n_folds: int, n_repeats: int | None, cutoff: float | None
) -> Comparison:
    count = len(rows.y)
    repeats = (2 if count <= _REPEATED_ROWS else 1) if n_repeats is None else n_repeats
    folds = make_folds(rows.X, n_folds, repeats, rows.groups)
    per_repeat = len(folds) // repeats
    design = f"{per_repeat}-fold cross-validation" + (
        {1: "", 2: ", repeated twice"}.get(repeats, f", repeated {repeats} times")
    )
    if n_repeats is None and count > _ONE_SPLIT_ROWS:
        folds, design = folds[:1], f"one held-out fold of {len(folds[0]):,} rows, as the table is large"
    if rows.groups is not None:
        design += "; the rows of a group stay together"
    if count > FOREST_ROWS:
        design += f"; each tree of the forest sees at most {FOREST_ROWS:,} rows"

    scores, held_out = [], []
    for fold, test in enumerate(progress.steps(folds)):
        train = np.delete(np.arange(count), test)
        if np.ptp(rows.y[train]) == 0:
            continue  # every outcome that differs is held out, so there is nothing to fit
        X_train, X_test = rows.X.take(train), rows.X.take(test)
        predictions = {"observed": rows.y[test]}
        for name, method in progress.steps(methods.items()):
            predict = method(X_train, rows.y[train], rows.weights[train])
            predicted = predictions[name] = predict(X_test)
            measured = {} if name == LOGISTIC else _errors(predicted, rows.y[test], rows.weights[test])
            if cutoff is not None and (rows.y[train] >= cutoff).any() and (rows.y[test] >= cutoff).any():
                threshold = best_threshold(predict(X_train), rows.y[train] >= cutoff)
                measured["F"] = confusion(predicted, rows.y[test] >= cutoff, threshold).f
            scores.append({"method": name, "fold": fold, **measured})
        if fold < per_repeat:
            held_out.append(pd.DataFrame(predictions, index=rows.positions[test]))
    if not held_out:
        raise InputError("No rows can be held out: the outcome varies only within one fold.")
    return Comparison(pd.DataFrame(scores), pd.concat(held_out).sort_index(), design)


def _errors(predicted: np.ndarray, observed: np.ndarray, weights: np.ndarray) -> dict[str, float]:
    from scipy.stats import kendalltau

    misses, ranked = predicted - observed, np.ptp(predicted) > 0 and np.ptp(observed) > 0
    return {
        "MAE": np.average(np.abs(misses), weights=weights),
        "RMSE": np.sqrt(np.average(misses**2, weights=weights)),
        "Kendall's τ": kendalltau(predicted, observed).statistic if ranked else np.nan,
    }
