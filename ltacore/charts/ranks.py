"""Who is best, and whose rank a change has moved."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ltacore.charts.figure import BLUE, GREY, ORANGE, dots, figure, line, named_rows, short, whiskers_of
from ltacore.formatting import percent

_HEIGHT = 420
_MOST_ROWS = 24


def ranks_chart(table: pd.DataFrame, noun: str, found: Sequence[Any] = (), longest: int = 20) -> go.Figure:
    """The leaders, and those `found`. `table` has `rank`, `low`, `high` and `chance_best`, best first."""
    shown = table[(np.arange(len(table)) < _MOST_ROWS - len(found)) | table.index.isin(found)].astype(float)
    hover = [f"Rank {row.rank:,.0f}, or {row.low:,.0f} to {row.high:,.0f}" for row in shown.itertuples()]
    error = whiskers_of(shown, "rank")
    trace = dots(shown["rank"], np.arange(len(shown)), error_x=error, hovertext=hover, hoverinfo="text")
    y_axis = named_rows(shown.index)
    chances = (f" ({percent(chance)})" * (chance >= 0.01) for chance in shown["chance_best"])
    y_axis["ticktext"] = [short(name, longest) + chance for name, chance in zip(shown.index, chances, strict=True)]
    x_axis = {"title": f"Rank of {len(table):,} {noun}, 90% interval", "tickformat": ",d"}
    x_axis |= {"dtick": 1} if shown["high"].max() < 10 else {}  # type: ignore[dict-item]
    return figure([trace], "Who is best", x_axis, y_axis, _HEIGHT, "In brackets: the chance of being best", quick=True)


def moves_chart(moves: pd.DataFrame, kept: str, count: int) -> go.Figure:
    """`moves` has the ranks `before` and `after`, the largest move first."""
    rows = np.arange(len(moves))
    gap = np.full(len(moves), np.nan)
    links = line(np.c_[moves["before"], moves["after"], gap].ravel(), np.c_[rows, rows, gap].ravel(), "", GREY, width=1)
    traces = [
        links | {"hoverinfo": "skip"},
        dots(moves["before"], rows, short(kept, 20), ORANGE, 8, hoverinfo="x"),
        dots(moves["after"], rows, "Now", BLUE, 8, hoverinfo="x"),
    ]
    x_axis = {"title": f"Rank among {count:,}, where 1 is best", "tickformat": ",d"}
    return figure(
        traces, "The ranks that move most", x_axis, named_rows(moves.index, longest=36), 120 + 18 * max(len(moves), 6)
    )
