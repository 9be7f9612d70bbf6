"""From rows and settings to a fitted state.

A first fit shows which rows tell less than others, repeats and those with gaps, and how far groups differ. A second
fit allows for that. Then comes the generator, and last the expert's pins, so that these change only what they name.
"""

from dataclasses import replace

import numpy as np

from ltacore import progress
from ltacore.measures import response
from ltacore.measures.cones import rise_signs
from ltacore.measures.constraints import MeanConstraints
from ltacore.measures.mean import NO_LIMITS
from ltacore.measures.noise import NoiseLevels, Residuals, effect_spreads
from ltacore.measures.penalties import penalised, whole_penalty
from ltacore.measures.pins import holds
from ltacore.measures.preparing import Prepared, pinned_ends
from ltacore.measures.settings import MeasureSettings
from ltacore.measures.solving import PRECISE, ROUGH, SAMPLE, Fit, Rows, chosen, descended, in_a_new_group, solved
from ltacore.measures.state import State
from ltacore.measures.terms import centred
from ltacore.progress import part, steps

_ROWS_A_MEASURE = 3  # with fewer, a fit can use up so many rows that its own residuals say nothing
# Weights that follow the noise in full would let the quietest rows decide, though the errors that count are the large.
_NOISE_WEIGHT = 0.5
# Fewer folds err on the side of doubt. They serve a fit without intervals, and one of more than _LARGE coefficients.
_FOLDS, _QUICK_FOLDS, _LARGE = 12, 4, 300


@progress.in_notebooks("Fitting")
def fit(prepared: Prepared, asked: MeasureSettings, by_name: bool) -> State:
    """Learn the settings that are still open, and fit."""
    rows, outcome, labels = prepared.blank.rows, prepared.outcome.rows.outcome, bool(prepared.outcome.steps)
    limits = NO_LIMITS if labels else asked.outcome_range or prepared.outcome.limits
    settings = replace(asked.unpinned(), outcome_range=limits)
    blank = replace(prepared.blank, mean=replace(prepared.blank.mean, limits=limits), settings=settings)
    with part(0, 0.3):
        found = _first(blank, asked)
        independent, shared = _with_repeats(found, prepared)
        weighted = independent if labels else _by_noise(independent, found, False)
        if weighted is not rows or rows.groups is not None:
            found = _first(replace(found, settings=settings).on(weighted), asked)
    with part(0.3, 0.8):
        found = _with_labels(found, asked) if labels else _with_generator(found, independent, asked)
    with part(0.8, 1):
        found = _with_pins(found, asked) if asked.pinned else found
        found, variance, noise, scatter = _with_noise(found, independent, asked)
        sample, mean = independent.sample, found.mean
        spreads, pooled = effect_spreads(sample.term, sample.weights, mean), sample.term.pooled(mean)
    return State(
        mean=mean,
        settings=found.settings,
        outcome=outcome,
        gram=found.gram,
        count=found.rows.count,
        variance=variance,
        noise=noise,
        spreads=spreads,
        reach=np.array([pooled.min(), pooled.max()]),
        turnable=[way is None for way in asked.falling],
        scatter=scatter,
        record=replace(prepared.record, shared=shared if rows.groups is None else _shared_by_groups(found)),
        by_name=by_name,
        converged=bool(found.converged) and all(holds(pin, mean) for pin in asked.pins),
    )


def _first(fit: Fit, asked: MeasureSettings) -> Fit:
    """The straight fit, or for labels a rough one."""
    fit = chosen(replace(fit, settings=replace(fit.settings, pins=asked.pins)), asked, directions=True)
    fit = replace(fit, settings=fit.settings.unpinned())
    # The steps must start from a mean that has the chosen directions and shapes.
    fit, grouped = solved(fit, fit.known_variance or 0.0), fit.rows.groups is not None
    if fit.mean.generator.kind == "linear":
        return solved(descended(fit, ROUGH, learns_groups=True)) if grouped else fit
    return descended(fit, ROUGH, learns_groups=grouped)


def _with_repeats(fit: Fit, prepared: Prepared) -> tuple[Rows, float]:
    """The rows, weighed down for what they share with their repeats, and the share of the noise that this is."""
    rows, sets = fit.rows, prepared.repeats
    if rows.groups is not None or sets.max() + 1 == len(sets):
        return rows, 0.0
    residuals = (rows.y - fit.mean.expected(rows.term.pooled(fit.mean))) / fit.mean.generator.width
    worth, shared = prepared.outcome.repeat_weights(sets, residuals, len(fit.mean.measures) + 1)
    count = rows.count * np.average(worth, weights=rows.weights)
    return replace(rows, weights=rows.weights * worth, count=count) if shared else rows, shared


