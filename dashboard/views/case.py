"""One case, from the table or made by hand, as the Use tab and the report show it."""

import streamlit as st

from dashboard.views.scene import Case, Scene
from dashboard.widgets import as_text, show_chart, show_table, show_warnings, switch
from ltacore.formatting import number

_FROM_THE_TABLE = "From the table"


def chosen_position(scene: Scene) -> int | None:
    """The position of the training row that the visitor picked, or None if they would rather make one up."""
    if scene.dataset is None or scene.source.chosen("case", _FROM_THE_TABLE) != _FROM_THE_TABLE:
        return None
    lines = scene.dataset.lines
    return int(abs(lines - scene.source.chosen("line", lines.min())).argmin())


def choose_row(scene: Scene, by_hand: str) -> bool:
    """The controls behind `chosen_position`. Returns whether the case comes from the table."""
    if scene.dataset is None or switch("Case", [_FROM_THE_TABLE, by_hand], scene.source.key("case")) == by_hand:
        return False
    lines, unit = scene.dataset.lines, scene.dataset.table.unit
    line = st.number_input(f"{unit.capitalize()} in the file", int(lines.min()), int(lines.max()), **scene.kept("line"))
    if (nearest := lines[chosen_position(scene)]) != line:
        st.caption(f"No case that was used starts there, so this is {unit} {nearest}.")
    return True


def show_prediction(scene: Scene, case: Case) -> None:
    st.metric(as_text(f"Predicted {scene.target_name}"), as_text(_said(scene, scene.model.predict(case.X)[0])))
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
    predicted = f"{place}. Predicted {scene.target_name}: {_said(scene, scene.model.predict(case.X)[0])}."
    return [predicted, *_around_the_prediction(scene, case), *_doubts(scene, case)]


def _around_the_prediction(scene: Scene, case: Case) -> list[str]:
    sentences = []
    if scene.model.has_intervals_:
        low, high = (_said(scene, end) for end in scene.model.predict_intervals(case.X).iloc[0])
        sentences.append(f"The outcome should fall between {low} and {high} nine times in ten.")
    if scene.dataset is not None and case.position is not None:
        sentences.append(f"Observed: {_said(scene, scene.dataset.y[case.position])}.")
    return sentences


def _doubts(scene: Scene, case: Case) -> list[str]:
    return [f"This prediction is less certain ({flag})." for flag in scene.model.flags(case.X) if flag]


def _said(scene: Scene, value: float) -> str:
    nearest = min(scene.labels, key=lambda place: abs(place - value), default=None)
    return number(value) if nearest is None else f"{scene.labels[nearest]} ({value:z.2f})"
