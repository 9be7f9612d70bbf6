"""How a table of new matches is read for a fitted model."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ltacore.reading.cells import Table
from ltacore.reading.columns import Column
from ltacore.reading.dates import shows_day_first
from ltacore.reading.guessing.matching import in_trained_spelling
from ltacore.reading.guessing.roles import guess_roles
from ltacore.reading.matches import check_sides
from ltacore.roles import Roles
from ltacore.words import fold

_OF_SIDES = {"layout", "columns", "opponents", "side", "bag_id"}


def match_roles(
    trained: Roles | None,
    known: set[Any],
    table: Table,
    decimal: str | None,
    overrides: dict[str, Any],
    context: Iterable[str],
) -> tuple[Table, Roles]:
    """The roles for new matches: those of the training table where its columns are here, and otherwise a guess.

    The table comes back in the model's spelling.
    """
    trained = trained or Roles("match-lists", None, ())
    aside = list(table.find_all((*trained.targets, *context)))
    given: dict[str, Any] = {"family": "matches", "decimal": decimal, "target": "", "ignored": aside}
    given |= {"time": table.find(trained.time)} if trained.time or not trained.columns else {"time": ""}
    guess = guess_roles(table, **given | overrides)
    if not overrides.keys() & _OF_SIDES and (same := _as_trained(table, trained, guess)):
        guess = guess_roles(table, **given | same | overrides)
    elif trained.sides and list(map(fold, guess.sides)) == list(map(fold, trained.sides[::-1])):
        guess = _turned(guess) if not overrides.keys() & {"opponents", "sides"} else guess
    check_sides(table, guess)
    if guess.time and "day_first" not in overrides and shows_day_first(Column(table, guess.time)) is None:
        guess = replace(guess, day_first=trained.day_first)
    guess = replace(guess, byes=(*trained.byes, *guess.byes))
    return in_trained_spelling(table, guess, trained, known, overrides)


def _as_trained(table: Table, trained: Roles, guess: Roles) -> dict[str, Any]:
    """The training table's columns, with any further slots or members beside them."""
    first, second = (list(table.find_all(names)) for names in (trained.columns, trained.opponents))
    if not first:
        return {}
    if trained.layout == "match-long":
        keys = {role: table.find(getattr(trained, role)) or "" for role in ("bag_id", "side", "amount")}
        return keys | {"columns": first, "sides": trained.sides} if keys["bag_id"] and keys["side"] else {}
    if trained.layout == "signs":
        known = set(map(fold, (*trained.ignored, *trained.used)))
        new = (Column(table, name) for name in table.names if fold(name) not in known)
        first += [c.name for c in new if c.is_numeric and not c.is_id and abs(c.numbers).max() <= 1]
        return {"layout": "signs", "columns": first, "amount_kind": trained.amount_kind, "sides": trained.sides}
    if not second:
        return {}
    for ours, theirs in ((guess.columns, guess.opponents), (guess.opponents, guess.columns)):
        if set(first) <= set(ours) and set(second) <= set(theirs):
            return {"columns": ours, "opponents": theirs}
    return {"columns": first, "opponents": second}


def _turned(roles: Roles) -> Roles:
    swapped: dict[str, Any] = {"columns": roles.opponents, "opponents": roles.columns} if roles.opponents else {}
    return replace(roles, sides=roles.sides[::-1], **swapped)
