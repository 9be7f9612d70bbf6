"""Guessing the roles that the user has not given."""

from collections import Counter
from dataclasses import fields, replace
from typing import Any

import numpy as np

from ltacore.errors import InputError, listing, quote
from ltacore.reading.columns import Column
from ltacore.reading.grid import NUMBER_LIKE
from ltacore.reading.guessing.across import member_separator
from ltacore.reading.guessing.evidence import Evidence
from ltacore.reading.guessing.layouts import find_layout
from ltacore.reading.labels import known_order
from ltacore.reading.numbers import GAPS
from ltacore.reading.roles import AMOUNT_LAYOUTS, LAYOUTS, Roles
from ltacore.reading.tables import Table, fold

_COLUMN_ROLES = ("target", "bag_id", "amount", "sample_weight", "group")
_ONLY_IN = {"bag_id": "long", "amount": "long", "member_separator": "list", "empty_slot": "slots"}
_TARGET_WORDS = ({"target", "outcome"}, {"result", "label", "decision", "overall", "final", "mos", "grade"})
_LIKELY_NAMES = {"rating", "score", "response"}


def guess_roles(table: Table, *, family: str | None = None, **overrides: Any) -> Roles:
    """Keep each field of `Roles` that is given, and guess the rest around it.

    A field that is None is guessed, and "" says that no column has that role. `family` is "bags" or "measures".
    Only a wrong option or an unknown column is refused: whether the roles can be used is left to `build_dataset`.
    """
    given = _checked(table, family, {name: value for name, value in overrides.items() if value is not None})
    if "decimal" not in given:
        # Tabs, unlike semicolons, go with decimal points often enough to read 1.234 so, with a note.
        given["decimal"] = table.decimal or ("." if table.separator == "\t" and not _has_commas(table) else None)
    if given.get("bag_id") or given.get("amount"):
        given.setdefault("layout", "long")
    if given.get("given_scores") or given.get("member_separator"):
        family = "bags"
    columns = {name: Column(table, name, given["decimal"] or ".") for name in table.names}
    taken = {*map(given.get, _COLUMN_ROLES), *given.get("ignored", ())}
    if "target" not in given:
        taken |= set(given.get("columns", ()))
        given["target"] = _guess_target([column for name, column in columns.items() if name not in taken])
    target = columns.get(given["target"] or "")
    # A group may also be the bags' id.
    taken = {*map(given.get, ("target", "bag_id", "amount", "sample_weight")), *given.get("ignored", ())}
    free = [column for name, column in columns.items() if name not in taken]
    around = Evidence(table, free, target, given.get("bag_id"), given_scores=given.get("given_scores", False))
    layout, found = _find(around, given, family, columns)
    roles: dict[str, Any] = {"layout": layout, **found, **given}
    if layout == "list" and roles["columns"] and not given.get("member_separator"):
        roles["member_separator"] = member_separator(columns[roles["columns"][0]])
    if layout == "slots" and "empty_slot" not in given:
        roles["empty_slot"] = _guess_empty_slot([columns[name] for name in roles["columns"]])
    if target is not None and not roles.get("labels"):
        roles["labels"] = known_order(_labels(target))
    roles = {
        role: None if value == "" or _ONLY_IN.get(role, layout) != layout else value for role, value in roles.items()
    }
    used = {*roles["columns"], *map(roles.get, _COLUMN_ROLES)}
    roles["ignored"] = tuple(name for name in columns if name not in used)
    return Roles(**roles)


def target_labels(table: Table, roles: Roles) -> list[str]:
    """The distinct words of the target, for the user to order. Nothing if it holds numbers or free text."""
    return _labels(Column(table, roles.target, roles.decimal or ".")) if roles.target else []


def offers_scores(table: Table, roles: Roles) -> bool:
    """Whether the members are numbers, so that they could be taken as given scores."""
    if roles.family == "measures" or not roles.columns:
        return False
    if roles.layout in AMOUNT_LAYOUTS:
        return all(map(NUMBER_LIKE.fullmatch, roles.columns))
    members: Counter[str] = Counter()
    for name in roles.columns:
        members += Column(table, name, ".").members(roles.member_separator)
    members.pop(roles.empty_slot or "", None)
    return sum(count for member, count in members.items() if NUMBER_LIKE.fullmatch(member)) > 0.9 * members.total()


