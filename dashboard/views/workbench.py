"""The frame of the fitting pages: controls on the left; the verdict and four tabs on the right."""

import streamlit as st

from dashboard import jobs, memory
from dashboard.glossary import TERMS, explained
from dashboard.internals import Place
from dashboard.source import Source
from dashboard.steering import take_changes
from dashboard.views import address, check_tab, compare_tab, data_tab, door, judging, offers, use_tab
from dashboard.views.fitting import fit_scene
from dashboard.views.headline import show_read_back, show_verdict
from dashboard.views.pins import show_pins
from dashboard.views.scene import Family, Scene
from dashboard.widgets import show_error, show_table
from ltacore.errors import InputError
from ltacore.reading.dataset import Dataset


def show_workbench(family: Family) -> None:
    memory.obey_forgetting()
    take_changes()
    source = address.opened_source(family.name)
    # Before any long work, which a reload may cut short.
    memory.show(source)
    address.write_address(source)
    fresh = _clear_outdated_work(source)
    if notice := st.session_state.pop("notice", None):
        st.toast(notice)
    side, stage = st.container(key="frame").columns([1, 3.9], gap="medium")
    with side:
        st.container(key="question").markdown(f"**{family.question}**")
        door.pick_source(source)
        settings, steps = st.container(key="settings", gap="xsmall"), st.container(gap="xsmall")
        with st.container(key="timer"):
            memory.stay_in_touch()
    with stage:
        headline = st.container(key="verdict", gap="xsmall")
        # Placeholders clear another reading's results at once. Containers keep them on screen until they are redrawn.
        box, body = (headline.empty(), st.empty()) if fresh else (headline.container(), st.container())
        with st.container(horizontal=True, vertical_alignment="center"):
            keeping = st.container(width="content")
            family.foot_tools()
            help = "The server keeps this browser's tables and settings for two hours. This clears them now."
            st.button("Forget my data", help=help, on_click=memory.forget, type="tertiary", icon=":material/delete:")
    scene = None
    try:
        with headline:
            scene = _show_headline(family, source, box, settings)
    except InputError as error:
        with box.container() if fresh else box:
            show_error(error)
            if error.doubts:
                offers.ask(source, error.doubts[0])
    with steps:
        _show_glossary(family, source, scene.dataset if scene else None)
        _undo_button(source)
    if scene and scene.dataset and not source.shows_brought:
        with keeping:
            compare_tab.keep_button(scene)
    with body.container() if fresh else body:
        if scene:
            _show_tabs(scene)
        elif not source.is_model:
            # Once the reading is mended with these controls, the visitor is still among them.
            source.look_at("tab", "Data")
            data_tab.show_reading(source)


def _show_headline(family: Family, source: Source, box: Place, settings: Place) -> Scene | None:
    """The verdict and its scene. Nothing is fitted while a question stands in its place."""
    if source.slot == "new":
        door.admit(source)
    if source.is_model:
        scene = Scene(source.model(), family=family, source=source)
        show_verdict(scene, box)
        return scene
    dataset = _dataset_on_its_page(source)
    if dataset.doubts and not source.shows_brought:
        with box:
            offers.ask(source, dataset.doubts[0])
        return None
    with show_read_back(source, dataset):
        scene = (_brought_scene if source.shows_brought else fit_scene)(family, source, dataset, settings)
        show_verdict(scene, box)
    if not source.example:
        offers.offer_unused_column(scene, dataset)
        offers.offer_readings(source, dataset)
    if scene.pins:
        scene.pins.offers(scene)
    return scene


def _brought_scene(family: Family, source: Source, dataset: Dataset, settings: Place) -> Scene:
    with settings:
        st.caption("This is your model, as it was fitted in Python.")
        st.button("Fit these rows here", on_click=source.change, kwargs={"brought": None}, icon=":material/tune:")
    if (model := source.model()).kind != dataset.kind:
        raise InputError(f"The model is one of {model.kind}, and these rows hold {dataset.kind}.")
    return Scene(model, family=family, source=source, dataset=dataset, key="brought")


def _dataset_on_its_page(source: Source) -> Dataset:
    """An answer, a correction or Undo may make a table one of another family. It then moves, even if it is refused."""
    try:
        dataset = source.dataset()
    except InputError:
        _follow(source, source.guessed_roles().family)
        raise
    _follow(source, dataset.roles.family)
    return dataset


def _follow(source: Source, family: str) -> None:
    if family != source.family and source.example:
        raise InputError(f"These corrections make the example a table of {family}. Undo them to go on.")
    if family != source.family:
        door.move(source, family, "upload")


def _clear_outdated_work(source: Source) -> bool:
    """Stop the work on what the page showed before. Returns whether that was another file or another reading."""
    identity, version = st.session_state.get(f"shown.{source.family}", (None, None))
    st.session_state[f"shown.{source.family}"] = source.identity, source.version
    if version != source.version:
        jobs.drop(f"{source.family}.{'fit' if identity == source.identity else ''}")
    return version != source.version


def _show_glossary(family: Family, source: Source, dataset: Dataset | None) -> None:
    sliders = family.shown_controls(source, dataset)[0] if dataset and not dataset.roles.judged else []
    entries = [(term, *TERMS[term]) for term in (*family.terms, "90% interval", "Settings")]
    entries += [(each.label, each.help, each.lesson) for each in sliders if each.help]
    st.popover("Explain the terms", type="tertiary", icon=":material/school:").markdown(explained(entries))


def _undo_button(source: Source) -> None:
    source.note_settings()
    if len(source.history) > 1:
        help = "Takes back the last change to the settings, the pins or the reading."
        st.button("Undo", help=help, on_click=source.undo, icon=":material/undo:")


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
    if scene.dataset and scene.model.judged_:
        judging.show_questions(scene)
    # The number of charts varies. The pins must keep their place after them, or the browser would end a drag.
    with st.container():
        scene.family.model_tab(scene)
    show_pins(scene)
    numbers = st.expander("The numbers", **scene.kept("numbers", on_change="rerun"))
    if numbers.open:
        with numbers:
            for name, table in scene.tables().items():
                st.markdown(f"**{name.capitalize()}**")
                show_table(table, name)
