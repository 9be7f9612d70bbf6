"""Finding the target."""

from collections import Counter

import numpy as np

from ltacore.reading.columns import Column
from ltacore.reading.vocabulary import LIKELY_OUTCOME_WORDS, LOW_IS_GOOD, OUTCOME_WORDS, PLACE_WORDS, any_of
from ltacore.words import fold

_MOST_RANKED = 300  # rows. More than anyone would judge
_LIKELY_NAMES = {"rating", "score", "response"}


def guess_target(columns: list[Column]) -> str | None:
    """The column that is named like a target; or else the odd one out, at either end of the table."""
    usable = [column for column in columns if not column.why_no_measure() or column.is_scale]
    usable = [column for column in usable if len(column.counts) > 1 and not _counts_up(column)] or usable
    worded = [column for column in columns if column.is_text and len(column.labels) > 1 and not column.separator]
    worded = [column for column in worded if not column.is_remark]
    timed = [column for column in columns if column.is_time]
    for words in (any_of("target outcome"), OUTCOME_WORDS):
        named = [column for column in usable + worded + timed if column.says(words) and column.stem is None]
        # One that cannot be used is still the target, so that the message says what is wrong with it.
        named = named or [column for column in columns if fold(column.name) in words - {"label"}]
        if named:
            return max(reversed(named), key=lambda column: len(column.words) == 1).name
    likely = [column for column in usable if fold(column.name) in _LIKELY_NAMES]
    if len(likely) == 1:
        return likely[0].name
    if usable and replicates(usable, usable[-1].name):
        return usable[-1].name
    stems = Counter(column.stem for column in usable)
    odd = [column for column in usable if column.stem is None or stems[column.stem] == 1]
    # Beside other numbers, 1:02:10 may be the time of day at which the row was written.
    if timed and (
        not any(column.distinct > 1 or column.is_text for column in odd)
        or all(column.is_binary for column in odd)
        or (timed[-1] is columns[-1] and timed[-1].is_duration)
    ):
        return timed[-1].name
    odd = odd or usable
    if worded and all(len(column.counts) < 2 for column in odd):  # a tick that is never a no is a member
        return worded[-1].name
    if sum(column.is_binary for column in odd) > max(1, len(odd) / 2):
        odd = [column for column in odd if not column.is_binary] or odd
    if not odd:
        return worded[-1].name if worded and len(columns) > 1 else None
    # Where text follows, a last column of few values is more likely a code than the outcome.
    is_code = odd[-1] is not columns[-1] and 2 < odd[-1].distinct <= 4 < odd[0].distinct
    return odd[0 if is_code else -1].name


def outcome_likeness(column: Column) -> int:
    """2 if the name says that this is the outcome, 1 if outcomes often have such a name, and otherwise 0."""
    if column.says(OUTCOME_WORDS) or fold(column.name) in _LIKELY_NAMES:
        return 2
    return int(column.says(LIKELY_OUTCOME_WORDS | LOW_IS_GOOD))


def ranks_some_rows(column: Column | None, most: float) -> bool:
    """Whether it holds one ranking, of less than the share `most` of the rows."""
    if column is None or not (column.says(PLACE_WORDS | {"priority"}) and column.is_whole):
        return False
    count = len(column.numbers)
    is_one = column.numbers.min() == 1 and column.distinct >= max(0.6 * count, 2) and column.numbers.max() <= count
    return bool(is_one and count < min(most * len(column.values), _MOST_RANKED))


def replicates(columns: list[Column], name: str) -> list[Column]:
    """The series of replicates to which this column belongs, or nothing."""
    (own,) = (column for column in columns if column.name == name)
    series = [column for column in columns if column is own or column.is_repeat_of(own)]
    return series if len(series) > 1 else []


def _counts_up(column: Column) -> bool:
    """Whether it looks like the numbers of bags, each on a few rows."""
    return column.distinct > 10 and np.isin(np.diff(column.numbers), (0, 1)).mean() > 0.95
