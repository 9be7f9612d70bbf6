"""From training rows to the problem of each candidate, which is an operator under a straight or a bent response.

η = intercept + slope · operator(marks) + context + the group's own effect
"""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from ltacore.bags.members import VAGUE
from ltacore.core import covariates, ordered, penalised, scale
from ltacore.core.effects import Effects
from ltacore.core.number import Noise, NumberLikelihood, Response
from ltacore.core.ordered import OrderedLikelihood
from ltacore.core.outcomes import Outcome
from ltacore.core.penalised import Request, Solution
from ltacore.core.priors import Normal, RandomEffects
from ltacore.core.problem import Block
from ltacore.core.response_curve import curve_shapes
from ltacore.core.terms import Levels, Linear, Sum, Term, Values
from ltacore.criteria import programme
from ltacore.criteria.operators import Name, filled
from ltacore.criteria.programme import NOT_NEGATIVE, CriteriaProblem
from ltacore.criteria.terms import operator_term, plain_weights
from ltacore.criteria.training import Settings, Training

_MOST_CONTEXT_LEVELS = 200
_STRAYING = 0.25  # by default, each weight may stray from the plain mean's by about so much
_LEAST_SLOPE = 0.1  # standardised: the size of the weights' prior where the marks explain next to nothing
# The weights' prior is relative to the slope at the start. A fit that ends on a much steeper one is made again.
_SAME_SLOPE, _MOST_RESCALINGS = 1.2, 3
_LOGIT_OF_A_DEVIATION = 1.7  # the logistic distribution is close to the normal with this standard deviation
_LEAST_STEP_NOISE = 0.05  # of the outcome's standard deviation, as a start for labels that the marks all but decide
_ROWS_AN_UNKNOWN = 3  # with fewer, a fit can pass through its rows, so the noise gets a floor
_GAP_PRIOR = Normal(2.0)
_MOST_STEPS, _ROWS_A_STEP = 15, 8  # of a rating whose steps are learned one by one
_MOST_PIECES = 20  # of a weighted OWA's BUM function
_SHARED_EVENLY = 0.1  # of the shares that a weighted OWA starts from, so that none starts at 0


class Candidate(NamedTuple):
    """A bent response gives a rating with few values a threshold for each, and any other number a rising curve."""

    operator: Name
    bent: bool


