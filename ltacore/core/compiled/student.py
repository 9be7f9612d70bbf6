"""Student's t distribution. Compiled code that called SciPy's could not be cached."""

import math

from ltacore.core.compiled.jit import kernel

_NEARLY_NORMAL = 1e4  # degrees of freedom, beyond which differences of ln Γ lose their digits
_MOST_TERMS = 500


@kernel
def log_peak(tail: float) -> tuple[float, float]:
    """The log density at 0, and its derivative in the degrees of freedom."""
    if tail > _NEARLY_NORMAL:
        return -math.log(2 * math.pi) / 2 - 1 / (4 * tail), 1 / (4 * tail * tail)
    nudge = 1e-4 * tail
    return _log_peak(tail), (_log_peak(tail + nudge) - _log_peak(tail - nudge)) / (2 * nudge)


@kernel
def _log_peak(tail: float) -> float:
    return math.lgamma((tail + 1) / 2) - math.lgamma(tail / 2) - math.log(tail * math.pi) / 2


@kernel
def log_cdf(z: float, tail: float) -> float:
    """Through the incomplete beta function, on the side where its continued fraction is quick."""
    tail = min(tail, _NEARLY_NORMAL)
    x, log_density = tail / (tail + z * z), _log_peak(tail) - (tail + 1) / 2 * math.log1p(z * z / tail)
    if x > (tail + 2) / (tail + 5):
        return math.log(0.5 + z * math.exp(log_density) * _fraction(0.5, tail / 2, 1 - x))
    log_beyond = log_density + math.log(abs(z) / tail * _fraction(tail / 2, 0.5, x))
    return log_beyond if z < 0 else math.log1p(-math.exp(log_beyond))


@kernel
def _fraction(a: float, b: float, x: float) -> float:
    """I_x(a, b) over x^a (1 − x)^b / (a B(a, b)), by Lentz's method."""
    upper, lower = 1.0, 1 / (1 - (a + b) * x / (a + 1))
    value = lower
    for m in range(1, _MOST_TERMS):
        for term in (m * (b - m) / (a + 2 * m - 1), -(a + m) * (a + b + m) / (a + 2 * m + 1)):
            term *= x / (a + 2 * m)
            upper, lower = 1 + term / upper, 1 / (1 + term * lower)
            value *= upper * lower
        if abs(upper * lower - 1) < 1e-12:
            break
    return value
