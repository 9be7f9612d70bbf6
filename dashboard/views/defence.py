"""All rows ranked, on Measures and on Criteria, and the three questions that a ranking must answer."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from dashboard.steering import steer
from dashboard.views.rows import name_control, named, pick_row
from dashboard.views.scene import Scene
from dashboard.widgets import as_text, show_chart, show_table
from ltacore.charts import ranks as charts
from ltacore.charts.report import Section, ranking_sections
from ltacore.evaluation.defence import firmness_in_words, lead_in_words, what_if_in_words
from ltacore.table_model import TableModel

_MOST_SLIDERS = 12
_USUAL_AMOUNT = 20  # percent
View = Callable[[Scene[Any]], None]


def ranking_uses(scene: Scene[TableModel], try_one_row: View) -> dict[str, View]:
    views = {"Ranking": _ranking, "What if?": _what_if, "How firm?": _how_firm, "Why A above B?": _why}
    if scene.dataset is None:
        return {"Try one row": try_one_row}
    return views | {"Try one row": try_one_row} if scene.model.judged_ else {"Try one row": try_one_row} | views


def row_scores(scene: Scene[TableModel]) -> pd.Series:
    """In the average context, by name."""
    rows = named(scene)
    return pd.Series(scene.model.new_rows(rows).predictions(), rows.index, name="score")


def ranking(scene: Scene[TableModel]) -> pd.DataFrame:
    rows = named(scene)
    return scene.once(
        "ranking", (scene.model, scene.source.chosen("naming")), partial(scene.model.ranking, rows), "Ranking the rows"
    )


def report_sections(scene: Scene[Any]) -> Callable[[], list[Section]]:
    """With the weights, the amount and the rows that the visitor chose. They are worked out when called for."""
    rows, chosen = named(scene), scene.source.chosen
    pair = [name for name in (chosen("why.first"), chosen("why.second")) if name in rows.index]
    amount = chosen("amount", _USUAL_AMOUNT) / 100
    return partial(ranking_sections, scene, rows, _other_weights(scene), amount, pair)


def _ranking(scene: Scene[TableModel]) -> None:
    name_control(scene)
    model, table = scene.model, ranking(scene)
    way = "lowest" if model.lower_is_better else "highest"
    words = f"The table's rows by their score{' in the average context' * bool(model.context_levels_)}, {way} first."
    if not model.has_intervals_:
        st.write(f"{words} For rank intervals, choose Auto or compute intervals under More settings.")
        show_table(table.reset_index(), "ranking")
        return
    luck = "" if model.judged_ else ", and not for luck in the outcome"
    st.write(f"{words} The intervals allow for doubt about the model{luck}.")
    _side_by_side(charts.ranks_chart(table, "rows", longest=32), "row-ranks", table, "ranking")


def _side_by_side(chart: Any, key: str, table: pd.DataFrame, name: str) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        show_chart(chart, key)
    with right:
        show_table(table.reset_index(), name, height=min(38 + 35 * len(table), 360))


def _other_weights(scene: Scene[TableModel]) -> dict[Any, float] | None:
    weights = scene.source.chosen("what-if")
    return weights if weights and list(weights) == scene.model.state.names else None


def _what_if(scene: Scene[TableModel]) -> None:
    model, source, rows = scene.model, scene.source, named(scene)
    own = pd.Series(model.scorer(rows.head(1)).weights, model.state.names)
    weights = pd.Series(_other_weights(scene) or own)

    def move(name: Any, percent: int) -> None:
        rest = (weights if weights.drop(name).any() else own + 1e-9).drop(name)
        moved = (rest / rest.sum() * (1 - percent / 100)).reindex(own.index, fill_value=percent / 100)
        source.look_at("what-if", moved.to_dict())
        source.look_at("what-if.moved", {*source.chosen("what-if.moved", ()), name})

    def reset() -> None:
        source.look_at("what-if", None)
        source.look_at("what-if.moved", ())

    def pin() -> None:
        pinned = {name: (round(100 * float(weights[name]), 2),) * 2 for name in source.chosen("what-if.moved", ())}
        source.choose("weight_bounds", source.choice("weight_bounds", {}) | pinned)
        st.session_state[source.key("tab")] = "Model"
        reset()

    left, right = st.columns([1, 1.5], gap="medium")
    with left:
        with st.container(key="what-if", horizontal=True, gap="small"):
            for name in own.nlargest(_MOST_SLIDERS).index if len(own) > 1 else ():
                percent = round(100 * weights[name])
                draw = partial(st.slider, as_text(str(name)), 0, 100, percent, format="%d%%", width=180)
                steer(f"{source.family}.what-if.{name}", percent, draw, partial(move, name))
        held = "curves" if model.kind == "measures" else "ranks and pairs"
        st.caption(f"The {held} stay as they are. As one weight moves, the others keep their proportions.")
        with st.container(horizontal=True):
            unmoved = _other_weights(scene) is None
            st.button("Back to the fit's weights", on_click=reset, disabled=unmoved)
            if scene.pins and scene.mode != "Paper":
                help = "Pins the weights that you moved, and fits again. The curves may then bend to undo a part of it."
                st.button("Pin them, and let the curves adapt", on_click=pin, disabled=unmoved, help=help)
    with right:
        table = model.what_if(rows, weights.to_dict())
        st.write(as_text(what_if_in_words(table)))
        show_chart(charts.what_if_chart(table), "what-if-ranks")
    show_table(table.reset_index(), "what-if", height=250)


def _how_firm(scene: Scene[TableModel]) -> None:
    options = scene.kept("amount", width=300, help="At 20%, a weight of 30% may be anything from 24% to 36%.")
    amount = st.slider("Each weight may vary by", 0, 100, _USUAL_AMOUNT, 5, "±%d%%", **options) / 100
    model, rows = scene.model, named(scene)
    table = scene.once(
        "firm",
        (model, scene.source.chosen("naming"), amount),
        partial(model.firmness, rows, amount),
        "Varying the weights",
    )
    st.write(as_text(firmness_in_words(table, amount)))
    _side_by_side(charts.firmness_chart(table, amount), "firm-ranks", table, "firmness")


def _why(scene: Scene[TableModel]) -> None:
    model, rows = scene.model, named(scene)
    leaders = row_scores(scene).sort_values(ascending=model.lower_is_better, kind="stable").index
    with st.container(horizontal=True):
        first = pick_row(scene, "Row A", "why.first", leaders[0])
        second = pick_row(scene, "Row B", "why.second", leaders[1])
    if first == second:
        st.write("Choose two different rows.")
        return
    st.write(as_text(lead_in_words(model, rows, first, second)))
    table = model.difference(rows, first, second)
    chart = charts.lead_chart(table, first, second, scene.target, model.lower_is_better)
    _side_by_side(chart, "lead", charts.lead_table(table), "difference")
