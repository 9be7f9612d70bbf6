"""The Measures page: its settings, its Model tab, and trying one row."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from dashboard import jobs
from dashboard.charts import measures as charts
from dashboard.charts.breakdown import breakdown
from dashboard.source import Source
from dashboard.views.scene import Charts, Family, Scene
from dashboard.views.settings import Control, ladder
from dashboard.views.use_tab import choose_row, show_prediction
from dashboard.views.workbench import show_workbench
from dashboard.widgets import as_text, show_chart, show_grid, show_table
from ltacore.io.dataset import Dataset
from ltacore.io.summary import measure_table
from ltacore.measures.estimator import CalibratedMean

_HELP = {
    "degree": "1 is straight pieces, 3 smooth cubic curves.",
    "n_knots": "More knots let each curve bend more often.",
    "smoothness": "Regularization: pulls the curves towards straight lines.",
    "lambda_w": "Regularization: above 0 evens out the weights, below 0 concentrates them.",
    "lambda_c": "Evens out the steps between a curve's control points.",
    "free_ends": "Off, the lowest measures give exactly the lowest outcome, as in the paper.",
    "knot_placement": "Where the data are, or equidistant as in the paper.",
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


def _common_settings(source: Source, dataset: Dataset) -> dict[str, Any]:
    kept = source.kept
    usual = list(_GENERATORS).index((source.example.settings if source.example else {}).get("generator", "arithmetic"))
    help = "Under a geometric or harmonic mean, a high measure makes up for a low one only in part."
    generator: Any = st.selectbox(
        "Kind of mean", _GENERATORS, usual, _GENERATORS.__getitem__, help=help, **kept("generator")
    )
    if generator == "given":
        generator = st.number_input("Power", -6.0, 6.0, 2.0, 0.5, **kept("power"))
    names = list(dataset.X.columns)
    rising = st.multiselect(
        "Must rise", names, help="The score rises with these measures.", placeholder="As the data say", **kept("rising")
    )
    others = [name for name in names if name not in rising]
    falling = st.multiselect("Must fall", others, placeholder="As the data say", **kept("falling"))
    return {"generator": generator, "directions": dict.fromkeys(rising, "rising") | dict.fromkeys(falling, "falling")}


def _in_unit_range(dataset: Dataset) -> bool:
    return all(values.min() >= 0 and values.max() <= 1 for values in (dataset.y, dataset.X.to_numpy()))


def _controls(dataset: Dataset) -> list[Control]:
    return [*_CONTROLS, *[_RESCALE] * _in_unit_range(dataset)]


def _paper_settings(dataset: Dataset) -> dict[str, Any]:
    published = CalibratedMean.paper().get_params()
    return {name: published[name] for name in ("generator", *(control.parameter for control in _controls(dataset)))}


def _manual_settings(values: dict[str, Any], learned: dict[str, Any]) -> dict[str, Any]:
    directions = learned.get("directions", {})
    if not values.get("rescale", True):
        directions = dict.fromkeys(directions, "rising")
    # NNLS with a local search keeps up with a slider where the problem is not convex; CMA-ES would not.
    return values | {"directions": directions | values["directions"], "solver": "nnls"}


def _shown_measures(scene: Scene) -> list[str]:
    """By Auto's weights, so that charts keep their places while a slider moves the weights."""
    names = (scene.auto or scene.model).weights_.sort_values(ascending=False, kind="stable").index.tolist()
    chosen = scene.chosen("curves", []) or names[:_MOST_CURVES]
    return [name for name in names if name in chosen]


def _model_charts(scene: Scene) -> Charts:
    model, auto, names = scene.model, scene.auto, _shown_measures(scene)
    figures = {"weights": charts.weights(measure_table(model), auto and auto.weights_)}
    # Auto's bands take longer than the fit behind a slider, so they are worked out once.
    behind = jobs.once("measures.fit.behind", (auto, *names), partial(charts.curve_tables, auto, names)) if auto else {}
    for number, chart in enumerate(charts.curves(model, names, scene.target, behind), start=1):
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
    figures = _model_charts(scene)
    show_grid(figures, 4 if len(figures) > 6 else 3)
    st.caption(
        "Each curve puts one measure on the target's scale, above the measure's histogram. "
        f"The score is their weighted mean.{' Auto is in orange.' * bool(scene.auto)}"
    )
    if len(names := scene.model.weights_.index.tolist()) > _MOST_CURVES:
        placeholder = f"The {_MOST_CURVES} heaviest"
        st.multiselect("Curves to show", names, placeholder=placeholder, max_selections=24, **scene.kept("curves"))


def _try_one(scene: Scene) -> None:
    model = scene.model
    left, right = st.columns([1, 2], gap="medium")
    with left:
        position = choose_row(scene, "Set by hand")
        outcome = st.container()
        row = scene.dataset.X.iloc[[position]] if scene.dataset and position is not None else _by_hand(scene)
        with outcome:
            show_prediction(scene, row, position)
    with right:
        columns = {"value": row, "calibrated": model.transform(row), "contribution": model.contributions(row)}
        parts = pd.DataFrame({name: table.iloc[0] for name, table in columns.items()})
        parts.insert(2, "weight", model.weights_)
        labels = [f"{name} = {value:.4g}" for name, value in parts["value"].items()]
        show_chart(breakdown(labels, parts["contribution"], scene.target), "breakdown")
        show_table(parts.reset_index(names="measure"), "breakdown")


def _by_hand(scene: Scene) -> pd.DataFrame:
    values = {}
    with st.container(horizontal=True):
        for name in scene.model.weights_.index:
            bins = scene.model.distribution(name)
            low, high, usual = bins["left"].min(), bins["right"].max(), bins.loc[bins["count"].idxmax(), "left"]
            values[name] = st.number_input(
                as_text(str(name)),
                value=float(f"{usual:.4g}") if usual > low else float(low),
                step=float(f"{(high - low) / 20:.1g}") or 1.0,
                format="%g",
                help=f"Trained on {low:.4g} to {high:.4g}.",
                **scene.kept(f"value.{name}"),
                width=150,
            )
    return pd.DataFrame([values])


def show() -> None:
    question = "How do differently scaled measures become one score that you can explain?"
    show_workbench(
        Family(
            "measures",
            question,
            _controls,
            _common_settings,
            _paper_settings,
            _manual_settings,
            _model_tab,
            _model_charts,
            _result_tables,
            lambda _: {"Try one row": _try_one},
        )
    )
