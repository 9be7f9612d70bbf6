"""Rows to predict, as one fit sees them. A family says what their η is, and all that follows from that is here."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any, Protocol

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from ltacore import checks, progress
from ltacore.core import ordered
from ltacore.core.covariates import Covariate
from ltacore.core.number import Noise, Response
from ltacore.core.outcomes import Outcome
from ltacore.core.posterior import Posterior, row_interval
from ltacore.core.terms import Values
from ltacore.errors import NoIntervals, listing, quote

_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(7)
_NODE_WEIGHTS = _NODE_WEIGHTS / _NODE_WEIGHTS.sum()
_GUESSES = np.random.default_rng(0).standard_normal(4099)

# The rows that have it, their flag, and a warning in which # stands for their number. Either text may be empty.
Oddity = tuple[np.ndarray, str, str]
OfEta = Callable[[np.ndarray, Values], np.ndarray]


class Predictor(Protocol):
    """What predictions need of any family's fit."""

    @property
    def outcome(self) -> Outcome: ...

    @property
    def response(self) -> Response: ...

    @property
    def context(self) -> list[Covariate]: ...

    @property
    def estimate(self) -> Posterior:
        """What results are the mean of."""

    @property
    def draws(self) -> Posterior | None:
        """What intervals come from."""


class NewRows(ABC):
    """Without a `context`, each row is in the average one, and known to be."""

    fit: Predictor
    context: pd.DataFrame | None

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def etas(self, draws: Posterior, guess: bool = False) -> Iterator[tuple[np.ndarray, Values]]:
        """η under each draw, with that draw. With `guess`, whatever a row leaves unknown varies between draws."""

    @cached_property
    def log_size(self) -> np.ndarray | None:
        """ln(n/n̄), where the noise may follow a row's size."""
        return None

    def expected(self, eta: np.ndarray, values: Values) -> np.ndarray:
        return expected(self.fit, eta, values, self.log_size)

    def averaged(self, function: OfEta) -> np.ndarray:
        """A function of η, averaged over the estimate."""
        estimate = self.fit.estimate
        return np.divide(sum(function(eta, values) for eta, values in self.etas(estimate)), len(estimate))

    def predictions(self) -> np.ndarray:
        return self.averaged(self.expected)

    def chances(self) -> np.ndarray:
        """Each label's probability, one row a row."""
        return self.averaged(lambda eta, values: over_groups(lambda at: ordered.chances(at, values), eta, values))

    def expectations(self, level: float) -> pd.DataFrame:
        """Each row's `prediction` and, if there are intervals, its `low` and `high`."""
        table = pd.DataFrame({"prediction": self.predictions()})
        return table.join(self.intervals(level, noise=False)) if self.fit.draws else table

    def intervals(self, level: float, noise: bool) -> pd.DataFrame:
        """For the next outcome, or without `noise` for its expectation. For yes or no it is always for the chance."""
        outcome, response, upper = self.fit.outcome, self.fit.response, checks.tails(level)[1]
        if noise and outcome.kind == "number":
            low, high = self._outcome_interval(level)
        elif noise and outcome.kind == "ordered":
            below, centre = self._chances_of_a_new_label().cumsum(axis=1)[:, :-1], self.averaged(self.expected)
            lowest, highest = (np.take(outcome.levels, (below < share).sum(axis=1)) for share in (1 - upper, upper))
            low, high = np.minimum(lowest, centre), np.maximum(highest, centre)
        else:
            low, _, high = self._quantiles_and_mean(self.expected, level)
        ends = outcome.levels or response.centre + response.unit * np.array([response.floor, response.ceiling])
        return pd.DataFrame(np.clip([low, high], ends[0], ends[-1]).T, columns=["low", "high"])

    def oddities(self) -> Iterator[Oddity]:
        """Each kind of thing that makes some rows' predictions less certain. Here, those of the context."""
        if self.context is None:
            return
        for each, unknown in zip(self.fit.context, self.unknown_context.T, strict=True):
            name, values = quote(each.name), self.context[each.name]
            unseen = f" (such as {listing(found, 3)})" if len(found := values[unknown].dropna().unique()) else ""
            caveat = f"In # of these rows, {name} is missing or unseen{unseen}, so it counts as the average."
            yield unknown, f"{name} is missing or unseen", caveat
            outside = f"{name} is outside the trained range"
            yield each.outside(values), outside, f"In # of these rows, {outside}, so its trend is carried on."

    def flags(self) -> list[str]:
        """For each row, what makes its prediction less certain, or ""."""
        notes = self._own_flags()
        for rows, flag, _ in self.oddities():
            if flag:
                notes[rows] = [f"{note}; {flag}" if note else flag for note in notes[rows]]
        return notes.tolist()

    def caveats(self) -> Iterator[str]:
        """The same for all rows together."""
        return (text.replace("#", f"{rows.sum():,}", 1) for rows, _, text in self.oddities() if text and rows.any())

    @cached_property
    def unknown_context(self) -> np.ndarray:
        """For each row and covariate, whether its value is missing or unseen."""
        if self.context is None or not self.fit.context:
            return np.zeros((len(self), len(self.fit.context)), bool)
        return np.transpose([each.unknown(self.context[each.name]) for each in self.fit.context])

    def guessed_context(self, values: Values, draw: int) -> Any:
        """What the context that each row lacks adds to its η in this draw."""
        if not self.unknown_context.any():
            return 0.0
        seeds = name_seeds([each.name for each in self.fit.context])
        return self.unknown_context @ (values["context spread"] * guesses(seeds, draw))

    @property
    def _draws(self) -> Posterior:
        if (draws := self.fit.draws) is None:
            raise NoIntervals
        return draws

    def _own_flags(self) -> np.ndarray:
        """Flags whose words differ from row to row."""
        return np.full(len(self), "", dtype=object)

    def _chances_of_a_new_label(self) -> np.ndarray:
        """Over all that is unknown, which a single estimate would leave out."""
        drawn = self.etas(self._draws, guess=True)
        total = sum(over_groups(partial(ordered.chances, values=values), eta, values) for eta, values in drawn)
        return np.divide(total, len(self._draws))

    def _outcome_interval(self, level: float) -> tuple[np.ndarray, np.ndarray]:
        """On each side, the doubt about h(η), a new group's effect and the noise, added in quadrature."""
        draws, response = self._draws, self.fit.response
        noise, upper = Noise(*draws.mean("noise")), checks.tails(level)[1]
        low, centre, high = self._quantiles_and_mean(response.location, level)
        scale, group = response.scale(centre, noise, self.log_size), 0.0
        if noise.by_level or "group spread" in draws:

            def scale_and_group(eta: np.ndarray, values: Values) -> np.ndarray:
                spread = values.get("group spread", 0.0)
                across = response.location(eta + spread, values) - response.location(eta - spread, values)
                return np.array([np.broadcast_to(response.scale(eta, noise, self.log_size), eta.shape), across / 2])

            scale, group = self.averaged(scale_and_group)
        scatter = np.hypot(ndtri(upper) * group, stdtrit(noise.tail, upper) * scale)
        # Skewed noise lies further out on the side of its mean.
        middle = centre + scale * (draws.mean("skew") if "skew" in draws else 0.0)
        low, high = middle - np.hypot(centre - low, scatter), middle + np.hypot(high - centre, scatter)
        return response.centre + response.unit * low, response.centre + response.unit * high

    def _quantiles_and_mean(self, function: OfEta, level: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The low end, the estimate and the high end of a function of η. The ends never exclude the estimate."""
        draws = self._draws
        with progress.part(0.0, 0.5):
            mean = self.averaged(function)
        with progress.part(0.5, 1.0):
            low, high = row_interval((function(*draw) for draw in self.etas(draws, guess=True)), len(draws), level)
        return np.minimum(low, mean), mean, np.maximum(high, mean)


def is_straight(fit: Predictor) -> bool:
    """Whether the expected outcome is a straight line in η."""
    return fit.outcome.kind == "number" and fit.response.straight


def expected(fit: Predictor, eta: np.ndarray, values: Values, log_size: np.ndarray | None = None) -> np.ndarray:
    """The expected outcome at η under one draw, in a new group. Without `log_size`, at the typical size."""
    if is_straight(fit):
        return fit.response.expected(eta, values, log_size)
    if fit.outcome.kind == "number":
        return over_groups(lambda at: fit.response.expected(at, values, log_size), eta, values)
    return over_groups(lambda at: ordered.expected(at, values, fit.outcome.levels), eta, values)


def outcomes_at(fit: Predictor, draws: Posterior, offsets: np.ndarray) -> np.ndarray:
    """The expected outcome at the typical size, where η is the intercept plus `offsets`. Both have one row a draw."""
    if is_straight(fit) and "skew" not in draws:
        return fit.response.centre + fit.response.unit * (draws["intercept"] + offsets)
    return np.array([expected(fit, v["intercept"] + offset, v) for v, offset in zip(draws, offsets, strict=True)])


def over_groups(function: Callable[[np.ndarray], np.ndarray], eta: np.ndarray, values: Values) -> np.ndarray:
    """The mean over a new group's effect, by Gauss-Hermite quadrature."""
    if "group spread" not in values:
        return function(eta)
    return np.tensordot(_NODE_WEIGHTS, [function(eta + node * values["group spread"]) for node in _NODES], 1)


def guesses(seeds: np.ndarray, row: int) -> np.ndarray:
    """A standard normal value for each seed, and another one for each draw."""
    return _GUESSES.take(seeds + row, mode="wrap")


def name_seeds(names: pd.Index | Sequence[Any]) -> np.ndarray:
    """Guesses are tied to the name, so that a row's interval does not depend on the other rows in the call."""
    return np.array([zlib.crc32(ascii(name).encode()) % len(_GUESSES) for name in names], dtype=np.int64)
