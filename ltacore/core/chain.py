"""One Markov chain over a problem's posterior: its start, its warm-up, and the calls of its compiled rounds."""

from functools import partial

import numpy as np

from ltacore.core import flat
from ltacore.core.compiled import rounds
from ltacore.core.compiled.density import Density
from ltacore.core.compiled.langevin import Particle
from ltacore.core.compiled.metric import Metric
from ltacore.core.compiled.priors import Priors
from ltacore.core.compiled.terms import Terms
from ltacore.core.penalised import Solution
from ltacore.core.problem import Problem, slices
from ltacore.core.terms import Values, flattened

_SCATTER = 2.0  # the first momentum, in standard deviations. It carries each chain away from a common start
_LEAST_SPREAD = 0.03  # of a start; a penalised fit may have shrunk a block to nothing
# An entry that the rows only bound, such as the best score under a minimum, has no curvature until it meets a wall.
# The metric credits it with this share of its block's, so that it does not hit the wall at full speed.
_CAUTION = 0.03
_MEMORY = 3  # the k-th curvature has the share 3 / (k + 3) in the average, which forgets the start


class Target:
    """A problem as flat arrays, which its chains share."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        sizes = {block.name: len(problem.start[block.name]) for block in problem.in_order}
        self.places = slices(sizes | {name: len(value) for name, value in problem.start.items()})
        self.coordinates = slices({block.name: sizes[block.name] - block.simplex for block in problem.in_order})
        self.priors = [block.prior.flattened() for block in problem.in_order]
        places = flat.Places(self.places)
        linear, aggregation, pairs = flattened(problem.term, places)
        self.terms = flat.Sparse.of(linear.T), aggregation or flat.Aggregation(), pairs or flat.Pairs()
        self.outcomes = problem.likelihood.flattened(places)

    @property
    def work(self) -> int:
        """About how many numbers one step reads."""
        linear, aggregation, pairs = self.terms
        narrow = sum(len(self.problem.start[b.name]) for b in self.problem.blocks if b not in self.problem.wide)
        return len(linear.columns) + len(aggregation.ranking.bags) + len(pairs.columns.columns) + narrow**2

    def blocks(self, drawn: np.ndarray) -> Values:
        """From what the rounds write along the last axis, with a block "NAME spread" for each set of random effects."""
        spreads = enumerate(self.problem.in_order, -len(self.priors))
        blocks = {name: drawn[..., place] for name, place in self.places.items()}
        return blocks | {f"{block.name} spread": drawn[..., [place]] for place, block in spreads if block.prior.learned}


class Chain:
    def __init__(self, target: Target, start: Solution, rng: np.random.Generator) -> None:
        self.target, self.rng = target, rng
        blocks, values = target.problem.in_order, target.problem.start | start.at.values
        information = target.problem.rows / start.dispersion
        least = min(_LEAST_SPREAD, start.dispersion**0.5)
        position = np.concatenate([block.prior.coordinates(values[block.name], information) for block in blocks])
        spreads = [max(start.penalties.precisions[b.name] ** -0.5, least) if b.prior.learned else 1.0 for b in blocks]
        priors = Priors.of(target.priors, list(target.coordinates.values()), spreads)
        every = np.concatenate([*(values[name] for name in target.places), [0.0]])  # the last stands for absent blocks
        self.density = Density.of(priors, Terms.of(*target.terms), target.outcomes, every)
        self.particle = Particle.at(position, _SCATTER * rng.standard_normal(len(position)))
        self._curvature: list[np.ndarray] = []
        self._tuned = self._adapted = 0
        self.adapt()

    def advance(self, count: int, tune: bool = False) -> np.ndarray:
        """So many rounds, with a row for each. Only the warm-up may `tune` the steps."""
        gains = tune * (self._tuned + 2.0 + np.arange(count)) ** -0.6
        self._tuned += tune * count
        drawn = np.empty((count, len(self.density.values) + len(self.target.priors)))
        rounds.advance(self.density, self.metric, self.particle, self.rng, gains, drawn)
        return drawn

    def adapt(self) -> None:
        """Blend the curvature here into the running average that the metric is made of."""
        here, share = self._curvature_here(), _MEMORY / (_MEMORY + self._adapted)
        self._curvature = [old + share * (new - old) for old, new in zip(self._curvature or here, here, strict=True)]
        self._adapted += 1
        narrow, cross, wide = self._curvature
        diagonal, cautions = np.concatenate([wide, narrow.diagonal()]), np.zeros(len(self.particle.position))
        for block in self.target.problem.in_order:
            own = self.target.coordinates[block.name]
            cautions[own] = _CAUTION * (np.median(diagonal[own]) if block.prior.learned else block.simplex)
        narrow, wide = narrow + np.diag(cautions[len(wide) :]), wide + cautions[: len(wide)]
        self.metric = Metric.of(narrow, cross, wide, self.density.priors.precisions)

    def _curvature_here(self) -> list[np.ndarray]:
        """Among the narrow coordinates, between those and the wide ones, and the wide ones' diagonal."""
        problem, pull_backs = self.target.problem, {}
        values = {name: self.density.values[place] for name, place in self.target.places.items()}
        for block in problem.in_order:
            coordinates = self.particle.position[self.target.coordinates[block.name]]
            values[block.name], mapped = block.prior.value(coordinates)
            pull_backs[block.name] = partial(block.prior.pull_back, mapped)
        linear = problem.linearised(problem.at(values), pull_backs)
        narrow = linear.narrow.T @ linear.narrow + linear.extra
        if linear.wide is None:
            return [narrow, np.empty((len(narrow), 0)), np.empty(0)]
        return [narrow, (linear.wide.T @ linear.narrow).T, linear.diagonal()[: linear.wide.shape[1]]]
