"""How contests are checked, and against what. A row is two sides of one contest, and who came out ahead."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from ltacore import checks
from ltacore.core import covariates
from ltacore.core.ordered import half_gap
from ltacore.core.orders import Orders, RankingLikelihood
from ltacore.core.outcomes import Outcome, group_codes
from ltacore.errors import InputError
from ltacore.evaluation.features import MOST_LEVELS, by_name
from ltacore.evaluation.rows import Predictor, Rows
from ltacore.matches.container import Matches
from ltacore.matches.contests import Contests, Places, as_results, standings
from ltacore.matches.estimator import MatchOWA
from ltacore.matches.timeline import known_moments

PLACKETT_LUCE = "Plackett–Luce"
_MOST_PAIRS = 200_000  # that are judged. Every method learns from whole contests
_PENALTIES = np.geomspace(100, 0.03, 8)
_FEWEST_CONTESTS = 2 * checks.FEWEST_ROWS


@dataclass(frozen=True)
class _Table:
    """`values` and `context` have one entry a side."""

    contests: Contests
    values: np.ndarray
    by_order: bool
    weights: np.ndarray
    context: pd.DataFrame
    time: np.ndarray | None

    @property
    def places(self) -> np.ndarray:
        return self.values if self.by_order else -self.values

    def take(self, chosen: np.ndarray) -> "_Table":
        sides, time = np.isin(self.contests.owners, chosen), None if self.time is None else self.time[chosen]
        context = self.context[sides].reset_index(drop=True)
        return _Table(
            self.contests.take(chosen), self.values[sides], self.by_order, self.weights[chosen], context, time
        )


@dataclass(frozen=True, kw_only=True)
class Meetings(Matches):
    """Pairs of sides as matches, which know their contests."""

    table: _Table
    pairs: np.ndarray

    def take(self, positions: Any, swapped: Any = False) -> "Meetings":
        return Meetings(**vars(super().take(positions)), table=self.table, pairs=self.pairs[positions])

    def whole(self) -> tuple[_Table, np.ndarray]:
        """The contests that these pairs are from, and the pairs among their sides."""
        owners = self.table.contests.owners
        chosen = np.unique(owners[self.pairs[:, 0]])
        return self.table.take(chosen), (np.isin(owners, chosen).cumsum() - 1)[self.pairs]

    @property
    def identities(self) -> np.ndarray:
        return pd.factorize(self.table.contests.owners[self.pairs[:, 0]])[0]


def rows_of_contests(contests: Contests, y: Any, sample_weight: Any, context: Any, groups: Any, time: Any) -> Rows:
    """Without a time or groups, the contests are taken to stand in the order in which they were held."""
    count, values = len(contests), standings(contests, y)
    kept, weights = checks.weighted_rows(sample_weight, count)
    if len(kept) < _FEWEST_CONTESTS:
        raise InputError(f"Too few contests to hold any out: there are {len(kept)}, and {_FEWEST_CONTESTS} are needed.")
    context = covariates.checked_context(context, len(values), per="sides of all contests")
    table = _Table(contests, values, isinstance(y, Places), np.bincount(kept, weights, count), context, None).take(kept)
    table, codes = replace(table, time=known_moments(time, count, kept)[0]), group_codes(groups, count)
    pairs = table.contests.pairs(_MOST_PAIRS)
    results = as_results(*table.places[pairs].T)
    pairs, results = pairs[~np.isnan(results)], results[~np.isnan(results)]
    owners = table.contests.owners[pairs[:, 0]]
    return Rows(
        X=Meetings(**vars(table.contests.matches(pairs)), table=table, pairs=pairs),
        y=results,
        weights=weights[owners],
        context=None,
        groups=None if codes is None else codes[kept][owners],
        time=table.time[owners] if table.time is not None else owners if codes is None else None,
        positions=kept[owners],
        outcome=Outcome("binary", [0, 1], [0.0, 1.0]),
    )


def of_contests(model: MatchOWA, train: Rows) -> Predictor:
    """The predictions of an unfitted model of ours."""
    table = train.X.whole()[0]
    y = table.contests.by_contest(table.values)
    model.fit(table.contests, Places(y) if table.by_order else y, table.weights, time=table.time, context=table.context)

    def predict(new: Rows) -> np.ndarray:
        table, pairs = new.X.whole()
        return model.new_contests(table.contests, table.context, table.time).pair_results(pairs)

    return predict


def _tuned(tails: tuple[int, ...], train: Rows) -> Predictor:
    """A ridge on members who add up, the size and the context. The last quarter picks its penalty and its tail."""
    order = np.arange(len(train)) if train.time is None else train.time.argsort(kind="stable")
    late = np.isin(train.positions, train.positions[order[len(order) * 3 // 4 :]])
    early, held_out = (train.take(np.flatnonzero(part | part.all() | ~part.any())) for part in (~late, late))
    losses = {
        (tail, penalty): held_out.loss(predicted)
        for tail in tails
        for penalty, predicted in zip(_PENALTIES, _ridges(early, tail, _PENALTIES, held_out), strict=True)
    }
    tail, penalty = min(losses, key=losses.__getitem__)
    return lambda new: _ridges(train, tail, np.array([penalty]), new)[0]


def _ridges(train: Rows, tail: int, penalties: np.ndarray, new: Rows) -> list[np.ndarray]:
    """The new pairs' expected results under each penalty."""
    table, (other, pairs) = train.X.whole()[0], new.X.whole()
    owners, described = table.contests.owners, covariates.describe(table.context, MOST_LEVELS)
    likelihood = RankingLikelihood(Orders(owners, table.places), table.weights[owners], tail)
    fixed = {"gaps": likelihood.start()[1]} if likelihood.parameters else {}

    def columns(of: _Table) -> sparse.csr_array:
        members = by_name(table.contests.names, of.contests.sides, of.contests.sides.shares)
        return sparse.hstack([members, of.contests.heads[:, None], covariates.design(described, of.context)], "csr")

    def objective(coefficients: np.ndarray, penalty: float) -> tuple[float, np.ndarray]:
        loss = likelihood.loss(design @ coefficients, fixed)
        return loss.total + penalty * coefficients @ coefficients / 2, loss.by_eta @ design + penalty * coefficients

    design, new_design, found, half = columns(table), columns(other), [], half_gap(fixed)
    coefficients = np.zeros(design.shape[1])
    for penalty in penalties:
        coefficients = minimize(objective, coefficients, (penalty,), "L-BFGS-B", jac=True, tol=1e-6).x
        leads = (new_design @ coefficients)[pairs] @ [1, -1]
        found.append((expit(leads - half) + expit(leads + half)) / 2)
    return found


RIVALS = {PLACKETT_LUCE: partial(_tuned, (1, -1)), "Ridge on pairs": partial(_tuned, (0,))}
