"""The charts of the lessons on the OWA, BUM functions and splines."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import plotly.graph_objects as go

from dashboard.charts.bum import bum_handles, bum_line
from dashboard.drag import DragChart, Handles
from ltacore.bags.owa import dispersion, orness, owa
from ltacore.charts.figure import BLUE, GREY, ORANGE, PALETTE, RED, Trace, axis, bars, dots, faint, figure, guide, line
from ltacore.formatting import summing_labels
from ltacore.studies.lessons import UNIT, Bum, Spline, two_input_surfaces

HEIGHT = 310
RANK, SHARE_OF_BAG = "Rank, lowest score first", "Share of the bag, from its lowest score"
_KNOTS = "x, with a grid line at each knot"
UNIT_RANGE = [-0.03, 1.03]
DIAGONAL = guide([0, 1], [0, 1])
LABELLED: Trace = {"textposition": "outside", "cliponaxis": False, "textfont": {"size": 14}, "constraintext": "none"}
# For bars that may be many: a label is then no wider than its bar.
_MANY_LABELS: Trace = LABELLED | {"constraintext": "both"}


def slide(
    traces: Sequence[Trace], title: str, x: dict[str, Any], y: dict[str, Any], note: str, **more: Any
) -> go.Figure:
    """A chart for a projector: larger type, and a height at which two rows fit a small screen."""
    large = {"tickfont": {"size": 14}, "fixedrange": True}
    side = axis(y | large) | {"title": {"text": y.get("title", ""), "standoff": 16}}
    return figure(traces, title, x | large, y, HEIGHT, note, 14, yaxis=side, **more)


def colours(n: int) -> list[str]:
    """A colour for each of n neighbours."""
    return [PALETTE[i % 6] for i in range(n)]


def owa_steps(scores: Mapping[str, float], weights: np.ndarray) -> list[go.Figure]:
    """Sort, weight and sum. A member keeps its colour, so that a change of rank is seen."""
    colour = dict(zip(scores, PALETTE, strict=False))
    names = sorted(scores, key=scores.__getitem__)
    ranked, shades = np.array([scores[name] for name in names]), [colour[name] for name in names]
    parts, total = weights * ranked, float(owa(ranked, weights))
    ranks, scale = np.arange(1, len(names) + 1), {"title": "Score", "range": [0, 11.2]}
    level = line([-0.5, len(names) - 0.5], [total, total], colour=GREY, dash="dash", width=2, hoverinfo="skip")
    members = {"title": "Member, lowest score first", "tickvals": list(range(len(names))), "ticktext": names}
    stack: Trace = {"base": [*(parts.cumsum() - parts).tolist(), 0], "text": [*summing_labels(parts), f"{total:.2f}"]}
    return [
        slide(
            [bars(ranks - 1, ranked, colour=shades, texttemplate="%{y}", **LABELLED), level],
            "1. Sort",
            members,
            scale,
            "The dashed line is the result",
        ),
        slide(
            [bars(ranks, weights, colour=shades, text=summing_labels(weights), **LABELLED)],
            "2. Weight by rank",
            {"title": RANK, "dtick": 1},
            {"title": "Weight λ", "range": [0, 1.12]},
            f"Orness {orness(weights):.2f}, dispersion {dispersion(weights):.2f}",
        ),
        slide(
            [bars([*names, "Sum"], [*parts, total], colour=[*shades, GREY], **stack, **LABELLED)],
            f"3. Sum: {total:.2f}",
            {"title": "Weight × score"},
            scale,
            f"The plain mean is {ranked.mean():.2f}",
        ),
    ]


def contours(grid: np.ndarray, surface: np.ndarray) -> Trace:
    """Lines of equal value, one a point, on a scale from 0 to 10."""
    trace = {"type": "contour", "x": grid.tolist(), "y": grid.tolist(), "z": surface.round(4).tolist()}
    trace |= {"colorscale": [[0, faint(BLUE, 0.0)], [1, faint(BLUE, 0.25)]], "showscale": False}
    levels = {"start": 1, "end": 9, "size": 1, "showlabels": True, "labelfont": {"size": 13}}
    return trace | {"contours": levels, "line": {"color": GREY, "smoothing": 0}}


def two_input_contours(weights: np.ndarray, a: float, b: float) -> list[go.Figure]:
    """Lines of equal value for two scores: under the OWA, and under a mean with the same weights."""
    grid, (first, second) = np.linspace(0, 10, 41), weights
    titles = ("An OWA of A and B alone", "A weighted mean of A and B")
    notes = (
        f"{first:.3f} × {min(a, b)} + {second:.3f} × {max(a, b)} = {owa([a, b], weights):.3f}, lower score first",
        f"{first:.3f} × {a} + {second:.3f} × {b} = {weights @ [a, b]:.3f}, A first",
    )
    marks = [guide([0, 10], [0, 10]), dots([a], [b], "", RED, 14, cliponaxis=False)]
    axes = [{"title": f"Score of {name}", "range": [0, 10], "showgrid": False} for name in "AB"]
    return [
        slide([contours(grid, surface), *marks], title, axes[0], axes[1], note)
        for surface, title, note in zip(two_input_surfaces(weights, grid), titles, notes, strict=True)
    ]


def bum_rises(q: Bum, n: int, steps: int) -> DragChart:
    """The curve has handles between so many `steps`."""
    cuts = np.arange(n + 1) / n
    treads = bum_line(q, steps, np.repeat(cuts, 2)[1:], np.repeat(cuts, 2)[:-1], colour=GREY, width=1)
    rises = [
        bum_line(q, steps, [cuts[j + 1]] * 2, cuts[j : j + 2], colour=colour, width=7)
        for j, colour in enumerate(colours(n))
    ]
    return DragChart(
        replace(bum_handles(q, steps), colours=[GREY] * (steps - 1)),
        [DIAGONAL, treads, bum_line(q, steps, UNIT, colour=GREY, width=3), *rises],
        f"The rises of q over {n} equal steps" if n > 1 else "The rise of q in one step",
        "Drag a point. The dotted diagonal is the plain mean",
        SHARE_OF_BAG,
        "q",
    )


def bum_weights_chart(q: Bum, n: int) -> go.Figure:
    weights = q.weights(n)
    return slide(
        [bars(np.arange(1, n + 1), weights, colour=colours(n), text=summing_labels(weights), **_MANY_LABELS)],
        "The same rises, set on the ground",
        {"title": RANK, "dtick": 1},
        {"title": "Weight λ", "range": UNIT_RANGE},
        f"Orness {orness(weights):.2f}, dispersion {dispersion(weights):.2f}",
    )


def bum_sizes(q: Bum, n: int, largest: int) -> list[go.Figure]:
    """The weights of every bag size, and their orness."""
    sizes = np.arange(1, largest + 1)
    rows = [q.weights(size) for size in sizes.tolist()]
    shades = [colour if len(row) == n else faint(colour, 0.35) for row in rows for colour in colours(len(row))]
    strips = bars(np.repeat(sizes, sizes), np.concatenate(rows), colour=shades)
    leaning = [float(orness(row)) for row in rows]
    limit = line([1, largest], [q.lean] * 2, colour=GREY, dash="dash", width=1.5)
    size_axis = {"title": "Bag size n", "dtick": 1, "tickangle": 0}
    return [
        slide(
            [strips],
            "Every size, from the one function",
            size_axis,
            {"title": "Weights, stacked", "range": UNIT_RANGE},
            "The lowest score is at the bottom",
            barmode="stack",
        ),
        slide(
            [
                limit,
                line(sizes[1:], leaning[1:], mode="lines+markers"),
                dots([n], [leaning[n - 1]], colour=RED, size=14),
            ],
            "The operator keeps its character",
            size_axis,
            {"title": "Orness: 0 is min, 1 is max", "range": UNIT_RANGE},
            "The dashed line is the area above q",
        ),
    ]


def spline_curve(spline: Spline) -> DragChart:
    """The curve, with its control points as handles."""
    count, control = len(spline.control), spline.control
    names = [f"Control point {index}" for index in range(count)]
    return DragChart(
        Handles(spline.places, control, names, colours(count), low=min(*control, 0.0), high=max(*control, 1.0)),
        [
            line(spline.places, control, colour=GREY, dash="dot", width=1.5, follows=np.eye(count)),
            line(UNIT, spline.curve, width=4, follows=spline.basis.bumps(UNIT).toarray(), falling=RED),
        ],
        "The curve never falls" if spline.curve_rises else "The curve falls where it is red",
        "Drag a control point. It scales the bump of its colour",
        _KNOTS,
        "",
        spline.basis.knots.tolist(),
    )


def spline_charts(spline: Spline) -> list[go.Figure]:
    """What the curve is built from: bumps, or ramps and steps."""
    basis, shades = spline.basis, colours(len(spline.control))
    bumps, ramps = basis.bumps(UNIT).toarray().T, basis.rising(UNIT).T
    knots = {"title": _KNOTS, "range": UNIT_RANGE, "showgrid": True, "tickformat": ".2~f"}
    knots |= {"tickvals": basis.knots.tolist()}
    height = {"range": UNIT_RANGE}
    return [
        slide(
            [line(UNIT, bump, colour=colour) for bump, colour in zip(bumps, shades, strict=True)],
            f"{len(bumps)} bumps: the B-splines",
            knots,
            height,
            "At every x they sum to 1",
        ),
        slide(
            [line(UNIT, ramp, colour=colour) for ramp, colour in zip(ramps, shades[1:], strict=True)],
            "The ramps: each bump plus all later ones",
            knots,
            height,
            "No ramp ever falls",
        ),
        slide(
            [
                bars(
                    np.arange(1, len(shades)),
                    spline.steps,
                    colour=shades[1:],
                    text=summing_labels(spline.steps),
                    **_MANY_LABELS,
                )
            ],
            "No step is negative" if spline.control_rises else "A step is negative",
            {"title": "Step up to control point l", "dtick": 1},
            {"zeroline": True, "zerolinecolor": ORANGE if not spline.control_rises else GREY},
            "Each step scales the ramp of its colour",
        ),
    ]
