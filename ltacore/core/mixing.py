"""Whether chains have mixed: R-hat and the effective sample size, both on ranks (Vehtari and others, 2021).

The draws have the shape (chains, rounds, quantities), and each function gives one figure for each quantity. A constant
has an R-hat of 1, and each of its draws counts.
"""

from typing import Any

import numpy as np
from scipy.special import ndtri, stdtr
from scipy.stats import rankdata

_ENDS = np.array([0.05, 0.95])
_ERRORS = 2.0  # standard errors by which chance may move an estimate


def r_hat(draws: np.ndarray) -> np.ndarray:
    """Near 1 where the chains, and their halves, agree both in where they lie and in how far they spread."""
    halves = _split(draws)
    folded = np.abs(halves - np.median(halves, axis=(0, 1)))
    within, total = np.stack([_variances(_normal_scores(each)) for each in (halves, folded)], axis=1)
    return np.sqrt(total / within).max(axis=0)


def effective_draws(draws: np.ndarray) -> np.ndarray:
    """How many independent draws they are worth, by Geyer's initial monotone sequence."""
    return _effective(_normal_scores(_split(draws)))


def error_of_ends(draws: np.ndarray) -> np.ndarray:
    """The Monte Carlo error of the less certain end of a 90% interval. It is large where a tail is long or slow."""
    errors = []
    for quantity in np.moveaxis(draws, 2, 0):
        below = _split(quantity[:, :, None] <= np.quantile(quantity, _ENDS))
        slack = np.sqrt(_ENDS * (1 - _ENDS) / _effective(below.astype(float)))
        low, high = np.quantile(quantity, np.clip([_ENDS - slack, _ENDS + slack], 0.0, 1.0))
        errors.append((high - low).max() / 2)
    return np.array(errors)


def is_decided(margins: np.ndarray, threshold: float, effective: float) -> bool:
    """Whether more draws would hardly change if the margins, one row a chain, have one sign with that chance."""
    bar = ndtri(threshold)
    return bool(abs(abs(_clearness(margins.ravel())) - bar) > _ERRORS * _error_at(bar, effective))


def supporters(margins: np.ndarray, threshold: float) -> np.ndarray:
    """Which chains find the margins positive with that chance, as far as their own Monte Carlo error can tell."""
    bar, effective = ndtri(threshold), effective_draws(margins.T[None])
    return np.array([_clearness(own) for own in margins]) >= bar - _ERRORS * _error_at(bar, effective)


def is_supported(margins: np.ndarray, threshold: float) -> bool:
    """Whether each chain supports that claim, and all together reach its threshold.

    Few effective draws span too little, which is allowed for as Student's t allows for a small sample.
    """
    effective = effective_draws(margins[:, :, None])[0]
    chance = stdtr(effective, _clearness(margins.ravel()) / np.sqrt(1 + 1 / effective))
    return bool(chance >= threshold and supporters(margins, threshold).all())


def _clearness(margins: np.ndarray) -> float:
    """The normal score of the share that is positive. Beyond what a count can show, it is their mean in deviations."""
    share, least = np.mean(margins > 0), 0.5 / len(margins)
    counted = ndtri(np.clip(share, least, 1 - least))
    if 0 < share < 1:
        return counted
    return np.sign(counted) * max(abs(counted), abs(margins.mean()) / (margins.std() + 1e-300))


def _error_at(clearness: float, effective: Any) -> Any:
    """The standard error of a mean in deviations."""
    return np.sqrt((1 + clearness**2 / 2) / effective)


def _effective(scores: np.ndarray) -> np.ndarray:
    chains, rounds, _ = scores.shape
    within, total = _variances(scores)
    spectrum = np.fft.rfft(scores - scores.mean(axis=1, keepdims=True), 2 * rounds, axis=1)
    covariances = np.fft.irfft(np.abs(spectrum) ** 2, axis=1)[:, : rounds // 2 * 2].mean(axis=0) / rounds
    correlations = 1 - (within - covariances) / total
    correlations[0] = 1.0
    pairs = np.minimum.accumulate(np.maximum(correlations[::2] + correlations[1::2], 0.0))
    return chains * rounds / np.maximum(2 * pairs.sum(axis=0) - 1, 1.0)


def _split(draws: np.ndarray) -> np.ndarray:
    """Each chain as two."""
    half = draws.shape[1] // 2
    return np.concatenate([draws[:, :half], draws[:, -half:]])


def _normal_scores(draws: np.ndarray) -> np.ndarray:
    """Of the draws' ranks among all chains. Equal draws share their rank."""
    ranks = rankdata(draws.reshape(-1, draws.shape[2]), axis=0)
    return ndtri((ranks - 3 / 8) / (len(ranks) + 1 / 4)).reshape(draws.shape)


def _variances(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The variance within a chain, and the estimate of the posterior's. Both have a trace, so that 0/0 is 1."""
    rounds, within = scores.shape[1], scores.var(axis=1, ddof=1).mean(axis=0)
    return within + 1e-20, within * (rounds - 1) / rounds + scores.mean(axis=1).var(axis=0, ddof=1) + 1e-20
