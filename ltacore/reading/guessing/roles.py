"""Guessing the roles that the user has not given."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from ltacore import limits
from ltacore.errors import InputError
from ltacore.reading.cells import Table
from ltacore.reading.columns import Column
from ltacore.reading.guessing.across import further_separators, has_listed_amounts, member_separator, slot_amounts
from ltacore.reading.guessing.amounts import amount_kind
from ltacore.reading.guessing.contests import contest_roles, find_contests
from ltacore.reading.guessing.evidence import Evidence
from ltacore.reading.guessing.given import as_roles, checked_roles, implied_roles, says_matches
from ltacore.reading.guessing.layouts import find_layout
from ltacore.reading.guessing.marks import in_one_wording
from ltacore.reading.guessing.matches import find_matches
from ltacore.reading.guessing.offers import target_labels
from ltacore.reading.guessing.predictions import find_predictions
from ltacore.reading.guessing.target import guess_target, ranks_some_rows
from ltacore.reading.members import bag_codes
from ltacore.reading.slot_roles import are_named, slot_roles
from ltacore.reading.vocabulary import COUNT_WORDS, PLACE_WORDS, SHARE_WORDS
from ltacore.roles import CONTEST_LAYOUTS, Roles
from ltacore.words import GAPS, known_order

# Any other role that is given says that the table holds something else.
_BESIDE_PREDICTIONS = {"target", "columns", "ignored", "combine", "sample_weight", "group", "decimal", "missing"}
_BESIDE_PREDICTIONS |= {"gaps", "categories", "allow_drops", "lower_is_better"}
_ROLE_WORDS = {"role", "position", "pos", "course", "lane"}
_ONLY_IN = {"bag_id": "long", "amount": "long", "member_separator": "list", "empty_slot": "slots"}


def guess_roles(table: Table, *, family: str | None = None, **overrides: Any) -> Roles:
    """Keep each field of `Roles` that is given, and guess the rest around it.

    A field that is None is guessed, and "" says that no column has that role. `family` is "bags", "matches",
    "measures" or "criteria". Only a wrong option or an unknown column is refused: `build_dataset` checks the rest.
    """
    with table.naming_the_sheet():
        given = checked_roles(table, family, overrides)
    if "decimal" not in given:
        # Tabs, unlike semicolons, go with decimal points often enough to read 1.234 so, with a note.
        given["decimal"] = table.decimal or ("." if table.separator == "\t" and not _has_commas(table) else None)
    is_asked = given.get("layout") in CONTEST_LAYOUTS or any(map(given.get, ("standings", "finish")))
    if is_asked and family not in (None, "matches"):
        raise InputError(f"Contests belong to matches, and the table is read as {family}.")
    roles = _guess(table, None, {"decimal": given["decimal"]}) if is_asked else _guess(table, family, dict(given))
    if roles.layout == "predictions" and not is_asked:
        return roles
    is_settled = given.keys() & {"layout", "columns", "opponents"} or (
        "target" in given and not (given["target"] and family)
    )
    found = find_contests(table, roles) if is_asked or (not is_settled and family in (None, "matches")) else None
    return contest_roles(table, found, given) if found or is_asked else roles


def _guess(table: Table, family: str | None, given: dict[str, Any]) -> Roles:
    """As anything but contests."""
    stated = replace(Roles("measures", None, ()), **given)
    columns = {name: Column.of(table, name, stated) for name in table.names}
    are_matches = says_matches(given, family)
    is_open = not are_matches and family in (None, "bags") and given.keys() <= _BESIDE_PREDICTIONS
    if (is_open or given.get("layout") == "predictions") and (fields := find_predictions(columns, given)):
        roles = as_roles(fields)
        return replace(roles, header=tuple(columns), ignored=tuple(name for name in columns if name not in roles.used))
    if are_matches is not False and (fields := find_matches(columns, given, sure=not are_matches)):
        return _with_values(table, _of_matches(fields, columns), columns, given)
    columns = {name: column for name, column in columns.items() if name not in table.added}
    given |= implied_roles(given)
    stated = replace(stated, **given)
    if given.get("given_scores") or given.get("amount_kind"):
        family = "bags"
    if given.get("target") == "" and stated.by_column and family not in ("bags", "matches"):
        family = family or "measures"
        free = (each for name, each in columns.items() if name not in (*stated.used, *stated.ignored))
        given.setdefault("ranks", next((each.name for each in free if ranks_some_rows(each, 0.8)), ""))
        stated = replace(stated, ranks=given["ranks"])
    is_target_guessed = "target" not in given
    if is_target_guessed:
        taken = {*stated.used, *stated.ignored, *stated.as_category, *dict(stated.orders)}
        given["target"] = guess_target([column for name, column in columns.items() if name not in taken])
    layout, found = _find(_evidence(table, replace(stated, target=given["target"]), columns), given, family, columns)
    fields = {"layout": layout, **found, **given}
    if layout == "list" and fields["columns"] and "member_separator" not in given:
        fields["member_separator"] = member_separator(columns[fields["columns"][0]])
    held = [columns[name] for name in fields["columns"]]
    if layout == "list" and held and "listed_amounts" not in given and not stated.given_scores:
        fields["listed_amounts"] = has_listed_amounts(held[0], fields["member_separator"])
    if layout == "slots" and held and "amounts" not in given:
        taken = {given["target"], *stated.used, *stated.ignored}
        fields["amounts"] = slot_amounts(held, [column for name, column in columns.items() if name not in taken])
    if layout == "slots" and "empty_slot" not in given:
        fields["empty_slot"] = _guess_empty_slot([columns[name] for name in fields["columns"]])
    fields |= {role: None for role, only in _ONLY_IN.items() if only != layout}
    roles = _with_amounts(table, as_roles(fields), columns, is_guess="layout" not in given)
    # A target that was asked for is fitted, unless that would be refused for leaving out most rows.
    most = 0.8 if is_target_guessed else 0.0 if given.get("allow_drops") else 0.5
    if roles.by_column and not roles.repeats and ranks_some_rows(columns.get(roles.target or ""), most):
        return _guess(table, roles.family, given | {"target": "", "ranks": roles.target})
    return _with_values(table, roles, columns, given)


def _of_matches(fields: dict[str, Any], columns: dict[str, Column]) -> Roles:
    slots = [[columns[name] for name in fields.get(role, ())] for role in ("columns", "opponents")]
    if len(slots[0]) > 1 and slots[1]:
        fields = {"empty_slot": _guess_empty_slot(slots[0]) or _guess_empty_slot(slots[1])} | fields
    if fields["layout"] == "match-slots":
        fields["member_separator"] = None
    return as_roles(fields)


def _evidence(table: Table, stated: Roles, columns: dict[str, Column]) -> Evidence:
    target = columns.get(stated.target or "")
    # A group may also be the bags' id, and the chosen columns are weighed later.
    taken = {*replace(stated, group=None, columns=(), amounts=()).used, *stated.ignored}
    free = [column for name, column in columns.items() if name not in taken and not column.is_repeat_of(target)]
    return Evidence(table, free, target, stated)


def _find(around: Evidence, given: dict[str, Any], family: str | None, columns: dict[str, Column]) -> tuple[str, Any]:
    """The layout, with the user's choice of columns if there is one."""
    layout = given.get("layout")
    chosen = [columns[name] for name in given.get("columns", ())]
    if len(chosen) == 1 and layout in (None, "long") and family not in ("measures", "criteria"):
        found = find_layout(replace(around, member=chosen[0].name), layout, family)
        if found[0] == "long":
            return found
    free = chosen or [column for column in around.free if column.name != given.get("group")]
    if not chosen and given.get("group") and find_layout(around, layout, family)[1].get("bag_id") == given["group"]:
        free = around.free
    return find_layout(replace(around, free=free, chosen=bool(chosen)), layout, family)


