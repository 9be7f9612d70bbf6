"""Sentences and tables as HTML, for Jupyter and the report. A user's text stays text."""

from html import escape
from typing import Any

import pandas as pd

from ltacore.formatting import number


def paragraphs(*sentences: str) -> str:
    return "".join(f"<p>{escape(sentence)}</p>" for sentence in sentences if sentence)


def alert(text: str, doubtful: bool = False) -> str:
    """A tinted box, which reads on a light and on a dark page."""
    tint = "230, 159, 0" if doubtful else "37, 133, 207"
    return f'<p style="background: rgba({tint}, 0.14); padding: 0.8em 1em; border-radius: 8px">{escape(text)}</p>'


def table(frame: pd.DataFrame) -> str:
    def text(cell: object) -> object:
        return (
            ", ".join(map(str, cell)) if isinstance(cell, list) else number(cell) if isinstance(cell, float) else cell
        )

    return frame.astype(object).where(frame.notna(), "").map(text).to_html(index=False, border=0)


def in_cell(*parts: str) -> str:
    """Jupyter would take what stands between two dollar signs for a formula."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def in_words(value: Any) -> str:
    """A setting's value, for a cell of a table."""
    if isinstance(value, dict):
        return "; ".join(f"{name}: {in_words(entry)}" for name, entry in value.items())
    if isinstance(value, list | tuple | pd.DataFrame):
        return ", ".join(in_words(each) or "any" for each in value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else str(value)
