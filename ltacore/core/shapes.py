"""The shapes that random effects may take.

A light one is p(s) ∝ exp(−|s/a|^β). β = 2 is the normal, and a large β has firm ends, as scores on a bounded scale do.
A heavy one leaves room for a few values far above the rest, or far below. Where one end of the scores decides, a wrong
shape there would be made up for by a wrong operator.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import betaln, gammaln

from ltacore.core.flat import SHAPE

_TAILS, _SKEWS = (1.0, 3.0, 10.0), (1 / 3, 0.6, 1.0, 1 / 0.6, 3.0)
_REACH = 0.5  # a/τ of a heavy shape. The heaviest have no standard deviation, so twice their scale stands for one
_EM_STEPS = 6  # enough to come near the likeliest scale
_OFFSETS = 1.4 * np.arange(-2, 3)  # standard errors from it, at which the evidence is summed


def light_shapes(*powers: float) -> np.ndarray:
    """For powers of 2, 4 or 8."""
    shapes, power = np.zeros(len(powers), SHAPE), np.array(powers, float)
    shapes["power"] = shapes["information"] = power
    shapes["reach"] = np.exp((gammaln(1 / power) - gammaln(3 / power)) / 2)
    shapes["log_peak"] = np.log(power / 2) - gammaln(1 / power)
    shapes["bend"] = power**2 * np.exp(gammaln(2 - 1 / power) - gammaln(1 / power)) / shapes["reach"] ** 2
    return shapes


def heavy_shapes() -> np.ndarray:
    """Student's t, stretched by a skew above 0 and squeezed by it below (Fernández and Steel, 1998).

    Together they are as likely as one light shape.
    """
    tail, skew = (each.ravel() for each in np.meshgrid(_TAILS, _SKEWS))
    shapes = np.zeros(len(tail), SHAPE)
    shapes["tail"], shapes["skew"], shapes["reach"], shapes["log_weight"] = tail, skew, _REACH, -np.log(len(tail))
    shapes["log_peak"] = np.log(2 / (skew + 1 / skew) / np.sqrt(tail)) - betaln(0.5, tail / 2)
    shapes["bend"], shapes["information"] = (tail + 1) / (tail + 3) / _REACH**2, 2 * tail / (tail + 3)
    return shapes


def log_odds_of_heavy_tails(values: np.ndarray, shapes: np.ndarray, log_belief: Callable) -> float:
    """The values' centre is not known, so it is tried at their quartiles."""
    centred = values - np.quantile(values, [0.25, 0.5, 0.75])[:, None]
    heavy = shapes["power"] == 0
    evidence = (log_evidence(centred, shapes[which], log_belief) for which in (heavy, ~heavy))
    return float(np.subtract(*(np.logaddexp.reduce(each, axis=None) for each in evidence)))


def log_evidence(values: np.ndarray, shapes: np.ndarray, log_belief: Callable) -> np.ndarray:
    """Of each row of values under each shape, all light or all heavy. `log_belief` is the log density of ln τ."""
    count, shapes, values = values.shape[-1], shapes[:, None], values[:, None]
    errors = (count * shapes["information"]) ** -0.5
    if shapes["power"].all():
        total = (np.abs(values) ** shapes["power"]).sum(axis=-1, keepdims=True) + 1e-100
        scales = (shapes["power"] * total / count) ** (1 / shapes["power"]) * np.exp(_OFFSETS * errors)
        misfits = total / scales ** shapes["power"]
    else:
        squares = np.where(values > 0, values / shapes["skew"], values * shapes["skew"]) ** 2 / shapes["tail"] + 1e-24
        variance = shapes["tail"] * np.exp(np.log(squares).mean(axis=-1, keepdims=True))
        for _ in range(_EM_STEPS):
            weights = 1 / (variance + squares)
            variance = shapes["tail"] * (count / weights.sum(axis=-1, keepdims=True) - variance) + 1e-24
        scales = np.sqrt(variance) * np.exp(_OFFSETS * errors)
        logs = [np.log(1 + squares * each[..., None]).sum(axis=-1) for each in np.moveaxis(scales**-2, -1, 0)]
        misfits = (shapes["tail"] + 1) / 2 * np.stack(logs, axis=-1)
    peaks = count * (shapes["log_peak"] - np.log(scales)) + shapes["log_weight"] + np.log(errors)
    return np.logaddexp.reduce(peaks - misfits + log_belief(scales / shapes["reach"]), axis=-1)
