"""Questions about how a table was read, and offers to read it otherwise. One click settles each."""

from functools import partial
from typing import Any

import streamlit as st

from dashboard import jobs
from dashboard.source import File, Source
from dashboard.views.corrections import Corrections
from dashboard.views.scene import Scene
from dashboard.widgets import as_text
from ltacore.errors import Doubt, listing, quote
from ltacore.reading.columns import Column
from ltacore.reading.dataset import Dataset
from ltacore.reading.guessing.offers import offered_repeats, offers_criteria
from ltacore.reading.row_names import naming_columns
from ltacore.reading.vocabulary import LIKELY_OUTCOME_WORDS, OUTCOME_WORDS
from ltacore.workflow.leftover import explaining_column

_MOST_CONTEXT_BUTTONS = 3  # the Data tab's control has the others
Offers = dict[str, dict[str, Any]]  # by a button's label, the roles that it sets


def ask(file: File, doubt: Doubt) -> None:
    def answer(keywords: dict[str, Any]) -> None:
        file.change(
            roles={name: value for name, value in (file.settings.roles | keywords).items() if value is not None}
        )
        if isinstance(file, Source):
            file.look_at("tab", "Model")

    with st.container(border=True, gap="xsmall"):
        st.markdown(f"##### :primary[:material/help:] {as_text(doubt.question)}", anchors=False)
        for place, (words, keywords) in enumerate(doubt.answers.items()):
            st.button(as_text(words), f"answer.{file.version}.{place}", on_click=answer, args=(keywords,), wrap=True)


def offer_unused_column(scene: Scene, dataset: Dataset) -> None:
    """It is sought once, in what Auto's fit leaves, so that no slider waits for it."""
    if scene.auto and (doubt := scene.once("unused", scene.auto, partial(explaining_column, scene.auto, dataset))):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(as_text(doubt.question), width="content")
            _buttons(scene.source, doubt.answers, "unused")


def offer_readings(source: Source, dataset: Dataset) -> None:
    if offers := jobs.once(
        f"{source.family}.offers", source.version, partial(_offers, dataset, "target" not in source.settings.roles)
    ):
        with st.container(horizontal=True):
            _buttons(source, offers, "reading")


def offer_context(source: Source, dataset: Dataset) -> None:
    """Most tables have some unused column, so these stand on the Data tab alone."""
    context, names = dataset.roles.context, source.possible_context(dataset.roles)[:_MOST_CONTEXT_BUTTONS]
    with st.container(horizontal=True):
        _buttons(source, {f"Use {quote(name, 30)} as context": {"context": [*context, name]} for name in names}, "data")


def _offers(dataset: Dataset, is_target_guessed: bool) -> Offers:
    table, roles, offers = dataset.table, dataset.roles, Offers()
    if repeats := offered_repeats(table, roles):
        offers[f"Read {listing(repeats, 3)} as repeats"] = {"repeats": repeats}
    if len(dataset.wild) and not roles.drop_wild:
        place, _, cell = dataset.wild.iloc[0]
        more = f" and {len(dataset.wild) - 1:,} more" * (len(dataset.wild) > 1)
        offers[f"Leave out the wild cell {quote(cell, 20)} on {place}{more}"] = {"drop_wild": True}
    if offers_criteria(table, roles):
        offers["These look like marks on one scale: open them as criteria"] = {"family": "criteria"}
    if is_target_guessed and roles.by_column and roles.target and not roles.context and naming_columns(dataset):
        target = Column.of(table, roles.target, roles)
        if not target.says(OUTCOME_WORDS | LIKELY_OUTCOME_WORDS):
            offers[f"{quote(roles.target, 30)} is no outcome: rank the rows by my judgement"] = {"target": ""}
    return offers


def _buttons(source: Source, offers: Offers, place: str) -> None:
    for label, roles in offers.items():
        accept = partial(Corrections(source).set_roles, **roles)
        st.button(as_text(label), f"offer.{place}.{roles}", on_click=accept, icon=":material/build:")
