"""A chart whose points the visitor drags up and down: by mouse, by finger or by keyboard.

The browser moves the lines by itself. It tells the server once a drag has ended.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import streamlit as st

from dashboard.steering import steer
from ltacore.charts.figure import Trace

_JS, _CSS = (Path(__file__).with_name(name).read_text("utf-8") for name in ("drag.js", "drag.css"))
_HTML = """<figure class="chart">
<div class="title"></div><div class="note"></div><div class="y_title"></div><div class="x_title"></div>
<div class="plot">
    <div class="ticks" aria-hidden="true"></div>
    <svg class="lines" aria-hidden="true" viewBox="0 0 100 100" preserveAspectRatio="none"></svg>
    <div class="handles" role="group"></div>
</div>
</figure>"""


@dataclass(frozen=True)
class Handles:
    """Points at x from 0 to 1, with heights y from `low` to `high`. A screen reader says their `names`."""

    x: np.ndarray
    y: np.ndarray
    names: Sequence[str]
    colours: Sequence[str]
    rising: bool = False
    low: float = 0.0
    high: float = 1.0

    def allow(self, heights: Any) -> bool:
        """Whether they can have these heights. A browser or an address may send anything."""
        try:
            y = np.array(msgspec.convert(heights, list[float]))
        except msgspec.ValidationError:
            return False
        is_inside = len(y) == len(self.x) and all((self.low <= y) & (y <= self.high))
        return is_inside and (not self.rising or all(np.diff(y) >= 0))


@dataclass(frozen=True)
class DragChart:
    """A line that moves has `follows`: how far each of its points rises when each handle rises by 1.

    With `falling`, it takes that colour where it falls.
    """

    handles: Handles
    lines: Sequence[Trace]
    title: str
    note: str
    x_title: str
    y_title: str
    x_ticks: Sequence[float] = (0, 0.25, 0.5, 0.75, 1)


def show_drag(name: str, chart: DragChart, height: int, take: Callable[[list[float]], None]) -> None:
    """`take` gets the heights after a drag. The page must begin with `steering.take_changes`."""
    handles, slot = chart.handles, f"dragged.{name}"

    def receive(state: dict[str, Any]) -> None:
        if handles.allow(state.get("heights")):
            st.session_state[slot] = state["heights"]
            take(state["heights"])

    # Once anything else has moved the handles, the last drag no longer counts, and the browser must let go of it.
    if st.session_state.get(slot) != handles.y.tolist():
        st.session_state[slot] = None
    state = {"heights": st.session_state[slot]}
    data = msgspec.to_builtins(chart, enc_hook=lambda array: array.tolist()) | {"height": height}
    component = st.components.v2.component("drag", html=_HTML, css=_CSS, js=_JS)
    steer(name, state, partial(component, data=data, default=state, height=height, on_heights_change=_nothing), receive)


def _nothing() -> None:
    """A component keeps only the state that has a callback."""
