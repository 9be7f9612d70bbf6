"""The files that a page works on, and all that the visitor has set. docs/reference/developing.md draws the flow."""

from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial
from hashlib import sha256
from typing import Any
from uuid import uuid4

import pandas as pd

from dashboard import jobs
from dashboard.steering import mirrored
from ltacore.model import Model
from ltacore.reading.dataset import Dataset
from ltacore.reading.guessing.offers import offered_context
from ltacore.reading.guessing.roles import guess_roles
from ltacore.reading.properties import read_properties
from ltacore.reading.reader import read_dataset
from ltacore.reading.tables import Table, read_table
from ltacore.roles import Roles
from ltacore.studies.examples import EXAMPLES, Example
from ltacore.workflow.loading import model_from_bytes

# Unlike `read_data`, the dashboard uses the whole table unless it is told otherwise.
WHOLE_TABLE: dict[str, Any] = {"gaps": True, "categories": True}
# Most widgets start afresh when the reading changes. These outlast a correction, and those of the page's layout stay
# as they are when it shows other data.
_LASTING = {"include", "exclude", "worded", "pinned", "new-rows", "candidates", "tested"}
_LAYOUT = {"tab", "use", "check", "more", "pins", "numbers"}
_MOST_UNDONE = 50


@dataclass(frozen=True)
class Settings:
    """All that decides what is fitted to a file. Nothing in it is ever changed: a change makes a new one."""

    file_options: dict[str, Any] = field(default_factory=dict)
    roles: dict[str, Any] = field(default_factory=dict)
    properties: "File | None" = None
    brought: "File | None" = None  # a model that came with the table. It is shown until anything else is set
    mode: str = "Auto"
    hand_set: dict[str, Any] = field(default_factory=dict)  # the sliders' values in Manual
    choices: dict[str, Any] = field(default_factory=dict)  # what holds in every mode, such as pins


@dataclass(eq=False)
class File:
    """A table as it came. Of the settings, a table of properties or of new rows uses only those of the reading."""

    name: str
    content: bytes = field(repr=False)
    settings: Settings = field(default_factory=Settings)
    usual_roles: dict[str, Any] = field(default_factory=dict)  # as given before any correction
    identity: str = field(default_factory=lambda: uuid4().hex)

    def change(self, **settings: Any) -> None:
        self.settings = replace(self.settings, **settings)

    @property
    def version(self) -> str:
        """Stands for the file as it is read."""
        now = self.settings
        reading = self.identity, now.file_options, now.roles, now.properties and now.properties.version
        return sha256(ascii(reading).encode()).hexdigest()[:32]

    @property
    def is_corrected(self) -> bool:
        return bool(self.settings.file_options) or self.settings.roles != self.usual_roles

    def read(self, slot: str) -> Table:
        work = partial(read_table, self.content, self.name, **self.settings.file_options)
        return jobs.once(slot, (self.identity, repr(self.settings.file_options)), work, "Reading the file")


@dataclass(frozen=True, eq=False)
class KeptFit:
    """What it takes to fit a model again. The model itself does not outlast a reload."""

    settings: Settings
    roles: Roles
    estimator: Model


