"""The best bag that fills each role once. A member is put only in a role that it has held, while that is possible."""

from collections.abc import Callable, Iterable
from itertools import combinations
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import softmax

from ltacore.bags.fit import BagFit
from ltacore.bags.search import required_and_barred
from ltacore.bags.seats import RoleBag, Seat
from ltacore.errors import InputError

_NEWCOMERS = 4  # that are tried for each role
_MOST_ROUNDS = 12
_FORBIDDING = 1e6  # on the standardised scale, this outweighs any score


def best_assignment(
    fit: BagFit,
    value: Callable[[list[RoleBag]], np.ndarray],
    include: Iterable[Any],
    exclude: Iterable[Any],
    lowest: bool,
) -> RoleBag:
    """The best assignment under a weighted mean, improved by `value` through one change at a time."""
    assert fit.role_index is not None
    roles, (required, barred) = fit.role_index.roles, required_and_barred(fit.index, include, exclude)
    everyone = np.arange(len(fit.names))
    pool, forced = np.setdiff1d(everyone, barred), np.isin(everyone, required)
    if not forced.sum() <= len(roles) <= len(pool):
        raise InputError(
            f"Each of the {len(roles)} roles takes one member, but {forced.sum()} must be in the bag, "
            f"and {len(pool)} may be."
        )
    merit, unused = _merits(fit, lowest)
    worth = merit * softmax(fit.estimate.mean("roles")) + _FORBIDDING * (len(roles) * forced[:, None] - unused)
    assigned = pool[linear_sum_assignment(worth[pool].T, maximize=True)[1]]

    def as_bag(members: np.ndarray) -> RoleBag:
        return RoleBag(Seat(fit.names[member], role) for member, role in zip(members, roles, strict=True))

    for _ in range(_MOST_ROUNDS):
        options, places = [assigned], np.arange(len(roles))
        for role in np.flatnonzero(~forced[assigned]):
            outside = np.setdiff1d(pool, assigned)
            options += [
                np.where(places == role, new, assigned)
                for new in outside[np.argsort(-worth[outside, role])[:_NEWCOMERS]]
            ]
        for one, other in combinations(places, 2):
            options.append(assigned[np.where(places == one, other, np.where(places == other, one, places))])
        options = [each for each in options if unused[each, places].sum() <= unused[assigned, places].sum()]
        values = value(list(map(as_bag, options))) * (-1 if lowest else 1)
        if values.max() <= values[0]:
            break
        assigned = options[values.argmax()]
    return as_bag(assigned)


def newcomers(fit: BagFit, bag: RoleBag, outside: np.ndarray, lowest: bool) -> list[tuple[int, int]]:
    """The swaps worth trying: the place of a member in the bag, and one from `outside` who has held its role."""
    assert fit.role_index is not None
    (merit, unused), places, tried = _merits(fit, lowest), list(bag), []
    for name, role, _ in bag.seats:
        known = [fit.role_index.roles.index(role)] if role in fit.role_index.roles else slice(None)
        able = outside[~unused[outside][:, known].all(axis=1)]
        tried += [
            (places.index(name), new) for new in able[np.argsort(-merit[able][:, known].mean(axis=1))[:_NEWCOMERS]]
        ]
    return tried


def _merits(fit: BagFit, lowest: bool) -> tuple[np.ndarray, np.ndarray]:
    """For each member and role: the score there, turned so that more is better, and whether it was never seen there."""
    assert fit.role_index is not None
    scores = np.outer(fit.estimate.mean("scores"), np.ones(len(fit.role_index.roles)))
    unused = np.ones(scores.shape, bool)
    unused.flat[fit.role_index.pairs] = False
    if "role effects" in fit.estimate:
        scores.flat[fit.role_index.pairs] += fit.estimate.mean("role effects")
    return -scores if lowest else scores, unused
