"""The roles that the user gives, checked and in the form that `Roles` holds."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, get_type_hints

from ltacore.errors import InputError, listing, quote
from ltacore.reading.cells import Table
from ltacore.roles import ALL_LAYOUTS, LAYOUTS, MATCH_LAYOUTS, Roles
from ltacore.words import fold

_TYPES = get_type_hints(Roles)
# Every other role that is a text, or several, names columns.
_MARKS = ("member_separator", "empty_slot", "column_separator")
_NO_COLUMNS = (*_MARKS, "labels", "sides", "byes", "header", "further_separators")
_OF_RESULT = ("target_against", "result", "sets", "periods", "drawn")
_ONLY_IN_MATCHES = ("opponents", "side", "sides", "time", "byes", *_OF_RESULT)


def checked_roles(table: Table, family: str | None, overrides: dict[str, Any]) -> dict[str, Any]:
    """The given fields of `Roles` in the table's own spelling."""
    given = {name: value for name, value in overrides.items() if value is not None}
    if unknown := given.keys() - _TYPES.keys():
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
    for role, value in given.items():
        if _TYPES[role] in (bool, bool | None):
            given[role] = bool(value)
        elif _TYPES[role] == tuple[str, ...]:
            given[role] = (
                _texts(value) if role in _NO_COLUMNS else tuple(dict.fromkeys(map(table.require, _texts(value))))
            )
        elif _TYPES[role] == str | None and value and role not in _NO_COLUMNS:
            given[role] = table.require(value)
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


def as_roles(fields: dict[str, Any]) -> Roles:
    """An empty text says that no column has that role or, as the mark between members, that each cell is one."""
    unfilled: dict[str, Any] = {role: None for role in fields if fields[role] == "" and role != "member_separator"}
    return Roles(**fields | unfilled)


def found_in(table: Table, roles: Roles) -> Roles:
    """The roles of those columns that this table has too, in its spelling."""
    found: dict[str, Any] = {}
    for role, value in vars(roles).items():
        if _TYPES[role] == tuple[str, ...] and role not in _NO_COLUMNS:
            found[role] = tuple(filter(None, map(table.find, value)))
        elif _TYPES[role] == str | None and role not in _NO_COLUMNS:
            found[role] = table.find(value)
        elif role in ("missing", "units"):  # a code may hold for all columns, and name none
            found[role] = tuple(
                (name and table.find(name), each) for name, each in value if not name or table.find(name)
            )
    return replace(roles, **found)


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
