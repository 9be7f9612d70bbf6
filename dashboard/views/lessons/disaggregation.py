"""Lesson 4: disaggregation."""

from functools import partial

import streamlit as st

from dashboard import jobs
from dashboard.views.lessons.frame import open_lesson
from dashboard.views.linked import choice, slider
from dashboard.views.sandbox import show_sandbox
from ltacore.studies.lesson_fits import AMOUNTS, TRUTHS, hand_made_world, paper_fit

_WORDS = """Now hide the scores: we see only who was in each bag, and its noisy outcome. **Disaggregation** learns
scores and weights together. The :orange[**paper's fit**] takes the one answer that matches best. :blue[**Auto**] weighs
all that the data allow, and a **90% interval** holds nine in ten of them."""
_FORMULA = r"y = \textstyle\sum_{j} \lambda_j\, s_{(j)} + \text{noise}"
_QUESTION = "Choose Mean and step through a few seeds. Is the shape in the paper's weights real? What makes it go away?"
_ANSWER = """The true weights are equal, so any shape is fitted noise, and it changes with the seed. More bags or less
noise flatten it. With little data, Auto's wide band admits that the weights are unknown, and it seldom claims a
lean."""


def show() -> None:
    controls, stage = open_lesson("4. Disaggregation", _WORDS, _FORMULA, _QUESTION, _ANSWER)
    with controls:
        truth = choice("True operator", TRUTHS, "truth")
        left, right = st.columns(2)
        with left:
            n_bags = st.select_slider("Bags", AMOUNTS, 100, key="n_bags", bind="query-params")
            members = slider("Members", 10, 50, 20, 5, "members")
        with right:
            noise = slider("Noise σ", 0.0, 0.3, 0.1, 0.02, "noise")
            size = slider("Members in a bag", 2, 8, 5, 1, "size")
        seed = slider("Seed", 0, 20, 0, 1, "seed")
    design = truth, noise, seed, n_bags, members, size
    world = jobs.once("lesson.world", design, partial(hand_made_world, *design))
    paper = jobs.once("lesson.paper", design, partial(paper_fit, world))
    with stage:
        show_sandbox("lesson.sandbox", design, world, {"Paper": paper}, type_size=14)
