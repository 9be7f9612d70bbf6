"""All that stands between a family's own terms and its outcomes: context, groups, repeats, and the likelihood with its
piles, its steps and its response curve. Every family sets these up here, under its own `Conventions`.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ltacore.core import covariates, repeats, scale
from ltacore.core.effects import Effects
from ltacore.core.likelihood import Likelihood
from ltacore.core.number import NumberLikelihood, Response
from ltacore.core.ordered import OrderedLikelihood
from ltacore.core.outcomes import Observed, Outcome
from ltacore.core.posterior import Posterior
from ltacore.core.priors import Normal, RandomEffects
from ltacore.core.problem import Block
from ltacore.core.terms import Levels, Term, Values
from ltacore.errors import listing, quote

_ROWS_A_STEP = 8  # of a rating whose steps are learned one by one


@dataclass(frozen=True)
class Conventions:
    """The documented defaults in which the families differ."""

    most_levels: int = 200  # of a column of the context. Rarer ones count as the average
    most_steps: int = 0  # a number with so few values may be taken as ordered labels
    gap_spread: float = 2.0  # the prior's, of the logarithm of the distance between two labels' cutpoints
    # Repeats are weighed down once they share so much of their noise, and that by so many standard errors.
    least_correlation: float = 0.0
    clear_correlation: float = 0.0
    fewest_sets: int = 0  # of repeats. Fewer are the cells of a small grid
    pile_share: float = scale.SMALLEST_PILE  # of the rows, from which an end of the outcomes is a floor or a ceiling


class OutcomeModel:
    def __init__(self, rows: Observed, conventions: Conventions, like: "OutcomeModel | None" = None) -> None:
        """With `like`, the context and the steps mean the same as in that model, which is of more rows."""
        self.rows, self.conventions, self._like = rows, conventions, like
        self.covariates: list[covariates.Covariate] = (
            like.covariates if like else covariates.describe(rows.context, conventions.most_levels)
        )
        # One group for all rows is the intercept, and one for each row is the noise.
        self.groups = rows.groups if rows.groups is not None and 0 < rows.groups.max() < len(rows.y) - 1 else None

    @cached_property
    def context(self) -> Effects:
        return Effects("context", self.covariates, covariates.design_matrix(self.covariates, self.rows.context))

    @cached_property
    def dense_context(self) -> Effects:
        """For the solvers that need the columns written out."""
        return Effects("context", self.covariates, covariates.design(self.covariates, self.rows.context))

    @cached_property
    def steps(self) -> Outcome | None:
        """The outcome as ordered labels, if it is labels or a rating with few values."""
        if self._like or self.rows.outcome.levels:
            return self._like.steps if self._like else self.rows.outcome
        levels = np.unique(self.rows.y).tolist() if self.conventions.most_steps else []
        few = 2 <= len(levels) <= min(self.conventions.most_steps, len(self.rows.y) / _ROWS_A_STEP)
        return Outcome("ordered", levels, levels) if few else None

    @cached_property
    def limits(self) -> tuple[float, float]:
        """The ends where the outcomes pile up, and else a floor of 0 if none is negative."""
        floor, ceiling = scale.piles(self.rows.y, self.conventions.pile_share)
        return max(floor, 0.0) if self.rows.y.min() >= 0 else floor, ceiling

    def as_numbers(self, response: Response) -> NumberLikelihood:
        return NumberLikelihood((self.rows.y - response.centre) / response.unit, self.rows.weights, response)

    def as_labels(self) -> OrderedLikelihood:
        assert self.steps
        return OrderedLikelihood(self.steps.codes(self.rows.y), self.rows.weights, len(self.steps.levels))

    def own_blocks(self, likelihood: Likelihood, noise_prior: Normal | None = None) -> list[Block]:
        """What the likelihood learns besides η."""
        priors = {"gaps": Normal(self.conventions.gap_spread), "noise": noise_prior}
        return [Block(name, priors.get(name) or Normal()) for name in likelihood.parameters]

    def group_effects(self, spread: float = 1.0) -> tuple[list[Block], list[Term], Values]:
        """The block, the term and the start of each group's own random effect, or nothing."""
        if self.groups is None:
            return [], [], {}
        count = int(self.groups.max()) + 1
        block = Block("group", RandomEffects(spread), by_level=True)
        return [block], [Levels("group", self.groups, count)], {"group": np.zeros(count)}

    def repeat_weights(self, sets: np.ndarray, residuals: np.ndarray, freedom: float) -> tuple[np.ndarray, float]:
        """Each row's weight in view of its repeats, and the share of their noise that they have in common."""
        rule, (weights, correlation) = self.conventions, repeats.repeat_weights(sets, residuals, freedom)
        clear = correlation * np.sqrt(len(sets) - sets.max() - 1) > rule.clear_correlation
        if clear and rule.least_correlation:
            clear = min(correlation, repeats.typical_correlation(sets, residuals)) >= rule.least_correlation
        return (weights, correlation) if clear and sets.max() + 1 >= rule.fewest_sets else (np.ones(len(sets)), 0.0)

    def stored(self, posterior: Posterior) -> dict[str, np.ndarray]:
        """The blocks of the context and of the likelihood that predictions need."""
        blocks = {name: posterior[name] for name in ("gaps", "group spread", "skew") if name in posterior}
        if self.covariates:
            blocks["context"] = self.context.joined(posterior)
            blocks["context spread"] = self.context.spreads(blocks["context"])
        return blocks

    def notes(self) -> list[str]:
        """On the part of the context that is not used."""
        table, used = self.rows.context, {each.name for each in self.covariates}
        notes = []
        if unused := [name for name in table if name not in used]:
            notes.append(f"Left out of the context, as constant or different in each row: {listing(unused)}.")
        for each in self.covariates:
            if len(each.categories) < self.conventions.most_levels:
                continue
            if (levels := table[each.name].nunique()) > len(each.categories):
                notes.append(
                    f"{quote(each.name)} has {levels:,} levels. Only the {len(each.categories)} commonest get an "
                    "effect, and the others count as the average. As groups, all would be allowed for."
                )
        return notes
