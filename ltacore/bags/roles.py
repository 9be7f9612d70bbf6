"""Roles in the weighted OWA. A seat's share is its amount times exp(its role's entry in the block "roles").

With the block "role effects", a seat also scores its member's score plus a shrunken effect of that member in that role.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from ltacore import limits
from ltacore.bags.container import Bags
from ltacore.bags.ranking import Ranked, Ranker
from ltacore.core import flat
from ltacore.core.priors import Normal, RandomEffects
from ltacore.core.problem import Block
from ltacore.core.splines import Basis
from ltacore.core.terms import Jacobian, Values
from ltacore.errors import listing

_PRIOR = Normal(0.8)  # one role may well count three times as much as another, and seldom ten times
_EFFECT_SCALE = 0.5  # of the standardised outcome
_FEWEST_SWITCHERS = 0.1  # the share of a role's members who must also hold another role, to tell it from them


@dataclass(frozen=True)
class RoleIndex:
    """The roles that training showed, and each pair of a member and a role: member × len(roles) + role, sorted."""

    roles: list[str]
    pairs: np.ndarray

    @classmethod
    def of(cls, bags: Bags) -> "RoleIndex | None":
        """None unless some bag holds two roles."""
        if bags.seats is None:
            return None
        entries, codes, count = bags.seats.entries, bags.seats.amounts.indices, len(bags.seats.roles)
        if not ((np.diff(codes) != 0) & (np.diff(bags.owners[entries]) == 0)).any():
            return None
        limits.refuse_above(count, limits.ROLES, "roles")
        return cls(bags.seats.roles.tolist(), np.unique(bags.members[entries].astype(np.int64) * count + codes))

    def blocks(self, effects: bool) -> tuple[list[Block], Values]:
        """With their values at the start."""
        blocks, start = [Block("roles", _PRIOR)], {"roles": np.zeros(len(self.roles))}
        if effects:
            blocks.append(Block("role effects", RandomEffects(_EFFECT_SCALE), by_level=True))
            start["role effects"] = np.zeros(len(self.pairs))
        return blocks, start

    def codes(self, bags: Bags) -> np.ndarray:
        """Where each seat's role stands among these, or −1. Letter case counts only between roles that differ in it."""
        assert bags.seats is not None
        places = {role.casefold(): i for i, role in enumerate(self.roles)} | {r: i for i, r in enumerate(self.roles)}
        known = [places.get(role, places.get(role.casefold(), -1)) for role in bags.seats.roles]
        return np.array(known, dtype=int)[bags.seats.amounts.indices]

    def lacking(self, bags: Bags) -> np.ndarray:
        """For each bag, whether some member has none of these roles."""
        if bags.seats is None:
            return np.ones(len(bags), bool)
        return np.bincount(bags.owners[bags.seats.entries], self.codes(bags) < 0, len(bags)) > 0

    def warnings(self) -> list[str]:
        members, roles = np.divmod(self.pairs, len(self.roles))
        switchers = np.bincount(roles, np.bincount(members)[members] > 1) / np.bincount(roles)
        if not len(closed := np.flatnonzero(switchers < _FEWEST_SWITCHERS)):
            return []
        return [
            f"Hardly any member in {listing(self.roles[i] for i in closed)} also holds another role. Such a role's "
            "importance cannot be told from how much its members differ, nor their level from that of other roles."
        ]


def ranker_for(bags: Bags, basis: Basis, role_index: RoleIndex | None, members: np.ndarray | None = None) -> Ranker:
    """`members` says which of the index's members each of the bags' names is, or −1. By default they are the same."""
    if role_index is None or bags.seats is None or not len(bags):
        return Ranker(bags, basis)
    return RoleRanker(bags, basis, role_index, np.arange(len(bags.names)) if members is None else members)


