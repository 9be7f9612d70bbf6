"""Bags from a table, in each layout."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ltacore import limits
from ltacore.bags.container import Bags
from ltacore.bags.seats import NO_ROLE
from ltacore.errors import InputError, quote
from ltacore.reading.cells import Table
from ltacore.reading.faults import Faults
from ltacore.reading.numbers import (
    EXCEL_ERRORS,
    is_among,
    is_empty,
    mark_evidence,
    parse_numbers,
    to_array,
    without_zero_fraction,
)
from ltacore.reading.slot_roles import slot_roles
from ltacore.reading.times import parse_times
from ltacore.roles import Roles
from ltacore.words import GAPS

# For each member of each row: the row, the member's name and its amount, where amounts are given.
Entries = tuple[np.ndarray, pa.DictionaryArray, np.ndarray | None]

_AMOUNT = r"(?P<amount>\d*[.,]?\d+) ?(?:%|[mk]?g|[mcµu]?[lL]|oz|x|×|parts?)?"
_WITH_AMOUNTS = (
    rf"^\s*(?P<name>.*?[^\s:=(])(?:\s*[:=(×*]\s*|\s+x?){_AMOUNT}\)?\s*$",
    rf"^\s*{_AMOUNT}\s+(?P<name>.*\S)\s*$",
)
_BRACKETED = r"(?s)^[\[{]([^\[\]{}]*)[\]}]$"  # Python and JSON write a list as ['Ana', 'Bo']


def bag_codes(table: Table, name: str) -> np.ndarray:
    """Each row's bag, numbered in order of appearance, or -1.

    Where ids stand only on the first row of their bags, as merged cells leave them, the rows below belong to it.
    """
    cells = pc.utf8_normalize(table.columns[name], "NFKC")
    gaps = is_empty(cells)
    codes = to_array(pc.if_else(gaps, None, cells).dictionary_encode().indices.fill_null(-1)).astype(np.int64)
    if gaps.any() and codes.max() + 1 == (~gaps).sum():
        codes = np.where(table.empty, -1, np.maximum.accumulate(codes))
    return codes


def read_bags(table: Table, roles: Roles, faults: Faults, known: set[str] | None = None) -> tuple[Bags, np.ndarray]:
    """The bags, and the bag of each row or -1. A bag may be empty, and then its rows are marked as faulty.

    `known` are the members of the model that will score them. With these, each cell is read on its own.
    """
    owners = np.arange(len(table))
    if roles.layout == "long":
        if not roles.bag_id:
            raise InputError("With one row a member, a column must say which bag each row belongs to. Choose it.")
        owners = bag_codes(table, roles.bag_id)
        faults.add_cells(owners < 0, roles.bag_id, "an id")
    entries = read_entries(table, roles, faults, known)
    bags = gather(entries, owners[entries[0]], int(owners.max()) + 1, roles, faults, known)
    faults.add(np.append(bags.lengths, 0)[owners] == 0, "the bag is empty")
    return bags, owners


def read_entries(table: Table, roles: Roles, faults: Faults, known: set[str] | None) -> Entries:
    reader = {"slots": _from_slots, "long": _from_long}.get(roles.layout, _from_amounts)
    return _from_list(table, roles, faults, known) if roles.layout == "list" else reader(table, roles, faults)


def gather(
    entries: Entries, places: np.ndarray, count: int, roles: Roles, faults: Faults, known: set[str] | None
) -> Bags:
    """`count` bags, where `places` holds each entry's bag. A row with an entry that is no member is marked."""
    rows, names, amounts = entries
    typed = names.dictionary if roles.given_scores else one_spelling(names.dictionary, known)
    if same := dict(roles.same):
        typed = pa.array([same.get(name, name) for name in typed.to_pylist()], pa.string())
    spelled = typed.dictionary_encode()
    codes, distinct = to_array(spelled.indices)[to_array(names.indices)], spelled.dictionary
    named = ~is_empty(distinct)
    if roles.empty_slot:
        named &= to_array(pc.not_equal(without_zero_fraction(distinct), without_zero_fraction(roles.empty_slot)))

    def mark(faulty: np.ndarray, reason: str) -> None:
        found = (named & faulty)[codes]
        culprits = dict(zip(rows[found].tolist(), codes[found].tolist(), strict=True))
        faults.add(rows[found], lambda row: reason.format(quote(distinct[culprits[row]])))

    mark(is_among(distinct, EXCEL_ERRORS), "{} is a spreadsheet's error, not a member")
    if roles.given_scores:
        named &= ~is_among(distinct, GAPS)
        scores = _scores(distinct, roles)
        mark(np.isnan(scores), "the score {} is not a number")
    else:
        limits.refuse_above(int(named.sum()), limits.CONSTITUENTS, "constituents")
    kept = named[codes] & ~faults.found[rows]
    places, codes, amounts = places[kept], codes[kept], None if amounts is None else amounts[kept]
    members = scores[codes] if roles.given_scores else pd.Categorical.from_codes(codes, distinct.to_pylist())
    limits.refuse_above(np.bincount(places).max(initial=0), limits.BAG_MEMBERS, "members in one bag")
    if amounts is not None and "shares" in (roles.layout, roles.amount_kind):  # so that 50 grams are not 50 members
        amounts = amounts / np.maximum(np.bincount(places, amounts), np.finfo(float).tiny)[places]
    held = entry_roles(faults.table, roles)
    return Bags.from_entries(places, members, amounts, count, None if held is None else held[kept])


