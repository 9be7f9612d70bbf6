"""What the pages of bags and of matches share: the chart of the members."""

import streamlit as st

from dashboard.views.scene import Scene
from dashboard.widgets import first_chart, show_chart, switch
from ltacore.charts.subject import Charts


def show_members(scene: Scene, figures: Charts, leads: bool = False) -> None:
    """The scores, or the ranks in their place. Both leave `figures`."""
    views = {name.capitalize(): figures.pop(name) for name in ("scores", "ranks") if name in figures}
    place = st.container()
    view = switch("Members", views, **scene.kept("members-view")) if len(views) > 1 else "Scores"
    with place:
        (first_chart if leads else show_chart)(views[view], view.lower())
