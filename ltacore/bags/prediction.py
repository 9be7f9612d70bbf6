"""What a fit expects of new bags, and how sure it is."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd

from ltacore import progress
from ltacore.bags.container import Bags, as_numbers, name_texts
from ltacore.bags.fit import BagFit
from ltacore.bags.pairs import Synergy
from ltacore.bags.roles import ranker_for
from ltacore.bags.terms import Aggregation, bag_predictor
from ltacore.core import covariates
from ltacore.core.new_rows import NewRows, Oddity, guesses, name_seeds, outcomes_at
from ltacore.core.posterior import Posterior
from ltacore.core.terms import Linear, Sum, Term, Values
from ltacore.errors import listing

_MARGIN = 0.1  # of the trained range, by which a given score may lie beyond it without a flag


@dataclass(frozen=True)
class NewBags(NewRows):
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
    def synergy(self) -> Synergy | None:
        if (pairs := self.fit.pairs) is None:
            return None
        return Synergy(
            pairs, pairs.columns(pairs.portions(self.bags, self.positions, len(self.fit.names))), self.log_size
        )

    @property
    def context_terms(self) -> list[Term]:
        if not self.fit.context or self.context is None:
            return []
        return [Linear("context", covariates.design_matrix(self.fit.context, self.context))]

    @cached_property
    def term(self) -> Sum:
        fit, sized = self.fit, "size" in self.fit.estimate
        ranker = ranker_for(self.bags, fit.basis, fit.role_index, self.positions)
        aggregation = Aggregation(ranker, self.log_size if sized else None)
        further = [*self.context_terms, self.synergy] if self.synergy else self.context_terms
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
        synergy = self.synergy if guess and len(self) else None
        unmet = synergy.pairs.others(self.bags, synergy.columns) if synergy else 0.0
        for row, values in enumerate(progress.steps(self.values(draws, guess), len(draws))):
            eta = self.term.at(values).value if len(self) else np.empty(0)
            if guess:
                eta = eta + self.guessed_context(values, row)
            if synergy:
                spread = np.sqrt(np.mean(values["pairs"] ** 2))
                eta = eta + unmet * synergy.gain(values) * spread * guesses(name_seeds(["pairs"]), row)
            yield eta, values

    def caveats(self) -> Iterator[str]:
        if self.fit.names and len(unseen := self.bags.names[self.positions < 0]):
            yield f"Not in the training data, so counted as {self.stranger}: {listing(unseen)}."
        yield from super().caveats()

    def oddities(self) -> Iterator[Oddity]:
        yield from self._untrained()
        yield from super().oddities()
        caveat = f"In # of these {self.rows_are}, a member has none of the roles {listing(self.fit.role_names)}"
        yield self.lacks_roles, "a role is missing or unseen", f"{caveat}, and so gets a middling importance."

    def _untrained(self) -> Iterator[Oddity]:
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

    def _own_flags(self) -> np.ndarray:
        if not self.fit.names:
            return super()._own_flags()
        notes, bags, positions = super()._own_flags(), self.bags, self.positions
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
