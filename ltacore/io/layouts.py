"""Recognising a table's layout. Each layout has a finder, which returns the roles that it would take, or None.

A finder with `sure=True` asks for clear signs. Otherwise the user has said that the table has this layout, or holds
bags, and it makes the best of what is there.
"""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ltacore.io.columns import Column
from ltacore.io.grid import NUMBER_LIKE
from ltacore.io.members import bag_codes
from ltacore.io.numbers import is_empty
from ltacore.io.tables import Table, fold

Found = dict[str, Any] | None

_AMOUNT_WORDS = {
    *("amount", "quantity", "qty", "count", "copies", "share", "proportion", "fraction", "percent", "part"),
    *("dose", "gram", "g", "mg", "kg", "ml", "unit", "weight", "mass", "volume", "abundance", "concentration"),
}


@dataclass(frozen=True, eq=False)
class Evidence:
    """The columns that have no role yet, and what the user has settled."""

    table: Table
    free: list[Column]
    target: Column | None
    bag_id: str | None = None
    member: str | None = None  # the column of members, if the layout is long
    chosen: bool = False  # whether `free` is the user's own choice of columns
    given_scores: bool = False

    @cached_property
    def measures(self) -> list[Column]:
        return [column for column in self.free if column.is_numeric and (self.chosen or not column.why_no_measure())]


def find_layout(evidence: Evidence, layout: str | None, family: str | None) -> tuple[str, dict[str, Any]]:
    """The layout and its roles. The best attempt may name no column at all."""
    if layout is None and family == "measures":
        layout = "measures"
    if layout is not None:
        finder = _FINDERS[layout]
        return layout, finder(evidence, True) or finder(evidence, False) or {"columns": ()}
    tries = [(name, True) for name in ("list", "slots", "long", "indicators", "shares")]
    if family == "bags":
        tries += [("long", False)] if evidence.target else []
        tallies = all(NUMBER_LIKE.fullmatch(column.name) for column in evidence.measures)  # one column a mark
        tries += [("slots", False)] if (evidence.given_scores and not tallies) or _gaps_trail(evidence.measures) else []
        tries += [("shares", False)] if _shares(evidence, False) else [("counts", True)]
    elif evidence.measures:
        tries += [("measures", True)]
    texts = [column for column in evidence.free if column.is_text]
    lone = len(texts) == 1 or any(column.separator and not column.is_remark for column in texts)
    for name, sure in [*tries, ("list" if lone else "slots", False), ("list", False)]:
        if (found := _FINDERS[name](evidence, sure)) and (name != "long" or found["bag_id"]):
            return name, found
    return "list" if family == "bags" else "measures", {"columns": ()}


def _names(columns: list[Column]) -> Found:
    return {"columns": tuple(column.name for column in columns)} if columns else None


def _list(evidence: Evidence, sure: bool) -> Found:
    def is_list(column: Column) -> bool:
        if not column.separator or (column.is_numeric and not column.names_members):
            return False
        if column.stem is not None and sum(other.stem == column.stem for other in evidence.free) > 1:
            return False
        if column.names_members and column.words[-1].endswith("s"):
            return True
        members = column.members(column.separator)
        varies = len({cell.count(column.separator) for cell in column.counts}) > 1
        recurs = len(members) < 0.8 * members.total() or all(map(NUMBER_LIKE.fullmatch, members))
        short = sum(member.count(" ") for member in members) < 3 * len(members)
        if column.names_members and not varies and column.separator == ",":  # one "member", written "Smith, Ann"
            return False
        # Beside measures, "Smith, Ann" or a few tags are more likely to describe a row than to be a bag.
        rivals = len(evidence.measures)
        outweighs = rivals < 2 or (rivals < 3 and varies and not column.is_remark) or column.separator == "|"
        return recurs and short and outweighs and not (column.is_remark and rivals == 1 and len(column.counts) < 10)

    texts = [column for column in evidence.free if column.is_text or column.names_members or evidence.chosen]
    columns = [column for column in texts if is_list(column)] if sure else texts
    if not columns:
        return None
    best = max(columns, key=lambda c: (c.names_members, bool(c.separator), not c.is_remark, not c.is_id, len(c.counts)))
    return {"columns": (best.name,), "member_separator": member_separator(best)}


def member_separator(column: Column) -> str:
    """The mark between members. A space counts only if it explains the cells with far fewer names."""
    if column.separator:
        return column.separator
    rare = [mark for mark in "|;" if any(mark in cell for cell in column.counts)]
    return rare[0] if rare else " " if len(column.members(" ")) < 0.7 * len(column.counts) else "|"


