"""Recognising a table's layout. Each layout has a finder, which returns the roles that it would take, or None.

A finder with `sure=True` asks for clear signs. Otherwise the user has said that the table has this layout, or holds
bags, and it makes the best of what is there.
"""

from collections.abc import Callable
from typing import Any

from ltacore.checks import FEWEST_ROWS
from ltacore.reading.guessing.across import find_list, find_slots, gaps_trail
from ltacore.reading.guessing.amounts import find_blends, find_counts, find_indicators, find_shares
from ltacore.reading.guessing.evidence import Evidence, Found, taking
from ltacore.reading.guessing.long import find_long
from ltacore.reading.guessing.marks import in_one_wording, on_one_scale
from ltacore.reading.numbers import NUMBER_LIKE


def find_layout(evidence: Evidence, layout: str | None, family: str | None) -> tuple[str, dict[str, Any]]:
    """The layout and its roles. The best attempt may name no column at all."""
    if layout is None and family in ("measures", "criteria"):
        layout = family
    if layout is not None:
        finder = _FINDERS[layout]
        return layout, finder(evidence, True) or finder(evidence, False) or {"columns": ()}
    tries = [(name, True) for name in ("list", "slots", "long", "indicators", "shares")]
    if family == "bags":
        tries += [("long", False)] if evidence.target else []
        tallies = all(NUMBER_LIKE.fullmatch(column.name) for column in evidence.measures)  # one column a mark
        tries += (
            [("slots", False)]
            if (evidence.stated.given_scores and not tallies) or gaps_trail(evidence.measures)
            else []
        )
        tries += [("shares", False)] if find_shares(evidence, False) else [("counts", True)]
    elif evidence.measures or any(column.is_scale or column.name in evidence.marked for column in evidence.worded):
        tries += [("measures", True)]
    texts = [column for column in evidence.free if column.is_text]
    lone = len(texts) == 1 or any(column.separator and not column.is_remark for column in texts)
    for name, sure in [*tries, ("list" if lone else "slots", False), ("list", False)]:
        if (found := _FINDERS[name](evidence, sure)) and (name != "long" or found["bag_id"]):
            return name, found
    return "list" if family == "bags" else "measures", {"columns": ()}


def _find_measures(evidence: Evidence, sure: bool) -> Found:
    # A column that is mostly gaps would take most rows with it, unless gaps are used.
    fewest = FEWEST_ROWS if evidence.stated.gaps else len(evidence.table.sample) / 2
    dense = [column for column in evidence.measures if len(column.numbers) >= fewest]
    # The target's own margin of error is not known before the target is.
    usable = [column for column in dense if evidence.chosen or not column.is_margin_of(evidence.target)]
    usable += [c for c in evidence.worded if c.counts.total() >= fewest or c.name in evidence.marked]
    return taking([column for column in evidence.free if column in usable] or evidence.measures)


def _find_criteria(evidence: Evidence, sure: bool) -> Found:
    """Unless the user has chosen them, the measures that share a scale."""
    found = (_find_measures(evidence, sure) or {}).get("columns", ())
    numeric = [column for column in evidence.measures if column.name in found]
    alike = max(on_one_scale(numeric), in_one_wording(evidence.free)[0], key=len)
    return taking(evidence.free if evidence.chosen else alike if len(alike) > 1 else numeric)


def _find_shares(evidence: Evidence, sure: bool) -> Found:
    return find_shares(evidence, sure) or (find_blends if sure else find_counts)(evidence, sure)


_FINDERS: dict[str, Callable[[Evidence, bool], Found]] = {
    "list": find_list,
    "long": find_long,
    "slots": find_slots,
    "indicators": find_indicators,
    "counts": find_counts,
    "shares": _find_shares,
    "measures": _find_measures,
    "criteria": _find_criteria,
}
