"""Finding the long layout: one row a member."""

import numpy as np
import pandas as pd

from ltacore.reading.cells import Table
from ltacore.reading.columns import Column
from ltacore.reading.guessing.evidence import Evidence, Found
from ltacore.reading.members import bag_codes
from ltacore.reading.numbers import is_empty
from ltacore.reading.vocabulary import AMOUNT_WORDS


def find_long(evidence: Evidence, sure: bool) -> Found:
    if sure and (len(evidence.measures) > 6 or sum(column.is_binary for column in evidence.measures) > 2):
        return None
    name = evidence.stated.bag_id or _bag_id(evidence)
    if name is None:
        member = max(evidence.free, key=lambda column: (column.names_members, column.is_text), default=None)
        return None if sure or member is None else {"columns": (member.name,), "bag_id": None}
    codes = bag_codes(evidence.table, name)
    others = [column for column in evidence.free if column.name != name and column.counts]
    varying = [column for column in others if share_constant(evidence.table, codes, column.name) < 0.9]
    amounts = [c for c in others if c.is_numeric and c.says(AMOUNT_WORDS) and c.name != evidence.member]
    amounts = [column for column in amounts if column in varying or not column.says({"weight", "count"})]
    rest = [column for column in varying if column not in amounts and not column.is_date] or others[: not sure]
    if not rest:
        return None
    if evidence.stated.given_scores:
        member = max(rest, key=lambda column: (column.is_numeric, not column.is_id, not column.names_members))
    else:
        member = max(rest, key=lambda c: (c.names_members, c.is_text and not c.is_remark, c.is_id, len(c.counts)))
    if sure and not member.names_members and not evidence.stated.bag_id:
        numbered = next(column for column in evidence.free if column.name == name).is_numeric
        if member.is_remark or _could_be_measures(rest, member, codes, numbered):
            return None
    return {"columns": (member.name,), "bag_id": name, "amount": amounts[0].name if amounts else None}


def _could_be_measures(varying: list[Column], member: Column, codes: np.ndarray, numbered: bool) -> bool:
    """Rows of measures may share an outcome too, and a measure of few values may settle it, as a bag's number does."""
    measures = [column for column in varying if column.is_numeric and not column.is_id]
    many = codes.max() >= 8 and stand_together(codes) and len(member.counts) < 0.8 * member.counts.total()
    if many and (member.is_text or (member.is_whole and len(measures) == 1)):
        return False
    return len(measures) > 1 or (member in measures and numbered)


def _bag_id(evidence: Evidence) -> str | None:
    """The finest repeated id that settles the target. Without a target, one whose rows stand together comes first."""
    ids = [c for c in evidence.free if c.counts and (c.is_whole or not c.is_numeric) and c.name != evidence.member]
    options = []
    for column in ids[:8]:
        codes = bag_codes(evidence.table, column.name)
        bags = int(codes.max()) + 1
        if bags > 0.9 * (codes >= 0).sum() or column.names_members or column.says(AMOUNT_WORDS):
            continue
        if evidence.target is None or not evidence.target.counts:
            options.append((stand_together(codes) and bags > 1, bags, column.name))
        elif bags > 1 and share_constant(evidence.table, codes, evidence.target.name) >= 0.8:
            options.append((True, bags, column.name))
    return max(options, key=lambda option: option[:2])[2] if options else None


def stand_together(codes: np.ndarray) -> bool:
    return bool(codes.max() + 1 > 0.8 * (1 + np.count_nonzero(np.diff(codes[codes >= 0]))))


def share_constant(table: Table, codes: np.ndarray, name: str) -> float:
    """Among the bags of several rows, the share in which a column has at most one value."""
    cells = table.columns[name]
    rows = (codes >= 0) & ~is_empty(cells)
    values = pd.Series(cells.dictionary_encode().indices.to_numpy()[rows]).groupby(codes[rows])
    several = np.bincount(codes[codes >= 0]) > 1
    differs = (values.min() != values.max()).reindex(range(len(several)), fill_value=False)
    return 1 - float(differs[several].mean()) if several.any() else 0.0
