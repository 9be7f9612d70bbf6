"""The frame of the Bags and the Measures page: controls on the left; the verdict and four tabs on the right."""

from copy import copy
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard import jobs
from dashboard.source import Source
from dashboard.views import check_tab, data_tab, use_tab
from dashboard.views.picker import move_to_other_page, other_family, pick_source
from dashboard.views.scene import Family, Scene
from dashboard.views.settings import mode_control, show_controls
from dashboard.widgets import as_text, show_error, show_table
from ltacore.bags.model import BagModel
from ltacore.errors import InputError, listing, quote
from ltacore.evaluation.verdict import verdict
from ltacore.io.dataset import Dataset
from ltacore.io.fitting import estimator_for, fit_dataset
from ltacore.io.model_file import model_from_bytes
from ltacore.io.roles import guess_roles
from ltacore.io.tables import Table

_WAIT_FOR_AUTO = 1.5  # seconds, after which a quick fit stands in for it
# Only a large table is worth a warm start, which lets a fit depend a little on the one before it.
_WARM_START_ROWS = 20_000


def show_workbench(family: Family) -> None:
    side, stage = st.columns([1, 3.9], gap="medium")
    with side:
        st.markdown(f"**{family.question}**")
        source = pick_source(family.name)
    with stage:
        headline, body = st.container(key="verdict", gap="xsmall"), st.container()
    table = roles = None
    try:
        with headline:
            if source.is_model:
                scene = _open_model(family, source)
            else:
                table = source.table()
                roles = source.guessed_roles(table)
                _offer_other_page(source, table)
                scene = _fit(family, source, source.dataset(table, roles), side)
            _show_verdict(scene)
    except InputError as error:
        with headline:
            show_error(error)
        with body:
            if not source.is_model:
                data_tab.show_reading(source, table, roles)
        return
    with body:
        _show_tabs(scene)


def _open_model(family: Family, source: Source) -> Scene:
    model = jobs.once(f"{family.name}.model", source.version, lambda: model_from_bytes(source.content), "Opening")
    if isinstance(model, BagModel) != (family.name == "bags"):
        move_to_other_page(source)
    return Scene(family, source, model)


def _offer_other_page(source: Source, table: Table) -> None:
    """An upload that looks like the other family is read as this one only once the visitor names a layout."""
    if source.example or source.roles.keys() & {"layout", "columns", "given_scores"}:
        return
    given, other = dict(source.roles), other_family(source)
    unaided = jobs.once(f"{source.family}.family", source.version, lambda: guess_roles(table, **given))
    if unaided.family == other and unaided.columns and unaided.target:
        show_error(InputError(f"{quote(source.name)} looks like a table of {other}, not of {source.family}."))
        with st.container(horizontal=True):
            if st.button(f"Open it on the {other.capitalize()} page", type="primary"):
                move_to_other_page(source)
            if st.button(f"Read it as {source.family} all the same"):
                source.roles["layout"] = source.guessed_roles(table).layout
                source.changed()
                st.rerun()
        st.stop()


