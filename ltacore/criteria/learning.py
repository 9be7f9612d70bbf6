"""From training rows to a `CriteriaFit`."""

from collections.abc import Iterator

import numpy as np

from ltacore import limits, progress
from ltacore.core.number import LEAST_TAIL, Noise, NumberLikelihood, Response
from ltacore.core.penalised import Solution
from ltacore.core.posterior import Posterior
from ltacore.core.terms import Values
from ltacore.criteria.choice import choose
from ltacore.criteria.design import Design
from ltacore.criteria.fit import CriteriaFit
from ltacore.criteria.operators import TITLES, Name, competing, filled
from ltacore.criteria.programme import Programme
from ltacore.criteria.training import Settings, Training
from ltacore.errors import InputError, listing

_DRAWS = 400  # the ends of a 90% interval then move by a few hundredths of its width from seed to seed
_MANY_UNKNOWNS = 150  # beyond which a draw takes milliseconds, and a quarter as many are made
_PILOT_ROWS = 10_000  # that choose the operator and the response. What so many rows cannot tell apart is of no use
_OF_HELD_OUT_NOISE = 0.5  # the least noise variance. With few rows, a fit leaves much less than the true one
_LOGIT_VARIANCE = 2.89  # of the normal distribution that is closest to the logistic
_CLEARLY_AGAINST = -3.0  # standard errors
_MOST_FREEDOM = 1000
_ROWS_A_WEIGHT = 5


