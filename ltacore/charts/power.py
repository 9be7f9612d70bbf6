"""A planted truth beside what the fit recovers, and how often its lean is found."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from ltacore.bags.leaderboard import LeaderboardModel
from ltacore.bags.model import BagModel
from ltacore.charts.bags import WEIGHT, shown_size
from ltacore.charts.figure import (
    BLUE,
    GREY,
    ORANGE,
    PINK,
    band,
    bars,
    dots,
    faint,
    figure,
    guide,
    line,
    plain,
    whiskers_of,
)
from ltacore.charts.subject import Charts
from ltacore.evaluation.power import WANTED, PowerAnalysis, chance_curve

_HEIGHT = 285
_ROUND_NUMBERS = [digit * 10**power for power in range(7) for digit in (1, 2, 5)]


def power_charts(analysis: PowerAnalysis, others: Mapping[str, BagModel] | None = None, type_size: int = 12) -> Charts:
    """Those that the trials so far allow. `others` are further fits to the first trial's table."""
    fits = [(name, fit, ORANGE) for name, fit in (others or {}).items()]
    fits += [("Auto", analysis.recovered, BLUE)] if analysis.recovered else []
    draw, planted = partial(figure, height=_HEIGHT, type_size=type_size, quick=True), analysis.planted
    parts = {"planted-weights": _weights(planted, fits)} if fits else {}
    if fits and isinstance(planted, LeaderboardModel):
        parts["planted-scores"] = _scores(planted, fits)
    if len(analysis.trials) > 1:
        parts["trials"] = _trials(analysis)
    if analysis.rows_needed:
        parts["rows-needed"] = _chances(analysis)
    return {name: draw(**each) for name, each in parts.items()}


def _weights(planted: BagModel, fits: list[tuple[str, Any, str]]) -> dict[str, Any]:
    n = shown_size(planted)
    ranks, truth = np.arange(1, n + 1), planted.weights(n)
    traces = [bars(ranks, truth, "Planted", faint(GREY, 0.5))]
    for name, fit, colour in fits:
        if fit.has_intervals_:
            ends = fit.weight_intervals(n)
            traces.append(band(ranks, ends["low"], ends["high"], "", colour))
        traces.append(line(ranks, fit.weights(n), name, colour, mode="lines+markers"))
    x = {"title": "Rank, lowest score first", "dtick": math.ceil(n / 10)}
    note = "One simulated table. Band: 90% interval"
    return {"traces": traces, "title": "Do the weights come back?", "x": x, "y": WEIGHT, "note": note}


def _scores(planted: LeaderboardModel, fits: list[tuple[str, Any, str]]) -> dict[str, Any]:
    truth = planted.scores_
    traces = [guide(*[[truth.min(), truth.max()]] * 2)]
    for name, fit, colour in fits:
        found = fit.scores_
        traces.append(dots(truth[found.index], found, name, colour, 8, hovertext=list(map(plain, found.index))))
    note = "The same table. Each dot is a member"
    return {
        "traces": traces,
        "title": "Do the scores come back?",
        "x": "Planted score",
        "y": "Fitted score",
        "note": note,
    }


def _trials(analysis: PowerAnalysis) -> dict[str, Any]:
    own, truth = analysis.own_trials.sort_values("orness", ignore_index=True), analysis.world.orness
    ends, claimed = [-0.7, len(own) - 0.3], own["lean"].notna()
    traces = [guide(ends, [0.5, 0.5]), line(ends, [truth, truth], "Planted", GREY, width=2, hoverinfo="skip")]
    for name, some, colour in (("Lean claimed", own[claimed], BLUE), ("Not claimed", own[~claimed], PINK)):
        traces.append(dots(some.index, some["orness"], name, colour, error_y=whiskers_of(some, "orness", colour)))
    return {
        "traces": traces,
        "title": "How often is a lean claimed?",
        "x": {"title": f"{len(own)} simulated tables, in order", "showticklabels": False, "range": ends},
        "y": {"title": "Fitted orness", "range": [-0.03, 1.03], "dtick": 0.25},
        "note": "Its 95% interval must clear the dotted plain mean",
    }


def _chances(analysis: PowerAnalysis) -> dict[str, Any]:
    tried, needed = analysis.trials.groupby("rows")["found"].agg(["mean", "size"]), analysis.rows_needed or math.inf
    reached = [needed] if needed < math.inf else []
    rows = np.geomspace(min([tried.index[0], *reached]) / 2, max([tried.index[-1], *reached]) * 2, 40)
    counts = [f"{size} tables" for size in tried["size"]]
    traces = [
        guide(rows[[0, -1]], [WANTED, WANTED]),
        line(rows, chance_curve(analysis, rows), "Estimated", hoverinfo="skip"),
        dots(tried.index, tried["mean"], "Counted", GREY, 8, hovertext=counts),
        dots(reached, [WANTED] * len(reached), "", BLUE, 13, hovertemplate="%{x:,} rows<extra></extra>"),
    ]
    return {
        "traces": traces,
        "title": "How many rows would it take?",
        "x": {"title": "Rows", "type": "log", "tickvals": _ROUND_NUMBERS, "tickformat": ","},
        "y": {"title": "Chance to find it", "range": [-0.05, 1.05], "tickformat": ".0%", "dtick": 0.2},
        "note": f"About {needed:,} rows for an {WANTED:.0%} chance" if reached else "More than were tried",
    }
