"""Bounds on the members' shares in a mixture, and shares that keep to them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ltacore import checks
from ltacore.errors import InputError, listing, quote

DIGITS = 9


def share_bounds(members: pd.Index, bounds: Any) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and the highest share of each member, from one (low, high) for all or a mapping to such."""
    given = bounds if isinstance(bounds, Mapping) else dict.fromkeys(members, bounds) if bounds is not None else {}
    if strangers := [name for name in given if name not in members]:
        raise InputError(f"There are bounds for {listing(strangers)}, but no such member is in the mixture.")
    ends = np.tile([0.0, 1.0], (len(members), 1))
    for name, both in given.items():
        if np.shape(both) != (2,):
            raise InputError(f"The bounds of {quote(name)} must be a pair, such as (0.1, 0.5), not {both!r}.")
        low = checks.real_number(both[0], f"The lowest share of {quote(name)}", 0, 1)
        ends[members.get_loc(name)] = low, checks.real_number(both[1], f"The highest share of {quote(name)}", low, 1)
    least, most = ends.sum(axis=0).round(DIGITS)
    if not least <= 1 <= most:
        which = f"lowest shares add up to {least:g}" if least > 1 else f"highest shares add up to only {most:g}"
        raise InputError(f"No mixture meets these bounds: the {which}, and shares must add up to 1.")
    return ends[:, 0], ends[:, 1]


def within(shares: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Each row cut to the bounds. What is then missing from 1, or too much, is spread over the room that is left."""
    shares = (shares / np.maximum(shares.sum(axis=1, keepdims=True), 1e-9)).clip(low, high)
    missing = 1 - shares.sum(axis=1, keepdims=True)
    room = np.where(missing > 0, high - shares, shares - low)
    return (shares + missing * room / np.maximum(room.sum(axis=1, keepdims=True), 1e-12)).round(DIGITS).clip(low, high)


def measured_out(weights: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Shares near these weights, in steps of 5%, or in finer ones if the bag or its bounds need them.

    Each member gets some. They add up to less than 1 where the bounds allow no more.
    """
    for steps in (20, 100, 1_000, 10**DIGITS):
        ends = np.round(np.array([low, high]) * steps, 6)
        least, most = np.maximum(np.ceil(ends[0]), 1), np.floor(ends[1])
        if 2 * len(weights) <= steps and least.sum() <= steps and not (ends % 1).any():
            break
    free = least + weights / weights.sum() * (steps - least.sum())
    counts = np.floor(steps * within(free[None], least / steps, most / steps)[0].cumsum() + 0.5001)
    return np.diff(counts, prepend=0) / steps
