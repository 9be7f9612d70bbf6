"""The OWA paper's figures, drawn from our results."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from dashboard.charts.studies import COLOURS, HEIGHT, Rows, default_level, dot_plot, in_rows, spread
from ltacore.charts.figure import GREEN, GREY, ORANGE, PINK, SKY, Trace, band, bars, faint, figure, line
from ltacore.studies import owa_findings as findings
from ltacore.studies.ensembles import load_table
from ltacore.studies.findings import averaged
from ltacore.studies.owa_trials import KNOTS, NOISES

_TITLES = {"outcomes": "Outcomes of new bags", "scores": "Members' scores", "weights": "OWA weights"}
_ERROR = {"title": "Mean absolute error", "rangemode": "tozero"}
_RANK = {"title": "Rank, lowest score first", "tickvals": [1, 10, 20]}


def structure(bag: pd.DataFrame) -> Rows:
    """A diagram in four columns: the members, their scores, the weight of each rank, and the outcome."""
    middle, boxes, links = (len(bag) + 1) / 2, [], []

    def box(column: int, row: float, text: str, colour: str) -> dict[str, object]:
        look = {"showarrow": False, "font": {"size": 15, "color": "#111"}, "borderpad": 7, "bgcolor": colour}
        return {"x": column, "y": row, "text": text} | look

    for row, (member, score, rank, weight, _) in enumerate(bag.itertuples(index=False), start=1):
        boxes += [box(0, row, member, SKY), box(1, row, f"{score:.2f}", ORANGE)]
        boxes += [box(2, rank, f"{weight:.1f} × {score:.2f}", ORANGE)]
        links += [line(range(4), [row, row, rank, middle], colour=GREY, width=1.5, hoverinfo="skip")]
    boxes += [box(3, middle, f"Sum: {bag['contribution'].sum():.3f}", SKY)]
    stages = ["Members", "Scores", "Weights<br>by rank", "Outcome"]
    x = {"tickvals": [0, 1, 2, 3], "ticktext": stages, "range": [-0.4, 3.5], "showgrid": False}
    y = {"visible": False, "range": [len(bag) + 0.5, 0.5]}
    note = "Blue is observed, and orange is learned"
    return [[figure(links, "From a bag to its outcome", x, y, HEIGHT, note, annotations=boxes)]]


def noise(results: pd.DataFrame) -> Rows:
    table = averaged(results, ["method", "sigma"], findings.ERRORS)

    def chart(kind: str) -> go.Figure:
        traces = [
            line(part["sigma"], part[kind], name, COLOURS[name], mode="lines+markers")
            | {"error_y": spread(part, kind, COLOURS[name])}
            for name, part in table.groupby("method", sort=False)
        ]
        return figure(
            traces,
            _TITLES[kind],
            {"title": "Noise σ", "tickvals": NOISES},
            _ERROR | {"title": "Mean absolute error" + " ± 1 sd over the seeds" * (f"{kind} sd" in table)},
            HEIGHT,
        )

    return [[chart(kind) for kind in _TITLES]]


def order(results: pd.DataFrame) -> Rows:
    table = averaged(results, ["method", "order", "knots"], findings.ERRORS)

    def chart(kind: str) -> go.Figure:
        traces = [
            line(part["knots"], part[kind], f"k = {k:.0f}", colour, mode="lines+markers")
            for (k, part), colour in zip(table.groupby("order"), (GREEN, ORANGE, PINK), strict=True)
        ]
        knots = {"title": "Knots m", "tickvals": KNOTS}
        return figure([*traces, default_level(table, kind, KNOTS)], _TITLES[kind], knots, _ERROR, HEIGHT)

    return [[chart(kind) for kind in _TITLES]]


def ensembles(results: pd.DataFrame) -> Rows:
    ratios = findings.error_ratios(results).rename(columns={"Printed": "Paper, printed"})
    tau = findings.ensemble_means(results)["tau"][["NLM, printed", "Paper, printed", *findings.MODELS]]
    return [
        [
            dot_plot(ratios, "Error on new ensembles", "Mean absolute error as a share of the NLM's", rule=1),
            dot_plot(tau, "Ranking of new ensembles", "Kendall's τ (higher is better)"),
        ]
    ]


def _profiles(table: pd.DataFrame, named: bool) -> list[Trace]:
    traces = []
    for name, part in table.groupby("method", sort=False):
        weight, deviation = part["weight"], part.get("weight sd", 0.0)
        traces.append(band(part["rank"], (weight - deviation).clip(0), weight + deviation, colour=COLOURS[name]))
        traces.append(line(part["rank"], weight, name, COLOURS[name], width=2, showlegend=named))
    return traces


def weights(results: pd.DataFrame) -> Rows:
    table = findings.weight_profiles(results)
    overall = averaged(table, ["method", "rank"], ["weight"])
    sets = table.groupby("data", sort=False)
    title = f"The mean of {len(sets)} data sets, ± 1 sd between them"
    first = figure(_profiles(overall, True), title, _RANK, "Weight at n = 20", 230)
    rank = _RANK | {"title": ""}
    return [[first], *in_rows([figure(_profiles(part, False), name, rank, "", 180) for name, part in sets], 6)]


def members(results: pd.DataFrame) -> Rows:
    """The paper's two sets, then the others. The 61 members are spread over the 20 ranks."""
    tables = dict(iter(findings.weight_profiles(results).groupby("data", sort=False)))

    def chart(name: str, large: bool) -> go.Figure:
        accuracy = np.sort(load_table(name, "members")["accuracy"])
        places = 0.5 + 20 * (np.arange(len(accuracy)) + 0.5) / len(accuracy)
        truth = bars(places, accuracy, "Members' true accuracy, sorted", faint(GREY, 0.3), showlegend=large)
        curves = [trace | {"yaxis": "y2"} for trace in _profiles(tables[name], large)]
        left = {"title": "Accuracy" * large, "range": [0, 1], "side": "right", "showgrid": False}
        right = {"title": {"text": "Weight at n = 20" * large}, "overlaying": "y", "side": "left", "automargin": True}
        rank = _RANK if large else _RANK | {"title": ""}
        right |= {"rangemode": "tozero", "tickmode": "auto"}
        return figure([truth, *curves], name, rank, left, HEIGHT if large else 200, yaxis2=right)

    own = ["pendigits", "zoo"]
    return [
        [chart(name, True) for name in own],
        *in_rows([chart(name, False) for name in tables if name not in own], 5),
    ]


def pruning(results: pd.DataFrame) -> Rows:
    gains, axis = findings.pruning_gains(results), "Points of accuracy above all 61 members"
    labels = {"orientation": "h", "texttemplate": "%{x:+.1f}", "textposition": "auto"}
    overall = bars(gains.mean(), gains.columns, colour=[COLOURS[name] for name in gains], **labels)
    each = dot_plot(gains[["Best seen", "Best members", *findings.MODELS]], "Each data set", axis, rule=0)
    return [
        [
            figure(
                [overall],
                f"Mean of {len(gains)} data sets, on rows that played no part in the choice",
                axis,
                {"autorange": "reversed"},
                each.layout.height,
            ),
            each,
        ]
    ]
