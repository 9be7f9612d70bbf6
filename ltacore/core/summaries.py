"""A fit's response curve and effects as tables, in the outcome's units and with intervals where there are draws."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from ltacore.core.covariates import Covariate, spans
from ltacore.core.new_rows import Predictor, outcomes_at
from ltacore.core.posterior import Posterior, interval_frame
from ltacore.core.problem import slices

_CURVE_POINTS = 61


def summary(fit: Predictor, name: str, function: Callable[[Posterior], np.ndarray], level: float) -> pd.DataFrame:
    """The estimate of a function that gives one row a draw, with its `low` and `high`."""
    table = pd.DataFrame({name: function(fit.estimate).mean(axis=0)})
    return table.join(interval_frame(function(fit.draws), level)) if fit.draws else table


def response_table(fit: Predictor, eta_range: tuple[float, float], level: float) -> pd.DataFrame:
    eta = np.linspace(*eta_range, _CURVE_POINTS)
    table = summary(fit, "value", lambda draws: outcomes_at(fit, draws, eta - draws["intercept"]), level)
    return pd.DataFrame({"x": fit.response.centre + fit.response.unit * eta}).join(table)


def effect_tables(fit: Predictor, described: list[Covariate], block: str, level: float) -> dict[str, pd.DataFrame]:
    """For each covariate, how far each `value` moves a typical row's outcome, with the others at their average."""
    if not described:
        return {}
    columns = [each.columns(each.grid()) for each in described]

    def moves(draws: Posterior) -> np.ndarray:
        typical = draws["typical"] if "typical" in draws else np.zeros((len(draws), 1))
        shifts = [draws[block][:, own] @ grid.T for own, grid in zip(spans(described), columns, strict=True)]
        return outcomes_at(fit, draws, typical + np.hstack(shifts)) - outcomes_at(fit, draws, typical)

    effects = summary(fit, "effect", moves, level)
    places = slices({each.name: len(grid) for each, grid in zip(described, columns, strict=True)})
    return {
        each.name: pd.DataFrame({"value": each.grid()}).join(effects[places[each.name]].reset_index(drop=True))
        for each in described
    }