def _with_amounts(table: Table, roles: Roles, columns: dict[str, Column], is_guess: bool) -> Roles:
    """Counts or shares. With one column a constituent, the layout says which."""
    kind: Any = roles.amount_kind
    if roles.layout in ("counts", "shares") and roles.columns:
        if not kind and is_guess and roles.layout == "counts":
            amounts = np.nan_to_num(np.column_stack([columns[name].values for name in roles.columns]))
            kind = amount_kind(amounts, amounts.sum(axis=1), counted=roles.given_scores)
        return replace(roles, layout=kind or roles.layout, amount_kind=None)
    if roles.amounts or (roles.listed_amounts and roles.columns):
        named = [columns[name] for name in roles.amounts or roles.columns]
        is_counted = named[0].says(COUNT_WORDS) or any(
            re.search(r"\d ?[x×] | [x×] ?\d", cell) for cell in named[0].counts
        )
        return replace(roles, amount_kind=kind or ("counts" if is_counted else "shares"))
    if not kind and roles.amount and roles.bag_id:
        column, amounts = columns[roles.amount], np.nan_to_num(table.numbers(roles.amount, roles.decimal or "."))
        totals = np.bincount(bag_codes(table, roles.bag_id) + 1, amounts)[1:]
        kind = "shares" if column.says(SHARE_WORDS) else amount_kind(amounts, totals, column.says(COUNT_WORDS))
    return replace(roles, amount_kind=kind if roles.amount else None)


