"""What else the data could as well have given: the Laplace solver's draws, from what a model file holds.

Each draw keeps the measures and directions that one draw of `inclusion` gives it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ltacore.core import laplace
from ltacore.core.covariates import Covariate
from ltacore.core.number import Response
from ltacore.core.outcomes import Outcome
from ltacore.core.posterior import Posterior, interval
from ltacore.measures.constraints import MeanConstraints
from ltacore.measures.diagnostics import turning_shapes
from ltacore.measures.inclusion import LOOSER, Inclusion, include
from ltacore.measures.mean import Mean
from ltacore.measures.penalties import penalised
from ltacore.measures.state import State
from ltacore.threads import one_thread

DRAWS = 200
# A refit's cost grows with the cube of the coefficients, so a model with more than _LARGE of them gets fewer draws.
_LARGE, _FEWER_DRAWS = 300, 60
_QUICK_SWEEPS = 20  # without intervals only the chances are needed, and those average over few sweeps
# The scatter of k groups has rank k. This many groups' worth of independent noise fills the other directions.
_INDEPENDENT_GROUPS = 4


@dataclass(frozen=True)
class Uncertainty:
    """A state as the `Predictor` that new rows take. Each part is worked out when it is first needed."""

    state: State

    @property
    def outcome(self) -> Outcome:
        return self.state.outcome

    @property
    def response(self) -> Response:
        return Response(0.0, 1.0, *self.state.mean.limits)

    @property
    def context(self) -> list[Covariate]:
        return self.state.context

    @property
    def estimate(self) -> Posterior:
        return Posterior.of([self.state.mean.values])

    @cached_property
    def draws(self) -> Posterior | None:
        return Posterior.of([mean.values for mean in self.means]) if self.state.settings.intervals else None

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

    def _refits(self) -> list[Mean]:
        state, variance = self.state, max(self.state.variance, 1e-10)
        looser = replace(state.settings, solver="nnls", smoothness=(state.settings.smoothness or 0.0) * LOOSER)
        constraints, gram = MeanConstraints.of(state.mean, looser), penalised(state.gram, state.mean, looser, variance)
        signs, shown = self._signs(constraints), state.clusters / (state.clusters + _INDEPENDENT_GROUPS)
        scatter = None if state.scatter is None else state.scatter / variance
        covariance = state.variance * laplace.noise_covariance(state.gram, gram - state.gram, scatter, shown)
        freedom = max(state.record.groups - 1 if state.record.groups else state.count - len(state.names) - 1, 2)

        def refit(noisy: np.ndarray, draw: int) -> Mean:
            return constraints.keeping(signs[draw]).solve(noisy)[0]

        return laplace.draws(gram, covariance, refit, self.count, np.random.default_rng(state.settings.seed), freedom)

    def _signs(self, constraints: MeanConstraints) -> np.ndarray:
        """The parts that each draw keeps, and their directions. It keeps all that a setting gives a weight."""
        settings, layout = self.state.settings, self.state.mean.layout
        if self.state.turnable is None or settings.unpinned().by_weights:
            return np.ones((self.count, len(layout.measures) + len(layout.gappy)))
        if not settings.pinned:
            return self.inclusion.signs
        (low, high), (values, gaps) = constraints.pins.bounds, np.hsplit(self.inclusion.signs, [len(layout.measures)])
        kept = (values > 0) | (low > 0)
        kept[:, layout.gappy] |= gaps > 0  # under pins, a gap is a part of its curve
        return np.where((kept @ high >= 1)[:, None], kept, 1.0)


def band(draws: Sequence[np.ndarray] | np.ndarray, estimate: np.ndarray, level: float) -> dict[str, np.ndarray]:
    """The central share `level` of the draws, widened where need be to hold the estimate."""
    low, high = interval(np.asarray(draws), level, independent=True)
    return {"low": np.minimum(low, estimate), "high": np.maximum(high, estimate)}
