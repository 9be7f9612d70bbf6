"""Lesson 6: when a lean is not a lean."""

import streamlit as st

from dashboard import jobs
from dashboard.charts.false_leans import other_tables, outcomes, rank_weights, term
from dashboard.views.lessons.frame import open_lesson
from dashboard.views.linked import choice, slider
from dashboard.widgets import show_rows
from ltacore.studies.false_leans import CEILING, REPEATS, STRICT_TOP, TABLES, UNEQUAL, fitted, leans, simulated

_WORDS = """Each outcome here is a **mean** of four marks, so no rank counts for more than another. But a real table has
more going on. A model with no **term** for that bends its weights instead, and reports a lean that is not there:
the **90% interval** of its orness, which should hold the truth nine times in ten, misses the mean's 0.5."""
_FORMULA = r"y = h\big(\mathrm{OWA}_{\text{importances}}(x) + u_{\text{item}}\big) + \varepsilon"
_QUESTION = "Step through the tables for each cause. Which false lean changes its direction, and why?"
_ANSWER = """The one from repeats. It is chance, which looks certain because 60 items are counted as 600 rows, so the
term widens the interval. The other two are biases, which more rows would only confirm. Under a ceiling, uneven marks
seem to do better than even ones. And a weighty criterion that is marked strictly is often the lowest mark."""

# For each cause: its slider (label, low, high, start, step, key), the switch for its term, and what is simulated.
_CAUSES = {
    CEILING: (
        ("Outcomes at the ceiling, in %", 0, 60, 40, 10, "ceiling"),
        "Learn a response curve h",
        "The scale ends too early, so the best outcomes are all the same. A response curve can level off there.",
    ),
    REPEATS: (
        ("Rows for each item", 1, 12, 10, 1, "repeats"),
        "Give each item an effect u",
        "An item has a quirk that its marks miss, and all its rows share it.",
    ),
    UNEQUAL: (
        ("Importance of A, in %", 25, 85, 55, 10, "importance"),
        "Learn each criterion's importance",
        f"A has more importance, or share of the weight. Its marks stop at {STRICT_TOP:g} where the others reach 10.",
    ),
}


def show() -> None:
    controls, stage = open_lesson("6. When a lean is not a lean", _WORDS, _FORMULA, _QUESTION, _ANSWER)
    with controls:
        cause = choice("Cause", _CAUSES, "cause")
        scale, switch, story = _CAUSES[cause]
        st.caption(story)
        with st.grid(2, min_column_width=140):
            strength = slider(*scale)
            seed = slider("Table", TABLES[0], TABLES[-1], 3, 1, "table")
        explained = st.toggle(switch, key="explained", bind="query-params")
    table = simulated(cause, strength, seed)
    models = {on: fitted(cause, strength, seed, on) for on in sorted({False, explained})}
    # This table is drawn at once. The other nine follow.
    case = cause, strength, explained
    others = jobs.start("lesson.leans", case, lambda: leans(*case), 8, "fit")
    ready = others.done
    found = others.result() if ready else leans(*case, range(seed, seed + 1))
    first = [outcomes(table), term(cause, table, models[explained], explained)]
    show_rows(stage, "leans", first, [rank_weights(models), other_tables(found, explained)])
    if not ready:
        with stage:
            others.result()
        st.rerun()
