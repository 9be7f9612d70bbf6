"""From rows and settings to a fitted state.

A first fit shows which rows tell less than others: repeats, the rows of a group, and those with gaps. A second fit
weighs them down. Then comes the generator, and last the expert's pins, so that these change nothing but what they name.
"""

from dataclasses import replace

import numpy as np

from ltacore.measures import response
from ltacore.measures.cones import rise_signs
from ltacore.measures.gram import SAMPLE, Rows, centred
from ltacore.measures.held_out import held_out, row_scatter
from ltacore.measures.mean import NO_LIMITS
from ltacore.measures.noise import Noise, Residuals, discounts, effect_spreads, shared_variance
from ltacore.measures.penalties import whole_penalty
from ltacore.measures.pins import holds
from ltacore.measures.preparing import Prepared, pinned_ends
from ltacore.measures.programme import Programme
from ltacore.measures.settings import Settings
from ltacore.measures.solving import ROUGH, Fit, chosen, descended, solved
from ltacore.measures.state import State
from ltacore.progress import part

_ROWS_A_MEASURE = 3  # with fewer, a fit can use up so many rows that its own residuals say nothing
# Weights that follow the noise in full would let the quietest rows decide, though the errors that count are the large.
_NOISE_WEIGHT = 0.5


def fit(prepared: Prepared, asked: Settings, by_name: bool) -> State:
    """Learn the settings that are still open, and fit."""
    rows, labels = prepared.rows, prepared.outcome.kind != "number"
    limits = NO_LIMITS if labels else asked.outcome_range or response.outcome_limits(rows.y)
    settings = replace(asked.unpinned(), outcome_range=limits)
    with part(0, 0.3):
        found = _first(Fit(rows, replace(prepared.blank, limits=limits), settings, prepared.gram), asked)
        independent, shared = _independent(found, prepared.repeats)
        weighted = independent if labels else _by_noise(independent, found, False)
        found = found if weighted is rows else _first(Fit(rows, found.mean, settings, found.gram).on(weighted), asked)
    with part(0.3, 0.8):
        found = _with_labels(found, asked) if labels else _with_generator(found, independent, asked)
    with part(0.8, 1):
        found = _with_pins(found, asked) if asked.pinned else found
        sample, mean = independent.sample, found.mean
        spreads, pooled = effect_spreads(sample, mean), sample.design.pooled(mean)
        variance, noise, scatter = _noise(found, independent, asked, spreads)
    return State(
        mean=mean,
        settings=found.settings,
        outcome=prepared.outcome,
        gram=found.gram,
        count=found.rows.count,
        variance=variance,
        noise=noise,
        spreads=spreads,
        reach=np.array([pooled.min(), pooled.max()]),
        turnable=[way is None for way in asked.falling],
        scatter=scatter,
        record=replace(prepared.record, shared=shared),
        by_name=by_name,
        converged=bool(found.converged),
    )


def _first(fit: Fit, asked: Settings) -> Fit:
    """The straight fit, or for labels a rough one."""
    before = fit.mean
    fit = chosen(replace(fit, settings=replace(fit.settings, pins=asked.pins)), asked, directions=True)
    fit = replace(fit, settings=fit.settings.unpinned())
    if before.generator.kind != "logit":
        return solved(fit)
    # The steps must start from a mean that has the chosen directions and shapes.
    fit = solved(fit, fit.variance(0.0))
    return descended(fit.on(fit.rows), ROUGH)


def _independent(fit: Fit, repeats: np.ndarray | None) -> tuple[Rows, float]:
    """The rows, weighed down for what they share with others, and the share of the noise that this is."""
    rows = fit.rows
    groups = repeats if rows.groups is None else rows.groups
    if groups is None:
        return rows, 0.0
    predicted = fit.mean.expected(rows.design.pooled(fit.mean))
    worth = discounts(rows.y - predicted, predicted, groups, given=rows.groups is not None)
    if worth is None:
        return rows, 0.0
    count = rows.count * np.average(worth, weights=rows.weights)
    return replace(rows, weights=rows.weights * worth, count=count), shared_variance(rows.y - predicted, groups)


def _by_noise(rows: Rows, fit: Fit, follows_prediction: bool) -> Rows:
    """The rows, weighed by how precisely the fit can predict them."""
    if not follows_prediction and not rows.design.has_gaps:
        return rows
    sample = rows.sample
    spreads = effect_spreads(sample, fit.mean)
    noise = Residuals.of(sample, fit.mean, spreads).noise(follows_prediction)
    if len(noise.levels) == 1 and not rows.design.has_gaps:
        return rows
    residuals = Residuals.of(rows, fit.mean, spreads)
    levels = noise.level(residuals.predicted) / noise.levels.max()
    precision = noise.levels.max() ** 2 / residuals.variances(noise) * levels ** (2 - 2 * _NOISE_WEIGHT)
    return replace(rows, weights=rows.weights * precision / np.average(precision, weights=rows.weights))


