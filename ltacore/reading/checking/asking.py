"""What a check sees of a reading, and how its question becomes a doubt whose answers are the user's own row."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ltacore.errors import Doubt, InputError
from ltacore.reading.associations import share_explained, spread_over
from ltacore.reading.cells import Table
from ltacore.reading.columns import Column
from ltacore.reading.dataset import Dataset, build_dataset
from ltacore.reading.guessing.roles import guess_roles
from ltacore.reading.read_back import row_in_words
from ltacore.roles import Roles

Keywords = dict[str, Any]  # of `read_data`

FEWEST = 20  # rows from which the numbers count as evidence
_MOST_COLUMNS = 200
_MOST_ANSWERS = 5
_ROWS_TRIED = 30  # in search of one on which the readings differ


class Question(NamedTuple):
    """`answers` start with the keywords that keep the present reading, if there is one.

    As a list, each is tried on the table and worded as the row that it gives. As a mapping, they have their words.
    """

    text: str
    answers: list[Keywords] | dict[str, Keywords]
    sure: Keywords | None = None  # the answer, if the data leave no doubt of it


@dataclass(frozen=True, eq=False)
class Reading:
    """A dataset, what the user has settled about it, and a sample of its entries."""

    dataset: Dataset
    given: Keywords

    @property
    def table(self) -> Table:
        return self.dataset.table

    @property
    def roles(self) -> Roles:
        return self.dataset.roles

    def settles(self, *keywords: str) -> bool:
        return bool(self.given.keys() & set(keywords))

    @cached_property
    def entries(self) -> np.ndarray:
        return spread_over(len(self.dataset.y))

    @cached_property
    def rows(self) -> np.ndarray:
        """The table's row behind each of `entries`."""
        return self.dataset.rows[self.entries]

    @property
    def y(self) -> np.ndarray:
        return self.dataset.y[self.entries]

    @cached_property
    def fit(self) -> float:
        return share_explained(self.dataset.X, self.dataset.y)

    def column(self, name: str) -> Column:
        return Column.of(self.table, name, self.roles)

    @cached_property
    def unused(self) -> list[Column]:
        """The columns that have no role, and that the user has not excluded."""
        excluded = self.given.get("ignored", ())
        excluded = set(map(self.table.find, [excluded] if isinstance(excluded, str) else excluded))
        return [self.column(name) for name in self.roles.ignored[:_MOST_COLUMNS] if name not in excluded]

    @property
    def is_wide(self) -> bool:
        """Whether it has more columns than are worth another reading. Only members come in such numbers."""
        return len(self.table.names) > 2 * _MOST_COLUMNS

    def tried(self, keywords: Keywords) -> Dataset | None:
        return tried(self.table, self.given | keywords)


def tried(table: Table, keywords: Keywords) -> Dataset | None:
    """The table's first rows as these keywords read them, or None if they cannot be read so."""
    try:
        return build_dataset(table.head, guess_roles(table.head, **keywords))
    except InputError:
        return None


def as_doubts(
    questions: Iterable[Question], table: Table, given: Keywords, present: Dataset | None = None
) -> list[Doubt]:
    """The questions that leave a choice. After a refusal there is no `present` reading, and one way out is a choice."""
    doubts = []
    for text, answers, _ in questions:
        worded = answers if isinstance(answers, dict) else _worded(answers, table, given, present)
        if len(worded) > (present is not None):
            doubts.append(Doubt(text, worded))
    return doubts


def _worded(answers: list[Keywords], table: Table, given: Keywords, present: Dataset | None) -> dict[str, Keywords]:
    """Each reading that stands, as the same row in words. That row is the first to tell most of them apart."""
    datasets: list[Dataset | None] = [present] if present else []
    if present and present.kind == "matches":  # which the sides' names alone may not show
        answers = [{"family": "matches"} | keywords for keywords in answers]
    datasets += [tried(table, given | keywords) for keywords in answers[len(datasets) :]]
    standing = [(dataset, keywords) for dataset, keywords in zip(datasets, answers, strict=True) if dataset]
    if not standing:
        return {}
    shared = set.intersection(*(set(dataset.rows[: len(table.head)].tolist()) for dataset, _ in standing))

    def on_row(row: int) -> dict[str, Keywords]:
        worded: dict[str, Keywords] = {}
        for dataset, keywords in standing[:_MOST_ANSWERS]:
            worded.setdefault(row_in_words(dataset, int(np.argmax(dataset.rows >= row))), keywords)
        return worded

    return max(map(on_row, sorted(shared)[:_ROWS_TRIED] or [0]), key=len)
