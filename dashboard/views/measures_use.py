"""Putting a calibrated mean to use: one row broken down."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from dashboard.views.case import chosen_context, chosen_position, try_one_row
from dashboard.views.defence import View, ranking_uses
from dashboard.views.scene import Case, Scene
from dashboard.widgets import as_text
from ltacore.charts.breakdown import breakdown
from ltacore.formatting import number
from ltacore.measures.estimator import CONTEXT, CalibratedMean
from ltacore.measures.typical_row import TYPICAL, TypicalRow


def uses(scene: Scene[CalibratedMean]) -> dict[str, View]:
    return ranking_uses(scene, partial(try_one_row, by_hand=_by_hand, chosen_row=chosen_row))


def chosen_row(scene: Scene[CalibratedMean]) -> Case:
    model, position = scene.model, chosen_position(scene)
    row = scene.dataset.X.iloc[[position]] if scene.dataset and position is not None else _made_by_hand(scene)
    context = chosen_context(scene, position)
    parts = _parts(model, row, context)
    fixed = {CONTEXT: "Context", TYPICAL: "A typical row"}
    labels = [fixed.get(name) or f"{name} = {value}" for name, value in parts["value"].items()]
    chart = breakdown(labels, parts["contribution"], scene.target, from_first=TYPICAL in parts.index)
    return Case(row, position, chart, parts.reset_index(names="measure"), context)


def _parts(model: CalibratedMean, row: pd.DataFrame, context: pd.DataFrame | None) -> pd.DataFrame:
    """For a number, each contribution is the calibrated value times the weight that stands just before it."""
    values = row.iloc[0].map(lambda cell: cell if isinstance(cell, str) else number(cell) or "a gap")
    if model.outcome_ != "number":
        moves = TypicalRow(model).contributions(row, context)
        return pd.DataFrame({"value": values.reindex(moves.index), "contribution": moves})
    columns = {"value": values, "calibrated": model.transform(row).iloc[0], "weight": model.weights_}
    if not np.allclose(own := model.row_weights(row).iloc[0], model.weights_, rtol=1e-6, atol=1e-12):
        columns = {"value": values, "overall weight": columns.pop("weight"), **columns, "weight in this row": own}
    contributions = model.contributions(row, context=context).iloc[0]
    return pd.DataFrame(columns).reindex(contributions.index).assign(contribution=contributions)


def _made_by_hand(scene: Scene[CalibratedMean]) -> pd.DataFrame:
    model, chosen = scene.model, scene.source.chosen
    values = {name: chosen(f"value.{name}", _usual(model, name)) for name in model.weights_.index}
    return pd.DataFrame([values | dict.fromkeys(chosen("unknown", []), np.nan)])


def _by_hand(scene: Scene[CalibratedMean]) -> None:
    """The controls behind `_made_by_hand`."""
    model, levels = scene.model, scene.model.levels_
    gappy = model.gap_values().index.tolist()
    unknown = st.multiselect("Not known", gappy, placeholder="All are known", **scene.kept("unknown")) if gappy else []
    with st.container(horizontal=True):
        for name in model.weights_.index:
            label, usual = as_text(str(name)), _usual(model, name)
            options = scene.kept(f"value.{name}", width=150, disabled=name in unknown)
            if name in levels:
                st.selectbox(label, levels[name], levels[name].index(usual), **options)
                continue
            bins = model.distribution(name)
            low, high = bins["left"].min(), bins["right"].max()
            step, help = float(f"{(high - low) / 20:.1g}") or 1.0, f"Trained on {number(low)} to {number(high)}."
            st.number_input(label, value=usual, step=step, format="%g", help=help, **options)


def _usual(model: CalibratedMean, name: Any) -> Any:
    """The commonest level; or the start of the bin that holds the median, rounded but within the trained range."""
    bins = model.distribution(name)
    if "level" in bins:
        return bins["level"][bins["count"].idxmax()]
    middle = bins["left"][bins["count"].cumsum() >= bins["count"].sum() / 2].iloc[0]
    return float(min(max(float(f"{middle:.4g}"), bins["left"].min()), bins["right"].max()))
