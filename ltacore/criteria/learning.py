"""From training rows to a `CriteriaFit`."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ltacore import limits, progress
from ltacore.core import ordered
from ltacore.core.number import LEAST_TAIL, Noise
from ltacore.core.posterior import Posterior
from ltacore.core.terms import Values
from ltacore.criteria.candidates import Candidate, Candidates, Fitted
from ltacore.criteria.choice import Choice, choose
from ltacore.criteria.fit import CriteriaFit, in_force
from ltacore.criteria.gaps import gap_marks, with_doubtful_gaps
from ltacore.criteria.operators import TITLES, Name, competing, filled
from ltacore.criteria.training import CriteriaSettings, MarkedRows
from ltacore.errors import InputError, listing, quote
from ltacore.formatting import number

_DRAWS = 400  # the ends of a 90% interval then move by a few hundredths of its width from seed to seed
_MANY_UNKNOWNS = 150  # beyond which a draw takes milliseconds, and a quarter as many are made
_PILOT_ROWS = 10_000  # that choose the operator and the response. What so many rows cannot tell apart is of no use
_OF_HELD_OUT_NOISE = 0.5  # the least noise variance. With few rows, a fit leaves much less than the true one
_CLEARLY_AGAINST = -3.0  # standard errors
_MOST_FREEDOM = 1000
_ROWS_A_WEIGHT = 5


@progress.in_notebooks("Fitting")
def learn(rows: MarkedRows, settings: CriteriaSettings, by_name: bool, rng: np.random.Generator) -> CriteriaFit:
    table = pilot = Candidates(rows, settings)
    operators, notes = competitors(rows.marks.shape, settings.operator)
    if len(rows.y) > _PILOT_ROWS:
        some = np.sort(np.random.default_rng(0).choice(len(rows.y), _PILOT_ROWS, replace=False))
        pilot = Candidates(rows.take(some), settings, like=table)
    with progress.part(0.0, 0.6):
        filling, pilot, (chosen, standings, loss) = _choice(pilot, operators)
        table = pilot if len(pilot.y) == len(table.y) else table.with_marks(filling)
    with progress.part(0.6, 0.7):
        best = _whole_fit(table, chosen, pilot.fit(chosen), loss)
    draws, unknowns = None, len(best.values["weights"])
    if settings.intervals:
        with progress.part(0.7, 1.0):
            # Few groups would be poor folds, but their scatter still says something.
            units = table.units if table.outcome.groups is None else table.outcome.groups
            mode = with_doubtful_gaps(best.mode, np.isnan(rows.marks[:, list(filling)])) if filling else best.mode
            drawn = mode.draws(units, _DRAWS // (4 if unknowns > _MANY_UNKNOWNS else 1), rng)
        draws = _stored(table, best, drawn)
    point, eta = _stored(table, best, [best.values]), best.mode.at.local.value * _attenuation(best)
    gamma = table.gamma(best) if settings.gamma is None else settings.gamma
    return CriteriaFit(
        operator=chosen.operator,
        names=rows.names,
        by_name=by_name,
        missing_codes=rows.missing_codes,
        origin=table.origin,
        step=table.step,
        mark_range=(float(np.nanmin(rows.marks)), float(np.nanmax(rows.marks))),
        typical_marks=np.median(filled(pilot.rows.marks), axis=0),
        point=next(iter(point)),
        draws=draws,
        outcome=best.outcome,
        labelled=bool(rows.outcome.levels),
        response=best.response,
        context=table.outcome.covariates,
        eta_range=(float(eta.min()), float(eta.max())),
        standings=standings,
        settings=in_force(chosen.operator, gamma, chosen.bent and not rows.outcome.levels, unknowns),
        warnings=[*rows.notes, *notes, *table.outcome.notes(), *_warnings(pilot, chosen.operator, unknowns, filling)],
        converged=best.mode.converged,
        gap_marks=filling,
    )


def competitors(shape: tuple[int, ...], wanted: Name | None) -> tuple[list[Name], list[str]]:
    """Those that compete, and a note on any that cannot. A wanted one must still beat the mean to be believed."""
    allowed = competing(*shape)
    limit = (
        f"It takes at most {limits.CHOQUET_CRITERIA} criteria, and {limits.CHOQUET_CELLS:,} for the number of rows "
        "times the square of the number of criteria."
    )
    if not wanted:
        return allowed, [f"The Choquet integral was not tried. {limit}"] * ("choquet" not in allowed)
    if wanted not in allowed:
        raise InputError(f"The table is too large for the Choquet integral. {limit}")
    return [name for name in allowed if name in ("mean", wanted)], []


def _choice(table: Candidates, operators: list[Name]) -> tuple[dict[int, float], Candidates, Choice]:
    """Gaps stand for marks of their own if held-out rows gain more by that than those marks could by chance."""
    if not (filling := gap_marks(table)):
        return {}, table, choose(table, operators)
    tables = table, table.with_marks(filling)
    without, within = (choose(each, operators) for each in progress.steps(tables))
    gain = 2 * (without.loss - within.loss) if table.rows.outcome.levels else np.log(without.loss / within.loss)
    return (filling, tables[1], within) if gain * len(table.y) > 2 * len(filling) else ({}, table, without)


def _whole_fit(table: Candidates, chosen: Candidate, pilot: Fitted, loss: float) -> Fitted:
    """The chosen candidate on all rows, of which repeats weigh less. `loss` is its held-out one."""
    least_noise = (_OF_HELD_OUT_NOISE * loss) ** 0.5 / table.response.unit
    best = table.refit(chosen, pilot, least_noise)
    if table.outcome.groups is not None or table.repeats.max() + 1 == len(table.y):
        return best
    residuals = best.mode.problem.likelihood.residuals(best.mode.at.local.value, best.values)
    weights, correlation = table.outcome.repeat_weights(table.repeats, residuals, len(best.values["weights"]))
    if not correlation:
        return best
    weighted = Candidates(replace(table.rows, weights=table.rows.weights * weights), table.settings, like=table)
    return weighted.refit(chosen, best, least_noise)


def _group_spread(best: Fitted) -> float:
    return float(np.sqrt(best.mode.dispersion / best.mode.ridges.get("group", np.inf)))


def _attenuation(best: Fitted) -> float:
    return ordered.attenuation(_group_spread(best)) if best.outcome.levels else 1.0


def _stored(table: Candidates, best: Fitted, drawn: list[Values]) -> Posterior:
    """The blocks that predictions need."""
    found = Posterior.of([{name: value for name, value in each.items() if name != "group"} for each in drawn])
    blocks = {name: found[name] for name in ("weights", "intercept", "shares", "curve") if name in found}
    blocks |= table.outcome.stored(found)
    factor = _attenuation(best)
    for name in blocks.keys() & {"weights", "intercept", "context", "context spread"}:
        blocks[name] = factor * blocks[name]
    if "gaps" in found:
        blocks["gaps"] = found["gaps"] + np.log(factor)
    if "noise" in found:
        # The scale is estimated, so a new outcome follows Student's t.
        spare = np.clip(len(table.y) - np.count_nonzero(best.values["weights"]) - LEAST_TAIL - 1, 1, _MOST_FREEDOM)
        blocks["noise"] = np.array([Noise(best.values["noise"][0], log_tail=np.log(spare))])
        if "group" in best.values:
            blocks["group spread"] = np.array([[_group_spread(best)]])
    return Posterior({name: np.array(each) for name, each in blocks.items() if each.size})


def _warnings(table: Candidates, operator: Name, unknowns: int, filling: dict[int, float]) -> Iterator[str]:
    rows = table.rows
    if len(rows.y) < _ROWS_A_WEIGHT * unknowns:
        yield f"{len(rows.y):,} rows are few for the {unknowns} weights of this {TITLES[operator]}."
    if table.step < 0:
        yield "The outcome falls as the marks rise."
    ratios = table.regression(filled(table.marks), table.y)[1]
    if against := [name for name, t in zip(rows.names, ratios, strict=True) if t < _CLEARLY_AGAINST]:
        yield (
            f"The outcome moves against {listing(against)}, given the other marks, and no operator can follow that. "
            "Reverse such marks, or fit them as measures."
        )
    if operator == "choquet" and np.isnan(rows.marks).any():
        yield "The Choquet integral needs every mark, so a missing one counts as the mean of the others in its row."
    if filling:
        marks = listing((f"{number(mark, 2)} in {quote(rows.names[i])}" for i, mark in filling.items()), quoted=False)
        yield f"Marks are not missing by chance here, so a gap counts as the mark that it acts like: {marks}."
