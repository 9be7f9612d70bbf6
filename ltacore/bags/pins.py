"""What an expert fixes by hand: members' scores, or the operator."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ltacore import checks
from ltacore.bags.container import name_texts
from ltacore.errors import InputError, quote
from ltacore.formatting import number

OPERATORS = {"min": "minimum", "mean": "mean", "max": "maximum"}
_MOST_WEIGHTS = 499


def checked_scores(pinned: Any) -> pd.Series | None:
    """By name, in text."""
    if pinned is not None and not isinstance(pinned, Mapping | pd.Series):
        raise InputError("pinned_scores must be a mapping from name to score.")
    if pinned is None or not len(pinned):
        return None
    values = [checks.real_number(value, f"The pin of {quote(name)}") for name, value in pinned.items()]
    scores = pd.Series(values, name_texts(pd.Index(list(pinned.keys()), dtype=object)))
    if scores.index.has_duplicates:
        raise InputError(f"{quote(scores.index[scores.index.duplicated()][0])} is pinned twice.")
    return scores


def checked_weights(pinned: Any) -> np.ndarray | str | None:
    """One of `OPERATORS`, or weights that add up to 1."""
    if pinned is None or (isinstance(pinned, str) and pinned in OPERATORS):
        return pinned
    if np.ndim(pinned) != 1 or not 0 < len(pinned) <= _MOST_WEIGHTS:
        raise InputError(f'pinned_weights must be "min", "mean", "max" or up to {_MOST_WEIGHTS} weights.')
    weights = np.array([checks.real_number(weight, "A pinned weight", 0) for weight in pinned])
    if not weights.any():
        raise InputError("At least one of the pinned weights must be positive.")
    return weights / weights.sum()


def phrases(scores: Any, weights: Any) -> list[str]:
    scores, weights = checked_scores(scores), checked_weights(weights)
    found = [] if scores is None else [f"the score of {quote(name)} is {number(pin)}" for name, pin in scores.items()]
    if weights is None:
        return found
    if isinstance(weights, str):
        return [*found, f"the operator is the {OPERATORS[weights]}"]
    return [*found, f"the weights from the lowest score up are {', '.join(number(each, 2) for each in weights)}"]
