"""The state of a match model in a model file: that of its sides, as for bags, and what only matches have."""

from typing import Any

import numpy as np
from msgspec import Struct

from ltacore.bags import schema as bags_schema
from ltacore.export.schema import copied, decoded
from ltacore.matches.fit import MatchFit
from ltacore.matches.ground import Grounds
from ltacore.matches.standing import Activity
from ltacore.matches.timeline import History, Periods


class _History(Struct):
    starts: np.ndarray
    centres: np.ndarray
    end: float
    dates: bool
    scores: np.ndarray
    deviations: np.ndarray
    counts: np.ndarray


class _Activity(Struct):
    last: np.ndarray
    since: float
    dates: bool


class _State(Struct):
    sides: Any
    history: _History | None
    draw_band: float
    uneven: bool
    activity: _Activity | None = None
    grounds: Grounds = {}
    most_sides: int = 0
    tail: int = 0


def saved(fit: MatchFit) -> _State:
    history = None
    if past := fit.history:
        history = _History(**vars(past.periods), scores=past.scores, deviations=past.deviations, counts=past.counts)
    activity = fit.activity and copied(_Activity, fit.activity)
    return copied(_State, fit, sides=bags_schema.saved(fit), history=history, activity=activity)


def restored(content: Any, version: int) -> MatchFit:
    state, history = decoded(content, _State), None
    if past := state.history:
        periods = Periods(past.starts, past.centres, past.end, past.dates)
        history = History(periods, past.scores, past.deviations, past.counts)
    sides = vars(bags_schema.restored(state.sides, version))
    return copied(
        MatchFit, state, **sides, history=history, activity=state.activity and copied(Activity, state.activity)
    )
