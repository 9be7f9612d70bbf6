"""Finding matches with one row a player, keyed by match and side."""

from collections import Counter
from itertools import islice, permutations
from typing import Any

import numpy as np
import pandas as pd

from ltacore.reading.columns import Column
from ltacore.reading.guessing.long import share_constant, stand_together
from ltacore.reading.guessing.sides import CLEAR, COUNTED, DOUBTFUL, NEARLY_ALL, OPPOSED, SIDE_WORDS, WINNERS, Sides
from ltacore.reading.matches import side_codes
from ltacore.reading.members import bag_codes
from ltacore.reading.numbers import without_zero_fraction
from ltacore.reading.result_words import stated_results
from ltacore.reading.results import are_opposite, is_two_sided
from ltacore.reading.vocabulary import AMOUNT_WORDS, RESULT_WORDS, SCORE_WORDS, any_of, tokens
from ltacore.words import NO, YES, fold

_MATCH_WORDS = any_of("match game fixture bout matchid gameid duel episode spiel partie partido")
_MINUTE_WORDS = {"minute", "min", "mp", "toi", "second", "played"}
_MOST_PLAYERS = 50
_FEWEST_TO_RECUR = 30  # rows
_MOST_KEYS = 8  # columns that are tried as the match and as the side


def find_keyed_sides(columns: list[Column], given: dict[str, Any]) -> Sides | None:
    """One row a player: a column that names the match, and one that has two values in each match."""
    by_name = {column.name: column for column in columns}
    could_be_keys = (c for c in columns if c.counts and (c.is_whole or not c.is_numeric) and not c.is_remark)
    keys = list(islice(could_be_keys, _MOST_KEYS))
    players = [by_name[name] for name in given.get("columns", ())]
    players = players or [c for c in keys if c.names_members or (c.is_text and len(c.counts) > 3)]
    if not players or len(columns) < 3:
        return None
    table, found = columns[0].table, []
    matches = [by_name[given["bag_id"]]] if given.get("bag_id") else [c for c in keys if not c.names_members]
    for match in matches:
        sides = [c for c in keys if c is not match and _has_two_at_most(match, c)]
        if not (sides := [by_name[given["side"]]] if given.get("side") else sides):
            continue
        owners = bag_codes(table, match.name)
        if not 0 < owners.max() + 1 <= 0.55 * (owners >= 0).sum():
            continue
        if not (given.get("bag_id") or given.get("side") or match.says(_MATCH_WORDS) or _are_short_runs(owners)):
            continue
        is_paired = (np.bincount(owners[owners >= 0]) == 2).mean() >= NEARLY_ALL  # one row a side
        for side in sides:
            rest = [c for c in players if c is not match and (is_paired or (c is not side and not c.holds_lists))]
            rest = [c for c in rest if given.get("side") or _once_in_each(match, c)]
            if not rest or (side.names_members and not is_paired):
                continue
            codes = side_codes(table, side.name, owners, ())
            if given.get("side") or (pd.Series(codes).groupby(owners).max() == 1).mean() >= NEARLY_ALL:
                player = max(rest, key=lambda column: (column.names_members, column.is_text, len(column.counts)))
                found.append(_keyed(columns, match, side, player, owners, codes, is_paired))
    return max(found, key=lambda option: option[0])[1] if found else None


def _are_short_runs(owners: np.ndarray) -> bool:
    """Whether the rows of each match stand together, and are no more than two teams have players."""
    return stand_together(owners) and bool(np.median(np.bincount(owners[owners >= 0])) <= _MOST_PLAYERS)


def _has_two_at_most(match: Column, side: Column) -> bool:
    """A look at the sample, which spares most long tables a pass over all their rows."""
    sides = Counter(key for key, _ in set(zip(match.cells, side.cells, strict=True)) if key)
    return sum(count <= 2 for count in sides.values()) >= NEARLY_ALL * len(sides)


def _once_in_each(match: Column, player: Column) -> bool:
    """Players come back, but nobody plays twice in one match, and no match is called after a player."""
    rows = [row for row in zip(match.cells, player.cells, strict=True) if all(row)]
    is_named_alike = match.is_text and bool(match.counts.keys() & player.counts.keys())
    is_new_each_time = (
        len(rows) >= _FEWEST_TO_RECUR and len(player.counts) > NEARLY_ALL * len(rows) and not player.separator
    )
    return len(set(rows)) >= NEARLY_ALL * len(rows) and not (
        is_named_alike or (is_new_each_time and not player.names_members)
    )


def _keyed(
    columns: list[Column],
    match: Column,
    side: Column,
    player: Column,
    owners: np.ndarray,
    codes: np.ndarray,
    is_paired: bool,
) -> tuple[tuple[Any, ...], Sides]:
    """The roles under one choice of keys, after how good that choice is."""
    words = [word for word, _ in side.counts.most_common(2)]
    has_two = sum(side.counts[word] for word in words) >= NEARLY_ALL * side.counts.total() and len(words) == 2
    sides = _in_order(without_zero_fraction(words).to_pylist(), side) if has_two else ()
    is_result = side.says(RESULT_WORDS) or tuple(map(fold, sides)) in WINNERS
    rest = [column for column in columns if column not in (match, side, player)]
    results = (
        stated_results(c, ()) for c in rest if c.says(RESULT_WORDS | SCORE_WORDS) or (is_paired and is_two_sided(c))
    )
    by_side = (pd.Series(r.values).groupby([owners, codes]).mean().unstack() for r in results if r)
    is_contest = any(are_opposite(each[0], each[1]) for each in by_side if {0, 1} <= {*each})
    is_match = match.says(_MATCH_WORDS)
    is_side = side.says(SIDE_WORDS | {"home"}) or tuple(map(fold, sides)) in OPPOSED
    is_clear = is_contest or (is_match and (is_side or is_result)) or (is_side and tuple(map(fold, sides)) in OPPOSED)
    is_clear |= is_match and is_paired and any(c.says(SCORE_WORDS) and _differ(c, owners) for c in rest)
    minutes = [c for c in rest if (c.is_numeric or c.is_time) and c.says(_MINUTE_WORDS | AMOUNT_WORDS)]
    minutes = [column for column in minutes if not column.says({"weight", "mass", "count", "g", "kg"})]
    roles: dict[str, Any] = {"layout": "match-long", "columns": (player.name,), "bag_id": match.name, "side": side.name}
    roles |= {"sides": sides, "amount": minutes[0].name if minutes else None} | ({"target": ""} if is_result else {})
    roles |= {"member_separator": player.separator, "amount": None} if is_paired else {}
    merit = (is_clear, not is_result, is_match, is_side, has_two, owners.max())
    return merit, Sides(roles, CLEAR if is_clear else DOUBTFUL)


def _differ(column: Column, owners: np.ndarray) -> bool:
    return share_constant(column.table, owners, column.name) < 0.7


def _in_order(words: list[str], column: Column) -> tuple[str, ...]:
    """The two values of a column of sides, the first side first."""
    known = {*WINNERS, *OPPOSED, *(each[:2] for each in COUNTED)}
    is_tick = column.says({"home"} | RESULT_WORDS)
    for first, second in permutations(words):
        if fold(first) in (*YES, *["1"] * is_tick) and fold(second) in (*NO, "0", "-1"):
            return first, second
    for first, second in permutations(words):
        if any((a, b) in known for a, b in zip(tokens(first), tokens(second), strict=False)):
            return first, second
    return tuple(sorted(words, key=[*without_zero_fraction(column.cells).to_pylist()].index))
