"""One column's cells as the first side's results, in the many ways that people write them."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ltacore.reading.cells import Table
from ltacore.reading.columns import Column
from ltacore.reading.numbers import is_among, to_array, without_zero_fraction
from ltacore.reading.spelling import plain
from ltacore.reading.vocabulary import DRAW_WORDS, WALKOVER, tokens
from ltacore.words import GAPS, NO, UNDECIDED, YES, fold

_DRAWS = dict.fromkeys(("d", "t", "x", "=", "u", "n", "e", *DRAW_WORDS), 0.5)
_WINS_AND_LOSSES = {
    **_DRAWS,
    **dict.fromkeys(("w", "win", "won", "winner", "victory", "sieg", "1", "1-0", "1:0", "1–0", *YES), 1.0),
    **dict.fromkeys(("l", "loss", "lose", "lost", "loser", "defeat", "niederlage", "0", "0-1", "0:1", "0–1", *NO), 0.0),
    **dict.fromkeys(("0.5", "0,5", "½", "1/2", "½-½", "½:½", "½–½", "1/2-1/2", "0.5-0.5"), 0.5),
}
_SIGNS = {"1": 1.0, "+1": 1.0, "0": 0.5, "-1": 0.0, "−1": 0.0}
# Win, draw and loss in German, French, Spanish, Portuguese, Italian and Dutch.
_INITIALS = [dict(zip(each, (1.0, 0.5, 0.0), strict=True)) for each in ("sun", "vnd", "gep", "ved", "vps", "wgv")]
_USUAL_SIDES = (("1", "2"), ("a", "b"), ("left", "right"), ("first", "second"))
_NO_WINNER = re.compile(
    r"\b(tie|tied|draw|drawn|both\w*|neither|equal\w*|same|even|no (pref|diff|win)\w*)\b"
    r"|\b(can|could).{1,4} (tell|decide|say)|\w ?[=~] ?\w"
)
_STRONG = re.compile(r"much|strong|clear|significant|definite|far |very|>>|<<|≫|≪|\+\+")
_WEAK = re.compile(r"slight|somewhat|little|bit |marginal|weak|lean")
_COMPARISON = re.compile(r"(.+?) ?([<>≪≫])+ ?(.+)")
_POINTS = r"(\d{1,3}(?:[.,]5(?!\d*\s*[-–—:]))?|\d{0,2}½)"
_SCORE = re.compile(rf"(?<![^\W_wld]){_POINTS} *[-–—:] *{_POINTS}")
_ASIDE = re.compile(r"\([^()]*\)")  # a tie-break, the half-time score, or the sets behind a 3-1
_UNFINISHED = re.compile(r"\b(ret|rtd|retired|aband\w*|abd|susp\w*|unfinished)\b")
_MOST_SPELLINGS = 200
# The share of cells that a reading must explain. Among numbers, more than a typo or two would make them margins.
MOST_WORDS, _MOST_NUMBERS = 0.8, 0.99


class Stated(NamedTuple):
    values: np.ndarray  # for each row, or NaN
    form: str  # "wins"; "sides" where cells name the winning side; "scores" such as 3-2 or A>>B; or "numbers"


def stated_results(column: Column, sides: tuple[str, ...]) -> Stated | None:
    """A column in the form that explains most of its cells, or None. `sides` are what the two sides are called."""
    cells = column.table.columns[column.name].dictionary_encode()
    texts, indices = without_zero_fraction(cells.dictionary), to_array(cells.indices)
    readings = []
    if len(texts) <= _MOST_SPELLINGS:
        readings = _as_words(list(map(fold, texts.to_pylist())), sides, "winner" in column.tokens)
    if not column.is_numeric and any(map(_SCORE.search, column.counts)):
        readings.append(Stated(score_margins(texts), "scores"))
    counts = np.bincount(indices) * ~is_among(texts, (*GAPS, *column.missing))
    shares = [counts[~np.isnan(reading.values)].sum() / max(counts.sum(), 1) for reading in readings]
    if max(shares, default=0) >= (_MOST_NUMBERS if column.is_numeric else MOST_WORDS):
        best = readings[int(np.argmax(shares))]
        return best._replace(values=best.values[indices])
    return Stated(column.table.numbers(column.name, column.decimal), "numbers") if column.is_numeric else None


def _as_words(words: list[str], sides: tuple[str, ...], names_winner: bool) -> list[Stated]:
    readings = [Stated(np.array([each.get(w, np.nan) for w in words]), "wins") for each in (_WINS_AND_LOSSES, _SIGNS)]
    for pair in (sides or ("home", "away"), *_USUAL_SIDES):
        won = np.array([_winning_side(word, pair, names_winner) for word in words])
        won = _with_middle(won, words)
        strengths = np.array([1 + bool(_STRONG.search(word)) - bool(_WEAK.search(word)) for word in words])
        grades = np.unique(strengths[np.abs(won - 0.5) > 0])
        named = Stated(won, "sides")
        if len(grades) > 1:  # "A much better" lies a step beyond "A better"
            named = Stated((2 * won - 1) * (np.searchsorted(grades, strengths) + 1), "scores")
        readings.insert(0 if names_winner and pair == sides == ("0", "1") else len(readings), named)
    return readings + [Stated(np.array([each.get(w, np.nan) for w in words]), "wins") for each in _INITIALS]


def _with_middle(won: np.ndarray, words: list[str]) -> np.ndarray:
    """Where each side has its words and a single one is left, in whatever language, that one is the draw."""
    left = [at for at in np.flatnonzero(np.isnan(won)) if words[at] not in (*GAPS, *UNDECIDED)]
    if len(left) != 1 or (won == 0.5).any() or not 0 < (won == 1).sum() == (won == 0).sum():
        return won
    is_word = len(words[left[0]]) > 5 and not re.search(rf"\d|{WALKOVER}", words[left[0]])
    return np.where(np.arange(len(won)) == left[0], 0.5, won) if is_word else won


def _winning_side(word: str, sides: tuple[str, ...], names_winner: bool) -> float:
    """From "home", "H", "Team 1", "B>A" or "both bad". Under the heading "winner", 0 is nobody."""
    first, second = (fold(side) for side in sides)
    if word not in (first, second) and _NO_WINNER.search(word.replace("_", " ")):
        return 0.5
    if compared := _COMPARISON.fullmatch(word):
        word = compared[1] if compared[2] in ">≫" else compared[3]
    word = word.partition(" than ")[0]
    for matches in (
        lambda side: word == side,
        lambda side: side in tokens(word) and not re.search(r"\d\W+\d|^\W", word),
        lambda side: word.partition("+")[0] == side[:1],  # in go, B+3.5 is a win for black
    ):
        if matches(first) != matches(second):
            return float(matches(first) != ("worse" in word))
    return 0.5 if word in _DRAWS or (word == "0" and names_winner) else np.nan


def score_margins(cells: pa.Array) -> np.ndarray:
    """The first side's lead in each cell, or NaN. Where cells hold several sets, it is the lead in sets."""
    texts = [text.lower() for text in cells.to_pylist()]
    leads = list(map(_set_leads, texts))
    in_sets = sum(len(each) > 1 for each in leads) * 5 > sum(map(bool, leads))
    margins = np.full(len(texts), np.nan)
    for at, (text, each) in enumerate(zip(texts, leads, strict=True)):
        if each and (in_sets or len(each) == 1):
            margins[at] = np.sign(each).sum() if in_sets else each[0]
            said = _WINS_AND_LOSSES.get(re.split(r"[^a-z]", text)[0])  # "L 3-1" is a loss, whichever score is first
            margins[at] = margins[at] if said is None else abs(margins[at]) * (2 * said - 1)
    return margins


