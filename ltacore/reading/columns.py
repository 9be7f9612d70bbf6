"""What a column looks like, judged by its name and a sample of its cells."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ltacore.reading.grid import DATE_LIKE
from ltacore.reading.labels import MOST_LABELS, known_order
from ltacore.reading.numbers import GAPS, is_among, is_empty
from ltacore.reading.tables import Table, fold

MEMBER_SEPARATORS = ("|", ";", "\n", ",", "+", "&", "/")  # the surest first

_ID_WORDS = {"id", "uuid", "rowname", "rownames", "rowid", "unnamed"}
_ID_NAMES = {"#", "index", "idx", "row", "no", "no.", "nr", "nr.", "ref", "key", "zip", "zip code", "postcode", "phone"}
_MEMBER_WORDS = {"member", "player", "constituent", "ingredient", "component", "species", "slot", "person", "lineup"}
_MARGIN_WORDS = {"ci", "sd", "sem", "std", "stdev", "stderr"}
_REMARK_WORDS = {"note", "comment", "remark", "description", "text", "address", "title"}


@dataclass(frozen=True, eq=False)
class Column:
    table: Table
    name: str
    decimal: str

    @cached_property
    def words(self) -> list[str]:
        """The words of the name, parted at signs and capitals."""
        return re.findall(r"[^\W\d_]+", fold(re.sub("(?<=[a-z])(?=[A-Z])", " ", self.name)))

    def mentions(self, words: set[str]) -> bool:
        return any(word in words or word.removesuffix("s") in words for word in self.words)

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
        return self.table.numbers(self.name, self.decimal, self.table.sample)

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
        odd = int((~is_among(rest, GAPS)).sum()) if len(rest) else 0
        return len(self.numbers) > odd * (3 if np.isin(self.numbers, (0, 1)).all() else 1)  # x and y may be names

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
    def is_text(self) -> bool:
        return bool(self.counts) and not self.is_numeric and not self.is_date

    @cached_property
    def is_id(self) -> bool:
        """Whether the name says so, or the cells count up row by row."""
        if self.is_numeric and (not self.is_whole or self.is_binary):
            return False
        if fold(self.name) in _ID_NAMES or _ID_WORDS & {*self.words[:1], *self.words[-1:]}:
            return True
        if not self.is_numeric or self.distinct < max(len(self.numbers), 3):
            return False
        if self.name == "column 1" and self.table.header_line:  # an index, which pandas writes without a name
            return True
        named = self.words[-1:] in (["no"], ["nr"], ["number"], ["code"]) or self.name.endswith("#")
        placed = self.numbers[0] in (0, 1) or self.name == self.table.names[0]
        return named or (placed and (np.diff(self.numbers) == 1).mean() > 0.8)

    @cached_property
    def names_members(self) -> bool:
        """Whether the name is "members", "player id" or the like, and not "member count"."""
        words = [word for word in self.words if word not in ("id", "ids", "name", "names", "list") and len(word) > 1]
        return bool(words) and bool({words[-1], words[-1].removesuffix("s")} & _MEMBER_WORDS) and "of" not in words

    @cached_property
    def is_remark(self) -> bool:
        return self.is_text and self.mentions(_REMARK_WORDS)

    @cached_property
    def labels(self) -> list[str]:
        """The distinct words of a column that could be a target, and nothing if they are too many."""
        if len(self.counts) > 5 * MOST_LABELS:
            return []
        cells = self.table.columns[self.name].unique()[: 100 * MOST_LABELS].to_pylist()  # a rare label counts too
        spellings = {fold(cell): cell for cell in reversed(cells) if fold(cell) not in set(GAPS) - {"none"}}
        return sorted(spellings.values(), key=fold) if len(spellings) <= MOST_LABELS else []

    @cached_property
    def is_scale(self) -> bool:
        return self.is_text and len(self.labels) > 1 and bool(known_order(self.labels))

    @cached_property
    def separator(self) -> str | None:
        """What parts the members, if the cells are lists: the surest of the marks that are common in them."""
        share = {mark: sum(n for cell, n in self.counts.items() if mark in cell) for mark in MEMBER_SEPARATORS}
        marks = [mark for mark in MEMBER_SEPARATORS if share[mark] > 0.15 * self.counts.total()]
        best = max(marks, key=lambda mark: (share[mark] * 2 > max(share.values()), -marks.index(mark)), default=None)
        return None if self.is_date else best

    def members(self, separator: str | None) -> Counter[str]:
        """In how many of the distinct cells each member occurs."""
        parts = (part for cell in self.counts for part in (cell.split(separator) if separator else [cell]))
        return Counter(filter(None, (part.strip(" \t\n[]'\"") for part in parts)))

    def is_margin_of(self, target: "Column | None") -> bool:
        """Whether it states the target's uncertainty, as "CI" does just after it, or "grade SD" anywhere."""
        own = [word for word in self.words if word not in _MARGIN_WORDS]
        if target is None or own == self.words:
            return False
        names = self.table.names
        return own == target.words or (not own and names.index(self.name) == names.index(target.name) + 1)

    def why_no_measure(self) -> str | None:
        if not self.counts:
            return "nearly empty" if self.is_rare else "empty"
        if self.is_id:
            return "an id"
        return "dates" if self.is_date else None if self.is_numeric else "text"
