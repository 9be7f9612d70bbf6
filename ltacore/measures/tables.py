"""A fitted mean as tables to read and to draw. With draws, each gets the columns `low` and `high`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ltacore.core.covariates import Covariate, spans
from ltacore.measures.intervals import band
from ltacore.measures.mean import Mean
from ltacore.measures.scaling import Measure
from ltacore.measures.settings import DIRECTIONS, TURNING
from ltacore.measures.state import State

_GRID = 101


@dataclass(frozen=True)
class Tables:
    state: State
    draws: Sequence[Mean] = ()
    level: float = 0.9
    value: Callable[[Mean, int, np.ndarray], np.ndarray] = Mean.curve

    def curve(self, index: int) -> pd.DataFrame:
        measure = self.state.mean.measures[index]
        x = knots_of(measure)
        if not measure.levels:
            # Points between the knots too, since a skewed measure does most of its work in a sliver of its range.
            between = np.interp(np.arange(8 * len(x) - 7) / 8, np.arange(len(x)), measure.basis.knots)
            x = np.unique(measure.raw(np.r_[np.linspace(0, 1, _GRID), between].round(14)))
        return self.points(index, x)

    def knots(self, index: int) -> pd.DataFrame:
        return self.points(index, knots_of(self.state.mean.measures[index]))

    def points(self, index: int, x: np.ndarray) -> pd.DataFrame:
        levels = self.state.mean.measures[index].levels
        shown = [levels[round(place)] for place in x] if levels else x
        return pd.DataFrame({"x": shown, **self._banded(lambda mean: self.value(mean, index, x))})

    def gaps(self) -> pd.DataFrame:
        measures, gap = self.state.mean.measures, np.array([np.nan])
        gappy = [index for index, measure in enumerate(measures) if measure.gaps]
        values = self._banded(lambda mean: np.array([self.value(mean, index, gap)[0] for index in gappy]))
        return pd.DataFrame(values | {"rows": [measures[i].gaps for i in gappy]}, [measures[i].name for i in gappy])

    def generator(self) -> pd.DataFrame:
        x = _across(self.state.mean.ends)

        def scaled(mean: Mean) -> np.ndarray:
            heights = mean.generator(x)
            return (heights - heights[0]) / max(heights[-1] - heights[0], 1e-300)

        return pd.DataFrame({"x": x, **self._banded(scaled)})

    def response(self) -> pd.DataFrame:
        pooled, g = _across(self.state.reach), self.state.mean.generator
        return pd.DataFrame({"x": g.anchors[0] + g.width * pooled, **self._banded(lambda mean: mean.expected(pooled))})

    def context_effects(self) -> dict[str, pd.DataFrame]:
        described = self.state.context
        return {each.name: self._effects(each, own) for each, own in zip(described, spans(described), strict=True)}

    def _effects(self, covariate: Covariate, span: slice) -> pd.DataFrame:
        """How each value moves the prediction for a row of typical measures from that in the average context."""
        grid = covariate.grid()
        design = covariate.columns(grid)

        def effects(mean: Mean) -> np.ndarray:
            typical, own = np.array([mean.typical]), mean.coefficients[mean.layout.context][span]
            return mean.expected(typical + design @ own) - mean.expected(typical)

        columns = self._banded(effects)
        return pd.DataFrame({"value": grid, "effect": columns.pop("value"), **columns})

    def _banded(self, of: Callable[[Mean], np.ndarray]) -> dict[str, np.ndarray]:
        value = of(self.state.mean)
        return {"value": value, **(band(list(map(of, self.draws)), value, self.level) if self.draws else {})}


def _across(ends: np.ndarray) -> np.ndarray:
    return np.linspace(ends[0], ends[1], _GRID)


def knots_of(measure: Measure) -> np.ndarray:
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