def _fit(family: Family, source: Source, dataset: Dataset, side: DeltaGenerator) -> Scene:
    estimator, controls = estimator_for(dataset), family.controls(dataset)
    with side:
        mode = mode_control(family.name)
        sliders, more = st.container(gap="xsmall"), st.expander("More settings")
    with more:
        common = family.common_settings(source, dataset)

    def fit(slot: str, settings: dict[str, Any], remember: int) -> tuple[str, jobs.Job[Any]]:
        key = repr([source.version, {name: value for name, value in settings.items() if name != "properties"}])
        slot, model = f"{family.name}.fit.{slot}", estimator(**settings)
        if len(dataset.y) > _WARM_START_ROWS and hasattr(model, "warm_start") and (earlier := jobs.results(slot)):
            model = copy([*earlier.values()][-1]).set_params(**model.get_params() | {"warm_start": True})
        return key, jobs.start(slot, key, lambda: _with_intervals(fit_dataset(dataset, model)), remember)

    auto_key, auto_job = fit("auto", common, 2)
    if mode == "Auto":
        # Only the first run waits, or every click during a long fit would.
        fresh = st.session_state.get(f"{family.name}.awaited") != auto_key
        st.session_state[f"{family.name}.awaited"] = auto_key
        if auto_job.wait(_WAIT_FOR_AUTO * fresh):
            auto_job.result()  # raises, if the data cannot be fitted
    auto = auto_job.value
    learned = auto.settings_ if auto else {}
    paper = family.paper_settings(dataset)

    shown = {"Auto": learned, "Paper": paper, "Manual": {}}[mode]
    with sliders:
        values = show_controls(family.name, [control for control in controls if control.main], shown)
    with more:
        values |= show_controls(family.name, [control for control in controls if not control.main], shown)
        intervals = mode != "Auto" and st.toggle(
            "Compute intervals",
            key=f"{family.name}.intervals",
            persist_state="session",
            help="By refitting many times.",
        )
    manual = family.manual_settings(values | common, learned)
    if mode == "Auto" and auto:
        return Scene(family, source, auto, dataset, mode, auto_key, None, estimator(**manual))

    settings = family.manual_settings(common | paper, learned) if mode == "Paper" else manual
    if mode == "Auto":
        mode = "Preview"
        auto_job.follow("This is a quick first fit. Learning the settings and the intervals")
    key, job = fit("manual", settings, 3)
    model = job.result("Fitting")
    if intervals:
        slower = fit("intervals", settings | {"intervals": True}, 1)[1]
        model = slower.result() if slower.ready("Computing intervals") else model
    return Scene(family, source, model, dataset, mode, key, auto, estimator(**manual))


def _with_intervals(model: Any) -> Any:
    """A calibrated mean works out its intervals when first asked, which must not happen while a page is drawn."""
    if model.has_intervals_ and not isinstance(model, BagModel):
        model.weight_intervals()
    return model


def _show_verdict(scene: Scene) -> None:
    checking = scene.comparison() if scene.mode == "Auto" else None
    pending = checking is not None and not checking.done
    found = verdict(scene.model, scene.known_comparison())
    (st.warning if found.doubtful else st.info)(as_text(str(found)))
    if checking and pending:
        checking.follow("Checking on held-out rows")
    else:
        st.caption(as_text(_small_print(scene)))


def _small_print(scene: Scene) -> str:
    source, dataset = scene.source, scene.dataset
    if dataset is None:
        return f"The saved model {quote(source.name)}, shown without its data."
    parts = [source.example.description if source.example else " ".join(dataset.describe()[1:3])]
    if not source.example and len(dataset.left_out):
        parts.append(f"Left out: {listing(dataset.left_out['place'], 3, quoted=False)}; the Data tab says why.")
    elif not source.example and dataset.notes:
        parts.append("The Data tab has notes on the reading.")
    if scene.mode == "Auto" and (count := len(scene.model.warnings_)):
        parts.append(f"The Check tab has {count} {'warning' if count == 1 else 'warnings'}.")
    if scene.mode in ("Manual", "Paper") and scene.known_comparison() is None:
        parts.append("Open Check to test these settings.")
    return " ".join(parts)


def _show_tabs(scene: Scene) -> None:
    tabs = st.tabs(["Model", "Check", "Use", "Data"], key=f"{scene.family.name}.tab", on_change="rerun")
    for tab, show in zip(tabs, (_model_tab, check_tab.show, use_tab.show, data_tab.show), strict=True):
        if tab.open:
            with tab:
                try:
                    show(scene)
                except InputError as error:
                    show_error(error)


def _model_tab(scene: Scene) -> None:
    scene.family.model_tab(scene)
    numbers = st.expander("The numbers", key=f"{scene.family.name}.numbers", on_change="rerun")
    if numbers.open:
        with numbers:
            for name, table in scene.family.result_tables(scene).items():
                st.markdown(f"**{name.capitalize()}**")
                show_table(table, name)