@dataclass(eq=False, kw_only=True)
class Source(File):
    """An example, an uploaded table or a saved model, with all that the visitor has done to it."""

    family: str
    slot: str  # on its page's desk: an example's key, "upload", "model", or "new" for a file that is not yet opened
    columns: set[str] = field(default_factory=set)  # as last read
    corrected_like: str | None = None  # the name of an earlier upload with these columns
    history: list[Settings] = field(default_factory=list)  # the present ones are last
    kept_fits: dict[str, KeptFit] = field(default_factory=dict)
    sliders: dict[str, Any] = field(default_factory=dict)  # as last shown, in any mode
    view: dict[str, Any] = field(default_factory=dict)  # by widget's key, what is looked at. It changes no fit

    @classmethod
    def of_example(cls, key: str) -> "Source":
        example = EXAMPLES[key]
        properties = File(example.properties.name, example.properties.read_bytes()) if example.properties else None
        roles = {"family": example.family} | example.roles
        settings = Settings(roles=roles, properties=properties)
        return cls(f"{key}.csv", example.content(), settings, roles, family=example.family, slot=key)

    @property
    def example(self) -> Example | None:
        return EXAMPLES.get(self.slot)

    @property
    def is_model(self) -> bool:
        return self.name.lower().endswith(".json")

    @property
    def shows_brought(self) -> bool:
        brought = self.settings.brought
        return brought is not None and self.settings == Settings(roles=self.usual_roles, brought=brought)

    @property
    def size(self) -> int:
        settings = [self.settings, *self.history, *(kept.settings for kept in self.kept_fits.values())]
        held = [self, *self.view.copy().values(), self.settings.brought, *(each.properties for each in settings)]
        return sum(len(file.content) for file in {each for each in held if isinstance(each, File)})

    def copy(self) -> "Source":
        """For another tab, to go its own way. The bytes stay shared, and this tab may be drawing meanwhile."""
        return deepcopy(replace(self, kept_fits=self.kept_fits.copy(), view=self.view.copy()))

    def choice(self, name: str, usual: Any = None) -> Any:
        return self.settings.choices.get(name, usual)

    def choose(self, name: str, value: Any) -> None:
        self.change(choices=self.settings.choices | {name: value})

    def note_settings(self) -> None:
        """Call this once in each run, so that a change can be undone."""
        if self.history[-1:] != [self.settings]:
            self.history = [*self.history[-_MOST_UNDONE:], self.settings]

    def undo(self) -> None:
        if len(self.history) > 1:
            self.history.pop()
            self.settings = self.history[-1]

    def model(self) -> Model:
        work = partial(model_from_bytes, (self.settings.brought or self).content)
        return jobs.once(f"{self.family}.model", self.version, work, "Opening")

    def table(self) -> Table:
        table = self.read(f"{self.family}.table")
        self.columns = set(table.names)
        return table

    def dataset(self) -> Dataset:
        work = partial(read_dataset, self.table(), **WHOLE_TABLE | self.settings.roles)
        return jobs.once(f"{self.family}.dataset", self.version, work, "Reading the rows")

    def guessed_roles(self) -> Roles:
        """These exist also where the dataset is refused."""
        work = partial(guess_roles, self.table(), **WHOLE_TABLE | self.settings.roles)
        return jobs.once(f"{self.family}.roles", self.version, work, "Finding the columns' roles")

    def possible_context(self, roles: Roles) -> list[str]:
        """The unused columns that may be context. The outcome and its parts are never among them."""
        return jobs.once(f"{self.family}.context", self.version, partial(offered_context, self.table(), roles))

    def properties_table(self, dataset: Dataset) -> pd.DataFrame | None:
        if (file := self.settings.properties) is None or dataset.kind not in ("bags", "matches"):
            return None
        work = partial(
            read_properties, file.read(f"{self.family}.properties.table"), members=dataset.names, **file.settings.roles
        )
        return jobs.once(f"{self.family}.properties", self.version, work, "Reading the properties")

    def key(self, name: str) -> str:
        if name in _LAYOUT:
            return f"{self.family}.{name}"
        return f"{self.family}.{name}.{self.identity if name in _LASTING else self.version}"

    def kept(self, name: str, **more: Any) -> dict[str, Any]:
        """The arguments of a widget whose value lives in `view`."""
        return {"key": mirrored(self.view, self.key(name)), **more}

    def chosen(self, name: str, otherwise: Any = None) -> Any:
        """A value in `view`, whose widget may be drawn later or not be on screen at all."""
        return self.view.get(self.key(name), otherwise)

    def look_at(self, name: str, value: Any) -> None:
        """Set a value in `view` that has no widget on screen."""
        self.view[self.key(name)] = value
