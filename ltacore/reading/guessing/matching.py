"""How a table of new rows is read for a fitted model."""

from dataclasses import replace
from typing import Any

from ltacore.errors import InputError, listing
from ltacore.reading.columns import MEMBER_SEPARATORS, Column
from ltacore.reading.guessing.roles import guess_roles
from ltacore.reading.roles import AMOUNT_LAYOUTS, Roles
from ltacore.reading.tables import Table, fold


def measure_columns(model: Any, table: Table) -> dict[Any, str]:
    """The table's column for each of the model's measures."""
    names = list(model.feature_names_in_)
    found = {name: table.find(str(name)) for name in names}
    unnamed = not table.header_line and table.format != "Parquet"
    unnamed |= names in ([f"x{i}" for i in range(len(names))], list(range(len(names))))
    if unnamed and not any(found.values()) and len(names) == len(table.names):  # then the order decides
        return dict(zip(names, table.names, strict=True))
    if missing := [name for name in names if found[name] is None]:
        raise InputError(
            f"The table lacks {listing(missing)}, which the model needs. Its columns are {listing(table.names, 12)}."
        )
    return {name: table.require(str(name)) for name in names}


def bag_roles(model: Any, table: Table, decimal: str | None, overrides: dict[str, Any]) -> tuple[Table, Roles]:
    """The roles for new bags in any layout, found by the training table's columns and by the names the model knows.

    Columns that are named after constituents take the model's spelling.
    """
    trained: Roles = model.roles or Roles("list", None, ())
    known = set(model.scores_.index) if model.kind == "bags" else set()
    given: dict[str, Any] = {"decimal": decimal, "given_scores": not known}
    given |= {role: table.find(getattr(trained, role) or "") or "" for role in ("target", "sample_weight")}
    aside = set(map(fold, filter(None, (trained.target, trained.sample_weight, trained.group, *trained.ignored))))
    free = [Column(table, name, decimal or ".") for name in table.names if fold(name) not in aside]
    signs = overrides.keys() & {"layout", "columns"}
    found = {} if signs else _as_trained(table, trained, free) or _by_known_names(table, known, free, given)
    roles = guess_roles(table, family="bags", **given | found | overrides)
    # With no known column and no known name, a table of numbers is most likely the wrong file.
    numeric = all(Column(table, name, decimal or ".").is_numeric for name in roles.columns)
    if not roles.columns or (known and numeric and not signs and not found):
        wanted = f", such as {listing(trained.columns)}" if trained.columns else ""
        raise InputError(f"No column holds members{wanted}. The columns are {listing(table.names, 12)}.")
    if roles.layout == "list" and "member_separator" not in overrides:
        roles = replace(roles, member_separator=_separator(Column(table, roles.columns[0], "."), known, trained, roles))
    if roles.layout == "slots" and trained.layout == "slots" and "empty_slot" not in overrides:
        roles = replace(roles, empty_slot=trained.empty_slot or roles.empty_slot)
    if roles.empty_slot in known:
        roles = replace(roles, empty_slot=None)
    if roles.layout not in AMOUNT_LAYOUTS:
        return table, roles
    spelled = {column: name for name in known if (column := table.find(name)) and column not in known}
    renamed: dict[str, Any] = {
        part: {spelled.get(name, name): value for name, value in getattr(table, part).items()}
        for part in ("columns", "stored")
    }
    return replace(table, **renamed), replace(roles, columns=tuple(spelled.get(name, name) for name in roles.columns))


def _as_trained(table: Table, trained: Roles, free: list[Column]) -> dict[str, Any]:
    """The training table's layout, if its columns are here."""
    found = [name for name in map(table.find, trained.columns) if name]
    if not found:
        return {}
    if trained.layout == "long":
        bag_id, amount = (table.find(name or "") for name in (trained.bag_id, trained.amount))
        return {"layout": "long", "columns": found, "bag_id": bag_id, "amount": amount or ""} if bag_id else {}
    stems = {column.stem for column in free if column.name in found} - {None}
    further = {
        "list": lambda column: False,
        "slots": lambda column: column.stem in stems,
        "indicators": lambda column: column.is_binary,
    }.get(trained.layout, lambda column: column.is_numeric and not column.is_id and not column.numbers.all())
    columns = [column.name for column in free if column.name in found or further(column)]
    return {"layout": "counts" if trained.layout == "indicators" else trained.layout, "columns": columns or found}


def _by_known_names(table: Table, known: set[str], free: list[Column], given: dict[str, Any]) -> dict[str, Any]:
    headed = {table.find(name) for name in known}
    amounts = [c for c in free if c.is_binary or (c.is_numeric and c.name in headed)]
    if any(column.name in headed for column in amounts):
        columns = [column.name for column in amounts]
        layout = guess_roles(table, family="bags", columns=columns, **given).layout
        return {"layout": "shares" if layout == "shares" else "counts", "columns": columns}
    holding = [c for c in free if not c.is_id or c.names_members]
    holding = [c for c in holding if max(_share_known(c, mark, known) for mark in (None, c.separator, " ")) >= 0.25]
    lists = [
        c for c in holding if max(_share_known(c, m, known) for m in (c.separator, " ")) > _share_known(c, None, known)
    ]
    if lists or not holding:
        return {"layout": "list", "columns": [lists[0].name]} if lists else {}
    stems = {column.stem for column in holding} - {None}
    # A last slot is rarely filled, so it may hold new names only.
    later = [c for c in free[free.index(holding[-1]) :] if len(holding) > 1 and "" in c.cells and not c.is_remark]
    slots = [c.name for c in free if c in holding or c.stem in stems or (c in later and c.is_text)]
    if len(slots) > 1 and (stems or not any(column.names_members for column in holding)):
        return {"layout": "slots", "columns": slots}
    member = [max(holding, key=lambda column: column.names_members).name]
    is_long = guess_roles(table, layout="long", columns=member, **given).bag_id
    return {"layout": "long" if is_long else "list", "columns": member}


def _share_known(column: Column, mark: str | None, known: set[str]) -> float:
    members = column.members(mark)
    return sum(count for name, count in members.items() if name in known) / max(members.total(), 1)


def _separator(column: Column, known: set[str], trained: Roles, guessed: Roles) -> str | None:
    """The mark that gives the most known names. The training table's comes first, if it is in use here."""
    usual = trained.member_separator
    if usual and any(usual in cell for cell in column.counts):
        return usual
    marks = [guessed.member_separator, usual, *MEMBER_SEPARATORS, " "]
    # "Ana Smith" is more likely a new name than Ana and a new Smith.
    return max(marks, key=lambda mark: _share_known(column, mark, known) - 0.5 * (mark == " "))
