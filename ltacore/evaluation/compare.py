"""Repeated cross-validation of a model beside its baselines, or beside itself at other settings."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtrit
from sklearn.base import clone

from ltacore import checks, display, progress
from ltacore.errors import InputError, listing
from ltacore.evaluation.baselines import (
    FOREST,
    FOREST_ROWS,
    LINEAR,
    LOGISTIC,
    MODEL,
    above_cutoff,
    estimator_method,
    guess,
    users_method,
)
from ltacore.evaluation.contest_baselines import Meetings
from ltacore.evaluation.families import FAMILIES, Family
from ltacore.evaluation.folds import later_folds, make_folds
from ltacore.evaluation.rows import Method, Rows
from ltacore.matches.contests import matches_or_contests
from ltacore.measures.threshold import best_threshold, confusion
from ltacore.model import Model

LOG_LOSS = "log-loss"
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
    metric: str = "RMSE"  # the one that the verdict goes by
    peer: str = LINEAR  # the simple rival
    test_to_train: float = 0.25  # the rows that a fold holds out, for each that it trains on
    model: Model | None = field(default=None, repr=False, compare=False)  # as it was given, for the names in charts

    def _repr_html_(self) -> str:
        table = self.summary().dropna(axis=1, how="all").sort_values(self.metric).reset_index()
        words = f"Errors on held-out rows, the lowest {self.metric} first. By {self.design}; sd is over the folds."
        return display.in_cell(display.paragraphs(words), display.table(table))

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
        if self.metric == LOG_LOSS:
            table[["low", "high"]] = _wilson(table["observed"], table["rows"], self.held_out["observed"], level)
        return table.reset_index(drop=True)

    def advantage(self, over: str, metric: str) -> tuple[float, bool]:
        """By what share the model's error is below that method's, and whether the gap exceeds the folds' scatter."""
        errors = self.scores.pivot(index="fold", columns="method", values=metric)
        gaps, folds = errors[over] - errors[MODEL], len(errors)
        share = float(gaps.mean() / max(errors[over].mean(), 1e-300))
        # Folds share training rows, so the plain standard error is too small (Nadeau and Bengio, 2003).
        chance = stdtrit(folds - 1, 0.95) * gaps.std() * np.sqrt(1 / folds + self.test_to_train) if folds > 1 else 0.0
        return share, bool(abs(gaps.mean()) > chance and abs(share) >= 0.01)


def compare(
    model: Model,
    X: Any,
    y: Any = None,
    *,
    places: Any = None,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    context: pd.DataFrame | None = None,
    time: ArrayLike | None = None,
    baselines: Mapping[str, Any] | Iterable[Any] | None = None,
    cutoff: float | None = None,
    n_folds: int = 5,
    n_repeats: int | None = None,
) -> Comparison:
    """Cross-validate `model` and its baselines on the same folds. Every automatic setting is learned in each fold.

    Identical bags stay in one fold, and so do rows with the same `groups` value. With a `time`, each fold trains on
    earlier rows and holds out later ones. `baselines` adds estimators of your own, in a list or by name. With a
    `cutoff`, outcomes from it up count as positive, and each method also gets the F-measure of its best training
    threshold. By default small tables are dealt twice, and large ones have a single fold held out.

    Contests take their `places`, or points as `y`. Later ones are held out, and judged by the order of every pair.
    """
    if model.kind == "matches":
        X, y = matches_or_contests(X, y, places, context)
    family, rows = FAMILIES[model.kind], _rows(model, X, y, sample_weight, context, groups, time)
    methods = {MODEL: estimator_method(model), **family.baselines(model, rows)}
    peer = next(name for name in family.peers if name in methods)
    only_classify = []
    if cutoff is not None and model.kind == "measures" and LOGISTIC not in methods:
        methods[LOGISTIC], only_classify = partial(above_cutoff, cutoff), [LOGISTIC]
    methods[family.guess] = guess
    methods |= _users_methods(family, {} if baselines is None else baselines, [*methods, "observed"])
    found = _cross_validate(methods, rows, n_folds, n_repeats, cutoff, only_classify)
    return replace(found, metric=LOG_LOSS if rows.outcome.kind == "binary" else family.metric, peer=peer, model=model)


def validation_curve(
    model: Model,
    X: Any,
    y: ArrayLike,
    parameter: str,
    values: Iterable[Any],
    *,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    context: pd.DataFrame | None = None,
    time: ArrayLike | None = None,
) -> pd.DataFrame:
    """The held-out errors of `model` at each of the `values` of one parameter, in the columns of `summary`."""
    rows = _rows(model, X, y, sample_weight, context, groups, time)
    methods = {value: estimator_method(clone(model).set_params(**{parameter: value})) for value in values}
    repeats = 1 if len(rows) <= _REPEATED_ROWS else None
    return _cross_validate(methods, rows, 5, repeats).summary().rename_axis(parameter)


def _rows(model: Model, X: Any, y: ArrayLike, *per_row: Any) -> Rows:
    if own := FAMILIES[model.kind].rows:
        return own(model, X, y, *per_row)
    return Rows.of(FAMILIES[model.kind].as_rows(X), y, model.get_params().get("outcome", "number"), *per_row)


