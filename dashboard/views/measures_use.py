"""Putting a calibrated mean to use: one row broken down."""

import pandas as pd
import streamlit as st

from dashboard.charts.breakdown import breakdown
from dashboard.views.scene import Scene
from dashboard.views.use_tab import choose_row, show_prediction
from dashboard.widgets import as_text, show_chart, show_table


def try_one(scene: Scene) -> None:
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
            low, high, usual = bins["left"].min(), bins["right"].max(), _middle(bins)
            values[name] = st.number_input(
                as_text(str(name)),
                value=float(min(max(float(f"{usual:.4g}"), low), high)),
                step=float(f"{(high - low) / 20:.1g}") or 1.0,
                format="%g",
                help=f"Trained on {low:.4g} to {high:.4g}.",
                **scene.kept(f"value.{name}"),
                width=150,
            )
    return pd.DataFrame([values])


def _middle(bins: pd.DataFrame) -> float:
    """The start of the bin that holds the median."""
    return bins["left"][bins["count"].cumsum() >= bins["count"].sum() / 2].iloc[0]
