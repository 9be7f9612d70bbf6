"""Finding the columns that state a match's result. A table may state it several times, and in several forms."""

from collections.abc import Iterator
from dataclasses import asdict

import numpy as np

from ltacore.errors import InputError
from ltacore.reading.cells import Table
from ltacore.reading.columns import Column
from ltacore.reading.faults import Faults
from ltacore.reading.guessing.scores import sets_in_cells, side_marks, twins_of, two_scores
from ltacore.reading.guessing.sides import CLEAR, DOUBTFUL, LIKELY, NEARLY_ALL
from ltacore.reading.guessing.statement import (
    NAMED,
    NEVER,
    ONE_SIDED,
    POINTS,
    SCORES,
    SETS,
    SIGNED,
    UNNAMED,
    WINS,
    Fields,
    Statement,
)
from ltacore.reading.matches import match_keys
from ltacore.reading.result_words import Stated, named_winners, stated_results
from ltacore.reading.results import is_two_sided, marks_draws, read_results
from ltacore.reading.vocabulary import (
    CHOICE_WORDS,
    DRAW_WORDS,
    LOSER_WORDS,
    NOT_SCORES,
    POINT_WORDS,
    RESULT_WORDS,
    SCORE_WORDS,
    TURN_WORDS,
)
from ltacore.roles import Roles
from ltacore.words import GAPS, fold

_MOST_GRADES = 11


def find_result(rest: list[Column], columns: dict[str, Column], roles: Fields) -> Statement:
    """The result around what `roles` give. Of statements that agree on every match, the one that tells most."""
    target, labels = roles.get("target"), roles.get("labels")
    if parts := roles.get("sets") or roles.get("periods"):
        return Statement(0, DOUBTFUL, {"target": parts[0], "result": "margin"})
    if roles.get("target_against"):
        return Statement(0, DOUBTFUL, {"target": target, "result": "margin"})
    if target:
        # Any two like columns are too weak a sign to overrule a column that is a result by itself.
        pairs = [] if "target_against" in roles or labels else list(two_scores(rest, roles))
        own = [pair for pair in pairs if target in pair.columns and pair.authority > UNNAMED]
        own += [] if labels else list(_one_column(columns[target], rest, roles))
        own += [pair for pair in pairs if target in pair.columns]
        is_margin = len(labels) > 3 if labels else columns[target].is_numeric
        fallback = {"target": target, "result": "margin" if is_margin else "wins"}
        return own[0] if own else Statement(0, LIKELY if labels else NEVER, fallback)
    found = statements(rest, roles)
    if roles["layout"] == "winners":
        return _of_winners(found, rest, roles)
    if not found:
        return Statement(0, NEVER, {"target": None})
    best = found[0]
    needs = min(each.needs for each in found if each.authority >= min(best.authority, SCORES))
    if roles.get("result") != "wins" and (best.roles["result"] == "wins" or best.authority == SETS):
        scores = [each for each in found if each.roles["result"] == "margin" and each.authority >= SCORES]
        scores.sort(key=lambda each: each.authority != POINTS)
        best = next((each for each in scores if _agree(rest[0], roles, best, each)), best)
    return best._replace(needs=needs)


def statements(rest: list[Column], roles: Fields) -> list[Statement]:
    """All ways in which these columns may state the result, by falling authority."""
    found = [] if "target_against" in roles else list(two_scores(rest, roles))
    found += sets_in_cells(rest)
    paired = {name for each in found if each.authority > SCORES for name in each.columns}
    found += [
        each for column in reversed(rest) if column.name not in paired for each in _one_column(column, rest, roles)
    ]
    # One that cannot be used is still the target, so that the message says what is wrong with it.
    named = [c for c in rest if c.says(RESULT_WORDS | CHOICE_WORDS | {"score"}) and c.counts and not c.is_numeric]
    named = [column for column in named if not any(column.name in each.columns for each in found)]
    found += [Statement(ONE_SIDED, CLEAR, {"target": column.name, "result": "wins"}) for column in named]
    return sorted(found, key=lambda each: -each.authority)