def entry_roles(table: Table, roles: Roles) -> np.ndarray | None:
    """The role of each entry, in the order in which they are read: by row, or slot after slot."""
    if roles.role:
        cells = table.columns[roles.role]
        words = pd.Series(np.where(is_empty(cells), NO_ROLE, cells.to_pylist()), dtype=object)
        # A role is spelled as it is on its first row.
        return words.groupby(words.str.casefold()).transform("first").to_numpy()
    if not roles.slot_roles:
        return None
    first, second = (slot_roles(slots, of_side=bool(roles.opponents)) for slots in (roles.columns, roles.opponents))
    return np.array(first + second, object).repeat(len(table))


def one_spelling(names: pa.Array, known: set[str] | None) -> pa.Array:
    """7 and 7.0 are one member. It is called as the model calls it, or else 7, unless it stands among 7.1 and 7.2."""
    plain = without_zero_fraction(names)
    if known is not None:
        twins = dict(zip(without_zero_fraction(pa.array(known, pa.string())).to_pylist(), known, strict=True))
        pairs = zip(names.to_pylist(), plain.to_pylist(), strict=True)
        return pa.array([name if name in known else twins.get(twin, twin) for name, twin in pairs], pa.string())
    if not pc.any(pc.match_substring_regex(plain, r"^\d+\.\d+$")).as_py():
        return plain
    return pc.if_else(pc.is_in(plain, names), plain, names)


def _scores(names: pa.Array, roles: Roles) -> np.ndarray:
    """Scores may show a decimal mark of their own, as the guess for the table does not look inside lists."""
    points, commas, doubtful = mark_evidence(names)
    if roles.decimal is None and len(doubtful) and not points + commas:
        raise InputError(f"The score {quote(names[doubtful[0]])} is ambiguous. Choose the decimal mark.")
    return parse_numbers(names, "," if commas > points else "." if points else roles.decimal or ".")


def _from_list(table: Table, roles: Roles, faults: Faults, known: set[str] | None) -> Entries:
    cells = table.columns[roles.columns[0]]
    mark = "|" if roles.member_separator is None else roles.member_separator or "\0"  # no cell holds that one
    sample = cells.take(table.sample)
    bracketed = known is not None or (is_empty(sample) | pc.match_substring_regex(sample, _BRACKETED)).mean() > 0.9
    if bracketed:
        cells = _unwrapped(cells, _BRACKETED, known)
    for further in roles.further_separators:
        cells = pc.if_else(_is_known(cells, known), cells, pc.replace_substring(cells, further, mark))
    longest = pc.max(pc.count_substring(cells, mark)).as_py()
    if longest > limits.BAG_MEMBERS:
        limits.refuse_above(longest + 1, limits.BAG_MEMBERS, "members in one bag")
    lists = pc.split_pattern(cells, mark)
    spelled = lists.flatten().dictionary_encode()
    names = pc.utf8_trim_whitespace(spelled.dictionary)
    if bracketed:
        names = _unwrapped(names, """^['"](.*)['"]$""", known)
    rows, amounts = to_array(lists.value_parent_indices()), None
    if roles.listed_amounts:
        names, stated = split_amounts(names)
        amounts = np.where(is_empty(names), 0, stated)[to_array(spelled.indices)]
        amounts[np.isnan(amounts) & (np.bincount(rows)[rows] == 1)] = 1  # a lone member is the whole
        if roles.amount_kind == "counts":
            amounts = np.nan_to_num(amounts, nan=1)
        faults.add_cells(rows[np.isnan(amounts)], roles.columns[0], "a list with an amount for each member")
    return rows, names.dictionary_encode().take(spelled.indices), amounts


