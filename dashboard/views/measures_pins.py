"""Shapes, bounds on weights, and the values of curves at chosen points."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from dashboard.source import Source
from dashboard.steering import steer, steer_rows
from dashboard.views.scene import Pins, Scene
from dashboard.widgets import as_text, show_chart
from ltacore.charts import measures as charts
from ltacore.errors import quote
from ltacore.measures.estimator import CalibratedMean
from ltacore.reading.dataset import Dataset

_SHAPES = {
    "auto": "Rising or falling, as the data say",
    "rising": "Rising",
    "falling": "Falling",
    "diminishing": "Diminishing returns",
    "growing": "Growing returns",
    "peak": "One peak",
    "valley": "One valley",
}
_OPEN = (0.0, 100.0)  # a weight's bounds, in percent
_MOST_OFFERS = 3
ON_LOG_ODDS = (
    "A curve's value is what a row would get if all its measures were as good as this one. "
    "The axis is even in the log-odds, on which shapes and pins hold."
)


def _arguments(source: Source, dataset: Dataset) -> dict[str, Any]:
    """A pin waits while its column is no measure, or another kind of one, and while it is only half filled in."""
    X = dataset.X
    shapes, bounds, points = (
        {name: value for name, value in source.choice(kind, {}).items() if name in X} for kind in PINS.choices
    )
    points = {name: [row for row in _rows(source, dataset, name) if None not in row] for name in points}
    arguments = {
        "shapes": {name: shape for name, shape in shapes.items() if shape in _SHAPES and _has_order(X[name])},
        "weight_bounds": {name: (low / 100, high / 100) for name, (low, high) in bounds.items()},
        "curve_pins": {name: rows for name, rows in points.items() if rows},
    }
    return {name: value for name, value in arguments.items() if value}


def _has_order(column: Any) -> bool:
    return column.dtype != "category" or column.cat.ordered


def _rows(source: Source, dataset: Dataset, name: str) -> list[tuple[Any, ...]]:
    is_worded = dataset.X[name].dtype == "category"
    rows = source.choice("curve_pins", {}).get(name, [])
    return [row for row in rows if row[0] is None or isinstance(row[0], str) == is_worded]


def _set(source: Source, kind: str, name: str, unpinned: Any, value: Any) -> None:
    pins = source.choice(kind, {}) | {name: value}
    source.choose(kind, {name: value for name, value in pins.items() if value != unpinned})


def _controls(scene: Scene[CalibratedMean]) -> None:
    assert scene.dataset is not None
    source, model = scene.source, scene.model
    left, middle, right = st.columns([1, 1, 1.3], gap="medium")
    with left:
        name = st.selectbox("Measure", model.weights_.index.tolist(), **scene.kept("pinned"))
        if _has_order(scene.dataset.X[name]):
            shape = source.choice("shapes", {}).get(name)
            shape = shape if shape in _SHAPES else "auto"
            draw = partial(st.selectbox, "Shape", _SHAPES, list(_SHAPES).index(shape), _SHAPES.__getitem__)
            steer(f"measures.shape.{name}", shape, draw, partial(_set, source, "shapes", name, "auto"))
        bounds = source.choice("weight_bounds", {}).get(name, _OPEN)
        help = "Bring both ends together to pin the weight."
        draw = partial(st.slider, "Weight between", *_OPEN, bounds, 1.0, "%.0f%%", help=help)
        steer(f"measures.bounds.{name}", bounds, draw, partial(_set, source, "weight_bounds", name, _OPEN))
    with middle:
        st.caption("Points that the curve must pass through. Add a row for each.")
        levels = model.levels_.get(name)
        columns = {
            "At": st.column_config.SelectboxColumn(options=levels)
            if levels
            else st.column_config.NumberColumn(format="plain"),
            "Value": st.column_config.NumberColumn(format="plain"),
        }
        rows, types = _rows(source, scene.dataset, name), {"At": "string" if levels else float, "Value": float}
        take = partial(_set, source, "curve_pins", name, [])
        steer_rows(f"measures.points.{source.version}.{name}", rows, types, take, column_config=columns)
    with right:
        (chart,) = charts.curves(replace(scene, behind=None), [name], 280, log_odds=True)
        show_chart(chart, "pinned-curve")
        if model.outcome_ != "number":
            st.caption(ON_LOG_ODDS)


def _offers(scene: Scene[CalibratedMean]) -> None:
    """A shape for each measure that Auto finds to be clearly not monotone."""
    if (auto := scene.auto) is None or scene.mode == "Paper":
        return
    suggested = scene.once("shapes", auto, lambda: auto.diagnostics_["suggested_shapes"])
    if open_names := [name for name in suggested if name not in scene.source.choice("shapes", {})]:
        with st.container(horizontal=True):
            for name in open_names[:_MOST_OFFERS]:
                label = as_text(f"{quote(name, 30)} is clearly not monotone: give it one {suggested[name]}")
                accept = partial(_set, scene.source, "shapes", name, "auto", suggested[name])
                st.button(label, f"offer.shape.{name}", on_click=accept, icon=":material/build:")


PINS: Pins = Pins("Shapes and pins", ("shapes", "weight_bounds", "curve_pins"), _arguments, _controls, _offers)
