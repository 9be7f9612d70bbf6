"""The response curve h of an outcome that is a number.

A curve can make up for any shift or stretch of η. So it is tied to the straight line that it replaces: where η is
normal across the knots, h(η) has the mean of η, and a mean slope of 1. Only its bend is left to learn.
"""

from functools import cache
from typing import NamedTuple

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


class ResponseCurve(NamedTuple):
    line: Polyline
    offset: float
    by_coefficients: np.ndarray  # the log-slopes' Jacobian
    mean_rises: np.ndarray  # each piece's part in the mean height, which is also its derivative in the log-slope

    @classmethod
    def of(cls, knots: np.ndarray, shapes: np.ndarray, coefficients: np.ndarray) -> "ResponseCurve":
        within, beyond = normal_shares(len(shapes))
        log_slopes = shapes.dot(coefficients)
        parts = within * np.exp(log_slopes)
        log_slopes -= np.log(parts.sum())
        mean_rises = np.exp(log_slopes) * beyond * (knots[1] - knots[0])
        offset = (knots[0] + knots[-1]) / 2 - mean_rises.sum()
        return cls(Polyline(knots, log_slopes), offset, shapes - parts.dot(shapes) / parts.sum(), mean_rises)

    def __call__(self, eta: np.ndarray) -> np.ndarray:
        return self.line(eta) + self.offset

    def slope(self, eta: np.ndarray) -> np.ndarray:
        return self.line.slope(eta)

    def jacobian(self, eta: np.ndarray) -> np.ndarray:
        """In the coefficients."""
        return (self.line.jacobian(eta) - self.mean_rises) @ self.by_coefficients

    def gradient(self, eta: np.ndarray, by_row: np.ndarray) -> np.ndarray:
        return (self.line.gradient(eta, by_row) - by_row.sum() * self.mean_rises).dot(self.by_coefficients)


@cache
def normal_shares(pieces: int) -> tuple[np.ndarray, np.ndarray]:
    """The share of a normal η that falls on each piece, and the share that passes each piece's middle."""
    knots = REACH * np.linspace(-1, 1, pieces + 1)
    return np.diff(ndtr(knots[1:-1]), prepend=0.0, append=1.0), ndtr(-(knots[1:] + knots[:-1]) / 2)
