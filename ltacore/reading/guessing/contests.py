"""Recognising contests of three or more sides, and their roles around those that are given."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ltacore.errors import listing, quote
from ltacore.reading.cells import Table
from ltacore.reading.columns import Column, columns_of, names_in
from ltacore.reading.contest_sides import runs
from ltacore.reading.dates import shows_day_first
from ltacore.reading.guessing.given import as_roles
from ltacore.reading.guessing.marks import on_one_scale
from ltacore.reading.guessing.matches import find_time
from ltacore.reading.guessing.offers import offers_criteria
from ltacore.reading.guessing.pool import name_pool, share_repeating
from ltacore.reading.guessing.sides import find_named_sides
from ltacore.reading.guessing.target import outcome_likeness
from ltacore.reading.members import bag_codes
from ltacore.reading.vocabulary import CHOICE_WORDS, CONTEST_WORDS, GROUP_WORDS, LOW_IS_GOOD, PLACE_WORDS, SCORE_WORDS
from ltacore.roles import Layout, Roles

_FEWEST_SIDES = 3
_MOST_COLUMNS = 100
_MOSTLY = 0.8
_COMPETITORS = {"name", "driver", "runner", "rider", "athlete", "horse", "competitor", "entrant", "rower", "sailor"}
_POSTS = {"lane", "seat", "gate", "faction", "colour", "color", "role", "character", "deck"}
_ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "fifth": 5, "sixth": 6, "seventh": 7, "eighth": 8}
_ORDINALS |= {"gold": 1, "silver": 2, "bronze": 3, "winner": 1, "runner": 2}
_ORDINAL = re.compile(r"\d(st|nd|rd|th|er|e|º|°)\b|\b(first|second|third|gold|silver|bronze|runner.?up|choice)\b", re.I)


def contests_in(roles: Roles) -> str:
    """Where a table holds the sides and their finish, in words."""
    where = f", one contest for each {quote(roles.bag_id)}" if roles.bag_id else ""
    how = f"with their {roles.finish}" + (f" in {listing(roles.standings, 4)}" if roles.standings else "")
    finish = {"order": "in their order of finish", "winner": f"with the winner in {listing(roles.standings)}"}
    how = finish.get(roles.finish or "", how)
    return f"This table holds contests of three or more sides: {listing(roles.columns, 4)}, {how}{where}."


def _found(layout: Layout, sides: Iterable[Column], finish: Any, *standings: Column, **keys: Any) -> Roles:
    names = tuple(column.name for column in sides)
    return Roles(layout, None, names, finish=finish, standings=tuple(column.name for column in standings), **keys)


def find_contests(table: Table, roles: Roles) -> Roles | None:
    """`roles` are how the table would be read otherwise."""
    head = table.head
    columns = columns_of(head, roles, head.names[:_MOST_COLUMNS])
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
    if target is None or target.counts.total() < len(target.cells) / 2:  # such as a column of occasional remarks
        return False
    return outcome_likeness(target) > 0 or (target is columns[-1] and not target.is_whole)


def _across(columns: list[Column], roles: Roles) -> Roles | None:
    ranked = [c for c in columns if (_ORDINAL.search(c.name) or (c.says(PLACE_WORDS) and c.stem)) and c.counts]
    pool = name_pool(columns)
    if len(ranked) >= _FEWEST_SIDES and all(c.is_whole for c in ranked) and not pool:  # competitors' numbers
        pool = ranked if share_repeating(ranked[0], ranked[1:]) == 0 else []
    if len(pool) < _FEWEST_SIDES:
        return None
    if len(set(pool) & set(ranked)) >= len(pool) - 1 and not _has_own_outcome(columns, roles, pool):
        return _found("contest-places", _by_place(pool), "order")
    if (two := find_named_sides(columns)) and {*two.roles["columns"], *two.roles["opponents"]} >= {
        c.name for c in pool
    }:
        return None
    rest = [column for column in columns if column not in pool]
    for finish, words in (("places", PLACE_WORDS), ("points", SCORE_WORDS | {"vp", "time", "s"})):
        own = [column for column in rest if (column.is_numeric or column.is_time) and column.says(words)]
        if len(own) == len(pool):
            return _found("contest-slots", pool, finish, *own)
    marks = {word for column in pool for word in column.tokens[-1:]}
    for winner in (column for column in rest if column.says(CHOICE_WORDS)):
        is_coded = len(winner.counts) >= _FEWEST_SIDES and {cell.lower() for cell in winner.counts} <= marks
        if is_coded or share_repeating(winner, pool) > _MOSTLY:
            last = [c for c in rest if c.says({"worst", "last", "loser"}) and len(pool) == _FEWEST_SIDES]
            return _found("contest-slots", pool, "winner", winner, *last[:1])
    return None


def _by_place(columns: list[Column]) -> list[Column]:
    """In the order that their names give, since a pivot table sorts 10th before 2nd, and bronze before gold."""
    places = [next(filter(None, (int(w) if w.isdecimal() else _ORDINALS.get(w) for w in c.tokens)), 0) for c in columns]
    return [columns[at] for at in np.argsort(places)] if len({*places} - {0}) == len(columns) else columns


def _by_member(columns: list[Column]) -> Roles | None:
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
    is_numbered = len({column.stem for column in whole}) == 1 and whole[0].names_members
    return None if is_numbered else _found("contest-members", whole, "places")


def _points_by_member(columns: list[Column]) -> Roles | None:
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
    return _found("contest-members", marks, "points") if has_winner or (are_games and take_turns and is_bare) else None


def _in_one_cell(columns: list[Column]) -> Roles | None:
    for column in (column for column in columns if column.is_text):
        is_named = column.says({"order", "ranking", "finish", "finishing", "placing", "standing"})
        if (winner := _winner_among(column, columns)) is not None:
            return _found("contest-list", [column], "winner", winner)
        mark = ">" if any(">" in cell for cell in column.counts) else column.separator if is_named else None
        is_alone = mark == ">" or not any(outcome_likeness(other) for other in columns if other.is_numeric)
        if mark and is_alone and np.median([len([*filter(None, cell.split(mark))]) for cell in column.counts]) >= 3:
            return _found("contest-list", [column], "order")
    return None


def _winner_among(listed: Column, columns: list[Column]) -> Column | None:
    """The column that names one of the three or more members in each of these cells."""
    for winner in (c for c in columns if listed.separator and c is not listed and c.is_text and c.says(CHOICE_WORDS)):
        lists = [names_in(cell, listed.separator) for cell in listed.cells]
        among = [name in names and len(names) >= _FEWEST_SIDES for name, names in zip(winner.cells, lists, strict=True)]
        if np.mean(among) > 0.5 and not any(
            c is not listed and c.separator for c in columns if c.is_text and not c.is_remark
        ):
            return winner
    return None


def _long(columns: list[Column], roles: Roles) -> Roles | None:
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
        side = max(sides, key=_side_likeness)
        in_rows = partial(_found, "contest-long", [side], bag_id=key.name if key else None)
        crews = [c for c in columns if c not in (key, side) and c.says(GROUP_WORDS | {"boat", "side"})]
        if found := [column for column in places if _are_places(codes, column.values)]:
            return in_rows("places", found[0], side=_crew(codes, crews, found[0]))
        if points and (crew := _crew(codes, crews, points[-1])):
            return in_rows("points", points[-1], side=crew)
        winners = (pd.Series(column.values).groupby(codes).sum() for column in ticks)
        if key and key.says(CONTEST_WORDS) and not points and ticks and (next(winners) == 1).mean() >= _MOSTLY:
            return in_rows("winner", ticks[0])
        is_bare = not side.holds_lists and len([column for column in numeric if not column.is_id]) <= 4
        is_contest = points and is_bare and key and key.says(CONTEST_WORDS) and roles.family != "matches"
        if is_contest and np.median(_distinct_within(codes, points[-1].cells)) >= _FEWEST_SIDES:
            return in_rows("points", points[-1])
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
    members = column.members(column.separator) if column.holds_lists else column.counts
    return _FEWEST_SIDES <= len(members) <= members.total() / 2


def _distinct_within(codes: np.ndarray, cells: list[str]) -> np.ndarray:
    return pd.Series(cells).groupby(codes).nunique().to_numpy()


def _are_places(codes: np.ndarray, values: np.ndarray) -> bool:
    each = pd.Series(values).groupby(codes).agg(["min", "max", "size", "nunique"])
    return bool(((each["min"] == 1) & (each["max"] <= each["size"]) & (each["nunique"] > 2)).mean() >= _MOSTLY)


def contest_roles(table: Table, found: Roles | None, given: dict[str, Any]) -> Roles:
    """`found` is what the table seems to hold. It is passed over where the user has chosen another layout."""
    if not found or given.get("layout") not in (None, found.layout):
        found = Roles("contest-long", None, ())
    if given.get("standings") or given.get("target"):
        found = replace(found, finish=None, standings=(given.get("target", ""),))
    roles = as_roles(vars(found) | given | {"target": None})
    columns = {name: Column.of(table, name, roles) for name in table.names}
    shown = [columns[name] for name in (roles.columns if roles.layout == "contest-members" else roles.standings)]
    spare = [column for name, column in columns.items() if name not in {*roles.used, *roles.ignored} - {roles.bag_id}]
    time = roles.time if "time" in given else find_time(spare)
    is_timed = any(column.is_time for column in shown)
    return replace(
        roles,
        target=roles.standings[0] if roles.standings else None,
        finish=roles.finish or _finish(roles, shown),  # type: ignore[arg-type]
        # Courses differ in length, so a lead in seconds means more on one than on another.
        result=roles.result or ("wins" if is_timed else None),
        lower_is_better=given.get("lower_is_better", is_timed or any(each.says(LOW_IS_GOOD) for each in shown[:1])),
        times=tuple(column.name for column in (*shown, *map(columns.__getitem__, roles.context)) if column.is_time),
        member_separator=given.get("member_separator", _separator(roles, [columns[name] for name in roles.columns])),
        time=time,
        day_first=given.get("day_first", shows_day_first(columns[time]) if time else None),
        as_category=given.get("as_category", tuple(name for name in roles.context if columns[name].is_code)),
        ignored=tuple(name for name in columns if name not in {*roles.used, time}),
        header=tuple(table.names),
        column_separator=table.separator or None,
    )


def _finish(roles: Roles, shown: list[Column]) -> str:
    if not shown:
        return "order"
    if shown[0].is_text or shown[0].is_binary or (roles.layout == "contest-slots" and len(shown) < len(roles.columns)):
        return "places" if shown[0].says(PLACE_WORDS) else "winner"
    least = min(np.min(column.numbers, initial=np.inf) for column in shown)
    return "places" if shown[0].says(PLACE_WORDS) or (roles.layout == "contest-members" and least == 1) else "points"


def _separator(roles: Roles, held: list[Column]) -> str:
    """Between the members of a side, or in a list between the sides."""
    if not held or roles.layout == "contest-members":
        return ""
    if roles.layout == "contest-list":
        return ">" if any(">" in cell for cell in held[0].counts) else held[0].separator or ","
    return held[0].separator or "" if held[0].holds_lists else ""
