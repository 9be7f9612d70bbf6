"""From a table and its roles to data that an estimator can fit."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from ltacore import limits
from ltacore.checks import FEWEST_ROWS
from ltacore.errors import InputError, listing, quote
from ltacore.reading.columns import Column
from ltacore.reading.faults import Faults
from ltacore.reading.guessing.roles import guess_roles, target_labels
from ltacore.reading.members import read_bags
from ltacore.reading.notes import reading_notes
from ltacore.reading.numbers import is_among, is_empty, parse_ticks, to_array
from ltacore.reading.roles import LAYOUTS, Roles
from ltacore.reading.tables import Table, fold, open_table

FILE_OPTIONS = ("sheet", "encoding", "separator", "header_line")
_TOTALS = ("total", "totals", "total:", "grand total", "sum", "average", "mean")


@dataclass(frozen=True, eq=False)
class Dataset:
    """What to fit, with one entry for each bag or row that is used, and an account of all that is not."""

    kind: Literal["bags", "scores", "measures"]
    X: Any  # Bags, or a DataFrame of measures
    y: np.ndarray  # labels are evenly spaced from 0 to 1
    sample_weight: np.ndarray | None
    groups: np.ndarray | None
    lines: np.ndarray  # where each row, or a bag's first row, stands in the file
    roles: Roles
    left_out: pd.DataFrame  # place, reason: columns first
    notes: list[str]
    table: Table

    def describe(self) -> list[str]:
        """How the file was read, in a few plain lines."""
        roles = self.roles
        if self.kind == "measures":
            used = f"{len(self.y):,} rows, {LAYOUTS[roles.layout]}: {listing(self.X.columns, 12)}."
        else:
            sizes = self.X.sizes()
            of = "given scores" if self.kind == "scores" else f"members from {len(self.X.names):,} constituents"
            span = f"{sizes.min():g}" + (f" to {sizes.max():g}" if np.ptp(sizes) else "")
            used = f"{len(self.y):,} bags of {span} {of}, with {LAYOUTS[roles.layout]}: {listing(roles.columns)}."
        order = f", ordered {' < '.join(map(quote, roles.labels))} as 0 to 1" if roles.labels else ""
        if not order and parse_ticks(self.table.columns[roles.target or ""].take(self.table.sample)).tolist().count(1):
            order = ", with no as 0 and yes as 1"
        further = {
            "Bag id": roles.bag_id,
            "Amount": roles.amount,
            "Between members": (roles.member_separator or "").replace("\n", "line break"),
            "Unused slots": roles.empty_slot,
            "Sample weight": roles.sample_weight,
            "Group": roles.group,
            "Decimal mark": roles.decimal,
        }
        return [
            self.table.describe(),
            used,
            f"Target: {quote(roles.target)}{order}.",
            " ".join(f"{role}: {quote(value)}." for role, value in further.items() if value),
        ][: 4 if any(further.values()) else 3]


def read_data(path: str | Path, target: str | None = None, **overrides: Any) -> Dataset:
    """Read a CSV, Excel or Parquet file as `lta fit` does. Whatever is not given is guessed.

    `overrides` are `sheet`, `encoding`, `separator`, `header_line`, `family`, and the fields of `Roles`.

    >>> data = read_data("teams.csv", target="result")
    >>> model = LatentOWA().fit(data.X, data.y)
    """
    table = open_table(path, **{option: overrides.pop(option, None) for option in FILE_OPTIONS})
    return build_dataset(table, guess_roles(table, target=target, **overrides))


def build_dataset(table: Table, roles: Roles) -> Dataset:
    """The rows that can be used. A table that cannot be fitted is refused with the cause."""
    target = _check_roles(table, roles)
    faults = Faults(table)
    _mark_totals(table, faults)
    outcomes = _outcomes(table, roles, target)
    wanted = "one of the labels" if roles.labels else "a number"
    per_bag = [(target, outcomes, wanted)]
    if roles.sample_weight:
        weights = table.numbers(roles.sample_weight, roles.decimal)
        per_bag.append((roles.sample_weight, np.where(weights >= 0, weights, np.nan), "a weight of 0 or more"))
    if roles.group:
        cells = table.columns[roles.group]
        per_bag.append((roles.group, np.where(is_empty(cells), np.nan, cells.dictionary_encode().indices), "a group"))
    unused = _unused_columns(table, roles)
    if roles.family == "measures":
        owners, X = np.arange(len(table)), _read_measures(table, roles, faults)
    else:
        X, owners = read_bags(table, roles, faults)
    values = {name: _one_per_bag(faults, owners, name, values, wanted) for name, values, wanted in per_bag}
    if roles.sample_weight:
        faults.add(np.append(values[roles.sample_weight], 1)[owners] == 0, "its sample weight is 0")
    faults.spread(owners)
    kept, first_rows = np.unique(owners[~faults.found], return_index=True)
    y = values[target][kept]
    _check_enough(faults, roles, y)
    if roles.family == "measures":
        X = _without_constants(X.take(kept).reset_index(drop=True) if len(kept) < len(X) else X, unused)
    else:
        X = X.take(kept)
    left_out = [(f"column {quote(name)}", reason) for name, reason in unused.items()] + table.skipped
    left_out += [(table.place(row), faults.reasons[row]) for row in np.flatnonzero(faults.found).tolist()]
    return Dataset(
        kind="measures" if roles.family == "measures" else "scores" if roles.given_scores else "bags",
        X=X,
        y=y,
        sample_weight=values[roles.sample_weight][kept] if roles.sample_weight else None,
        groups=values[roles.group][kept].astype(np.int64) if roles.group else None,
        lines=table.lines[~faults.found][first_rows],
        roles=roles,
        left_out=pd.DataFrame(left_out, columns=["place", "reason"]),
        notes=reading_notes(table, roles, X, unused, faults),
        table=table,
    )


def _check_roles(table: Table, roles: Roles) -> str:
    """The target, once it is sure that there is one and that no column has two roles."""
    if not roles.target:
        cause = "one column only" if len(table.names) == 1 else "no column of numbers or labels"
        hint = " If it should have more, name the separator." * (table.separator == "")
        raise InputError(f"There is no target to learn: the table has {cause} ({listing(table.names)}).{hint}")
    used = [roles.target, *roles.columns, *filter(None, (roles.bag_id, roles.amount, roles.sample_weight))]
    for name in [*used, *filter(None, [roles.group])]:
        table.require(name)
    if len(set(used)) < len(used):
        twice = next(name for name in used if used.count(name) > 1)
        raise InputError(f"The column {quote(twice)} has two roles. Give it only one.")
    if not roles.columns:
        others = [name for name in table.names if name != roles.target]
        needed = "numbers" if roles.family == "measures" else "members"
        misfit = f"read with {LAYOUTS[roles.layout]}, none of {listing(others)} holds {needed}"
        cause = misfit if others else "it is the only column"
        raise InputError(f"There is nothing to learn {quote(roles.target)} from: {cause}.")
    if roles.layout in ("list", "long") and len(roles.columns) > 1:
        raise InputError(f"With {LAYOUTS[roles.layout]}, one column holds the members, not {listing(roles.columns)}.")
    if roles.given_scores and roles.family == "measures":
        raise InputError("Given scores need a layout of bags, not of measures.")
    return roles.target


def _mark_totals(table: Table, faults: Faults) -> None:
    """Mark last rows that a word such as Total heads, unless the word is also used further up."""
    rows = np.flatnonzero(~table.empty)[-3:]
    for cells in list(table.columns.values())[:3]:
        for row in rows[is_among(cells.take(rows), _TOTALS)]:
            if not pc.any(pc.match_substring(cells[:row], cells[row].as_py())).as_py():
                faults.add(np.array([row]), f"a summary row: {quote(cells[row])}")


def _outcomes(table: Table, roles: Roles, target: str) -> np.ndarray:
    if roles.labels:
        ranks = {fold(label): rank for rank, label in enumerate(roles.labels)}
        if len(ranks) < len(roles.labels):
            raise InputError(f"The order of the labels names one twice: {listing(roles.labels, 12)}.")
        cells = table.columns[target].dictionary_encode()
        distinct = np.array([ranks.get(fold(cell), np.nan) for cell in cells.dictionary.to_pylist()], float)
        return distinct[to_array(cells.indices)] / max(len(ranks) - 1, 1)
    column = Column(table, target, roles.decimal or ".")
    if column.is_numeric or table.broken:
        return table.numbers(target, roles.decimal)
    labels = target_labels(table, roles)
    if len(labels) == 1:
        raise InputError(f"The target {quote(target)} is always {quote(labels[0])}, so there is nothing to learn.")
    if labels:
        raise InputError(
            f"The target {quote(target)} holds the labels {listing(labels, 12)}, not numbers. "
            "Give their order, from lowest to highest."
        )
    cause = f"holds text such as {quote(next(iter(column.counts)))}" if column.counts else "is empty"
    raise InputError(f"The target {quote(target)} {cause}. It must hold numbers, yes and no, or a few ordered labels.")


def _one_per_bag(faults: Faults, owners: np.ndarray, name: str, values: np.ndarray, wanted: str) -> np.ndarray:
    """Each bag's value. A bag of several rows may state it on any of them, but they must agree."""
    low, high = np.full((2, owners.max() + 2), np.nan)
    np.fmin.at(low, owners, values)
    np.fmax.at(high, owners, values)
    stated = ~is_empty(faults.table.columns[name])
    faults.add_cells(np.isnan(values) & stated, name, wanted)
    faults.add_cells(np.isnan(low)[owners], name, wanted)
    faults.add((low < high)[owners], f"the rows of its bag differ in {quote(name)}")
    return low[:-1]


