"""The charts of a calibrated mean."""

import html
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ltacore.charts.figure import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PINK,
    RED,
    Trace,
    band,
    bars,
    curve,
    diamonds,
    dots,
    faint,
    figure,
    line,
    named_rows,
    plain,
    short,
    whiskers_of,
)
from ltacore.measures.inclusion import SURE
from ltacore.measures.typical_row import TypicalRow

HEIGHT = 245
_MOST_BARS = 14
_LEAST_WEIGHT = 0.002
_MOST_NAMED_LEVELS = 12
_LEVEL_LETTERS = 24  # that fit side by side under a chart. Longer names are slanted
_PINNED = "Pinned at %{y:,.4~r}<extra></extra>"


def weights(table: pd.DataFrame, other: pd.Series | None = None) -> go.Figure:
    """`table` has each measure's `weight` and `influence`, the most influential first."""
    shown, rows = table.head(_MOST_BARS), np.arange(min(len(table), _MOST_BARS))

    def hover(what: str) -> dict[str, Any]:
        template = f"%{{hovertext}}: {what} %{{x:.1%}}<extra></extra>"
        return {"hovertext": list(map(plain, shown.index)), "hovertemplate": template}

    error = whiskers_of(shown, "weight", BLUE)
    traces = [
        bars(shown["weight"], rows, "", faint(BLUE, 0.5), orientation="h", error_x=error, **hover("weight")),
        *([] if other is None else [dots(other.reindex(shown.index), rows, "", ORANGE, **hover("weight"))]),
        diamonds(shown["influence"], rows, GREEN, **hover("influence")),
    ]
    note = f'<span style="color:{GREEN}">◆</span> Influence'
    note += f". The first {_MOST_BARS}" if len(table) > _MOST_BARS else ". Whiskers: 90%" * ("low" in table)
    x_axis = {"tickformat": ".0%", "rangemode": "tozero", "nticks": 4}
    return figure(traces, "Weights", x_axis, named_rows(shown.index, longest=22), HEIGHT, note, quick=True)


def curve_tables(model: Any, names: Sequence[Any], typical: bool = False) -> dict[Any, pd.DataFrame]:
    """The curves of those measures that the model has, with any weight. The others' are undetermined."""
    weights, view = model.weights_, TypicalRow(model) if typical else model
    return {name: view.curve(name) for name in names if weights.get(name, 0) >= _LEAST_WEIGHT}


def curves(
    model: Any,
    names: Sequence[Any],
    target: str,
    behind: Mapping[Any, pd.DataFrame],
    labels: Mapping[float, str],
    pins: Mapping[Any, Sequence[tuple[Any, float]]],
    height: int = HEIGHT,
    typical: bool = False,
) -> Iterator[go.Figure]:
    """One chart for each measure, all on the same vertical scale. `behind` holds another fit's curves, if any.

    With `typical`, a curve is the prediction for a row whose other measures are typical.
    """
    view = TypicalRow(model) if typical else model
    tables, gaps = curve_tables(model, names, typical), view.gap_values()
    weights, directions = model.weights_, model.directions_
    ways = _ways(model)
    drawn = [table["value"] for table in (*tables.values(), *behind.values())]
    values = np.concatenate([*drawn, gaps["value"][gaps.index.isin(list(tables))]]) if drawn else np.array([0.0, 1.0])
    floor, top = np.array([values.min(), values.max()]) + np.array([-1, 1]) * (0.08 * np.ptp(values) + 1e-9)
    y_axis: dict[str, Any] = {"title": short(html.unescape(target), 24), "range": [floor, top]}
    if labels:
        y_axis |= {"title": "", "tickvals": list(labels), "ticktext": [short(label, 20) for label in labels.values()]}
    for name in names:
        bins, note = model.distribution(name), "No weight, so no curve"
        edges, count = bins[["left", "right"]].to_numpy().ravel(), bins["count"].to_numpy().repeat(2)
        levels = bins["level"].tolist() if "level" in bins else []
        # The histogram is one outline, which stands on the chart's floor and reaches a third of the way up.
        heights = count / count.max() * (top - floor) / 3
        traces = [band(edges, np.full(len(edges), floor), floor + heights, "", GREY, 0.3)]
        joined = directions[name] != "category"
        traces += _marks(behind[name], levels, joined, behind=True) if name in behind else []
        if name in tables:
            note = f"Weight {weights[name]:.{int(weights[name] < 0.01)}%}, {ways[name]}"
            traces += _marks(tables[name], levels, joined)
            if not levels:
                knots = view.knots(name)
                traces.append(dots(knots["x"], knots["value"], size=4, hoverinfo="skip"))
            traces += [_gap(gaps.loc[[name]], edges)] if name in gaps.index else []
        if points := pins.get(name):
            places = [levels.index(x) if levels else x for x, _ in points]
            traces.append(diamonds(places, [value for _, value in points], RED, 10, hovertemplate=_PINNED))
        x_axis = _level_axis(name, levels) if levels else {"title": short(name, 32)}
        yield figure(traces, short(name, 28), x_axis, y_axis, height, note, quick=True)


