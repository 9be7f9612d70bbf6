"""The Data tab: the visitor's rows with each column's part, a control for every guess, and what was left out."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import partial

import pandas as pd
import streamlit as st

from dashboard.navigation import FAMILIES
from dashboard.source import File, Source
from dashboard.views.cell_controls import cell_controls, label_order
from dashboard.views.corrections import Corrections
from dashboard.views.match_roles import result_controls, side_controls
from dashboard.views.offers import offer_context
from dashboard.views.scene import Scene
from dashboard.widgets import as_text, download, on_upload, show_table, show_warnings
from ltacore.bags.leaderboard import LeaderboardModel
from ltacore.display import in_words
from ltacore.errors import InputError, quote
from ltacore.reading.dataset import Dataset
from ltacore.reading.guessing.offers import offers_scores
from ltacore.reading.read_back import column_parts
from ltacore.reading.tables import SUFFIXES, Table
from ltacore.reading.templates import template
from ltacore.roles import ALL_LAYOUTS, CONTEST_LAYOUTS, MATCH_LAYOUTS, Roles


def show(scene: Scene) -> None:
    if scene.dataset is not None:
        members = scene.model.counts_.index.tolist() if isinstance(scene.model, LeaderboardModel) else []
        return show_reading(scene.source, scene.dataset, members)
    st.write("A model file holds no rows. This is how its table was read.")
    roles = asdict(scene.model.roles) if scene.model.roles else {"table": "none: it was fitted in Python"}
    shown = {role.replace("_", " "): in_words(value) for role, value in roles.items() if value}
    st.dataframe(pd.DataFrame({"role": shown.keys(), "value": shown.values()}), hide_index=True)


def show_reading(source: Source, dataset: Dataset | None = None, members: Sequence[str] = ()) -> None:
    """As far as the reading got. It also stands under a question or an error, so that the reading can be mended."""
    correct, table, roles = Corrections(source), None, None
    with suppress(InputError):  # the top of the page says what is wrong
        table = source.table()
        roles = dataset.roles if dataset else source.guessed_roles()
    if table is not None and roles is not None:
        _outcome_controls(source, correct, table, roles)
    if table is not None:
        _show_rows(table, roles)
    if dataset:
        _account(source, dataset)
    if table is not None and roles is not None:
        (_match_controls if roles.family == "matches" else _role_controls)(source, correct, table, roles)
        with st.expander("Gaps, categories and wild cells"):
            cell_controls(source, correct, table, roles)
    if roles is not None and members:
        _merge_control(source, roles, members)
    with st.expander("File options", expanded=table is None):
        correct.file_options(table)
    if source.family in ("bags", "matches") and roles is not None and not roles.given_scores:
        _properties_control(source)
    correct.undo()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("**Templates**", width="content")
        for layout, words in ALL_LAYOUTS.items():
            if Roles(layout, None, ()).family == source.family:
                download(words.capitalize(), f"{layout}.csv", partial(template, layout), type="tertiary")


def _outcome_controls(source: Source, correct: Corrections, table: Table, roles: Roles) -> None:
    with st.container(horizontal=True):
        if roles.family == "matches":
            result_controls(correct, table, roles)
        elif roles.by_column:
            help = "The column to learn. With none, the rows are ranked by your own judgement."
            names, words = [*table.names, ""], lambda name: name or "(none)"
            correct.choose("Outcome", "target", names, roles.target or "", words, help=help, width=300)
            if roles.judged:
                correct.column("Ranks", "ranks", table, roles, "A column that ranks some rows, from 1 for the best.")
        else:
            correct.choose("Outcome", "target", table.names, roles.target, help="The column to learn.", width=300)
        if not source.example:
            help = "The table moves to that page."
            correct.choose("Read as", "family", FAMILIES, roles.family, str.capitalize, help=help, width=150)
    if roles.family != "matches" and not roles.judged:
        label_order(source, correct, table, roles)


def _show_rows(table: Table, roles: Roles | None) -> None:
    rows = table.cells.iloc[:1000, :300]
    if roles is not None:
        parts = column_parts(table, roles)
        rows = rows.set_axis(pd.MultiIndex.from_tuples((parts[name].capitalize(), name) for name in rows), axis=1)
    st.dataframe(rows, height=min(250, 73 + 35 * len(rows)))
    st.caption(f"The table as read: {len(table):,} rows{', of which 1,000 are shown' * (len(table) > 1000)}.")


def _account(source: Source, dataset: Dataset) -> None:
    st.text("\n".join(dataset.describe()))
    show_warnings(dataset.notes)
    offer_context(source, dataset)
    if len(dataset.left_out):
        st.markdown("**Left out**")
        show_table(dataset.left_out, "left-out", height=min(38 + 35 * len(dataset.left_out), 180))


def _merge_control(source: Source, roles: Roles, members: Sequence[str]) -> None:
    with st.expander("Names that mean one member"):
        label = "Choose the right spelling first, and then the others"
        if len(names := st.multiselect(label, sorted(members, key=str.casefold), **source.kept("merged"))) > 1:
            right, *others = names
            same = {typed: right if meant in others else meant for typed, meant in roles.same}
            merge = partial(Corrections(source).set_roles, same=[*(same | dict.fromkeys(others, right)).items()])
            st.button(as_text(f"Merge them as {quote(right)}"), on_click=merge, icon=":material/merge:")


def _role_controls(source: Source, correct: Corrections, table: Table, roles: Roles) -> None:
    if roles.judged:
        correct.several(roles.family.capitalize(), "columns", table.names, roles.columns, correct.holding_target(roles))
        correct.decimal_mark(roles.decimal)
        return
    with st.container(horizontal=True):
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
        _context_control(source, roles, help)
        help = "Replicate columns, such as rep1, rep2 and rep3. Each cell becomes a row of its own."
        repeats = [name for name in roles.repeats if name != roles.target]
        correct.several("Repeats of the outcome", "repeats", names, repeats, held, help=help, placeholder="None")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        correct.layout_details(table, roles)
        correct.decimal_mark(roles.decimal)
        if roles.given_scores or offers_scores(table, roles):
            correct.toggle("The members are scores, not names", "given_scores", roles)


def _match_controls(source: Source, correct: Corrections, table: Table, roles: Roles) -> None:
    side_controls(correct, table, roles, MATCH_LAYOUTS | CONTEST_LAYOUTS)
    with st.container(horizontal=True):
        if roles.are_contests:
            _context_control(source, roles, "Columns such as a lane or a faction, which help or hinder a side.")
        elif not roles.winners_first:
            _context_control(source, roles, "Columns such as the venue, which shift the first side's advantage.")
        correct.column("Sample weight", "sample_weight", table, roles, "How much each match counts. 0 leaves it out.")
        correct.decimal_mark(roles.decimal)


def _context_control(source: Source, roles: Roles, help: str) -> None:
    correct, names = Corrections(source), [*source.possible_context(roles), *(roles.columns if roles.by_column else ())]
    held = correct.holding_target(roles)
    correct.several("Context", "context", names, roles.context, held, help=help, placeholder="None")


def _properties_control(source: Source) -> None:
    def use(file: File | None) -> None:
        source.change(properties=file)

    with st.expander("Members' properties", expanded=source.settings.properties is not None):
        if source.settings.properties is None:
            st.caption(
                "A second table, with one row a member. It gives a score even to members who are not in the table."
            )
            on_upload("Table of properties", SUFFIXES, "properties", lambda name, data: use(File(name, data)))
            return
        st.text(f"From {source.settings.properties.name}")
        correct, table = Corrections(source.settings.properties), None
        with suppress(InputError):  # the top of the page says what is wrong
            table = source.settings.properties.read(f"{source.family}.properties.table")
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
