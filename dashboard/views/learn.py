"""The Learn page: five lessons of one screen each."""

from importlib import import_module

import streamlit as st

from dashboard.views.linked import choice

LESSONS = {
    "OWA": "owa",
    "BUM function": "bum",
    "Splines": "splines",
    "Disaggregation": "disaggregation",
    "Idempotization": "idempotization",
}

# A projector washes out small type and grey labels.
_PROJECTOR = """<style>
.st-key-lesson_words p, .st-key-lesson_question p {font-size: 1.12rem; line-height: 1.45}
.js-plotly-plot svg text {fill: currentColor !important; fill-opacity: 1 !important}
</style>"""


def show() -> None:
    st.html(_PROJECTOR)
    lesson = choice("Lesson", LESSONS, "lesson", bar=True)
    # Only the last two lessons fit models, so the first three need not wait for scikit-learn.
    import_module(f"dashboard.views.lessons.{LESSONS[lesson]}").show()
