"""Recognising contests of three or more sides."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from ltacore.errors import listing, quote
from ltacore.reading.cells import Table
from ltacore.reading.columns import Column
from ltacore.reading.contest_sides import runs
from ltacore.reading.guessing.marks import on_one_scale
from ltacore.reading.guessing.offers import offers_criteria
from ltacore.reading.guessing.pool import name_pool, share_repeating
from ltacore.reading.guessing.sides import find_named_sides
from ltacore.reading.guessing.target import outcome_likeness
from ltacore.reading.members import bag_codes
from ltacore.reading.vocabulary import CHOICE_WORDS, CONTEST_WORDS, GROUP_WORDS, PLACE_WORDS, SCORE_WORDS
from ltacore.roles import Roles

_FEWEST_SIDES = 3
_MOST_COLUMNS = 100
_MOSTLY = 0.8
_COMPETITORS = {"name", "driver", "runner", "rider", "athlete", "horse", "competitor", "entrant", "rower", "sailor"}
_POSTS = {"lane", "seat", "gate", "faction", "colour", "color", "role", "character", "deck"}
_ORDINAL = re.compile(r"\d(st|nd|rd|th|er|e|º|°)\b|\b(first|second|third|gold|silver|bronze|runner.?up|choice)\b", re.I)


@dataclass(frozen=True)
class Contests:
    """Where a table holds the sides and their finish."""

    # One row a side; one column a side; one column a place; one column a member; or an order in one cell.
    layout: Literal["long", "slots", "places", "members", "list"]
    sides: tuple[str, ...]  # the columns that hold the sides
    finish: Literal["order", "places", "points", "winner"]  # "order" is that of `sides`, or within their cell
    outcome: tuple[str, ...] = ()  # the columns of places or points, one for each of `sides`; or the winner's
    contest_id: str | None = None  # in the long layout; None if a contest starts wherever the place is 1
    side: str | None = None  # in the long layout, where each row is one member of a side

    def describe(self) -> str:
        where = f", one contest for each {quote(self.contest_id)}" if self.contest_id else ""
        finish = {"order": "in their order of finish", "winner": f"with the winner in {listing(self.outcome)}"}
        how = finish.get(self.finish, f"with their {self.finish} in {listing(self.outcome, 4)}")
        how = f"with their {self.finish}" if self.layout == "members" else how
        return f"This table holds contests of three or more sides: {listing(self.sides, 4)}, {how}{where}."


def find_contests(table: Table, roles: Roles) -> Contests | None:
    """`roles` are how the table would be read otherwise."""
    head = table.head
    columns = [Column(head, name, roles.decimal or ".") for name in head.names[:_MOST_COLUMNS]]
    if len(head) < _FEWEST_SIDES:
        return None
    if roles.layout == "match-long":
        return found if (found := _long(columns, roles)) and found.side else None
    return (
        _across(columns, roles)
        or _by_member(columns)
        or _points_by_member(columns)
        or _in_one_cell(columns)
        or _long(columns, roles)
    )


def _has_own_outcome(columns: list[Column], roles: Roles, parts: list[Column]) -> bool:
    """Whether a row has an outcome apart from these columns, as a relay team in running order has its time."""
    target = next((column for column in columns if column.name == roles.target and column not in parts), None)
    return target is not None and (outcome_likeness(target) > 0 or (target is columns[-1] and not target.is_whole))


def _across(columns: list[Column], roles: Roles) -> Contests | None:
    ranked = [c for c in columns if (_ORDINAL.search(c.name) or (c.says(PLACE_WORDS) and c.stem)) and c.counts]
    pool = name_pool(columns)
    if len(ranked) >= _FEWEST_SIDES and all(c.is_whole for c in ranked) and not pool:  # competitors' numbers
        pool = ranked if share_repeating(ranked[0], ranked[1:]) == 0 else []
    if len(pool) < _FEWEST_SIDES:
        return None
    names = tuple(column.name for column in pool)
    if len(set(pool) & set(ranked)) >= len(pool) - 1 and not _has_own_outcome(columns, roles, pool):
        return Contests("places", names, "order")
    if (two := find_named_sides(columns)) and {*two.roles["columns"], *two.roles["opponents"]} >= {*names}:
        return None
    rest = [column for column in columns if column not in pool]
    for finish, words in (("places", PLACE_WORDS), ("points", SCORE_WORDS | {"vp", "time", "s"})):
        own = [column for column in rest if (column.is_numeric or column.is_time) and column.says(words)]
        if len(own) == len(pool):
            return Contests("slots", names, finish, tuple(column.name for column in own))  # type: ignore[arg-type]
    marks = {word for column in pool for word in column.tokens[-1:]}
    for winner in (column for column in rest if column.says(CHOICE_WORDS)):
        is_coded = len(winner.counts) >= _FEWEST_SIDES and {cell.lower() for cell in winner.counts} <= marks
        if is_coded or share_repeating(winner, pool) > _MOSTLY:
            last = [c.name for c in rest if c.says({"worst", "last", "loser"}) and len(pool) == _FEWEST_SIDES]
            return Contests("slots", names, "winner", (winner.name, *last[:1]))
    return None


def _by_member(columns: list[Column]) -> Contests | None:
    """Each row hands out the places 1, 2, 3 … among the columns."""
    whole = [
        c for c in columns if c.is_whole and not c.is_id and 1 <= c.numbers.min() <= c.numbers.max() <= len(columns)
    ]
    if len(whole) < _FEWEST_SIDES:
        return None
    places = np.sort(np.column_stack([column.values for column in whole]))
    in_turn = ((places == np.arange(1, len(whole) + 1)) | np.isnan(places)).all(axis=1)
    if (in_turn & ~np.isnan(places[:, _FEWEST_SIDES - 1])).mean() < _MOSTLY:
        return None
    names = tuple(column.name for column in whole)
    is_numbered = len({column.stem for column in whole}) == 1 and whole[0].names_members
    return None if is_numbered else Contests("members", names, "places", names)


def _points_by_member(columns: list[Column]) -> Contests | None:
    """Each member has a column of points, and a winner is named after one, or the rows are games with no outcome."""
    marks = on_one_scale([column for column in columns if column.is_numeric and not (column.is_id or column.is_binary)])
    names = tuple(column.name for column in marks)
    if len(marks) < _FEWEST_SIDES:
        return None
    rest = [column for column in columns if column not in marks]
    has_winner = any(c.says(CHOICE_WORDS) and len(c.counts.keys() & names) >= _FEWEST_SIDES for c in rest)
    are_games = any(c.says(CONTEST_WORDS) for c in rest) and not any(map(outcome_likeness, columns))
    take_turns = all(0.1 < column.cells.count("") / len(column.cells) < 0.9 for column in marks)
    is_bare = not any(column.is_numeric and not (column.is_id or column.says(CONTEST_WORDS)) for column in rest)
    return Contests("members", names, "points", names) if has_winner or (are_games and take_turns and is_bare) else None


def _in_one_cell(columns: list[Column]) -> Contests | None:
    for column in (column for column in columns if column.is_text):
        is_named = column.says({"order", "ranking", "finish", "finishing", "placing", "standing"})
        if (winner := _winner_among(column, columns)) is not None:
            return Contests("list", (column.name,), "winner", (winner.name,))
        mark = ">" if any(">" in cell for cell in column.counts) else column.separator if is_named else None
        is_alone = mark == ">" or not any(outcome_likeness(other) for other in columns if other.is_numeric)
        if mark and is_alone and np.median([len([*filter(None, cell.split(mark))]) for cell in column.counts]) >= 3:
            return Contests("list", (column.name,), "order")
    return None


def _winner_among(listed: Column, columns: list[Column]) -> Column | None:
    """The column that names one of the three or more members in each of these cells."""
    for winner in (c for c in columns if listed.separator and c is not listed and c.is_text and c.says(CHOICE_WORDS)):
        lists = [[name.strip() for name in cell.split(listed.separator)] for cell in listed.cells]
        among = [name in names and len(names) >= _FEWEST_SIDES for name, names in zip(winner.cells, lists, strict=True)]
        if np.mean(among) > 0.5 and not any(
            c is not listed and c.separator for c in columns if c.is_text and not c.is_remark
        ):
            return winner
    return None


def _long(columns: list[Column], roles: Roles) -> Contests | None:
    numeric = [column for column in columns if column.is_numeric or column.is_time]
    places = [column for column in numeric if column.says(PLACE_WORDS) and not column.says({"grid", "start"})]
    places += [column for column in numeric if column.name == roles.target and column.is_whole]
    points = [column for column in numeric if column.says(SCORE_WORDS - CONTEST_WORDS | {"time", "vp"})]
    names = [c for c in columns if (c.is_text or c.names_members) and not c.is_remark and c not in (*places, *points)]
    names = [column for column in names if _recur(column)]
    ticks = [column for column in columns if column.is_binary and column.says(CHOICE_WORDS | {"won", "win"})]
    if not names or not (places or points or ticks) or name_pool(columns) or offers_criteria(columns[0].table, roles):
        return None
    if roles.layout == "long" and _has_own_outcome(columns, roles, places):
        return None
    table = columns[0].table
    keys = [c for c in columns[:8] if c not in places and (c.is_whole or not c.is_numeric)]
    groupings: list[tuple[Column | None, np.ndarray]] = [(c, bag_codes(table, c.name)[table.sample]) for c in keys]
    groupings += [(key, runs(codes)) for key, codes in groupings if key and key.says(CONTEST_WORDS | {"track"})]
    groupings += [(None, np.cumsum(column.values == 1)) for column in places[:1]]
    for key, codes in groupings:
        sizes = np.unique(codes, return_counts=True)[1]
        if len(sizes) < 2 or np.median(sizes) < _FEWEST_SIDES:
            continue
        sides = [c for c in names if c is not key and _distinct_within(codes, c.cells).sum() > 0.95 * len(codes)]
        if not sides:
            continue
        side, name = max(sides, key=_side_likeness), key.name if key else None
        crews = [
            column for column in columns if column not in (key, side) and column.says(GROUP_WORDS | {"boat", "side"})
        ]
        if found := [column for column in places if _are_places(codes, column.values)]:
            return Contests("long", (side.name,), "places", (found[0].name,), name, _crew(codes, crews, found[0]))
        if points and (crew := _crew(codes, crews, points[-1])):
            return Contests("long", (side.name,), "points", (points[-1].name,), name, crew)
        winners = (pd.Series(column.values).groupby(codes).sum() for column in ticks)
        if key and key.says(CONTEST_WORDS) and not points and ticks and (next(winners) == 1).mean() >= _MOSTLY:
            return Contests("long", (side.name,), "winner", (ticks[0].name,), name)
        is_bare = not side.separator and len([column for column in numeric if not column.is_id]) <= 4
        is_contest = points and is_bare and key and key.says(CONTEST_WORDS) and roles.family != "matches"
        if is_contest and np.median(_distinct_within(codes, points[-1].cells)) >= _FEWEST_SIDES:
            return Contests("long", (side.name,), "points", (points[-1].name,), name)
    return None


def _side_likeness(column: Column) -> tuple[bool, bool, bool, int]:
    """A lane or a faction differs within a contest as the sides do, but seldom has as many values."""
    is_named = column.names_members or column.says(_COMPETITORS)
    return not column.says(_POSTS), is_named, column.separator is not None, len(column.counts)


def _crew(codes: np.ndarray, crews: list[Column], finish: Column) -> str | None:
    """The column whose rows share their finish within a contest, as three or more crews of several members do."""
    for crew in crews:
        each = pd.Series(finish.cells).groupby([codes, np.array(crew.cells)]).agg(["size", "nunique"])
        are_crews = (each["nunique"] == 1).mean() > 0.95 and each["size"].mean() > 1.2
        if are_crews and np.median(_distinct_within(codes, crew.cells)) >= _FEWEST_SIDES:
            return crew.name
    return None


def _recur(column: Column) -> bool:
    members = Column.members(column, column.separator) if column.separator else column.counts
    return _FEWEST_SIDES <= len(members) <= members.total() / 2


def _distinct_within(codes: np.ndarray, cells: list[str]) -> np.ndarray:
    return pd.Series(cells).groupby(codes).nunique().to_numpy()


def _are_places(codes: np.ndarray, values: np.ndarray) -> bool:
    each = pd.Series(values).groupby(codes).agg(["min", "max", "size", "nunique"])
    return bool(((each["min"] == 1) & (each["max"] <= each["size"]) & (each["nunique"] > 2)).mean() >= _MOSTLY)
