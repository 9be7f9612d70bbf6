"""Taking a model elsewhere: its file, its exports, its tables and a report."""

from collections.abc import Callable
from functools import partial
from pathlib import PurePath

import pandas as pd
import streamlit as st

from dashboard.views.report_contents import sections
from dashboard.views.scene import Scene
from dashboard.widgets import download, show_warnings
from ltacore.charts.report import report
from ltacore.criteria.estimator import CriteriaRegressor
from ltacore.export.spreadsheet import csv_bytes
from ltacore.export.sql import DIALECTS
from ltacore.matches.estimator import MatchOWA
from ltacore.measures.estimator import CalibratedMean
from ltacore.reading.dataset import Dataset
from ltacore.workflow.exports import export_caveats

_PURPOSES = {
    "Leaderboard": "To send: each member's rank, score with its 90% interval, matches and last date.",
    "Model file": "Opens here, in Python and with `lta predict`. It holds no training rows.",
    "Excel workbook": "Paste in new rows, and live formulas score them.",
    "Excel summary": "The scores, and the weights by size. To score new rows, use the model file.",
    "SQL query": "One `SELECT` that reads your table and returns `prediction`.",
    "Calibrated data": "Each row's measures on the target's scale, and its score.",
    "Report": "One HTML file with the verdict, charts, tables, settings and your chosen case. It needs no network.",
}


def show(scene: Scene) -> None:
    model, dataset, comparison = scene.model, scene.dataset, scene.known_comparison()
    tables = scene.tables()
    found, make_sections = scene.verdict(), sections(scene, tables)
    if comparison:
        tables = tables | {"baselines": comparison.summary().reset_index()}

    def offer(label: str, ending: str, make: Callable[[], bytes | str]) -> None:
        with st.container(horizontal=True, vertical_alignment="center"):
            name = f"{PurePath(scene.source.name).stem}{'-draft' if model.draft_ else ''}-{ending}"
            download(f"{label} (draft)" if model.draft_ else label, name, make, width=210)
            st.markdown(_PURPOSES[label])

    if scene.is_interim:
        show_warnings(["These are drafts until the bar above has run out. The final fit may differ."])
    if isinstance(model, MatchOWA):
        offer("Leaderboard", "leaderboard.csv", lambda: csv_bytes(model.leaderboard()))
    offer("Model file", "model.json", model.file_bytes)
    offer("Excel workbook" if model.has_sql else "Excel summary", "model.xlsx", model.workbook)
    if isinstance(model, CalibratedMean | CriteriaRegressor):
        work = partial(export_caveats, model, dataset.table if dataset else None)
        caveats = scene.once("caveats", model, work, "Trying the formulas on your rows")
        show_warnings(caveats.workbook)
        place = st.container()
        query = partial(model.to_sql, *_query_options(scene))
        with place:
            offer("SQL query", "model.sql", query)
            show_warnings(caveats.sql)
    if isinstance(model, CalibratedMean) and dataset:
        offer("Calibrated data", "calibrated.csv", partial(_calibrated, model, dataset))
    offer("Report", "report.html", lambda: report(scene.source.name, found, make_sections()))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("Tables:", width="content")
        for name, table in tables.items():
            download(name.capitalize(), f"{name}.csv", partial(csv_bytes, table), type="tertiary")
    label = "Each chart's camera button saves it as"
    st.radio(label, ["PNG", "SVG"], key="image_format", horizontal=True, persist_state="session")


def _query_options(scene: Scene) -> tuple[str | None, str, list[str]]:
    with st.expander("Options of the SQL query"), st.container(horizontal=True):
        plain = "SQLite, DuckDB and PostgreSQL alike"
        dialect = st.selectbox("Dialect", DIALECTS, None, placeholder=plain, **scene.kept("dialect"))
        table = st.text_input("Table", "data", **scene.kept("sql-table")).strip() or "data"
        names = [name for name in scene.dataset.table.names if name.lower() != "prediction"] if scene.dataset else []
        keys = st.multiselect("Key columns to return", names, accept_new_options=True, **scene.kept("sql-keys"))
    return dialect, table, keys


def _calibrated(model: CalibratedMean, data: Dataset) -> bytes:
    added = pd.DataFrame(
        {"line": data.lines, "observed": data.y, "prediction": model.predict(data.X, context=data.context)}
    )
    added = added.drop(columns="observed") if model.judged_ else added
    return csv_bytes(added.join(model.transform(data.X).add_suffix(" (calibrated)")))
