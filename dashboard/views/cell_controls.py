"""Controls for what a table's cells stand for: codes for a gap, categories, and words in their order."""

from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st

from dashboard.source import Source
from dashboard.views.corrections import Corrections
from dashboard.widgets import as_text
from ltacore.errors import quote
from ltacore.reading.guessing.offers import target_labels, words_of
from ltacore.reading.tables import Table
from ltacore.roles import Roles
from ltacore.words import fold


def label_order(source: Source, correct: Corrections, table: Table, roles: Roles) -> None:
    if labels := target_labels(table, roles):
        take = lambda order: correct.set_roles(labels=order)  # noqa: E731
        _order(source, "labels", "The outcome's labels", roles.labels, labels, take)


def cell_controls(source: Source, correct: Corrections, table: Table, roles: Roles) -> None:
    measures = roles.columns if roles.family == "measures" else ()
    with st.container(horizontal=True):
        if measures:
            correct.toggle("Use rows with gaps", "gaps", roles, "Each measure learns what a gap in it is worth.")
            correct.toggle("Use columns of words", "categories", roles, "As categories, or as ordered words.")
        correct.toggle("Leave out rows with wild cells", "drop_wild", roles, "Such as 999999 among marks up to 10.")
    correct.missing_codes(table.names, roles.missing)
    if names := [*measures, *roles.context]:
        help = "Each value gets a level of its own: for numeric codes, and for words whose order should not count."
        correct.several("Read as categories", "as_category", names, roles.as_category, help=help)
    worded = {
        name: words for name in measures if name not in roles.as_category and (words := words_of(table, roles, name))
    }
    if worded:
        name = st.selectbox("Put in order the words of", list(worded), None, **source.kept("worded"))
        if name in worded:
            orders = dict(source.settings.roles.get("orders", ()))
            take = lambda order: correct.set_roles(orders=list((orders | {name: order}).items()))  # noqa: E731
            title = f"The words of {as_text(quote(name))}"
            _order(source, f"order.{name}", title, dict(roles.orders).get(name, ()), worded[name], take)


def _order(
    source: Source, key: str, title: str, order: Sequence[str], words: list[str], take: Callable[[list[str]], None]
) -> None:
    options = [*order, *(word for word in words if fold(word) not in map(fold, order))]
    chosen = st.multiselect(f"{title}: pick them from lowest to highest", options, order, **source.kept(key))
    # A half-made order would leave rows out, so it counts only once the visitor says so, or it is whole.
    if chosen == list(order) or len(chosen) < 2:
        return
    if len(chosen) == len(options):
        take(chosen)
        st.rerun()
    st.button("Use only these words", f"only.{key}", on_click=partial(take, chosen))