def result_statements(table: Table, roles: Roles, rest: list[Column]) -> list[Statement]:
    """`statements` beside the sides of a finished reading."""
    of_sides = ("layout", "columns", "opponents", "sides", "side", "bag_id")
    rest = sorted(rest, key=lambda column: table.names.index(column.name))
    return statements(rest, {role: getattr(roles, role) for role in of_sides})


def _of_winners(found: list[Statement], rest: list[Column], roles: Fields) -> Statement:
    """Winners and losers need no result, unless some of them drew."""
    if ticks := [column.name for column in rest if marks_draws(column)]:
        return Statement(0, CLEAR, {"target": ticks[0], "result": "wins"})
    for each in (each for each in found if each.authority >= SCORES and each.roles["result"] == "margin"):
        leads = _leads(rest[0].table.head, rest[0].decimal, roles, each)
        if (leads == 0).any() and (leads >= 0).mean() > 0.98:
            return each._replace(needs=CLEAR)
    return Statement(0, CLEAR, {"target": None, "result": "wins"})


def _agree(column: Column, roles: Fields, one: Statement, other: Statement) -> bool:
    """Whether `other` gives the same winner wherever `one` gives any."""
    for table in dict.fromkeys((column.table.head, column.table)):
        ours, theirs = (_leads(table, column.decimal, roles, each) for each in (one, other))
        if np.isnan(ours).all() or (ours != theirs)[~np.isnan(ours)].any():
            return False
    return True


def agreement(table: Table, roles: Roles, statement: Statement) -> float:
    """The share of decided matches in which it names the same winner as the reading does."""
    blank = {"target_against": None, "sets": (), "periods": (), "labels": (), "drawn": None, "side_names": ()}
    fields, decimal = asdict(roles), roles.decimal or "."
    ours = _leads(table.head, decimal, fields, Statement(0, 0, {}))
    both = ours * _leads(table.head, decimal, fields | blank, statement)
    decided = both[np.abs(both) > 0]
    return float(np.mean(decided > 0)) if len(decided) else 0.5


def _leads(table: Table, decimal: str, fields: Fields, statement: Statement) -> np.ndarray:
    """1, 0 or −1 for each match, or NaN."""
    fields = {**fields, "decimal": decimal, **statement.roles}
    roles, faults = Roles(**fields), Faults(table)
    try:
        owners, sides = match_keys(table, roles, faults)
        results = read_results(faults, roles, owners, sides)[0]
    except InputError:
        return np.full(1, np.nan)
    leads = np.sign(results - 0.5 * (roles.result == "wins"))
    return np.where(np.isin(np.arange(len(leads)), owners[~faults.found]), leads, np.nan)


def _one_column(column: Column, rest: list[Column], roles: Fields) -> Iterator[Statement]:
    is_named = column.says(RESULT_WORDS | CHOICE_WORDS) or column.name == roles.get("target")
    if not column.counts or (not is_named and (column.is_id or column.is_remark or len(column.counts) < 2)):
        return
    is_named |= roles["layout"] == "match-long" and not column.says(TURN_WORDS) and is_two_sided(column)
    stated = stated_results(column.head, roles.get("sides", ()))
    if found := _by_form(column, stated, rest, roles, is_named):
        authority, needs, fields = found
        is_aside = stated is not None and stated.form == "scores" and authority == UNNAMED
        yield Statement(NAMED if is_named and not is_aside else authority, needs, fields | {"target": column.name})


