"""One table of bags set up for fitting. The penalised solver and the sampler both work on this.

On a standardised outcome,  y = offset columns · offsets + (n/n̄)^α · OWA(own + property columns · effects).
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ltacore.bags.ranking import Ranked, Ranker


class Point(NamedTuple):
    """One value of every parameter."""

    own: np.ndarray  # each constituent's own term
    offsets: np.ndarray  # the intercept, then the coefficients of c(n)
    effects: np.ndarray  # the coefficients of the properties
    alpha: float
    increments: np.ndarray

    def towards(self, other: "Point", share: float) -> "Point":
        pairs: Iterable[tuple[Any, Any]] = zip(self, other, strict=True)
        return other if share == 1 else Point(*(here + share * (there - here) for here, there in pairs))


@dataclass(frozen=True)
class Problem:
    ranker: Ranker
    y: np.ndarray
    weights: np.ndarray
    log_ratio: np.ndarray  # ln(n/n̄) of each bag
    offset_columns: np.ndarray  # one row a bag: ones, then the shapes of c(n) if there are size terms
    property_columns: np.ndarray  # one row a constituent
    effect_groups: np.ndarray  # effects with the same number share one prior strength

    @property
    def sized(self) -> bool:
        return self.offset_columns.shape[1] > 1

    def origin(self) -> Point:
        """Equal scores under a plain mean."""
        own, effects = (np.zeros(count) for count in self.property_columns.shape)
        return Point(own, np.zeros(self.offset_columns.shape[1]), effects, 0.0, self.ranker.basis.diagonal)

    def scores(self, own: np.ndarray, effects: np.ndarray) -> np.ndarray:
        return own + self.property_columns @ effects if len(effects) else own

    def evaluate(self, point: Point) -> "Evaluated":
        ranked = self.ranker.rank(self.scores(point.own, point.effects))
        slot_weights = ranked.weights(point.increments)
        gain = np.exp(point.alpha * self.log_ratio)
        values = gain * ranked.values(slot_weights)
        residuals = self.y - self.offset_columns.dot(point.offsets) - values
        return Evaluated(self, point, ranked, slot_weights, gain, values, residuals)


class Evaluated(NamedTuple):
    """A problem at one point."""

    problem: Problem
    point: Point
    ranked: Ranked
    slot_weights: np.ndarray
    gain: np.ndarray  # (n/n̄)^α
    values: np.ndarray  # gain × OWA
    residuals: np.ndarray

    def moved(self, own: np.ndarray) -> "Evaluated":
        """The same with other own terms, at less cost than a new evaluation."""
        problem, point, ranked, weights, gain, values, residuals = self
        ranked = problem.ranker.rank(problem.scores(own, point.effects))
        weights = weights if ranked.rises is self.ranked.rises else ranked.weights(point.increments)
        after = gain * ranked.values(weights)
        return Evaluated(problem, Point(own, *point[1:]), ranked, weights, gain, after, residuals + values - after)

    def by_own(self, row_scale: np.ndarray, dense: bool = False) -> Any:
        """The predictions' Jacobian in `own`, each row scaled."""
        return self.ranked.by_scores(self.slot_weights, self.gain * row_scale, dense)

    def by_rest(self, row_scale: np.ndarray) -> np.ndarray:
        """The same in the other parameters: offsets, effects, alpha and increments, in that order."""
        problem = self.problem
        blocks = [
            problem.offset_columns * row_scale[:, None],
            *([self.by_own(row_scale) @ problem.property_columns] if len(self.point.effects) else []),
            (self.values * problem.log_ratio * row_scale)[:, None],
            self.ranked.by_increments() * (self.gain * row_scale)[:, None],
        ]
        return np.concatenate(blocks, axis=1)
