"""Finding results that take several columns: each side's score, or the scores of sets."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise, permutations

import numpy as np

from ltacore.reading.columns import Column
from ltacore.reading.guessing.sides import CLEAR, COUNTED, DOUBTFUL, LIKELY, OPPOSED, WINNERS
from ltacore.reading.guessing.statement import NAMED, ONE_SIDED, POINTS, SCORES, SETS, UNNAMED, Fields, Statement
from ltacore.reading.result_words import stated_results
from ltacore.reading.vocabulary import (
    CHOICE_WORDS,
    DRAW_WORDS,
    NOT_SCORES,
    PERIOD_WORDS,
    POINT_WORDS,
    RESULT_WORDS,
    SCORE_WORDS,
    SET_WORDS,
    TURN_WORDS,
    tokens,
)

_MOST_TWINS = 50  # columns among which the two sides' scores are sought


def sets_in_cells(rest: list[Column]) -> list[Statement]:
    """Neighbouring columns with a score such as 6-2 in each cell, from a first set up to a decider."""
    runs: list[list[Column]] = [[]]
    for column in rest:
        is_part = column.stem is not None or column.says(SET_WORDS | PERIOD_WORDS) or (runs[-1] and _is_decider(column))
        could_be = is_part and column.counts and not column.is_numeric
        stated = stated_results(column.head, ()) if could_be else None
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
    return Statement(SCORES if adds_up else SETS, DOUBTFUL, {"target": columns[0].name, "result": "margin"} | parts)


def two_scores(rest: list[Column], roles: Fields) -> Iterator[Statement]:
    numbers = [column for column in rest if column.is_numeric and not column.says(NOT_SCORES)][:_MOST_TWINS]
    twins = twins_of(numbers, side_marks(roles, numbers))
    series: dict[tuple[str, ...], list[Column]] = defaultdict(list)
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
        tallies = twins_of(numbers, {*WINNERS})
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
        ticks = np.nansum(scores, axis=1)
        if ticks.max() == 1 and says_wins:
            yield Statement(NAMED, DOUBTFUL, fields | drawn | {"result": "wins"})
        elif is_score:
            yield Statement(SCORES, DOUBTFUL, fields)
        elif ticks.max() == 1 and ticks.mean() > 0.7:
            authority = UNNAMED if first.says(TURN_WORDS) else ONE_SIDED
            yield Statement(authority, DOUBTFUL, fields | drawn | {"result": "wins"})
    elif _are_league_points(scores):
        yield Statement(SETS, DOUBTFUL, fields | {"result": "wins"})
    elif is_twin and first.is_whole and not is_score and first.says({"win", "won", "w", "vote"} | CHOICE_WORDS):
        yield Statement(NAMED, DOUBTFUL, fields | drawn | {"result": "counts"})
    elif is_score or says_wins:
        authority = SETS if first.says(SET_WORDS) else POINTS if first.says(POINT_WORDS) else SCORES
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


def side_marks(roles: Fields, columns: list[Column]) -> set[tuple[str, ...]]:
    """The pairs of words that tell the first side's column from the second's."""
    own = [tuple("".join(tokens(side)) for side in roles.get("sides", ()))] if roles.get("sides", ()) else []
    words = {word for column in columns[:_MOST_TWINS] for word in column.tokens} if roles["layout"] == "signs" else ()
    own += [pair for pair in permutations(words, 2) if own and all(map(str.startswith, pair, own[0]))]
    own += [(first[:1], second[:1]) for first, second in own if first[:1] != second[:1]]
    marks = {*own, *OPPOSED, *(each[:2] for each in COUNTED), ("for", "against"), ("f", "a"), ("scored", "conceded")}
    marks |= {(ours, theirs) for ours in ("team", "player", "our", "my", "") for theirs in ("opponent", "opp")}
    return marks - {pair[::-1] for pair in own}


def twins_of(columns: list[Column], marks: set[tuple[str, ...]]) -> list[tuple[Column, Column]]:
    """Pairs of columns whose names differ only in the side, the first side's first."""
    twins = []
    for first, second in permutations(columns[:_MOST_TWINS], 2):
        ours, theirs = list(first.tokens), []
        for word in second.tokens:
            if word in ours:
                ours.remove(word)
            else:
                theirs.append(word)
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