def split_amounts(members: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """Each member's name and amount, from "resin 30%", "resin: 30", "resin (30 g)" or "2 x resin". NaN for none."""
    names, amounts = members, np.full(len(members), np.nan)
    for pattern in _WITH_AMOUNTS:
        parts = pc.extract_regex(members, pattern)
        stated = parse_numbers(pc.replace_substring(pc.struct_field(parts, "amount").fill_null(""), ",", "."))
        is_new = np.isnan(amounts) & ~np.isnan(stated)
        names, amounts = pc.if_else(is_new, pc.struct_field(parts, "name"), names), np.where(is_new, stated, amounts)
    return names, amounts


def _unwrapped(texts: pa.Array, wrapping: str, known: set[str] | None) -> pa.Array:
    return pc.if_else(_is_known(texts, known), texts, pc.replace_substring_regex(texts, wrapping, r"\1"))


def _is_known(texts: pa.Array, known: set[str] | None) -> pa.Array:
    return pc.is_in(texts, pa.array(known or (), pa.string()))


def _from_slots(table: Table, roles: Roles, faults: Faults) -> Entries:
    cells = pa.concat_arrays([table.columns[name] for name in roles.columns])
    if roles.amounts and len(roles.amounts) != len(roles.columns):
        raise InputError(
            f"Each of the {len(roles.columns)} slots needs one column of amounts, not {len(roles.amounts)}."
        )
    amounts = []
    for slot, name in zip(roles.columns, roles.amounts, strict=False):
        values, is_unused = table.numbers(name, roles.decimal), is_among(table.columns[slot], GAPS)
        faults.add_cells(~(values >= 0) & ~is_unused, name, "an amount of 0 or more")
        faults.add_cells((values > 0) & is_empty(table.columns[slot]), slot, "a member")
        amounts.append(np.nan_to_num(values))
    rows = np.tile(np.arange(len(table)), len(roles.columns))
    return rows, cells.dictionary_encode(), np.concatenate(amounts) if amounts else None


def _from_long(table: Table, roles: Roles, faults: Faults) -> Entries:
    cells, amounts = table.columns[roles.columns[0]], None
    faults.add_cells(is_empty(cells), roles.columns[0], "a member")
    if roles.amount:
        is_timed = roles.amount in roles.times  # minutes played, as 34:12
        amounts = (
            parse_times(table.columns[roles.amount])
            if is_timed
            else table.numbers(roles.amount, roles.decimal, ticks=True)
        )
        faults.add_cells(np.isnan(amounts), roles.amount, "a number")
        faults.add_cells(amounts < 0, roles.amount, "an amount of 0 or more")
    return np.arange(len(table)), cells.dictionary_encode(), amounts


def _signs(table: Table, name: str, roles: Roles) -> np.ndarray:
    """1 and −1 for the cells that name the first and the second side."""
    first, second = (is_among(table.columns[name], (side.lower(),)) for side in roles.sides)
    return np.where(first, 1.0, np.where(second, -1.0, table.numbers(name, roles.decimal)))


def _from_amounts(table: Table, roles: Roles, faults: Faults) -> Entries:
    """One column a constituent, where an empty cell means that it is absent."""
    rows, amounts = [], []
    for name in roles.columns:
        values = (
            _signs(table, name, roles)
            if roles.layout == "signs" and roles.sides
            else table.numbers(name, roles.decimal, ticks=True)
        )
        gaps = np.flatnonzero(np.isnan(values))
        if len(gaps):
            values[gaps[is_among(table.columns[name].take(gaps), ("", "-", "–", "—"))]] = 0
        if roles.layout == "indicators":
            faults.add_cells((values != 0) & (values != 1), name, "0 or 1")
        elif roles.layout != "signs":
            faults.add_cells(~(values >= 0), name, "an amount of 0 or more")
        elif roles.amount_kind == "shares":
            faults.add_cells(np.isnan(values), name, "a number")
        else:
            faults.add_cells(~np.isin(values, (-1, 0, 1)), name, " or ".join(map(quote, roles.sides)) or "1, 0 or -1")
        rows.append(np.flatnonzero(np.abs(values) > 0))
        amounts.append(values[rows[-1]])
    codes = np.repeat(np.arange(len(rows)), list(map(len, rows)))
    return np.concatenate(rows), pa.DictionaryArray.from_arrays(codes, roles.columns), np.concatenate(amounts)
