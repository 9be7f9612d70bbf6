"""The charts that check a model on held-out rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ltacore.charts.figure import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    band,
    bars,
    dots,
    faint,
    figure,
    guide,
    line,
    named_rows,
    plain,
    whiskers,
    whiskers_of,
    wrapped,
)
from ltacore.charts.subject import Charts, Subject
from ltacore.evaluation.answer_checks import RIGHT
from ltacore.evaluation.baselines import MODEL
from ltacore.evaluation.compare import LOG_LOSS, Comparison
from ltacore.evaluation.price import Price

_MOST_POINTS = 1500
_MOST_METHODS = 12
_GAINS = ("F", RIGHT)


def comparison_charts(subject: Subject | None, comparison: Comparison) -> Charts:
    """Without a fitted model, the outcome and its two values have no names."""
    held_out, target = comparison.held_out, subject.target if subject else "outcome"
    rivals = baselines(comparison.summary(), comparison.metric, target)
    if RIGHT in comparison.scores:
        return {"baselines": rivals, "right": baselines(comparison.summary(), RIGHT, target)}
    reliable = reliability(comparison.reliability(), target, is_chance=bool(subject and subject.event))
    if comparison.metric == LOG_LOSS:  # two values would make two stripes of any cloud of points
        separation = by_outcome(held_out, subject.model.labels if subject else ["low", "high"], target)
        return {"reliability": reliable, "baselines": rivals, "separation": separation}
    return {
        "held-out": predicted_against_observed(held_out, comparison.peer, target),
        "baselines": rivals,
        "residuals": residuals(held_out, target),
        "reliability": reliable,
    }


def _sample(held_out: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    if len(held_out) <= _MOST_POINTS:
        return held_out, f"{len(held_out):,} held-out rows"
    note = f"A random {_MOST_POINTS:,} of {len(held_out):,} held-out rows"
    return held_out.sample(_MOST_POINTS, random_state=0), note


def _diagonal(values: pd.Series) -> dict[str, Any]:
    return guide([values.min(), values.max()], [values.min(), values.max()])


def _in_units(metric: str, target: str) -> str:
    return "Log-loss" if metric == LOG_LOSS else f"{metric} in {target}"


def by_outcome(held_out: pd.DataFrame, classes: Sequence[Any], target: str) -> go.Figure:
    """For yes or no, a histogram of the predictions for each. Matches may have draws between the two."""
    colours = (ORANGE, BLUE) if len(classes) == 2 else (ORANGE, GREY, BLUE)
    # The held-out matches may happen to have no draw.
    shown = slice(None, None, 1 if held_out["observed"].nunique() == len(classes) else len(classes) - 1)
    edges = np.histogram_bin_edges(held_out[MODEL], 20)
    traces = [
        bars(
            (edges[1:] + edges[:-1]) / 2,
            np.histogram(rows[MODEL], edges)[0],
            f"Observed: {wrapped(name, 20)}",
            faint(colour, 0.6),
        )
        for (_, rows), name, colour in zip(held_out.groupby("observed"), classes[shown], colours[shown], strict=False)
    ]
    note = "Held-out rows. The less they overlap, the better"
    return figure(
        traces, "Predictions by outcome", f"Predicted {target}", "Rows", 340, note, barmode="overlay", bargap=0
    )


def predicted_against_observed(held_out: pd.DataFrame, peer: str, target: str) -> go.Figure:
    rows, note = _sample(held_out)
    traces = [
        dots(rows["observed"], rows[peer], peer, faint(ORANGE, 0.5), 5),
        dots(rows["observed"], rows[MODEL], MODEL, faint(BLUE, 0.65), 5),
        _diagonal(rows["observed"]),
    ]
    return figure(traces, "Predicted against observed", f"Observed {target}", f"Predicted {target}", 340, note)


def baselines(summary: pd.DataFrame, metric: str, target: str) -> go.Figure:
    ranked = summary.dropna(subset=metric).sort_values(metric, ascending=metric not in _GAINS)
    shown = ranked[(np.arange(len(ranked)) < _MOST_METHODS) | (ranked.index == MODEL)]
    value, spread = shown[metric], shown[f"{metric} sd"].fillna(0.0)
    trace = dots(value, np.arange(len(shown)), error_x=whiskers(value, value - spread, value + spread), hoverinfo="x")
    trace["marker"] = {"size": 11, "color": [BLUE if name == MODEL else GREY for name in shown.index]}
    title = (
        f"{metric.capitalize()}, higher is better"
        if metric in _GAINS
        else f"{_in_units(metric, target)}, lower is better"
    )
    note = "Mean and spread over the held-out parts" + (
        f"; the best {_MOST_METHODS}" if len(shown) < len(ranked) else ""
    )
    return figure([trace], "Against the baselines", title, named_rows(shown.index, longest=28), 340, note)


def residuals(held_out: pd.DataFrame, target: str) -> go.Figure:
    rows, note = _sample(held_out)
    traces = [
        dots(rows[MODEL], rows["observed"] - rows[MODEL], "", faint(BLUE, 0.55), 5),
        guide([rows[MODEL].min(), rows[MODEL].max()], [0, 0]),
    ]
    return figure(
        traces,
        "Residuals",
        f"Predicted {target}",
        "Observed − predicted",
        note=f"{note}. A pattern is something missed",
    )


def reliability(bins: pd.DataFrame, target: str, is_chance: bool = False) -> go.Figure:
    traces = [
        _diagonal(bins["predicted"]),
        dots(bins["predicted"], bins["observed"], size=9, error_y=whiskers_of(bins, "observed")),
    ]
    note = "Rows binned by prediction, with 90% intervals. On the line is right"
    if is_chance:
        share = {"tickformat": ".0%"}
        x_axis, y_axis = share | {"title": f"Predicted {target}"}, share | {"title": "How often it happened"}
        return figure(traces, "Reliability", x_axis, y_axis, 340, note)
    return figure(traces, "Reliability", f"Mean predicted {target}", f"Mean observed {target}", note=note)


def validation(errors: pd.DataFrame, metric: str, label: str, present: float, target: str) -> go.Figure:
    """The slider's values stand evenly spaced, as they do on the slider."""
    places, error, spread = np.arange(len(errors)), errors[metric], errors[f"{metric} sd"].fillna(0.0)
    traces = [
        band(places, error - spread, error + spread),
        line(places, error, mode="lines+markers", hoverinfo="y"),
        dots([errors.index.get_loc(present)], [error[present]], "", ORANGE, 13, hoverinfo="y"),
    ]
    x_axis = {"tickvals": places.tolist(), "ticktext": [f"{value:g}" for value in errors.index]}
    return figure(traces, label, x_axis, _in_units(metric, target), 230, "Orange: the present value. Shaded: ± sd")


