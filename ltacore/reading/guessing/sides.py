"""What the two sides of a match are called, and finding them in the columns' names."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from ltacore.reading.columns import Column, names_in
from ltacore.reading.guessing.across import member_separator
from ltacore.reading.vocabulary import RESULT_WORDS, SCORE_WORDS
from ltacore.words import GAPS, fold

# What two sides are called, the first side first. An empty word is any column that lacks the other.
WINNERS = (
    *(("winner", "loser"), ("winning", "losing"), ("won", "lost"), ("win", "loss"), ("w", "l")),
    *(("chosen", "rejected"), ("preferred", "rejected"), ("preferred", "other"), ("better", "worse")),
    *(("sieger", "verlierer"), ("gewinner", "verlierer"), ("gagnant", "perdant"), ("ganador", "perdedor")),
)
OPPOSED = (
    *(("home", other) for other in ("away", "visitor", "visiting", "guest", "road")),
    *(("red", "blue"), ("white", "black"), ("radiant", "dire"), ("us", "them"), ("our", "their"), ("", "opponent")),
    *(("heim", "gast"), ("domicile", "extérieur"), ("local", "visitante"), ("casa", "ospite"), ("thui", "uit")),
    *(("hemma", "borta"), ("weiss", "schwarz"), ("host", "guest"), ("", "opp"), ("", "gegner")),
)
# These also number the slots of one bag, so each comes with the word that would be third.
COUNTED = (
    *(("1", "2", "3"), ("0", "1", "2"), ("a", "b", "c"), ("h", "a", "b"), ("one", "two", "three")),
    *(("first", "second", "third"), ("left", "right", "middle")),
)
SIDE_WORDS = {"team", "side", "t", "pair", "lineup", "squad"}
NEARLY_ALL = 0.9
_MOST_SHARED = 0.3  # of matches with a name on both sides, which may be a placeholder for a guest


class Sides(NamedTuple):
    roles: dict[str, Any]  # fields of `Roles`
    clarity: int  # CLEAR, LIKELY or DOUBTFUL


# Clear sides need only a result. Likely ones need a win or a named margin, and doubtful ones a result of two sides.
CLEAR, LIKELY, DOUBTFUL = 2, 1, 0


def find_named_sides(columns: list[Column]) -> Sides | None:
    """Lists or slots whose names tell the sides apart: "home 1" and "away 1", or "team1_player1"."""
    found = []
    for marks, start, first, second in _splits(columns):
        is_named = marks in WINNERS or marks in OPPOSED or bool(SIDE_WORDS.intersection(start[-1:]))
        if not (chosen := _members(first, second, marks, is_named)):
            continue
        first, second = chosen
        is_large = len(first) > 1 or _is_list(first[0])
        if not is_named and not _names(first) & _names(second):
            continue
        roles = sided_roles(first, second) | {"sides": marks} | ({"layout": "winners"} if marks in WINNERS else {})
        found.append(Sides(roles, CLEAR if is_named else LIKELY if is_large else DOUBTFUL))
    return max(found, key=lambda sides: (sides.clarity, len(sides.roles["columns"])), default=_two_lists(columns))


def _two_lists(columns: list[Column]) -> Sides | None:
    """Two columns of lists under any names, drawn from the same people."""
    lists = [column for column in columns if column.is_text and not column.is_remark and _is_list(column)]
    if len(lists) != 2 or not _shares_names(lists[0], lists[1:]) or _often_meet_themselves(lists[:1], lists[1:]):
        return None
    return Sides(sided_roles(lists[:1], lists[1:]) | {"sides": tuple(fold(column.name) for column in lists)}, LIKELY)


def sided_roles(first: list[Column], second: list[Column]) -> dict[str, Any]:
    names = {"columns": tuple(c.name for c in first), "opponents": tuple(c.name for c in second)}
    if len(first) != 1 or len(second) != 1:
        return names | {"layout": "match-slots"}
    # One "player" a side may be written "Smith, Ann".
    marks = [member_separator(column) for column in (*first, *second) if _is_list(column)]
    cells = {*first[0].counts, *second[0].counts}
    if marks and _never_part(cells, marks[0]):
        marks = []
    return names | {"layout": "match-lists", "member_separator": marks[0] if marks else "|"}


def _never_part(cells: set[str], mark: str) -> bool:
    """Whether the mark stands in some names, as in "Alder & Birch United", whose parts are never seen apart."""
    parts = Counter(part.strip() for cell in cells for part in cell.split(mark))
    return len(cells) > 3 and max(parts.values()) == 1 and any(mark not in cell for cell in cells)


def _is_list(column: Column) -> bool:
    mark = member_separator(column)
    counts = {cell.count(mark) for cell in column.counts} - {0}
    return column.changes_places(mark) if mark == "," and counts == {1} else bool(counts)


def _splits(columns: list[Column]) -> Iterator[tuple[tuple[str, ...], tuple[str, ...], list[Column], list[Column]]]:
    """Each way to part the columns by a word: the two words, what stands before them, and the columns of each."""
    for one, other in (*WINNERS, *OPPOSED):
        if second := [column for column in columns if other in column.tokens]:
            yield (one, other), (), [c for c in columns if one in (*c.tokens, "") and c not in second], second
    branches: dict[tuple[str, ...], dict[str, list[Column]]] = defaultdict(lambda: defaultdict(list))
    for column in columns:
        for place, word in enumerate(column.tokens):
            start = column.tokens[:place]
            branches[start[-1:] if SIDE_WORDS.intersection(start[-1:]) else start][word].append(column)
    for start, branch in sorted(branches.items(), key=lambda item: len(item[0])):
        pairs = [(a, b) for a, b, c in COUNTED if a in branch and b in branch and c not in branch]
        series = [word for word, each in branch.items() if len(each) > 1 and each[0].stem and each[0].is_text]
        for a, b in pairs or ([(series[0], series[1])] if len(series) == 2 else []):
            yield (a, b), start, branch[a], branch[b]


def _members(
    first: list[Column], second: list[Column], marks: tuple[str, ...], is_named: bool
) -> tuple[list[Column], list[Column]] | None:
    """Of the columns about each side, those that hold its members, and not its score or its members' ages."""

    def subject(column: Column) -> frozenset[str]:
        return frozenset(word for word in column.tokens if word not in marks and len(word) > 1 and not word.isdigit())

    def could_name(column: Column) -> bool:
        if column.is_text:
            return not (column.is_remark or column.is_scale or subject(column) & (SCORE_WORDS | RESULT_WORDS))
        is_slot = is_named and len(kinds[subject(column)]) > 1 and subject(column) <= SIDE_WORDS
        is_winner = marks == WINNERS[0] and not subject(column)
        return column.is_whole and (column.names_members or "id" in column.tokens or is_slot or is_winner)

    kinds = defaultdict(list)
    for column in second:
        kinds[subject(column)].append(column)
    options = []
    for about, theirs in kinds.items():
        lead = _fullest(theirs)
        if not could_name(lead):
            continue
        ours = [column for column in first if subject(column) == about]
        if not marks[0] or not ours:  # "player" and "partner" against "opponent 1" and "opponent 2"
            ours = [c for c in first if c.is_text and (c.names_members or _shares_names(c, theirs))]
            ours = ours or [column for column in first if column.tokens == ("team",)]
        if ours and could_name(_fullest(ours)) and not _often_meet_themselves(ours, theirs):
            is_person = lead.names_members or bool(about & {"name", "id"})
            merit = (_is_list(lead), len(theirs), is_person, lead.is_text, len(_names(theirs)))
            options.append((merit, ours, theirs))
    if not options:
        return None
    _, ours, theirs = max(options, key=lambda option: option[0])
    seed = [*ours, *theirs]
    if len(theirs) == 1 and _is_list(theirs[0]):
        return ours[:1], theirs[:1]
    # "red attack" and "red defence" are about different things, but hold the same people.
    first, second = ([c for c in side if c in seed or _shares_names(c, seed)] for side in (first, second))
    return (ours, theirs) if _repeats_a_member(first) else (first, second)


