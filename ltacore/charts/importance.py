"""The importances of criteria, or of roles."""

import pandas as pd
import plotly.graph_objects as go

from ltacore.charts.figure import BLUE, ORANGE, bars, dots, faint, figure, guide, named_rows, whiskers_of


def importance_chart(
    table: pd.DataFrame, other: pd.Series | None, title: str, axis: str, term: str, height: int = 300
) -> go.Figure:
    """In the order of the `other` fit, so that the bars keep their places while a slider moves."""
    if other is not None:
        other = other.reindex(table.index).sort_values(ascending=False, kind="stable")
        table = table.loc[other.index]
    rows, even = range(len(table)), 1 / len(table)
    error = whiskers_of(table, "importance", BLUE)
    traces = [
        bars(table["importance"], rows, "", faint(BLUE, 0.5), orientation="h", error_x=error, hoverinfo="x"),
        guide([even, even], [-0.5, len(table) - 0.5]),
        *([] if other is None else [dots(other, rows, "", ORANGE, hoverinfo="x")]),
    ]
    x_axis = {"title": axis, "tickformat": ".0%", "hoverformat": ".1%", "rangemode": "tozero"}
    y_axis, height = named_rows(table.index), max(height, 100 + 14 * len(table))
    return figure(traces, title, x_axis, y_axis, height, "Dotted: all equal", quick=True, term=term)