def _users_methods(family: Family, given: Mapping[str, Any] | Iterable[Any], taken: list[str]) -> dict[str, Method]:
    listed = given if isinstance(given, list | tuple) else [given]
    named = dict(given) if isinstance(given, Mapping) else {repr(each): each for each in listed}
    if unfit := [name for name, each in named.items() if not (hasattr(each, "fit") and hasattr(each, "get_params"))]:
        raise InputError(f"A baseline must be a scikit-learn estimator, and {listing(unfit)} is not.")
    if twice := [name for name in named if name in taken]:
        raise InputError(f"There is a method called {listing(twice)} already. Give your baseline another name.")
    return {
        name: estimator_method(each) if isinstance(each, Model) else partial(users_method, each, family.features)
        for name, each in named.items()
    }


def _splits(rows: Rows, n_folds: int, n_repeats: int | None) -> tuple[list[tuple[np.ndarray, np.ndarray]], int, str]:
    """Each fold's training and held-out rows, the number of folds in one repeat, and the design in words."""
    count = len(rows)
    if rows.time is not None:
        splits = later_folds(rows.time, n_folds)
        design = f"training on earlier rows and testing on later ones, in {len(splits)} steps"
        design += ", by every pair of sides in a contest" * isinstance(rows.X, Meetings)
        return splits, len(splits), f"{design}, with every method frozen at the split"
    repeats = (2 if count <= _REPEATED_ROWS else 1) if n_repeats is None else n_repeats
    folds = make_folds(rows.X, n_folds, repeats, rows.groups)
    per_repeat = len(folds) // repeats
    design = f"{per_repeat}-fold cross-validation"
    design += {1: "", 2: ", repeated twice"}.get(repeats, f", repeated {repeats} times")
    if n_repeats is None and count > _ONE_SPLIT_ROWS:
        folds, design = folds[:1], f"one held-out fold of {len(folds[0]):,} rows, as the table is large"
    if rows.groups is not None:
        design += "; the rows of a group stay together"
    return [(np.delete(np.arange(count), test), test) for test in folds], per_repeat, design


@progress.in_notebooks("Checking")
def _cross_validate(
    methods: Mapping[Any, Method],
    given: Rows,
    n_folds: int,
    n_repeats: int | None,
    cutoff: float | None = None,
    only_classify: Iterable[str] = (),
) -> Comparison:
    rows = given.without_outliers()
    splits, per_repeat, design = _splits(rows, n_folds, n_repeats)
    if len(rows) > FOREST_ROWS and FOREST in methods:
        design += f"; each tree of the forest sees at most {FOREST_ROWS:,} rows"
    if left_out := len(given) - len(rows):
        design += f"; {left_out:,} wild {'outcome is' if left_out == 1 else 'outcomes are'} left out"

    scores, held_out = [], []
    for fold, split in enumerate(progress.steps(splits)):
        train, test = map(rows.take, split)
        if np.ptp(train.y) == 0:
            continue  # every outcome that differs is held out, so there is nothing to fit
        predictions = {"observed": test.y}
        for name, method in progress.steps(methods.items()):
            predict = method(train)
            predicted = predictions[name] = predict(test)
            measured = {} if name in only_classify else _errors(predicted, test, len(train))
            if cutoff is not None and (train.y >= cutoff).any() and (test.y >= cutoff).any():
                threshold = best_threshold(predict(train), train.y >= cutoff)
                measured["F"] = confusion(predicted, test.y >= cutoff, threshold).f
            scores.append({"method": name, "fold": fold, **measured})
        if fold < per_repeat:
            held_out.append(pd.DataFrame(predictions, index=test.positions))
    if not held_out:
        raise InputError("No rows can be held out: the outcome varies only within one fold.")
    trained, tested = np.sum([list(map(len, split)) for split in splits], axis=0)
    return Comparison(pd.DataFrame(scores), pd.concat(held_out).sort_index(), design, test_to_train=tested / trained)


def _errors(predicted: np.ndarray, test: Rows, trained: int) -> dict[str, float]:
    from scipy.stats import kendalltau

    misses, ranked = predicted - test.y, np.ptp(predicted) > 0 and np.ptp(test.y) > 0
    errors = {
        "MAE": np.average(np.abs(misses), weights=test.weights),
        "RMSE": np.sqrt(np.average(misses**2, weights=test.weights)),
        "Kendall's τ": kendalltau(predicted, test.y).statistic if ranked else np.nan,
    }
    if test.outcome.kind == "binary":
        # A line or a forest may say 0 or 1. No method can be surer than its number of training rows allows.
        no, yes = test.outcome.levels
        chance, share = np.clip((predicted - no) / (yes - no), 1 / trained, 1 - 1 / trained), (test.y - no) / (yes - no)
        errors[LOG_LOSS] = -np.average(share * np.log(chance) + (1 - share) * np.log1p(-chance), weights=test.weights)
    return errors


def _wilson(means: pd.Series, counts: pd.Series, outcomes: pd.Series, level: float) -> np.ndarray:
    """Wilson's intervals for shares of yes, which keep some width where a bin is all yes or all no."""
    no, span, z = outcomes.min(), np.ptp(outcomes) or 1.0, ndtri(checks.tails(level)[1])
    share = (means - no) / span
    centre = (counts * share + z**2 / 2) / (counts + z**2)
    reach = z * np.sqrt(counts * share * (1 - share) + z**2 / 4) / (counts + z**2)
    return no + span * np.column_stack([centre - reach, centre + reach])
