"""Contests of any number of sides: their container, and what a model of them is fitted to."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ltacore import checks, limits
from ltacore.bags.container import Bags, as_bags
from ltacore.core.covariates import checked_context
from ltacore.core.orders import Orders
from ltacore.core.outcomes import Outcome
from ltacore.core.wild import wild
from ltacore.errors import InputError, listing, quote
from ltacore.matches.container import Lineups, Matches, as_side
from ltacore.matches.timeline import known_moments
from ltacore.matches.training import MatchTraining

_EXAMPLE = "such as [['ann', 'bo', ['cy', 'di']]]"
_MOST_MARGINS = 200_000  # beyond these, each side's points are compared with those of only a few others


class Places(list[Any]):
    """Outcomes that are each contest's places. Any others with one number a side are points."""


@dataclass(frozen=True)
class Contests(Lineups):
    """`sizes` counts each contest's sides, which follow one another in `sides`."""

    sizes: np.ndarray

    @cached_property
    def owners(self) -> np.ndarray:
        return np.arange(len(self.sizes)).repeat(self.sizes)

    def __len__(self) -> int:
        return len(self.sizes)

    def sides_of(self, positions: np.ndarray) -> np.ndarray:
        """Where the sides of these contests stand."""
        sizes = self.sizes[positions]
        return np.arange(sizes.sum()) + (self.sizes.cumsum()[positions] - sizes.cumsum()).repeat(sizes)

    def take(self, positions: np.ndarray) -> "Contests":
        chosen = self.sides_of(positions)
        return Contests(self.sides.take(chosen), self.heads[chosen], self.sizes[positions])

    def by_contest(self, by_side: np.ndarray) -> list[np.ndarray]:
        return np.split(by_side, self.sizes.cumsum()[:-1])

    def pairs(self, most: int) -> np.ndarray:
        """Two sides of one contest in each row, in an order that means nothing.

        Seated at random round a table, each side meets the next ones: all, or as many as leave about `most` pairs.
        """
        seated = np.lexsort((np.random.default_rng(0).random(len(self.owners)), self.owners))
        sizes, starts = self.sizes[self.owners], (self.sizes.cumsum() - self.sizes)[self.owners]
        seats, found = np.arange(len(seated)) - starts, []
        for step in range(1, min(self.sizes.max() // 2, max(most // len(seated), 2)) + 1):
            one = np.flatnonzero((2 * step < sizes) | ((2 * step == sizes) & (seats < step)))
            found.append(np.column_stack([one, starts[one] + (seats[one] + step) % sizes[one]]))
        pairs = np.concatenate(found)
        return seated[pairs[pairs[:, 0].argsort(kind="stable")]]

    def matches(self, pairs: np.ndarray) -> Matches:
        return Matches(self.sides.take(pairs.ravel()), self.heads[pairs.ravel()], unordered=True)


def as_contests(contests: Any) -> Contests:
    """The container for lists of sides. A side is as in a match."""
    if isinstance(contests, Lineups):
        return Contests(contests.sides, contests.heads, np.bincount(contests.owners))
    if isinstance(contests, str | Mapping | pd.DataFrame | Bags) or not isinstance(contests, Iterable):
        raise InputError(f"Contests must be a list of lists of sides, {_EXAMPLE}, not a {type(contests).__name__}.")
    sides, sizes = [], []
    for position, contest in enumerate(contests):
        listed = [] if isinstance(contest, str | Mapping) or not isinstance(contest, Iterable) else list(contest)
        if len(listed) < 2:
            raise InputError(f"The contest at position {position} is {quote(contest)}. Give it two sides or more.")
        sides += [as_side(side, position) for side in listed]
        sizes.append(len(listed))
        if not all(sides[-len(listed) :]):
            raise InputError(f"The contest at position {position} has an empty side.")
    limits.refuse_above(len(sides), limits.ROWS, "sides in all contests")
    limits.refuse_above(
        sum(size * (size - 1) // 2 for size in sizes), limits.PAIRS_OF_SIDES, "pairs of sides that meet"
    )
    return Contests(as_bags(sides), np.fromiter(map(len, sides), float, len(sides)), np.array(sizes, int))


def matches_or_contests(X: Any, y: Any, places: Any, context: Any) -> tuple[Any, Any]:
    """`Contests` with their points or `Places`. Where all have two sides, they are matches with their results."""
    if (y is None) == (places is None):
        raise InputError("Give either y, the results or points, or places.")
    if places is not None:
        rows = places.to_numpy() if isinstance(places, pd.DataFrame) else places
        y = Places(rows if isinstance(rows, Iterable) else ())
    if isinstance(X, Lineups):
        return X, y
    X = list(X) if isinstance(X, Iterator) else X
    is_listed = isinstance(X, list | tuple | np.ndarray | pd.Series)
    has_more = is_listed and any(isinstance(each, list | tuple | np.ndarray) and len(each) > 2 for each in X)
    if not (has_more or isinstance(y, Places)):
        return X, y
    contests = as_contests(X)
    if has_more or (context is not None and len(pd.DataFrame(context)) != len(contests)):
        return contests, y
    results = as_results(*standings(contests, y).reshape(-1, 2).T)
    return (contests, y) if np.isnan(results).any() else (Matches(contests.sides, contests.heads), results)


def standings(contests: Contests, y: Any) -> np.ndarray:
    """Each side's place or points. Rows of a table may be padded with NaN."""
    what, rows = "places" if isinstance(y, Places) else "points", y.to_numpy() if isinstance(y, pd.DataFrame) else y
    if not isinstance(rows, Iterable) or len(rows := list(rows)) != len(contests):
        raise InputError(f"There must be one list of {what} for each of the {len(contests):,} contests.")
    found = []
    for position, (row, size) in enumerate(zip(rows, contests.sizes, strict=True)):
        try:
            numbers = np.array(row, float)
        except (TypeError, ValueError):
            raise InputError(f"The {what} at position {position} must be numbers or NaN, not {quote(row)}.") from None
        if numbers.ndim != 1 or len(numbers) < size or not np.isnan(numbers[size:]).all():
            hint = " For an order, give places=." * (what == "points")
            raise InputError(f"The contest at position {position} has {size} sides, and needs {what} for each.{hint}")
        found.append(numbers[:size])
    values = np.concatenate([np.empty(0), *found])
    if (faulty := np.isinf(values) if what == "places" else ~np.isfinite(values)).any():
        raise InputError(
            f"The contest at position {contests.owners[faulty.argmax()]} has {what} that are missing or infinite. "
            "A side that did not finish has NaN in places=."
        )
    return values


def as_results(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """From two sides' places: 1, 0.5 or 0, and NaN if neither has one."""
    one, other = np.nan_to_num([first, second], nan=np.inf)
    return np.where(np.isnan(first) & np.isnan(second), np.nan, (one < other) + (one == other) / 2)


@dataclass(frozen=True, kw_only=True)
class ContestTraining(MatchTraining):
    """For an order, each row is a side and `y` its place. For points, each is a pair of sides and `y` their margin.

    Either way `context` has a row for each of `bags`.
    """

    contests: Contests
    contest_time: np.ndarray | None


def contest_rows(contests: Contests, y: Any, sample_weight: Any, time: Any, context: Any, kind: Any) -> ContestTraining:
    values, by_order = standings(contests, y), isinstance(y, Places)
    if kind not in ("auto", "ordered", "binary") and (by_order or kind != "number"):
        raise InputError(f'outcome must be "auto", "ordered" or, for points, "number", not {kind!r}.')
    if not by_order and kind in ("ordered", "binary"):
        values, by_order = -values, True
    table, notes = checked_context(context, len(values), per="sides of all contests"), []
    kept, weights = checks.weighted_rows(sample_weight, len(contests))
    if len(void := np.setdiff1d(kept, contests.owners[~np.isnan(values)])):
        notes.append(f"Left out, as no side has a place: the contests at positions {listing(void, quoted=False)}.")
        kept, weights = checks.weighted_rows(
            np.bincount(kept, weights * ~np.isin(kept, void), len(contests)), len(contests)
        )
    when, dates = known_moments(time, len(contests), kept)
    if len(kept) < len(contests):
        chosen = np.isin(contests.owners, kept)
        contests, values, table = contests.take(kept), values[chosen], table[chosen].reset_index(drop=True)
    limits.refuse_above(len(contests.names), limits.CONSTITUENTS, "members")
    if pd.Series(values).groupby(contests.owners).nunique(dropna=False).max() == 1:
        raise InputError("In every contest all sides tie, so there is nothing to learn.")
    if len(shared := table.columns[table.groupby(contests.owners).nunique(dropna=False).max() == 1]):
        notes.append(f"Left out of the context, as the same for all sides of a contest: {listing(shared)}.")
    ties = Orders(contests.owners, values).has_ties
    rows = ContestTraining(
        kept=kept[contests.owners],
        y=values,
        weights=weights[contests.owners],
        outcome=Outcome("ordered", [0.0, 0.5, 1.0], [0.0, 0.5, 1.0]) if ties else Outcome("binary", [0, 1], [0.0, 1.0]),
        context=table.drop(columns=shared),
        groups=None,
        notes=notes,
        bags=contests.sides,
        matches=contests,
        time=when,
        dates=dates,
        has_advantage=False,
        contests=contests,
        contest_time=when,
    )
    return rows if by_order else _as_margins(rows)


def _as_margins(sides: ContestTraining) -> ContestTraining:
    """Points tell only within their contest. Its n sides hold n − 1 margins, which its pairs share."""
    contests, pairs = sides.contests, sides.contests.pairs(_MOST_MARGINS)
    margins, owners = sides.y[pairs[:, 0]] - sides.y[pairs[:, 1]], contests.owners[pairs[:, 0]]
    weights = sides.weights[pairs[:, 0]] * ((contests.sizes - 1) / np.bincount(owners))[owners]
    usual, notes = ~wild(np.abs(margins)), sides.notes
    if not usual.all():
        places = listing(np.unique(sides.kept[pairs[~usual, 0]]), quoted=False)
        notes = [*notes, f"Points far beyond all others were kept out of the fit: in the contests at {places}."]
    pairs, owners, matches = pairs[usual], owners[usual], contests.matches(pairs[usual])
    if len(matches.names) < len(contests.names):
        raise InputError(f"{notes[-1]} That leaves a member without any. Correct them, or learn from the order.")
    return replace(
        sides,
        kept=sides.kept[pairs[:, 0]],
        y=margins[usual],
        weights=weights[usual],
        outcome=Outcome(),
        context=sides.context.take(pairs.ravel()).reset_index(drop=True),
        notes=notes,
        bags=matches.sides,
        matches=matches,
        time=None if sides.time is None else sides.time[owners],
    )
