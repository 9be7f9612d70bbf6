"""The estimator of hidden scores and their operator."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ltacore import checks
from ltacore.bags import learning, properties
from ltacore.bags.frame import Settings
from ltacore.bags.model import interval_frame
from ltacore.bags.scored import ScoredModel, training_bags
from ltacore.errors import InputError


class LatentOWA(ScoredModel):
    """Learns each member's hidden score, and the OWA operator that combines them, from the outcomes of bags.

    A bag of size n is worth c(n) + (n/n̄)^α · Σ λ_j s_(j), with the scores centred and sorted ascending, and
    λ_j = q(j/n) − q((j−1)/n) for a rising spline q. With both penalties on "auto" the fit averages over the
    posterior. Giving either one as a number makes it the quick penalised fit.

    >>> bags = [["ann", "bo"], ["bo", "cy"], ["ann", "cy"], ["ann"], ["bo"], ["cy"]] * 3
    >>> model = LatentOWA().fit(bags, [1, 2, 1, 1, 2, 3] * 3)
    >>> model.scores_.round(1).tolist(), round(model.orness(2), 1)
    ([1.0, 2.0, 3.0], 0.0)

    Parameters
    ----------
    order
        The spline's degree plus 1: 1 is a staircase, 2 piecewise linear, 3 quadratic.
    n_knots
        The number of equidistant knots, both ends counted. "auto" follows the bag sizes.
    gamma
        γ in γ‖increments‖², which pulls the operator towards the mean. It stands beside the mean squared error of
        the outcome in standard deviations, or in units of the range where `bounds` are given.
    shrinkage
        The ridge that pulls the scores towards the typical score. It stands beside the sum of squared errors.
    size_terms
        Whether to fit c(n) and α. With "auto" they stay only if the data ask for them.
    bounds
        The ends of the outcome's scale, such as (0, 1). Scores are kept within them.
    intervals
        "auto" gives them with the automatic fit. True also gives them for a penalised fit, by refitting it.
    properties
        A table indexed by name. A score is then a function of the properties plus a shrunken term of its own.
    warm_start
        Whether a penalised fit starts from the previous one, if the names are the same.
    random_state
        Seeds the draws.
    """

    def __init__(
        self,
        *,
        order: int = 2,
        n_knots: int | str = "auto",
        gamma: float | str = "auto",
        shrinkage: float | str = "auto",
        size_terms: bool | str = "auto",
        bounds: tuple[float, float] | None = None,
        intervals: bool | str = "auto",
        properties: pd.DataFrame | None = None,
        warm_start: bool = False,
        random_state: int | None = 0,
    ) -> None:
        self.order = order
        self.n_knots = n_knots
        self.gamma = gamma
        self.shrinkage = shrinkage
        self.size_terms = size_terms
        self.bounds = bounds
        self.intervals = intervals
        self.properties = properties
        self.warm_start = warm_start
        self.random_state = random_state

    @classmethod
    def paper(cls, order: int = 2, n_knots: int = 21, gamma: float = 1e-5) -> "LatentOWA":
        """The objective of Melnikov and Hüllermeier: scores in [0, 1], no shrinkage and no size terms."""
        return cls(order=order, n_knots=n_knots, gamma=gamma, shrinkage=0.0, size_terms=False, bounds=(0.0, 1.0))

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> "LatentOWA":
        bags, outcomes, weights = training_bags(X, y, sample_weight)
        settings = Settings(
            order=self.order,
            n_knots=self.n_knots,
            gamma=checks.strength(self.gamma, "gamma"),
            shrinkage=checks.strength(self.shrinkage, "shrinkage"),
            size_terms=checks.switch(self.size_terms, "size_terms"),
            bounds=self._checked_bounds(outcomes),
            intervals=checks.switch(self.intervals, "intervals"),
            properties=None if self.properties is None else properties.checked(self.properties),
        )
        previous = getattr(self, "_state", None) if self.warm_start else None
        self._state = learning.learn(
            bags, outcomes, weights, settings, previous, np.random.default_rng(self.random_state)
        )
        return self

    @property
    def alpha_(self) -> float:
        """α: 0 where members are averaged, 1 where they add up."""
        return float(self._fitted.estimate.alpha.mean())

    def size_effect(self, level: float = 0.9) -> pd.DataFrame:
        """By bag size: the `outcome` of a bag of typical members, and the `gain` (n/n̄)^α on members' differences.

        With intervals, each also has a `_low` and a `_high` column.
        """
        fit = self._fitted
        sizes = np.unique(np.r_[fit.sizes.knots, np.linspace(*self.size_range_, 40).round()])
        table = pd.DataFrame({"size": sizes.astype(int)})
        for draws in filter(None, (fit.estimate, fit.draws)):
            gain = np.exp(np.outer(draws.alpha, fit.sizes.log_ratio(sizes)))
            shift = np.array([fit.sizes.shift(row, sizes) for row in draws.shift])
            outcome = draws.pivot[:, None] + shift + gain * (draws.typical - draws.pivot)[:, None]
            for name, drawn in (("outcome", outcome), ("gain", gain)):
                if name in table:
                    table = table.join(interval_frame(drawn, level).add_prefix(f"{name}_"))
                else:
                    table[name] = drawn.mean(axis=0)
        return table

    def _checked_bounds(self, outcomes: np.ndarray) -> tuple[float, float] | None:
        if self.bounds is None:
            return None
        low, high = checks.numbers(self.bounds, 2, "bound")
        if outcomes.min() < low or outcomes.max() > high:
            raise InputError(
                f"The outcomes run from {outcomes.min():g} to {outcomes.max():g}, outside the bounds "
                f"[{low:g}, {high:g}]. Use LatentOWA(), which takes any scale, or set bounds to the ends of your scale."
            )
        return float(low), float(high)

    def _saved_params(self) -> dict[str, Any]:
        params = super()._saved_params()
        if self.properties is not None:
            params["properties"] = properties.checked(self.properties).to_dict("split")
        return params

    @classmethod
    def _from_saved_params(cls, params: dict[str, Any]) -> "LatentOWA":
        table, bounds = params.pop("properties"), params.pop("bounds")
        return cls(**params, bounds=bounds and tuple(bounds), properties=table and pd.DataFrame(**table))
