"""Widgets hold no state of their own. They show what a source holds, and the visitor's changes go back into it.

A progress bar's timer sends every widget's value as it stood a moment ago. So a visitor's change may come with the
timer's run, and an outdated value may look like a change. Callbacks cannot tell these apart. Two rules do:

- Each run of the page first compares the controls with how they were last drawn, whichever run brought their values.
- The page never moves a widget. It draws a new one under a new key, and nobody reads what still comes for the old one.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import uuid4

import pandas as pd
import streamlit as st

Rows = list[tuple[Any, ...]]


@dataclass
class _Drawn:
    key: str
    value: Any
    take: Callable[[Any], None]
    table: pd.DataFrame | None = None  # what an editor was first drawn with. Its state holds only the edits


def steer(name: str, value: Any, draw: Callable[..., Any], take: Callable[[Any], None]) -> None:
    """`draw(key=...)` draws a widget that shows `value`. `take` gets a visitor's change, before the next drawing."""
    controls = _controls()
    last = controls.get(name)
    key = last.key if last and last.value == value else f"steered.{uuid4().hex}"
    draw(key=key)
    controls[name] = _Drawn(key, value, take)


def steer_rows(name: str, rows: Rows, types: dict[str, Any], take: Callable[[Rows], None], **options: Any) -> None:
    """The same for a small table with these columns, in which the visitor adds, edits and deletes rows."""
    controls = _controls()
    last = controls.get(name)
    if last is None or last.value != rows:
        table = pd.DataFrame(rows, columns=list(types)).astype(types)
        last = _Drawn(f"steered.{uuid4().hex}", rows, take, table)
    st.data_editor(last.table, key=last.key, num_rows="dynamic", hide_index=True, placeholder="", **options)
    controls[name] = _Drawn(last.key, rows, take, last.table)


def mirrored(values: dict[str, Any], key: str) -> str:
    """The key of a widget that only the visitor moves. It starts from `values[key]`, which then follows it."""
    if key in values and key not in st.session_state:
        st.session_state[key] = values[key]
    _controls()[key] = _Drawn(key, object(), partial(values.__setitem__, key))
    return key


def take_changes() -> None:
    """Call this before anything is drawn."""
    controls = _controls()
    for name, drawn in list(controls.items()):
        if drawn.key not in st.session_state:  # it has left the screen
            controls.pop(name, None)
        elif (now := _value(drawn)) != drawn.value:
            drawn.take(now)
            drawn.value = now


def _value(drawn: _Drawn) -> Any:
    state = st.session_state[drawn.key]
    if drawn.table is None:
        return state
    first = drawn.table.astype(object).where(drawn.table.notna(), None).to_dict("index")
    kept = (row | state["edited_rows"].get(at, {}) for at, row in first.items() if at not in state["deleted_rows"])
    return [tuple(row.get(column) for column in drawn.table) for row in (*kept, *state["added_rows"])]


def _controls() -> dict[str, _Drawn]:
    return st.session_state.setdefault("steered", {})
