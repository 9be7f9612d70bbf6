"""The automatic fit: several chains from different starts, run until what matters has settled or the budget is spent.

The budget counts rounds, never seconds, so that one seed gives one result.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import NamedTuple

import numpy as np

from ltacore import progress
from ltacore.core import mixing
from ltacore.core.chain import Chain
from ltacore.core.penalised import Solution
from ltacore.core.posterior import Posterior
from ltacore.core.problem import Problem
from ltacore.core.terms import Values

_ADAPT_EVERY = 4  # rounds of the warm-up; afterwards the intervals double, so that the adaptation dies away
_LEAST_GROWTH, _MOST_GROWTH = 1.2, 2.5  # of the chains between two checks
_STALLED = 0.005  # a step below this has all but stopped


@dataclass(frozen=True)
class Plan:
    chains: int
    warm_up: int  # rounds of each chain
    most_rounds: int  # of each chain, after the warm-up
    effective_draws: int  # wanted of the first quantity that is watched; the others need half as many
    most_kept: int

    @property
    def highest_r_hat(self) -> float:
        """Even chains that have mixed show about 1 + chains / effective draws."""
        return 1 + max(0.05, 4 * self.chains / self.effective_draws)


class Sampled(NamedTuple):
    posterior: Posterior  # with a block "NAME spread" for each set of random effects
    r_hat: np.ndarray  # of each quantity that was watched
    effective_draws: np.ndarray
    rounds: int  # of each chain, after the warm-up
    settled: bool


def sample(
    problem: Problem,
    starts: Sequence[Solution],
    watch: Callable[[Values], np.ndarray],
    plan: Plan,
    rng: np.random.Generator,
) -> Sampled:
    """`watch` gives the quantities that must settle. The chains take turns at the `starts`."""
    # A trajectory that diverges is detected and discarded, so its overflow is no news.
    with np.errstate(all="ignore"):
        with progress.part(0.0, 0.2):
            pairs = list(zip(rng.spawn(plan.chains), cycle(starts)))
            runs = [_Run(Chain(problem, start, seeded), watch, plan) for seeded, start in progress.steps(pairs)]
        rounds, done = min(math.ceil(_LEAST_GROWTH * plan.effective_draws / plan.chains), plan.most_rounds), 0.2
        while True:
            with progress.part(done, done := (1 + done) / 2):
                for run in progress.steps(runs):
                    run.extend(rounds)
            watched = np.array([run.watched for run in runs])
            r_hat, effective = mixing.r_hat(watched), mixing.effective_draws(watched)
            shortfall = plan.effective_draws / min(effective[0], 2 * effective.min())
            settled = bool(shortfall <= 1 and r_hat.max() <= plan.highest_r_hat)
            if settled or rounds == plan.most_rounds:
                break
            ridges = runs[0].chain.ridges(np.array([position for run in runs for position in run.positions]))
            for run in runs:
                run.chain.follow(ridges)
            rounds = min(math.ceil(rounds * np.clip(shortfall, _LEAST_GROWTH, _MOST_GROWTH)), plan.most_rounds)
    settled = settled and all(run.chain.integrator.step > _STALLED for run in runs)
    posterior = Posterior.of([values for run in runs for values in run.kept]).thinned(plan.most_kept)
    return Sampled(posterior, r_hat, effective, rounds, settled)


class _Run:
    """A chain that has warmed up, with what it has drawn since. It keeps ever fewer of its draws as it grows."""

    def __init__(self, chain: Chain, watch: Callable[[Values], np.ndarray], plan: Plan) -> None:
        self.chain, self._watch, self._room, self._stride = chain, watch, 2 * plan.most_kept // plan.chains + 2, 1
        self.watched: list[np.ndarray] = []
        self.kept: list[Values] = []
        self.positions: list[np.ndarray] = []  # of the draws that are kept
        for number in progress.steps(range(1, plan.warm_up + 1)):
            chain.advance()
            if number <= plan.warm_up // 2:
                chain.integrator.refresh()
            if number % _ADAPT_EVERY == 0:
                chain.adapt(0.5 if number <= plan.warm_up // 2 else 0.3)

    def extend(self, rounds: int) -> None:
        chain = self.chain
        for number in progress.steps(range(len(self.watched) + 1, rounds + 1)):
            chain.advance()
            if number >= 2 * _ADAPT_EVERY and number.bit_count() == 1:
                chain.adapt(0.2)
            self.watched.append(self._watch(chain.values))
            if number % self._stride == 0:
                spreads = {f"{name} spread": np.array([prior.spread]) for name, prior in chain.effects.items()}
                self.kept.append(chain.values | spreads)
                self.positions.append(chain.position)
            if len(self.kept) == self._room + self._room % 2:
                self.kept, self.positions, self._stride = self.kept[1::2], self.positions[1::2], 2 * self._stride
