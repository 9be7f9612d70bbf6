"""A problem, linearised where it stands, as one weighted least-squares programme.

Its *Gram matrix* G holds the products of a column for each unknown and, last, of the target. So at the unknowns u the
sum of squares is [u, −1]ᵀ G [u, −1]. The terms' blocks are unknown outright, so that the Gram matrix of linear terms
holds wherever the fit goes. The likelihood's own blocks are unknown as steps from where they stand.

A term may give its Jacobian as a `DesignMatrix`, which is then never formed whole. The groups' random effects are no
unknowns: they follow the others linearly, and are eliminated.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ltacore.core import quadratic
from ltacore.core.design_matrix import DesignMatrix
from ltacore.core.problem import Evaluated, Problem, slices
from ltacore.core.terms import Jacobian, Values

_LONGEST_STEP = 1e4  # a row that is wrong against all odds would otherwise get an infinite target
_FEW_CELLS = 40_000  # up to so many, the columns are quicker as one plain array
_MOST_SUMS = 2000  # more units are merged, which keeps the sums independent
_MOST_LEVERAGE = 0.9  # under constraints a fit follows a lone row less closely than leverages assume


class Groups(NamedTuple):
    block: str
    codes: np.ndarray
    size: int
    ridge: float  # on each group's effect, beside the sum of squares


@dataclass(frozen=True)
class Programme:
    problem: Problem
    at: Evaluated
    places: dict[str, slice]  # of each block among the unknowns
    here: np.ndarray  # the unknowns where the problem stands
    # The Jacobian and, last, how far each row's η would have to move. That includes its group's effect.
    columns: DesignMatrix
    weights: np.ndarray
    extra: np.ndarray  # the part of the Gram matrix that is no sum over the rows
    groups: Groups | None

    @classmethod
    def of(cls, problem: Problem, at: Evaluated, group_ridge: float = 1.0) -> "Programme":
        """The unknowns are in the order of the blocks. A block that is `by_level` holds the groups' effects."""
        values, likelihood = at.values, problem.likelihood
        working, dispersion = likelihood.working(at.local.value, values), likelihood.dispersion(values)
        jacobian: Jacobian = at.local.jacobian() | working.columns
        groups = None
        curvature = np.maximum(working.weights, np.abs(at.loss.by_eta) / _LONGEST_STEP) + 1e-300
        moves = -at.loss.by_eta / curvature
        for name in (block.name for block in problem.blocks if block.by_level):
            groups = Groups(name, jacobian[name].indices, len(values[name]), group_ridge)
            moves += values[name][groups.codes]
        names = [block.name for block in problem.blocks if not block.by_level and len(values[block.name])]
        places = slices({name: len(values[name]) for name in names})
        here = np.concatenate([values[name] * (name not in likelihood.parameters) for name in names])
        extra = np.zeros((len(here) + 1,) * 2)
        for name in working.extra.keys() & places.keys():
            own = places[name]
            extra[own, own] = working.extra[name]
            extra[own, -1] = extra[-1, own] = at.loss.by_eta @ jacobian[name] - at.loss.by_block[name]
        columns = DesignMatrix(len(moves), [*(jacobian[name] for name in names), moves[:, None]])
        if len(moves) * len(here) <= _FEW_CELLS:
            columns = DesignMatrix(len(moves), [columns.toarray()])
        return cls(problem, at, places, here, columns, curvature * dispersion, extra * dispersion, groups)

    @cached_property
    def gram(self) -> np.ndarray:
        return _eliminated(self._products, *self.group_sums, self.groups.ridge) if self.groups else self._products

    @cached_property
    def group_sums(self) -> tuple[np.ndarray, np.ndarray]:
        """For each group, its weighted sum of every column, and its total weight."""
        assert self.groups
        _, codes, count, _ = self.groups
        sums = self.columns.sums(self.weights, codes, count)
        sums[:, -1] += sums[:, :-1] @ self.here
        return sums, np.bincount(codes, self.weights, count)

    def with_group_ridge(self, ridge: float) -> "Programme":
        """It takes no new pass over the rows."""
        assert self.groups
        changed = replace(self, groups=self.groups._replace(ridge=ridge))
        vars(changed).update(_products=self._products, group_sums=self.group_sums)
        return changed

    def take(self, rows: np.ndarray) -> "Programme":
        """The part that these rows have in it."""
        groups = self.groups and self.groups._replace(codes=self.groups.codes[rows])
        columns, weights = self.columns[rows, :], self.weights[rows]
        return replace(self, columns=columns, weights=weights, extra=0 * self.extra, groups=groups)

    def without(self, part: "Programme") -> np.ndarray:
        """The Gram matrix of the other rows."""
        # The ridge outweighs the subtraction's rounding error.
        products = self._products - part._products + 1e-11 * np.diag(self._products.diagonal())
        if not self.groups:
            return products
        (sums, totals), (own_sums, own_totals) = self.group_sums, part.group_sums
        return _eliminated(products, sums - own_sums, totals - own_totals, self.groups.ridge)

    def group_effects(self, unknowns: np.ndarray) -> np.ndarray:
        assert self.groups
        sums, totals = self.group_sums
        return sums @ np.append(-unknowns, 1.0) / (totals + self.groups.ridge)

    def values(self, unknowns: np.ndarray) -> Values:
        """The blocks that these unknowns stand for."""
        values, steps = dict(self.at.values), self.problem.likelihood.parameters
        for name, own in self.places.items():
            values[name] = values[name] + unknowns[own] if name in steps else unknowns[own]
        return values | {self.groups.block: self.group_effects(unknowns)} if self.groups else values

    def residuals(self, unknowns: np.ndarray) -> np.ndarray:
        """What these unknowns leave of each row's target, once its group has had its share."""
        left = self.columns.dot(np.append(self.here - unknowns, 1.0))
        return left - self.group_effects(unknowns)[self.groups.codes] if self.groups else left

    def leverages(self, penalised: np.ndarray) -> np.ndarray:
        """How far each row's fit follows its own target, under a Gram matrix with its penalties."""
        curvature = penalised[:-1, :-1] + 1e-8 * penalised.diagonal()[:-1].max() * np.eye(len(self.here))
        forms = self.columns.quadratic_forms(np.pad(quadratic.inverse(curvature), (0, 1)))
        return np.minimum(self.weights * forms, _MOST_LEVERAGE)

    def scatter(self, residuals: np.ndarray, units: np.ndarray | None = None) -> np.ndarray:
        """The covariance of the columns' products with the residuals, which is the filling of the sandwich.

        It holds for uneven noise. `units` numbers the sets of rows that are independent, if single rows are not.
        """
        if units is None:
            return self.columns.gram((self.weights * residuals) ** 2)[:-1, :-1]
        count = min(int(units.max()) + 1, _MOST_SUMS)
        sums = self.columns.sums(self.weights * residuals, units % count, count)[:, :-1]
        return sums.T @ sums

    @cached_property
    def _products(self) -> np.ndarray:
        return retargeted(self.columns.gram(self.weights) + self.extra, self.here)


