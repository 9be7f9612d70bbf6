"""Guessing the roles in a table of matches: its sides, its result and its time."""

from itertools import permutations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ltacore.reading.columns import Column
from ltacore.reading.dates import parse_dates, shows_day_first
from ltacore.reading.guessing.keyed import find_keyed_sides
from ltacore.reading.guessing.sides import (
    CLEAR,
    COUNTED,
    DOUBTFUL,
    LIKELY,
    NEARLY_ALL,
    OPPOSED,
    RESULT_WORDS,
    SCORE_WORDS,
    Sides,
    find_named_sides,
    sided_roles,
)
from ltacore.reading.guessing.signs import find_signs
from ltacore.reading.results import marks_draws, named_winners, stated_results
from ltacore.reading.tables import Table
from ltacore.roles import MATCH_LAYOUTS, Roles
from ltacore.words import fold

_ORDER_WORDS = {"order", "sequence", "seq"}
# These give the order only where they keep to it: a round or a week may start again at 1.
_PERIOD_WORDS = {"time", "day", "matchday", "week", "gameweek", "round", "month", "season", "year", "period"}
_NOT_SCORES = {"minute", "min", "age", "rank", "rating", "elo", "seed", "id", "size", "player", "odd", "half", "ht"}
# Of several columns that could be the result, the highest is taken. Goals or points rank one above sets or games.
_UNNAMED_SCORES, _SIGNED, _WINS, _POINTS, _SCORES, _NAMED = 0, 1, 2, 3, 4, 6
_NEVER = CLEAR + 1


class _Result(NamedTuple):
    merit: int  # which of several is taken
    needs: int  # how clear the sides must be for it to show that the table holds matches
    roles: dict[str, Any]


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
    if roles.get("target") == "" or (roles["layout"] == "winners" and "target" not in given):
        draws = [c.name for c in rest if marks_draws(c) and roles["layout"] == "winners" and "target" not in given]
        result = _Result(0, CLEAR, {"target": next(iter(draws), None), "result": "wins"})
    else:
        result = _find_result(rest, columns, roles)
    if sure and sides.clarity < result.needs:
        return None
    roles |= result.roles | {name: value for name, value in given.items() if name != "target"}
    if not given.keys() & {"opponents", "sides"}:
        roles |= _turned_to_the_target(roles, columns)
    if "time" not in given:
        spare = [column for column in rest if column.name not in (roles["target"], roles.get("target_against"))]
        roles["time"] = _find_time(spare)
    if roles["time"] and "day_first" not in given:
        roles["day_first"] = shows_day_first(columns[roles["time"]])
    return roles | ({"amount_kind": "shares"} if roles.get("amount") else {})


def looks_two_sided(table: Table, roles: Roles) -> bool:
    """Whether a table that is read with these roles, as bags or as measures, may hold matches."""
    columns = {name: Column(table, name, roles.decimal or ".") for name in table.names}
    sides = _find_sides(list(columns.values()), columns, {}, True)
    if sides is None:  # four players in a row, and two scores
        pairs = _two_scores(list(columns.values()), ()) if roles.layout == "slots" else []
        return len(roles.columns) % 2 == 0 and any(pair.needs == DOUBTFUL for pair in pairs)
    if sides.clarity == CLEAR or (sides.clarity == LIKELY and "opponents" in sides.roles):
        return True
    held = {*sides.roles["columns"], *sides.roles.get("opponents", ())}
    rest = [column for name, column in columns.items() if name not in held]
    return "side" not in sides.roles and _find_result(rest, columns, sides.roles).needs <= LIKELY


def _find_sides(free: list[Column], columns: dict[str, Column], given: dict[str, Any], sure: bool) -> Sides | None:
    layout = given.get("layout")
    first, second = ([columns[name] for name in given.get(role, ())] for role in ("columns", "opponents"))
    if first and second:
        named = find_named_sides([*first, *second])
        is_same = named and (named.roles["columns"], named.roles["opponents"]) == (given["columns"], given["opponents"])
        return Sides(named.roles if named and is_same else sided_roles(first, second), CLEAR)
    if layout == "signs":
        return find_signs(first, True) if first else _signs_of_any_size(free)
    if layout == "match-long" or given.get("side"):
        return find_keyed_sides(free, given)
    found = [find_named_sides(free)]
    # Where the players have rows or columns of their own, "home team" and "away team" only name their clubs.
    if layout not in MATCH_LAYOUTS:
        found = [find_signs(free, False), find_keyed_sides(free, given), *found]
    best = max(filter(None, found), key=lambda sides: sides.clarity, default=None)
    if best or sure:
        return best
    # The user says that these are matches, so the columns of names are parted in the middle.
    texts = [column for column in first or free if column.is_text and not (column.is_remark or column.is_scale)]
    texts = [column for column in texts if not (RESULT_WORDS | SCORE_WORDS) & {*column.tokens}]
    half, odd = divmod(len(texts), 2)
    return Sides(sided_roles(texts[:half], texts[half:]), DOUBTFUL) if half and not odd else None