def _slots(evidence: Evidence, sure: bool) -> Found:
    if evidence.chosen and not sure:
        return _names(evidence.free)
    series = defaultdict(list)
    for column in evidence.free:
        series[column.stem].append(column)
    for column in series.pop(None, []):  # "member", "member (2)", ...
        series.get(fold(column.name), []).insert(0, column)
    numbered = [columns for columns in series.values() if len(columns) > 1]
    for columns in numbered:
        if _are_slots(columns, rivals=len(set(evidence.measures) - set(columns))):
            return _names(columns)
    words = [column for column in evidence.free if column.is_text and not column.is_remark and not column.is_scale]
    if not words or evidence.given_scores:
        return None if sure else _names(max(numbered, key=len, default=evidence.measures))
    seen = Counter(name for column in words for name in column.counts)
    sharing = [
        column
        for column in evidence.free
        if column.counts and sum(seen[name] > (column in words) for name in column.counts) * 4 >= len(column.counts)
    ]
    if len(sharing) > 1 and (len(set(evidence.measures) - set(sharing)) < 2 or not sure):
        return _names(sharing)
    if sure:
        return None
    recurring = [column for column in words if len(column.counts) < 0.8 * column.counts.total()]
    return _names(recurring or max(numbered, key=len, default=words))


def _are_slots(series: list[Column], rivals: int) -> bool:
    """Whether numbered columns hold names. `rivals` counts the measures beside them."""
    if any(c.is_remark or c.is_date or c.is_scale for c in series) or all(c.is_binary for c in series):
        return False
    if not series[0].names_members:
        return rivals < 2 and sum(c.is_text for c in series) > sum(c.is_numeric for c in series)
    if any(column.is_text for column in series):
        return True
    # Numbers can be names too. A name is rarely twice in a row, unlike a count or a mark.
    rows = ([cell for cell in row if cell] for row in zip(*(column.cells for column in series), strict=True))
    repeats = np.mean([len(set(row)) < len(row) for row in rows])
    return bool(repeats < 0.2) and all(column.is_whole or not column.counts for column in series)


def _gaps_trail(columns: list[Column]) -> bool:
    """Whether rows are filled from the left and to different lengths, as slots are."""
    if len(columns) < 2:
        return False
    gaps = np.isnan(np.column_stack([column.values for column in columns]))
    return bool(gaps.any() and (gaps[:, :-1] <= gaps[:, 1:]).all(axis=1).mean() > 0.95)


def _long(evidence: Evidence, sure: bool) -> Found:
    if sure and (len(evidence.measures) > 6 or sum(column.is_binary for column in evidence.measures) > 2):
        return None
    name = evidence.bag_id or _bag_id(evidence)
    if name is None:
        member = max(evidence.free, key=lambda column: (column.names_members, column.is_text), default=None)
        return None if sure or member is None else {"columns": (member.name,), "bag_id": None}
    codes = bag_codes(evidence.table, name)
    others = [column for column in evidence.free if column.name != name and column.counts]
    varying = [column for column in others if _share_constant(evidence.table, codes, column.name) < 0.9]
    amounts = [c for c in others if c.is_numeric and c.mentions(_AMOUNT_WORDS) and c.name != evidence.member]
    amounts = [column for column in amounts if column in varying or not column.mentions({"weight", "count"})]
    rest = [column for column in varying if column not in amounts and not column.is_date] or others[: not sure]
    if not rest:
        return None
    if evidence.given_scores:
        member = max(rest, key=lambda column: (column.is_numeric, not column.is_id, not column.names_members))
    else:
        member = max(rest, key=lambda c: (c.names_members, c.is_text and not c.is_remark, c.is_id, len(c.counts)))
    if sure and not member.names_members and not evidence.bag_id:
        # Rows of measures may share an outcome too, and a measure of few values may fix it.
        measures = [column for column in rest if column.is_numeric and not column.is_id]
        labelled = not next(column for column in evidence.free if column.name == name).is_numeric
        if len(measures) > 1 or (member in measures and not labelled) or member.is_remark:
            return None
    return {"columns": (member.name,), "bag_id": name, "amount": amounts[0].name if amounts else None}


