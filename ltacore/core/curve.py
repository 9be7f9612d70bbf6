"""A rising polyline, written in the logarithms of its slopes, so that any parameters keep it rising."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Polyline:
    """It is 0 at the first knot, has the slope exp(log_slopes[k]) from knot k on, and its outer pieces go on."""

    knots: np.ndarray
    log_slopes: np.ndarray

    @property
    def heights(self) -> np.ndarray:
        """Its values at the knots."""
        heights = np.zeros(len(self.knots))
        np.cumsum(np.exp(self.log_slopes) * (self.knots[1:] - self.knots[:-1]), out=heights[1:])
        return heights

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return self.at(x)[0]

    def at(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Its values and its slopes."""
        piece = self._piece(x)
        slopes = np.exp(self.log_slopes)[piece]
        return self.heights[piece] + (x - self.knots[piece]) * slopes, slopes

    def inverse(self, y: np.ndarray) -> np.ndarray:
        return self.knots[0] + Polyline(self.heights, -self.log_slopes)(y)

    def jacobian(self, x: np.ndarray) -> np.ndarray:
        """The derivatives in the log-slopes: one row for each x."""
        shortest, longest = np.zeros(len(self.log_slopes)), np.diff(self.knots)
        shortest[0], longest[-1] = -np.inf, np.inf
        runs = (x - self.knots[:-1, None]).clip(shortest[:, None], longest[:, None])  # transposed, for speed
        return runs.T * np.exp(self.log_slopes)

    def gradient(self, x: np.ndarray, by_row: np.ndarray) -> np.ndarray:
        """`by_row @ jacobian(x)`, without forming the Jacobian."""
        piece, pieces = self._piece(x), len(self.log_slopes)
        totals = np.bincount(piece, by_row, pieces)
        within = np.bincount(piece, by_row * (x - self.knots[piece]), pieces)
        beyond = totals.sum() - totals.cumsum()
        return (within + beyond * (self.knots[1:] - self.knots[:-1])) * np.exp(self.log_slopes)

    def _piece(self, x: np.ndarray) -> np.ndarray:
        return self.knots[1:-1].searchsorted(x)
