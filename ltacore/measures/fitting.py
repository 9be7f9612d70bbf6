"""From rows and settings to a fitted state."""

from dataclasses import dataclass, replace

import numpy as np

from ltacore.errors import InputError
from ltacore.measures.columns import Name
from ltacore.measures.generator import starting_generator
from ltacore.measures.gram import Rows, accumulate, oriented
from ltacore.measures.mean import Mean, starts
from ltacore.measures.programme import Programme, inside_domain
from ltacore.measures.scaling import describe, require_unit_range
from ltacore.measures.selection import centred, choose_directions, choose_penalties, trial
from ltacore.measures.settings import Settings
from ltacore.progress import part, steps

_MOST_STEPS = 60
_RESIDUAL_ROWS = 20_000


@dataclass(frozen=True)
class State:
    """All that a fitted model keeps. Intervals and warnings are worked out from it when they are first asked for."""

    mean: Mean
    settings: Settings
    # The Gram matrix at the fit, with the directions applied and without penalties.
    gram: np.ndarray
    # The effective number of rows.
    count: float
    # For intervals: the noise variance on the pooling scale, and evenly spaced quantiles of a new row's noise.
    variance: float
    residuals: np.ndarray
    by_name: bool
    converged: bool

    def __post_init__(self) -> None:
        mean = self.mean
        size = starts(mean.measures)[-1]
        fits = mean.rises.shape == (size,) and self.gram.shape == (size + mean.generator.n_learned + 2,) * 2
        if not fits or len(mean.falling) != len(mean.measures) or mean.rises.min() < 0 or not mean.rises.sum() > 0:
            raise ValueError("the curves do not match their measures")


def summarise(rows: Rows, names: list[Name], settings: Settings) -> tuple[Mean, np.ndarray]:
    """The pass over the rows that no penalty or direction changes: an unfitted arithmetic mean and its Gram matrix."""
    measures = [
        describe(name, column, settings.degree, settings.n_knots, even=settings.even_knots, rescale=settings.rescale)
        for name, column in zip(names, rows.columns, strict=True)
    ]
    if all(measure.constant for measure in measures):
        raise InputError("Every measure is constant, so there is nothing to learn from.")
    if not settings.rescale:
        require_unit_range(rows.y, "the target")
    line = starting_generator("arithmetic", rows.y, rows.weights, _ends(rows, settings))
    blank = Mean(measures, [False] * len(measures), line, 0.0, np.ones(starts(measures)[-1]))
    return blank, accumulate(rows, measures, line)


def fit(rows: Rows, blank: Mean, gram: np.ndarray, asked: Settings, by_name: bool) -> State:
    """Learn the settings that are still open, and fit."""
    measures, count = blank.measures, rows.effective_count
    falling = choose_directions(gram, measures, asked, count)
    asked, gram = replace(asked, falling=list(falling)), oriented(gram, measures, falling)
    settings = choose_penalties(gram, measures, asked, count)
    programme = Programme.of(replace(blank, falling=falling), settings)
    mean, converged = programme.solve(programme.penalised(gram, 0.0))
    generator = starting_generator(settings.generator, rows.y, rows.weights, _ends(rows, settings))
    if generator.kind != "linear":
        # The start has the arithmetic fit's weights and curves, between the anchors, where any generator is tame.
        mean = replace(mean, generator=generator, base=0.0, rises=mean.rises / mean.rises.sum())
        with part(0, 0.6):
            mean, gram, converged = _gauss_newton(rows, mean, settings)
        if (revised := choose_penalties(gram, measures, asked, count)) != settings:
            with part(0.6, 1):
                settings, (mean, gram, converged) = revised, _gauss_newton(rows, mean, revised)
    variance, residuals = _noise(rows, mean, gram, settings) if settings.intervals else (0.0, np.empty(0))
    return State(mean, settings, gram, count, variance, residuals, by_name, bool(converged))


def _ends(rows: Rows, settings: Settings) -> np.ndarray | None:
    if settings.free_ends:
        return None
    return np.array([rows.y.min(), rows.y.max()] if settings.rescale else [0.0, 1.0])


def _gauss_newton(rows: Rows, mean: Mean, settings: Settings) -> tuple[Mean, np.ndarray, bool]:
    """Minimise the true squared error under a curved generator: the mean, its Gram matrix, and whether it converged."""
    width = mean.generator.anchors[1] - mean.generator.anchors[0]
    programme = Programme.of(mean, settings)

    def error(predictions: np.ndarray) -> float:
        return float(rows.weights @ ((predictions - rows.y) / width) ** 2)

    predictions, gain = mean.predict(rows.columns), np.inf
    for done in steps(range(_MOST_STEPS + 1)):
        gram = oriented(accumulate(rows, mean.measures, mean.generator, predictions), mean.measures, mean.falling)
        variance = max(error(predictions) / rows.effective_count, 1e-10)
        # A gain far below one row's noise changes nothing that the data can tell.
        if gain < 1e-3 * variance or done == _MOST_STEPS:
            break
        programme = replace(programme, mean=mean)
        proposal, _ = programme.solve(programme.penalised(gram, variance))
        before, gain = error(predictions) + programme.cost(mean, variance), 0.0
        for share in 0.5 ** np.arange(12):
            candidate = _between(mean, proposal, share)
            attempt = candidate.predict(rows.columns)
            if (after := error(attempt) + programme.cost(candidate, variance)) < before:
                mean, predictions, gain = candidate, attempt, before - after
                break
    return mean, gram, gain < 0.1 * variance


def _between(start: Mean, end: Mean, share: float) -> Mean:
    generator = start.generator.moved(share * (end.generator.shape - start.generator.shape))
    base, rises = (1 - share) * start.base + share * end.base, (1 - share) * start.rises + share * end.rises
    return inside_domain(replace(start, generator=generator, base=float(base), rises=rises))


def _noise(rows: Rows, mean: Mean, gram: np.ndarray, settings: Settings) -> tuple[float, np.ndarray]:
    """The variance and the quantiles that `State` keeps, both made good for the freedom that the fit has used."""
    learned, count = mean.generator.n_learned, rows.effective_count
    freedom = trial(centred(gram, mean.measures), Programme.of(mean, settings).penalty).freedom + learned
    spare = max(1 - freedom / count, 1 / count)
    coefficients = np.r_[mean.base, np.zeros(learned), mean.rises, -1.0]
    variance = max(float(coefficients @ gram @ coefficients), 0.0) / (count * spare)

    rng, size = np.random.default_rng(settings.seed), len(rows.y)
    sample = rng.integers(size, size=_RESIDUAL_ROWS) if size > _RESIDUAL_ROWS else slice(None)
    residuals = rows.y[sample] - mean.predict([column[sample] for column in rows.columns])
    order = np.argsort(residuals)
    weights = rows.weights[sample][order]
    # The k-th of n residuals lies above a new one with probability k / (n + 1).
    shares = (np.cumsum(weights) - weights / 2 + weights.mean() / 2) / (weights.sum() + weights.mean())
    return variance, np.interp(np.linspace(0, 1, 201), shares, residuals[order]) / np.sqrt(spare)
