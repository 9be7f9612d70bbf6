"""The controls of Learn and Studies. They live in the address, so that a link reopens the same scene."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, Literal, TypeVar

import numpy as np
import streamlit as st

from dashboard.drag import Handles

Number = TypeVar("Number", int, float)


def slider(label: str, low: Number, high: Number, start: Number, step: Number, key: str, **more: Any) -> Number:
    value = st.slider(label, low, high, start, step, key=key, bind="query-params", **more)
    # An address can say "nan", which passes Streamlit's check of the range.
    return value if low <= value <= high else start


def stops(label: str, values: Sequence[Number], start: Number, key: str) -> Number:
    """A slider with uneven steps."""
    return st.select_slider(label, values, start, "{:g}".format, key=key, bind="query-params")


def number(key: str, low: float, high: float, start: float) -> float:
    """One that a link may give, though it has no control."""
    with suppress(KeyError, ValueError):
        if low <= (value := float(st.query_params[key])) <= high:
            return value
    return start


def dragged(start: Handles) -> np.ndarray:
    """The handles' heights, with a button that puts them back. Unless any has moved, this is `start.y` itself.

    The address holds x_height for each moved one. So a move outlasts a change in their number: the nearest takes it.
    """
    heights = start.y.copy()
    try:
        for move in st.query_params.get("drag", "").split():
            x, height = map(float, move.split("_"))
            heights[np.nanargmin(np.abs(start.x - x))] = height
    except ValueError:
        heights = start.y
    has_moved = start.allow(heights.tolist()) and any(heights != start.y)
    is_idle = not (has_moved or "shift" in st.query_params)
    st.button("Put the points back", on_click=forget_drag, disabled=is_idle, type="tertiary", icon=":material/undo:")
    return heights if has_moved else start.y


def keep_drag(start: Handles, heights: list[float]) -> None:
    moves = [f"{x:.3g}_{new}" for x, old, new in zip(start.x, start.y, heights, strict=True) if new != old]
    st.query_params["drag"] = " ".join(moves)


def forget_drag() -> None:
    for key in ("drag", "near", "shift"):
        st.query_params.pop(key, None)


def choice(label: str, options: Iterable[str], key: str, start: int = 0, *, bar: bool = False, **more: Any) -> str:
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
        **more,
    )
    # An empty value in the address clears even a required choice.
    return picked or names[start]


def place(
    label: str,
    options: Iterable[str],
    key: str,
    start: int = 0,
    within: Mapping[str, str] | None = None,
    numbers: Mapping[str, str] | None = None,
) -> str:
    """A bar that leads to another scene. Unlike any other control, it leaves a step for the browser's Back button.

    The address alone says where the visitor is. After a move it holds the new place, and those that this is `within`.
    An option's entry in `numbers`, such as "Table 1", stands before its name, and may stand for it in a link.
    """
    names, outer, numbered = list(options), dict(within or {}), dict(numbers or {})
    widget = "_".join(["place", key, *outer.values()])

    def move() -> None:
        st.query_params.from_dict(outer | {key: st.session_state[widget]})

    def title(name: str) -> str:
        return f"{numbered[name]} **{name}**" if numbered.get(name) else name

    asked = st.query_params.get(key)
    here = st.session_state[widget] = next((n for n in names if asked in (n, numbered.get(n) or n)), names[start])
    look: dict[str, Any] = {"format_func": title, "label_visibility": "collapsed", "wrap": True}
    st.segmented_control(label, names, required=True, key=widget, on_change=move, **look)
    return here
