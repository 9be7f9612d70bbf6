"""The priors of random effects: their energy, and draws of their shape, their spread and the pairs' own scales."""

import math
from typing import Any

import numpy as np

from ltacore.core.compiled.elementary import log
from ltacore.core.compiled.jit import kernel
from ltacore.core.flat import PairPrior

_EM_STEPS = 6  # enough to come near the likeliest scale
_WALKS, _STRIDE = 4, 2.4  # Metropolis steps of ln τ, and their length in standard errors


@kernel
def energy(shape: Any, spread: float, effects: np.ndarray, slopes: np.ndarray) -> float:
    """Minus the log density, up to what the effects do not change. Its gradient goes to `slopes`."""
    inverse, total = 1 / (shape.reach * spread), 0.0
    if shape.power:
        for i in range(len(effects)):
            scaled = effects[i] * inverse
            square = scaled * scaled
            steep = scaled * (square if shape.power > 2 else 1.0) * (square * square if shape.power > 4 else 1.0)
            total += steep * scaled
            slopes[i] = steep * shape.power * inverse
        return total
    for i in range(len(effects)):
        narrowness = _narrowness(shape, effects[i]) * inverse * inverse
        widened = 1 + effects[i] * effects[i] * narrowness
        total += log(widened)
        slopes[i] = (shape.tail + 1) * effects[i] * narrowness / widened
    return (shape.tail + 1) / 2 * total


@kernel
def _narrowness(shape: Any, effect: float) -> float:
    return (1 / (shape.skew * shape.skew) if effect > 0 else shape.skew * shape.skew) / shape.tail


@kernel
def log_belief(block: Any, spread: float) -> float:
    """The prior's log density of ln τ."""
    return (1 + block.order) * math.log(spread) - (1 + block.order / 2) * math.log(block.scale**2 + spread**2)


@kernel
def _log_posterior(block: Any, shape: Any, spread: float, effects: np.ndarray, spare: np.ndarray) -> float:
    peaks = len(effects) * (shape.log_peak - math.log(shape.reach * spread))
    return shape.log_weight + log_belief(block, spread) + peaks - energy(shape, spread, effects, spare)


@kernel
def _likeliest(shape: Any, effects: np.ndarray, spare: np.ndarray) -> float:
    """About the spread that suits the effects best under this shape."""
    if shape.power:
        return (shape.power * energy(shape, 1.0, effects, spare) / len(effects)) ** (1 / shape.power) + 1e-12
    variance = 0.0
    for effect in effects:
        variance += abs(effect) / len(effects)
    variance = variance * variance + 1e-24
    for _ in range(_EM_STEPS):
        weights = squares = 0.0
        for i in range(len(effects)):
            square = effects[i] * effects[i] * _narrowness(shape, effects[i])
            weights += 1 / (variance + square)
            squares += square / (variance + square)
        variance = shape.tail * squares / weights + 1e-24
    return math.sqrt(variance) / shape.reach


@kernel
def redraw_spread(block: Any, shapes: np.ndarray, effects: np.ndarray, spare: np.ndarray, rng: Any) -> None:
    """The shape is drawn by Gibbs, with the spread held as many standard errors from the likeliest as it was."""
    shape = shapes[block.shape]
    if block.last_shape > block.first_shape:
        offset = math.log(block.spread / _likeliest(shape, effects, spare)) * math.sqrt(shape.information)
        best = -np.inf
        for k in range(block.first_shape, block.last_shape + 1):
            error = shapes[k].information ** -0.5
            spread = _likeliest(shapes[k], effects, spare) * math.exp(offset * error)
            key = _log_posterior(block, shapes[k], spread, effects, spare) + math.log(error) + gumbel(rng)
            if key > best:
                best, block.shape, block.spread = key, k, spread
        shape = shapes[block.shape]
    here = _log_posterior(block, shape, block.spread, effects, spare)
    for _ in range(_WALKS):
        spread = block.spread * math.exp(_STRIDE * rng.standard_normal() / math.sqrt(len(effects) * shape.information))
        there = _log_posterior(block, shape, spread, effects, spare)
        if math.log(1 - rng.random()) < there - here:
            here, block.spread = there, spread


@kernel
def gumbel(rng: Any) -> float:
    """With this added to each log weight, the largest is a draw by those weights."""
    return -math.log(-math.log(1 - rng.random()))


@kernel
def redraw_pair_scales(
    prior: PairPrior,
    spread: float,
    effects: np.ndarray,
    by_member: np.ndarray,
    both: np.ndarray,
    factors: np.ndarray,
    rng: Any,
) -> None:
    """Gibbs draws of each pair's 1/λ and each member's 1/a. `both` holds 1/(a_i a_j), and `factors` gets all three."""
    for pair in range(len(effects)):
        rate = (prior.pair_tail + (effects[pair] / spread) ** 2 * both[pair]) / 2
        factors[pair] = rng.standard_gamma((prior.pair_tail + 1) / 2) / rate
    for member in range(len(by_member)):
        own, squares = prior.partners.columns[prior.partners.starts[member] : prior.partners.starts[member + 1]], 0.0
        for pair in own:
            squares += effects[pair] * effects[pair] * factors[pair] * both[pair]
        rate = (prior.member_tail + squares / (spread * spread * by_member[member])) / 2
        growth = rng.standard_gamma((prior.member_tail + len(own)) / 2) / rate / by_member[member]
        by_member[member] *= growth
        for pair in own:
            both[pair] *= growth
    for pair in range(len(effects)):
        factors[pair] *= both[pair]
