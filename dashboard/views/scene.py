"""What the Bags and the Measures page each bring to the workbench, and what it hands to their tabs."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from dashboard import jobs
from dashboard.charts.figure import plain
from dashboard.source import Source
from dashboard.views.settings import Control
from ltacore.evaluation.compare import Comparison, compare
from ltacore.reading.dataset import Dataset

Charts = dict[str, go.Figure]


@dataclass(frozen=True)
class Case:
    """One row or bag, from the table or made by hand, with its prediction broken down."""

    X: Any
    position: int | None  # among the training rows
    chart: go.Figure
    parts: pd.DataFrame


@dataclass(frozen=True)
class Family:
    name: str
    question: str
    controls: Callable[[Dataset], list[Control]]
    # The arguments of the estimator that hold in every mode, and what draws their controls.
    common_settings: Callable[[Source, Dataset], dict[str, Any]]
    common_controls: Callable[[Source, Dataset], None]
    paper_settings: Callable[[Dataset], dict[str, Any]]
    # Turns the controls' values into arguments of the estimator, given Auto's settings so far.
    manual_settings: Callable[[dict[str, Any], dict[str, Any]], dict[str, Any]]
    model_tab: Callable[["Scene"], None]
    report_charts: Callable[["Scene"], Charts]
    chosen_case: Callable[["Scene"], Case | None]
    result_tables: Callable[["Scene"], dict[str, pd.DataFrame]]
    uses: Callable[["Scene"], Mapping[str, Callable[["Scene"], None]]]


@dataclass(frozen=True)
class Scene:
    """A fitted model on screen. A saved model comes without `dataset`."""

    family: Family
    source: Source
    model: Any
    dataset: Dataset | None = None
    mode: str = "Saved"
    key: Hashable = None  # identifies the model among this source's
    auto: Any = None  # Auto's model, where another one is on screen
    manual: Any = None  # an unfitted estimator with the sliders' values

    @property
    def target(self) -> str:
        """The outcome's name, ready for a chart."""
        return plain(self.target_name)

    @property
    def target_name(self) -> str:
        return self.model.roles.target if self.model.roles else "outcome"

    @property
    def labels(self) -> dict[float, str]:
        """Where each label of a target in words stands on the outcome's scale."""
        labels = self.model.roles.labels if self.model.roles else ()
        return {rank / (len(labels) - 1): label for rank, label in enumerate(labels)}

    def kept(self, name: str, **more: Any) -> dict[str, Any]:
        return self.source.kept(name, **more)

    def comparison(self) -> jobs.Job[Comparison]:
        """The cross-validation of this model, started now if it has not been."""
        data = self.dataset
        assert data is not None
        model = self.model
        return jobs.start(
            self._check_slot,
            self.key,
            lambda: compare(model, data.X, data.y, sample_weight=data.sample_weight, groups=data.groups),
            remember=4,
            lane="check",
        )

    def known_comparison(self) -> Comparison | None:
        return jobs.results(self._check_slot).get(self.key)

    @property
    def _check_slot(self) -> str:
        return f"{self.family.name}.fit.check.{self.mode == 'Auto'}"
