"""Checks of the arguments that every estimator takes."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ltacore import limits
from ltacore.errors import InputError

FEWEST_ROWS = 5


def numbers(values: ArrayLike, count: int, what: str) -> np.ndarray:
    """`count` finite numbers as a flat array. `what` names one of them, such as "outcome"."""
    try:
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"Each {what} must be a number: {error}.") from None
    if array.shape not in ((count,), (count, 1)):
        raise InputError(f"There must be one {what} for each of the {count:,} rows, but their shape is {array.shape}.")
    if not np.isfinite(array).all():
        raise InputError(f"The {what} at position {np.argmin(np.isfinite(array))} is missing or infinite.")
    return array.ravel()


def training_rows(
    y: ArrayLike, sample_weight: ArrayLike | None, count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The positions of the rows that count, their outcomes, and their weights scaled to a mean of 1."""
    limits.refuse_above(count, limits.ROWS, "rows")
    outcomes = numbers(y, count, "outcome")
    kept, weights = weighted_rows(sample_weight, count)
    if np.ptp(outcomes[kept]) == 0:
        raise InputError(f"The target is constant (always {outcomes[kept[0]]:g}), so there is nothing to learn.")
    return kept, outcomes[kept], weights


def weighted_rows(sample_weight: ArrayLike | None, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the rows that count, and their weights scaled to a mean of 1."""
    weights = np.ones(count) if sample_weight is None else numbers(sample_weight, count, "sample weight")
    if (weights < 0).any():
        raise InputError(f"The sample weight at position {np.argmax(weights < 0)} is negative.")
    kept = np.flatnonzero(weights)
    if len(kept) < FEWEST_ROWS:
        raise InputError(f"Too few rows to fit: {len(kept)} can be used, and at least {FEWEST_ROWS} are needed.")
    return kept, weights[kept] / weights[kept].mean()


def whole_number(value: Any, name: str, low: int, high: float = np.inf) -> int:
    """A setting that must be a whole number in a range."""
    if not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number{_span(low, high)}, not {value!r}.")
    return int(value)


def real_number(value: Any, name: str, low: float = -np.inf, high: float = np.inf) -> float:
    """A setting that must be a finite number in a range."""
    if not isinstance(value, Real) or not np.isfinite(float(value)) or not low <= float(value) <= high:
        raise InputError(f"{name} must be a number{_span(low, high)}, not {value!r}.")
    return float(value)


def strength(value: Any, name: str) -> float | None:
    """A penalty's strength, or None for "auto"."""
    return None if value == "auto" else real_number(value, f'{name}, unless "auto",', 0)


def switch(value: Any, name: str) -> bool | None:
    """A setting that is True or False, or None for "auto"."""
    if value not in (True, False, "auto"):
        raise InputError(f'{name} must be True, False or "auto", not {value!r}.')
    return None if value == "auto" else bool(value)


def true_or_false(value: Any, name: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def tails(level: float) -> tuple[float, float]:
    """The two quantiles that enclose the central share `level`."""
    if not isinstance(level, Real) or not 0 < level < 1:
        raise InputError(f"level must lie between 0 and 1, such as 0.9, not {level!r}.")
    return (1 - level) / 2, (1 + level) / 2


def _span(low: float, high: float) -> str:
    if np.isfinite(high):
        return f" from {low:g} to {high:g}"
    return f" of at least {low:g}" if np.isfinite(low) else ""
