"""Putting a calibrated mean to use: one row broken down, and all rows ranked."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from dashboard.views.case import chosen_context, chosen_position, try_one_row
from dashboard.views.scene import Case, Scene
from dashboard.widgets import as_text, show_chart, show_table
from ltacore.charts.breakdown import breakdown
from ltacore.charts.ranks import ranks_chart
from ltacore.formatting import number
from ltacore.measures.estimator import CONTEXT, CalibratedMean
from ltacore.measures.typical_row import TYPICAL, TypicalRow
from ltacore.workflow.ranking import naming_columns, rank_rows, score_rows


def uses(scene: Scene[CalibratedMean]) -> dict[str, Callable[[Scene[CalibratedMean]], None]]:
    try_one = partial(try_one_row, by_hand=_by_hand, chosen_row=chosen_row)
    return {"Try one row": try_one} | ({"Ranking": _ranking} if scene.dataset else {})


def chosen_row(scene: Scene[CalibratedMean]) -> Case:
    model, position = scene.model, chosen_position(scene)
    row = scene.dataset.X.iloc[[position]] if scene.dataset and position is not None else _made_by_hand(scene)
    context = chosen_context(scene, position)
    parts = _parts(model, row, context)
    fixed = {CONTEXT: "Context", TYPICAL: "A typical row"}
    labels = [fixed.get(name) or f"{name} = {value}" for name, value in parts["value"].items()]
    chart = breakdown(labels, parts["contribution"], scene.target, from_first=TYPICAL in parts.index)
    return Case(row, position, chart, parts.reset_index(names="measure"), context)


def row_scores(scene: Scene[CalibratedMean]) -> pd.Series:
    assert scene.dataset is not None
    return score_rows(scene.model, scene.dataset, _naming_column(scene))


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


def _naming_columns(scene: Scene[CalibratedMean]) -> list[str]:
    assert scene.dataset is not None
    return scene.once("names", scene.dataset, partial(naming_columns, scene.dataset))


def _naming_column(scene: Scene[CalibratedMean]) -> str | None:
    columns = _naming_columns(scene)
    chosen = scene.source.chosen("naming", None)
    return chosen if chosen in columns else next(iter(columns), None)


def _ranking(scene: Scene[CalibratedMean]) -> None:
    model, data = scene.model, scene.dataset
    assert data is not None
    if len(columns := _naming_columns(scene)) > 1:
        st.selectbox("Name the rows by", columns, **scene.kept("naming", width=300))
    column = _naming_column(scene)
    table = scene.once("ranking", (model, column), partial(rank_rows, model, data, column), "Ranking the rows")
    way = "lowest" if scene.model.lower_is_better else "highest"
    words = f"The table's rows by their score{' in the average context' * bool(model.context_levels_)}, {way} first."
    if not model.has_intervals_:
        st.write(f"{words} For rank intervals, choose Auto or compute intervals under More settings.")
        show_table(table.reset_index(), "ranking")
        return
    st.write(f"{words} The intervals allow for doubt about the weights and curves, and not for luck in the outcome.")
    left, right = st.columns(2, gap="medium")
    with left:
        show_chart(ranks_chart(table, "rows", longest=32), "row-ranks")
    with right:
        show_table(table.reset_index(), "ranking", height=400)
