"""Finding the two sides of a match: in the columns' names, in ±1 columns, or in the keys of one row a player."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice, permutations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ltacore.reading.columns import Column, tokens
from ltacore.reading.guessing.across import member_separator
from ltacore.reading.guessing.long import AMOUNT_WORDS
from ltacore.reading.matches import side_codes
from ltacore.reading.members import bag_codes
from ltacore.reading.numbers import GAPS, NO, YES, without_zero_fraction
from ltacore.reading.results import are_opposite, stated_results
from ltacore.reading.tables import fold

# What two sides are called, the first side first. An empty word is any column that lacks the other.
WINNERS = (("winner", "loser"), ("winning", "losing"), ("won", "lost"), ("win", "loss"), ("w", "l"))
OPPOSED = (
    *(("home", other) for other in ("away", "visitor", "visiting", "guest", "road")),
    *(("red", "blue"), ("white", "black"), ("radiant", "dire"), ("us", "them"), ("our", "their"), ("", "opponent")),
)
# These also number the slots of one bag, so each comes with the word that would be third.
COUNTED = (
    *(("1", "2", "3"), ("0", "1", "2"), ("a", "b", "c"), ("h", "a", "b"), ("one", "two", "three")),
    *(("first", "second", "third"), ("left", "right", "middle")),
)
SCORE_WORDS = {"score", "point", "pts", "pt", "goal", "run", "game", "set", "kill", "frame"}
RESULT_WORDS = {"result", "outcome", "target", "winner", "won", "win", "margin", "diff", "difference", "label", "ftr"}
_SIDE_WORDS = {"team", "side", "t", "pair", "lineup", "squad"}
_MATCH_WORDS = {"match", "game", "fixture", "bout", "matchid", "gameid"}
_MINUTE_WORDS = {"minute", "min", "mp", "toi", "second", "played"}
_NEARLY_ALL = 0.9
_MOST_SHARED = 0.3  # of matches with a name on both sides, which may be a placeholder for a guest
_EVEN = 0.02  # how far the two sides' shares may differ, having been rounded
_CLEAR_GAIN = 0.15  # in the share of even matches; leaving out a true member gains less by chance
_MOST_KEYS = 8  # columns that are tried as the match and as the side


class Sides(NamedTuple):
    roles: dict[str, Any]  # fields of `Roles`
    clarity: int  # CLEAR, LIKELY or DOUBTFUL


# Clear sides need only a result. Likely ones need a win or a named margin, and doubtful ones a result of two sides.
CLEAR, LIKELY, DOUBTFUL = 2, 1, 0


def find_named_sides(columns: list[Column]) -> Sides | None:
    """Lists or slots whose names tell the sides apart: "home 1" and "away 1", or "team1_player1"."""
    found = []
    for marks, start, first, second in _splits(columns):
        is_named = marks in WINNERS or marks in OPPOSED or bool(_SIDE_WORDS.intersection(start[-1:]))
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
    return names | {"layout": "match-lists", "member_separator": marks[0] if marks else "|"}


def _is_list(column: Column) -> bool:
    mark = member_separator(column)
    parts = [cell.split(mark) for cell in column.counts if mark in cell]
    if mark == "," and all(len(each) == 2 for each in parts):
        before, after = ({each[place].strip(" []'\"") for each in parts} for place in (0, 1))
        return bool(before & after)
    return bool(parts)


def _splits(columns: list[Column]) -> Iterator[tuple[tuple[str, ...], tuple[str, ...], list[Column], list[Column]]]:
    """Each way to part the columns by a word: the two words, what stands before them, and the columns of each."""
    for one, other in (*WINNERS, *OPPOSED):
        if second := [column for column in columns if other in column.tokens]:
            yield (one, other), (), [c for c in columns if one in (*c.tokens, "") and c not in second], second
    branches: dict[tuple[str, ...], dict[str, list[Column]]] = defaultdict(lambda: defaultdict(list))
    for column in columns:
        for place, word in enumerate(column.tokens):
            start = column.tokens[:place]
            branches[start[-1:] if _SIDE_WORDS.intersection(start[-1:]) else start][word].append(column)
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
        is_slot = is_named and len(kinds[subject(column)]) > 1 and subject(column) <= _SIDE_WORDS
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
    return column.is_text and not RESULT_WORDS & {*column.tokens} and 2 * len(own & _names(others)) > len(own)


def _repeats_a_member(side: list[Column]) -> bool:
    """Whether one of the columns only says which of the others is, say, the captain."""
    return any(_often_meet_themselves([column], side[:place]) for place, column in enumerate(side) if place)


def _often_meet_themselves(first: list[Column], second: list[Column]) -> bool:
    """Two columns of answers or of countries agree in many rows, whereas nobody plays against themselves."""
    ours, theirs = (zip(*map(_rows, side), strict=True) for side in (first, second))
    shared = (set().union(*a) & set().union(*b) for a, b in zip(ours, theirs, strict=True))
    return bool(np.mean([any(name.lower() not in GAPS for name in names) for names in shared]) > _MOST_SHARED)


def _rows(column: Column) -> list[set[str]]:
    mark = member_separator(column) if _is_list(column) else "\0"
    return [{name.strip(" []'\"") for name in cell.split(mark)} for cell in column.cells]


def find_signs(columns: list[Column], chosen: bool) -> Sides | None:
    """One column a member, with 1 for the first side and −1 for the second, or with shares of these."""
    if not chosen and sum(bool((column.numbers < 0).any()) for column in columns[:100]) < 2:
        return None
    signed = [
        column
        for column in columns
        if (column.is_numeric or not column.counts)
        and (chosen or (np.abs(column.numbers).max(initial=0) <= 1 and not RESULT_WORDS & {*column.tokens}))
    ]
    if len(signed) < 2:
        return None
    values = np.nan_to_num(np.column_stack([column.values for column in signed]))
    lead = values.sum(axis=1)
    kept = np.ones(len(signed), bool)
    # A flag such as "overtime", or a result, has such values too. Without it, the sides are even more often.
    while not chosen:
        gains = (np.abs(lead[:, None] - values * kept) <= _EVEN).mean(axis=0) - (np.abs(lead) <= _EVEN).mean()
        if gains[worst := gains.argmax()] < _CLEAR_GAIN:
            break
        kept[worst], lead = False, lead - values[:, worst]
    values = values[:, kept]
    has_both = ((values > 0).any(axis=1) & (values < 0).any(axis=1)).mean() >= 0.95
    is_even = (np.abs(lead) <= _EVEN).mean() >= _NEARLY_ALL
    is_whole = bool(np.isin(values, (-1, 0, 1)).all())
    # Answers from −1 to 1, and the coded levels of an experiment, leave some rows far from even.
    is_near = is_whole and (np.abs(lead) <= 2).mean() >= 0.98 and (values == 0).any()
    if not chosen and not (has_both and (is_near or (is_even and (is_whole or (values == 0).any())))):
        return None
    names = tuple(column.name for column, keep in zip(signed, kept, strict=True) if keep)
    roles = {"layout": "signs", "columns": names, "amount_kind": None if is_whole else "shares"}
    return Sides(roles, CLEAR if is_even else LIKELY)


def find_keyed_sides(columns: list[Column], given: dict[str, Any]) -> Sides | None:
    """One row a player: a column that names the match, and one that has two values in each match."""
    by_name = {column.name: column for column in columns}
    could_be_keys = (c for c in columns if c.counts and (c.is_whole or not c.is_numeric) and not c.is_remark)
    keys = list(islice(could_be_keys, _MOST_KEYS))
    players = [by_name[name] for name in given.get("columns", ())]
    players = players or [c for c in keys if c.names_members or (c.is_text and len(c.counts) > 3 and not c.separator)]
    if not players or len(columns) < 3:
        return None
    table, found = columns[0].table, []
    matches = [by_name[given["bag_id"]]] if given.get("bag_id") else [c for c in keys if not c.names_members]
    for match in matches:
        sides = [c for c in keys if c is not match and not c.names_members and _has_two_at_most(match, c)]
        if not (sides := [by_name[given["side"]]] if given.get("side") else sides):
            continue
        owners = bag_codes(table, match.name)
        if not 0 < owners.max() + 1 <= 0.55 * (owners >= 0).sum():
            continue
        for side in sides:
            if not (rest := [column for column in players if column not in (match, side)]):
                continue
            codes = side_codes(table, side.name, owners, ())
            if given.get("side") or (pd.Series(codes).groupby(owners).max() == 1).mean() >= _NEARLY_ALL:
                player = max(rest, key=lambda column: (column.names_members, column.is_text, len(column.counts)))
                found.append(_keyed(columns, match, side, player, owners, codes))
    return max(found, key=lambda option: option[0])[1] if found else None


def _has_two_at_most(match: Column, side: Column) -> bool:
    """A look at the sample, which spares most long tables a pass over all their rows."""
    sides = Counter(key for key, _ in set(zip(match.cells, side.cells, strict=True)) if key)
    return sum(count <= 2 for count in sides.values()) >= _NEARLY_ALL * len(sides)


def _keyed(
    columns: list[Column], match: Column, side: Column, player: Column, owners: np.ndarray, codes: np.ndarray
) -> tuple[tuple[Any, ...], Sides]:
    """The roles under one choice of keys, after how good that choice is."""
    words = [word for word, _ in side.counts.most_common(2)]
    has_two = sum(side.counts[word] for word in words) >= _NEARLY_ALL * side.counts.total() and len(words) == 2
    sides = _in_order(without_zero_fraction(words).to_pylist(), side) if has_two else ()
    is_result = bool(RESULT_WORDS & {*side.tokens}) or tuple(map(fold, sides)) in WINNERS
    rest = [column for column in columns if column not in (match, side, player)]
    results = (stated_results(c, ()) for c in rest if (RESULT_WORDS | SCORE_WORDS) & {*c.tokens})
    by_side = (pd.Series(r.values).groupby([owners, codes]).mean().unstack() for r in results if r)
    is_contest = any(are_opposite(each[0], each[1]) for each in by_side if {0, 1} <= {*each})
    is_match = bool(_MATCH_WORDS & {*match.tokens})
    is_side = bool((_SIDE_WORDS | {"home"}) & {*side.tokens}) or tuple(map(fold, sides)) in OPPOSED
    is_clear = is_contest or (is_match and (is_side or is_result)) or (is_side and tuple(map(fold, sides)) in OPPOSED)
    minutes = [c for c in rest if (c.is_numeric or c.is_time) and (_MINUTE_WORDS | AMOUNT_WORDS) & {*c.tokens}]
    minutes = [column for column in minutes if not {"weight", "mass", "count", "g", "kg"} & {*column.tokens}]
    roles: dict[str, Any] = {"layout": "match-long", "columns": (player.name,), "bag_id": match.name, "side": side.name}
    roles |= {"sides": sides, "amount": minutes[0].name if minutes else None} | ({"target": ""} if is_result else {})
    merit = (is_clear, not is_result, is_match, is_side, has_two, owners.max())
    return merit, Sides(roles, CLEAR if is_clear else DOUBTFUL)


def _in_order(words: list[str], column: Column) -> tuple[str, ...]:
    """The two values of a column of sides, the first side first."""
    known = {*WINNERS, *OPPOSED, *(each[:2] for each in COUNTED)}
    is_tick = bool(({"home"} | RESULT_WORDS) & {*column.tokens})
    for first, second in permutations(words):
        if fold(first) in (*YES, *["1"] * is_tick) and fold(second) in (*NO, "0", "-1"):
            return first, second
    for first, second in permutations(words):
        if any((a, b) in known for a, b in zip(tokens(first), tokens(second), strict=False)):
            return first, second
    return tuple(sorted(words, key=[*without_zero_fraction(column.cells).to_pylist()].index))
