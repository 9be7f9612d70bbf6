"""Lesson 4: disaggregation."""

import streamlit as st

from dashboard import jobs
from dashboard.charts.lesson_fits import error_gap, learning_curve, recovered_scores, recovered_weights
from dashboard.views.lessons.frame import open_lesson
from dashboard.views.linked import choice, slider
from dashboard.widgets import COMPILING, show_rows
from ltacore.core import compiling
from ltacore.progress import steps
from ltacore.studies.lesson_fits import AMOUNTS, BAG_SIZE, MEMBERS, TRUTHS, hidden_world, recover

_WORDS = f"""Now hide the scores. We simulate {MEMBERS} members, and see only who was in each bag of {BAG_SIZE} and its
noisy outcome. **Disaggregation** learns scores and weights together. The :orange[**paper's fit**] takes the one answer
that matches the data best. Our :blue[**default**] averages over all answers that the data allow."""
_FORMULA = r"y = \sum_{j=1}^{n} \lambda_j\, s_{(j)} + \varepsilon, \quad \varepsilon \sim N(0, \sigma^2)"
_QUESTION = "Choose Mean and step through a few seeds. Is the shape in the paper's weights real? What makes it go away?"
_ANSWER = """The true weights are equal, so any shape is fitted noise: it changes with the seed, and the fit does better
on its own bags than the truth could. More bags or less noise close the gap. With little data, the default's wide band
admits that the weights are unknown."""

_world = st.cache_resource(max_entries=16, show_spinner=False)(hidden_world)


def show() -> None:
    controls, stage = open_lesson("4. Disaggregation", _WORDS, _FORMULA, _QUESTION, _ANSWER)
    with controls:
        truth = choice("True operator", TRUTHS, "truth")
        noise = slider("Noise σ", 0.0, 0.3, 0.1, 0.02, "noise")
        n_bags = st.select_slider("Training bags", AMOUNTS, 100, key="n_bags", bind="query-params")
        seed = slider("Seed", 0, 20, 0, 1, "seed")
    world_key = truth, noise, seed
    world = _world(*world_key)
    # The paper's fit is quick and is drawn at once. The slower ones follow.
    fits = {"Paper": jobs.once("lesson.paper", (world_key, n_bags), lambda: recover(world, n_bags, paper=True))}
    default = jobs.start("lesson.default", (world_key, n_bags), lambda: recover(world, n_bags, paper=False), 8, "fit")
    curve = jobs.start(
        "lesson.curve", world_key, lambda: {n: recover(world, n, paper=True) for n in steps(AMOUNTS)}, lane="check"
    )
    waiting = [job for job in (default, curve) if not job.done]
    fits |= {"Default": default.result()} if default not in waiting else {}
    papers = curve.result() if curve not in waiting else {n_bags: fits["Paper"]}
    truths = [recovered_weights(world, fits), recovered_scores(world, fits)]
    show_rows(stage, "disaggregation", truths, [error_gap(world, fits), learning_curve(world, papers, n_bags)])
    if waiting:
        with stage:
            for job in waiting:
                job.result("" if compiling.is_ready() else COMPILING)
        st.rerun()
