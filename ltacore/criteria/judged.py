"""An operator from preferences. Its score runs from 0, where every mark is the lowest, to 100."""

import numpy as np
import pandas as pd
from scipy.special import log_expit

from ltacore import progress
from ltacore.core import laplace
from ltacore.core.answers import FULL_SCORE, STRAYING, Answers, Judged, Prior, scaled_mode
from ltacore.core.number import Noise, Response
from ltacore.core.outcomes import Outcome
from ltacore.core.penalised import Request
from ltacore.core.posterior import Posterior
from ltacore.core.problem import Block
from ltacore.core.terms import Values
from ltacore.criteria.choice import FOLDS, Standing
from ltacore.criteria.fit import CriteriaFit, in_force
from ltacore.criteria.learning import competitors
from ltacore.criteria.operators import Name, filled
from ltacore.criteria.terms import operator_term, plain_weights
from ltacore.criteria.training import CriteriaSettings, Marks
from ltacore.errors import InputError

_DRAWS, _ASKING_DRAWS = 200, 100
_PAIRS = 1.4  # the prior's standard deviation of all that one criterion's pairs weigh, as a share of an equal weight
_FEWEST_TO_CHOOSE = 10  # answers, or rows of a long ranking
_STANDARD_ERRORS = 1.5  # by which a simpler operator must trail. Three rivals each get a chance on so few answers


def learn(
    table: Marks, answers: Answers, labels: pd.Index, settings: CriteriaSettings, by_name: bool, seed: int | None
) -> CriteriaFit:
    """The better row of each of the `answers` is the one that should score higher."""
    if settings.gamma is not None or settings.response:
        name = "response" if settings.response else "gamma"
        raise InputError(f"{name} applies only to a fit to an outcome. With preferences, leave it at its default.")
    marks, rng = table.marks, np.random.default_rng(seed)
    low, high, marked = float(np.nanmin(marks)), float(np.nanmax(marks)), ~np.isnan(marks).all(axis=1)
    rows, among = answers.among_their_rows()
    if len(answers) and not marked[rows].all():
        raise InputError(f"An answer names the row “{labels[rows[~marked[rows]][0]]}”, which has no marks.")
    named = (marks[rows if len(answers) else marked.nonzero()[0][:1]] - low) / (high - low)
    operators, notes = competitors(named.shape, settings.operator)
    pieces = settings.n_knots - 1 if settings.n_knots else marks.shape[1]
    fits = {name: _fitted(name, named, among, pieces) for name in progress.steps(operators)}
    standings = _standings({name: found for name, (found, _) in fits.items()}, among)
    chosen = settings.operator or next(each.operator for each in standings if not each.passed_over)
    best, scale = fits[chosen]
    point, judged = _normalised(best.at.values), Judged.of(answers, labels, best.at.values["weights"].sum(), scale)
    # Questions must also try what the simplest operator leaves out, or pairs of criteria would never show.
    asks_of_pairs = settings.intervals and "choquet" in fits and chosen != "choquet"
    return CriteriaFit(
        operator=chosen,
        names=table.names,
        by_name=by_name,
        missing_codes=table.missing_codes,
        origin=low,
        step=high - low,
        mark_range=(low, high),
        typical_marks=np.median(filled(marks[marked]), axis=0),
        point=point,
        draws=_draws(best, _DRAWS, rng) if settings.intervals else None,
        outcome=Outcome(),
        labelled=False,
        response=Response(0.0, FULL_SCORE),
        context=[],
        eta_range=(0.0, 1.0),
        standings=standings,
        settings=in_force(chosen, "auto", False, pieces),
        warnings=[*table.notes, *notes, *judged.warnings()],
        converged=best.converged,
        judged=judged,
        pair_draws=_draws(fits["choquet"][0], _ASKING_DRAWS, rng)["weights"] if asks_of_pairs else np.empty(0),
    )


def _fitted(operator: Name, marks: np.ndarray, answers: Answers, pieces: int) -> tuple[laplace.Mode, float]:
    count = marks.shape[1]
    plain = plain_weights(operator, count, pieces)
    deviations = np.where(plain > 0, STRAYING * plain, _PAIRS / count**1.5)
    blocks = [Block("weights", box=laplace.NOT_NEGATIVE), *[Block("shares", simplex=True)] * (operator == "wowa")]
    start = {"shares": np.full(count, 1 / count)} if operator == "wowa" else {}
    problem = answers.problem(blocks, operator_term(operator, marks, pieces), start)
    shares = Request(precisions={"shares": (count / STRAYING) ** 2}, centres={"shares": 1 / count})
    return scaled_mode(problem, Prior("weights", plain, np.diag(deviations**2), count), shares)


def _standings(fits: dict[Name, laplace.Mode], answers: Answers) -> list[Standing]:
    """By the log-loss of held-out answers, in which a tie counts half for each row."""
    folds = list(answers.folds(FOLDS))
    held, units = map(np.concatenate, zip(*folds, strict=True))
    if len(np.unique(units)) < _FEWEST_TO_CHOOSE:
        return [Standing(name, float(np.log(2)), 0.0, False) for name in fits]
    losses, won = {}, 1 - answers.tied[held] / 2
    for name, found in fits.items():
        leads = np.concatenate([found.held_out(fold)[0] for fold, _ in folds])
        lost = -won * log_expit(leads) - (1 - won) * log_expit(-leads)
        losses[name] = np.bincount(units, answers.weights[held] * lost) / answers.weights[held].sum()
    least, standings = min(losses.values(), key=np.sum), []
    for name, own in losses.items():
        behind = float((own - least).sum() / max((own - least).std(ddof=1) * len(own) ** 0.5, 1e-300))
        standings.append(Standing(name, float(own.sum()), behind, behind > _STANDARD_ERRORS))
    return standings


def _draws(found: laplace.Mode, count: int, rng: np.random.Generator) -> Posterior:
    gram = found.programme.gram
    drawn = laplace.draws(gram, (gram + found.penalty)[:-1, :-1], lambda noisy, _: found.minimum(noisy), count, rng)
    return Posterior.of(list(map(_normalised, drawn)))


def _normalised(values: Values) -> Values:
    """A score is no measurement, so it has next to no noise."""
    weights, kept = values["weights"] + 1e-12, {name: values[name] for name in values.keys() & {"shares"}}
    return kept | {"weights": weights / weights.sum(), "intercept": np.zeros(1), "noise": np.array(Noise.normal(1e-9))}
