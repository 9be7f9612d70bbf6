"""The state of a match model in a model file: that of its sides, as for bags, and what only matches have."""

from typing import Any

import msgspec
import numpy as np
from msgspec import Struct

from ltacore.export import bags_schema
from ltacore.export.arrays import decode_array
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


class _StateV2(Struct):
    sides: Any
    history: _History | None
    draw_band: float
    uneven: bool


def state_to_v2(fit: MatchFit) -> _StateV2:
    history = None
    if past := fit.history:
        history = _History(**vars(past.periods), scores=past.scores, deviations=past.deviations, counts=past.counts)
    return _StateV2(bags_schema.state_to_v2(fit), history, fit.draw_band, fit.uneven)


def state_from_v2(content: Any) -> MatchFit:
    state, history = msgspec.convert(content, _StateV2, dec_hook=decode_array), None
    if past := state.history:
        periods = Periods(past.starts, past.centres, past.end, past.dates)
        history = History(periods, past.scores, past.deviations, past.counts)
    sides = vars(bags_schema.state_from_v2(state.sides))
    return MatchFit(**sides, history=history, draw_band=state.draw_band, uneven=state.uneven)


def state_from_v1(content: Any) -> MatchFit:
    raise ValueError("format version 1 has no matches")
