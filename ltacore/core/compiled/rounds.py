"""The rounds of one chain.

Each moves all blocks together by Langevin dynamics. Metropolis steps then try a stretch of each block with a learned
prior. Last, the priors' own parameters are drawn.
"""

import math
from typing import Any

import numpy as np

from ltacore.core import flat
from ltacore.core.compiled.algebra import add, copy
from ltacore.core.compiled.density import Density, loss
from ltacore.core.compiled.jit import entry, kernel
from ltacore.core.compiled.langevin import Particle, move
from ltacore.core.compiled.metric import Metric
from ltacore.core.compiled.priors import Priors, redraw, stretch_odds, to_values
from ltacore.core.compiled.terms import Terms

_STRETCH_ACCEPTANCE = 0.44  # the best for a random walk in one dimension
_LONGEST_STRETCH = 2.0


@kernel
def _stretch(density: Density, particle: Particle, block: Any, here: float, gain: float, rng: Any) -> float:
    """A Metropolis step that scales a block and its learned prior together. It returns the loss afterwards.

    Where the data say little of each effect, their spread moves no other way.
    """
    factor, trial = math.exp(block.stretch * rng.standard_normal()), particle.spare[0]
    own = particle.position[block.start : block.stop]
    copy(trial, particle.position)
    add(trial[block.start : block.stop], factor - 1, own)
    there = loss(density, trial, trial[:0], np.bool_(True))
    accepted = math.log(1 - rng.random()) < here - there + stretch_odds(density.priors, block, own, factor)
    block.stretch = min(block.stretch * math.exp(gain * (accepted - _STRETCH_ACCEPTANCE)), _LONGEST_STRETCH)
    if not accepted:
        return here
    block.spread *= factor
    copy(particle.position, trial)
    return there


def _examples() -> tuple[Any, ...]:
    """Arguments that hold nothing, but have the types of all others."""
    priors = Priors.of([flat.Prior(flat.NORMAL, 1.0)], [slice(0, 0)], [1.0])
    terms, none = Terms.of(flat.Sparse(), flat.Aggregation(), flat.Pairs()), flat.numbers()
    density = Density.of(priors, terms, flat.Outcomes(none), none)
    metric, particle = Metric.of(np.empty((0, 0)), np.empty((0, 0)), none, none), Particle.at(none, none)
    return density, metric, particle, np.random.default_rng(0), none, np.empty((0, 0))


@entry(_examples())
def advance(
    density: Density, metric: Metric, particle: Particle, rng: Any, gains: np.ndarray, drawn: np.ndarray
) -> float:
    """One round for each gain, by which it tunes its steps. It returns the loss where the chain ends.

    A row of `drawn` gets all values, and then each block's spread.
    """
    priors, values, here = density.priors, density.values, np.nan
    for row in range(len(gains)):
        here = move(density, metric, particle, gains[row], rng)
        for block in priors.blocks:
            if block.stretch:
                here = _stretch(density, particle, block, here, gains[row], rng)
        redraw(priors, particle.position, rng)
        to_values(priors, particle.position, values)
        copy(drawn[row, : len(values)], values)
        for number in range(len(priors.blocks)):
            drawn[row, len(values) + number] = priors.blocks[number].spread
    return here
