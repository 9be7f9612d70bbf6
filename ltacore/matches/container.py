"""The match container: pairs of sides, held as one container of bags."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from ltacore.bags.container import Bags, as_bags
from ltacore.bags.seats import RoleBag, as_role_bag
from ltacore.errors import InputError, quote

_EXAMPLE = "such as [(['ann', 'bo'], ['cy', 'di'])]"
_PAIRINGS_A_MEMBER = 3


@dataclass(frozen=True)
class Lineups:
    """What matches and contests share. `heads` counts each side's members."""

    sides: Bags
    heads: np.ndarray

    @cached_property
    def owners(self) -> np.ndarray:
        """The match of each side."""
        return np.arange(len(self.sides)) // 2

    @property
    def names(self) -> pd.Index:
        return self.sides.names

    @cached_property
    def everyone(self) -> Bags:
        """Each match's members, whichever side they are on."""
        sides, shape = self.sides, (self.owners.max(initial=-1) + 1, len(self.names))
        matrix = sparse.csr_array((sides.amounts, (self.owners[sides.owners], sides.members)), shape)
        return Bags(sides.names, matrix.indices, matrix.data, matrix.indptr.astype(np.int64))


@dataclass(frozen=True)
class Matches(Lineups):
    """Bag 2i of `sides` is the first side of match i, and bag 2i + 1 the second."""

    unordered: bool = False  # whether it means nothing which side comes first

    def __len__(self) -> int:
        return len(self.sides) // 2

    def __getitem__(self, position: int) -> tuple[dict[Any, float], dict[Any, float]]:
        position = range(len(self))[position]
        return self.sides[2 * position], self.sides[2 * position + 1]

    def __iter__(self) -> Iterator[tuple[dict[Any, float], dict[Any, float]]]:
        return (self[position] for position in range(len(self)))

    def take(self, positions: ArrayLike, swapped: ArrayLike = False) -> "Matches":
        """The matches at these positions. Where `swapped` is true, the second side comes first."""
        first = 2 * np.asarray(positions, dtype=int) + np.asarray(swapped)
        chosen = np.column_stack([first, first ^ 1]).ravel()
        return Matches(self.sides.take(chosen), self.heads[chosen], self.unordered)

    @cached_property
    def pairings(self) -> tuple[np.ndarray, np.ndarray]:
        """A number that matches of the same two sides share, and a sign that tells which of the two came first."""
        first, second = self.sides.identities.reshape(-1, 2).T
        key = np.minimum(first, second) * len(self.sides) + np.maximum(first, second)
        return pd.factorize(key)[0], np.where(first <= second, 1.0, -1.0)

    @property
    def identities(self) -> np.ndarray:
        """A number for each match, the same for those that a check must hold out together.

        These are the matches of the same two sides, unless there are so few pairings that each is needed in training.
        """
        pairings = self.pairings[0]
        return pairings if pairings.max() >= _PAIRINGS_A_MEMBER * len(self.names) else np.arange(len(self))


def side_difference(by_side: Any) -> Any:
    """First side minus second side, for an array or a sparse matrix with one row a side."""
    return by_side[::2] - by_side[1::2]


def as_matches(matches: Any) -> Matches:
    """The container for (first, second) pairs. A side is a list of names, a mapping from name to minutes, or a name."""
    if isinstance(matches, Matches):
        return matches
    if isinstance(matches, str | Mapping | pd.DataFrame | Bags) or not isinstance(matches, Iterable):
        raise InputError(f"Matches must be a list of pairs of sides, {_EXAMPLE}, not a {type(matches).__name__}.")
    sides = [side for position, match in enumerate(matches) for side in _two_sides(match, position)]
    heads = np.fromiter(map(len, sides), float, len(sides))
    if not heads.all():
        position, second = divmod(int(heads.argmin()), 2)
        raise InputError(f"The {'second' if second else 'first'} side of the match at position {position} is empty.")
    return Matches(as_bags(sides), heads)


def _two_sides(match: Any, position: int) -> list[list[Any] | dict[Any, float]]:
    pair = [] if isinstance(match, str | Mapping) or not isinstance(match, Iterable) else list(match)
    if len(pair) > 2:
        raise InputError(
            f"The match at position {position} has {len(pair)} sides. For more than two, use place_chances."
        )
    if len(pair) != 2:
        raise InputError(f"The match at position {position} is {quote(match)}. Give pairs of sides, {_EXAMPLE}.")
    return [as_side(side, position) for side in pair]


def as_side(side: Any, position: int) -> list[Any] | dict[Any, float]:
    if (assigned := as_role_bag(side)) is not None:
        total = sum(assigned.values()) if any(seat.amount != 1 for seat in assigned.seats) else 1.0
        return RoleBag(seat._replace(amount=seat.amount / total) for seat in assigned.seats if seat.amount)
    if isinstance(side, Mapping):
        return _shares(side, position)
    names = [side] if isinstance(side, str) or not isinstance(side, Iterable) else list(side)
    if any(name is None or name is pd.NA or name != name for name in names):
        raise InputError(f"The match at position {position} has a missing member.")
    return names


def _shares(minutes: Mapping[Any, Any], position: int) -> dict[Any, float]:
    """Minutes as shares, so that their unit does not matter. A member with none did not play."""
    amounts = pd.to_numeric(np.array(list(minutes.values()), object), errors="coerce").astype(float)
    if not (np.isfinite(amounts) & (amounts >= 0)).all():
        raise InputError(f"In the match at position {position}, the minutes must be numbers of 0 or more.")
    total = amounts.sum()
    return {name: amount / total for name, amount in zip(minutes, amounts, strict=True) if amount}
