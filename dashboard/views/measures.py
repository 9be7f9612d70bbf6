"""The Measures page: its settings and its Model tab."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from dashboard import jobs
from dashboard.charts import measures as charts
from dashboard.source import Source
from dashboard.views.measures_use import chosen_row, try_one
from dashboard.views.scene import Charts, Family, Scene
from dashboard.views.settings import Control, ladder
from dashboard.views.workbench import show_workbench
from dashboard.widgets import show_grid
from ltacore.measures.estimator import CalibratedMean
from ltacore.reading.dataset import Dataset
from ltacore.workflow.summary import measure_table

_HELP = {
    "degree": "1 is straight pieces, 3 smooth cubic curves.",
    "n_knots": "More knots let each curve bend more often.",
    "smoothness": "Regularization: pulls the curves towards straight lines.",
    "lambda_w": "Regularization: above 0 evens out the weights, below 0 concentrates them.",
    "lambda_c": "Evens out the steps between a curve's control points.",
    "free_ends": "Off, the lowest measures give exactly the lowest outcome, as in the paper.",
    "knot_placement": "Where the data are, or equidistant as in the paper.",
    "generator": "Under a geometric or harmonic mean, a high measure makes up for a low one only in part.",
    "rising": "The score rises with these measures.",
    "falling": "The score falls as these measures rise.",
    "rescale": "Off, everything is taken as it is, from 0 to 1 and rising, as in the paper.",
}
_LAMBDA_W = sorted([-100.0, -10.0, -1.0, -0.1, 33.0, *ladder(-2, 4)])
_CONTROLS = [
    Control("degree", "Spline degree (p)", _HELP["degree"], range(1, 6), 3),
    Control("n_knots", "Inner knots (k)", _HELP["n_knots"], range(25), 6),
    Control("smoothness", "Smoothness", _HELP["smoothness"], ladder(-8, 3), 0.01),
    Control("lambda_w", "Even weights (λ_w)", _HELP["lambda_w"], _LAMBDA_W, 0.0),
    Control("lambda_c", "Even steps (λ_c)", _HELP["lambda_c"], ladder(-2, 3), 0.0, main=False),
    Control("free_ends", "Free ends", _HELP["free_ends"], (False, True), True, main=False),
    Control("knot_placement", "Knot placement", _HELP["knot_placement"], ("data", "even"), "data", main=False),
]
_RESCALE = Control("rescale", "Rescale the data", _HELP["rescale"], (False, True), True, main=False)
_GENERATORS = {
    "arithmetic": "Arithmetic",
    "geometric": "Geometric",
    "harmonic": "Harmonic",
    "given": "A given power",
    "power": "Learn the power",
    "spline": "Learn any generator",
}
_MOST_CURVES = 11


def _usual_generator(source: Source) -> str:
    return (source.example.settings if source.example else {}).get("generator", "arithmetic")


def _common_settings(source: Source, dataset: Dataset) -> dict[str, Any]:
    generator = source.chosen("generator", None)
    generator = generator if generator in _GENERATORS else _usual_generator(source)
    directions = {name: way for way in ("falling", "rising") for name in source.chosen(way, []) if name in dataset.X}
    return {"generator": source.chosen("power", 2.0) if generator == "given" else generator, "directions": directions}


def _common_controls(source: Source, dataset: Dataset) -> None:
    usual, names = list(_GENERATORS).index(_usual_generator(source)), list(dataset.X.columns)
    options = source.kept("generator", help=_HELP["generator"])
    if st.selectbox("Kind of mean", list(_GENERATORS), usual, _GENERATORS.__getitem__, **options) == "given":
        st.number_input("Power", -6.0, 6.0, 2.0, 0.5, **source.kept("power"))
    for label, way in {"Must rise": "rising", "Must fall": "falling"}.items():
        chosen = st.multiselect(label, names, placeholder="As the data say", help=_HELP[way], **source.kept(way))
        names = [name for name in names if name not in chosen]


def _in_unit_range(dataset: Dataset) -> bool:
    return all(values.min() >= 0 and values.max() <= 1 for values in (dataset.y, dataset.X.to_numpy()))


def _controls(dataset: Dataset) -> list[Control]:
    return [*_CONTROLS, *[_RESCALE] * _in_unit_range(dataset)]


def _paper_settings(dataset: Dataset) -> dict[str, Any]:
    published = CalibratedMean.paper().get_params()
    return {control.parameter: published[control.parameter] for control in _controls(dataset)}


def _manual_settings(values: dict[str, Any], learned: dict[str, Any]) -> dict[str, Any]:
    directions = learned.get("directions", {})
    if not values.get("rescale", True):
        directions = dict.fromkeys(directions, "rising")
    # NNLS with a local search keeps up with a slider where the problem is not convex; CMA-ES would not.
    return values | {"directions": directions | values["directions"], "solver": "nnls"}


def _by_weight(scene: Scene) -> list[str]:
    """By Auto's weights, so that charts keep their places while a slider moves the weights."""
    return (scene.auto or scene.model).weights_.sort_values(ascending=False, kind="stable").index.tolist()


def _shown_measures(scene: Scene) -> list[str]:
    names = _by_weight(scene)
    chosen = scene.source.chosen("curves", []) or names[:_MOST_CURVES]
    return [name for name in names if name in chosen]


def _model_charts(scene: Scene, names: list[str]) -> Charts:
    model, auto = scene.model, scene.auto
    figures = {"weights": charts.weights(measure_table(model), auto and auto.weights_)}
    # Auto's bands take longer than the fit behind a slider, so they are worked out once.
    behind = jobs.once("measures.fit.behind", (auto, *names), partial(charts.curve_tables, auto, names)) if auto else {}
    for number, chart in enumerate(charts.curves(model, names, scene.target, behind, scene.labels), start=1):
        figures[f"curve-{number}"] = chart
    if model.settings_["generator"] != "arithmetic":
        figures["generator"] = charts.generator(model, scene.target)
    return figures


def _result_tables(scene: Scene) -> dict[str, pd.DataFrame]:
    curves = {name: scene.model.curve(name) for name in scene.model.weights_.index}
    return {
        "weights": measure_table(scene.model).reset_index(),
        "curves": pd.concat(curves, names=["measure"]).reset_index(0),
    }


def _model_tab(scene: Scene) -> None:
    figures = _model_charts(scene, _shown_measures(scene))
    show_grid(figures, 4 if len(figures) > 6 else 3)
    st.caption(
        "Each curve puts one measure in the target's units, above the measure's histogram. "
        f"The score is their weighted mean.{' Auto is in orange.' * bool(scene.auto)}"
    )
    if len(names := scene.model.weights_.index.tolist()) > _MOST_CURVES:
        placeholder = f"The {_MOST_CURVES} heaviest"
        st.multiselect("Curves to show", names, placeholder=placeholder, max_selections=24, **scene.kept("curves"))


_MEASURES = Family(
    name="measures",
    question="How do differently scaled measures become one score that you can explain?",
    controls=_controls,
    common_settings=_common_settings,
    common_controls=_common_controls,
    paper_settings=_paper_settings,
    manual_settings=_manual_settings,
    model_tab=_model_tab,
    report_charts=lambda scene: _model_charts(scene, _by_weight(scene)),
    chosen_case=chosen_row,
    result_tables=_result_tables,
    uses=lambda scene: {"Try one row": try_one},
)


def show() -> None:
    show_workbench(_MEASURES)
