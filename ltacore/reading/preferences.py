"""Files of preferences among a table's rows: pairs, or short rankings.

Here a ranking is a tuple of places from the best, and a place a tuple of the lines of the rows that tie for it.
"""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from ltacore.errors import InputError, listing, quote
from ltacore.reading.cells import Table
from ltacore.reading.dataset import Dataset, ranking_by
from ltacore.reading.row_names import lines_by_name, row_names
from ltacore.reading.vocabulary import CHOICE_WORDS, DRAW_WORDS, LOSER_WORDS, PLACE_WORDS, RESULT_WORDS, tokens
from ltacore.words import NO, YES, fold

Ranking = tuple[tuple[int, ...], ...]
_BEATS = re.compile(r"\s*>\s*|\s+(?:beats?|over|is better than)\s+", re.IGNORECASE)
_TIES = re.compile(r"\s*[=~]\s*")
_SIDES = ({"a", "1", "left", "first", ">", "beats", "beat", "better"}, {"b", "2", "right", "second", "<", "worse"})
_EQUAL = {*DRAW_WORDS, "equal", "about equal", "same", "both", "=", "~"}
_SKIPPED = {"", "skip", "skipped", "?"}
_UNCLEAR = {*YES, *NO, "0", "0.5", "-1"}  # these tell of a choice, but not of which
_WORSE, _BETTER = LOSER_WORDS | {"worse", "worst", "rejected"}, CHOICE_WORDS | {"won"}
_ORDINALS = ("first", "second", "third", "fourth", "fifth")


def read_preferences(table: Table, dataset: Dataset) -> list[Ranking]:
    """One ranking a row, from the left; a pair with a column that says which won; or one row a place in a ranking."""
    reader, cells = _Reader(dataset, table), table.cells.drop(columns=list(table.added)).fillna("").astype(object)
    if table.header_line and sum(len(reader.known(name)) for name in cells) > 1 + ({*map(fold, cells)} >= {"a", "b"}):
        # The file has no header. A name that stands twice in its first line has been numbered.
        cells = pd.concat([pd.DataFrame([cells.columns], [table.header_line], cells.columns), cells])
        cells.columns = pd.Index([f"column {place}" for place in range(1, cells.shape[1] + 1)])
    cells = cells[(cells != "").any(axis=1)]
    if cells.empty:
        return []
    shares = cells.apply(lambda column: column[column != ""].map(lambda cell: bool(reader.known(cell))).mean())
    places = [name for name in cells if PLACE_WORDS & {*tokens(name)} and cells[name].str.fullmatch(r"\d*").all()]
    named = [name for name in cells if shares[name] >= 0.5 and name not in places and not _numbers_them(cells[name])]
    if not named:
        sample = listing(cells.iloc[0][cells.iloc[0] != ""], 3)
        known = listing(row_names(dataset), 2)
        raise InputError(
            f"The preferences name none of the table's rows: they hold {sample}, and its rows are {known}."
        )
    if len(named) == 1 and places:
        return _by_places(reader, cells, named[0], places[0])
    if choice := _choice_column(cells, named):
        pair = [name for name in named if name != choice]
        return [each for line, row in cells.iterrows() if (each := reader.chosen(line, row[pair], row[choice]))]
    # A column of which most names are unknown must not drop out in silence.
    named = [name for name in cells if name in named or (shares[name] > 0 and not _numbers_them(cells[name]))]
    named.sort(key=lambda name: bool(_WORSE & {*tokens(name)}) - bool(_BETTER & {*tokens(name)}))
    if len(named) == 1 and not cells[named[0]].map(lambda cell: len(reader.known(cell)) > 1).any():
        if cells.shape[1] > 1:
            raise InputError(
                f"In the preferences only {quote(named[0])} names rows, and a pair needs two such columns."
            )
        return [reader.ranking(cells.index[0], cells[named[0]])]
    return [reader.ranking(line, row) for line, row in cells[named].iterrows()]


def with_preferences(dataset: Dataset, rankings: Iterable[Ranking]) -> Dataset:
    """With these after its own. Rows that it does not use drop out of them."""
    positions = {line: position for position, line in enumerate(dataset.lines.tolist())}
    found = ([{positions[line] for line in place if line in positions} for place in each] for each in rankings)
    kept = [[place for place in each if place] for each in found if sum(map(len, each)) > 1]
    return replace(dataset, preferences=[*dataset.preferences, *kept])


def preferences_table(rankings: Iterable[Iterable[Iterable[int]]], names: pd.Series) -> pd.DataFrame:
    """As `read_preferences` takes it. `names` are by line."""
    rows = [[" = ".join(names.get(line, f"line {line}") for line in place) for place in each] for each in rankings]
    width = max(map(len, rows), default=0)
    columns = [*_ORDINALS, *(f"place {place}" for place in range(len(_ORDINALS) + 1, width + 1))][: max(width, 2)]
    return pd.DataFrame([row + [""] * (len(columns) - len(row)) for row in rows], columns=columns)


