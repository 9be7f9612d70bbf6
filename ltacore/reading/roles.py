"""What each column of a table is for."""

from dataclasses import dataclass
from typing import Literal

Layout = Literal["list", "long", "slots", "indicators", "counts", "shares", "measures"]
LAYOUTS: dict[Layout, str] = {
    "list": "a list in one cell",
    "long": "one row a member",
    "slots": "one column a slot",
    "indicators": "one 0/1 column a constituent",
    "counts": "one column of counts a constituent",
    "shares": "one column of shares a constituent",
    "measures": "one column a measure",
}
AMOUNT_LAYOUTS = ("indicators", "counts", "shares")


@dataclass(frozen=True)
class Roles:
    """How a table becomes data. Model files hold it, so a new field needs a default."""

    layout: Layout
    target: str | None
    columns: tuple[str, ...]  # the measures, or the columns that hold the members
    bag_id: str | None = None  # in the long layout
    amount: str | None = None  # in the long layout
    sample_weight: str | None = None
    group: str | None = None  # rows of one group stay in one fold
    member_separator: str | None = None  # in the list layout
    empty_slot: str | None = None  # a word such as NA that stands in the slots that are not used
    decimal: Literal[".", ","] | None = "."  # None if the file leaves it open
    labels: tuple[str, ...] = ()  # of a target in words, from lowest to highest
    given_scores: bool = False  # whether the members are scores, not names
    ignored: tuple[str, ...] = ()  # the columns with no role; in a new table they are no members either

    @property
    def family(self) -> Literal["bags", "measures"]:
        return "measures" if self.layout == "measures" else "bags"
