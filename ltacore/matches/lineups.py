"""The best side against an opponent, and the fairest two sides. Both are judged with no advantage for either."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ltacore import limits
from ltacore.bags import best, role_search
from ltacore.bags.container import Bags, name_texts
from ltacore.bags.search import Constraints, mean_draw
from ltacore.errors import InputError, listing
from ltacore.matches.container import Matches, as_matches
from ltacore.matches.fit import MatchFit
from ltacore.matches.prediction import NewMatches
from ltacore.matches.splits import MOST_PLAYERS, splits
from ltacore.matches.training import even_result

_SHORTLIST = 500  # splits that are judged over all draws, once the mean scores have ranked them


def best_lineups(fit: MatchFit, opponent: Any, sizes: Any, include: Any, exclude: Any) -> list[Any]:
    against = NewMatches.of(fit, as_matches([(opponent, opponent)]))
    taken = [fit.names[place] for place in against.positions if place >= 0]
    if both := [name for name in include if name in taken]:
        raise InputError(f"{listing(both)} cannot play both for the line-up and against it.")
    if fit.role_index:
        against_it = lambda sides: _results(fit, as_matches([(side, opponent) for side in sides]))  # noqa: E731
        return [role_search.best_assignment(fit, against_it, include, [*exclude, *taken], lowest=False)]
    sizes = [int(against.matches.heads[0])] if sizes is None else sizes if isinstance(sizes, Iterable) else [sizes]
    constraints = Constraints.of(pd.Index(fit.names), sizes, include, [*exclude, *taken])
    search: best.Search = best.Search(
        fit, False, lambda sides: _results(fit, as_matches([(search.named(side), opponent) for side in sides]))
    )
    return list(map(search.named, search.best_bags(constraints)))


def fair_sides(fit: MatchFit, players: Any, together: Any, apart: Any, count: int) -> list[tuple[list[Any], list[Any]]]:
    players = [players] if isinstance(players, str) else list(players)
    limits.refuse_above(len(players), MOST_PLAYERS, "players to split")
    names = name_texts(pd.Index(players, dtype=object))
    if names.has_duplicates:
        raise InputError(f"{listing(names[names.duplicated()].unique())} is among the players twice.")
    if len(players) < 2:
        raise InputError("Two sides need at least two players.")
    first, even = splits(players, together, apart), even_result(fit.outcome)
    for judge, kept in ((replace(fit, point=mean_draw(fit)), _SHORTLIST), (fit, count)):
        imbalance = np.abs(_results(judge, _as_matches(names, first)) - even)
        first = first[imbalance.argsort(kind="stable")[:kept]]
    return [([*np.array(players, object)[row]], [*np.array(players, object)[~row]]) for row in first]


def _as_matches(names: pd.Index, first: np.ndarray) -> Matches:
    order = names.argsort()
    sides = np.stack([first, ~first], axis=1).reshape(-1, len(names))[:, order]
    heads = sides.sum(axis=1)
    bags = Bags(names[order], np.nonzero(sides)[1], np.ones(heads.sum()), np.r_[0, heads.cumsum()])
    return Matches(bags, heads.astype(float))


def _results(fit: MatchFit, matches: Matches) -> np.ndarray:
    return NewMatches.of(fit, matches, neutral=True).predictions()
