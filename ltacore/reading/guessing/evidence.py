"""What the finders of layouts go by, and what they return."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ltacore.reading.cells import Table
from ltacore.reading.columns import Column
from ltacore.roles import Roles

Found = dict[str, Any] | None  # fields of `Roles`


@dataclass(frozen=True, eq=False)
class Evidence:
    """The columns that have no role yet, and what the user has settled."""

    table: Table
    free: list[Column]
    target: Column | None
    stated: Roles
    member: str | None = None  # the column of members, if the layout is long
    chosen: bool = False  # whether `free` is the user's own choice of columns

    @cached_property
    def marked(self) -> set[str]:
        """The columns that the user has made categories, ordered words or times."""
        return {*self.stated.as_category, *dict(self.stated.orders), *self.stated.times}

    @cached_property
    def measures(self) -> list[Column]:
        return [column for column in self.free if column.is_numeric and (self.chosen or not column.why_no_measure())]

    @cached_property
    def worded(self) -> list[Column]:
        """The columns that would be measures by their levels."""
        return [c for c in self.free if c.name in self.marked or (self.stated.categories and c.is_category)]

    @cached_property
    def amounts(self) -> list[Column]:
        """The columns of numbers, and those of constituents too rare to show in the sample."""
        numeric = set(self.measures)
        return [column for column in self.free if column in numeric or column.is_rare]


def taking(columns: list[Column]) -> Found:
    return {"columns": tuple(column.name for column in columns)} if columns else None
