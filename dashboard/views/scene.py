"""What each fitting page brings to the workbench, and what it hands to their tabs."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import pandas as pd
import plotly.graph_objects as go

from dashboard import jobs
from dashboard.source import Source
from dashboard.views.settings import Control
from ltacore.charts.results import result_tables
from ltacore.charts.subject import Charts, M, Subject
from ltacore.evaluation.compare import Comparison
from ltacore.evaluation.verdict import Verdict, verdict
from ltacore.model import Model
from ltacore.reading.dataset import Dataset
from ltacore.workflow.fitting import check_dataset

T = TypeVar("T")


@dataclass(frozen=True)
class Case:
    """One row or bag, from the table or made by hand, with its prediction broken down."""

    X: Any
    position: int | None  # among the training rows
    chart: go.Figure
    parts: pd.DataFrame
    context: pd.DataFrame | None = None
    words: Sequence[str] = ()  # the prediction in sentences, where the usual ones will not do


@dataclass(frozen=True)
class Pins:
    """What an expert may set by hand. The model is fitted around it."""

    title: str
    choices: tuple[str, ...]  # the source's choices that hold them
    arguments: Callable[[Source, Dataset], dict[str, Any]]  # for the estimator; empty if nothing is pinned
    controls: Callable[["Scene[Any]"], None]
    offers: Callable[["Scene[Any]"], None] = lambda scene: None  # buttons under the verdict

    def are_set(self, source: Source) -> bool:
        return any(source.choice(name) for name in self.choices)


@dataclass(frozen=True)
class Family:
    """The workbench adds `lower_is_better`, `outcome` and `draws` itself, for an estimator that takes them."""

    name: str
    question: str
    terms: Sequence[str]  # those of the glossary that the page uses
    controls: Callable[[Dataset], list[Control]]
    # The arguments of the estimator that hold in every mode, and what draws their controls.
    common_settings: Callable[[Source, Dataset], dict[str, Any]]
    common_controls: Callable[[Source, Dataset], None]
    paper_settings: Callable[[Source, Dataset], dict[str, Any]] | None  # None where no paper has any
    # Turns the controls' values into arguments of the estimator, given Auto's settings so far.
    manual_settings: Callable[[dict[str, Any], dict[str, Any]], dict[str, Any]]
    model_tab: Callable[["Scene[Any]"], None]
    model_charts: Callable[["Scene[Any]"], Charts]  # those of the Model tab, with `Scene.behind` drawn behind
    chosen_case: Callable[["Scene[Any]"], Case | None]
    uses: Callable[["Scene[Any]"], Mapping[str, Callable[["Scene[Any]"], None]]]
    report_charts: Callable[["Scene[Any]"], Charts] | None = None  # if the Model tab leaves some out
    foot_tools: Callable[[], None] = lambda: None  # at the foot of the page, whatever the data
    manual_follows_auto: bool = False  # whether `manual_settings` takes anything from Auto's
    pins: Callable[[Dataset], Pins | None] = lambda dataset: None
    # By name, a score for each member or row that the model ranks. None if it ranks nothing.
    ranked: Callable[["Scene[Any]"], pd.Series | None] = lambda scene: None

    def shown_controls(self, source: Source, dataset: Dataset) -> tuple[list[Control], list[Control]]:
        """Those that stand in view, and those under "More settings"."""
        controls = [each for each in self.controls(dataset) if not each.is_idle(source)]
        in_view = [each for each in controls if each.main][:3]
        return in_view, [each for each in controls if each not in in_view]


@dataclass(frozen=True, kw_only=True)
class Scene(Subject[M]):
    """A fitted model on screen. A saved model comes without `dataset`."""

    family: Family
    source: Source
    dataset: Dataset | None = None
    mode: str = "Saved"  # one of `MODES`, or this for a model from a file
    key: Hashable = None  # identifies the model among this source's
    manual: Model | None = None  # an unfitted estimator with the sliders' values
    asked: Model | None = None  # the same for the fit that is asked for, whatever stands in for it meanwhile

    @property
    def is_interim(self) -> bool:
        """Whether the model only stands in for one that is still being fitted."""
        return self.model.draft_ and self.dataset is not None

    @property
    def auto(self) -> M | None:
        """Auto's fit in any mode, once it is finished."""
        return self.model if self.mode == "Auto" and not self.is_interim else self.behind

    @property
    def pins(self) -> Pins | None:
        return self.family.pins(self.dataset) if self.dataset else None

    def kept(self, name: str, **more: Any) -> dict[str, Any]:
        return self.source.kept(name, **more)

    def once(self, name: str, key: Hashable, work: Callable[[], T], label: str = "") -> T:
        """Work on a fitted model that is too slow to repeat in each run of the page."""
        return jobs.start(f"{self.family.name}.fit.{name}", key, work, remember=2).result(label)

    def comparison(self) -> jobs.Job[Comparison]:
        """The cross-validation of this model, started now if it has not been."""
        assert self.dataset is not None
        work = partial(check_dataset, self.dataset, self.model)
        return jobs.start(self._check_slot, self.key, work, remember=4, lane="check")

    def known_comparison(self) -> Comparison | None:
        return jobs.results(self._check_slot).get(self.key)

    def tables(self) -> dict[str, pd.DataFrame]:
        return result_tables(self, self.source.chosen("n"))

    def warnings(self) -> list[str]:
        return self.once("warnings", self.model, lambda: self.model.warnings_)

    def verdict(self) -> Verdict:
        """With the comparison, if that is known by now."""
        known = self.known_comparison()
        return self.once("verdict", (self.model, known is None), partial(verdict, self.model, known))

    @property
    def _check_slot(self) -> str:
        return f"{self.family.name}.fit.check.{self.mode == 'Auto'}"
