"""The charts of a calibrated mean."""

import html
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ltacore.charts.effects import context_charts, response_chart
from ltacore.charts.figure import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PINK,
    RED,
    Trace,
    band,
    bars,
    curve,
    diamonds,
    dots,
    faint,
    figure,
    guide,
    line,
    named_rows,
    plain,
    whiskers_of,
    wrapped,
)
from ltacore.charts.subject import Charts, Subject
from ltacore.evaluation.tables import measure_table
from ltacore.formatting import number
from ltacore.measures.estimator import CalibratedMean
from ltacore.measures.inclusion import SURE
from ltacore.measures.typical_row import Effects, LogOdds, TypicalRow

HEIGHT = 245
_MOST_BARS = 14
_LEAST_WEIGHT = 0.002
_MOST_NAMED_LEVELS = 12
_LEVEL_LETTERS = 24  # that fit side by side under a chart. Longer names are slanted
_PINNED = "Pinned at %{customdata:,.4~r}<extra></extra>"
_NO_HOVER = {"hoverinfo": "skip", "hovertemplate": ""}


def measure_charts(
    subject: Subject[CalibratedMean], names: Sequence[Any] | None = None, effects: bool = False
) -> Charts:
    """The weights, the curves of the measures that are named or else `worth_a_chart`, and what else the model has."""
    model, other, order = subject.model, subject.behind, by_influence(subject)
    table = measure_table(model).assign(influence=model.influence_).loc[order]
    figures = {"weights": weights(table, shares(other) if other else None, str(shares(model).name))}
    names = worth_a_chart(subject) if names is None else names
    shown = [name for name in order if name in names]
    figures |= {f"curve-{place}": chart for place, chart in enumerate(curves(subject, shown, effects=effects), start=1)}
    if has_response(model):
        figures["response"] = response_chart(model.response_curve(), subject.target, HEIGHT)
    elif model.settings_["generator"] != "arithmetic":
        figures["generator"] = generator(model, subject.target)
    return figures | context_charts(model.context_effects(), subject.target, HEIGHT)


def shares(model: CalibratedMean) -> pd.Series:
    """The one number that the verdict and the charts lead with. Preferences start from equal weights."""
    return model.weights_ if model.judged_ else model.influence_


def worth_a_chart(subject: Subject[CalibratedMean]) -> list[Any]:
    """All but the measures that may add nothing, unless that would leave none. Answers may yet speak for any."""
    order, steady = by_influence(subject), subject.behind if subject.behind_name == "Auto" else None
    model = subject.model if steady is None else steady
    if model.judged_ or not model.has_intervals_:
        return order
    found, pinned = subject.once("diagnostics", model, lambda: model.diagnostics_), subject.model.settings_
    kept = {
        *model.inclusion_.query(f"matters >= {SURE}").index,
        *chain(*found["stand_ins"]),
        *found["suggested_shapes"],
    }
    kept |= {name for name, chance in found["gaps_matter"].items() if chance >= SURE}
    kept |= {name for kind in ("shapes", "weight_bounds", "curve_pins") for name in pinned[kind] or ()}
    return [name for name in order if name in kept] or order


def by_influence(subject: Subject[CalibratedMean]) -> list[Any]:
    """In the order of the fit behind, so that charts keep their places while a slider moves the weights."""
    own = shares(subject.model)
    if subject.model.judged_:  # each answer would shuffle them
        return own.index.tolist()
    order = subject.behind.influence_.reindex(own.index) if subject.behind else own
    return order.sort_values(ascending=False, kind="stable").index.tolist()


def has_response(model: CalibratedMean) -> bool:
    """Whether the data chose a curve, or a floor or ceiling that holds. A generator that was asked for is not one."""
    settings = model.settings_
    if (
        model.judged_
        or settings["response"]
        or settings["generator"] != "arithmetic"
        or settings["outcome_range"] == (None, None)
    ):
        return bool(settings["response"])
    table = model.response_curve()
    return model.outcome_ == "number" and not np.allclose(table["x"], table["value"], atol=0)


def on_log_odds(model: CalibratedMean) -> bool:
    """Behind a logit, pins and returns that diminish or grow hold on the log-odds, and can be seen only there."""
    shapes = (model.settings_.get("shapes") or {}).values()
    is_shaped = model.settings_.get("curve_pins") or {"diminishing", "growing"} & set(shapes)
    return model.outcome_ != "number" and bool(is_shaped)


