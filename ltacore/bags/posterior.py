"""The automatic fit: draws from the posterior of a hierarchical model.

Maximising scores and weights jointly makes the weights concentrate. Averaging over the posterior does not.
Each round moves the scores, offsets, effects and operator together along the gradient of the posterior, then draws
the size terms, the noise and the prior strengths from their conditionals.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ltacore import progress
from ltacore.bags.langevin import Curvature, Glider
from ltacore.bags.penalised import Solution
from ltacore.bags.priors import NoiseModel, OperatorPrior, SizePrior, SpreadPrior
from ltacore.bags.problem import Evaluated, Point
from ltacore.bags.ranking import Ranked

_WARM_UP, _KEPT = 20, 100
_ENOUGH, _LONGEST = 20, 3  # a chain worth fewer independent draws goes on, to at most so many times its length
FULL_CHAIN_ENTRIES = 30_000  # larger tables get a shorter chain
_DENSE_NAMES, _DENSE_CELLS = 300, 10_000_000  # up to here the curvature keeps how scores trade against each other
_SHORTEST_STEP = 0.005  # below it, the chain has all but stopped


@dataclass(frozen=True)
class Draw:
    point: Point
    noise: float
    noise_slope: float
    tail: float
    variance: float  # the mean squared residual
    spread: float  # the prior standard deviation of the own terms


def sample(start: Solution, rng: np.random.Generator) -> tuple[list[Draw], bool]:
    """Draws from the posterior, and whether the chain kept moving."""
    entries, draws = len(start.at.ranked.places), []
    share = np.clip((FULL_CHAIN_ENTRIES / entries) ** 0.3, 0.6, 1.0)
    warm_up, kept = round(_WARM_UP * share), round(_KEPT * share)
    longest = kept * (_LONGEST if entries <= FULL_CHAIN_ENTRIES else 1)
    # A step that blows up is detected and discarded, so its overflow is no news.
    with np.errstate(all="ignore"):
        chain = _Chain(start, rng)
        for turn in progress.steps(range(-warm_up, longest)):
            if turn == -warm_up or turn % (5 if turn < 0 else 20) == 0:
                chain.refresh_curvature(0.3 if turn < 0 else 0.2)
            draws.append(chain.advance(with_tail=turn % 4 == 0))
            if turn >= kept and turn % (kept // 2) == 0 and _has_mixed(draws[warm_up:]):
                break
    return draws[warm_up:], chain.glider.step > _SHORTEST_STEP


def _has_mixed(draws: list[Draw]) -> bool:
    """The operator's lean is the slowest thing to move, so it decides when the chain is long enough."""
    increments = np.array([draw.point.increments for draw in draws])
    return independent_draws(increments @ np.arange(increments.shape[1])) >= _ENOUGH


def independent_draws(drawn: np.ndarray) -> float:
    """How many independent draws these rows are worth, judged by how alike neighbouring ones are."""
    centred = drawn - drawn.mean(axis=0)
    alike = np.clip(np.vdot(centred[1:], centred[:-1]) / max(np.vdot(centred, centred), 1e-300), 0.0, 0.9)
    return float(len(drawn) * (1 - alike) / (1 + alike))


class _Sorted(NamedTuple):
    """The costly part of the density, which the conditional draws leave as it is."""

    ranked: Ranked
    increments: np.ndarray
    slopes: np.ndarray
    slot_weights: np.ndarray
    owa: np.ndarray


