"""The charts of the lesson on regularization."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import plotly.graph_objects as go

from dashboard.charts.lessons import DIAGONAL, RANK, SHARE_OF_BAG, UNIT_RANGE, slide
from ltacore.charts.figure import BLUE, GREY, ORANGE, band, bars, dots, faint, line
from ltacore.studies.lessons import UNIT
from ltacore.studies.regularization import BAG_SIZE, KNOTS, PULLS, TRUTH, Trial, errors, fitted


def fit_charts(trial: Trial) -> list[go.Figure]:
    """The fit beside the truth: as a curve, and as weights."""
    model, ranks = fitted(trial), np.arange(1, BAG_SIZE + 1)
    curves = [line(UNIT, TRUTH(UNIT), "Truth", faint(GREY, 0.6), width=7), line(UNIT, model.bum(UNIT), "Fit")]
    weights = [
        bars(ranks, TRUTH.weights(BAG_SIZE), "Truth", faint(GREY, 0.6)),
        line(ranks, model.weights(BAG_SIZE), "Fit", mode="lines+markers"),
    ]
    return [
        slide(
            [DIAGONAL, *curves, dots(model.knots_, model.bum(model.knots_))],
            "The BUM function",
            {"title": SHARE_OF_BAG, "range": UNIT_RANGE},
            {"title": "q", "range": UNIT_RANGE},
            "The dots are the knots. The diagonal is a plain mean",
        ),
        slide(
            weights,
            "Its weights",
            {"title": RANK},
            {"title": "Weight λ", "rangemode": "tozero"},
            "Error {seen:.4f} on the seen bags, {unseen:.4f} on unseen ones".format(**errors([trial]).iloc[0]),
        ),
    ]


def error_charts(trial: Trial, knots_label: str, pull_label: str) -> list[go.Figure]:
    """The errors along each slider, with the other one where it stands."""

    def chart(setting: str, values: Sequence[float], title: str, label: str) -> go.Figure:
        table = errors([replace(trial, **{setting: value}) for value in values])  # type: ignore[arg-type]
        places, here = table.index, values.index(getattr(trial, setting))
        traces = [
            band(places, table["seen"], table["unseen"], colour=ORANGE, opacity=0.12),
            line(places, table["unseen"], "Unseen", ORANGE, width=3),
            line(places, table["seen"], "Seen", BLUE, width=3),
            line(places, table["truth"], "Truth, unseen", GREY, "dash", 2),
            dots([here] * 2, table.loc[here, ["unseen", "seen"]], marker={"color": [ORANGE, BLUE], "size": 14}),
        ]
        x = {"title": label, "tickvals": list(places), "ticktext": [f"{value:g}" for value in values]}
        note = f"Unseen bags do best at {values[table['unseen'].idxmin()]:g}. The dots are the fit above"
        return slide(traces, title, x, {"title": "Error (RMSE)"}, note)

    return [
        chart("n_knots", KNOTS, "The error, by the number of knots", knots_label),
        chart("gamma", PULLS, "The error, by the penalty", pull_label),
    ]
