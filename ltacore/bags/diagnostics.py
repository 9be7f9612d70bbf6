"""Plain sentences on what a table of bags cannot identify."""

import warnings
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ltacore.bags.container import Bags
from ltacore.errors import DataWarning, listing
from ltacore.formatting import number

_SHOWN = 3  # sets of names that get a sentence each
_LITTLE_WEIGHT = 0.05  # of the weight that a plain mean would give
_FAR = 0.5  # of the range of the outcomes
ROUGH = "The fit did not converge: repeated runs of it still differ"
ALIKE = 0.5  # from this correlation on, repeats are worth a sentence


def convergence(converged: bool, report: Mapping[str, float] | None = None) -> Iterator[str]:
    """A fit that did not converge says so at once, and again among the model's warnings."""
    if converged:
        return
    sentence = (
        "The fit did not converge: it stopped early, and may be off. Fewer knots or stronger regularization may help."
    )
    if report and "r_hat" in report:
        sentence = f"{ROUGH}, so the intervals are rough. A longer run may help."
    warnings.warn(sentence, DataWarning, stacklevel=4)
    yield sentence


def repeats(bags: Bags, report: Mapping[str, float]) -> Iterator[str]:
    if (correlation := report.get("repeat_correlation", 0.0)) >= ALIKE:
        again = len(bags) - int(bags.identities.max()) - 1
        yield (
            f"{again:,} {'row repeats' if again == 1 else 'rows repeat'} an earlier bag, and repeats miss the model in "
            f"the same way (a correlation of {correlation:.2f}). They count for less than separate bags would."
        )


def far_scores(scores: pd.Series, outcomes: np.ndarray) -> Iterator[str]:
    low, high = outcomes.min(), outcomes.max()
    beyond = np.maximum(scores.to_numpy() - high, low - scores.to_numpy())
    if count := np.count_nonzero(beyond > _FAR * (high - low)):
        far = scores.index[np.argsort(-beyond)[:count]]
        yield (
            f"Scored far outside the outcomes, which run from {number(low)} to {number(high)}: {listing(far, 3)}, as "
            f"far as {number(scores[far[0]])}. A score stands for a bag of that member's equals, which was never seen. "
            "Use it to rank, and not as a forecast."
        )


def operator_warnings(bags: Bags) -> Iterator[str]:
    if bags.lengths.max() == 1:
        yield "Every bag has one member, so the data say nothing about how members combine. The weights are a guess."
    elif bags.whole and len(sizes := np.unique(bags.totals[bags.lengths > 1])) <= 2:
        points = " and ".join(f"1/{size:.0f}" for size in sizes)
        yield (
            f"The data fix the BUM function only at multiples of {points}. Between them the curve is interpolated, "
            "and so are the weights for other bag sizes."
        )


def score_warnings(bags: Bags, held: np.ndarray | None = None) -> Iterator[str]:
    """`held` is the total weight that the fitted operator gives each constituent, over all bags."""
    names, counts = bags.names, np.bincount(bags.members)
    if len(names) > len(bags):
        yield f"There are more members ({len(names):,}) than bags ({len(bags):,}), too many to score them all."
    yield from always_together(bags, "occur", "members")
    if (once := counts == 1).any():
        yield f"Seen in one bag only, so scored on one outcome: {listing(names[once])}."
    if len(components := connected_members(bags)) > 1:
        examples = " from ".join(f"the one with {listing(names[circle], 2)}" for circle in components[:2])
        yield (
            f"The members form {len(components):,} groups that never meet. Whatever else sets {examples} apart "
            "is counted as a difference in scores."
        )
    if held is not None and (silent := held < _LITTLE_WEIGHT * np.bincount(bags.members, bags.shares)).any():
        yield (
            f"Hardly ever in a rank that carries weight: {listing(names[silent])}. "
            "The data bound such a score, but do not fix it."
        )


def always_together(bags: Bags, verb: str, noun: str) -> Iterator[str]:
    """Constituents with the same share of the same bags get the same random fingerprint."""
    fingerprints = np.bincount(bags.members, bags.shares * np.random.default_rng(0).random(len(bags))[bags.owners])
    repeated = np.flatnonzero(np.bincount(bags.members) > 1)
    sets = _sets(np.unique(fingerprints[repeated], return_inverse=True)[1])
    for each in sets[:_SHOWN]:
        yield f"{listing(bags.names[repeated[each]])} always {verb} together, so their scores cannot be told apart."
    if len(sets) > _SHOWN:
        yield f"The same holds for {len(sets) - _SHOWN:,} more sets of {noun}."


def connected_members(bags: Bags) -> list[np.ndarray]:
    """The sets of two or more constituents that are linked by shared bags."""
    # In the graph, the constituents come first, and then the bags, which each lead to their members.
    count = len(bags.names)
    starts = np.concatenate([np.zeros(count, int), bags.starts])
    links = sparse.csr_array((bags.amounts, bags.members, starts), shape=(count + len(bags),) * 2)
    return _sets(connected_components(links, directed=False)[1][:count])


def _sets(labels: np.ndarray) -> list[np.ndarray]:
    """The positions of each label that occurs more than once, the largest set first."""
    shared = np.flatnonzero(np.bincount(labels)[labels] > 1)
    shared = shared[np.argsort(labels[shared], kind="stable")]
    sets = np.split(shared, np.flatnonzero(np.diff(labels[shared])) + 1) if len(shared) else []
    return sorted(sets, key=lambda positions: (-len(positions), positions[0]))
