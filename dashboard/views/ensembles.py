"""For a table of predictions: the best ensemble of each size, and how the choice fares on rows that it did not see."""

from functools import partial

import streamlit as st

from dashboard.views.scene import Scene
from dashboard.widgets import as_text, show_grid, show_table
from ltacore.bags.latent import LatentOWA
from ltacore.charts.ensembles import ensemble_charts
from ltacore.evaluation.ensembles import Ensembles, best_ensembles


def found(scene: Scene) -> Ensembles | None:
    model, data = scene.model, scene.dataset
    if not (data and data.predictions and isinstance(model, LatentOWA)):
        return None
    return scene.once("ensembles", model, partial(best_ensembles, model, data), "Choosing the ensembles")


def show_choice(scene: Scene) -> None:
    """A slider must not wait for the search, so on the Model tab only Auto's fit gets one."""
    if scene.model is scene.auto and (ensembles := found(scene)):
        judged = "On held-out rows a rival beats it: see Use." if ensembles.beaten else "The Use tab judges it."
        st.markdown(as_text(f"{ensembles.sentences[0]} {judged}"))


def show(scene: Scene) -> None:
    if ensembles := found(scene):
        st.markdown(as_text(str(ensembles)))
        show_grid(ensemble_charts(ensembles), 2)
        for name, table in {"ensembles": ensembles.by_size, "rivals": ensembles.rivals}.items():
            show_table(table.assign(members=table["members"].str.join(", ")), name)
