"""Finding the columns that state a match's result. A table may state it several times, and in several forms."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from itertools import pairwise, permutations
from typing import Any, NamedTuple

import numpy as np

from ltacore.errors import InputError
from ltacore.reading.cells import Table
from ltacore.reading.columns import Column
from ltacore.reading.faults import Faults
from ltacore.reading.guessing.sides import CLEAR, COUNTED, DOUBTFUL, LIKELY, NEARLY_ALL, OPPOSED, WINNERS
from ltacore.reading.matches import match_keys
from ltacore.reading.result_words import named_winners, stated_results
from ltacore.reading.results import is_two_sided, marks_draws, read_results
from ltacore.reading.vocabulary import (
    CHOICE_WORDS,
    DRAW_WORDS,
    LOSER_WORDS,
    NOT_SCORES,
    PERIOD_WORDS,
    POINT_WORDS,
    RESULT_WORDS,
    SCORE_WORDS,
    SET_WORDS,
    TURN_WORDS,
    tokens,
)
from ltacore.roles import Roles
from ltacore.words import GAPS, fold

Fields = dict[str, Any]  # of `Roles`

# Where statements differ, the highest says who won: a match is won on sets, whoever has more points.
UNNAMED, _SIGNED, _WINS, _OWN_POINTS, SCORES, _POINTS, _SETS, _NAMED = range(8)
NEVER = CLEAR + 1
_MOST_TWINS = 50  # columns among which the two sides' scores are sought
_MOST_GRADES = 11


class Statement(NamedTuple):
    authority: int
    needs: int  # how clear the sides must be for it to show that the table holds matches
    roles: Fields

    @property
    def columns(self) -> set[str]:
        singles = (self.roles.get(role) for role in ("target", "target_against", "drawn"))
        return {*filter(None, singles), *self.roles.get("sets", ()), *self.roles.get("periods", ())}


def find_result(rest: list[Column], columns: dict[str, Column], roles: Fields) -> Statement:
    """The result around what `roles` give. Of statements that agree on every match, the one that tells most."""
    target, labels = roles.get("target"), roles.get("labels")
    if parts := roles.get("sets") or roles.get("periods"):
        return Statement(0, DOUBTFUL, {"target": parts[0], "result": "margin"})
    if roles.get("target_against"):
        return Statement(0, DOUBTFUL, {"target": target, "result": "margin"})
    if target:
        # Any two like columns are too weak a sign to overrule a column that is a result by itself.
        pairs = [] if "target_against" in roles or labels else list(_two_scores(rest, roles))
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
    if roles.get("result") != "wins" and (best.roles["result"] == "wins" or best.authority == _SETS):
        scores = [each for each in found if each.roles["result"] == "margin" and each.authority >= SCORES]
        scores.sort(key=lambda each: each.authority != _POINTS)
        best = next((each for each in scores if _agree(rest[0], roles, best, each)), best)
    return best._replace(needs=needs)


def statements(rest: list[Column], roles: Fields) -> list[Statement]:
    """All ways in which these columns may state the result, by falling authority."""
    found = [] if "target_against" in roles else list(_two_scores(rest, roles))
    found += _sets_in_cells(rest)
    paired = {name for each in found if each.authority > SCORES for name in each.columns}
    found += [
        each for column in reversed(rest) if column.name not in paired for each in _one_column(column, rest, roles)
    ]
    # One that cannot be used is still the target, so that the message says what is wrong with it.
    named = [c for c in rest if c.says(RESULT_WORDS | CHOICE_WORDS | {"score"}) and c.counts and not c.is_numeric]
    named = [column for column in named if not any(column.name in each.columns for each in found)]
    found += [Statement(_OWN_POINTS, CLEAR, {"target": column.name, "result": "wins"}) for column in named]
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
    roles, faults = Roles(**fields | {"decimal": decimal} | statement.roles), Faults(table)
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
    is_named |= roles["layout"] == "match-long" and not column.says({"home", "first"}) and is_two_sided(column)
    fields: Fields = {"target": column.name, "result": "wins"}
    stated = stated_results(Column(column.table.head, column.name, column.decimal, column.missing), _sides(roles))
    could_name = is_named or column.is_text
    if could_name and (stated is None or stated.form == "numbers") and (names := _side_names(column, rest, roles)):
        is_loser = column.says(LOSER_WORDS) and len(names) == 2
        authority = _NAMED if is_named else _SETS if is_loser else UNNAMED if column.says(TURN_WORDS) else _OWN_POINTS
        yield Statement(authority, DOUBTFUL, fields | {"side_names": names[::-1] if is_loser else names})
    elif labels := _codes(column, roles):
        result = "margin" if len(labels) > 3 else "wins"
        yield Statement(_NAMED if is_named else _OWN_POINTS, DOUBTFUL, fields | {"labels": labels, "result": result})
    elif stated is None or (stated.form == "sides" and column.is_numeric and not is_named):
        return
    elif stated.form == "scores":
        authority = UNNAMED if column.says(NOT_SCORES) or _is_clock(column) else _NAMED if is_named else SCORES
        yield Statement(authority, DOUBTFUL if authority else CLEAR, fields | {"result": "margin"})
    elif stated.form != "numbers":
        is_opposed = stated.form == "sides" and (column.is_text or column.says(CHOICE_WORDS))
        is_opposed |= "0-1" in column.counts
        if not is_named and column.says(TURN_WORDS | {"h", "venue", "side", "order", "colour", "color"}) and is_opposed:
            return
        ticks = [other.name for other in rest if column.is_binary and other is not column and marks_draws(other)]
        fields |= {"drawn": ticks[0]} if ticks else {}
        yield Statement(
            _NAMED if is_named else _OWN_POINTS if is_opposed else _WINS, DOUBTFUL if is_opposed else LIKELY, fields
        )
    else:
        is_points = roles["layout"] == "match-long" and (is_named or column.says(SCORE_WORDS))
        if is_points or ((column.numbers < 0).any() and (column.numbers > 0).any()):  # unlike the attendance
            authority = _NAMED if is_named else _OWN_POINTS if is_points else _SIGNED
            authority = _POINTS if is_points and not is_named and column.says(POINT_WORDS) else authority
            is_margin = column.says({"margin", "diff", "difference"})
            yield Statement(authority, LIKELY if is_margin else CLEAR, fields | {"result": "margin"})


def _sides(roles: Fields) -> tuple[str, ...]:
    return tuple(roles.get("sides", ()))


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
    if not column.says(CHOICE_WORDS) or {*column.tokens} & {*map(fold, _sides(roles))} or column.numbers.min() < 0:
        return ()
    if values == [0, 1]:  # an index
        return (numbers[1], *[cell for cell in cells if fold(cell) in DRAW_WORDS][:1], numbers[0])
    return tuple(numbers[::-1]) if len(values) > 3 and np.ptp(values) == len(values) - 1 else ()  # a scale


def _side_names(column: Column, rest: list[Column], roles: Fields) -> tuple[str, ...]:
    """The columns of which a column of winners repeats one in each row."""
    if roles["layout"] == "match-long":
        teams = [roles["side"], *(other.name for other in rest if other is not column and other.is_text)]
        shares = (np.mean(np.equal(column.cells, Column(column.table, name, ".").cells)) for name in teams)
        return next(((name,) for name, share in zip(teams, shares, strict=True) if 0.3 < share < 0.7), ())
    texts = [other for other in rest if other.is_text and other is not column]
    pairs = [*zip(roles["columns"], roles.get("opponents", ()), strict=False)][:1]
    pairs += [(first.name, second.name) for first, second in _twins(texts, _marks(roles, texts))]
    for pair in pairs:
        results = named_winners(column.table.head, column.name, pair)
        stated = results[np.asarray(column.table.head.columns[column.name]) != ""]
        if np.isfinite(stated).mean() >= NEARLY_ALL and np.isin(stated, (0, 1)).mean() > 0.3:
            return pair
    return ()


def _sets_in_cells(rest: list[Column]) -> list[Statement]:
    """Neighbouring columns with a score such as 6-2 in each cell, from a first set up to a decider."""
    runs: list[list[Column]] = [[]]
    for column in rest:
        is_part = column.stem is not None or column.says(SET_WORDS | PERIOD_WORDS) or (runs[-1] and _is_decider(column))
        could_be = is_part and column.counts and not column.is_numeric
        stated = stated_results(Column(column.table.head, column.name, column.decimal), ()) if could_be else None
        if stated and stated.form == "scores" and not (column.stem is None and column.name.lower().endswith("s")):
            runs[-1].append(column)
        elif column.counts:
            runs.append([])
    return [_in_parts(columns) for columns in runs if len(columns) > 1]


def _is_decider(column: Column) -> bool:
    return 0 < column.counts.total() < 0.7 * len(column.cells) and not column.says({"pen", "penaltie", "shootout"})


def _in_parts(columns: list[Column]) -> Statement:
    adds_up = columns[0].says(PERIOD_WORDS) and not columns[0].says(SET_WORDS)
    parts = {"periods" if adds_up else "sets": tuple(column.name for column in columns)}
    return Statement(SCORES if adds_up else _SETS, DOUBTFUL, {"target": columns[0].name, "result": "margin"} | parts)


def _two_scores(rest: list[Column], roles: Fields) -> Iterator[Statement]:
    numbers = [column for column in rest if column.is_numeric and not column.says(NOT_SCORES)][:_MOST_TWINS]
    twins = _twins(numbers, _marks(roles, numbers))
    series = defaultdict(list)
    for first, second in twins:
        shared = [word for word in first.tokens if word in second.tokens]
        if first.says(SCORE_WORDS | PERIOD_WORDS | {"s", "g", "w"}) or all(map(str.isdigit, shared)):
            is_numbered = any(map(str.isdigit, shared)) and "player" not in shared
            series[tuple(word for word in shared if not word.isdigit())] += [first, second] * is_numbered
    for columns in (columns for columns in series.values() if len(set(columns)) == len(columns) > 2):
        after = [pair for pair in twins if rest.index(pair[0]) > rest.index(columns[-1])][:1]
        columns += [
            column for pair in after for column in pair if _is_decider(pair[0]) and pair[0].stem != columns[0].stem
        ]
        twins = [pair for pair in twins if pair[0] not in columns]
        yield _in_parts(columns)
    if roles["layout"] != "winners":
        tallies = _twins(numbers, {*WINNERS})
        twins += [pair for pair in tallies if pair[0].is_binary or pair[0].tokens in (("win",), ("won",), ("w",))]
    taken = {column for pair in twins for column in pair} | {column for each in series.values() for column in each}
    spare = [column for column in numbers if column not in taken and not (column.is_id or column.is_binary)]
    spare = [] if roles["layout"] == "match-long" else spare  # there, a row's numbers are all one side's
    for first, second in (*twins, *(pair for pair in pairwise(spare) if _are_alike(*pair))):
        yield from _pair(first, second, rest, is_twin=(first, second) in twins)


def _pair(first: Column, second: Column, rest: list[Column], is_twin: bool) -> Iterator[Statement]:
    fields: Fields = {"target": first.name, "target_against": second.name, "result": "margin"}
    draws = [column for column in rest if column.says(DRAW_WORDS) and (column.is_whole or column.is_binary)]
    drawn = {"drawn": draws[0].name} if draws else {}
    is_score = first.says(SCORE_WORDS) and second.says(SCORE_WORDS)
    says_wins = first.says(RESULT_WORDS | CHOICE_WORDS | {"w"})
    scores = np.column_stack([first.values, second.values])
    if first.is_binary and second.is_binary:
        if not (scores == 1).all(axis=1).any() and says_wins:
            yield Statement(_NAMED, DOUBTFUL, fields | drawn | {"result": "wins"})
        elif (
            is_twin
            and (np.nansum(scores, axis=1) == 1).mean() > 0.7
            and not (is_score or (scores == 1).all(axis=1).any())
        ):
            yield Statement(
                UNNAMED if first.says(TURN_WORDS) else _OWN_POINTS, DOUBTFUL, fields | drawn | {"result": "wins"}
            )
        elif is_score:
            yield Statement(SCORES, DOUBTFUL, fields)
    elif _are_league_points(scores):
        yield Statement(_SETS, DOUBTFUL, fields | {"result": "wins"})
    elif is_twin and first.is_whole and not is_score and first.says({"win", "won", "w", "vote"} | CHOICE_WORDS):
        yield Statement(_NAMED, DOUBTFUL, fields | drawn | {"result": "counts"})
    elif is_score or says_wins:
        authority = _SETS if first.says(SET_WORDS) else _POINTS if first.says(POINT_WORDS) else SCORES
        is_own = first.says({"for", "our", "scored", "gf", "pf"})  # against a side that the table may not hold
        yield Statement(authority, DOUBTFUL if is_twin and not is_own else LIKELY, fields)
    else:
        yield Statement(UNNAMED, LIKELY if is_twin else CLEAR, fields)


def _are_league_points(scores: np.ndarray) -> bool:
    """Whether every win gives the same points, as 3 to 0 or 2 to 1, and so does every draw."""
    scores = np.sort(scores[~np.isnan(scores).any(axis=1)])
    is_drawn = scores[:, 0] == scores[:, 1]
    kinds = [len(np.unique(each, axis=0)) for each in (scores[~is_drawn], scores[is_drawn])]
    return len(scores) >= 10 and kinds[0] == 1 and kinds[1] <= 1 and scores.max() <= 4


def _marks(roles: Fields, columns: list[Column]) -> set[tuple[str, ...]]:
    """The pairs of words that tell the first side's column from the second's."""
    own = [tuple("".join(tokens(side)) for side in _sides(roles))] if _sides(roles) else []
    words = {word for column in columns[:_MOST_TWINS] for word in column.tokens} if roles["layout"] == "signs" else ()
    own += [pair for pair in permutations(words, 2) if own and all(map(str.startswith, pair, own[0]))]
    own += [(first[:1], second[:1]) for first, second in own if first[:1] != second[:1]]
    marks = {*own, *OPPOSED, *(each[:2] for each in COUNTED), ("for", "against"), ("f", "a"), ("scored", "conceded")}
    marks |= {(ours, theirs) for ours in ("team", "player", "our", "my", "") for theirs in ("opponent", "opp")}
    return marks - {pair[::-1] for pair in own}


def _twins(columns: list[Column], marks: set[tuple[str, ...]]) -> list[tuple[Column, Column]]:
    """Pairs of columns whose names differ only in the side, the first side's first."""
    twins = []
    for first, second in permutations(columns[:_MOST_TWINS], 2):
        ours, theirs = list(first.tokens), []
        for word in second.tokens:
            ours.remove(word) if word in ours else theirs.append(word)
        words = "".join(ours), "".join(theirs)
        letters = [pair for pair in zip(*words, strict=False) if pair[0] != pair[1]]
        # In an abbreviation such as FTHG or GF, one letter says the side.
        is_short = first.name.isupper() and len(words[0]) == len(words[1]) <= 5 and len(letters) == 1
        if words in marks or (is_short and letters[0] in marks) or second.name == f"{first.name} (2)":
            twins.append((first, second))
    return twins


def _are_alike(first: Column, second: Column) -> bool:
    """Whether two columns could be two sides' scores by their values: counts with much the same spread."""
    if not (first.is_whole and second.is_whole) or min(first.numbers.min(), second.numbers.min()) < 0:
        return False
    spreads = sorted((first.numbers.std(), second.numbers.std()))
    return bool(0 < spreads[1] <= 2 * spreads[0] and abs(first.numbers.mean() - second.numbers.mean()) < spreads[1])
