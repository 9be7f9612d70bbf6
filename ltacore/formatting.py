"""Numbers as people read them. Sentences, labels and printed tables all pass through here; files keep every digit."""

import math
from collections.abc import Iterable

# Outside this range, a row of zeros is harder to read than a power of ten.
_SMALLEST, _LARGEST = 1e-6, 1e15
# Four digits need no separator, and may be a year.
_GROUPED_FROM = 10_000


def number(value: float, digits: int = 4, signed: bool = False) -> str:
    """`value` to `digits` significant digits, with its whole part in full. A gap is the empty string.

    >>> number(477412.3), number(0.000123456), number(2.5, signed=True)
    ('477,412', '0.0001235', '+2.5')
    """
    if math.isnan(value):
        return ""
    if value == 0:
        return "0"
    size, sign = abs(value), "+" * signed
    if not _SMALLEST <= size < _LARGEST:
        return f"{value:{sign}.{digits}g}"
    decimals = max(digits - 1 - math.floor(math.log10(size)), 0)
    grouping = "," * (round(float(size), decimals) >= _GROUPED_FROM)
    text = f"{value:{sign}{grouping}.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def rounded_parts(parts: Iterable[float], decimals: int = 2) -> list[float]:
    """Parts that add up to their rounded sum. Each is rounded up or down, and the largest remainders go up.

    >>> rounded_parts([0.476, 0.238, 0.143, 0.095, 0.048])
    [0.48, 0.24, 0.14, 0.09, 0.05]
    """
    scaled = [float(part) * 10**decimals for part in parts]
    units = [math.floor(part) for part in scaled]
    by_remainder = sorted(range(len(units)), key=lambda at: units[at] - scaled[at])
    for at in by_remainder[: round(sum(scaled)) - sum(units)]:
        units[at] += 1
    return [count / 10**decimals for count in units]


def summing_labels(parts: Iterable[float], decimals: int = 2) -> list[str]:
    """The same as text. Equal shares of 1 that the rounding would make unequal are fractions.

    >>> summing_labels([0.125, 0.875]), summing_labels([1 / 3, 0, 1 / 3, 1 / 3])
    (['0.13', '0.87'], ['1/3', '0', '1/3', '1/3'])
    """
    values = list(parts)
    shares = [value for value in values if abs(value) > _SMALLEST]
    if shares and 10**decimals % len(shares) and all(abs(share - 1 / len(shares)) < _SMALLEST for share in shares):
        return [f"1/{len(shares)}" if value > _SMALLEST else "0" for value in values]
    return [f"{value:.{decimals}f}" for value in rounded_parts(values, decimals)]


def percent(chance: float, decimals: int = 0) -> str:
    """A chance in percent. It is never rounded to a certainty.

    >>> percent(0.734), percent(0.001), percent(0.9999, 1)
    ('73%', 'under 1%', 'over 99.9%')
    """
    least = 10.0 ** -(decimals + 2)
    side = "under " if chance < least else "over " if chance > 1 - least else ""
    return f"{side}{min(max(chance, least), 1 - least):.{decimals}%}"
