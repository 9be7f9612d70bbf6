"""What an expert fixes by hand: members' scores, or the operator."""

from typing import Any

import numpy as np
import pandas as pd

from ltacore import checks
from ltacore.bags.container import name_texts
from ltacore.core.pins import Pin, by_name, shares
from ltacore.errors import InputError, quote

OPERATORS = {"min": "minimum", "mean": "mean", "max": "maximum"}
_MOST_WEIGHTS = 499


def checked_scores(pinned: Any) -> pd.Series | None:
    """By name, in text."""
    scores = by_name(pinned, "pinned_scores", lambda name: name_texts(pd.Index([name], dtype=object))[0])
    values = {name: checks.real_number(value, f"The pin of {quote(name)}") for name, value in scores.items()}
    return pd.Series(values) if values else None


def checked_weights(pinned: Any) -> np.ndarray | str | None:
    """One of `OPERATORS`, or weights that add up to 1."""
    if pinned is None or (isinstance(pinned, str) and pinned in OPERATORS):
        return pinned
    if np.ndim(pinned) != 1 or not 0 < len(pinned) <= _MOST_WEIGHTS:
        raise InputError(f'pinned_weights must be "min", "mean", "max" or up to {_MOST_WEIGHTS} weights.')
    return shares(pinned, "pinned")


def phrases(scores: Any, weights: Any) -> list[str]:
    scores, weights = checked_scores(scores), checked_weights(weights)
    pins = [] if scores is None else [Pin("score", name, score) for name, score in scores.items()]
    if weights is not None:
        pins.append(Pin("operator", None, OPERATORS[weights] if isinstance(weights, str) else weights))
    return list(map(str, pins))
