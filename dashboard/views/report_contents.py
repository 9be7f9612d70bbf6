"""What the report says, so that it can be read without the dashboard."""

import pandas as pd

from dashboard.report import Section
from dashboard.views.case import case_in_words
from dashboard.views.evidence import claims_table
from dashboard.views.headline import assumptions, said_back
from dashboard.views.scene import Scene
from dashboard.widgets import in_words
from ltacore.charts.check import comparison_charts
from ltacore.errors import InputError, quote

_UNFINISHED = "A quick first fit. Auto had not finished, so these settings were not learned from the data."
_MODES = {
    "Auto": "Auto. The settings were learned from the data, apart from any that are listed as set by hand.",
    "Manual": "Manual. The settings were chosen by hand.",
    "Paper": "Paper. The settings are the published ones.",
    "Saved": "A saved model, shown without its data.",
}


def sections(scene: Scene, tables: dict[str, pd.DataFrame]) -> list[Section]:
    """`tables` are the model's results."""
    charts = (scene.family.report_charts or scene.family.model_charts)(scene).values()
    legend = (f"This model ({scene.mode})", "Auto, for comparison") if scene.behind else None
    bands = ["Bands and whiskers are 90% intervals."] * bool(scene.model.has_intervals_ or scene.behind)
    pins = [f"Set by hand: {pin}." for pin in scene.model.pins_]
    model = Section("The model", [*assumptions(scene), *pins, *bands], charts, tables, legend)
    return [model, *_case(scene), _check(scene), _settings(scene), *_data(scene)]


def _case(scene: Scene) -> list[Section]:
    title = "One prediction, broken down"
    try:
        case = scene.family.chosen_case(scene)
        return [Section(title, case_in_words(scene, case), [case.chart], {"parts": case.parts})] if case else []
    except InputError as error:  # a slip in a case made by hand must not cost the visitor their downloads
        return [Section(title, [str(error)])]


def _check(scene: Scene) -> Section:
    title, warnings = "Checks and warnings", scene.model.warnings_
    claims = {"claims": table} if len(table := claims_table(scene)) else {}
    if (comparison := scene.known_comparison()) is None:
        return Section(title, ["This report holds no check on held-out rows.", *warnings], tables=claims)
    charts, table = comparison_charts(scene, comparison).values(), comparison.summary().dropna(axis=1, how="all")
    return Section(title, [f"By {comparison.design}.", *warnings], charts, {"baselines": table.reset_index()} | claims)


def _settings(scene: Scene) -> Section:
    controls = scene.family.controls(scene.dataset) if scene.dataset else []
    labels = {control.parameter: control.label for control in controls}
    rows = [
        (labels.get(name, ""), name, value if isinstance(value, float) else in_words(value) or "none")
        for name, value in scene.model.settings_.items()
    ]
    table = pd.DataFrame(rows, columns=["control", "argument", "value"], dtype=object)
    mode = _UNFINISHED if scene.is_interim and scene.mode == "Auto" else _MODES[scene.mode]
    return Section("Settings", [f"Mode: {mode}"], tables={"settings": table})


def _data(scene: Scene) -> list[Section]:
    source, dataset = scene.source, scene.dataset
    if dataset is None:
        return []
    said = said_back(source, dataset)
    sentences = [source.example.description] if source.example else []
    sentences += [said.outcome, said.row, *dataset.describe(), *dataset.notes]
    file = source.settings.properties
    if file and scene.mode != "Paper" and (properties := source.properties_table(dataset)) is not None:
        sentences += [f"The members' properties come from {quote(file.name)}.", *properties.attrs["notes"]]
    if dataset.left_out.empty:
        return [Section("The data", [*sentences, "Nothing was left out."])]
    return [Section("The data", sentences, tables={"left out": dataset.left_out})]
