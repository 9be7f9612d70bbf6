"""Recognising a table of predictions: one column a model, and one for the truth.

Marks, ticks and measures can agree with a target just as well. So numbers pass for predictions only if names agree.
"""

import re
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from ltacore.reading.columns import Column
from ltacore.reading.guessing.target import guess_target
from ltacore.reading.predictions import FEWEST_MODELS
from ltacore.words import fold

_TRUTH_WORDS = {"truth", "true", "actual", "gold", "observed", "groundtruth", "ytrue"}
_LABEL_WORDS = {"label", "class", "target", "y"}
_MODEL = re.compile(
    r"\b(pred|prediction|predicted|forecast|model|clf|classifier|regressor|yhat|tree|forest|rf|knn|svm|svc|svr|logit"
    r"|logreg|logistic|linear|ridge|lasso|bayes|nb|mlp|net|cnn|resnet|bert|gpt|llm|xgb|xgboost|lgbm|lightgbm|catboost|gbm"
    r"|boosting|arima)\b"
)
_MOST_CLASSES = 1_000
_LEAST_SKILL = 0.1  # of the median model: the share of a blind guess's error that they save


def find_predictions(columns: dict[str, Column], given: dict[str, Any]) -> dict[str, Any] | None:
    """The fields of `Roles`, if the table holds predictions or is said to."""
    is_said = given.get("layout") == "predictions"
    taken = {given.get("sample_weight"), given.get("group"), *given.get("ignored", ())}
    free = [column for name, column in columns.items() if name not in taken]
    is_named = any(column.says(_TRUTH_WORDS | _LABEL_WORDS) or _is_model(column) for column in free)
    if not (is_said or is_named or given.get("target")):
        return None
    free = [column for column in free if column.counts and not column.is_id]
    truth = columns.get(given.get("target") or "") or _truth(free, is_said)
    if truth is None:
        return {"layout": "predictions", "target": None, "columns": (), **given} if is_said else None
    others = [columns[name] for name in given.get("columns", ())] or [each for each in free if each is not truth]
    others = [column for column in others if column.is_numeric == truth.is_numeric or "columns" in given]
    are_named = sum(map(_is_model, others)) * 2 > len(others)
    says_so = are_named or truth.says(_TRUTH_WORDS)
    if not (is_said or says_so or truth.says(_LABEL_WORDS) or (truth.is_text and not truth.is_scale)):
        return None
    has_labels = truth.is_text or (truth.is_whole and truth.distinct <= _MOST_CLASSES)
    voters = [column for column in others if has_labels and _shares_labels(column, truth)]
    by_vote = given["combine"] == "vote" if "combine" in given else truth.is_text or len(voters) * 2 > len(others)
    models = voters if by_vote else [column for column in others if _shares_scale(column, truth)]
    if not is_said and (
        len(models) < max(FEWEST_MODELS, len(others) / 2) or not _predict(models, truth, by_vote, says_so)
    ):
        return None
    found = {"layout": "predictions", "target": truth.name, "columns": tuple(column.name for column in models)}
    return found | {"combine": "vote" if by_vote else "mean"} | given | {"lower_is_better": not by_vote}


def _predict(models: list[Column], truth: Column, by_vote: bool, names_say_so: bool) -> bool:
    skill = np.median([_skill(column, truth, by_vote) for column in models])
    if not by_vote or not skill > _LEAST_SKILL:
        return bool(names_say_so and skill > _LEAST_SKILL)
    if np.mean([_skill(*pair, by_vote) for pair in pairwise(models)]) <= 0:
        return False  # slots of members, of whom the label names one
    if names_say_so or truth.is_text:
        return names_say_so or not (truth.is_scale or truth.is_binary)
    # Ticks beside a 0/1 label are most often features. And marks miss by a little, where classes miss by anything.
    return not truth.is_binary and bool(np.median([_skill(column, truth, False) for column in models]) < skill)


def _truth(free: list[Column], is_said: bool) -> Column | None:
    """The column that is named so, or the only one that is not named like a model."""
    plain = [column for column in free if not _is_model(column)]
    for words in (_TRUTH_WORDS, _LABEL_WORDS):
        if named := [column for column in plain if column.says(words)]:
            return min(named, key=lambda column: len(column.tokens))
    if len(plain) == 1 or not is_said:
        return plain[0] if len(plain) == 1 else None
    name = guess_target(free)
    return next((column for column in free if column.name == name), free[-1] if free else None)


def _is_model(column: Column) -> bool:
    return bool(_MODEL.search(" ".join(column.words)))


def _values(column: Column) -> pd.Series:
    return pd.Series(column.values if column.is_numeric else [fold(cell) or None for cell in column.cells])


def _shares_labels(column: Column, truth: Column) -> bool:
    return bool(_values(column).dropna().isin(_values(truth)).mean() > 0.5)


def _shares_scale(column: Column, truth: Column) -> bool:
    """Whether it is near enough to be an attempt at the truth, however poor."""
    return column.is_numeric and truth.is_numeric and _skill(column, truth, by_vote=False) > -10


def _skill(column: Column, truth: Column, by_vote: bool) -> float:
    """Cohen's κ for labels, and R² for numbers."""
    said, true = _values(column), _values(truth)
    if not by_vote:
        return float(1 - ((said - true) ** 2).mean() / max(true.var(), 1e-300))
    blind = (said.value_counts(normalize=True) * true.value_counts(normalize=True)).sum()
    return float(((said == true).mean() - blind) / max(1 - blind, 1e-9))
