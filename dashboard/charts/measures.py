"""The charts of a calibrated mean."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from dashboard.charts.figure import (
    BLUE,
    GREY,
    ORANGE,
    band,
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
_LEAST_WEIGHT = 0.002


def weights(table: pd.DataFrame, auto: pd.Series | None = None) -> go.Figure:
    shown, rows = table.head(_MOST_BARS), np.arange(min(len(table), _MOST_BARS))
    hover: dict[str, Any] = {
        "hovertext": list(map(plain, shown.index)),
        "hovertemplate": "%{hovertext}: %{x:.1%}<extra></extra>",
    }
    traces = [
        bars(
            shown["weight"],
            rows,
            "",
            faint(BLUE, 0.5),
            orientation="h",
            error_x=whiskers_of(shown, "weight", BLUE),
            **hover,
        )
    ]
    if auto is not None:
        traces.append(dots(auto[shown.index], rows, "", ORANGE, **hover))
    note = "With 90% intervals" if "low" in table else "They add up to 100%"
    note = f"The {_MOST_BARS} heaviest" if len(table) > _MOST_BARS else note
    x_axis = {"tickformat": ".0%", "rangemode": "tozero", "nticks": 4}
    return figure(traces, "Weights", x_axis, named_rows(shown.index, longest=22), HEIGHT, note, quick=True)


def curve_tables(model: Any, names: Sequence[Any]) -> dict[Any, pd.DataFrame]:
    """The curves of those measures that have any weight. The others' are undetermined."""
    weights = model.weights_
    return {name: model.curve(name) for name in names if weights[name] >= min(_LEAST_WEIGHT, weights[names].max())}


def curves(
    model: Any, names: Sequence[Any], target: str, behind: Mapping[Any, pd.DataFrame], labels: Mapping[float, str]
) -> Iterator[go.Figure]:
    """One chart for each measure, all on the same vertical scale. `behind` holds Auto's curves, if any."""
    tables, weights, directions = curve_tables(model, names), model.weights_, model.directions_
    values = np.concatenate([table["value"] for table in tables.values()])
    floor, top = np.array([values.min(), values.max()]) + np.array([-1, 1]) * (0.08 * np.ptp(values) + 1e-9)
    y_axis: dict[str, Any] = {"title": target, "range": [floor, top]}
    if labels:
        y_axis |= {"title": "", "tickvals": list(labels), "ticktext": [short(label, 20) for label in labels.values()]}
    for name in names:
        bins, note = model.distribution(name), "No weight, so no curve"
        edges, count = bins[["left", "right"]].to_numpy().ravel(), bins["count"].to_numpy().repeat(2)
        # The histogram is one outline, which stands on the chart's floor and reaches a third of the way up.
        heights = count / count.max() * (top - floor) / 3
        traces = [band(edges, np.full(len(edges), floor), floor + heights, "", GREY, 0.3)]
        traces += curve(behind[name], behind=True) if name in behind else []
        if name in tables:
            knots, note = model.knots(name), f"Weight {weights[name]:.{int(weights[name] < 0.01)}%}, {directions[name]}"
            traces += [*curve(tables[name]), dots(knots["x"], knots["value"], size=4, hoverinfo="skip")]
        yield figure(traces, short(name, 28), short(name, 32), y_axis, HEIGHT, note, quick=True)


def generator(model: Any, target: str) -> go.Figure:
    table = model.generator_curve()
    traces = [line(table["x"].iloc[[0, -1]], [0, 1], "", GREY, "dot", 1.5), *curve(table)]
    note = "Dotted: arithmetic" if model.power_ is None else f"Power {model.power_:.2f}; dotted: arithmetic"
    return figure(traces, "Generator of the mean", f"Calibrated {target}", "g", HEIGHT, note, quick=True)
