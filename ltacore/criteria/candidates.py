"""From training rows to the fit of each candidate, which is an operator under a straight or a bent response.

η = intercept + slope · operator(marks) + context + the group's own effect
"""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ltacore.core import laplace, ordered, scale
from ltacore.core.design_matrix import DesignMatrix
from ltacore.core.laplace import NOT_NEGATIVE, Mode
from ltacore.core.likelihood import Likelihood
from ltacore.core.number import Noise, Response
from ltacore.core.outcome_model import Conventions, OutcomeModel
from ltacore.core.outcomes import Outcome
from ltacore.core.penalised import Request
from ltacore.core.priors import Normal
from ltacore.core.problem import Block, Problem
from ltacore.core.repeats import repeat_sets
from ltacore.core.response_curve import curve_shapes
from ltacore.core.terms import Linear, Sum, Term, Values
from ltacore.criteria.operators import Name, filled, with_gap_marks
from ltacore.criteria.terms import operator_term, plain_weights
from ltacore.criteria.training import CriteriaSettings, MarkedRows

CONVENTIONS = Conventions(most_levels=500, most_steps=15, least_correlation=0.5, clear_correlation=3.0, fewest_sets=30)
_VAGUE = Normal(100.0)  # the intercept's prior
_STRAYING = 0.25  # by default, each weight may stray from the plain mean's by about so much
_LEAST_SLOPE = 0.1  # standardised: the size of the weights' prior where the marks explain next to nothing
# The weights' prior is relative to the slope at the start. A fit that ends on a much steeper one is made again.
_SAME_SLOPE, _MOST_RESCALINGS = 1.2, 3
_LOGIT_OF_A_DEVIATION = 1.7  # the logistic distribution is close to the normal with this standard deviation
_LEAST_STEP_NOISE = 0.05  # of the outcome's standard deviation, as a start for labels that the marks all but decide
_ROWS_AN_UNKNOWN = 3  # with fewer, a fit can pass through its rows, so the noise gets a floor
_MOST_PIECES = 20  # of a weighted OWA's BUM function
_SHARED_EVENLY = 0.1  # of the shares that a weighted OWA starts from, so that none starts at 0


class Candidate(NamedTuple):
    """A bent response gives a rating with few values a threshold for each, and any other number a rising curve."""

    operator: Name
    bent: bool


class Fitted(NamedTuple):
    mode: Mode
    outcome: Outcome  # as the likelihood takes it
    response: Response

    @property
    def values(self) -> Values:
        return self.mode.at.values

    def expected(self, eta: np.ndarray, values: Values) -> np.ndarray:
        if self.outcome.levels:
            return ordered.expected(eta, values, self.outcome.levels)
        return self.response.expected(eta, values, None)


