"""One prediction as the sum of its parts."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from ltacore.charts.figure import BLUE, GREY, ORANGE, bars, dots, figure, named_rows, without_dust
from ltacore.formatting import number

_MOST_PARTS = 24


def breakdown(labels: Sequence[str], parts: ArrayLike, target: str, from_first: bool = False) -> go.Figure:
    """A waterfall. With `from_first`, the first part is a starting level and gets no bar from 0."""
    labels, values = list(labels), without_dust(parts)
    if len(values) > _MOST_PARTS:
        kept = np.union1d([0], np.argsort(-np.abs(values))[: _MOST_PARTS - 2])
        labels = [*(labels[row] for row in kept), f"{len(values) - len(kept):,} smaller parts"]
        values = np.r_[values[kept], values.sum() - values[kept].sum()]
    ends, rows = values.cumsum(), np.arange(len(values))
    moving, levels = rows[from_first:], [0, len(values)] if from_first else [len(values)]
    steps = bars(
        values[moving], moving, "", [BLUE if value >= 0 else ORANGE for value in values[moving]], orientation="h"
    )
    steps |= {
        "base": (ends - values)[moving].tolist(),
        "text": [number(value, 3, signed=True) for value in values[moving]],
        "hoverinfo": "text",
    }
    steps |= {"textposition": "outside", "cliponaxis": False}
    reached = np.r_[ends, ends[-1]][levels]
    marks = dots(
        reached,
        levels,
        "",
        GREY,
        12,
        mode="markers+text",
        text=list(map(number, reached)),
        textposition="middle right",
        cliponaxis=False,
    )
    low, high = min(ends.min(), ends[0] if from_first else 0), max(ends.max(), ends[0] if from_first else 0)
    x_axis = {"title": target, "range": [low - 0.15 * (high - low) - 1e-9, high + 0.15 * (high - low) + 1e-9]}
    y_axis = named_rows([*labels, "Prediction"], longest=40)
    return figure([steps, marks], "How the prediction comes about", x_axis, y_axis, max(260, 110 + 24 * len(values)))