def _checked(table: Table, family: str | None, given: dict[str, Any]) -> dict[str, Any]:
    if unknown := given.keys() - {field.name for field in fields(Roles)}:
        raise InputError(f"There is no option named {listing(sorted(unknown))}.")
    for name, value, allowed in (
        ("family", family, ("bags", "measures")),
        ("layout", given.get("layout"), LAYOUTS),
        ("decimal mark", given.get("decimal"), (".", ",")),
    ):
        if value is not None and value not in allowed:
            raise InputError(f"The {name} must be one of {listing(allowed, 7)}, not {quote(value)}.")
    for role in _COLUMN_ROLES:
        if given.get(role):
            given[role] = table.require(given[role])
    for role in given.keys() & {"columns", "ignored", "labels"}:
        names = [given[role]] if isinstance(given[role], str) else given[role]
        given[role] = tuple(names if role == "labels" else dict.fromkeys(map(table.require, names)))
    return given


def _find(around: Evidence, given: dict[str, Any], family: str | None, columns: dict[str, Column]) -> tuple[str, Any]:
    """The layout, with the user's choice of columns if there is one."""
    layout = given.get("layout")
    chosen = [columns[name] for name in given.get("columns", ())]
    if len(chosen) == 1 and layout in (None, "long") and family != "measures":
        found = find_layout(replace(around, member=chosen[0].name), layout, family)
        if found[0] == "long":
            return found
    free = chosen or [column for column in around.free if column.name != given.get("group")]
    if not chosen and given.get("group") and find_layout(around, layout, family)[1].get("bag_id") == given["group"]:
        free = around.free
    return find_layout(replace(around, free=free, chosen=bool(chosen)), layout, family)


def _guess_target(columns: list[Column]) -> str | None:
    """The column that is named like a target; or else the odd one out, at either end of the table."""
    usable = [column for column in columns if not column.why_no_measure() or column.is_scale]
    usable = [column for column in usable if not _counts_up(column)] or usable
    worded = [column for column in columns if column.is_text and len(column.labels) > 1 and not column.separator]
    for words in _TARGET_WORDS:
        named = [column for column in usable + worded if column.mentions(words) and column.stem is None]
        # One that cannot be used is still the target, so that the message says what is wrong with it.
        named = named or [column for column in columns if fold(column.name) in words - {"label"}]
        if named:
            return max(reversed(named), key=lambda column: len(column.words) == 1).name
    likely = [column for column in usable if fold(column.name) in _LIKELY_NAMES]
    if len(likely) == 1:
        return likely[0].name
    stems = Counter(column.stem for column in usable)
    odd = [column for column in usable if column.stem is None or stems[column.stem] == 1] or usable
    if sum(column.is_binary for column in odd) > max(1, len(odd) / 2):
        odd = [column for column in odd if not column.is_binary] or odd
    if not odd:
        return worded[-1].name if worded and len(columns) > 1 else None
    # Where text follows, a last column of few values is more likely a code than the outcome.
    is_code = odd[-1] is not columns[-1] and 2 < odd[-1].distinct <= 4 < odd[0].distinct
    return odd[0 if is_code else -1].name


def _counts_up(column: Column) -> bool:
    """Whether it looks like the numbers of bags, each on a few rows."""
    return column.distinct > 10 and np.isin(np.diff(column.numbers), (0, 1)).mean() > 0.95


def _labels(target: Column) -> list[str]:
    return [] if target.is_numeric else target.labels


def _has_commas(table: Table) -> bool:
    columns = (Column(table, name, ".") for name in table.names)
    return any(column.is_numeric and any("," in cell for cell in column.counts) for column in columns)


def _guess_empty_slot(slots: list[Column]) -> str | None:
    """A word like NA fills unused slots if no slot is empty, and it only ever stands after the members."""
    rows = list(zip(*(slot.cells for slot in slots), strict=True))
    if not rows or sum("" in row for row in rows) > len(rows) / 20:
        return None
    for word in sorted({row[-1] for row in rows if row[-1] and row[-1].lower() in (*GAPS, "0")}):
        if all(row[0] != word and set(row[row.index(word) :]) == {word} for row in rows if word in row):
            return word if word != "0" or any(row[-2:] == (word, word) for row in rows) else None
    return None