def _shared_by_groups(fit: Fit) -> float:
    """The share of the noise that is the groups' own effect. That of the logit has a variance of π²/3."""
    return 1 / (1 + fit.group_ridge * (np.pi**2 / 3 if fit.known_variance else 1.0))


def _by_noise(rows: Rows, fit: Fit, follows_prediction: bool) -> Rows:
    """The rows, weighed by how precisely the fit can predict them."""
    if not follows_prediction and not rows.term.has_gaps:
        return rows
    sample = rows.sample
    spreads = effect_spreads(sample.term, sample.weights, fit.mean)
    noise = Residuals.of(sample, fit.mean, spreads).noise(follows_prediction)
    if len(noise.levels) == 1 and not rows.term.has_gaps:
        return rows
    residuals = Residuals.of(rows, fit.mean, spreads)
    levels = noise.level(residuals.predicted) / noise.levels.max()
    precision = noise.levels.max() ** 2 / residuals.variances(noise) * levels ** (2 - 2 * _NOISE_WEIGHT)
    return replace(rows, weights=rows.weights * precision / np.average(precision, weights=rows.weights))


def _with_labels(rough: Fit, asked: MeasureSettings) -> Fit:
    fit = _chosen_again(rough, asked)
    settings = replace(fit.settings, generator="arithmetic", response=False)
    return descended(replace(fit, settings=settings), PRECISE)


def _with_generator(straight: Fit, independent: Rows, asked: MeasureSettings) -> Fit:
    rows = straight.rows
    if asked.generator == "auto":
        sample = independent.sample
        weighted = _by_noise(sample, straight, True)
        # Only the linearisation under each candidate is needed, so the Gram matrix is not renewed here.
        with part(0, 0.6):
            fit = response.curved(replace(straight, rows=weighted, group_effects=None), forced=bool(asked.response))
        if fit is None:
            return replace(straight, settings=replace(straight.settings, generator="arithmetic", response=False))
    else:
        is_response = bool(asked.response)
        g = response.response_generator(asked.generator, rows, pinned_ends(rows, asked), is_response)
        if g.kind == "linear":
            return straight
        with part(0, 0.6):
            fit = descended(response.restarted(straight, g), ROUGH, straight.variance)
    with part(0.6, 1):
        if fit.settings.response:
            fit = fit.on(_by_noise(independent, fit, True))
        return descended(_chosen_again(fit, asked), PRECISE)


def _chosen_again(fit: Fit, asked: MeasureSettings) -> Fit:
    """With the penalties that suit the Gram matrix under its curved generator. The peaks keep their tops."""
    again = chosen(fit, asked, directions=False)
    return replace(again, settings=replace(again.settings, tops=fit.settings.tops))


def _with_pins(free: Fit, asked: MeasureSettings) -> Fit:
    fit = replace(free, settings=replace(free.settings, weight_bounds=asked.weight_bounds, pins=asked.pins))
    MeanConstraints.of(fit.mean, fit.settings).pins.require_possible()
    fit = solved(fit, free.variance, hold_shape=True)
    if fit.mean.generator.kind == "linear":
        return fit
    # A step that is cut short, or that bends the generator, keeps the pins only nearly. The last solve is exact.
    return solved(descended(fit, PRECISE, free.variance), free.variance, hold_shape=True).on(fit.rows)


