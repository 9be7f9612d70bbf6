"""Tables that hold both sides of a match in one cell, or many matches in one row, with a column for each side."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ltacore.errors import quote
from ltacore.reading.cells import Table
from ltacore.reading.columns import Column
from ltacore.reading.numbers import parse_numbers
from ltacore.reading.result_words import score_margins
from ltacore.reading.spelling import plain
from ltacore.reading.vocabulary import CONTEST_WORDS

# Each with what its parts are called.
_IN_ONE_CELL = {
    r"(?i)^(?P<a>.+?) +(?:vs?\.?|versus|gegen|contre|contra) +(?P<b>.+)$": ("side 1", "side 2"),
    r"(?i)^(?P<a>.+?) +(?:beat|beats|bt\.?|def\.?|defeated|d\.) +(?P<b>\D+?)(?: +\d.*)?$": ("winner", "loser"),
    r"^(?P<a>\D.*?) +(?P<score>\d+ ?[-–:] ?\d+) +(?P<b>\D.*)$": ("side 1", "score", "side 2"),
}
_DASHED = {r"^(?P<a>.+?) +[-–—] +(?P<b>.+)$": ("side 1", "side 2")}  # under other headings, that is a list
_MOST_COLUMNS = 30  # that are searched for both sides
_FEWEST_MEMBERS, _MOST_MEMBERS = 4, 500  # of a cross-table
_MOSTLY = 0.9


def unfolded(table: Table) -> Table:
    """The table with one row a match and a column for each side, or as it is if it is of neither kind."""
    return _from_cross_table(table) or _from_versus(table) or table


def _from_versus(table: Table) -> Table | None:
    for name in table.names[:_MOST_COLUMNS]:
        column = Column(table, name)
        is_named = column.says(CONTEST_WORDS | {"pairing", "partie", "begegnung", "paarung"})
        for pattern, titles in (_IN_ONE_CELL | _DASHED if is_named else _IN_ONE_CELL).items():
            found = [re.match(pattern, cell) for cell in list(column.counts)[:50]]
            if column.is_remark or not found or np.mean(list(map(bool, found))) < _MOSTLY:
                continue
            parts = pc.extract_regex(table.columns[name], pattern)
            sides = {f"{name}: {title}": pc.struct_field(parts, at).fill_null("") for at, title in enumerate(titles)}
            if sides.keys().isdisjoint(table.columns):
                return replace(table, columns=table.columns | sides, added=tuple(sides))
    return None


def _from_cross_table(table: Table) -> Table | None:
    """Each member has a row and a column, and the cell in which the two cross holds nothing."""
    if not _FEWEST_MEMBERS <= len(table) <= _MOST_MEMBERS or len(table.names) < len(table) - 2:
        return None
    for name in (*table.names[:3], table.names[-1]):
        members = table.columns[name].to_pylist()
        rows = [row for row, member in enumerate(members) if member and plain(member) not in ("total", "sum")]
        if len({members[row] for row in rows}) < max(len(rows), _FEWEST_MEMBERS):
            continue
        if heads := _opponents(table, name, [members[row] for row in rows]):
            grid = np.array([table.columns[head].take(rows).to_pylist() for head in heads], object).T
            if _has_empty_diagonal(grid):
                return _as_matches(table, name, np.array(rows), grid)
    return None


def _opponents(table: Table, name: str, members: list[str]) -> list[str]:
    """Each member's column: under its name, or else under its number or in turn with the same initial."""
    others = table.names[table.names.index(name) + 1 :] or table.names[:-1]
    by_form = {plain(other): other for other in others}
    if all(plain(member) in by_form for member in members):
        return [by_form[plain(member)] for member in members]
    if all(str(at + 1) in by_form for at in range(len(members))) and not members[0].isdecimal():
        return [by_form[str(at + 1)] for at in range(len(members))]
    heads = others[: len(members)]
    alike = sum(plain(head)[:1] == plain(member)[:1] for head, member in zip(heads, members, strict=False))
    return heads if len(heads) == len(members) and alike >= 0.75 * len(members) else []


def _has_empty_diagonal(grid: np.ndarray) -> bool:
    is_symmetric = (grid == grid.T).all()  # as distances are
    return not is_symmetric and all(len(cell) <= 3 and not re.search("[1-9]", cell) for cell in grid.diagonal())


def _as_matches(table: Table, name: str, rows: np.ndarray, grid: np.ndarray) -> Table:
    cells = pa.array([cell.replace("½", ".5") for cell in grid.ravel()], pa.string())
    numbers = parse_numbers(pc.replace_substring(cells, ",", ".")).reshape(grid.shape)
    margins = score_margins(cells).reshape(grid.shape)
    is_filled = ~np.isin(grid, ("", "-", "–", "—")) & ~np.eye(len(grid), dtype=bool)
    is_numeric = np.isfinite(numbers[is_filled]).mean() > 0.5
    if np.isfinite(margins[is_filled]).mean() > 0.5:  # home and away are two matches, unless one mirrors the other
        both = np.isfinite(margins + margins.T)
        is_mirrored = both.any() and (margins == -margins.T)[both].mean() > _MOSTLY
    else:
        is_mirrored = True
    first, second = np.nonzero(np.triu(is_filled) | (is_filled & ~is_filled.T) if is_mirrored else is_filled)
    members = table.columns[name].take(rows)
    columns = {"member": members.take(first), "opponent": members.take(second)}
    if is_numeric and np.nanmax(numbers) > 1:
        counts = np.where(is_filled, grid, "0")
        columns |= {"wins": pa.array(counts[first, second]), "losses": pa.array(counts[second, first])}
    else:
        columns["result"] = pa.array(grid[first, second])
    note = (
        f"The table was read as a cross-table: a cell holds the result of its row's {quote(name)} against its column."
    )
    lines, empty = table.lines[rows][first], np.zeros(len(first), bool)
    return replace(
        table, columns=columns, lines=lines, empty=empty, stored={}, notes=[*table.notes, note], crossed=True
    )