def learn(rows: Training, settings: Settings, by_name: bool, rng: np.random.Generator) -> CriteriaFit:
    design = pilot = Design(rows, settings)
    operators, notes = _operators(rows, settings.operator)
    if len(rows.y) > _PILOT_ROWS:
        some = np.sort(np.random.default_rng(0).choice(len(rows.y), _PILOT_ROWS, replace=False))
        pilot = Design(rows.take(some), settings, like=design)
    with progress.part(0.0, 0.6):
        chosen, standings, loss = choose(pilot, operators, settings.operator)
    with progress.part(0.6, 0.7):
        best = design.refit(chosen, pilot.fit(chosen), (_OF_HELD_OUT_NOISE * loss) ** 0.5 / design.response.unit)
    draws, unknowns = None, len(best.at.values["weights"])
    if settings.intervals:
        with progress.part(0.7, 1.0):
            drawn = Programme.at(best).draws(rows.units(), _DRAWS // (4 if unknowns > _MANY_UNKNOWNS else 1), rng)
        draws = _stored(design, best, drawn)
    point, likelihood = _stored(design, best, [best.at.values]), best.problem.likelihood
    eta = best.at.local.value * _attenuation(best)
    in_force = {
        "operator": chosen.operator,
        "gamma": settings.gamma,
        "response": chosen.bent and not rows.outcome.levels,
    }
    if settings.gamma is None:
        in_force["gamma"] = design.gamma(best)
    if chosen.operator in ("owa", "wowa"):
        in_force["n_knots"] = unknowns + 1
    return CriteriaFit(
        operator=chosen.operator,
        names=rows.names,
        by_name=by_name,
        missing_codes=rows.missing_codes,
        origin=design.origin,
        step=design.step,
        mark_range=(float(np.nanmin(rows.marks)), float(np.nanmax(rows.marks))),
        typical_marks=np.median(filled(pilot.rows.marks), axis=0),
        point=next(iter(point)),
        draws=draws,
        outcome=design.outcome(chosen),
        labelled=bool(rows.outcome.levels),
        response=likelihood.response if isinstance(likelihood, NumberLikelihood) else Response(),
        context=design.context.covariates,
        eta_range=(float(eta.min()), float(eta.max())),
        standings=standings,
        settings=in_force,  # type: ignore[arg-type]
        warnings=[*rows.notes, *notes, *_warnings(pilot, chosen.operator, unknowns)],
        converged=best.converged,
    )


def _operators(rows: Training, wanted: Name | None) -> tuple[list[Name], list[str]]:
    """Those that compete, and a note on any that cannot. A wanted one must still beat the mean to be believed."""
    allowed = competing(*rows.marks.shape)
    limit = (
        f"It takes at most {limits.CHOQUET_CRITERIA} criteria, and {limits.CHOQUET_CELLS:,} for the number of rows "
        "times the square of the number of criteria."
    )
    if not wanted:
        return allowed, [f"The Choquet integral was not tried. {limit}"] * ("choquet" not in allowed)
    if wanted not in allowed:
        raise InputError(f"The table is too large for the Choquet integral. {limit}")
    return [name for name in allowed if name in ("mean", wanted)], []


def _attenuation(best: Solution) -> float:
    """Averaged over a new group's effect, a logit is close to a flatter one (Zeger, Liang and Albert, 1988)."""
    if isinstance(best.problem.likelihood, NumberLikelihood) or "group" not in best.at.values:
        return 1.0
    return float((1 + 1 / (best.penalties.precisions["group"] * _LOGIT_VARIANCE)) ** -0.5)


def _stored(design: Design, best: Solution, drawn: list[Values]) -> Posterior:
    """The blocks that predictions need."""
    found, factor = (
        Posterior.of([{k: v for k, v in each.items() if k != "group"} for each in drawn]),
        _attenuation(best),
    )
    blocks = {name: factor * found[name] for name in ("weights", "intercept")}
    blocks |= {name: found[name] for name in ("shares", "curve") if name in found}
    if design.context.covariates:
        blocks["context"] = factor * design.context.joined(found)
        blocks["context spread"] = design.context.spreads(blocks["context"])
    if "gaps" in found:
        blocks["gaps"] = found["gaps"] + np.log(factor)
    if "noise" in found:
        # The scale is estimated, so a new outcome follows Student's t.
        spare = np.clip(len(design.y) - np.count_nonzero(best.at.values["weights"]) - LEAST_TAIL - 1, 1, _MOST_FREEDOM)
        blocks["noise"] = np.array([Noise(best.at.values["noise"][0], log_tail=np.log(spare))])
        if "group" in best.at.values:
            blocks["group spread"] = np.array([[best.penalties.precisions["group"] ** -0.5]])
    return Posterior({name: np.array(each) for name, each in blocks.items() if each.size})


def _warnings(design: Design, operator: Name, unknowns: int) -> Iterator[str]:
    rows, used = design.rows, {each.name for each in design.context.covariates}
    if len(rows.y) < _ROWS_A_WEIGHT * unknowns:
        yield f"{len(rows.y):,} rows are few for the {unknowns} weights of this {TITLES[operator]}."
    if design.step < 0:
        yield "The outcome falls as the marks rise."
    if against := _against(design):
        yield (
            f"The outcome moves against {listing(against)}, given the other marks, and no operator can follow that. "
            "Reverse such marks, or fit them as measures."
        )
    if operator == "choquet" and np.isnan(rows.marks).any():
        yield "The Choquet integral needs every mark, so a missing one counts as the mean of the others in its row."
    if unused := [name for name in rows.context if name not in used]:
        yield f"Left out of the context, as constant or different in each row: {listing(unused)}."


def _against(design: Design) -> list[object]:
    """The criteria with a clearly negative coefficient in a linear regression."""
    columns = np.column_stack([filled(design.marks), design.context.columns, np.ones(len(design.y))])
    inverse = np.linalg.pinv(columns.T @ columns, hermitian=True)
    slopes = inverse @ (design.y @ columns)
    if (spare := len(design.y) - len(slopes)) < len(slopes):
        return []
    errors = np.sqrt(inverse.diagonal() * np.sum((design.y - columns @ slopes) ** 2) / spare) + 1e-6
    return [name for name, t in zip(design.rows.names, slopes / errors, strict=False) if t < _CLEARLY_AGAINST]
