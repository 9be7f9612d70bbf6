"""The charts of the lesson on idempotization."""

import numpy as np
import plotly.graph_objects as go

from dashboard.charts.lessons import DIAGONAL, LABELLED, UNIT_RANGE, slide
from ltacore.charts.figure import BLUE, GREEN, ORANGE, PINK, SKY, bars, dots, faint, line
from ltacore.formatting import summing_labels
from ltacore.studies.lesson_fits import Repair

_SHOWN = 300
_MEASURES = {"A": GREEN, "B": PINK, "C": SKY}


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
        trace = bars(shares.index, shares, colour=list(_MEASURES.values()), text=summing_labels(shares), **LABELLED)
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
