"""A first batch of bags, for which no outcome and so no model is needed.

Each bag is dealt from the members who have been used least. Of several such, it is the one that lies farthest from
the bags so far, which spreads the pairs and the shares.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ltacore import limits
from ltacore.bags.container import Bags, as_bags, name_texts
from ltacore.bags.search import Constraints
from ltacore.bags.shares import measured_out

_OPTIONS = 24
_MOST_LISTED = 3_000  # bags, up to which the last untested ones are sure to be found
_MOST_CELLS = 20_000_000
_SAME = 1e-9


def first_batch(
    names: pd.Index, constraints: Constraints, count: int, tested: list[Bags], rng: np.random.Generator
) -> list[dict]:
    """So many different bags, or fewer if no more exist. With bounds on shares, they are mixtures."""
    held = np.vstack([np.empty((0, len(names))), *(_amounts(bags, names) for bags in tested)])
    known, sizes = len(held), np.unique(constraints.sizes)
    # Evenly from the largest size to the smallest.
    for wanted in sizes[::-1][np.arange(count) * len(sizes) // count]:
        # A size that has run out makes way for the nearest one.
        for size in sizes[np.argsort(np.abs(sizes - wanted), kind="stable")]:
            options = np.array([*_dealt(constraints, int(size), (held > 0).sum(axis=0), rng)]).reshape(-1, len(names))
            if (pick := _farthest(options, held)) is None and constraints.bounds is None:
                options = _listed(constraints, int(size), len(names), rng)
                pick = _farthest(options, held)
            if pick is not None:
                held = np.vstack([held, options[pick]])
                break
        else:
            break
    # In a random order, so that a drift over the tests does not pass for an effect of the size.
    return [pd.Series(row, names)[row > 0].to_dict() for row in rng.permutation(held[known:])]


def spread_out(candidates: Bags, allowed: np.ndarray, count: int, tested: list[Bags]) -> list[int]:
    """The positions of the `allowed` candidates that differ most from each other and from the `tested`."""
    places, chosen = np.flatnonzero(allowed), list[int]()
    limits.refuse_above(len(places) * len(candidates.names), _MOST_CELLS, "candidates times members")
    options = candidates.matrix()[places].toarray()
    crowding = sum((_crowding(options, _amounts(bags, candidates.names)) for bags in tested), np.zeros(len(places)))
    while len(chosen) < count and np.isfinite(crowding).any():
        chosen.append(pick := int(crowding.argmin()))
        crowding += _crowding(options, options[[pick]])
    return places[chosen].tolist()


def _amounts(bags: Bags, names: pd.Index) -> np.ndarray:
    """One column for each of the names. A bag that holds any other is like none of ours, and is left out."""
    table = pd.DataFrame(as_bags(bags).matrix().toarray(), columns=name_texts(bags.names))
    ours = table.reindex(columns=name_texts(names), fill_value=0.0).to_numpy()
    return ours[(ours > 0).sum(axis=1) == bags.lengths]


def _dealt(constraints: Constraints, size: int, uses: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
    pool = constraints.pool
    for option in range(_OPTIONS):
        # The least used may be unable to fill a mixture within their bounds, so some options ignore the uses.
        turn = uses[pool] * (constraints.bounds is None or option % 4 > 0) + rng.random(len(pool))
        bag = list(constraints.completed(pool[np.argsort(turn)[: size - len(constraints.include)]]))
        amounts = np.ones(size)
        if constraints.bounds is not None:
            amounts = measured_out(rng.exponential(size=size), *constraints.bounds[:, bag])
        if constraints.bounds is None or np.isclose(amounts.sum(), 1):
            yield np.bincount(bag, amounts, len(uses))


def _listed(constraints: Constraints, size: int, width: int, rng: np.random.Generator) -> np.ndarray:
    """All bags of a size if they are few, and else some, whoever has been used."""
    if constraints.count(size) > _MOST_LISTED:
        return np.array([*_dealt(constraints, size, np.zeros(width), rng)])
    return np.array([np.bincount(bag, minlength=width) for bag in constraints.every_bag(size)], float)


def _farthest(options: np.ndarray, held: np.ndarray) -> int | None:
    """None if each of them is held already."""
    crowding = _crowding(options, held)
    return int(crowding.argmin()) if np.isfinite(crowding).any() else None


def _crowding(options: np.ndarray, held: np.ndarray) -> np.ndarray:
    """Σ 1/distance⁴ from each option to the held bags, all scaled to length 1. A repeat has infinity."""
    first, second = (each / np.linalg.norm(each, axis=1, keepdims=True) for each in (options, held))
    apart = 1 - first @ second.T
    return np.where(apart < _SAME, np.inf, np.maximum(apart, _SAME) ** -2).sum(axis=1)
