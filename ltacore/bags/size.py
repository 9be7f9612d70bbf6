"""The size terms of y = c(n) + (n/n̄)^α · OWA, which span the mean (α = 0) to the sum (α = 1)."""

import math
from dataclasses import dataclass

import numpy as np

from ltacore import checks, limits
from ltacore.bags.container import Bags
from ltacore.core.splines import Basis

_MOST_KNOTS = 12
_MOST_AUTO_INTERVALS = 40


@dataclass(frozen=True)
class Sizes:
    """The training bags' sizes. c(n) runs straight between `knots`; both terms stay level beyond the ends."""

    whole: bool
    typical: float
    knots: np.ndarray
    effective: bool = False  # whether a bag of shares has the size 1/Σ share², and not its number of members

    @classmethod
    def of(cls, bags: Bags, weights: np.ndarray, by_heads: bool = False) -> "Sizes":
        """`by_heads` counts the members of a bag of shares, as for the players of a side."""
        effective = not (bags.whole or by_heads)
        sizes = bags.effective_sizes if effective else bags.sizes()
        knots = np.unique(sizes)
        if len(knots) > _MOST_KNOTS:
            knots = np.unique(np.quantile(knots, np.linspace(0, 1, _MOST_KNOTS) ** 1.5, method="nearest"))
        typical = float(np.clip(np.average(sizes, weights=weights), knots[0], knots[-1]))
        return cls(bags.whole, typical, knots, effective)

    def measure(self, bags: Bags) -> np.ndarray:
        """The size n of each bag, by the rule of the training bags."""
        return bags.effective_sizes if self.effective else bags.sizes(self.whole)

    @property
    def total(self) -> float:
        """What the amounts of a made-up mixture add up to: 1 for shares, and the typical size for counts."""
        return float(round(self.typical)) if self.whole else 1.0

    @property
    def span(self) -> tuple[int, int]:
        """The whole numbers that enclose the sizes."""
        return math.floor(self.knots[0]), math.ceil(self.knots[-1])

    @property
    def vary(self) -> bool:
        return len(self.knots) > 1

    @property
    def usual(self) -> int:
        """The size at which the operator is summed up."""
        return int(np.clip(round(self.typical), 2, limits.BAG_MEMBERS))

    def log_ratio(self, sizes: np.ndarray) -> np.ndarray:
        """ln(n/n̄)."""
        return np.log(np.clip(sizes, self.knots[0], self.knots[-1]) / self.typical)

    def columns(self, sizes: np.ndarray) -> np.ndarray:
        """What takes the values of c at the knots to c(n): one row for each size."""
        return np.column_stack([np.interp(sizes, self.knots, knot) for knot in np.eye(len(self.knots))])

    def basis(self, order: int, n_knots: int | str, shared: bool = False) -> Basis:
        """The BUM function's basis. "auto" puts a knot on each grid point j/n, or as densely where sizes vary
        or members have `shared` their bags unequally.
        """
        if n_knots == "auto":
            largest = self.span[1]
            intervals = largest if self.whole and not (self.vary or shared) else max(largest, min(2 * largest, 20))
            n_knots = min(intervals, _MOST_AUTO_INTERVALS) + 1
        degree = checks.whole_number(order, "order", 1, 20) - 1
        return Basis.even(degree, checks.whole_number(n_knots, "n_knots", 2, 500))

    def shapes(self) -> np.ndarray:
        """Shapes of c at the knots, one a column, each 0 at n̄.

        With standard normal coefficients they give a prior that favours a line, a logarithm and gentle bends.
        """
        along = np.log(self.knots / self.knots[0]) / np.log(self.knots[-1] / self.knots[0])
        straight = (self.knots - self.knots[0]) / np.ptp(self.knots)
        bends = np.exp(-0.5 * (np.subtract.outer(along, along) / 0.3) ** 2)
        covariance = np.outer(straight, straight) + np.outer(along, along) + 0.1 * bends + 0.001 * np.eye(len(along))
        shapes = np.linalg.cholesky(covariance)
        return shapes - self.columns(np.array([self.typical])) @ shapes
