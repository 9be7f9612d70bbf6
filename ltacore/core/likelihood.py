"""What the solvers need of a likelihood: how each row's outcome depends on its linear predictor η."""

from typing import NamedTuple, Protocol

import numpy as np

from ltacore.core.flat import Outcomes, Places
from ltacore.core.terms import Values


class Loss(NamedTuple):
    """Minus the weighted log-likelihood, and its gradient."""

    total: float
    by_eta: np.ndarray
    by_block: Values  # in the likelihood's own blocks


class Working(NamedTuple):
    """The loss's curvature, as for iteratively reweighted least squares:

    Σ_rows weight × (dη + Σ_blocks columns · d block)²  +  Σ_blocks d blockᵀ extra d block
    """

    weights: np.ndarray
    columns: Values
    extra: Values


class Likelihood(Protocol):
    """The training rows' outcomes and weights, with their distribution."""

    @property
    def weights(self) -> np.ndarray: ...

    @property
    def parameters(self) -> list[str]:
        """The blocks that it learns besides η."""

    def loss(self, eta: np.ndarray, values: Values) -> Loss: ...

    def working(self, eta: np.ndarray, values: Values) -> Working: ...

    def residuals(self, eta: np.ndarray, values: Values) -> np.ndarray:
        """Signed, and with a variance of about 1."""

    def dispersion(self, values: Values) -> float:
        """The noise variance, by which a penalty beside the sum of squares differs from a prior's precision."""

    def rescaled(self, eta: np.ndarray, values: Values, freedom: float) -> Values:
        """The values with the noise's scale estimated, where a fit has used so many degrees of freedom."""

    def without_tails(self) -> "Likelihood":
        """The same with normal noise, if it has heavy tails."""

    def flattened(self, places: Places) -> Outcomes:
        """As the compiled sampler reads it."""
