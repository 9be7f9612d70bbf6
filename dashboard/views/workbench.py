"""The frame of the fitting pages: controls on the left; the verdict and four tabs on the right."""

from functools import partial

import streamlit as st

from dashboard import jobs, memory
from dashboard.source import WHOLE_TABLE, Source
from dashboard.steering import take_changes
from dashboard.views import address, check_tab, compare_tab, data_tab, use_tab
from dashboard.views.assumptions import assumptions
from dashboard.views.corrections import Corrections
from dashboard.views.fitting import fit_scene
from dashboard.views.offers import offer_criteria, offer_to_insist, show_offers
from dashboard.views.picker import move_to_page, pick_source
from dashboard.views.pins import show_pins
from dashboard.views.scene import Family, Scene
from dashboard.views.settings import choice
from dashboard.widgets import as_text, show_error, show_table, show_warnings
from ltacore.errors import InputError, listing, quote
from ltacore.reading.dataset import Dataset
from ltacore.reading.guessing.offers import offers_criteria, offers_matches
from ltacore.reading.guessing.roles import guess_roles
from ltacore.reading.tables import Table
from ltacore.workflow.loading import model_from_bytes


def show_workbench(family: Family) -> None:
    memory.obey_forgetting()
    take_changes()
    source = address.opened_source(family.name)
    # Before any long work, which a reload may cut short.
    memory.show(source)
    address.write_address(source)
    fresh = _clear_outdated_work(source)
    side, stage = st.columns([1, 3.9], gap="medium")
    with side:
        st.container(key="question").markdown(f"**{family.question}**")
        pick_source(source)
        settings, steps = st.container(gap="xsmall"), st.container(horizontal=True, gap="xsmall")
        help = "The server keeps this browser's tables and settings for two hours. This clears them now."
        st.button("Forget my data", help=help, on_click=memory.forget, type="tertiary", icon=":material/delete:")
        with st.container(key="timer"):
            memory.stay_in_touch()
    with stage:
        # Placeholders clear another file's results at once. Containers keep them on screen until they are redrawn.
        headline, body = st.container(key="verdict", gap="xsmall"), st.empty() if fresh else st.container()
    table = roles = None
    try:
        with headline:
            if source.slot == "model":
                scene = _open_model(family, source)
            else:
                table = source.table()
                roles = source.guessed_roles(table)
                _offer_other_page(source, table)
                scene = fit_scene(family, source, source.dataset(table, roles), settings)
            _show_verdict(scene)
            if scene.dataset and not source.example:
                show_offers(source, scene.dataset)
                offer_criteria(source, scene.dataset.table, scene.dataset.roles)
                _offer_matches(source, scene.dataset)
            if scene.pins:
                scene.pins.offers(scene)
    except InputError as error:
        with steps:
            _undo_button(source)
        with headline:
            show_error(error)
            offer_to_insist(source, error)
        with body.container() if fresh else body:
            if source.slot != "model":
                # Once the reading is mended, the visitor is still among the same controls.
                source.look_at("tab", "Data")
                data_tab.show_reading(source, table, roles)
        return
    if scene.dataset:
        with steps:
            _undo_button(source)
            compare_tab.keep_button(scene)
    with body.container() if fresh else body:
        _show_tabs(scene)


def _clear_outdated_work(source: Source) -> bool:
    """Stop the work on what the page showed before. Returns whether that was another file."""
    identity, version = st.session_state.get(f"shown.{source.family}", (None, None))
    st.session_state[f"shown.{source.family}"] = source.identity, source.version
    if version != source.version:
        jobs.drop(f"{source.family}.{'fit' if identity == source.identity else ''}")
    return identity != source.identity


def _undo_button(source: Source) -> None:
    source.note_settings()
    help = "Takes back the last change to the settings, the pins or the reading."
    st.button("Undo", help=help, on_click=source.undo, icon=":material/undo:", disabled=len(source.history) < 2)


def _open_model(family: Family, source: Source) -> Scene:
    model = jobs.once(f"{family.name}.model", source.version, lambda: model_from_bytes(source.content), "Opening")
    if model.family != family.name:
        move_to_page(source, model.family)
    return Scene(family, source, model)


