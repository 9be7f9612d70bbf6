"""Putting a match model to use: one match broken down, the best line-up, and fair sides."""

from collections.abc import Callable
from functools import partial
from itertools import count
from typing import Any

import pandas as pd
import streamlit as st

from dashboard import jobs
from dashboard.views.case import choose_row, chosen_context, chosen_position, context_inputs, show_breakdown
from dashboard.views.member_roles import assignment_inputs, chosen_assignment, roles_of
from dashboard.views.scene import Case, Scene
from dashboard.widgets import as_text, download
from ltacore.charts.breakdown import breakdown
from ltacore.charts.matches import part_labels
from ltacore.errors import listing
from ltacore.export.spreadsheet import csv_bytes
from ltacore.formatting import number, percent
from ltacore.matches.estimator import MatchOWA
from ltacore.matches.splits import MOST_PLAYERS

_MOST_SIZES = 12
_SIDE_COLUMNS = ["members", "first", "second"]


def chosen_match(scene: Scene[MatchOWA]) -> Case | None:
    model, data, position = scene.model, scene.dataset, chosen_position(scene)
    match, time = _composed(scene), None
    if data and position is not None:
        match, time = data.X[position], None if data.time is None else data.time[position]
    if not all(match):
        return None
    around = {"time": time, "context": chosen_context(scene, position)}
    parts = model.contributions(match, **around)
    chart = breakdown(part_labels(parts, _sides(model)), parts["contribution"], scene.target, from_first=True)
    words = _in_words(scene, match, around, position)
    return Case([match], position, chart, parts.astype({"name": "string"}), around["context"], words)


def _sides(model: MatchOWA) -> tuple[str, str]:
    """What the table calls them. A bare mark such as 1 or B is no name."""
    roles = model.roles
    if not roles or roles.winners_first or len(roles.sides) != 2:
        return "side 1", "side 2"
    if min(map(len, roles.sides)) > 2:
        return roles.sides
    if len(roles.columns) == len(roles.opponents) == 1:
        return roles.columns[0], roles.opponents[0]
    return f"side {roles.sides[0].upper()}", f"side {roles.sides[1].upper()}"


def _in_words(scene: Scene[MatchOWA], match: Any, around: dict[str, Any], position: int | None) -> list[str]:
    """The chances come first."""
    model, (first, second) = scene.model, _sides(scene.model)
    chances, expected = model.win_chances([match], **around).iloc[0], model.predict([match], **around)[0]
    sentences = [_chances(chances, first, second), f"{listing(match[0], 11)} against {listing(match[1], 11)}."]
    shown: Callable[[float], str] = percent if model.outcome_ == "binary" else partial(number, digits=2)
    what = {"number": f"The expected margin for {first}", "binary": f"The chance of {first}"}.get(
        model.outcome_, f"With a draw as half a win, the expected result for {first}"
    )
    span = ""
    if model.has_intervals_:
        low, high = map(shown, model.predict_intervals([match], noise=False, **around).iloc[0])
        span = f", with a 90% interval of {low} to {high}"
    sentences.append(f"{what} is {shown(expected)}{span}.")
    if scene.dataset and position is not None:
        result = scene.dataset.y[position]
        endings = {1.0: f"{first} won", 0.5: "it was a draw", 0.0: f"{second} won"}
        ending = f"the margin was {number(result)}" if model.outcome_ == "number" else endings.get(result, result)
        sentences.append(f"In fact {ending}. The model has seen this match.")
    return sentences + [f"This prediction is less certain ({flag})." for flag in model.flags([match], **around) if flag]


def _chances(chances: pd.Series, first: str, second: str) -> str:
    win, draw, loss = map(percent, chances[["win", "draw", "loss"]])
    drawn = f" A draw has {draw}." * bool(chances["draw"] > 0)
    return f"The chance to win is {win} for {first}, and {loss} for {second}.{drawn}"


