"""Changing form. A member's score is its mean over the matches played, plus a random walk over the periods.

    score(member, period) = mean score + newcomers' effect × lateness(member) + Σ_k shapes[member, period, k] form_k

The walk's variance grows evenly with time, and by drift² over the whole span. Each member's shapes are the walk's
principal components, weighted by the matches played in each period. So the entries of "form" are independent under
the prior, and nearly so under the likelihood, which is what both solvers need of a wide block.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from ltacore.bags.container import Bags
from ltacore.core.posterior import Posterior
from ltacore.core.priors import Normal, RandomEffects
from ltacore.core.problem import Block
from ltacore.core.terms import Levels, Linear, Sum, Values
from ltacore.matches.container import Lineups
from ltacore.matches.timeline import History, Periods

_MOST_PERIODS = 24
_MOST_CELLS = 10_000_000  # members × periods²; more members get fewer periods
_MOST_SHAPES = 8  # they hold over 90% of a walk's variance, and the data would say little of finer ones
_FEWEST_NEWCOMERS = 5
_SETTLING = 0.25  # of the matches; a member whose first comes after so many is a newcomer in full
_NEWCOMER_PRIOR = 0.5  # of the scores' prior scale


def most_periods(members: int) -> int:
    return min(_MOST_PERIODS, int((_MOST_CELLS / members) ** 0.5))


class Drift:
    """`appearances` are the sides, with a name for each member in each period. The term `scores` scores them."""

    def __init__(self, matches: Lineups, time: np.ndarray, periods: Periods, scale: float, given: float | None) -> None:
        sides, self.periods = matches.sides, periods
        members, count = len(sides.names), len(periods)
        self.appearances, member, period = appearances(matches, periods.number(time))
        self.members = member
        self.counts = np.zeros((members, count), int)
        self.counts[member, period] = np.bincount(self.appearances.members)
        self._shapes, self._rest = _walk_shapes(periods, self.counts)
        self._used = np.arange(self._shapes.shape[2]) < np.count_nonzero(self.counts, axis=1)[:, None] - 1
        self._given, self._lateness = given, _lateness(matches, time)

        size = int(self._used.sum())
        row, shape = np.nonzero(self._used[member])
        columns = (self._used.cumsum().reshape(self._used.shape) - 1)[member[row], shape]
        form = sparse.csr_array((self._shapes[member[row], period[row], shape], (row, columns)), (len(member), size))
        self.scores = Sum(
            [Levels("scores", member, members), Linear("form", form), Linear("newcomers", self._lateness[member, None])]
        )
        self.start: Values = {"form": np.zeros(size), "newcomers": np.zeros(1)}
        self.blocks = [Block("form", Normal(given) if given else RandomEffects(scale / 2), by_level=True)]
        if min((self._lateness > 0.5).sum(), (self._lateness < 0.5).sum()) >= _FEWEST_NEWCOMERS:
            self.blocks.append(Block("newcomers", Normal(_NEWCOMER_PRIOR * scale)))

    def rates(self, posterior: Posterior) -> np.ndarray:
        """The drift: one row a draw."""
        return np.full((len(posterior), 1), self._given) if self._given else posterior["form spread"]

    def present(self, posterior: Posterior, rng: np.random.Generator | None) -> np.ndarray:
        """The scores in the last period. With `rng` they also scatter by what no match has shown of the walk."""
        scores = posterior.map(lambda values: self._paths(values, slice(-1, None))[:, 0])
        if rng is None:
            return scores
        unseen = self.rates(posterior) * np.sqrt(self._rest[:, -1]) * rng.standard_normal(scores.shape)
        return scores + unseen - unseen.mean(axis=0)

    def history(self, estimate: Posterior, draws: Posterior | None) -> History:
        """Only differences show in a match, so each period's scores are centred."""

        def centred(values: Values) -> np.ndarray:
            paths = self._paths(values)
            return paths - paths.mean(axis=0)

        means = sum(map(centred, estimate)) / len(estimate)
        variances: Any = np.ones(self.counts.shape)
        if draws:
            variances = sum((centred(values) - means) ** 2 for values in draws) / len(draws)
            variances += np.mean(self.rates(draws) ** 2) * self._rest
        return History(self.periods, np.transpose(means), np.sqrt(variances).T, self.counts.T)

    def _paths(self, values: Values, periods: slice = slice(None)) -> np.ndarray:
        """One row a member and one column a period."""
        form = np.zeros(self._used.shape)
        form[self._used] = values["form"]
        level = values["scores"] + values["newcomers"] * self._lateness
        return level[:, None] + np.einsum("mpk,mk->mp", self._shapes[:, periods], form)


def appearances(matches: Lineups, periods: np.ndarray) -> tuple[Bags, np.ndarray, np.ndarray]:
    """The sides with a name for each member in each match's period, and the member and the period of each name."""
    sides, count = matches.sides, int(periods.max(initial=0)) + 1
    names = sides.members.astype(np.int64) * count + periods[matches.owners[sides.owners]]
    named = Bags.from_entries(sides.owners, names, sides.amounts, len(sides))
    member, period = np.divmod(named.names.to_numpy(np.int64), count)
    return replace(named, seats=sides.seats), member, period


def _walk_shapes(periods: Periods, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By member and period: the leading shapes of a walk about its mean, and the variance that they leave."""
    walk = np.tril(np.ones((len(periods), len(periods) - 1)), -1) * np.sqrt(np.diff(periods.centres) / periods.span)
    shares = counts / counts.sum(axis=1, keepdims=True)
    centred = walk - (shares @ walk)[:, None]
    axes = np.linalg.eigh(centred.mT @ (shares[:, :, None] * centred))[1][:, :, ::-1][:, :, :_MOST_SHAPES]
    # A member who played in m periods shows m − 1 shapes.
    shapes = centred @ axes * (np.arange(axes.shape[2]) < np.count_nonzero(counts, axis=1)[:, None, None] - 1)
    return shapes, np.maximum((centred**2).sum(axis=2) - (shapes**2).sum(axis=2), 0.0)


def _lateness(matches: Lineups, time: np.ndarray) -> np.ndarray:
    """From 0 for the members of the first match to 1 for newcomers, who often differ from those who were there."""
    sides, earlier = matches.sides, np.searchsorted(np.sort(time), time) / len(time)
    debut = np.ones(len(sides.names))
    np.minimum.at(debut, sides.members, earlier[matches.owners[sides.owners]])
    return np.minimum(debut / _SETTLING, 1.0)