def retargeted(gram: np.ndarray, shift: np.ndarray, factor: float = 1.0) -> np.ndarray:
    """The Gram matrix whose target is `factor` times the old one, plus the columns times `shift`."""
    mix, gram = np.append(shift, factor), gram.copy()
    gram[-1] = mix @ gram
    gram[:, -1] = gram @ mix
    return gram


def with_penalties(
    gram: np.ndarray, places: Mapping[str, slice], ridges: Mapping[str, Any], centres: Mapping[str, Any]
) -> np.ndarray:
    """The Gram matrix with (u − centre)ᵀ ridge (u − centre) added for each block. A ridge is a number or a matrix."""
    gram = gram.copy()
    for name in ridges.keys() & places.keys():
        own, size = places[name], places[name].stop - places[name].start
        ridge = ridges[name] if np.ndim(ridges[name]) == 2 else ridges[name] * np.eye(size)
        gram[own, own] += ridge
        if name in centres:
            gram[own, -1] = gram[-1, own] = gram[own, -1] + ridge @ (centres[name] * np.ones(size))
    return gram


def _eliminated(products: np.ndarray, sums: np.ndarray, totals: np.ndarray, ridge: float) -> np.ndarray:
    scaled = sums / np.sqrt(totals + ridge)[:, None]
    return products - scaled.T @ scaled
