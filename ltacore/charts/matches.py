"""The charts that only a match model has. Its operator and its leaderboard are drawn as those of bags are."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ltacore.charts.bags import HEIGHT
from ltacore.charts.figure import GREY, PALETTE, band, dots, figure, line, named_rows, plain, short, whiskers_of

MOST_FOLLOWED = len(PALETTE)
_MOST_BANDS = 4  # more would hide the lines
_EFFECTS = {
    "advantage": "First side's advantage",
    "extra member": "One more member",
    "drift": "Change of form",
    "newcomer": "A newcomer's score",
}


def history(table: pd.DataFrame, unit: str, time_name: str) -> go.Figure:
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
        traces.append(line(time, rows["score"], short(name, 12), colour, mode=mode, hovertext=hover, hoverinfo="text"))
    note = "In hindsight, from all matches" + ". Bands: 90%" * banded
    return figure(traces, "Scores over time", plain(time_name), f"Score ({unit})", HEIGHT, note)


def effects(table: pd.DataFrame, unit: str) -> go.Figure:
    """`table` is `match_effects`."""
    rows = np.arange(len(table))
    traces = [
        line([0, 0], [-0.6, len(table) - 0.4], "", GREY, "dot", 1.5, hoverinfo="skip"),
        dots(table["value"], rows, size=10, error_x=whiskers_of(table, "value"), hoverinfo="x"),
    ]
    note = "On the scale of the scores" + ", with 90% intervals" * ("low" in table)
    return figure(traces, "What else counts", unit.capitalize(), named_rows(map(_EFFECTS.get, table.index)), 300, note)


def part_labels(parts: pd.DataFrame, sides: tuple[str, str]) -> list[str]:
    """A label for each row of a match's contributions."""
    fixed = {"baseline": "An even match", "advantage": f"Advantage of {sides[0]}", "size": "The sides' sizes"}
    side = {"first": sides[0], "second": sides[1]}
    roles = " as " + parts["role"].fillna("") if "role" in parts else [""] * len(parts)
    return [
        f"{row.name}{role} ({side[row.side]}, weight {row.weight:.2f})"
        if row.part == "member"
        else fixed.get(row.part, f"Context: {row.name}")
        for row, role in zip(parts.itertuples(), roles, strict=True)
    ]
