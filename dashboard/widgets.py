"""Small pieces that every page uses."""

import mimetypes
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal
from uuid import uuid4

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from dashboard.glossary import TERMS, lesson_address
from dashboard.internals import Place, held_for_fetching, release_upload
from ltacore.charts.figure import dusted
from ltacore.errors import InputError
from ltacore.export.spreadsheet import csv_bytes

COMPILING = "Getting ready to compute intervals, which is needed only once. The sliders work meanwhile"
_PUNCTUATION = re.compile(r"([!-/:-@\[-`{-~])")
# Streamlit finds links, emoji and arrows after it has undone the escapes, so these need breaking apart.
_MAGIC = re.compile(r"(?<=:)(?=\S)|(?<=@)|(?<=www)(?=\.)|(?<=[-<>~])(?=[->=])", re.IGNORECASE)
_WORD_JOINER = "\u2060"


def as_text(text: str) -> str:
    """Markdown that shows `text` as typed. Whatever may hold a user's words passes through here."""
    return _PUNCTUATION.sub(r"\\\1", _MAGIC.sub(_WORD_JOINER, text))


def show_chart(chart: go.Figure, key: str) -> None:
    """Draw a chart. Its camera button saves it in the format that the visitor chose."""
    image = {"format": st.session_state.get("image_format", "png").lower(), "filename": key, "scale": 2}
    config = {"displaylogo": False, "toImageButtonOptions": image, "modeBarButtons": [["toImage", "resetScale2d"]]}
    config["showAxisDragHandles"] = False
    with _linked(chart):
        st.plotly_chart(chart, key=key, config=config)


@contextmanager
def _linked(chart: go.Figure) -> Iterator[None]:
    """Meanwhile its term leads to its lesson, which a report does not have. A copy would slow every slider."""
    layout = chart._layout  # the plain dict. Plotly's objects around it cost as much as a copy
    if not (term := layout.get("meta")):
        yield
        return
    subtitle, link = layout["title"]["subtitle"], lesson_address(TERMS[term][1])
    words = subtitle["text"]
    subtitle["text"] = words.replace(term, f'<a href="{link}" target="_blank">{term}</a>', 1)
    try:
        yield
    finally:
        subtitle["text"] = words


def on_upload(label: str, types: Sequence[str], name: str, take: Callable[[str, bytes], None], **options: Any) -> None:
    """An upload box that hands over the file and empties itself. Its own memory would not survive a page switch."""
    key = st.session_state.setdefault(f"upload.{name}", f"box.{uuid4().hex}")
    if file := st.file_uploader(label, types, key=key, **options):
        take(file.name, file.getvalue())
        del st.session_state[f"upload.{name}"]
        release_upload(file.file_id)
        st.rerun()


def download(label: str, name: str, make: Callable[[], bytes | str], **options: Any) -> None:
    """A file that is made only when its button is pressed."""

    def content() -> bytes:
        made = make()
        return made.encode() if isinstance(made, str) else made

    mime = mimetypes.guess_type(name)[0] or "application/octet-stream"
    held = held_for_fetching(content, mime, name)
    st.download_button(
        label, held, name, mime, f"download.{name}", on_click="ignore", icon=":material/download:", **options
    )


def show_table(
    table: pd.DataFrame, key: str, height: int | Literal["auto"] = "auto", first: Sequence[str] = ()
) -> None:
    """Show the start of a table, with a download of all of it that a spreadsheet opens safely."""
    leading = [name for name in first if name in table and (table[name] != "").any()]
    shown = dusted(table.head(1000)[[*leading, *table.columns.drop(leading)]])
    # Columns that come `first` are added to a user's own, whose headers stay as they are.
    columns: dict[str, Any] = {name: name.replace("_", " ") for name in map(str, shown) if "_" in name and not first}
    columns["method"] = {"width": "medium"}
    st.dataframe(shown, hide_index=True, height=height, placeholder="", column_config=columns)
    label = "Download CSV" if len(table) <= 1000 else f"Download all {len(table):,} rows (1,000 are shown)"
    download(label, f"{key}.csv", lambda: csv_bytes(table), type="tertiary")


def show_grid(charts: Mapping[str, go.Figure], per_row: int, leads: bool = False) -> None:
    """Charts by their keys, in rows. On a narrow screen they stack. A grid that `leads` holds the `first_chart`."""
    keys = list(charts)
    for first in range(0, len(keys), per_row):
        for column, key in zip(st.columns(per_row), keys[first : first + per_row], strict=False):
            with column:
                (first_chart if leads and key == keys[0] else show_chart)(charts[key], key)


def first_chart(chart: go.Figure, key: str) -> None:
    """The one that a phone shows before the sliders."""
    with st.container(key="first-chart"):
        show_chart(chart, key)


def show_rows(stage: Place, key: str, *rows: Sequence[go.Figure]) -> None:
    """The same for rows of any lengths, with keys made from each chart's place."""
    with stage:
        for i, row in enumerate(rows, start=1):
            show_grid({f"{key}-{i}-{j}": chart for j, chart in enumerate(row, start=1)}, len(row))


def switch(label: str, options: Iterable[str], key: str) -> str:
    """A bar of options, of which one is always chosen: at first, the first."""
    names = list(options)
    if st.session_state.get(key) not in names:
        st.session_state[key] = names[0]
    return st.segmented_control(label, names, key=key, required=True, label_visibility="collapsed") or names[0]


def show_warnings(sentences: Iterable[str]) -> None:
    for sentence in sentences:
        st.warning(as_text(sentence), icon=":material/warning:")


def show_error(error: InputError) -> None:
    st.error(as_text(error.plain), icon=":material/error:")
