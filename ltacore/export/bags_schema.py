"""The state of a bag model in a model file, by format version, and the way to and from `BagFit`.

Version 1 is frozen. Version 2 lists the model's terms and its likelihood, and holds the parameters as named blocks.
A new term or block therefore needs no new version, and a new field needs only a default.
"""

from typing import Any, Literal

import msgspec
import numpy as np
from msgspec import Struct, field

from ltacore.bags.fit import BagFit
from ltacore.bags.pairs import Pairs
from ltacore.bags.roles import RoleIndex
from ltacore.bags.size import Sizes
from ltacore.core.covariates import Covariate
from ltacore.core.number import LEAST_TAIL, Noise, Response
from ltacore.core.outcomes import Outcome
from ltacore.core.posterior import Posterior
from ltacore.core.splines import Basis
from ltacore.export.arrays import decode_array


class _Basis(Struct):
    degree: int
    knots: np.ndarray


class _Sizes(Struct):
    whole: bool
    typical: float
    knots: np.ndarray
    effective: bool = False


class _Covariate(Struct):
    name: str
    categories: list[str]
    knots: np.ndarray
    centre: np.ndarray


class _DrawsV1(Struct):
    """Under one draw, a bag of size n is worth pivot + shift(n) + (n/n̄)^alpha · (OWA(scores) − pivot)."""

    increments: np.ndarray
    scores: np.ndarray
    typical: np.ndarray
    spread: np.ndarray
    pivot: np.ndarray
    alpha: np.ndarray
    shift: np.ndarray
    effects: np.ndarray  # of the properties, or the slope of given scores


class _NoiseV1(Struct):
    scale: float
    slope: float
    tail: float


class _StateV1(Struct):
    basis: _Basis
    names: list[str | int | float]
    counts: np.ndarray
    sizes: _Sizes
    point: _DrawsV1 | None
    draws: _DrawsV1 | None
    noise: _NoiseV1
    properties: list[_Covariate]
    settings: dict[str, bool | int | float]
    warnings: list[str]
    converged: bool
    given_range: tuple[float, float] | None = None


class _Owa(Struct, tag="owa"):
    basis: _Basis
    sizes: _Sizes
    names: list[str | int | float]
    counts: np.ndarray
    properties: list[_Covariate]
    given_range: tuple[float, float] | None


class _Context(Struct, tag="context"):
    covariates: list[_Covariate]


class _Pairs(Struct, tag="pairs"):
    first: np.ndarray
    second: np.ndarray
    counts: np.ndarray
    places: float
    looked_at: int
    lowest_power: float


class _Roles(Struct, tag="roles"):
    roles: list[str]
    pairs: np.ndarray


class _Number(Struct, tag="number"):
    centre: float
    unit: float
    floor: float | None
    ceiling: float | None
    least_noise: float
    middle: float
    spread: float
    shapes: np.ndarray


class _Labels(Struct, tag="labels"):
    kind: Literal["binary", "ordered"]
    classes: list[str | bool | int | float]
    levels: list[float]


class _StateV2(Struct):
    terms: list[_Owa | _Roles | _Context | _Pairs]
    likelihood: _Number | _Labels
    point: dict[str, np.ndarray] | None
    draws: dict[str, np.ndarray] | None
    settings: dict[str, bool | int | float | str]
    warnings: list[str]
    converged: bool
    diagnostics: dict[str, bool | int | float] = field(default_factory=dict)
    eta_range: tuple[float, float] | None = None


