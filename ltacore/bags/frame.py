"""The way between the user's bags, settings and units, and the standardised problem that the solvers work on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ltacore.bags import properties
from ltacore.bags.container import Bags
from ltacore.bags.fit import BagFit, Draws
from ltacore.bags.problem import Point, Problem
from ltacore.bags.ranking import Ranker
from ltacore.bags.size import Sizes
from ltacore.errors import InputError, listing


@dataclass(frozen=True)
class Settings:
    """`LatentOWA`'s arguments, checked. None stands for "auto"."""

    order: int
    n_knots: int | str
    gamma: float | None
    shrinkage: float | None
    size_terms: bool | None
    bounds: tuple[float, float] | None
    intervals: bool | None
    properties: pd.DataFrame | None


class Frame:
    """The standardised problem, and the way between its points and draws in the user's units."""

    def __init__(self, bags: Bags, y: np.ndarray, weights: np.ndarray, settings: Settings) -> None:
        self.bounds, self.centre = settings.bounds, float(np.average(y, weights=weights))
        self.unit = float(
            np.ptp(self.bounds) if self.bounds else np.sqrt(np.average((y - self.centre) ** 2, weights=weights))
        )
        self.sizes = sizes = Sizes.of(bags, weights)
        self.shapes = (
            sizes.shapes() if sizes.vary and settings.size_terms is not False else np.zeros((len(sizes.knots), 0))
        )
        self.names = bags.names.tolist()
        self.notes: list[str] = []
        self.properties: list[properties.Property] = []
        self.columns, groups = np.empty((len(self.names), 0)), np.empty(0, int)
        if settings.properties is not None:
            self.columns, groups = self._take_properties(settings.properties, bags.names.astype(str))
        # With properties the box is not on the own terms alone, so there the scores are clipped afterwards.
        self.box = None
        if self.bounds and not self.properties:
            self.box = ((self.bounds[0] - self.centre) / self.unit, (self.bounds[1] - self.centre) / self.unit)
        n = bags.sizes()
        self.problem = Problem(
            ranker=Ranker(bags, sizes.basis(settings.order, settings.n_knots)),
            y=(y - self.centre) / self.unit,
            weights=weights,
            log_ratio=sizes.log_ratio(n),
            offset_columns=np.column_stack([np.ones(len(y)), *(sizes.shift(shape, n) for shape in self.shapes.T)]),
            property_columns=self.columns[: len(bags.names)],
            effect_groups=groups,
        )

    def _take_properties(self, table: pd.DataFrame, seen: pd.Index) -> tuple[np.ndarray, np.ndarray]:
        """Names that are in the table but in no bag join the model's, so that they get a score."""
        if not seen.isin(table.index).any():
            raise InputError(
                f"The properties table is not indexed by any of the bags' names, such as {listing(seen, 3)}."
            )
        if len(missing := seen[~seen.isin(table.index)]):
            self.notes.append(f"Not in the properties table, so given average properties: {listing(missing)}.")
        self.properties = properties.describe(table.reindex(seen))
        if unused := [name for name in table.columns if name not in {each.name for each in self.properties}]:
            self.notes.append(
                f"Left out of the properties, as constant or different for each member: {listing(unused)}."
            )
        others = table.index.difference(seen)
        self.names += others.tolist()
        return properties.design(self.properties, table.reindex(seen.append(others)))

    def to_draws(self, points: list[Point], rng: np.random.Generator | None = None) -> Draws:
        """Members who are in no bag get the mean own term. With `rng` they scatter about it from draw to draw."""
        own, offsets, effects, alpha, increments = map(np.array, zip(*points, strict=True))
        pivot, mean, spread = self.centre + self.unit * offsets[:, 0], own.mean(axis=1), own.std(axis=1)
        guesses = np.zeros((len(points), len(self.names) - own.shape[1]))
        if rng is not None:
            rng.standard_normal(out=guesses)
            guesses -= guesses.mean(axis=0)
        own = np.hstack([own, mean[:, None] + spread[:, None] * guesses])
        scores = pivot[:, None] + self.unit * (own + effects @ self.columns.T)
        return Draws(
            increments=increments / increments.sum(axis=1, keepdims=True),
            scores=np.clip(scores, *self.bounds) if self.bounds else scores,
            typical=pivot + self.unit * mean,
            spread=self.unit * spread,
            pivot=pivot,
            alpha=alpha,
            shift=self.unit * offsets[:, 1:] @ self.shapes.T,
            effects=self.unit * effects,
        )

    def to_point(self, previous: BagFit) -> Point | None:
        """An earlier fit as a start, carried over to the present basis. None if it was to other constituents."""
        if previous.names != self.names or previous.estimate.effects.shape[1] != self.columns.shape[1]:
            return None
        draws, origin, basis = previous.estimate, self.problem.origin(), self.problem.ranker.basis
        effects = draws.effects.mean(axis=0) / self.unit
        own = ((draws.scores.mean(axis=0) - self.centre) / self.unit - self.columns @ effects)[: len(origin.own)]
        rises = np.diff(previous.basis.curve(draws.increments.mean(axis=0), np.r_[0, basis.diagonal.cumsum()]))
        alpha = float(draws.alpha.mean()) if self.problem.sized else 0.0
        return Point(own, origin.offsets, effects, alpha, np.maximum(rises, 0.0))
