"""The state of a bag model in a model file, by format version, and the way to and from `BagFit`.

Version 1 is frozen. From version 2 on, a file lists the model's terms and its likelihood, and holds the parameters as
named blocks. A new term or block therefore needs no new version, and a new field needs only a default.
"""

from typing import Any

import numpy as np
from msgspec import Struct, field

from ltacore.bags.fit import BagFit
from ltacore.bags.pairs import Pairs
from ltacore.bags.roles import RoleIndex
from ltacore.bags.size import Sizes
from ltacore.core.covariates import Covariate
from ltacore.core.number import LEAST_TAIL, Noise
from ltacore.core.posterior import Posterior
from ltacore.core.splines import Basis
from ltacore.export.schema import (
    SavedBasis,
    SavedCovariate,
    SavedLabels,
    SavedNumber,
    copied,
    decoded,
    restored_likelihood,
    saved_likelihood,
)


class _Sizes(Struct):
    whole: bool
    typical: float
    knots: np.ndarray
    effective: bool = False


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
    basis: SavedBasis
    names: list[str | int | float]
    counts: np.ndarray
    sizes: _Sizes
    point: _DrawsV1 | None
    draws: _DrawsV1 | None
    noise: _NoiseV1
    properties: list[SavedCovariate]
    settings: dict[str, bool | int | float]
    warnings: list[str]
    converged: bool
    given_range: tuple[float, float] | None = None


class _Owa(Struct, tag="owa"):
    basis: SavedBasis
    sizes: _Sizes
    names: list[str | int | float]
    counts: np.ndarray
    properties: list[SavedCovariate]
    given_range: tuple[float, float] | None


class _Context(Struct, tag="context"):
    covariates: list[SavedCovariate]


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


class _State(Struct):
    terms: list[_Owa | _Roles | _Context | _Pairs]
    likelihood: SavedNumber | SavedLabels
    point: dict[str, np.ndarray] | None
    draws: dict[str, np.ndarray] | None
    settings: dict[str, bool | int | float | str]
    warnings: list[str]
    converged: bool
    diagnostics: dict[str, bool | int | float] = field(default_factory=dict)
    eta_range: tuple[float, float] | None = None


def saved(fit: BagFit) -> _State:
    properties, context = ([copied(SavedCovariate, each) for each in part] for part in (fit.properties, fit.context))
    owa = copied(_Owa, fit, basis=copied(SavedBasis, fit.basis), sizes=copied(_Sizes, fit.sizes), properties=properties)
    terms: list[_Owa | _Roles | _Context | _Pairs] = [owa, _Context(context)] if context else [owa]
    terms += [copied(_Roles, fit.role_index)] if fit.role_index else []
    terms += [copied(_Pairs, fit.pairs)] if fit.pairs else []
    point, draws = (each.blocks if each else None for each in (fit.point, fit.draws))
    likelihood = saved_likelihood(fit.outcome, fit.response)
    return copied(_State, fit, terms=terms, likelihood=likelihood, point=point, draws=draws)


def restored(content: Any, version: int) -> BagFit:
    return _fit(_from_v1(decoded(content, _StateV1)) if version == 1 else decoded(content, _State))


def _from_v1(old: _StateV1) -> _State:
    owa = _Owa(old.basis, old.sizes, old.names, old.counts, old.properties, old.given_range)
    sized = any(each.shift.any() or each.alpha.any() for each in (old.point, old.draws) if each)
    point, draws = (_blocks_from_v1(each, old, sized) if each else None for each in (old.point, old.draws))
    straight = SavedNumber(0.0, 1.0, None, None, 0.0, 0.0, 1.0, np.empty((0, 0)))
    return _State([owa], straight, point, draws, {**old.settings}, old.warnings, old.converged)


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


def _fit(state: _State) -> BagFit:
    terms: dict[Any, Any] = {type(term): term for term in state.terms}
    owa = terms[_Owa]
    outcome, response = restored_likelihood(state.likelihood)
    return copied(
        BagFit,
        state,
        basis=copied(Basis, owa.basis),
        names=owa.names,
        counts=owa.counts,
        sizes=copied(Sizes, owa.sizes),
        point=Posterior(state.point) if state.point else None,
        draws=Posterior(state.draws) if state.draws else None,
        outcome=outcome,
        response=response,
        properties=[copied(Covariate, each) for each in owa.properties],
        context=[copied(Covariate, each) for each in terms.get(_Context, _Context([])).covariates],
        role_index=copied(RoleIndex, terms[_Roles]) if _Roles in terms else None,
        given_range=owa.given_range,
        pairs=copied(Pairs, terms[_Pairs]) if _Pairs in terms else None,
    )
