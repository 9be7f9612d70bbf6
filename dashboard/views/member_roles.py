"""Members in roles, for bags and matches: their settings, and a bag with one member in each role."""

from typing import Any

import pandas as pd
import streamlit as st

from dashboard.source import Source
from dashboard.views.scene import Scene
from dashboard.views.settings import choice
from dashboard.widgets import as_text
from ltacore.bags.leaderboard import LeaderboardModel
from ltacore.bags.seats import RoleBag, Seat
from ltacore.model import Model
from ltacore.reading.dataset import Dataset


def roles_of(model: Model) -> list[str]:
    return model.role_importance_.index.tolist() if isinstance(model, LeaderboardModel) else []


def member_settings(source: Source, dataset: Dataset) -> dict[str, Any]:
    properties = source.properties_table(dataset)
    in_roles = {"role_effects": True} if _has_roles(dataset) and source.choice("role_effects") else {}
    return in_roles | ({} if properties is None else {"properties": properties})


def role_controls(source: Source, dataset: Dataset) -> None:
    if _has_roles(dataset):
        help = "Let a member be better in one role than in another."
        choice(source, "role_effects", False, st.toggle, "Effects of members in roles", help=help)


def assignment_inputs(scene: Scene[LeaderboardModel], key: str = "assigned", skip: int = 0, side: str = "") -> None:
    """The controls behind `chosen_assignment`."""
    names, usual = scene.model.scores_.index.tolist(), _usual_assignment(scene.model, skip)
    for role in roles_of(scene.model):
        label = as_text(f"{role}, for {side}" if side else role)
        st.multiselect(label, names, usual[role], accept_new_options=True, **scene.kept(f"{key}.{role}"))


def chosen_assignment(scene: Scene[LeaderboardModel], key: str = "assigned", skip: int = 0) -> RoleBag:
    """At first each role has one member, counted from the `skip`-th."""
    usual = _usual_assignment(scene.model, skip).items()
    return RoleBag(Seat(name, role) for role, first in usual for name in scene.source.chosen(f"{key}.{role}", first))


def assignment_table(bag: RoleBag) -> pd.DataFrame:
    return pd.DataFrame([(seat.role, seat.name) for seat in bag.seats], columns=["role", "member"])


def _usual_assignment(model: LeaderboardModel, skip: int) -> dict[str, list[Any]]:
    names = model.scores_.index.tolist()
    return {role: [names[(skip + place) % len(names)]] for place, role in enumerate(roles_of(model))}


def _has_roles(dataset: Dataset) -> bool:
    return bool(dataset.roles.role or dataset.roles.slot_roles)
