"""What a match model is fitted to."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ltacore import checks, limits
from ltacore.bags.training import Training
from ltacore.core.outcomes import KINDS, Outcome
from ltacore.core.wild import wild
from ltacore.errors import InputError
from ltacore.formatting import number
from ltacore.matches.container import Lineups, as_matches
from ltacore.matches.ground import Grounds, find_grounds, on_neutral_ground
from ltacore.matches.timeline import known_moments
from ltacore.targets import Target, observed

_WIN_SCALES: tuple[list[float], ...] = ([0.0, 0.5, 1.0], [-1.0, 0.0, 1.0])  # a loss, a draw and a win


@dataclass(frozen=True, kw_only=True)
class MatchTraining(Training):
    """`bags` are the sides, two for each row."""

    matches: Lineups
    time: np.ndarray | None
    dates: bool
    has_advantage: bool
    hosted: np.ndarray | float = 1.0  # 0 for a match on neutral ground
    grounds: Grounds = field(default_factory=dict)


def match_results(y: Any, count: int, kind: Any = "auto") -> tuple[np.ndarray, Outcome]:
    """The first side's results and their kind. Two scores give their margin, or who won if `kind` asks for that."""
    if not isinstance(kind, str) or kind not in ("auto", *KINDS):
        raise InputError(f'outcome must be "auto", "number", "binary" or "ordered", not {kind!r}.')
    scales = _WIN_SCALES
    if np.shape(y) == (count, 2):
        scales = _WIN_SCALES[1:]  # equal scores are a draw, and never a loss
        first, second = np.transpose(y)
        y = checks.numbers(first, count, "score") - checks.numbers(second, count, "score")
    results = checks.numbers(y, count, "result")
    levels = next((scale for scale in scales if np.isin(results, scale).all()), None)
    if kind == "number" and levels is _WIN_SCALES[0]:
        raise InputError("The results say only who won, so they are no margins.", advice='Use outcome="auto".')
    if kind == "number" or (kind == "auto" and levels is None):
        return results, Outcome()
    if levels is None:
        results, levels = (1 + np.sign(results)) / 2, _WIN_SCALES[0]
    if (results == levels[1]).any():
        if kind == "binary":
            raise InputError(
                "Some matches are drawn, so the outcome is not yes or no.", advice='Use outcome="ordered".'
            )
        return results, Outcome("ordered", list(levels), levels)
    return results, Outcome("binary", [int(level) for level in levels[::2]], levels[::2])


def even_result(outcome: Outcome) -> float:
    """The result that favours neither side."""
    return float(np.mean(outcome.levels)) if outcome.levels else 0.0


def one_side_never_loses(results: np.ndarray, outcome: Outcome) -> bool:
    """Then the table lists winners and losers, and the order of the sides is the result itself."""
    margins = results - even_result(outcome)
    return bool(margins.min() >= 0 or margins.max() <= 0)


def match_rows(
    X: Any, y: Any, sample_weight: Any, time: Any, context: Any, groups: Any, outcome: Any, advantage: bool | None
) -> MatchTraining:
    matches = as_matches(X)
    count = len(matches)
    limits.refuse_above(count, limits.ROWS, "matches")
    results, kind = match_results(y, count, outcome)
    kept, weights = checks.weighted_rows(sample_weight, count)
    if (results[kept] == even_result(kind)).all():
        raise InputError("Every match is a draw, so there is nothing to learn.")
    if kind.kind == "number" and np.ptp(results[kept]) == 0:
        raise InputError(
            f"Every match has the same margin, {number(results[kept[0]])}, so margins tell nothing. If the winners "
            "always stand first, learn from who won.",
            advice='Use outcome="ordered".',
        )
    rows = observed(Target(kept, results[kept], weights, kind), count, context, groups)
    rows = rows.without(wild(np.abs(rows.y)), "Margins")
    if matches.unordered or one_side_never_loses(rows.y, kind):
        if advantage:
            raise InputError("One side never loses, as in a list of winners and losers, so it can have no advantage.")
        if len(rows.context.columns) or rows.groups is not None:
            note = "Context and groups shift the first side's advantage, and winners and losers have none."
            rows = replace(rows, context=rows.context[[]], groups=None, notes=[*rows.notes, note])
        advantage = False
    grounds = find_grounds(rows.context)
    neutral, table = on_neutral_ground(rows.context, grounds)
    rows = replace(rows, context=table.drop(columns=[name for name in grounds if table[name].nunique() < 2]))
    when, dates = known_moments(time, count, rows.kept)
    matches = matches if len(rows.kept) == count else matches.take(rows.kept)
    limits.refuse_above(len(matches.names), limits.CONSTITUENTS, "members")
    return MatchTraining(
        **vars(rows),
        bags=matches.sides,
        matches=matches,
        time=when,
        dates=dates,
        has_advantage=advantage is not False and not neutral.all(),
        hosted=1.0 - neutral,
        grounds=grounds,
    )
