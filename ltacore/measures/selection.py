"""Directions, the tops of peaks and penalties, learned from the Gram matrix alone.

The penalties are read as a Gaussian prior on the coefficients, and a choice is judged by how probable it makes the
data. That needs no folds, so it does not depend on the order of the rows, and it is steadier than cross-validation.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
from scipy.linalg.lapack import dpotrf

from ltacore.core import quadratic
from ltacore.core.laplace import PRIOR_EFFECT, learned_ridges
from ltacore.core.pivoting import solve_pivoting
from ltacore.core.splines import control_points
from ltacore.measures.cones import rise_signs
from ltacore.measures.mean import Layout
from ltacore.measures.penalties import concentration, random_effects, roughness, shrinkage
from ltacore.measures.settings import MeasureSettings
from ltacore.measures.terms import centred

SMOOTHNESS = (1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.1, 1.0, 10.0, 100.0)
LAMBDA_W = (0.0, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0)
_USUAL_SMOOTHNESS = 0.01  # in force while directions and shrinkage are chosen
# The prior needs some λ_w to have a density. This much weighs a hundredth of a row.
_VAGUE = 0.01
# Turning a measure against its own trend must lower the deviance by this much, which chance does about once in 1,000.
_CONVINCING = 10.0
# One that gets next to no weight as it is loses nothing by being turned, so a straight line's t of 2 is enough.
_IDLE, _ENOUGH_T = 0.02, 2.0
# A twin is turned only if it explains so many times the variance that is left beside it, and thus halves the error.
_TWIN_GAIN = 3.0
_WIDE = 300  # rises; above this, trials for single measures would take longer than all the rest
_VARIANCE_STEPS = 8


@dataclass(frozen=True)
class Trial:
    """A quick fit with free ends. The matrices keep only the rises that are not held at 0."""

    rises: np.ndarray
    error: float
    gram: np.ndarray
    penalty: np.ndarray

    @property
    def misfit(self) -> float:
        """The error with the penalty."""
        rises = self.rises[self.rises > 0]
        return self.error + rises @ self.penalty @ rises

    @property
    def freedom(self) -> float:
        """The degrees of freedom that the curves and the base use."""
        ridge = 1e-10 * np.diag(self.gram.diagonal() + 1e-6)
        return 1 + float(np.trace(np.linalg.solve(self.gram + self.penalty + ridge, self.gram)))


@dataclass(frozen=True)
class Evidence:
    """What a Gram matrix says about the rises, once the offsets and the context have had their share."""

    layout: Layout
    # Of the rising functions and the target, around their means.
    products: np.ndarray
    count: float
    # The noise variance if the likelihood fixes it, as the logit does.
    variance: float | None = None
    freedom: float = 0.0  # that the offsets and the context use

    @classmethod
    def of(
        cls, gram: np.ndarray, layout: Layout, settings: MeasureSettings, count: float, variance: float | None
    ) -> "Evidence":
        products, free = centred(gram, layout), slice(layout.n_rises, layout.size)
        if layout.n_rises == layout.size:
            return cls(layout, products, count, variance)
        rest = np.r_[: layout.n_rises, layout.size]
        inverse = quadratic.inverse(products[free, free] + shrinkage(layout, settings.shrinkage))
        border = products[free, rest]
        left = products[np.ix_(rest, rest)] - border.T @ inverse @ border
        return cls(layout, (left + left.T) / 2, count, variance, float(np.vdot(inverse, products[free, free])))

    def trial(self, penalty: np.ndarray, signs: np.ndarray, near: Trial | None = None) -> Trial:
        """Fit under a penalty, with rises of these signs. A fit `near` it makes that quicker."""
        gram, moment, total = self.products[:-1, :-1], self.products[:-1, -1] * signs, self.products[-1, -1]
        if (signs < 0).any():
            gram, penalty = gram * np.outer(signs, signs), penalty * np.outer(signs, signs)
        rises = solve_pivoting(gram + penalty, moment, None if near is None else near.rises > 0)
        free, error = np.flatnonzero(rises > 0), max(total - rises @ (2 * moment - gram @ rises), 1e-12 * total)
        return Trial(rises, error, gram.take(free, 0).take(free, 1), penalty.take(free, 0).take(free, 1))

    def deviance(self, trial: Trial) -> float:
        """−2 log of the restricted marginal likelihood, up to a constant."""
        misfit, complexity = (
            trial.misfit,
            _log_determinant(trial.gram + trial.penalty) - _log_determinant(trial.penalty),
        )
        return complexity + ((self.count - 1) * np.log(misfit) if self.variance is None else misfit / self.variance)

    def penalty(self, smoothness: float, lambda_w: float) -> np.ndarray:
        rough, shared = self._penalties
        return max(smoothness, SMOOTHNESS[0]) * rough + max(lambda_w, _VAGUE) * shared

    @cached_property
    def correlations(self) -> np.ndarray:
        """Of the measures, each on its eased scale, and of the target, which comes last. A category has none."""
        layout = self.layout
        mix = np.zeros((layout.n_rises + 1, len(layout.measures) + 1))
        lines = np.concatenate([*(measure.eased for measure in layout.measures), [1.0]])
        mix[np.arange(len(mix)), np.r_[layout.owners[: layout.n_rises], len(layout.measures)]] = lines
        covariance = mix.T @ self.products @ mix
        spread = np.sqrt(np.maximum(covariance.diagonal(), 1e-12 * covariance.max()))
        return covariance / np.outer(spread, spread)

    @property
    def twins(self) -> np.ndarray:
        """The measures that follow the target well and another measure very closely.

        Turning one of two twins would score their difference. That can fit well, but it makes no sense to a reader
        and carries over badly to rows from a new source.
        """
        related = self.correlations
        closest = np.abs(related - np.diag(related.diagonal()))[:-1, :-1].max(axis=1)
        return (closest > 0.9) & (np.abs(related[:-1, -1]) > 0.5)

    @cached_property
    def _penalties(self) -> tuple[np.ndarray, np.ndarray]:
        return roughness(self.layout), concentration(self.layout)


def choose_shrinkage(gram: np.ndarray, layout: Layout, count: float, variance: float | None) -> list[float]:
    """The pull on each of the `random_effects`, beside curves of any shape."""
    sets, curves = np.r_[np.full(layout.n_rises, -1), random_effects(layout)], slice(layout.n_rises)
    if sets.max() < 0:
        return []
    products, start = centred(gram, layout), np.ones(sets.max() + 1)
    products[curves, curves] += _USUAL_SMOOTHNESS * roughness(layout) + _VAGUE * concentration(layout)
    for measure, offsets in zip(layout.measures, layout.offsets, strict=True):
        if measure.category:
            # A level with one row cannot be told from its noise. The updates then stay put, so start at the prior.
            start[sets[offsets.start]] = PRIOR_EFFECT ** (-2 * np.sum(measure.counts == 1) / measure.counts.sum())
    return learned_ridges(products, sets, start, count, variance, _VARIANCE_STEPS)[0].tolist()


def choose_directions(evidence: Evidence, settings: MeasureSettings) -> MeasureSettings:
    """Whether each measure falls: as given, or by its own trend unless beside the others it clearly goes against it.

    Each peak gets a first top too.
    """
    layout, given = evidence.layout, np.array([each is not None for each in settings.falling])
    peaks = [index for index, shape in settings.shapes.items() if shape == "peak"]
    if given.all() and not peaks:
        return settings
    penalty, owner = evidence.penalty(_USUAL_SMOOTHNESS, 0.0), layout.owners[: layout.n_rises]
    falling = np.where(given, np.array(settings.falling, dtype=bool), evidence.correlations[:-1, -1] < -1e-9)
    if peaks:
        free = np.linalg.solve(evidence.products[:-1, :-1] + penalty, evidence.products[:-1, -1])
        heights = {index: control_points(free[layout.rises[index]]) * (-1) ** int(falling[index]) for index in peaks}
        settings = replace(settings, tops={index: int(each.argmax()) for index, each in heights.items()})
    signs, t = rise_signs(layout, settings), _straight_t(evidence)
    open_to_turn = ~given & (~evidence.twins | (t**2 > _TWIN_GAIN * evidence.count))
    against = np.where(falling, t, -t)
    if layout.n_rises > _WIDE:
        return replace(settings, falling=(falling ^ (open_to_turn & (against > _ENOUGH_T))).tolist())
    best = evidence.trial(penalty, signs * np.where(falling[owner], -1, 1))
    for _ in range(2 * len(falling)):
        # Only a measure that a straight-line fit, or the lack of any weight, speaks against is worth a trial.
        sums, against = np.bincount(owner, best.rises, len(t)), np.where(falling, t, -t)
        idle = sums <= _IDLE * sums.sum()
        suspects = np.flatnonzero(open_to_turn & ((against > 0) | (idle & (against > -_ENOUGH_T))))
        for index in suspects[np.argsort(-against[suspects])][:10]:
            turned = falling ^ (np.arange(len(falling)) == index)
            other = evidence.trial(penalty, signs * np.where(turned[owner], -1, 1), best)
            harmless = idle[index] and against[index] > _ENOUGH_T and other.error < best.error
            if harmless or evidence.deviance(other) < evidence.deviance(best) - _CONVINCING:
                falling, best = turned, other
                break
        else:
            break
    return replace(settings, falling=falling.tolist())


def choose_penalties(evidence: Evidence, settings: MeasureSettings) -> MeasureSettings:
    """The settings with an open smoothness or lambda_w filled in, and each peak's top, as makes the data most probable.

    The evidence must have the directions applied.
    """
    layout, smoothness, lambda_w = evidence.layout, settings.smoothness, settings.lambda_w
    trials: list[Trial] = []

    @cache
    def deviance(smoothness: float, lambda_w: float) -> float:
        trials[:] = [evidence.trial(evidence.penalty(smoothness, lambda_w), rise_signs(layout, settings), *trials)]
        return evidence.deviance(trials[0])

    # With about as many measures as rows, some choice of them fits exactly, and the deviance would be taken in by it.
    crowding = len(layout.measures) / evidence.count
    choices = [value for value in LAMBDA_W if crowding < 0.5 or value >= min(crowding / 2, LAMBDA_W[-1])]
    first = choices[0] if lambda_w is None else lambda_w
    if smoothness is None:
        decade = _walk(SMOOTHNESS, _USUAL_SMOOTHNESS, lambda value: deviance(value, first))
        nearby = [float(f"{decade * factor:.1g}") for factor in (1, 0.3, 3)]
        smoothness = min(nearby, key=lambda value: deviance(value, first))
    if lambda_w is None:
        lambda_w = _walk(choices, first, lambda value: deviance(smoothness, value))
    settings = replace(settings, smoothness=smoothness, lambda_w=lambda_w)
    for index in settings.tops:
        settings = _with_best_top(evidence, settings, index)
    return settings


def _with_best_top(evidence: Evidence, settings: MeasureSettings, index: int) -> MeasureSettings:
    """The top of one peak that leaves the least penalised error, among those that its pins allow."""
    measure = evidence.layout.measures[index]
    penalty = evidence.penalty(settings.smoothness or 0, settings.lambda_w or 0)
    knots = measure.raw(measure.basis.knots)
    x, values = np.reshape([pin[1:] for pin in settings.pins if pin.measure == index], (-1, 2)).T
    climbs = np.diff(-values if settings.falling[index] else values)
    allowed = (knots > x[:-1][climbs > 0].max(initial=-np.inf)) & (knots < x[1:][climbs < 0].min(initial=np.inf))
    tops = np.flatnonzero(allowed).tolist() or [settings.tops[index]]
    options = (replace(settings, tops=settings.tops | {index: top}) for top in tops)
    return min(options, key=lambda option: evidence.trial(penalty, rise_signs(evidence.layout, option)).misfit)


def _walk(values: Sequence[float], start: float, cost: Callable[[float], float]) -> float:
    """The best of the values that is no worse than the two on each side. One step alone could stop at a ripple."""
    best = values.index(start)
    while (found := min(range(max(best - 2, 0), min(best + 3, len(values))), key=lambda at: cost(values[at]))) != best:
        best = found
    return values[best]


def _straight_t(evidence: Evidence) -> np.ndarray:
    """Each measure's t statistic in a linear regression on all of them. It is 0 where the rows are too few."""
    related, size = evidence.correlations, len(evidence.layout.measures)
    inverse = np.linalg.inv(related[:-1, :-1] + 1e-6 * np.eye(size))
    slopes, spare = inverse @ related[:-1, -1], max(evidence.count - evidence.freedom - size - 1, 0.0)
    return slopes * np.sqrt(spare / max(1 - slopes @ related[:-1, -1], 1e-12) / inverse.diagonal())


def _log_determinant(matrix: np.ndarray) -> float:
    factor, failed = dpotrf(matrix) if len(matrix) else (matrix, False)
    return float(np.linalg.slogdet(matrix)[1] if failed else 2 * np.log(factor.diagonal()).sum())