class Design:
    """The marks are standardised together, as (mark − origin) / step. The step is negative if the outcome falls."""

    response: Response
    origin: float
    step: float
    context: Effects
    steps: Outcome | None  # the outcome as ordered labels, if it has few values

    def __init__(self, rows: Training, settings: Settings, like: "Design | None" = None) -> None:
        """With `like`, the blocks mean the same as in that design, which is of more rows."""
        self.rows, self.settings = rows, settings
        self.response = like.response if like else scale.standardised(rows.y, rows.weights)
        self.y = (rows.y - self.response.centre) / self.response.unit
        if like:
            self.origin, self.step = like.origin, like.step
        else:
            falls = np.cov(filled(rows.marks).mean(axis=1), rows.y, aweights=rows.weights)[0, 1] < 0
            self.origin, self.step = float(np.nanmean(rows.marks)), float(np.nanstd(rows.marks)) * (-1 if falls else 1)
        self.marks = (rows.marks - self.origin) / self.step
        described = like.context.covariates if like else covariates.describe(rows.context, _MOST_CONTEXT_LEVELS)
        self.context = Effects("context", described, covariates.design(described, rows.context))
        self.steps = like.steps if like else self._steps()
        self._terms: dict[Name, Term] = {}
        self._fits: dict[Candidate, Solution] = {}

    def pieces(self, operator: Name) -> int:
        """Of the BUM function. Unequal shares show it between the ranks too."""
        count = len(self.rows.names)
        if self.settings.n_knots:
            return self.settings.n_knots - 1
        return 2 * count if operator == "wowa" and 2 * count <= _MOST_PIECES else count

    def outcome(self, candidate: Candidate) -> Outcome:
        """The outcome as the candidate's likelihood takes it."""
        return self.steps if self.steps and (candidate.bent or self.rows.outcome.levels) else Outcome()

    def expected(self, solution: Solution, eta: np.ndarray, values: Values) -> np.ndarray:
        if isinstance(likelihood := solution.problem.likelihood, NumberLikelihood):
            return likelihood.response.expected(eta, values, None)
        assert self.steps
        return ordered.expected(eta, values, self.steps.levels)

    def fit(self, candidate: Candidate) -> Solution:
        if candidate not in self._fits:
            likelihood, start = self._start(candidate)
            for _ in range(_MOST_RESCALINGS):
                found = self._fits[candidate] = self._solved(candidate, likelihood, start)
                if found.at.values["weights"].sum() < _SAME_SLOPE * max(start["weights"].sum(), _LEAST_SLOPE):
                    break
                start = found.at.values
        return self._fits[candidate]

    def refit(self, candidate: Candidate, pilot: Solution, least_noise: float) -> Solution:
        """The fit to these rows, from a `pilot` to some or all of them."""
        start, likelihood = dict(pilot.at.values), pilot.problem.likelihood
        if len(likelihood.weights) < len(self.y):
            start.pop("group", None)
        if not isinstance(likelihood, NumberLikelihood):
            return self._solved(candidate, self._ordered(), start)
        response = replace(likelihood.response, least_noise=max(least_noise, likelihood.response.least_noise))
        whole = NumberLikelihood(self.y, self.rows.weights, response)
        return self._solved(candidate, scale.with_piles(whole) if candidate.bent else whole, start)

    def gamma(self, solution: Solution) -> float:
        """The γ that a fit's penalty on the weights amounts to."""
        slope = max(solution.at.values["weights"].sum(), _LEAST_SLOPE)
        return solution.ridge("weights") * slope**2 / self._ridge_of_gamma(solution.problem.likelihood)

    def _ridge_of_gamma(self, likelihood: object) -> float:
        """The objective is in the outcome's variance. On the scale of the log-odds, the noise has that place."""
        return len(self.y) / (self._plain_noise**2 if isinstance(likelihood, OrderedLikelihood) else 1.0)

    def _solved(
        self, candidate: Candidate, likelihood: NumberLikelihood | OrderedLikelihood, start: Values
    ) -> Solution:
        problem, count = self._problem(candidate.operator, likelihood, start), len(self.rows.names)
        slope = max(problem.start["weights"].sum(), _LEAST_SLOPE)
        plain = plain_weights(candidate.operator, count, self.pieces(candidate.operator))
        centres, units = {"weights": slope * plain, "shares": 1 / count}, {"weights": slope**-2, "shares": 1.0}
        if self.settings.gamma is None:
            request = Request(precisions={name: unit / _STRAYING**2 for name, unit in units.items()}, centres=centres)
        else:
            ridge = self.settings.gamma * self._ridge_of_gamma(likelihood)
            request = Request({name: ridge * unit for name, unit in units.items()}, centres=centres)
        return penalised.solve(problem, request, problem.start, step=programme.step)

    def _problem(
        self, operator: Name, likelihood: NumberLikelihood | OrderedLikelihood, start: Values
    ) -> CriteriaProblem:
        if operator not in self._terms:
            self._terms[operator] = operator_term(operator, self.marks, self.pieces(operator))
        spread = _LOGIT_OF_A_DEVIATION / self._plain_noise if isinstance(likelihood, OrderedLikelihood) else 1.0
        blocks = [Block("intercept", VAGUE), *self.context.blocks(spread)]
        terms = [self._terms[operator], Linear("intercept", np.ones((len(self.y), 1))), *self.context.terms()]
        start = self.context.split() | start
        if (groups := self.rows.groups) is not None and 1 < (count := int(groups.max()) + 1) < len(groups):
            blocks.append(Block("group", RandomEffects(count, spread), by_level=True))
            terms.append(Levels("group", groups, count))
            start = {"group": np.zeros(count)} | start
        blocks += [Block("curve")] if "curve" in start else []
        blocks += [Block("gaps", _GAP_PRIOR)] if len(start.get("gaps", ())) else []
        blocks.append(Block("weights", box=NOT_NEGATIVE))
        blocks += [Block("shares", simplex=True)] if operator == "wowa" else []
        return CriteriaProblem(blocks, Sum(terms), likelihood, start)

    def _start(self, candidate: Candidate) -> tuple[NumberLikelihood | OrderedLikelihood, Values]:
        """Each fit starts from a simpler one. Labels start from their straight fit as numbers."""
        operator, count = candidate.operator, len(self.rows.names)
        if candidate.bent:
            straight = self.fit(Candidate(operator, False))
            return self._stepped(straight) if self.steps else self._curved(straight)
        plain = plain_weights(operator, count, self.pieces(operator))
        unknowns = count * (count + 1) // 2 if operator == "choquet" else len(plain) + count * (operator == "wowa")
        least_noise = self._plain_noise * max(1 - len(self.y) / (_ROWS_AN_UNKNOWN * unknowns), 0.0)
        likelihood = NumberLikelihood(self.y, self.rows.weights, replace(self.response, least_noise=least_noise))
        if operator == "mean":
            means = filled(self.marks).mean(axis=1)
            slope = np.cov(means, self.y)[0, 1] / (means.var() + 1e-12)
            start = {"weights": max(slope, 0.0) * plain, "intercept": np.zeros(1)}
            return likelihood, start | {"noise": np.array(Noise.normal(self._plain_noise))}
        mean = self.fit(Candidate("mean", False)).at.values
        start = mean | {"weights": mean["weights"].sum() * plain}
        if operator == "wowa":
            shares = mean["weights"] / max(mean["weights"].sum(), 1e-300) + _SHARED_EVENLY / count
            start["shares"] = shares / shares.sum()
        return likelihood, start

    def _curved(self, straight: Solution) -> tuple[NumberLikelihood, Values]:
        response = cast(NumberLikelihood, straight.problem.likelihood).response
        response = replace(scale.laid_out(response, straight.at.local.value), shapes=curve_shapes())
        likelihood = scale.with_piles(NumberLikelihood(self.y, self.rows.weights, response))
        return likelihood, straight.at.values | {"curve": np.zeros(response.shapes.shape[1])}

    def _stepped(self, straight: Solution) -> tuple[OrderedLikelihood, Values]:
        """With the thresholds halfway between the levels."""
        assert self.steps
        levels = (np.array(self.steps.levels) - self.response.centre) / self.response.unit
        factor = _LOGIT_OF_A_DEVIATION / max(straight.dispersion**0.5, _LEAST_STEP_NOISE)
        cuts = factor * (levels[1:] + levels[:-1]) / 2
        start = {name: factor * value for name, value in straight.at.values.items() if name not in ("noise", "shares")}
        start |= {"intercept": start["intercept"] - cuts[0], "gaps": np.log(np.diff(cuts))}
        return self._ordered(), start | {name: value for name, value in straight.at.values.items() if name == "shares"}

    def _ordered(self) -> OrderedLikelihood:
        assert self.steps
        return OrderedLikelihood(self.steps.codes(self.rows.y), self.rows.weights, len(self.steps.levels))

    def _steps(self) -> Outcome | None:
        if self.rows.outcome.levels:
            return self.rows.outcome
        levels = np.unique(self.rows.y).tolist()
        few = 2 <= len(levels) <= min(_MOST_STEPS, len(self.y) / _ROWS_A_STEP)
        return Outcome("ordered", levels, levels) if few else None

    @cached_property
    def _plain_noise(self) -> float:
        """What a straight line in the plain mean leaves of the standardised outcome."""
        means = filled(self.marks).mean(axis=1)
        explained = np.cov(means, self.y, bias=True)[0, 1] ** 2 / (means.var() * self.y.var() + 1e-12)
        return max(float(np.sqrt(max(1 - explained, 0.0))), _LEAST_STEP_NOISE)
