"""The search for the best bag.

An OWA never falls when a score rises, so under one set of scores the best bag holds the top scorers. Averaged over
uncertain scores that is only a start: where the weakest decides, a safe member can beat a slightly better gamble.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from ltacore import checks, limits
from ltacore.errors import InputError, listing

_NEAR_THE_CUT = 4  # members on each side of the cut that a swap is tried for
_ROUNDS = 5


def best_bags(
    scores: pd.Series,
    value: Callable[[list[list[Any]]], np.ndarray],
    sizes: Iterable[int],
    include: Iterable[Any],
    exclude: Iterable[Any],
    lowest: bool,
) -> list[list[Any]]:
    """For each size, the top scorers improved by single swaps, best member first."""
    include, exclude = list(dict.fromkeys(include)), list(exclude)
    if unknown := [name for name in include + exclude if name not in scores.index]:
        raise InputError(f"The model does not know {listing(unknown)}.")
    if both := set(include) & set(exclude):
        raise InputError(f"{listing(sorted(both))} cannot be both in the bag and out of it.")
    pool = _best_first(scores, include + exclude, lowest)
    smallest, largest = max(len(include), 1), min(len(include) + len(pool), limits.BAG_MEMBERS)
    chosen = [
        pool[: checks.whole_number(n, "With these members, a size", smallest, largest) - len(include)] for n in sizes
    ]
    if not chosen:
        raise InputError("Give at least one size.")
    for _ in range(_ROUNDS):
        options = [_neighbours(bag, pool) for bag in chosen]
        values = value([include + bag for group in options for bag in group]) * (-1 if lowest else 1)
        by_size = np.split(values, np.cumsum([len(group) for group in options])[:-1])
        # Among bags that tie, the first, which is the present one, stays.
        winners = [int(np.argmax(each >= each.max() - 1e-12 * np.abs(each).max())) for each in by_size]
        chosen = [group[winner] for group, winner in zip(options, winners, strict=True)]
        if not any(winners):
            break
    return [_best_first(scores.loc[include + bag], [], lowest) for bag in chosen]


def swaps(scores: pd.Series, bag: Iterable[Any], exclude: Iterable[Any], lowest: bool) -> list[tuple[Any, Any]]:
    """Each member paired with the best one outside the bag."""
    outside = _best_first(scores, [*bag, *exclude], lowest)[:1]
    return [(member, newcomer) for member in dict.fromkeys(bag) for newcomer in outside]


def swapped(bag: Any, out: Any, newcomer: Any) -> Any:
    """In a list the newcomer takes one place, and in a mapping the member's amount."""
    if isinstance(bag, dict):
        return {newcomer if name == out else name: amount for name, amount in bag.items()}
    position = bag.index(out)
    return [*bag[:position], newcomer, *bag[position + 1 :]]


def _best_first(scores: pd.Series, without: list[Any], lowest: bool) -> list[Any]:
    return scores[~scores.index.isin(without)].sort_values(ascending=lowest, kind="stable").index.tolist()


def _neighbours(bag: list[Any], pool: list[Any]) -> list[list[Any]]:
    held = set(bag)
    outside = [name for name in pool[: len(bag) + _NEAR_THE_CUT] if name not in held][:_NEAR_THE_CUT]
    return [bag, *(swapped(bag, out, newcomer) for out in bag[-_NEAR_THE_CUT:] for newcomer in outside)]
