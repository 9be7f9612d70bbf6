"""The priors of all blocks: their maps from coordinates to values, their energy, and draws of their own parameters."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ltacore.core import flat
from ltacore.core.compiled import effects
from ltacore.core.compiled.algebra import add, copy, dot, fill
from ltacore.core.compiled.elementary import exp
from ltacore.core.compiled.jit import kernel
from ltacore.core.flat import EFFECTS, LOGIT_NORMAL, OPERATOR, PAIR_EFFECTS

_FIRST_STRETCH = 0.2

# `shape` and `spread` are the present draw. `stretch` is the length of a step in the log of the block's scale.
_BLOCK = np.dtype(
    [(name, int) for name in ("kind", "start", "stop", "first_shape", "last_shape", "shape")]
    + [(name, float) for name in ("scale", "order", "spread", "stretch")]
)


class Priors(NamedTuple):
    """With the present draw of their own parameters. A block's coordinates stand where its values do."""

    blocks: np.ndarray
    shapes: np.ndarray
    centres: np.ndarray  # of each coordinate
    precisions: np.ndarray  # the same, or the mean curvature where the prior is not normal
    operator: flat.OperatorPrior
    log_slopes: np.ndarray  # of its softplus
    setting_weights: np.ndarray  # of its strengths
    pairs: flat.PairPrior
    by_member: np.ndarray
    by_members: np.ndarray
    spare: np.ndarray

    @classmethod
    def of(cls, priors: Sequence[flat.Prior], places: Sequence[slice], spreads: Sequence[float]) -> "Priors":
        blocks, size, first = np.zeros(len(priors), _BLOCK), places[-1].stop, 0
        centres, precisions = np.zeros((2, size))
        for number, (prior, place, spread) in enumerate(zip(priors, places, spreads, strict=True)):
            last = first + len(prior.shapes) - 1
            stretch = _FIRST_STRETCH if prior.kind in (EFFECTS, PAIR_EFFECTS, OPERATOR) else 0.0
            layout = prior.kind, place.start, place.stop, first, last, first
            blocks[number] = *layout, prior.scale, prior.order, spread, stretch
            centres[place], first = prior.centre, last + 1
            precisions[place] = spread**-2 if len(prior.shapes) else prior.precision
        operator = next((prior.operator for prior in priors if prior.operator), flat.OperatorPrior())
        pairs = next((prior.pairs for prior in priors if prior.pairs), flat.PairPrior())
        return cls(
            blocks,
            np.concatenate([prior.shapes for prior in priors]),
            centres,
            precisions,
            operator,
            np.zeros(len(operator.diagonal)),
            np.zeros(len(operator.log_weights)),
            pairs,
            np.ones(len(pairs.partners.starts) - 1),
            np.ones(size),
            np.zeros((2, size)),
        )


@kernel
def to_values(priors: Priors, position: np.ndarray, values: np.ndarray) -> None:
    copy(values[: len(position)], position)
    for block in priors.blocks:
        if block.kind == LOGIT_NORMAL:
            for i in range(block.start, block.stop):
                values[i] = 1 / (1 + math.exp(-position[i]))
        elif block.kind == OPERATOR:
            operator, coordinates, total = priors.operator, position[block.start : block.stop], 0.0
            increments = values[block.start : block.stop + 1]
            for k in range(len(increments)):
                inner = max(operator.sharpness + dot(operator.waves[k], coordinates), -50.0)
                small = math.exp(-abs(inner))
                soft = max(inner, 0.0) + math.log1p(small)
                priors.log_slopes[k] = (1.0 if inner > 0 else small) / ((1 + small) * soft)
                increments[k] = operator.diagonal[k] * soft * math.exp(min(dot(operator.tilts[k], coordinates), 300.0))
                total += increments[k]
            for k in range(len(increments)):
                increments[k] /= total


