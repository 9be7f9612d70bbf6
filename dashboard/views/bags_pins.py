"""Pinning members' scores, or the operator: by its name, by its weights, or by dragging its curve."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import streamlit as st
from sklearn.base import clone

from dashboard import jobs
from dashboard.charts.bum import operator_chart
from dashboard.drag import show_drag
from dashboard.source import Source
from dashboard.steering import steer_rows
from dashboard.views.compare_tab import show_price
from dashboard.views.fitting import fit_for_page
from dashboard.views.scene import Pins, Scene
from dashboard.views.settings import choice_of, chosen_of
from dashboard.widgets import show_chart
from ltacore.bags.leaderboard import LeaderboardModel
from ltacore.errors import InputError, quote
from ltacore.evaluation.compare import Comparison
from ltacore.reading.dataset import Dataset
from ltacore.workflow.fitting import check_dataset

_OPERATORS = {
    "": "Learned from the data",
    "min": "The lowest score decides",
    "mean": "A plain mean",
    "max": "The highest score decides",
    "given": "These weights",
}
_FIRST_WEIGHTS = [(3.0,), (2.0,), (1.0,)]
_HEIGHT = 420
# A refit adds and removes charts further up the page. The browser then scrolls so that the dragged curve stays put.
_STAY_PUT = "<style>body :not(.st-key-operator, :has(.st-key-operator)) {overflow-anchor: none}</style>"


def _operator_arguments(source: Source, dataset: Dataset) -> dict[str, Any]:
    operator: Any = chosen_of(source, "operator", "", _OPERATORS)
    if operator == "given":
        operator = [weight for (weight,) in source.choice("operator_weights", _FIRST_WEIGHTS) if weight is not None]
    return {"pinned_weights": operator} if operator else {}


def _arguments(source: Source, dataset: Dataset) -> dict[str, Any]:
    """Rows that are only half filled in do not count yet."""
    scores: dict[str, float] = {}
    for name, score in source.choice("pinned_scores", []):
        if name is not None and score is not None and scores.setdefault(name, score) != score:
            raise InputError(f"{quote(name)} is pinned twice, to different scores.")
    return _operator_arguments(source, dataset) | ({"pinned_scores": scores} if scores else {})


def _pin_curve(source: Source, heights: list[float]) -> None:
    """A dragged curve is no pin of its own kind: its rises become the weights that could have been typed."""
    source.choose("operator", "given")
    source.choose("operator_weights", [(rise,) for rise in np.diff([0, *heights, 1]).round(2).tolist()])


def _learned(scene: Scene[LeaderboardModel]) -> tuple[LeaderboardModel, jobs.Job[Comparison]] | None:
    """The fit that differs only in learning its operator, and its check. None until it is there."""
    data, slot, known = scene.dataset, f"{scene.family.name}.fit.learned", scene.known_comparison()
    assert data is not None and scene.asked is not None
    free = clone(scene.asked).set_params(pinned_weights=None)
    key = repr(free.get_params() | {"properties": None})  # other properties are another reading, which ends all jobs
    if scene.model.pinned_weights is None:
        # It is the fit on screen, which is put by for the first drag.
        if not scene.is_interim:
            jobs.start(slot, key, lambda: scene.model)
        if known and not scene.is_interim:
            jobs.start(f"{slot}.check", key, lambda: known)
        return None
    fit: jobs.Job[Any] = jobs.start(slot, key, partial(fit_for_page, data, free), lane="fit")
    if not fit.ready("Learning the operator, to compare") or (model := fit.value) is None:
        return None
    return model, jobs.start(f"{slot}.check", key, partial(check_dataset, data, model), lane="check")


def _operator_controls(scene: Scene[LeaderboardModel]) -> None:
    source = scene.source
    st.html(_STAY_PUT)
    curve, scores, side = st.container(key="operator").columns([1.15, 1, 0.85], gap="medium")
    with side:
        if choice_of(source, "operator", "", _OPERATORS, "Operator") == "given":
            st.caption("The weights among as many members, from the lowest score down to the highest.")
            rows, take = source.choice("operator_weights", _FIRST_WEIGHTS), partial(source.choose, "operator_weights")
            columns = {"Weight": st.column_config.NumberColumn(min_value=0.0, format="plain")}
            steer_rows(f"{source.family}.operator_weights", rows, {"Weight": float}, take, column_config=columns)
    with st.container():
        learned, check = _learned(scene) or (None, None)
        if learned and check:
            show_price(replace(scene, model=learned), scene, check, "the learned operator", "operator-price")
    with curve:
        chart = operator_chart(scene.model, learned)
        show_drag(f"{source.family}.operator", chart, _HEIGHT, partial(_pin_curve, source))
    with scores:
        both = scene.family.model_charts(replace(scene, behind=learned, behind_name="Learned"))
        show_chart(both["scores"].update_layout(height=_HEIGHT), "operator-scores")


def _controls(scene: Scene[LeaderboardModel]) -> None:
    source = scene.source
    _operator_controls(scene)
    st.caption("Members whose score you know, in the outcome's units. Add a row for each.")
    columns = {
        "Member": st.column_config.SelectboxColumn(options=scene.model.counts_.index.tolist()),
        "Score": st.column_config.NumberColumn(format="plain"),
    }
    rows, take = source.choice("pinned_scores", []), partial(source.choose, "pinned_scores")
    types = {"Member": "string", "Score": float}
    steer_rows(f"bags.pinned_scores.{source.version}", rows, types, take, column_config=columns, width=420)


OPERATOR_PINS = Pins("Drag the operator", ("operator", "operator_weights"), _operator_arguments, _operator_controls)
PINS = Pins("Drag the operator, pin scores", (*OPERATOR_PINS.choices, "pinned_scores"), _arguments, _controls)
