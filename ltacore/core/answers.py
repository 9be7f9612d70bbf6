"""Preferences among a table's rows, and the Laplace solver's problem of learning a worth from them.

Each answer is a short ranking, and counts through its pairs, under the likelihood of any contest's order. Answers that
never contradict each other would let the worth grow for ever, so a prior holds its scale.
"""

import zlib
from collections.abc import Hashable, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ltacore import limits
from ltacore.core import laplace
from ltacore.core.orders import Orders, RankingLikelihood
from ltacore.core.penalised import Request
from ltacore.core.problem import Block, Problem
from ltacore.core.programme import retargeted
from ltacore.core.terms import Local, Tangent, Term, Values
from ltacore.errors import InputError, quote

FULL_SCORE = 100.0
STRAYING = 1.0  # the prior's standard deviation of a weight over its mean, as where all weights are equally likely
# The log-odds between the scores 0 and 100, for one column. At this value a pair of rows at random gets the same answer
# over nine times in ten. Its logarithm has the standard deviation `_SCALE_DOUBT`.
_USUAL_SCALE, _SCALE_DOUBT = 15.0, 0.8
_SCALES = np.linspace(-5, 3, 65)  # that are tried, in those standard deviations
_SAME_SCALE, _MOST_RESCALINGS = 0.15, 5
_TOLERANCE = 0.02  # in the deviance
_LONGEST_WHOLE = 4  # of a longer ranking, single rows are held out