def _read_measures(table: Table, roles: Roles, faults: Faults) -> pd.DataFrame:
    limits.refuse_above(len(roles.columns), limits.MEASURES, "measures")
    for name in roles.columns:
        column = Column(table, name, roles.decimal or ".")
        if not column.is_numeric and not table.broken:
            cause = f"holds text such as {quote(next(iter(column.counts)))}" if column.counts else "is empty"
            raise InputError(f"The measure {quote(name)} {cause}, and measures must be numbers.")
    values = np.empty((len(table), len(roles.columns)), order="F")
    for position, name in enumerate(roles.columns):
        values[:, position] = faults.numbers(name, roles.decimal)
    return pd.DataFrame(values, columns=list(roles.columns), copy=False)


def _without_constants(frame: pd.DataFrame, unused: dict[str, str]) -> pd.DataFrame:
    constant = [name for name in frame if frame[name].min() == frame[name].max()]
    if len(constant) == frame.shape[1]:
        raise InputError(f"Every measure is constant ({listing(constant)}), so there is nothing to learn from.")
    unused |= {name: f"constant (always {frame[name].iloc[0]:g})" for name in constant}
    return frame.drop(columns=constant) if constant else frame


def _unused_columns(table: Table, roles: Roles) -> dict[str, str]:
    used = {roles.target, *roles.columns, roles.bag_id, roles.amount, roles.sample_weight, roles.group}
    target = Column(table, roles.target or "", roles.decimal or ".")

    def reason(column: Column) -> str:
        if roles.family == "measures" and column.is_margin_of(target):
            return "the target's margin of error"
        otherwise = "not chosen as a measure" if roles.family == "measures" else "no part of the bags"
        return column.why_no_measure() or ("mostly gaps" if column.is_sparse else otherwise)

    return {name: reason(Column(table, name, target.decimal)) for name in table.names if name not in used}


def _check_enough(faults: Faults, roles: Roles, y: np.ndarray) -> None:
    if len(y) < FEWEST_ROWS:
        rows = "bags" if roles.layout == "long" else "rows"
        cause = f"Too few {rows} to fit: {len(y)} can be used, and at least {FEWEST_ROWS} are needed."
        raise InputError(f"{cause} {faults.summary('Left out')}".strip())
    if np.ptp(y) == 0:
        value = quote(roles.labels[round(y[0] * (len(roles.labels) - 1))]) if roles.labels else f"{y[0]:g}"
        raise InputError(
            f"The target {quote(roles.target)} is constant (always {value}), so there is nothing to learn."
        )
