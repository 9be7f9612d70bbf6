"""The automatic fit: draws from the posterior of a hierarchical model.

Maximising scores and weights jointly makes the weights concentrate. Averaging over the posterior does not.
Each round moves the scores, offsets, effects and operator together by Hamiltonian Monte Carlo, then draws the noise,
the prior strengths and the size terms from their conditionals.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from ltacore import progress
from ltacore.bags.hamiltonian import Curvature, transition
from ltacore.bags.penalised import Solution
from ltacore.bags.priors import CFG, OperatorPrior, SizePrior, draw_spread, pick
from ltacore.bags.problem import Evaluated, Point
from ltacore.bags.ranking import Ranked

CFG.update(warm=50, keep=200, length=1.3, most=8, accept=0.7, spread=3.0)
_NOISE_FLOOR = 1e-4
_NOISE_SLOPES = np.linspace(-1.5, 1.5, 31)
_TAILS = np.array([3.0, 4, 6, 10, 20, 1000.0])


@dataclass(frozen=True)
class Draw:
    point: Point
    noise: float  # the noise's standard deviation at the typical size
    noise_slope: float  # it is multiplied by (n/n̄) to this power
    spread: float  # the standard deviation of the own terms
    tail: float
    variance: float  # the mean squared residual
    shifted: bool  # whether c(n) is switched on


def sample(start: Solution, rng: np.random.Generator) -> tuple[list[Draw], float]:
    """Draws from the posterior, and the share of trajectories that were accepted."""
    chain = _Chain(start, rng)
    entries = len(chain.problem.ranker.members)
    share = float(np.clip((30_000 / entries) ** 0.4, 0.35, 1.0))
    warm_up, kept = round(CFG["warm"] * max(share, 0.6)), round(CFG["keep"] * share)
    step, draws, chances = 0.3 * min(1, (100 / len(chain.position)) ** 0.25), [], []
    for turn in progress.steps(range(warm_up + kept)):
        if turn % (3 if turn < warm_up else 12) == 0:
            chain.refresh(0.3 if turn < warm_up else 0.12)
        chance = chain.move(step * rng.uniform(0.7, 1.3), min(int(CFG["length"] / step) + 1, CFG["most"]))
        # The step size goes on adapting, by ever less.
        step = min(step * np.exp((chance - CFG["accept"]) * 2 / (turn + 2) ** 0.6), 1.0)
        chain.draw_strengths()
        if turn >= warm_up:
            draws.append(chain.draw())
            chances.append(chance)
    CFG["log"] = (step, np.mean(chances), chain.tail)
    return draws, float(np.mean(chances))


class _Chain:
    def __init__(self, start: Solution, rng: np.random.Generator) -> None:
        problem = self.problem = start.at.problem
        point, self.rng = start.at.point, rng
        self.operator = OperatorPrior(problem.ranker.basis)
        self.size_prior = SizePrior(problem.log_ratio, problem.offset_columns) if problem.sized else None
        # An increment of exactly 0 has no logarithm. The better the fit, the less it is disturbed.
        blend = min(max(start.noise, 1e-3) * 0.3, 0.3)
        z = self.operator.coordinates((1 - blend) * point.increments + blend * problem.ranker.basis.diagonal)
        self.position = np.concatenate([point.own, point.offsets, point.effects, z])
        ends = np.cumsum([0, len(point.own), len(point.offsets), len(point.effects), len(z)])
        self.own, self.offsets, self.effects, self.z = map(slice, ends, ends[1:])
        self.groups = [ends[2] + np.flatnonzero(problem.effect_groups == g) for g in np.unique(problem.effect_groups)]
        self.spreads = np.array([max(point.own.std(), 0.05), *np.ones(len(self.groups))])
        self.spread_scale = CFG["spread"] * np.sqrt(problem.ranker.lengths.mean() / 10)
        self.prior = np.ones(len(self.position))
        self.prior[self.offsets.start] = SizePrior.INTERCEPT_PRECISION
        self.prior[self.z] = self.operator.draw_precisions(z, rng)
        self._set_spreads()
        self.alpha, self.gain, self.shifted = point.alpha, start.at.gain, problem.sized
        self.noise, self.noise_slope, self.tail = max(start.noise, _NOISE_FLOOR), 0.0, 1000.0
        self.relative = problem.weights  # each bag's precision, times noise²
        self.variance = self.noise**2
        self.robust = np.ones(len(problem.y))
        self.ratios, self.size_of = np.unique(problem.log_ratio, return_inverse=True)
        self.slope_factors = np.exp(-2 * np.outer(_NOISE_SLOPES, self.ratios))
        self.ranking = self._rank(self.position)
        self.curvature: Curvature = None

    def _rank(self, position: np.ndarray) -> tuple[Ranked, np.ndarray, np.ndarray, np.ndarray]:
        ranked = self.problem.ranker.rank(self.problem.scores(position[self.own], position[self.effects]))
        increments = self.operator.increments(position[self.z])
        weights = ranked.weights(increments)
        return ranked, increments, weights, ranked.values(weights)

    def _density(self, position: np.ndarray, ranking=None):
        problem = self.problem
        ranked, increments, weights, owa = ranking = ranking or self._rank(position)
        residuals = problem.y - problem.offset_columns @ position[self.offsets] - self.gain * owa
        pull = residuals * self.precision
        pull_on_owa = pull * self.gain
        by_scores = ranked.score_gradient(weights, pull_on_owa)
        by_z = self.operator.chain_rule(ranked.increment_gradient(pull_on_owa), increments)
        shrink = self.prior * position
        gradient = np.concatenate(
            [by_scores, pull @ problem.offset_columns, by_scores @ problem.property_columns, by_z]
        )
        return -0.5 * (pull @ residuals + shrink @ position), gradient - shrink, ranking

    def refresh(self, share: float) -> None:
        """Blend the curvature here into its running average."""
        ranked, increments, weights, owa = self.ranking
        at = Evaluated(self.problem, self.draw().point, ranked, weights, self.gain, self.gain * owa, owa)
        root = np.sqrt(self.relative)
        by_rest, linear = at.by_rest(root), self.z.start - self.offsets.start
        by_z = self.operator.chain_rule(by_rest[:, linear + 1 :], increments)
        here = Curvature.of(at.by_own(root), np.hstack([by_rest[:, :linear], by_z]))
        self.curvature = here if self.curvature is None else self.curvature.towards(here, share)

    def move(self, step: float, n_steps: int) -> float:
        self.precision = self.relative / self.noise**2
        metric = self.curvature.metric(self.noise**2, self.prior)
        here = self._density(self.position, self.ranking)
        self.position, self.ranking, chance = transition(
            self.position, here, self._density, metric, step, n_steps, self.rng
        )
        return chance

    def draw_strengths(self) -> None:
        problem, rng, position = self.problem, self.rng, self.position
        if self.size_prior:
            self.alpha, strength, position[self.offsets] = self.size_prior.draw(
                problem.y, self.ranking[3], self.precision, rng
            )
            self.prior[self.offsets], self.shifted = self.size_prior.precisions[strength], strength > 0
            self.gain = np.exp(self.alpha * problem.log_ratio)
        unexplained = problem.y - problem.offset_columns @ position[self.offsets]
        self._stretch(unexplained)
        self._draw_noise(unexplained - self.gain * self.ranking[3])
        for group, members in enumerate([self.own, *self.groups]):
            self.spreads[group] = draw_spread(position[members], self.spreads[group], self.spread_scale, rng)
        self._set_spreads()
        self.prior[self.z] = self.operator.draw_precisions(position[self.z], rng)

    def _set_spreads(self) -> None:
        for members, spread in zip([self.own, *self.groups], self.spreads, strict=True):
            self.prior[members] = spread**-2

    def _stretch(self, unexplained: np.ndarray) -> None:
        """Scale all scores and their spreads together. Where most members are rare, the spread moves no other way."""
        ranked, increments, weights, owa = self.ranking
        values = self.gain * owa
        information = self.precision @ values**2
        factor = (self.precision * values) @ unexplained / information + self.rng.standard_normal() / np.sqrt(
            information
        )
        odds = np.prod((self.spread_scale**2 + self.spreads**2) / (self.spread_scale**2 + (factor * self.spreads) ** 2))
        if factor > 0 and self.rng.random() < odds * factor ** len(self.groups):
            self.position[self.own] *= factor
            self.position[self.effects] *= factor
            self.spreads *= factor
            stretched = Ranked(ranked.ranker, ranked.members, ranked.scores * factor, ranked.slots, ranked.rises)
            self.ranking = stretched, increments, weights, owa * factor

    def _draw_noise(self, residuals: np.ndarray) -> None:
        problem, rng = self.problem, self.rng
        squares = problem.weights * residuals**2
        rows = len(squares)
        self.variance = squares.sum() / rows
        by_size = 1.0
        if problem.sized and CFG["het"]:
            totals = self.slope_factors @ np.bincount(self.size_of, squares * self.robust)
            which = pick(
                -rows / 2 * np.log(totals + 1e-12) - _NOISE_SLOPES * problem.log_ratio.sum() - 2 * _NOISE_SLOPES**2, rng
            )
            self.noise_slope, by_size = _NOISE_SLOPES[which], self.slope_factors[which][self.size_of]
        squares *= by_size
        self.noise = max(np.sqrt(squares @ self.robust / rng.chisquare(rows)), _NOISE_FLOOR)
        if CFG["nu"]:
            scaled = squares / self.noise**2
            nu = _TAILS[_TAILS >= CFG["nu"]]
            fit = rows * (gammaln((nu + 1) / 2) - gammaln(nu / 2) - 0.5 * np.log(nu)) - (nu + 1) / 2 * np.log1p(
                scaled / nu[:, None]
            ).sum(axis=1)
            self.tail = nu[pick(fit, rng)]
            self.robust = rng.chisquare(self.tail + 1, rows) / (self.tail + scaled)
        self.relative = problem.weights * by_size * self.robust

    def draw(self) -> Draw:
        position = self.position.copy()
        point = Point(position[self.own], position[self.offsets], position[self.effects], self.alpha, self.ranking[1])
        return Draw(point, self.noise, self.noise_slope, self.spreads[0], self.tail, self.variance, self.shifted)
