"""Rows to score: read as in training, with all that is missing, unseen or out of range in them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ltacore import checks, progress
from ltacore.core import covariates, ordered
from ltacore.core.columns import UNSEEN, new_cells, new_values
from ltacore.core.design_matrix import DesignMatrix
from ltacore.core.new_rows import NewRows, Oddity, OfEta
from ltacore.core.posterior import Posterior, sorted_interval
from ltacore.core.terms import Values
from ltacore.errors import listing, quote
from ltacore.formatting import number
from ltacore.measures.intervals import Uncertainty
from ltacore.measures.mean import Mean
from ltacore.measures.noise import unknown_variance
from ltacore.measures.terms import Additive

_CLAMPED = "Values outside the trained range were clamped to it"
_BLANK = "A missing value leaves no prediction"
_FILLED = "A missing value counts as typical"
_UNSEEN = "A level that training did not show counts as typical"
_CHUNK = 16_384  # rows, which stay in the processor's cache
_DRAWS_A_PASS, _ROWS_A_PASS = 25, 2048  # under all rows, and under all draws


@dataclass(frozen=True)
class NewMeasures(NewRows):
    fit: Uncertainty
    mean: Mean
    term: Additive
    context: pd.DataFrame | None

    @classmethod
    def read(cls, fit: Uncertainty, mean: Mean, X: Any, context: Any, in_context: bool = True) -> "NewMeasures":
        cells = new_cells(X, fit.state.names, fit.state.by_name)
        columns = [
            np.full(len(own), np.nan) if each.empty else new_values(own, each.name, each.levels, each.missing_codes)
            for own, each in zip(cells, mean.measures, strict=True)
        ]
        table = covariates.checked_context(context if fit.context else None, len(columns[0]), fit.context)
        term = Additive(mean.layout, columns, covariates.design_matrix(fit.context, table))
        return cls(fit, mean, term, table if in_context else None)

    def __len__(self) -> int:
        return len(self.term)

    @cached_property
    def eta(self) -> np.ndarray:
        """A row without a prediction has NaN."""
        eta = self.mean.base + self.term.context.dot(self.mean.coefficients[self.mean.layout.context])
        for rows in (slice(start, start + _CHUNK) for start in range(0, len(eta), _CHUNK)):
            for index, column in enumerate(self.term.columns):
                eta[rows] += self.mean.effect(index, column[rows])
        return eta

    def averaged(self, function: OfEta) -> np.ndarray:
        return function(self.eta, self.mean.values)

    def expected(self, eta: np.ndarray, values: Values) -> np.ndarray:
        return self.mean.expected(eta)

    def etas(self, draws: Posterior, guess: bool = False) -> Iterator[tuple[np.ndarray, Values]]:
        """With `guess`, each row has its own guess at what it lacks."""
        matrix, stream, blank = self.term.matrix(self.mean.falling), iter(draws), 0 * self.eta
        rng = np.random.default_rng(self.fit.state.settings.seed)
        while batch := list(islice(stream, _DRAWS_A_PASS)):
            effects = matrix.dot(np.transpose([values["coefficients"] for values in batch]))
            for values, own in zip(batch, effects.T, strict=True):
                guessed = self._unknown_spread * rng.standard_normal(len(own)) if guess else 0.0
                yield values["base"] + own + blank + guessed, values

    def drawn_scores(self) -> Iterator[np.ndarray]:
        return (eta for eta, _ in self.etas(self._draws, guess=True))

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

    def _quantiles_and_mean(self, function: OfEta, level: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The function rises with η, so it is needed only at the ends of that."""
        ends, values = np.empty((2, len(self))), self.mean.values
        for rows, moves in self._moves(with_drift=True):
            moves.sort()
            ends[:, rows] = self.eta[rows] + sorted_interval(moves.T, len(self._draws), level)
        low, mean, high = (function(eta, values) for eta in (ends[0], self.eta, ends[1]))
        return np.minimum(low, mean), mean, np.maximum(high, mean)

    def _chances_of_a_new_label(self) -> np.ndarray:
        cutpoints = self._draws.map(ordered.cutpoints).T.astype(np.float32)
        passed = np.empty((len(self), len(cutpoints)))
        for rows, moves in self._moves(with_drift=False):
            moves += self.eta[rows, None]
            passed[rows] = np.transpose([(1 + np.tanh((moves - cuts) / 2).mean(axis=1)) / 2 for cuts in cutpoints])
        return -np.diff(passed, prepend=1.0, append=0.0)

    def _moves(self, with_drift: bool) -> Iterator[tuple[slice, np.ndarray]]:
        """Runs of rows, and how far each draw moves their η. That needs only single precision, which halves the time.

        A draw solves the problem as it is linearised at the fit, where a step in the generator is a drift of η.
        """
        draws, g = self._draws, self.mean.generator
        guesses = np.random.default_rng(0).permutation(ndtri(np.arange(1, len(draws) + 1) / (len(draws) + 1)))
        steps = np.vstack([guesses, *((draws[name] - value).T for name, value in self.mean.values.items())])
        for start in progress.steps(range(0, len(self), _ROWS_A_PASS)):
            eta = self.eta[rows := slice(start, start + _ROWS_A_PASS)]
            parts = [self._unknown_spread[rows, None], np.ones((len(eta), 1)), with_drift * g.drift(eta)]
            columns = DesignMatrix(len(eta), [*parts, self.term.take(rows).matrix(self.mean.falling)])
            yield rows, columns.toarray(np.float32) @ steps.astype(np.float32)

    @cached_property
    def _unknown_spread(self) -> np.ndarray:
        """For each row, the standard deviation of the effects of the measures and the context that it lacks."""
        state = self.fit.state
        of_context = self.unknown_context @ state.spreads[len(state.names) :] ** 2
        return np.sqrt(state.noise.gap_factor * unknown_variance(self.term, state.spreads) + of_context)

    def _findings(self) -> Iterator[tuple[np.ndarray, Any, str, str]]:
        """The rows, the measure, a note, and the kind of warning, which is empty if the model was trained for it."""
        for measure, column in zip(self.mean.measures, self.term.columns, strict=True):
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
