"""The Data tab: the table as read, a control for every guess, and what was left out."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from dashboard import jobs
from dashboard.source import Source
from dashboard.views.scene import Scene
from dashboard.widgets import download, on_upload, show_table, show_warnings
from ltacore.export.templates import template
from ltacore.reading.delimited import SEPARATORS
from ltacore.reading.guessing.roles import offers_scores, target_labels
from ltacore.reading.roles import LAYOUTS, Roles
from ltacore.reading.tables import SUFFIXES, Table, fold

_ENCODINGS = ("utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "mac_roman", "shift_jis", "gb18030")
_OF_THE_LAYOUT = ("columns", "bag_id", "amount", "member_separator", "empty_slot")
# A correction outdates the earlier ones that depended on it.
_OUTDATES = {"layout": _OF_THE_LAYOUT, "target": ("labels",)}


def show(scene: Scene) -> None:
    dataset = scene.dataset
    if dataset is None:
        st.write("A model file holds no rows. This is how its table was read.")
        roles = asdict(scene.model.roles) if scene.model.roles else {"table": "none: it was fitted in Python"}
        shown = {
            role: ", ".join(value) if isinstance(value, tuple) else str(value) for role, value in roles.items() if value
        }
        st.dataframe(pd.DataFrame({"role": shown.keys(), "value": shown.values()}), hide_index=True)
        return
    st.text("\n".join(dataset.describe()))
    show_warnings(dataset.notes)
    if len(dataset.left_out):
        st.markdown("**Left out**")
        show_table(dataset.left_out, "left-out", height=min(38 + 35 * len(dataset.left_out), 180))
    show_reading(scene.source, dataset.table, dataset.roles)


def show_reading(source: Source, table: Table | None, roles: Roles | None) -> None:
    """The controls, as far as the reading got. They also stand under an error, so that it can be mended."""
    if table is not None and roles is not None:
        _role_controls(source, table, roles)
    with st.expander("File options", expanded=table is None):
        _file_controls(source, table)
    if source.family == "bags" and roles is not None and not roles.given_scores:
        _properties_control(source)
    if (source.roles or source.file_options) and not source.example and st.button("Undo my corrections"):
        source.roles, source.file_options = {}, {}
        source.changed()
        st.rerun()
    if table is not None:
        st.markdown(f"**The table as read** ({len(table):,} rows{', of which 1,000 are shown' * (len(table) > 1000)})")
        st.dataframe(table.cells.iloc[:1000, :300], height=280)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("**Templates**", width="content")
        for layout, words in LAYOUTS.items():
            if (layout == "measures") == (source.family == "measures"):
                download(words.capitalize(), f"{layout}.csv", partial(template, layout), type="tertiary")


def _correction(source: Source, name: str, file_option: bool = False) -> dict[str, Any]:
    """The arguments that make a widget correct one guess."""
    key = source.key(f"read.{name}")

    def correct() -> None:
        value = st.session_state[key]
        if file_option:
            source.file_options[name] = value
            source.roles = dict(source.example.roles) if source.example else {}
        else:
            for outdated in _OUTDATES.get(name, ()):
                source.roles.pop(outdated, None)
            if name != "columns" and value in source.roles.get("columns", ()):
                source.roles["columns"] = [column for column in source.roles["columns"] if column != value]
            source.roles[name] = value
        source.changed()

    return {"key": key, "on_change": jobs.by_hand(correct)}


def _choose(label: str, options: Sequence[Any], now: Any, words: Callable[[Any], str] = str, **more: Any) -> None:
    options = list(dict.fromkeys([*options, *[now] * (now is not None)]))
    st.selectbox(label, options, None if now is None else options.index(now), words, **more)


def _mark_name(mark: str) -> str:
    return {**SEPARATORS, " ": "space", "\n": "line break"}.get(mark, mark)


def _role_controls(source: Source, table: Table, roles: Roles) -> None:
    def column(label: str, role: str, help: str) -> None:
        now = getattr(roles, role) or ""
        _choose(label, ["", *table.names], now, lambda name: name or "(none)", help=help, **_correction(source, role))

    with st.container(horizontal=True):
        _choose("Target", table.names, roles.target, help="The outcome to learn.", **_correction(source, "target"))
        if source.family == "bags":
            layouts = [layout for layout in LAYOUTS if layout != "measures"]
            _choose("Layout", layouts, roles.layout, LAYOUTS.__getitem__, **_correction(source, "layout"))
        column("Sample weight", "sample_weight", "How much each row counts. 0 leaves it out.")
        column("Group", "group", "Rows of one group are held out together.")
    label = "Measures" if source.family == "measures" else "Columns that hold the members"
    free = [name for name in table.names if name != roles.target or name in roles.columns]
    st.multiselect(label, free, roles.columns, **_correction(source, "columns"))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if roles.layout == "long":
            column("Bag id", "bag_id", "Rows with the same id form one bag.")
            column("Amount", "amount", "How much of the member the bag holds.")
        if roles.layout == "list":
            _choose(
                "Between members",
                ["|", ",", ";", "+", "/", " ", "\n"],
                roles.member_separator,
                _mark_name,
                accept_new_options=True,
                width=200,
                **_correction(source, "member_separator"),
            )
        if roles.layout == "slots":
            st.text_input(
                "Word in unused slots", roles.empty_slot or "", width=200, **_correction(source, "empty_slot")
            )
        marks = {".": "point: 1.5", ",": "comma: 1,5"}
        _choose(
            "Decimal mark", list(marks), roles.decimal, marks.__getitem__, width=200, **_correction(source, "decimal")
        )
        if roles.given_scores or offers_scores(table, roles):
            st.toggle("The members are scores, not names", roles.given_scores, **_correction(source, "given_scores"))
    if labels := target_labels(table, roles):
        _label_order(source, list(roles.labels), labels)


def _label_order(source: Source, order: list[str], labels: list[str]) -> None:
    options = order + [label for label in labels if fold(label) not in map(fold, order)]
    chosen = st.multiselect(
        "The target's labels: pick them from lowest to highest", options, order, key=source.key("labels")
    )
    # A half-made order would leave rows out, so it counts only once the visitor says so, or it is whole.
    if chosen != order and len(chosen) > 1 and (len(chosen) == len(options) or st.button("Use only these labels")):
        source.roles["labels"] = chosen
        source.changed()
        st.rerun()


def _file_controls(source: Source, table: Table | None) -> None:
    option = partial(_correction, source, file_option=True)
    now = {
        name: getattr(table, name, source.file_options.get(name)) for name in ("encoding", "separator", "header_line")
    }
    with st.container(horizontal=True):
        if table is not None and table.sheets:
            _choose("Sheet", table.sheets, table.sheet, **option("sheet"))
        if table is None or table.format == "text":
            _choose("Encoding", _ENCODINGS, now["encoding"], accept_new_options=True, **option("encoding"))
            _choose("Between columns", list(SEPARATORS), now["separator"], _mark_name, **option("separator"))
        if table is None or table.format != "Parquet":
            st.number_input("Header's line (0 for none)", 0, None, now["header_line"], 1, **option("header_line"))


def _properties_control(source: Source) -> None:
    def take(name: str, content: bytes) -> None:
        source.properties = name, content
        source.changed()

    with st.expander("Members' properties", expanded=source.properties is not None):
        if source.properties is None:
            st.caption("A second table, with one row a member. It gives a score even to members who are in no bag.")
            on_upload("Table of properties", list(SUFFIXES), "bags.properties", take)
            return
        st.text(f"From {source.properties[0]}")
        if st.button("Do without properties"):
            source.properties = None
            source.changed()
            st.rerun()
