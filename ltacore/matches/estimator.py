"""The estimator of members' scores and their operator from matches."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ltacore import checks
from ltacore.bags import learning, pins
from ltacore.bags.training import Settings
from ltacore.matches.design import MatchDesign
from ltacore.matches.model import MatchModel
from ltacore.matches.training import match_rows


class MatchOWA(MatchModel):
    """Learns each member's score, and the OWA operator that combines a side's scores, from matches of two sides.

    A side is worth what a bag is in `LatentOWA`. The first side's worth minus the second's, plus its advantage, is
    the log-odds that it wins, or its expected margin. With both penalties on "auto" the fit averages over the
    posterior. Giving either one as a number makes it the quick penalised fit.

    >>> matches = [(["ann"], ["bo"]), (["bo"], ["cy"]), (["cy"], ["ann"])] * 8
    >>> model = MatchOWA(advantage=False).fit(matches, [1, 1, 0] * 7 + [0, 0, 1])
    >>> model.rank_intervals().index.tolist(), bool(model.predict([(["ann"], ["cy"])])[0] > 0.7)
    (['ann', 'bo', 'cy'], True)

    Parameters
    ----------
    order, n_knots, gamma, shrinkage, pinned_weights, draws, intervals, warm_start, random_state
        As in `LatentOWA`.
    size_terms
        Whether to fit c(n) and α, which give the worth of an extra member. "auto" does so if the sides' sizes vary.
    advantage
        Whether the first side may have one. "auto" learns it, unless one side never loses.
    drift
        The standard deviation of a score's change from the first period to the last, in the scores' units.
        "auto" learns it, and 0 ignores the time.
    outcome
        With "auto", results of 1, 0.5 and 0, or of 1, 0 and −1, say who won, and others are margins. "ordered" keeps
        only who won from margins, and so does "binary" where there are no draws. "number" asks for margins.
    """

    def __init__(
        self,
        *,
        order: int = 2,
        n_knots: int | str = "auto",
        gamma: float | str = "auto",
        shrinkage: float | str = "auto",
        size_terms: bool | str = "auto",
        advantage: bool | str = "auto",
        drift: float | str = "auto",
        outcome: str = "auto",
        role_importance: bool = True,
        role_effects: bool = False,
        pinned_weights: Sequence[float] | str | None = None,
        draws: int | str = "auto",
        intervals: bool | str = "auto",
        warm_start: bool = False,
        random_state: int | None = 0,
    ) -> None:
        self.order = order
        self.n_knots = n_knots
        self.gamma = gamma
        self.shrinkage = shrinkage
        self.size_terms = size_terms
        self.advantage = advantage
        self.drift = drift
        self.outcome = outcome
        self.pinned_weights = pinned_weights
        self.role_importance = role_importance
        self.role_effects = role_effects
        self.draws = draws
        self.intervals = intervals
        self.warm_start = warm_start
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        time: ArrayLike | None = None,
        context: pd.DataFrame | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """X holds (first, second) pairs of sides, and y the first side's result, its margin, or both sides' scores.

        With a `time`, as dates or numbers, form may change. `context` and `groups` shift the first side's advantage.
        """
        settings = Settings(
            order=self.order,
            n_knots=self.n_knots,
            gamma=checks.strength(self.gamma, "gamma"),
            shrinkage=checks.strength(self.shrinkage, "shrinkage"),
            size_terms=checks.switch(self.size_terms, "size_terms") is not False,
            response=False,
            draws=learning.checked_draws(self.draws),
            role_importance=checks.true_or_false(self.role_importance, "role_importance"),
            role_effects=checks.true_or_false(self.role_effects, "role_effects"),
            for_folds=self._in_folds,
            intervals=checks.switch(self.intervals, "intervals"),
            pinned_weights=pins.checked_weights(self.pinned_weights),
        )
        advantage, drift = checks.switch(self.advantage, "advantage"), checks.strength(self.drift, "drift")
        rows = match_rows(X, y, sample_weight, time, context, groups, self.outcome, advantage)
        previous = getattr(self, "_state", None) if self.warm_start else None
        design = MatchDesign(rows, settings, drift)
        self._state = learning.learn(design, np.random.default_rng(self.random_state), previous)
        return self

    @property
    def pins_(self) -> list[str]:
        """What was set by hand, in phrases."""
        return pins.phrases(None, self.pinned_weights)

    def _saved_params(self) -> dict[str, Any]:
        return super()._saved_params() | {"pinned_weights": np.asarray(self.pinned_weights).tolist()}
