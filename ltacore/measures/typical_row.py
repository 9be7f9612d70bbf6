"""A calibrated mean as seen from a typical row.

Behind a logit, every calibration curve spans the log-odds of all measures together, and so jumps from a chance of 0 to
one of 1. What a measure does to a row that is otherwise typical is far easier to read.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ltacore.measures import tables
from ltacore.measures.columns import Name, position
from ltacore.measures.estimator import CONTEXT, CalibratedMean
from ltacore.measures.mean import Mean

TYPICAL = "(a typical row)"
_SHORTEST_CHORD = 1e-6


class _Tables(tables.Tables):
    def value(self, mean: Mean, index: int, x: np.ndarray) -> np.ndarray:
        return mean.expected(mean.typical + mean.effect(index, x) - mean.typical_effect(index))


@dataclass(frozen=True)
class TypicalRow:
    """Its tables are the model's, except that `value` is the prediction while all other measures are typical."""

    model: CalibratedMean

    def curve(self, column: Name, level: float = 0.9) -> pd.DataFrame:
        return self._tables(level).curve(position(column, self.model._names))

    def knots(self, column: Name) -> pd.DataFrame:
        state, index = self.model.state, position(column, self.model._names)
        return _Tables(state).points(index, tables.knots_of(state.mean.measures[index]))

    def gap_values(self, level: float = 0.9) -> pd.DataFrame:
        return self._tables(level).gaps()

    def contributions(self, row: pd.DataFrame, context: pd.DataFrame | None = None) -> pd.Series:
        """One row's prediction as that of a typical row, plus how far each measure and the context move it.

        The moves add up on the pooling scale. Each is multiplied by the slope of the chord between the two predictions.
        """
        rows = self.model._rows(row, context)
        mean, columns = rows.mean, rows.inputs.columns
        moves = pd.Series(
            [mean.effect(i, x)[0] - mean.typical_effect(i) for i, x in enumerate(columns)], self.model._names
        )
        rise = mean.pooled(rows.inputs)[0] - mean.typical
        if self.model.context_levels_:
            moves[CONTEXT] = rise - moves.sum()
        run = rise if abs(rise) > _SHORTEST_CHORD else _SHORTEST_CHORD
        start, end = mean.expected(mean.typical + np.array([0.0, run]))
        return pd.concat([pd.Series({TYPICAL: start}), moves * (end - start) / run])

    def _tables(self, level: float) -> _Tables:
        return _Tables(self.model.state, self.model._tables(level).draws, level)
