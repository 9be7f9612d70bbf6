"""The charts of a model of criteria. Another fit may be drawn behind, in orange."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ltacore.charts.bags import BUM_TITLE, SHARE, WEIGHT, Q, bum_traces, weight_traces
from ltacore.charts.effects import context_charts, response_chart
from ltacore.charts.figure import BLUE, GREY, ORANGE, bars, faint, figure, named_rows, plain, wrapped
from ltacore.charts.importance import importance_chart
from ltacore.charts.subject import Charts, Subject
from ltacore.criteria.estimator import CriteriaRegressor
from ltacore.evaluation.tables import importance_table, operator_table, rank_table
from ltacore.formatting import number

HEIGHT, _TALL = 256, 310
_MOST_LEVEL = 5  # names that fit side by side
_MOST_LABELLED = 7  # criteria whose larger interactions are written into the heat map


def criteria_charts(subject: Subject[CriteriaRegressor], chosen: Sequence[Any] = ()) -> Charts:
    """The contours are those of the `chosen` criteria."""
    model, other = subject.model, subject.behind
    # A named operator has met only the weighted mean, and Auto's fit all four.
    judged = other if other and subject.behind_name == "Auto" else model
    figures = {"operators": operators(judged, model.operator_), "importance": importance(model, other)}
    if model.judged_ and not model.operators_["behind"].any():  # too few answers to hold any out
        del figures["operators"]
    if model.operator_ != "mean":
        figures |= {"interactions": interactions(model), "ranks": ranks(model, other)}
    figures["contours"] = contours(model.contour(*_pair(model, other, chosen)), subject.target)
    if model.operator_ != "mean":
        figures["bum"] = bum(model, other)
    if model.settings_["response"]:
        figures["response"] = response_chart(model.response_curve(), subject.target, _TALL)
    return figures | context_charts(model.context_effects(), subject.target, _TALL)


def _pair(model: CriteriaRegressor, other: CriteriaRegressor | None, chosen: Sequence[Any]) -> list[Any]:
    """Unless two are chosen, those that interact most, or else those that count most."""
    steady = other if other and list(other.feature_names_in_) == list(model.feature_names_in_) else model
    usual = steady.importance_.nlargest(2).index.tolist()
    if steady.operator_ == "choquet" and (sizes := steady.interactions_.abs().stack()).max() > 0:
        usual = list(sizes.idxmax())
    return [name for name in dict.fromkeys([*chosen, *usual]) if name in model.importance_.index][:2]


def operators(model: CriteriaRegressor, fitted: str) -> go.Figure:
    """The held-out errors of the operators that competed for `model`. The `fitted` one is blue."""
    table, passed_over = operator_table(model), model.operators_["passed_over"]
    metric, errors = table.columns[0], table.iloc[:, 0]
    colours = [faint(BLUE, 0.6) if name == fitted else faint(GREY, 0.3) for name in passed_over.index]
    words = [number(error, 3) + ", worse" * worse for error, worse in zip(errors, passed_over, strict=True)]
    trace = bars(errors, range(len(table)), "", colours, orientation="h", text=words, hoverinfo="skip")
    trace |= {"textposition": "inside", "insidetextanchor": "start", "constraintext": "none", "textangle": 0}
    x_axis, y_axis = f"Held-out {metric}", named_rows(table.index)
    return figure(
        [trace], "Which rule fits best", x_axis, y_axis, HEIGHT, "Blue: this fit", quick=True, term="Operators"
    )


def importance(model: CriteriaRegressor, other: CriteriaRegressor | None = None) -> go.Figure:
    behind = other.importance_ if other else None
    return importance_chart(importance_table(model), behind, "What counts most", "", "Shapley values", HEIGHT)


def ranks(model: CriteriaRegressor, other: CriteriaRegressor | None = None) -> go.Figure:
    n = model.n_features_in_
    traces = weight_traces(rank_table(model), other.rank_weights_ if other and other.n_features_in_ == n else None)
    x_axis = {"tickvals": [1, n], "ticktext": ["lowest mark", "highest mark"]}
    note = f"Orness {model.orness_:.2f}"
    return figure(traces, "Do low or high marks count?", x_axis, WEIGHT, HEIGHT, note, quick=True, term="OWA weights")


def bum_table(model: CriteriaRegressor) -> pd.DataFrame:
    x = np.linspace(0, 1, model.settings_.get("n_knots", model.n_features_in_ + 1))
    table = pd.DataFrame({"x": x, "value": model.bum(x)})
    return table.join(model.bum_intervals(x)) if model.has_intervals_ else table


def bum(model: CriteriaRegressor, other: CriteriaRegressor | None = None) -> go.Figure:
    traces = bum_traces(bum_table(model), bum_table(other) if other else None)
    x_axis = SHARE | {"title": "Share of the marks, lowest first"}
    note = "Averaged over the marks' orders" if model.operator_ == "choquet" else "Diagonal: a mean"
    return figure(traces, BUM_TITLE, x_axis, Q, _TALL, note, quick=True, term="BUM function")


def interactions(model: CriteriaRegressor) -> go.Figure:
    """Each pair once, below the diagonal."""
    table = model.interactions_.iloc[1:, :-1]
    cells = [row[: i + 1] + [None] * (len(row) - i - 1) for i, row in enumerate((table.round(2) + 0.0).values.tolist())]
    reach = max(float(table.abs().max(axis=None)), 0.1)
    trace = {
        "type": "heatmap",
        "z": cells,
        "zmin": -reach,
        "zmax": reach,
        "colorscale": [[0, faint(ORANGE, 0.65)], [0.5, faint(GREY, 0.08)], [1, faint(BLUE, 0.65)]],
        "showscale": False,
        "hoverongaps": False,
        "xgap": 2,
        "ygap": 2,
        "hovertext": [[f"{plain(one)} and {plain(other)}" for one in table.columns] for other in table.index],
        "hovertemplate": "%{hovertext}: %{z}<extra></extra>",
        "text": [[f"{cell:.2f}" if abs(cell or 0) >= reach / 5 else "" for cell in row] for row in cells],
        "texttemplate": "%{text}" if len(table) < _MOST_LABELLED else "",
        "textfont": {"size": 11},
    }
    is_level = len(table) <= _MOST_LEVEL
    x_axis = named_rows(table.columns, longest=13 if is_level else 24)
    x_axis |= {"range": x_axis["range"][::-1], "tickangle": 0 if is_level else -90}
    note, height = "Blue: the lower counts. Orange: the higher", HEIGHT if is_level else 220 + 20 * len(table)
    y_axis, title = named_rows(table.index), "Which marks work in pairs"
    return figure([trace], title, x_axis, y_axis, height, note, quick=is_level, term="Interactions")


def contours(table: pd.DataFrame, target: str) -> go.Figure:
    trace = {
        "type": "contour",
        "x": table.columns.tolist(),
        "y": table.index.tolist(),
        "z": table.to_numpy().tolist(),
        "colorscale": [[0, "#eef5fb"], [1, "#7db7e3"]],
        "showscale": False,
        "ncontours": 10,
        "contours": {"showlabels": True, "labelfont": {"color": "#1d2733", "size": 11}},
        "line": {"color": GREY, "smoothing": 0},
        "hovertemplate": "%{x:.3~g} and %{y:.3~g}: %{z:.4~g}<extra></extra>",
    }
    x_axis, y_axis = wrapped(table.columns.name, 30), wrapped(table.index.name, 30)
    note = f"Predicted {target}, other marks typical"
    return figure([trace], "Trading one mark for another", x_axis, y_axis, _TALL, note, quick=True, term="Contours")
