"""The rows of a table of measures or criteria, by name."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from dashboard import jobs
from dashboard.steering import steer
from dashboard.views.scene import Scene
from dashboard.widgets import as_text
from ltacore.errors import quote
from ltacore.reading.row_names import named_rows, naming_columns

_MOST_LISTED = 3000  # more names would make every run of the page slow, so one of them is typed


def name_columns(scene: Scene[Any]) -> list[str]:
    assert scene.dataset is not None
    key = scene.dataset.table, scene.dataset.roles
    return scene.once("names", key, partial(naming_columns, scene.dataset))


def named(scene: Scene[Any]) -> pd.DataFrame:
    """Each line of the file once, in its order."""
    data, chosen = scene.dataset, scene.source.chosen("naming")
    assert data is not None
    column = chosen if chosen in name_columns(scene) else None
    work = partial(named_rows, data, column)
    return jobs.start(f"{scene.family.name}.fit.rows", (data.table, data.roles, column), work, 2).result()


def name_control(scene: Scene[Any]) -> None:
    if len(columns := name_columns(scene)) > 1:
        st.selectbox("Name the rows by", columns, **scene.kept("naming", width=300))


def picked_row(scene: Scene[Any], key: str, usual: str | None = None) -> str:
    names = named(scene).index
    return name if (name := scene.source.chosen(key)) in names else usual or names[0]


def pick_row(scene: Scene[Any], label: str, key: str, usual: str | None = None) -> str:
    """The control behind `picked_row`."""
    names, now, source = named(scene).index, picked_row(scene, key, usual), scene.source
    if len(names) <= _MOST_LISTED:
        draw = partial(st.selectbox, label, names, names.get_loc(now), width=300)
        steer(source.key(f"{key}.{hash(tuple(names))}"), now, draw, partial(source.look_at, key))
        return now
    typed = source.chosen(key, now)
    steer(source.key(key), typed, partial(st.text_input, label, typed, width=300), partial(source.look_at, key))
    if typed != now:
        st.caption(as_text(f"No row is called {quote(typed)}, so this is {quote(now)}."))
    return now
