"""The bag container: many multisets of named members, in flat arrays."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from ltacore import limits
from ltacore.bags.seats import RoleBag, Seats, as_role_bag, seats_of
from ltacore.core.covariates import level_name
from ltacore.errors import InputError, quote


@dataclass(frozen=True)
class Bags:
    """Bag i holds `names[members[j]]` in the amount `amounts[j]`, for j from `starts[i]` up to `starts[i + 1]`.

    The form is canonical: names are sorted and all in use, a bag lists its members in that order, and repeats are
    merged into amounts. So the same bags give the same model, however they were written. A bag may be empty.
    Names are text, or numbers where the scores are given.
    """

    names: pd.Index
    members: np.ndarray
    amounts: np.ndarray
    starts: np.ndarray
    seats: Seats | None = None  # the members' roles, if they have any

    @classmethod
    def from_entries(
        cls, bag: ArrayLike, names: Any, amounts: ArrayLike | None, count: int, roles: Any = None
    ) -> "Bags":
        """`count` bags from entries in any order: the bag's position, the member's name, its amount and its role."""
        bag = np.asarray(bag, dtype=np.int64)
        codes, distinct = pd.factorize(names)
        if (codes < 0).any():
            raise InputError(f"The bag at position {bag[np.argmax(codes < 0)]} holds a missing member.")
        distinct = np.asarray(distinct)
        index = pd.Index(distinct)
        if not pd.api.types.is_numeric_dtype(index) or pd.api.types.is_bool_dtype(index):
            index = name_texts(index)
        recoded, index = index.factorize(sort=True)
        quantity = np.ones(len(bag)) if amounts is None else np.asarray(amounts, dtype=float)
        unusable = ~np.isfinite(quantity) | (quantity < 0)
        if unusable.any():
            first = np.argmax(unusable)
            raise InputError(
                f"The bag at position {bag[first]} holds {quote(distinct[codes[first]])} in the amount "
                f"{quantity[first]:g}. Amounts must be 0 or more."
            )
        matrix = sparse.csr_array((quantity, (bag, recoded[codes])), shape=(count, len(index)))
        matrix.eliminate_zeros()
        limits.refuse_above(np.diff(matrix.indptr).max(initial=0), limits.BAG_MEMBERS, "members in one bag")
        if roles is None:
            return cls._from_matrix(matrix, index)
        held = quantity > 0
        entries = np.unique((bag * len(index) + recoded[codes])[held], return_inverse=True)[1]
        return replace(
            cls._from_matrix(matrix, index), seats=Seats.of(entries, np.asarray(roles)[held], quantity[held])
        )

    @classmethod
    def _from_matrix(cls, matrix: sparse.csr_array, names: pd.Index) -> "Bags":
        used = np.bincount(matrix.indices, minlength=len(names)) > 0
        return cls(names[used], (np.cumsum(used) - 1)[matrix.indices], matrix.data, matrix.indptr.astype(np.int64))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, position: int | slice) -> Any:
        """One bag, as a mapping from name to amount that keeps the roles; or a slice of the bags."""
        if isinstance(position, slice):
            return self.take(np.arange(len(self))[position])
        position = range(len(self))[position]
        span = slice(self.starts[position], self.starts[position + 1])
        if self.seats:
            return RoleBag(self.seats.listed(span, self.names[self.members[span]].tolist()))
        return dict(zip(self.names[self.members[span]].tolist(), self.amounts[span].tolist(), strict=True))

    def __iter__(self) -> Iterator[dict[Any, float]]:
        return (self[position] for position in range(len(self)))

    def take(self, positions: ArrayLike) -> "Bags":
        """The bags at these positions, with only the names that they use."""
        chosen = np.asarray(positions)
        taken = self._from_matrix(self.matrix()[chosen], self.names)
        if self.seats is None:
            return taken
        entries = np.arange(len(taken.members)) + (self.starts[:-1][chosen] - taken.starts[:-1])[taken.owners]
        return replace(taken, seats=self.seats.take(entries))

    def matrix(self) -> sparse.csr_array:
        """The amounts, one row a bag and one column a name."""
        return sparse.csr_array((self.amounts, self.members, self.starts), shape=(len(self), len(self.names)))

    @cached_property
    def lengths(self) -> np.ndarray:
        """The number of distinct members of each bag."""
        return np.diff(self.starts)

    @cached_property
    def owners(self) -> np.ndarray:
        """The bag of each entry."""
        return np.repeat(np.arange(len(self)), self.lengths)

    @cached_property
    def totals(self) -> np.ndarray:
        """The total amount in each bag."""
        return np.bincount(self.owners, self.amounts, len(self))

    @cached_property
    def shares(self) -> np.ndarray:
        """Each entry's share of its bag."""
        return self.amounts / self.totals[self.owners]

    @cached_property
    def effective_sizes(self) -> np.ndarray:
        """1/Σ share²: the number of members where they have equal shares. A trace of a member adds a trace to it."""
        return (1 / np.bincount(self.owners, self.shares**2, len(self))).round(9)

    @cached_property
    def whole(self) -> bool:
        """Whether every amount is a count, not a share."""
        return bool((self.amounts == np.round(self.amounts)).all())

    @cached_property
    def identities(self) -> np.ndarray:
        """A number for each bag, the same for identical bags, which get the same random fingerprint."""
        rng = np.random.default_rng(0)
        by_name = rng.random(len(self.names))
        amounts = self.seats.amounts @ rng.random(len(self.seats.roles)) if self.seats else self.amounts
        return pd.factorize(np.bincount(self.owners, amounts * by_name[self.members], len(self)))[0]

    def sizes(self, whole: bool | None = None) -> np.ndarray:
        """Each bag's size: its total where amounts are counts, and its number of members where they are shares."""
        return self.totals if (self.whole if whole is None else whole) else self.lengths.astype(float)


