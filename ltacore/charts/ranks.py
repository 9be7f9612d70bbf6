"""Who is best, and whose rank a change has moved."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ltacore.charts.figure import (
    BLUE,
    GREY,
    ORANGE,
    bars,
    dots,
    figure,
    line,
    named_rows,
    whiskers_of,
    without_dust,
    wrapped,
)
from ltacore.formatting import number, percent

_HEIGHT = 420
_MOST_ROWS = 24


def ranks_chart(
    table: pd.DataFrame,
    noun: str,
    found: Sequence[Any] = (),
    longest: int = 20,
    most: int = _MOST_ROWS,
    height: int = _HEIGHT,
) -> go.Figure:
    """The leaders, and those `found`. `table` has `rank`, `low`, `high` and `chance_best`, best first."""
    shown = table[(np.arange(len(table)) < most - len(found)) | table.index.isin(found)].astype(float)
    trace, x_axis = _ranges(shown, f"Rank of {len(table):,} {noun}, 90% interval")
    chances = (f" ({percent(chance)})" * (chance >= 0.01) for chance in shown["chance_best"])
    y_axis = named_rows(shown.index)
    y_axis["ticktext"] = [wrapped(name, longest) + chance for name, chance in zip(shown.index, chances, strict=True)]
    return figure([trace], "Who is best", x_axis, y_axis, height, "In brackets: the chance of being best", quick=True)


def firmness_chart(table: pd.DataFrame, amount: float) -> go.Figure:
    shown = table.head(_MOST_ROWS).astype(float).rename(columns={"best": "low", "worst": "high"})
    trace, x_axis = _ranges(shown, f"Rank of {len(table):,} rows, as the weights vary by ±{amount:.0%}")
    return figure([trace], "How firm the ranks are", x_axis, named_rows(shown.index, longest=32), _HEIGHT, quick=True)


def _ranges(shown: pd.DataFrame, title: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """Each `rank` between its `low` and `high`, and their axis."""
    hover = [f"Rank {row.rank:,.0f}, from {row.low:,.0f} to {row.high:,.0f}" for row in shown.itertuples()]
    trace = dots(
        shown["rank"], range(len(shown)), error_x=whiskers_of(shown, "rank"), hovertext=hover, hoverinfo="text"
    )
    return trace, {"title": title, "tickformat": ",d", "dtick": 1 if shown["high"].max() < 10 else None}


def what_if_chart(table: pd.DataFrame) -> go.Figure:
    """The leaders under the other weights, and any that led before."""
    shown = table[(np.arange(len(table)) < 14) | ((table["before"] <= 3) & (table["rank"] > 14)).fillna(False)].head(17)
    moves = shown.rename(columns={"rank": "after"}).astype(float)
    return moves_chart(moves, "The fit's weights", len(table), "The ranking under these weights")


def lead_chart(table: pd.DataFrame, first: Any, second: Any, target: str, lower_is_better: bool) -> go.Figure:
    """`table` is a model's `difference`."""
    parts = table["part"].sort_values(key=abs, ascending=False).head(_MOST_ROWS)
    parts = pd.Series(without_dust(parts), parts.index).sort_values(ascending=lower_is_better)
    traces, rows, reach = [], np.arange(len(parts)), 1.35 * parts.abs().max() + 1e-9
    for name, colour, own in (
        (first, BLUE, (parts >= 0) != lower_is_better),
        (second, ORANGE, (parts < 0) != lower_is_better),
    ):
        words = [number(part, 3, signed=True) for part in parts[own]]
        trace = bars(parts[own], rows[own], f"For {wrapped(name, 24)}", colour, orientation="h", hoverinfo="skip")
        traces.append(trace | {"text": words, "textposition": "outside", "cliponaxis": False, "width": 0.7})
    x_axis = {"title": f"Difference in {target}", "range": [-reach, reach]}
    height = max(280, 130 + 24 * len(parts))
    chart = figure(traces, "Where the difference comes from", x_axis, named_rows(parts.index, longest=28), height)
    return chart.update_layout(barmode="overlay")


def lead_table(table: pd.DataFrame) -> pd.DataFrame:
    """With the values as text, since numbers and words share their columns."""
    values = table[["first", "second"]].map(lambda cell: cell if isinstance(cell, str) else number(cell, 7) or "a gap")
    return values.set_axis(["A", "B"], axis=1).assign(part=table["part"]).rename_axis("column")


def moves_chart(moves: pd.DataFrame, kept: str, count: int, title: str = "The ranks that move most") -> go.Figure:
    """`moves` has the ranks `before` and `after`, the largest move first."""
    rows = np.arange(len(moves))
    gap = np.full(len(moves), np.nan)
    links = line(np.c_[moves["before"], moves["after"], gap].ravel(), np.c_[rows, rows, gap].ravel(), "", GREY, width=1)
    traces = [
        links | {"hoverinfo": "skip"},
        dots(moves["before"], rows, wrapped(kept, 20), ORANGE, 8, hoverinfo="x"),
        dots(moves["after"], rows, "Now", BLUE, 8, hoverinfo="x"),
    ]
    x_axis = {"title": f"Rank among {count:,}, where 1 is best", "tickformat": ",d"}
    return figure(traces, title, x_axis, named_rows(moves.index, longest=36), 120 + 18 * max(len(moves), 6))
