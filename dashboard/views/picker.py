"""Choosing an example, or uploading a table or a saved model."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from dashboard import memory
from dashboard.navigation import page
from dashboard.source import File, Source
from dashboard.steering import steer
from dashboard.widgets import on_upload
from ltacore.reading.tables import SUFFIXES
from ltacore.studies.examples import EXAMPLES


def pick_source(source: Source) -> None:
    family, desk = source.family, memory.desk(source.family)
    own: memory.Desk = {slot: desk[slot] for slot in ("upload", "model") if slot in desk}
    titles = {slot: each.name for slot, each in own.items()}
    titles |= {key: example.title for key, example in EXAMPLES.items() if example.family == family}

    def choose(slot: str) -> None:
        memory.show(desk.get(slot) or Source.of_example(slot))

    def take(name: str, content: bytes) -> None:
        memory.show(Source(name, content, family=family, slot="model" if name.lower().endswith(".json") else "upload"))

    draw = partial(st.selectbox, "Data", titles, list(titles).index(source.slot), titles.__getitem__)
    steer(f"{family}.choice.{[each.identity for each in own.values()]}", source.slot, draw, choose)
    help = "CSV, Excel or Parquet of up to 200 MB, or a model file. The Data tab has templates."
    on_upload("Or your own table or model", [*SUFFIXES, "json"], f"{family}.file", take, help=help)


def further_file(source: Source, name: str, label: str) -> File | None:
    """A box for a file that the model is applied to. The file stays with the source until it is removed."""
    on_upload(label, SUFFIXES, f"{source.family}.{name}", lambda *upload: source.look_at(name, File(*upload)))
    if file := source.chosen(name):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(file.name)
            st.button("Remove this file", f"remove.{name}", on_click=source.look_at, args=(name, None), type="tertiary")
    return file


def move_to_page(source: Source, family: str, roles: dict[str, Any] | None = None) -> None:
    """Open an upload on another page, and put this one back on what it showed before."""
    memory.remove(source)
    memory.show(replace(source, family=family, settings=replace(source.settings, roles=roles or {})))
    st.switch_page(page(family))
