"""Folds for repeated cross-validation."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ltacore import checks
from ltacore.bags.container import Bags
from ltacore.core.outcomes import group_codes
from ltacore.errors import InputError
from ltacore.matches.container import Matches


def make_folds(
    X: Any, n_folds: int, n_repeats: int, groups: ArrayLike | None = None, seed: int = 0
) -> list[np.ndarray]:
    """The held-out rows of each fold of each repeat. Identical bags stay together, and so do rows of one group."""
    block = row_blocks(X, groups)
    sizes, rng = np.bincount(block), np.random.default_rng(seed)
    n_folds = min(checks.whole_number(n_folds, "n_folds", 2), len(sizes))
    if n_folds < 2:
        raise InputError("No rows can be held out: all are in one group, or are linked through identical bags.")
    folds = []
    for _ in range(checks.whole_number(n_repeats, "n_repeats", 1)):
        # Blocks are dealt out like cards, roughly the largest first, so that the folds come out about even.
        order = np.argsort(-sizes * rng.uniform(1, 2, len(sizes)))
        fold_of = (np.argsort(order) % n_folds)[block]
        folds += [np.flatnonzero(fold_of == fold) for fold in range(n_folds)]
    if len(block) - max(map(len, folds)) < checks.FEWEST_ROWS:
        raise InputError(f"Too few rows to hold any out: a fit needs {checks.FEWEST_ROWS} besides them.")
    return folds


def later_folds(time: np.ndarray, n_folds: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """The later half in consecutive stretches, each with all rows before it to train on. Equal times stay together."""
    order = pd.factorize(time, sort=True)[0]
    shares = np.linspace(0.5, 1, checks.whole_number(n_folds, "n_folds", 2), endpoint=False)
    starts = np.unique(np.quantile(order, shares, method="higher"))
    spans = zip(starts, [*starts[1:], np.inf], strict=True)
    folds = [(np.flatnonzero(order < start), np.flatnonzero((start <= order) & (order < end))) for start, end in spans]
    if not (folds := [(train, test) for train, test in folds if len(train) >= checks.FEWEST_ROWS]):
        raise InputError(f"No rows can be held out by time: a fit needs {checks.FEWEST_ROWS} earlier ones.")
    return folds


def row_blocks(X: Any, groups: ArrayLike | None) -> np.ndarray:
    """A number for each row, the same for rows that must not be parted."""
    block = X.identities if isinstance(X, Bags | Matches) else np.arange(len(X))
    if (group := group_codes(groups, len(X))) is None:
        return block
    links = sparse.csr_array((np.ones(len(block)), (block, len(block) + group)), shape=(2 * len(block),) * 2)
    return pd.factorize(connected_components(links, directed=False)[1][block])[0]
