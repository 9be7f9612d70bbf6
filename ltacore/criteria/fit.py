"""All that a model of criteria has learned."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ltacore.core import columns
from ltacore.core.answers import Judged
from ltacore.core.covariates import Covariate
from ltacore.core.logit import Logit
from ltacore.core.new_rows import expected, is_straight
from ltacore.core.number import Response
from ltacore.core.outcomes import Outcome
from ltacore.core.posterior import Posterior
from ltacore.core.terms import Values
from ltacore.criteria.choice import Standing
from ltacore.criteria.operators import Name, Operator, operator_of
from ltacore.errors import NoIntervals

_LINK_PIECES = 48
_LINK_MARGIN = 0.25  # of the trained range of η, on each side


@dataclass(frozen=True)
class CriteriaFit:
    """The blocks are those of `terms`, "intercept" and, where they apply, those that `BagFit` has for the context, the
    groups and the outcome. They act on (mark − origin) / step.
    """

    operator: Name
    names: list[columns.Name]
    by_name: bool
    missing_codes: list[list[float | str]]
    origin: float
    step: float
    mark_range: tuple[float, float]
    typical_marks: np.ndarray
    point: Values
    draws: Posterior | None
    outcome: Outcome  # as the likelihood takes it: a rating whose steps were learned is ordered
    labelled: bool  # whether the user's outcome is labels, and not a number
    response: Response
    context: list[Covariate]
    eta_range: tuple[float, float]
    standings: list[Standing]
    settings: dict[str, bool | int | float | str]
    warnings: list[str]
    converged: bool
    gap_marks: dict[int, float] = field(default_factory=dict)  # by position, the mark that a gap stands for
    judged: Judged | None = None  # after a fit to preferences
    # Draws of the weights of a Choquet integral that was not chosen, for the questions.
    pair_draws: np.ndarray = field(default_factory=lambda: np.empty(0))

    def __post_init__(self) -> None:
        count = len(self.names)
        widths = {"weights": {"mean": count, "choquet": count**2}.get(self.operator, len(self.point["weights"]))}
        widths |= {"intercept": 1, **({"shares": count} if self.operator == "wowa" else {})}
        widths |= {"context": sum(len(each.centre) for each in self.context)} if self.context else {}
        if any(len(self.point[name]) != width for name, width in widths.items()):
            raise ValueError("its parts do not fit together")

    @cached_property
    def estimate(self) -> Posterior:
        return Posterior.of([self.point])

    def operator_at(self, values: Values) -> Operator:
        """On the marks as they were given, whose order a negative step reverses."""
        operator = operator_of(self.operator, values, len(self.names))
        return operator if self.step > 0 else operator.dual()

    def drawn(self, function: Callable[[Operator], np.ndarray]) -> np.ndarray:
        """A function of the operator under each draw: one row a draw."""
        if self.draws is None:
            raise NoIntervals
        return self.draws.map(lambda values: function(self.operator_at(values)))

    @cached_property
    def link(self) -> Logit | tuple[np.ndarray, np.ndarray]:
        """From η to the prediction: the logit, or the points of a polyline whose outer pieces go on.

        A curve's expectation has no formula. As a polyline it is the same in Python, in SQL and in a spreadsheet.
        """
        if self.outcome.kind != "number":
            return Logit(self.outcome, self.point.get("gaps", np.empty(0)))
        if is_straight(self):
            return np.array([0.0, 1.0]), self.response.centre + self.response.unit * np.array([0.0, 1.0])
        low, high = self.eta_range
        margin = _LINK_MARGIN * (high - low) + 1e-6
        eta = np.linspace(low - margin, high + margin, _LINK_PIECES + 1)
        outcomes = expected(self, eta, self.point)
        # It is level beyond that, so that it never crosses a floor or a ceiling.
        return np.r_[eta[0] - 1, eta, eta[-1] + 1], np.r_[outcomes[0], outcomes, outcomes[-1]]

    def predicted(self, eta: np.ndarray) -> np.ndarray:
        if isinstance(self.link, Logit):
            return self.link.inverse(eta)
        return self.response.centre + self.response.unit * eta if is_straight(self) else np.interp(eta, *self.link)


def in_force(operator: Name, gamma: float | str, response: bool, pieces: int) -> dict[str, bool | int | float | str]:
    """The `settings` of a fit."""
    knots = {"n_knots": pieces + 1} if operator in ("owa", "wowa") else {}
    return {"operator": operator, "gamma": gamma, "response": response, **knots}
