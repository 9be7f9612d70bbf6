"""Finding names across a row: a list in one cell, or one column a slot."""

import re
from collections import Counter, defaultdict

import numpy as np
import pyarrow as pa

from ltacore.reading.columns import MEMBER_SEPARATORS, Column
from ltacore.reading.guessing.amounts import add_up
from ltacore.reading.guessing.evidence import Evidence, Found, taking
from ltacore.reading.guessing.pool import name_pool, share_repeating
from ltacore.reading.members import split_amounts
from ltacore.reading.numbers import NUMBER_LIKE
from ltacore.reading.vocabulary import AMOUNT_WORDS, GROUP_WORDS
from ltacore.words import fold

_POSITIONS = {"keeper", "goalkeeper", "goalie", "gk", "back", "defender", "midfielder", "forward", "striker", "winger"}


def find_list(evidence: Evidence, sure: bool) -> Found:
    def is_list(column: Column) -> bool:
        if column.stem is not None and sum(other.stem == column.stem for other in evidence.free) > 1:
            return False
        if (
            column.names_members
            and column.words[-1].endswith("s")
            and (column.separator or member_separator(column) == " ")
        ):
            return True
        if not column.separator or column.is_numeric:
            return False
        if has_listed_amounts(column, column.separator):
            return True
        members = column.members(column.separator)
        varies = len({cell.count(column.separator) for cell in column.counts}) > 1
        recurs = len(members) < 0.8 * members.total() or all(map(NUMBER_LIKE.fullmatch, members))
        short = sum(member.count(" ") for member in members) < 3 * len(members)
        if column.names_members and not varies and column.separator == ",":  # one "member", written "Smith, Ann"
            return False
        # Beside measures, "Smith, Ann" or a few tags are more likely to describe a row than to be a bag.
        rivals = len(evidence.measures)
        tolerated = {"|": np.inf, ";": np.inf, ",": 1 + varies, "\n": 1 + varies}.get(column.separator, 0)
        if recurs and short and not column.is_remark and _are_mixed_freely(column):
            is_typed = all(cell.startswith("[") for cell in column.counts)  # as a program writes a list
            tolerated = np.inf if column.names_members or column.says(GROUP_WORDS) or is_typed else max(tolerated, 1)
        return recurs and short and rivals <= (0 if column.is_remark and column.separator != "|" else tolerated)

    mark = evidence.stated.member_separator
    if mark and (holding := [column for column in evidence.free if any(mark in cell for cell in column.counts)]):
        return taking([max(holding, key=lambda column: (column.names_members, _likeness_to_lists(column, mark)))])
    texts = [column for column in evidence.free if column.is_text or column.names_members or evidence.chosen]
    columns = [column for column in texts if is_list(column)] if sure else texts
    if not columns:
        return None
    best = max(columns, key=lambda c: (c.names_members, bool(c.separator), not c.is_remark, not c.is_id, len(c.counts)))
    return {"columns": (best.name,), "member_separator": member_separator(best)}


def _are_mixed_freely(column: Column) -> bool:
    """Whether each name meets several others, and stands first in one cell and later in another."""
    members = column.members(column.separator)
    return members.total() >= max(3 * len(members), 1.8 * len(column.counts)) and column.changes_places(
        column.separator
    )


def has_listed_amounts(column: Column, mark: str) -> bool:
    """Whether members come with amounts, as in "resin 30%", and are not just numbered, as in "song 14"."""
    members = pa.array(list(column.members(mark or None)), pa.string())
    names, amounts = split_amounts(members)
    if not len(members) or np.isnan(amounts).mean() > 0.1:
        return False
    is_marked = np.mean(
        [bool(re.search(r"[:=%(×]|\d ?(g|kg|mg|ml|cl|oz|x)\b", member)) for member in members.to_pylist()]
    )
    named = (split_amounts(pa.array(cell.split(mark or "\0"))) for cell in list(column.counts)[:50])
    totals, twice = zip(*((np.nansum(each), len(set(own)) < len(own)) for own, each in named), strict=True)
    adds_up = np.isclose(totals, np.median(totals), rtol=0.02).mean() > 0.9
    return bool((is_marked > 0.9 or adds_up) and np.mean(twice) < 0.1 and 2 * len(names.unique()) <= len(members))


def slot_amounts(slots: list[Column], free: list[Column]) -> tuple[str, ...]:
    """For each slot, a column of numbers that is filled where it is: "solvent 2" and "fraction 2"."""
    spare = [c for c in free if c not in slots and (c.is_numeric or not c.counts) and not c.is_id]
    if not all(slot.is_text or not slot.counts for slot in slots) or len(spare) < max(len(slots), 2):
        return ()
    names = slots[0].table.names
    beside = [
        [c for c in spare if names.index(c.name) - names.index(slot.name) == step] for step in (1, -1) for slot in slots
    ]
    choices = [[c for each in beside[at : at + len(slots)] for c in each] for at in (0, len(slots))]
    choices += [[c for c in spare if c.stem == stem] for stem in dict.fromkeys(c.stem for c in spare) if stem]
    for amounts in (choice for choice in choices if len(choice) == len(slots)):
        values = np.nan_to_num(np.column_stack([column.values for column in amounts]))
        filled = np.array([[bool(cell) for cell in slot.cells] for slot in slots]).T
        is_named = amounts[0].says(AMOUNT_WORDS | {"amt", "pct", "vol", "conc", "ratio"}) or "%" in amounts[0].name
        if values.min() >= 0 and (add_up(values) or is_named) and (filled | (values == 0)).mean() > 0.95:
            return tuple(column.name for column in amounts)
    return ()