def _set_leads(text: str) -> list[float]:
    bare = _ASIDE.sub(" ", text)
    if _UNFINISHED.search(text) or re.search(r"\d", _SCORE.sub("", bare)):
        return []
    scores = ([float(score.replace(",", ".").replace("½", ".5")) for score in pair] for pair in _SCORE.findall(bare))
    return [own - other for own, other in scores]


def named_winners(table: Table, name: str, side_names: tuple[str, ...]) -> np.ndarray:
    """1 where a cell repeats the first of two columns, 0 where the second, 0.5 for a draw, and otherwise NaN."""
    cells = table.columns[name]
    winners, *sides = (_comparable(table.columns[each]) for each in (name, *side_names))
    first, *second = (to_array(pc.equal(winners, side)) for side in sides)
    second = second or [~first]  # with one row a player, one column names both sides
    spelled = cells.dictionary_encode()
    words = map(fold, spelled.dictionary.to_pylist())
    drawn = np.array([word in _DRAWS or word == "0" or bool(_NO_WINNER.search(word)) for word in words])
    drawn = drawn[to_array(spelled.indices)] & ~first & (~second[0] | (len(sides) == 1))
    return np.where(is_among(cells, GAPS), np.nan, np.select([drawn, first != second[0]], [0.5, first], np.nan))


def _comparable(cells: pa.Array) -> pa.Array:
    """Names in a plain form, and the members of a list in one order."""
    spelled = without_zero_fraction(cells).dictionary_encode()
    lists = (sorted(map(plain, re.split("[|;,+&/]", text))) for text in spelled.dictionary.to_pylist())
    return pa.array(map("|".join, lists), pa.string()).take(spelled.indices)
