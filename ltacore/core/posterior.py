"""Draws of the parameters, from a chain or from perturbed refits, and the intervals that they give."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtrit

from ltacore import checks
from ltacore.core.terms import Values

_BATCH = 16  # draws that are sorted in at once
_MOST_ALIKE = 0.9  # a higher autocorrelation cannot be estimated from a few hundred draws


@dataclass(frozen=True)
class Posterior:
    """By block, an array with one row a draw. A block of one row is the same in every draw."""

    blocks: dict[str, np.ndarray]

    @classmethod
    def of(cls, draws: Sequence[Mapping[str, Any]]) -> "Posterior":
        return cls({name: np.array([draw[name] for draw in draws]) for name in draws[0]})

    def __len__(self) -> int:
        return max(map(len, self.blocks.values()))

    def __contains__(self, name: str) -> bool:
        return name in self.blocks

    def __getitem__(self, name: str) -> np.ndarray:
        return np.broadcast_to(self.blocks[name], (len(self), self.blocks[name].shape[1]))

    def __iter__(self) -> Iterator[Values]:
        for row in range(len(self)):
            yield {name: drawn[row % len(drawn)] for name, drawn in self.blocks.items()}

    def mean(self, name: str) -> np.ndarray:
        return self.blocks[name].mean(axis=0)

    def map(self, function: Callable[[Values], np.ndarray]) -> np.ndarray:
        """A function of the parameters under each draw: one row a draw."""
        return np.array([function(values) for values in self])

    def thinned(self, most: int) -> "Posterior":
        """At most so many draws, evenly spaced."""
        if len(self) <= most:
            return self
        rows = np.linspace(0, len(self) - 1, most).round().astype(int)
        return Posterior({name: drawn[rows] if len(drawn) > 1 else drawn for name, drawn in self.blocks.items()})


def interval(drawn: np.ndarray, level: float, *, independent: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """The ends of the central interval of each column of draws, allowing for how few the draws are.

    Neighbouring draws of a chain are alike, so they span too little. The tails allow for that as Student's t allows
    for a small sample. Of n `independent` draws, the k-th lies above a new one with probability k / (n + 1).
    """
    if independent:
        low, high = np.quantile(drawn, checks.tails(level), axis=0, method="weibull")
    else:
        count = _effective_count(drawn)
        low, high = np.quantile(drawn, ndtr(stdtrit(count, checks.tails(level)) * np.sqrt(1 + 2 / count)), axis=0)
    return low, high


def row_interval(drawn: Iterable[np.ndarray], count: int, level: float) -> tuple[np.ndarray, np.ndarray]:
    """The same for `count` independent draws that come one at a time, each with a value for every row of a table.

    Only the two tails are kept, so that a million rows fit in memory. A row's ends do not depend on the other rows.
    """
    tail, stream = int(_place(count, level)) + 2, iter(drawn)
    kept = np.array([next(stream)])
    while batch := list(islice(stream, _BATCH)):
        kept = np.sort(np.vstack([kept, *batch]), axis=0)
        kept = np.delete(kept, np.s_[tail:-tail], axis=0)
    return sorted_interval(kept, count, level)


def sorted_interval(ordered: np.ndarray, count: int, level: float) -> tuple[np.ndarray, np.ndarray]:
    """The same for `count` independent draws that are sorted down each column. The middle ones may be left out."""
    place = _place(count, level)
    outer, inner = int(place), min(int(place) + 1, count - 1)
    low, high = (ends[outer] + place % 1 * (ends[inner] - ends[outer]) for ends in (ordered, ordered[::-1]))
    return low, high


def interval_frame(drawn: np.ndarray, level: float, index: pd.Index | None = None) -> pd.DataFrame:
    """The same as a table with the columns `low` and `high`."""
    low, high = interval(drawn, level)
    return pd.DataFrame({"low": low, "high": high}, index=index)


def _place(count: int, level: float) -> float:
    return np.clip(checks.tails(level)[0] * (count + 1) - 1, 0, count - 1)


def _effective_count(drawn: np.ndarray) -> float:
    """How many independent draws these rows are worth, judged by how alike neighbouring ones are."""
    centred = drawn - drawn.mean(axis=0)
    alike = np.clip(np.vdot(centred[1:], centred[:-1]) / max(np.vdot(centred, centred), 1e-300), 0.0, _MOST_ALIKE)
    return float(len(drawn) * (1 - alike) / (1 + alike))
