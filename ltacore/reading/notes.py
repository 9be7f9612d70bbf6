"""What a user should know about how their table was read."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ltacore.errors import listing, quote
from ltacore.reading.cells import Table
from ltacore.reading.columns import Column, columns_of
from ltacore.reading.faults import Faults
from ltacore.reading.guessing.matches import offers_matches
from ltacore.reading.guessing.offers import offered_context, offered_repeats, offers_scores
from ltacore.reading.guessing.restated import restating
from ltacore.reading.matches import both_sides_note, members_of
from ltacore.reading.numbers import to_array
from ltacore.reading.spelling import same_but_for_form
from ltacore.roles import Roles
from ltacore.words import GAPS

_MOST_NAMED = 5
_TWO_SIDED = (
    "This table seems to hold matches between two sides. Read as it is now, opponents count as team-mates or are "
    "left out, and the results will mislead. If they are opponents, read it as matches."
)


def reading_notes(
    faults: Faults, roles: Roles, X: Any, rows: np.ndarray, constant: list[str], wild: pd.DataFrame
) -> list[str]:
    """`rows` holds the row of the table behind each entry of `X`."""
    table = faults.table
    notes = [
        _TWO_SIDED * offers_matches(table, roles),
        _context_note(table, roles),
        *table.notes,
        f"Left out for being constant: {listing(constant)}." * bool(constant),
        faults.summary("Left out"),
        _wild_note(wild) if len(wild) and not roles.drop_wild else "",
        "" if roles.bag_id else _duplicates_note(table, roles, np.unique(rows)),
        *_file_notes(table, roles),
    ]
    if roles.by_column:
        notes += [_gaps_note(table, X, rows), *_percent_notes(table, [*roles.targets, *X])]
    elif roles.family == "matches":
        notes += [both_sides_note(table, X, rows), *_name_notes(table, roles, members_of(X))]
    else:
        notes += _percent_notes(table, list(roles.targets))
        notes += [] if roles.given_scores else _name_notes(table, roles, X.names.tolist())
    return list(filter(None, [*notes, *_offers(table, roles)]))


def contest_notes(table: Table, faults: Faults, roles: Roles, X: Any, rows: np.ndarray) -> list[str]:
    """`faults` are those of the sides."""
    notes = [*table.notes, faults.summary("Left out"), *_file_notes(table, roles), both_sides_note(table, X, rows)]
    return list(filter(None, [*notes, *_name_notes(table, roles, members_of(X)), *_offers(table, roles)]))


def _wild_note(wild: pd.DataFrame) -> str:
    cells = [f"{quote(cell)} in {quote(name)} on {place}" for place, name, cell in wild.to_numpy()]
    return (
        f"Wild cells, far from the rest of their column: {listing(cells, _MOST_NAMED, quoted=False)}. "
        "If they are typos or codes for a gap, correct them or leave them out."
    )


def _duplicates_note(table: Table, roles: Roles, rows: np.ndarray) -> str:
    """Rows are told apart one column at a time, so that most are out of the running after a few."""
    kinds = np.zeros(len(rows), np.int64)
    for name in dict.fromkeys([*roles.targets, *table.names]):
        cells = table.columns[name].take(rows).dictionary_encode()
        kinds = pd.factorize(kinds * len(cells.dictionary) + to_array(cells.indices))[0]
        alike = np.bincount(kinds)[kinds] > 1
        if not alike.any():
            return ""
        rows, kinds = rows[alike], kinds[alike]
    copies = np.flatnonzero(pd.Index(kinds).duplicated())
    first = f"{table.place(rows[copies[0]])} equals {table.place(rows[np.argmax(kinds == kinds[copies[0]])])}"
    repeat = "repeat" if len(copies) > 2 else "repeats"
    more = f", and {len(copies) - 1:,} more {repeat} an earlier one" * (len(copies) > 1)
    return f"Exact duplicates: {first} in every cell{more}. All are used. If any were pasted twice, delete them."


def _gaps_note(table: Table, X: pd.DataFrame, rows: np.ndarray) -> str:
    gaps = X.isna()
    lacking = np.unique(rows[gaps.any(axis=1).to_numpy()])
    if not len(lacking):
        return ""
    count = "1 row" if len(lacking) == 1 else f"{len(lacking):,} rows"
    places = listing(map(table.place, lacking[:_MOST_NAMED]), quoted=False)
    which = f", first {places}" if len(lacking) > _MOST_NAMED else f" ({places})"
    return f"Used with gaps in {listing(X.columns[gaps.any()])}: {count}{which}."


def _context_note(table: Table, roles: Roles) -> str:
    columns = columns_of(table, roles, roles.context)
    if not (columns and roles.target and (names := sorted(restating(table, roles, columns)))):
        return ""
    return f"The context {listing(names)} seems to hold the outcome, or a part of it. If so, it hides all else."


def _offers(table: Table, roles: Roles) -> list[str]:
    notes = []
    if repeats := offered_repeats(table, roles):
        notes.append(f"{listing(repeats)} look like replicates. To use them all, choose them as repeats of the target.")
    if context := offered_context(table, roles):
        notes.append(
            f"Not used: {listing(context)}. Choose as context any that may shift the outcome, as a batch does."
        )
    return notes


def _file_notes(table: Table, roles: Roles) -> list[str]:
    notes = []
    if table.encoding and not table.encoding.lower().startswith("utf"):
        script = "Western European" if table.encoding == "windows-1252" else table.encoding
        notes.append(f"The text was read as {script}. If names look wrong, choose another encoding.")
    if roles.bag_id and _differ_in_case(table.columns[roles.bag_id]):
        notes.append(f"Some ids in {quote(roles.bag_id)} differ only in case, and count as different bags.")
    if table.separator == "\t" and table.decimal is None and roles.decimal == ".":
        notes.append("Numbers such as 1.234 were read with a decimal point. If it parts thousands, choose the comma.")
    short = roles.columns if roles.layout in ("list", "measures", "criteria") else ()
    if picks := [name for name in short if Column(table, name).holds_picks]:
        as_lists = "lists of picks. If they are numbers, choose the comma as the decimal mark"
        as_numbers = "numbers. If they are lists of picks, choose the comma as the mark between members"
        how = as_numbers if roles.by_column and roles.decimal == "," else as_lists
        notes.append(f"Cells like “1,3” in {listing(picks)} were read as {how}.")
    if roles.layout == "shares" and (Column.of(table, roles.columns[0], roles).numbers > 100).any():
        notes.append("The columns were read as the amounts in a blend, of which only the proportions count.")
    return notes


def _differ_in_case(cells: pa.Array) -> bool:
    distinct = cells.unique()
    return len(pc.utf8_lower(distinct).unique()) < len(distinct)


def _percent_notes(table: Table, names: list[str]) -> list[str]:
    columns = [Column(table, name) for name in names]
    signs = {
        column.name: {cell.endswith("%") for cell in column.counts if cell[-1] in "%0123456789"} for column in columns
    }
    notes = []
    if percent := [name for name in names if signs[name] == {True}]:
        notes.append(f"Percentages in {listing(percent)} were read as fractions: 76% is 0.76.")
    if mixed := [name for name in names if len(signs[name]) == 2]:
        notes.append(f"Only some cells of {listing(mixed)} have a percent sign. 76% was read as 0.76, and 76 as 76.")
    return notes


def _name_notes(table: Table, roles: Roles, names: list[str]) -> list[str]:
    alike = same_but_for_form(names)
    notes = [
        f"{listing(group)} differ only in case, accents, spacing or a dot, and are kept apart." for group in alike[:5]
    ]
    if len(alike) > 5:
        notes.append(f"{len(alike) - 5:,} more sets of names look alike in that way.")
    if gaps := [name for name in names if name.lower() in GAPS]:
        notes.append(f"Taken as the names of members, not as gaps: {listing(gaps)}.")
    if offers_scores(table, roles):
        notes.append(
            f"The members are all numbers, such as {quote(names[0])}, and were taken as names. "
            "If they are marks or scores, choose given scores."
        )
    return notes
