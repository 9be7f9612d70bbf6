"""What a model has learned, as the tables that the charts, the pages and the command show."""

import numpy as np
import pandas as pd

from ltacore.bags.leaderboard import LeaderboardModel
from ltacore.bags.model import BagModel
from ltacore.criteria.estimator import CriteriaRegressor
from ltacore.criteria.operators import as_heading
from ltacore.measures.estimator import CalibratedMean


def measure_table(model: CalibratedMean) -> pd.DataFrame:
    """Each measure's weight and direction, heaviest first."""
    table = _with_intervals(model.weights_, model.weight_intervals() if model.has_intervals_ else None)
    return table.join(model.directions_).rename_axis("measure").sort_values("weight", ascending=False, kind="stable")


def importance_table(model: CriteriaRegressor) -> pd.DataFrame:
    """Each criterion's Shapley value, largest first."""
    table = _with_intervals(model.importance_, model.importance_intervals() if model.has_intervals_ else None)
    return table.rename_axis("criterion").sort_values("importance", ascending=False, kind="stable")


def role_table(model: LeaderboardModel) -> pd.DataFrame:
    """Each role's importance, largest first."""
    table = _with_intervals(model.role_importance_, model.role_intervals() if model.has_intervals_ else None)
    return table.sort_values("importance", ascending=False, kind="stable")


def operator_table(model: CriteriaRegressor) -> pd.DataFrame:
    """The operators side by side on held-out rows, from the simplest."""
    found = model.operators_
    standing = np.where(found["passed_over"], "clearly worse", np.where(found["behind"] > 0, "as good", "best"))
    metric = "RMSE" if model.outcome_ == "number" and not model.judged_ else "log-loss"
    table = pd.DataFrame({metric: found["error"], "standing": standing})
    table.loc[model.operator_, "standing"] += ", fitted"
    return table.rename(index=as_heading)


def rank_table(model: CriteriaRegressor) -> pd.DataFrame:
    """The weights of the marks' ranks, from the lowest."""
    weights = pd.Series(model.rank_weights_, name="weight")
    table = _with_intervals(weights, model.rank_weight_intervals() if model.has_intervals_ else None)
    return table.set_axis(["lowest", *(f"rank {rank}" for rank in range(2, len(table))), "highest"])


def score_table(model: LeaderboardModel) -> pd.DataFrame:
    """Each member's score and number of bags or matches, best first. Those who are not ranked come last."""
    table = _with_intervals(model.scores_, model.score_intervals() if model.has_intervals_ else None)
    table = table.join(model.counts_)
    return table.iloc[np.lexsort((-model.merit(table["score"].to_numpy()), ~model.ranked_.to_numpy()))]


def weight_table(model: BagModel, n: int) -> pd.DataFrame:
    """The OWA weights in a bag of n, by rank from the lowest score."""
    table = _with_intervals(
        pd.Series(model.weights(n), name="weight"), model.weight_intervals(n) if model.has_intervals_ else None
    )
    return table.set_axis(pd.RangeIndex(1, n + 1, name="rank from the lowest"))


def _with_intervals(values: pd.Series, intervals: pd.DataFrame | None) -> pd.DataFrame:
    return values.to_frame() if intervals is None else values.to_frame().join(intervals)
