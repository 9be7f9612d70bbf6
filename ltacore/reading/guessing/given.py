"""The roles that the user gives, checked and in the form that `Roles` holds."""

from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Any

from ltacore.errors import InputError, listing, quote
from ltacore.reading.cells import Table
from ltacore.roles import ALL_LAYOUTS, LAYOUTS, MATCH_LAYOUTS, Roles
from ltacore.words import fold

_ONE_COLUMN = (
    "target",
    "bag_id",
    "amount",
    "role",
    "sample_weight",
    "group",
    "side",
    "target_against",
    "time",
    "drawn",
    "ranks",
)
_SEVERAL_COLUMNS: tuple[str, ...] = (
    "columns",
    "ignored",
    "context",
    "repeats",
    "as_category",
    "times",
    "opponents",
    "side_names",
)
_SEVERAL_COLUMNS += ("sets", "periods", "amounts", "standings")
_ONLY_IN_MATCHES = (
    "opponents",
    "side",
    "sides",
    "target_against",
    "result",
    "time",
    "sets",
    "periods",
    "drawn",
    "byes",
)


def checked_roles(table: Table, family: str | None, overrides: dict[str, Any]) -> dict[str, Any]:
    """The given fields of `Roles` in the table's own spelling."""
    given = {name: value for name, value in overrides.items() if value is not None}
    if unknown := given.keys() - {field.name for field in fields(Roles)}:
        raise InputError(f"There is no option named {listing(sorted(unknown))}.")
    for name, value, allowed in (
        ("family", family, ("bags", "measures", "criteria", "matches")),
        ("result", given.get("result"), ("wins", "margin", "counts")),
        ("finish", given.get("finish"), ("order", "places", "points", "winner")),
        ("layout", given.get("layout"), ALL_LAYOUTS),
        ("way to combine predictions", given.get("combine"), ("vote", "mean")),
        ("decimal mark", given.get("decimal"), (".", ",")),
        ("kind of amounts", given.get("amount_kind"), ("counts", "shares")),
    ):
        if value is not None and value not in allowed:
            raise InputError(f"The {name} must be one of {listing(allowed, len(allowed))}, not {quote(value)}.")
    if fold(str(given.get("target", ""))) == "none" and not table.find("none"):
        given["target"] = ""
    if given.get("ranks") and given.setdefault("target", ""):
        raise InputError("A column of ranks stands in for the target, so there cannot be both.")
    for role in _ONE_COLUMN:
        if given.get(role):
            given[role] = table.require(given[role])
    for role in given.keys() & _SEVERAL_COLUMNS:
        given[role] = tuple(dict.fromkeys(map(table.require, _texts(given[role]))))
    for role in given.keys() & {
        "given_scores",
        "gaps",
        "categories",
        "drop_wild",
        "allow_drops",
        "day_first",
        "slot_roles",
        "lower_is_better",
        "listed_amounts",
        "mirrored",
    }:
        given[role] = bool(given[role])
    for role in given.keys() & {"labels", "sides", "byes", "header", "further_separators"}:
        given[role] = _texts(given[role])
    if given.get("sides") and len(set(map(fold, given["sides"]))) * len(given["sides"]) != 4:
        raise InputError(f"A match has two sides with different names, not {listing(given['sides'])}.")
    if "missing" in given:
        given["missing"] = _missing(table, given["missing"])
    if "same" in given:
        given["same"] = _same(given["same"])
    if "units" in given:
        given["units"] = tuple((table.require(name), str(unit)) for name, unit in dict(given["units"]).items())
    if "orders" in given:
        given["orders"] = _orders(table, given["orders"])
    return given


def says_matches(given: dict[str, Any], family: str | None) -> bool | None:
    """Whether the given roles say that the table holds matches, or that it does not. None if they leave it open."""
    of_matches = [role for role in _ONLY_IN_MATCHES if given.get(role)]
    is_other = family in ("bags", "measures", "criteria") or given.get("layout") in LAYOUTS or given.get("given_scores")
    if is_other and of_matches:
        raise InputError(f"The role {quote(of_matches[0])} belongs to matches, and the table is not read as those.")
    if given.get("layout") in MATCH_LAYOUTS or (not is_other and (family == "matches" or of_matches)):
        return True
    return False if is_other or any(map(given.get, ("columns", "repeats", "ranks"))) else None


def implied_roles(given: dict[str, Any]) -> dict[str, Any]:
    """What follows from the given roles in a table of bags or measures."""
    implied: dict[str, Any] = {}
    if repeats := given.get("repeats"):
        implied["target"] = target = given.get("target") or repeats[0]
        implied["repeats"] = repeats if target in repeats else (target, *repeats)
    if given.get("bag_id") or given.get("amount"):
        implied["layout"] = given.get("layout", "long")
    if given.get("amounts"):
        implied["layout"] = given.get("layout", "slots")
    if "member_separator" in given:
        implied["layout"] = layout = (given | implied).get("layout", "list")
        if layout != "list":
            raise InputError(f"A mark between members applies to {LAYOUTS['list']}, not to {ALL_LAYOUTS[layout]}.")
    return implied


def _texts(values: Any) -> tuple[str, ...]:
    """One value or several, as text. −999.0 is written −999, as a file would have it."""
    values = values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    return tuple(f"{value:.15g}" if isinstance(value, float) else str(value) for value in values)


def _missing(table: Table, codes: Any) -> tuple[tuple[str, str], ...]:
    """From codes for all columns, a mapping from column to codes, or pairs of a column and its codes."""
    entries = codes.items() if isinstance(codes, Mapping) else codes if isinstance(codes, list | tuple) else [codes]
    pairs = (entry if isinstance(entry, list | tuple) and len(entry) == 2 else ("", entry) for entry in entries)
    return tuple((name and table.require(name), code.strip()) for name, each in pairs for code in _texts(each))


def _same(names: Any) -> tuple[tuple[str, str], ...]:
    """Each name with the member that it comes to in the end: with a → b and b → c, a is c."""
    try:
        meant = {_texts([typed])[0].strip(): _texts([name])[0].strip() for typed, name in dict(names).items()}
    except (TypeError, ValueError):
        raise InputError('same must map each name as it was typed to its member, as in {"fern": "Fern"}.') from None
    for typed in meant:
        seen = [typed]
        while (further := meant.get(seen[-1], seen[-1])) != seen[-1]:
            if further in seen:
                raise InputError(f"same leads in a circle: {listing(seen)}. Choose one of them as the member's name.")
            seen.append(further)
        meant[typed] = seen[-1]
    return tuple(meant.items())


def _orders(table: Table, orders: Any) -> tuple[tuple[str, tuple[str, ...]], ...]:
    try:
        orders = dict(orders)
    except (TypeError, ValueError):
        raise InputError("orders must map each column to its words, from lowest to highest.") from None
    checked = {table.require(name): _texts(words) for name, words in orders.items()}
    for name, words in checked.items():
        if len(set(map(fold, words))) < max(len(words), 2):
            raise InputError(f"The order of {quote(name)} needs two words or more, and each only once.")
    return tuple(checked.items())
