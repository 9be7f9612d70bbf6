"""The response curve h of an outcome that is a number: what the likelihood needs of any, and the usual one.

A curve can make up for any shift or stretch of η, so each is tied down, and only its bend is left to learn.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import ndtr

from ltacore.core.curve import Polyline

REACH = 2.5  # the knots span so many standard deviations of η on each side
_PIECES = 12
# The prior standard deviations of the log-slope's tilt, and of its waves. A tilt alone is an exponential.
_PRIOR = np.array([1.2, 0.7, 0.4, 0.25])


def curve_shapes() -> np.ndarray:
    """Log-slopes, one a column. With standard normal coefficients they are the curve's prior."""
    along = (np.arange(_PIECES) + 0.5) / _PIECES
    shapes = np.cos(np.pi * np.outer(along, 1 + np.arange(len(_PRIOR))))
    shapes[:, 0] = 2 * along - 1
    return shapes * _PRIOR


class Bend(NamedTuple):
    """h at each row's η. Its derivatives in the coefficients are worked out only if they are asked for."""

    values: np.ndarray
    slopes: np.ndarray
    drift: Callable[[], np.ndarray]  # for each row, the change in η that moves h as a step in each coefficient does
    gradient: Callable[[np.ndarray], np.ndarray]  # of Σ by_row × values


class ResponseCurve(Protocol):
    def bend(self, eta: np.ndarray, coefficients: np.ndarray) -> Bend: ...


class CentredPolyline(NamedTuple):
    """Where η is normal across the knots, h(η) has the mean of η, and a mean slope of 1."""

    knots: np.ndarray
    shapes: np.ndarray

    def bend(self, eta: np.ndarray, coefficients: np.ndarray) -> Bend:
        (knots, shapes), (within, beyond) = self, normal_shares(len(self.shapes))
        log_slopes = shapes.dot(coefficients)
        parts = within * np.exp(log_slopes)
        line = Polyline(knots, log_slopes - np.log(parts.sum()))
        by_coefficients = shapes - parts.dot(shapes) / parts.sum()  # the log-slopes' Jacobian
        # Each piece's part in the mean height, which is also its derivative in the log-slope.
        mean_rises = np.exp(line.log_slopes) * beyond * (knots[1] - knots[0])
        values, slopes = line.at(eta)
        return Bend(
            values + ((knots[0] + knots[-1]) / 2 - mean_rises.sum()),
            slopes,
            lambda: np.subtract(line.jacobian(eta), mean_rises, order="C") @ by_coefficients / slopes[:, None],
            lambda by_row: (line.gradient(eta, by_row) - by_row.sum() * mean_rises).dot(by_coefficients),
        )


@cache
def normal_shares(pieces: int) -> tuple[np.ndarray, np.ndarray]:
    """The share of a normal η that falls on each piece, and the share that passes each piece's middle."""
    knots = REACH * np.linspace(-1, 1, pieces + 1)
    return np.diff(ndtr(knots[1:-1]), prepend=0.0, append=1.0), ndtr(-(knots[1:] + knots[:-1]) / 2)
