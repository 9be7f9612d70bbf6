"""What each column of a table is for."""

from dataclasses import dataclass
from typing import Literal

Layout = Literal[
    "list", "long", "slots", "indicators", "counts", "shares", "predictions", "measures", "criteria",
    "match-lists", "match-slots", "winners", "match-long", "signs",
    "contest-long", "contest-slots", "contest-places", "contest-members", "contest-list",
]  # fmt: skip
LAYOUTS: dict[Layout, str] = {
    "list": "a list in one cell",
    "long": "one row a member",
    "slots": "one column a slot",
    "indicators": "one 0/1 column a constituent",
    "counts": "one column of counts a constituent",
    "shares": "one column of shares a constituent",
    "predictions": "one column of predictions a model",
    "measures": "one column a measure",
    "criteria": "one column of marks a criterion",
}
MATCH_LAYOUTS: dict[Layout, str] = {
    "match-lists": "a list for each side",
    "match-slots": "slots for each side",
    "winners": "winners and losers",
    "match-long": "one row a player",
    "signs": "one ±1 column a member",
}
CONTEST_LAYOUTS: dict[Layout, str] = {
    "contest-long": "one row a side",
    "contest-slots": "one column a side",
    "contest-places": "one column a place",
    "contest-members": "one column of results a member",
    "contest-list": "all sides in one cell",
}
ALL_LAYOUTS = LAYOUTS | MATCH_LAYOUTS | CONTEST_LAYOUTS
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
    group: str | None = None  # rows of one group share an effect, and stay in one fold
    member_separator: str | None = None  # in the list layout; "" if each cell is one member
    empty_slot: str | None = None  # a word such as NA that stands in the slots that are not used
    decimal: Literal[".", ","] | None = "."  # None if the file leaves it open
    labels: tuple[str, ...] = ()  # of a target in words, from lowest to highest
    given_scores: bool = False  # whether the members are scores, not names
    ignored: tuple[str, ...] = ()  # the columns with no role; in a new table they are no members either
    amount_kind: Literal["counts", "shares"] | None = None  # in the long layout; None takes whole numbers as counts
    context: tuple[str, ...] = ()
    repeats: tuple[str, ...] = ()  # replicate columns of the target, which is one of them
    times: tuple[str, ...] = ()  # the columns that hold times such as 7:44.2
    gaps: bool = False  # whether a row that lacks a measure is used
    categories: bool = False  # whether columns of words are measures
    as_category: tuple[str, ...] = ()  # columns of codes, or of words whose order should not count
    orders: tuple[tuple[str, tuple[str, ...]], ...] = ()  # measures in ordered words, each from lowest to highest
    missing: tuple[tuple[str, str], ...] = ()  # a column, or "" for all, and a code that stands for a gap in it
    drop_wild: bool = False  # whether the rows with wild cells are left out
    allow_drops: bool = False  # whether most rows may be left out
    role: str | None = None  # with one row a member: the column of its role, such as goalkeeper
    slot_roles: bool = False  # whether the slots' names are roles
    # In matches, `columns` hold the first side, or all members. `bag_id` names the match, and `amount` the minutes.
    opponents: tuple[str, ...] = ()  # the columns that hold the second side
    side: str | None = None  # with one row a player
    sides: tuple[str, ...] = ()  # what the first and the second side are called, such as home and away
    side_names: tuple[str, ...] = ()  # the columns of the sides' names, if the target names the winner
    target_against: str | None = None  # the second side's score, where the target is the first side's
    result: Literal["wins", "margin", "counts"] | None = None  # 1, 0.5 and 0; margins; or each side's number of wins
    time: str | None = None  # dates, or numbers that give the order
    day_first: bool | None = None  # in dates such as 03/04/2024
    sets: tuple[str, ...] = ()  # scores of which the margin counts the wins: both sides' in turn, or a 6-2 in each
    periods: tuple[str, ...] = ()  # the same for scores that add up
    drawn: str | None = None  # a column that ticks the draws, or counts them
    byes: tuple[str, ...] = ()  # names that stand for no opponent
    mirrored: bool = False  # whether each match is listed twice, once from each side
    further_separators: tuple[str, ...] = ()  # beside `member_separator`, as in "Ana, Bo and Cy"
    units: tuple[tuple[str, str], ...] = ()  # a column, and what follows its numbers, such as kg
    lower_is_better: bool = False
    same: tuple[tuple[str, str], ...] = ()  # a name as it was typed, and the member that it means
    amounts: tuple[str, ...] = ()  # in the slots layout: each slot's column of amounts
    listed_amounts: bool = False  # in the list layout: whether members come with amounts, as in "resin 30%"
    # In contests, `columns` hold the sides, `bag_id` names the contest, and `result` is "wins" to use only the order.
    standings: tuple[str, ...] = ()  # the columns of places or points, one for each of `columns`; or the winner's
    finish: Literal["order", "places", "points", "winner"] | None = None  # "order" is that in which the sides stand
    header: tuple[str, ...] = ()  # all of the table's columns, and what parts them, for a sheet in its layout
    column_separator: str | None = None
    ranks: str | None = None  # without a target: a column that ranks some of the rows, from 1 for the best
    combine: Literal["vote", "mean"] | None = None  # how an ensemble joins its members' predictions

    @property
    def of_model(self) -> "Roles":
        """What a model remembers. One of predictions was fitted to ensembles, and takes new ones as lists."""
        if self.layout != "predictions":
            return self
        metric = "RMSE" if self.combine == "mean" else "accuracy"
        return Roles("list", metric, ("members",), member_separator="|", lower_is_better=self.lower_is_better)

    @property
    def targets(self) -> tuple[str, ...]:
        """The columns that hold outcomes."""
        stated = self.standings or self.repeats or self.sets or self.periods or (self.target, self.target_against)
        return tuple(filter(None, (*stated, self.drawn)))

    @property
    def used(self) -> tuple[str, ...]:
        """All columns that have a role."""
        single = filter(
            None,
            (self.bag_id, self.amount, self.role, self.sample_weight, self.group, self.side, self.time, self.ranks),
        )
        return (*self.targets, *self.columns, *self.amounts, *self.opponents, *self.context, *single)

    def missing_in(self, name: str) -> tuple[str, ...]:
        """The codes for a gap in one column, in lower case. A target's 0 is one only if it was named for it."""
        spared = ("", "0") if name in self.targets else None
        return tuple(pair[1].lower() for pair in self.missing if pair[0] in ("", name) and pair != spared)

    @property
    def family(self) -> Literal["bags", "measures", "criteria", "matches"]:
        if self.layout == "measures" or self.layout == "criteria":
            return self.layout
        return "matches" if self.layout in MATCH_LAYOUTS or self.are_contests else "bags"

    @property
    def are_contests(self) -> bool:
        """Whether any number of sides may meet."""
        return self.layout in CONTEST_LAYOUTS

    @property
    def by_column(self) -> bool:
        """Whether each of `columns` is a variable of its own, as measures and criteria are."""
        return self.family in ("measures", "criteria")

    @property
    def judged(self) -> bool:
        """Whether there is no outcome, so that the score comes from preferences."""
        return self.by_column and not self.target

    @property
    def winners_first(self) -> bool:
        """Whether the first side of a match is whichever won, so that it can have no advantage."""
        is_ticked = self.layout == "signs" and [side[:1].lower() for side in self.sides] == ["w", "l"]
        return self.layout == "winners" or ((self.layout == "match-long" or is_ticked) and not self.target)
