"""The controls of Learn and Studies. They live in the address, so that a link reopens the same scene."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeVar

import streamlit as st

Number = TypeVar("Number", int, float)


def slider(label: str, low: Number, high: Number, start: Number, step: Number, key: str, **more: Any) -> Number:
    value = st.slider(label, low, high, start, step, key=key, bind="query-params", **more)
    # An address can say "nan", which passes Streamlit's check of the range.
    return value if low <= value <= high else start


def choice(label: str, options: Iterable[str], key: str, start: int = 0, *, bar: bool = False) -> str:
    """One of a few options: as pills under their label, or as a bar without one."""
    names, widget = list(options), st.segmented_control if bar else st.pills
    shown: Literal["collapsed", "visible"] = "collapsed" if bar else "visible"
    picked = widget(
        label,
        names,
        default=names[start],
        required=True,
        key=key,
        bind="query-params",
        label_visibility=shown,
        wrap=True,
    )
    # An empty value in the address clears even a required choice.
    return picked or names[start]


def place(label: str, options: Iterable[str], key: str, start: int = 0, within: Mapping[str, str] | None = None) -> str:
    """A bar that leads to another scene. Unlike any other control, it leaves a step for the browser's Back button.

    The address alone says where the visitor is. After a move it holds the new place, and those that this is `within`.
    """
    names, outer = list(options), dict(within or {})
    widget = "_".join(["place", key, *outer.values()])

    def move() -> None:
        st.query_params.from_dict(outer | {key: st.session_state[widget]})

    asked = st.query_params.get(key, "")
    here = st.session_state[widget] = asked if asked in names else names[start]
    st.segmented_control(
        label, names, required=True, key=widget, on_change=move, label_visibility="collapsed", wrap=True
    )
    return here
