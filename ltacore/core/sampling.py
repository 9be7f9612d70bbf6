"""The automatic fit: several chains from different starts, run until what matters has settled or the budget is spent.

The budget counts rounds, never seconds, so that one seed gives one result.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np

from ltacore import progress
from ltacore.core import mixing
from ltacore.core.chain import Chain
from ltacore.core.penalised import Solution
from ltacore.core.posterior import Posterior
from ltacore.core.problem import Problem
from ltacore.core.terms import Values

_ADAPT_EVERY = 4  # rounds of the warm-up
_FALLING = 8  # the first rounds, in which a chain falls from its start
_SLOWING = 6  # afterwards the metric adapts each time that the chain has grown by a sixth, so ever more rarely
_BLEND = 0.3  # the share of the newest curvature in the metric
_LEAST_GROWTH, _MOST_GROWTH = 1.2, 2.5  # of the chains between two checks
_HOPELESS = 4  # budgets. Where settling would take more, the rest of this one is not spent
_OTHERS_NEED = 0.2  # of the effective draws
# A slow drift that is small beside the interval costs many effective draws, but hardly moves the interval's ends. So
# long chains have also settled with as few draws as the other quantities need, if their ends are worth this share.
_ENDS_NEED = 0.45
_LONG_R_HAT = 1.1  # and if R-hat is below this
_END_SLACK = 0.75  # the error allowed in an end, in widths over √draws. Independent normal draws have 0.64
_FOR_A_TAIL = 2.0  # times the rounds so far are run while an end's error is larger
_SHORT, _BURN_IN = 100, 0.25  # a chain that needs more rounds was slow to arrive, and drops a share of the excess
_RESOLUTION = 0.015  # where all chains hold the first quantity within one span this short, more draws change nothing
# Of 0 or 1. There the ranks of the draws mostly tell 0.0001 from 0.001. Long chains that all stay this near one end
# agree on the answer.
_NEAR_AN_END = 0.06
_SPARE = 4  # times as many draws are held while the chains run as are kept in the end
_MOST_LAGGARDS = 6
_LAG = 2  # times fewer effective draws than the median coordinate has
_LEAP = 2.0  # standard deviations, near the best for a random walk in one dimension
_STALLED = 0.005  # a step below this has all but stopped


@dataclass(frozen=True)
class Plan:
    chains: int
    warm_up: int  # rounds of each chain
    most_rounds: int  # of each chain, after the warm-up
    effective_draws: int  # wanted of the first quantity that is watched; the others need a fifth as many
    most_kept: int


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
    """`watch` gives the quantities that must settle, the first from 0 to 1. The chains take turns at the `starts`."""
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
            is_late = 3 * rounds >= plan.most_rounds
            mixed = _Mixing.of(np.array([run.after_burn_in(run.watched) for run in runs]), plan, is_late)
            hopeless = is_late and rounds * mixed.shortfall > _HOPELESS * plan.most_rounds
            if mixed.enough or hopeless or rounds == plan.most_rounds:
                break
            laggards = _laggards(np.array([run.after_burn_in(run.positions) for run in runs]))
            for run in runs:
                run.chain.laggards = laggards
            rounds = min(math.ceil(rounds * np.clip(mixed.shortfall, _LEAST_GROWTH, _MOST_GROWTH)), plan.most_rounds)
    settled = mixed.settled and all(run.chain.integrator.step > _STALLED for run in runs)
    kept = _thinned([draw for run in runs for draw in run.draws()], plan.most_kept)
    return Sampled(Posterior.of(kept), mixed.r_hat, mixed.effective, rounds, settled)


def _thinned(draws: list[tuple[float, Values]], most: int) -> list[Values]:
    """At most so many draws, in their order, at evenly spaced ranks of the first quantity that is watched.

    Even spacing in time would move its interval's ends by more than long chains were run to gain. A draw that was not
    held is empty, and the nearest in rank stands in for it.
    """
    order = np.argsort([first for first, _ in draws], kind="stable")
    ranks = np.flatnonzero([bool(draws[row][1]) for row in order])
    if len(ranks) > most:
        wanted = (np.arange(most) + 0.5) * len(draws) / most - 0.5
        ranks = ranks[np.searchsorted((ranks[:-1] + ranks[1:]) / 2, wanted)]
    return [draws[row][1] for row in np.sort(order[ranks])]


def warmed(problem: Problem, start: Solution, rounds: int, rng: np.random.Generator) -> Values:
    """Where one chain stands after a warm-up of so many rounds."""
    with np.errstate(all="ignore"):
        return _warm_up(Chain(problem, start, rng), rounds).values


def _warm_up(chain: Chain, rounds: int) -> Chain:
    for number in progress.steps(range(1, rounds + 1)):
        chain.advance()
        if number <= _FALLING:
            chain.integrator.refresh()
        if number % _ADAPT_EVERY == 0:
            chain.adapt(0.5 if number <= _FALLING else _BLEND)
    return chain


class _Mixing(NamedTuple):
    r_hat: np.ndarray
    effective: np.ndarray
    shortfall: float  # how many times the draws so far are needed
    settled: bool
    enough: bool  # to stop before the budget is spent

    @classmethod
    def of(cls, watched: np.ndarray, plan: Plan, is_late: bool = False) -> "_Mixing":
        r_hat, effective = mixing.r_hat(watched), mixing.effective_draws(watched)
        needed = np.full(len(effective), _OTHERS_NEED * plan.effective_draws)
        ends = np.quantile(watched[:, :, 0], [0.05, 0.95], axis=1)
        at_an_end = ends.max() < _NEAR_AN_END or ends.min() > 1 - _NEAR_AN_END
        needed[0] = 1.0 if np.ptp(ends) < _RESOLUTION or (is_late and at_an_end) else plan.effective_draws
        # Even chains that have mixed show an R-hat of about 1 + chains / effective draws.
        limits, shortfalls = 1 + np.maximum(0.05, 2 * plan.chains / needed), needed / effective
        if (r_hat <= limits).all() and shortfalls.max() <= 1:
            is_rough = needed[0] > 1 and _has_a_rough_end(watched[:, :, :1], plan)
            return cls(r_hat, effective, _FOR_A_TAIL if is_rough else float(shortfalls.max()), True, not is_rough)
        if is_late and plan.chains > 2:
            for_ends = _ENDS_NEED * plan.effective_draws / mixing.draws_for_ends(watched[:, :, :1])[0]
            shortfalls[0] = min(shortfalls[0], max(for_ends, _OTHERS_NEED * shortfalls[0]))
            limits[0] = max(limits[0], _LONG_R_HAT)
        shortfall = float(shortfalls.max())
        # Agreeing ends are never enough to stop early: among many checks, a few chains' ends agree once by luck.
        return cls(r_hat, effective, shortfall, bool((r_hat <= limits).all() and shortfall <= 1), False)


def _has_a_rough_end(first: np.ndarray, plan: Plan) -> bool:
    """Whether slow chains have mixed in the bulk, but have seen too little of a long tail to place the interval."""
    width = np.ptp(np.quantile(first, [0.05, 0.95]))
    allowed = max(_END_SLACK * width / math.sqrt(plan.effective_draws), _RESOLUTION / 4)
    return first.shape[1] > _SHORT and bool(mixing.error_of_ends(first)[0] > allowed)


def _laggards(positions: np.ndarray) -> dict[int, float]:
    """The coordinates that mix worst, each with the length of a leap."""
    effective = mixing.effective_draws(positions)
    slowest = np.argsort(effective)[:_MOST_LAGGARDS]
    slowest = slowest[effective[slowest] < np.median(effective) / _LAG]
    return {int(place): _LEAP * float(positions[:, :, place].std()) for place in slowest}


class _Run:
    """A chain that has warmed up, with what it has drawn since. It keeps ever fewer of its draws as it grows."""

    def __init__(self, chain: Chain, watch: Callable[[Values], np.ndarray], plan: Plan) -> None:
        self.chain, self._watch, self._room, self._stride = chain, watch, _SPARE * plan.most_kept // plan.chains + 2, 1
        self._next_adaptation = 2 * _ADAPT_EVERY
        self.watched: list[np.ndarray] = []
        self.kept: list[Values] = []
        self.positions: list[np.ndarray] = []  # of the draws that are kept
        _warm_up(chain, plan.warm_up)

    def after_burn_in(self, draws: list[Any]) -> list[Any]:
        """`draws` are spread evenly over the rounds so far."""
        return draws[int(len(draws) * _BURN_IN * max(1 - _SHORT / len(self.watched), 0.0)) :]

    def draws(self) -> list[tuple[float, Values]]:
        """Each round after the burn-in: the first quantity that is watched, and the values if they are still held."""
        held = {(row + 1) * self._stride - 1: values for row, values in enumerate(self.kept)}
        return self.after_burn_in([(watched[0], held.get(row, {})) for row, watched in enumerate(self.watched)])

    def extend(self, rounds: int) -> None:
        chain = self.chain
        for number in progress.steps(range(len(self.watched) + 1, rounds + 1)):
            chain.advance()
            if number >= self._next_adaptation:
                chain.adapt(_BLEND)
                self._next_adaptation = number + max(_ADAPT_EVERY, number // _SLOWING)
            self.watched.append(self._watch(chain.values))
            if number % self._stride == 0:
                spreads = {f"{name} spread": np.array([prior.spread]) for name, prior in chain.effects.items()}
                self.kept.append(chain.values | spreads)
                self.positions.append(chain.position)
            if len(self.kept) == self._room + self._room % 2:
                self.kept, self.positions, self._stride = self.kept[1::2], self.positions[1::2], 2 * self._stride
