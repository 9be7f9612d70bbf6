"""exp and ln as plain arithmetic. A loop that called the C library's could not use vector instructions."""

import math

import numpy as np

from ltacore.core.compiled.jit import inline_kernel

_LN_2, _ROOT_HALF_BITS = math.log(2), int(np.float64(0.5**0.5).view(np.int64))
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(12, -1, -1))
_ATANH_SERIES = tuple(2 / power for power in range(19, 0, -2))


@inline_kernel
def exp(x: float) -> float:
    """2^k × exp(the rest), within the range of a float."""
    x = min(max(x, -700.0), 700.0)
    k = np.floor(x / _LN_2 + 0.5)
    rest, total = x - k * _LN_2, 0.0
    for coefficient in _EXP_SERIES:
        total = total * rest + coefficient
    return total * np.int64((np.int64(np.int32(k)) + 1023) << 52).view(np.float64)


@inline_kernel
def log(x: float) -> float:
    """Of x = 2^k × m > 0, with m near 1. The last product makes the result NaN where x is not finite."""
    bits = np.float64(x).view(np.int64)
    k = (bits - _ROOT_HALF_BITS) >> 52
    m = np.int64(bits - (k << 52)).view(np.float64)
    ratio, total = (m - 1) / (m + 1), 0.0
    for coefficient in _ATANH_SERIES:
        total = total * (ratio * ratio) + coefficient
    return total * ratio + np.int32(k) * _LN_2 + x * 0.0
