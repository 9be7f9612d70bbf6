"""The response curve: a generator that the data choose, between the floor and the ceiling that the outcomes show."""

from dataclasses import replace

import numpy as np

from ltacore.core.generator import Generator, Limits, starting_generator
from ltacore.core.selection import passes_bic
from ltacore.measures.gram import Rows, around
from ltacore.measures.mean import Mean
from ltacore.measures.penalties import whole_penalty
from ltacore.measures.programme import Programme, inside_domain
from ltacore.measures.solving import ROUGH, Fit, descended

# An end of the outcomes is a floor or a ceiling if so large a share of them, and so many, lie exactly on it.
_PILE_SHARE, _PILE_ROWS = 0.05, 5
_FEWEST_ROWS = 40  # on fewer, the curves' own freedom leaves nothing to tell a response by
# With fewer, the predictions hold so much of the outcomes' own noise that a curve between the two seems to pay.
_ROWS_A_MEASURE = 10
_SPLINE_PARAMETERS = 3  # about what its prior leaves of its ten slopes
_LOG_ROOM = 1e9  # a geometric response may reach so many times above and below the outcomes


def outcome_limits(y: np.ndarray) -> Limits:
    """An end where outcomes pile up, and else a floor of 0 if none is negative."""
    least, most, pile = y.min(), y.max(), max(_PILE_ROWS, _PILE_SHARE * len(y))
    floor = least if np.count_nonzero(y == least) >= pile else 0.0 if least >= 0 else -np.inf
    return float(floor), float(most if np.count_nonzero(y == most) >= pile else np.inf)


def response_generator(choice: str | float, rows: Rows, ends: np.ndarray | None, response: bool) -> Generator:
    """As a response, the logarithm has no floor or ceiling that could hold back the effects on real rows."""
    g = starting_generator(choice, rows.y, rows.weights, ends)
    if response and choice == "geometric" and ends is None:
        return replace(g, knots=g.knots[0] + g.unit * np.array([0, 1 / _LOG_ROOM, _LOG_ROOM]))
    return g


def restarted(straight: Fit, g: Generator) -> Fit:
    """The straight fit's weights and curves under another generator, where it is tame."""
    mean = straight.mean
    if g.kind == "spline" and straight.settings.free_ends:
        return replace(straight, mean=_carried_over(mean, g)).on(straight.rows)
    coefficients = mean.coefficients / mean.spans.sum()
    mean = replace(mean, generator=g, base=-mean.extremes[0].sum() / mean.spans.sum(), coefficients=coefficients)
    return replace(straight, mean=inside_domain(mean)).on(straight.rows)


def curved(straight: Fit, forced: bool) -> Fit | None:
    """A rough fit under the better of a logarithm and a spline, or None if neither pays and no curve is `forced`."""
    rows = straight.rows
    if not forced and rows.count < max(_FEWEST_ROWS, _ROWS_A_MEASURE * len(straight.mean.measures)):
        return None
    spline = restarted(straight, response_generator("spline", rows, None, True))
    tilt, bends = _score_test(spline)
    if not (forced or passes_bic(2 * tilt**2, 1, rows.count) or passes_bic(2 * bends, _SPLINE_PARAMETERS, rows.count)):
        return None
    best, parameters = None if forced else straight, 0
    candidates = {"geometric": 1} if tilt < 0 and rows.y.min() >= 0 else {}
    for choice, count in (candidates | {"spline": _SPLINE_PARAMETERS}).items():
        start = spline if choice == "spline" else restarted(straight, response_generator(choice, rows, None, True))
        fit = descended(replace(start, settings=replace(start.settings, generator=choice, response=True)), ROUGH)
        if best is None or passes_bic(
            rows.count * np.log(_misfit(best) / _misfit(fit)), count - parameters, rows.count
        ):
            best, parameters = fit, count
    return None if best is straight else best


def _carried_over(mean: Mean, g: Generator) -> Mean:
    """The same predictions under a generator that is straight for now."""
    start, end = g(mean.generator.inverse(np.array([0.0, 1.0])))
    base, coefficients = start + (end - start) * mean.base, (end - start) * mean.coefficients
    return replace(mean, generator=g, base=float(base), coefficients=coefficients)


def _score_test(fit: Fit) -> tuple[float, float]:
    """From a spline that is still straight: the z of an even bend, and what any bend would gain in the deviance.

    The z is negative where effects multiply. Both allow for what the measures' own curves could do in its place.
    """
    g, variance = fit.mean.generator, fit.variance(fit.rows.loss(fit.mean))
    size = g.n_learned
    gram = fit.gram.copy()
    gram[1 + size : -1, 1 + size : -1] += whole_penalty(fit.mean, fit.settings)
    products, coefficients = around(gram), fit.mean.coefficients
    used = size + np.flatnonzero(np.abs(coefficients) > 2 * fit.settings.min_slope * np.abs(coefficients).sum())
    follow = np.linalg.solve(products[np.ix_(used, used)], products[used, :size])
    information = products[:size, :size] - products[:size, used] @ follow
    score = products[:size, -1] - follow.T @ products[used, -1]
    even = np.linspace(-1, 1, size)
    tilt = even @ score / np.sqrt(variance * max(even @ information @ even, 1e-12))
    return float(tilt), float(score @ np.linalg.solve(information + variance * g.prior()[0], score) / variance)


def _misfit(fit: Fit) -> float:
    """The penalised squared error in the outcome's units, which fits under different generators have in common."""
    loss, g = fit.rows.loss(fit.mean), fit.mean.generator
    cost = Programme.of(fit.mean, fit.settings).cost(fit.mean, fit.variance(loss))
    return max(loss + cost, 1e-10 * fit.rows.count) * (g.width / np.ptp(fit.rows.y)) ** 2
