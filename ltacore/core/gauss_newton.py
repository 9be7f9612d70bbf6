"""The Gauss-Newton loop: solve the linearised problem, go as far that way as lowers the loss, and repeat."""

from collections.abc import Callable
from typing import TypeVar

from ltacore import progress

State = TypeVar("State")
# Given a share of the full step: the state there, and how far the loss has fallen.
Path = Callable[[float], tuple[State, float]]

_SHORTEST_SHARE = 1e-3
_RETREAT = 3.0
_TYPICAL_STEPS = 10  # progress is half done after so many


def descend(
    state: State, linearise: Callable[[State], Path[State]], tolerance: float, most_steps: int, patience: int = 1
) -> tuple[State, bool]:
    """The local minimum, and whether it was reached: the last `patience` steps together gained under `tolerance`."""
    gains, share = [], 1.0
    for step in range(most_steps):
        with progress.part(step / (step + _TYPICAL_STEPS), (step + 1) / (step + 1 + _TYPICAL_STEPS)):
            # Where one step had to be short, the next will be too.
            state, gain, share = _backtrack(state, linearise(state), min(2 * share, 1.0))
        gains.append(gain)
        if gain == 0 or (len(gains) >= patience and sum(gains[-patience:]) < tolerance):
            return state, True
    return state, False


def _backtrack(state: State, path: Path[State], share: float) -> tuple[State, float, float]:
    while share > _SHORTEST_SHARE:
        trial, gain = path(share)
        if gain > 0:
            return trial, gain, share
        share /= _RETREAT
    return state, 0.0, share
