"""A fitted mean as tables to read and to draw. With draws, each gets the columns `low` and `high`."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ltacore.core.columns import Name, position
from ltacore.core.covariates import Covariate, spans
from ltacore.measures.intervals import Uncertainty, band
from ltacore.measures.mean import Mean
from ltacore.measures.scaling import Measure
from ltacore.measures.settings import DIRECTIONS, TURNING
from ltacore.measures.state import State

_GRID = 101


class Tables:
    def __init__(self, doubts: Uncertainty) -> None:
        self.doubts, self.state, self.mean = doubts, doubts.state, doubts.state.mean

    @staticmethod
    def value(mean: Mean, index: int, x: np.ndarray) -> np.ndarray:
        """What is shown of a measure. Other views have another."""
        return mean.curve(index, x)

    def curve(self, column: Name, level: float = 0.9) -> pd.DataFrame:
        measure = self.mean.measures[index := position(column, self.state.names)]
        x = _knots(measure)
        if not measure.levels:
            # Points between the knots too, since a skewed measure does most of its work in a sliver of its range.
            between = np.interp(np.arange(8 * len(x) - 7) / 8, np.arange(len(x)), measure.basis.knots)
            x = np.unique(measure.raw(np.r_[np.linspace(0, 1, _GRID), between].round(14)))
        return self._points(index, x, level)

    def knots(self, column: Name) -> pd.DataFrame:
        index = position(column, self.state.names)
        return self._points(index, _knots(self.mean.measures[index]), None)

    def gap_values(self, level: float = 0.9) -> pd.DataFrame:
        measures, gap = self.mean.measures, np.array([np.nan])
        gappy = [index for index, measure in enumerate(measures) if measure.gaps]
        values = self._banded(lambda mean: np.array([self.value(mean, index, gap)[0] for index in gappy]), level)
        return pd.DataFrame(values | {"rows": [measures[i].gaps for i in gappy]}, [measures[i].name for i in gappy])

    def generator(self, level: float) -> pd.DataFrame:
        x = np.linspace(self.mean.ends[0], self.mean.ends[1], _GRID)

        def scaled(mean: Mean) -> np.ndarray:
            heights = mean.generator(x)
            return (heights - heights[0]) / max(heights[-1] - heights[0], 1e-300)

        return pd.DataFrame({"x": x, **self._banded(scaled, level, self.mean.generator.learned)})

    def response(self, level: float) -> pd.DataFrame:
        pooled, g = np.linspace(self.state.reach[0], self.state.reach[1], _GRID), self.mean.generator
        values = self._banded(lambda mean: mean.expected(pooled), level, g.learned)
        return pd.DataFrame({"x": g.anchors[0] + g.width * pooled, **values})

    def context_effects(self, level: float) -> dict[str, pd.DataFrame]:
        described = self.state.context
        return {
            each.name: self._effects(each, own, level) for each, own in zip(described, spans(described), strict=True)
        }

    def _effects(self, covariate: Covariate, span: slice, level: float) -> pd.DataFrame:
        """How each value moves the prediction for a row of typical measures from that in the average context."""
        grid = covariate.grid()
        design = covariate.columns(grid)

        def effects(mean: Mean) -> np.ndarray:
            typical, own = np.array([mean.typical]), mean.coefficients[mean.layout.context][span]
            return mean.expected(typical + design @ own) - mean.expected(typical)

        columns = self._banded(effects, level)
        return pd.DataFrame({"value": grid, "effect": columns.pop("value"), **columns})

    def _points(self, index: int, x: np.ndarray, level: float | None) -> pd.DataFrame:
        levels = self.mean.measures[index].levels
        shown = [levels[round(place)] for place in x] if levels else x
        return pd.DataFrame({"x": shown, **self._banded(lambda mean: self.value(mean, index, x), level)})

    def _banded(self, of: Callable[[Mean], np.ndarray], level: float | None, varies: bool = True) -> dict[str, Any]:
        """What does not vary between draws needs none."""
        value = of(self.mean)
        if level is None or not self.state.settings.intervals:
            return {"value": value}
        return {"value": value, **band(list(map(of, self.doubts.means)) if varies else [value], value, level)}


def _knots(measure: Measure) -> np.ndarray:
    """A curve's knots, or the positions of the levels within the trained range."""
    return np.arange(measure.low, measure.high + 1) if measure.levels else measure.raw(measure.basis.knots)


def distribution(measure: Measure) -> pd.DataFrame:
    """The training rows in bins. Each level has a bin around its position, and its name in `level`."""
    counts, places = measure.counts.astype(int), np.arange(len(measure.counts))
    if measure.levels:
        return pd.DataFrame({"left": places - 0.5, "right": places + 0.5, "count": counts, "level": measure.levels})
    edges = measure.raw(np.linspace(0, 1, len(counts) + 1))
    return pd.DataFrame({"left": edges[:-1], "right": edges[1:], "count": counts})


def directions(state: State) -> list[str]:
    """For each measure "rising", "falling", "peak", "valley" or "category"."""
    return [
        "category" if measure.category else (TURNING if index in state.settings.tops else DIRECTIONS)[falling]
        for index, (measure, falling) in enumerate(zip(state.mean.measures, state.mean.falling, strict=True))
    ]
