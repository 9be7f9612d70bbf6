"""Whether chains have mixed: split R-hat and the effective sample size, both on ranks (Vehtari and others, 2021).

The draws have the shape (chains, rounds, quantities), and each function gives one figure for each quantity.
"""

import numpy as np
from scipy.special import ndtri

_END_ERROR = 0.64  # of n normal draws, the 5% quantile has a standard error of this many 90% intervals over √n


def r_hat(draws: np.ndarray) -> np.ndarray:
    """Near 1 where the chains, and their halves, agree."""
    within, total = _variances(_split_scores(draws))
    return np.sqrt(total / within)


def effective_draws(draws: np.ndarray) -> np.ndarray:
    """How many independent draws they are worth, by Geyer's initial monotone sequence."""
    return _effective(_split_scores(draws))


def error_of_ends(draws: np.ndarray) -> np.ndarray:
    """The Monte Carlo error of the less certain end of a 90% interval. It is large where a tail is long or slow."""
    ends = np.array([0.05, 0.95])
    errors = []
    for quantity in np.moveaxis(draws, 2, 0):
        below = _split(quantity[:, :, None] <= np.quantile(quantity, ends))
        slack = np.sqrt(ends * (1 - ends) / np.nan_to_num(_effective(below.astype(float)), nan=np.inf))
        low, high = np.quantile(quantity, np.clip([ends - slack, ends + slack], 0.0, 1.0))
        errors.append((high - low).max() / 2)
    return np.array(errors)


def _effective(scores: np.ndarray) -> np.ndarray:
    chains, rounds, _ = scores.shape
    within, total = _variances(scores)
    spectrum = np.fft.rfft(scores - scores.mean(axis=1, keepdims=True), 2 * rounds, axis=1)
    covariances = np.fft.irfft(np.abs(spectrum) ** 2, axis=1)[:, : rounds // 2 * 2].mean(axis=0) / rounds
    correlations = 1 - (within - covariances) / total
    correlations[0] = 1.0
    pairs = np.minimum.accumulate(np.maximum(correlations[::2] + correlations[1::2], 0.0))
    return chains * rounds / np.maximum(2 * pairs.sum(axis=0) - 1, 1.0)


def draws_for_ends(draws: np.ndarray) -> np.ndarray:
    """How many independent normal draws would place the ends of a 90% interval as surely as the chains do together.

    It is judged by how far the chains' own ends lie apart, so it needs several chains from different starts.
    """
    ends = np.quantile(draws, [0.05, 0.95], axis=1)
    variance = ends.var(axis=1, ddof=1).max(axis=0) / len(draws)
    return (_END_ERROR * (ends[1] - ends[0]).mean(axis=0)) ** 2 / (variance + 1e-300)


def _split(draws: np.ndarray) -> np.ndarray:
    """Each chain as two."""
    half = draws.shape[1] // 2
    return np.concatenate([draws[:, :half], draws[:, -half:]])


def _split_scores(draws: np.ndarray) -> np.ndarray:
    """The split chains, with the draws replaced by the normal scores of their ranks."""
    split = _split(draws)
    flat = split.reshape(-1, draws.shape[2])
    ranks = flat.argsort(axis=0, kind="stable").argsort(axis=0)
    return ndtri((ranks + 5 / 8) / (len(flat) + 1 / 4)).reshape(split.shape)


def _variances(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The variance within a chain, and the estimate of the posterior's."""
    rounds, within = scores.shape[1], scores.var(axis=1, ddof=1).mean(axis=0)
    return within, within * (rounds - 1) / rounds + scores.mean(axis=1).var(axis=0, ddof=1)
