"""The charts of the lesson on false leans. The OWA alone is orange, and the OWA with the explaining term is blue."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from dashboard.charts.lessons import LABELLED, slide
from ltacore import CriteriaRegressor
from ltacore.charts.figure import BLUE, GREY, ORANGE, bars, curve, dots, faint, line, whiskers_of
from ltacore.formatting import summing_labels
from ltacore.studies.false_leans import CEILING, REPEATS, TABLES, Table, item_errors, lean_of

_COLOURS = {False: ORANGE, True: BLUE}
_NAMES = {False: "OWA alone", True: "With the term"}
_SHOWN_ITEMS = 15


def _at_least(title: str, low: float, high: float) -> dict[str, Any]:
    """An axis that grows where the data reach further."""
    return {"title": title, "autorangeoptions": {"include": [low, high]}}


def outcomes(table: Table) -> go.Figure:
    traces = [dots(table.marks.mean(axis=1), table.y, colour=faint(GREY, 0.7), size=5, hoverinfo="skip")]
    x, y = {"title": "Plain mean of the four marks", "range": [0, 10]}, _at_least("Outcome", 0, 10)
    return slide(traces, "1. The table", x, y, f"{len(table.y)} simulated rows")


def term(cause: str, table: Table, model: CriteriaRegressor, explained: bool) -> go.Figure:
    """What the fit takes for granted, or what the term learns in its place."""
    colour = _COLOURS[explained]
    if cause == CEILING:
        response = model.response_curve()
        traces = curve(response) if explained else [line(response["x"], response["value"], colour=colour)]
        title = "2. The response is learned" if explained else "2. The response is taken to be straight"
        axes = {"title": "Combined mark"}, _at_least("Outcome", 0, 10)
        return slide(traces, title, *axes, "How the combined mark becomes the outcome")
    if cause == REPEATS:
        errors = item_errors(table, model).loc[:_SHOWN_ITEMS]
        shared = errors.groupby(level=0).mean()
        dashes = {"marker": {"symbol": "line-ew", "size": 18, "line": {"color": colour, "width": 3}}}
        traces = [dots(errors.index, errors, colour=faint(colour, 0.6), size=6)]
        traces += [dots(shared.index, shared) | dashes] * explained
        title = "2. An item's rows share an effect" if explained else "2. All rows are taken as independent"
        y = {"title": "Outcome − prediction", "zeroline": True, "zerolinecolor": GREY}
        return slide(traces, title, {"title": "Item"}, y, f"The first {_SHOWN_ITEMS} of {table.items.max() + 1} items")
    importance = model.importance_
    traces = [bars(importance.index, importance, colour=colour, text=summing_labels(importance), **LABELLED)]
    title = "2. Each importance is learned" if explained else "2. The criteria are taken to be equal"
    return slide(traces, title, {"title": "Criterion"}, {"title": "Importance", "range": [0, 1.12]}, "They sum to 1")


def rank_weights(models: Mapping[bool, CriteriaRegressor]) -> go.Figure:
    """The title speaks of the last of the models."""
    traces = []
    for explained, model in models.items():
        table = model.rank_weight_intervals().assign(weight=model.rank_weights_)
        ranks, error = np.arange(1, len(table) + 1), whiskers_of(table, "weight")
        traces.append(bars(ranks, table["weight"], _NAMES[explained], _COLOURS[explained], error_y=error))
    traces.append(line([0.5, len(ranks) + 0.5], [1 / len(ranks)] * 2, "Truth", GREY, "dash", 2))
    lean = lean_of(model)
    end = "lowest" if lean["orness"] < 0.5 else "highest"
    return slide(
        traces,
        f"3. It seems to lean to the {end} marks" if lean["misses"] else "3. No lean shows",
        {"title": "Rank, lowest mark first", "dtick": 1},
        {"title": "Weight λ", "rangemode": "tozero"},
        "Orness {orness:.2f}, 90% interval {low:.2f} to {high:.2f}".format(**lean),
    )


def other_tables(leans: pd.DataFrame, explained: bool) -> go.Figure:
    """Each table's orness. One whose interval misses the truth is filled."""
    colour, whole = _COLOURS[explained], len(leans) == len(TABLES)
    marker = {"color": colour, "size": 11, "symbol": ["circle" if miss else "circle-open" for miss in leans["misses"]]}
    traces = [
        line([TABLES[0] - 0.5, TABLES[-1] + 0.5], [0.5, 0.5], colour=GREY, dash="dash", width=2),
        dots(leans.index, leans["orness"], error_y=whiskers_of(leans, "orness", colour), marker=marker),
    ]
    return slide(
        traces,
        f"4. A false lean in {leans['misses'].sum()} of {len(leans)} tables" if whole else "4. Fitting other tables…",
        {"title": "Table", "dtick": 1},
        _at_least("Orness", 0.25, 0.75),
        "Filled: the 90% interval misses 0.5. Expect 1 in 10",
    )
