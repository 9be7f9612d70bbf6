"""Pinning members' scores, or the operator."""

from functools import partial
from typing import Any

import streamlit as st

from dashboard.source import Source
from dashboard.steering import steer_rows
from dashboard.views.scene import Pins, Scene
from dashboard.views.settings import choice_of, chosen_of
from ltacore.bags.leaderboard import LeaderboardModel
from ltacore.errors import InputError, quote
from ltacore.reading.dataset import Dataset

_OPERATORS = {
    "": "Learned from the data",
    "min": "The lowest score decides",
    "mean": "A plain mean",
    "max": "The highest score decides",
    "given": "These weights",
}
_FIRST_WEIGHTS = [(3.0,), (2.0,), (1.0,)]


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


def _operator_controls(scene: Scene[LeaderboardModel]) -> None:
    source = scene.source
    if choice_of(source, "operator", "", _OPERATORS, "Operator") == "given":
        st.caption("The weights among as many members, from the lowest score down to the highest.")
        rows, take = source.choice("operator_weights", _FIRST_WEIGHTS), partial(source.choose, "operator_weights")
        columns = {"Weight": st.column_config.NumberColumn(min_value=0.0, format="plain")}
        steer_rows(f"{source.family}.operator_weights", rows, {"Weight": float}, take, column_config=columns)


def _controls(scene: Scene[LeaderboardModel]) -> None:
    source = scene.source
    left, right = st.columns(2, gap="medium")
    with left:
        _operator_controls(scene)
    with right:
        st.caption("Members whose score you know, in the outcome's units. Add a row for each.")
        columns = {
            "Member": st.column_config.SelectboxColumn(options=scene.model.counts_.index.tolist()),
            "Score": st.column_config.NumberColumn(format="plain"),
        }
        rows, take = source.choice("pinned_scores", []), partial(source.choose, "pinned_scores")
        types = {"Member": "string", "Score": float}
        steer_rows(f"bags.pinned_scores.{source.version}", rows, types, take, column_config=columns)


OPERATOR_PINS = Pins("Pin the operator", ("operator", "operator_weights"), _operator_arguments, _operator_controls)
PINS = Pins("Pin scores or the operator", ("operator", "operator_weights", "pinned_scores"), _arguments, _controls)