class Candidates:
    """The marks are standardised together, as (mark − origin) / step. The step is negative if the outcome falls."""

    response: Response
    origin: float
    step: float
    outcome: OutcomeModel

    def __init__(self, rows: MarkedRows, settings: CriteriaSettings, like: "Candidates | None" = None) -> None:
        """With `like`, the blocks mean the same as there."""
        self.rows, self.settings = rows, settings
        self.outcome = OutcomeModel(rows, CONVENTIONS, like.outcome if like else None)
        self.response = like.response if like else scale.standardised(rows.y, rows.weights)
        self.y = (rows.y - self.response.centre) / self.response.unit
        if like:
            self.origin, self.step = like.origin, like.step
        else:
            falls = np.cov(filled(rows.marks).mean(axis=1), rows.y, aweights=rows.weights)[0, 1] < 0
            self.origin, self.step = float(np.nanmean(rows.marks)), float(np.nanstd(rows.marks)) * (-1 if falls else 1)
        self.marks = (rows.marks - self.origin) / self.step
        self._terms: dict[Name, Term] = {}
        self._fits: dict[Candidate, Fitted] = {}

    @cached_property
    def repeats(self) -> np.ndarray:
        return repeat_sets(list(self.rows.marks.T), self.rows.context)

    @cached_property
    def units(self) -> np.ndarray:
        """A number for each row, the same for rows that may not be independent, if there are enough such sets."""
        enough = (each for each in (self.outcome.groups, self.repeats) if each is not None)
        return next((each for each in enough if each.max() + 1 >= CONVENTIONS.fewest_sets), np.arange(len(self.y)))

    def pieces(self, operator: Name) -> int:
        """Of the BUM function. Unequal shares show it between the ranks too."""
        count = len(self.rows.names)
        if self.settings.n_knots:
            return self.settings.n_knots - 1
        return 2 * count if operator == "wowa" and 2 * count <= _MOST_PIECES else count

    def fit(self, candidate: Candidate) -> Fitted:
        if candidate not in self._fits:
            response, start = self._start(candidate)
            for _ in range(_MOST_RESCALINGS):
                found = self._fits[candidate] = self._solved(candidate, response, start)
                if found.values["weights"].sum() < _SAME_SLOPE * max(start["weights"].sum(), _LEAST_SLOPE):
                    break
                start = found.values
        return self._fits[candidate]

    def refit(self, candidate: Candidate, pilot: Fitted, least_noise: float) -> Fitted:
        """The fit to these rows, from a `pilot` to some or all of them."""
        start = dict(pilot.values)
        if len(pilot.mode.programme.weights) < len(self.y):
            start.pop("group", None)
        response = replace(pilot.response, least_noise=max(least_noise, pilot.response.least_noise))
        return self._solved(candidate, response, start)

    def gamma(self, fitted: Fitted) -> float:
        """The γ that a fit's penalty on the weights amounts to."""
        slope = max(fitted.values["weights"].sum(), _LEAST_SLOPE)
        return float(fitted.mode.ridges["weights"] * slope**2 / self._ridge_of_gamma(fitted.outcome))

    def regression(self, columns: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The slopes of these columns beside the context, and their t statistics, which are 0 on too few rows."""
        ones = np.ones(len(y))
        matrix = DesignMatrix(len(y), [columns, self.outcome.context.columns, ones[:, None]])
        inverse = np.linalg.pinv(matrix.gram(ones), hermitian=True)
        slopes = inverse @ (y @ matrix)
        own, spare = slice(columns.shape[1]), len(y) - len(slopes)
        errors = np.sqrt(inverse.diagonal() * np.sum((y - matrix.dot(slopes)) ** 2) / max(spare, 1)) + 1e-6
        return slopes[own], (slopes / errors)[own] * (spare >= len(slopes))

    def with_marks(self, gap_marks: dict[int, float]) -> "Candidates":
        """The same rows, with some criteria's gaps filled."""
        return Candidates(replace(self.rows, marks=with_gap_marks(self.rows.marks, gap_marks)), self.settings, self)

    def _ridge_of_gamma(self, outcome: Outcome) -> float:
        """The objective is in the outcome's variance. On the scale of the log-odds, the noise has that place."""
        return self.rows.weights.sum() / (self._plain_noise**2 if outcome.levels else 1.0)

    def _solved(self, candidate: Candidate, response: Response, start: Values) -> Fitted:
        operator, count, model = candidate.operator, len(self.rows.names), self.outcome
        if candidate.bent and model.steps:
            outcome, response, problem = model.steps, Response(), self._problem(operator, model.as_labels(), start)
        else:
            numbers = scale.with_piles(model.as_numbers(response)) if candidate.bent else model.as_numbers(response)
            outcome, response, problem = Outcome(), numbers.response, self._problem(operator, numbers, start)
        slope, plain = max(start["weights"].sum(), _LEAST_SLOPE), plain_weights(operator, count, self.pieces(operator))
        centres, units = {"weights": slope * plain, "shares": 1 / count}, {"weights": slope**-2, "shares": 1.0}
        if self.settings.gamma is None:
            request = Request(precisions={name: unit / _STRAYING**2 for name, unit in units.items()}, centres=centres)
        else:
            ridge = self.settings.gamma * self._ridge_of_gamma(outcome)
            request = Request({name: ridge * unit for name, unit in units.items()}, centres=centres)
        return Fitted(laplace.mode(problem, request), outcome, response)

    def _problem(self, operator: Name, likelihood: Likelihood, start: Values) -> Problem:
        if operator not in self._terms:
            self._terms[operator] = operator_term(operator, self.marks, self.pieces(operator))
        context, (groups, group_terms, no_effects) = self.outcome.context, self.outcome.group_effects()
        blocks = [Block("intercept", _VAGUE), *context.blocks(1.0), *groups, *self.outcome.own_blocks(likelihood)]
        blocks.append(Block("weights", box=NOT_NEGATIVE))
        blocks += [Block("shares", simplex=True)] if operator == "wowa" else []
        terms = [self._terms[operator], Linear("intercept", np.ones((len(self.y), 1))), *context.terms(), *group_terms]
        return Problem(blocks, Sum(terms), likelihood, context.split() | no_effects | start)

    def _start(self, candidate: Candidate) -> tuple[Response, Values]:
        """Each fit starts from a simpler one. Labels start from their straight fit as numbers."""
        operator, count = candidate.operator, len(self.rows.names)
        if candidate.bent:
            straight = self.fit(Candidate(operator, False))
            if self.outcome.steps:
                return Response(), self._stepped(straight, self.outcome.steps)
            response = replace(scale.laid_out(straight.response, straight.mode.at.local.value), shapes=curve_shapes())
            return response, straight.values | {"curve": np.zeros(response.shapes.shape[1])}
        plain = plain_weights(operator, count, self.pieces(operator))
        unknowns = count * (count + 1) // 2 if operator == "choquet" else len(plain) + count * (operator == "wowa")
        least_noise = self._plain_noise * max(1 - len(self.y) / (_ROWS_AN_UNKNOWN * unknowns), 0.0)
        response = replace(self.response, least_noise=least_noise)
        if operator == "mean":
            means = filled(self.marks).mean(axis=1)
            slope = np.cov(means, self.y)[0, 1] / (means.var() + 1e-12)
            start = {"weights": max(slope, 0.0) * plain, "intercept": np.zeros(1)}
            return response, start | {"noise": np.array(Noise.normal(self._plain_noise))}
        mean = self.fit(Candidate("mean", False)).values
        start = mean | {"weights": mean["weights"].sum() * plain}
        if operator == "wowa":
            shares = mean["weights"] / max(mean["weights"].sum(), 1e-300) + _SHARED_EVENLY / count
            start["shares"] = shares / shares.sum()
        return response, start

    def _stepped(self, straight: Fitted, steps: Outcome) -> Values:
        """With the thresholds halfway between the levels."""
        levels = (np.array(steps.levels) - self.response.centre) / self.response.unit
        factor = _LOGIT_OF_A_DEVIATION / max(straight.mode.dispersion**0.5, _LEAST_STEP_NOISE)
        cuts = factor * (levels[1:] + levels[:-1]) / 2
        start = {name: value if name == "shares" else factor * value for name, value in straight.values.items()}
        del start["noise"]
        return start | {"intercept": start["intercept"] - cuts[0], "gaps": np.log(np.diff(cuts))}

    @cached_property
    def _plain_noise(self) -> float:
        """What a straight line in the plain mean leaves of the standardised outcome."""
        means = filled(self.marks).mean(axis=1)
        explained = np.cov(means, self.y, bias=True)[0, 1] ** 2 / (means.var() * self.y.var() + 1e-12)
        return max(float(np.sqrt(max(1 - explained, 0.0))), _LEAST_STEP_NOISE)
