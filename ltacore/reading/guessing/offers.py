"""Readings that are too doubtful to be guessed, and are offered to the user."""

from collections import Counter

from ltacore import limits
from ltacore.reading.cells import Table
from ltacore.reading.columns import Column, columns_of
from ltacore.reading.guessing.long import share_constant
from ltacore.reading.guessing.marks import in_one_wording, on_one_scale
from ltacore.reading.guessing.restated import restating
from ltacore.reading.guessing.target import replicates
from ltacore.reading.members import bag_codes
from ltacore.reading.numbers import NUMBER_LIKE
from ltacore.reading.vocabulary import PLACE_WORDS, RESULT_WORDS, SCORE_WORDS, any_of
from ltacore.roles import AMOUNT_LAYOUTS, Roles

_MOST_WEIGHED = 200  # unused columns that are looked at as context
_OF_THE_FINISH = SCORE_WORDS | RESULT_WORDS | PLACE_WORDS | any_of("time lap gap status prize")
_FEWEST_MARKS, _MOSTLY = 3, 0.8  # columns, and their share


def offered_context(table: Table, roles: Roles) -> list[str]:
    """The unused columns that could be context: numbers that vary, and codes or words that recur."""
    unused = columns_of(table, roles, roles.ignored[:_MOST_WEIGHED])
    varied = [column for column in unused if len(column.counts) > 1]
    apt = [column for column in varied if not column.is_remark and (column.recurs or not column.why_no_measure())]
    if roles.are_contests:
        return _context_of_sides(table, roles, apt)
    # Winners and losers have no target, and no advantage that a context could shift.
    if not roles.target or roles.layout == "predictions":
        return []
    target = Column.of(table, roles.targets[0], roles)
    varied = [column for column in varied if not (column.is_margin_of(target) or column.is_repeat_of(target))]
    names = [column.name for column in apt if column in varied]
    restated = restating(table, roles, varied) if names else set()
    names = [name for name in names if name not in restated]
    if roles.bag_id and names:
        codes = bag_codes(table.head, roles.bag_id)
        return [name for name in names if share_constant(table.head, codes, name) > 0.9]
    return names


def _context_of_sides(table: Table, roles: Roles, unused: list[Column]) -> list[str]:
    """Of columns such as faction 1, faction 2 and faction 3, the first stands for all."""
    unused = [c for c in unused if c.says({"grid", "start", "starting"}) or not c.says(_OF_THE_FINISH)]
    if roles.layout != "contest-long":
        stems = Counter(column.stem for column in unused if column.stem)
        return list({c.stem: c.name for c in unused[::-1] if stems[c.stem or ""] == len(roles.columns)}.values())[::-1]
    codes = bag_codes(table.head, roles.bag_id) if roles.bag_id else None
    return [c.name for c in unused if codes is None or share_constant(table.head, codes, c.name) < 0.9]


def offered_repeats(table: Table, roles: Roles) -> list[str]:
    """Columns such as rep1, rep2 and rep3, of which the target is one."""
    if not roles.target or roles.repeats or roles.family == "matches":
        return []
    return [column.name for column in replicates(columns_of(table, roles, table.names), roles.target)]


def offers_criteria(table: Table, roles: Roles, fewest: int = _FEWEST_MARKS) -> bool:
    """Whether the columns of a table that is read as measures, or as slots, are nearly all marks on one scale."""
    if roles.layout not in ("measures", "slots") or not fewest <= len(roles.columns) <= limits.CRITERIA:
        return False
    if roles.layout == "slots" and not roles.given_scores:
        return False
    # Beside the marks may stand a few categories, such as the judge.
    columns = columns_of(table, roles, roles.columns)
    numeric = [column for column in columns if column.is_numeric and not (column.is_binary or column.is_code)]
    worded = in_one_wording(columns)[0] if roles.layout == "measures" else []
    if len(worded) >= max(fewest, _MOSTLY * (len(worded) + len(numeric))):
        return True
    return len(on_one_scale(numeric)) >= max(fewest, _MOSTLY * len(numeric), len(roles.columns) / 2)


def target_labels(table: Table, roles: Roles) -> list[str]:
    """The distinct words of the target, for the user to order. Nothing if it holds numbers or free text."""
    columns = columns_of(table, roles, roles.targets)
    if not columns or columns[0].is_numeric or columns[0].is_time:
        return []
    return list({label.casefold(): label for column in columns for label in column.outcome_labels}.values())


def words_of(table: Table, roles: Roles, name: str) -> list[str]:
    """The distinct words of a measure, for the user to order. Nothing if it holds numbers or too many words."""
    column = Column.of(table, name, roles)
    return column.labels if column.is_text else []


def offers_scores(table: Table, roles: Roles) -> bool:
    """Whether the members are numbers, so that they could be taken as given scores."""
    if roles.family != "bags" or not roles.columns or roles.layout == "predictions":
        return False
    if roles.layout in AMOUNT_LAYOUTS:
        return all(map(NUMBER_LIKE.fullmatch, roles.columns))
    members: Counter[str] = Counter()
    for name in roles.columns:
        members += Column(table, name).members(roles.member_separator)
    members.pop(roles.empty_slot or "", None)
    return sum(count for member, count in members.items() if NUMBER_LIKE.fullmatch(member)) > 0.9 * members.total()
