"""The two sides of each match, in each layout."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ltacore.bags.container import Bags
from ltacore.errors import InputError, listing, quote
from ltacore.reading.cells import Table
from ltacore.reading.columns import Column
from ltacore.reading.dates import read_moments
from ltacore.reading.faults import Faults
from ltacore.reading.members import Entries, bag_codes, gather, read_entries
from ltacore.reading.numbers import is_among, is_empty, to_array, without_zero_fraction
from ltacore.reading.vocabulary import STATUS_WORDS, WALKOVER, tokens
from ltacore.roles import Roles
from ltacore.words import GAPS, fold

Side = list[str] | dict[str, float]  # names, or each name's share of the minutes


def check_sides(table: Table, roles: Roles) -> None:
    """Make sure that the roles name two sides."""
    if roles.repeats:
        raise InputError("Matches have no replicate columns. Give each match its own row.")
    if not roles.columns or not (roles.opponents or roles.layout in ("match-long", "signs")):
        raise InputError(
            f"Cannot tell which columns hold the two sides: {listing(table.names, 12)}. Choose those of the first side "
            "and its opponents, or with one row a player, those of the match and the side."
        )
    if roles.layout == "match-long" and len(roles.columns) > 1:
        raise InputError(f"With one row a player, one column holds the players, not {listing(roles.columns)}.")
    if roles.member_separator is not None and len(roles.columns) + len(roles.opponents) > 2:
        raise InputError("A mark between members applies only where each side is a list in one cell.")


def read_matches(
    table: Table, roles: Roles, faults: Faults, known: set[str] | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """An array of (first, second) pairs; the match of each row, or -1; and the side of each row that is one player."""
    owners, row_sides = match_keys(table, roles, faults)
    _mark_unplayed(faults, roles)
    if roles.layout == "match-long":
        entries = read_entries(
            table, replace(roles, layout="list" if roles.member_separator else "long"), faults, known
        )
        sides = row_sides[entries[0]]
    elif roles.layout == "signs":
        rows, names, amounts = read_entries(table, roles, faults, known)
        assert amounts is not None
        entries, sides = (rows, names, np.abs(amounts)), amounts < 0
    else:
        entries, sides = _from_columns(table, roles, faults, known)
    count = int(owners.max()) + 1
    bags = gather(entries, 2 * owners[entries[0]] + sides, 2 * count, roles, faults, known)
    is_short = np.append(bags.lengths.reshape(-1, 2).min(axis=1) == 0, False)
    faults.spread(owners)
    faults.add(is_short[owners], "one of its sides is empty")
    each = as_sides(bags, as_shares=roles.amount_kind == "shares")
    return np.fromiter(zip(each[::2], each[1::2], strict=True), object, count), owners, row_sides


def _from_columns(table: Table, roles: Roles, faults: Faults, known: set[str] | None) -> tuple[Entries, np.ndarray]:
    """Each side is a list in one cell, or has one column a slot."""
    layout = "slots" if roles.member_separator is None else "list"
    first, second = (
        read_entries(table, replace(roles, layout=layout, columns=columns), faults, known)  # type: ignore[arg-type]
        for columns in (roles.columns, roles.opponents)
    )
    names = pa.concat_arrays([first[1].dictionary_decode(), second[1].dictionary_decode()]).dictionary_encode()
    return (np.concatenate([first[0], second[0]]), names, None), np.repeat([0, 1], [len(first[0]), len(second[0])])


def _mark_unplayed(faults: Faults, roles: Roles) -> None:
    """A bye stands where a side would. A walkover stands in the result, or in a column of remarks."""
    table = faults.table
    for name in (*roles.columns, *roles.opponents) if roles.byes else ():
        faults.add(is_among(table.columns[name], tuple(map(str.lower, roles.byes))), "it is a bye")
    remarks = [name for name in roles.ignored if not STATUS_WORDS.isdisjoint(tokens(name))]
    for name in (*roles.targets, *remarks) if roles.target or roles.winners_first else ():
        cells = table.columns[name].dictionary_encode()
        is_walkover = to_array(pc.match_substring_regex(cells.dictionary, WALKOVER, ignore_case=True))
        faults.add(is_walkover[to_array(cells.indices)], "it is a walkover")


def match_keys(table: Table, roles: Roles, faults: Faults) -> tuple[np.ndarray, np.ndarray]:
    """The match of each row, or -1, and the side of each row that is one player."""
    if roles.layout != "match-long":
        return np.arange(len(table)), np.zeros(len(table), int)
    if not roles.bag_id or not roles.side:
        raise InputError("With one row a player, one column must name the match and another the side. Choose them.")
    owners = bag_codes(table, roles.bag_id)
    faults.add_cells(owners < 0, roles.bag_id, "an id")
    sides = side_codes(table, roles.side, owners, roles.sides)
    faults.add_cells(sides < 0, roles.side, " or ".join(map(quote, roles.sides)) or "a side")
    faults.add(sides > 1, f"its match has more than two sides in {quote(roles.side)}")
    return owners, sides.clip(0, 1)


def side_codes(table: Table, name: str, owners: np.ndarray, sides: tuple[str, ...]) -> np.ndarray:
    """Each row's side, or -1: its place among `sides`, or without those, in the order of its match's rows."""
    cells = pc.utf8_lower(without_zero_fraction(table.columns[name])).dictionary_encode()
    codes = to_array(cells.indices)
    if sides:
        return pd.Index(map(fold, sides)).get_indexer(list(map(fold, cells.dictionary.to_pylist())))[codes]
    keys = pd.DataFrame({"match": owners, "side": codes})[~is_empty(cells.dictionary)[codes]]
    places = keys.drop_duplicates().groupby("match").cumcount().to_numpy()
    found = np.full(len(table), -1)
    found[keys.index] = places[keys.groupby(["match", "side"], sort=False).ngroup().to_numpy()]
    return found


def as_sides(bags: Bags, as_shares: bool) -> list[Side]:
    if bags.seats:
        return list(bags)
    names = bags.names.to_numpy(object)[bags.members]
    if as_shares:
        shares = list(zip(names.tolist(), bags.amounts.tolist(), strict=True))
        return [dict(shares[start:end]) for start, end in pairwise(bags.starts.tolist())]
    members = np.repeat(names, bags.amounts.astype(int)).tolist()
    return [members[start:end] for start, end in pairwise([0, *np.cumsum(bags.totals).astype(int).tolist()])]


def second_listings(table: Table, roles: Roles, results: np.ndarray) -> np.ndarray:
    """The rows that give an earlier row's match again from the other side: the sides swapped, the result turned."""
    sides = [
        list(zip(*(table.columns[name].to_pylist() for name in each), strict=True))
        for each in (roles.columns, roles.opponents)
    ]
    times = table.columns[roles.time].to_pylist() if roles.time else [""] * len(table)
    leads = results - 0.5 * (roles.result == "wins")
    waiting: Counter[tuple[object, ...]] = Counter()
    is_second = np.zeros(len(table), bool)
    for row, (first, second, time, lead) in enumerate(zip(*sides, times, leads.tolist(), strict=True)):
        if waiting[second, first, time, -lead]:
            waiting[second, first, time, -lead] -= 1
            is_second[row] = True
        else:
            waiting[first, second, time, lead] += 1
    return is_second


