"""Time: the training matches in periods, and each member's score in each of them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ltacore.errors import InputError

_DAY = pd.Timedelta(days=1)
_EPOCH = pd.Timestamp(0, tz="UTC")


def moments(time: Any, count: int) -> tuple[np.ndarray, bool]:
    """A number for each of `count` matches, or NaN, and whether they are dates, which count in days since 1970."""
    values = pd.Series([time] * count if np.ndim(time) == 0 else list(np.ravel(time))).infer_objects()
    if len(values) != count:
        raise InputError(f"There must be one time for each of the {count:,} matches, but there are {len(values):,}.")
    if pd.api.types.is_numeric_dtype(values):
        return values.astype(float).replace([np.inf, -np.inf], np.nan).to_numpy(), False
    try:
        return ((pd.to_datetime(values, utc=True, format="ISO8601") - _EPOCH) / _DAY).to_numpy(float), True
    except (ValueError, TypeError):
        raise InputError('time must hold numbers or dates. Write a date in text as "2024-12-31".') from None


def known_moments(time: Any, count: int, kept: np.ndarray) -> tuple[np.ndarray | None, bool]:
    """The same for the training matches at the positions `kept`, each of which needs a time if any is given."""
    if time is None:
        return None, False
    when, dates = moments(time, count)
    if (missing := np.isnan(when[kept])).any():
        raise InputError(f"The time at position {kept[missing.argmax()]} is missing.")
    return when[kept], dates


@dataclass(frozen=True)
class Periods:
    """Stretches of time with about equally many matches. Period p runs from `starts[p]`, and stands at `centres[p]`."""

    starts: np.ndarray
    centres: np.ndarray
    end: float  # the time of the last match
    dates: bool

    @classmethod
    def of(cls, time: np.ndarray, dates: bool, most: int) -> "Periods":
        starts = np.unique(np.quantile(time, np.arange(most) / most, method="higher"))
        if len(distinct := np.unique(time)) <= most:
            starts = distinct
        # A median is not moved by one mistyped year.
        centres = pd.Series(time).groupby(np.searchsorted(starts, time, "right")).median().to_numpy()
        return cls(starts, centres, float(time.max()), dates)

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def span(self) -> float:
        return float(np.ptp(self.centres))

    def number(self, time: np.ndarray) -> np.ndarray:
        """Each time's period. Later ones go on at the mean length, for as long again. A gap counts as the last."""
        last = len(self) - 1
        time = np.nan_to_num(time, nan=self.centres[-1])
        ahead = np.clip(np.round((time - self.centres[-1]) / self.span * last), 0, last).astype(int) * (time > self.end)
        return np.maximum(np.searchsorted(self.starts, time, "right") - 1, 0) + ahead

    def shown(self, time: np.ndarray) -> Any:
        """As dates, if they were given so."""
        return pd.to_datetime(time, unit="D").round("s") if self.dates else time


@dataclass(frozen=True)
class History:
    """Each array has one row a period and one column a member. The scores of the last period are the present ones."""

    periods: Periods
    scores: np.ndarray
    deviations: np.ndarray  # of the scores, given the data
    counts: np.ndarray  # of matches