def usual_side(model: MatchOWA) -> int:
    return max(min(round(model.typical_size_), len(model.counts_) // 2), 1)


def _regulars(model: MatchOWA) -> list[Any]:
    """Enough of those with most matches for two sides."""
    return model.counts_.nlargest(2 * usual_side(model)).index.tolist()


def _composed(scene: Scene[MatchOWA]) -> tuple[Any, Any]:
    if roles := roles_of(scene.model):
        return chosen_assignment(scene, "first"), chosen_assignment(scene, "second", len(roles))
    regulars = _regulars(scene.model)
    return scene.source.chosen("first", regulars[::2]), scene.source.chosen("second", regulars[1::2])


def members_input(scene: Scene[MatchOWA], label: str, key: str, start: list[Any], new: bool = True) -> list[Any]:
    """With `new`, a name may be typed for a newcomer."""
    options = scene.kept(key, max_selections=MOST_PLAYERS, accept_new_options=new, wrap=True)
    return st.multiselect(as_text(label), scene.model.counts_.index.tolist(), start, **options)


def _try_one(scene: Scene[MatchOWA]) -> None:
    left, right = st.columns([1, 2], gap="medium")
    with left:
        if not choose_row(scene, "Compose one"):
            regulars, (first, second) = _regulars(scene.model), _sides(scene.model)
            if roles := roles_of(scene.model):
                assignment_inputs(scene, "first", 0, first)
                assignment_inputs(scene, "second", len(roles), second)
            else:
                members_input(scene, f"Members of {first}", "first", regulars[::2])
                members_input(scene, f"Members of {second}", "second", regulars[1::2])
            context_inputs(scene)
        if (case := chosen_match(scene)) is None:
            st.write("Give each side a member to see a prediction.")
            return
        chances, *sentences = case.words
        st.markdown(f"##### {as_text(chances)}", anchors=False)
        for sentence in sentences:
            st.write(as_text(sentence))
    with right:
        show_breakdown(case)


def _best_lineup(scene: Scene[MatchOWA]) -> None:
    model, (left, right) = scene.model, st.columns([1, 2], gap="medium")
    with left:
        if roles := roles_of(model):
            assignment_inputs(scene, "opponent", 0, "the opponent")
        opponent: Any = (
            chosen_assignment(scene, "opponent")
            if roles
            else members_input(scene, "The opponent", "opponent", _regulars(model)[::2])
        )
        include = members_input(scene, "Must play", "include", [], new=False)
        exclude = members_input(scene, "Cannot play", "exclude", [], new=False)
        st.caption("The model values members one by one. It cannot see who complements whom, or who beats whom.")
    with right:
        if not opponent:
            st.write("Name the opponent's members to see the best side against them.")
            return
        free, (smallest, largest) = len(model.counts_.index.difference([*opponent, *exclude])), model.size_range_
        usual = min(max(len(opponent), len(include)), free)
        sizes = sorted({usual, *range(max(smallest, len(include)), min(largest, free) + 1)[:_MOST_SIZES]})
        work = partial(model.best_lineups, opponent, sizes, include, exclude)
        found = jobs.once("matches.fit.lineup", (model, repr(work.args)), work, "Searching")
        if roles:
            found = found.drop(columns="roles").assign(
                members=[[f"{name} as {role}" for name, role, _ in found["members"][0].seats]]
            )
        best = found.iloc[0 if roles else sizes.index(usual)]
        st.write(as_text(f"The best side of {best['size']} is {listing(best['members'], 21)}."))
        _show_sides(found, best, "this side", "the opponent", "line-ups")


def _fair_sides(scene: Scene[MatchOWA]) -> None:
    model, (left, right) = scene.model, st.columns([1, 2], gap="medium")
    with left:
        players = members_input(scene, "Today's players", "players", _regulars(model))
        together = _wishes(scene, "Keep together", players, None)
        apart = _wishes(scene, "Keep apart", players, 2)
    with right:
        if len(players) < 2:
            st.write("Name at least two players to split them.")
            return
        work = partial(model.fair_sides, players, together, apart)
        found = jobs.once("matches.fit.fair", (model, repr(work.args)), work, "Searching")
        best = found.iloc[0]
        st.write(as_text(f"The fairest split is {listing(best['first'], 50)} against {listing(best['second'], 50)}."))
        _show_sides(found, best, "the first side", "the second", "fair-sides")


def _wishes(scene: Scene[MatchOWA], label: str, players: list[Any], most: int | None) -> list[list[Any]]:
    """Groups of players. Each one that is filled in opens a box for another."""
    groups: list[list[Any]] = []
    for place in count():
        options = scene.kept(f"{label}.{place}", max_selections=most, placeholder="Two" + " or more" * (most is None))
        group = st.multiselect(label, players, label_visibility="collapsed" if place else "visible", **options)
        groups += [group] * (len(group) > 1)
        if len(group) < 2 and not scene.source.chosen(f"{label}.{place + 1}", []):
            break
    return groups


def _show_sides(table: pd.DataFrame, best: pd.Series, first: str, second: str, key: str) -> None:
    st.markdown(f"##### {_chances(best, first, second)}", anchors=False)
    names = {name: [", ".join(map(str, side)) for side in table[name]] for name in table.filter(_SIDE_COLUMNS)}
    unused = ["note"] * (not table["note"].any()) + ["draw"] * (not table["draw"].any())
    table = table.assign(**names).drop(columns=unused).round(3)
    # A grid would cut the names off, and a plain table wraps them.
    shown = {name: list(map(as_text, sides)) for name, sides in names.items()}
    shown |= {name: list(map(percent, table[name])) for name in table.filter(["win", "draw", "loss"])}
    st.table(pd.DataFrame(shown).rename(columns=str.capitalize), hide_index=True)
    download("Download CSV", f"{key}.csv", partial(csv_bytes, table), type="tertiary")
    note = f" Note: {best['note']}." * bool(best["note"])
    st.caption(as_text(f"With the latest scores, and no advantage for either side.{note}"))


USES = {"Try one match": _try_one, "Best line-up": _best_lineup, "Fair sides": _fair_sides}
