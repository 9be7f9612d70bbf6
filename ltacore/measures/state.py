"""All that a fitted model keeps. Intervals and warnings are worked out from it when they are first asked for."""

from dataclasses import dataclass, field

import numpy as np

from ltacore.core.covariates import Covariate
from ltacore.core.outcomes import Outcome
from ltacore.measures.mean import Mean
from ltacore.measures.noise import Noise
from ltacore.measures.selection import Evidence
from ltacore.measures.settings import Settings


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


@dataclass(frozen=True)
class State:
    mean: Mean
    settings: Settings
    outcome: Outcome
    # The Gram matrix at the fit, with the directions applied and without penalties.
    gram: np.ndarray
    # The effective number of rows.
    count: float
    # The noise variance on the pooling scale.
    variance: float
    noise: Noise
    # The standard deviation over the training rows of each measure's effect, and then of each context column's.
    spreads: np.ndarray
    # The lowest and the highest prediction for those rows, on the pooling scale.
    reach: np.ndarray
    # The measures whose direction the data chose, so that draws may turn them. Files of version 1 have None here:
    # their draws keep every measure, as it is.
    turnable: list[bool] | None
    # With groups, the covariance of the Gram matrix's products with the residuals, from the sums over each group.
    scatter: np.ndarray | None
    record: Record
    by_name: bool
    converged: bool

    def __post_init__(self) -> None:
        mean, layout = self.mean, self.mean.layout
        size = layout.size + mean.generator.n_learned + 2
        fits = mean.coefficients.shape == (layout.size,) and self.gram.shape == (size, size)
        fits = fits and len(self.spreads) == len(layout.measures) + len(layout.covariates)
        if not fits or len(mean.falling) != len(mean.measures) or not mean.spans.sum() > 0:
            raise ValueError("the curves do not match their measures")

    @property
    def context(self) -> list[Covariate]:
        return self.mean.layout.covariates

    def evidence(self) -> Evidence:
        known = self.variance if self.mean.generator.kind == "logit" else None
        return Evidence.of(self.gram, self.mean.layout, self.settings, self.count, known)
