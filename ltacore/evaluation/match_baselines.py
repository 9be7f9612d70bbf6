"""How matches are checked, and against what: a ridge on ±1 columns, and Elo's ratings."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression, Ridge

from ltacore import checks
from ltacore.core.covariates import checked_context
from ltacore.core.outcomes import Outcome, group_codes
from ltacore.evaluation import contest_baselines
from ltacore.evaluation.features import STRETCH, by_name, with_context
from ltacore.evaluation.rows import Method, Predictor, Rows
from ltacore.matches.container import as_matches, side_difference
from ltacore.matches.contests import Contests, matches_or_contests
from ltacore.matches.estimator import MatchOWA
from ltacore.matches.timeline import known_moments
from ltacore.matches.training import even_result, match_results, one_side_never_loses

LOGISTIC_RIDGE = "Logistic ridge"
PLUS_MINUS = "Ridge (adjusted plus-minus)"
ELO = "Elo"
BASE_RATE = "Base rate"
_PENALTIES = np.geomspace(1000, 0.1, 13)
_ELO_RATES = np.geomspace(0.003, 1, 14)  # the share of a surprise that the ratings take up


def rows_of_matches(model: MatchOWA, X: Any, y: Any, sample_weight: Any, context: Any, groups: Any, time: Any) -> Rows:
    """A draw counts as half a win. Winners and losers change places in every other match, or all would be wins."""
    X, y = matches_or_contests(X, y, None, context)
    if isinstance(X, Contests):
        return contest_baselines.rows_of_contests(X, y, sample_weight, context, groups, time)
    matches = as_matches(X)
    results, outcome = match_results(y, len(matches), model.outcome)
    kept, weights = checks.weighted_rows(sample_weight, len(matches))
    results, swapped = results[kept], np.zeros(len(kept), bool)
    if unordered := one_side_never_loses(results, outcome):
        swapped, context, groups = np.arange(len(kept)) % 2 == 1, None, None
    codes = group_codes(groups, len(matches))
    return Rows(
        X=replace(matches.take(kept, swapped), unordered=unordered),
        y=np.where(swapped, 2 * even_result(outcome) - results, results),
        weights=weights,
        context=None if context is None else checked_context(context, len(matches)).take(kept),
        groups=None if codes is None else codes[kept],
        time=known_moments(time, len(matches), kept)[0],
        positions=kept,
        outcome=Outcome("binary", [0, 1], [outcome.levels[0], outcome.levels[-1]]) if outcome.levels else outcome,
    )


def of_matches(_: Any, rows: Rows) -> dict[str, Method]:
    if isinstance(rows.X, contest_baselines.Meetings):
        return dict(contest_baselines.RIVALS)
    return {LOGISTIC_RIDGE if rows.outcome.levels else PLUS_MINUS: ridge, ELO: elo}


def signs(train: Rows, rows: Rows) -> sparse.csr_array:
    """A ±1 column for each member of the training matches, and the difference in the sides' numbers."""
    sides, heads = rows.X.sides, rows.X.heads
    members = side_difference(by_name(train.X.names, sides, (heads / sides.totals)[sides.owners] * sides.amounts))
    return sparse.hstack([members, STRETCH * side_difference(heads)[:, None]], "csr")


def ridge(train: Rows) -> Predictor:
    """With the penalty that does best on the last quarter of the training matches."""
    design, order = with_context(signs), _in_order(train)
    early, late = (train.take(part) for part in np.split(order, [len(order) * 3 // 4]))
    columns, held_out = design(train, early), design(train, late)
    losses = [late.loss(_ridge_fit(columns, early, penalty)(held_out)) for penalty in _PENALTIES]
    predict = _ridge_fit(design(train, train), train, _PENALTIES[np.argmin(losses)])
    return lambda new: predict(design(train, new))


def elo(train: Rows) -> Predictor:
    """Each match moves its members' ratings by a share of the surprise. That share is the one under which the
    ratings best foretold the next training match.
    """
    train = train.take(_in_order(train))
    columns, (lowest, span) = signs(train, train)[:, :-1], train.scale
    y, link = (train.y - lowest) / span, expit if train.outcome.levels else np.asarray
    advantage = np.average(y, weights=train.weights)
    advantage = logit(np.clip(advantage, 0.05, 0.95)) if train.outcome.levels else advantage
    advantage = 0.0 if train.X.unordered else advantage
    # The logistic function's slope is a quarter at most.
    rates = _ELO_RATES * (4 if train.outcome.levels else 1) / max(columns.data @ columns.data / len(y), 1.0)
    ratings, foretold = np.zeros((columns.shape[1], len(rates))), np.empty((len(y), len(rates)))
    for row, (start, end) in enumerate(zip(columns.indptr, columns.indptr[1:], strict=False)):
        members, own = columns.indices[start:end], columns.data[start:end]
        foretold[row] = link(advantage + own @ ratings[members])
        ratings[members] += own[:, None] * (rates * (y[row] - foretold[row]))
    best = ratings[:, np.nanargmin([train.loss(lowest + span * each) for each in foretold.T])]
    return lambda new: lowest + span * link(advantage + signs(train, new)[:, :-1] @ best)


def _ridge_fit(columns: Any, rows: Rows, penalty: float) -> Any:
    """A function from columns to expected results."""
    has_advantage = not rows.X.unordered
    if not rows.outcome.levels:
        return Ridge(penalty, fit_intercept=has_advantage).fit(columns, rows.y, rows.weights).predict
    # Each match counts as a win and as a loss, in the shares of its result. The weights also set the penalty.
    lowest, span = rows.scale
    won = (rows.y - lowest) / span
    shares = np.concatenate([won, 1 - won]) * np.tile(rows.weights, 2) + 1e-9
    fitted = LogisticRegression(fit_intercept=has_advantage, max_iter=500, tol=1e-5)
    fitted.fit(sparse.vstack([columns, columns]), np.repeat([1, 0], len(won)), shares / penalty)
    return lambda new: lowest + span * fitted.predict_proba(new)[:, 1]


def _in_order(rows: Rows) -> np.ndarray:
    """By time. Without one, the table's order may be by result, so the rows are shuffled."""
    return np.random.default_rng(0).permutation(len(rows)) if rows.time is None else rows.time.argsort(kind="stable")
