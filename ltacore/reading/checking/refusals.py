"""The ways out of a refusal."""

from collections.abc import Iterator

from ltacore.errors import InputError, MostRowsLeftOut, quote
from ltacore.reading.cells import Table
from ltacore.reading.checking.asking import Keywords, Question, tried
from ltacore.reading.checking.outcome import as_target, likely_order
from ltacore.reading.checking.sides import results_by_data
from ltacore.reading.columns import Column
from ltacore.reading.guessing.offers import target_labels
from ltacore.reading.guessing.target import outcome_likeness
from ltacore.roles import Roles

_MOST_TARGETS = 4


def ways_out(table: Table, roles: Roles, given: Keywords, error: InputError) -> Iterator[Question]:
    """The likeliest question first."""
    if roles.decimal is None and "decimal mark" in str(error):
        yield Question("Which is the decimal mark?", {
            "A point: 1.234 is a little over 1, and 1,234 is over a thousand": {"decimal": "."},
            "A comma: 1,234 is a little over 1, and 1.234 is over a thousand": {"decimal": ","},
        })  # fmt: skip
    if roles.are_contests:
        yield Question("Go on without those rows?", [{"allow_drops": True}] * isinstance(error, MostRowsLeftOut))
        return
    labels = [] if roles.labels else target_labels(table, roles)
    if not given.keys() & {"labels", "layout"} and given.get("family") in (None, "matches"):
        yield Question("Who won?", results_by_data(table, roles.decimal or "."))
    if len(labels) == 2 and roles.family == "matches":
        orders = [{"family": "matches", "target": roles.target, "labels": order} for order in (labels, labels[::-1])]
        yield Question(f"What does {quote(roles.target)} say?", orders)
    elif roles.target and len(labels) > 1 and roles.family != "matches":
        order = likely_order(Column.of(table, roles.target, roles))
        answers: dict[str, Keywords] = {" < ".join(map(quote, each)): {"labels": each} for each in (order, order[::-1])}
        for keywords in [each for each in _other_targets(table, roles, given) if tried(table, given | each)][:2]:
            answers.setdefault(f"In none: the outcome is {quote(keywords['target'])}", keywords)
        yield Question(f"In which order do the labels of {quote(roles.target)} run, from worst to best?", answers)
    readings: list[Keywords] = [{"allow_drops": True}] if isinstance(error, MostRowsLeftOut) else []
    if not given.keys() & {"layout", "columns"}:
        readings += [{"family": family} for family in ("matches", "bags", "measures") if family != roles.family]
    yield Question("Is one of these what the table means?", [*readings, *_other_targets(table, roles, given)])


def _other_targets(table: Table, roles: Roles, given: Keywords) -> list[Keywords]:
    if "target" in given:
        return []
    held = {roles.target, *((*roles.columns, *roles.opponents) if roles.opponents else ())}
    columns = [Column.of(table, name, roles) for name in table.names[::-1][:50] if name not in held]
    usable = [c for c in columns if not c.why_no_measure() or c.is_time or (c.labels and c.recurs)]
    usable = [column for column in usable if len(column.counts) > 1 and not column.is_remark]
    usable.sort(key=outcome_likeness, reverse=True)
    return [answer for column in usable[:_MOST_TARGETS] for answer in as_target(column)]
