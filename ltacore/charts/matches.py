"""The charts of a match model. Its operator and its leaderboard are drawn as those of bags are."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ltacore.charts.bags import HEIGHT, bum, member_charts, role_charts, weights
from ltacore.charts.effects import context_charts, effect_chart
from ltacore.charts.figure import (
    BLUE,
    PALETTE,
    band,
    dots,
    faint,
    figure,
    guide,
    line,
    named_rows,
    plain,
    whiskers_of,
    wrapped,
)
from ltacore.charts.subject import Charts, Subject
from ltacore.evaluation.bag_claims import usual_size
from ltacore.formatting import percent, summing_labels
from ltacore.matches.estimator import MatchOWA

MOST_FOLLOWED = len(PALETTE)
_FIRST_FOLLOWED = 3
_MOST_BANDS = 4  # more would hide the lines
_MOST_LABELLED, _MOST_PLACES = 8, 50
_EFFECTS = {
    "advantage": "First side's advantage",
    "extra member": "One more member",
    "drift": "Change of form",
    "newcomer": "A newcomer's score",
}


def match_charts(subject: Subject[MatchOWA], found: Sequence[Any] = ()) -> Charts:
    """Members who are `found` are named even among many, and followed over time."""
    model = subject.model
    unit = "margin" if model.outcome_ == "number" else "log-odds"
    figures = member_charts(subject, unit, found)
    if combines := model.size_range_[1] > 1:
        figures["weights"] = weights(subject, usual_size(model), "side")
    if model.drift_ > 0:
        followed = found or subject.once("followed", model, partial(_worth_following, model))
        figures["history"] = history(model.score_history(followed), (model.roles and model.roles.time) or "Time")
    if combines:
        figures["bum"] = bum(subject, "side")
    if len(table := model.match_effects()):
        figures["effects"] = effects(table, unit)
    for place, (name, effect) in enumerate(model.property_effects().items(), start=1):
        figures[f"property-{place}"] = effect_chart(name, effect, f"Change in {subject.target}")
    return figures | role_charts(subject) | context_charts(model.context_effects(), subject.target)


def _worth_following(model: MatchOWA) -> list[Any]:
    """The leader, and those whose form has changed most."""
    ranked = model.scores_[model.ranked_]
    scores = model.score_history(ranked.index).groupby("name")["score"]
    movers = (scores.max() - scores.min()).nlargest(_FIRST_FOLLOWED).index
    return list(dict.fromkeys([ranked.idxmax(), *movers]))[:_FIRST_FOLLOWED]


def history(table: pd.DataFrame, time_name: str) -> go.Figure:
    """`table` is a `score_history`."""
    members, traces = list(table.groupby("name", sort=False)), []
    banded = "low" in table and len(members) <= _MOST_BANDS
    for (name, rows), colour in zip(members, PALETTE, strict=False):
        time = rows["time"].astype(str) if rows["time"].dtype.kind == "M" else rows["time"]
        hover = [
            f"{plain(name)}: {row.score:.2f}<br>{row.matches:,} matches in this period" for row in rows.itertuples()
        ]
        traces += [band(time, rows["low"], rows["high"], "", colour, 0.12)] if banded else []
        mode = "lines" if len(rows) > 1 else "markers"
        traces.append(
            line(time, rows["score"], wrapped(name, 12), colour, mode=mode, hovertext=hover, hoverinfo="text")
        )
    x_axis = "" if table["time"].dtype.kind == "M" else plain(time_name)
    return figure(traces, "Scores over time", x_axis, "Score", HEIGHT, "In hindsight", term="Form")


def effects(table: pd.DataFrame, unit: str) -> go.Figure:
    """`table` is `match_effects`."""
    rows = np.arange(len(table))
    traces = [
        guide([0, 0], [-0.6, len(table) - 0.4]),
        dots(table["value"], rows, size=10, error_x=whiskers_of(table, "value"), hoverinfo="x"),
    ]
    note = "On the scale of the scores" + ", with 90% intervals" * ("low" in table)
    return figure(traces, "What else counts", unit.capitalize(), named_rows(map(_EFFECTS.get, table.index)), 300, note)


def places_chart(chances: pd.DataFrame) -> go.Figure:
    """`chances` are `place_chances`, the favourites first."""
    chances = chances.iloc[:_MOST_PLACES, :_MOST_PLACES]
    words = chances.map(percent)
    trace = {
        "type": "heatmap",
        "z": chances.to_numpy().tolist(),
        "x": chances.columns.tolist(),
        "zmin": 0,
        "colorscale": [[0, faint(BLUE, 0.04)], [1, faint(BLUE, 0.65)]],
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
        "text": words.to_numpy().tolist(),
        "texttemplate": "%{text}" * (len(chances) <= _MOST_LABELLED),
        "hovertext": [
            [f"{plain(side)}, place {at}: {each}" for at, each in row.items()] for side, row in words.iterrows()
        ],
        "hoverinfo": "text",
    }
    x_axis = {"title": "Place", "showgrid": False, "tick0": 1, "dtick": len(chances) // 25 + 1}
    return figure([trace], "Chance of each place", x_axis, named_rows(chances.index), max(260, 110 + 16 * len(chances)))


def part_labels(parts: pd.DataFrame, sides: tuple[str, str]) -> list[str]:
    """A label for each row of a match's contributions."""
    fixed = {"baseline": "An even match", "advantage": f"Advantage of {sides[0]}", "size": "The sides' sizes"}
    side = {"first": sides[0], "second": sides[1]}
    roles = " as " + parts["role"].fillna("") if "role" in parts else [""] * len(parts)
    weights = parts["weight"].fillna(0).groupby(parts["side"], dropna=False).transform(summing_labels)
    return [
        f"{row.name}{role} ({side[row.side]}, weight {weight})"
        if row.part == "member"
        else fixed.get(row.part, f"Context: {row.name}")
        for row, role, weight in zip(parts.itertuples(), roles, weights, strict=True)
    ]
