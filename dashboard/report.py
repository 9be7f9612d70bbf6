"""One self-contained HTML page, made of the dashboard's own charts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape

import pandas as pd
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from ltacore.charts.figure import BLUE, ORANGE, dusted
from ltacore.evaluation.verdict import Verdict
from ltacore.formatting import number

_MOST_OPEN_ROWS = 30  # a longer table starts folded
_STYLE = """
body {font: 15px/1.5 system-ui, sans-serif; color: #222; max-width: 1100px; margin: 2rem auto; padding: 0 1rem}
.verdict {font-size: 1.15rem; background: #e8f2fb; padding: 0.8rem 1rem; border-radius: 8px}
.doubtful {background: #fdf3d1} summary {font-size: 1.05rem; font-weight: 600; margin: 1rem 0 0.5rem; cursor: pointer}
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
        f'<p class="verdict {"doubtful" * verdict.doubtful}">{escape(str(verdict))}</p>',
    ]
    return "\n".join([*parts, *map(_section, sections), "</html>"])


def _section(section: Section) -> str:
    parts = [f"<h2>{escape(section.title)}</h2>", *(f"<p>{escape(sentence)}</p>" for sentence in section.sentences)]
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
    cells = dusted(table).astype(object).where(table.notna(), "")
    cells = cells.map(lambda cell: number(cell) if isinstance(cell, float) else cell)
    folded = len(table) > _MOST_OPEN_ROWS
    heading = f"<summary>{escape(title.capitalize())}{f' ({len(table):,} rows)' * folded}</summary>"
    return f"<details {'open' * (not folded)}>{heading}{cells.to_html(index=False, border=0)}</details>"
