"""The operator alone, learned from bags of scores that are given."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ltacore import checks, progress
from ltacore.bags import diagnostics
from ltacore.bags.container import Bags
from ltacore.bags.fit import BagFit, Draws, Noise
from ltacore.bags.model import BagModel
from ltacore.bags.ranking import Ranker
from ltacore.bags.scored import training_bags
from ltacore.bags.size import Sizes
from ltacore.core.quadratic import solve_convex, solve_nnls
from ltacore.errors import InputError, quote

_RESAMPLES = 200


class OWARegressor(BagModel):
    """Learns the OWA operator that turns bags of numbers, such as reviewers' marks, into an outcome.

    With N bags it solves the convex programme

        minimise  (1/N) Σ w (y − OWA(bag))² / var(y) + gamma ‖increments‖²   over the simplex.

    >>> OWARegressor().fit([[4, 5, 2], [3, 3], [1, 5], [2, 4, 4], [5, 4]], [2, 3, 1, 2, 4]).weights(2).round(2)
    array([1., 0.])

    Parameters
    ----------
    order, n_knots, gamma, intervals, random_state
        As for `LatentOWA`.
    rescale
        Whether the outcome is on another scale than the scores: y = offset + slope · OWA. "auto" allows that only
        where it clearly fits better.
    """

    kind = "scores"

    def __init__(
        self,
        *,
        order: int = 2,
        n_knots: int | str = "auto",
        gamma: float | str = "auto",
        rescale: bool | str = "auto",
        intervals: bool | str = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.order = order
        self.n_knots = n_knots
        self.gamma = gamma
        self.rescale = rescale
        self.intervals = intervals
        self.random_state = random_state

    @property
    def scale_(self) -> tuple[float, float]:
        """The offset and the slope that take an OWA to the outcome's units. (0, 1) unless it is rescaled."""
        estimate = self._fitted.estimate
        return float(estimate.typical[0]), float(estimate.effects[0, 0])

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> "OWARegressor":
        bags, outcomes, weights = training_bags(X, y, sample_weight, named=False)
        sizes, rows = Sizes.of(bags, weights), len(bags)
        basis = sizes.basis(self.order, self.n_knots)
        ranker, given, even = Ranker(bags, basis), as_numbers(bags.names), np.full(basis.size, 1 / basis.size)
        features = ranker.rank(given).by_increments()
        programme = _Programme(features, outcomes, weights, free_scale=False)
        slope, noise = programme.unpenalised()

        sign, rescale = 1.0, checks.switch(self.rescale, "rescale")
        if rescale is not False:
            falls = np.cov(features @ even, outcomes, aweights=weights)[0, 1] < 0
            free = _Programme(ranker.rank(-given).by_increments() if falls else features, outcomes, weights, True)
            free_slope, free_noise = free.unpenalised()
            # Two more parameters must clearly pay for themselves.
            if rescale or noise > max(free_noise * np.exp((np.log(rows) + 2) / rows), 1e-4 * outcomes.std()):
                programme, slope, noise, sign = free, free_slope, free_noise, -1.0 if falls else 1.0

        # The automatic penalty lets each increment stray from its mean by about that mean.
        gamma = checks.strength(self.gamma, "gamma")
        gamma = float(noise**2 * basis.size**2 / (rows * outcomes.var())) if gamma is None else gamma
        ridge = gamma * rows * outcomes.var() / slope**2
        fits = [programme.solve(ridge, slope * even, solve_convex)]
        intervals = checks.switch(self.intervals, "intervals")
        if intervals or (intervals is None and self.gamma == "auto"):
            rng = np.random.default_rng(self.random_state)
            # The penalty's centre is drawn too, for it is all that holds the directions that the data leave open.
            fits += [
                programme.resampled(rng).solve(ridge, slope * rng.dirichlet(np.full(basis.size, 1.0)), solve_nnls)
                for _ in progress.steps(range(_RESAMPLES))
            ]
        offsets, slopes, increments = map(np.array, zip(*fits, strict=True))
        draws = Draws.plain(increments, np.empty((len(fits), 0)), offsets, sizes)
        draws = replace(draws, effects=sign * slopes[:, None])

        notes = list(diagnostics.operator_warnings(bags))
        if sign < 0:
            notes.append(
                "The outcome falls as the numbers rise, so the weakest member is the one with the highest number."
            )
        self._state = BagFit(
            basis=basis,
            names=[],
            counts=np.empty(0),
            sizes=sizes,
            point=draws.rows(slice(1)),
            draws=draws.rows(slice(1, None)) or None,
            noise=Noise(noise),
            properties=[],
            settings={
                "order": self.order,
                "n_knots": len(basis.knots),
                "gamma": gamma,
                "rescale": programme.free_scale,
            },
            warnings=notes,
            converged=True,
            given_range=(float(given.min()), float(given.max())),
        )
        return self

    def _beyond(self, bags: Bags) -> tuple[np.ndarray, str]:
        """The bags with a score well outside those that the model learned from, and that range in words."""
        given, (low, high) = as_numbers(bags.names), self._fitted.given_range or (-np.inf, np.inf)
        outside = (given < low - (high - low) / 10) | (given > high + (high - low) / 10)
        return np.bincount(bags.owners, outside[bags.members], len(bags)) > 0, f"{low:g} to {high:g}"

    def _member_flags(self, bags: Bags) -> list[str]:
        beyond, span = self._beyond(bags)
        return [f"scores outside {span}" if each else "" for each in beyond]

    def _caveats(self, bags: Bags) -> Iterator[str]:
        beyond, span = self._beyond(bags)
        if beyond.any():
            yield f"The model learned from scores of {span}, and {beyond.sum():,} of these bags go well beyond that."
        yield from super()._caveats(bags)

    def _scores(self, names: pd.Index, draws: Draws, guess_unseen: bool = False) -> Iterator[np.ndarray]:
        given = as_numbers(names)
        return (offset + slope * given for offset, slope in zip(draws.typical, draws.effects[:, 0], strict=True))


