"""A small table in each layout, to fill with one's own data. The values are made up, and each table can be fitted."""

from collections.abc import Sequence
from itertools import combinations

import pandas as pd

from ltacore.export.spreadsheet import csv_bytes
from ltacore.reading.roles import Layout

_SKILLS = {"Ana": 2.0, "Bo": 4.0, "Cy": 5.0, "Di": 7.0, "Eli": 9.0}
_TEAMS = [*combinations(_SKILLS, 2), *combinations(_SKILLS, 3)]


def template(layout: Layout) -> bytes:
    """CSV in this layout. All are recognised unaided, except counts, which look like measures."""
    if layout == "measures":
        pairs = [(20 + 37 * row % 100, 7 * row % 10) for row in range(20)]
        grades = [round(2 + speed**0.5 / 4 - errors / 6, 1) for speed, errors in pairs]
        return csv_bytes(pd.DataFrame(pairs, columns=["speed", "errors"]).assign(grade=grades))
    teams = [(*team, team[-1]) for team in _TEAMS[::2]] + _TEAMS[1::2] if layout == "counts" else _TEAMS
    results = [_result(team) for team in teams]
    if layout == "long":
        rows = [(f"team {i + 1}", name, results[i]) for i, team in enumerate(teams) for name in team]
        return csv_bytes(pd.DataFrame(rows, columns=["team", "member", "result"]))
    if layout == "list":
        frame = pd.DataFrame({"members": map("|".join, teams)})
    elif layout == "slots":
        frame = pd.DataFrame([{f"member {i + 1}": name for i, name in enumerate(team)} for team in teams])
    else:
        frame = pd.DataFrame({name: [team.count(name) for team in teams] for name in _SKILLS})
    if layout == "shares":
        frame = frame.div(frame.sum(axis=1), axis=0).round(3)
    return csv_bytes(frame.assign(result=results))


def _result(team: Sequence[str]) -> float:
    skills = [_SKILLS[name] for name in team]
    return round((min(skills) + sum(skills) / len(skills)) / 2, 1)
