"""Lesson 2: one BUM function, every bag size."""

import streamlit as st

from dashboard.charts.bum import bum_handles
from dashboard.charts.lessons import bum_rises, bum_sizes, bum_weights_chart
from dashboard.views.lessons.frame import open_lesson, show_with_drag
from dashboard.views.linked import dragged, forget_drag, slider
from ltacore.studies.lessons import BetaBum, DrawnBum

_LARGEST, _STEPS = 12, 10
_WORDS = """Five weights suit only bags of five. To serve every size, draw one rising curve q from (0, 0) to (1, 1): a
**basic unit-interval monotone** (BUM) function. Cut its base into n equal steps. The **rise** over each step is that
rank's weight, so the weights are never negative and always sum to 1."""
_FORMULA = r"\lambda_j = q\!\left(\frac{j}{n}\right) - q\!\left(\frac{j-1}{n}\right)"
_QUESTION = """Drag the curve's points, or set the lean to 0.5. Which curve gives the mean, which the median, and can
bags of two tell them apart?"""
_ANSWER = """The diagonal is the mean, at a focus of 2. A high focus puts the rise in the middle, close to the median.
Bags of two see only q(½), which is ½ for both: data show q only at the points j/n."""


def show() -> None:
    controls, stage = open_lesson("2. One BUM function, every bag size", _WORDS, _FORMULA, _QUESTION, _ANSWER)
    with controls:
        n = slider("Bag size n", 1, _LARGEST, 5, 1, "n")
        with st.grid(2, min_column_width=140):
            lean = slider("Lean, weakest to best", 0.05, 0.95, 0.3, 0.05, "lean", on_change=forget_drag)
            focus = slider("Focus on one rank", 0.5, 30.0, 4.0, 0.5, "focus", format="%.1f", on_change=forget_drag)
        start = bum_handles(smooth := BetaBum(lean, focus), _STEPS)
        heights = dragged(start)
    q = smooth if heights is start.y else DrawnBum(heights)
    show_with_drag(stage, "bum", start, bum_rises(q, n, _STEPS), bum_weights_chart(q, n), *bum_sizes(q, n, _LARGEST))