def _signs_of_any_size(free: list[Column]) -> Sides | None:
    members = [column for column in free if not column.is_id and not RESULT_WORDS & {*column.tokens}]
    signed = [column for column in members if not np.nan_to_num(column.values).all()]
    return find_signs(free, False) or find_signs(signed, True)


def _find_result(rest: list[Column], columns: dict[str, Column], roles: dict[str, Any]) -> _Result:
    target, sides = roles.get("target"), tuple(roles.get("sides", ()))
    if roles.get("target_against"):
        return _Result(0, DOUBTFUL, {"target": target, "result": "margin"})
    pairs = [] if "target_against" in roles else _two_scores(rest, sides)
    if target:
        own: list[_Result | None] = [pair for pair in pairs if target in pair.roles.values()]
        own += [] if roles.get("labels") else [_one_column(columns[target], rest, roles)]
        is_margin = columns[target].is_numeric and not roles.get("labels")
        fallback = {"target": target, "result": "margin" if is_margin else "wins"}
        return next(filter(None, own), _Result(0, LIKELY if roles.get("labels") else _NEVER, fallback))
    options = [*pairs, *filter(None, (_one_column(column, rest, roles) for column in reversed(rest)))]
    # One that cannot be used is still the target, so that the message says what is wrong with it.
    named = [column for column in rest if (RESULT_WORDS | {"score"}) & {*column.tokens} and not column.is_numeric]
    options += [_Result(_POINTS, CLEAR, {"target": column.name, "result": "wins"}) for column in named if column.counts]
    return max(options, key=lambda option: option.merit, default=_Result(0, _NEVER, {"target": None}))


def _one_column(column: Column, rest: list[Column], roles: dict[str, Any]) -> _Result | None:
    is_named = bool(RESULT_WORDS & {*column.tokens}) or column.name == roles.get("target")
    if not column.counts or (column.is_id and not is_named) or (len(column.counts) < 2 and not is_named):
        return None
    stated = stated_results(column, tuple(roles.get("sides", ())))
    fields: dict[str, Any] = {"target": column.name, "result": "wins"}
    if is_named and (stated is None or stated.form == "numbers") and (names := _side_names(column, rest, roles)):
        return _Result(_NAMED, DOUBTFUL, fields | {"side_names": names})
    if stated is None or (stated.form == "sides" and column.is_numeric and not is_named):
        return None
    if stated.form == "scores":
        return _Result(_NAMED if is_named else _SCORES, DOUBTFUL, fields | {"result": "margin"})
    if stated.form != "numbers":
        is_opposed = stated.form == "sides" and (column.is_text or "winner" in column.tokens)
        return _Result(_NAMED if is_named else _WINS, DOUBTFUL if is_opposed else LIKELY, fields)
    is_points = roles["layout"] == "match-long" and (is_named or bool(SCORE_WORDS & {*column.tokens}))
    if not is_points and not ((column.numbers < 0).any() and (column.numbers > 0).any()):
        return None  # such as the attendance
    is_margin = bool({"margin", "diff", "difference"} & {*column.tokens})
    merit = _NAMED if is_named else _POINTS if is_points else _SIGNED
    return _Result(merit, LIKELY if is_margin else CLEAR, fields | {"result": "margin"})


def _side_names(column: Column, rest: list[Column], roles: dict[str, Any]) -> tuple[str, ...]:
    """The columns of which a column of winners repeats one in each row."""
    if roles["layout"] == "match-long":
        teams = [roles["side"], *(other.name for other in rest if other is not column and other.is_text)]
        return next(((name,) for name in teams if 0.3 < _share_equal(column, name) < 0.7), ())
    texts = [other for other in rest if other.is_text and other is not column]
    pairs = [*zip(roles["columns"], roles.get("opponents", ()), strict=False)][:1]
    pairs += _twins(texts, tuple(roles.get("sides", ())))
    fits = (pair for pair in pairs if np.isfinite(named_winners(column.table, column.name, pair)).mean() >= NEARLY_ALL)
    return next(fits, ())


