"""The one rule for wild cells: typing errors, and codes such as −999 that stand among real values."""

import numpy as np

_GAP = 6.0  # spans of the other values; a lognormal sample with σ = 1.5 leaps so far about once in a hundred
_TAIL = 0.2  # the share of the values at each end that may be wild
_STRAYS = 0.01  # the share that may be wild with values of their own; more must repeat a code or two
_CODES = 2
_FEWEST_OTHERS = 3  # distinct values; fewer have no span to speak of
_SAMPLE = 10_000


def wild(values: np.ndarray) -> np.ndarray:
    """True where a value lies beyond a gap that is many times as wide as all that comes before it. NaN is not wild."""
    sample = values[:: len(values) // _SAMPLE + 1]
    sample = sample[np.isfinite(sample)]
    if len(sample) <= _FEWEST_OTHERS:
        return np.zeros(len(values), bool)
    low = np.quantile(sample, _TAIL, method="higher")
    high = np.quantile(sample, 1 - _TAIL, method="lower")
    return _beyond_a_gap(values, low, high) | _beyond_a_gap(-values, -high, -low)


def _beyond_a_gap(values: np.ndarray, low: float, high: float) -> np.ndarray:
    if np.nanmax(values) - high > _GAP * (high - low):
        tail, counts = np.unique(values[values >= high], return_counts=True)
        for last in np.flatnonzero(np.diff(tail) > _GAP * (tail[:-1] - low)):
            few = counts[last + 1 :].sum() <= _STRAYS * len(values) or len(tail) - last - 1 <= _CODES
            if few and tail[last] > low and len(np.unique(values[values <= tail[last]])) >= _FEWEST_OTHERS:
                return values > tail[last]
    return np.zeros(len(values), bool)
