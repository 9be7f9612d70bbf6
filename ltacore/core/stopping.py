"""The one rule by which chains stop: the claims are decided, and the intervals are good enough to show."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ltacore.core import mixing
from ltacore.core.terms import Values

_OTHERS_NEED = 0.2  # of the effective draws
_END_SLACK = 0.85  # the error allowed in an end, in widths over √draws. Independent normal draws have 0.64
_R_HAT = 1.05
_GOOD_ENOUGH = 2.0  # numbers have settled with half the draws that were aimed at


class Plan(NamedTuple):
    """The aim and the budget."""

    chains: int
    warm_up: int  # rounds of each chain
    most_rounds: int  # of each chain, after that
    effective_draws: int
    most_kept: int


class Watch(NamedTuple):
    """What a family wants to know. `quantities` takes blocks with a column for each draw, and gives a row for each.

    The first quantity leads: it needs all the effective draws that are wanted, and the ends of its interval placed.
    """

    quantities: Callable[[Values], np.ndarray]
    resolution: float  # an interval that is narrower needs fewer draws, since more would change nothing that is shown
    claims: Sequence[tuple[int, float, float]] = ()  # a quantity, a value, and the chance that it must lie on one side


class Standing(NamedTuple):
    """Of each quantity."""

    r_hat: np.ndarray
    effective_draws: np.ndarray
    agreeing: np.ndarray
    shortfalls: np.ndarray  # how many times the draws so far are needed
    decided: bool

    @classmethod
    def of(cls, watched: np.ndarray, watch: Watch, wanted: int) -> "Standing":
        """`watched` has the shape (chains, rounds, quantities)."""
        r_hat, effective = mixing.r_hat(watched), mixing.effective_draws(watched)
        widths = np.ptp(np.quantile(watched, [0.05, 0.95], axis=(0, 1)), axis=0)
        shown = np.maximum(widths, watch.resolution)
        needed = wanted * np.where(np.arange(len(widths)), _OTHERS_NEED, 1.0) * (widths / shown) ** 2
        # Even chains that have mixed show an R-hat of about 1 + chains / effective draws.
        agreeing = (r_hat <= _R_HAT) | ((r_hat - 1) * needed <= 2 * len(watched))
        shortfalls = needed / effective
        end_error = mixing.error_of_ends(watched[:, :, :1])[0]
        shortfalls[0] = max(shortfalls[0], wanted * (end_error / (_END_SLACK * shown[0])) ** 2)
        decided = (
            mixing.is_decided(watched[:, :, q] - value, chance, effective[q]) for q, value, chance in watch.claims
        )
        return cls(r_hat, effective, agreeing, shortfalls, all(decided))

    @property
    def is_done(self) -> bool:
        return bool(self.decided and self.agreeing.all() and self.shortfalls.max() <= 1)

    @property
    def settled(self) -> np.ndarray:
        return self.agreeing & (self.shortfalls <= _GOOD_ENOUGH)