def _with_labels(rough: Fit, asked: Settings) -> Fit:
    fit = _chosen_again(rough, asked)
    settings = replace(fit.settings, generator="arithmetic", response=False)
    return descended(replace(fit, settings=settings))


def _with_generator(straight: Fit, independent: Rows, asked: Settings) -> Fit:
    rows = straight.rows
    if asked.generator == "auto":
        sample = independent.sample
        weighted = _by_noise(sample, straight, True)
        # Only the linearisation under each candidate is needed, so the Gram matrix is not renewed here.
        with part(0, 0.6):
            fit = response.curved(replace(straight, rows=weighted), forced=bool(asked.response))
        if fit is None:
            return replace(straight, settings=replace(straight.settings, generator="arithmetic", response=False))
    else:
        is_response = bool(asked.response)
        g = response.response_generator(asked.generator, rows, pinned_ends(rows, asked), is_response)
        if g.kind == "linear":
            return straight
        with part(0, 0.6):
            fit = descended(response.restarted(straight, g), ROUGH)
    with part(0.6, 1):
        if fit.settings.response:
            fit = fit.on(_by_noise(independent, fit, True))
        return descended(_chosen_again(fit, asked))


def _chosen_again(fit: Fit, asked: Settings) -> Fit:
    """With the penalties that suit the Gram matrix under its curved generator. The peaks keep their tops."""
    again = chosen(fit, asked, directions=False)
    return replace(again, settings=replace(again.settings, tops=fit.settings.tops))


def _with_pins(free: Fit, asked: Settings) -> Fit:
    fit = replace(free, settings=replace(free.settings, weight_bounds=asked.weight_bounds, pins=asked.pins))
    Programme.of(fit.mean, fit.settings).pins.require_possible()
    variance = fit.variance(fit.rows.loss(fit.mean))
    fit = solved(fit, variance, hold_shape=True)
    if fit.mean.generator.kind != "linear":
        # A step that is cut short, or that bends the generator, keeps the pins only nearly. The last solve is exact.
        fit = solved(descended(fit.on(fit.rows)), variance, hold_shape=True).on(fit.rows)
    return replace(fit, converged=fit.converged and all(holds(pin, fit.mean) for pin in asked.pins))


def _noise(fit: Fit, independent: Rows, asked: Settings, spreads: np.ndarray) -> tuple[float, Noise, np.ndarray | None]:
    """The variance, the noise and the scatter that `State` keeps, made good for the freedom that the fit has used."""
    rows, mean, n_learned = fit.rows, fit.mean, fit.mean.generator.n_learned
    unknowns = np.r_[mean.base, np.zeros(n_learned), mean.coefficients, -1.0]
    error, freedom = max(float(unknowns @ fit.gram @ unknowns), 0.0), len(mean.measures) + 1.0
    if asked.intervals:
        evidence, curves = fit.evidence(), slice(mean.layout.n_rises)
        penalty = whole_penalty(mean, fit.settings)[curves, curves]
        freedom = evidence.trial(penalty, rise_signs(mean.layout, fit.settings)).freedom + evidence.freedom + n_learned
    spare = max(1 - freedom / rows.count, 1 / rows.count)
    variance, scatter = fit.known_variance or error / (rows.count * spare), None
    crowded = rows.count < _ROWS_A_MEASURE * len(mean.measures) and len(rows.y) <= SAMPLE
    # Whether a measure matters is judged without intervals too, and that needs the scatter.
    if rows.groups is not None or (crowded and asked.intervals):
        predicted, scatter = held_out(fit, asked, max(variance, 1e-10), choose_anew=crowded)
        unseen = replace(Residuals.of(independent, mean, spreads), values=rows.y - predicted)
        if crowded and fit.known_variance is None:
            variance = max(variance, float(rows.weights @ (unseen.values / mean.generator.width) ** 2) / rows.count)
    elif asked.intervals:
        seen = Residuals.of(independent.sample, mean, spreads)
        unseen = replace(seen, values=seen.values / np.sqrt(spare))
    elif crowded:  # nothing shows how much of the fit is luck, so all may be
        variance = fit.known_variance or max(variance, centred(fit.gram, mean.layout)[-1, -1] / rows.count)
    if rows.groups is None:
        scatter = row_scatter(fit, variance) if asked.robust and not crowded and not fit.known_variance else None
    noise = unseen.noise(follows_prediction=True) if asked.intervals and not fit.known_variance else Noise(np.empty(0))
    return variance, noise, scatter
