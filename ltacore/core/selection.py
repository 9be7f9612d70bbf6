"""The one rule by which an optional part of a model is taken in."""

import math

# Of the variance left over. On a large table, a solver that takes a few more steps gains about so much.
_NEGLIGIBLE = 0.002

SURE_OF_A_LEAN = 0.975  # it may go either way, so a true mean shows one in 5% of tables


def passes_bic(gain: float, parameters: float, rows: float) -> bool:
    """Whether a fall in the deviance is worth so many more parameters.

    This is the Bayesian information criterion, with one more unit a parameter, since on few rows it is too lenient.
    """
    return gain > max(parameters * (math.log(rows) + 1), _NEGLIGIBLE * rows)
