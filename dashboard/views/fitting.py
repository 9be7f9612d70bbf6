"""From the settings on screen to the model on screen."""

from collections.abc import Callable
from copy import copy
from functools import cache, partial
from typing import Any

import streamlit as st

from dashboard import jobs
from dashboard.internals import Place
from dashboard.source import Source
from dashboard.views import judging
from dashboard.views.address import write_address
from dashboard.views.scene import Family, Scene
from dashboard.views.settings import choice, choice_of, chosen_of, mode_control, place_controls, show_controls
from dashboard.widgets import COMPILING, show_error
from ltacore.bags.model import BagModel
from ltacore.core import compiling
from ltacore.errors import InputError
from ltacore.measures.estimator import CalibratedMean
from ltacore.model import Model
from ltacore.reading.dataset import Dataset
from ltacore.targets import MOST_CLASSES
from ltacore.workflow.fitting import estimator_for, fit_dataset

_WAIT_FOR_AUTO = 0.8  # seconds, after which a quick fit stands in for it
# Only a large table is worth a warm start, which lets a fit depend a little on the one before it.
_WARM_START_ROWS = 20_000
_UNMOVED_CHECKS = ("Could these data tell?",)  # the views of Check that no slider changes
_OUTCOMES = {"auto": "As found", "number": "A number", "binary": "Yes or no", "ordered": "Ordered labels"}


def fit_scene(family: Family, source: Source, dataset: Dataset, side: Place) -> Scene:
    """Draw the settings in `side`, and fit to them. Auto's fit goes on in every mode, to be drawn behind the others."""
    if dataset.roles.judged:
        with side:
            judging.judged_controls(source, dataset)
        common, pins = judging.judged_settings(source, dataset), family.pins(dataset)
        fit = partial(_judged_scene, family, source, judging.answered(source, dataset))
    else:
        with side:
            mode_control(source, family.paper_settings is not None)
        common = _own_settings(source, dataset) | family.common_settings(source, dataset)
        pins = family.pins(dataset) if source.settings.mode != "Paper" else None
        draw_settings = cache(partial(_show_settings, family, source, dataset, side))
        fit = partial(_scene, family, source, dataset, draw_settings=draw_settings)
    try:
        pinned = pins.arguments(source, dataset) if pins else {}
        return fit(common | pinned)
    except InputError as error:
        if not (pins and pins.are_set(source)):
            raise
        # The pins are mended among the charts, so there must be some.
        scene = fit(common, slot="unpinned.")
        show_error(InputError(f"{error.plain} Until that is mended, this is the fit without any pins."))
        return scene


def _judged_scene(family: Family, source: Source, dataset: Dataset, settings: dict[str, Any], slot: str = "") -> Scene:
    """A fit to answers is as quick as a slider's, so nothing need stand in for it."""
    key, job = _start(source, dataset, slot, "manual", settings, remember=3)
    return Scene(job.result("Fitting"), family=family, source=source, dataset=dataset, mode="Auto", key=key)


def _scene(
    family: Family,
    source: Source,
    dataset: Dataset,
    common: dict[str, Any],
    draw_settings: Callable[[], None],
    slot: str = "",
) -> Scene:
    mode, start = source.settings.mode, partial(_start, source, dataset, slot)
    auto_key, auto_job = start("auto", common, remember=4)
    # Another mode takes from Auto what its controls leave open, so it waits for the first one, as after a reload.
    is_compiling = issubclass(estimator_for(dataset), BagModel) and compiling.start() is not None
    if not is_compiling and (mode == "Auto" or not jobs.results(f"{family.name}.fit.{slot}auto")):
        auto_job.wait_once(_WAIT_FOR_AUTO)
    finished, auto = auto_job.done, auto_job.value
    learned = auto.settings_ if auto else {}

    paper = family.paper_settings(source, dataset) if mode == "Paper" and family.paper_settings else {}
    wanted = {"Auto": learned, "Manual": source.settings.hand_set, "Paper": paper}[mode]
    place_controls(source, family.controls(dataset), wanted)
    draw_settings()
    manual = family.manual_settings(source.sliders | common, learned)
    sliders = estimator_for(dataset)(**manual)
    asked = estimator_for(dataset)(**common) if mode == "Auto" else sliders
    scene = partial(Scene, family=family, source=source, dataset=dataset, mode=mode, manual=sliders, asked=asked)
    if mode == "Auto" and finished:
        return scene(auto_job.result(), key=auto_key)

    settings = family.manual_settings(common | paper, learned) if mode == "Paper" else manual
    key, job = start("manual", settings, remember=3)
    model = job.result("Fitting")
    is_draft = mode == "Auto" or (mode == "Manual" and family.manual_follows_auto and not finished)
    if not finished and mode != "Paper":
        doing = "Learning the settings and the intervals" if is_draft else "Auto's fit, to draw behind this one"
        auto_job.follow(COMPILING if is_compiling else doing)
    if mode != "Auto" and source.choice("intervals"):
        slower = start("intervals", settings | {"intervals": True}, remember=1)[1]
        if slower.ready("Computing intervals"):
            model = slower.result()
        else:
            is_draft = True
    if is_draft:
        model = jobs.once(f"{family.name}.fit.draft", model, model.as_draft)
    return scene(model, auto, key=key)


