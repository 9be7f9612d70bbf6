"""Guessing the roles in a table of matches: its sides, its result and its time."""

from typing import Any

import numpy as np
import pandas as pd

from ltacore.matches.ground import names_neutral
from ltacore.reading.cells import Table
from ltacore.reading.columns import Column
from ltacore.reading.dates import parse_dates, shows_day_first
from ltacore.reading.guessing.keyed import find_keyed_sides
from ltacore.reading.guessing.pool import name_pool
from ltacore.reading.guessing.results import find_result
from ltacore.reading.guessing.sides import CLEAR, DOUBTFUL, LIKELY, NEARLY_ALL, Sides, find_named_sides, sided_roles
from ltacore.reading.guessing.signs import find_lettered_sides, find_signs
from ltacore.reading.guessing.statement import Statement
from ltacore.reading.vocabulary import BYES, RESULT_WORDS, SCORE_WORDS
from ltacore.roles import MATCH_LAYOUTS, Roles
from ltacore.words import fold

_ORDER_WORDS = {"order", "sequence", "seq"}
# These give the order only where they keep to it: a round or a week may start again at 1.
_PERIOD_WORDS = {"time", "day", "matchday", "week", "gameweek", "round", "month", "season", "year", "period"}


def find_matches(columns: dict[str, Column], given: dict[str, Any], sure: bool) -> dict[str, Any] | None:
    """The fields of `Roles` around those that are given. With `sure`, None unless the signs of matches are clear."""
    taken = {*given.get("context", ()), *given.get("ignored", ()), given.get("sample_weight"), given.get("time")}
    free = [column for name, column in columns.items() if name not in taken]
    targets = (given.get("target"), given.get("target_against"))
    sides = _find_sides([column for column in free if column.name not in targets], columns, given, sure)
    if sides is None:
        return None if sure else {"layout": "match-lists", "target": None, "columns": ()} | given
    roles = sides.roles | given
    held = {*roles["columns"], *roles.get("opponents", ()), *(roles.get(role) for role in ("bag_id", "side", "amount"))}
    rest = [column for column in free if column.name not in held]
    if roles.get("target") == "":
        result = Statement(0, CLEAR, {"target": None, "result": "wins"})
    else:
        result = find_result(rest, columns, roles)
    if sure and sides.clarity < result.needs:
        return None
    roles |= result.roles | {name: value for name, value in given.items() if name != "target"}
    if not given.keys() & {"opponents", "sides"}:
        roles |= _turned_to_the_target(roles, columns)
    if "time" not in given:
        spare = [column for column in rest if column.name not in result.columns]
        roles["time"] = find_time(spare)
    if roles["time"] and "day_first" not in given:
        roles["day_first"] = shows_day_first(columns[roles["time"]])
    if "context" not in given and roles["layout"] != "winners" and roles.get("target"):
        roles["context"] = tuple(c.name for c in rest if c.name not in result.columns and _tells_the_ground(c))
    if "byes" not in given and roles["layout"] != "signs":
        cells = (cell for name in columns if name in held for cell in columns[name].counts)
        roles["byes"] = tuple(sorted({cell for cell in cells if cell.lower() in BYES}))
    return roles | ({"amount_kind": "shares"} if roles.get("amount") else {})


def likeliest_sides(columns: dict[str, Column]) -> Sides | None:
    return _find_sides(list(columns.values()), columns, {}, True)


def offers_matches(table: Table, roles: Roles) -> bool:
    """Whether a table that is read as bags or as measures seems to have two sides."""
    columns = {name: Column.of(table, name, roles) for name in table.names}
    sides = None if roles.family == "matches" else likeliest_sides(columns)
    if sides is None:
        return False
    if sides.clarity == CLEAR or (sides.clarity == LIKELY and "opponents" in sides.roles):
        return True
    held = {*sides.roles["columns"], *sides.roles.get("opponents", ())}
    rest = [column for name, column in columns.items() if name not in held]
    if "side" in sides.roles:
        return False
    result = find_result(rest, columns, sides.roles)
    # Four players who won or lost are as likely to be one team.
    could_be_two = "opponents" not in sides.roles or len(held) == 2 or "sides" in sides.roles
    return "target_against" in result.roles or result.needs <= (LIKELY if could_be_two else DOUBTFUL)


