"""How a table of new rows is read for a fitted model."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import pyarrow as pa

from ltacore.errors import InputError, listing
from ltacore.reading.cells import TOTALS, Table
from ltacore.reading.columns import MEMBER_SEPARATORS, Column
from ltacore.reading.dates import shows_day_first
from ltacore.reading.guessing.given import found_in
from ltacore.reading.guessing.matches import swapped_sides
from ltacore.reading.guessing.roles import guess_roles
from ltacore.reading.guessing.statement import Fields
from ltacore.reading.matches import check_sides
from ltacore.reading.numbers import EXCEL_ERRORS, NUMBER_LIKE
from ltacore.roles import AMOUNT_LAYOUTS, Roles
from ltacore.words import GAPS, fold

_SIGNS = {"layout", "columns", "member_separator"}  # by which a user says that a table of numbers holds bags
_NEVER_MEMBERS = ("prediction", "low", "high", "note", "label", *TOTALS)  # what an earlier scoring may have added
CHANCE_OF = "chance of "  # how the columns start in which it gave each label's chance
_SURE_MARKS = ("|", ";", "\n", ",")
_OF_SIDES = {"layout", "columns", "opponents", "side", "bag_id"}


def measure_columns(names: list[Any], table: Table) -> dict[Any, str]:
    """The table's column for each of the model's measures."""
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


def bag_roles(
    trained: Roles | None, known: set[Any], table: Table, decimal: str | None, overrides: Fields, context: Iterable[str]
) -> tuple[Table, Roles]:
    """The roles for new bags in any layout, found by the training table's columns and by the names the model knows.

    The table comes back in the model's spelling. Once the columns are found, no row's reading depends on another row.
    """
    trained = trained or Roles("list", None, ())
    here = found_in(table, trained)
    given: Fields = {"decimal": decimal, "given_scores": not known}
    given |= {"target": here.target or "", "sample_weight": here.sample_weight or ""}
    aside = set(map(fold, filter(None, (*trained.targets, *trained.context, trained.sample_weight, trained.group))))
    added = (*_NEVER_MEMBERS, *(name for name in table.names if name.startswith(CHANCE_OF)))
    aside |= set(map(fold, (*trained.ignored, *context, *added))) - set(map(fold, (*trained.columns, *known)))
    free = [Column(table, name, decimal or ".") for name in table.names if fold(name) not in aside]
    found = _as_trained(here, free)
    if not found or _holds_strangers(table, found, known):
        found = _by_known_names(table, known, free, given, trained) or found
    if "columns" in overrides or overrides.get("layout", found.get("layout")) != found.get("layout"):
        found = {}
    if "member_separator" in overrides and found.get("layout") != "list":
        found = {}
    if not found and "columns" not in overrides and len(free) < len(table.names):
        found["ignored"] = [name for name in table.names if fold(name) in aside - {fold(trained.group)}]
    roles = guess_roles(table, family="bags", **given | found | overrides)
    # With no known column and no known name, a table of numbers is most likely the wrong file.
    numeric = all(Column(table, name, decimal or ".").is_numeric for name in roles.columns)
    if not roles.columns or (known and numeric and not overrides.keys() & _SIGNS and "columns" not in found):
        wanted = f", such as {listing(trained.columns)}" if trained.columns else ""
        raise InputError(f"No column holds members{wanted}. The columns are {listing(table.names, 12)}.")
    if "amount_kind" not in overrides and "layout" not in overrides:
        roles = _with_trained_amounts(roles, trained)
    return _in_trained_spelling(table, roles, trained, known, overrides)


def _in_trained_spelling(
    table: Table, roles: Roles, trained: Roles, known: set[str], overrides: Fields
) -> tuple[Table, Roles]:
    """The table with its marks, unused slots and members' columns as the model knows them."""
    if roles.member_separator is not None and "member_separator" not in overrides:
        return _with_one_separator(table, roles, trained, known)
    has_slots = roles.layout == "slots" or (roles.opponents and roles.member_separator is None)
    if has_slots and "empty_slot" not in overrides:
        return _with_empty_slots(table, roles, trained, known)
    if roles.layout not in (*AMOUNT_LAYOUTS, "signs"):
        return table, roles
    spelled = {column: name for name in known if (column := table.find(name)) and column not in known}
    renamed: Fields = {
        part: {spelled.get(name, name): value for name, value in getattr(table, part).items()}
        for part in ("columns", "stored")
    }
    return replace(table, **renamed), replace(roles, columns=tuple(spelled.get(name, name) for name in roles.columns))


def _as_trained(here: Roles, free: list[Column]) -> Fields:
    """The training table's layout, if its columns are `here`."""
    if not here.columns or (here.layout == "long" and not here.bag_id):
        return {}
    if here.layout == "long":
        return {"layout": "long", "columns": here.columns, "bag_id": here.bag_id, "amount": here.amount or ""}
    stems = {column.stem for column in free if column.name in here.columns} - {None}
    further = {
        "list": lambda column: False,
        "slots": lambda column: column.stem in stems,
        "indicators": lambda column: column.is_binary,
    }.get(here.layout, lambda column: column.is_numeric and not column.is_id)
    columns = [column.name for column in free if column.name in here.columns or further(column)]
    same: Fields = {"amounts": here.amounts} if here.amounts and len(here.amounts) == len(columns) else {}
    same |= {"listed_amounts": here.listed_amounts} if here.layout == "list" else {}
    return {
        "layout": "counts" if here.layout == "indicators" else here.layout,
        "columns": columns or here.columns,
    } | same


def _holds_strangers(table: Table, found: Fields, known: set[str]) -> bool:
    """Whether a list column has no known member, as when "team" held the members and now holds the teams' names."""
    if found["layout"] != "list" or found.get("listed_amounts"):
        return False
    column = Column(table, found["columns"][0])
    return not any(_share_known(column, mark, known) for mark in (None, *MEMBER_SEPARATORS, " "))