def weights(table: pd.DataFrame, other: pd.Series | None = None, lead: str = "influence") -> go.Figure:
    """`table` has each measure's `weight` and `influence`. The bars, and the `other` fit's dots, are the `lead`."""
    shown, rows = table.head(_MOST_BARS), np.arange(min(len(table), _MOST_BARS))

    def hover(what: str) -> dict[str, Any]:
        template = f"%{{hovertext}}: {what} %{{x:.1%}}<extra></extra>"
        return {"hovertext": list(map(plain, shown.index)), "hovertemplate": template}

    traces = [bars(shown[lead], rows, "", faint(BLUE, 0.5), orientation="h", **hover(lead))]
    traces += [] if other is None else [dots(other.reindex(shown.index), rows, "", ORANGE, **hover(lead))]
    notes = [f"The first {_MOST_BARS}"] * (len(table) > _MOST_BARS)
    if lead == "weight":
        traces[0]["error_x"] = whiskers_of(shown, "weight", BLUE)
    else:
        traces.append(
            diamonds(shown["weight"], rows, GREEN, error_x=whiskers_of(shown, "weight", GREEN), **hover("weight"))
        )
        notes.insert(0, f'<span style="color:{GREEN}">◆</span> Weight')
    x_axis, y_axis = {"tickformat": ".0%", "rangemode": "tozero", "nticks": 4}, named_rows(shown.index, longest=22)
    term = "Weights" if lead == "weight" else "Influence"
    return figure(traces, "What counts most", x_axis, y_axis, HEIGHT, ". ".join(notes), quick=True, term=term)


def _view(model: CalibratedMean, log_odds: bool, effects: bool) -> CalibratedMean | Effects | LogOdds | TypicalRow:
    if effects:
        return Effects(model)
    if model.outcome_ == "number":
        return model
    return LogOdds(model) if log_odds else TypicalRow(model)


def _curve_tables(
    model: CalibratedMean, names: Sequence[Any], log_odds: bool, effects: bool
) -> dict[Any, pd.DataFrame]:
    """The curves of those measures that the model has, with any weight. The others' are undetermined."""
    weights, view = model.weights_, _view(model, log_odds, effects)
    return {name: view.curve(name) for name in names if weights.get(name, 0) >= _LEAST_WEIGHT}


def curves(
    subject: Subject[CalibratedMean],
    names: Sequence[Any],
    height: int = HEIGHT,
    log_odds: bool = False,
    effects: bool = False,
) -> Iterator[go.Figure]:
    """One chart for each measure, all on the same vertical scale.

    For labels, a curve is the prediction for a row whose other measures are typical. With `log_odds`, or where shapes
    or pins call for it, it is the calibrated value on an axis that is even in the log-odds. With `effects`, it is
    how far each value moves the prediction for a typical row, so that a measure that does little looks flat.
    """
    model, other, log_odds = subject.model, subject.behind, log_odds or on_log_odds(subject.model)
    view, pins = _view(model, log_odds, effects), {} if effects else model.settings_.get("curve_pins") or {}
    tables, gaps, behind = _curve_tables(model, names, log_odds, effects), view.gap_values(), {}
    # The other fit's bands take longer than the fit behind a slider. A fit to numbers has no log-odds.
    if other and not (isinstance(view, LogOdds) and other.outcome_ == "number"):
        work = partial(_curve_tables, other, names, log_odds, effects)
        behind = subject.once("behind", (other, log_odds, effects, *names), work)
    share, directions = shares(model), model.directions_
    ways = _ways(model)
    drawn = [table["value"] for table in (*tables.values(), *behind.values())]
    span = np.concatenate([*drawn, gaps["value"][gaps.index.isin(list(tables))]]) if drawn else np.array([0.0, 1.0])
    floor, top = np.array([span.min(), span.max()]) + np.array([-1, 1]) * (0.08 * np.ptp(span) + 1e-9)
    y_axis = _value_axis(subject, view, floor, top)
    for name in names:
        bins, note = model.distribution(name), "No weight, so no curve"
        edges, count = bins[["left", "right"]].to_numpy().ravel(), bins["count"].to_numpy().repeat(2)
        levels = bins["level"].tolist() if "level" in bins else []
        # The histogram is one outline, which stands on the chart's floor and reaches a third of the way up.
        heights = count / count.max() * (top - floor) / 3
        traces = [band(edges, np.full(len(edges), floor), floor + heights, "", GREY, 0.3)]
        joined = directions[name] != "category"
        traces += _marks(behind[name], levels, joined, behind=True) if name in behind else []
        if name in tables:
            note = f"{str(share.name).capitalize()} {share[name]:.{int(share[name] < 0.01)}%}, {ways[name]}"
            traces += _marks(tables[name], levels, joined)
            if not levels:
                knots = view.knots(name)
                traces.append(dots(knots["x"], knots["value"], size=4, hoverinfo="skip"))
            traces += [_gap(gaps.loc[[name]], edges)] if name in gaps.index else []
        if points := pins.get(name):
            places = [levels.index(x) if levels else x for x, _ in points]
            values = [value for _, value in points]
            heights = view.at(values) if isinstance(view, LogOdds) else values
            traces.append(diamonds(places, heights, RED, 10, customdata=values, hovertemplate=_PINNED))
        if isinstance(view, LogOdds):  # a pointer would show the log-odds, and not what the axis says
            traces = [trace if "customdata" in trace else trace | _NO_HOVER for trace in traces]
        x_axis = _level_axis(levels) if levels else ""
        yield figure(traces, wrapped(name, 30), x_axis, y_axis, height, note, quick=True, term="Calibration")


