"""The controls of Learn and Studies. They live in the address, so that a link reopens the same scene."""

from collections.abc import Iterable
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