def _by_known_names(table: Table, known: set[str], free: list[Column], given: Fields, trained: Roles) -> Fields:
    # For a model that was trained on amounts, any new column of numbers is a new member.
    blended = trained.amount or trained.amounts or trained.listed_amounts
    headed = {table.find(name) for name in known}
    amounts = [c for c in free if c.is_binary or (c.is_numeric and (c.name in headed or (blended and not c.is_id)))]
    if any(column.name in headed for column in amounts):
        return {"layout": "counts", "columns": [column.name for column in amounts]}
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


def _with_trained_amounts(roles: Roles, trained: Roles) -> Roles:
    """Counts or shares as in training. A guess would let one row's amounts change the size of another's bag."""
    kind: Any = "shares" if "shares" in (trained.layout, trained.amount_kind) else "counts"
    if roles.layout in AMOUNT_LAYOUTS:
        return replace(roles, layout=kind)
    return replace(roles, amount_kind=kind if roles.amount or roles.amounts or roles.listed_amounts else None)


def _with_empty_slots(table: Table, roles: Roles, trained: Roles, known: set[str]) -> tuple[Table, Roles]:
    """A word such as NA marks an unused slot, unless the model has a member of that name."""
    words = set(GAPS) - set(EXCEL_ERRORS)
    emptied = _rewritten(table, roles, lambda cell: "" if cell.lower() in words and cell not in known else cell)
    return emptied, replace(roles, empty_slot=trained.empty_slot)


def _with_one_separator(table: Table, roles: Roles, trained: Roles, known: set[str]) -> tuple[Table, Roles]:
    """Each list with the training table's mark between its members, whichever mark it was typed with."""
    usual = trained.member_separator
    if usual == "":
        return table, replace(roles, member_separator="")
    # "Ana Smith" is more likely a new name than Ana and a new Smith, and so is "R&D" where neither R nor D is known.
    inside = "\0".join(known) if known else trained.decimal or "."
    sure = [usual, *(mark for mark in _SURE_MARKS if mark not in inside)]
    marks = [mark for mark in MEMBER_SEPARATORS if known or mark != inside] + [" "]
    common = usual if usual and usual != " " else "|"

    def is_member(part: str) -> bool:
        name = part.strip(" []'\"")
        return name in known if known else bool(NUMBER_LIKE.fullmatch(name))

    def rewrite(cell: str) -> str:
        if common in cell or cell in known:
            return cell
        for mark in (mark for mark in marks if mark in cell):
            parts = cell.split(mark)
            if mark in sure or sum(map(is_member, parts)) > (len(parts) / 2 if mark == " " else 0):
                return common.join(parts)
        return cell

    marked = replace(roles, member_separator=common, further_separators=trained.further_separators)
    return _rewritten(table, roles, rewrite), marked


def _rewritten(table: Table, roles: Roles, rewrite: Callable[[str], str]) -> Table:
    columns = dict(table.columns)
    for name in (*roles.columns, *roles.opponents):
        cells = columns[name].dictionary_encode()
        columns[name] = pa.array(map(rewrite, cells.dictionary.to_pylist()), pa.string()).take(cells.indices)
    return replace(table, columns=columns)


def match_roles(
    trained: Roles | None, known: set[Any], table: Table, decimal: str | None, overrides: Fields, context: Iterable[str]
) -> tuple[Table, Roles]:
    """The roles for new matches: those of the training table where its columns are here, and otherwise a guess.

    The table comes back in the model's spelling.
    """
    trained = trained or Roles("match-lists", None, ())
    here = found_in(table, trained)
    given: Fields = {"family": "matches", "decimal": decimal, "target": "", "ignored": [*here.targets, *context]}
    given |= {"time": here.time} if trained.time or not trained.columns else {"time": ""}
    guess = guess_roles(table, **given | overrides)
    if not overrides.keys() & _OF_SIDES and (same := _sides_as_trained(table, here, guess)):
        guess = guess_roles(table, **given | same | overrides)
    elif trained.sides and list(map(fold, guess.sides)) == list(map(fold, trained.sides[::-1])):
        guess = replace(guess, **swapped_sides(vars(guess))) if not overrides.keys() & {"opponents", "sides"} else guess
    check_sides(table, guess)
    if guess.time and "day_first" not in overrides and shows_day_first(Column(table, guess.time)) is None:
        guess = replace(guess, day_first=trained.day_first)
    guess = replace(guess, byes=(*trained.byes, *guess.byes))
    return _in_trained_spelling(table, guess, trained, known, overrides)


def _sides_as_trained(table: Table, here: Roles, guess: Roles) -> Fields:
    """The training table's columns, if they are `here`, with any further slots or members beside them."""
    first, second = here.columns, here.opponents
    if first and here.layout == "match-long" and here.bag_id and here.side:
        keys = {"bag_id": here.bag_id, "side": here.side, "amount": here.amount or ""}
        return keys | {"columns": first, "sides": here.sides}
    if first and here.layout == "signs":
        known = {*here.ignored, *here.used}
        new = (Column(table, name) for name in table.names if name not in known)
        first += tuple(c.name for c in new if c.is_numeric and not c.is_id and abs(c.numbers).max() <= 1)
        return {"layout": "signs", "columns": first, "amount_kind": here.amount_kind, "sides": here.sides}
    if not (first and second):
        return {}
    for ours, theirs in ((guess.columns, guess.opponents), (guess.opponents, guess.columns)):
        if set(first) <= set(ours) and set(second) <= set(theirs):
            return {"columns": ours, "opponents": theirs}
    return {"columns": first, "opponents": second}
