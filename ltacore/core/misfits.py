"""The training rows that a model explains far worse than the rest.

Heavy tails keep such a row from steering the fit, and would also excuse it. So a number is judged by the scatter of the
other rows, and a label by its chance.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import ndtri, stdtrit

from ltacore.core import ordered
from ltacore.core.number import Noise, Response
from ltacore.core.outcomes import Observed
from ltacore.core.scale import standardised, step
from ltacore.core.terms import Values
from ltacore.errors import listing, quote
from ltacore.formatting import number, percent

_FALSE_ALARM = 0.002  # that any row is named, where the noise is normal
_BULK = 0.9  # the share of the rows that sets the scatter
_SLIGHT = 0.5  # of the outcomes' standard deviation. Beside a near-perfect fit, any miss would stand out
_SEVERAL = 6  # rows
_NAMED = 3

Drawn = Sequence[tuple[np.ndarray, Values]]


def worst_rows(rows: Observed, response: Response, drawn: Drawn, log_size: np.ndarray | None = None) -> Iterator[str]:
    """A sentence, if there are such rows. `drawn` holds the rows' η under a few draws, each with its draw."""
    found = (
        _far_numbers(rows, response, drawn, log_size)
        if rows.outcome.kind == "number"
        else _unlikely_labels(rows, drawn)
    )
    if found:
        yield (
            f"The model explains {len(found):,} {'row' if len(found) == 1 else 'rows'} far worse than the rest: "
            f"{listing(found, _NAMED, quoted=False)}. Look for a typing error, or for a cause that the model lacks."
        )


def _far_numbers(rows: Observed, response: Response, drawn: Drawn, log_size: np.ndarray | None) -> list[str]:
    expected = np.mean([response.expected(eta, values, log_size) for eta, values in drawn], axis=0)
    scales = np.mean([response.scale(eta, Noise(*values["noise"]), log_size) for eta, values in drawn], axis=0)
    # One far row can teach the fit that rows like it are noisy, so none gets more noise than several others have.
    scales = np.minimum(scales, np.sort(scales, axis=None)[-_SEVERAL:][0])
    misses, standard = np.abs(rows.y - expected), (rows.y - response.centre) / response.unit
    # A row on a floor or a ceiling shows less than its whole miss.
    inside = ~(np.isclose(standard, response.floor) | np.isclose(standard, response.ceiling))
    if inside.sum() < 2 or np.ptp(rows.y) == 0:
        return []
    # A row must stand out whether its weight is a precision or an importance and, behind a curve, also as a ratio.
    readings = [misses / scales, misses / scales * np.sqrt(rows.weights)]
    if response.curved and min(rows.y.min(), expected.min()) > 0:
        readings.append(np.abs(np.log(rows.y / expected)))
    deviations = np.min([_in_deviations(each, inside) for each in readings], axis=0)
    # A quantile is worth about half as many rows as a standard deviation.
    bar = -stdtrit(inside.sum() / 2, _FALSE_ALARM / (2 * len(misses)))
    least = max(_SLIGHT * standardised(rows.y, rows.weights).unit, step(rows.y))
    far = np.flatnonzero((deviations > bar) & (misses > least))
    return [
        f"position {rows.kept[row]} ({number(rows.y[row])}, where it expects {number(expected[row], 3)})"
        for row in far[np.argsort(-deviations[far])]
    ]


def _in_deviations(misses: np.ndarray, counted: np.ndarray) -> np.ndarray:
    scatter = np.quantile(misses[counted], _BULK) / ndtri((1 + _BULK) / 2)
    return misses / max(scatter, 1e-9 * misses.max(), 1e-300)


def _unlikely_labels(rows: Observed, drawn: Drawn) -> list[str]:
    chances, codes = np.mean([ordered.chances(*draw) for draw in drawn], axis=0), rows.outcome.codes(rows.y)
    own, up_to = (each[np.arange(len(codes)), codes] for each in (chances, chances.cumsum(axis=1)))
    so_extreme = np.minimum(up_to, 1 - up_to + own)
    far = np.flatnonzero(so_extreme < _FALSE_ALARM / len(codes))
    return [
        f"position {rows.kept[row]} ({quote(rows.outcome.classes[codes[row]])}, with a chance {percent(own[row], 1)})"
        for row in far[np.argsort(so_extreme[far])]
    ]
