"""What the outcomes themselves show of their scale: its unit, its steps, and a floor or a ceiling."""

from dataclasses import replace

import numpy as np
from scipy.optimize import brentq

from ltacore.core.number import Noise, NumberLikelihood, Response
from ltacore.core.rounded import RoundedLikelihood
from ltacore.core.terms import Values

_FENCE = 3.0  # widths of the central 90% beyond which a value counts for no more in the unit
_FEWEST_IN_A_PILE, SMALLEST_PILE = 5, 0.01  # rows, and their share
_MOST_RATINGS = 11  # a scale from 0 to 10
_NARROWEST = 0.15  # of the outcome's standard deviation: the least spread of η that a curve is laid out for
_CHANCE_SKEW = 1.5  # standard errors. One odd row alone gives a mean residual of one standard error


def standardised(y: np.ndarray, weights: np.ndarray) -> Response:
    """A straight response around the outcomes' mean, in their standard deviation. A far value does not stretch it."""
    low, high = np.quantile(y, [0.05, 0.95])
    winsorised = np.clip(y, low - _FENCE * (high - low), high + _FENCE * (high - low)) if high > low else y
    centre, span = np.average(winsorised, weights=weights), np.ptp(winsorised)
    return Response(
        float(centre), float(span * np.sqrt(np.average(((winsorised - centre) / span) ** 2, weights=weights)))
    )


def step(y: np.ndarray) -> float:
    """The usual distance between neighbouring values: 1 for stars, and next to nothing for a fine scale."""
    return float(np.median(np.diff(np.unique(y))))


def laid_out(response: Response, eta: np.ndarray) -> Response:
    """The response with its middle and spread set to those of η."""
    return replace(response, middle=float(eta.mean()), spread=float(max(eta.std(), _NARROWEST)))


def piles(y: np.ndarray, share: float) -> tuple[float, float]:
    """The lowest and the highest outcome where this share of the rows lie exactly on them, and else an open end."""
    ends, fewest = np.array([y.min(), y.max()]), max(_FEWEST_IN_A_PILE, share * len(y))
    floor, ceiling = np.where([np.count_nonzero(y == end) >= fewest for end in ends], ends, [-np.inf, np.inf]).tolist()
    return floor, ceiling


def with_piles(likelihood: NumberLikelihood) -> NumberLikelihood:
    """Where outcomes pile up at an end, that end is a floor or a ceiling, and the rows on it are censored."""
    values = np.unique(likelihood.y)
    # On a coarse scale every value recurs, so a pile must be high beside the others too.
    floor, ceiling = piles(likelihood.y, max(SMALLEST_PILE, 0.5 / len(values)))
    if len(values) < 3 or np.isinf([floor, ceiling]).all():
        return likelihood
    if len(values) <= _MOST_RATINGS:
        # Ratings can be all but free of noise, and some must be left for the likelihood to be smooth.
        least = likelihood.response.least_noise / 2
        response = replace(likelihood.response, floor=float(values[0]), ceiling=float(values[-1]), least_noise=least)
        return RoundedLikelihood.of(replace(likelihood, response=response), step(likelihood.y))
    sides = (likelihood.y == ceiling) * 1.0 - (likelihood.y == floor)
    censored = np.flatnonzero(sides)
    # A value is reached from half a step before it.
    y = likelihood.y - sides * step(likelihood.y) / 2
    response = replace(likelihood.response, floor=floor, ceiling=ceiling)
    return replace(likelihood, y=y, response=response, censored=censored, sides=sides[censored])


def skew(y: np.ndarray, likelihood: NumberLikelihood, draws: list[tuple[np.ndarray, Values]]) -> float:
    """The mean of ε under which the training rows' expected outcomes average to `y`, from some draws of η.

    Heavy tails fit the bulk of the outcomes, which under skewed noise is not their mean. The correction fades out
    smoothly where the mean residual is within chance, so that no single row switches it on.
    """
    weights = likelihood.weights / likelihood.weights.sum()

    def residuals(mean: float) -> np.ndarray:
        expected = likelihood.response.expected
        each = [expected(eta, values | {"skew": np.array([mean])}, likelihood.log_size) for eta, values in draws]
        return y - np.mean(each, axis=0)

    plain = residuals(0.0)
    bias = weights @ plain
    error = np.sqrt(weights @ (plain - bias) ** 2 / likelihood.weights.sum())
    if abs(bias) <= _CHANCE_SKEW * error:
        return 0.0
    left = bias * (_CHANCE_SKEW * error / bias) ** 4
    eta, values = draws[0]
    scale = np.mean(likelihood.response.scale(eta, Noise(*values["noise"]), likelihood.log_size))
    far = bias / (likelihood.response.unit * scale)
    while (weights @ residuals(far) - left) * bias > 0 and abs(far) < 1e6:
        far *= 2
    return float(brentq(lambda mean: weights @ residuals(mean) - left, 0.0, far, rtol=1e-3)) if abs(far) < 1e6 else 0.0
