"""Lesson 7: the Choquet integral."""

import streamlit as st

from dashboard.charts.two_criteria import choquet_charts
from dashboard.views.lessons.frame import open_lesson
from dashboard.views.linked import slider
from dashboard.widgets import show_rows
from ltacore.studies.two_criteria import integral

_WORDS = """A weighted mean knows which criterion a mark belongs to, and an OWA knows its rank. The **Choquet integral**
knows both. Each criterion has an **importance** φ (its Shapley value), which is its weight on average.
Each pair has an **interaction** I. Above 0, uneven marks are punished: **both** must be good. Below 0 they are
rewarded: **either** will do."""
_FORMULA = r"C(a, b) = \varphi_A\, a + \varphi_B\, b - \tfrac{1}{2}\, I\, |a - b|"
_QUESTION = "Set the interaction to 0. Can any importance put the all-rounder first? What interaction does it take?"
_ANSWER = """No. Under a weighted mean, one of the specialists always gets at least 5.5, against the all-rounder's 5.
With equal importances, any interaction above 1/7 is enough. At 1 the integral is the minimum, and at −1 the maximum."""


def show() -> None:
    controls, stage = open_lesson("7. The Choquet integral", _WORDS, _FORMULA, _QUESTION, _ANSWER)
    with controls:
        wanted = slider("Interaction I, from “either” (−1) to “both” (1)", -1.0, 1.0, 0.6, 0.05, "interaction")
        importance = slider("Importance φ of A. B has the rest", 0.0, 1.0, 0.5, 0.05, "shapley")
        operator = integral(importance, wanted)
        if abs((index := operator.interactions()[0, 1]) - wanted) > 1e-9:
            st.caption(f"These importances limit I to {index:z.2f}. Beyond that, a higher mark would lower the result.")
    charts = choquet_charts(operator)
    show_rows(stage, "choquet", charts[:2], charts[2:])
