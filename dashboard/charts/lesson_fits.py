"""The charts of the lessons on disaggregation and idempotization."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import plotly.graph_objects as go

from dashboard.charts.lessons import DIAGONAL, LABELLED, RANK, UNIT_RANGE, slide
from ltacore.charts.figure import BLUE, GREEN, GREY, ORANGE, PINK, SKY, band, bars, dots, faint, line
from ltacore.studies.lesson_fits import AMOUNTS, Recovery, Repair, noise_floor
from ltacore.studies.simulate import Simulation

_FITS = {"Paper": ORANGE, "Default": BLUE}
_SHOWN = 300
_VISIBLE = 0.0005  # a smaller error is labelled 0.000
_SHORTEST_AXIS = 0.02  # of an error, so that a solver's last digits do not fill the chart
_MEASURES = {"A": GREEN, "B": PINK, "C": SKY}


def recovered_weights(world: Simulation, fits: Mapping[str, Recovery]) -> go.Figure:
    ranks = np.arange(1, len(world.weights) + 1)
    traces = [bars(ranks, world.weights, "Truth", faint(GREY, 0.5))]
    for name, fit in fits.items():
        if fit.weight_intervals is not None:
            traces.append(band(ranks, fit.weight_intervals["low"], fit.weight_intervals["high"], "90%", _FITS[name]))
        traces.append(line(ranks, fit.weights, name, _FITS[name], width=3, mode="lines+markers"))
    errors = {name: np.abs(fit.weights - world.weights).mean() for name, fit in fits.items()}
    return slide(
        traces, "The weights", {"title": RANK, "dtick": 1}, {"title": "Weight λ", "range": UNIT_RANGE}, _off(errors)
    )


def recovered_scores(world: Simulation, fits: Mapping[str, Recovery]) -> go.Figure:
    traces = [dots(world.scores[fit.scores.index], fit.scores, name, _FITS[name], 10) for name, fit in fits.items()]
    errors = {name: (fit.scores - world.scores).abs().mean() for name, fit in fits.items()}
    axis = {"title": "True score", "range": UNIT_RANGE}
    return slide([DIAGONAL, *traces], "The members' hidden scores", axis, {"title": "Fitted score"}, _off(errors))


def _off(errors: Mapping[str, float]) -> str:
    return "Mean error: " + ", ".join(f"{name.lower()} {error:.3f}" for name, error in errors.items())


def _error_axis(fits: Iterable[Recovery], floor: float) -> dict[str, Any]:
    top = max(_SHORTEST_AXIS, floor, *(max(fit.own_error, fit.new_error) for fit in fits))
    return {"title": "Error (RMSE)", "range": [-0.02 * top, 1.08 * top]}


def error_gap(world: Simulation, fits: Mapping[str, Recovery]) -> go.Figure:
    kinds, floor = ["Its own bags", "New bags"], noise_floor(world)
    labelled = {"texttemplate": "%{y:.3f}", "textfont": {"size": 16}, "insidetextanchor": "start"}
    labelled |= {"textposition": "auto"}
    traces = [bars(kinds, [fit.own_error, fit.new_error], name, _FITS[name], **labelled) for name, fit in fits.items()]
    rule = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": floor, "y1": floor}
    widest = max(fit.new_error - fit.own_error for fit in fits.values())
    return slide(
        traces,
        "Overfitting is the gap" if widest > _VISIBLE else "No gap, so no overfitting",
        {},
        _error_axis(fits.values(), floor),
        "The dashed line is the error of the truth itself",
        shapes=[rule | {"line": {"color": GREY, "dash": "dash"}}],
    )


def learning_curve(world: Simulation, papers: Mapping[int, Recovery], n_bags: int) -> go.Figure:
    """The paper's fit at each amount of data."""
    amounts, fits = list(papers), papers.values()
    own, new = [fit.own_error for fit in fits], [fit.new_error for fit in fits]
    traces = [
        band(amounts, own, new, colour=ORANGE),
        line([AMOUNTS[0], AMOUNTS[-1]], [noise_floor(world)] * 2, colour=GREY, dash="dash", width=2),
        line(amounts, new, "New bags", ORANGE, width=3),
        line(amounts, own, "Its own bags", ORANGE, "dot", 3),
        dots([n_bags] * 2, [papers[n_bags].own_error, papers[n_bags].new_error], colour=ORANGE, size=13),
    ]
    axis = {"title": "Training bags", "type": "log", "tickvals": list(AMOUNTS), "range": [1.42, 3.06]}
    error = _error_axis(fits, noise_floor(world))
    return slide(traces, "The paper's gap, by the amount of data", axis, error, "The dots are the fit on screen")


def repair_charts(repair: Repair) -> list[go.Figure]:
    """The distortions with the weights and the mean that they spoil, and then the curves that undo them, likewise."""
    quantity, unit = {"title": "True quantity", "range": UNIT_RANGE}, repair.curves.index
    seen, learned, shown = [DIAGONAL], [], repair.quantity[:_SHOWN]
    for name, colour in _MEASURES.items():
        seen += [dots(shown, repair.measures[name][:_SHOWN], colour=faint(colour, 0.4), size=4)]
        seen += [line(unit, repair.distortions[name], name, colour, width=3)]
        learned += [line(repair.distortions[name], unit, "", colour, "dash", 1.5)]
        learned += [line(unit, repair.curves[name], name, colour, width=3.5)]

    def fit(values: np.ndarray, title: str, colour: str) -> go.Figure:
        traces = [dots(shown, values[:_SHOWN], colour=faint(colour, 0.7), size=5), DIAGONAL]
        axis = {"title": "Weighted mean", "range": UNIT_RANGE}
        return slide(traces, title, quantity, axis, f"Error (RMSE) {repair.error(values):.3f}")

    def weights(fit: str, title: str, note: str) -> go.Figure:
        shares = repair.weights[fit]
        trace = bars(shares.index, shares, colour=list(_MEASURES.values()), texttemplate="%{y:.2f}", **LABELLED)
        return slide([trace], title, {"title": "Measure"}, {"title": "Weight w", "range": [0, 1.12]}, note)

    reading, calibrated = ({"title": title, "range": UNIT_RANGE} for title in ("Reading", "Calibrated value"))
    return [
        slide(seen, "1. Three measures", quantity, reading, "A true one is on the diagonal"),
        weights("plain", "2. Their best weights", "Without calibration"),
        fit(repair.plain, "3. Their weighted mean", ORANGE),
        slide(learned, "4. The learned curves φ", reading, calibrated, "Dashed: the exact inverses"),
        weights("calibrated", "5. The new weights", "Learned with the curves"),
        fit(repair.calibrated, "6. The calibrated mean", BLUE),
    ]
