"""A calibrated mean from preferences. Its score runs from 0 to 100.

The prior is centred on equal weights, and on curves that are straight on their eased scale. A first fit without
constraints finds the prior's scale, and the directions and peaks that are not given. Pins come last.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.linalg import block_diag
from scipy.special import expit, logit, ndtr

from ltacore.core import laplace
from ltacore.core.answers import FULL_SCORE, STRAYING, Answers, Judged, Prior, scaled_mode
from ltacore.core.columns import Column, Name
from ltacore.core.outcomes import Outcome
from ltacore.core.penalised import Request
from ltacore.core.problem import Block, Problem
from ltacore.core.programme import Programme, with_penalties
from ltacore.core.splines import control_points
from ltacore.core.terms import Linear, Sum
from ltacore.errors import InputError
from ltacore.measures.cones import rise_signs
from ltacore.measures.constraints import MeanConstraints
from ltacore.measures.generator import Generator
from ltacore.measures.inclusion import Inclusion
from ltacore.measures.intervals import Uncertainty
from ltacore.measures.mean import Layout, Mean
from ltacore.measures.noise import NoiseLevels, effect_spreads
from ltacore.measures.pins import holds
from ltacore.measures.preparing import described
from ltacore.measures.settings import MeasureSettings
from ltacore.measures.solving import SAMPLE
from ltacore.measures.state import Record, State
from ltacore.measures.terms import Additive

KNOTS = 2  # an answer tells so little that more would not be learned
# The prior of a curve's slope, as a share of the straight line's: its standard deviation, the stretch of the eased
# scale over which it stays alike, and the share of its variance that is each rise's own.
_BENDING, _STRETCH, _OWN = 0.9, 0.35, 0.1
_EVEN = 0.3  # the share of that variance that does not follow the measure's weight
_LEVELS, _GAPS = 0.5, 0.3  # the standard deviations of their offsets, as shares of an equal weight
_USUALLY_MATTERS = 0.95  # in the draws: a measure is in the table because someone thought that it does
_BASE = Request(precisions={"base": 1e-3})  # no difference shows it


def fit(
    names: list[Name], columns: list[Column], answers: Answers, labels: pd.Index, asked: MeasureSettings, by_name: bool
) -> State:
    _require_applicable(asked)
    measures, values, wild = described(names, columns, np.arange(len(labels)), asked)
    layout, limits = Layout(measures), (0.0, FULL_SCORE)
    term = Additive.out_of_context(layout, values)
    rows, among = answers.rising(asked.lower_is_better).among_their_rows()
    named = term.take(rows)

    def problem(mean: Mean, sharpness: float = 1.0) -> Problem:
        worth = Linear("coefficients", sharpness * named.matrix(mean.falling).toarray())
        blocks = [Block("base"), Block("coefficients")]
        return among.problem(blocks, Sum([worth, Linear("base", np.zeros((len(rows), 1)))]), mean.values)

    turnable = [way is None and not each.constant for way, each in zip(asked.falling, measures, strict=True)]
    tops = {index: measures[index].n_rises // 2 for index, shape in asked.shapes.items() if shape == "peak"}
    settings = replace(asked, generator="arithmetic", response=False, outcome_range=limits, solver="nnls", tops=tops)
    line = Generator("linear", limits, np.empty(0), np.empty(0))
    mean = Mean(layout, [bool(way) for way in asked.falling], line, 0.0, np.zeros(layout.size), limits)
    rough, scale = scaled_mode(problem(mean), _prior(mean, settings, turnable), _BASE)
    mean, settings = _directed(mean.at(rough.at.values), settings, turnable)
    prior = _prior(mean, settings)

    def descended(start: Mean, settings: MeasureSettings, sharpness: float) -> laplace.Mode:
        """The first step is taken in full, since the start may break the constraints."""
        constraints, own = MeanConstraints.of(start, settings), problem(start, sharpness)
        request = prior.request(scale / sharpness, _BASE, own)
        ridges = dict(request.precisions)
        near = laplace.Mode(Programme.of(own, own.at(own.start)), constraints, ridges, request.centres)
        return laplace.mode(replace(own, start=near.minimum(near.programme.gram)), request, constraints, learns=False)

    free = mean.at(descended(mean, settings.plain(), 1.0).at.values)
    mean, sharpness = free.normalised(), float(free.spans.sum())
    if settings.pinned:
        MeanConstraints.of(mean, _solving(settings)).pins.require_possible()
    found = descended(mean, _solving(settings), sharpness)
    mean = mean.at(found.at.values).normalised()
    sample = term.take(np.unique(np.linspace(0, len(labels) - 1, min(len(labels), SAMPLE)).astype(np.intp)))
    pooled = sample.pooled(mean)
    return State(
        mean=mean,
        settings=settings,
        outcome=Outcome(),
        gram=found.programme.gram,
        count=float(len(answers)),
        variance=1.0,
        noise=NoiseLevels(np.zeros(2)),
        spreads=effect_spreads(sample, np.ones(len(sample)), mean),
        reach=np.array([pooled.min(), pooled.max()]),
        turnable=turnable,
        scatter=None,
        record=Record(len(labels), wild=wild),
        by_name=by_name,
        converged=found.converged and all(holds(pin, mean) for pin in settings.pins),
        judged=Judged.of(answers, labels, sharpness, scale),
    )


@dataclass(frozen=True)
class JudgedUncertainty(Uncertainty):
    @cached_property
    def turning(self) -> dict[int, str]:
        return {}

    @cached_property
    def inclusion(self) -> Inclusion:
        """Each measure against its absence, at even odds, by the Savage-Dickey ratio of the normal approximation."""
        state, layout, rng = self.state, self.state.mean.layout, np.random.default_rng(self.state.settings.seed)
        prior = self._scaled(_prior(state.mean, state.settings, state.turnable))
        gram = self._penalised(prior)[1:, 1:]
        covariance = np.linalg.inv(gram[:-1, :-1])
        centre, odds, ways = covariance @ gram[:-1, -1], np.zeros(len(layout.measures)), np.ones(len(layout.measures))
        for index, measure in enumerate(layout.measures):
            own, rises = np.flatnonzero(layout.owners == index), layout.rises[index]
            odds[index] = _at_zero(prior.centre, prior.covariance, own) - _at_zero(centre, covariance, own)
            if not measure.category:
                ways[index] = ndtr(centre[rises].sum() / np.sqrt(covariance[rises, rises].sum()))
        usable, draws = np.array([not each.constant for each in layout.measures]), (self.count, len(odds))
        signs = 1.0 * (rng.random(draws) < expit(odds + logit(_USUALLY_MATTERS))) * usable
        signs[~signs.any(axis=1)] = usable
        signs[(rng.random(draws) > ways) & np.array(state.turnable)] *= -1
        chances = np.r_[expit(odds) * usable, np.zeros(len(layout.gappy))]
        return Inclusion(np.c_[signs, np.abs(signs[:, layout.gappy])], chances, ways, [])

    def _refits(self) -> list[Mean]:
        state, layout, settings = self.state, self.state.mean.layout, _solving(self.state.settings)
        constraints, prior = MeanConstraints.of(state.mean, settings), self._scaled(_prior(state.mean, settings))
        gram, pull = self._penalised(prior), np.linalg.solve(prior.covariance, prior.centre)
        signs = np.ones_like(self.inclusion.signs) if settings.by_weights else self.inclusion.signs

        def refit(noisy: np.ndarray, draw: int) -> Mean:
            turned = noisy.copy()  # a curve that is turned takes its prior with it
            turned[1:-1, -1] = turned[-1, 1:-1] = noisy[1:-1, -1] - 2 * pull * (signs[draw][layout.owners] < 0)
            return constraints.keeping(signs[draw]).solve(turned)[0].normalised()

        return laplace.draws(gram, gram[:-1, :-1], refit, self.count, np.random.default_rng(settings.seed))

    def _scaled(self, prior: Prior) -> Prior:
        assert self.state.judged
        scale = self.state.judged.scale / self.state.judged.sharpness
        return prior._replace(centre=scale * prior.centre, covariance=scale**2 * prior.covariance)

    def _penalised(self, prior: Prior) -> np.ndarray:
        places = {"base": slice(0, 1), prior.block: slice(1, 1 + len(prior.centre))}
        ridges = {**_BASE.precisions, prior.block: np.linalg.inv(prior.covariance)}
        return with_penalties(self.state.gram, places, ridges, {prior.block: prior.centre})


def _require_applicable(settings: MeasureSettings) -> None:
    of_an_outcome = {
        "smoothness": settings.smoothness is not None,
        "lambda_w": settings.lambda_w is not None,
        "lambda_c": settings.lambda_c,
        "generator": settings.generator not in ("auto", "arithmetic"),
        "response": settings.response,
        "free_ends": not settings.free_ends,
    }
    for name in filter(of_an_outcome.get, of_an_outcome):
        raise InputError(f"{name} applies only to a fit to an outcome. With preferences, leave it at its default.")


def _solving(settings: MeasureSettings) -> MeasureSettings:
    """Pins are in points of the score, so under them the solver itself keeps the ends at 0 and 100."""
    return replace(settings, free_ends=not settings.by_weights)


def _prior(guide: Mean, settings: MeasureSettings, turnable: list[bool] | None = None) -> Prior:
    """A measure that is `turnable` is as likely to fall as to rise. One that is heavy in the `guide` may bend more."""
    layout, centres, curves, offsets = guide.layout, [], [], []
    signs, count = rise_signs(layout, settings), sum(not each.constant for each in layout.measures)
    for index, measure in enumerate(layout.measures):
        offsets += [_LEVELS] * (len(measure.levels) * measure.category) + [_GAPS] * (measure.gaps > 0)
        if measure.category:
            continue
        steps, is_open = measure.eased * (2 if index in settings.tops else 1), bool(turnable and turnable[index])
        line, places = steps * signs[layout.rises[index]], measure.eased.cumsum() - measure.eased / 2
        alike = (1 - _OWN) * np.exp(-0.5 * (np.subtract.outer(places, places) / _STRETCH) ** 2)
        heavy = guide.weights[index] * count if guide.coefficients.any() else 1.0
        size = _BENDING**2 * (_EVEN + (1 - _EVEN) * heavy**2)
        bends = np.outer(steps, steps) * size * (alike + _OWN * np.eye(len(steps)))
        # Bends change the curve's shape, and leave its weight nearly as it is.
        bends -= 0.9 * np.outer(bends.sum(axis=0), bends.sum(axis=0)) / bends.sum()
        centres.append(line * (not is_open and not measure.constant))
        curves.append(bends + np.outer(line, line) * (STRAYING**2 + is_open))
    # The levels start a trace apart, which keeps the weights defined in a table of categories alone.
    centre = np.concatenate([*centres, 1e-6 * np.arange(len(offsets))])
    return Prior("coefficients", centre / count, block_diag(*curves, np.diag(np.square(offsets))) / count**2, count)


def _directed(rough: Mean, settings: MeasureSettings, turnable: list[bool]) -> tuple[Mean, MeasureSettings]:
    """With the directions and the peaks of a fit without constraints."""
    turns = [is_open and rough.rises(index).sum() < -1e-9 for index, is_open in enumerate(turnable)]
    falling, coefficients = np.logical_or(rough.falling, turns).tolist(), rough.coefficients.copy()
    coefficients[rough.layout.turned(turns)] *= -1
    tops = {index: int(control_points(rough.rises(index)).argmax()) for index in settings.tops}
    return replace(rough, falling=falling, coefficients=coefficients), replace(settings, falling=falling, tops=tops)


def _at_zero(centre: np.ndarray, covariance: np.ndarray, own: np.ndarray) -> float:
    """The logarithm of the normal density where these entries are 0, up to a constant."""
    block = covariance[np.ix_(own, own)]
    return float(-0.5 * (centre[own] @ np.linalg.solve(block, centre[own]) + np.linalg.slogdet(block)[1]))