@kernel
def pull_back(priors: Priors, values: np.ndarray, by_value: np.ndarray, gradient: np.ndarray) -> None:
    """The gradient in the coordinates that `to_values` last had."""
    copy(gradient, by_value)
    for block in priors.blocks:
        if block.kind == LOGIT_NORMAL:
            for i in range(block.start, block.stop):
                gradient[i] *= values[i] * (1 - values[i])
        elif block.kind == OPERATOR:
            increments, own = values[block.start : block.stop + 1], gradient[block.start : block.stop]
            mean = dot(increments, by_value[block.start :])
            fill(own, 0.0)
            for k in range(len(increments)):
                by_log = (by_value[block.start + k] - mean) * increments[k]
                add(own, by_log, priors.operator.tilts[k])
                add(own, by_log * priors.log_slopes[k], priors.operator.waves[k])


@kernel
def prior_energy(priors: Priors, position: np.ndarray, slopes: np.ndarray) -> float:
    """Minus the log density given the priors' own parameters, up to a constant. Its gradient goes to `slopes`."""
    total = 0.0
    for block in priors.blocks:
        coordinates, own = position[block.start : block.stop], slopes[block.start : block.stop]
        if block.kind == EFFECTS:
            total += effects.energy(priors.shapes[block.shape], block.spread, coordinates, own)
            continue
        centres, precisions = priors.centres[block.start :], priors.precisions[block.start :]
        for i in range(len(own)):
            own[i] = precisions[i] * (coordinates[i] - centres[i])
            total += own[i] * (coordinates[i] - centres[i]) / 2
    return total


@kernel
def redraw(priors: Priors, position: np.ndarray, rng: Any) -> None:
    """Draw the priors' own parameters, given the coordinates."""
    for block in priors.blocks:
        coordinates, precisions = position[block.start : block.stop], priors.precisions[block.start : block.stop]
        if block.kind == OPERATOR:
            left, setting = rng.random() * _weigh_strengths(priors, coordinates, 1.0)[0], 0
            while left > priors.setting_weights[setting] and setting < len(priors.setting_weights) - 1:
                left, setting = left - priors.setting_weights[setting], setting + 1
            for i in range(len(precisions)):
                precisions[i] = priors.operator.precisions[i, setting]
        elif block.kind in (EFFECTS, PAIR_EFFECTS):
            fill(precisions, 1.0)
            if block.kind == PAIR_EFFECTS:
                scales = priors.by_member, priors.by_members
                effects.redraw_pair_scales(priors.pairs, block.spread, coordinates, *scales, precisions, rng)
            evened = priors.spare[0, : len(coordinates)]
            for i in range(len(evened)):
                evened[i] = coordinates[i] * math.sqrt(precisions[i])
            effects.redraw_spread(block, priors.shapes, evened, priors.spare[1], rng)
            for i in range(len(evened)):
                precisions[i] *= priors.shapes[block.shape].bend / block.spread**2


@kernel
def stretch_odds(priors: Priors, block: Any, coordinates: np.ndarray, factor: float) -> float:
    """The prior's log odds, with the Jacobian, for a move that multiplies a block's coordinates by the factor.

    A spread is stretched with them. The operator's strengths are summed out. So `redraw` must follow.
    """
    if block.kind != OPERATOR:
        return effects.log_belief(block, factor * block.spread) - effects.log_belief(block, block.spread)
    after, after_unit = _weigh_strengths(priors, coordinates, factor)
    before, before_unit = _weigh_strengths(priors, coordinates, 1.0)
    return math.log(after / before) + after_unit - before_unit + len(coordinates) * math.log(factor)


@kernel
def _weigh_strengths(priors: Priors, coordinates: np.ndarray, factor: float) -> tuple[float, float]:
    """Write each setting's weight given factor × the coordinates. It returns their sum, and the log of their unit."""
    weights, highest, total = priors.setting_weights, -np.inf, 0.0
    copy(weights, priors.operator.log_weights)
    for i in range(len(coordinates)):
        add(weights, -((factor * coordinates[i]) ** 2) / 2, priors.operator.precisions[i])
    for weight in weights:
        highest = max(highest, weight)
    for setting in range(len(weights)):
        weights[setting] = exp(weights[setting] - highest)
        total += weights[setting]
    return total, highest
