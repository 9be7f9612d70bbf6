"""One self-contained HTML page, made of the dashboard's own charts, that can be read without it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any

import pandas as pd
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from ltacore import display, limits
from ltacore.charts import ranks
from ltacore.charts.check import comparison_charts
from ltacore.charts.ensembles import ensemble_charts
from ltacore.charts.figure import BLUE, ORANGE, dusted
from ltacore.charts.results import Tables
from ltacore.charts.subject import Charts, Subject
from ltacore.errors import quote
from ltacore.evaluation.compare import Comparison
from ltacore.evaluation.defence import firmness_in_words, lead_in_words, what_if_in_words
from ltacore.evaluation.ensembles import Ensembles
from ltacore.evaluation.verdict import Verdict, claims_table
from ltacore.model import Model
from ltacore.reading.dataset import Dataset
from ltacore.reading.preferences import preferences_table
from ltacore.reading.read_back import read_back
from ltacore.reading.row_names import row_names
from ltacore.table_model import TableModel

_KINDS = {"binary": "The outcome is taken as yes or no.", "ordered": "The outcome is taken as ordered labels."}
_MOST_RANKED = 1000
_MOST_OPEN_ROWS = 30  # a longer table starts folded
_STYLE = """
body {font: 15px/1.5 system-ui, sans-serif; color: #222; max-width: 1100px; margin: 2rem auto; padding: 0 1rem}
h1 + p {font-size: 1.15rem} summary {font-size: 1.05rem; font-weight: 600; margin: 1rem 0 0.5rem; cursor: pointer}
.charts {display: grid; grid-template-columns: repeat(auto-fit, minmax(min(440px, 100%), 1fr)); gap: 1.5rem}
p {margin: 0.4rem 0} h2 {margin: 1.6rem 0 0.4rem}
table {border-collapse: collapse} td, th {padding: 2px 12px; text-align: left; border-bottom: 1px solid #ddd}
"""


@dataclass(frozen=True)
class Section:
    title: str
    sentences: Sequence[str] = ()
    charts: Iterable[go.Figure] = ()
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    legend: tuple[str, str] | None = None  # what blue and orange stand for


def report(name: str, verdict: Verdict, sections: Iterable[Section]) -> str:
    parts = [
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(name)}</title><style>{_STYLE}</style>',
        f"<script>{get_plotlyjs()}</script>",
        f"<h1>Learning to Aggregate: {escape(name)}</h1>",
        display.alert(str(verdict), verdict.doubtful),
    ]
    return "\n".join([*parts, *map(_section, sections), "</html>"])


def model_section(subject: Subject, data: Dataset | None, charts: Charts, tables: Tables, own: str = "") -> Section:
    """`own` names the model beside the one behind it."""
    legend = (f"This model ({own})", f"{subject.behind_name}, for comparison") if subject.behind else None
    bands = ["Bands and whiskers are 90% intervals."] * bool(subject.model.has_intervals_ or subject.behind)
    pins = [f"Set by hand: {pin}." for pin in subject.model.pins_]
    return Section("The model", [*assumptions(subject, data), *pins, *bands], charts.values(), tables, legend)


def ensemble_section(found: Ensembles) -> Section:
    tables = {"rivals": found.rivals, "the best of each size": found.by_size}
    return Section("The best ensemble", found.sentences, ensemble_charts(found).values(), tables)


def ranking_sections(
    subject: Subject[TableModel],
    rows: pd.DataFrame,
    weights: Mapping[Any, float] | None = None,
    amount: float = 0.2,
    pair: Sequence[Any] = (),
) -> list[Section]:
    """The named `rows` ranked, and defended. The `pair` that is explained is filled up from the leaders."""
    model, rows = subject.model, rows.dropna(how="all")
    if len(rows) > limits.RANKED_ROWS:
        return [Section("The ranking", [f"A report ranks at most {limits.RANKED_ROWS:,} rows."])]
    table, firm = model.ranking(rows), model.firmness(rows, amount)
    charts = [ranks.ranks_chart(table, "rows", longest=32)] if model.has_intervals_ else []
    cut = [f"The tables hold the first {_MOST_RANKED:,} of {len(table):,} rows."] * (len(table) > _MOST_RANKED)

    def listed(title: str, table: pd.DataFrame) -> Tables:
        return {title: table.head(_MOST_RANKED).reset_index()}

    first, second, *_ = dict.fromkeys([*pair, *table.index[:2]])
    parts = model.difference(rows, first, second)
    lead = ranks.lead_chart(parts, first, second, subject.target, model.lower_is_better)
    sides = f"A is {quote(first)}, and B is {quote(second)}."
    sections = [
        Section("The ranking", cut, charts, listed("ranking", table)),
        Section(
            "How firm is it?",
            [firmness_in_words(firm, amount)],
            [ranks.firmness_chart(firm, amount)],
            listed("ranks", firm),
        ),
        Section(
            "Why is one above the other?",
            [lead_in_words(model, rows, first, second), sides],
            [lead],
            listed("parts", ranks.lead_table(parts)),
        ),
    ]
    if weights:
        other, given = model.what_if(rows, weights), ", ".join(f"{quote(name)} {w:.0%}" for name, w in weights.items())
        words = [f"The weights {given}, with all else as it was fitted.", what_if_in_words(other)]
        sections.append(Section("What if?", words, [ranks.what_if_chart(other)], listed("ranks", other)))
    return sections


def assumptions(subject: Subject, data: Dataset | None) -> list[str]:
    model = subject.model
    sentences = [kind] if model.kind != "matches" and (kind := _KINDS.get(model.outcome_)) else []
    if data is None and model.kind != "matches":
        way = "lower" if model.lower_is_better else "higher"
        gives = "gives a score from 0 to 100" if model.judged_ else f"predicts {quote(subject.target_name)}"
        sentences.append(f"It {gives}, and {way} counts as better.")
    return sentences


def check_section(subject: Subject, verdict: Verdict, comparison: Comparison | None) -> Section:
    title, warnings = "Checks and warnings", subject.model.warnings_
    claims = {"claims": table} if len(table := claims_table(verdict)) else {}
    if comparison is None:
        return Section(title, ["This report holds no check on held-out rows.", *warnings], tables=claims)
    charts, table = comparison_charts(subject, comparison).values(), comparison.summary().dropna(axis=1, how="all")
    return Section(title, [f"By {comparison.design}.", *warnings], charts, {"baselines": table.reset_index()} | claims)


def settings_section(model: Model, sentences: Sequence[str] = (), controls: Mapping[str, str] | None = None) -> Section:
    """`controls` are what the page calls the arguments."""
    values = [
        each if isinstance(each, float) else display.in_words(each) or "none" for each in model.settings_.values()
    ]
    table = pd.DataFrame({"argument": list(model.settings_), "value": values}, dtype=object)
    if controls:
        table.insert(0, "control", table["argument"].map(controls))
    return Section("Settings", sentences, tables={"settings": table})


def data_section(data: Dataset, further: Sequence[str] = ()) -> Section:
    said = read_back(data)
    sentences = [said.outcome, said.row, *data.describe(), *data.notes, *further]
    sentences += [f"An open question about the reading: {doubt.question}" for doubt in data.doubts]
    tables = {} if data.left_out.empty else {"left out": data.left_out}
    if data.preferences:
        rankings = ([data.lines[sorted(place)].tolist() for place in each] for each in data.preferences)
        tables["answers"] = preferences_table(rankings, row_names(data))
    return Section("The data", [*sentences, *["Nothing was left out."] * data.left_out.empty], tables=tables)


def _section(section: Section) -> str:
    parts = [f"<h2>{escape(section.title)}</h2>", display.paragraphs(*section.sentences)]
    if section.legend:
        keys = zip((BLUE, ORANGE), section.legend, strict=True)
        marks = (f'<b style="color: {colour}">━━</b> {escape(meaning)}' for colour, meaning in keys)
        parts.append(f"<p>{' &emsp; '.join(marks)}</p>")
    figures = (
        chart.to_html(full_html=False, include_plotlyjs=False, config={"displaylogo": False}, validate=False)
        for chart in section.charts
    )
    parts.append(f'<div class="charts">{"".join(figures)}</div>')
    return "\n".join([*parts, *(_table(title, table) for title, table in section.tables.items())])


def _table(title: str, table: pd.DataFrame) -> str:
    folded = len(table) > _MOST_OPEN_ROWS
    heading = f"<summary>{escape(title.capitalize())}{f' ({len(table):,} rows)' * folded}</summary>"
    return f"<details {'open' * (not folded)}>{heading}{display.table(dusted(table))}</details>"
