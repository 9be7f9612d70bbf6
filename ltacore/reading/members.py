"""Bags from a table, in each layout."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ltacore import limits
from ltacore.bags.container import Bags
from ltacore.errors import InputError, quote
from ltacore.reading.faults import Faults
from ltacore.reading.numbers import GAPS, is_among, is_empty, mark_evidence, parse_numbers, to_array
from ltacore.reading.roles import Roles
from ltacore.reading.tables import Table

# For each member of each row: the row, the member's name and its amount, where amounts are given.
Entries = tuple[np.ndarray, pa.DictionaryArray, np.ndarray | None]


def bag_codes(table: Table, name: str) -> np.ndarray:
    """Each row's bag, numbered in order of appearance, or -1.

    Where ids stand only on the first row of their bags, as merged cells leave them, the rows below belong to it.
    """
    cells = pc.replace_substring(table.columns[name], "\u00a0", " ")
    gaps = is_empty(cells)
    codes = to_array(pc.if_else(gaps, None, cells).dictionary_encode().indices.fill_null(-1)).astype(np.int64)
    if gaps.any() and codes.max() + 1 == (~gaps).sum():
        codes = np.where(table.empty, -1, np.maximum.accumulate(codes))
    return codes


def read_bags(table: Table, roles: Roles, faults: Faults) -> tuple[Bags, np.ndarray]:
    """The bags, and the bag of each row or -1. A bag may be empty, and then its rows are marked as faulty."""
    owners = np.arange(len(table))
    if roles.layout == "long":
        if not roles.bag_id:
            raise InputError("With one row a member, a column must say which bag each row belongs to. Choose it.")
        owners = bag_codes(table, roles.bag_id)
        faults.add_cells(owners < 0, roles.bag_id, "an id")
    reader = {"list": _from_list, "slots": _from_slots, "long": _from_long}.get(roles.layout, _from_amounts)
    rows, names, amounts = reader(table, roles, faults)
    codes, distinct = to_array(names.indices), names.dictionary
    named = ~is_empty(distinct)
    if roles.empty_slot:
        named &= to_array(pc.not_equal(distinct, roles.empty_slot))
    if roles.given_scores:
        named &= ~is_among(distinct, GAPS)
        scores = _scores(distinct, roles)
        typos = (named & np.isnan(scores))[codes]
        culprits = dict(zip(rows[typos].tolist(), codes[typos].tolist(), strict=True))
        faults.add(rows[typos], lambda row: f"the score {quote(distinct[culprits[row]])} is not a number")
    else:
        limits.refuse_above(int(named.sum()), limits.CONSTITUENTS, "constituents")
    kept = named[codes] & ~faults.found[rows]
    rows, codes, amounts = rows[kept], codes[kept], None if amounts is None else amounts[kept]
    members = scores[codes] if roles.given_scores else pd.Categorical.from_codes(codes, distinct.to_pylist())
    count = int(owners.max()) + 1
    limits.refuse_above(np.bincount(owners[rows]).max(initial=0), limits.BAG_MEMBERS, "members in one bag")
    bags = Bags.from_entries(owners[rows], members, amounts, count)
    faults.add(np.append(bags.lengths, 0)[owners] == 0, "the bag is empty")
    return bags, owners


def _scores(names: pa.Array, roles: Roles) -> np.ndarray:
    """Scores may show a decimal mark of their own, as the guess for the table does not look inside lists."""
    points, commas, doubtful = mark_evidence(names)
    if roles.decimal is None and len(doubtful) and not points + commas:
        raise InputError(f"The score {quote(names[doubtful[0]])} is ambiguous. Choose the decimal mark.")
    return parse_numbers(names, "," if commas > points else "." if points else roles.decimal or ".")


def _from_list(table: Table, roles: Roles, faults: Faults) -> Entries:
    cells, mark = table.columns[roles.columns[0]], roles.member_separator or "|"
    # Python and JSON write a list as ['Ana', 'Bo'].
    bracketed = (
        to_array(pc.match_substring_regex(cells.take(table.sample), r"(?s)^([\[{][^\[\]{}]*[\]}]|)$")).mean() > 0.9
    )
    if bracketed:
        cells = pc.replace_substring_regex(cells, r"(?s)^[\[{](.*)[\]}]$", r"\1")
    longest = pc.max(pc.count_substring(cells, mark)).as_py()
    if longest > limits.BAG_MEMBERS:
        limits.refuse_above(longest + 1, limits.BAG_MEMBERS, "members in one bag")
    lists = pc.split_pattern(cells, mark)
    spelled = lists.flatten().dictionary_encode()
    names = pc.utf8_trim_whitespace(spelled.dictionary)
    if bracketed:
        names = pc.replace_substring_regex(names, """^['"](.*)['"]$""", r"\1")
    return to_array(lists.value_parent_indices()), names.dictionary_encode().take(spelled.indices), None


def _from_slots(table: Table, roles: Roles, faults: Faults) -> Entries:
    cells = pa.concat_arrays([table.columns[name] for name in roles.columns])
    return np.tile(np.arange(len(table)), len(roles.columns)), cells.dictionary_encode(), None


def _from_long(table: Table, roles: Roles, faults: Faults) -> Entries:
    cells, amounts = table.columns[roles.columns[0]], None
    faults.add_cells(is_empty(cells), roles.columns[0], "a member")
    if roles.amount:
        amounts = faults.numbers(roles.amount, roles.decimal)
        faults.add_cells(amounts < 0, roles.amount, "an amount of 0 or more")
    return np.arange(len(table)), cells.dictionary_encode(), amounts


def _from_amounts(table: Table, roles: Roles, faults: Faults) -> Entries:
    """One column a constituent, where an empty cell means that it is absent."""
    rows, amounts = [], []
    for name in roles.columns:
        values = table.numbers(name, roles.decimal)
        gaps = np.flatnonzero(np.isnan(values))
        if len(gaps):
            values[gaps[is_among(table.columns[name].take(gaps), ("", "-", "–", "—"))]] = 0
        if roles.layout == "indicators":
            faults.add_cells((values != 0) & (values != 1), name, "0 or 1")
        else:
            faults.add_cells(~(values >= 0), name, "an amount of 0 or more")
        rows.append(np.flatnonzero(values > 0))
        amounts.append(values[rows[-1]])
    codes = np.repeat(np.arange(len(rows)), list(map(len, rows)))
    row, amount = np.concatenate(rows), np.concatenate(amounts)
    if roles.layout == "shares":  # so that whole percentages are not taken for counts
        amount /= np.bincount(row, amount)[row]
    return row, pa.DictionaryArray.from_arrays(codes, roles.columns), amount
