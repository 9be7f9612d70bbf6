"""What a user should know about how their table was read."""

import unicodedata
from collections import defaultdict
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ltacore.errors import listing, quote
from ltacore.reading.columns import Column
from ltacore.reading.faults import Faults
from ltacore.reading.guessing.roles import offers_scores
from ltacore.reading.numbers import GAPS
from ltacore.reading.roles import Roles
from ltacore.reading.tables import Table, fold


def reading_notes(table: Table, roles: Roles, X: Any, unused: dict[str, str], faults: Faults) -> list[str]:
    notes = list(table.notes)
    if constant := [name for name in roles.columns if name in unused]:
        notes.append(f"Left out for being constant: {listing(constant)}.")
    if summary := faults.summary("Left out"):
        notes.append(summary)
    if table.encoding == "windows-1252":
        notes.append("The text was read as Western European. If names look wrong, choose another encoding.")
    if roles.bag_id and _differ_in_case(table.columns[roles.bag_id]):
        notes.append(f"Some ids in {quote(roles.bag_id)} differ only in case, and count as different bags.")
    if table.separator == "\t" and table.decimal is None and roles.decimal == ".":
        notes.append("Numbers such as 1.234 were read with a decimal point. If it parts thousands, choose the comma.")
    if isinstance(X, pd.DataFrame):
        return notes + _percent_notes(table, [roles.target or "", *X.columns])
    notes += _percent_notes(table, [roles.target or ""])
    return notes if roles.given_scores else notes + _name_notes(table, roles, X.names.tolist())


def _differ_in_case(cells: pa.Array) -> bool:
    distinct = cells.unique()
    return len(pc.utf8_lower(distinct).unique()) < len(distinct)


def _percent_notes(table: Table, names: list[str]) -> list[str]:
    columns = [Column(table, name, ".") for name in names]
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
    spellings = defaultdict(list)
    for name in names:
        spellings[fold(unicodedata.normalize("NFKC", name)).replace(" ", "").rstrip(".")].append(name)
    alike = [group for group in spellings.values() if len(group) > 1]
    notes = [f"{listing(group)} differ only in case, spacing or a dot, and are kept apart." for group in alike[:5]]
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
