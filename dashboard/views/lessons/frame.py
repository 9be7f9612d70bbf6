"""What every lesson has: words, a formula, controls, charts, and a question."""

import streamlit as st

from dashboard.internals import Place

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
