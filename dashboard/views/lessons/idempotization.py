"""Lesson 5: idempotization."""

import streamlit as st

from dashboard.charts.lesson_fits import repair_charts
from dashboard.views.lessons.frame import open_lesson
from dashboard.views.linked import slider
from dashboard.widgets import show_rows
from ltacore.studies.lesson_fits import repair

_WORDS = """Three simulated measures follow one quantity, each on a bent scale of its own. A mean is **idempotent**: it
returns x when all its inputs are x, and never leaves their range. So where all three read too low, no weights can help.
**Idempotization** learns a rising **calibration curve** φ for each measure, together with the weights, so that equal
values mean the same. A measure's **influence** is its share in how the results differ."""
_FORMULA = r"F(x) = \sum_i w_i\, \varphi_i(x_i), \quad w_i \ge 0, \quad \sum_i w_i = 1"
_QUESTION = "Set the bend of B to 0, then to −1.5. Why does the weighted mean recover each time?"
_ANSWER = """With one true measure, the mean puts most weight on it, and gives up averaging away the noise. With
opposite bends the truth lies between the readings, so the errors can partly cancel. Calibration needs no such luck."""


def show() -> None:
    controls, stage = open_lesson("5. Idempotization", _WORDS, _FORMULA, _QUESTION, _ANSWER)
    with controls, st.grid(3, min_column_width=90):
        a = slider("Bend of A", -2.0, 2.0, 1.5, 0.25, "bend_a")
        b = slider("Bend of B", -2.0, 2.0, 0.75, 0.25, "bend_b")
        c = slider("S-bend of C", -2.0, 2.0, 1.25, 0.25, "bend_c")
        noise = slider("Noise", 0.01, 0.15, 0.04, 0.01, "blur")
        degree = slider("Spline degree", 1, 5, 2, 1, "curve_degree")
        n_knots = slider("Inner knots", 0, 10, 5, 1, "curve_knots")
    charts = repair_charts(repair((a, b, c), noise, degree, n_knots))
    show_rows(stage, "idempotization", charts[:3], charts[3:])
