"""The best proportions of a mixture."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from dashboard.steering import steer_rows
from dashboard.views.scene import Scene
from dashboard.widgets import as_text, show_chart, show_error, show_warnings
from ltacore.bags.latent import LatentOWA
from ltacore.charts import mixtures as charts
from ltacore.errors import InputError, listing, quote
from ltacore.formatting import number


def seeks_lowest(scene: Scene[LatentOWA]) -> bool:
    """A saved model has no settings on the page, so it gets a switch here."""
    if scene.dataset is None:
        return st.toggle("Lower is better", scene.model.lower_is_better, **scene.kept("lowest"))
    return scene.model.lower_is_better


def measured_in_words(best: pd.Series) -> str:
    if not (times := best.get("times")):
        return ""
    return (
        f" It was measured {'once, at' if times == 1 else f'{times:,} times, at a mean of'} {number(best['measured'])}."
    )


def best_proportions(scene: Scene[LatentOWA]) -> None:
    model, names = scene.model, scene.model.scores_.index.tolist()
    left, right = st.columns([1, 2.6], gap="medium")
    try:
        with left:
            members = st.multiselect("Members to mix", names, placeholder="All", **scene.kept("mixed")) or names
            bounds, lowest = share_bounds(scene, members), seeks_lowest(scene)
        search = partial(model.best_shares, members, bounds, lowest)
        best = scene.once("shares", (model, repr((members, bounds, lowest))), search, "Searching").iloc[0]
    except InputError as error:
        with right:
            return show_error(error)
    mixture, total = best["members"], sum(best["members"].values())
    with right:
        st.write(as_text(_in_words(best, total) + " That is in the average context." * bool(model.context_levels_)))
        show_warnings([f"This mixture is a guess: {best['note']}."] if best["note"] else [])
        first, second = st.columns(2, gap="medium")
    ranked = model.scores_[members].sort_values(ascending=lowest).index
    offered = list(dict.fromkeys([*mixture, *ranked]))
    if len(offered) > 1:
        with first:
            _share_chart(scene, best, offered)
    if len(offered) > 2:
        with second:
            _ternary(scene, mixture, offered)


def share_bounds(
    scene: Scene[LatentOWA], members: list[Any], usual: tuple[int, int] = (0, 100), own: str = ""
) -> dict[Any, tuple[float, float]]:
    """`own` sets one view's controls apart from another's."""
    every = st.slider("Each member's share (%)", 0, 100, usual, **scene.kept(f"{own}share-range"))
    st.caption("Other limits for single members. Add a row for each.")
    key, per_cent = scene.source.key(f"{own}share-limits"), st.column_config.NumberColumn(min_value=0, max_value=100)
    columns = {"Member": st.column_config.SelectboxColumn(options=members), "From %": per_cent, "To %": per_cent}
    rows, types = scene.source.chosen(f"{own}share-limits", []), {"Member": "string", "From %": float, "To %": float}
    steer_rows(key, rows, types, partial(scene.source.look_at, f"{own}share-limits"), column_config=columns)
    limits = dict.fromkeys(members, every)
    for name, low, high in rows:
        if name in limits:
            limits[name] = every[0] if low is None else low, every[1] if high is None else high
    return {name: (low / 100, high / 100) for name, (low, high) in limits.items()}


def _in_words(best: pd.Series, total: float) -> str:
    parts = [f"{number(100 * amount / total, 3)}% {quote(name)}" for name, amount in best["members"].items()]
    span = f" (90% interval {number(best['low'])} to {number(best['high'])})" if "low" in best else ""
    mixture = listing(parts, 12, quoted=False)
    expected = f"Its expected outcome is {number(best['prediction'])}{span}."
    return f"The best mixture is {mixture}. {expected}{measured_in_words(best)}"


def _share_chart(scene: Scene[LatentOWA], best: pd.Series, offered: list[Any]) -> None:
    place, mixture = st.container(), best["members"]
    # A pure member has no others to take the rest, so another is moved into it.
    movable = offered[1:] if len(mixture) == 1 else offered
    member = st.selectbox("The share that moves", movable, **scene.kept("moving"))
    work = partial(scene.model.share_curve, mixture, member)
    table = scene.once("share-curve", (scene.model, repr((mixture, member))), work)
    marked = mixture.get(member, 0) / sum(mixture.values()), best["prediction"]
    with place:
        show_chart(charts.share_chart(table, member, marked, scene.target), "share")


def _ternary(scene: Scene[LatentOWA], mixture: dict[Any, float], offered: list[Any]) -> None:
    place = st.container()
    options = scene.kept("corners", max_selections=3, placeholder="The first three of the best mixture")
    chosen = st.multiselect("The three corners", offered, **options)
    three = list(dict.fromkeys([*chosen, *offered]))[:3]
    surface = scene.once("surface", (scene.model, repr(three)), partial(scene.model.share_surface, three))
    with place:
        show_chart(charts.ternary(surface, mixture, scene.target), "ternary")
