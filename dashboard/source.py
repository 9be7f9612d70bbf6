"""The files that a page works on, the visitor's corrections to how they are read, and their settings."""

import re
from copy import deepcopy
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from uuid import uuid4

import pandas as pd
import streamlit as st

from dashboard import jobs
from ltacore.reading.dataset import Dataset, build_dataset
from ltacore.reading.guessing.roles import guess_roles
from ltacore.reading.properties import read_properties
from ltacore.reading.tables import Table, read_table
from ltacore.roles import Roles
from ltacore.studies.examples import EXAMPLES, Example

# Unlike `read_data`, the dashboard uses the whole table unless it is told otherwise.
WHOLE_TABLE: dict[str, Any] = {"gaps": True, "categories": True}
# The widgets that outlast a correction to how the file is read.
_LASTING = {"include", "exclude", "worded", "pinned"}
_MOST_UNDONE = 50
_IDENTITY = re.compile("[0-9a-f]{32}")


@dataclass(eq=False)
class File:
    """A table as it came, and the corrections to the guesses about it."""

    name: str
    content: bytes = field(repr=False)
    file_options: dict[str, Any] = field(default_factory=dict)
    roles: dict[str, Any] = field(default_factory=dict)
    identity: str = field(default_factory=lambda: uuid4().hex)

    @property
    def usual_roles(self) -> dict[str, Any]:
        """The roles that are given before any correction."""
        return {}

    @property
    def is_corrected(self) -> bool:
        return bool(self.file_options) or self.roles != self.usual_roles

    def undo_corrections(self) -> None:
        self.file_options, self.roles = {}, self.usual_roles

    def read(self, slot: str) -> Table:
        work = partial(read_table, self.content, self.name, **self.file_options)
        return jobs.once(slot, (self.identity, repr(self.file_options)), work, "Reading the file")


@dataclass(frozen=True)
class Setup:
    """All that the visitor has set, at one moment. The fields are those of `Source`."""

    file_options: dict[str, Any]
    roles: dict[str, Any]
    mode: str
    hand_set: dict[str, Any]
    choices: dict[str, Any]
    properties: File | None


@dataclass(frozen=True, eq=False)
class KeptFit:
    """What it takes to fit a model again. The model itself does not outlast a reload."""

    setup: Setup
    roles: Roles
    estimator: Any


@dataclass(eq=False, kw_only=True)
class Source(File):
    """The table or saved model of a page, with all that goes when another takes its place."""

    family: str
    example_key: str | None = None
    properties: File | None = None
    new_rows: File | None = None
    corrections: int = 0
    mode: str = "Auto"
    sliders: dict[str, Any] = field(default_factory=dict)  # as last shown, in any mode
    hand_set: dict[str, Any] = field(default_factory=dict)  # as last shown in Manual
    choices: dict[str, Any] = field(default_factory=dict)  # the settings that Auto does not learn, such as pins
    history: list[Setup] = field(default_factory=list)  # the present one is last
    kept_fits: dict[str, KeptFit] = field(default_factory=dict)
    tab: str = "Model"

    @classmethod
    def of_example(cls, key: str) -> "Source":
        example = EXAMPLES[key]
        properties = File(example.properties.name, example.properties.read_bytes()) if example.properties else None
        roles = dict(example.roles)
        return cls(
            f"{key}.csv", example.content(), roles=roles, family=example.family, example_key=key, properties=properties
        )

    @property
    def example(self) -> Example | None:
        return EXAMPLES[self.example_key] if self.example_key else None

    @property
    def usual_roles(self) -> dict[str, Any]:
        return dict(self.example.roles) if self.example else {}

    @property
    def is_model(self) -> bool:
        return self.name.lower().endswith(".json")

    @property
    def size(self) -> int:
        setups = [*self.history, *(kept.setup for kept in self.kept_fits.values())]
        files = {self, self.properties, self.new_rows, *(setup.properties for setup in setups)}
        return sum(len(file.content) for file in files if file)

    @property
    def version(self) -> str:
        return f"{self.identity}.{self.corrections}"

    def changed(self) -> None:
        """Call this after any correction."""
        self.corrections += 1
        jobs.drop(f"{self.family}.fit")

    def choose(self, name: str, value: Any) -> None:
        self.choices = self.choices | {name: value}

    @property
    def setup(self) -> Setup:
        copies = deepcopy((self.file_options, self.roles, self.mode, self.hand_set, self.choices))
        return Setup(*copies, self.properties)

    def note_setup(self) -> None:
        """Call this once in each run, so that a change can be undone."""
        if self.history[-1:] != [setup := self.setup]:
            self.history = [*self.history[-_MOST_UNDONE:], setup]

    def undo(self) -> None:
        if len(self.history) > 1:
            self.history.pop()
            self.go_back_to(self.history[-1])

    def go_back_to(self, setup: Setup) -> None:
        if (self.file_options, self.roles, self.properties) != (setup.file_options, setup.roles, setup.properties):
            self.changed()
        self.file_options, self.roles, self.properties = dict(setup.file_options), dict(setup.roles), setup.properties
        self.mode, self.hand_set, self.choices = setup.mode, setup.hand_set, setup.choices

    def table(self) -> Table:
        return self.read(f"{self.family}.table")

    def guessed_roles(self, table: Table) -> Roles:
        work = partial(guess_roles, table, family=self.family, **WHOLE_TABLE | self.roles)
        return jobs.once(f"{self.family}.roles", self.version, work, "Finding the columns' roles")

    def dataset(self, table: Table, roles: Roles) -> Dataset:
        work = partial(build_dataset, table, roles)
        return jobs.once(f"{self.family}.dataset", self.version, work, "Reading the rows")

    def properties_as_read(self) -> Table:
        assert self.properties is not None
        return self.properties.read(f"{self.family}.properties.table")

    def properties_table(self, dataset: Dataset) -> pd.DataFrame | None:
        if self.properties is None or dataset.kind != "bags":
            return None
        work = partial(read_properties, self.properties_as_read(), members=dataset.X.names, **self.properties.roles)
        return jobs.once(f"{self.family}.properties", self.version, work, "Reading the properties")

    def key(self, name: str) -> str:
        """The key of a widget that depends on the data, so that it starts afresh when they change."""
        return f"{self.family}.{name}.{self.identity if name in _LASTING else self.version}"

    def kept(self, name: str, **more: Any) -> dict[str, Any]:
        """The arguments that let such a widget outlast a switch of tab or page, and a reload."""
        return {"key": self.key(name), "persist_state": "session", **more}

    def chosen(self, name: str, otherwise: Any) -> Any:
        """The value of such a widget, which may be drawn later or not be on screen at all."""
        return st.session_state.get(self.key(name), otherwise)


def without_orphans(state: dict[str, Any]) -> dict[str, Any]:
    """A session's state without the keys of those sources that are no longer in it."""
    present = {value.identity for value in state.values() if isinstance(value, Source)}
    return {key: value for key, value in state.items() if present.issuperset(_IDENTITY.findall(key)[-1:])}


def current(family: str) -> Source:
    """The page's source: at first, its family's first example."""
    if f"{family}.source" not in st.session_state:
        use(Source.of_example(next(key for key, example in EXAMPLES.items() if example.family == family)))
    return st.session_state[f"{family}.source"]


def upload_of(family: str) -> Source | None:
    """The visitor's last upload, which stays on offer while they look at examples."""
    return st.session_state.get(f"{family}.upload")


def use(source: Source) -> None:
    jobs.drop(f"{source.family}.")
    st.session_state[f"{source.family}.source"] = source
    if source.example is None:
        st.session_state[f"{source.family}.upload"] = source
