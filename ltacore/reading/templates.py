"""A small table in each layout, to fill with one's own data. The values are made up, and each table can be fitted."""

from collections.abc import Sequence
from datetime import date, timedelta
from itertools import combinations

import pandas as pd

from ltacore.export.spreadsheet import csv_bytes
from ltacore.roles import CONTEST_LAYOUTS, MATCH_LAYOUTS, Layout

_SKILLS = {"Ana": 2.0, "Bo": 4.0, "Cy": 5.0, "Di": 7.0, "Eli": 9.0}
_CRITERIA = {"food": 3, "service": 4, "room": 7}
_TEAMS = [*combinations(_SKILLS, 2), *combinations(_SKILLS, 3)]


def template(layout: Layout) -> bytes:
    """CSV in this layout. All are recognised unaided, except counts and criteria, which look like measures."""
    if layout in MATCH_LAYOUTS:
        return csv_bytes(_matches(layout))
    if layout in CONTEST_LAYOUTS:
        return csv_bytes(_contests(layout))
    if layout == "measures":
        pairs = [(20 + 37 * row % 100, 7 * row % 10) for row in range(20)]
        grades = [round(2 + speed**0.5 / 4 - errors / 6, 1) for speed, errors in pairs]
        return csv_bytes(pd.DataFrame(pairs, columns=["speed", "errors"]).assign(grade=grades))
    if layout == "predictions":
        animals, models = ("cat", "dog", "fox"), {"tree": 3, "forest": 7, "svm": 5, "knn": 4, "bayes": 6}
        said = {
            name: [animals[(row + (row * 7 % 41 % slip == 0)) % 3] for row in range(40)]
            for name, slip in models.items()
        }
        return csv_bytes(pd.DataFrame(said).assign(truth=[animals[row % 3] for row in range(40)]))
    if layout == "criteria":
        marks = pd.DataFrame({name: [1 + row * step % 11 % 5 for row in range(20)] for name, step in _CRITERIA.items()})
        return csv_bytes(marks.assign(overall=((marks.min(axis=1) + marks.mean(axis=1)) / 2).round(1)))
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


def _matches(layout: Layout) -> pd.DataFrame:
    """Each pair meets each other pair at home and away. The layouts show different ways to write the result."""
    pairs = [(home, away) for home in _TEAMS[:10] for away in _TEAMS[:10] if not set(home) & set(away)]
    rows: list[dict[str, object]] = []
    for game, (home, away) in enumerate(pairs):
        goals = round(_result(home) / 2 + game % 3), round(_result(away) / 2 + game % 2)
        day: dict[str, object] = {"date": date(2024, 3, 1) + timedelta(days=game)}
        if layout == "match-lists":
            rows.append(day | {"home": "|".join(home), "away": "|".join(away), "result": _outcome(*goals)})
        elif layout == "match-slots":
            rows.append(day | _slots(home=home, away=away) | {"home goals": goals[0], "away goals": goals[1]})
        elif layout == "winners":
            winners, losers = (home, away) if goals[0] >= goals[1] else (away, home)
            rows.append(day | _slots(winner=winners, loser=losers))
        elif layout == "signs":
            signs = {name: (name in home) - (name in away) for name in _SKILLS}
            rows.append(day | signs | {"margin": goals[0] - goals[1]})
        else:
            for side, team, result in (("home", home, _outcome(*goals)), ("away", away, _outcome(*goals[::-1]))):
                for name, minutes in zip(team, (90, 60), strict=True):
                    player = {"side": side, "player": name, "minutes": minutes, "result": result}
                    rows.append({"match": game + 1} | day | player)
    return pd.DataFrame(rows)


def _contests(layout: Layout) -> pd.DataFrame:
    """Every three members meet twice."""
    rows: list[dict[str, object]] = []
    for game, players in enumerate(_TEAMS[10:] * 2):
        points = {name: round(4 * _SKILLS[name] + (game + 3 * seat) * 7 % 17) for seat, name in enumerate(players)}
        order = sorted(points, key=lambda name: -points[name])
        day: dict[str, object] = {"date": date(2024, 3, 1) + timedelta(days=game)}
        if layout == "contest-long":
            rows += [{"race": game + 1, **day, "runner": name, "place": order.index(name) + 1} for name in players]
        elif layout == "contest-slots":
            rows.append(day | _slots(player=players, points=list(map(str, points.values()))))
        elif layout == "contest-places":
            rows.append(day | dict(zip(("1st", "2nd", "3rd"), order, strict=True)))
        elif layout == "contest-members":
            rows.append(day | {name: str(order.index(name) + 1) if name in order else "" for name in _SKILLS})
        else:
            rows.append(day | {"order": " > ".join(order)})
    return pd.DataFrame(rows)


def _slots(**sides: Sequence[str]) -> dict[str, str]:
    return {f"{side} {slot}": name for side, team in sides.items() for slot, name in enumerate(team, 1)}


def _outcome(own: int, other: int) -> str:
    return "W" if own > other else "L" if own < other else "D"


def _result(team: Sequence[str]) -> float:
    skills = [_SKILLS[name] for name in team]
    return round((min(skills) + sum(skills) / len(skills)) / 2, 1)