def _with_noise(
    fit: Fit, independent: Rows, asked: MeasureSettings
) -> tuple[Fit, float, NoiseLevels, np.ndarray | None]:
    """The fit for a new group, with the variance, the noise and the scatter that `State` keeps."""
    rows, layout, (spare, variance) = fit.rows, fit.mean.layout, _spare_and_variance(fit, asked)
    crowded = rows.count < _ROWS_A_MEASURE * len(layout.measures) and len(rows.y) <= SAMPLE
    predicted = scatter = None
    # Whether a measure matters is judged without intervals too, and that needs the scatter.
    if rows.groups is not None or (crowded and asked.intervals):
        predicted, scatter = _held_out(fit, asked, max(variance, 1e-10), choose_anew=crowded)
        if crowded and not fit.known_variance and rows.groups is None:
            misses = (rows.y - predicted) / fit.mean.generator.width
            variance = max(variance, float(rows.weights @ misses**2) / rows.count)
    elif crowded:  # nothing shows how much of the fit is luck, so all may be
        variance = fit.known_variance or max(variance, centred(fit.gram, layout)[-1, -1] / rows.count)
    elif asked.robust and not fit.known_variance:
        scatter = _row_scatter(fit, variance)
    fit, factor = in_a_new_group(fit, variance)
    if factor != 1:
        variance, scatter = factor**2 * variance, None if scatter is None else factor**2 * scatter
        fit = solved(fit, variance, hold_shape=True) if asked.pinned else fit
    if not asked.intervals or fit.known_variance:
        return fit, variance, NoiseLevels(np.empty(0)), scatter
    sample = independent.sample
    spreads = effect_spreads(sample.term, sample.weights, fit.mean)
    seen = Residuals.of(sample if predicted is None else independent, fit.mean, spreads)
    unseen = replace(seen, values=seen.values / np.sqrt(spare) if predicted is None else rows.y - predicted)
    return fit, variance, unseen.noise(follows_prediction=True), scatter


def _spare_and_variance(fit: Fit, asked: MeasureSettings) -> tuple[float, float]:
    """The share of the rows that the fit has not used up, and the noise variance that is made good for the rest."""
    mean, count, curves = fit.mean, fit.rows.count, fit.mean.layout.n_rises
    penalty, error = whole_penalty(mean, fit.settings), fit.error
    if asked.intervals:
        evidence = fit.evidence()
        trial = evidence.trial(penalty[:curves, :curves], rise_signs(mean.layout, fit.settings))
        freedom = trial.freedom + evidence.freedom + mean.generator.n_learned
    else:
        # On average, the penalty on random effects is the error that they have taken up.
        effects, freedom = mean.coefficients[curves:], len(mean.measures) + 1.0
        error += effects @ penalty[curves:, curves:] @ effects
    spare = max(1 - freedom / count, 1 / count)
    return spare, fit.known_variance or error / (count * spare)


def _held_out(
    fit: Fit, asked: MeasureSettings, variance: float, choose_anew: bool
) -> tuple[np.ndarray, np.ndarray | None]:
    """Each row's prediction by a fit to the other folds, and the scatter of any groups under those fits.

    Held-out residuals keep the scatter from being too small when groups are few.
    """
    rows, programme = fit.rows, fit.programme or fit.linearised(fit.rows)
    units = np.arange(len(rows.y)) if rows.groups is None else rows.groups
    count = _FOLDS if asked.intervals and fit.mean.layout.size <= _LARGE else _QUICK_FOLDS
    folds = np.random.default_rng(fit.settings.seed).permutation(units.max() + 1)[units] % count
    settings, (predicted, residuals) = fit.settings, np.empty((2, len(units)))
    for fold in steps(np.unique(folds)):
        held = np.flatnonzero(folds == fold)
        own = programme.take(held)
        rest = replace(fit, rows=rows.take(np.flatnonzero(folds != fold)), gram=programme.without(own))
        rest = replace(rest, settings=settings if settings.convex else settings.plain())
        rest = solved(chosen(rest, asked, directions=True) if choose_anew else rest, variance)
        residuals[held] = own.residuals(rest.mean.unknowns(fit.mean))
        mean = in_a_new_group(replace(rest, rows=rows), variance)[0].mean
        predicted[held] = mean.expected(rows.term.take(held).pooled(mean))
    return predicted, None if rows.groups is None else programme.scatter(residuals, rows.groups)


def _row_scatter(fit: Fit, variance: float) -> np.ndarray:
    """The scatter of independent rows whose noise may differ, from a sample of them.

    Each residual is the one that leaving its row out would give (MacKinnon and White's HC3). Their size is brought in
    line with `variance`, which knows how many independent rows there are.
    """
    programme = fit.linearised(fit.rows.sample)
    residuals = programme.residuals(programme.here)
    left_out = residuals / (1 - programme.leverages(penalised(fit.gram, fit.mean, fit.settings, variance)))
    shown = (programme.weights * residuals) @ left_out + 1e-300
    return programme.scatter(left_out) * (variance * len(fit.rows.y) / shown)
