"""Covariates as a part of a model: their blocks and terms for fitting, and their fitted effects."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ltacore.core import covariates
from ltacore.core.covariates import Covariate
from ltacore.core.design_matrix import DesignMatrix
from ltacore.core.posterior import Posterior
from ltacore.core.priors import RandomEffects
from ltacore.core.problem import Block
from ltacore.core.terms import Linear, Values


@dataclass(frozen=True)
class Effects:
    """Columns that share a prior strength form a block of their own, called `name` and a number."""

    name: str
    covariates: list[Covariate]
    columns: Any  # an array, or a `DesignMatrix`

    @property
    def _parts(self) -> dict[str, np.ndarray]:
        groups = covariates.prior_groups(self.covariates)
        return {f"{self.name} {group}": np.flatnonzero(groups == group) for group in np.unique(groups)}

    def blocks(self, scale: float, present: bool = False) -> list[Block]:
        return [Block(name, RandomEffects(scale, present=present)) for name in self._parts]

    def terms(self, rows: slice = slice(None)) -> list[Linear]:
        return [Linear(name, self.columns[rows, own]) for name, own in self._parts.items()]

    def split(self, coefficients: np.ndarray | None = None) -> Values:
        """The blocks' values, from the coefficients of all columns or else 0."""
        coefficients = np.zeros(self.columns.shape[1]) if coefficients is None else coefficients
        return {name: coefficients[own] for name, own in self._parts.items()}

    def joined(self, posterior: Posterior) -> np.ndarray:
        """The coefficients of all columns: one row a draw."""
        coefficients = np.empty((len(posterior), self.columns.shape[1]))
        for name, own in self._parts.items():
            coefficients[:, own] = posterior[name]
        return coefficients

    def spreads(self, coefficients: np.ndarray) -> np.ndarray:
        """How far each covariate's effect may be from the average where its value is unknown: one row a draw."""
        found, count = [], len(self.columns)
        for each, own in zip(self.covariates, covariates.spans(self.covariates), strict=True):
            products = DesignMatrix(count, [self.columns[:, own]]).gram(np.full(count, 1 / count))
            variance = np.einsum("di,di->d", coefficients[:, own] @ products, coefficients[:, own])
            # A new level strays further from the mean of k levels than they themselves do.
            levels = len(each.categories)
            found.append(np.sqrt(np.abs(variance) * ((levels + 1) / max(levels - 1, 1))))
        return np.transpose(found)
