"""Does the table hold another kind of thing than it was read as?"""

from collections.abc import Iterator

import numpy as np

from ltacore.reading.associations import share_explained
from ltacore.reading.checking.asking import FEWEST, Question, Reading
from ltacore.reading.columns import columns_of
from ltacore.reading.dataset import Dataset
from ltacore.reading.guessing.amounts import add_up
from ltacore.reading.guessing.pool import name_pool
from ltacore.roles import AMOUNT_LAYOUTS

_NOTHING, _CLEARLY = 0.03, 0.15  # in R²
_MOST_COPIES = 6  # of one member, where the columns are to pass for counts


def other_family(reading: Reading) -> Iterator[Question]:
    """Measures may be the amounts in a mixture. And columns that were passed over may explain far more."""
    roles = reading.roles
    if roles.family not in ("bags", "measures") or reading.settles("layout", "columns", "family", "given_scores"):
        return
    is_spare = any(len(column.counts) > 1 and not (column.is_id or column.is_date) for column in reading.unused)
    if reading.is_wide or (roles.family == "bags" and not is_spare):
        return
    keywords = {"family": "bags" if roles.by_column else "measures"}
    other = reading.tried(keywords)
    if other is None or other.roles.target != roles.target or (other.roles.given_scores and roles.by_column):
        return
    is_sure = False
    if other.roles.layout in AMOUNT_LAYOUTS:
        stands = _are_amounts(other)
        # As measures, most amounts of such a table would be unknown.
        is_sure = stands and _are_mostly_empty(other)
    elif len(reading.y) < FEWEST:
        return
    else:
        own, theirs = max(reading.fit, 0), share_explained(other.X, other.y)
        is_new = not set(other.roles.columns) <= set(roles.columns)
        stands = is_new and theirs > own * (1 if roles.by_column else 2) + _CLEARLY
        held = list(map(reading.column, other.roles.columns))
        are_names = held[0].is_text and (len(held) == 1 or bool(name_pool(held)))  # unlike unrelated categories
        if roles.by_column and are_names and other.X.lengths.mean() > 1.5 and other.roles.layout != "long":
            stands |= theirs > _CLEARLY or (own < _CLEARLY and _are_mixed(other))
            is_sure = own < _NOTHING and theirs > _CLEARLY
    if stands:
        question = "Is each row a group of members, or one thing that was measured in several ways?"
        yield Question(question, [{"layout": roles.layout}, keywords], keywords if is_sure else None)


def _are_mixed(bags: Dataset) -> bool:
    """Whether the members recur, and in many more combinations than there are members."""
    return len(np.unique(bags.X.identities)) > 2 * len(bags.X.names)


def _are_mostly_empty(bags: Dataset) -> bool:
    columns = columns_of(bags.table, bags.roles, bags.roles.columns)
    are_marks = max(column.numbers.max(initial=0) for column in columns) <= 10  # of questions that were skipped
    return not are_marks and bool(np.median([column.cells.count("") / len(column.cells) for column in columns]) > 0.3)


def other_members(reading: Reading) -> Iterator[Question]:
    """The members explain little, and columns of other names explain much: a table was read by its seasons."""
    roles = reading.roles
    if roles.family != "bags" or reading.settles("columns") or len(reading.y) < FEWEST:
        return
    if reading.is_wide or not any(column.is_text and not column.is_remark for column in reading.unused):
        return
    passed = [name for name in reading.table.names if name not in {column.name for column in reading.unused}]
    other = reading.tried({"family": "bags", "target": roles.target, "ignored": [*set(passed) - {roles.target}]})
    if other and other.X.lengths.mean() > 1 and share_explained(other.X, other.y) > 2 * max(reading.fit, 0) + _CLEARLY:
        answers = [{"layout": each.layout, "columns": list(each.columns)} for each in (roles, other.roles)]
        yield Question("Which columns hold the members?", answers)


def _are_amounts(bags: Dataset) -> bool:
    """Whether three columns or more add up to a whole, or are all often 0 and on one scale."""
    roles, table = bags.roles, bags.table
    amounts = np.nan_to_num(np.column_stack([table.numbers(name, roles.decimal, bags.rows) for name in roles.columns]))
    if amounts.shape[1] < 3:
        return False
    if add_up(amounts) and roles.layout == "shares":
        return True
    tops = amounts.max(axis=0)
    is_alike = tops.max() <= _MOST_COPIES or (tops.min() > 1 and tops.max() <= 10 * tops.min())
    return bool(is_alike and tops.max() > 1 and np.median((amounts == 0).mean(axis=0)) > 0.2)