def _ways(model: Any) -> pd.Series:
    """Each measure's direction or shape, or the doubt that a fit with intervals has about it."""
    ways = model.directions_
    if not model.has_intervals_:
        return ways
    chances = model.inclusion_
    is_unsure = ways.isin(["rising", "falling"]) & (chances["direction"] < SURE)
    return ways.mask(is_unsure, "direction unsure").mask(chances["matters"] < SURE, "may add nothing")


def _marks(table: pd.DataFrame, levels: list[str], joined: bool, behind: bool = False) -> list[Trace]:
    """A curve, or a dot at each level. Another fit may have read the column in the other way, and is then not drawn."""
    if pd.api.types.is_numeric_dtype(table["x"]):
        return [] if levels else curve(table, behind)
    table, colour = table[table["x"].isin(levels)], ORANGE if behind else BLUE
    places = pd.Index(levels).get_indexer(table["x"]) + 0.15 * behind
    marks = dots(places, table["value"], "", colour, 6, error_y=whiskers_of(table, "value", colour))
    marks |= {"hovertext": list(map(plain, table["x"])), "hovertemplate": "%{hovertext}: %{y:,.4~r}<extra></extra>"}
    return [*[line(places, table["value"], "", colour, width=1.2, hoverinfo="skip")] * joined, marks]


def _gap(row: pd.DataFrame, edges: np.ndarray) -> Trace:
    """What a missing value is worth, to the right of the measure's range."""
    mark = dots([edges[-1] + 0.25 * np.ptp(edges)], row["value"], "", PINK, 8, error_y=whiskers_of(row, "value", PINK))
    hover = f"A gap, as in {row['rows'].iloc[0]:,} rows: %{{y:,.4~r}}<extra></extra>"
    return mark | {
        "mode": "markers+text",
        "text": ["gap"],
        "textposition": "middle left",
        "cliponaxis": False,
        "hovertemplate": hover,
    }


def _level_axis(name: Any, levels: list[str]) -> dict[str, Any]:
    if len(levels) > _MOST_NAMED_LEVELS:
        return {"title": f"{len(levels):,} levels: point at one", "showticklabels": False}
    level = len(levels) * max(map(len, levels)) <= _LEVEL_LETTERS
    ticks = {"tickvals": list(range(len(levels))), "ticktext": [short(each, 14 if level else 11) for each in levels]}
    return ticks | ({"title": short(name, 32)} if level else {"tickangle": -40, "tickfont": {"size": 10}})


def generator(model: Any, target: str) -> go.Figure:
    table = model.generator_curve()
    traces = [line(table["x"].iloc[[0, -1]], [0, 1], "", GREY, "dot", 1.5), *curve(table)]
    note = "Dotted: arithmetic" if model.power_ is None else f"Power {model.power_:.2f}; dotted: arithmetic"
    return figure(traces, "Generator of the mean", f"Calibrated {target}", "g", HEIGHT, note, quick=True)
