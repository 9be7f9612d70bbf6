"""Ensembles of models, scored from their predictions: by majority vote for labels, and by the mean for numbers."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from math import comb

import numpy as np
import pandas as pd

_FORMED = 1_000  # as in the OWA paper
_FEW_MEMBERS = 8
_LARGEST_VOTE, _LARGEST_MEAN = 21, 12

Ensemble = Sequence[str]


@dataclass(frozen=True, eq=False)
class Predictions:
    """What each member said of each row, and the truth. Labels are coded as numbers."""

    said: pd.DataFrame
    truth: np.ndarray
    by_vote: bool = True
    weights: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.truth)

    @property
    def metric(self) -> str:
        return "accuracy" if self.by_vote else "RMSE"

    @property
    def sizes(self) -> range:
        """Those worth trying. An even vote can tie, so it is tried only where the members are few."""
        count = self.said.shape[1]
        if count < _FEW_MEMBERS:
            return range(1, count + 1)
        return range(3, min(count, _LARGEST_VOTE) + 1, 2) if self.by_vote else range(2, min(count, _LARGEST_MEAN) + 1)

    def take(self, rows: np.ndarray) -> "Predictions":
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, said=self.said.iloc[rows], truth=self.truth[rows], weights=weights)

    def merits(self, ensembles: Sequence[Ensemble]) -> np.ndarray:
        """For each ensemble and row: whether its vote is right, or minus the squared error of its mean.

        A tied vote goes to the lowest label.
        """
        chosen = np.array([self.said.columns.isin(ensemble) for ensemble in ensembles], dtype=np.float32)
        used = chosen.any(axis=0)
        chosen, said = chosen[:, used], self.said.to_numpy().T[used]
        if not self.by_vote:
            return -((chosen @ (said - self.truth) / chosen.sum(axis=1, keepdims=True)) ** 2)
        most, winner = np.zeros((2, len(chosen), len(self)), dtype=np.float32)
        for label in np.unique(said):
            count = chosen @ (said == label)
            winner[count > most] = label
            np.maximum(most, count, out=most)
        return winner == self.truth

    def mean_merits(self, ensembles: Sequence[Ensemble]) -> np.ndarray:
        """More is better, whatever the metric."""
        return np.average(self.merits(ensembles), axis=1, weights=self.weights)

    def scores(self, ensembles: Sequence[Ensemble]) -> np.ndarray:
        """Each ensemble's `metric`."""
        return self.mean_merits(ensembles) if self.by_vote else np.sqrt(-self.mean_merits(ensembles))


def formed(names: Sequence[str], sizes: Sequence[int], rng: np.random.Generator) -> list[list[str]]:
    """All ensembles of these sizes if they are few, and else different random ones."""
    if sum(comb(len(names), size) for size in sizes) <= _FORMED:
        return [list(ensemble) for size in sizes for ensemble in combinations(names, size)]
    drawn = (tuple(np.sort(rng.choice(names, size, replace=False)).tolist()) for size in rng.choice(sizes, _FORMED))
    return list(map(list, dict.fromkeys(drawn)))


def forward_selection(
    merits: Callable[[list[list[str]]], np.ndarray], names: Iterable[str], largest: int, calls: float = np.inf
) -> list[str]:
    """Add whoever helps most, again and again, and return the best that was met in at most so many `calls`."""
    left, held, met = list(names), list[str](), list[tuple[float, list[str]]]()
    while left and len(held) < largest and calls > 0:
        options = [[*held, name] for name in left[: int(min(calls, len(left)))]]
        found, calls = merits(options), calls - len(options)
        held = options[found.argmax()]
        left.remove(held[-1])
        met.append((found.max(), held))
    return max(met, key=lambda step: step[0])[1]
