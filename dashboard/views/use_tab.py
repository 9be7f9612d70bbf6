"""The Use tab: trying the model on one case, scoring a file, and taking the model elsewhere."""

from functools import partial
from pathlib import PurePath

import pandas as pd
import streamlit as st

from dashboard import jobs
from dashboard.report import report
from dashboard.views.check_tab import check_charts
from dashboard.views.scene import Scene
from dashboard.widgets import as_text, download, on_upload, show_table, show_warnings
from ltacore.evaluation.verdict import verdict
from ltacore.io.model_file import model_bytes
from ltacore.io.scoring import predict_table
from ltacore.io.spreadsheet import csv_bytes
from ltacore.io.sql import model_sql
from ltacore.io.tables import SUFFIXES, read_table


def show(scene: Scene) -> None:
    uses = {**scene.family.uses(scene), "Score a file": _score_file, "Download": _downloads}
    key = f"{scene.family.name}.use"
    if st.session_state.get(key) not in uses:
        st.session_state[key] = next(iter(uses))
    chosen = st.segmented_control(
        "Task", uses, key=key, required=True, persist_state="session", label_visibility="collapsed"
    )
    uses[chosen](scene)


def choose_row(scene: Scene, by_hand: str) -> int | None:
    """The position of a training row that the visitor picks by its line, or None if they would rather make one up."""
    if scene.dataset is None:
        return None
    lines = scene.dataset.lines
    key = scene.widget_key("by_hand")
    if (
        st.radio(
            "Case",
            ["From the table", by_hand],
            key=key,
            persist_state="session",
            horizontal=True,
            label_visibility="collapsed",
        )
        == by_hand
    ):
        return None
    unit = scene.dataset.table.unit
    line = st.number_input(
        f"{unit.capitalize()} in the file",
        int(lines.min()),
        int(lines.max()),
        key=scene.widget_key("line"),
        persist_state="session",
    )
    position = int(abs(lines - line).argmin())
    if lines[position] != line:
        st.caption(f"No case that was used starts there, so this is {unit} {lines[position]}.")
    return position


def show_prediction(scene: Scene, X: object, position: int | None) -> None:
    model = scene.model
    st.metric(as_text(f"Predicted {scene.target_name}"), f"{model.predict(X)[0]:.4g}")
    if model.has_intervals_:
        st.write(
            "The outcome should fall between {:.4g} and {:.4g} nine times in ten.".format(
                *model.predict_intervals(X).iloc[0]
            )
        )
    if scene.dataset is not None and position is not None:
        st.write(f"Observed: {scene.dataset.y[position]:.4g}.")
    show_warnings(filter(None, model.flags(X)))


def _score_file(scene: Scene) -> None:
    key, model = f"{scene.family.name}.new_rows", scene.model

    def take(name: str, content: bytes) -> None:
        st.session_state[key] = name, content

    on_upload("New rows, with the same columns. They need no target.", list(SUFFIXES), f"{key}.file", take)
    if key not in st.session_state:
        return
    name, content = st.session_state[key]
    table = jobs.start(f"{key}.table", (name, content), lambda: read_table(content, name)).result("Reading the file")
    if (
        len(table.sheets) > 1
        and (sheet := st.selectbox("Sheet", table.sheets, table.sheets.index(table.sheet or ""))) != table.sheet
    ):
        table = jobs.start(f"{key}.sheet", (content, sheet), lambda: read_table(content, name, sheet=sheet)).result(
            "Reading the sheet"
        )
    scored, warnings = jobs.start(key, (table, model), lambda: predict_table(model, table)).result("Predicting")
    st.text(f"{name}: {len(scored):,} rows")
    show_warnings(warnings)
    show_table(scored, "predictions")


def _downloads(scene: Scene) -> None:
    from ltacore.io.workbook import model_workbook

    model, stem, measures = scene.model, PurePath(scene.source.name).stem, scene.family.name == "measures"
    comparison = scene.known_comparison()
    charts = scene.family.model_charts(scene) | (check_charts(scene, comparison) if comparison else {})
    tables = scene.family.result_tables(scene) | (
        {"baselines": comparison.summary().reset_index()} if comparison else {}
    )
    words = [str(verdict(model, comparison)), *(scene.dataset.describe() if scene.dataset else []), *model.warnings_]
    offers = [
        (
            "Model file",
            f"{stem}-model.json",
            partial(model_bytes, model),
            "Opens here, in Python and with `lta predict`. It holds no training rows.",
        ),
        (
            "Excel workbook",
            f"{stem}-model.xlsx",
            partial(model_workbook, model),
            "Paste in new rows, and live formulas score them."
            if measures
            else "The scores, and the weights by bag size, as summaries.",
        ),
        (
            "Report",
            f"{stem}-report.html",
            partial(report, scene.source.name, words, charts, tables),
            "One HTML file with the verdict, the charts and the tables. It needs no network.",
        ),
    ]
    if measures:
        offers.insert(
            2,
            (
                "SQL query",
                f"{stem}-model.sql",
                partial(model_sql, model),
                "One `SELECT` that reads a table named `data` and returns `prediction`.",
            ),
        )
        if scene.dataset is not None:
            offers.append(
                (
                    "Calibrated data",
                    f"{stem}-calibrated.csv",
                    partial(_calibrated, scene),
                    "Each row's measures on the target's scale, and its score.",
                )
            )
    for label, name, make, purpose in offers:
        with st.container(horizontal=True, vertical_alignment="center"):
            download(label, name, make, width=190)
            st.markdown(purpose)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("Tables:", width="content")
        for name, table in tables.items():
            download(name.capitalize(), f"{name}.csv", partial(csv_bytes, table), type="tertiary")
    st.radio(
        "Each chart's camera button saves it as",
        ["PNG", "SVG"],
        key="image_format",
        horizontal=True,
        persist_state="session",
    )


def _calibrated(scene: Scene) -> bytes:
    data = scene.dataset
    assert data is not None
    added = pd.DataFrame({"line": data.lines, "observed": data.y, "prediction": scene.model.predict(data.X)})
    return csv_bytes(added.join(scene.model.transform(data.X).add_suffix(" (calibrated)")))