def name_texts(names: pd.Index) -> pd.Index:
    """Names as text. 7 and 7.0 are one name, since a column of numbers with a gap turns into floats."""
    return pd.Index([level_name(name) for name in names], dtype=object)


def as_numbers(names: pd.Index) -> np.ndarray:
    """Members that are given scores, as those."""
    values = pd.to_numeric(names, errors="coerce").to_numpy(float)
    if not np.isfinite(values).all():
        raise InputError(f"Given scores must be numbers, but one is {quote(names[np.argmin(np.isfinite(values))])}.")
    return values


def as_bags(bags: Any) -> Bags:
    """The container for lists of names, mappings from name to amount, or both mixed. No bag may be empty."""
    if not isinstance(bags, Bags):
        bags = _collect(bags)
    if not bags.lengths.all():
        raise InputError(f"The bag at position {np.argmin(bags.lengths)} is empty.")
    return bags


def _collect(bags: Any) -> Bags:
    if isinstance(bags, np.ndarray) and bags.ndim == 2:
        return Bags.from_entries(np.repeat(np.arange(len(bags)), bags.shape[1]), bags.ravel(), None, len(bags))
    if sparse.issparse(bags):
        raise InputError(
            "Bags must be lists of names or mappings from name to amount, and sparse input is not supported. "
            "Turn each row of the matrix into such a mapping."
        )
    if isinstance(bags, str | Mapping | pd.DataFrame) or not isinstance(bags, Iterable):
        raise InputError(f"Bags must be a list of bags, such as [['ann', 'bo'], ['cy']], not a {type(bags).__name__}.")
    rows = [bag if type(bag) is list else _one_bag(bag, position) for position, bag in enumerate(bags)]
    lengths = np.fromiter(map(len, rows), np.int64, len(rows))
    limits.refuse_above(lengths.max(initial=0), limits.BAG_MEMBERS, "members in one bag")
    names = np.fromiter(chain.from_iterable(rows), object, lengths.sum())
    amounts = None
    try:
        if any(isinstance(bag, RoleBag) for bag in rows):
            return _with_roles(rows)
        if any(type(bag) is dict for bag in rows):
            each = (bag.values() if type(bag) is dict else [1.0] * len(bag) for bag in rows)
            amounts = np.fromiter(chain.from_iterable(each), float, len(names))
        return Bags.from_entries(np.repeat(np.arange(len(rows)), lengths), names, amounts, len(rows))
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(f"Members must be names, and amounts must be numbers: {error}.") from None


def _with_roles(rows: list[Any]) -> Bags:
    seats = [(position, *seat) for position, bag in enumerate(rows) for seat in seats_of(bag)]
    bag, names, roles, amounts = (np.fromiter((seat[part] for seat in seats), object) for part in range(4))
    return Bags.from_entries(bag, names, amounts, len(rows), roles)


def _one_bag(bag: Any, position: int) -> list[Any] | dict[Any, Any]:
    if isinstance(bag, Mapping):
        return dict(bag) if (assigned := as_role_bag(bag)) is None else assigned
    if isinstance(bag, str | bytes) or not isinstance(bag, Iterable):
        raise InputError(f"The bag at position {position} is {quote(bag)}, not a list of members or a mapping.")
    return list(bag)
