"""The flat log-density: the loss at any coordinates, and its gradient."""

from typing import NamedTuple

import numpy as np

from ltacore.core.compiled import likelihoods
from ltacore.core.compiled.algebra import fill
from ltacore.core.compiled.jit import kernel
from ltacore.core.compiled.priors import Priors, pull_back, to_values
from ltacore.core.compiled.terms import Terms, predictor, predictor_gradient
from ltacore.core.flat import Outcomes


class Density(NamedTuple):
    """One chain's own, since it holds the room that an evaluation needs."""

    priors: Priors
    terms: Terms
    outcomes: Outcomes
    values: np.ndarray  # those of the last evaluation, and then the fixed ones
    by_value: np.ndarray
    eta: np.ndarray
    room: likelihoods.Room

    @classmethod
    def of(cls, priors: Priors, terms: Terms, outcomes: Outcomes, values: np.ndarray) -> "Density":
        rooms = np.zeros(len(values)), np.zeros(len(outcomes.weights)), likelihoods.Room.of(outcomes)
        return cls(priors, terms, outcomes, values, *rooms)


@kernel
def loss(density: Density, position: np.ndarray, gradient: np.ndarray, wanted: bool) -> float:
    """Minus the log-likelihood, if that is `wanted`. Its gradient is written unless there is no room for it."""
    to_values(density.priors, position, density.values)
    predictor(density.terms, density.values, density.eta)
    fill(density.by_value, 0.0)
    total = likelihoods.loss(density.outcomes, density.values, density.eta, density.by_value, density.room, wanted)
    if len(gradient):
        predictor_gradient(density.terms, density.eta, density.by_value)
        pull_back(density.priors, density.values, density.by_value, gradient)
    return total
