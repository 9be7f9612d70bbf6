"""What all families may have besides their own charts: a response curve, and the effects of further columns."""

from collections.abc import Mapping

import pandas as pd
import plotly.graph_objects as go

from ltacore.charts.figure import BLUE, bars, curve, faint, figure, guide, named_rows, plain, whiskers_of, wrapped

_MOST_LEVELS = 24


def response_chart(table: pd.DataFrame, target: str, height: int = 300) -> go.Figure:
    ends = table.iloc[[0, -1]]
    traces = [guide(ends["x"], ends["value"]), *curve(table)]
    return figure(traces, "From score to outcome", "Score", target, height, quick=True, term="Response curve")


def context_charts(effects: Mapping[str, pd.DataFrame], target: str, height: int = 300) -> dict[str, go.Figure]:
    return {
        f"context-{number}": effect_chart(name, effect, f"Change in {target}", height, "Context")
        for number, (name, effect) in enumerate(effects.items(), start=1)
    }


def effect_chart(name: str, effect: pd.DataFrame, moved: str, height: int = 300, note: str = "") -> go.Figure:
    """How far each `value` moves something from its average. Of many levels, those at both ends are shown."""
    title = f"Effect of {wrapped(name, 24)}"
    if pd.api.types.is_numeric_dtype(effect["value"]):
        traces = curve(effect.rename(columns={"value": "x", "effect": "value"}))
        return figure(traces, title, plain(name), moved, height, note, quick=True)
    if len(effect) > _MOST_LEVELS:
        note = f"{note}{'. ' * bool(note)}The {_MOST_LEVELS} largest of {len(effect):,}"
        effect = effect.loc[effect["effect"].abs().nlargest(_MOST_LEVELS).index].sort_values("effect")
    error = whiskers_of(effect, "effect", BLUE)
    trace = bars(effect["effect"], range(len(effect)), "", faint(BLUE, 0.5), orientation="h", error_x=error)
    height = max(height, 100 + 14 * len(effect))
    return figure([trace | {"hoverinfo": "x"}], title, moved, named_rows(effect["value"]), height, note, quick=True)
