"""The Matches page: its settings and its Model tab."""

from dataclasses import replace
from typing import Any

import streamlit as st

from dashboard.views.bags import OPERATOR, SHRINKAGE, SIZE
from dashboard.views.bags_pins import OPERATOR_PINS
from dashboard.views.contests_use import chosen_contest, contest_uses
from dashboard.views.matches_use import USES, chosen_match
from dashboard.views.member_roles import member_settings, role_controls
from dashboard.views.members import show_members
from dashboard.views.scene import Family, Scene
from dashboard.views.settings import Control, ladder
from dashboard.views.workbench import show_workbench
from dashboard.widgets import show_chart, show_grid
from ltacore.charts import bags as bag_charts
from ltacore.charts import matches as charts
from ltacore.charts.subject import Charts
from ltacore.matches.estimator import MatchOWA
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
_IN_FIRST_ROW = 3


def _controls(dataset: Dataset) -> list[Control]:
    order, knots, gamma = OPERATOR
    # A win says little about the ranks, so a preview whose operator was free would show a lean that is not there.
    operator = [replace(order, main=False), replace(knots, start=4), replace(gamma, start=1.0)]
    if all(len(side) == 1 for match in dataset.X for side in match):  # which leaves the operator nothing to do
        operator = [replace(each, main=False, is_idle=lambda source: True) for each in operator]
    controls = [*operator, replace(SHRINKAGE, start=1.0), _SIZE]
    has_first = not (dataset.roles.winners_first or dataset.roles.are_contests)
    return controls + [_DRIFT] * (dataset.time is not None) + [_ADVANTAGE] * has_first


def _manual_settings(values: dict[str, Any], _: dict[str, Any]) -> dict[str, Any]:
    """An advantage is allowed, and not demanded, since one side may never lose."""
    return values | ({"advantage": "auto"} if values.get("advantage") else {})


def _model_charts(scene: Scene[MatchOWA]) -> Charts:
    return charts.match_charts(scene, scene.source.chosen("find", []))


def _model_tab(scene: Scene[MatchOWA]) -> None:
    model, figures = scene.model, _model_charts(scene)
    beside = [name for name in figures if name not in ("scores", "ranks")][: _IN_FIRST_ROW - 1]
    leaderboard, *columns = st.columns(1 + len(beside))
    with leaderboard:
        show_members(scene, figures, leads=True)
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
    question="Who is good, and who will win?",
    terms=("Latent scores", "Log-odds", "Form", "Operator", "OWA weights", "Orness", "BUM function"),
    controls=_controls,
    common_settings=member_settings,
    common_controls=role_controls,
    paper_settings=None,
    manual_settings=_manual_settings,
    model_tab=_model_tab,
    model_charts=_model_charts,
    chosen_case=lambda scene: (chosen_contest if scene.model.state.most_sides else chosen_match)(scene),
    uses=lambda scene: contest_uses(scene) if scene.model.state.most_sides else USES,
    pins=lambda dataset: OPERATOR_PINS,
    ranked=lambda scene: scene.model.scores_,
)


def show() -> None:
    show_workbench(_MATCHES)
