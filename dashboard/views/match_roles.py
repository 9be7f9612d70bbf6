"""The controls for how a table of matches is read: the two sides, the result and the time."""

from functools import partial
from typing import Any

import streamlit as st

from dashboard.views.corrections import Corrections
from ltacore.reading.tables import Table
from ltacore.roles import MATCH_LAYOUTS, Roles

_RESULTS = {"wins": "who won", "margin": "the margin", "counts": "each side's number of wins"}
_FINISHES = {"order": "the sides in their order", "places": "places", "points": "points", "winner": "the winner"}
_DATES = {True: "day first: 31/12", False: "month first: 12/31"}


def result_controls(correct: Corrections, table: Table, roles: Roles) -> None:
    if roles.are_contests:
        return _finish_controls(correct, table, roles)
    names, help = ["", *table.names], "Who won, a margin, a score such as 3-2, or the first side's own score."
    correct.choose("Result", "target", names, roles.target or "", lambda name: name or "(none)", help=help)
    correct.column(
        "Second side's score", "target_against", table, roles, "If the result is the first side's own score."
    )
    help = "A margin says more about the members than who won does."
    correct.choose("Learn from", "result", list(_RESULTS), roles.result, _RESULTS.get, help=help)


def _finish_controls(correct: Corrections, table: Table, roles: Roles) -> None:
    held, help = (
        correct.holding_target(roles),
        "The places or the points, with a column for each side's; or the winner.",
    )
    if roles.layout not in ("contest-places", "contest-members"):
        correct.several("Result", "standings", table.names, roles.standings, held, help=help)
    correct.choose("It holds", "finish", list(_FINISHES), roles.finish, _FINISHES.get, width=220)
    if roles.finish == "points":
        ways = {"margin": "the points", "wins": "their order"}
        correct.choose("Learn from", "result", list(ways), roles.result or "margin", ways.get, width=150)
        correct.toggle("The lowest wins", "lower_is_better", roles)


def side_controls(correct: Corrections, table: Table, roles: Roles, layouts: Any = MATCH_LAYOUTS) -> None:
    """These serve a table of new matches too."""
    names = [name for name in table.names if name not in roles.targets]
    with st.container(horizontal=True):
        correct.choose("Layout", "layout", list(layouts), roles.layout, layouts.get)
        if roles.are_contests:
            correct.several("Sides", "columns", names, roles.columns, correct.holding_target(roles))
            if roles.layout == "contest-long":
                correct.column("Contest", "bag_id", table, roles, "Rows with the same value form one contest.")
                correct.column("Crew", "side", table, roles, "If each row is one member: rows that form one side.")
        elif roles.layout == "match-long":
            correct.several("Player", "columns", names, roles.columns, max_selections=1)
            correct.column("Match", "bag_id", table, roles, "Rows with the same value form one match.")
            correct.column("Side", "side", table, roles, "Which of the two sides the player is on.")
            correct.column("Minutes", "amount", table, roles, "A player counts by the share of them.")
        elif roles.layout == "signs":
            correct.several("Members, with 1 for the first side and −1 for the second", "columns", names, roles.columns)
        else:
            correct.several("First side", "columns", names, roles.columns, _held(roles, "opponents"))
            correct.several("Second side", "opponents", names, roles.opponents, _held(roles, "columns"))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        correct.column("Time", "time", table, roles, "A date, or a number for the order. With it, form may change.")
        if roles.time:
            order = partial(correct.choose, placeholder="As the dates show")
            order("Dates", "day_first", list(_DATES), roles.day_first, _DATES.get)
        correct.layout_details(table, roles)


def _held(roles: Roles, other: str) -> dict[str, list[str]]:
    """A correction to one side leaves the other as it is."""
    return {other: list(getattr(roles, other))}
