"""One fit to rows whose weights are settled: choose what is still open, and hand it to the Laplace solver."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ltacore.core import laplace
from ltacore.core.number import Noise
from ltacore.core.penalised import Request
from ltacore.core.problem import Block, Problem
from ltacore.core.programme import Programme, retargeted
from ltacore.core.terms import Levels, Linear, Sum, Term
from ltacore.measures.constraints import MeanConstraints
from ltacore.measures.mean import Mean
from ltacore.measures.penalties import penalised, ridges
from ltacore.measures.selection import Evidence, choose_directions, choose_penalties, choose_shrinkage
from ltacore.measures.settings import MeasureSettings
from ltacore.measures.terms import Additive, oriented

SAMPLE = 20_000  # rows, which are enough for the noise and for choosing a response curve
# In the deviance. A gain far below one row's noise changes nothing that the data can tell; a rough fit only guides.
PRECISE, ROUGH = 0.01, 1.0


@dataclass(frozen=True)
class Rows:
    """The training data. `count` is the number of equally weighted rows without repeats that would tell as much."""

    term: Additive
    y: np.ndarray
    weights: np.ndarray
    count: float
    groups: np.ndarray | None = None

    def take(self, rows: np.ndarray) -> "Rows":
        weights, groups = self.weights[rows], None if self.groups is None else self.groups[rows]
        count = self.count * weights.sum() / self.weights.sum()
        return Rows(self.term.take(rows), self.y[rows], weights, count, groups)

    @property
    def sample(self) -> "Rows":
        """At most `SAMPLE` rows, for what needs no more."""
        return self if len(self.y) <= SAMPLE else self._sample

    @cached_property
    def _sample(self) -> "Rows":
        return self.take(np.random.default_rng(0).choice(len(self.y), SAMPLE, replace=False, shuffle=False))


@dataclass(frozen=True)
class Fit:
    """`gram` is linearised at `mean`, has its directions applied, and has no penalties."""

    rows: Rows
    mean: Mean
    settings: MeasureSettings
    gram: np.ndarray
    converged: bool = True
    group_ridge: float = 1.0
    group_effects: np.ndarray | None = None
    programme: Programme | None = None  # that gave the Gram matrix, until the mean moves

    @property
    def error(self) -> float:
        """The sum of squares on the pooling scale."""
        residual = np.append(self.mean.unknowns(), -1.0)
        return max(float(residual @ self.gram @ residual), 0.0)

    @property
    def known_variance(self) -> float | None:
        """Where the likelihood fixes the noise, each independent row has a weight of 1."""
        return self.rows.weights.sum() / self.rows.count if self.mean.generator.fixes_noise else None

    @property
    def variance(self) -> float:
        return self.known_variance or max(self.error / self.rows.count, 1e-10)

    def evidence(self) -> Evidence:
        return Evidence.of(self.gram, self.mean.layout, self.settings, self.rows.count, self.known_variance)

    def linearised(self, rows: Rows) -> Programme:
        """The noise has a variance of 1 here, so that the deviance is the sum of squares."""
        mean, count = self.mean, len(rows.y)
        blocks, start = [Block(name) for name in mean.values], mean.values | {"noise": np.array(Noise.normal(1.0))}
        terms: list[Term] = [Linear("base", np.broadcast_to(1.0, (count, 1)))]
        terms.append(Linear("coefficients", rows.term.matrix(mean.falling)))
        if rows.groups is not None:
            start["group"] = np.zeros(rows.groups.max() + 1) if self.group_effects is None else self.group_effects
            blocks.append(Block("group", by_level=True))
            terms.append(Levels("group", rows.groups, len(start["group"])))
        problem = Problem(blocks, Sum(terms), mean.generator.likelihood(rows.y, rows.weights, mean.limits), start)
        return Programme.of(problem, problem.at(start), self.group_ridge)

    def on(self, rows: Rows) -> "Fit":
        """The same mean, linearised on other rows or weights."""
        fit = self if rows.groups is self.rows.groups else replace(self, group_effects=None)
        programme = fit.linearised(rows)
        return replace(fit, rows=rows, gram=programme.gram, programme=programme)


def chosen(fit: Fit, asked: MeasureSettings, *, directions: bool) -> Fit:
    """The fit with the penalties that its Gram matrix asks for and, with `directions`, those too. It is not solved."""
    layout, mean = fit.mean.layout, fit.mean
    shrinkage = choose_shrinkage(fit.gram, layout, fit.rows.count, fit.known_variance)
    kept = replace(fit.settings, smoothness=asked.smoothness, lambda_w=asked.lambda_w, shrinkage=shrinkage)
    fit = replace(fit, settings=kept)
    if directions:
        rising = replace(fit, gram=oriented(fit.gram, layout, mean.falling))
        kept = choose_directions(rising.evidence(), replace(kept, falling=asked.falling))
        falling = [bool(each) for each in kept.falling]
        gram = fit.gram if falling == mean.falling else oriented(rising.gram, layout, falling)
        fit = replace(fit, mean=replace(mean, falling=falling), settings=kept, gram=gram, programme=None)
    if kept.smoothness is None or kept.lambda_w is None or kept.tops:
        fit = replace(fit, settings=choose_penalties(fit.evidence(), kept))
    return fit


def solved(fit: Fit, variance: float = 0.0, hold_shape: bool = False) -> Fit:
    """The best mean for the Gram matrix as it stands. For a straight generator that is the whole fit."""
    guide, settings = fit.mean, fit.settings
    plain_curves = guide.layout.n_rises == guide.layout.context.start and not settings.tops and not settings.pinned
    if settings.by_weights and not plain_curves and not guide.coefficients.any():
        guide = solved(replace(fit, settings=settings.plain()), variance).mean
    gram = penalised(fit.gram, guide, settings, variance)
    if hold_shape:
        shape = 1 + np.arange(guide.generator.n_learned)
        gram[shape], gram[:, shape] = 0.0, 0.0
        gram[shape, shape] = 1e12 * gram[0, 0]
    mean, converged = MeanConstraints.of(guide, settings).solve(gram)
    return replace(fit, mean=mean, converged=converged and fit.converged, programme=None)


def descended(fit: Fit, tolerance: float, variance: float | None = None, learns_groups: bool = False) -> Fit:
    """The mode under any generator. Without a `variance`, the fit's Gram matrix must be linearised at its mean."""
    g, variance, start = fit.mean.generator, variance or fit.variance, fit.programme or fit.linearised(fit.rows)
    # Where the groups' variance is learned, so is the noise, and the deviance is then in its own units.
    tolerance *= (1.0 if learns_groups else variance) / fit.rows.weights.sum()
    request = Request(ridges(fit.mean, fit.settings, variance), {"base": 0.0}, {g.block: g.prior()[1]}, tolerance)
    constraints = MeanConstraints.of(fit.mean, fit.settings)
    found = laplace.mode(start.problem, request, constraints, learns=learns_groups, start=start)
    return replace(
        fit,
        mean=fit.mean.at(found.at.values),
        gram=found.programme.gram,
        converged=found.converged,
        group_ridge=found.ridges.get("group", 1.0),
        group_effects=found.at.values.get("group"),
        programme=None if learns_groups else found.programme,
    )


def in_a_new_group(fit: Fit, variance: float) -> tuple[Fit, float]:
    """The fit with its predictions averaged over a group's effect, and the factor by which that flattens them."""
    if fit.rows.groups is None or not fit.settings.free_ends:
        return fit, 1.0
    mean, spread = fit.mean, np.sqrt(variance / fit.group_ridge)
    g, shift, factor = mean.generator.over_groups(fit.rows.sample.term.pooled(mean), spread)
    mean = replace(mean, generator=g, base=shift + factor * mean.base, coefficients=factor * mean.coefficients)
    gram = retargeted(fit.gram, shift * np.eye(1, len(fit.gram) - 1)[0], factor)
    return replace(fit, mean=mean.inside_domain(), gram=gram), factor
