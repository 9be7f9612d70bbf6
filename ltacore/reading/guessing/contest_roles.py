"""The roles in a table of contests, around those that are given."""

from dataclasses import replace
from typing import Any

import numpy as np

from ltacore.reading.cells import Table
from ltacore.reading.columns import Column
from ltacore.reading.contests import Contests
from ltacore.reading.dates import shows_day_first
from ltacore.reading.guessing.matches import find_time
from ltacore.reading.vocabulary import LOW_IS_GOOD, PLACE_WORDS
from ltacore.roles import Roles


def contest_roles(table: Table, found: Contests | None, given: dict[str, Any]) -> Roles:
    """`found` is what the table seems to hold. It is passed over where the user has chosen another layout."""
    fields: dict[str, Any] = {"layout": "contest-long", "columns": ()}
    if found and given.get("layout") in (None, f"contest-{found.layout}"):
        fields = {"layout": f"contest-{found.layout}", "columns": found.sides, "bag_id": found.contest_id}
        fields |= {"standings": found.outcome * (found.layout != "members"), "side": found.side}
        fields |= {} if given.get("standings") or given.get("target") else {"finish": found.finish}
    fields |= {"standings": (given["target"],)} if given.get("target") else {}
    stated = {name: None if value == "" and name != "member_separator" else value for name, value in given.items()}
    fields |= stated | {"target": None}
    roles = Roles(**fields)
    columns = {name: Column(table, name, roles.decimal or ".", roles.missing_in(name)) for name in table.names}
    shown = [columns[name] for name in (roles.columns if roles.layout == "contest-members" else roles.standings)]
    spare = [column for name, column in columns.items() if name not in {*roles.used, *roles.ignored} - {roles.bag_id}]
    time = roles.time if "time" in given else find_time(spare)
    is_timed = any(column.is_time for column in shown)
    return replace(
        roles,
        target=roles.standings[0] if roles.standings else None,
        finish=roles.finish or _finish(roles, shown),  # type: ignore[arg-type]
        # Courses differ in length, so a lead in seconds means more on one than on another.
        result=roles.result or ("wins" if is_timed else None),
        lower_is_better=given.get("lower_is_better", is_timed or any(each.says(LOW_IS_GOOD) for each in shown[:1])),
        times=tuple(column.name for column in (*shown, *map(columns.__getitem__, roles.context)) if column.is_time),
        member_separator=given.get("member_separator", _separator(roles, [columns[name] for name in roles.columns])),
        time=time,
        day_first=given.get("day_first", shows_day_first(columns[time]) if time else None),
        as_category=given.get("as_category", tuple(name for name in roles.context if columns[name].is_code)),
        ignored=tuple(name for name in columns if name not in {*roles.used, time}),
        header=tuple(table.names),
        column_separator=table.separator or None,
    )


def _finish(roles: Roles, shown: list[Column]) -> str:
    if not shown:
        return "order"
    if shown[0].is_text or shown[0].is_binary or (roles.layout == "contest-slots" and len(shown) < len(roles.columns)):
        return "places" if shown[0].says(PLACE_WORDS) else "winner"
    least = min(np.min(column.numbers, initial=np.inf) for column in shown)
    return "places" if shown[0].says(PLACE_WORDS) or (roles.layout == "contest-members" and least == 1) else "points"


def _separator(roles: Roles, held: list[Column]) -> str:
    """Between the members of a side, or in a list between the sides. A mark within names, as in "Lee, Ann", is none."""
    if not held or roles.layout == "contest-members":
        return ""
    if roles.layout == "contest-list":
        return ">" if any(">" in cell for cell in held[0].counts) else held[0].separator or ","
    mark = held[0].separator
    return (
        mark
        if mark and (mark != "," or held[0].changes_places(mark) or len(held[0].members(mark)) <= len(held[0].counts))
        else ""
    )