@dataclass(frozen=True)
class Answers:
    """Every two rows that an answer compares: their positions, whether they tie, and the answer's number."""

    better: np.ndarray
    other: np.ndarray
    tied: np.ndarray
    numbers: np.ndarray
    weights: np.ndarray  # the pairs of one ranking count for less than separate answers

    @classmethod
    def of(cls, preferences: Any, labels: pd.Index) -> "Answers":
        """From rankings of row labels, each with the best first. A set is a tie."""
        if isinstance(preferences, Answers):
            return preferences
        if isinstance(preferences, pd.DataFrame):
            preferences = [row.dropna().tolist() for _, row in preferences.astype(object).iterrows()]
        if not _is_listed(preferences):
            raise InputError(
                f"The preferences must be a list of rankings, such as [[best, next]], not {preferences!r}."
            )
        entries = [(number, *each) for number, one in enumerate(preferences) for each in _places(one, number)]
        if not entries:
            none = np.zeros(0, np.intp)
            return cls(none, none, np.zeros(0, bool), none, np.zeros(0))
        numbers, places, named = zip(*entries, strict=True)
        orders = Orders(np.array(numbers), np.array(places, float))
        limits.refuse_above(int(orders.sizes @ (orders.sizes - 1)) // 2, limits.COMPARED_PAIRS, "pairs in the answers")
        rows = np.array([row_position(label, labels, f"Answer {number + 1}") for number, _, label in entries])
        for entry in np.flatnonzero(pd.MultiIndex.from_arrays([numbers, rows]).duplicated())[:1]:
            raise InputError(f"Answer {numbers[entry] + 1} sets the row {quote(named[entry])} against itself.")
        better, other, tied = orders.pairs
        own = orders.contests[better]
        return cls(rows[better], rows[other], tied, own, orders.sorted.weights[own])

    def __len__(self) -> int:
        return len(np.unique(self.numbers))

    def take(self, pairs: np.ndarray) -> "Answers":
        return Answers(*(each[pairs] for each in vars(self).values()))

    def rising(self, lower_is_better: bool) -> "Answers":
        """With the row that should score higher first."""
        return replace(self, better=self.other, other=self.better) if lower_is_better else self

    def among_their_rows(self) -> tuple[np.ndarray, "Answers"]:
        """The rows that are named, and the answers by position among those.

        A solver needs something to solve, so no answer at all becomes one that tells nothing: a row against itself.
        """
        if not len(self):
            first = np.zeros(1, np.intp)
            return first, Answers(first, first, np.zeros(1, bool), first, np.ones(1))
        rows, places = np.unique([self.better, self.other], return_inverse=True)
        return rows, replace(self, better=places[0], other=places[1])

    def folds(self, count: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The pairs that each fold holds out, and for each the number of what is held out with it.

        That is its answer. In a long ranking it is a row, since the other pairs would give a single one away.
        """
        is_long = np.bincount(self.numbers)[self.numbers] > _LONGEST_WHOLE * (_LONGEST_WHOLE - 1) / 2
        units = np.unique(np.where(is_long, [self.better, self.other], -1 - self.numbers), return_inverse=True)[1]
        fold_of = np.random.default_rng(0).permutation(units.max() + 1)[units] % count
        for fold in np.unique(fold_of):
            held = np.flatnonzero((fold_of == fold).any(axis=0))
            yield held, np.where(fold_of[0] == fold, *units)[held]

    def in_circles(self) -> np.ndarray:
        """For each pair, whether other answers lead from its worse row back to its better one."""
        size, won = max(self.better.max(initial=0), self.other.max(initial=0)) + 1, ~self.tied
        wins = sparse.csr_array((self.weights[won], (self.better[won], self.other[won])), shape=(size, size))
        circles = connected_components(wins, connection="strong")[1]
        return won & (circles[self.better] == circles[self.other])

    def problem(self, blocks: list[Block], term: Term, start: Values) -> Problem:
        """`term` is the worth of the rows. Two are "about equal" within the margin that the share of ties suggests."""
        places = np.c_[np.zeros(len(self.tied)), ~self.tied].ravel()
        ranking = RankingLikelihood(Orders(np.arange(len(places)) // 2, places), self.weights.repeat(2))
        return Problem(blocks, _Differences(term, self), ranking.matches, start | {"gaps": ranking.start()[1]})


@dataclass(frozen=True)
class Judged:
    """What a model keeps of the answers that it has learned from."""

    answers: int
    circling: int  # answers that are part of a circle
    sharpness: float  # the log-odds that a row that scores 100 is preferred to one that scores 0
    scale: float  # of the prior, in the same units
    asked: np.ndarray  # a checksum for each pair, so that it is not asked again

    @classmethod
    def of(cls, answers: Answers, labels: pd.Index, sharpness: float, scale: float) -> "Judged":
        asked = np.unique(checksums(labels[answers.better]) ^ checksums(labels[answers.other]))
        return cls(len(answers), len(answers.take(answers.in_circles())), float(sharpness), float(scale), asked)

    def warnings(self) -> list[str]:
        if not self.answers:
            return ["There are no answers yet, so the weights are equal, and the intervals show only the prior."]
        circle = f"{self.circling:,} answers lead in a circle, as when A beats B, B beats C and C beats A."
        return [f"{circle} No score can follow them all, so each counts as likely, and not as certain."] * bool(
            self.circling
        )


class Prior(NamedTuple):
    """Normal, on the block that holds the worth's size. At a scale of 1, the worth runs from about 0 to 1."""

    block: str
    centre: np.ndarray
    covariance: np.ndarray
    columns: int  # measures or criteria

    def request(self, scale: float, others: Request, problem: Problem) -> Request:
        precisions = {**others.precisions, self.block: np.linalg.inv(self.covariance) / scale**2}
        return Request({}, precisions, {**others.centres, self.block: scale * self.centre}, _TOLERANCE / problem.rows)

    @property
    def usual_scale(self) -> float:
        """More columns average out, so that rows lie closer together."""
        return _USUAL_SCALE * self.columns**0.5

    def likeliest_scale(self, gram: np.ndarray) -> float:
        """By the evidence of a Gram matrix of this block and the target, which leaves the constraints aside."""
        scales, root = self.usual_scale * np.exp(_SCALE_DOUBT * _SCALES), np.linalg.cholesky(self.covariance)
        pull, products = gram[:-1, :-1] @ self.centre, gram[:-1, -1]
        information, axes = np.linalg.eigh(root.T @ gram[:-1, :-1] @ root)
        shrinking = 1 + np.outer(scales**2, information.clip(0))
        left = scales[:, None] * (products - np.outer(scales, pull)) @ root @ axes
        misfit = scales**2 * (self.centre @ pull) - 2 * scales * (self.centre @ products)
        return float(scales[np.argmin(misfit + (np.log(shrinking) - left**2 / shrinking).sum(axis=1) + _SCALES**2)])


def scaled_mode(problem: Problem, prior: Prior, others: Request) -> tuple[laplace.Mode, float]:
    """The mode under the prior, whose scale is learned too."""
    scale = prior.usual_scale
    start = problem.start | {prior.block: scale * prior.centre}
    for left in reversed(range(_MOST_RESCALINGS)):
        found = laplace.mode(replace(problem, start=start), prior.request(scale, others, problem), learns=False)
        gram, own = found.programme.gram, found.programme.places[prior.block]
        held = found.programme.here.copy()
        held[own] = 0.0
        gram = retargeted(gram, -held)[np.ix_(np.r_[own, -1], np.r_[own, -1])]
        if abs(np.log((better := prior.likeliest_scale(gram)) / scale)) < _SAME_SCALE or not left:
            break
        scale, start = better, found.at.values
    return found, scale


def row_position(label: Any, labels: pd.Index, where: str) -> int:
    if not isinstance(label, Hashable) or label not in labels:
        raise InputError(f"{where} names the row {quote(label)}, and the table has no such row.")
    if not isinstance(found := labels.get_loc(label), int | np.integer):
        if len(found := np.arange(len(labels))[found]) > 1:
            raise InputError(f"{where} names {quote(label)}, and {len(found):,} rows have that label.")
        return int(found[0])
    return int(found)


def checksums(labels: Iterable[Any]) -> np.ndarray:
    """Multiplying makes pairs differ that CRC-32, which is linear, would not tell apart."""
    sums = np.array([zlib.crc32(ascii(str(label)).encode()) for label in labels], np.uint64)
    return (sums * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(16)).astype(np.int64)


def _is_listed(given: Any) -> bool:
    return isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping)


def _places(ranking: Any, number: int) -> list[tuple[int, Any]]:
    if not _is_listed(ranking):
        raise InputError(f"Answer {number + 1} must be a list of row labels, the best first, and not {quote(ranking)}.")
    ties = (each if isinstance(each, Set) else [each] for each in ([ranking] if isinstance(ranking, Set) else ranking))
    places = [(place, label) for place, tie in enumerate(ties) for label in sorted(tie, key=str)]
    if len(places) < 2:
        raise InputError(f"Answer {number + 1} must compare at least two different rows.")
    return places


@dataclass(frozen=True)
class _Differences:
    """For each pair, the better row's worth less the other's."""

    term: Term
    answers: Answers

    def at(self, values: Values) -> Local:
        local = self.term.at(values)
        return Tangent(self._of(local.value), lambda: {name: self._of(by) for name, by in local.jacobian().items()})

    def _of(self, by_row: np.ndarray) -> np.ndarray:
        return by_row[self.answers.better] - by_row[self.answers.other]
