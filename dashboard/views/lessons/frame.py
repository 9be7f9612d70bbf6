"""What every lesson has: words, a formula, controls, charts, and a question."""

from functools import partial

import plotly.graph_objects as go
import streamlit as st

from dashboard.charts.lessons import HEIGHT
from dashboard.drag import DragChart, Handles, show_drag
from dashboard.internals import Place
from dashboard.views.linked import keep_drag
from dashboard.widgets import show_chart, show_rows

# A projector washes out small type and grey labels.
_PROJECTOR = """
.st-key-lesson_words p, .st-key-lesson_question p {font-size: 1.12rem; line-height: 1.45}
.js-plotly-plot svg text {fill: currentColor !important; fill-opacity: 1 !important}
"""
# On a wide screen the charts stand beside the rest. On a phone they scroll past under the controls, which stay in view.
_LAYOUT = """
@media (min-width: 641px) {
    .st-key-lesson {display: grid; grid-template: auto auto 1fr / minmax(0, 5fr) minmax(0, 9fr); column-gap: 2rem}
    .st-key-lesson > :has(> .st-key-lesson_stage) {grid-area: 1 / 2 / 4}
}
@media (max-width: 640px) {
    .st-key-lesson > :has(> .st-key-lesson_controls) {
        position: sticky; top: 3.75rem; z-index: 1002; background: Canvas; border-bottom: 1px solid #8884
    }
}
"""


def open_lesson(title: str, words: str, formula: str, question: str, answer: str) -> tuple[Place, Place]:
    """Lay out a lesson, and return the places for its controls and its charts."""
    st.html(f"<style>{_PROJECTOR}{_LAYOUT}</style>")
    lesson = st.container(key="lesson")
    with lesson.container(key="lesson_words", gap="xsmall"):
        st.subheader(title, anchor=False)
        st.markdown(words)
        st.latex(formula)
    controls = lesson.container(key="lesson_controls", gap="xsmall")
    stage = lesson.container(key="lesson_stage", gap="xsmall")
    with lesson.container(key="lesson_question", gap="xsmall"):
        st.markdown(f":primary[**Try it.**] {question}")
        # Without a key of its own, the browser would carry an open answer over to the next lesson.
        st.expander("Answer", type="compact", key=f"answer to {title}", on_change="rerun").markdown(answer)
    return controls, stage


def show_with_drag(stage: Place, key: str, start: Handles, chart: DragChart, *others: go.Figure) -> None:
    """Four charts, of which the first is dragged. The address keeps how its handles differ from `start`."""
    left, right = stage.columns(2)
    with left:
        show_drag(f"lesson.{key}", chart, HEIGHT, partial(keep_drag, start))
    with right:
        show_chart(others[0], key)
    show_rows(stage, key, others[1:])
