"""Langevin dynamics with momentum, by the BAOAB integrator of Leimkuhler and Matthews.

There is no Metropolis test. Each change of order inside a bag is a kink, whose energy errors would force tiny steps
although they nearly cancel. The steps are kept short enough for the error to stay small, and a trajectory that
diverges is discarded.
"""

import math
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from ltacore.core.metric import Metric

STEPS = 8  # of one trajectory, between draws of the priors' parameters
FRICTION = 0.15  # low enough that the momentum carries across a few trajectories
FIRST_STEP = 0.3
LONGEST_STEP = 0.6  # in the metric's standard deviations; the integrator is stable up to 2
_DIVERGED = 4.0  # tolerances of the energy error
_CALM = 0.8  # the mean of exp(−error²) that the step is tuned to

T = TypeVar("T")
Energy = tuple[float, np.ndarray, T]  # minus the log density, its gradient, and what else was found on the way


class BAOAB:
    def __init__(self, size: int, rng: np.random.Generator) -> None:
        self.step, self._rng, self._trajectories = FIRST_STEP, rng, 0
        self._momentum = rng.standard_normal(size)
        # The error of a sound step has a part that is random, and a part that grows with the number of kinks.
        self._tolerance = 2 + 0.3 * size**0.5 + 0.015 * size

    def advance(
        self, position: np.ndarray, here: Energy[T], energy: Callable[[np.ndarray], Energy[T]], metric: Metric
    ) -> tuple[np.ndarray, T]:
        """One trajectory from `position`, where `energy` is `here`."""
        half, kept = self.step / 2, math.exp(-FRICTION * self.step)
        momentum, moved, kick = self._momentum, position, half * metric.force(here[1])
        error = -here[0] - momentum @ momentum / 2
        for noise in math.sqrt(1 - kept**2) * self._rng.standard_normal((STEPS, len(momentum))):
            before = momentum - kick
            after = kept * before + noise
            moved = moved + half * metric.velocity(before + after)
            potential, gradient, found = energy(moved)
            kick = half * metric.force(gradient)
            momentum = after - kick
            error += (before.dot(before) - after.dot(after)) / 2  # the heat exchanged is no error
        error = abs(error + potential + momentum @ momentum / 2) / self._tolerance

        calm = math.exp(-(error**2)) if error < _DIVERGED else 0.0
        self._tune(calm)
        if not calm:
            self.refresh()
            return position, here[2]
        self._momentum = momentum
        return moved, found

    def refresh(self) -> None:
        """Draw the momentum anew, which sheds what a fall from a poor start has gathered."""
        self._momentum = self._rng.standard_normal(len(self._momentum))

    def _tune(self, calm: float) -> None:
        """A Robbins-Monro step, which dies away."""
        self._trajectories += 1
        self.step = min(self.step * math.exp((calm - _CALM) * 2 / (self._trajectories + 1) ** 0.6), LONGEST_STEP)
