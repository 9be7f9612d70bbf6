"""From the settings on screen to the model on screen."""

from copy import copy
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard import jobs
from dashboard.source import Source
from dashboard.views.address import write_address
from dashboard.views.scene import Family, Scene
from dashboard.views.settings import Control, mode_control, place_controls, show_controls
from ltacore.reading.dataset import Dataset
from ltacore.workflow.fitting import estimator_for, fit_dataset

_WAIT_FOR_AUTO = 1.5  # seconds, after which a quick fit stands in for it
# Only a large table is worth a warm start, which lets a fit depend a little on the one before it.
_WARM_START_ROWS = 20_000


def fit_scene(family: Family, source: Source, dataset: Dataset, side: DeltaGenerator) -> Scene:
    """Draw the settings in `side`, and fit to them. Auto's fit goes on in every mode, to be drawn behind the others."""
    with side:
        mode = mode_control(source)
    common, controls = family.common_settings(source, dataset), family.controls(dataset)
    paper = family.paper_settings(dataset) if mode == "Paper" else {}
    auto_key, auto_job = _start(source, dataset, "auto", common, remember=2)
    # Only the first run waits, or every click during a long fit would. In another mode, that is the one after a reload.
    awaited = st.session_state.get(f"awaited.{family.name}")
    if awaited is None or (mode == "Auto" and awaited != auto_key):
        st.session_state[f"awaited.{family.name}"] = auto_key
        auto_job.wait(_WAIT_FOR_AUTO)
    finished, auto = auto_job.done, auto_job.value
    learned = auto.settings_ if auto else {}

    place_controls(source, controls, {"Auto": learned, "Manual": source.hand_set, "Paper": paper}[mode])
    with side:
        _show_settings(family, source, dataset, controls, mode)
    write_address(source)
    manual = family.manual_settings(source.sliders | common, learned)
    sliders = estimator_for(dataset)(**manual)
    if mode == "Auto" and finished:
        return Scene(family, source, auto_job.result(), dataset, mode, auto_key, None, sliders)

    settings = family.manual_settings(common | paper, learned) if mode == "Paper" else manual
    if mode == "Auto":
        mode = "Preview"
        auto_job.follow("This is a quick first fit. Learning the settings and the intervals")
    key, job = _start(source, dataset, "manual", settings, remember=3)
    model = job.result("Fitting")
    if mode != "Preview" and source.chosen("intervals", False):
        slower = _start(source, dataset, "intervals", settings | {"intervals": True}, remember=1)[1]
        model = slower.result() if slower.ready("Computing intervals") else model
    return Scene(family, source, model, dataset, mode, key, auto, sliders)


def _show_settings(family: Family, source: Source, dataset: Dataset, controls: list[Control], mode: str) -> None:
    with st.container(key="sliders", gap="xsmall"):
        show_controls(source, (control for control in controls if control.main))
    # Even hidden widgets are redrawn at each move of a slider, so these exist only while they show.
    if (more := st.expander("More settings", key=f"{family.name}.more", on_change="rerun")).open:
        with more:
            if mode != "Auto":
                st.toggle("Compute intervals", help="By refitting many times.", **source.kept("intervals"))
            family.common_controls(source, dataset)
            show_controls(source, (control for control in controls if not control.main))


def _start(
    source: Source, dataset: Dataset, slot: str, settings: dict[str, Any], remember: int
) -> tuple[str, jobs.Job[Any]]:
    key = repr([source.version, {name: value for name, value in settings.items() if name != "properties"}])
    lane: jobs.Lane = "page" if slot == "manual" else "fit"
    slot, model = f"{source.family}.fit.{slot}", estimator_for(dataset)(**settings)
    if len(dataset.y) > _WARM_START_ROWS and "warm_start" in model.get_params() and (earlier := jobs.results(slot)):
        model = copy([*earlier.values()][-1]).set_params(**model.get_params() | {"warm_start": True})
    return key, jobs.start(slot, key, lambda: _fit(dataset, model), remember, lane)


def _fit(dataset: Dataset, model: Any) -> Any:
    fit_dataset(dataset, model)
    # A calibrated mean works out its intervals when first asked, which must not happen while a page is drawn.
    if model.has_intervals_ and model.kind == "measures":
        model.weight_intervals()
    return model
