"""The automatic fit: several chains from different starts, run on threads until they may stop or the budget is spent.

Each chain has its own random numbers, and the budget counts rounds and never seconds. So one seed gives one result, on
any number of cores.
"""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from typing import NamedTuple

import numpy as np
from joblib import cpu_count

from ltacore import progress
from ltacore.core.chain import Chain, Target
from ltacore.core.penalised import Solution
from ltacore.core.posterior import Posterior
from ltacore.core.problem import Problem
from ltacore.core.stopping import Plan, Standing, Watch

_LEAST_GROWTH, _MOST_GROWTH = 1.2, 2.5  # of the chains between two checks
_FEWEST_ROUNDS = 16  # from which their mixing can be judged
_ADAPTATIONS = 3  # of the metric, in the warm-up
# Chains that need more than so many times their first draws were not warmed up. Their warm-up then goes on, to this
# share of the budget and with so many more adaptations.
_SLOW, _LONG_WARM_UP, _MORE_ADAPTATIONS = 5.0, 0.25, 16
_SPARE = 4  # times as many draws are held while the chains run as are kept in the end
_WORK_AT_ONCE = 2_000_000  # a few hundredths of a second, after which progress is reported


class Sampled(NamedTuple):
    # As many draws of each chain in turn, with a block "NAME spread" for each set of random effects.
    posterior: Posterior
    standing: Standing
    rounds: int  # of each chain, after the first warm-up


def sample(problem: Problem, starts: Sequence[Solution], watch: Watch, plan: Plan, rng: np.random.Generator) -> Sampled:
    """The chains take turns at the `starts`."""
    target, room = Target(problem), _SPARE * plan.most_kept // plan.chains
    pairs = zip(cycle(starts), rng.spawn(plan.chains))
    runs = [_Run(Chain(target, start, seeded), watch, room) for start, seeded in progress.steps(list(pairs))]
    first = min(max(math.ceil(_LEAST_GROWTH * plan.effective_draws / plan.chains), _FEWEST_ROUNDS), plan.most_rounds)
    with ThreadPoolExecutor(min(plan.chains, cpu_count())) as threads:

        def run_all(work: Callable[[_Run, int], None], rounds: int) -> None:
            at_once = max(_WORK_AT_ONCE // target.work, 1)
            for done in progress.steps(range(0, rounds, at_once)):
                list(threads.map(work, runs, [min(at_once, rounds - done)] * len(runs)))

        def warm_up(rounds: int, adaptations: int) -> None:
            for _ in progress.steps(range(adaptations)):
                run_all(_Run.tune, rounds // (adaptations + 1))
                list(threads.map(_Run.adapt, runs))
            run_all(_Run.tune, rounds - adaptations * (rounds // (adaptations + 1)))

        warm_up(plan.warm_up, _ADAPTATIONS)
        spent, more = 0, first
        while True:
            with progress.part(_share(spent, plan), _share(spent := spent + more, plan)):
                run_all(_Run.draw, more)
            watched = np.array([np.concatenate(run.watched) for run in runs])
            standing, longer = Standing.of(watched, watch, plan.effective_draws), int(_LONG_WARM_UP * plan.most_rounds)
            if standing.is_done or spent == plan.most_rounds:
                break
            if standing.shortfalls.max() > _SLOW and longer - spent > _MORE_ADAPTATIONS:
                with progress.part(_share(spent, plan), _share(longer, plan)):
                    warm_up(longer - spent, _MORE_ADAPTATIONS)
                spent, more = longer, longer
                continue
            growth = np.clip(standing.shortfalls.max(), _LEAST_GROWTH, _MOST_GROWTH)
            more = min(math.ceil(watched.shape[1] * (growth - 1)), plan.most_rounds - spent)
    kept = np.concatenate([run.thinned(plan.most_kept // plan.chains) for run in runs])
    return Sampled(Posterior(target.blocks(kept)), standing, spent)


def _share(spent: int, plan: Plan) -> float:
    """Of the progress bar. Most chains stop long before their budget."""
    return math.sqrt(spent / plan.most_rounds)


class _Run:
    """A chain, with what it has drawn since its warm-up. It holds ever fewer of its draws as it grows."""

    def __init__(self, chain: Chain, watch: Watch, room: int) -> None:
        self._chain, self._watch, self._room = chain, watch, room
        self._forget()

    def _forget(self) -> None:
        self.watched: list[np.ndarray] = []
        self._held: list[np.ndarray] = []
        self._rounds, self._stride = 0, 1

    def tune(self, rounds: int) -> None:
        self._chain.advance(rounds, tune=True)

    def adapt(self) -> None:
        """Draws under another metric do not count."""
        self._chain.adapt()
        self._forget()

    def draw(self, rounds: int) -> None:
        drawn = self._chain.advance(rounds)
        blocks = {name: block.T for name, block in self._chain.target.blocks(drawn).items()}
        self.watched.append(self._watch.quantities(blocks).T)
        self._held.extend(drawn[-self._rounds % self._stride :: self._stride].copy())
        self._rounds += rounds
        while len(self._held) > self._room:
            self._held, self._stride = self._held[::2], 2 * self._stride

    def thinned(self, most: int) -> np.ndarray:
        """At most so many draws, in their order, at evenly spaced ranks of the first quantity among all rounds.

        Even spacing in time would move its interval's ends by more than long chains were run to gain.
        """
        if len(self._held) <= most:
            return np.array(self._held)
        order = np.argsort(np.concatenate(self.watched)[:, 0], kind="stable")
        ranks = np.flatnonzero(order % self._stride == 0)
        wanted = (np.arange(most) + 0.5) * len(order) / most - 0.5
        nearest = ranks[np.searchsorted((ranks[:-1] + ranks[1:]) / 2, wanted)]
        return np.array([self._held[row] for row in np.sort(order[nearest]) // self._stride])
