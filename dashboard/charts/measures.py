"""The charts of a calibrated mean. `auto` is Auto's model, drawn faintly behind another one."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from dashboard.charts.figure import (
    GREY,
    ORANGE,
    bars,
    curve,
    dots,
    faint,
    figure,
    line,
    named_rows,
    plain,
    short,
    whiskers_of,
)

HEIGHT = 245
_MOST_BARS = 14


def weights(table: pd.DataFrame, auto: pd.Series | None = None) -> go.Figure:
    shown, rows = table.head(_MOST_BARS), np.arange(min(len(table), _MOST_BARS))
    hover = {"hovertext": list(map(plain, shown.index)), "hovertemplate": "%{hovertext}: %{x:.1%}<extra></extra>"}
    traces = [bars(shown["weight"], rows, orientation="h", error_x=whiskers_of(shown, "weight"), **hover)]
    if auto is not None:
        traces.append(dots(auto[shown.index], rows, "", ORANGE, **hover))
    note = (
        f"The {_MOST_BARS} heaviest"
        if len(table) > _MOST_BARS
        else "With 90% intervals"
        if "low" in table
        else "They add up to 100%"
    )
    return figure(
        traces,
        "Weights",
        {"tickformat": ".0%", "rangemode": "tozero"},
        named_rows(shown.index, longest=18),
        HEIGHT,
        note,
    )


def curves(model: Any, names: Sequence[Any], target: str, auto: Any = None) -> Iterator[go.Figure]:
    """One chart for each measure, all on the same vertical scale."""
    tables, weights, directions = {name: model.curve(name) for name in names}, model.weights_, model.directions_
    values = np.concatenate([table["value"] for table in tables.values()])
    margin = 0.08 * np.ptp(values) + 1e-9
    y_axis = {"title": target, "range": [values.min() - margin, values.max() + margin], "overlaying": "y2"}
    for name, table in tables.items():
        bins, knots = model.distribution(name), model.knots(name)
        widths = (bins["right"] - bins["left"]).tolist()
        traces = [
            bars(
                bins["left"], bins["count"], "", faint(GREY, 0.35), yaxis="y2", width=widths, offset=0, hoverinfo="skip"
            ),
            *(curve(auto.curve(name), behind=True) if auto else []),
            *curve(table),
            dots(knots["x"], knots["value"], size=4, hoverinfo="skip"),
        ]
        note = (
            f"Weight {weights[name]:.0%}, {directions[name]}"
            if weights[name] >= 0.005
            else "No weight, so the curve is undetermined"
        )
        histogram = {"visible": False, "range": [0, 3.5 * bins["count"].max()]}
        yield figure(traces, short(name, 28), short(name, 32), y_axis, HEIGHT, note, yaxis2=histogram)


def generator(model: Any, target: str) -> go.Figure:
    table = model.generator_curve()
    traces = [line(table["x"].iloc[[0, -1]], [0, 1], "", GREY, "dot", 1.5), *curve(table)]
    note = "Dotted: arithmetic" if model.power_ is None else f"Power {model.power_:.2f}; dotted: arithmetic"
    return figure(traces, "Generator of the mean", f"Calibrated {target}", "g", HEIGHT, note)
