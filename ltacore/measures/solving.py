"""One fit to rows whose weights are settled: choose what is still open, solve, and take Gauss-Newton steps."""

from dataclasses import dataclass, replace

import numpy as np

from ltacore.core.gauss_newton import Path, descend
from ltacore.measures.gram import Rows, accumulate, oriented
from ltacore.measures.mean import Mean
from ltacore.measures.programme import Programme, inside_domain
from ltacore.measures.selection import Evidence, choose_directions, choose_penalties, choose_shrinkage
from ltacore.measures.settings import Settings

_MOST_STEPS = 60
# In the deviance. A gain far below one row's noise changes nothing that the data can tell; a rough fit only guides.
PRECISE, ROUGH = 0.01, 1.0


@dataclass(frozen=True)
class Fit:
    """`gram` is linearised at `mean`, has its directions applied, and has no penalties."""

    rows: Rows
    mean: Mean
    settings: Settings
    gram: np.ndarray
    converged: bool = True

    @property
    def known_variance(self) -> float | None:
        """The logit fixes the noise: each independent row has a weight of 1."""
        return self.rows.weights.sum() / self.rows.count if self.mean.generator.kind == "logit" else None

    def variance(self, loss: float) -> float:
        return self.known_variance or max(loss / self.rows.count, 1e-10)

    def evidence(self) -> Evidence:
        return Evidence.of(self.gram, self.mean.layout, self.settings, self.rows.count, self.known_variance)

    def on(self, rows: Rows) -> "Fit":
        """The same mean, linearised on other rows or weights."""
        return replace(self, rows=rows, gram=accumulate(rows, self.mean))


def chosen(fit: Fit, asked: Settings, *, directions: bool) -> Fit:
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
        fit = replace(fit, mean=replace(mean, falling=falling), settings=kept, gram=gram)
    if kept.smoothness is None or kept.lambda_w is None or kept.tops:
        fit = replace(fit, settings=choose_penalties(fit.evidence(), kept))
    return fit


def solved(fit: Fit, variance: float = 0.0, hold_shape: bool = False) -> Fit:
    """The best mean for the Gram matrix as it stands. For a straight generator that is the whole fit."""
    guide, settings = fit.mean, fit.settings
    plain_curves = guide.layout.n_rises == guide.layout.context.start and not settings.tops and not settings.pinned
    if settings.by_weights and not plain_curves and not guide.coefficients.any():
        guide = solved(replace(fit, settings=settings.plain()), variance).mean
    programme = Programme.of(guide, settings)
    gram = programme.penalised(fit.gram, variance)
    if hold_shape:
        shape = 1 + np.arange(guide.generator.n_learned)
        gram[shape], gram[:, shape] = 0.0, 0.0
        gram[shape, shape] = 1e12 * gram[0, 0]
    mean, converged = programme.solve(gram)
    return replace(fit, mean=mean, converged=converged and fit.converged)


def descended(fit: Fit, tolerance: float = PRECISE) -> Fit:
    """Minimise the true loss under a curved generator, from a fit whose Gram matrix is linearised at its mean."""
    rows, programme = fit.rows, Programme.of(fit.mean, fit.settings)

    def linearise(state: tuple[Mean, float]) -> Path[tuple[Mean, float]]:
        (mean, loss), variance = state, fit.variance(state[1])
        near = replace(programme, mean=mean)
        proposal, _ = near.solve(near.penalised(fit.gram if mean is fit.mean else accumulate(rows, mean), variance))
        before = loss + near.cost(mean, variance)

        def along(share: float) -> tuple[tuple[Mean, float], float]:
            candidate = _between(mean, proposal, share)
            after = rows.loss(candidate)
            return (candidate, after), (before - after - near.cost(candidate, variance)) / variance

        return along

    (mean, _), converged = descend((fit.mean, rows.loss(fit.mean)), linearise, tolerance, _MOST_STEPS)
    return replace(fit, mean=mean, gram=accumulate(rows, mean), converged=converged)


def _between(start: Mean, end: Mean, share: float) -> Mean:
    generator = start.generator.moved(share * (end.generator.shape - start.generator.shape))
    base = (1 - share) * start.base + share * end.base
    coefficients = (1 - share) * start.coefficients + share * end.coefficients
    return inside_domain(replace(start, generator=generator, base=float(base), coefficients=coefficients))
