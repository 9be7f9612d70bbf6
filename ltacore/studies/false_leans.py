"""Simulated marks in which no rank counts for more than another, and three things that make it seem so."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from ltacore import CriteriaRegressor
from ltacore.progress import steps

CRITERIA = list("ABCD")
CEILING, REPEATS, UNEQUAL = "Ceiling", "Repeats", "Unequal criteria"
TABLES = range(1, 11)  # the seeds
STRICT_TOP = 6.0  # the highest mark that the weightier criterion gets. The others go up to 10
_ROWS, _REPEATED_ITEMS = 400, 60
_NOISE, _QUIRK = 0.3, 1.0  # standard deviations: of a row's own noise, and of what the repeats of an item share


@dataclass(frozen=True)
class Table:
    """`items` numbers the things that were marked. Repeats have the same number."""

    marks: pd.DataFrame
    y: np.ndarray
    items: np.ndarray


def simulated(cause: str, strength: int, seed: int) -> Table:
    """`strength` is the percentage of outcomes at the ceiling, the rows of one item, or A's importance in percent."""
    rng, count = np.random.default_rng(seed), _REPEATED_ITEMS if cause == REPEATS else _ROWS
    marks, weights = rng.uniform(0, 10, (count, len(CRITERIA))), np.full(len(CRITERIA), 1 / len(CRITERIA))
    if cause == UNEQUAL:
        marks[:, 0] *= STRICT_TOP / 10
        weights[0], weights[1:] = strength / 100, (1 - strength / 100) / (len(CRITERIA) - 1)
    worth, items = marks @ weights, np.arange(count)
    if cause == REPEATS:
        worth, items = worth + rng.normal(0, _QUIRK, count), items.repeat(strength)
    y = worth[items] + rng.normal(0, _NOISE, len(items))
    if cause == CEILING:
        y = np.minimum(y, np.percentile(y, 100 - strength))
    return Table(pd.DataFrame(marks[items], columns=CRITERIA), y, items)


@lru_cache(maxsize=256)
def fitted(cause: str, strength: int, seed: int, explained: bool) -> CriteriaRegressor:
    """An OWA of the marks alone or, if `explained`, with the term for the cause."""
    table, term = simulated(cause, strength, seed), cause if explained else None
    model = CriteriaRegressor("wowa" if term == UNEQUAL else "owa", n_knots=len(CRITERIA) + 1, response=term == CEILING)
    if term == REPEATS:
        return model.fit(table.marks, table.y, groups=table.items)
    # The estimator would notice the repeats by itself. A trace on one mark makes each row look like a new item.
    return model.fit(table.marks.assign(A=table.marks["A"] + 1e-9 * np.arange(len(table.y))), table.y)


def lean_of(model: CriteriaRegressor) -> dict[str, float | bool]:
    """The orness with its 90% interval, and whether that `misses` the mean's 0.5."""
    low, high = model.orness_interval()
    return {"orness": model.orness_, "low": low, "high": high, "misses": not low <= 0.5 <= high}


def leans(cause: str, strength: int, explained: bool, seeds: range = TABLES) -> pd.DataFrame:
    """The same for several tables, by seed."""
    return pd.DataFrame([lean_of(fitted(cause, strength, seed, explained)) for seed in steps(seeds)], seeds)


def item_errors(table: Table, model: CriteriaRegressor) -> pd.Series:
    """Each row's outcome less its prediction, by item, counted from 1."""
    return pd.Series(table.y - model.predict(table.marks), table.items + 1)
