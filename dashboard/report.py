"""One self-contained HTML page, made of the dashboard's own charts."""

from collections.abc import Mapping, Sequence
from html import escape

import pandas as pd
import plotly.graph_objects as go

from ltacore.evaluation.verdict import Verdict

_MOST_ROWS = 500
_STYLE = """
body {font: 15px/1.5 system-ui, sans-serif; color: #222; max-width: 1100px; margin: 2rem auto; padding: 0 1rem}
.verdict {font-size: 1.15rem; background: #e8f2fb; padding: 0.8rem 1rem; border-radius: 8px}
.doubtful {background: #fdf3d1} summary {font-size: 1.3rem; font-weight: 600; margin: 1rem 0 0.5rem; cursor: pointer}
.charts {display: grid; grid-template-columns: repeat(auto-fit, minmax(min(440px, 100%), 1fr)); gap: 1.5rem}
table {border-collapse: collapse} td, th {padding: 2px 12px; text-align: left; border-bottom: 1px solid #ddd}
"""


def report(
    name: str,
    verdict: Verdict,
    notes: Sequence[str],
    charts: Mapping[str, go.Figure],
    tables: Mapping[str, pd.DataFrame],
) -> str:
    figures = (
        # Plotly's library goes in once, with the first chart.
        chart.to_html(full_html=False, include_plotlyjs=not position, config={"displaylogo": False}, validate=False)
        for position, chart in enumerate(charts.values())
    )
    parts = [
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(name)}</title><style>{_STYLE}</style>',
        f"<h1>Learning to Aggregate: {escape(name)}</h1>",
        f'<p class="verdict {"doubtful" * verdict.doubtful}">{escape(str(verdict))}</p>',
        f"<ul>{''.join(f'<li>{escape(note)}</li>' for note in notes)}</ul>",
        f'<div class="charts">{"".join(figures)}</div>',
    ]
    for title, table in tables.items():
        cut = f" (the first {_MOST_ROWS} of {len(table):,} rows)" if len(table) > _MOST_ROWS else ""
        body = table.head(_MOST_ROWS).to_html(index=False, border=0, na_rep="", float_format="{:.4g}".format)
        heading = f"<summary>{escape(title.capitalize())}{cut}</summary>"
        parts.append(f"<details {'open' * (len(table) <= 30)}>{heading}{body}</details>")
    return "\n".join([*parts, "</html>"])