def _likeness_to_lists(column: Column, mark: str) -> float:
    """How often each name recurs once the cells are parted at this mark."""
    members = column.members(mark)
    return members.total() / max(len(members), 1)


def member_separator(column: Column) -> str:
    """The mark between members. A space counts only if it explains the cells with far fewer names."""
    if column.separator:
        return column.separator
    rare = [mark for mark in "|;" if any(mark in cell for cell in column.counts)]
    if rare or len(words := column.members(" ")) >= 0.7 * len(column.counts):
        return rare[0] if rare else "|"
    return " and " if 2 * words["and"] > len(column.counts) else " "


def further_separators(columns: list[Column], mark: str) -> tuple[str, ...]:
    """Other marks that part known members, as in "Ana, Bo and Cy", or where each scribe has a mark of their own."""
    members = {name for column in columns for name in column.members(mark)}
    found = []
    for other in (each for each in (*MEMBER_SEPARATORS, " and ", " und ", " et ", " y ") if each != mark):
        joined = [name.split(other) for name in members if other in name]
        are_known = [all(part.strip() in members for part in parts) for parts in joined]
        found += [other] if joined and np.mean(are_known) >= 0.8 else []
    return (*found, *[f"{mark} and "] * any(name.startswith("and ") for name in members))[::-1]


def find_slots(evidence: Evidence, sure: bool) -> Found:
    if evidence.chosen and not sure:
        return taking(evidence.free)
    series = defaultdict(list)
    for column in evidence.free:
        series[column.stem].append(column)
    for column in series.pop(None, []):  # "member", "member (2)", ...
        series.get(fold(column.name), []).insert(0, column)
    numbered = [columns for columns in series.values() if len(columns) > 1]
    for columns in numbered:
        amounts = slot_amounts(columns, evidence.free)
        if _are_slots(columns, rivals=0 if amounts else len(set(evidence.measures) - set(columns))):
            return taking([each for each in evidence.free if each in columns or _is_further_slot(each, columns)])
    filled = [
        column for column in evidence.free if column.counts and not (column.is_id or column.is_date or column.is_time)
    ]
    if gaps_trail(filled, lengths=3) and not any(column.is_remark or column.is_binary for column in filled):
        shared = set(filled[0].counts) & set(filled[1].counts)
        if len(shared) > 1 and all(column.is_whole or column.is_text for column in filled):
            return taking(filled)
    words = [column for column in evidence.free if column.is_text and not column.is_remark and not column.is_scale]
    if not words or evidence.stated.given_scores:
        return None if sure else taking(max(numbered, key=len, default=evidence.measures))
    if len(pool := name_pool(evidence.free)) > 2 and len(evidence.measures) > 1:
        return taking(pool)
    seen = Counter(name for column in words for name in column.counts)
    sharing = [
        column
        for column in evidence.free
        if (column.counts or column.is_rare)
        and sum(seen[name] > (column in words) for name in column.counts) * 4 >= len(column.counts)
    ]
    if sum(bool(column.counts) for column in sharing) > 1 and (
        len(set(evidence.measures) - set(sharing)) < 2 or not sure
    ):
        return taking(sharing)
    if sure:
        return None
    recurring = [column for column in words if len(column.counts) < 0.8 * column.counts.total()]
    return taking(recurring or max(numbered, key=len, default=words))


def _is_further_slot(column: Column, series: list[Column]) -> bool:
    """Whether a column of names fills a role beside numbered slots, as "keeper" does beside "back 1" and "back 2"."""
    if not column.is_text or column.is_remark:
        return False
    # A captain or a best player is one of the row's members again.
    if share_repeating(column, series) * column.counts.total() > 0.2 * len(column.cells):
        return False
    shared = set(column.counts) & {name for slot in series for name in slot.counts}
    return column.says(_POSITIONS) or (column.stem is None and 2 * len(shared) > len(column.counts))


def _are_slots(series: list[Column], rivals: int) -> bool:
    """Whether numbered columns hold names. `rivals` counts the measures beside them."""
    if any(c.is_remark or c.is_date or c.is_time or c.is_scale for c in series) or all(c.is_binary for c in series):
        return False
    if not series[0].names_members:
        return rivals < 2 and sum(c.is_text for c in series) > sum(c.is_numeric for c in series)
    if any(column.is_text for column in series):
        return True
    # Numbers can be names too. A name is rarely twice in a row, unlike a count or a mark.
    rows = ([cell for cell in row if cell] for row in zip(*(column.cells for column in series), strict=True))
    repeats = np.mean([len(set(row)) < len(row) for row in rows])
    return bool(repeats < 0.2) and all(column.is_whole or not column.counts for column in series)


def gaps_trail(columns: list[Column], lengths: int = 2) -> bool:
    """Whether rows are filled from the left, as slots are, and often to this many different lengths."""
    if len(columns) < 2:
        return False
    gaps = np.array([[not cell for cell in column.cells] for column in columns]).T
    trails = (gaps[:, :-1] <= gaps[:, 1:]).all(axis=1).mean() > 0.95
    return bool(trails and gaps[:, -1].mean() > 0.2 and len(np.unique(gaps.sum(axis=1))) >= lengths)
