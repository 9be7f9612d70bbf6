"""Intervals, from refits of a perturbed Gram matrix.

The penalties are a Gaussian prior on the coefficients. Each refit gets noise in both the data and that prior, and keeps
the measures and directions that one draw of `inclusion` gives it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import logit, ndtri

from ltacore import limits
from ltacore.checks import tails
from ltacore.core.logit import Logit
from ltacore.core.posterior import interval, perturbed_refits
from ltacore.measures.diagnostics import turning_shapes
from ltacore.measures.gram import Design, as_rising
from ltacore.measures.inclusion import LOOSER, Inclusion, include
from ltacore.measures.mean import Inputs, Mean
from ltacore.measures.noise import unknown_variance
from ltacore.measures.programme import Programme
from ltacore.measures.state import State
from ltacore.threads import one_thread

DRAWS = 200
# A refit's cost grows with the cube of the coefficients, so a model with more than _LARGE of them gets fewer draws.
_LARGE, _FEWER_DRAWS = 300, 60
_QUICK_SWEEPS = 20  # without intervals only the chances are needed, and those average over few sweeps
# The scatter of k groups has rank k. This many groups' worth of independent noise fills the other directions.
_INDEPENDENT_GROUPS = 4
_MOST_RANKED = 200_000


@dataclass(frozen=True)
class Uncertainty:
    """What else the data could as well have given. Each part is worked out when it is first needed."""

    state: State

    @cached_property
    def inclusion(self) -> Inclusion:
        with one_thread():
            return include(self.state, self.count if self.state.settings.intervals else _QUICK_SWEEPS)

    @cached_property
    def turning(self) -> dict[int, str]:
        with one_thread():
            return turning_shapes(self.state)

    @cached_property
    def means(self) -> list[Mean]:
        with one_thread():
            return self._refits()

    @property
    def count(self) -> int:
        return DRAWS if len(self.state.gram) - 1 <= _LARGE else _FEWER_DRAWS

    @property
    def weights(self) -> np.ndarray:
        """One row a draw. Where no measure is left, none has any weight."""
        helps = [self.state.turnable is None or mean.spans.sum() > 1e-9 for mean in self.means]
        return np.array([mean.weights for mean in self.means]) * np.array(helps)[:, None]

    def prediction_band(self, mean: Mean, inputs: Inputs, unknown: np.ndarray, level: float, noise: bool) -> np.ndarray:
        """The two ends for each row's expected outcome, or with `noise` for a new outcome.

        `unknown` is the variance of the effects of the context that a row lacks.
        """
        state, g, shares = self.state, self.state.mean.generator, tails(level)
        pooled, variance = mean.pooled(inputs), self._unknown(inputs) + unknown
        # On the pooling scale a prediction is linear in the coefficients, so their covariance gives its spread.
        covariance = np.atleast_2d(np.cov(self._unknowns.T))
        for rows, design in Design(state.mean.layout, inputs):
            design = np.vstack([np.ones(design.shape[1]), g.drift(pooled[rows]), design])
            variance[rows] += np.abs(np.einsum("ij,ij->j", covariance @ design, design))
        predicted = g.inverse(pooled)
        ends = np.array([g.inverse(pooled + ndtri(share) * np.sqrt(variance)) for share in shares])
        if noise and isinstance(g, Logit):
            return ends if len(g.outcome.classes) == 2 else _label_band(g, pooled, variance, shares)
        if noise:
            lowest, highest = np.quantile(state.noise.quantiles, shares)
            reach = np.outer([min(lowest, 0.0), max(highest, 0.0)], state.noise.level(predicted))
            expected = state.mean.expected(pooled)
            ends = expected + np.array([[-1], [1]]) * np.hypot(np.clip(ends, *state.mean.limits) - expected, reach)
        return np.clip(ends, *state.mean.limits)

    def rank_band(self, inputs: Inputs, level: float) -> pd.DataFrame:
        """For rows that have a score: the ends of each rank, where 1 is the best, and the chance of being best."""
        limits.refuse_above(len(inputs.context), _MOST_RANKED, "rows for rank intervals")
        state, rng = self.state, np.random.default_rng(self.state.settings.seed)
        drawn = np.empty((len(self.means), len(inputs.context)), np.float32)
        for rows, design in Design(state.mean.layout, inputs):
            drawn[:, rows] = self._unknowns[:, -len(design) :] @ design
        spread, best = np.sqrt(self._unknown(inputs)), np.zeros(len(inputs.context))
        for row in drawn:
            scores = pd.Series(row + spread * rng.standard_normal(len(row)))
            row[:] = scores.rank(method="min", ascending=state.settings.lower_is_better)
            best += (row == 1) / np.count_nonzero(row == 1)
        low, high = interval(drawn, level, independent=True)
        return pd.DataFrame({"low": np.floor(low), "high": np.ceil(high), "chance_best": best / len(drawn)})

    def _unknown(self, inputs: Inputs) -> np.ndarray:
        return self.state.noise.gap_factor * unknown_variance(self.state.mean, inputs, self.state.spreads)

    @cached_property
    def _unknowns(self) -> np.ndarray:
        """For each draw: the base, the generator's learned shape, and the coefficients, with all measures rising."""
        parts = ((*as_rising(mean), mean.generator.shape[: mean.generator.n_learned]) for mean in self.means)
        return np.array([np.r_[base, shape, coefficients] for base, coefficients, shape in parts])

    def _refits(self) -> list[Mean]:
        state = self.state
        looser = replace(state.settings, solver="nnls", smoothness=(state.settings.smoothness or 0.0) * LOOSER)
        programme = Programme.of(state.mean, looser)
        gram = programme.penalised(state.gram, max(state.variance, 1e-10))
        noise, moment = self._noise(gram[:-1, :-1]), gram[:-1, -1].copy()

        def refit(row: np.ndarray) -> Mean:
            shift, signs = np.split(row, [len(moment)])
            gram[:-1, -1] = gram[-1, :-1] = moment + shift
            return programme.keeping(signs).solve(gram)[0]

        return perturbed_refits(refit, np.hstack([np.vstack([noise, -noise]), self._signs(programme)]))

    def _noise(self, penalised: np.ndarray) -> np.ndarray:
        """Half the draws' noise for the products with the target. The other half is its mirror image."""
        state, rng = self.state, np.random.default_rng(self.state.settings.seed)
        spare = state.count - len(state.mean.measures) - 1
        if state.scatter is not None:
            share = state.clusters / (state.clusters + _INDEPENDENT_GROUPS)
            penalised = penalised - share * state.gram[:-1, :-1] + state.scatter / max(state.variance, 1e-10)
            spare = state.record.groups - 1 if state.record.groups else spare
        values, vectors = np.linalg.eigh(penalised)
        normal = rng.standard_normal((self.count // 2, len(values)))
        # The noise variance is itself an estimate, which matters on a few rows.
        normal *= np.sqrt(state.variance * max(spare, 2) / rng.chisquare(max(spare, 2), (len(normal), 1)))
        return normal * np.sqrt(np.maximum(values, 0.0)) @ vectors.T

    def _signs(self, programme: Programme) -> np.ndarray:
        """The measures that each draw keeps, and their directions. It keeps all that a setting gives a weight."""
        settings, everything = self.state.settings, np.ones((self.count, len(self.state.mean.measures)))
        if self.state.turnable is None or settings.unpinned().by_weights:
            return everything
        signs = self.inclusion.signs
        if not settings.pinned:
            return signs
        low, high = programme.pins.bounds
        kept = (signs > 0) | (low > 0)
        return np.where((kept @ high >= 1)[:, None], kept, everything)


def band(draws: Sequence[np.ndarray] | np.ndarray, estimate: np.ndarray, level: float) -> dict[str, np.ndarray]:
    """The central share `level` of the draws, widened where need be to hold the estimate."""
    low, high = interval(np.asarray(draws), level, independent=True)
    return {"low": np.minimum(low, estimate), "high": np.maximum(high, estimate)}


def _label_band(g: Logit, pooled: np.ndarray, variance: np.ndarray, shares: tuple[float, float]) -> np.ndarray:
    """The labels' levels between which a new outcome falls. The logistic noise, of variance π²/3, is widened."""
    reach = np.outer(logit(shares), np.sqrt(1 + 3 * variance / np.pi**2))
    ends = np.array(g.outcome.levels)[np.searchsorted(g.cutpoints, pooled + reach)]
    return np.array([np.minimum(ends[0], g.inverse(pooled)), np.maximum(ends[1], g.inverse(pooled))])
