"""The response curve: a generator that the data choose, between the floor and the ceiling that the outcomes show."""

from dataclasses import replace

import numpy as np

from ltacore.core.selection import passes_bic
from ltacore.measures.generator import Generator, starting_generator
from ltacore.measures.mean import Mean
from ltacore.measures.penalties import shrinkage, whole_penalty
from ltacore.measures.solving import ROUGH, Fit, Rows, descended
from ltacore.measures.terms import around

_FEWEST_ROWS = 40  # on fewer, the curves' own freedom leaves nothing to tell a response by
# With fewer, the predictions hold so much of the outcomes' own noise that a curve between the two seems to pay.
_ROWS_A_MEASURE = 10
_SPLINE_PARAMETERS = 3  # about what its prior leaves of its ten slopes
_LOG_ROOM = 1e9  # a geometric response may reach so many times above and below the outcomes


def response_generator(choice: str | float, rows: Rows, ends: np.ndarray | None, response: bool) -> Generator:
    """As a response, the logarithm has no floor or ceiling that could hold back the effects on real rows."""
    g = starting_generator(choice, rows.y, rows.weights, ends)
    if response and choice == "geometric" and ends is None:
        return replace(g, knots=g.knots[0] + g.unit * np.array([0, 1 / _LOG_ROOM, _LOG_ROOM]))
    return g


def restarted(straight: Fit, g: Generator) -> Fit:
    """The straight fit's weights and curves under another generator, away from its steep ends. Not yet linearised."""
    mean = straight.mean
    if g.kind == "spline" and straight.settings.free_ends:
        return replace(straight, mean=_carried_over(mean, g), programme=None)
    mean = replace(mean.normalised(), generator=g)
    return replace(straight, mean=mean.inside_domain(), programme=None, group_effects=None)


def curved(straight: Fit, forced: bool) -> Fit | None:
    """A rough fit under the better of a logarithm and a spline, or None if neither pays and no curve is `forced`."""
    rows = straight.rows
    if not forced and rows.count < max(_FEWEST_ROWS, _ROWS_A_MEASURE * len(straight.mean.measures)):
        return None
    spline = restarted(straight, response_generator("spline", rows, None, True)).on(rows)
    tilt, bends = _score_test(spline)
    if not (forced or passes_bic(2 * tilt**2, 1, rows.count) or passes_bic(2 * bends, _SPLINE_PARAMETERS, rows.count)):
        return None
    best, parameters = None if forced else spline, 0
    candidates = {"geometric": 1} if tilt < 0 and rows.y.min() >= 0 else {}
    for choice, count in (candidates | {"spline": _SPLINE_PARAMETERS}).items():
        start = spline if choice == "spline" else restarted(straight, response_generator(choice, rows, None, True))
        start = replace(start, settings=replace(start.settings, generator=choice, response=True))
        fit = descended(start, ROUGH, spline.variance)
        if best is None or passes_bic(_deviance(best) - _deviance(fit), count - parameters, rows.count):
            best, parameters = fit, count
    return None if best is spline else best


def _carried_over(mean: Mean, g: Generator) -> Mean:
    """The same predictions under a generator that is straight for now."""
    start, end = g(mean.generator.inverse(np.array([0.0, 1.0])))
    base, coefficients = start + (end - start) * mean.base, (end - start) * mean.coefficients
    return replace(mean, generator=g, base=float(base), coefficients=coefficients)


def _score_test(fit: Fit) -> tuple[float, float]:
    """From a spline that is still straight: the z of an even bend, and what any bend would gain in the deviance.

    The z is negative where effects multiply. Both allow for what the measures' own curves could do in its place.
    """
    g, variance, coefficients = fit.mean.generator, fit.variance, fit.mean.coefficients
    size, products = g.n_learned, around(fit.gram)
    used = size + np.flatnonzero(np.abs(coefficients) > 2 * fit.settings.min_slope * np.abs(coefficients).sum())
    # Shrunken levels leave residuals that a steeper curve would take up without any bend. So the sum of their effects
    # joins the rivals as one more column, which has no penalty.
    levels = coefficients * (np.arange(len(coefficients)) >= fit.mean.layout.n_rises)
    stretch = products[:, size:-1] @ levels
    products[size:-1, size:-1] += whole_penalty(fit.mean, fit.settings)
    rivals = np.c_[products[:, used], stretch]
    among = np.vstack([rivals[used], np.r_[stretch[used], stretch[size:-1] @ levels + 1e-9 * fit.rows.count]])
    follow = np.linalg.solve(among, rivals[:size].T)
    information, score = products[:size, :size] - rivals[:size] @ follow, products[:size, -1] - rivals[-1] @ follow
    even = np.linspace(-1, 1, size)
    tilt = even @ score / np.sqrt(variance * max(even @ information @ even, 1e-12))
    return float(tilt), float(score @ np.linalg.solve(information + variance * g.prior()[0], score) / variance)


def _deviance(fit: Fit) -> float:
    """In the outcome's units, which fits under different generators have in common.

    The levels' effects are integrated out, or a steeper curve would be paid for letting them shrink.
    """
    mean, (precision, centre) = fit.mean, fit.mean.generator.prior()
    bend, levels = mean.values["curve"] - centre, slice(-1 - mean.layout.size + mean.layout.n_rises, -1)
    cost = mean.coefficients @ whole_penalty(mean, fit.settings) @ mean.coefficients
    misfit = max(fit.error + cost + fit.variance * bend @ precision @ bend, 1e-10 * fit.rows.count)
    complexity = np.linalg.slogdet(around(fit.gram)[levels, levels] + shrinkage(mean.layout, fit.settings.shrinkage))[1]
    return float(fit.rows.count * np.log(misfit * (mean.generator.width / np.ptp(fit.rows.y)) ** 2) + complexity)
