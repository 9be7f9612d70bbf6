"""Contests as a problem for the solvers. Unlike matches, they have a context for each side."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ltacore.bags.fit import BagFit
from ltacore.bags.form import first_step
from ltacore.bags.training import Settings
from ltacore.core.number import Response
from ltacore.core.orders import Orders, RankingLikelihood, Within
from ltacore.core.posterior import Posterior
from ltacore.core.terms import Linear, Sum, Term
from ltacore.matches.container import Lineups, side_difference
from ltacore.matches.contests import ContestTraining
from ltacore.matches.design import MatchDesign
from ltacore.matches.fit import MatchFit


class ContestDesign(MatchDesign):
    training: ContestTraining

    def __init__(self, training: ContestTraining, settings: Settings, drift: float | None) -> None:
        self._by_order = training.outcome.kind != "number"
        super().__init__(training, settings, drift)
        if isinstance(likelihood := self.plain.likelihood, RankingLikelihood):
            eta = self.problem(self.plain).term.at(first_step(self, self.plain)[0]).value
            self.plain = replace(self.plain, likelihood=likelihood.with_tail(eta))

    @property
    def played(self) -> tuple[Lineups, np.ndarray | None]:
        return self.training.contests, self.training.contest_time

    def completed(self, fit: BagFit, estimate: Posterior, draws: Posterior | None) -> MatchFit:
        sides, tail = int(self.training.contests.sizes.max()), getattr(self.plain.likelihood, "tail", 0)
        return replace(super().completed(fit, estimate, draws), most_sides=sides, tail=tail)

    def repeat_weights(self, residuals: np.ndarray, freedom: float) -> tuple[np.ndarray, float]:
        """The same field often meets again, and that is a new contest."""
        return np.ones(len(residuals)), 0.0

    def misfits(self, *_: Any) -> Iterator[str]:
        """A favourite's crash is no typing error."""
        return iter(())

    def _predictor(self, sides: Term, size_columns: np.ndarray | None) -> Term:
        if self._by_order:
            size = [] if size_columns is None else [Linear("size", size_columns)]
            return Within(Sum([sides, *size, *self._further]), self.training.contests.owners)
        return super()._predictor(sides, size_columns)

    def _context_terms(self) -> list[Term]:
        terms = self.context.terms()
        return [*terms] if self._by_order else [Linear(each.block, side_difference(each.columns)) for each in terms]

    def _likelihood(self, response: Response) -> Any:
        if not self._by_order:
            return super()._likelihood(response)
        likelihood = RankingLikelihood(Orders(self.training.contests.owners, self.training.y), self.training.weights)
        self.start["gaps"] = likelihood.start()[1]
        return likelihood
