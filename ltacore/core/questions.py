"""What further answers could teach, and which of those given stand alone. All of it is read off draws of the worth.

A *worth* is a row's score in log-odds: its difference from another row's gives the chance that it is preferred.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from scipy.special import expit, ndtr

from ltacore.core.answers import Answers

CANDIDATES = 400  # rows, among whose 80,000 pairs the best question is about as good as among all


def best_pairs(worths: np.ndarray, is_open: np.ndarray) -> Iterator[tuple[int, int, np.ndarray]]:
    """The pairs that teach most, one after another, each with the worths' covariance once it is answered.

    `worths` has one row a draw. A pair teaches as much as its difference is in doubt, times the variance of its answer.
    """
    first, second = np.nonzero(np.triu(is_open, 1))
    centre, covariance = worths.mean(axis=0), np.atleast_2d(np.cov(worths, rowvar=False))
    chances = expit(centre[first] - centre[second])
    information, asked = chances * (1 - chances), np.zeros(len(first), bool)
    for _ in first:
        variances = _variances(covariance, first, second)
        best = np.argmax(np.where(asked, -np.inf, variances * information))
        along, asked[best] = covariance[first[best]] - covariance[second[best]], True
        covariance = covariance - np.outer(along, along) / (variances[best] + 1 / (information[best] + 1e-300))
        yield int(first[best]), int(second[best]), covariance


def expected_change(worths: np.ndarray, is_open: np.ndarray, answers: int) -> float:
    """The share of all pairs of rows whose order so many more answers are expected to turn."""
    before = np.atleast_2d(np.cov(worths, rowvar=False))
    *_, after = before, *(covariance for _, _, covariance in islice(best_pairs(worths, is_open), answers))
    first, second = np.triu_indices(worths.shape[1], 1)
    centre, moves = worths.mean(axis=0), np.sqrt(_variances(before - after, first, second).clip(0))
    return float(np.mean((moves > 1e-9) * ndtr(-np.abs(centre[first] - centre[second]) / (moves + 1e-12))))


def chances_by_the_others(worths: np.ndarray, answers: Answers) -> np.ndarray:
    """For each pair, the chance that the other answers give it. For a tie, that is the chance of the rarer result.

    Each pair's part is taken out of the normal approximation, which needs no refit.
    """
    centre, covariance = worths.mean(axis=0), np.atleast_2d(np.cov(worths, rowvar=False))
    leads, variances = (
        centre[answers.better] - centre[answers.other],
        _variances(covariance, answers.better, answers.other),
    )
    fitted = expit(leads)
    variances = variances / np.maximum(1 - variances * answers.weights * fitted * (1 - fitted), 0.1)
    leads = leads - variances * answers.weights * (1 - answers.tied / 2 - fitted)
    return expit(np.where(answers.tied, -np.abs(leads), leads) / np.sqrt(1 + np.pi * variances / 8))


def _variances(covariance: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Of the differences."""
    own = covariance.diagonal()
    return own[first] + own[second] - 2 * covariance[first, second]
