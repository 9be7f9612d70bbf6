"""A BUM function that can be dragged, for its lesson and for the pins of bags and matches."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from dashboard.drag import DragChart, Handles
from ltacore.charts.figure import BLUE, ORANGE, Trace, band, guide, line
from ltacore.core.splines import Basis

if TYPE_CHECKING:  # the lesson fits no model, so it need not wait for scikit-learn
    from ltacore.bags.leaderboard import LeaderboardModel

Bum = Callable[[ArrayLike], np.ndarray]
_MOST_STEPS = 12  # more handles would leave no room for a finger


def bum_handles(q: Bum, steps: int) -> Handles:
    """One between each two of so many equal steps."""
    x = np.arange(1, steps) / steps
    names = [f"Weight of the lowest {share:.0%} of the members" for share in x]
    return Handles(x, q(x), names, [BLUE] * len(x), rising=True)


def bum_line(q: Bum, steps: int, x: ArrayLike, at: ArrayLike | None = None, **style: Any) -> Trace:
    """The heights of q over x, following the handles. With `at`, q is read there instead."""
    at = x if at is None else at
    return line(x, q(at), follows=Basis.even(1, steps + 1).bumps(at).toarray()[:, 1:-1], **style)


def operator_chart(model: "LeaderboardModel", learned: "LeaderboardModel | None") -> DragChart:
    """A step for each pinned weight, or else for each member of a usual bag. The `learned` curve stands behind."""
    pinned = model.pinned_weights
    count = model.state.sizes.usual if pinned is None or isinstance(pinned, str) else len(pinned)
    steps, x = min(max(count, 2), _MOST_STEPS), np.union1d(np.linspace(0, 1, 121), model.knots_)
    lines = [guide([0, 1], [0, 1])]
    if learned and learned.has_intervals_:
        ends = learned.bum_intervals(x)
        lines.append(band(x, ends["low"], ends["high"], colour=ORANGE))
    if learned:
        lines.append(line(x, learned.bum(x), colour=ORANGE, width=1.5))
    handles = bum_handles(model.bum, steps)
    return DragChart(
        replace(handles, y=handles.y.round(2)),
        [*lines, bum_line(model.bum, steps, x, width=3)],
        "Drag the operator",
        "Blue: yours. Orange: learned" if learned else "Up gives the lowest scores more weight",
        "Share of the members, lowest score first",
        "Weight that they get",
    )
