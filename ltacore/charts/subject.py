"""A model as its charts see it: what its axes are called, and what is drawn behind it."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Generic

import plotly.graph_objects as go
from typing_extensions import TypeVar

from ltacore.charts.figure import plain
from ltacore.model import Model

M = TypeVar("M", bound=Model, default=Model, covariant=True)
T = TypeVar("T")
Charts = dict[str, go.Figure]  # by name, the main ones first

_OF_A_MATCH = {"number": "margin", "binary": "result", "ordered": "result (win = 1)"}


@dataclass(frozen=True)
class Subject(Generic[M]):
    model: M
    behind: M | None = None  # another fit, which is drawn in orange
    behind_name: str = "Auto"

    def once(self, name: str, key: Hashable, work: Callable[[], T]) -> T:
        """Slow work on a model. A page that draws it many times remembers the result while `key` stays the same."""
        return work()

    @property
    def target(self) -> str:
        """What the model predicts, ready for a chart."""
        is_time = bool(self.model.roles and self.target_name in self.model.roles.times)
        return plain(f"chance of {self.event}" if self.event else self.target_name + " in seconds" * is_time)

    @property
    def target_name(self) -> str:
        if self.model.kind == "matches":
            return _OF_A_MATCH[self.model.outcome_]
        return (self.model.roles and self.model.roles.target) or ("score" if self.model.judged_ else "outcome")

    @property
    def event(self) -> str | None:
        """What a prediction is the chance of, if it is one."""
        if self.model.outcome_ != "binary":
            return None
        if self.model.kind == "matches":
            return "beating a rival" if self.model.state.most_sides else "a win"
        no, yes = self.model.classes_
        if self.labels:
            return str(yes)
        return self.target_name if isinstance(yes, str) or (no, yes) == (0, 1) else None

    @property
    def labels(self) -> dict[float, str]:
        """Where each label of a target in words stands on the outcome's scale."""
        labels = self.model.roles.labels if self.model.roles else ()
        return {rank / (len(labels) - 1): label for rank, label in enumerate(labels)}
