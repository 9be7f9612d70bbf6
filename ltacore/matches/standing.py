"""Who still plays, and has played enough for a rank."""

from dataclasses import dataclass

import numpy as np

from ltacore.matches.container import Lineups

STOPPED, TOO_FEW = "no longer plays", "too few matches"
_LONG_BREAK = 3.0  # times the break that only one in twenty exceeds
_YEAR = 366.0
_ENOUGH = 10  # matches, or a quarter of what the middle member has


@dataclass(frozen=True)
class Activity:
    last: np.ndarray  # the time of each member's last match, or NaN
    since: float  # a member who has not played since then has stopped
    dates: bool

    @classmethod
    def of(cls, played: Lineups, time: np.ndarray, dates: bool, count: int) -> "Activity":
        """A silence must be long beside the members' usual breaks, and beside the whole time."""
        members, when = played.everyone.members, time[played.everyone.owners]
        order, last = np.lexsort((when, members)), np.full(count, np.nan)
        last[members[order]] = when[order]
        breaks = np.diff(when[order])[np.diff(members[order]) == 0]
        usual = np.quantile(breaks[breaks > 0], 0.95) if breaks.any() else np.ptp(time)
        # One mistyped year must not retire all others.
        times = np.unique(time)
        end = times[-2] if len(times) > 2 and times[-1] - times[-2] > times[-2] - times[0] else times[-1]
        least = min((end - times[0]) / 4, _YEAR) if dates else (end - times[0]) / 10
        return cls(last, float(end - max(_LONG_BREAK * usual, least)), dates)


def why_unranked(counts: np.ndarray, activity: Activity | None) -> np.ndarray:
    """For each member, the reason or "". At least two are ranked."""
    stopped = activity.last < activity.since if activity else np.zeros(len(counts), bool)
    stopped &= (~stopped & (counts > 0)).sum() >= 2
    few = counts < max(min(_ENOUGH, np.median(counts[~stopped & (counts > 0)]) / 4), 1)
    few &= (counts == 0) | ((~few & ~stopped).sum() >= 2)
    return np.select([stopped, few], [STOPPED, TOO_FEW], "")
