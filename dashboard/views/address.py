"""A shipped example and its settings in the page's address. With an upload on screen, the address holds nothing."""

from contextlib import suppress
from dataclasses import fields
from typing import Annotated, Any, Literal

import msgspec
import streamlit as st

from dashboard.source import Source, current, upload_of, use
from dashboard.views.settings import MOST_DRAWS
from ltacore.roles import Roles
from ltacore.studies.examples import EXAMPLES

_Number = float | None
_Percent = Annotated[float, msgspec.Meta(ge=0, le=100)]
# The choices that hold in every mode, and what an address may say for each.
_CHOICES: dict[str, Any] = {
    "intervals": bool,
    "lower_is_better": bool,
    "role_effects": bool,
    "outcome": Literal["auto", "number", "binary", "ordered"],
    "draws": Annotated[int, msgspec.Meta(ge=10, le=MOST_DRAWS)],
    "generator": str,
    "power": Annotated[float, msgspec.Meta(ge=-6, le=6)],
    "shapes": dict[str, str],
    "weight_bounds": dict[str, tuple[_Percent, _Percent]],
    "curve_pins": dict[str, list[tuple[float | str | None, _Number]]],
    "operator": str,
    "operator_weights": list[tuple[_Number]],
    "pinned_scores": list[tuple[str | None, _Number]],
}
_ROLES: dict[str, Any] = {role.name: role.type for role in fields(Roles)}
_ROLE_PREFIX = "read."


def open_address(family: str) -> None:
    """Show the example that a new session's address names, or else the upload. What makes no sense is passed over."""
    if st.session_state.get("address_read"):
        return
    query = st.query_params.to_dict()
    example = EXAMPLES.get(query.get("example", ""))
    # After a reload the address names what was just restored, which holds more than the address does.
    if example and example.family == family and query != _query(current(family)):
        use(_source_of(query))
    elif not example and (upload := upload_of(family)):
        use(upload)
    st.session_state["address_read"] = True


def write_address(source: Source) -> None:
    if (query := _query(source)) != st.query_params.to_dict():
        st.query_params.from_dict(query)


def _query(source: Source) -> dict[str, str]:
    if source.example_key is None:
        return {}
    values: dict[str, Any] = {"example": source.example_key}
    values |= {"mode": source.mode} if source.mode != "Auto" else {}
    values |= {
        name: value for name, value in source.choices.items() if name in _CHOICES and value not in (None, [], {})
    }
    values |= source.hand_set if source.mode == "Manual" else {}
    usual = source.usual_roles
    values |= {_ROLE_PREFIX + role: value for role, value in source.roles.items() if value != usual.get(role)}
    return {name: v if isinstance(v, str) else msgspec.json.encode(v).decode() for name, v in values.items()}


def _source_of(query: dict[str, str]) -> Source:
    source = Source.of_example(query["example"])
    source.mode = _valid(query, {"mode": Literal["Manual", "Paper"]}).get("mode", "Auto")
    roles = _valid({name.removeprefix(_ROLE_PREFIX): text for name, text in query.items() if "." in name}, _ROLES)
    if "target" in roles:
        source.roles.pop("labels", None)
    source.roles |= roles
    # The page's controls pick their own values from these, and check them.
    source.hand_set = query | _valid(query, dict.fromkeys(query, bool | float)) if source.mode == "Manual" else {}
    source.choices = _valid(query, _CHOICES)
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