def _fullest(columns: list[Column]) -> Column:
    return max(columns, key=lambda column: column.counts.total())


def _names(columns: list[Column]) -> set[str]:
    return {name for column in columns for name in column.members(member_separator(column))}


def _shares_names(column: Column, others: list[Column]) -> bool:
    own = _names([column])
    return column.is_text and not column.says(RESULT_WORDS) and 2 * len(own & _names(others)) > len(own)


def _repeats_a_member(side: list[Column]) -> bool:
    """Whether one of the columns only says which of the others is, say, the captain."""
    return any(_often_meet_themselves([column], side[:place]) for place, column in enumerate(side) if place)


def _often_meet_themselves(first: list[Column], second: list[Column]) -> bool:
    """Two columns of answers or of countries agree in many rows, whereas nobody plays against themselves."""
    shared = ({*ours} & {*theirs} for ours, theirs in zip(side_rows(first), side_rows(second), strict=True))
    return bool(np.mean([any(name.lower() not in GAPS for name in names) for names in shared]) > _MOST_SHARED)


def side_rows(side: list[Column]) -> list[list[str]]:
    """The members that these columns hold in each row of the sample."""
    marks = [member_separator(column) if _is_list(column) else None for column in side]
    rows = zip(*(column.cells for column in side), strict=True)
    return [list(chain(*map(names_in, row, marks))) for row in rows]
