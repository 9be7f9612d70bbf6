"""Lesson 3: splines."""

from dataclasses import replace

import streamlit as st

from dashboard.charts.lessons import spline_charts, spline_curve
from dashboard.views.lessons.frame import open_lesson, show_with_drag
from dashboard.views.linked import choice, dragged, forget_drag, number, slider
from ltacore.studies.lessons import SHAPES, traced_spline

_WORDS = """Both papers learn a rising curve as a **spline**: polynomial pieces of one **degree**, joined at **knots**.
The **spline order** is the degree plus 1. A spline is a sum of bumps B, each scaled by a **control point** c. Regroup
it, and it is a sum of ramps R, each scaled by the **step** between two control points. No ramp falls, so if no step is
negative, the curve cannot fall."""
_FORMULA = r"\sum_l c_l\, B_l(x) = c_0 + \sum_{l \ge 1} (c_l - c_{l-1})\, R_l(x)"
_QUESTION = "Drag the middle point just below its left neighbour. Does the curve fall at once? Try degree 1 too."
_ANSWER = """At degree 1 it does, as the curve joins the control points. At degree 3 the neighbouring ramps overlap and
hide a small negative step. So rising control points are enough for a rising curve, but not needed. The papers ask for
them because that is a simple linear constraint."""


def show() -> None:
    controls, stage = open_lesson("3. Splines", _WORDS, _FORMULA, _QUESTION, _ANSWER)
    with controls:
        shape = choice("Control points", SHAPES, "shape", on_change=forget_drag)
        with st.grid(2, min_column_width=140):
            degree = slider("Degree", 0, 5, 3, 1, "spline_degree")
            n_knots = slider("Knots, ends included", 2, 12, 7, 1, "spline_knots")
        st.caption(
            f"We call this spline order {degree + 1}, with {n_knots - 2} inner knots. The OWA paper also calls a "
            "staircase order 1 and straight pieces order 2, but a cubic order 3, where we say 4."
        )
        spline = traced_spline(degree, n_knots, shape, number("near", 0.0, 1.0, 0.5), number("shift", -0.8, 0.8, 0.0))
        start = spline_curve(spline).handles
        spline = replace(spline, control=dragged(start))
    show_with_drag(stage, "splines", start, spline_curve(spline), *spline_charts(spline))
