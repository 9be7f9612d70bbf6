"""A shipped example and its settings in the page's address. Of an upload, the address holds nothing."""

from contextlib import suppress
from dataclasses import fields
from typing import Annotated, Any, Literal

import msgspec
import streamlit as st

from dashboard import memory
from dashboard.source import File, Settings, Source
from dashboard.views.settings import MOST_DRAWS
from ltacore.command.serve import claim
from ltacore.roles import Roles
from ltacore.studies.examples import EXAMPLES

_Number = float | None
_Percent = Annotated[float, msgspec.Meta(ge=0, le=100)]
# The choices that hold in every mode, and what an address may say for each.
_CHOICES: dict[str, Any] = {
    "intervals": bool,
    "role_effects": bool,
    "outcome": Literal["auto", "number", "binary", "ordered"],
    "draws": Annotated[int, msgspec.Meta(ge=10, le=MOST_DRAWS)],
    "generator": str,
    "power": Annotated[float, msgspec.Meta(ge=-6, le=6)],
    "shapes": dict[str, str],
    "directions": dict[str, str],
    "weight_bounds": dict[str, tuple[_Percent, _Percent]],
    "curve_pins": dict[str, list[tuple[float | str | None, _Number]]],
    "operator": str,
    "operator_weights": list[tuple[_Number]],
    "pinned_scores": list[tuple[str | None, _Number]],
}
_ROLES: dict[str, Any] = {role.name: role.type for role in fields(Roles)}
_ROLE_PREFIX = "read."


def opened_source(family: str) -> Source:
    """What the page shows: what the address names if the session begins here, and else what it showed last."""
    desk, query = memory.desk(family), st.query_params.to_dict()
    examples = [key for key, example in EXAMPLES.items() if example.family == family]
    if "open" in query:
        if opening := claim(query["open"], memory.browser_name()):
            st.session_state["first_page"] = None
            settings = Settings(roles=opening.roles, brought=File("model", opening.model) if opening.model else None)
            return Source(opening.name, opening.content, settings, opening.roles, family=family, slot="new")
        st.session_state["notice"] = "That link has been used by another browser, or its server has stopped."
    if st.session_state.get("first_page", family) == family:
        st.session_state["first_page"] = None
        slot = query.get("example") or query.get("show", "upload")
        # After a reload the address names what the desk has, which holds more than the address does.
        if slot in examples and (slot not in desk or query != _query(desk[slot])):
            return _source_of(query, desk.get(slot) or Source.of_example(slot))
        if slot in desk:
            return desk[slot]
    return next(reversed(desk.values()), None) or Source.of_example(examples[0])


def write_address(source: Source) -> None:
    if (query := _query(source)) != st.query_params.to_dict():
        st.query_params.from_dict(query)


def _query(source: Source) -> dict[str, str]:
    if source.example is None:
        return {} if source.slot == "upload" else {"show": source.slot}
    now = source.settings
    values: dict[str, Any] = {"example": source.slot}
    values |= {"mode": now.mode} if now.mode != "Auto" else {}
    values |= {name: value for name, value in now.choices.items() if name in _CHOICES and value not in (None, [], {})}
    values |= now.hand_set if now.mode == "Manual" else {}
    usual = source.usual_roles
    values |= {_ROLE_PREFIX + role: value for role, value in now.roles.items() if value != usual.get(role)}
    return {name: v if isinstance(v, str) else msgspec.json.encode(v).decode() for name, v in values.items()}


def _source_of(query: dict[str, str], source: Source) -> Source:
    """The example with the address's settings. Its kept fits stay. What makes no sense is passed over."""
    mode = _valid(query, {"mode": Literal["Manual", "Paper"]}).get("mode", "Auto")
    roles = _valid({name.removeprefix(_ROLE_PREFIX): text for name, text in query.items() if "." in name}, _ROLES)
    roles |= _valid(query, {"lower_is_better": bool})  # the one role that a link may name without the prefix
    usual = {role: value for role, value in source.usual_roles.items() if role != "labels" or "target" not in roles}
    # The page's controls pick their own values from these, and check them.
    hand_set = query | _valid(query, dict.fromkeys(query, bool | float)) if mode == "Manual" else {}
    source.change(roles=usual | roles, mode=mode, hand_set=hand_set, choices=_valid(query, _CHOICES))
    return source


def _valid(query: dict[str, str], types: dict[str, Any]) -> dict[str, Any]:
    """The values that have their type, as JSON or else as plain text."""
    found = {}
    for name in query.keys() & types.keys():
        with suppress(msgspec.MsgspecError):
            found[name] = msgspec.convert(query[name], types[name])
        with suppress(msgspec.MsgspecError):
            found.setdefault(name, msgspec.json.decode(query[name], type=types[name]))
    return found
