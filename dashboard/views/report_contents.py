"""The report of what a page shows: with its settings and its chosen case."""

from collections.abc import Callable

from dashboard.views import ensembles
from dashboard.views.case import case_in_words
from dashboard.views.compare_tab import kept_section
from dashboard.views.defence import report_sections
from dashboard.views.scene import Scene
from ltacore.charts.report import (
    Section,
    check_section,
    data_section,
    ensemble_section,
    model_section,
    settings_section,
)
from ltacore.charts.results import Tables
from ltacore.errors import InputError, quote

_UNFINISHED = "A quick first fit. Auto had not finished, so these settings were not learned from the data."
_MODES = {
    "Auto": "Auto. The settings were learned from the data, apart from any that are listed as set by hand.",
    "Manual": "Manual. The settings were chosen by hand.",
    "Paper": "Paper. The settings are the published ones.",
    "Saved": "A model that was fitted elsewhere.",
}


def sections(scene: Scene, tables: Tables) -> Callable[[], list[Section]]:
    """`tables` are the model's results. The slow sections are made only once the report is asked for."""
    charts = (scene.family.report_charts or scene.family.model_charts)(scene)
    controls = scene.family.controls(scene.dataset) if scene.dataset else []
    mode = _UNFINISHED if scene.is_interim and scene.mode == "Auto" else _MODES[scene.mode]
    first = [ensemble_section(found)] if (found := ensembles.found(scene)) else []
    first.append(model_section(scene, scene.dataset, charts, tables, scene.mode))
    ranked = report_sections(scene) if scene.dataset and scene.dataset.roles.by_column else list
    rest = [
        *kept_section(scene),
        *_case(scene),
        check_section(scene, scene.verdict(), scene.known_comparison()),
        settings_section(scene.model, [f"Mode: {mode}"], {control.parameter: control.label for control in controls}),
        *_data(scene),
    ]
    return lambda: [*first, *ranked(), *rest]


def _case(scene: Scene) -> list[Section]:
    title = "One prediction, broken down"
    try:
        case = scene.family.chosen_case(scene)
        return [Section(title, case_in_words(scene, case), [case.chart], {"parts": case.parts})] if case else []
    except InputError as error:  # a slip in a case made by hand must not cost the visitor their downloads
        return [Section(title, [str(error)])]


def _data(scene: Scene) -> list[Section]:
    source, dataset = scene.source, scene.dataset
    if dataset is None:
        return []
    sentences = [source.example.description] if source.example else []
    file = source.settings.properties
    if file and scene.mode != "Paper" and (properties := source.properties_table(dataset)) is not None:
        sentences += [f"The members' properties come from {quote(file.name)}.", *properties.attrs["notes"]]
    return [data_section(dataset, sentences)]
