"""Langevin dynamics with momentum, by the BAOAB integrator of Leimkuhler and Matthews.

There is no Metropolis test. Each change of order inside a bag is a kink, whose energy errors would force tiny steps
although they nearly cancel. The steps are kept short enough for the error to stay small, and a trajectory where it does
not is taken again in finer steps.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ltacore.core.compiled.algebra import add, copy, dot
from ltacore.core.compiled.density import Density, loss
from ltacore.core.compiled.jit import kernel
from ltacore.core.compiled.metric import Metric, refresh, to_force, to_velocity
from ltacore.core.compiled.priors import prior_energy

_STEPS = 8  # of one trajectory, between draws of the priors' parameters
_FRICTION = 0.15  # low enough that the momentum carries across a few trajectories
_NOISE_EVERY = 4  # steps
_FIRST_STEP, _LONGEST_STEP = 0.3, 0.6  # in the metric's standard deviations; the integrator is stable up to 2
_DIVERGED = 2.0  # tolerances of the energy error
_CALM = 0.85  # the mean of exp(−error²) that the step is tuned to


class Particle(NamedTuple):
    position: np.ndarray
    momentum: np.ndarray
    step: np.ndarray  # one number
    spare: np.ndarray

    @classmethod
    def at(cls, position: np.ndarray, momentum: np.ndarray) -> "Particle":
        return cls(position, momentum, np.array([_FIRST_STEP]), np.zeros((4, len(position))))


@kernel
def move(density: Density, metric: Metric, particle: Particle, gain: float, rng: Any) -> float:
    """One trajectory, which tunes the step by Robbins and Monro's rule. It returns the loss where the particle ends."""
    refresh(metric, density.priors.precisions)
    step, first = particle.step[0], 0.0
    for finer in (1, 2, 4):
        first, last, error = _trajectory(density, metric, particle, step / finer, _STEPS * finer, rng)
        if finer == 1:
            calm = math.exp(-error * error) if error < _DIVERGED else 0.0
            particle.step[0] = min(step * math.exp(2 * gain * (calm - _CALM)), _LONGEST_STEP)
        if error < _DIVERGED:
            copy(particle.position, particle.spare[0])
            copy(particle.momentum, particle.spare[1])
            return last
    for i in range(len(particle.momentum)):
        particle.momentum[i] = rng.standard_normal()
    return first


@kernel
def _trajectory(
    density: Density, metric: Metric, particle: Particle, step: float, steps: int, rng: Any
) -> tuple[float, float, float]:
    """The loss at both ends, and the energy error in tolerances. Where it ends is left in `spare`."""
    position, momentum, force, slopes = particle.spare[0], particle.spare[1], particle.spare[2], particle.spare[3]
    copy(position, particle.position)
    copy(momentum, particle.momentum)
    kept, size = math.exp(-_FRICTION * step * _NOISE_EVERY), len(position)
    first, last, error = 0.0, 0.0, -dot(momentum, momentum) / 2
    for number in range(steps + 1):
        at_an_end = number in (0, steps)
        last = loss(density, position, force, at_an_end)
        energy = last + prior_energy(density.priors, position, slopes)
        add(force, 1.0, slopes)
        to_force(metric, force)
        add(momentum, -step / 2 if at_an_end else -step, force)
        if number == steps:
            error += energy + dot(momentum, momentum) / 2
            break
        if number == 0:
            first, error = last, error - energy
        copy(force, momentum)
        if number % _NOISE_EVERY == 0:
            for i in range(size):
                momentum[i] = kept * momentum[i] + math.sqrt(1 - kept * kept) * rng.standard_normal()
            error += (dot(force, force) - dot(momentum, momentum)) / 2  # the heat exchanged is no error
        add(force, 1.0, momentum)
        to_velocity(metric, force)
        add(position, step / 2, force)
    # The error of a sound step has a part that is random, and a part that grows with the number of kinks.
    return first, last, abs(error) / (2 + 0.3 * math.sqrt(size) + 0.015 * size)
