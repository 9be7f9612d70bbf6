"""The ways to split players into two sides of equal size, or one apart, with some kept together or apart."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ltacore.errors import InputError, listing

MOST_PLAYERS = 100
_MOST_LISTED = 18  # free choices. With more, so many splits are near even that a random part of them will do
_DRAWN = 100_000


def splits(players: list[Any], together: Iterable[Iterable[Any]], apart: Iterable[Iterable[Any]]) -> np.ndarray:
    """One row a split, and True for the players on the side of the first one."""
    cluster, opposite = _clusters(players, together, apart)
    free = int(cluster.max())
    if free <= _MOST_LISTED:
        turned = (np.arange(2**free)[:, None] >> np.arange(free)) & 1 > 0
    else:
        turned = _balanced(np.bincount(cluster, np.where(opposite, -1, 1)).astype(int))
    first = ~(np.column_stack([np.zeros(len(turned), bool), turned])[:, cluster] ^ opposite)
    first = first[np.abs(2 * first.sum(axis=1) - len(players)) <= 1]
    if not len(first):
        raise InputError("With these players kept together or apart, the two sides cannot be of about the same size.")
    return first if free <= _MOST_LISTED else np.unique(first, axis=0)


def _balanced(leads: np.ndarray) -> np.ndarray:
    """Random ways to turn all sets but the first so that their leads in numbers cancel, each way as likely."""
    reach, rng = np.abs(leads).sum() + 1, np.random.default_rng(0)
    # From each lead so far, the number of ways in which the later sets can even it out. A negative lead wraps round.
    ways = [np.isin(np.arange(2 * reach + 1), [0, 1, 2 * reach]) * 1.0]
    for lead in leads[:0:-1]:
        ways.insert(0, np.roll(ways[0], lead) + np.roll(ways[0], -lead))
    so_far, turned = np.full(_DRAWN, leads[0]), []
    for lead, later in zip(leads[1:], ways[1:], strict=True):
        turned.append(rng.random(_DRAWN) * (later[so_far - lead] + later[so_far + lead]) < later[so_far - lead])
        so_far += np.where(turned[-1], -lead, lead)
    return np.transpose(turned)


def _clusters(
    players: list[Any], together: Iterable[Iterable[Any]], apart: Iterable[Iterable[Any]]
) -> tuple[np.ndarray, np.ndarray]:
    """A number for each set of players whose sides decide one another, and who is opposite the first of the set."""
    # In the graph, node i says that player i is on one side, and node count + i that the player is on the other.
    count, links = len(players), [(0, 0)]
    for group in _positions(together, players, "together"):
        links += [(group[0] + side, other + side) for other in group[1:] for side in (0, count)]
    for group in _positions(apart, players, "apart"):
        if len(group) != 2:
            raise InputError(f"Two sides keep exactly two players apart, not {listing(players[at] for at in group)}.")
        links += [(group[0], group[1] + count), (group[0] + count, group[1])]
    graph = sparse.coo_array((np.ones(len(links)), np.transpose(links)), shape=(2 * count, 2 * count))
    here, there = connected_components(graph, directed=False)[1].reshape(2, count)
    if (torn := here == there).any():
        names = listing(players[at] for at in np.flatnonzero(torn))
        raise InputError(f"The constraints for {names} contradict each other: some would be both together and apart.")
    return np.unique(np.minimum(here, there), return_inverse=True)[1], here > there


def _positions(groups: Iterable[Iterable[Any]], players: list[Any], wish: str) -> list[list[int]]:
    found = []
    for group in groups:
        if isinstance(group, str) or not isinstance(group, Iterable):
            raise InputError(f"{wish} must be a list of groups, such as [('ann', 'bo')].")
        names = list(dict.fromkeys(group))
        if absent := [name for name in names if name not in players]:
            raise InputError(f"{listing(absent)} cannot be kept {wish}, and is not among the players.")
        found.append([players.index(name) for name in names])
    return found
