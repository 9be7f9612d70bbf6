"""The palette and the building blocks of every chart.

Traces are plain dicts and the figure skips Plotly's validation, which would cost more than the fit behind it.
"""

import html
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from numpy.typing import ArrayLike

Trace = dict[str, Any]

# After Okabe and Ito: safe for colour-blind readers, and legible on light and dark backgrounds.
BLUE, ORANGE, GREEN, PINK, RED, SKY, GREY = "#2585cf", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#8a8f98"
PALETTE = (BLUE, ORANGE, GREEN, PINK, RED, SKY, GREY)


def plain(text: object) -> str:
    """A user's text in a form that Plotly shows as typed, not as markup or as a hover template's field."""
    return html.escape(str(text), quote=False).replace("%{", "%&#123;").replace("$", "&#36;")


def wrapped(text: object, width: int) -> str:
    """The same in lines of at most `width` letters. Only what three lines cannot hold loses its middle."""
    if len(whole := str(text)) <= width:
        return plain(whole)
    lines = textwrap.wrap(whole, width)
    if len(lines) > 3:
        lines = [*lines[:2], "…" + whole[1 - width :]]
    return "<br>".join(map(plain, lines))


def without_dust(values: ArrayLike) -> np.ndarray:
    """A solver's zeros, such as 1.6e-09 beside 0.4, as 0."""
    sizes = np.abs(np.asarray(values, dtype=float))
    return np.where(sizes < 1e-7 * min(np.nan_to_num(sizes).max(initial=0.0), 1.0), 0.0, values)


def dusted(table: pd.DataFrame) -> pd.DataFrame:
    """The same for each column of a table."""
    return table.assign(**{name: without_dust(values) for name, values in table.select_dtypes(float).items()})


def faint(colour: str, opacity: float = 0.2) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def line(
    x: ArrayLike, y: ArrayLike, name: str = "", colour: str = BLUE, dash: str = "solid", width: float = 2.5, **more: Any
) -> Trace:
    """A line. It enters the legend if it has a name."""
    return _trace("scatter", x, y, name, mode="lines", line={"color": colour, "dash": dash, "width": width}) | more


def guide(x: ArrayLike, y: ArrayLike) -> Trace:
    """A dotted line to compare with, such as that of a plain mean."""
    return line(x, y, "", GREY, "dot", 1.5, hoverinfo="skip")


def dots(x: ArrayLike, y: ArrayLike, name: str = "", colour: str = BLUE, size: float = 7, **more: Any) -> Trace:
    return _trace("scatter", x, y, name, mode="markers", marker={"color": colour, "size": size}) | more


def diamonds(x: ArrayLike, y: ArrayLike, colour: str, size: float = 7, **more: Any) -> Trace:
    return dots(x, y, **more) | {"marker": {"color": colour, "size": size, "symbol": "diamond"}}


def bars(x: ArrayLike, y: ArrayLike, name: str = "", colour: str | Sequence[str] = BLUE, **more: Any) -> Trace:
    return _trace("bar", x, y, name, marker={"color": colour}) | more


def band(
    x: ArrayLike, low: ArrayLike, high: ArrayLike, name: str = "", colour: str = BLUE, opacity: float = 0.2, **more: Any
) -> Trace:
    """The area between two curves."""
    x, low, high = np.asarray(x), np.asarray(low), np.asarray(high)
    outline = line(np.r_[x, x[::-1]], np.r_[low, high[::-1]], name, width=0)
    return outline | {"fill": "toself", "fillcolor": faint(colour, opacity), "hoverinfo": "skip"} | more


def whiskers(value: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str = GREY) -> dict[str, Any]:
    """An interval around each value, for a trace's `error_x` or `error_y`."""
    above, below = np.maximum(np.subtract(high, value), 0), np.maximum(np.subtract(value, low), 0)
    return {"type": "data", "array": above.tolist(), "arrayminus": below.tolist(), "color": colour, "width": 0}


def whiskers_of(table: pd.DataFrame, column: str, colour: str = GREY) -> dict[str, Any]:
    """The same from a table's `low` and `high`, or none if it has no intervals."""
    return whiskers(table[column], table["low"], table["high"], colour) if "low" in table else {"visible": False}


def curve(table: pd.DataFrame, behind: bool = False) -> list[Trace]:
    """`value` along `x`, in its band if there are `low` and `high`. A curve `behind` another is faint and orange."""
    colour, opacity = (ORANGE, 0.15) if behind else (BLUE, 0.2)
    shade = [band(table["x"], table["low"], table["high"], "", colour, opacity)] if "low" in table else []
    return [*shade, line(table["x"], table["value"], "", colour, width=1.2 if behind else 2.5)]