def state_to_v2(fit: BagFit) -> _StateV2:
    properties, context = ([_copy(each, _Covariate) for each in part] for part in (fit.properties, fit.context))
    owa = _Owa(_copy(fit.basis, _Basis), _copy(fit.sizes, _Sizes), fit.names, fit.counts, properties, fit.given_range)
    terms: list[_Owa | _Roles | _Context | _Pairs] = [owa, _Context(context)] if context else [owa]
    terms += [_copy(fit.role_index, _Roles)] if fit.role_index else []
    return _StateV2(
        terms=[*terms, _copy(fit.pairs, _Pairs)] if fit.pairs else terms,
        # JSON has no infinity, so a missing floor or ceiling is written as null.
        likelihood=_copy(fit.response, _Number) if fit.outcome.kind == "number" else _copy(fit.outcome, _Labels),
        point=fit.point.blocks if fit.point else None,
        draws=fit.draws.blocks if fit.draws else None,
        settings=fit.settings,
        warnings=fit.warnings,
        converged=fit.converged,
        diagnostics=fit.diagnostics,
        eta_range=fit.eta_range,
    )


def state_from_v2(content: Any) -> BagFit:
    return _fit(msgspec.convert(content, _StateV2, dec_hook=decode_array))


def state_from_v1(content: Any) -> BagFit:
    old = msgspec.convert(content, _StateV1, dec_hook=decode_array)
    owa = _Owa(old.basis, old.sizes, old.names, old.counts, old.properties, old.given_range)
    sized = any(each.shift.any() or each.alpha.any() for each in (old.point, old.draws) if each)
    point, draws = (_blocks_from_v1(each, old, sized) if each else None for each in (old.point, old.draws))
    straight = _Number(0.0, 1.0, None, None, 0.0, 0.0, 1.0, np.empty((0, 0)))
    return _fit(_StateV2([owa], straight, point, draws, {**old.settings}, old.warnings, old.converged))


def _blocks_from_v1(draws: _DrawsV1, old: _StateV1, sized: bool) -> dict[str, np.ndarray]:
    pivot = draws.pivot[:, None]
    noise = Noise.normal(old.noise.scale)._replace(
        by_size=old.noise.slope, log_tail=np.log(old.noise.tail - LEAST_TAIL)
    )
    blocks = {"increments": draws.increments, "intercept": pivot, "typical": draws.typical[:, None] - pivot}
    blocks["noise"] = np.array([noise])
    if not old.names:
        return blocks | {"slope": draws.effects}
    blocks |= {"scores": draws.scores - pivot, "score spread": draws.spread[:, None]}
    blocks |= {"effects": draws.effects} if old.properties else {}
    return blocks | ({"alpha": draws.alpha[:, None], "size": draws.shift} if sized else {})


def _fit(state: _StateV2) -> BagFit:
    terms: dict[Any, Any] = {type(term): term for term in state.terms}
    owa, likelihood = terms[_Owa], state.likelihood
    outcome, response = Outcome(), Response()
    if isinstance(likelihood, _Labels):
        outcome = _copy(likelihood, Outcome)
    else:
        given = {name: value for name, value in msgspec.structs.asdict(likelihood).items() if value is not None}
        response = Response(**given)
    return BagFit(
        basis=_copy(owa.basis, Basis),
        names=owa.names,
        counts=owa.counts,
        sizes=_copy(owa.sizes, Sizes),
        point=Posterior(state.point) if state.point else None,
        draws=Posterior(state.draws) if state.draws else None,
        settings=state.settings,
        warnings=state.warnings,
        converged=state.converged,
        outcome=outcome,
        response=response,
        properties=[_copy(each, Covariate) for each in owa.properties],
        context=[_copy(each, Covariate) for each in terms.get(_Context, _Context([])).covariates],
        diagnostics=state.diagnostics,
        role_index=_copy(terms[_Roles], RoleIndex) if _Roles in terms else None,
        eta_range=state.eta_range,
        given_range=owa.given_range,
        pairs=_copy(terms[_Pairs], Pairs) if _Pairs in terms else None,
    )


def _copy(source: Any, kind: Any) -> Any:
    """Between a schema and a dataclass, the fields that the schema names."""
    schema = kind if issubclass(kind, Struct) else source
    return kind(**{name: getattr(source, name) for name in schema.__struct_fields__})
