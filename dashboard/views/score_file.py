"""Predictions for a file of new rows, with the controls for how it is read."""

from contextlib import suppress
from copy import copy
from functools import partial
from typing import TypeGuard

import pandas as pd
import streamlit as st

from dashboard import jobs
from dashboard.source import File
from dashboard.views.corrections import Corrections
from dashboard.views.door import further_file
from dashboard.views.match_roles import side_controls
from dashboard.views.offers import ask
from dashboard.views.scene import Scene
from dashboard.widgets import show_error, show_table, show_warnings
from ltacore.errors import InputError, listing
from ltacore.matches.estimator import MatchOWA
from ltacore.model import Model
from ltacore.reading.guessing.new_rows import CHANCE_OF
from ltacore.reading.tables import Table
from ltacore.roles import ALL_LAYOUTS, CONTEST_LAYOUTS, Roles
from ltacore.workflow.placing import CHANCES, new_roles
from ltacore.workflow.scoring import NewRows, predict_table, read_new


def show(scene: Scene) -> None:
    source, model, slot = scene.source, scene.model, f"{scene.family.name}.new_rows"
    if (file := further_file(source, "new-rows", "New rows, with the same columns. They need no outcome.")) is None:
        return
    if "new_gaps" in model.get_params():
        help = "Otherwise a row gets no prediction if it lacks a measure that had no gaps in training."
        if st.toggle("Count any gap as typical", help=help, **scene.kept("new-gaps")):
            model = scene.once("lenient", model, partial(copy(model).set_params, new_gaps="typical"))
    messages, controls = st.container(), st.container()
    table = roles = new = None
    try:
        table = file.read(f"{slot}.table")
        key = table, model, repr(file.settings.roles)
        if not _of_contests(model):
            read = partial(read_new, model, table, **file.settings.roles)
            new = jobs.once(f"{slot}.rows", key, read, "Reading the rows")
            roles = new.roles if model.family in ("bags", "matches") else None
        scored, warnings = jobs.once(
            slot, key, partial(predict_table, model, table, **file.settings.roles), "Predicting"
        )
    except InputError as error:
        with messages:
            show_error(error)
            if error.doubts:
                ask(file, error.doubts[0])
    else:
        with messages:
            st.text(_account(new, roles, scored) if new else f"{_count(len(scored), 'row')}, one for each side.")
            if doubts := new.doubts if new else []:
                ask(file, doubts[0])
            show_warnings(warning for warning in warnings if warning not in [doubt.question for doubt in doubts])
        chances = [name for name in scored if name.startswith(CHANCE_OF)][::-1] * (model.family == "matches")
        show_table(scored, "predictions", first=(*CHANCES, *chances, "prediction", "label", "low", "high", "note"))
    with controls:
        _controls(file, model, table, roles)


def _of_contests(model: Model) -> TypeGuard[MatchOWA]:
    return isinstance(model, MatchOWA) and model.state.most_sides > 0


def _account(new: NewRows, roles: Roles | None, scored: pd.DataFrame) -> str:
    """How the rows became the cases that the warnings count."""
    rows, predicted, cases = len(scored), int((new.positions >= 0).sum()), len(new.X)
    words = _count(rows, "row")
    if predicted < rows:
        words += f", of which {predicted:,} can be scored"
    if roles is None or roles.by_column:
        return f"{words}."
    if roles.family == "matches":
        return f"{words}, with {ALL_LAYOUTS[roles.layout]}. Predictions are for the side in {listing(roles.columns)}."
    return f"{words}, as {_count(cases, 'bag')} with {ALL_LAYOUTS[roles.layout]}: {listing(roles.columns)}."


def _count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _controls(file: File, model: Model, table: Table | None, roles: Roles | None) -> None:
    """As far as the reading got. Without `roles`, they show what the visitor has said so far."""
    correct = Corrections(file)
    if table is not None and _of_contests(model):
        with suppress(InputError):  # the message above says what is wrong
            side_controls(correct, table, new_roles(model, table, file.settings.roles), CONTEST_LAYOUTS)
    elif table is not None and model.family == "matches":
        given = {role: tuple(file.settings.roles.get(role, ())) for role in ("columns", "opponents")}
        side_controls(correct, table, roles or Roles(file.settings.roles.get("layout", "match-lists"), None, **given))  # type: ignore[arg-type]
    elif table is not None:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            if model.family == "bags":
                correct.layout(roles.layout if roles else file.settings.roles.get("layout"))
                columns = roles.columns if roles else file.settings.roles.get("columns", ())
                correct.several("Columns that hold the members", "columns", table.names, columns)
            if roles:
                correct.layout_details(table, roles)
            correct.decimal_mark(roles.decimal if roles else file.settings.roles.get("decimal", table.decimal))
    with st.expander("File options", expanded=table is None or len(table.sheets) > 1):
        correct.file_options(table)
        if table is not None:
            correct.missing_codes(table.names, file.settings.roles.get("missing", ()))
    correct.undo()
