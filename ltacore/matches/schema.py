"""The state of a match model in a model file: that of its sides, as for bags, and what only matches have."""

from typing import Any

import numpy as np
from msgspec import Struct

from ltacore.bags import schema as bags_schema
from ltacore.export.schema import (
    decoded,
)
from ltacore.matches.fit import MatchFit
from ltacore.matches.timeline import History, Periods


class _History(Struct):
    starts: np.ndarray
    centres: np.ndarray
    end: float
    dates: bool
    scores: np.ndarray
    deviations: np.ndarray
    counts: np.ndarray


class _State(Struct):
    sides: Any
    history: _History | None
    draw_band: float
    uneven: bool


def saved(fit: MatchFit) -> _State:
    history = None
    if past := fit.history:
        history = _History(**vars(past.periods), scores=past.scores, deviations=past.deviations, counts=past.counts)
    return _State(bags_schema.saved(fit), history, fit.draw_band, fit.uneven)


def restored(content: Any, version: int) -> MatchFit:
    state, history = decoded(content, _State), None
    if past := state.history:
        periods = Periods(past.starts, past.centres, past.end, past.dates)
        history = History(periods, past.scores, past.deviations, past.counts)
    sides = vars(bags_schema.restored(state.sides, version))
    return MatchFit(**sides, history=history, draw_band=state.draw_band, uneven=state.uneven)
