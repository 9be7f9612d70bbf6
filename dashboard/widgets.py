"""Small pieces that every page uses."""

import re
from typing import Any, Literal

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from ltacore.io.spreadsheet import csv_bytes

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
    st.plotly_chart(chart, key=key, config=config)


def show_table(table: pd.DataFrame, key: str, height: int | Literal["auto"] = "auto", **options: Any) -> None:
    """Show the start of a table, with a download of all of it that a spreadsheet opens safely."""
    st.dataframe(table.head(1000), hide_index=True, height=height, **options)
    st.download_button(
        "Download CSV" if len(table) <= 1000 else f"Download all {len(table):,} rows (1,000 are shown)",
        lambda: csv_bytes(table),
        f"{key}.csv",
        "text/csv",
        key=f"download_{key}",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )
