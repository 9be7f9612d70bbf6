"""What the pages of bags and of matches share: the chart of the members, and the tables."""

import pandas as pd
import streamlit as st

from dashboard.views.member_roles import role_tables
from dashboard.views.scene import Scene
from dashboard.widgets import show_chart, switch
from ltacore.bags.leaderboard import LeaderboardModel
from ltacore.charts.subject import Charts
from ltacore.evaluation.tables import score_table


def show_members(scene: Scene, figures: Charts) -> None:
    """The scores, or the ranks in their place. Both leave `figures`."""
    views = {name.capitalize(): figures.pop(name) for name in ("scores", "ranks") if name in figures}
    place = st.container()
    view = switch("Members", views, **scene.kept("members-view")) if len(views) > 1 else "Scores"
    with place:
        show_chart(views[view], view.lower())


def member_tables(scene: Scene[LeaderboardModel]) -> dict[str, pd.DataFrame]:
    model = scene.model
    tables = {"scores": score_table(model).reset_index()}
    if model.has_intervals_:
        tables["ranks"] = scene.once("ranks", model, model.rank_intervals).reset_index()
    return tables | role_tables(model)