def named_rows(names: Iterable[object], rows: Iterable[float] | None = None, longest: int = 24) -> dict[str, Any]:
    """A vertical axis with a name at each row, from the top. Rows are numbers, so names such as 007 stay text."""
    labels = [wrapped(name, longest) for name in names]
    places = [float(row) for row in (range(len(labels)) if rows is None else rows)]
    span = [max(places, default=0) + 0.6, -0.6]
    bare = {"showgrid": False, "ticks": "", "tickfont": {"size": 11}}
    return bare | {"tickvals": places, "ticktext": labels, "range": span}


def figure(
    traces: Sequence[Trace],
    title: str,
    x: str | dict[str, Any],
    y: str | dict[str, Any],
    height: int = 300,
    note: str = "",
    type_size: int = 12,
    quick: bool = False,
    term: str = "",
    **layout: Any,
) -> go.Figure:
    """A chart in the house style. An axis is its title, or Plotly's settings with a `title`; `note` is a subtitle.

    The title is in plain words, and the papers' `term` for it opens the subtitle.
    A `quick` chart, for behind a slider, has margins worked out here. Plotly's own take a second drawing.
    """
    note, x, y = ". ".join(filter(None, (term, note))), axis(x), axis(y)
    named = any(trace.get("showlegend") for trace in traces)
    top = 2.5 * type_size + 2 * type_size * bool(note) + 22 * named + 20 * title.count("<br>")
    lines = np.array([label.count("<br>") + 1 for label in y.get("ticktext", ())])
    if len(lines) > 1 and lines.max() > 1:  # wrapped names need room between their rows
        height = max(height, int(top + 50 + 6.5 * (lines[1:] + lines[:-1]).max() * len(lines)))
    heading: dict[str, Any] = {
        "text": title,
        "font": {"size": type_size + 3},
        "subtitle": {"text": note, "font": {"size": type_size}},
    }
    # Anchored by its top, the title would leave a line's gap above the subtitle.
    heading |= {
        "x": 0,
        "xref": "container",
        "y": 1 - (type_size + 4) / height,
        "yref": "container",
        "yanchor": "bottom",
    }
    style: dict[str, Any] = {
        "title": heading,
        "height": height,
        "margin": {"l": 8, "r": 12, "b": 8, "t": top},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "bgcolor": "rgba(0,0,0,0)"},
        "template": {},
        "meta": term,
        "xaxis": x,
        "yaxis": y,
    }
    if quick:
        for spec in (x, y):
            spec |= {
                "automargin": False,
                "ticklabeloverflow": "allow",
                "tickangle": spec.get("tickangle", 0),
                "title": {"text": spec["title"]["text"]},
            }
        left = (
            12 + 5.9 * _letters(y) + _title_room(y, 26)
            if _letters(y)
            else 32 + _title_room(y, 26) + 12 * (not y["title"]["text"])
        )
        bottom = 26 + _title_room(x, 20) + (30 if x["tickangle"] else 13 * _further_lines(x))
        style["margin"] |= {"l": left, "r": 16, "b": bottom, "autoexpand": False}
    return go.Figure({"data": list(traces), "layout": style | layout}, _validate=False)


def axis(spec: str | dict[str, Any]) -> dict[str, Any]:
    settings = {"title": spec} if isinstance(spec, str) else spec
    title = {"text": settings.get("title", ""), "standoff": 8}
    return {"automargin": True, "zeroline": False} | settings | {"title": title}


def _letters(spec: dict[str, Any]) -> int:
    """In the longest line of an axis's names."""
    lines = "<br>".join(spec.get("ticktext", ())).split("<br>")
    return max(len(html.unescape(line)) for line in lines)


def _further_lines(spec: dict[str, Any]) -> int:
    return max((label.count("<br>") for label in spec.get("ticktext", ())), default=0)


def _title_room(spec: dict[str, Any], one_line: int) -> int:
    text = spec["title"]["text"]
    return one_line + 17 * text.count("<br>") if text else 0


def _trace(kind: str, x: ArrayLike, y: ArrayLike, name: str, **more: Any) -> Trace:
    return {"type": kind, "x": _values(x), "y": _values(y), "name": name, "showlegend": bool(name), **more}


def _values(values: ArrayLike) -> Any:
    """Plotly copies a list item by item, so long runs of floats stay arrays."""
    array = np.asarray(values)
    return array if array.dtype == float and array.size > 40 else array.tolist()
