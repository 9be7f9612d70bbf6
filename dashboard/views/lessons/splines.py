"""Lesson 3: splines."""

import streamlit as st

from dashboard.charts.lessons import spline_charts
from dashboard.views.lessons.frame import open_lesson
from dashboard.views.linked import choice, slider
from dashboard.widgets import show_rows
from ltacore.studies.lessons import SHAPES, traced_spline

_WORDS = """Both papers learn a rising curve as a **spline**: a sum of bumps B, each scaled by a **control point** c.
Regroup that sum, and it is a sum of ramps R, each scaled by the **step** between two control points. No ramp falls, so
if no step is negative, the curve cannot fall."""
_FORMULA = r"\sum_l c_l\, B_l(x) = c_0 + \sum_{l \ge 1} (c_l - c_{l-1})\, R_l(x)"
_QUESTION = """Lower the large point with the slider “Move it by”, until a step turns negative. Does the curve fall at
once? Try degree 1 too."""
_ANSWER = """At degree 1 it does, as the curve joins the control points. At degree 3 the neighbouring ramps overlap and
hide a small negative step. So rising control points are enough for a rising curve, but not needed. The papers ask for
them because that is a simple linear constraint."""


def show() -> None:
    controls, stage = open_lesson("3. Splines", _WORDS, _FORMULA, _QUESTION, _ANSWER)
    with controls:
        shape = choice("Control points", SHAPES, "shape")
        with st.grid(2, min_column_width=140):
            degree = slider("Degree", 0, 5, 3, 1, "spline_degree")
            n_knots = slider("Knots, ends included", 2, 12, 7, 1, "spline_knots")
            near = slider("Take the point near x", 0.0, 1.0, 0.5, 0.05, "near")
            shift = slider("Move it by", -0.8, 0.8, 0.0, 0.05, "shift")
        st.caption(
            f"The OWA paper calls this order k = {degree + 1} with m = {n_knots} knots. The idempotization paper calls "
            f"it degree p = {degree} with k = {n_knots - 2} internal knots."
        )
    charts = spline_charts(traced_spline(degree, n_knots, shape, near, shift))
    show_rows(stage, "splines", charts[:2], charts[2:])