def as_numbers(names: pd.Index) -> np.ndarray:
    values = pd.to_numeric(names, errors="coerce").to_numpy(float)
    if not np.isfinite(values).all():
        raise InputError(f"Given scores must be numbers, but one is {quote(names[np.argmin(np.isfinite(values))])}.")
    return values


@dataclass(frozen=True)
class _Programme:
    """Least squares of the outcome on each bag's OWA under each rising function.

    With a free scale it stays convex: the unknowns are slope × increments, which need only be non-negative.
    """

    features: np.ndarray
    outcomes: np.ndarray
    weights: np.ndarray
    free_scale: bool

    def solve(
        self, ridge: float, centre: np.ndarray, solver: Callable[..., np.ndarray]
    ) -> tuple[float, float, np.ndarray]:
        """The offset, the slope and the increments, with slope × increments drawn towards `centre`."""
        mean_features, mean_outcome = (
            self.weights @ each / self.weights.sum() for each in (self.features, self.outcomes)
        )
        if not self.free_scale:
            # An OWA follows a shift of its scores, so this only keeps the Gram matrix well scaled.
            mean_features = np.full(len(centre), mean_outcome)
        centred = self.features - mean_features
        weighted = centred.T * self.weights
        gram, moment = weighted @ centred + ridge * np.eye(len(centre)), weighted @ (self.outcomes - mean_outcome)
        u = solver(gram, moment + ridge * centre, simplex=not self.free_scale) + 1e-14 * centre
        return (mean_outcome - mean_features @ u, u.sum(), u / u.sum()) if self.free_scale else (0.0, 1.0, u / u.sum())

    def unpenalised(self) -> tuple[float, float]:
        """The slope, and the noise's standard deviation."""
        offset, slope, increments = self.solve(0.0, np.ones(self.features.shape[1]), solve_nnls)
        residuals = self.outcomes - offset - slope * (self.features @ increments)
        freedom = len(residuals) - np.count_nonzero(increments > 1e-9) + 1 - 2 * self.free_scale
        return float(slope), float(np.sqrt(self.weights @ residuals**2 / max(freedom, 1)))

    def resampled(self, rng: np.random.Generator) -> "_Programme":
        """One draw of the Bayesian bootstrap."""
        return replace(self, weights=self.weights * rng.exponential(size=len(self.weights)))
