"""The Use tab: trying the model on one case, scoring a file, and taking the model elsewhere."""

from functools import partial

import streamlit as st

from dashboard import jobs
from dashboard.views import downloads
from dashboard.views.scene import Scene
from dashboard.widgets import as_text, on_upload, show_table, show_warnings, switch
from ltacore.reading.tables import SUFFIXES, read_table
from ltacore.workflow.scoring import predict_table


def show(scene: Scene) -> None:
    uses = {**scene.family.uses(scene), "Score a file": _score_file, "Download": downloads.show}
    uses[switch("Task", uses, f"{scene.family.name}.use")](scene)


def choose_row(scene: Scene, by_hand: str) -> int | None:
    """The position of a training row that the visitor picks by its line, or None if they would rather make one up."""
    if scene.dataset is None or switch("Case", ["From the table", by_hand], scene.source.key("case")) == by_hand:
        return None
    lines, unit = scene.dataset.lines, scene.dataset.table.unit
    line = st.number_input(f"{unit.capitalize()} in the file", int(lines.min()), int(lines.max()), **scene.kept("line"))
    position = int(abs(lines - line).argmin())
    if lines[position] != line:
        st.caption(f"No case that was used starts there, so this is {unit} {lines[position]}.")
    return position


def show_prediction(scene: Scene, X: object, position: int | None) -> None:
    model = scene.model

    def said(value: float) -> str:
        nearest = min(scene.labels, key=lambda place: abs(place - value), default=None)
        return f"{value:.4g}" if nearest is None else f"{scene.labels[nearest]} ({value:z.2f})"

    st.metric(as_text(f"Predicted {scene.target_name}"), as_text(said(model.predict(X)[0])))
    if model.has_intervals_:
        low, high = map(said, model.predict_intervals(X).iloc[0])
        st.write(as_text(f"The outcome should fall between {low} and {high} nine times in ten."))
    if scene.dataset is not None and position is not None:
        st.write(as_text(f"Observed: {said(scene.dataset.y[position])}."))
    show_warnings(f"This prediction is less certain ({flag})." for flag in model.flags(X) if flag)


def _score_file(scene: Scene) -> None:
    key, model = f"{scene.family.name}.new_rows", scene.model

    def take(name: str, content: bytes) -> None:
        st.session_state[key] = name, content

    on_upload("New rows, with the same columns. They need no target.", list(SUFFIXES), f"{key}.file", take)
    if key not in st.session_state:
        return
    name, content = st.session_state[key]
    table = jobs.once(f"{key}.table", (name, content), partial(read_table, content, name), "Reading the file")
    if len(table.sheets) > 1:
        sheet = st.selectbox("Sheet", table.sheets, table.sheets.index(table.sheet or ""), width=300)
        if sheet != table.sheet:
            work = partial(read_table, content, name, sheet=sheet)
            table = jobs.once(f"{key}.sheet", (content, sheet), work, "Reading")
    scored, warnings = jobs.once(key, (table, model), partial(predict_table, model, table), "Predicting")
    st.text(f"{name}: {len(scored):,} rows")
    show_warnings(warnings)
    show_table(scored, "predictions", first=("prediction", "low", "high", "note"))
