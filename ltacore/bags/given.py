"""The operator alone, learned from bags of scores that are given."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ltacore import checks
from ltacore.bags import convex, learning
from ltacore.bags.container import as_numbers
from ltacore.bags.design import Design
from ltacore.bags.form import choose_form
from ltacore.bags.members import GivenMembers
from ltacore.bags.model import BagModel
from ltacore.bags.training import training_rows
from ltacore.core.number import Response
from ltacore.core.scale import standardised
from ltacore.errors import InputError
from ltacore.model import arguments
from ltacore.threads import one_thread


@arguments
class OWARegressor(BagModel):
    """Learns the OWA operator that turns bags of numbers, such as reviewers' marks, into an outcome.

    With N bags it solves the convex programme

        minimise  (1/N) Σ w (y − OWA(bag))² / var(y) + gamma ‖increments − the mean's‖²   over the simplex.

    Labels, a response curve, context and groups go beyond that. With any of them it is `LatentOWA`'s model, with each
    score a straight line in the given number.

    >>> OWARegressor().fit([[4, 5, 2], [3, 3], [1, 5], [2, 4, 4], [5, 4]], [2, 3, 1, 2, 4]).weights(2).round(2)
    array([1., 0.])

    Parameters
    ----------
    order, n_knots, gamma, outcome, response, lower_is_better, draws, intervals, random_state
        As for `LatentOWA`.
    rescale
        Whether the outcome is on another scale than the scores: y = offset + slope · OWA. "auto" allows that only
        where it clearly fits better.
    """

    order: int = 2
    n_knots: int | str = "auto"
    gamma: float | str = "auto"
    rescale: bool | str = "auto"
    outcome: str = "auto"
    response: bool | str = "auto"
    lower_is_better: bool = False
    draws: int | str = "auto"
    intervals: bool | str = "auto"
    random_state: int | None = 0

    kind = "scores"

    @property
    def scale_(self) -> tuple[float, float]:
        """The offset and the slope that take an OWA to the outcome's units. (0, 1) unless it is rescaled."""
        estimate, response = self.state.estimate, self.state.response
        intercept, slope = (response.unit * estimate.mean(name).item() for name in ("intercept", "slope"))
        return response.centre + intercept, slope

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        context: pd.DataFrame | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        rows = training_rows(
            X, y, sample_weight, context, groups, outcome=self.outcome, named=False, drop_outliers=True
        )
        rescale, rng = checks.switch(self.rescale, "rescale"), np.random.default_rng(self.random_state)
        settings = self._settings()
        given, number = as_numbers(rows.bags.names), rows.outcome.kind == "number"
        plain = number and rows.context.empty and rows.groups is None and not settings.response
        if rescale is False and not plain:
            raise InputError("Labels, a response curve, context and groups need an offset and a slope: allow rescale.")
        with one_thread():
            if not (plain and (rescale is False or settings.response is False)):
                response = standardised(rows.y, rows.weights) if number else Response()
                design = Design(rows, settings, response, GivenMembers(rows))
                plain = plain and choose_form(design).form.response.straight
            fit = convex.fit(rows, settings, rescale, rng) if plain else learning.learn(design, rng)
        notes = fit.warnings
        if fit.estimate.mean("slope") < 0:
            falls = "The outcome falls as the numbers rise, so the weakest member is the one with the highest number."
            notes = [*notes, falls]
        span = float(given.min()), float(given.max())
        self._state = replace(fit, settings={"rescale": True} | fit.settings, warnings=notes, given_range=span)
        return self