def _own_settings(source: Source, dataset: Dataset) -> dict[str, Any]:
    """The arguments that all families share. Those that stand at their defaults are left out."""
    defaults = _defaults(estimator_for(dataset))
    chosen = {"draws": source.choice("draws", defaults.get("draws"))}
    chosen["outcome"] = chosen_of(source, "outcome", "auto", _outcome_kinds(source, dataset))
    return {name: value for name, value in chosen.items() if value != defaults.get(name, value)}


@cache
def _defaults(estimator: type) -> dict[str, Any]:
    return estimator().get_params()


def _outcome_kinds(source: Source, dataset: Dataset) -> dict[str, str]:
    """Those that the target's number of values allows. For matches, the reading decides."""
    if dataset.kind == "matches":
        return {"auto": _OUTCOMES["auto"]}
    values = jobs.once(f"{source.family}.values", source.version, lambda: len(set(dataset.y.tolist())))
    allowed = {"binary": values == 2, "ordered": 2 < values <= MOST_CLASSES}
    return {kind: title for kind, title in _OUTCOMES.items() if allowed.get(kind, True)}


def _show_settings(family: Family, source: Source, dataset: Dataset, side: Place) -> None:
    write_address(source)
    tab = source.chosen("tab")
    if tab == "Data" or (tab == "Check" and source.chosen("check") in _UNMOVED_CHECKS):
        return
    in_view, others = family.shown_controls(source, dataset)
    with side.container(key="sliders", gap="xsmall"):
        show_controls(source, in_view, with_help=False)  # the page's glossary has it
    # Even hidden widgets are redrawn at each move of a slider, so these exist only while they show.
    if (more := side.expander("More settings", **source.kept("more", on_change="rerun"))).open:
        with more:
            if source.settings.mode != "Auto":
                choice(source, "intervals", False, st.toggle, "Compute intervals", help="By refitting many times.")
            if "outcome" in _defaults(estimator_for(dataset)) and len(kinds := _outcome_kinds(source, dataset)) > 2:
                help = "Yes or no and ordered labels are predicted as chances."
                choice_of(source, "outcome", "auto", kinds, "Kind of outcome", help=help)
            family.common_controls(source, dataset)
            show_controls(source, others)


def _start(
    source: Source, dataset: Dataset, prefix: str, kind: str, settings: dict[str, Any], remember: int
) -> tuple[str, jobs.Job[Model]]:
    key = repr(
        [source.version, dataset.preferences, {name: value for name, value in settings.items() if name != "properties"}]
    )
    slot, estimator = f"{source.family}.fit.{prefix}{kind}", estimator_for(dataset)
    model, rows = estimator(**settings), len(dataset.y)
    if rows > _WARM_START_ROWS and "warm_start" in _defaults(estimator) and (earlier := jobs.results(slot)):
        model = copy([*earlier.values()][-1]).set_params(**model.get_params() | {"warm_start": True})
    lane: jobs.Lane = "page" if kind == "manual" else "fit"
    return key, jobs.start(slot, key, lambda: fit_for_page(dataset, model), remember, lane)


def fit_for_page(dataset: Dataset, model: Model) -> Model:
    fit_dataset(dataset, model)
    # A calibrated mean works out its intervals when first asked, which must not happen while a page is drawn.
    if model.has_intervals_ and isinstance(model, CalibratedMean):
        model.weight_intervals()
    return model