def price_chart(price: Price, kept: str) -> go.Figure:
    error = whiskers([price.change], [price.low], [price.high], BLUE)
    traces = [
        line([0, 0], [-0.6, 0.6], "", ORANGE, "dot", 1.5, hoverinfo="skip"),
        dots([price.change], [0], size=11, error_x=error, hoverinfo="x"),
    ]
    reach = 1.15 * max(-price.low, price.high, 0.01)
    x_axis = {"title": f"Change in {price.metric}: left is better", "tickformat": "+.1~%", "range": [-reach, reach]}
    note = f"With its 90% interval. Dotted: {plain(kept)}"
    return figure(traces, "The price of the change", x_axis, named_rows(["Now"]), 170, note)


def thresholds(table: pd.DataFrame, chosen: float, target: str) -> go.Figure:
    rows = table.iloc[
        np.unique(np.r_[np.linspace(0, len(table) - 1, 300), len(table) - np.geomspace(1, len(table), 200)].astype(int))
    ]
    colours = {"Precision": ORANGE, "Recall": GREEN, "F": BLUE}
    traces = [line(rows["threshold"], rows[name.lower()], name, colour) for name, colour in colours.items()]
    traces.append(guide([chosen, chosen], [0, 1]))
    return figure(
        traces,
        "By threshold",
        f"Threshold on predicted {target}",
        {"range": [0, 1.02]},
        340,
        "Held-out rows; dotted: the chosen threshold",
    )


def confusion(counts: pd.DataFrame) -> go.Figure:
    shares = counts.div(counts.sum(axis=1).clip(lower=1), axis=0)
    trace = {"type": "heatmap", "z": shares.to_numpy().tolist(), "x": list(counts.columns), "y": list(counts.index)}
    trace |= {
        "text": counts.map("{:,}".format).to_numpy().tolist(),
        "texttemplate": "%{text}",
        "textfont": {"size": 20, "color": "#111"},
    }
    trace |= {
        "colorscale": [[0, "#eef4fa"], [1, "#6fb1e6"]],
        "zmin": 0,
        "zmax": 1,
        "showscale": False,
        "xgap": 3,
        "ygap": 3,
        "hoverinfo": "skip",
    }
    return figure(
        [trace], "Confusion matrix", "Predicted", {"title": "Observed", "autorange": "reversed"}, 340, "Held-out rows"
    )
