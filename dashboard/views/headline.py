"""The top of a fitting page: the verdict, and under it how the table was read and what the model takes for granted."""

from functools import partial

import streamlit as st

from dashboard import jobs
from dashboard.internals import Place
from dashboard.source import Source
from dashboard.views.corrections import Corrections
from dashboard.views.scene import Scene
from dashboard.widgets import as_text
from ltacore.charts.report import assumptions
from ltacore.errors import quote
from ltacore.reading.dataset import Dataset
from ltacore.reading.read_back import ReadBack, read_back


def show_read_back(source: Source, dataset: Dataset) -> Place:
    """It needs no fit, so it also stands while one runs. Returns the place under it."""
    said = said_back(source, dataset)
    # The questions of a table without an outcome show rows, and the verdict must keep them in place.
    parts = [said.outcome] if dataset.roles.judged else [said.row, said.outcome]
    if source.example:
        parts.insert(0, source.example.rows)
    else:
        parts += [said.left_out, "The Data tab has notes on the reading." * bool(dataset.notes)]
    if source.corrected_like and source.is_corrected:
        parts.append(f"Your corrections to {quote(source.corrected_like)} were carried over. The Data tab undoes them.")
    with st.container(horizontal=True):
        place = st.container(gap="xxsmall")
        (place.caption if source.example else place.markdown)(as_text(" ".join(filter(None, parts))))
        if dataset.kind == "criteria" or not (dataset.kind == "matches" or dataset.predictions or dataset.roles.judged):
            Corrections(source).toggle("Lower is better", "lower_is_better", dataset.roles)
    return place


def show_verdict(scene: Scene, box: Place) -> None:
    """The verdict goes into `box`. The small print, or the progress of the check, goes where this is called."""
    checking = scene.comparison() if scene.model is scene.auto and not scene.model.judged_ else None
    # Asked before the verdict is worded, or a check that ends in between would never reach it.
    pending = checking is not None and not checking.done
    found = scene.verdict()
    with box.container(horizontal=True, vertical_alignment="center", wrap=False):
        # A fit that is still running is no cause for alarm.
        alert = st.warning if found.doubtful and not scene.is_interim else st.info
        alert(as_text(" ".join(found.brief)))
        example, hidden = scene.source.example, len(found.sentences) - len(found.brief)
        if hidden or example:
            with st.popover(f"{hidden} more" if hidden else "More", type="tertiary"):
                st.markdown("\n".join(f"- {as_text(sentence)}" for sentence in found.sentences))
                if example:
                    st.caption(as_text(example.description))
    if checking and pending:
        checking.follow("Checking on held-out rows")
    elif not scene.is_interim and (words := _small_print(scene)):
        st.caption(as_text(words))


def said_back(source: Source, dataset: Dataset) -> ReadBack:
    return jobs.once(f"{source.family}.read-back", source.version, partial(read_back, dataset))


def _small_print(scene: Scene) -> str:
    parts = assumptions(scene, scene.dataset)
    if scene.dataset is None:
        parts.insert(0, f"The saved model {quote(scene.source.name)}, shown without its data.")
    elif scene.mode != "Auto":
        parts += ["Open Check to test these settings."] if scene.known_comparison() is None else []
    elif count := len(scene.warnings()):
        parts.append(f"The Check tab has {count} {'warning' if count == 1 else 'warnings'}.")
    return " ".join(parts)
