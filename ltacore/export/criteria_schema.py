"""The state of a model of criteria in a model file, and the way to and from `CriteriaFit`. It begins with version 2."""

from typing import Any, Literal

import msgspec
import numpy as np
from msgspec import Struct

from ltacore.core.covariates import Covariate
from ltacore.core.number import Response
from ltacore.core.outcomes import Outcome
from ltacore.core.posterior import Posterior
from ltacore.criteria.choice import Standing
from ltacore.criteria.fit import CriteriaFit
from ltacore.export.arrays import decode_array
from ltacore.export.bags_schema import _copy, _Covariate, _Labels, _Number

_Operator = Literal["mean", "owa", "wowa", "choquet"]


class _Standing(Struct):
    operator: _Operator
    error: float
    behind: float
    passed_over: bool


class _StateV2(Struct):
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
    likelihood: _Number | _Labels
    labelled: bool
    context: list[_Covariate]
    eta_range: tuple[float, float]
    standings: list[_Standing]
    settings: dict[str, bool | int | float | str]
    warnings: list[str]
    converged: bool


def state_to_v2(fit: CriteriaFit) -> _StateV2:
    fields = {name: getattr(fit, name) for name in _StateV2.__struct_fields__ if name != "likelihood"}
    fields["draws"] = fit.draws.blocks if fit.draws else None
    fields["context"] = [_copy(each, _Covariate) for each in fit.context]
    fields["standings"] = [_copy(each, _Standing) for each in fit.standings]
    likelihood = _copy(fit.response, _Number) if fit.outcome.kind == "number" else _copy(fit.outcome, _Labels)
    return _StateV2(likelihood=likelihood, **fields)


def state_from_v2(content: Any) -> CriteriaFit:
    fields = msgspec.structs.asdict(msgspec.convert(content, _StateV2, dec_hook=decode_array))
    fields["draws"] = Posterior(fields["draws"]) if fields["draws"] else None
    fields["context"] = [_copy(each, Covariate) for each in fields["context"]]
    fields["standings"] = [_copy(each, Standing) for each in fields["standings"]]
    if isinstance(likelihood := fields.pop("likelihood"), _Labels):
        return CriteriaFit(outcome=_copy(likelihood, Outcome), response=Response(), **fields)
    given = {name: value for name, value in msgspec.structs.asdict(likelihood).items() if value is not None}
    return CriteriaFit(outcome=Outcome(), response=Response(**given), **fields)


def state_from_v1(content: Any) -> CriteriaFit:
    raise ValueError("format version 1 has no models of criteria")
