"""All that a fitted model keeps. Intervals and warnings are worked out from it when they are first asked for."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.special import ndtr, stdtrit

from ltacore.core.answers import Judged
from ltacore.core.columns import Name
from ltacore.core.covariates import Covariate
from ltacore.core.outcomes import Outcome
from ltacore.measures.mean import Mean
from ltacore.measures.noise import NoiseLevels
from ltacore.measures.selection import Evidence
from ltacore.measures.settings import MeasureSettings


@dataclass(frozen=True)
class WildCells:
    """The wild cells of one measure, or of the target if `measure` is −1. Only the first few are remembered."""

    measure: int
    count: int
    positions: list[int]
    values: list[float]


@dataclass(frozen=True)
class Record:
    """What the training rows were like, for warnings and diagnostics."""

    rows: int
    groups: int = 0
    # The share of the noise that the rows of a group, or else repeats, have in common.
    shared: float = 0.0
    # Rows that repeat an earlier one in every cell.
    duplicates: int = 0
    wild: list[WildCells] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class State:
    mean: Mean
    settings: MeasureSettings
    outcome: Outcome
    # The Gram matrix at the fit, with the directions applied and without penalties.
    gram: np.ndarray
    # The effective number of rows.
    count: float
    # The noise variance on the pooling scale.
    variance: float
    noise: NoiseLevels
    # The standard deviation over the training rows of each measure's effect, and then of each context column's.
    spreads: np.ndarray
    # The lowest and the highest prediction for those rows, on the pooling scale.
    reach: np.ndarray
    # The measures whose direction the data chose, so that draws may turn them. Files of version 1 have None here:
    # their draws keep every measure, as it is.
    turnable: list[bool] | None
    # The covariance of the Gram matrix's products with the residuals, as the groups or else the rows show it. Without
    # one, the rows are taken as independent and their noise as equal.
    scatter: np.ndarray | None
    record: Record
    by_name: bool
    converged: bool
    # After a fit to preferences. The Gram matrix is then that of the answers.
    judged: Judged | None = None

    def __post_init__(self) -> None:
        mean, layout = self.mean, self.mean.layout
        size = layout.size + mean.generator.n_learned + 2
        fits = mean.coefficients.shape == (layout.size,) and self.gram.shape == (size, size)
        fits = fits and len(self.spreads) == len(layout.measures) + len(layout.covariates)
        if not fits or len(mean.falling) != len(mean.measures) or not mean.spans.sum() > 0:
            raise ValueError("the curves do not match their measures")

    @property
    def names(self) -> list[Name]:
        return [measure.name for measure in self.mean.measures]

    @property
    def context(self) -> list[Covariate]:
        return self.mean.layout.covariates

    @property
    def clusters(self) -> float:
        """The number of independent parts that the scatter was taken over."""
        return self.record.groups or self.count

    def variances_along(self, directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For columns of coefficients, the variance of their products with the residuals: as found, and as assumed."""
        padded, size = np.zeros((len(self.gram) - 1, directions.shape[1])), len(directions)
        padded[-size:], padded[0] = directions, -self.gram[0, -size - 1 : -1] @ directions / self.gram[0, 0]
        assumed = max(self.variance, 1e-10) * np.einsum("ij,ij->j", padded, self.gram[:-1, :-1] @ padded)
        if self.scatter is None:
            return assumed, assumed
        # Few groups tell their scatter only roughly, as in Student's t.
        few = (stdtrit(max(self.clusters - 1, 1), ndtr(2.0)) / 2.0) ** 2
        return few * np.einsum("ij,ij->j", padded, self.scatter @ padded), assumed

    @cached_property
    def evidence(self) -> Evidence:
        known = self.variance if self.mean.generator.fixes_noise else None
        return Evidence.of(self.gram, self.mean.layout, self.settings, self.count, known)
