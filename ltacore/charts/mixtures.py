"""Pairs of members, and proportions."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ltacore.bags.latent import LatentOWA
from ltacore.charts.figure import (
    BLUE,
    GREY,
    ORANGE,
    RED,
    bars,
    curve,
    diamonds,
    dots,
    faint,
    figure,
    named_rows,
    plain,
    whiskers_of,
    wrapped,
)
from ltacore.charts.pair_grid import pair_grid
from ltacore.charts.subject import Charts, Subject
from ltacore.evaluation.pair_claims import explained_shares
from ltacore.formatting import number, percent

_HEIGHT = 420
_MOST_MEMBERS, _MOST_PAIRS = 22, 16


def pair_charts(subject: Subject) -> Charts:
    model = subject.model
    if not (isinstance(model, LatentOWA) and model.settings_.get("synergy")):
        return {}
    table = subject.once("synergies", model, model.synergies)
    return {
        "pair-map": pair_map(table, subject.target, model.lower_is_better),
        "pairs": clearest_pairs(table, subject.target),
        "explained": explained(explained_shares(model)),
    }


def pair_map(synergies: pd.DataFrame, target: str, lower_is_better: bool) -> go.Figure:
    grid, reach = pair_grid(synergies, _MOST_MEMBERS), synergies["effect"].abs().max()
    below, above = (BLUE, RED) if lower_is_better else (RED, BLUE)
    hover = [
        [
            f"{plain(a)} + {plain(b)}: {number(effect, 3) if effect == effect else 'not seen'}"
            for b, effect in row.items()
        ]
        for a, row in grid.iterrows()
    ]
    trace = {
        "type": "heatmap",
        "z": grid.astype(object).where(grid.notna(), None).to_numpy().tolist(),
        "zmin": -reach,
        "zmax": reach,
        "colorscale": [[0, below], [0.5, faint(GREY, 0.12)], [1, above]],
        "colorbar": {"thickness": 10, "outlinewidth": 0, "title": {"text": target, "side": "right"}},
        "xgap": 1,
        "ygap": 1,
        "hovertext": hover,
        "hoverinfo": "text",
    }
    y_axis = named_rows(grid.index)
    x_axis = y_axis | {"range": y_axis["range"][::-1], "tickangle": -90}
    members = len({*synergies["first"], *synergies["second"]})
    note = "Blue beats its members' scores, orange not" + f". {len(grid)} of {members:,}" * (members > len(grid))
    return figure([trace], "Who complements whom", x_axis, y_axis, _HEIGHT, note)


def clearest_pairs(synergies: pd.DataFrame, target: str) -> go.Figure:
    shown = synergies.head(_MOST_PAIRS)
    clear = shown.get("clear", pd.Series(True, shown.index))
    traces = [
        dots(rows["effect"], rows.index, "", colour, 8, error_x=whiskers_of(rows, "effect", colour), hoverinfo="x")
        for colour, rows in ((BLUE, shown[clear]), (GREY, shown[~clear]))
    ]
    y_axis = named_rows((f"{a} + {b}" for a, b in zip(shown["first"], shown["second"], strict=True)), longest=29)
    x_axis = {"title": f"Change in {target}" + ", 90% interval" * ("low" in shown), "zeroline": True}
    if "clear" not in shown:
        return figure(traces, "The largest pairs", x_axis, y_axis, _HEIGHT, "This fit has no intervals", quick=True)
    note = "Blue: clear. Grey: may be chance, among so many"
    return figure(traces, "The clearest pairs", x_axis, y_axis, _HEIGHT, note, quick=True)


def explained(shares: pd.Series) -> go.Figure:
    words = list(map(percent, shares))
    trace = bars(shares, range(len(shares)), "", faint(BLUE, 0.5), orientation="h", text=words, hoverinfo="skip")
    x_axis = {"title": "Share of the outcome's variance", "tickformat": ".0%", "range": [0, 1]}
    note = "Each adds this to the parts above it"
    y_axis = named_rows(shares.index.str.capitalize())
    return figure([trace], "What explains the outcome", x_axis, y_axis, _HEIGHT, note, quick=True)


def share_chart(table: pd.DataFrame, member: Any, marked: tuple[float, float], target: str) -> go.Figure:
    traces = curve(table.rename(columns={"share": "x", "prediction": "value"}))
    traces.append(diamonds([marked[0]], [marked[1]], ORANGE, 11, hovertext="The best mixture", hoverinfo="text"))
    x_axis = {"title": f"Share of {wrapped(member, 30)}", "tickformat": ".0%"}
    return figure(traces, "As one share moves", x_axis, target, 360, "The others keep their ratios. Orange: the best")


def ternary(surface: pd.Series, best: Mapping[Any, float], target: str) -> go.Figure:
    """The prediction over the mixtures of three. The `best` mixture is marked if it holds no others."""
    shares = surface.index.to_frame(index=False)
    hover = [
        f"{', '.join(f'{wrapped(name, 20)} {share:.0%}' for name, share in row.items())}: {number(value)}"
        for row, value in zip(shares.to_dict("records"), surface, strict=True)
    ]
    colours = {"color": surface.tolist(), "colorscale": "Cividis", "size": 11.5, "symbol": "hexagon"}
    colours["colorbar"] = {"thickness": 10, "outlinewidth": 0, "title": {"text": target, "side": "right"}}
    traces = [_ternary_dots(shares.to_numpy(), colours, hover)]
    if set(best) <= set(shares):
        mark = {"color": ORANGE, "size": 12, "symbol": "diamond", "line": {"color": "black", "width": 1}}
        traces.append(_ternary_dots(np.array([[best.get(name, 0) for name in shares]]), mark, ["The best mixture"]))
    corners = {
        f"{corner}axis": {
            "title": {"text": wrapped(name, 20)},
            "showticklabels": False,
            "showgrid": False,
            "showline": False,
        }
        for corner, name in zip("abc", shares, strict=True)
    }
    layout: dict[str, Any] = {
        "ternary": corners | {"bgcolor": "rgba(0,0,0,0)"},
        "margin": {"l": 40, "r": 40, "t": 85, "b": 40},
    }
    hidden = {"visible": False}
    return figure(traces, "Mixtures of three", hidden, hidden, 360, "Each corner is one member alone", **layout)


def _ternary_dots(shares: np.ndarray, marker: dict[str, Any], hover: list[str]) -> dict[str, Any]:
    places = dict(zip("abc", shares.T.tolist(), strict=True))
    look = {"mode": "markers", "marker": marker, "showlegend": False, "cliponaxis": False}
    return {"type": "scatterternary", **places, **look, "hovertext": hover, "hoverinfo": "text"}
