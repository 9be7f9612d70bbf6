"""The building blocks of the studies' charts. A method has one colour on all of them."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ltacore.charts.figure import BLUE, GREEN, GREY, ORANGE, PINK, SKY, Trace, dots, figure, line, whiskers

Rows = list[list[go.Figure]]

HEIGHT = 370
COLOURS = {"NLM": GREY, "Paper": ORANGE, "Default": BLUE, "Printed": PINK, "Our run": ORANGE}
COLOURS |= {"Best members": GREEN, "Best member": SKY, "Best seen": PINK, "No pairs": SKY}
COLOURS |= {"Paper (a)": ORANGE, "Paper (b)": GREEN}


def spread(table: pd.DataFrame, column: str, colour: str) -> dict[str, Any]:
    """Whiskers of one standard deviation. A single trial has none."""
    if (deviation := table.get(f"{column} sd")) is None:
        return {"visible": False}
    return whiskers(table[column], table[column] - deviation, table[column] + deviation, colour)


def default_level(table: pd.DataFrame, column: str, x: Any) -> Trace:
    """The default has no setting to vary, so it is a level line."""
    level = table.loc[table["method"] == "Default", column].item()
    return line(x, np.full(len(x), level), "Default", BLUE, "dash")


def legend_below() -> dict[str, Any]:
    """Layout for a legend too long to stand under the title."""
    legend = {"orientation": "h", "x": 0, "xref": "container", "y": 0, "yref": "container", "yanchor": "bottom"}
    return {"legend": legend, "margin": {"l": 8, "r": 12, "b": 8, "t": 34}}


def dot_plot(table: pd.DataFrame, title: str, x: str, rule: float | None = None) -> go.Figure:
    """One line for each row, and one series for each column. What a paper prints is a hollow diamond."""
    traces = []
    for name, values in table.items():
        colour = COLOURS[name.removesuffix(", printed")]
        hollow = {"marker": {"color": colour, "size": 10, "symbol": "diamond-open", "line": {"width": 2}}}
        traces.append(dots(values, table.index, name, colour, 10) | (hollow if "printed" in name.lower() else {}))
    names = {"autorange": "reversed", "showgrid": True, "dtick": 1, "type": "category"}
    mark = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "x0": rule, "x1": rule, "line": {"color": GREY}}
    height = max(HEIGHT, 130 + 19 * len(table))
    return figure(traces, title, x, names, height, shapes=[] if rule is None else [mark], **legend_below())


def in_rows(charts: list[go.Figure], width: int) -> Rows:
    return [charts[start : start + width] for start in range(0, len(charts), width)]