def _by_form(
    column: Column, stated: Stated | None, rest: list[Column], roles: Fields, is_named: bool
) -> Statement | None:
    """What the cells hold, with the authority that this has under a heading that says nothing."""
    wins: Fields = {"result": "wins"}
    margin: Fields = {"result": "margin"}
    form = stated.form if stated else None
    is_turn = column.says(TURN_WORDS) and not is_named
    if (is_named or column.is_text) and form in (None, "numbers") and (names := _side_names(column, rest, roles)):
        if column.says(LOSER_WORDS):
            return Statement(SETS, DOUBTFUL, wins | {"side_names": names[::-1]})
        return Statement(UNNAMED if is_turn else ONE_SIDED, DOUBTFUL, wins | {"side_names": names})
    if labels := _codes(column, roles):
        return Statement(ONE_SIDED, DOUBTFUL, (margin if len(labels) > 3 else wins) | {"labels": labels})
    if form == "scores":
        is_aside = column.says(NOT_SCORES) or _is_clock(column)
        return Statement(UNNAMED, CLEAR, margin) if is_aside else Statement(SCORES, DOUBTFUL, margin)
    if form == "numbers":
        needs = LIKELY if column.says({"margin", "diff", "difference"}) else CLEAR
        if roles["layout"] == "match-long" and (is_named or column.says(SCORE_WORDS)):
            return Statement(POINTS if column.says(POINT_WORDS) else ONE_SIDED, needs, margin)
        return Statement(SIGNED, needs, margin) if column.numbers.min() < 0 < column.numbers.max() else None
    if form is None or (form == "sides" and not is_named and (column.is_numeric or is_turn)):
        return None
    ticks = [other.name for other in rest if column.is_binary and other is not column and marks_draws(other)]
    wins |= {"drawn": ticks[0]} if ticks else {}
    is_opposed = "0-1" in column.counts or (form == "sides" and (column.is_text or column.says(CHOICE_WORDS)))
    return Statement(ONE_SIDED, DOUBTFUL, wins) if is_opposed else Statement(WINS, LIKELY, wins)


def _is_clock(column: Column) -> bool:
    return column.is_time and not column.is_duration and not column.says(SCORE_WORDS | RESULT_WORDS)


def _codes(column: Column, roles: Fields) -> tuple[str, ...]:
    """Numbers that only stand for results, from the first side's loss to its win."""
    if not column.is_whole or column.distinct > _MOST_GRADES or roles["layout"] == "match-long":
        return ()
    cells = [cell for cell in column.labels if cell.lower() not in GAPS]
    numbers = sorted((cell for cell in cells if cell.removesuffix(".0").isdecimal()), key=float)
    values = [float(cell) for cell in numbers]
    if values in ([0, 1, 3], [0, 1, 2], [0, 3], [0, 2]) and column.says(POINT_WORDS - {"score", "goal"}):
        return tuple(numbers)  # league points
    if (
        not column.says(CHOICE_WORDS)
        or {*column.tokens} & {*map(fold, roles.get("sides", ()))}
        or column.numbers.min() < 0
    ):
        return ()
    if values == [0, 1]:  # an index
        return (numbers[1], *[cell for cell in cells if fold(cell) in DRAW_WORDS][:1], numbers[0])
    return tuple(numbers[::-1]) if len(values) > 3 and np.ptp(values) == len(values) - 1 else ()  # a scale


def _side_names(column: Column, rest: list[Column], roles: Fields) -> tuple[str, ...]:
    """The columns of which a column of winners repeats one in each row."""
    if roles["layout"] == "match-long":
        teams = [roles["side"], *(other.name for other in rest if other is not column and other.is_text)]
        shares = (np.mean(np.equal(column.cells, Column(column.table, name).cells)) for name in teams)
        return next(((name,) for name, share in zip(teams, shares, strict=True) if 0.3 < share < 0.7), ())
    texts = [other for other in rest if other.is_text and other is not column]
    pairs = [*zip(roles["columns"], roles.get("opponents", ()), strict=False)][:1]
    pairs += [(first.name, second.name) for first, second in twins_of(texts, side_marks(roles, texts))]
    for pair in pairs:
        results = named_winners(column.table.head, column.name, pair)
        stated = results[np.asarray(column.table.head.columns[column.name]) != ""]
        if np.isfinite(stated).mean() >= NEARLY_ALL and np.isin(stated, (0, 1)).mean() > 0.3:
            return pair
    return ()
