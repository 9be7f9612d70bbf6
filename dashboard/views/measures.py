"""The Measures page: its settings and its Model tab."""

from typing import Any

import pandas as pd
import streamlit as st

from dashboard.source import Source
from dashboard.views.defence import row_scores
from dashboard.views.measures_pins import ON_LOG_ODDS, PINS
from dashboard.views.measures_use import chosen_row, uses
from dashboard.views.scene import Family, Scene
from dashboard.views.settings import Control, choice, choice_of, chosen_of, ladder
from dashboard.views.workbench import show_workbench
from dashboard.widgets import as_text, show_grid
from ltacore.charts import measures as charts
from ltacore.charts.subject import Charts
from ltacore.errors import listing
from ltacore.measures.estimator import CalibratedMean
from ltacore.reading.dataset import Dataset

_HELP = {
    "degree": "Each curve is a spline: pieces joined at knots. Degree p = 1 has straight pieces, and 3 is smooth.",
    "n_knots": "The dots between a curve's ends. More of them let each curve bend more often.",
    "smoothness": "Regularization: pulls the curves towards straight lines.",
    "lambda_w": "Regularization, λw in the paper: above 0 evens out the weights, below 0 concentrates them.",
    "lambda_c": "Regularization, λc in the paper: evens out the steps between a curve's control points.",
    "free_ends": "Off, the lowest measures give exactly the lowest outcome, as in the paper.",
    "knot_placement": "Where the data are, or equidistant as in the paper.",
    "generator": "Auto bends the response only where effects multiply. Under a geometric "
    "or harmonic mean, a high measure makes up for a low one only in part.",
    "rescale": "Off, everything is taken as it is, from 0 to 1 and rising, as in the paper.",
}
_LAMBDA_W = sorted([-100.0, -10.0, -1.0, -0.1, 33.0, *ladder(-2, 4)])
_CONTROLS = [
    Control("degree", "Spline degree", _HELP["degree"], range(1, 6), 3, lesson="Splines"),
    Control("n_knots", "Inner knots", _HELP["n_knots"], range(25), 6),
    Control("smoothness", "Smoothness", _HELP["smoothness"], ladder(-8, 3), 0.01),
    Control("lambda_w", "Even weights", _HELP["lambda_w"], _LAMBDA_W, 0.0),
    Control("lambda_c", "Even steps", _HELP["lambda_c"], ladder(-2, 3), 0.0, main=False),
    Control("free_ends", "Free ends", _HELP["free_ends"], (False, True), True, main=False),
    Control("knot_placement", "Knot placement", _HELP["knot_placement"], ("data", "even"), "data", main=False),
]
_RESCALE = Control("rescale", "Rescale the data", _HELP["rescale"], (False, True), True, main=False)
_GENERATORS = {
    "auto": "As the data ask",
    "arithmetic": "Arithmetic",
    "geometric": "Geometric",
    "harmonic": "Harmonic",
    "given": "A given power",
    "power": "Learn the power",
    "spline": "Learn any mean",
}
_MOST_CURVES = 11


def _usual_generator(source: Source) -> str:
    return (source.example.settings if source.example else {}).get("generator", "auto")


def _common_settings(source: Source, dataset: Dataset) -> dict[str, Any]:
    generator = chosen_of(source, "generator", _usual_generator(source), _GENERATORS)
    return {"generator": source.choice("power", 2.0) if generator == "given" else generator}


def _common_controls(source: Source, dataset: Dataset) -> None:
    usual = _usual_generator(source)
    if choice_of(source, "generator", usual, _GENERATORS, "Kind of mean", help=_HELP["generator"]) == "given":
        choice(source, "power", 2.0, st.number_input, "Power", min_value=-6.0, max_value=6.0, step=0.5)


def _in_unit_range(dataset: Dataset) -> bool:
    numbers = dataset.X.select_dtypes(float)
    ends = pd.Series([dataset.y.min(), dataset.y.max(), numbers.min(axis=None), numbers.max(axis=None)])
    return numbers.shape == dataset.X.shape and bool(ends.between(0, 1).all())