class RoleRanker(Ranker):
    """Its entries are the seats. A role that is not known has the roles' geometric mean importance."""

    def __init__(self, bags: Bags, basis: Basis, role_index: RoleIndex, members: np.ndarray) -> None:
        assert bags.seats is not None
        self.entries, self.amounts = bags.seats.entries, bags.seats.amounts.data
        self.basis, self.n_names, self.width = basis, len(bags.names), None
        self.members, self.owners = bags.members[self.entries], bags.owners[self.entries]
        self.lengths = np.bincount(self.owners, minlength=len(bags))
        self.starts = np.r_[0, self.lengths.cumsum()]
        self.roles, self.n_roles, self.n_pairs = role_index.codes(bags), len(role_index.roles), len(role_index.pairs)
        keys = np.where(self.roles < 0, -1, members[self.members].astype(np.int64) * self.n_roles + self.roles)
        self.pairs = pd.Index(role_index.pairs).get_indexer(keys)

    def rank(self, scores: np.ndarray, values: Values | None = None) -> "RoleRanked":
        assert values is not None
        logs = values["roles"] - values["roles"].sum() / self.n_roles
        held = self.amounts * np.exp(np.append(logs, 0.0))[self.roles]
        seated = scores.take(self.members)
        if "role effects" in values:
            seated += np.append(values["role effects"], 0.0)[self.pairs]
        moves = np.lexsort((seated, self.owners))
        shares = (held / np.add.reduceat(held, self.starts[:-1]).repeat(self.lengths))[moves]
        names, slots = np.arange(self.n_names), np.arange(len(moves))
        ranked = RoleRanked(self, names, self.members[moves], seated[moves], slots, self._rises_by_share(shares))
        ranked.moves, ranked.shares, ranked.blocks = moves, shares, values
        return ranked

    def flattened(self, places: flat.Places) -> tuple[flat.Ranking, np.ndarray, np.ndarray]:
        """It takes training rows, whose roles are all known."""
        seats = self.members * self.n_roles + self.roles
        _, firsts, holders = np.unique(seats, return_index=True, return_inverse=True)
        roles = flat.positions(places["roles"] + self.roles[firsts])
        ranking = self._by_holder(holders, self.amounts)._replace(roles=roles)
        effects = places["role effects"] + self.pairs[firsts] if "role effects" in places.slices else ()
        return ranking, self.members[firsts], flat.positions(effects)


class RoleRanked(Ranked):
    ranker: RoleRanker
    moves: np.ndarray  # the seats, each bag's from its lowest score up
    shares: np.ndarray
    blocks: Values

    def role_gradient(self, weights: np.ndarray, per_bag: np.ndarray) -> Values:
        """The gradient of Σ per_bag × value in the blocks of roles."""
        parts = self._derivatives(weights, per_bag)
        return {name: np.bincount(columns, entries, width) for name, (entries, columns, width) in parts.items()}

    def role_jacobian(self, weights: np.ndarray, per_bag: np.ndarray) -> Jacobian:
        parts = self._derivatives(weights, per_bag).items()
        return {
            name: sparse.csr_array((entries, (self.ranker.owners, columns)), shape=(len(per_bag), width))
            for name, (entries, columns, width) in parts
        }

    def effect_parts(self, weights: np.ndarray) -> np.ndarray:
        """For each entry of the bags, what its member's effects in its roles add to the bag's OWA."""
        effects = np.append(self.blocks.get("role effects", np.zeros(self.ranker.n_pairs)), 0.0)[self.ranker.pairs]
        return np.bincount(self.ranker.entries[self.moves], weights * effects[self.moves])

    def _derivatives(self, weights: np.ndarray, per_bag: np.ndarray) -> dict[str, tuple[np.ndarray, np.ndarray, int]]:
        """By block, each seat's derivative and its column. It takes training rows, whose roles are all known.

        Summed by parts, the value is the highest score − Σ q(the share up to a seat) × the step to the next score.
        """
        ranker, (firsts, lasts) = self.ranker, (self.ranker.starts[:-1], self.ranker.starts[1:] - 1)
        reached, steps = self.rises.ends[1], np.diff(self.scores, append=0.0)
        steps[lasts] = 0.0
        pulls = steps * ranker.basis.slope(self.blocks["increments"], reached)
        running = pulls.cumsum()
        from_here = running[lasts].repeat(ranker.lengths) - running + pulls
        by_log = self.shares * (np.add.reduceat(pulls * reached, firsts).repeat(ranker.lengths) - from_here)
        found = {"roles": (by_log * per_bag.repeat(ranker.lengths), ranker.roles[self.moves], ranker.n_roles)}
        if "role effects" in self.blocks:
            found["role effects"] = self.entry_weights(weights, per_bag), ranker.pairs[self.moves], ranker.n_pairs
        return found


def effect_parts(ranked: Ranked, weights: np.ndarray) -> np.ndarray | float:
    return ranked.effect_parts(weights) if isinstance(ranked, RoleRanked) else 0.0


def role_column(bags: Bags, role_index: RoleIndex | None) -> dict[str, list[str]]:
    """For a breakdown: the roles of each entry, if they count."""
    if role_index is None or bags.seats is None:
        return {}
    roles = pd.Series(bags.seats.roles[bags.seats.amounts.indices])
    return {"role": roles.groupby(bags.seats.entries).agg(", ".join).tolist()}
