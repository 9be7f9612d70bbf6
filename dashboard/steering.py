"""Controls for values that the page may change too, such as the sliders that Auto sets.

A progress bar's timer sends every widget's value as it stood a moment ago. So a visitor's change may come with the
timer's run, and an outdated value may look like a change. Callbacks cannot tell these apart. Two rules do:

- Each run of the page first compares the controls with how they were last drawn, whichever run brought their values.
- The page never moves a widget. It draws a new one under a new key, and nobody reads what still comes for the old one.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

import streamlit as st


@dataclass
class _Drawn:
    key: str
    value: Any
    take: Callable[[Any], None]


def steer(name: str, value: Any, draw: Callable[..., Any], take: Callable[[Any], None]) -> None:
    """`draw(key=...)` draws a widget that shows `value`. `take` gets a visitor's change, before the next drawing."""
    controls = _controls()
    last = controls.get(name)
    key = last.key if last and last.value == value else f"steered.{uuid4().hex}"
    draw(key=key)
    controls[name] = _Drawn(key, value, take)


def take_changes() -> None:
    """Call this before anything is drawn."""
    controls = _controls()
    for name, drawn in list(controls.items()):
        if drawn.key not in st.session_state:  # it has left the screen
            controls.pop(name, None)
        elif (now := st.session_state[drawn.key]) != drawn.value:
            drawn.take(now)
            drawn.value = now


def _controls() -> dict[str, _Drawn]:
    return st.session_state.setdefault("steered", {})
