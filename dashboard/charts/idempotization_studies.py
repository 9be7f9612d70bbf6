"""The idempotization paper's figures, drawn from our results on one data set."""

import pandas as pd
import plotly.graph_objects as go

from dashboard.charts.studies import COLOURS, HEIGHT, Rows, default_level, dot_plot, in_rows, legend_below, spread
from ltacore.charts.figure import BLUE, GREEN, GREY, ORANGE, PALETTE, PINK, RED, bars, figure, line
from ltacore.studies.findings import averaged
from ltacore.studies.idempotization_findings import beside_printed, fitted_weights

_TITLES = {"f": "F-measure (higher is better)", "sse": "Squared error (lower is better)"}


def basis(results: pd.DataFrame) -> Rows:
    def chart(degree: int, table: pd.DataFrame) -> go.Figure:
        bumps = [line(part["x"], part["value"], colour=PALETTE[(j - 1) % 6]) for j, part in table.groupby("function")]
        return figure(bumps, f"Degree p = {degree}", "x", "Basis function N", HEIGHT)

    return [[chart(degree, table) for degree, table in results.groupby("degree")]]


def curves(results: pd.DataFrame) -> Rows:
    shades = [GREY, GREEN, ORANGE, RED, PINK, BLUE]

    def chart(measure: str, table: pd.DataFrame) -> go.Figure:
        traces = [
            line(part["x"], part["value"], name.replace("Degree", "p ="), colour, width=4 if colour == BLUE else 1.8)
            for (name, part), colour in zip(table.groupby("method", sort=False), shades, strict=True)
        ]
        return figure(traces, f"φ of {measure}", measure, "Calibrated value", HEIGHT, **legend_below())

    charts = [chart(measure, table) for measure, table in results.groupby("measure", sort=False)]
    return in_rows(charts, 3 if len(charts) > 4 else 4)


def penalty(results: pd.DataFrame) -> Rows:
    table = averaged(results, ["method", "lambda_w"], list(_TITLES))
    paper = table.dropna(subset="lambda_w")
    names = {"Paper (a)": "Degree 3, 1 inner knot", "Paper (b)": "Degree 1, 4 inner knots"}

    def chart(kind: str) -> go.Figure:
        traces = [
            line(part["lambda_w"], part[kind], names[name], COLOURS[name], mode="lines+markers")
            for name, part in paper.groupby("method")
        ]
        traces.append(default_level(table, kind, paper["lambda_w"].unique()))
        axis = {"title": "Penalty on the weights (steps are uneven)", "type": "category"}
        return figure(traces, _TITLES[kind], axis, "Mean on the test rows", HEIGHT)

    return [[chart(kind) for kind in _TITLES]]


def grid(results: pd.DataFrame) -> Rows:
    def chart(kind: str, digits: int) -> go.Figure:
        cells = results.pivot_table(kind, "degree", "knots")
        heat = {"type": "heatmap", "x": list(cells.columns), "y": list(cells.index), "z": cells.to_numpy().tolist()}
        heat |= {"colorscale": [[0, "#fff6e0"], [1, ORANGE]], "reversescale": kind == "sse"}
        heat["colorbar"] = {"title": {"text": "Darker is better", "side": "right"}, "thickness": 12}
        heat |= {"texttemplate": f"%{{z:.{digits}f}}", "textfont": {"color": "#222"}, "xgap": 2, "ygap": 2}
        default = results.loc[results["method"] == "Default", kind].mean()
        x, y = ({"title": title, "dtick": 1, "showgrid": False} for title in ("Inner knots", "Degree p"))
        return figure([heat], f"{_TITLES[kind]}. Default: {default:.{digits}f}", x, y, HEIGHT)

    return [[chart("f", 3), chart("sse", 1)]]


def methods(results: pd.DataFrame) -> Rows:
    """Our figures beside the printed ones. The data differ, so each squared error is a share of its table's lowest."""
    table = beside_printed(results).set_index("method")

    default = table.index == "Default"

    def columns(kind: str) -> pd.DataFrame:
        ours = {"Our run": table[kind].mask(default), "Default": table[kind].where(default)}
        return table.filter([f"{kind} printed"]).rename(columns=lambda _: "Printed").assign(**ours)

    f = dot_plot(columns("f"), _TITLES["f"], "F on the test rows" + ", ± 1 sd over the splits" * ("f sd" in table))
    for trace in f.data[-2:]:
        trace.update(error_x=spread(table, "f", COLOURS[trace.name]))
    errors = columns("sse").dropna(how="all")
    lowest = errors.min()
    shares = errors / lowest.mask(lowest.index == "Default", lowest["Our run"])
    errors_chart = dot_plot(shares, _TITLES["sse"], "Relative to the lowest, the default aside", rule=1)
    return [[f, errors_chart], [_weights(method, part) for method, part in fitted_weights(results).items()]]


def _weights(method: str, table: pd.DataFrame) -> go.Figure:
    name = "Default" if method == "Default" else "Our run"
    traces = [bars(table["weight"], table.index, name, COLOURS[name], error_x=spread(table, "weight", GREY))]
    if "weight printed" in table:
        traces.insert(0, bars(table["weight printed"], table.index, "Printed, for other data", COLOURS["Printed"]))
    x = {"title": "Fitted weight" + ", ± 1 sd over the splits" * ("weight sd" in table), "rangemode": "tozero"}
    return figure([trace | {"orientation": "h"} for trace in traces], method, x, {"autorange": "reversed"}, 280)
