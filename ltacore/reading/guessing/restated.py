"""Unused columns that hold the outcome again, or a part of it. As context they would explain everything."""

import numpy as np
import pandas as pd

from ltacore.reading.associations import are_bands, label_places, rank_correlation
from ltacore.reading.cells import Table
from ltacore.reading.columns import Column
from ltacore.reading.guessing.results import agreement, result_statements
from ltacore.reading.guessing.statement import SCORES
from ltacore.reading.vocabulary import (
    CHOICE_WORDS,
    DRAW_WORDS,
    OUTCOME_WORDS,
    PLACE_WORDS,
    RESULT_WORDS,
    SCORE_WORDS,
    TOTAL_WORDS,
)
from ltacore.roles import Roles

_ALIKE = 0.9  # a rank correlation, or a share of matches with the same winner
_FEWEST = 10


def restating(table: Table, roles: Roles, unused: list[Column]) -> set[str]:
    if roles.family == "matches":
        return _of_matches(table, roles, unused)
    target = Column.of(table, roles.targets[0], roles)
    y = label_places(target.cells, roles.labels) if roles.labels else target.values
    found = {column.name for column in unused if column.says(OUTCOME_WORDS | RESULT_WORDS)}
    if np.isfinite(y).sum() < _FEWEST:
        return found
    numeric = [column for column in unused if column.is_numeric and not column.is_code and not column.is_sparse]
    for column in numeric:
        least = _ALIKE / 2 if column.says(TOTAL_WORDS | PLACE_WORDS | SCORE_WORDS) else _ALIKE
        found |= {column.name} if abs(rank_correlation(column.values, y)) > least else set()
    found |= {
        c.name for c in unused if (c.is_scale or c.is_binary) and are_bands(pd.Series(y).groupby(np.array(c.cells)))
    }
    return found | _summands(numeric, y)


def _summands(numeric: list[Column], y: np.ndarray) -> set[str]:
    """The columns of which the outcome is an exact sum, difference or mean."""
    design = np.column_stack([np.ones(len(y)), *(column.values for column in numeric)])
    rows = np.isfinite(design.sum(axis=1) + y)
    if rows.sum() < _FEWEST + 2 * len(numeric):
        return set()
    design, y = design[rows], y[rows]
    effects = np.linalg.lstsq(design, y)[0]
    if np.std(y - design @ effects) > 0.03 * y.std():
        return set()
    sizes = np.abs(effects * design.std(axis=0))[1:]
    return {column.name for column, size in zip(numeric, sizes, strict=True) if size > 0.05 * y.std()}


def _of_matches(table: Table, roles: Roles, unused: list[Column]) -> set[str]:
    found = {c.name for c in unused if c.says(SCORE_WORDS - {"game"} | RESULT_WORDS | CHOICE_WORDS | DRAW_WORDS)}
    found |= {column.name for column in unused if column.says({"ht", "half", "halftime", "hthg", "htag", "htr"})}
    for each in result_statements(table, roles, unused):
        if each.authority >= SCORES or abs(2 * agreement(table, roles, each) - 1) > 2 * _ALIKE - 1:
            found |= each.columns
    return found
