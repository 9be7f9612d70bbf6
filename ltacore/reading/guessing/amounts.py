"""Finding one column a constituent: indicators, counts or shares. And telling counts from shares."""

from collections import Counter

import numpy as np

from ltacore import limits
from ltacore.reading.columns import Column
from ltacore.reading.guessing.evidence import Evidence, Found, taking

_MOST_IN_A_RUN = 20
_MOST_COPIES = 20  # a bag rarely holds one member more often, whereas grams are rarely fewer


def amount_kind(amounts: np.ndarray, totals: np.ndarray, counted: bool = False) -> str:
    """Whether these amounts are "counts" or "shares". `counted` says that their name speaks for counts."""
    amounts = amounts[amounts > 0]
    if (amounts % 1).any() or totals.max(initial=0) > limits.BAG_MEMBERS:
        return "shares"
    return "counts" if counted or not len(amounts) or np.median(amounts) <= _MOST_COPIES else "shares"


def add_up(amounts: np.ndarray) -> bool:
    """Whether nearly all rows have the same total."""
    totals = np.nansum(amounts, axis=1)
    return bool(np.median(totals) > 0 and np.isclose(totals, np.median(totals), rtol=0.03).mean() >= 0.9)


def find_blends(evidence: Evidence, sure: bool) -> Found:
    """Grams or the like: each row has some of the columns and lacks others, and all are on one scale."""
    columns = evidence.amounts
    if len(columns) < 3 or any((column.numbers < 0).any() for column in columns):
        return None
    amounts = np.column_stack([column.values for column in columns])
    absent, present = amounts == 0, amounts > 0
    if absent.mean(axis=0).min() < 0.2 or present.any(axis=1).mean() < 0.98 or not present.any(axis=0).all():
        return None
    usual = [np.median(column[column > 0]) for column in amounts.T]
    return taking(columns) if min(usual) > _MOST_COPIES and max(usual) < 10 * min(usual) else None


def find_indicators(evidence: Evidence, sure: bool) -> Found:
    ticked = [column for column in evidence.amounts if column.is_binary]
    if not sure or len(ticked) < 2:
        return None if sure else taking(evidence.free if evidence.chosen else ticked or evidence.measures)
    others = _without_sizes([column for column in evidence.measures if not column.is_binary], ticked)
    counted = any(column.is_whole and np.median(column.numbers) <= 1 for column in others)
    return taking(ticked) if len(ticked) >= 5 * len(others) and not counted else None


def _without_sizes(columns: list[Column], constituents: list[Column]) -> list[Column]:
    """The columns that are not just a row's total, or its number of members."""
    amounts = np.nan_to_num(np.column_stack([column.values for column in constituents]))
    total, present = amounts.sum(axis=1), (amounts > 0).sum(axis=1)
    sizes = (total / 2, present - 1) if columns is constituents else (total, present)  # it may have counted itself
    return [column for column in columns if not any(np.allclose(column.values, size) for size in sizes)]


def find_counts(evidence: Evidence, sure: bool) -> Found:
    columns = evidence.free if evidence.chosen else evidence.amounts
    if not sure:
        return taking(columns if evidence.chosen or not columns else _without_sizes(columns, columns))
    # A −1 among counts is a fault of its row. Dropping the column for it would hide a member.
    amounts = [c for c in columns if (c.numbers >= 0).all() or (c.is_whole and not c.numbers.all())]
    absent = [column for column in amounts if not np.nan_to_num(column.values).all()]
    return taking(_without_sizes(amounts, amounts)) if len(absent) > 1 else None


def _vary_together(amounts: np.ndarray) -> bool:
    """Whether the total is far steadier than its parts, and not just swamped by one large and steady column."""
    spreads = np.sort(amounts.std(axis=0))
    return bool(np.ptp(np.quantile(amounts.sum(axis=1), [0.1, 0.9])) < 0.2 * spreads[-2] and spreads[0] > 0)


def _runs(columns: list[Column]) -> list[list[Column]]:
    """Neighbouring columns, the shortest runs first: a mixture's parts stand side by side."""
    count = min(len(columns), _MOST_IN_A_RUN)
    return [columns[start : start + size] for size in range(3, count + 1) for start in range(count - size + 1)]


def find_shares(evidence: Evidence, sure: bool) -> Found:
    """Columns that add up to 1 or 100 in each row. Without zeros they are as likely to be measures."""
    positive = [column for column in evidence.amounts if (column.numbers >= 0).all()]
    stem = Counter(column.stem for column in positive if column.stem is not None).most_common(1)
    choices = [
        [column for column in positive if column.numbers.max(initial=0) <= 1],
        [column for column in positive if stem and column.stem == stem[0][0]],
        [column for column in positive if column.numbers.max(initial=0) <= 100],
        [column for column in positive if not np.nan_to_num(column.values).all()],
        [column for column in positive if (np.nan_to_num(column.values) == 0).mean() > 0.1],
    ]
    for columns in (choice for choice in [*choices, *_runs(positive) * (not sure)] if len(choice) > 1):
        amounts = np.nan_to_num(np.column_stack([column.values for column in columns]))
        adds_up = any(np.isclose(amounts.sum(axis=1), whole, rtol=0.03).mean() >= 0.9 for whole in (1, 100))
        adds_up |= not sure and len(columns) > 2 and add_up(amounts) and _vary_together(amounts)
        if adds_up and (not sure or (amounts == 0).mean() > 0.1):
            return taking(columns)
    return None