def _offer_other_page(source: Source, table: Table) -> None:
    """An upload that looks like another family is read as this one only if the visitor insists."""
    if source.example or source.settings.roles:
        return
    unaided = jobs.once(f"{source.family}.family", source.version, lambda: guess_roles(table, **WHOLE_TABLE))
    other = unaided.family
    # No table is found to be criteria unaided.
    suits = other == source.family or (source.family == "criteria" and offers_criteria(table, unaided, fewest=2))
    if not suits and unaided.columns and (unaided.target or unaided.winners_first):
        show_error(InputError(f"{quote(source.name)} looks like a table of {other}, not of {source.family}."))
        layout = source.guessed_roles(table).layout
        with st.container(horizontal=True):
            if st.button(f"Open it on the {other.capitalize()} page", type="primary"):
                move_to_page(source, other)
            offer_criteria(source, table, unaided)
            insist = partial(Corrections(source).set_roles, layout=layout)
            st.button(f"Read it as {source.family} all the same", on_click=insist)
        st.stop()


def _offer_matches(source: Source, data: Dataset) -> None:
    """Opponents who are read as team-mates spoil every score, so the doubt stands under the verdict."""
    if jobs.once(f"{source.family}.two-sided", source.version, partial(offers_matches, data.table, data.roles)):
        show_warnings(["This table seems to have two sides. Here, opponents count as team-mates, or not at all."])
        if st.button("Open it on the Matches page"):
            move_to_page(source, "matches")


def _show_verdict(scene: Scene) -> None:
    checking = scene.comparison() if scene.mode == "Auto" and not scene.is_interim else None
    pending = checking is not None and not checking.done
    found = scene.verdict()
    # A fit that is still running is no cause for alarm.
    box = st.warning if found.doubtful and not scene.is_interim else st.info
    box(as_text(str(found)))
    with st.container(horizontal=True):
        with st.container():
            if checking and pending:
                checking.follow("Checking on held-out rows")
            else:
                st.caption(as_text(_small_print(scene)))
        if scene.dataset and "lower_is_better" in scene.model.get_params(deep=False):
            help = "As for a time or a cost. It turns the ranking, the verdict and the best bag, and changes no score."
            choice(scene.source, "lower_is_better", False, st.toggle, "Lower is better", help=help)


def _small_print(scene: Scene) -> str:
    source, dataset = scene.source, scene.dataset
    if dataset is None:
        return " ".join([f"The saved model {quote(source.name)}, shown without its data.", *assumptions(scene)])
    read = jobs.once(f"{source.family}.description", source.version, dataset.describe)
    parts = [source.example.description if source.example else " ".join(read[1:3]), *assumptions(scene, 3)]
    if not source.example and len(dataset.left_out):
        parts.append(f"Left out: {listing(dataset.left_out['place'], 3, quoted=False)}; the Data tab says why.")
    if not source.example and dataset.notes:
        parts.append("The Data tab has notes on the reading.")
    if scene.mode == "Auto" and (count := len(scene.once("warnings", scene.model, lambda: scene.model.warnings_))):
        parts.append(f"The Check tab has {count} {'warning' if count == 1 else 'warnings'}.")
    if scene.mode in ("Manual", "Paper") and scene.known_comparison() is None:
        parts.append("Open Check to test these settings.")
    return " ".join(parts)


def _show_tabs(scene: Scene) -> None:
    source = scene.source
    views = {"Model": _model_tab, "Check": check_tab.show, "Use": use_tab.show, "Data": data_tab.show}
    views |= {"Compare": compare_tab.show} if source.kept_fits else {}
    key = source.kept("tab")["key"]
    if st.session_state.get(key) not in views:
        st.session_state[key] = "Model"
    tabs = st.tabs(list(views), key=key, on_change="rerun")
    for tab, show in zip(tabs, views.values(), strict=True):
        if tab.open:
            with tab:
                try:
                    show(scene)
                except InputError as error:
                    show_error(error)


def _model_tab(scene: Scene) -> None:
    scene.family.model_tab(scene)
    show_pins(scene)
    numbers = st.expander("The numbers", **scene.kept("numbers", on_change="rerun"))
    if numbers.open:
        with numbers:
            for name, table in scene.family.result_tables(scene).items():
                st.markdown(f"**{name.capitalize()}**")
                show_table(table, name)
