"""Putting a calibrated mean to use: one row broken down."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from dashboard.charts.breakdown import breakdown
from dashboard.views.case import choose_row, chosen_position, show_breakdown, show_prediction
from dashboard.views.scene import Case, Scene
from dashboard.widgets import as_text
from ltacore.formatting import number


def chosen_row(scene: Scene) -> Case:
    model, position = scene.model, chosen_position(scene)
    if scene.dataset and position is not None:
        row = scene.dataset.X.iloc[[position]]
    else:
        values = {name: scene.source.chosen(f"value.{name}", _usual(model, name)) for name in model.weights_.index}
        row = pd.DataFrame([values])
    parts = _parts(model, row)
    labels = [f"{name} = {number(value)}" for name, value in parts["value"].items()]
    chart = breakdown(labels, parts["contribution"], scene.target)
    return Case(row, position, chart, parts.reset_index(names="measure"))


def _parts(model: Any, row: pd.DataFrame) -> pd.DataFrame:
    """Each contribution is the calibrated value times the weight that stands just before it."""
    columns = {"value": row, "calibrated": model.transform(row), "contribution": model.contributions(row)}
    parts = pd.DataFrame({name: table.iloc[0] for name, table in columns.items()})
    if np.allclose(parts["calibrated"] * model.weights_, parts["contribution"], rtol=1e-6, atol=0):
        parts.insert(2, "weight", model.weights_)
    else:
        parts.insert(1, "overall weight", model.weights_)
        parts.insert(3, "weight in this row", parts["contribution"] / parts["calibrated"])
    return parts


def try_one(scene: Scene) -> None:
    left, right = st.columns([1, 2], gap="medium")
    with left:
        from_table = choose_row(scene, "Set by hand")
        outcome = st.container()
        if not from_table:
            _by_hand(scene)
        case = chosen_row(scene)
        with outcome:
            show_prediction(scene, case)
    with right:
        show_breakdown(case)
        if "weight in this row" in case.parts:
            st.caption("Under this kind of mean, how much a measure counts depends on the row's other values.")


def _by_hand(scene: Scene) -> None:
    with st.container(horizontal=True):
        for name in scene.model.weights_.index:
            bins = scene.model.distribution(name)
            low, high = bins["left"].min(), bins["right"].max()
            st.number_input(
                as_text(str(name)),
                value=_usual(scene.model, name),
                step=float(f"{(high - low) / 20:.1g}") or 1.0,
                format="%g",
                help=f"Trained on {number(low)} to {number(high)}.",
                **scene.kept(f"value.{name}"),
                width=150,
            )


def _usual(model: Any, name: Any) -> float:
    """The start of the bin that holds the median, rounded but within the trained range."""
    bins = model.distribution(name)
    middle = bins["left"][bins["count"].cumsum() >= bins["count"].sum() / 2].iloc[0]
    return float(min(max(float(f"{middle:.4g}"), bins["left"].min()), bins["right"].max()))
