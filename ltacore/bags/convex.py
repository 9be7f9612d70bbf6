"""The operator of given scores, by one convex programme on standardised numbers, so that units do not matter."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ltacore.bags import diagnostics
from ltacore.bags.container import as_numbers
from ltacore.bags.fit import BagFit
from ltacore.bags.ranking import Ranker
from ltacore.bags.size import Sizes
from ltacore.bags.training import Settings, Training
from ltacore.core.misfits import worst_rows
from ltacore.core.number import Noise, Response
from ltacore.core.posterior import Posterior, perturbed_refits
from ltacore.core.quadratic import solve_convex, solve_nnls
from ltacore.core.selection import passes_bic
from ltacore.core.terms import Values

_RESAMPLES = 200
_EXACT = 1e-4  # of the outcome's standard deviation


def fit(rows: Training, settings: Settings, rescale: bool | None, rng: np.random.Generator) -> BagFit:
    bags, count = rows.bags, len(rows.y)
    sizes = Sizes.of(bags, rows.weights)
    basis = sizes.basis(settings.order, settings.n_knots)
    ranker = Ranker(bags, basis)
    programme = _choose_scale(rows, ranker, rescale)
    slope, noise = programme.unpenalised()

    # The automatic penalty lets each increment stray from its mean by about that mean.
    gamma = float(noise**2 * basis.size**2 / count) if settings.gamma is None else settings.gamma
    ridge = gamma * count / slope**2
    constants = {"typical": np.zeros(1), "noise": np.array(Noise.normal(noise * programme.unit))}
    point = programme.solve(ridge, slope * basis.diagonal, solve_convex)
    draws = None
    if settings.intervals or (settings.intervals is None and settings.gamma is None):
        # Repeats of a bag are resampled together, since they may share more than the model knows.
        sets = bags.identities

        def refit(seed: np.ndarray) -> Values:
            """One draw of the Bayesian bootstrap. The penalty's centre is drawn too, for it alone holds what the
            data leave open.
            """
            seeded = np.random.default_rng(seed)
            weights = rows.weights * seeded.exponential(size=sets.max() + 1)[sets]
            centre = slope * seeded.dirichlet(basis.size * basis.diagonal)
            return replace(programme, weights=weights).solve(ridge, centre, solve_nnls) | constants

        draws = Posterior.of(perturbed_refits(refit, rng.integers(2**32, size=(_RESAMPLES, 1))))
    fitted = (
        point["intercept"] + ranker.rank(point["slope"] * as_numbers(bags.names)).by_increments() @ point["increments"]
    )
    in_force: dict[str, float] = {"order": settings.order, "n_knots": len(basis.knots), "gamma": gamma}
    return BagFit(
        basis=basis,
        names=[],
        counts=np.empty(0),
        sizes=sizes,
        point=Posterior.of([point | constants]),
        draws=draws,
        settings={**in_force, "rescale": programme.free_scale, "response": False},
        warnings=[
            *diagnostics.operator_warnings(bags),
            *rows.notes,
            *worst_rows(rows, Response(), [(fitted, constants)]),
        ],
        converged=True,
    )


@dataclass(frozen=True)
class _Programme:
    """Least squares of the outcome on each bag's OWA under each rising function.

    With a free scale it stays convex: the unknowns are slope × increments, which need only be non-negative.
    """

    features: np.ndarray  # of (given − origin) / step
    outcomes: np.ndarray  # (y − centre) / unit
    weights: np.ndarray
    free_scale: bool
    origin: float
    step: float
    centre: float
    unit: float

    def solve(self, ridge: float, centre: np.ndarray, solver: Callable[..., np.ndarray]) -> Values:
        """The blocks in the user's units, with slope × increments drawn towards `centre`."""
        offset, rises = self._solve(ridge, centre, solver)
        slope = self.unit * rises.sum() / self.step if self.free_scale else 1.0
        intercept = self.centre + self.unit * offset - slope * self.origin
        return {"increments": rises / rises.sum(), "slope": np.array([slope]), "intercept": np.array([intercept])}

    def unpenalised(self) -> tuple[float, float]:
        """The slope, and the noise's standard deviation, both standardised."""
        offset, rises = self._solve(0.0, np.ones(self.features.shape[1]), solve_nnls)
        residuals = self.outcomes - offset - self.features @ rises
        freedom = len(residuals) - np.count_nonzero(rises > 1e-9 * rises.sum()) + 1 - 2 * self.free_scale
        return float(rises.sum()), float(np.sqrt(self.weights @ residuals**2 / max(freedom, 1)))

    def _solve(self, ridge: float, centre: np.ndarray, solver: Callable[..., np.ndarray]) -> tuple[float, np.ndarray]:
        shares = self.weights / self.weights.sum() * self.free_scale
        mean_features, mean_outcome = shares @ self.features, shares @ self.outcomes
        centred = self.features - mean_features
        weighted = centred.T * self.weights
        gram, moment = weighted @ centred + ridge * np.eye(len(centre)), weighted @ (self.outcomes - mean_outcome)
        rises = solver(gram, moment + ridge * centre, simplex=not self.free_scale) + 1e-14 * centre
        return float(mean_outcome - mean_features @ rises), rises


def _choose_scale(rows: Training, ranker: Ranker, rescale: bool | None) -> _Programme:
    """The programme with or without an offset and a slope. Unless the user says, those must pay for themselves."""
    given, centre, unit = as_numbers(rows.bags.names), float(rows.y.mean()), float(rows.y.std())

    def programme(origin: float, step: float, free_scale: bool) -> _Programme:
        features = ranker.rank((given - origin) / step).by_increments()
        return _Programme(features, (rows.y - centre) / unit, rows.weights, free_scale, origin, step, centre, unit)

    same = programme(centre, unit, False)
    if rescale is False:
        return same
    falls = np.cov(same.features.mean(axis=1), rows.y, aweights=rows.weights)[0, 1] < 0
    free = programme(float(given.mean()), float(given.std() or 1.0) * (-1 if falls else 1), True)
    fixed_noise, free_noise = (max(each.unpenalised()[1], _EXACT) for each in (same, free))
    return free if rescale or passes_bic(2 * len(rows.y) * np.log(fixed_noise / free_noise), 2, len(rows.y)) else same
