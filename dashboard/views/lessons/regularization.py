"""Lesson 8: regularization."""

import streamlit as st

from dashboard.charts.regularization import error_charts, fit_charts
from dashboard.views.lessons.frame import open_lesson
from dashboard.views.linked import slider, stops
from dashboard.widgets import show_rows
from ltacore.studies.regularization import AMOUNTS, BAG_SIZE, KNOTS, PULLS, TABLES, Trial

KNOTS_LABEL, PULL_LABEL = "Knots", "Pull to the mean"
_WORDS = f"""We simulate a few bags of {BAG_SIZE} known scores. A free curve follows their noise, and does worse on
**unseen** bags: it **overfits**. **Regularization** holds it back, with fewer **knots** to bend at, or a penalty γ, the
**pull to the mean**, which evens out the weights. **Shrinkage** likewise pulls hidden scores to the typical score, and
**smoothness** straightens a calibration curve."""
_FORMULA = r"\text{error}_{\text{seen}}^2 + \gamma \cdot (\text{distance from the mean})^2 \to \min"
_QUESTION = "Raise the pull step by step. Could the error on the seen bags tell you where to stop? Then try the knots."
_ANSWER = """No. It only grows, so it always votes for no pull. With 15 bags and 21 knots, the error on unseen bags as
a rule first falls, as the noise is evened out, and then rises, as the truth is too. Without a pull, a handful of knots
likewise tends to beat both 2 and 21. So judge by rows that were held out. With 200 bags, there is little to cure."""


def show() -> None:
    controls, stage = open_lesson("8. Regularization", _WORDS, _FORMULA, _QUESTION, _ANSWER)
    with controls, st.grid(2, min_column_width=140):
        trial = Trial(
            stops(KNOTS_LABEL, KNOTS, KNOTS[-1], "knots"),
            stops(PULL_LABEL, PULLS, 0.0, "gamma"),
            stops("Seen bags", AMOUNTS, AMOUNTS[0], "seen"),
            slider("Table", TABLES[0], TABLES[-1], 1, 1, "table"),
        )
    show_rows(stage, "regularization", fit_charts(trial), error_charts(trial, KNOTS_LABEL, PULL_LABEL))