def _share_equal(column: Column, name: str) -> float:
    return float(np.mean(np.equal(column.cells, Column(column.table, name, ".").cells)))


def _two_scores(rest: list[Column], sides: tuple[str, ...]) -> list[_Result]:
    numbers = {c.name: c for c in rest if c.is_numeric and not _NOT_SCORES & {*c.tokens} and not c.is_binary}
    numbers |= {c.name: c for c in rest if c.is_binary and c.counts and SCORE_WORDS & {*c.tokens}}
    found = []
    for first, second in _twins(list(numbers.values()), sides):
        fields = {"target": first, "target_against": second, "result": "margin"}
        is_named = bool((SCORE_WORDS | RESULT_WORDS) & {*numbers[first].tokens})
        is_final = bool({"score", "point", "goal"} & {*numbers[first].tokens})
        found.append(
            _Result(_SCORES + is_final if is_named else _UNNAMED_SCORES, DOUBTFUL if is_named else LIKELY, fields)
        )
    return found


def _twins(columns: list[Column], sides: tuple[str, ...]) -> list[tuple[str, str]]:
    """Pairs of columns whose names differ only in the side, the first side's first."""
    own = [tuple(map(fold, sides))] if sides else []
    marks = {*own, ("for", "against"), ("team", "opponent"), ("player", "opponent"), ("our", "opponent")}
    marks |= {*OPPOSED, *(each[:2] for each in COUNTED)} - {pair[::-1] for pair in own}
    twins = []
    for first, second in permutations(columns[:50], 2):
        ours, theirs = ([w for w in a.tokens if w not in b.tokens] for a, b in ((first, second), (second, first)))
        is_short = first.tokens[-1:] in (("hg",), ("fthg",)) and fold(first.name).replace("hg", "ag") == fold(
            second.name
        )
        if ("".join(ours), "".join(theirs)) in marks or is_short:  # FTHG: full-time home goals
            twins.append((first.name, second.name))
    return twins


def _turned_to_the_target(roles: dict[str, Any], columns: dict[str, Column]) -> dict[str, Any]:
    """A result such as "away win" is the second side's, so that side comes first.

    A score such as 3-2 follows the order of the columns, and so does any result where neither side is at home.
    """
    sides = tuple(map(fold, roles.get("sides", ())))
    if not roles["target"] or roles.get("target_against") or not sides or roles["layout"] == "winners":
        return {}
    target = columns[roles["target"]]
    is_turned = sides[1] in target.tokens and sides[0] not in target.tokens
    if not {*sides} & {*target.tokens} and roles.get("opponents") and not roles.get("side_names"):
        is_free = sides == ("red", "blue") or (roles["result"] == "margin" and not target.is_numeric)
        is_turned = (
            is_free and min(roles["columns"][0], roles["opponents"][0], key=[*columns].index) in roles["opponents"]
        )
    if not is_turned:
        return {}
    swapped = {"columns": roles["opponents"], "opponents": roles["columns"]} if "opponents" in roles else {}
    return swapped | {"sides": roles["sides"][::-1], "side_names": roles.get("side_names", ())[::-1]}


def _find_time(columns: list[Column]) -> str | None:
    """A column of dates, or else of numbers that give the order."""
    filled = [c for c in columns if len(c.counts) > 1 and c.counts.total() >= NEARLY_ALL * len(c.cells)]
    filled = [column for column in filled if not {"birth", "born", "dob", "birthday"} & {*column.tokens}]
    for column in filled:
        if column.is_numeric and column.is_date:
            return column.name
        could_be = not column.is_numeric and not column.is_time and (column.is_date or "date" in column.tokens)
        if could_be and pd.notna(parse_dates(column, False)[column.table.sample]).mean() >= NEARLY_ALL:
            return column.name
    ordered = list(filter(_gives_order, filled))
    return max(ordered, key=lambda column: column.distinct).name if ordered else None


def _gives_order(column: Column) -> bool:
    is_period = bool(_PERIOD_WORDS & {*column.tokens}) and bool((np.diff(column.numbers) >= 0).all())
    return column.is_numeric and (is_period or bool(_ORDER_WORDS & {*column.tokens}))
