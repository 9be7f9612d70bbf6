"""Doubts about how a table was read, each with a button that settles it."""

from functools import partial
from typing import Any

import streamlit as st

from dashboard import jobs
from dashboard.source import Source
from dashboard.views.corrections import Corrections
from dashboard.views.picker import move_to_page
from dashboard.widgets import as_text
from ltacore.errors import InputError, MostRowsLeftOut, listing, quote
from ltacore.reading.dataset import Dataset
from ltacore.reading.guessing.offers import offered_context, offered_repeats, offers_criteria
from ltacore.reading.tables import Table
from ltacore.roles import Roles

_MOST_CONTEXT_BUTTONS = 3  # the Data tab's control has the others
_FOR_CRITERIA = ("target", "labels", "sample_weight", "group", "context", "repeats", "decimal", "missing", "drop_wild")
Offers = dict[str, dict[str, Any]]  # by a button's label, the roles that it sets


def show_offers(source: Source, dataset: Dataset, with_context: bool = False) -> None:
    """Most tables have some unused column, so context is offered only on request."""
    offers = jobs.once(f"{source.family}.offers", source.version, partial(_offers, dataset, set(source.settings.roles)))
    if shown := {label: roles for label, roles in offers.items() if ("context" in roles) == with_context}:
        with st.container(horizontal=True):
            for label, roles in shown.items():
                _button(source, label, roles)


def offer_criteria(source: Source, table: Table, roles: Roles) -> None:
    """The corrections that still mean the same go along."""
    offered = jobs.once(f"{source.family}.marks", (source.version, roles), partial(offers_criteria, table, roles))
    if offered and st.button("These look like marks on one scale: open them as criteria", icon=":material/build:"):
        move_to_page(
            source, "criteria", {role: value for role, value in source.settings.roles.items() if role in _FOR_CRITERIA}
        )


def offer_to_insist(source: Source, error: InputError) -> None:
    if isinstance(error, MostRowsLeftOut):
        _button(source, "Leave those rows out, and fit the rest", {"allow_drops": True})


def _offers(dataset: Dataset, given: set[str]) -> Offers:
    table, roles, offers = dataset.table, dataset.roles, Offers()
    if repeats := offered_repeats(table, roles):
        offers[f"Read {listing(repeats, 3)} as repeats"] = {"repeats": repeats}
    if len(dataset.wild) and not roles.drop_wild:
        place, _, cell = dataset.wild.iloc[0]
        more = f" and {len(dataset.wild) - 1:,} more" * (len(dataset.wild) > 1)
        offers[f"Leave out the wild cell {quote(cell, 20)} on {place}{more}"] = {"drop_wild": True}
    for name in offered_context(table, roles)[:_MOST_CONTEXT_BUTTONS]:
        offers[f"Use {quote(name, 30)} as context"] = {"context": [*roles.context, name]}
    return offers


def _button(source: Source, label: str, roles: dict[str, Any]) -> None:
    accept = partial(Corrections(source).set_roles, **roles)
    st.button(as_text(label), f"offer.{roles}", on_click=accept, icon=":material/build:")