def _controls(dataset: Dataset) -> list[Control]:
    return [*_CONTROLS, *[_RESCALE] * _in_unit_range(dataset)]


def _paper_settings(source: Source, dataset: Dataset) -> dict[str, Any]:
    published = CalibratedMean.paper().get_params()
    settings = {control.parameter: published[control.parameter] for control in _controls(dataset)}
    generator = _common_settings(source, dataset)["generator"]
    additions = {"outcome": "number", "robust": False, "generator": "arithmetic" if generator == "auto" else generator}
    return settings | additions


def _manual_settings(values: dict[str, Any], learned: dict[str, Any]) -> dict[str, Any]:
    # NNLS with a local search keeps up with a slider where the problem is not convex; CMA-ES would not.
    settings = values | {"solver": "nnls"}
    shaped = [name for name, shape in values.get("shapes", {}).items() if shape not in ("diminishing", "growing")]
    directions = {name: way for name, way in learned.get("directions", {}).items() if name not in shaped}
    settings["directions"] = directions if values.get("rescale", True) else dict.fromkeys(directions, "rising")
    if values["generator"] == "auto" and learned.get("outcome") == "number" and values["free_ends"]:
        settings |= {name: learned[name] for name in ("generator", "response", "outcome_range", "outcome")}
    return settings


def _model_charts(scene: Scene[CalibratedMean]) -> Charts:
    names = scene.source.chosen("curves") or charts.worth_a_chart(scene)[:_MOST_CURVES]
    return charts.measure_charts(scene, names, scene.source.chosen("effects", False))


def _model_tab(scene: Scene[CalibratedMean]) -> None:
    figures = _model_charts(scene)
    show_grid(figures, 4 if len(figures) > 6 else 3, leads=True)
    curves = "Each curve puts one measure in the target's units, above its histogram. The score is their weighted mean."
    if scene.source.chosen("effects"):
        curves = "Each curve is how far one measure moves the prediction for a typical row, above its histogram."
    elif scene.model.judged_:
        curves = "Each curve turns one measure into points, above its histogram. The score is their weighted mean."
    elif charts.on_log_odds(scene.model):
        curves = ON_LOG_ODDS
    elif scene.model.outcome_ != "number":
        curves = "Each curve is the prediction as one measure varies and the others stay typical, above its histogram."
    weights = (
        "A weight is a measure's share over its whole range, and its influence its share in how these rows differ."
    )
    names, shown = scene.model.weights_.index.tolist(), charts.worth_a_chart(scene)
    idle = [name for name in names if name not in shown]
    without = f" No curve is drawn for {listing(idle)}, which may add nothing." * (not scene.source.chosen("curves"))
    weights = "" if scene.model.judged_ else weights
    st.caption(as_text(f"{curves} {weights}{' Auto is in orange.' * bool(scene.behind)}{without * bool(idle)}"))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        help = "On one common axis, so that a measure that does little looks flat."
        st.toggle("Show the curves as effects", help=help, **scene.kept("effects"))
        if idle or len(names) > _MOST_CURVES:
            placeholder = "Those with most influence"
            st.multiselect("Curves to show", names, placeholder=placeholder, max_selections=24, **scene.kept("curves"))


_MEASURES = Family(
    name="measures",
    question="How do different measures become one score?",
    terms=("Influence", "Weights", "Calibration", "Response curve", "Linear regression"),
    controls=_controls,
    common_settings=_common_settings,
    common_controls=_common_controls,
    paper_settings=_paper_settings,
    manual_settings=_manual_settings,
    manual_follows_auto=True,
    model_tab=_model_tab,
    model_charts=_model_charts,
    report_charts=charts.measure_charts,
    chosen_case=chosen_row,
    uses=uses,
    pins=lambda dataset: PINS,
    ranked=row_scores,
)


def show() -> None:
    show_workbench(_MEASURES)
