"""What Learn and Studies share: rows of charts, and controls that live in the address so that links reopen them."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal, TypeVar

import plotly.graph_objects as go
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard.widgets import show_chart
from ltacore.progress import watch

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


@contextmanager
def progress(label: str | None = None) -> Iterator[None]:
    """Show a bar during long work. Each update also lets Streamlit drop the work if a control has moved."""
    bar = st.progress(0.0, label)

    def update(share: float) -> None:
        bar.progress(min(share, 1.0), label)

    with watch(update):
        yield
    bar.empty()


def show_rows(stage: DeltaGenerator, key: str, *rows: Sequence[go.Figure]) -> None:
    for i, row in enumerate(rows):
        for j, (column, chart) in enumerate(zip(stage.columns(len(row)), row, strict=True)):
            with column:
                show_chart(chart, f"{key}-{i + 1}-{j + 1}")
