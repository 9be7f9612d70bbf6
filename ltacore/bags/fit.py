"""All that a bag model has learned."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import softmax

from ltacore.bags.pairs import Pairs
from ltacore.bags.roles import RoleIndex
from ltacore.bags.size import Sizes
from ltacore.core import mixing
from ltacore.core.covariates import Covariate
from ltacore.core.number import Response
from ltacore.core.outcomes import Outcome
from ltacore.core.posterior import Posterior
from ltacore.core.splines import Basis
from ltacore.errors import NoIntervals


@dataclass(frozen=True)
class BagFit:
    """The blocks of `point` and `draws` are on the scale of η. Only the first three are always there.

    increments, intercept
    typical                  the score of a member about whom nothing is known
    scores, score spread     by name, and how far such a member may be from the typical score
    slope                    instead of those, what a given number is multiplied by
    effects                  the coefficients of the properties' columns
    alpha, size              α, and c(n) at the size knots
    pairs, pair power        the pairs' effects, and where β lies in its range
    context, context spread  the coefficients of the context's columns, and each covariate's standard deviation
    group spread             the standard deviation of the groups' effects
    noise, skew, curve       of an outcome that is a number
    roles, role effects      the logarithm of each role's importance, and an effect for each of the role index's pairs
    gaps                     of ordered labels
    """

    basis: Basis
    names: list[str | int | float]
    counts: np.ndarray  # the training bags that held each name
    sizes: Sizes
    point: Posterior | None  # the one estimate of a penalised fit; without it, results average over `draws`
    draws: Posterior | None  # what intervals come from
    settings: dict[str, bool | int | float | str]
    warnings: list[str]
    converged: bool
    outcome: Outcome = field(default_factory=Outcome)
    response: Response = field(default_factory=Response)
    properties: list[Covariate] = field(default_factory=list)
    context: list[Covariate] = field(default_factory=list)
    diagnostics: dict[str, bool | int | float] = field(default_factory=dict)
    eta_range: tuple[float, float] | None = None  # over the training rows
    given_range: tuple[float, float] | None = None  # the lowest and the highest of the given scores
    pairs: Pairs | None = None
    role_index: RoleIndex | None = None

    def __post_init__(self) -> None:
        widths = {"increments": self.basis.size, "intercept": 1, "typical": 1}
        widths |= {"scores": len(self.names), "score spread": 1} if self.names else {"slope": 1}
        widths |= {"noise": 4} if self.outcome.kind == "number" else {}
        widths |= {"gaps": len(self.outcome.levels) - 2} if len(self.outcome.levels) > 2 else {}
        widths |= {"curve": self.response.shapes.shape[1]} if self.response.curved else {}
        widths |= {"effects": sum(len(each.centre) for each in self.properties)} if self.properties else {}
        if self.pairs is not None:
            widths |= {"pairs": len(self.pairs), "pair power": 1}
            ends = np.array([self.pairs.first, self.pairs.second])
            if ends.dtype.kind != "i" or not 0 <= ends.min() <= ends.max() < len(self.names):
                raise ValueError("its pairs are not pairs of its members")
        if self.context:
            widths |= {"context": sum(len(each.centre) for each in self.context), "context spread": len(self.context)}
        widths |= {"roles": len(self.role_index.roles)} if self.role_index else {}
        if not (self.point or self.draws):
            raise ValueError("it holds no estimate")
        for each in filter(None, (self.point, self.draws)):
            needed = widths | ({"size": len(self.sizes.knots), "alpha": 1} if "size" in each else {})
            if any(name not in each or each[name].shape[1] != width for name, width in needed.items()):
                raise ValueError("its parts do not fit together")

    @property
    def estimate(self) -> Posterior:
        """What results are the mean of."""
        estimate = self.point or self.draws
        assert estimate is not None
        return estimate

    @property
    def straight(self) -> bool:
        """Whether the expected outcome is a straight line in η."""
        return self.outcome.kind == "number" and self.response.straight

    @property
    def posterior(self) -> Posterior:
        """The draws, for what cannot do without them."""
        if self.draws is None:
            raise NoIntervals
        return self.draws

    @property
    def index(self) -> pd.Index:
        return pd.Index(self.names, name="name")

    @property
    def role_names(self) -> pd.Index:
        return pd.Index(self.role_index.roles if self.role_index else [], name="role")

    @property
    def in_proportions(self) -> bool:
        """Whether the training bags were mixtures, in shares or in counts such as percentages."""
        return not self.sizes.whole or self.sizes.knots[0] > len(self.names)

    def by_chain(self, drawn: np.ndarray) -> np.ndarray:
        """A number for each draw, with a row for each chain. Independent refits count as one chain."""
        chains = int(self.diagnostics.get("chains", 1))
        return drawn[: len(drawn) // chains * chains].reshape(chains, -1)

    def supports(self, margins: np.ndarray, threshold: float) -> bool:
        """Whether a claim with this threshold holds in each chain, where its margin in each draw is positive."""
        return "chains" not in self.diagnostics or mixing.is_supported(self.by_chain(margins), threshold)

    def role_importance(self, draws: Posterior) -> np.ndarray:
        """Each role's share of a bag that has one member in each: one row a draw."""
        return softmax(draws["roles"], axis=1) if "roles" in draws else np.empty((len(draws), 0))

    def usual_sizes(self) -> list[int]:
        """The training bags' numbers of members."""
        smallest, largest = (1, len(self.names)) if self.in_proportions and self.sizes.whole else self.sizes.span
        return np.unique(np.clip(np.arange(smallest, largest + 1), 1, max(len(self.names), 1))).tolist()
