"""A match's result, in the many ways it is written, as the first side's: 1, 0.5 or 0, or a margin."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ltacore.errors import InputError, quote
from ltacore.reading.columns import Column
from ltacore.reading.faults import Faults
from ltacore.reading.numbers import is_among, parse_numbers, to_array, without_zero_fraction
from ltacore.reading.tables import Table
from ltacore.reading.target import read_ranks
from ltacore.reading.variables import one_per_bag, read_numbers
from ltacore.reading.vocabulary import tokens
from ltacore.roles import Roles
from ltacore.words import GAPS, NO, YES, fold

_DRAWS = dict.fromkeys(("d", "draw", "drawn", "drew", "tie", "tied", "t", "x"), 0.5)
_WINS_AND_LOSSES = {
    **dict.fromkeys(("w", "win", "won", "winner", "victory", "1", "1-0", *YES), 1.0),
    **dict.fromkeys(("l", "loss", "lose", "lost", "loser", "defeat", "0", "0-1", *NO), 0.0),
    **dict.fromkeys(("0.5", "0,5", "½", "1/2", "½-½", "1/2-1/2", "0.5-0.5"), 0.5),
    **_DRAWS,
}
_SIGNS = {"1": 1.0, "+1": 1.0, "0": 0.5, "-1": 0.0, "−1": 0.0}
_SCORE_LINE = r"^(?P<own>\d{1,3}(?:\.5)?) *[-–—:] *(?P<other>\d{1,3}(?:\.5)?)(?: *\(?[A-Za-z. ]+\)?)?$"  # 3-2 (OT)
_MOST_SPELLINGS = 200
# The share of cells that a reading must explain. Among numbers, more than a typo or two would make them margins.
_MOST_WORDS, _MOST_NUMBERS = 0.8, 0.99


class Stated(NamedTuple):
    values: np.ndarray  # for each row, or NaN
    form: str  # "wins", "sides" where cells name the winning side, "scores" such as 3-2, or "numbers"


def stated_results(column: Column, sides: tuple[str, ...]) -> Stated | None:
    """A column in the form that explains most of its cells, or None. `sides` are what the two sides are called."""
    cells = column.table.columns[column.name].dictionary_encode()
    texts, indices = without_zero_fraction(cells.dictionary), to_array(cells.indices)
    readings = []
    if len(texts) <= _MOST_SPELLINGS:
        words = list(map(fold, texts.to_pylist()))
        readings = [
            Stated(np.array([scale.get(w, np.nan) for w in words]), "wins") for scale in (_WINS_AND_LOSSES, _SIGNS)
        ]
        names_winner = "winner" in tokens(column.name)
        for pair in (sides or ("home", "away"), ("1", "2")):
            named = Stated(np.array([_winning_side(word, pair, names_winner) for word in words]), "sides")
            readings.insert(0 if names_winner and pair == sides == ("0", "1") else len(readings), named)
    if not column.is_numeric:
        readings.append(Stated(_margins(texts), "scores"))
    counts = np.bincount(indices) * ~is_among(texts, (*GAPS, *column.missing))
    shares = [counts[~np.isnan(reading.values)].sum() / max(counts.sum(), 1) for reading in readings]
    if max(shares, default=0) >= (_MOST_NUMBERS if column.is_numeric else _MOST_WORDS):
        best = readings[int(np.argmax(shares))]
        return best._replace(values=best.values[indices])
    return Stated(column.table.numbers(column.name, column.decimal), "numbers") if column.is_numeric else None


def _winning_side(word: str, sides: tuple[str, ...], names_winner: bool) -> float:
    """From "home", "H", "Team 1" or "draw". Under the heading "winner", 0 is nobody."""
    first, second = (fold(side) for side in sides)
    for matches in (
        lambda side: word == side,
        lambda side: side in tokens(word) and not re.search(r"\d\W+\d|^\W", word),
        lambda side: word == side[:1],
    ):
        if matches(first) != matches(second):
            return float(matches(first))
    return 0.5 if word in _DRAWS or (word == "0" and names_winner) else np.nan


def _margins(cells: pa.Array) -> np.ndarray:
    parts = pc.extract_regex(cells, _SCORE_LINE)
    own, other = (parse_numbers(pc.struct_field(parts, side).fill_null("")) for side in ("own", "other"))
    return own - other


def marks_draws(column: Column) -> bool:
    """Whether it ticks the matches that, beside a "winner" and a "loser", had neither."""
    return column.is_binary and bool(column.counts) and bool({"draw", "drawn", "tie", "tied"} & {*column.tokens})


def named_winners(table: Table, name: str, side_names: tuple[str, ...]) -> np.ndarray:
    """1 where a cell repeats the first of two columns, 0 where the second, 0.5 for a draw, and otherwise NaN."""
    cells = table.columns[name]
    first, *second = (to_array(pc.equal(pc.utf8_lower(cells), pc.utf8_lower(table.columns[n]))) for n in side_names)
    second = second or [~first]  # with one row a player, one column names both sides
    drawn = is_among(cells, tuple(_DRAWS)) & ~first
    return np.where(is_among(cells, GAPS), np.nan, np.select([drawn, first != second[0]], [0.5, first], np.nan))


def read_results(faults: Faults, roles: Roles, owners: np.ndarray, sides: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each match's result, and the values that each of the target's columns gives for it.

    `sides` holds each row's side, 0 or 1, where a row is one player.
    """
    count = int(owners.max()) + 1
    if not roles.target:
        return np.ones(count), np.empty((count, 0))
    if roles.target_against:
        scores = [read_numbers(faults, roles, name, gaps=roles.layout == "match-long") for name in roles.targets]
        values, is_margin = scores[0] - scores[1], True
    else:
        values, is_margin = _one_column(faults, roles, roles.target)
    if roles.layout == "match-long":
        values = _from_both_sides(faults, roles.target, owners, sides, values, is_margin)
    faults.add_cells(np.isnan(np.append(values, 0))[owners], roles.target, "a result")
    if not is_margin and roles.result == "margin":
        raise InputError(f"{quote(roles.target)} says only who won, so it gives no margin.")
    y = (np.sign(values) + 1) / 2 if is_margin and roles.result == "wins" else values
    if not roles.target_against:
        return y, y[:, None]
    return y, np.column_stack([one_per_bag(faults, np.where(sides, -1, owners), "", s, count) for s in scores])


