"""Which operator the data warrant: the simplest that held-out rows cannot tell from the best.

Every operator also competes under a bent response. Otherwise a ceiling, or the rounding of the outcome, would be made
up for by ranks or interactions that are not there.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ltacore import progress
from ltacore.core import ordered
from ltacore.criteria.candidates import Candidate, Candidates
from ltacore.criteria.operators import Name

FOLDS = 10
STANDARD_ERRORS = 1.0  # by which a simpler candidate must trail to be passed over, as in Breiman's rule
_NEGLIGIBLE = 0.004  # of the loss: on a large table, a gain that is real and of no use
_EXACT = 1e-8  # of the outcome's variance
_LEAST_CHANCE = 1e-6


@dataclass(frozen=True)
class Standing:
    """One operator on held-out rows, under the better of its responses."""

    operator: Name
    error: float  # the RMSE, or the log-loss of labels
    behind: float  # by how many standard errors it trails the best
    passed_over: bool  # whether it is clearly worse than the best


class Choice(NamedTuple):
    candidate: Candidate
    standings: list[Standing]
    loss: float  # the candidate's, on held-out rows


def choose(table: Candidates, operators: list[Name]) -> Choice:
    """An operator that the settings name is kept."""
    rows, response = table.rows, table.settings.response
    bends = [True] if rows.outcome.levels or response else [False] if response is False else [False, True]
    units = table.units
    fold_of = np.random.default_rng(0).permutation(units.max() + 1)[units] % FOLDS
    folds = [np.flatnonzero(fold_of == fold) for fold in np.unique(fold_of)]
    candidates = [Candidate(operator, bent) for operator in operators for bent in bends]
    losses = {each: rows.weights * _held_out_losses(table, each, folds) for each in progress.steps(candidates)}
    exact = _EXACT * (1.0 if rows.outcome.levels else table.response.unit**2)

    def trails(one: Candidate, best: Candidate) -> tuple[float, bool]:
        differences = np.bincount(units, losses[one] - losses[best])
        behind = differences.sum() / max(differences.std(ddof=1) * len(differences) ** 0.5, 1e-300)
        matters = differences.sum() > _NEGLIGIBLE * losses[best].sum() + exact * len(units)
        return float(behind), bool(matters and behind > STANDARD_ERRORS)

    def best_of(*names: Name) -> Candidate:
        return min((each for each in candidates if each.operator in names), key=lambda each: losses[each].sum())

    best, standings = best_of(*operators), []
    for operator in operators:
        behind, passed_over = trails(best_of(operator), best)
        passed_over &= not _sorts_the_outcomes(table, best_of(operator))
        loss = float(losses[best_of(operator)].mean())
        standings.append(Standing(operator, loss if rows.outcome.levels else loss**0.5, behind, passed_over))
    operator = table.settings.operator or next(each.operator for each in standings if not each.passed_over)
    chosen = next(each for each in candidates if each.operator == operator and not trails(each, best_of(operator))[1])
    return Choice(chosen, standings, max(float(losses[chosen].mean()), 1e-300))


def _sorts_the_outcomes(table: Candidates, candidate: Candidate) -> bool:
    """Whether a rating or labels rise with η without exception. Another operator could then only be bolder."""
    if table.outcome.steps is None or table.outcome.groups is not None:
        return False
    eta, y = table.fit(candidate).mode.at.local.value, table.rows.y
    return bool((np.diff(y[np.lexsort((-y, eta))]) >= 0).all())


def _held_out_losses(table: Candidates, candidate: Candidate, folds: list[np.ndarray]) -> np.ndarray:
    """Each row's squared error, or the log-loss of its label, under the fit without its fold."""
    fitted, rows = table.fit(candidate), table.rows
    losses = np.empty(len(rows.y))
    for fold in folds:
        eta, values = fitted.mode.held_out(fold)
        if rows.outcome.levels:
            chances = ordered.chances(eta, values)[np.arange(len(fold)), rows.outcome.codes(rows.y[fold])]
            losses[fold] = -np.log(np.maximum(chances, _LEAST_CHANCE))
        else:
            losses[fold] = (fitted.expected(eta, values) - rows.y[fold]) ** 2
    return losses
