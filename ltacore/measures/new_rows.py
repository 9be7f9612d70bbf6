"""Rows to score: read as in training, with all that is missing, unseen or out of range in them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ltacore import checks
from ltacore.core import covariates
from ltacore.core.columns import UNSEEN, new_cells, new_values
from ltacore.core.new_rows import NewRows, Oddity, OfEta
from ltacore.core.posterior import Posterior
from ltacore.core.terms import Values
from ltacore.errors import listing, quote
from ltacore.formatting import number
from ltacore.measures.intervals import Uncertainty
from ltacore.measures.mean import Inputs, Mean
from ltacore.measures.noise import unknown_variance
from ltacore.measures.terms import Additive

_CLAMPED = "Values outside the trained range were clamped to it"
_BLANK = "A missing value leaves no prediction"
_FILLED = "A missing value counts as typical"
_UNSEEN = "A level that training did not show counts as typical"
_DRAWS_A_PASS = 25  # over the rows


@dataclass(frozen=True)
class NewMeasures(NewRows):
    fit: Uncertainty
    mean: Mean
    inputs: Inputs
    context: pd.DataFrame | None

    @classmethod
    def read(cls, fit: Uncertainty, mean: Mean, X: Any, context: Any, in_context: bool = True) -> "NewMeasures":
        cells = new_cells(X, fit.state.names, fit.state.by_name)
        columns = [
            np.full(len(own), np.nan) if each.empty else new_values(own, each.name, each.levels, each.missing_codes)
            for own, each in zip(cells, mean.measures, strict=True)
        ]
        table = covariates.checked_context(context if fit.context else None, len(columns[0]), fit.context)
        inputs = Inputs(columns, covariates.design_matrix(fit.context, table))
        return cls(fit, mean, inputs, table if in_context else None)

    def __len__(self) -> int:
        return len(self.inputs.context)

    @cached_property
    def eta(self) -> np.ndarray:
        return self.mean.pooled(self.inputs)

    @cached_property
    def term(self) -> Additive:
        return Additive(self.mean.layout, self.inputs)

    def averaged(self, function: OfEta) -> np.ndarray:
        return function(self.eta, self.mean.values)

    def expected(self, eta: np.ndarray, values: Values) -> np.ndarray:
        return self.mean.at(values).expected(eta)

    def etas(self, draws: Posterior, guess: bool = False) -> Iterator[tuple[np.ndarray, Values]]:
        """A row without a prediction has NaN."""
        matrix, stream, blank = self.term.matrix(self.mean.falling), iter(draws), 0 * self.eta
        guesses = iter(np.random.default_rng(0).permutation(ndtri(np.arange(1, len(draws) + 1) / (len(draws) + 1))))
        while batch := list(islice(stream, _DRAWS_A_PASS)):
            effects = matrix.dot(np.transpose([values["coefficients"] for values in batch]))
            for values, own in zip(batch, effects.T, strict=True):
                yield values["base"] + own + blank + guess * next(guesses) * self._unknown_spread, values

    def drawn_scores(self) -> Iterator[np.ndarray]:
        """η under each draw, in which each row has its own guess at what it lacks."""
        rng = np.random.default_rng(self.fit.state.settings.seed)
        return (eta + self._unknown_spread * rng.standard_normal(len(eta)) for eta, _ in self.etas(self._draws))

    def oddities(self) -> Iterator[Oddity]:
        """A flag names one measure, and a warning all that share its kind."""
        found: dict[str, list[tuple[np.ndarray, Any]]] = {_CLAMPED: [], _BLANK: [], _FILLED: [], _UNSEEN: [], "": []}
        for rows, name, note, kind in self._findings():
            if rows.any():
                found[kind].append((rows, name))
                yield rows, f"{quote(name)} {note}", ""
        for kind, each in found.items():
            if kind and each:
                marks, names = zip(*each, strict=True)
                warning = f"{kind} in # of {len(self):,} rows: see {listing(dict.fromkeys(names))}."
                yield np.any(marks, axis=0), "", warning
        yield from super().oddities()

    def _outcome_interval(self, level: float) -> tuple[np.ndarray, np.ndarray]:
        """The noise need not be normal, so its own quantiles are added in quadrature."""
        (low, centre, high), noise = self._quantiles_and_mean(self.expected, level), self.fit.state.noise
        lowest, highest = np.quantile(noise.quantiles, checks.tails(level))
        below, above = np.outer([min(lowest, 0.0), max(highest, 0.0)], noise.level(centre))
        return centre - np.hypot(centre - low, below), centre + np.hypot(high - centre, above)

    @cached_property
    def _unknown_spread(self) -> np.ndarray:
        """For each row, the standard deviation of the effects of the measures and the context that it lacks."""
        state = self.fit.state
        of_context = self.unknown_context @ state.spreads[len(state.names) :] ** 2
        return np.sqrt(state.noise.gap_factor * unknown_variance(self.mean, self.inputs, state.spreads) + of_context)

    def _findings(self) -> Iterator[tuple[np.ndarray, Any, str, str]]:
        """The rows, the measure, a note, and the kind of warning, which is empty if the model was trained for it."""
        for measure, column in zip(self.mean.measures, self.inputs.columns, strict=True):
            name, gaps, below = measure.name, np.isnan(column), column < measure.low
            if measure.gaps:
                yield gaps, name, "is missing, and counts as gaps did in training", ""
            elif self.mean.fills_gaps and not measure.empty:
                yield gaps, name, "is missing, and counts as typical", _FILLED
            elif not measure.empty:
                yield gaps, name, "is missing", _BLANK
            if measure.levels:
                yield column == UNSEEN, name, "has a level that training did not show", _UNSEEN
                below &= column != UNSEEN
            ends = [
                measure.levels[int(end)] if measure.levels else number(end, 6) for end in (measure.low, measure.high)
            ]
            trained = f"the trained range ({ends[0]} to {ends[1]})"
            yield below, name, f"is below {trained}", _CLAMPED
            yield column > measure.high, name, f"is above {trained}", _CLAMPED
