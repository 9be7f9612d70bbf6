"""The terms of a bag. This is the one place where the formula is written:

η = intercept + c(n) + (n/n̄)^α · OWA(scores) + further terms
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ltacore.bags.ranking import Ranked, Ranker
from ltacore.bags.roles import RoleRanked
from ltacore.core import flat
from ltacore.core.terms import Jacobian, Linear, Local, Sum, Term, Values, added, flattened, scale_rows


@dataclass(frozen=True)
class Aggregation:
    """(n/n̄)^α · OWA(scores), from the blocks "scores", "increments" and, with `log_size`, "alpha".

    The members' scores are the block itself plus `explained`, a term with one row a member, kept within `bounds`.
    """

    ranker: Ranker
    log_size: np.ndarray | None = None  # ln(n/n̄) of each bag
    explained: Term | None = None
    bounds: tuple[np.ndarray, np.ndarray] | None = None

    def scores(self, values: Values) -> tuple[np.ndarray, Local | None, np.ndarray | None]:
        """The scores, the explained part, and which scores are not held by a bound."""
        explained = self.explained.at(values) if self.explained else None
        scores = values["scores"] + explained.value if explained else values["scores"]
        if self.bounds is None:
            return scores, explained, None
        low, high = self.bounds
        clipped = np.minimum(np.maximum(scores.T, low), high)  # transposed, so that a column may stand for a draw
        return clipped.T, explained, (low < clipped) & (clipped < high)

    def at(self, values: Values) -> "AggregationAt":
        scores, explained, free = self.scores(values)
        ranked = self.ranker.rank(scores, values)
        weights = ranked.weights(values["increments"])
        owa = ranked.values(weights)
        gain = None if self.log_size is None else np.exp(values["alpha"] * self.log_size)
        return AggregationAt(self, explained, free, ranked, weights, gain, owa if gain is None else gain * owa)


class AggregationAt(NamedTuple):
    term: Aggregation
    explained: Local | None
    free: np.ndarray | None
    ranked: Ranked
    slot_weights: np.ndarray
    gain: np.ndarray | None  # (n/n̄)^α
    value: np.ndarray

    def by_scores(self, by_row: np.ndarray) -> np.ndarray:
        """The gradient in the scores alone."""
        gradient = self.ranked.score_gradient(self.slot_weights, by_row if self.gain is None else by_row * self.gain)
        return gradient if self.free is None else gradient * self.free

    def gradient(self, by_row: np.ndarray) -> Values:
        gradient = {"scores": self.by_scores(by_row)}
        if self.term.log_size is not None:
            gradient["alpha"] = (by_row * self.value).dot(self.term.log_size)[None]
            by_row = by_row * self.gain
        gradient["increments"] = self.ranked.increment_gradient(by_row)
        if isinstance(self.ranked, RoleRanked):
            gradient |= self.ranked.role_gradient(self.slot_weights, by_row)
        return added([gradient, self.explained.gradient(gradient["scores"])]) if self.explained else gradient

    def jacobian(self) -> Jacobian:
        gain = np.ones(len(self.value)) if self.gain is None else self.gain
        by_scores = self.ranked.by_scores(self.slot_weights, gain, self.free)
        jacobian = {"scores": by_scores, "increments": scale_rows(self.ranked.by_increments(), gain)}
        if self.term.log_size is not None:
            jacobian["alpha"] = (self.value * self.term.log_size)[:, None]
        if isinstance(self.ranked, RoleRanked):
            jacobian |= self.ranked.role_jacobian(self.slot_weights, gain)
        if self.explained:
            jacobian |= {name: by_scores @ columns for name, columns in self.explained.jacobian().items()}
        return jacobian

    def member_weights(self) -> np.ndarray:
        """The total OWA weight that each member gets, over all bags."""
        return self.ranked.score_gradient(self.slot_weights, np.ones(len(self.value)))


@flattened.register
def _(term: Aggregation, places: flat.Places) -> flat.Parts:
    ranking, names, effects = term.ranker.flattened(places)
    scores = places.matrix("scores") + (flattened(term.explained, places).linear if term.explained else 0)
    low, high = (np.broadcast_to(end, scores.shape[0])[names] for end in term.bounds or (-np.inf, np.inf))
    bags = len(term.ranker.lengths)
    aggregation = flat.Aggregation(
        ranking,
        flat.Sparse.of(scores[names]),
        flat.numbers(low),
        flat.numbers(high),
        effects,
        places["increments"],
        places["alpha"],
        flat.numbers(np.zeros(bags) if term.log_size is None else term.log_size),
        rows=flat.positions(np.arange(bags)),
        signs=np.ones(bags),
    )
    return flat.Parts(aggregation=aggregation)


def bag_predictor(aggregation: Aggregation, size_columns: np.ndarray | None, further: Sequence[Term] = ()) -> Sum:
    """η. Its first part is the aggregation. c(n) is `size_columns` times the block "size"."""
    size = [] if size_columns is None else [Linear("size", size_columns)]
    return Sum([aggregation, Linear("intercept", np.ones((len(aggregation.ranker.lengths), 1))), *size, *further])
