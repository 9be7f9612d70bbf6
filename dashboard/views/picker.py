"""Choosing an example, or uploading a table or a saved model."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from dashboard import memory
from dashboard.navigation import page
from dashboard.source import Source, current, upload_of, use
from dashboard.steering import steer
from dashboard.transfers import on_upload
from ltacore.reading.tables import SUFFIXES
from ltacore.studies.examples import EXAMPLES

_UPLOAD = "upload"


def pick_source(family: str) -> Source:
    source, upload = current(family), upload_of(family)
    titles = {_UPLOAD: upload.name} if upload else {}
    titles |= {key: example.title for key, example in EXAMPLES.items() if example.family == family}

    def choose(chosen: str) -> None:
        use(upload if upload and chosen == _UPLOAD else Source.of_example(chosen))

    shown = source.example_key or _UPLOAD
    draw = partial(st.selectbox, "Data", titles, list(titles).index(shown), titles.__getitem__)
    steer(f"{family}.choice.{upload and upload.identity}", shown, draw, choose)
    on_upload(
        "Or your own table or model",
        [*SUFFIXES, "json"],
        f"{family}.file",
        lambda name, content: use(Source(name, content, family=family)),
        help="CSV, Excel or Parquet of up to 200 MB, or a model file. The Data tab has templates.",
    )
    return source


def move_to_page(source: Source, family: str, roles: dict[str, Any] | None = None) -> None:
    """Open an upload on the page that suits it, and put this page back on its example."""
    del st.session_state[f"{source.family}.source"], st.session_state[f"{source.family}.upload"]
    memory.keep(source.family, afresh=True)
    use(replace(source, family=family, roles=roles or {}))
    st.switch_page(page(family))
