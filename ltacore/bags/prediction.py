"""What a fit expects of new bags, and how sure it is."""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from ltacore import checks, progress
from ltacore.bags.container import Bags, as_numbers, name_texts
from ltacore.bags.fit import BagFit
from ltacore.bags.pairs import Synergy
from ltacore.bags.roles import ranker_for
from ltacore.bags.terms import Aggregation, bag_predictor
from ltacore.core import covariates, ordered
from ltacore.core.number import Noise
from ltacore.core.posterior import Posterior, row_interval
from ltacore.core.terms import Linear, Sum, Term, Values
from ltacore.errors import listing, quote

_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(7)
_NODE_WEIGHTS = _NODE_WEIGHTS / _NODE_WEIGHTS.sum()
_MARGIN = 0.1  # of the trained range, by which a given score may lie beyond it without a flag
_GUESSES = np.random.default_rng(0).standard_normal(4099)


@dataclass(frozen=True)
class NewBags:
    """Bags to predict, as one fit sees them. Without a `context`, each is in the average one, and known to be."""

    rows_are: ClassVar[str] = "bags"
    stranger: ClassVar[str] = "a typical member"  # what a name counts as that the fit has never met

    fit: BagFit
    bags: Bags
    context: pd.DataFrame | None = None
    as_sizes: np.ndarray | None = None  # to take them as bags of these sizes

    def __len__(self) -> int:
        return len(self.bags)

    @cached_property
    def sizes(self) -> np.ndarray:
        return self.fit.sizes.measure(self.bags) if self.as_sizes is None else self.as_sizes

    @cached_property
    def log_size(self) -> np.ndarray:
        return self.fit.sizes.log_ratio(self.sizes)

    @cached_property
    def positions(self) -> np.ndarray:
        """Where the bags' names stand among the fit's, or −1. The number 7 and the text "7" are one name."""
        known, names = pd.Index(self.fit.names), self.bags.names
        if not (pd.api.types.is_numeric_dtype(known) and pd.api.types.is_numeric_dtype(names)):
            known, names = name_texts(known), name_texts(names)
        return known.get_indexer(names)

    @property
    def lacks_roles(self) -> np.ndarray:
        """For each row, whether some member has none of the fit's roles."""
        return self.fit.role_index.lacking(self.bags) if self.fit.role_index else np.zeros(len(self), bool)

    @cached_property
    def unknown_context(self) -> np.ndarray:
        """For each row and covariate, whether its value is missing or unseen."""
        if self.context is None or not self.fit.context:
            return np.zeros((len(self), len(self.fit.context)), bool)
        return np.transpose([each.unknown(self.context[each.name]) for each in self.fit.context])

    @cached_property
    def synergy(self) -> Synergy | None:
        if (pairs := self.fit.pairs) is None:
            return None
        return Synergy(
            pairs, pairs.columns(pairs.portions(self.bags, self.positions, len(self.fit.names))), self.log_size
        )

    @cached_property
    def term(self) -> Sum:
        fit, sized = self.fit, "size" in self.fit.estimate
        aggregation = Aggregation(
            ranker_for(self.bags, fit.basis, fit.role_index, self.positions), self.log_size if sized else None
        )
        placed = fit.context and self.context is not None
        further: list[Term] = [Linear("context", covariates.design(fit.context, self.context))] if placed else []
        further += [self.synergy] if self.synergy else []
        return bag_predictor(aggregation, fit.sizes.columns(self.sizes) if sized else None, further)

    def values(self, draws: Posterior, guess: bool = False) -> Iterator[Values]:
        """Each draw, with the scores of these bags' names. With `guess`, unknown members vary between draws."""
        if not self.fit.names:
            given = as_numbers(self.bags.names)
            yield from (values | {"scores": values["slope"] * given} for values in draws)
            return
        unseen = np.flatnonzero(self.positions < 0)
        starts = name_seeds(self.bags.names[unseen])
        for row, values in enumerate(draws):
            scores = values["scores"].take(self.positions)
            scores[unseen] = values["typical"] + guess * values["score spread"] * guesses(starts, row)
            yield values | {"scores": scores}

    def etas(self, draws: Posterior, guess: bool = False) -> Iterator[tuple[np.ndarray, Values]]:
        """η under each draw. With `guess`, unknown members, pairs and context vary between draws."""
        starts = name_seeds([each.name for each in self.fit.context])
        vague = guess and self.unknown_context.any()
        synergy = self.synergy if guess and len(self) else None
        unmet = synergy.pairs.others(self.bags, synergy.columns) if synergy else 0.0
        for row, values in enumerate(progress.steps(self.values(draws, guess), len(draws))):
            eta = self.term.at(values).value if len(self) else np.empty(0)
            if vague:
                eta = eta + self.unknown_context @ (values["context spread"] * guesses(starts, row))
            if synergy:
                spread = np.sqrt(np.mean(values["pairs"] ** 2))
                eta = eta + unmet * synergy.gain(values) * spread * guesses(name_seeds(["pairs"]), row)
            yield eta, values

    def averaged(self, function: Callable[[np.ndarray, Values], np.ndarray]) -> np.ndarray:
        """A function of η, averaged over the estimate."""
        estimate = self.fit.estimate
        return np.divide(sum(function(eta, values) for eta, values in self.etas(estimate)), len(estimate))

    def expected(self, eta: np.ndarray, values: Values) -> np.ndarray:
        return expected(self.fit, eta, values, self.log_size)

    def flags(self) -> list[str]:
        """For each row, what makes its prediction less certain, or ""."""
        notes = self._member_flags() if self.fit.names else np.full(len(self), "", dtype=object)
        for rows, flag, _ in self.oddities():
            notes[rows] = [f"{note}; {flag}" if note else flag for note in notes[rows]]
        return notes.tolist()

    def caveats(self) -> Iterator[str]:
        if self.fit.names and len(unseen := self.bags.names[self.positions < 0]):
            yield f"Not in the training data, so counted as {self.stranger}: {listing(unseen)}."
        yield from (caveat.replace("#", f"{rows.sum():,}", 1) for rows, _, caveat in self.oddities() if rows.any())

    def oddities(self) -> Iterator[tuple[np.ndarray, str, str]]:
        """Each kind: the rows that have it, their flag, and a warning in which # stands for their number."""
        yield from self._untrained()
        if self.context is not None:
            yield from context_oddities(self.fit.context, self.context)
        caveat = f"In # of these {self.rows_are}, a member has none of the roles {listing(self.fit.role_names)}"
        yield self.lacks_roles, "a role is missing or unseen", f"{caveat}, and so gets a middling importance."

    def _untrained(self) -> Iterator[tuple[np.ndarray, str, str]]:
        """The oddities of rows that are unlike those of the training."""
        if self.fit.given_range:
            bags, (low, high) = self.bags, self.fit.given_range
            outside = np.abs(as_numbers(bags.names) - (low + high) / 2) > (0.5 + _MARGIN) * (high - low)
            yield (
                np.bincount(bags.owners, outside[bags.members], len(bags)) > 0,
                f"scores outside {low:g} to {high:g}",
                f"The model learned from scores of {low:g} to {high:g}, and # of these bags go well beyond that.",
            )
        low, high = self.fit.sizes.span
        yield (
            (self.sizes < low) | (self.sizes > high),
            f"size outside {low} to {high}",
            f"The model learned from bags of {low} to {high}, and # of these bags had another size.",
        )

    def _member_flags(self) -> np.ndarray:
        notes, bags, positions = np.full(len(self), "", dtype=object), self.bags, self.positions
        kinds = {
            "unseen": positions < 0,
            "known only by properties": (positions >= 0) & (self.fit.counts[positions] == 0),
        }
        names = bags.names.to_numpy()
        for kind, chosen in kinds.items():
            for bag in np.unique(bags.owners[chosen[bags.members]]):
                members = bags.members[bags.starts[bag] : bags.starts[bag + 1]]
                flag = f"{kind}: {listing(names[members[chosen[members]]])}"
                notes[bag] = f"{notes[bag]}; {flag}" if notes[bag] else flag
        return notes