def read_time(faults: Faults, roles: Roles, owners: np.ndarray, *, gaps: bool = False) -> np.ndarray | None:
    """When each match was played: the earliest of its rows. Rows without a time are marked, unless `gaps`."""
    if not (name := roles.time):
        return None
    column = Column.of(faults.table, name, roles)
    moments = pd.Series(read_moments(column, roles.day_first))
    if moments.isna().all() and not gaps:
        raise InputError(f"The time {quote(name)} {column.what_it_holds()}. It must hold dates or numbers.")
    time = moments.groupby(owners).min().reindex(range(owners.max() + 1)).to_numpy()
    if gaps:
        return time
    is_typo = moments.isna().to_numpy() & ~is_among(faults.table.columns[name], GAPS)
    is_absent = np.append(pd.isna(time), False)[owners]
    faults.add_cells(is_typo | is_absent, name, "a number" if time.dtype == float else "a date")
    return time


def members_of(matches: Iterable[Iterable[Side]]) -> list[str]:
    return sorted({name for match in matches for side in match for name in side})


def _on_several(sides: Iterable[Side]) -> set[str]:
    seen, again = set[str](), set[str]()
    for side in sides:
        again |= seen.intersection(side)
        seen.update(side)
    return again


def both_sides_note(table: Table, matches: list[tuple[Side, Side]], rows: np.ndarray) -> str:
    """Names the members who play against themselves. `rows` holds the row of the table behind each match."""
    found = [(row, both) for row, sides in zip(rows.tolist(), matches, strict=True) if (both := _on_several(sides))]
    if not found:
        return ""
    places = (f"{listing(sorted(names))} on {table.place(row)}" for row, names in found)
    return (
        f"On both sides of one match: {listing(places, quoted=False)}. "
        "These matches are used as they stand. Correct them, unless the name is a placeholder."
    )
