"""Which optional parts the data ask for: size terms, a floor, a ceiling, a curve, pairs, heavy tails of the scores, and
weights for repeats.

Quick penalised fits, the *pilots*, decide, so the choice does not depend on the seed.

A curve or a size effect that is left out is made up for by a lean that is not there. So a part is also kept where a
plain mean with it explains the data about as well as a lean without it, and the posterior then weighs the two.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ltacore.bags import heavy_ball
from ltacore.bags.design import Design, Form
from ltacore.bags.pair_screen import pair_signal, plain_residuals
from ltacore.bags.pairs import Synergy
from ltacore.core import newton, penalised, scale
from ltacore.core.penalised import Request, Solution
from ltacore.core.response_curve import curve_shapes
from ltacore.core.selection import passes_bic
from ltacore.core.terms import Values

_EXACT = 1e-3  # residuals this small, on the standardised outcome, leave nothing to explain
_OF_A_STEP = 0.1  # nor do those below this share of the outcome's steps
_ROUNDING = 0.2  # of a step: the least noise, which keeps heavy tails from fitting the commonest value alone
_LEAST_NOISE = 1e-4
_PARAMETERS = 1.5  # what a lean, the size terms or a curve count as, beside their penalties
_RIVAL_PARAMETERS = 1.0  # the same under a plain mean, where keeping a part is the cautious choice
_FEWEST_ROWS = 200  # a smaller table is held to this one's threshold, since each part has several parameters
_LEAST_FREE = 0.25
_REWEIGHTINGS, _UNCHANGED = 4, 1.25  # the most, and the growth of ‖increments‖² under which they stop
_PEAKED = 1.5  # times the mean's ‖increments‖²
_LITTLE_NOISE = 0.3  # on the standardised outcome. More noise smooths the local minima away
_SHARPENINGS = 4  # at most
_HINT_OF_A_LEAN = 0.025  # of the orness; a verdict claims nothing under 0.03
_HINT_OF_HEAVY_TAILS = -0.5  # the log odds of heavy tails. The posterior has the last word
_CLEAR_PAIRS, _HINT_OF_PAIRS = 3.0, 2.0  # signals that about 3 and 10 in 100 tables without pairs show by chance
# Where the residuals are this small, a pilot's own faults show in them, such as two close scores in the wrong order.
_NEARLY_EXACT, _BEYOND_FAULTS = 0.1, 5.0
_ONLY_A_START = 0.005  # the tolerance of a pilot with pairs, which is compared with no other
_FEW_PAIRS = 45  # those of ten members. They cost so little time that a hint is enough


class Choice(NamedTuple):
    form: Form  # its likelihood has heavy tails, and weights that allow for repeats
    fits: list[Solution]  # the best first. The chains take turns at starting from them
    repeat_correlation: float


def first_step(design: Design, form: Form) -> tuple[Values, float]:
    """A ridge-penalised mean, since equal scores have no order yet, and about the freedom that it uses."""
    held = design.problem(form).holding("increments")
    start, linear = penalised.estimated(Solution(held, held.at(held.start), newton.Penalties({})), Request())
    return newton.step(held, start.at, linear, start.penalties), start.freedom


def choose_form(design: Design) -> Choice:
    settings, pilots = design.settings, _Pilots(design)
    parts = pilots.candidates
    for part, asked in (("curve", settings.response), ("size", settings.size_terms)):
        if part in parts and asked is None and not pilots.needs(part, parts):
            parts -= {part}
    if settings.synergy is not False and pilots.takes_pairs(parts):
        parts |= {"pairs"}
    best = pilots.fit(parts)
    form, correlation = _with_repeats(design, pilots.form(parts), best)
    if design.has_noise and settings.response is not False:
        form = _never_negative(design, form, best)
    starts = pilots.starts(parts) if settings.automatic else [best]
    form = replace(form, heavy_tailed_scores=settings.automatic and pilots.show_heavy_tails(parts))
    return Choice(form, starts, correlation)


class _Pilots:
    """Fits with some of the `candidates`, each made once."""

    def __init__(self, design: Design) -> None:
        self._design, form, wanted = design, design.plain, design.settings.response
        self._base, self._precisions = _first_pilot(design, form)
        self._form, self.candidates = _with_repeats(design, form, self._base)[0], frozenset(["size"] * form.sized)
        self._synergy: Synergy | None = None
        self._fits: dict[tuple[frozenset[str], bool], Solution] = {}
        self._log_odds: dict[bytes, float] = {}
        if design.has_noise:
            likelihood: Any = self._form.likelihood
            step = scale.step(likelihood.y)
            exact = np.std(likelihood.y - self._base.at.local.value) < max(_EXACT, _OF_A_STEP * step)
            response = replace(likelihood.response, least_noise=max(_ROUNDING * step * (not exact), _LEAST_NOISE))
            likelihood = replace(likelihood, response=response, heavy_tails=True)
            bends = wanted or (wanted is None and not exact)
            self._form = replace(self._form, likelihood=scale.with_piles(likelihood) if bends else likelihood)
            self._base = self.fit(self.candidates)
            self._form = self._form.changed(response=scale.laid_out(self._form.response, self._base.at.local.value))
            self.candidates |= {"curve"} if bends else set()

    def form(self, parts: frozenset[str]) -> Form:
        form = replace(self._form, sized="size" in parts, synergy=self._synergy if "pairs" in parts else None)
        return form.changed(response=replace(form.response, shapes=curve_shapes())) if "curve" in parts else form

    def fit(self, parts: frozenset[str], mean: bool = False) -> Solution:
        if (parts, mean) not in self._fits:
            problem, base, held = self._design.problem(self.form(parts)), self._base, self._precisions
            start = problem.start | (self.fit(parts - {"pairs"}, mean) if "pairs" in parts else base).at.values
            if mean:
                problem, start = problem.holding("increments"), start | {"increments": problem.start["increments"]}
            if "curve" in parts:
                # Ever smaller scores could hide behind an ever steeper curve, so the learned strengths stay.
                held = base.penalties.precisions | held
            if self._synergy and "pairs" in parts:
                # The pairs start out as large as the noise. A chain shrinks them sooner than it would make them grow.
                lengths = self._synergy.columns.power(2).sum(axis=1)
                held = held | {"pairs": lengths.mean() / min(base.dispersion, 1.0)}
            request = Request(precisions=held, tolerance=_ONLY_A_START if "pairs" in parts else None)
            self._fits[parts, mean] = penalised.solve(problem, request, start, base)
        return self._fits[parts, mean]

    def needs(self, part: str, parts: frozenset[str]) -> bool:
        full, simpler = self.fit(parts), self.fit(parts - {part})
        if simpler.dispersion < _EXACT**2:
            return False
        if self._beats(full, simpler, _PARAMETERS):
            return True
        if abs(self._design.orness(simpler.at.values) - 0.5) < _HINT_OF_A_LEAN:
            return False
        mean = self.rival(parts, full)
        return mean is not None and self._beats(mean, self.fit(parts - {part}, mean=True), _RIVAL_PARAMETERS)

    def takes_pairs(self, parts: frozenset[str]) -> bool:
        """Whether pairs join these parts. They come last, so they get only what an OWA and a curve leave over."""
        without, asked = self.fit(parts), self._design.settings.synergy
        if without.dispersion < _EXACT**2 and not asked:
            return False
        self._synergy = self._design.synergy(plain_residuals(without))
        if self._synergy is None or asked:
            return self._synergy is not None
        few = len(self._synergy.pairs) <= _FEW_PAIRS
        bar = _HINT_OF_PAIRS if few else _CLEAR_PAIRS
        if without.dispersion < _NEARLY_EXACT**2:
            return self._pair_signal(parts) > _BEYOND_FAULTS
        if (found := self._pair_signal(parts)) > bar:
            return True
        # A curve takes up much of what pairs do. Where either would serve, the posterior weighs the two.
        return "curve" in parts and (few or found > _HINT_OF_PAIRS) and self._pair_signal(parts - {"curve"}) > bar

    def _pair_signal(self, parts: frozenset[str]) -> float:
        assert self._synergy
        return pair_signal(self._synergy, self.fit(parts), self._design.training.bags.identities)

    def show_heavy_tails(self, parts: frozenset[str]) -> bool:
        """Whether a few scores may lie far from the rest. A lean would hide that, so it is judged under a mean."""
        fits = (self.fit(each, mean=self._design.learns_operator) for each in (parts, parts - {"curve"}))
        return any(self._log_odds_of_heavy_tails(fit) > _HINT_OF_HEAVY_TAILS for fit in fits)

    def _log_odds_of_heavy_tails(self, fit: Solution) -> float:
        scores = fit.at.values["scores"]
        if (key := scores.tobytes()) not in self._log_odds:
            self._log_odds[key] = self._design.members.log_odds_of_heavy_tails(scores)
        return self._log_odds[key]

    def _deviance(self, fit: Solution) -> float:
        """A pilot's prior is normal. A part must not be paid for merely making the scores look so."""
        return fit.deviance - 2 * max(self._log_odds_of_heavy_tails(fit), 0.0)

    def starts(self, parts: frozenset[str]) -> list[Solution]:
        """Chains that start together agree for no good reason, so some start from a plain mean if that is a rival.

        Pairs can stand in for a lean better than a pilot shows, so with them one of the four chains always does.
        """
        best = self.fit(parts)
        if "pairs" not in parts or not self._design.learns_operator:
            return [best, self.rival(parts, best) or best]
        return [best] if self._design.settings.for_folds else [best, best, best, self.fit(parts, mean=True)]

    def rival(self, parts: frozenset[str], leaning: Solution) -> Solution | None:
        """The fit under a plain mean, unless the `leaning` one is clearly better."""
        if not self._design.learns_operator or leaning.dispersion < _EXACT**2:
            return None
        mean = self.fit(parts, mean=True)
        return None if self._beats(leaning, mean, _PARAMETERS) else mean

    def _beats(self, one: Solution, other: Solution, parameters: float) -> bool:
        """A gain counts by the share of the rows that the fit leaves free, since on few rows anything fits."""
        rows = one.problem.rows
        gain = (self._deviance(other) - self._deviance(one)) * max(1 - one.freedom / rows, _LEAST_FREE)
        return passes_bic(gain, parameters, max(rows, _FEWEST_ROWS))


