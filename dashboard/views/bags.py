"""The Bags page: its settings and its Model tab."""

from typing import Any

import pandas as pd
import streamlit as st

from dashboard.source import Source
from dashboard.views.bags_pins import PINS
from dashboard.views.bags_use import chosen_bag, uses
from dashboard.views.ensembles import show_choice
from dashboard.views.first_batch import show_planner
from dashboard.views.member_roles import member_settings, role_controls
from dashboard.views.members import show_members
from dashboard.views.scene import Family, Scene
from dashboard.views.settings import Control, ladder
from dashboard.views.workbench import show_workbench
from dashboard.widgets import first_chart, show_chart, show_grid, show_warnings
from ltacore.bags.latent import LatentOWA
from ltacore.bags.leaderboard import LeaderboardModel
from ltacore.bags.model import BagModel
from ltacore.charts import bags as charts
from ltacore.charts.subject import Charts
from ltacore.reading.dataset import Dataset


def _is_pinned(source: Source) -> bool:
    return bool(source.choice("operator")) and source.settings.mode != "Paper"


_HELP = {
    "order": "The BUM function is a spline: pieces joined at knots. Order k = 1 is a staircase, 2 has straight pieces, "
    "and 3 and 4 are smooth.",
    "n_knots": "The dots on the BUM function, m in the paper. More of them let it bend more often.",
    "gamma": "Regularization, γ in the paper: evens out the OWA weights.",
}
OPERATOR = [
    Control("order", "Spline order", _HELP["order"], range(1, 5), 2, lesson="Splines", is_idle=_is_pinned),
    Control("n_knots", "Knots", _HELP["n_knots"], range(2, 42), 11, is_idle=_is_pinned),
    Control("gamma", "Pull to the mean", _HELP["gamma"], ladder(-6, 2), 0.01, is_idle=_is_pinned),
]
SHRINKAGE = Control(
    "shrinkage",
    "Shrinkage of scores",
    "Regularization: pulls rarely seen members to the typical score.",
    ladder(-4, 2),
    0.1,
)
SIZE = Control(
    "size_terms", "Size terms", "Let the outcome depend on a bag's size, from mean to sum.", (False, True), False, False
)
_BOUNDS = Control("bounds", "Keep scores in 0 to 1", "As the paper does.", (False, True), False, False)
_RESCALE = Control("rescale", "Outcome on another scale", "Fit an offset and a slope too.", (False, True), False, False)
_RESPONSE = Control(
    "response", "Response curve", "Let the outcome have a floor, a ceiling or a bend.", (False, True), False, False
)
_SYNERGY = Control(
    "synergy", "Pair effects", "Let a pair do better or worse than its scores suggest.", (False, True), False, False
)


def _in_unit_range(dataset: Dataset) -> bool:
    return bool(dataset.y.min() >= 0 and dataset.y.max() <= 1)


def _controls(dataset: Dataset) -> list[Control]:
    if dataset.kind == "scores":
        return [*OPERATOR, *[_RESCALE] * _may_keep_scale(dataset), _RESPONSE]
    return [*OPERATOR, SHRINKAGE, SIZE, _RESPONSE, _SYNERGY, *[_BOUNDS] * _in_unit_range(dataset)]


def _may_keep_scale(dataset: Dataset) -> bool:
    """Labels, context and groups always need an offset and a slope."""
    is_number = not isinstance(dataset.outcomes, pd.Categorical) and len(set(dataset.y)) > 2
    return is_number and dataset.context is None and dataset.groups is None


def _paper_settings(source: Source, dataset: Dataset) -> dict[str, Any]:
    published = LatentOWA.paper().get_params() | {"rescale": False, "bounds": _in_unit_range(dataset)}
    settings = {control.parameter: published[control.parameter] for control in _controls(dataset)}
    return (
        settings
        | {"outcome": "number"}
        | ({"properties": None, "role_importance": False, "published_penalty": True} if dataset.kind == "bags" else {})
    )


def _manual_settings(values: dict[str, Any], _: dict[str, Any]) -> dict[str, Any]:
    settings = dict(values)
    if "bounds" in values:
        settings["bounds"] = (0.0, 1.0) if values["bounds"] else None
    # Bounds and pins are in the outcome's units, which only a straight response keeps.
    if values.get("bounds") or values.get("pinned_scores"):
        settings["response"] = False
    if "rescale" in values and (values["response"] or values.get("outcome") == "ordered"):
        settings["rescale"] = True
    return settings


def _model_charts(scene: Scene[BagModel]) -> Charts:
    return charts.bag_charts(scene, scene.source.chosen("n"), scene.source.chosen("find", []))


def _model_tab(scene: Scene[BagModel]) -> None:
    model, figures = scene.model, _model_charts(scene)
    show_choice(scene)
    columns = st.columns(3 if "scores" in figures else 2)
    with columns[0]:
        first_chart(figures.pop("bum"), "bum")
        above, below = ("stronger", "weaker") if scene.model.lower_is_better else ("weaker", "stronger")
        st.caption(f"Above the diagonal, the {above} members decide. Below it, the {below} ones do.")
    with columns[1]:
        show_chart(figures.pop("weights"), "weights")
        largest = min(max(2 * model.size_range_[1], 10), charts.LARGEST_SHOWN)
        n = st.slider("Bag size", 1, largest, charts.shown_size(model), **scene.kept("n"))
        st.caption(f"Orness {model.orness(n):.2f}, and dispersion {model.dispersion(n):.2f}, where 1 is even weights.")
    if isinstance(model, LeaderboardModel):
        with columns[2]:
            show_members(scene, figures)
            if len(model.counts_) > charts.MOST_NAMED:
                names = model.counts_.index.tolist()
                st.multiselect("Find members", names, max_selections=8, **scene.kept("find"))
    show_grid(figures, 3)
    if scene.dataset is not None and (properties := scene.source.properties_table(scene.dataset)) is not None:
        show_warnings(properties.attrs["notes"])


_BAGS = Family(
    name="bags",
    question="Who is good, and does a group's weakest, average or best member decide?",
    terms=("Bag", "Latent scores", "Operator", "OWA weights", "Orness", "BUM function"),
    controls=_controls,
    common_settings=member_settings,
    common_controls=role_controls,
    paper_settings=_paper_settings,
    manual_settings=_manual_settings,
    model_tab=_model_tab,
    model_charts=_model_charts,
    chosen_case=chosen_bag,
    uses=uses,
    foot_tools=show_planner,
    pins=lambda dataset: PINS if dataset.kind == "bags" else None,
    ranked=lambda scene: scene.model.scores_ if scene.model.kind == "bags" else None,
)


def show() -> None:
    show_workbench(_BAGS)
