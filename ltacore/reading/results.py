"""Each match's result, as the first side's: 1, 0.5 or 0, or a margin."""

import numpy as np
import pandas as pd

from ltacore import limits
from ltacore.errors import InputError, listing, quote
from ltacore.reading.columns import Column
from ltacore.reading.faults import Faults
from ltacore.reading.numbers import is_among, to_array
from ltacore.reading.result_words import MOST_WORDS, Stated, named_winners, score_margins, stated_results
from ltacore.reading.target import read_ranks
from ltacore.reading.variables import one_per_bag, read_numbers
from ltacore.reading.vocabulary import DRAW_WORDS
from ltacore.roles import Roles
from ltacore.words import GAPS


def marks_draws(column: Column) -> bool:
    """Whether it ticks the matches that, beside a "winner" and a "loser", had neither."""
    return column.is_binary and bool(column.counts) and column.says(DRAW_WORDS)


def read_results(faults: Faults, roles: Roles, owners: np.ndarray, sides: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each match's result, and the values that each of the target's columns gives for it.

    `sides` holds each row's side, 0 or 1, where a row is one player. Counts of wins have only the latter.
    """
    count = int(owners.max()) + 1
    if not roles.target:
        return np.ones(count), np.empty((count, 0))
    if roles.result == "counts":
        return np.ones(count), _tallies(faults, roles)
    scores = []
    if roles.sets or roles.periods:
        values, is_margin = _from_parts(faults, roles), True
    elif roles.target_against:
        scores = [_score(faults, roles, name) for name in (roles.target, roles.target_against)]
        values, is_margin = scores[0] - scores[1], True
    else:
        values, is_margin = _one_column(faults, roles, roles.target)
    if roles.drawn:
        is_drawn = _score(faults, roles, roles.drawn) > 0
        faults.add((values == 0) & ~is_drawn & is_margin, f"none of {listing(roles.targets)} is ticked")
        values = np.where(is_drawn, 0 if is_margin else 0.5, values)
    if roles.layout == "match-long":
        values = _from_both_sides(faults, roles.target, owners, sides, values, is_margin)
    faults.add_cells(np.isnan(np.append(values, 0))[owners], roles.target, "a result")
    if not is_margin and roles.result == "margin":
        raise InputError(f"{quote(roles.target)} says only who won, so it gives no margin.")
    y = (np.sign(values) + 1) / 2 if is_margin and roles.result == "wins" else values
    if roles.target_against and roles.result != "wins":
        return y, np.column_stack([one_per_bag(faults, np.where(sides, -1, owners), "", s, count) for s in scores])
    return y, y[:, None]


def _score(faults: Faults, roles: Roles, name: str) -> np.ndarray:
    """A side's score. Beside ticks, an empty cell is 0."""
    column = Column.of(faults.table, name, roles)
    if name == roles.drawn or (roles.result == "wins" and column.is_binary and 0 not in column.numbers):
        return np.nan_to_num(read_numbers(faults, roles, name, gaps=True))
    return read_numbers(faults, roles, name, gaps=roles.layout == "match-long")


def _tallies(faults: Faults, roles: Roles) -> np.ndarray:
    """How often the first side won, lost and drew in each row."""
    if not roles.target_against or roles.layout == "match-long":
        raise InputError("Counts of wins need one row for both sides, and a column for each side's wins.")
    counts = [np.nan_to_num(read_numbers(faults, roles, name, gaps=True)) for name in roles.targets]
    for name, values in zip(roles.targets, counts, strict=True):
        faults.add_cells((values < 0) | (values % 1 > 0), name, "a number of matches")
    faults.add(np.sum(counts, axis=0) == 0, "no match was played")
    limits.refuse_above(int(np.sum(counts, axis=0)[~faults.found].sum()), limits.ROWS, "matches")
    return np.column_stack(counts)


def _from_parts(faults: Faults, roles: Roles) -> np.ndarray:
    """The lead in sets, or in the points of all periods. Those that were not played are empty."""
    table, names = faults.table, roles.sets or roles.periods
    if Column.of(table, names[0], roles).is_numeric:
        if len(names) % 2:
            raise InputError(f"Each set or period needs a column for each side, and {listing(names, 9)} are odd.")
        scores = np.array([read_numbers(faults, roles, name, gaps=True) for name in names])
        faults.add((np.isnan(scores[::2]) != np.isnan(scores[1::2])).any(axis=0), "a set has one side's score only")
        leads = scores[::2] - scores[1::2]
    else:
        cells = [table.columns[name].dictionary_encode() for name in names]
        leads = np.array([score_margins(each.dictionary)[to_array(each.indices)] for each in cells])
        for name, lead in zip(names, leads, strict=True):
            faults.add_cells(np.isnan(lead) & ~is_among(table.columns[name], GAPS), name, "a score")
    return np.where(np.isnan(leads).all(axis=0), np.nan, np.nansum(np.sign(leads) if roles.sets else leads, axis=0))


def _one_column(faults: Faults, roles: Roles, name: str) -> tuple[np.ndarray, bool]:
    """Each row's value, and whether these are margins."""
    table = faults.table
    if roles.labels:
        if len(roles.labels) < 2:
            raise InputError("A match needs two labels or more, from the first side's loss to its win.")
        ranks, is_graded = read_ranks(faults, roles, name), len(roles.labels) > 3
        return ((ranks - 0.5) * (len(roles.labels) - 1)).round(1) if is_graded else ranks, is_graded
    column = Column.of(table, name, roles)
    if roles.winners_first and marks_draws(column):
        return 1 - np.nan_to_num(read_numbers(faults, roles, name, gaps=True, ticks=True)) / 2, False
    stated = stated_results(column, roles.sides)
    if (
        column.is_numeric
        and not roles.side_names
        and (roles.result == "margin" or (stated and stated.form == "numbers"))
    ):
        return read_numbers(faults, roles, name, gaps=True), True
    if roles.side_names:
        stated = Stated(named_winners(table, name, roles.side_names), "wins")
    if stated is None:
        hint = "A spreadsheet turns 3-2 into a date: format the column as text, or give each score a column."
        otherwise = "It must hold W, D and L, 1 and 0, the winning side, a margin or scores such as 3-2. "
        otherwise += "For other words, give their order, from the first side's loss to its win."
        raise InputError(f"The result {quote(name)} {column.what_it_holds()}. {hint if column.is_date else otherwise}")
    faults.add_cells(np.isnan(stated.values) & ~is_among(table.columns[name], GAPS), name, "a result")
    return stated.values, stated.form == "scores"


def _from_both_sides(
    faults: Faults, name: str, owners: np.ndarray, sides: np.ndarray, values: np.ndarray, is_margin: bool
) -> np.ndarray:
    """A player's row may hold the match's result, or that of the player's own side, or that side's points."""
    count = int(owners.max()) + 1
    first, second = (one_per_bag(faults, np.where(sides == s, owners, -1), name, values, count) for s in (0, 1))
    mirrored = (0 if is_margin else 1) - second
    both = ~np.isnan(first + second)
    same, opposite = (both & (first == other) for other in (second, mirrored))
    if is_margin and max(same.sum(), opposite.sum()) < MOST_WORDS * both.sum():
        return first - second
    other = mirrored if opposite.sum() > same.sum() else second
    faults.add(np.append(both & (first != other), False)[owners], f"its two sides disagree in {quote(name)}")
    return np.where(np.isnan(first) & both.any(), other, first)


def is_two_sided(column: Column) -> bool:
    """Whether its cells come in twos that are a win and a loss, or a margin and its negative."""
    stated = stated_results(column.head, ()) if column.counts else None
    if stated is None or stated.form == "sides":
        return False
    first, second = map(pd.Series, stated.values[: len(stated.values) // 2 * 2].reshape(-1, 2).T)
    is_patterned = max((first > second).mean(), (first < second).mean()) > 0.95  # as a seat is
    return are_opposite(first, second) and not is_patterned


def are_opposite(first: pd.Series, second: pd.Series) -> bool:
    """Whether the values of two sides are mostly a win and a loss, or a margin and its negative."""
    total = (first + second).dropna()
    return bool(max((total == 0).mean(), (total == 1).mean()) >= MOST_WORDS and (first != second).mean() > 0.3)
