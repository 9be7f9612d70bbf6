"""The Bags page: its settings and its Model tab."""

from typing import Any

import pandas as pd
import streamlit as st

from dashboard.source import Source
from dashboard.views.bags_pins import PINS
from dashboard.views.bags_use import chosen_bag, uses
from dashboard.views.member_roles import role_charts, role_controls, role_settings, role_tables
from dashboard.views.mixtures import pair_charts, synergies
from dashboard.views.scene import Charts, Family, Scene
from dashboard.views.settings import Control, ladder
from dashboard.views.workbench import show_workbench
from dashboard.widgets import show_chart, show_grid, show_warnings, stacked, switch
from ltacore.bags.latent import LatentOWA
from ltacore.charts import bags as charts
from ltacore.charts.effects import context_charts, effect_chart, response_chart
from ltacore.charts.ranks import ranks_chart
from ltacore.evaluation.bag_claims import usual_size
from ltacore.evaluation.tables import score_table, weight_table
from ltacore.reading.dataset import Dataset

OPERATOR = [
    Control("order", "Spline order (k)", "1 is a staircase, 2 straight pieces, 3 and 4 smooth curves.", range(1, 5), 2),
    Control("n_knots", "Knots (m)", "More knots let the BUM function bend more often.", range(2, 42), 11),
    Control("gamma", "Pull to the mean (γ)", "Regularization: evens out the OWA weights.", ladder(-6, 2), 0.01),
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
    "synergy", "Pair effects", "Let two members be better or worse together than apart.", (False, True), False, False
)
_LARGEST_SHOWN = 100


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


def _common_settings(source: Source, dataset: Dataset) -> dict[str, Any]:
    properties = source.properties_table(dataset)
    return role_settings(source, dataset) | ({} if properties is None else {"properties": properties})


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


def _bag_size(scene: Scene) -> int:
    return scene.source.chosen("n", min(usual_size(scene.model), _LARGEST_SHOWN))


def _model_charts(scene: Scene) -> Charts:
    model, other, n, lower = scene.model, scene.behind, _bag_size(scene), scene.lower_is_better
    curve = other and scene.once("behind", other, lambda: charts.bum_table(other))
    figures = {
        "bum": charts.bum(model, lower, curve, scene.behind_name),
        "weights": charts.weights(model, n, lower, other),
    }
    if model.kind == "bags":
        found = scene.source.chosen("find", [])
        earlier = other.scores_ if other and scene.behind_name != "Auto" else None
        figures["scores"] = charts.scores(score_table(model), scene.target, lower, found, earlier)
        if model.has_intervals_:
            figures["ranks"] = ranks_chart(_ranks(scene), "members", found)
        figures |= role_charts(scene) | pair_charts(scene)
        if model.settings_.get("size_terms") and model.size_range_[0] < model.size_range_[1]:
            effect = model.size_effect()
            figures["size"] = charts.size_outcome(effect, scene.target)
            if model.alpha_ >= 0.05:
                figures["gain"] = charts.size_gain(effect, model.alpha_)
        for number, (name, effect) in enumerate(model.property_effects().items(), start=1):
            figures[f"property-{number}"] = effect_chart(name, effect, f"Change in score ({scene.target})")
    if model.settings_.get("response"):
        figures["response"] = response_chart(model.response_curve(), scene.target)
    return figures | context_charts(model.context_effects(), scene.target)


def _ranks(scene: Scene) -> pd.DataFrame:
    return scene.once("ranks", scene.model, scene.model.rank_intervals)


def _result_tables(scene: Scene) -> dict[str, pd.DataFrame]:
    model = scene.model
    tables = {"weights": weight_table(model, _bag_size(scene)).reset_index()}
    if model.kind == "bags":
        tables["scores"] = score_table(model).reset_index()
    if model.kind == "bags" and model.has_intervals_:
        tables["ranks"] = _ranks(scene).reset_index()
    tables |= role_tables(model)
    if model.settings_.get("synergy"):
        tables["pairs"] = synergies(scene)
    if model.settings_.get("size_terms"):
        tables["sizes"] = model.size_effect()
    if model.kind == "bags" and (effects := model.property_effects()):
        tables["properties"] = stacked(effects, "property", "value")
    if effects := model.context_effects():
        tables["context"] = stacked(effects, "column", "value")
    if model.settings_.get("response"):
        tables["response"] = model.response_curve()
    return tables


def _model_tab(scene: Scene) -> None:
    model, figures = scene.model, _model_charts(scene)
    columns = st.columns(3 if "scores" in figures else 2)
    with columns[0]:
        show_chart(figures.pop("bum"), "bum")
        above, below = ("stronger", "weaker") if scene.lower_is_better else ("weaker", "stronger")
        st.caption(f"Above the diagonal, the {above} members decide. Below it, the {below} ones do.")
    with columns[1]:
        show_chart(figures.pop("weights"), "weights")
        largest = min(max(2 * model.size_range_[1], 10), _LARGEST_SHOWN)
        start = min(usual_size(model), _LARGEST_SHOWN)
        st.slider("Bag size (n)", 1, largest, start, **scene.kept("n"))
    if "scores" in figures:
        with columns[2]:
            views = {name.capitalize(): figures.pop(name) for name in ("scores", "ranks") if name in figures}
            place = st.container()
            view = switch("Members", views, **scene.kept("members-view")) if len(views) > 1 else "Scores"
            with place:
                show_chart(views[view], view.lower())
            if len(model.counts_) > charts.MOST_NAMED:
                names = model.counts_.index.tolist()
                st.multiselect("Find members", names, max_selections=8, **scene.kept("find"))
    show_grid(figures, 3)
    if scene.dataset is not None and (properties := scene.source.properties_table(scene.dataset)) is not None:
        show_warnings(properties.attrs["notes"])


_BAGS = Family(
    name="bags",
    question="Who is good, and does a group's weakest, average or best member decide?",
    controls=_controls,
    common_settings=_common_settings,
    common_controls=role_controls,
    paper_settings=_paper_settings,
    manual_settings=_manual_settings,
    model_tab=_model_tab,
    model_charts=_model_charts,
    chosen_case=chosen_bag,
    result_tables=_result_tables,
    uses=uses,
    pins=lambda dataset: PINS if dataset.kind == "bags" else None,
    ranked=lambda scene: scene.model.scores_ if scene.model.kind == "bags" else None,
)


def show() -> None:
    show_workbench(_BAGS)