def _bag_id(evidence: Evidence) -> str | None:
    """The finest repeated id that settles the target. Without a target, one whose rows stand together comes first."""
    ids = [c for c in evidence.free if c.counts and (c.is_whole or not c.is_numeric) and c.name != evidence.member]
    options = []
    for column in ids[:8]:
        codes = bag_codes(evidence.table, column.name)
        bags = int(codes.max()) + 1
        if bags > 0.9 * (codes >= 0).sum() or column.names_members or column.mentions(_AMOUNT_WORDS):
            continue
        if evidence.target is None or not evidence.target.counts:
            runs = 1 + np.count_nonzero(np.diff(codes[codes >= 0]))
            options.append((bags > 0.8 * runs and bags > 1, bags, column.name))
        elif bags > 1 and _share_constant(evidence.table, codes, evidence.target.name) >= 0.8:
            options.append((True, bags, column.name))
    return max(options, key=lambda option: option[:2])[2] if options else None


def _share_constant(table: Table, codes: np.ndarray, name: str) -> float:
    """Among the bags of several rows, the share in which a column has at most one value."""
    cells = table.columns[name]
    rows = (codes >= 0) & ~is_empty(cells)
    values = pd.Series(cells.dictionary_encode().indices.to_numpy()[rows]).groupby(codes[rows])
    several = np.bincount(codes[codes >= 0]) > 1
    differs = (values.min() != values.max()).reindex(range(len(several)), fill_value=False)
    return 1 - float(differs[several].mean()) if several.any() else 0.0


def _indicators(evidence: Evidence, sure: bool) -> Found:
    ticked = [column for column in evidence.measures if column.is_binary]
    if not sure or len(ticked) < 2:
        return None if sure else _names(evidence.free if evidence.chosen else ticked or evidence.measures)
    others = _without_sizes([column for column in evidence.measures if not column.is_binary], ticked)
    counted = any(column.is_whole and np.median(column.numbers) <= 1 for column in others)
    return _names(ticked) if len(ticked) >= 5 * len(others) and not counted else None


def _without_sizes(columns: list[Column], constituents: list[Column]) -> list[Column]:
    """The columns that are not just a row's total, or its number of members."""
    amounts = np.nan_to_num(np.column_stack([column.values for column in constituents]))
    total, present = amounts.sum(axis=1), (amounts > 0).sum(axis=1)
    sizes = (total / 2, present - 1) if columns is constituents else (total, present)  # it may have counted itself
    return [column for column in columns if not any(np.allclose(column.values, size) for size in sizes)]


def _counts(evidence: Evidence, sure: bool) -> Found:
    columns = evidence.free if evidence.chosen else evidence.measures
    if not sure:
        return _names(columns if evidence.chosen or not columns else _without_sizes(columns, columns))
    amounts = [column for column in columns if (column.numbers >= 0).all()]
    absent = [column for column in amounts if not np.nan_to_num(column.values).all()]
    return _names(_without_sizes(amounts, amounts)) if len(absent) > 1 else None


def _shares(evidence: Evidence, sure: bool) -> Found:
    """Columns that add up to 1 or 100 in each row. Without zeros they are as likely to be measures."""
    positive = [column for column in evidence.measures if (column.numbers >= 0).all()]
    stem = Counter(column.stem for column in positive if column.stem is not None).most_common(1)
    choices = [
        [column for column in positive if column.numbers.max() <= 1],
        [column for column in positive if stem and column.stem == stem[0][0]],
        [column for column in positive if column.numbers.max() <= 100],
        [column for column in positive if not np.nan_to_num(column.values).all()],
        [column for column in positive if (np.nan_to_num(column.values) == 0).mean() > 0.1],
    ]
    for columns in (choice for choice in choices if len(choice) > 1):
        amounts = np.nan_to_num(np.column_stack([column.values for column in columns]))
        adds_up = any(np.isclose(amounts.sum(axis=1), whole, rtol=0.03).mean() >= 0.9 for whole in (1, 100))
        if adds_up and (not sure or (amounts == 0).mean() > 0.1):
            return _names(columns)
    return None


def _measures(evidence: Evidence, sure: bool) -> Found:
    counters = [column for column in evidence.free if column.is_numeric]
    return _names(evidence.measures or ([] if sure else counters))


_FINDERS: dict[str, Callable[[Evidence, bool], Found]] = {
    "list": _list,
    "long": _long,
    "slots": _slots,
    "indicators": _indicators,
    "counts": _counts,
    "shares": lambda evidence, sure: _shares(evidence, sure) or (None if sure else _counts(evidence, sure)),
    "measures": _measures,
}
