"""Lesson 4: disaggregation."""

import streamlit as st

from dashboard.charts.lesson_fits import error_gap, learning_curve, recovered_scores, recovered_weights
from dashboard.views.lessons.frame import open_lesson
from dashboard.views.scenes import choice, progress, show_rows, slider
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
        n_bags = st.select_slider("Training bags", AMOUNTS, 60, key="n_bags", bind="query-params")
        seed = slider("Seed", 0, 20, 0, 1, "seed")
    world = _world(truth, noise, seed)
    # The paper's fit is quick and is drawn at once. The slower fits follow in a second run, which a slider can cut off.
    if st.session_state.get("lesson_fits", [None])[0] != (truth, noise, seed):
        st.session_state["lesson_fits"] = (truth, noise, seed), {}, {}
    _, papers, defaults = st.session_state["lesson_fits"]
    if n_bags not in papers:
        papers[n_bags] = recover(world, n_bags, paper=True)
    fits = {"Paper": papers[n_bags]} | ({"Default": defaults[n_bags]} if n_bags in defaults else {})
    truths = [recovered_weights(world, fits), recovered_scores(world, fits)]
    errors = [error_gap(world, fits), learning_curve(world, dict(sorted(papers.items())), n_bags)]
    show_rows(stage, "disaggregation", truths, errors)
    if n_bags not in defaults:
        with stage, progress():
            default = recover(world, n_bags, paper=False)
            papers |= {amount: recover(world, amount, paper=True) for amount in AMOUNTS if amount not in papers}
            defaults[n_bags] = default
        st.rerun()