class _Reader:
    def __init__(self, dataset: Dataset, table: Table) -> None:
        self._lines, self._unit = lines_by_name(dataset), table.unit.capitalize()

    def known(self, cell: str) -> list[str]:
        """The names in a cell that are those of rows."""
        return [name for name in chain(*self._parts(cell)) if self._line(name) is not None]

    def ranking(self, line: int, cells: Iterable[str]) -> Ranking:
        places = [place for cell in cells if cell for place in self._parts(cell)]
        where, seen = f"{self._unit} {line} of the preferences", set()
        for name in chain(*places):
            if (own := self._line(name)) is None:
                raise InputError(f"{where} names {quote(name)}, and the table has no such row in use.")
            if not own:
                raise InputError(
                    f"{where} names {quote(name)}, as several rows are called. Name it as the ranking does."
                )
            if own in seen:
                raise InputError(f"{where} sets {quote(name)} against itself.")
            seen.add(own)
        if len(seen) < 2:
            raise InputError(f"{where} names only one row, and a preference needs two.")
        return tuple(tuple(self._line(name) or 0 for name in place) for place in places)

    def chosen(self, line: int, pair: pd.Series, choice: str) -> Ranking | None:
        if fold(choice) in _SKIPPED:
            return None
        first, second, *_ = (*self.ranking(line, pair), ())
        by_name = [self._line(choice) in place for place in (first, second)]
        by_side = [fold(choice) in {fold(name), *words} for name, words in zip(pair.index, _SIDES, strict=True)]
        if any(picked := by_name if any(by_name) else by_side):
            return (first, second) if picked[0] else (second, first)
        if fold(choice) in _EQUAL:
            return (first + second,)
        raise InputError(
            f"{self._unit} {line} of the preferences chooses {quote(choice)}, which is neither of {listing(pair)}. "
            "Write the name of the better row, or “equal”."
        )

    def _line(self, name: str) -> int | None:
        # A name that looks like a formula is written with an apostrophe before it.
        spellings = (name, name.removeprefix("'"), fold(name))
        return next((self._lines[each] for each in spellings if each in self._lines), None)

    def _parts(self, cell: str) -> list[list[str]]:
        """The places in a cell such as "Dam > Road = Port"."""
        for parts in ([[cell]], [cell.split(" = ")]):
            if all(self._line(name) is not None for name in parts[0]):
                return parts
        return [_TIES.split(place) for place in _BEATS.split(cell)]


def _numbers_them(column: pd.Series) -> bool:
    """Whether it counts the answers, which could pass for ids of rows."""
    return len(column) > 2 and column.tolist() == [str(number) for number in range(1, len(column) + 1)]


def _choice_column(cells: pd.DataFrame, named: list[str]) -> str | None:
    """The column that says which of a pair won: by its name, or by always holding one of the two or a word for it."""
    for name in reversed(cells.columns):
        if len(pair := [other for other in named if other != name]) != 2 or not cells[name].any():
            continue
        if {"judge", "expert", "rater", "respondent"} & {*tokens(name)}:
            continue
        words = cells[name].map(fold)
        repeats = (words == cells[pair[0]].map(fold)) | (words == cells[pair[1]].map(fold))
        is_worded = words.isin({*chain(*_SIDES), *_EQUAL, *_SKIPPED, *_UNCLEAR, *map(fold, pair)})
        is_called = bool((CHOICE_WORDS | RESULT_WORDS | {"answer"}) & {*tokens(name)})
        is_ordered = any((_WORSE | _BETTER | {*_ORDINALS}) & {*tokens(other)} for other in pair)
        if (
            repeats.mean() > 0.5
            or (is_called and name not in named)
            or ((repeats | is_worded).all() and not is_ordered)
        ):
            return name
    return None


def _by_places(reader: _Reader, cells: pd.DataFrame, names: str, places: str) -> list[Ranking]:
    """A column whose values recur, as a judge's name does, tells the rankings apart."""
    cells = cells[cells[places] != ""]
    others = (name for name in cells if name not in (names, places) and 2 * cells[name].nunique() <= len(cells))
    is_several = cells[names].duplicated().any() or cells[places].duplicated().mean() > 0.4
    key = next((name for name in others if is_several and not cells.duplicated([name, names]).any()), None)
    rankings = []
    for _, rows in cells.groupby(cells[key] if key else np.zeros(len(cells)), sort=False):
        lines = list(chain(*reader.ranking(rows.index[0], rows[names])))
        rankings.append(
            tuple(tuple(lines[row] for row in sorted(tie)) for tie in ranking_by(rows[places].astype(float)))
        )
    return rankings