def expected(fit: BagFit, eta: np.ndarray, values: Values, log_size: np.ndarray | None = None) -> np.ndarray:
    """The expected outcome at η under one draw, in a new group. Without `log_size`, at the typical size."""
    if fit.straight:
        return fit.response.expected(eta, values, log_size)
    if fit.outcome.kind == "number":
        return _over_groups(lambda at: fit.response.expected(at, values, log_size), eta, values)
    return _over_groups(lambda at: ordered.expected(at, values, fit.outcome.levels), eta, values)


def outcomes_at(fit: BagFit, draws: Posterior, offsets: np.ndarray) -> np.ndarray:
    """The expected outcome at the typical size, where η is the intercept plus `offsets`. Both have one row a draw."""
    if fit.straight and "skew" not in draws:
        return fit.response.centre + fit.response.unit * (draws["intercept"] + offsets)
    return np.array([expected(fit, v["intercept"] + offset, v) for v, offset in zip(draws, offsets, strict=True)])


def by_size(fit: BagFit, draws: Posterior, sizes: np.ndarray) -> dict[str, np.ndarray]:
    """The `outcome` of bags of typical members, and the `gain` on their differences: one row a draw."""
    count = len(sizes)
    alike = NewBags(fit, Bags.from_entries(np.arange(count), np.zeros(count, int), None, count), None, sizes)

    def offsets(score: float) -> np.ndarray:
        return draws.map(lambda values: alike.term.at(values | {"scores": values["typical"] + score}).value)

    typical = offsets(0.0)
    return {
        "outcome": outcomes_at(fit, draws, typical - draws["intercept"]),
        "gain": (offsets(1.0) - typical).round(12),
    }


