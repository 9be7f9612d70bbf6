"""Columns that draw on one pool of names, whatever they are called."""

from collections import Counter
from itertools import combinations

import numpy as np

from ltacore.reading.columns import Column
from ltacore.reading.vocabulary import CHOICE_WORDS, RESULT_WORDS
from ltacore.words import GAPS

_MOST_COLUMNS = 100
_FEWEST_NAMES = 3
_MOST_REPEATED = 0.1  # of rows with one name twice


def name_pool(columns: list[Column]) -> list[Column]:
    """Two or more columns with the same names, and never one of them twice in a row. Otherwise nothing."""
    texts = [c for c in columns[:_MOST_COLUMNS] if c.is_text and not (c.is_remark or c.is_scale)]
    seen = Counter(name for column in texts for name in _names(column))
    sharing = [c for c in texts if 2 * sum(seen[name] > 1 for name in _names(c)) > len(_names(c))]
    stems = {column.stem for column in sharing} - {None}
    sharing += [column for column in texts if column.stem in stems and column not in sharing]  # with guests of its own
    pool: list[Column] = []
    for column in sorted(sharing, key=lambda each: each.says(RESULT_WORDS | CHOICE_WORDS)):
        is_akin = not pool or any(_names(column) & _names(other) for other in pool)
        pool += [column] if is_akin and share_repeating(column, pool) <= _MOST_REPEATED else []
    if len(pool) < 2 or len(set().union(*map(_names, pool))) < _FEWEST_NAMES:
        return _numbered_pair(columns)
    return sorted(pool, key=columns.index)


def share_repeating(column: Column, others: list[Column]) -> float:
    """The share of its filled cells that repeat another cell of their row, as a winner or a captain does."""
    rows = zip(column.cells, *(other.cells for other in others), strict=True)
    repeats = [own in rest for own, *rest in rows if own.lower() not in GAPS]
    return float(np.mean(repeats)) if repeats else 0.0


def _names(column: Column) -> set[str]:
    return {name for name in column.counts if name.lower() not in GAPS}


def _numbered_pair(columns: list[Column]) -> list[Column]:
    """Numbers are names where a winner repeats one of two."""
    whole = [column for column in columns[:20] if column.is_whole and column.distinct >= _FEWEST_NAMES]
    for winner in (column for column in columns[:20] if column.says(CHOICE_WORDS)):
        for first, second in combinations((column for column in whole if column is not winner), 2):
            if share_repeating(first, [second]) == 0 and share_repeating(winner, [first, second]) > 0.6:
                return [first, second]
    return []
