"""Lesson 1: what an OWA is."""

from collections.abc import Iterable

import streamlit as st

from dashboard.charts.lessons import owa_steps, two_input_contours
from dashboard.views.lessons.frame import open_lesson
from dashboard.views.linked import choice, slider
from dashboard.widgets import show_rows
from ltacore.formatting import summing_labels
from ltacore.studies.lessons import OPERATORS, for_two, normalised

_WORDS = """Five hikers, A to E, are a **bag** of members, each with a score for speed. If they must stay together, the
slowest sets the pace. If one can run ahead for help, the fastest counts. An **ordered weighted average** (OWA) covers
both and all between: it **sorts** the scores, and gives each **rank** a weight. **Orness** says where the weight lies,
from 0 (on the lowest score) to 1 (on the highest). **Dispersion** says how evenly it is spread."""
_FORMULA = r"\mathrm{OWA} = \lambda_1 \cdot \text{lowest} + \dots + \lambda_5 \cdot \text{highest}"
_QUESTION = "Raise B from 2 to 10, a point at a time. Why do the later points add less to the sum?"
_ANSWER = """Each time B passes another member it moves up a rank and takes that rank's weight, and the starting weights
fall with the rank. That is the kink in the OWA's contours. In a weighted mean B keeps one weight, so its contours are
straight."""


def show() -> None:
    controls, stage = open_lesson("1. What an OWA is", _WORDS, _FORMULA, _QUESTION, _ANSWER)
    with controls:
        scores = dict(zip("ABCDE", _sliders("ABCDE", (7, 2, 9, 4, 6), "abcde"), strict=True))
        operator = choice("Weights λ", ["Own", *OPERATORS], "operator")
        if operator == "Own":
            own = _sliders(["Lowest", "2nd", "3rd", "4th", "Highest"], (9, 5, 3, 2, 1), [f"w{j}" for j in range(1, 6)])
    weights = normalised(own if operator == "Own" else OPERATORS[operator])
    pair, (lowest, second, third, *_) = for_two(weights), summing_labels(weights)
    controls.caption(
        "The weights are rescaled to sum to 1. For A and B alone, the lower score takes the lower half of them: "
        f"{lowest} + {second} + {third} ÷ 2 = {pair[0]:.3f}."
    )
    contours = two_input_contours(pair, scores["A"], scores["B"])
    show_rows(stage, "owa", owa_steps(scores, weights), contours)


def _sliders(labels: Iterable[str], starts: Iterable[int], keys: Iterable[str]) -> list[int]:
    with st.grid(5, min_column_width=50):
        return [slider(label, 0, 10, start, 1, key) for label, start, key in zip(labels, starts, keys, strict=True)]