def context_oddities(
    described: list[covariates.Covariate], context: pd.DataFrame
) -> Iterator[tuple[np.ndarray, str, str]]:
    """Each kind: the rows that have it, their flag, and a warning in which # stands for their number."""
    for each in described:
        name, values = quote(each.name), context[each.name]
        unknown = each.unknown(values)
        unseen = f" (such as {listing(found, 3)})" if len(found := values[unknown].dropna().unique()) else ""
        caveat = f"In # of these rows, {name} is missing or unseen{unseen}, so it counts as the average."
        yield unknown, f"{name} is missing or unseen", caveat
        outside = f"{name} is outside the trained range"
        yield each.outside(values), outside, f"In # of these rows, {outside}, so its trend is carried on."


def predictions(new: NewBags) -> np.ndarray:
    return new.averaged(new.expected)


def chances(new: NewBags) -> np.ndarray:
    """Each label's probability: one row a bag."""
    return new.averaged(lambda eta, values: _over_groups(lambda at: ordered.chances(at, values), eta, values))


def expectations(new: NewBags, level: float) -> pd.DataFrame:
    """Each row's `prediction` and, if there are intervals, its `low` and `high`."""
    table = pd.DataFrame({"prediction": predictions(new)})
    return table.join(prediction_intervals(new, new.fit.draws, level, noise=False)) if new.fit.draws else table


def prediction_intervals(new: NewBags, draws: Posterior, level: float, noise: bool) -> pd.DataFrame:
    """For the next outcome, or without `noise` for its expectation. For yes or no it is always for the probability."""
    outcome, response, upper = new.fit.outcome, new.fit.response, checks.tails(level)[1]
    if noise and outcome.kind == "number":
        low, high = _outcome_interval(new, draws, level)
    else:
        low, centre, high = _quantiles_and_mean(new, draws, new.expected, level)
    if noise and outcome.kind == "ordered":
        below = chances(new).cumsum(axis=1)[:, :-1]
        lowest, highest = (np.take(outcome.levels, (below < share).sum(axis=1)) for share in (1 - upper, upper))
        low, high = np.minimum(lowest, centre), np.maximum(highest, centre)
    ends = outcome.levels or response.centre + response.unit * np.array([response.floor, response.ceiling])
    return pd.DataFrame({"low": low, "high": high}).clip(ends[0], ends[-1])


def _outcome_interval(new: NewBags, draws: Posterior, level: float) -> tuple[np.ndarray, np.ndarray]:
    """On each side, the doubt about h(η), a new group's effect and the noise, added in quadrature."""
    response, noise, upper = new.fit.response, Noise(*draws.mean("noise")), checks.tails(level)[1]
    low, centre, high = _quantiles_and_mean(new, draws, response.location, level)
    scale, group = response.scale(centre, noise, new.log_size), 0.0
    if noise.by_level or "group spread" in draws:

        def scale_and_group(eta: np.ndarray, values: Values) -> np.ndarray:
            spread = values.get("group spread", 0.0)
            across = response.location(eta + spread, values) - response.location(eta - spread, values)
            return np.array([response.scale(eta, noise, new.log_size), across / 2])

        scale, group = new.averaged(scale_and_group)
    scatter = np.hypot(ndtri(upper) * group, stdtrit(noise.tail, upper) * scale)
    # Skewed noise lies further out on the side of its mean.
    middle = centre + scale * (draws.mean("skew") if "skew" in draws else 0.0)
    low, high = middle - np.hypot(centre - low, scatter), middle + np.hypot(high - centre, scatter)
    return response.centre + response.unit * low, response.centre + response.unit * high


def _quantiles_and_mean(
    new: NewBags, draws: Posterior, function: Callable[[np.ndarray, Values], np.ndarray], level: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The low end, the estimate and the high end of a function of η. The ends never exclude the estimate."""
    with progress.part(0.0, 0.5):
        mean = new.averaged(function)
    with progress.part(0.5, 1.0):
        low, high = row_interval((function(*draw) for draw in new.etas(draws, guess=True)), len(draws), level)
    return np.minimum(low, mean), mean, np.maximum(high, mean)


def _over_groups(function: Callable[[np.ndarray], np.ndarray], eta: np.ndarray, values: Values) -> np.ndarray:
    """The mean over a new group's effect, by Gauss-Hermite quadrature."""
    if "group spread" not in values:
        return function(eta)
    return np.tensordot(_NODE_WEIGHTS, [function(eta + node * values["group spread"]) for node in _NODES], 1)


def guesses(seeds: np.ndarray, row: int) -> np.ndarray:
    """A standard normal value for each seed, and another one for each draw."""
    return _GUESSES.take(seeds + row, mode="wrap")


def name_seeds(names: pd.Index | list[str]) -> np.ndarray:
    """Guesses are tied to the name, so that a bag's interval does not depend on the other bags in the call."""
    return np.array([zlib.crc32(ascii(name).encode()) % len(_GUESSES) for name in names], dtype=np.int64)
