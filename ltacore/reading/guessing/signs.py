"""Finding matches in ±1 columns."""

from collections import Counter

import numpy as np

from ltacore.reading.columns import Column
from ltacore.reading.guessing.sides import CLEAR, LIKELY, NEARLY_ALL, OPPOSED, WINNERS, Sides
from ltacore.reading.vocabulary import CHOICE_WORDS, RESULT_WORDS
from ltacore.words import fold

_FEWEST_LETTERED = 5
_EVEN = 0.02  # how far the two sides' shares may differ, having been rounded
_CLEAR_GAIN = 0.15  # in the share of even matches; leaving out a true member gains less by chance


def find_lettered_sides(columns: list[Column]) -> Sides | None:
    """One column a member, whose cells say on which side it played: A or B, or W or L."""
    lettered = [c for c in columns if c.is_text and len(c.labels) == 2 and not c.is_remark]
    if len(lettered) < _FEWEST_LETTERED:
        return None
    words, count = Counter(tuple(map(fold, column.labels)) for column in lettered).most_common(1)[0]
    members = [
        c
        for c in columns
        if c.labels and {*map(fold, c.labels)} <= {*words} and not c.says(RESULT_WORDS | CHOICE_WORDS)
    ]
    cells = np.char.lower(np.array([column.cells for column in members], str))
    first, second = ((cells == word).sum(axis=0) for word in words)
    is_even = ((np.abs(first - second) <= 1) & (first > 0) & (second > 0)).mean() >= NEARLY_ALL
    if count < _FEWEST_LETTERED or not is_even:
        return None
    named = [token for column in columns if column not in members for token in column.tokens]
    by_score = sorted(words, key=lambda word: next((at for at, token in enumerate(named) if token.startswith(word)), 0))
    sides = next((pair for pair in (words, words[::-1]) if pair in (*WINNERS, *OPPOSED, ("h", "a"))), tuple(by_score))
    roles = {"layout": "signs", "columns": tuple(column.name for column in members), "sides": sides}
    return Sides(roles | ({"target": ""} if sides in WINNERS else {}), CLEAR)


def find_signs(columns: list[Column], chosen: bool) -> Sides | None:
    """One column a member, with 1 for the first side and −1 for the second, or with shares of these."""
    if not chosen and sum(bool((column.numbers < 0).any()) for column in columns[:100]) < 2:
        return None
    signed = [
        column
        for column in columns
        if (column.is_numeric or not column.counts)
        and (chosen or (np.abs(column.numbers).max(initial=0) <= 1 and not column.says(RESULT_WORDS)))
    ]
    if len(signed) < 2:
        return None
    values = np.nan_to_num(np.column_stack([column.values for column in signed]))
    lead = values.sum(axis=1)
    kept = np.ones(len(signed), bool)
    # A flag such as "overtime", or a result, has such values too. Without it, the sides are even more often.
    while not chosen:
        gains = (np.abs(lead[:, None] - values * kept) <= _EVEN).mean(axis=0) - (np.abs(lead) <= _EVEN).mean()
        if gains[worst := gains.argmax()] < _CLEAR_GAIN:
            break
        kept[worst], lead = False, lead - values[:, worst]
    values = values[:, kept]
    has_both = ((values > 0).any(axis=1) & (values < 0).any(axis=1)).mean() >= 0.95
    is_even = (np.abs(lead) <= _EVEN).mean() >= NEARLY_ALL
    is_whole = bool(np.isin(values, (-1, 0, 1)).all())
    # Answers from −1 to 1, and the coded levels of an experiment, leave some rows far from even.
    is_near = is_whole and (np.abs(lead) <= 2).mean() >= 0.98 and (values == 0).any()
    if not chosen and not (has_both and (is_near or (is_even and (is_whole or (values == 0).any())))):
        return None
    names = tuple(column.name for column, keep in zip(signed, kept, strict=True) if keep)
    roles = {"layout": "signs", "columns": names, "amount_kind": None if is_whole else "shares"}
    return Sides(roles, CLEAR if is_even else LIKELY)
