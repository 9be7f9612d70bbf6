"""The Matches page: its settings and its Model tab."""

from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from dashboard.views.bags import OPERATOR, SHRINKAGE, SIZE
from dashboard.views.bags_pins import OPERATOR_PINS
from dashboard.views.matches_use import USES, chosen_match
from dashboard.views.member_roles import role_charts, role_controls, role_settings, role_tables
from dashboard.views.scene import Charts, Family, Scene
from dashboard.views.settings import Control, ladder
from dashboard.views.workbench import show_workbench
from dashboard.widgets import show_chart, show_grid, stacked, switch
from ltacore.charts import bags as bag_charts
from ltacore.charts import matches as charts
from ltacore.charts.effects import context_charts
from ltacore.charts.ranks import ranks_chart
from ltacore.evaluation.bag_claims import usual_size
from ltacore.evaluation.tables import score_table, weight_table
from ltacore.reading.dataset import Dataset

_DRIFT = Control(
    "drift",
    "Change of form",
    "How far a score may move from the first match to the last, in the scores' units. 0 ignores the time.",
    ladder(-2, 2),
    0.5,
)
_ADVANTAGE = Control("advantage", "First side's advantage", "Such as playing at home.", (False, True), True, False)
_SIZE = replace(SIZE, help="Let an extra member count, and a side's worth run from a mean to a sum.", start=True)
_FOLLOWED = 3  # members whose history shows at first
_IN_FIRST_ROW = 3


def _controls(dataset: Dataset) -> list[Control]:
    order, knots, gamma = OPERATOR
    # A win says little about the ranks, so a preview whose operator was free would show a lean that is not there.
    operator = [replace(order, main=False), replace(knots, start=4), replace(gamma, start=1.0)]
    controls = [*operator, replace(SHRINKAGE, start=1.0), _SIZE]
    return controls + [_DRIFT] * (dataset.time is not None) + [_ADVANTAGE] * (not dataset.roles.winners_first)


def _manual_settings(values: dict[str, Any], _: dict[str, Any]) -> dict[str, Any]:
    """An advantage is allowed, and not demanded, since one side may never lose."""
    return values | ({"advantage": "auto"} if values.get("advantage") else {})


def _target(model: Any) -> tuple[str, str | None]:
    names = {"number": "margin", "binary": "result", "ordered": "result (win = 1)"}
    return names[model.outcome_], "a win" if model.outcome_ == "binary" else None


def _unit(model: Any) -> str:
    return "margin" if model.outcome_ == "number" else "log-odds"


def _has_history(model: Any) -> bool:
    return model.drift_ > 0


def _first_followed(scene: Scene) -> list[Any]:
    """The leader, and those whose form has changed most."""

    def find() -> list[Any]:
        scores = scene.model.score_history().groupby("name")["score"]
        movers = (scores.max() - scores.min()).nlargest(_FOLLOWED).index
        return list(dict.fromkeys([scene.model.scores_.idxmax(), *movers]))[:_FOLLOWED]

    return scene.once("followed", scene.model, find)


def _model_charts(scene: Scene) -> Charts:
    model, other, unit, found = scene.model, scene.behind, _unit(scene.model), scene.source.chosen("find", [])
    earlier = other.scores_ if other and scene.behind_name != "Auto" else None
    figures = {"scores": bag_charts.scores(score_table(model), unit, False, found, earlier, "Leaderboard")}
    if model.has_intervals_:
        figures["ranks"] = ranks_chart(_ranks(scene), "members", found)
    if combines := model.size_range_[1] > 1:
        figures["weights"] = bag_charts.weights(model, usual_size(model), False, other, "side")
    if _has_history(model):
        time_name = (model.roles and model.roles.time) or "Time"
        figures["history"] = charts.history(model.score_history(found or _first_followed(scene)), unit, time_name)
    if combines:
        curve = other and scene.once("behind", other, lambda: bag_charts.bum_table(other))
        figures["bum"] = bag_charts.bum(model, False, curve, scene.behind_name, "side")
    if len(effects := model.match_effects()):
        figures["effects"] = charts.effects(effects, unit)
    return figures | role_charts(scene) | context_charts(model.context_effects(), scene.target)


def _ranks(scene: Scene) -> pd.DataFrame:
    return scene.once("ranks", scene.model, scene.model.rank_intervals)


def _result_tables(scene: Scene) -> dict[str, pd.DataFrame]:
    model = scene.model
    tables = {"scores": score_table(model).reset_index()}
    if model.has_intervals_:
        tables["ranks"] = _ranks(scene).reset_index()
    if model.size_range_[1] > 1:
        tables["weights"] = weight_table(model, usual_size(model)).reset_index()
    if len(effects := model.match_effects()):
        tables["effects"] = effects.reset_index()
    if _has_history(model):
        tables["history"] = model.score_history()
    tables |= role_tables(model)
    if context := model.context_effects():
        tables["context"] = stacked(context, "column", "value")
    return tables


def _model_tab(scene: Scene) -> None:
    model, figures = scene.model, _model_charts(scene)
    views = {name.capitalize(): figures.pop(name) for name in ("scores", "ranks") if name in figures}
    beside = list(figures)[: _IN_FIRST_ROW - 1]
    leaderboard, *columns = st.columns(1 + len(beside))
    with leaderboard:
        place = st.container()
        view = switch("Members", views, **scene.kept("members-view")) if len(views) > 1 else "Scores"
        with place:
            show_chart(views[view], view.lower())
    finder = leaderboard if len(model.counts_) > bag_charts.MOST_NAMED else None
    for column, key in zip(columns, beside, strict=True):
        with column:
            show_chart(figures.pop(key), key)
            if key == "weights":
                st.caption("Weight on the left makes it a weak-link game. On the right, the best player decides.")
            finder = column if key == "history" else finder
    if finder:
        options = scene.kept("find", max_selections=charts.MOST_FOLLOWED, label_visibility="collapsed")
        finder.multiselect("Find members", model.counts_.index.tolist(), placeholder="Find members", **options)
    show_grid(figures, 3)


_MATCHES = Family(
    name="matches",
    question="Who is good, who will win, and is it a weak-link game?",
    controls=_controls,
    common_settings=role_settings,
    common_controls=role_controls,
    paper_settings=None,
    manual_settings=_manual_settings,
    model_tab=_model_tab,
    model_charts=_model_charts,
    chosen_case=chosen_match,
    result_tables=_result_tables,
    uses=lambda scene: USES,
    pins=lambda dataset: OPERATOR_PINS,
    ranked=lambda scene: scene.model.scores_,
    target=_target,
)


def show() -> None:
    show_workbench(_MATCHES)
