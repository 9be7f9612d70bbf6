"""A table without an outcome: which way each measure is good, and "A or B?"."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from dashboard import jobs
from dashboard.source import Source
from dashboard.steering import steer
from dashboard.views.defence import ranking
from dashboard.views.rows import named
from dashboard.views.scene import Scene
from dashboard.views.settings import choice_of, chosen_of
from dashboard.widgets import as_text, download, on_upload, show_chart, show_error
from ltacore.charts.ranks import ranks_chart
from ltacore.criteria.operators import as_heading, competing
from ltacore.errors import InputError, quote
from ltacore.evaluation.answer_checks import contradiction_in_words, contradictions, progress_in_words
from ltacore.export.spreadsheet import csv_bytes
from ltacore.formatting import number
from ltacore.reading.dataset import Dataset
from ltacore.reading.preferences import Ranking, preferences_table, read_preferences, with_preferences
from ltacore.reading.row_names import row_names
from ltacore.reading.tables import SUFFIXES, read_table
from ltacore.table_model import TableModel

_WAYS = {"rising": "Higher", "falling": "Lower"}
_MOST_CONTRADICTIONS = 3


def answered(source: Source, dataset: Dataset) -> Dataset:
    """With the visitor's answers."""
    answers = source.choice("answers", ())
    return jobs.once(
        f"{source.family}.answered", (source.version, answers), partial(with_preferences, dataset, answers)
    )


def judged_settings(source: Source, dataset: Dataset) -> dict[str, Any]:
    """The estimator's arguments. A shape that implies a direction overrules it."""
    if dataset.kind == "criteria":
        return {"operator": chosen_of(source, "operator", "auto", _operators(dataset))}
    shaped = {name for name, shape in source.choice("shapes", {}).items() if shape not in ("diminishing", "growing")}
    ways = {name: way for name, way in _ways(source).items() if way in _WAYS and name not in shaped}
    return {"directions": {name: way for name, way in ways.items() if name in dataset.X}}


def judged_controls(source: Source, dataset: Dataset) -> None:
    if dataset.kind == "criteria":
        choice_of(source, "operator", "auto", _operators(dataset), "Operator")
        return
    st.markdown("**Which is better?**", help="Where you choose neither, the direction is learned from your answers.")

    def choose(name: str, way: str | None) -> None:
        source.choose("directions", _ways(source) | {name: way or "auto"})

    for name, column in dataset.X.items():
        if column.dtype != "category" or column.cat.ordered:
            now = way if (way := _ways(source).get(name)) in _WAYS else None
            options = {"default": now, "format_func": _WAYS.__getitem__, "width": "stretch"}
            draw = partial(st.segmented_control, as_text(str(name)), list(_WAYS), **options)
            steer(source.key(f"way.{name}"), now, draw, partial(choose, name))


def show_questions(scene: Scene[Any]) -> None:
    left, right = st.columns([1.15, 1], gap="medium")
    with left:
        _question(scene)
        _keeping(scene)
        _progress(scene)
    with right:
        show_chart(ranks_chart(ranking(scene), "rows", longest=26, most=15, height=340), "row-ranks")


def _operators(dataset: Dataset) -> dict[str, str]:
    return {"auto": "As the answers ask"} | {name: as_heading(name) for name in competing(*dataset.X.shape)}


def _ways(source: Source) -> dict[str, str]:
    return source.choice("directions", source.example.settings.get("directions", {}) if source.example else {})


def _add(source: Source, kind: str, *more: Any) -> None:
    source.choose(kind, (*source.choice(kind, ()), *more))