def _with_values(table: Table, roles: Roles, columns: dict[str, Column], given: dict[str, Any]) -> Roles:
    """What the cells of the target, the measures and the context stand for, and which columns are left."""
    measures = roles.columns if roles.by_column else ()
    is_match = roles.family == "matches"  # where 3:10 is a score
    clocked = [roles.amount, *(roles.targets if roles.target_against else ())]
    timed = (*(filter(None, clocked) if is_match else roles.targets), *measures, *roles.context)
    times = tuple(name for name in timed if columns[name].is_time)
    as_category = given.get("as_category", tuple(name for name in roles.context if columns[name].is_code))
    scales = [name for name in measures if roles.categories and name not in as_category and columns[name].is_scale]
    orders = {name: known_order(columns[name].labels) for name in scales}
    if roles.family == "criteria":
        worded, order = in_one_wording([columns[name] for name in measures])
        orders = {column.name: order for column in worded if len(worded) == len(measures)}
    orders |= dict(roles.orders)
    roles = _with_roles(table, roles, columns, given)
    used, spent = set(roles.used), table.unfolded_from if set(table.added) & set(roles.columns) else ()
    return replace(
        roles,
        labels=roles.labels if roles.labels or is_match else known_order(target_labels(table, roles)),
        lower_is_better=given.get("lower_is_better", not is_match and _is_place(columns.get(roles.target or ""))),
        further_separators=given.get("further_separators", _further_separators(roles, columns, given)),
        units=tuple(({name: unit for name in roles.used if (unit := table.unit_of(name))} | dict(roles.units)).items()),
        header=tuple(table.names),
        column_separator=table.separator or None,
        times=given.get("times", times),
        as_category=as_category,
        orders=tuple(orders.items()),
        ignored=tuple(name for name in columns if name not in {*used, *roles.side_names, *spent}),
    )


def _further_separators(roles: Roles, columns: dict[str, Column], given: dict[str, Any]) -> tuple[str, ...]:
    if not roles.member_separator or "member_separator" in given or roles.given_scores or roles.listed_amounts:
        return ()
    return further_separators([columns[name] for name in (*roles.columns, *roles.opponents)], roles.member_separator)


def _is_place(target: Column | None) -> bool:
    return target is not None and target.says(PLACE_WORDS) and target.is_whole and bool(target.numbers.min() >= 1)


def _with_roles(table: Table, roles: Roles, columns: dict[str, Column], given: dict[str, Any]) -> Roles:
    """Members have roles where their slots are named, or where a column's name says so."""
    is_long, has_slots = roles.layout in ("long", "match-long"), roles.layout in ("slots", "match-slots")
    if given.get("role") and not is_long:
        raise InputError("A column of roles needs one row a member. With slots, their names can be the roles.")
    role = (given.get("role") or None) if is_long else None
    if is_long and "role" not in given and not roles.given_scores:
        free = (column for name, column in columns.items() if name not in (*roles.used, *given.get("ignored", ())))
        role = next(
            (c.name for c in free if c.says(_ROLE_WORDS) and c.is_text and 1 < len(c.counts) <= limits.ROLES), None
        )
    first, second = (set(slot_roles(slots, of_side=True)) for slots in (roles.columns, roles.opponents))
    named = has_slots and are_named(roles.columns) and (not second or first == second) and len(first) <= limits.ROLES
    return replace(roles, role=role, slot_roles=has_slots and not roles.given_scores and given.get("slot_roles", named))


def _has_commas(table: Table) -> bool:
    columns = (Column(table, name) for name in table.names)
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
