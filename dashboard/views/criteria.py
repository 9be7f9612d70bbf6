"""The Criteria page: its settings, its Model tab, and one row broken down."""

from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from dashboard.source import Source
from dashboard.views.case import chosen_context, chosen_position, try_one_row
from dashboard.views.defence import ranking_uses, row_scores
from dashboard.views.scene import Case, Family, Scene
from dashboard.views.settings import Control, ladder
from dashboard.views.workbench import show_workbench
from dashboard.widgets import as_text, show_chart, show_grid
from ltacore.charts import criteria as charts
from ltacore.charts.breakdown import breakdown
from ltacore.charts.subject import Charts
from ltacore.criteria.estimator import BASELINE, CONTEXT, MOST_KNOTS, CriteriaRegressor
from ltacore.criteria.operators import as_heading, competing
from ltacore.formatting import number
from ltacore.reading.dataset import Dataset

_HELP = {
    "gamma": "Regularization: pulls the operator towards the plain mean.",
    "n_knots": "More of them let the OWA weights change more often from rank to rank.",
    "response": "Lets the outcome's scale bend, as that of a rating or of an outcome with a ceiling does.",
}
_FIRST_SCREEN = ("importance", "interactions", "ranks", "operators")


def _has_no_spline(source: Source) -> bool:
    return source.sliders.get("operator") not in ("owa", "wowa")


def _controls(dataset: Dataset) -> list[Control]:
    titles = {name: as_heading(name) for name in competing(*dataset.X.shape)}
    knots = range(2, MOST_KNOTS + 1)
    return [
        Control("operator", "Operator", "", list(titles), "mean", titles=titles),
        Control("gamma", "Pull to the mean", _HELP["gamma"], ladder(-5, 2), 0.001),
        Control("n_knots", "Knots", _HELP["n_knots"], knots, dataset.X.shape[1] + 1, is_idle=_has_no_spline),
        Control("response", "Response curve", _HELP["response"], (False, True), False, main=False),
    ]


def _model_charts(scene: Scene[CriteriaRegressor]) -> Charts:
    pair = scene.source.chosen("pair", [])
    return dict(scene.once("charts", (scene.model, scene.behind, *pair), partial(charts.criteria_charts, scene, pair)))


def _model_tab(scene: Scene[CriteriaRegressor]) -> None:
    figures = _model_charts(scene)
    top = {key: figures.pop(key) for key in _FIRST_SCREEN if key in figures}
    show_grid(top, 2, leads=True)
    last = [key for key in ("bum", "contours") if key in figures]
    *places, beside = st.columns(len(last) + 1)
    for column, key in zip(places, last, strict=True):
        with column:
            show_chart(figures.pop(key), key)
    with beside:
        names, placeholder = scene.model.importance_.index.tolist(), "Choose two criteria"
        st.multiselect("Contours of", names, max_selections=2, placeholder=placeholder, **scene.kept("pair"))
        words = (
            "Straight contours trade one mark for the other. Where the lower mark of a pair counts for more, they turn "
            "a corner, and both marks must be high. Where the higher counts for more, one high mark is enough."
        )
        st.caption(f"{words} Orange dots and lines are Auto's fit." if scene.behind else words)
    show_grid(figures, 3)


def _chosen_row(scene: Scene[CriteriaRegressor]) -> Case:
    model, position, chosen = scene.model, chosen_position(scene), scene.source.chosen
    if scene.dataset and position is not None:
        row = scene.dataset.X.iloc[[position]]
    else:
        marks = {name: chosen(f"value.{name}", usual) for name, usual in model.typical_marks_.items()}
        row = pd.DataFrame([marks | dict.fromkeys(chosen("unknown", []), np.nan)])
    context = chosen_context(scene, position)
    parts = model.contributions(row, context=context).iloc[0].to_frame("contribution")
    parts = pd.DataFrame({"mark": row.iloc[0], "weight in this row": model.row_weights(row).iloc[0]}).join(
        parts, how="right"
    )
    fixed = {BASELINE: "Average marks", CONTEXT: "Context"}
    labels = [fixed.get(name, f"{name} = {number(mark) or 'a gap'}") for name, mark in parts["mark"].items()]
    chart = breakdown(labels, parts["contribution"], scene.target, from_first=True)
    return Case(row, position, chart, parts.reset_index(names="criterion"), context)


def _by_hand(scene: Scene[CriteriaRegressor]) -> None:
    typical, (low, high) = scene.model.typical_marks_, scene.model.mark_range_
    options = scene.kept("unknown", placeholder="All are marked", max_selections=len(typical) - 1)
    unknown, step = st.multiselect("Not marked", typical.index, **options), 10 ** np.floor(np.log10((high - low) / 20))
    for name, usual in typical.items():
        options = scene.kept(f"value.{name}", disabled=name in unknown)
        st.slider(as_text(str(name)), low, high, float(usual), float(step), "%g", **options)


_CRITERIA = Family(
    name="criteria",
    question="Which marks count most, and can one make up for another?",
    terms=(
        "Shapley values",
        "Interactions",
        "OWA weights",
        "Orness",
        "Operators",
        "Held-out RMSE",
        "Linear regression",
    ),
    controls=_controls,
    common_settings=lambda source, dataset: {},
    common_controls=lambda source, dataset: None,
    paper_settings=lambda source, dataset: {"operator": "owa", "gamma": 0.0, "response": False, "outcome": "number"},
    manual_settings=lambda values, learned: values,
    model_tab=_model_tab,
    model_charts=_model_charts,
    chosen_case=_chosen_row,
    uses=lambda scene: ranking_uses(scene, partial(try_one_row, by_hand=_by_hand, chosen_row=_chosen_row)),
    ranked=row_scores,
)


def show() -> None:
    show_workbench(_CRITERIA)
