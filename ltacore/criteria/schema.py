"""The state of a model of criteria in a model file, and the way to and from `CriteriaFit`. It begins with version 2."""

from typing import Any, Literal

import numpy as np
from msgspec import Struct, field

from ltacore.core.answers import Judged
from ltacore.core.covariates import Covariate
from ltacore.core.posterior import Posterior
from ltacore.criteria.choice import Standing
from ltacore.criteria.fit import CriteriaFit
from ltacore.export.schema import (
    SavedCovariate,
    SavedJudged,
    SavedLabels,
    SavedNumber,
    copied,
    decoded,
    restored_likelihood,
    saved_likelihood,
)

_Operator = Literal["mean", "owa", "wowa", "choquet"]


class _Standing(Struct):
    operator: _Operator
    error: float
    behind: float
    passed_over: bool


class _State(Struct):
    operator: _Operator
    names: list[str | int]
    by_name: bool
    missing_codes: list[list[float | str]]
    origin: float
    step: float
    mark_range: tuple[float, float]
    typical_marks: np.ndarray
    point: dict[str, np.ndarray]
    draws: dict[str, np.ndarray] | None
    likelihood: SavedNumber | SavedLabels
    labelled: bool
    context: list[SavedCovariate]
    eta_range: tuple[float, float]
    standings: list[_Standing]
    settings: dict[str, bool | int | float | str]
    warnings: list[str]
    converged: bool
    gap_marks: dict[int, float] = {}
    judged: SavedJudged | None = None
    pair_draws: np.ndarray = field(default_factory=lambda: np.empty(0))


def saved(fit: CriteriaFit) -> _State:
    return copied(
        _State,
        fit,
        draws=fit.draws.blocks if fit.draws else None,
        judged=fit.judged and copied(SavedJudged, fit.judged),
        likelihood=saved_likelihood(fit.outcome, fit.response),
        context=[copied(SavedCovariate, each) for each in fit.context],
        standings=[copied(_Standing, each) for each in fit.standings],
    )


def restored(content: Any, version: int) -> CriteriaFit:
    state = decoded(content, _State)
    outcome, response = restored_likelihood(state.likelihood)
    return copied(
        CriteriaFit,
        state,
        draws=Posterior(state.draws) if state.draws else None,
        judged=state.judged and copied(Judged, state.judged),
        outcome=outcome,
        response=response,
        context=[copied(Covariate, each) for each in state.context],
        standings=[copied(Standing, each) for each in state.standings],
    )