def _find_sides(free: list[Column], columns: dict[str, Column], given: dict[str, Any], sure: bool) -> Sides | None:
    layout = given.get("layout")
    first, second = ([columns[name] for name in given.get(role, ())] for role in ("columns", "opponents"))
    if first and second:
        named = find_named_sides([*first, *second])
        is_same = named and (named.roles["columns"], named.roles["opponents"]) == (given["columns"], given["opponents"])
        return Sides(named.roles if named and is_same else sided_roles(first, second), CLEAR)
    if layout == "signs":
        if first and given.get("sides"):
            return Sides({"layout": layout}, CLEAR)
        return find_lettered_sides(first or free) or (find_signs(first, True) if first else _signs_of_any_size(free))
    if layout == "match-long" or given.get("side"):
        return find_keyed_sides(free, given)
    found = [find_named_sides(free) or _pooled_sides(free)]
    # Where the players have rows or columns of their own, "home team" and "away team" only name their clubs.
    if layout not in MATCH_LAYOUTS:
        found = [find_signs(free, False) or find_lettered_sides(free), find_keyed_sides(free, given), *found]
        found = [each for each in found if each and (each.clarity or "side" not in each.roles or not found[-1])]
    best = max(filter(None, found), key=lambda sides: sides.clarity, default=None)
    if best or sure:
        return best
    # The user says that these are matches, so the columns of names are parted in the middle.
    texts = [column for column in first or free if column.is_text and not (column.is_remark or column.is_scale)]
    texts = [column for column in texts if not column.says(RESULT_WORDS | SCORE_WORDS)]
    half, odd = divmod(len(texts), 2)
    return Sides(sided_roles(texts[:half], texts[half:]), DOUBTFUL) if half and not odd else None


def _pooled_sides(free: list[Column]) -> Sides | None:
    """Columns of the same names under any headings, parted in the middle. Only a result of two sides bears it out."""
    pool = name_pool(free)
    half, odd = divmod(len(pool), 2)
    if odd or not half:
        return None
    first, second = ({word for column in side for word in column.tokens} for side in (pool[:half], pool[half:]))
    marks = ["".join(words) for words in (first - second, second - first) if len(words) == 1]
    return Sides(sided_roles(pool[:half], pool[half:]) | ({"sides": tuple(marks)} if len(marks) == 2 else {}), DOUBTFUL)


def _signs_of_any_size(free: list[Column]) -> Sides | None:
    members = [column for column in free if not column.is_id and not column.says(RESULT_WORDS)]
    signed = [column for column in members if not np.nan_to_num(column.values).all()]
    return find_signs(free, False) or find_signs(signed, True)


def _turned_to_the_target(roles: dict[str, Any], columns: dict[str, Column]) -> dict[str, Any]:
    """A result such as "away win" is the second side's, so that side comes first.

    A score such as 3-2 follows the order of the columns, and so does any result where neither side is at home.
    """
    sides = tuple(map(fold, roles.get("sides", ())))
    is_paired = roles.get("target_against") or roles.get("sets") or roles.get("periods")
    if not roles["target"] or is_paired or not sides or roles["layout"] == "winners":
        return {}
    target = columns[roles["target"]]
    is_turned = sides[1] in target.tokens and sides[0] not in target.tokens
    if not {*sides} & {*target.tokens} and roles.get("opponents") and not roles.get("side_names"):
        is_free = sides == ("red", "blue") or (roles["result"] == "margin" and not target.is_numeric)
        leftmost = min(roles["columns"][0], roles["opponents"][0], key=[*columns].index)
        is_turned = is_free and leftmost in roles["opponents"]
    return swapped_sides(roles) if is_turned else {}


def swapped_sides(roles: dict[str, Any]) -> dict[str, Any]:
    """The roles that change when the second side comes first."""
    swapped = {"columns": roles["opponents"], "opponents": roles["columns"]} if roles.get("opponents") else {}
    return swapped | {"sides": roles["sides"][::-1], "side_names": roles.get("side_names", ())[::-1]}


def _tells_the_ground(column: Column) -> bool:
    """Whether it ticks the matches on neutral ground, or is a venue such as home or neutral."""
    is_venue = column.says({"venue", "ground", "site", "location"}) and any(map(names_neutral, column.counts))
    return 1 < len(column.counts) <= 3 and (names_neutral(column.name) or is_venue)


def find_time(columns: list[Column]) -> str | None:
    """A column of dates, or else of numbers that give the order."""
    filled = [c for c in columns if len(c.counts) > 1 and c.counts.total() >= NEARLY_ALL * len(c.cells)]
    filled = [column for column in filled if not column.says({"birth", "born", "dob", "birthday"})]
    for column in filled:
        if column.is_numeric and column.is_date:
            return column.name
        could_be = not column.is_numeric and not column.is_time and (column.is_date or "date" in column.tokens)
        if could_be and pd.notna(parse_dates(column, False)[column.table.sample]).mean() >= NEARLY_ALL:
            return column.name
    ordered = list(filter(_gives_order, filled))
    return max(ordered, key=lambda column: column.distinct).name if ordered else None


def _gives_order(column: Column) -> bool:
    is_period = column.says(_PERIOD_WORDS) and bool((np.diff(column.numbers) >= 0).all())
    return column.is_numeric and (is_period or column.says(_ORDER_WORDS))
