"""Putting a model of contests to use: each side's chance of each place."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from dashboard.views.case import choose_row, chosen_position
from dashboard.views.matches_use import USES, members_input, usual_side
from dashboard.views.scene import Case, Scene
from dashboard.widgets import as_text, show_chart, show_table
from ltacore.charts.matches import places_chart
from ltacore.errors import quote
from ltacore.formatting import percent
from ltacore.matches.estimator import MatchOWA
from ltacore.reading.read_back import row_in_words

_FIRST_SIDES, _MOST_SIDES = 4, 12


def contest_uses(scene: Scene[MatchOWA]) -> dict[str, Callable[[Scene[Any]], None]]:
    """Line-ups and splits need sides of several members."""
    of_sides = {name: USES[name] for name in ("Best line-up", "Fair sides") if scene.model.size_range_[1] > 1}
    return {"Try one contest": _try_one, **of_sides}


def chosen_contest(scene: Scene[MatchOWA]) -> Case | None:
    model, data, position = scene.model, scene.dataset, chosen_position(scene)
    if data and position is not None:
        contest, time = data.X[position], None if data.time is None else data.time[position]
        start = sum(map(len, data.X[:position]))
        context = None if data.context is None else data.context[start : start + len(contest)]
        facts = [f"{row_in_words(data, position)} The model has seen this contest."]
    else:
        (contest, context), time, facts = _composed(scene), None, []
    if len(contest) < 2:
        return None
    work = partial(model.place_chances, contest, time, context=context)
    chances = scene.once("places", (model, repr((contest, time)), context is None or context.to_json()), work)
    chances = chances.iloc[(chances @ chances.columns).argsort()]
    best = chances[1].to_numpy().argmax()
    words = [
        f"{quote(chances.index[best])} is the favourite, with a chance to win of {percent(chances[1].iloc[best])}."
    ]
    flags = dict.fromkeys(filter(None, model.new_contests([contest], context, time).flags()))
    words += [*facts, *(f"This prediction is less certain ({flag})." for flag in flags)]
    parts = chances.round(3).rename(columns="place {}".format).reset_index()
    return Case([contest], position, places_chart(chances), parts, context, words)


def _usual_sides(model: MatchOWA) -> list[list[Any]]:
    """Of the members with most contests."""
    size, names = usual_side(model), model.counts_.sort_values(ascending=False, kind="stable").index.tolist()
    return [names[start : start + size] for start in range(0, size * _MOST_SIDES, size)]


def _first_count(model: MatchOWA) -> int:
    return max(min(model.state.most_sides, _FIRST_SIDES), 2)


def _sides(scene: Scene[MatchOWA]) -> list[list[Any]]:
    usual, count, chosen = _usual_sides(scene.model), _first_count(scene.model), scene.source.chosen
    if scene.model.size_range_[1] == 1:
        return [[name] for name in chosen("field", [name for side in usual[:count] for name in side])]
    return [chosen(f"side.{at}", usual[at]) for at in range(chosen("sides", count))]


def _composed(scene: Scene[MatchOWA]) -> tuple[list[list[Any]], pd.DataFrame | None]:
    """What is left open of a side's context counts as the average."""
    levels, sides = scene.model.context_levels_, {at: side for at, side in enumerate(_sides(scene)) if side}
    rows = [{name: scene.source.chosen(f"context.{at}.{name}", None) for name in levels} for at in sides]
    is_given = any(value is not None for row in rows for value in row.values())
    context = pd.DataFrame(rows).astype({name: float for name in levels if not levels[name]}) if is_given else None
    return list(sides.values()), context


def _compose(scene: Scene[MatchOWA]) -> None:
    model, usual, count = scene.model, _usual_sides(scene.model), _first_count(scene.model)
    if alone := model.size_range_[1] == 1:
        members_input(scene, "Who takes part", "field", [name for side in usual[:count] for name in side])
    else:
        st.number_input("Sides", 2, _MOST_SIDES, count, **scene.kept("sides"))
    for at, side in enumerate(_sides(scene) if model.context_levels_ or not alone else ()):
        with st.container(horizontal=True):
            if not alone:
                members_input(scene, f"Side {at + 1}", f"side.{at}", usual[at])
            for name, levels in model.context_levels_.items():
                label = as_text(f"{side[0]}: {name}" if alone else name)
                options = scene.kept(f"context.{at}.{name}", placeholder="Average", width=130)
                if levels:
                    st.selectbox(label, levels, None, **options)
                else:
                    st.number_input(label, value=None, step=1.0, format="%g", **options)


def _try_one(scene: Scene[MatchOWA]) -> None:
    left, right = st.columns([2, 3], gap="medium")
    with left:
        if not choose_row(scene, "Compose one"):
            _compose(scene)
    with right:
        if (case := chosen_contest(scene)) is None:
            st.write("Name two sides or more to see their chances.")
            return
        st.markdown(f"##### {as_text(case.words[0])}", anchors=False)
        show_chart(case.chart, "places")
        show_table(case.parts, "places")
    for sentence in case.words[1:]:
        left.write(as_text(sentence))
