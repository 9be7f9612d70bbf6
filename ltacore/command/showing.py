"""Opening the dashboard on what a Python program holds."""

import os
import subprocess
import sys
import webbrowser
from dataclasses import asdict
from html import escape
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from ltacore.bags.latent import LatentOWA
from ltacore.bags.seats import seats_of
from ltacore.command.serve import Opening
from ltacore.errors import InputError
from ltacore.model import Model
from ltacore.reading.dataset import Dataset
from ltacore.reading.guessing.given import checked_roles
from ltacore.reading.parquet import frame_bytes
from ltacore.reading.tables import frame_table
from ltacore.table_model import TableModel

_SERVER = "from ltacore.command.serve import serve_parent; serve_parent()"


class Dashboard:
    """A server on this machine alone. It runs until `stop`, the end of a `with` block, or the end of the program."""

    _running: set["Dashboard"] = set()  # noqa: RUF012  A server must outlive its last reference.

    def __init__(self, opening: Opening) -> None:
        self._process = process = subprocess.Popen(
            [sys.executable, "-P", "-c", _SERVER],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # or interrupting any cell of a notebook would stop it
        )
        assert process.stdin and process.stdout
        self._running.add(self)
        try:
            process.stdin.write(opening.piped())
            process.stdin.flush()
            self.url = next((line.split()[-1].decode() for line in process.stdout if b"/?open=" in line), "")
            if not self.url:
                raise RuntimeError("The dashboard did not start. Run `lta` in a terminal to see why.")
        except BaseException:
            self.stop()
            raise

    def stop(self) -> None:
        if self in self._running:
            self._running.remove(self)
            self._process.kill()
            self._process.communicate()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"Dashboard({self.url if self in self._running else 'stopped'})"

    def _repr_html_(self) -> str | None:
        link = f'<a href="{escape(self.url)}" target="_blank">Open the dashboard</a>. <code>.stop()</code> ends it.'
        return link if self in self._running else None


def show(
    what: pd.DataFrame | Dataset | Model | str | Path,
    rows: pd.DataFrame | Dataset | None = None,
    *,
    open_browser: bool = True,
    **reading: Any,
) -> Dashboard:
    """Open the dashboard on a table, a file, or a fitted model with its `rows`, and return once it listens.

    `reading` holds keywords of `read_data`, such as `target`. A `LatentOWA` that was fitted here brings its own rows.
    """
    dashboard = Dashboard(_opening(what, rows, reading))
    if open_browser:
        webbrowser.open(dashboard.url)
    return dashboard


def _opening(what: Any, rows: Any, reading: dict[str, Any]) -> Opening:
    model, table = (what, rows) if isinstance(what, Model) else (None, what)
    if model is None and rows is not None:
        raise InputError("Only a fitted model comes with rows: show(model, rows).")
    if isinstance(table, str | Path) and model is None and not reading:
        return Opening.of_file(Path(table))
    saved, name, roles = model.file_bytes() if model else b"", "DataFrame", dict[str, Any]()
    if table is None and isinstance(model, LatentOWA) and model.training:
        name, (table, roles) = "the model's rows", _own_rows(model)
    elif table is None and model:
        return Opening("model.json", saved)
    elif isinstance(table, Dataset):
        name, roles, table = table.table.name, asdict(table.roles), _cells(table)
    elif not isinstance(table, pd.DataFrame):
        kinds = "a DataFrame, what read_data returns, a fitted model, or a path without keywords"
        raise InputError(f"show takes {kinds}, and not this {type(table).__name__}.")
    elif model:
        roles = _reading_for(model, table)
    roles |= {"lower_is_better": True} if model and model.lower_is_better else {}
    family = reading.pop("family", roles.pop("family", None))
    # A slip in a keyword is told here, and not on the page.
    roles = checked_roles(frame_table(table.head(50).dropna(how="all")), family, roles | reading)
    return Opening(name, frame_bytes(table), roles | ({"family": family} if family else {}), saved)


def _cells(data: Dataset) -> pd.DataFrame:
    """The table as its file had it. Numbers that were stored as such stay numbers, whatever the decimal mark."""
    table = data.table
    cells = table.cells.drop(columns=list(table.added)).reset_index(drop=True)
    stored = {name: values for name, values in table.stored.items() if (np.isnan(values) == (cells[name] == "")).all()}
    return cells.assign(**stored)[~np.isin(table.lines, list(table.broken))]


def _reading_for(model: Model, table: pd.DataFrame) -> dict[str, Any]:
    names = set(map(str, table.columns))
    if model.roles and set(model.roles.used) <= names:
        return asdict(model.roles) | {"ignored": None, "header": None}
    roles: dict[str, Any] = {"family": model.family, "given_scores": model.kind == "scores" or None}
    if isinstance(model, TableModel):
        roles["columns"] = list(model.feature_names_in_)
    return roles | {"context": list(model.context_levels_) or None}


def _own_rows(model: LatentOWA) -> tuple[pd.DataFrame, dict[str, Any]]:
    """With one row a member, which is the layout that holds amounts and roles too."""
    rows, target = model.training, (model.roles and model.roles.target) or "outcome"
    assert rows is not None
    seats = [(place, *seat) for place, bag in enumerate(rows.bags) for seat in seats_of(bag)]
    members = pd.DataFrame(seats, columns=["bag", "member", "role", "amount"])
    labels = model.labels if isinstance(next(iter(rows.outcome.classes), 0), str) else None
    outcomes = np.array(labels)[np.searchsorted(rows.outcome.levels, rows.y)] if labels else rows.y
    further = {"sample_weight": rows.weights if np.ptp(rows.weights) else None, "group": rows.groups}
    further = {role: values for role, values in further.items() if values is not None}
    by_bag = pd.DataFrame({target: outcomes, **further}).join(rows.context.reset_index(drop=True))
    roles = {"layout": "long", "bag_id": "bag", "columns": ["member"], "target": target, "labels": labels}
    roles |= {"amount": "amount", "amount_kind": "counts" if rows.bags.whole else "shares"}
    roles |= {"role": "role" if rows.bags.seats else None, "context": list(rows.context)}
    members = members if rows.bags.seats else members.drop(columns="role")
    return members.join(by_bag, on="bag"), roles | {role: role for role in further}