def _question(scene: Scene[TableModel]) -> None:
    model, source, data = scene.model, scene.source, scene.dataset
    assert data is not None
    skipped = source.choice("skipped", ())
    positions = [np.flatnonzero(np.isin(data.lines, pair)).tolist() for pair in skipped]
    work = partial(model.next_questions, data.X, skip=[pair for pair in positions if len(pair) == 2])
    if not (questions := scene.once("question", (model, skipped), work)):
        st.write("Every pair has been asked.")
        return
    pair = list(questions[0])
    (a, b), rows = data.lines[pair].tolist(), named(scene).iloc[pair]
    st.markdown("**A or B? Choose the better one.**", help="▲ and ▼ mark the higher and the lower value.")
    st.table(_side_by_side(rows), border="horizontal")
    with st.container(horizontal=True, gap="xsmall"):
        # The keys hold the pair, so that a double click cannot answer the next question unseen.
        answers = {"A is better": ((a,), (b,)), "B is better": ((b,), (a,)), "About equal": ((a, b),)}
        for label, answer in answers.items():
            kind: Any = "primary" if len(answer) > 1 else "secondary"
            st.button(label, f"prefer.{answer}", on_click=_add, args=(source, "answers", answer), type=kind)
        st.button("Skip", f"skip.{a}.{b}", on_click=_add, args=(source, "skipped", (a, b)))


def _side_by_side(rows: pd.DataFrame) -> pd.DataFrame:
    """As Markdown. Values that differ are marked, and the others grey."""

    def cells(column: pd.Series) -> list[str]:
        texts = [as_text(cell if isinstance(cell, str) else number(cell, 7) or "not known") for cell in column]
        if texts[0] == texts[1]:
            return [f":gray[{text}]" for text in texts]
        if column.isna().any() or (column.dtype == "category" and not column.cat.ordered):
            return [f"**{text}**" for text in texts]
        return [
            f"{text} :blue[▲]" if cell == column.max() else f"{text} :orange[▼]"
            for text, cell in zip(texts, column, strict=True)
        ]

    heads = [f"**{letter}: {as_text(quote(name, 40)[1:-1])}**" for letter, name in zip("AB", rows.index, strict=True)]
    return pd.DataFrame([cells(column) for _, column in rows.items()], [as_text(str(name)) for name in rows], heads)


def _keeping(scene: Scene[TableModel]) -> None:
    source, data, answers = scene.source, scene.dataset, scene.source.choice("answers", ())
    assert data is not None

    def take(name: str, content: bytes) -> None:
        try:
            found = read_preferences(read_table(content, name), data)
        except InputError as error:
            source.look_at("unread-answers", f"{quote(name)} was not used. {error.plain}")
            return
        # An answer that is here already has come back from its own download.
        new = [each for each in found if each not in answers]
        _add(source, "answers", *new)
        source.look_at("unread-answers", None)
        st.session_state["notice"] = f"Added {len(new):,} of the file's {len(found):,} answers."

    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        options: dict[str, Any] = {"type": "tertiary", "disabled": not answers}
        undo = partial(source.choose, "answers", answers[:-1])
        st.button("Take back the last", on_click=undo, icon=":material/undo:", **options)
        download("Answers", "answers.csv", lambda: csv_bytes(preferences_table(answers, row_names(data))), **options)
        with st.popover("Upload answers", type="tertiary", icon=":material/upload:"):
            st.caption("A pair or a short ranking in each row, by name, the best first. “A = B” in one cell is a tie.")
            on_upload("File of preferences", SUFFIXES, f"{source.family}.answers", take)
    if error := source.chosen("unread-answers"):
        show_error(InputError(error))


def _progress(scene: Scene[TableModel]) -> None:
    model, source, data, names = scene.model, scene.source, scene.dataset, named(scene).index
    assert data is not None
    st.caption(scene.once("progress", model, partial(progress_in_words, model, data.X)))
    odd = scene.once("contradictions", model, partial(contradictions, model, data.X, data.preferences))
    for place, row in odd.head(_MOST_CONTRADICTIONS).iterrows():
        lines = tuple(tuple(sorted(data.lines[list(tie)].tolist())) for tie in data.preferences[place])
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.markdown(f":orange[:material/warning:] {as_text(contradiction_in_words(row, names))}")
            if len(rest := _without(source.choice("answers", ()), lines)) < len(source.choice("answers", ())):
                st.button("Remove it", f"remove.{place}.{lines}", on_click=source.choose, args=("answers", rest))
    if len(odd) > _MOST_CONTRADICTIONS:
        st.caption(f"{len(odd) - _MOST_CONTRADICTIONS:,} more answers stand against the rest.")


def _without(answers: tuple[Ranking, ...], unwanted: Ranking) -> tuple[Ranking, ...]:
    return tuple(each for each in answers if tuple(tuple(sorted(place)) for place in each) != unwanted)
