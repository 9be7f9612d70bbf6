"""The estimator of hidden scores and their operator."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ltacore import checks
from ltacore.bags import choosing, diagnostics, learning, mixtures, pins, prediction
from ltacore.bags.container import Bags, as_bags
from ltacore.bags.design import Design
from ltacore.bags.fit import BagFit
from ltacore.bags.leaderboard import LeaderboardModel
from ltacore.bags.members import Members
from ltacore.bags.suggest import AIMS, MOST_SUGGESTIONS, Acquisition, Wishes, member_names, planned
from ltacore.bags.training import Settings, Training, training_rows
from ltacore.core.number import Response
from ltacore.core.posterior import interval_frame
from ltacore.core.scale import standardised
from ltacore.errors import DataWarning, InputError
from ltacore.model import Model, arguments

_SIZE_POINTS = 40
_FEW_ROWS = 500


@arguments
class LatentOWA(LeaderboardModel):
    """Learns each member's hidden score, and the OWA operator that combines them, from the outcomes of bags.

    A bag of size n is worth c(n) + (n/n̄)^α · Σ λ_j s_(j), with the scores centred and sorted ascending, and
    λ_j = q(j/n) − q((j−1)/n) for a rising spline q. Pairs of members add effects of their own where the data ask
    for them. With both penalties on "auto" the fit averages over the posterior.
    Giving either one as a number makes it the quick penalised fit.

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
        γ in γ‖increments − the mean's‖², which pulls the operator towards the mean. It stands beside the mean squared
        error of the outcome in standard deviations, or in units of the range where `bounds` are given.
    published_penalty
        Whether the penalty is the paper's γ‖increments‖². From order 3 on, that pulls towards both extremes instead.
    shrinkage
        The ridge that pulls the scores towards the typical score. It stands beside the sum of squared errors.
    size_terms
        Whether to fit c(n) and α. With "auto" they stay only if the data ask for them.
    bounds
        The ends of the outcome's scale, such as (0, 1). Scores are kept within them.
    outcome
        "number", "binary" or "ordered". With "auto", two values are yes or no, and words are ordered labels.
    response
        Whether a number may have a floor, a ceiling and a rising curve. With "auto", the automatic fit has them where
        the data ask for them, and a penalised fit is straight.
    synergy
        Whether pairs of members have effects of their own. With "auto", the automatic fit has them where the data ask
        for them, and a penalised fit has none.
    lower_is_better
        Turns the ranking, the verdict and the best bag. Scores, weights and orness keep their meaning.
    role_importance, role_effects
        Where members have roles, as in {"keeper": "ann", "back": ["bo", "cy"]}: whether each role gets an importance,
        and each member a shrunken effect in each of its roles.
    pinned_scores
        A mapping from name to score, in the outcome's units. The rest is fitted around them.
    pinned_weights
        The operator, as "min", "mean", "max", or the weights of one bag size from the lowest score up.
    draws
        How many effective draws of the orness the automatic fit aims at.
    intervals
        "auto" gives them with the automatic fit. True also gives them for a penalised fit, by refitting it.
    properties
        A table indexed by name. A score is then a function of the properties plus a shrunken term of its own.
    warm_start
        Whether a penalised fit starts from the previous one, if the names are the same.
    random_state
        Seeds the draws.
    """

    order: int = 2
    n_knots: int | str = "auto"
    gamma: float | str = "auto"
    published_penalty: bool = False
    shrinkage: float | str = "auto"
    size_terms: bool | str = "auto"
    bounds: tuple[float, float] | None = None
    outcome: str = "auto"
    response: bool | str = "auto"
    synergy: bool | str = "auto"
    lower_is_better: bool = False
    role_importance: bool = True
    role_effects: bool = False
    pinned_scores: Mapping[Any, float] | None = None
    pinned_weights: Sequence[float] | str | None = None
    draws: int | str = "auto"
    intervals: bool | str = "auto"
    properties: pd.DataFrame | None = None
    warm_start: bool = False
    random_state: int | None = 0

    kind = "bags"
    best_bags = choosing.best_bags
    swaps = choosing.swaps
    synergies = mixtures.synergies
    best_shares = mixtures.best_shares
    share_curve = mixtures.share_curve
    share_surface = mixtures.share_surface

    @classmethod
    def paper(cls, order: int = 2, n_knots: int = 21, gamma: float = 1e-5) -> "LatentOWA":
        """The objective of Melnikov and Hüllermeier: scores in [0, 1], no shrinkage and no size terms."""
        plain: dict[str, Any] = {"shrinkage": 0.0, "size_terms": False, "outcome": "number", "response": False}
        plain |= {"synergy": False, "role_importance": False, "published_penalty": True}
        return cls(order=order, n_knots=n_knots, gamma=gamma, bounds=(0.0, 1.0), **plain)

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        context: pd.DataFrame | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """`context` has further columns that may move the outcome. Rows with one value in `groups` share an effect."""
        rows = self._checked_rows(X, y, sample_weight, context, groups)
        self._state = self._learn(self._design(rows, self._settings_for(rows)))
        self._state.warnings.extend(diagnostics.far_scores(self.scores_, rows.y))
        self._training = rows
        return self

    @property
    def alpha_(self) -> float:
        """α: 0 where members are averaged, 1 where they add up."""
        estimate = self.state.estimate
        return estimate.mean("alpha").item() if "alpha" in estimate else 0.0

    def size_effect(self, level: float = 0.9) -> pd.DataFrame:
        """By bag size: the `outcome` of a bag of typical members, and the `gain` (n/n̄)^α on members' differences.

        With intervals, each also has a `_low` and a `_high` column.
        """
        fit = self.state
        sizes = np.unique(np.r_[fit.sizes.knots, np.linspace(*self.size_range_, _SIZE_POINTS).round()])
        table = pd.DataFrame({"size": sizes if fit.sizes.effective else sizes.astype(int)})
        for name, drawn in prediction.by_size(fit, fit.estimate, sizes).items():
            table[name] = drawn.mean(axis=0)
        for name, drawn in prediction.by_size(fit, fit.draws, sizes).items() if fit.draws else ():
            table = table.join(interval_frame(drawn, level).add_prefix(f"{name}_"))
        return table

    def suggest(
        self,
        n: int,
        candidates: Any = None,
        tested: Any = None,
        *,
        aim: str = "best",
        sizes: Iterable[int] | None = None,
        include: Iterable[Any] = (),
        exclude: Iterable[Any] = (),
        members: Iterable[Any] | None = None,
        bounds: Mapping[Any, tuple[float, float]] | tuple[float, float] | None = None,
        level: float = 0.9,
        warn: bool = True,
    ) -> pd.DataFrame:
        """A varied batch of `n` untested bags, the most useful first, with the columns of `best_bags`.

        The `aim` "best" looks for the best bag, and "learn" learns the most about the scores and the operator. With
        `candidates`, the batch is taken from those, and the index is their position. The training bags count as
        tested, and so do those in `tested`. A model from a file knows only the latter. A batch that falls short
        gives a warning, unless `warn` is off. `bounds` are on the shares in a mixture, as for `best_shares`.

        Before any fit, it plans a first batch from the `members` or the `candidates`. With `bounds`, of mixtures.
        """
        n = checks.whole_number(n, "The number of suggestions", 1, MOST_SUGGESTIONS)
        if aim not in AIMS:
            raise InputError(f'The aim must be "best" or "learn", not {aim!r}.')
        done = [as_bags(each) for each in (self._training and self._training.bags, tested) if each is not None]
        pool = None if candidates is None else as_bags(candidates)
        if self.__sklearn_is_fitted__() or (members is None and pool is None):
            wishes = Wishes.of(self.state.index, sizes, include, exclude, members, bounds)
            table = self._most_useful(n, aim, wishes, pool, done, level)
        else:
            names = pool.names if members is None and pool is not None else member_names(members)
            table = planned(Wishes.of(names, sizes, include, exclude, None, bounds), n, pool, done, self.random_state)
        if warn and len(table) < n:
            caveat = f"Of the {n:,} bags asked for, only {len(table):,} are allowed and untested."
            warnings.warn(caveat, DataWarning, stacklevel=2)
        return table

    def _most_useful(
        self, n: int, aim: str, wishes: Wishes, candidates: Bags | None, done: list[Bags], level: float
    ) -> pd.DataFrame:
        own, draws, pool = self.state, self.state.posterior, candidates
        if own.role_index and pool is None:
            raise InputError("A model with roles suggests only among candidates. Pass those, with their roles.")
        if wishes.bounds is not None and pool is None and not own.in_proportions:
            raise InputError("Bounds are on the shares in a mixture, and this model's bags hold whole members.")
        fit = self._with_all_terms() if aim == "best" else own
        acquisition = Acquisition(fit, fit.draws or draws, aim, self.lower_is_better)
        if pool is None:
            constraints = wishes.constraints(own.usual_sizes())
            pool = acquisition.proposed(constraints, n, done, np.random.default_rng(self.random_state))
        chosen = acquisition.untested_batch(pool, wishes.allow(pool), n, done)
        plain = bool((pool.amounts == 1).all()) and not own.in_proportions
        table = choosing.described(own, [list(pool[each]) if plain else pool[each] for each in chosen], level)
        return table if candidates is None else table.set_axis(chosen)

    def recall(self, X: Any, y: Any, sample_weight: Any = None, *, context: Any = None, groups: Any = None) -> None:
        """If these are the rows behind a model from a file, it then suggests as it would have before it was saved."""
        rows = self._checked_rows(X, y, sample_weight, context, groups)
        held = pd.Series(np.bincount(rows.bags.members), rows.bags.names)
        if held.to_dict() == self.counts_[self.counts_ > 0].to_dict():
            self._training = rows

    def _summaries(self) -> dict[str, pd.DataFrame]:
        sheets = super()._summaries()
        return sheets | {"Pairs (summary)": self.synergies()} if self.state.pairs else sheets

    def _checked_rows(self, X: Any, y: Any, sample_weight: Any, context: Any, groups: Any) -> Training:
        return training_rows(
            X, y, sample_weight, context, groups, outcome=self.outcome, drop_outliers=self.bounds is None
        )

    def _design(self, rows: Training, settings: Settings) -> Design:
        response = standardised(rows.y, rows.weights) if rows.outcome.kind == "number" else Response()
        if settings.bounds and rows.outcome.kind == "number":
            response = Response(response.centre, float(np.ptp(settings.bounds)))
        return Design(rows, settings, response, Members(rows, settings, response))

    def _with_all_terms(self) -> BagFit:
        """A small table can neither show size terms and pairs nor rule them out, so a search allows for both."""
        fit, rows = self.state, self._training
        if rows is None or len(rows.y) > _FEW_ROWS or not (settings := self._settings_for(rows)).automatic:
            return fit
        pairs, sized = settings.synergy is not False, settings.size_terms is not False
        if (fit.pairs or not pairs) and ("size" in fit.estimate or not (sized and fit.sizes.vary)):
            return fit
        design = self._design(rows, replace(settings, synergy=pairs, size_terms=sized, for_folds=True))
        return learning.learn(design, np.random.default_rng(self.random_state))

    def _settings_for(self, rows: Training) -> Settings:
        bounds, response = self._checked_bounds(rows.y), checks.switch(self.response, "response")
        if bounds or pins.checked_scores(self.pinned_scores) is not None:
            if response:
                raise InputError(
                    "Bounds and pinned scores need a straight response.", advice="Leave out response=True."
                )
            response = False
        return self._settings(response=response, bounds=bounds)

    def _checked_bounds(self, outcomes: np.ndarray) -> tuple[float, float] | None:
        if self.bounds is None:
            return None
        low, high = checks.numbers(self.bounds, 2, "bound")
        if outcomes.min() < low or outcomes.max() > high:
            raise InputError(
                f"The outcomes run from {outcomes.min():g} to {outcomes.max():g}, outside the bounds "
                f"[{low:g}, {high:g}].",
                advice="Use LatentOWA(), which takes any scale, or set bounds to the ends of your scale.",
            )
        return float(low), float(high)

    @classmethod
    def _from_saved_params(cls, params: dict[str, Any]) -> Model[BagFit]:
        bounds = params["bounds"]
        # Version 1 wrote bounds that were given as an array in an array's form.
        bounds = bounds["values"] if isinstance(bounds, dict) else bounds
        if bounds and params.get("shrinkage") == 0:
            # What `paper()` sets, for a file that is older than these arguments.
            params = {"outcome": "number", "response": False, "synergy": False, "published_penalty": True} | params
        return super()._from_saved_params(params | {"bounds": bounds and tuple(bounds)})
