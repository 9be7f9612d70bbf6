"""Putting a bag model to use: one bag broken down, and the best bag."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from dashboard.steering import steer_rows
from dashboard.views import ensembles, next_tests
from dashboard.views.case import (
    choose_row,
    chosen_context,
    chosen_position,
    context_inputs,
    show_breakdown,
    show_prediction,
)
from dashboard.views.member_roles import assignment_inputs, assignment_table, chosen_assignment, roles_of
from dashboard.views.mixtures import best_proportions, measured_in_words, seeks_lowest
from dashboard.views.scene import Case, Scene
from dashboard.widgets import as_text, show_chart, show_table, show_warnings
from ltacore.bags.latent import LatentOWA
from ltacore.charts import bags as charts
from ltacore.charts.breakdown import breakdown
from ltacore.charts.figure import without_dust
from ltacore.errors import listing
from ltacore.evaluation.bag_claims import usual_size
from ltacore.formatting import number

_MOST_SIZES = 40
_MOST_BY_HAND = 100
_FIRST_SCORES = "3 4 5"


def uses(scene: Scene[LatentOWA]) -> dict[str, Callable[[Scene[LatentOWA]], None]]:
    if scene.model.kind != "bags":
        return {"Try one bag": _try_one}
    if roles_of(scene.model):
        return {"Try one bag": _try_one, "Best bag": _best_assignment}
    if scene.dataset and scene.dataset.predictions:
        return {"Best ensemble": ensembles.show, "Try one bag": _try_one, "Best bag": _best_bag}
    tasks = {"Try one bag": _try_one, "Best bag": _best_bag}
    tasks |= (
        {"Best proportions": best_proportions}
        if isinstance(scene.model, LatentOWA) and scene.model.state.in_proportions
        else {}
    )
    return tasks | ({"What to test next": next_tests.show} if isinstance(scene.model, LatentOWA) else {})


def chosen_bag(scene: Scene[LatentOWA]) -> Case | None:
    position = chosen_position(scene)
    bag = scene.dataset.X[position] if scene.dataset and position is not None else _composed(scene)
    if not bag:
        return None
    context = chosen_context(scene, position)
    parts = scene.model.contributions(bag, context=context)
    chart = breakdown(charts.part_labels(parts), parts["contribution"], scene.target, from_first=True)
    return Case([bag], position, chart, parts.astype({"name": "string"}), context)


def _try_one(scene: Scene[LatentOWA]) -> None:
    left, right = st.columns([1, 2], gap="medium")
    with left:
        if not choose_row(scene, "Compose one"):
            _compose(scene)
            context_inputs(scene)
        if (case := chosen_bag(scene)) is None:
            st.write("Add a member to see a prediction.")
            return
        show_prediction(scene, case)
    with right:
        show_breakdown(case)


def _first_members(model: LatentOWA) -> list[Any]:
    return model.scores_.index[: min(usual_size(model), 8)].tolist()


def _compose(scene: Scene[LatentOWA]) -> None:
    """The controls behind `_composed`."""
    model = scene.model
    if model.kind != "bags":
        st.text_input("Scores, with spaces between them", _FIRST_SCORES, **scene.kept("scores"))
        return
    if roles_of(model):
        return assignment_inputs(scene)
    options = scene.kept("members", max_selections=_MOST_BY_HAND, accept_new_options=True)
    members = st.multiselect("Members", model.scores_.index.tolist(), _first_members(model), **options)
    if st.toggle("Set amounts", **scene.kept("amounts")):
        with st.container(horizontal=True):
            for name in members:
                options = scene.kept(f"amount.{name}", width=130)
                st.number_input(as_text(str(name)), 0.0, value=1.0, step=1.0, format="%g", **options)


def _composed(scene: Scene[LatentOWA]) -> Any:
    chosen = scene.source.chosen
    if scene.model.kind != "bags":
        # A comma is a decimal mark only between digits, and only once in a number.
        words = (word.strip(",") for word in re.split(r"[\s;|]+", chosen("scores", _FIRST_SCORES)))
        parts = ([word.replace(",", ".")] if re.fullmatch(r"-?\d+,\d+", word) else word.split(",") for word in words)
        return [score for part in parts for score in part if score]
    if roles_of(scene.model):
        return chosen_assignment(scene)
    members = chosen("members", _first_members(scene.model))
    if not chosen("amounts", False):
        return members
    return {name: amount for name in members if (amount := chosen(f"amount.{name}", 1.0))}


def _best_bag(scene: Scene[LatentOWA]) -> None:
    model = scene.model
    names, (smallest, largest) = model.scores_.index.tolist(), model.size_range_
    left, right = st.columns([1, 2], gap="medium")
    with left:
        most = max(min(len(names), max(3 * largest, 10)), 2)
        start = min(smallest, most), min(largest, most, smallest + _MOST_SIZES - 1)
        low, high = st.slider("Sizes", 1, most, start, **scene.kept("sizes"))
        include = st.multiselect("Must be in it", names, **scene.kept("include"))
        exclude = st.multiselect("Must not be in it", names, **scene.kept("exclude"))
        lowest, money = seeks_lowest(scene), _costs(scene, names)
        paired = model.settings_.get("synergy")
        st.caption(
            "The search allows for the pairs." if paired else "This fit has no pairs, so it judges members alone."
        )
    possible = range(max(low, len(include)), min(high, len(names) - len(exclude)) + 1)
    sizes = possible[:: len(possible) // _MOST_SIZES + 1] or [low]
    search = partial(model.best_bags, sizes, include, exclude, lowest, **money)
    best = scene.once("best", (model, repr((search.args, money))), search, "Searching")
    winner = int(best["prediction"].idxmin() if lowest else best["prediction"].idxmax())
    with right:
        where = " That is in the average context." * bool(model.context_levels_)
        st.write(as_text(_best_in_words(best, winner, lowest) + where))
        show_chart(charts.best_by_size(best, model.size_range_, scene.target), "best-bags")
        if len(best) < len(sizes):
            show_warnings([f"The budget pays for no bag of more than {best['size'].max()}."])
        if sizes[0] < smallest or sizes[-1] > largest:
            show_warnings([f"The data hold bags of {smallest} to {largest}. Other sizes are guesses."])
    listed = best.assign(members=[", ".join(map(str, bag)) for bag in best["members"]])
    show_table(listed if best["note"].any() else listed.drop(columns="note"), "best-bags")
    size = st.selectbox("Swap one member of the best bag of size", best["size"].tolist(), winner, width=320)
    swaps = model.swaps(best.loc[best["size"] == size, "members"].iloc[0], exclude, lowest)
    swaps = swaps[~swaps["out"].isin(include)]
    if "low" in swaps:
        swaps = swaps.assign(
            clear=(swaps["low"] * swaps["high"] > 0) & without_dust(swaps[["low", "high"]]).all(axis=1)
        )
    st.caption(
        f"Each member against the best newcomer in its place{', whatever that costs' * bool(money)}. "
        "A gain is clear if its 90% interval excludes 0."
    )
    show_table(swaps, "swaps")


def _best_assignment(scene: Scene[LatentOWA]) -> None:
    model, names = scene.model, scene.model.scores_.index.tolist()
    left, right = st.columns([1, 2], gap="medium")
    with left:
        include = st.multiselect("Must be in it", names, **scene.kept("include"))
        exclude = st.multiselect("Must not be in it", names, **scene.kept("exclude"))
        lowest = seeks_lowest(scene)
        st.caption("Each role is filled once, by a member who has held it in the data.")
    search = partial(model.best_bags, (), include, exclude, lowest)
    best = scene.once("best", (model, repr((include, exclude, lowest))), search, "Searching").iloc[0]
    span = f", with a 90% interval of {number(best['low'])} to {number(best['high'])}" if "low" in best else ""
    swaps = model.swaps(best["members"], exclude, lowest)
    with right:
        st.write(f"The best bag's expected outcome is {number(best['prediction'])}{span}.{measured_in_words(best)}")
        table = assignment_table(best["members"]).join(swaps.set_index("out"), on="member")
        show_table(table.rename(columns={"in": "best newcomer", "gain": "gain by swapping"}), "best-bag")


def _costs(scene: Scene[LatentOWA], names: list[Any]) -> dict[str, Any]:
    """The arguments `costs` and `budget`, if they are asked for."""
    if not st.toggle("Costs and a budget", **scene.kept("costed")):
        return {}
    budget = st.number_input("Budget", 0.0, value=None, format="%g", placeholder="None", **scene.kept("budget"))
    key, types = scene.source.key("costs"), {"Member": "string", "Cost": float}
    rows = scene.source.chosen("costs") or [(str(name), 1.0) for name in names]
    columns = {"Cost": st.column_config.NumberColumn(min_value=0.0, format="plain")}
    steer_rows(key, rows, types, partial(scene.source.look_at, "costs"), column_config=columns, height=200)
    typed = dict(rows)
    return {"costs": {name: typed.get(str(name)) for name in names}, "budget": budget}


def _best_in_words(best: pd.DataFrame, winner: int, lowest: bool) -> str:
    top = best.loc[winner]
    words = f"The best bag holds {top['size']}: {listing(top['members'], 21)}."
    words += f" Its expected outcome, the {'lowest' if lowest else 'highest'} of all, is {number(top['prediction'])}."
    words += measured_in_words(top)
    words += f" It costs {number(top['cost'])}." if "cost" in best else ""
    if (
        "low" in best
        and (smallest := best["size"][best["prediction"].between(top["low"], top["high"])].min()) < top["size"]
    ):
        words += f" The best bag of {smallest} lies within its interval, and may do as well."
    return words
