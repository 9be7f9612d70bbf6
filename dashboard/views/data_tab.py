"""The Data tab: the table as read, a control for every guess, and what was left out."""

from contextlib import suppress
from dataclasses import asdict
from functools import partial

import pandas as pd
import streamlit as st

from dashboard.source import File, Source
from dashboard.views.cell_controls import cell_controls, label_order
from dashboard.views.corrections import Corrections
from dashboard.views.match_roles import result_controls, side_controls
from dashboard.views.offers import show_offers
from dashboard.views.scene import Scene
from dashboard.widgets import download, on_upload, show_table, show_warnings
from ltacore.errors import InputError
from ltacore.reading.guessing.offers import offers_scores
from ltacore.reading.tables import SUFFIXES, Table
from ltacore.reading.templates import template
from ltacore.roles import ALL_LAYOUTS, Roles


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
    show_offers(scene.source, dataset, with_context=True)
    if len(dataset.left_out):
        st.markdown("**Left out**")
        show_table(dataset.left_out, "left-out", height=min(38 + 35 * len(dataset.left_out), 180))
    show_reading(scene.source, dataset.table, dataset.roles)


def show_reading(source: Source, table: Table | None, roles: Roles | None) -> None:
    """The controls, as far as the reading got. They also stand under an error, so that it can be mended."""
    correct = Corrections(source)
    if table is not None and roles is not None:
        (_match_controls if roles.family == "matches" else _role_controls)(source, correct, table, roles)
    with st.expander("File options", expanded=table is None):
        correct.file_options(table)
    if source.family == "bags" and roles is not None and not roles.given_scores:
        _properties_control(source)
    correct.undo()
    if table is not None:
        st.markdown(f"**The table as read** ({len(table):,} rows{', of which 1,000 are shown' * (len(table) > 1000)})")
        st.dataframe(table.cells.iloc[:1000, :300], height=280)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("**Templates**", width="content")
        for layout, words in ALL_LAYOUTS.items():
            if Roles(layout, None, ()).family == source.family:
                download(words.capitalize(), f"{layout}.csv", partial(template, layout), type="tertiary")


def _role_controls(source: Source, correct: Corrections, table: Table, roles: Roles) -> None:
    with st.container(horizontal=True):
        correct.choose("Target", "target", table.names, roles.target, help="The outcome to learn.")
        if source.family == "bags":
            correct.layout(roles.layout)
        correct.column("Sample weight", "sample_weight", table, roles, "How much each row counts. 0 leaves it out.")
        help = "Rows of one group share an effect, so intervals widen. They are also held out together."
        correct.column("Group", "group", table, roles, help)
    others = [name for name in table.names if name not in roles.targets]
    label = roles.family.capitalize() if roles.by_column else "Columns that hold the members"
    correct.several(label, "columns", others, roles.columns)
    with st.container(horizontal=True):
        held = correct.holding_target(roles)
        help = "Columns such as batch or season, which move the outcome but are no part of the score."
        names = [name for name in others if roles.by_column or name not in roles.columns]
        correct.several("Context", "context", names, roles.context, held, help=help, placeholder="None")
        help = "Replicate columns, such as rep1, rep2 and rep3. Each cell becomes a row of its own."
        repeats = [name for name in roles.repeats if name != roles.target]
        correct.several("Repeats of the target", "repeats", names, repeats, held, help=help, placeholder="None")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        correct.layout_details(table, roles)
        correct.decimal_mark(roles.decimal)
        if roles.given_scores or offers_scores(table, roles):
            correct.toggle("The members are scores, not names", "given_scores", roles)
    label_order(source, correct, table, roles)
    with st.expander("Gaps, categories and wild cells"):
        cell_controls(source, correct, table, roles)


def _match_controls(source: Source, correct: Corrections, table: Table, roles: Roles) -> None:
    result_controls(correct, table, roles)
    side_controls(correct, table, roles)
    with st.container(horizontal=True):
        if not roles.winners_first:
            names = [name for name in table.names if name not in roles.used]
            help = "Columns such as the venue, which shift the first side's advantage."
            held = correct.holding_target(roles)
            correct.several("Context", "context", names, roles.context, held, help=help, placeholder="None")
        correct.decimal_mark(roles.decimal)
    with st.expander("Gaps, categories and wild cells"):
        cell_controls(source, correct, table, roles)


def _properties_control(source: Source) -> None:
    def use(file: File | None) -> None:
        source.change(properties=file)

    with st.expander("Members' properties", expanded=source.settings.properties is not None):
        if source.settings.properties is None:
            st.caption("A second table, with one row a member. It gives a score even to members who are in no bag.")
            on_upload("Table of properties", SUFFIXES, "properties", lambda name, data: use(File(name, data)))
            return
        st.text(f"From {source.settings.properties.name}")
        correct, table = Corrections(source.settings.properties), None
        with suppress(InputError):  # the top of the page says what is wrong
            table = source.settings.properties.read("bags.properties.table")
        correct.file_options(table)
        if table is not None:
            given = source.settings.properties.settings.roles
            with st.container(horizontal=True):
                found = "The one that holds most members"
                correct.choose("Column of names", "names", table.names, given.get("names"), placeholder=found)
                correct.decimal_mark(given.get("decimal", table.decimal))
        with st.container(horizontal=True):
            st.button("Do without properties", on_click=use, args=(None,))
            correct.undo()
