"""Rows to score: read as in training, with all that is missing, unseen or out of range in them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ltacore.core import covariates, ordered
from ltacore.core.columns import UNSEEN, new_cells, new_values
from ltacore.errors import listing, quote
from ltacore.formatting import number
from ltacore.measures.mean import Inputs, Mean

_CLAMPED = "Values outside the trained range were clamped to it"
_BLANK = "A missing value leaves no prediction"
_FILLED = "A missing value counts as typical"
_UNSEEN = "A level that training did not show counts as typical"
_NO_CONTEXT = "Context that is missing or new counts as the average"
_FAR_CONTEXT = "Context lies outside the trained range"

# In place of a context: the average one is meant, and its lack is no cause for a warning.
IGNORED = object()


class _Finding(NamedTuple):
    rows: np.ndarray  # True for each row that has it
    name: Any
    note: str
    warning: str  # empty where the model was trained for the case


@dataclass(frozen=True)
class NewRows:
    mean: Mean
    inputs: Inputs
    context: pd.DataFrame
    minds_context: bool = True

    @classmethod
    def read(cls, mean: Mean, by_name: bool, X: Any, context: Any) -> "NewRows":
        cells = new_cells(X, [measure.name for measure in mean.measures], by_name)
        columns = [new_values(c, m.name, m.levels, m.missing_codes) for c, m in zip(cells, mean.measures, strict=True)]
        needed, minds = mean.layout.covariates, context is not IGNORED
        context = covariates.checked_context(context if needed and minds else None, len(columns[0]), needed)
        return cls(mean, Inputs(columns, covariates.design(needed, context)), context, minds)

    def flags(self) -> list[str]:
        """For each row, what makes its prediction less certain."""
        flags = np.full(len(self.context), "", dtype=object)
        for finding in self._findings():
            flags[finding.rows] += f"; {quote(finding.name)} {finding.note}"
        return [flag[2:] for flag in flags]

    def predictions(self) -> np.ndarray:
        return self.mean.predict(self.inputs)

    def chances(self) -> np.ndarray:
        return ordered.chances(self.mean.pooled(self.inputs), {"gaps": self.mean.generator.shape})

    def caveats(self) -> Iterator[str]:
        """One sentence for each kind of flag that the rows have."""
        kinds = _CLAMPED, _BLANK, _FILLED, _UNSEEN, _NO_CONTEXT, _FAR_CONTEXT
        marked = {kind: np.zeros(len(self.context), bool) for kind in kinds}
        names: dict[str, dict[Any, None]] = {kind: {} for kind in kinds}
        for finding in self._findings():
            if finding.warning and finding.rows.any():
                marked[finding.warning] |= finding.rows
                names[finding.warning][finding.name] = None
        for kind, rows in marked.items():
            if names[kind]:
                yield f"{kind} in {rows.sum():,} of {len(rows):,} rows: see {listing(names[kind])}."

    def unknown_context(self, spreads: np.ndarray) -> np.ndarray:
        """For each row, the variance on the pooling scale of the effects of the context that it lacks."""
        pairs = zip(self.mean.layout.covariates, spreads[len(self.mean.measures) :], strict=True)
        variances = (spread**2 * each.unknown(self.context[each.name]) for each, spread in pairs)
        return sum(variances, np.zeros(len(self.context)))

    def _findings(self) -> Iterator[_Finding]:
        for measure, column in zip(self.mean.measures, self.inputs.columns, strict=True):
            name, gaps, below = measure.name, np.isnan(column), column < measure.low
            if measure.gaps:
                yield _Finding(gaps, name, "is missing, and counts as gaps did in training", "")
            elif self.mean.fills_gaps:
                yield _Finding(gaps, name, "is missing, and counts as typical", _FILLED)
            else:
                yield _Finding(gaps, name, "is missing", _BLANK)
            if measure.levels:
                yield _Finding(column == UNSEEN, name, "has a level that training did not show", _UNSEEN)
                below &= column != UNSEEN
            ends = [
                measure.levels[int(end)] if measure.levels else number(end, 6) for end in (measure.low, measure.high)
            ]
            trained = f"the trained range ({ends[0]} to {ends[1]})"
            yield _Finding(below, name, f"is below {trained}", _CLAMPED)
            yield _Finding(column > measure.high, name, f"is above {trained}", _CLAMPED)
        for each in self.mean.layout.covariates if self.minds_context else ():
            cells = self.context[each.name]
            yield _Finding(each.unknown(cells), each.name, "is missing or new, and counts as the average", _NO_CONTEXT)
            yield _Finding(each.outside(cells), each.name, "is outside the trained range", _FAR_CONTEXT)