def _one_column(faults: Faults, roles: Roles, name: str) -> tuple[np.ndarray, bool]:
    """Each row's value, and whether these are margins."""
    table = faults.table
    if roles.labels:
        if len(roles.labels) not in (2, 3):
            raise InputError("A match has two or three labels: for the first side's loss, for a draw and for its win.")
        return read_ranks(faults, roles, name), False
    column = Column(table, name, roles.decimal or ".", roles.missing_in(name))
    if roles.winners_first and marks_draws(column):
        return 1 - np.nan_to_num(read_numbers(faults, roles, name, gaps=True, ticks=True)) / 2, False
    stated = stated_results(column, roles.sides)
    if column.is_numeric and (roles.result == "margin" or (stated and stated.form == "numbers")):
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
    if is_margin and max(same.sum(), opposite.sum()) < _MOST_WORDS * both.sum():
        return first - second
    other = mirrored if opposite.sum() > same.sum() else second
    faults.add(np.append(both & (first != other), False)[owners], f"its two sides disagree in {quote(name)}")
    return np.where(np.isnan(first) & both.any(), other, first)


def are_opposite(first: pd.Series, second: pd.Series) -> bool:
    """Whether the values of two sides are mostly a win and a loss, or a margin and its negative."""
    total = (first + second).dropna()
    return bool(max((total == 0).mean(), (total == 1).mean()) >= _MOST_WORDS and (first != second).mean() > 0.3)
