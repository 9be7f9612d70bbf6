"""Recognising columns of marks on one scale."""

import numpy as np

from ltacore.reading.columns import Column
from ltacore.words import fold, known_order

_MOST_WORDED = 45
_SLACK = 0.5  # of the common span, by which a column's ends may differ from the common ones
_STRAYS = 0.01  # the share of a column's numbers at each end that does not count, so that a typo changes nothing


def on_one_scale(columns: list[Column]) -> list[Column]:
    """Those whose numbers start and end about where most columns' do."""
    if not (columns := [column for column in columns if len(column.numbers) and not column.is_time]):
        return []
    ends = np.array([np.quantile(column.numbers, [_STRAYS, 1 - _STRAYS]) for column in columns])
    spans = np.ptp(ends, axis=1)
    near = np.abs(ends[:, None] - ends).max(axis=2) <= _SLACK * spans[:, None]
    near &= spans >= _SLACK * spans[:, None]
    # A judge may use only a stretch of the scale, somewhere about its middle.
    centre = near.sum(axis=1).argmax()
    (low, high), middles = ends[centre], ends.mean(axis=1)
    is_inside = (ends[:, 0] >= low) & (ends[:, 1] <= high) & [column.distinct > 2 for column in columns]
    is_sibling = [column.stem is not None and column.stem == columns[centre].stem for column in columns]
    is_alike = near[centre] | (is_inside & ((np.abs(middles - middles[centre]) < 0.3 * spans[centre]) | is_sibling))
    return [column for column, alike in zip(columns, is_alike, strict=True) if alike]


def in_one_wording(columns: list[Column]) -> tuple[list[Column], tuple[str, ...]]:
    """The most columns whose marks are words of one scale, as in a survey's grid, and those words from the lowest."""
    scales = [column for column in columns[:_MOST_WORDED] if column.is_scale and len(column.labels) > 2]
    alike = ([other for other in scales if _common_order([column, other])] for column in scales)
    most = max(alike, key=len, default=[])
    return (most, order) if len(most) > 1 and (order := _common_order(most)) else ([], ())


def _common_order(columns: list[Column]) -> tuple[str, ...]:
    return known_order(list({fold(label): label for column in columns for label in column.labels}.values()))
