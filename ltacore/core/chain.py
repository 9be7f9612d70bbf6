"""One Markov chain over a problem's posterior.

Each round moves all blocks together by Langevin dynamics. Metropolis steps then try a leap in each coordinate that
lags, and a stretch of each block with a learned prior. Last, the priors' own parameters get a Gibbs draw.
"""

import math
from copy import copy
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ltacore.core.langevin import BAOAB, Energy
from ltacore.core.metric import Curvature, Metric
from ltacore.core.penalised import Solution
from ltacore.core.priors import RandomEffects
from ltacore.core.problem import Evaluated, Problem, slices
from ltacore.core.terms import Values

_SCATTER = 1.5  # posterior standard deviations by which a start strays from the penalised fit
_LEAST_SPREAD = 0.03  # of a start; a penalised fit may have shrunk a block to nothing
# An entry that the rows only bound, such as the best score under a minimum, has no curvature until it meets a wall.
# The metric credits it with this share of its block's, so that it does not hit the wall at full speed.
_CAUTION = 0.03
_RETRY_EVERY = 8  # rounds
_STRETCH_ACCEPTANCE = 0.44  # the best for a random walk in one dimension


class _State(NamedTuple):
    """The likelihood at one position. A draw of the priors' parameters leaves this as it is."""

    at: Evaluated
    maps: list[Any]
    gradient: np.ndarray


class Chain:
    def __init__(self, problem: Problem, start: Solution, rng: np.random.Generator) -> None:
        self.problem, self.rng, self.rounds = problem, rng, 0
        self._values = problem.start | start.at.values
        information = problem.rows / start.dispersion
        priors = {block.name: copy(block.prior) for block in problem.in_order}
        parts = {name: prior.coordinates(self._values[name], information) for name, prior in priors.items()}
        places = slices({name: len(part) for name, part in parts.items()})
        self._blocks = [(name, prior, places[name]) for name, prior in priors.items()]
        self.effects = {name: prior for name, prior in priors.items() if isinstance(prior, RandomEffects)}
        for name, prior in self.effects.items():
            prior.spread = max(start.penalties.precisions[name] ** -0.5, min(_LEAST_SPREAD, start.dispersion**0.5))
        self._stretches = {name: 2 * step for name, prior in priors.items() if (step := prior.gibbs_step())}
        self._priors, self._places = priors, places
        self.position = np.concatenate(list(parts.values()))
        self._state = self._evaluate(self.position)
        self.integrator = BAOAB(len(self.position), rng)
        self._curvature = self._curvature_here()
        diagonal = np.concatenate([self._curvature.wide, self._curvature.narrow.diagonal()])
        typical = {name: np.median(diagonal[place]) if name in self.effects else 1.0 for name, place in places.items()}
        self._cautions = {name: _CAUTION * typical[name] * (name in self._stretches) for name in places}
        self.laggards: dict[int, float] = {}  # the coordinates that mix worst, each with the length of its leaps
        self._scatter()

    @property
    def values(self) -> Values:
        return self._state.at.values

    def adapt(self, share: float) -> None:
        """Blend the curvature here into the running average that the metric is made of."""
        self._curvature = self._curvature.towards(self._curvature_here(), share)

    def advance(self) -> None:
        self.rounds += 1
        here = self.energy(self.position, self._state)
        self.position, self._state = self.integrator.advance(self.position, here, self.energy, self._metric())
        for coordinate, scale in self.laggards.items():
            self.leap(coordinate, scale)
        for name in self._stretches:
            self.stretch(name)
        for _, prior, place in self._blocks:
            prior.update(self.position[place], self.rng)

    def energy(self, position: np.ndarray, known: _State | None = None) -> Energy[_State]:
        """Minus the log posterior, given the priors' parameters, and its gradient."""
        state = known or self._evaluate(position)
        total, gradient = state.at.loss.total, state.gradient.copy()
        for _, prior, place in self._blocks:
            energy, slope = prior.energy(position[place])
            total += energy
            gradient[place] += slope
        return total, gradient, state

    def leap(self, place: int, scale: float) -> None:
        """A Metropolis step in one coordinate. It crosses a plateau between steep walls, which a gradient cannot."""
        position = self.position.copy()
        position[place] += scale * self.rng.standard_normal()
        _, prior, own = next(block for block in self._blocks if place < block[2].stop)
        self._try(position, prior.energy(self.position[own])[0] - prior.energy(position[own])[0])

    def _try(self, position: np.ndarray, prior_log_odds: float) -> bool:
        """The Metropolis test."""
        at, maps = self._at(position)
        if accepted := math.log(1 - self.rng.random()) < self._state.at.loss.total - at.loss.total + prior_log_odds:
            self.position, self._state = position, self._with_gradient(at, maps)
        return accepted

    def stretch(self, name: str) -> None:
        """A Metropolis step that scales a block and its learned prior together.

        Where the data say little of each effect, the spread moves no other way. Where they say much, the steps are
        tuned down until the Gibbs draw does better, and then they are tried only now and then.
        """
        prior, step = self._priors[name], self._stretches[name]
        if step < prior.gibbs_step() and self.rounds % _RETRY_EVERY:
            return
        factor, position = math.exp(step * self.rng.standard_normal()), self.position.copy()
        position[self._places[name]] *= factor
        if accepted := self._try(position, prior.stretched(self.position[self._places[name]], factor)):
            prior.accept(factor)
        self._stretches[name] = min(step * math.exp((accepted - _STRETCH_ACCEPTANCE) / (self.rounds + 1) ** 0.6), 2.0)

    def _evaluate(self, position: np.ndarray) -> _State:
        return self._with_gradient(*self._at(position))

    def _at(self, position: np.ndarray) -> tuple[Evaluated, list[Any]]:
        values, maps = self._values.copy(), []
        for name, prior, place in self._blocks:
            values[name], mapped = prior.value(position[place])
            maps.append(mapped)
        return self.problem.at(values), maps

    def _with_gradient(self, at: Evaluated, maps: list[Any]) -> _State:
        by_value = at.gradient()
        pulled = [prior.pull_back(each, by_value[name]) for (name, prior, _), each in zip(self._blocks, maps)]  # noqa: B905
        return _State(at, maps, np.concatenate(pulled))

    def _curvature_here(self) -> Curvature:
        pairs = zip(self._blocks, self._state.maps, strict=True)
        pull_backs = {name: partial(prior.pull_back, mapped) for (name, prior, _), mapped in pairs}
        return Curvature.of(self.problem.linearised(self._state.at, pull_backs))

    def _metric(self) -> Metric:
        precisions = np.empty(len(self.position))
        for name, prior, place in self._blocks:
            precisions[place] = prior.precision + self._cautions[name]
        return Metric(self._curvature, precisions)

    def _scatter(self) -> None:
        """Stray from the common start, as far as the normal approximation there holds."""
        size, before = len(self.position), self.energy(self.position, self._state)[0]
        leap = _SCATTER * self._metric().velocity(self.rng.standard_normal(size))
        for _ in range(12):
            after, _, state = self.energy(self.position + leap)
            if after - before < _SCATTER**2 * size:
                self.position, self._state = self.position + leap, state
                return
            leap *= 0.6