class _Chain:
    def __init__(self, start: Solution, rng: np.random.Generator) -> None:
        self.problem, self.rng = problem, _ = start.at.problem, rng
        point = start.at.point
        self.operator = OperatorPrior(problem.ranker.basis)
        self.size_prior = SizePrior(problem.log_ratio, problem.offset_columns) if problem.sized else None
        self.noise = NoiseModel(problem.weights, problem.log_ratio, start.noise)
        # Where most outcomes are one value, as with yes or no, heavy tails would write off all the others as odd.
        self.heavy_tails = np.unique(problem.y, return_counts=True)[1].max() < len(problem.y) / 2

        z = self.operator.coordinates(point.increments, math.sqrt(len(problem.y)) / self.noise.scale)
        self.position = np.concatenate([point.own, point.offsets, point.effects, z])
        ends = np.cumsum([0, len(point.own), len(point.offsets), len(point.effects), len(z)])
        self.own, self.offsets, self.effects, self.z = map(slice, ends, ends[1:])
        effect_groups = (ends[2] + np.flatnonzero(problem.effect_groups == g) for g in np.unique(problem.effect_groups))
        self.groups: list[slice | np.ndarray] = [self.own, *effect_groups]
        # Scores must spread √n times as far as the outcomes do, to show in a mean of n.
        scale = math.sqrt(problem.ranker.lengths.mean())
        self.spreads = [SpreadPrior(point.own, scale, powers=(2.0, 4.0, 8.0))]
        self.spreads += [SpreadPrior(self.position[group], scale) for group in self.groups[1:]]
        self.prior = np.ones(len(self.position))  # the prior precision of each coordinate
        self.prior[self.offsets.start] = SizePrior.INTERCEPT_PRECISION
        self.alpha, self.gain, self.precision = point.alpha, start.at.gain, problem.weights
        self.sorted = self._sort(self.position)
        self.curvature: Curvature | None = None
        self.glider = Glider(len(self.position), rng)

    def refresh_curvature(self, share: float) -> None:
        """Blend the curvature here into its running average."""
        ranked, increments, slopes, slot_weights, owa = self.sorted
        at = Evaluated(self.problem, self._point(), ranked, slot_weights, self.gain, self.gain * owa, np.empty(0))
        root, linear = np.sqrt(self.noise.relative), self.z.start - self.offsets.start
        by_rest = at.by_rest(root)
        by_z = self.operator.pull_back(increments, slopes, by_rest[:, linear + 1 :])
        dense = self.own.stop <= _DENSE_NAMES and self.own.stop * len(root) <= _DENSE_CELLS
        here = Curvature.of(at.by_own(root, dense), np.hstack([by_rest[:, :linear], by_z]))
        self.curvature = self.curvature.towards(here, share) if self.curvature else here

    def advance(self, with_tail: bool) -> Draw:
        problem, noise, rng = self.problem, self.noise, self.rng
        for group, spread in zip(self.groups, self.spreads, strict=True):
            self.prior[group] = spread.precision
        self.prior[self.z] = self.operator.draw_precisions(self.position[self.z], rng)
        self.precision = noise.relative / noise.scale**2
        assert self.curvature
        metric = self.curvature.metric(noise.scale**2, self.prior)
        here = self._density(self.position, self.sorted)
        self.position, self.sorted = self.glider.glide(self.position, here, self._density, metric)

        shifted = False
        if self.size_prior:
            drawn = self.size_prior.draw(problem.y, self.sorted.owa, self.precision, rng)
            self.alpha, shifted, self.prior[self.offsets], self.position[self.offsets] = drawn
            self.gain = np.exp(self.alpha * problem.log_ratio)
        unexplained = problem.y - problem.offset_columns @ self.position[self.offsets]
        self._stretch(unexplained)
        residuals = unexplained - self.gain * self.sorted.owa
        noise.draw(residuals, rng, with_tail and self.heavy_tails)
        for group, spread in zip(self.groups, self.spreads, strict=True):
            spread.draw(self.position[group], rng)
        point = self._point()
        point.offsets[1:] *= shifted
        variance = problem.weights @ residuals**2 / len(residuals)
        return Draw(point, noise.scale, noise.slope, noise.tail, variance, self.spreads[0].spread)

    def _point(self) -> Point:
        position = self.position.copy()
        return Point(
            position[self.own], position[self.offsets], position[self.effects], self.alpha, self.sorted.increments
        )

    def _sort(self, position: np.ndarray) -> _Sorted:
        ranked = self.problem.ranker.rank(self.problem.scores(position[self.own], position[self.effects]))
        increments, slopes = self.operator.increments(position[self.z])
        slot_weights = ranked.weights(increments)
        return _Sorted(ranked, increments, slopes, slot_weights, ranked.values(slot_weights))

    def _density(self, position: np.ndarray, known: _Sorted | None = None) -> tuple[float, np.ndarray, _Sorted]:
        """The log posterior of the position, given all that `advance` draws separately, and its gradient."""
        problem = self.problem
        ranked, increments, slopes, slot_weights, owa = known = known or self._sort(position)
        residuals = problem.y - problem.offset_columns.dot(position[self.offsets]) - self.gain * owa
        pull = residuals * self.precision
        on_owa = pull * self.gain
        on_scores = ranked.score_gradient(slot_weights, on_owa)
        on_z = self.operator.pull_back(increments, slopes, ranked.increment_gradient(on_owa))
        on_effects = on_scores.dot(problem.property_columns)
        gradient = np.concatenate([on_scores, pull.dot(problem.offset_columns), on_effects, on_z])
        shrink, rest = self.prior * position, slice(self.own.stop, None)
        energy, shrink[self.own] = self.spreads[0].energy(position[self.own])
        return -energy - 0.5 * (pull.dot(residuals) + shrink[rest].dot(position[rest])), gradient - shrink, known

    def _stretch(self, unexplained: np.ndarray) -> None:
        """Scale all scores and their spreads together. Where most members are rare, the spread moves no other way."""
        ranked, owa = self.sorted.ranked, self.sorted.owa
        values = self.gain * owa
        information = self.precision @ values**2
        factor = ((self.precision * values) @ unexplained + self.rng.standard_normal() * information**0.5) / information
        odds = math.prod(each.density(factor * each.spread) / each.density(each.spread) for each in self.spreads)
        if factor > 0 and self.rng.random() < odds * factor ** (len(self.spreads) - 1):
            self.position[self.own] *= factor
            self.position[self.effects] *= factor
            for each in self.spreads:
                each.spread *= factor
            self.sorted = self.sorted._replace(ranked=ranked._replace(scores=factor * ranked.scores), owa=factor * owa)
