"""What a column looks like, judged by its name and a sample of its cells."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from ltacore.errors import quote
from ltacore.reading.cells import Table
from ltacore.reading.numbers import DATE_LIKE, EXCEL_ERRORS, are_picks, is_among, is_empty
from ltacore.reading.times import parse_times
from ltacore.reading.vocabulary import ID_WORDS, MEMBER_WORDS, REMARK_WORDS, REPEAT_WORDS, any_of, tokens, words_in
from ltacore.roles import Roles
from ltacore.words import GAPS, MOST_LABELS, NO_LABEL, UNDECIDED, fold, known_order

MEMBER_SEPARATORS = ("|", ";", "\n", " - ", " – ", ",", "+", "&", "/")  # the surest first
_DASHES = (" - ", " – ")
_MOST_LEVELS = 100  # of a category that is taken unasked

_ID_NAMES = {"#", "index", "idx", "row", "no", "no.", "nr", "nr.", "ref", "key", "zip", "zip code", "postcode", "phone"}
_NUMBERING_WORDS = {"no", "nr", "number", "code", "respondent", "participant", "subject"}
_MARGIN_WORDS = any_of("ci sd sem std stdev stderr se standard error err deviation dev margin")
_SURE_MARGINS = re.compile(r"\b(ci|sd|se|sem|std|stdev|stderr|standard (error|deviation)|margin of error)\b")
_BOUND = re.compile(r"upper|lower|whisker|\b(high|low|hi|lo|max|min|ci|bound|limit|ucl|lcl)\b")
_CODE_WORDS = any_of("batch lot plate block site lab code group treatment region operator no nr")
_TIME_OF_DAY = re.compile(r"([01]?\d|2[0-4]):\d\d(:\d\d)?")
_SEASON = re.compile(r"((19|20)\d\d ?[/–-] ?(19|20)?\d\d)")


@dataclass(frozen=True, eq=False)
class Column:
    table: Table
    name: str
    decimal: str = "."
    missing: tuple[str, ...] = ()  # further words for a gap, in lower case

    @classmethod
    def of(cls, table: Table, name: str, roles: Roles) -> "Column":
        """With the decimal mark and the codes for a gap that these roles have."""
        return cls(table, name, roles.decimal or ".", roles.missing_in(name))

    @property
    def head(self) -> "Column":
        return replace(self, table=self.table.head)

    @cached_property
    def words(self) -> list[str]:
        return [word for word in words_in(self.name) if not word.isdigit()]

    @cached_property
    def tokens(self) -> tuple[str, ...]:
        return tokens(self.name)

    def says(self, words: frozenset[str] | set[str]) -> bool:
        """Whether the name has one of these words of the vocabulary."""
        return not words.isdisjoint(self.tokens)

    @cached_property
    def stem(self) -> str | None:
        """What the name shares with the others of a numbered series, such as "member 1" and "member 2"."""
        stem, count = re.subn(r"\s*\(\d+\)$|[\W_]*\d+[\W_]*(st|nd|rd|th)?|[ _][a-z]$", "", fold(self.name), count=1)
        return stem.strip() if count else None

    @cached_property
    def cells(self) -> list[str]:
        return self.table.columns[self.name].take(self.table.sample).to_pylist()

    @cached_property
    def counts(self) -> Counter[str]:
        """How often each filled cell occurs."""
        return Counter(filter(None, self.cells))

    @cached_property
    def values(self) -> np.ndarray:
        return self.table.sampled_numbers(self.name, self.decimal)

    @cached_property
    def numbers(self) -> np.ndarray:
        return self.values[~np.isnan(self.values)]

    @cached_property
    def distinct(self) -> int:
        return len(np.unique(self.numbers))

    @cached_property
    def is_numeric(self) -> bool:
        """Whether numbers outnumber the other cells, gaps aside, so that a typo does not make a column text."""
        rest = self.table.columns[self.name].take(self.table.sample[np.isnan(self.values)])
        odd = int((~is_among(rest, (*GAPS, *EXCEL_ERRORS, *self.missing))).sum()) if len(rest) else 0
        if self.holds_picks and self.decimal != ",":
            return False
        return len(self.numbers) > odd * (3 if np.isin(self.numbers, (0, 1)).all() else 1)  # x and y may be names

    @cached_property
    def holds_picks(self) -> bool:
        """Whether its cells are lists such as 1,3, which could also be numbers with a decimal comma."""
        return "," in "".join(self.counts) and are_picks(pa.array(self.counts))

    @cached_property
    def is_binary(self) -> bool:
        """Whether it holds nothing but 0, 1 and gaps."""
        return (self.is_numeric or not self.counts) and bool(np.isin(self.numbers, (0, 1)).all())

    @cached_property
    def is_rare(self) -> bool:
        """Whether it has cells, but none in the sample."""
        return not self.counts and not is_empty(self.table.columns[self.name]).all()

    @cached_property
    def is_sparse(self) -> bool:
        return len(self.numbers) * 2 < len(self.values)

    @cached_property
    def is_whole(self) -> bool:
        return self.is_numeric and bool((self.numbers % 1 == 0).all())

    @cached_property
    def is_date(self) -> bool:
        if self.is_numeric:  # as a serial number
            return self.words[-1:] in (["date"], ["timestamp"], ["datum"]) and self.numbers.min() > 20_000
        return sum(map(bool, map(DATE_LIKE.fullmatch, self.counts))) * 2 > len(self.counts)

    @cached_property
    def is_time(self) -> bool:
        """Whether it holds times such as 7:44.2."""
        if self.is_numeric or ":" not in "".join(self.counts):
            return False
        return bool(np.isfinite(parse_times(pa.array(self.counts))).mean() > 0.5)

    @cached_property
    def is_duration(self) -> bool:
        """Whether it holds times that no clock on a wall shows."""
        return self.is_time and not all(map(_TIME_OF_DAY.fullmatch, (cell for cell in self.counts if ":" in cell)))

    @cached_property
    def recurs(self) -> bool:
        """Whether its values come back often enough to be the levels of a category."""
        return 0 < 2 * len(self.counts) <= self.counts.total()

    @cached_property
    def is_category(self) -> bool:
        """Whether it holds words that may be taken as a measure unasked."""
        is_free = self.is_text and not (self.is_id or self.is_remark or self.names_members)
        return is_free and (self.is_scale or (self.recurs and 1 < len(self.counts) <= _MOST_LEVELS))

    @cached_property
    def is_code(self) -> bool:
        """Whether its name says that its numbers only tell batches, sites or the like apart."""
        is_named = self.is_id or bool(_CODE_WORDS.intersection(self.words[-1:]))
        return self.is_whole and is_named

    @cached_property
    def is_text(self) -> bool:
        return bool(self.counts) and not (self.is_numeric or self.is_date or self.is_time)

    @cached_property
    def is_id(self) -> bool:
        """Whether the name says so, or the cells count up row by row."""
        if self.name in self.table.keys:
            return True
        if self.is_numeric and (not self.is_whole or self.is_binary):
            return False
        if fold(self.name) in _ID_NAMES or ID_WORDS & {*tokens(" ".join(self.words[:1] + self.words[-1:]))}:
            return True
        if not self.is_numeric or self.distinct < max(len(self.numbers), 3):
            return False
        if self.name == "column 1" and self.table.header_line:  # an index, which pandas writes without a name
            return True
        named = bool(_NUMBERING_WORDS.intersection(self.words[-1:])) or self.name.endswith("#")
        placed = self.numbers[0] in (0, 1) or self.name == self.table.names[0]
        return named or (placed and (np.diff(self.numbers) == 1).mean() > 0.8)

    @cached_property
    def names_members(self) -> bool:
        """Whether the name is "members", "player id" or the like, and not "member count"."""
        words = [word for word in self.words if word not in ("id", "ids", "name", "names", "list") and len(word) > 1]
        return bool(words) and tokens(words[-1])[0] in MEMBER_WORDS and "of" not in words

    @cached_property
    def is_remark(self) -> bool:
        return self.is_text and self.says(REMARK_WORDS)

    @cached_property
    def labels(self) -> list[str]:
        """The distinct words of a column that could be a target, and nothing if they are too many."""
        if len(self.counts) > 5 * MOST_LABELS:
            return []
        cells = self.table.columns[self.name].unique()[: 100 * MOST_LABELS].to_pylist()  # a rare label counts too
        gaps = {*NO_LABEL, *EXCEL_ERRORS, *self.missing}
        spellings = {fold(cell): cell for cell in reversed(cells) if fold(cell) not in gaps}
        return sorted(spellings.values(), key=fold) if len(spellings) <= MOST_LABELS else []

    @cached_property
    def outcome_labels(self) -> list[str]:
        """`labels` without those such as "pending", which say that there is no outcome."""
        decided = [label for label in self.labels if fold(label) not in UNDECIDED]
        return decided if len(decided) > 1 else self.labels

    @cached_property
    def is_scale(self) -> bool:
        return self.is_text and len(self.labels) > 1 and bool(known_order(self.labels))

    @cached_property
    def separator(self) -> str | None:
        """What parts the members, if the cells are lists: the surest of the marks that are common in them."""
        share = {mark: sum(n for cell, n in self.counts.items() if mark in cell) for mark in MEMBER_SEPARATORS}
        marks = [mark for mark in MEMBER_SEPARATORS if share[mark] > 0.15 * self.counts.total()]
        marks = [mark for mark in marks if mark not in _DASHES or self.changes_places(mark)]
        best = max(marks, key=lambda mark: (share[mark] * 2 > max(share.values()), -marks.index(mark)), default=None)
        return None if self.is_date or all(map(_SEASON.fullmatch, self.counts)) else best

    @cached_property
    def holds_lists(self) -> bool:
        """Whether its separator parts members. A comma may stand within names, as in "Lee, Ann"."""
        if self.separator != ",":
            return self.separator is not None
        return self.changes_places(",") or len(self.members(",")) <= len(self.counts)

    def changes_places(self, mark: str | None) -> bool:
        """Whether the same names stand before and after the mark. In "Ana - lead", a dash is part of one name."""
        lists = [names_in(cell, mark) for cell in self.counts if mark and mark in cell]
        return bool({name for each in lists for name in each[:1]} & {name for each in lists for name in each[1:]})

    def members(self, separator: str | None) -> Counter[str]:
        """In how many of the distinct cells each member occurs."""
        return Counter(name for cell in self.counts for name in names_in(cell, separator))

    def is_margin_of(self, target: "Column | None") -> bool:
        """Whether it states the target's uncertainty: "CI" just after it, "SD of grade", or a bound around it."""
        if target is None or not self.is_numeric:
            return False
        name = " ".join(self.words)
        if _BOUND.search(name) and self._hugs(target):
            return True
        if not _SURE_MARGINS.search(name):
            return False
        own = [word for word in self.words if word not in _MARGIN_WORDS and word != "of"]
        names = self.table.names
        follows = names.index(self.name) == names.index(target.name) + 1
        return own == [word for word in target.words if word != "of"] or (not own and follows)

    def _hugs(self, target: "Column") -> bool:
        """Whether it keeps to one side of the target, and closer to it than the target's values are to each other."""
        gaps = (self.values - target.values)[~np.isnan(self.values - target.values)]
        one_sided = len(gaps) > 1 and ((gaps >= 0).all() or (gaps <= 0).all())
        return bool(one_sided and np.abs(gaps).mean() < target.numbers.std() / 2)

    def is_repeat_of(self, target: "Column | None") -> bool:
        """Whether both belong to one series such as rep1, rep2 and rep3."""
        if target is None or target.stem is None or not target.says(REPEAT_WORDS):
            return False
        return self.name != target.name and self.stem == target.stem

    def what_it_holds(self) -> str:
        """For a column that should hold numbers. It continues a sentence about the column."""
        if self.holds_picks:
            return "holds lists such as “1,3”, unless the comma is chosen as the decimal mark"
        return f"holds text such as {quote(next(iter(self.counts)))}" if self.counts else "is empty"

    def why_no_measure(self) -> str | None:
        if not self.counts:
            return "nearly empty" if self.is_rare else "empty"
        if self.is_id:
            return "an id"
        return "times" if self.is_time else "dates" if self.is_date else None if self.is_numeric else "text"


def columns_of(table: Table, roles: Roles, names: Iterable[str]) -> list[Column]:
    return [Column.of(table, name, roles) for name in names]


def names_in(cell: str, separator: str | None) -> list[str]:
    """The members of a list, without its brackets and quotes."""
    parts = cell.split(separator) if separator else [cell]
    return [name for part in parts if (name := part.strip(" \t\n[]'\""))]
