"""Members in roles, such as goalkeeper or main dish. A *seat* is one member in one role of one bag."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from ltacore.core.covariates import level_name
from ltacore.errors import InputError, quote

NO_ROLE = "(no role)"


class Seat(NamedTuple):
    name: Any
    role: str
    amount: float = 1.0


class RoleBag(dict[Any, float]):
    """A bag as a mapping from name to amount, which also knows its members' roles."""

    def __init__(self, seats: Iterable[Seat] = ()) -> None:
        self.seats = list(seats)
        for name, _, amount in self.seats:
            self[name] = self.get(name, 0.0) + amount

    def __repr__(self) -> str:
        return ", ".join(f"{role}: {name}" for name, role, _ in self.seats)

    def swapped(self, out: Any, newcomer: Any) -> "RoleBag":
        return RoleBag(seat._replace(name=newcomer) if seat.name == out else seat for seat in self.seats)


@dataclass(frozen=True)
class Seats:
    """`amounts` has a row for each entry of a container of bags, and a column for each of `roles`, all in use."""

    roles: pd.Index
    amounts: sparse.csr_array

    @classmethod
    def of(cls, entries: np.ndarray, roles: Any, amounts: np.ndarray) -> "Seats":
        codes, names = pd.factorize(np.asarray(roles, dtype=object), sort=True)
        shape = entries.max(initial=-1) + 1, len(names)
        return cls(pd.Index(names, dtype=object), sparse.csr_array((amounts, (entries, codes)), shape=shape))

    @property
    def entries(self) -> np.ndarray:
        """The entry of each seat."""
        return np.arange(self.amounts.shape[0]).repeat(np.diff(self.amounts.indptr))

    def take(self, entries: np.ndarray) -> "Seats":
        amounts = self.amounts[entries]
        used = np.unique(amounts.indices)
        return Seats(self.roles[used], amounts[:, used])

    def listed(self, entries: slice, names: list[Any]) -> list[Seat]:
        """The seats of one bag, whose entries have these names."""
        starts, roles = self.amounts.indptr[entries.start : entries.stop + 1], self.roles.tolist()
        return [
            Seat(name, roles[self.amounts.indices[seat]], float(self.amounts.data[seat]))
            for name, first, last in zip(names, starts, starts[1:], strict=False)
            for seat in range(first, last)
        ]


def as_role_bag(bag: Any) -> RoleBag | None:
    """From a mapping from role to a name, a list of names, or a mapping from name to amount. None for other bags."""
    if isinstance(bag, RoleBag):
        return bag
    if not isinstance(bag, Mapping) or not any(map(_holds_members, bag.values())):
        return None
    if any(isinstance(value, Real) and not _is_gap(value) for value in bag.values()):
        return None  # amounts, with a slip among them
    seats = []
    for role, held in bag.items():
        several = isinstance(held, Iterable) and not isinstance(held, str)
        pairs = held.items() if isinstance(held, Mapping) else [(name, 1.0) for name in (held if several else [held])]
        seats += [Seat(name, level_name(role), amount) for name, amount in pairs if name != "" and not _is_gap(name)]
    if odd := [seat for seat in seats if not isinstance(seat.amount, Real) or not isinstance(seat.name, Hashable)]:
        raise InputError(f"The role {quote(odd[0].role)} must hold names, and any amounts must be numbers.")
    return RoleBag(seats)


def seats_of(bag: Any) -> list[Seat]:
    """Of a list of names, or of any mapping from name to amount."""
    if isinstance(bag, RoleBag):
        return bag.seats
    return [
        Seat(name, NO_ROLE, amount) for name, amount in (bag.items() if type(bag) is dict else ((n, 1.0) for n in bag))
    ]


def _is_gap(name: Any) -> bool:
    return name is None or name is pd.NA or (isinstance(name, float) and np.isnan(name))


def _holds_members(value: Any) -> bool:
    """Text that is a number is an amount."""
    if isinstance(value, str):
        return bool(pd.isna(pd.to_numeric(value, errors="coerce")))
    return isinstance(value, list | tuple | set | Mapping)