def _value_axis(subject: Subject, view: object, floor: float, top: float) -> dict[str, Any]:
    axis: dict[str, Any] = {"title": wrapped(html.unescape(subject.target), 24), "range": [floor, top]}
    if isinstance(view, Effects):
        return axis | {"title": wrapped(f"Effect on {html.unescape(subject.target)}", 26), "zeroline": True}
    if isinstance(view, LogOdds):
        ticks = view.ticks(floor, top)
        words = [number(value, 3) for value in ticks.values()]
        return axis | {"title": "Value, on a logit scale", "tickvals": list(ticks), "ticktext": words}
    if subject.labels and not subject.event:
        words = [wrapped(label, 20) for label in subject.labels.values()]
        return axis | {"title": "", "tickvals": list(subject.labels), "ticktext": words}
    return axis


def _ways(model: CalibratedMean) -> pd.Series:
    """Each measure's direction or shape, or the doubt that a fit with intervals has about it."""
    ways = model.directions_
    if not model.has_intervals_:
        return ways
    chances = model.inclusion_
    is_unsure = ways.isin(["rising", "falling"]) & (chances["direction"] < SURE)
    if model.judged_:  # the verdict says which count
        return ways.mask(is_unsure & np.array(model.state.turnable), "direction unsure")
    return ways.mask(is_unsure, "direction unsure").mask(chances["matters"] < SURE, "may add nothing")


def _marks(table: pd.DataFrame, levels: list[str], joined: bool, behind: bool = False) -> list[Trace]:
    """A curve, or a dot at each level. Another fit may have read the column in the other way, and is then not drawn."""
    if pd.api.types.is_numeric_dtype(table["x"]):
        return [] if levels else curve(table, behind)
    table, colour = table[table["x"].isin(levels)], ORANGE if behind else BLUE
    places = pd.Index(levels).get_indexer(table["x"]) + 0.15 * behind
    marks = dots(places, table["value"], "", colour, 6, error_y=whiskers_of(table, "value", colour))
    marks |= {"hovertext": list(map(plain, table["x"])), "hovertemplate": "%{hovertext}: %{y:,.4~r}<extra></extra>"}
    return [*[line(places, table["value"], "", colour, width=1.2, hoverinfo="skip")] * joined, marks]


def _gap(row: pd.DataFrame, edges: np.ndarray) -> Trace:
    """What a missing value is worth, to the right of the measure's range."""
    mark = dots([edges[-1] + 0.25 * np.ptp(edges)], row["value"], "", PINK, 8, error_y=whiskers_of(row, "value", PINK))
    hover = f"A gap, as in {row['rows'].iloc[0]:,} rows: %{{y:,.4~r}}<extra></extra>"
    return mark | {
        "mode": "markers+text",
        "text": ["gap"],
        "textposition": "middle left",
        "cliponaxis": False,
        "hovertemplate": hover,
    }


def _level_axis(levels: list[str]) -> dict[str, Any]:
    if len(levels) > _MOST_NAMED_LEVELS:
        return {"title": f"{len(levels):,} levels: point at one", "showticklabels": False}
    level = len(levels) * max(map(len, levels)) <= _LEVEL_LETTERS
    ticks = {"tickvals": list(range(len(levels))), "ticktext": [wrapped(each, 14) for each in levels]}
    return ticks if level else ticks | {"tickangle": -40, "tickfont": {"size": 10}}


def generator(model: CalibratedMean, target: str) -> go.Figure:
    table = model.generator_curve()
    traces = [guide(table["x"].iloc[[0, -1]], [0, 1]), *curve(table)]
    note = "Dotted: arithmetic" if model.power_ is None else f"Power {model.power_:.2f}; dotted: arithmetic"
    return figure(traces, "What kind of mean", f"Calibrated {target}", "g", HEIGHT, note, quick=True, term="Generator")
