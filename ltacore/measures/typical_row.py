"""Other views of the curves of a calibrated mean: from a typical row, as effects, and as log-odds.

Behind a logit, every calibration curve spans the log-odds of all measures together, and so jumps from a chance of 0 to
one of 1. What a measure does to a row that is otherwise typical is far easier to read. But shapes and
pins hold for the calibration curves on the scale of the log-odds, so only there can they be seen.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ltacore.measures.estimator import CONTEXT, CalibratedMean
from ltacore.measures.mean import Mean
from ltacore.measures.tables import Tables

TYPICAL = "(a typical row)"
_SHORTEST_CHORD = 1e-6
_ROUND_SHARES = np.array([0.5, 0.1, 0.9, 0.01, 0.99, 0.001, 0.999, 0.25, 0.75, 0.4, 0.6])  # the roundest first
_MOST_TICKS = 8


class _View(Tables):
    def __init__(self, model: CalibratedMean) -> None:
        super().__init__(model._uncertainty)
        self.model = model


class LogOdds(_View):
    """Its tables are the model's, except that `value` is on the scale where the measures are averaged."""

    @staticmethod
    def value(mean: Mean, index: int, x: np.ndarray) -> np.ndarray:
        return mean.pooled_curve(index, x)

    def at(self, outcomes: ArrayLike) -> np.ndarray:
        """Where pinned values, or any other chances, lie on that scale."""
        return self.mean.generator(np.asarray(outcomes, dtype=float))

    def ticks(self, low: float, high: float) -> dict[float, float]:
        """Round outcomes to label an axis from `low` to `high` with, by their place on it."""
        ticks: dict[float, float] = {}
        first, last = self.mean.generator.inverse(np.array([-np.inf, np.inf]))
        outcomes = first + (last - first) * _ROUND_SHARES
        for place, outcome in zip(self.at(outcomes).tolist(), outcomes.tolist(), strict=True):
            if low <= place <= high and all(abs(place - other) > (high - low) / _MOST_TICKS for other in ticks):
                ticks[place] = outcome
        return dict(sorted(ticks.items()))


class Effects(_View):
    """Its tables are the model's, except that `value` is how far a value moves the prediction for a typical row."""

    @staticmethod
    def value(mean: Mean, index: int, x: np.ndarray) -> np.ndarray:
        return TypicalRow.value(mean, index, x) - mean.expected(np.array([mean.typical]))


class TypicalRow(_View):
    """Its tables are the model's, except that `value` is the prediction while all other measures are typical."""

    @staticmethod
    def value(mean: Mean, index: int, x: np.ndarray) -> np.ndarray:
        return mean.expected(mean.typical + mean.effect(index, x) - mean.typical_effect(index))

    def contributions(self, row: pd.DataFrame, context: pd.DataFrame | None = None) -> pd.Series:
        """One row's prediction as that of a typical row, plus how far each measure and the context move it.

        The moves add up on the pooling scale. Each is multiplied by the slope of the chord between the two predictions.
        """
        rows = self.model.new_rows(row, context)
        mean, columns = rows.mean, rows.term.columns
        moves = pd.Series(
            [mean.effect(i, x)[0] - mean.typical_effect(i) for i, x in enumerate(columns)], self.state.names
        )
        rise = rows.eta[0] - mean.typical
        if self.model.context_levels_:
            moves[CONTEXT] = rise - moves.sum()
        run = rise if abs(rise) > _SHORTEST_CHORD else _SHORTEST_CHORD
        start, end = mean.expected(mean.typical + np.array([0.0, run]))
        return pd.concat([pd.Series({TYPICAL: start}), moves * (end - start) / run])