def _first_pilot(design: Design, form: Form) -> tuple[Solution, dict[str, float]]:
    """A straight fit, and the penalty on its increments.

    Concentrated weights let the scores shrink, which a joint maximum rewards and the posterior does not. The reward
    grows as ln ‖increments‖², and so does this penalty, which is reached by reweighting.
    """
    (values, freedom), problem, fit = first_step(design, form), design.problem(form), None
    for _ in range(_REWEIGHTINGS):
        squares = values["increments"] @ values["increments"]
        precisions = {"increments": (design.basis.size + freedom) / squares}
        fit = penalised.solve(problem, Request(precisions=precisions), values, fit)
        if (values := fit.at.values)["increments"] @ values["increments"] < _UNCHANGED * squares:
            break
    assert fit is not None
    return _sharpened(design, fit, precisions), precisions


def _sharpened(design: Design, fit: Solution, precisions: dict[str, float]) -> Solution:
    """The fit, or a better one that starts with all weight on its heaviest rank.

    Under a minimum, a maximum or a median with little noise, two scores in the wrong order are a deep local minimum.
    What it leaves unexplained would be taken for a curve, for pairs or for likeness between repeats.
    """
    increments, even, request = fit.at.values["increments"], design.basis.diagonal, Request(precisions=precisions)
    peaked = increments @ increments > _PEAKED * (even @ even)
    if not (peaked and fit.dispersion < _LITTLE_NOISE**2 and design.learns_operator and heavy_ball.suits(design)):
        return fit

    def cost(solution: Solution) -> float:
        return solution.deviance + precisions["increments"] * np.sum(solution.at.values["increments"] ** 2)

    problem, peak = fit.problem, np.eye(len(even))[np.argmax(increments / even)]
    for _ in range(_SHARPENINGS):
        start = fit._replace(at=problem.at(fit.at.values | {"increments": peak}), freedom=0.0)
        other = penalised.solve(problem, request, heavy_ball.heavy_ball(penalised.estimated(start, request)[0]), fit)
        if cost(other) > cost(fit) - 1:
            break
        fit = other
    return fit


def _with_repeats(design: Design, form: Form, fit: Solution) -> tuple[Form, float]:
    residuals = fit.problem.likelihood.residuals(fit.at.local.value, fit.at.values)
    weights, correlation = design.repeat_weights(residuals, fit.freedom)
    return form.changed(weights=design.training.weights * weights), correlation


def _never_negative(design: Design, form: Form, fit: Solution) -> Form:
    """An outcome that is never negative gets a floor at 0, once it is curved or a straight fit would go below."""
    response = form.response
    zero = -response.centre / response.unit
    crosses = response.curved or fit.at.local.value.min() < zero - _EXACT
    if design.training.y.min() < 0 or response.floor > zero or not crosses:
        return form
    return form.changed(response=replace(response, floor=zero))
