"""The charts of the lesson on the Choquet integral."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from dashboard.charts.lessons import LABELLED, contours, slide
from ltacore.charts.figure import BLUE, GREEN, PINK, RED, bars, dots, guide
from ltacore.criteria.operators import Choquet
from ltacore.studies.two_criteria import CANDIDATES, capacity, recipe, results, surface

_CANDIDATE_COLOURS = [GREEN, RED, PINK]


def choquet_charts(operator: Choquet) -> list[go.Figure]:
    """The contours and the candidates' results, and then two ways to write the operator down."""
    grid, index, worth = np.linspace(0, 10, 41), round(operator.interactions()[0, 1], 9), results(operator)
    marker = {"color": _CANDIDATE_COLOURS, "size": 14}
    traces = [
        contours(grid, surface(operator, grid)),
        guide([0, 10], [0, 10]),
        dots(CANDIDATES["A"], CANDIDATES["B"], marker=marker, text=list(CANDIDATES.index)),
    ]
    a, b = ({"title": f"Mark for {name}", "range": [0, 10], "showgrid": False} for name in "AB")
    title = "Both must be good" if index > 0 else "Either will do" if index < 0 else "A weighted mean"
    leaders = worth.index[worth == worth.max()]
    labels = [f"{name}<br>{a} and {b}" for name, a, b in CANDIDATES.itertuples()]

    def shares(values: pd.Series, title: str, y: str, note: str) -> go.Figure:
        trace = bars(values.index, values, colour=BLUE, texttemplate="%{y:.3~f}", **LABELLED)
        return slide([trace], title, {}, {"title": y, "range": [0, 1.12]}, note)

    return [
        slide(traces, title, a, b, "Along a line, the result stays the same"),
        slide(
            [bars(labels, worth, colour=_CANDIDATE_COLOURS, texttemplate="%{y:.3~f}", **LABELLED)],
            f"First: {leaders[0]}" if len(leaders) == 1 else "A tie for first place",
            {},
            {"title": "Result", "range": [0, 10]},
            "The three dots among the contours",
        ),
        shares(capacity(operator), "The capacity", "Result", "What a 1 on these criteria, and 0 elsewhere, earns"),
        shares(recipe(operator), "The same operator as a mixture", "Weight", "The result is a mean of these four"),
    ]
