"""Recognising columns of marks on one scale."""

import numpy as np

from ltacore.reading.columns import Column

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
    return [column for column, alike in zip(columns, near[near.sum(axis=1).argmax()], strict=True) if alike]
