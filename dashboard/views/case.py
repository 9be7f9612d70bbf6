"""One case, from the table or made by hand, as the Use tab and the report show it."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from dashboard.views.rows import name_columns, named, pick_row, picked_row
from dashboard.views.scene import Case, Scene
from dashboard.widgets import as_text, show_chart, show_table, show_warnings, switch
from ltacore.charts.subject import M
from ltacore.errors import quote
from ltacore.formatting import number, percent
from ltacore.reading.times import clock

_FROM_THE_TABLE = "From the table"


def chosen_position(scene: Scene) -> int | None:
    """The position of the training row that the visitor picked, or None if they would rather make one up."""
    if (
        scene.dataset is None
        or scene.dataset.predictions
        or scene.source.chosen("case", _FROM_THE_TABLE) != _FROM_THE_TABLE
    ):
        return None
    lines = scene.dataset.lines
    if _has_names(scene):
        return int(np.unique(lines, return_index=True)[1][named(scene).index.get_loc(picked_row(scene, "row"))])
    return int(abs(lines - scene.source.chosen("line", lines.min())).argmin())


def choose_row(scene: Scene, by_hand: str) -> bool:
    """The controls behind `chosen_position`. Returns whether the case comes from the table."""
    if scene.dataset is None or scene.dataset.predictions:
        return False
    if switch("Case", [_FROM_THE_TABLE, by_hand], **scene.kept("case")) == by_hand:
        return False
    if _has_names(scene):
        pick_row(scene, "Row", "row")
        return True
    lines, unit = scene.dataset.lines, scene.dataset.table.unit
    line = st.number_input(f"{unit.capitalize()} in the file", int(lines.min()), int(lines.max()), **scene.kept("line"))
    if (nearest := lines[chosen_position(scene)]) != line:
        st.caption(f"No case that was used starts there, so this is {unit} {nearest}.")
    return True


def _has_names(scene: Scene) -> bool:
    return scene.dataset is not None and scene.dataset.roles.by_column and bool(name_columns(scene))


def chosen_context(scene: Scene, position: int | None) -> pd.DataFrame | None:
    """One row of context, or None if the model has none. What is left open counts as the average."""
    levels = scene.model.context_levels_
    if not levels:
        return None
    if scene.dataset is not None and scene.dataset.context is not None and position is not None:
        return scene.dataset.context.iloc[[position]]
    row = pd.DataFrame([{name: scene.source.chosen(f"context.{name}", None) for name in levels}])
    return row.astype({name: float for name in levels if not levels[name]})


def context_inputs(scene: Scene) -> None:
    """The controls behind `chosen_context`, for a case that is made by hand."""
    if not (columns := scene.model.context_levels_):
        return
    with st.container(horizontal=True):
        for name, levels in columns.items():
            label, options = as_text(str(name)), scene.kept(f"context.{name}", placeholder="The average", width=150)
            if levels:
                st.selectbox(label, levels, None, **options)
            else:
                st.number_input(label, value=None, step=1.0, format="%g", **options)


def try_one_row(scene: Scene[M], by_hand: Callable[[Scene[M]], None], chosen_row: Callable[[Scene[M]], Case]) -> None:
    """The view for a row of measures or marks. `by_hand` draws the controls that `chosen_row` reads."""
    left, right = st.columns([1, 2], gap="medium")
    with left:
        from_table = choose_row(scene, "Set by hand")
        outcome = st.container()
        if not from_table:
            by_hand(scene)
            context_inputs(scene)
        case = chosen_row(scene)
        with outcome:
            show_prediction(scene, case)
    with right:
        show_breakdown(case)
        if "overall weight" in case.parts:
            st.caption("In this model, how much a measure counts depends on the row's other values.")


def show_prediction(scene: Scene, case: Case) -> None:
    label, value = _headline(scene, case)
    st.metric(as_text(label), as_text(value))
    for sentence in _around_the_prediction(scene, case):
        st.write(as_text(sentence))
    show_warnings(_doubts(scene, case))


def show_breakdown(case: Case) -> None:
    show_chart(case.chart, "breakdown")
    show_table(case.parts, "breakdown")


def case_in_words(scene: Scene, case: Case) -> list[str]:
    data = scene.dataset
    place = "Set by hand"
    if data is not None and case.position is not None:
        place = f"{data.table.unit.capitalize()} {data.lines[case.position]} of the file"
        place = f"{quote(picked_row(scene, 'row'))}, on {place.lower()}" if _has_names(scene) else place
    if case.words:
        return [f"{place}.", *case.words]
    predicted = "{}. {}: {}.".format(place, *_headline(scene, case))
    return [predicted, *_around_the_prediction(scene, case), *_doubts(scene, case)]


def _headline(scene: Scene, case: Case) -> tuple[str, str]:
    model = scene.model
    value = model.predict(case.X, context=case.context)[0]
    if scene.event:
        return f"Chance of {scene.event}", percent(value)
    return "Score" if model.judged_ else f"Predicted {scene.target_name}", _said(scene, value)


def _around_the_prediction(scene: Scene, case: Case) -> list[str]:
    model, sentences = scene.model, []
    if model.outcome_ != "number" and not scene.event:
        chances = zip(model.classes_, model.predict_proba(case.X, context=case.context)[0], strict=True)
        sentences.append(f"Chances: {', '.join(f'{_label(label)} {percent(chance)}' for label, chance in chances)}.")
    if model.has_intervals_ and scene.event:
        low, high = map(percent, model.predict_intervals(case.X, noise=False, context=case.context).iloc[0])
        sentences.append(f"The 90% interval of that chance is {low} to {high}.")
    elif model.has_intervals_ and model.outcome_ == "number":
        low, high = (_said(scene, end) for end in model.predict_intervals(case.X, context=case.context).iloc[0])
        outcome = f"The outcome should fall between {low} and {high} nine times in ten."
        sentences.append(f"Its 90% interval is {low} to {high}." if model.judged_ else outcome)
    if scene.dataset is not None and case.position is not None and not model.judged_:
        observed = scene.dataset.outcomes[case.position]
        sentences.append(f"Observed: {observed if isinstance(observed, str) else _said(scene, observed)}.")
    return sentences


def _doubts(scene: Scene, case: Case) -> list[str]:
    flags = scene.model.flags(case.X, context=case.context)
    return [f"This prediction is less certain ({flag})." for flag in flags if flag]


def _label(label: Any) -> str:
    return quote(label if isinstance(label, str) else number(label))


def _said(scene: Scene, value: float) -> str:
    roles = scene.model.roles
    if roles and roles.target in roles.times:
        return clock(value)
    nearest = min(scene.labels, key=lambda place: abs(place - value), default=None)
    return number(value) if nearest is None else f"{scene.labels[nearest]} ({value:z.2f})"
