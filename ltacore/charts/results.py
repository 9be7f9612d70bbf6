"""The charts and the tables of any model, as its page, its report and `plot` show them."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, cast

import pandas as pd

from ltacore.bags.latent import LatentOWA
from ltacore.bags.leaderboard import LeaderboardModel
from ltacore.bags.model import BagModel
from ltacore.charts.bags import bag_charts, shown_size
from ltacore.charts.criteria import criteria_charts
from ltacore.charts.matches import match_charts
from ltacore.charts.measures import has_response, measure_charts
from ltacore.charts.subject import Charts, Subject
from ltacore.criteria.estimator import CriteriaRegressor
from ltacore.evaluation.bag_claims import usual_size
from ltacore.evaluation.tables import (
    importance_table,
    measure_table,
    operator_table,
    rank_table,
    role_table,
    score_table,
    weight_table,
)
from ltacore.matches.estimator import MatchOWA
from ltacore.measures.estimator import CalibratedMean
from ltacore.measures.typical_row import TypicalRow

Tables = dict[str, pd.DataFrame]


def model_charts(subject: Subject[Any]) -> Charts:
    of_family: dict[str, Callable[[Any], Charts]] = {
        "bags": bag_charts,
        "matches": match_charts,
        "measures": measure_charts,
        "criteria": criteria_charts,
    }
    return of_family[subject.model.family](subject)


def result_tables(subject: Subject[Any], n: int | None = None) -> Tables:
    """`n` is the size of the bag whose weights are listed."""
    of_family: dict[str, Callable[[Any], Tables]] = {
        "bags": partial(_bag_tables, n=n),
        "matches": _match_tables,
        "measures": _measure_tables,
        "criteria": _criteria_tables,
    }
    tables, effects = of_family[subject.model.family](subject), subject.model.context_effects()
    return tables | {"context": _stacked(effects, "column", "value")} if effects else tables


def _bag_tables(subject: Subject[BagModel], n: int | None) -> Tables:
    model = subject.model
    tables = {"weights": weight_table(model, n or shown_size(model)).reset_index()}
    if isinstance(model, LeaderboardModel):
        tables |= _member_tables(cast("Subject[LeaderboardModel]", subject))
    if isinstance(model, LatentOWA) and model.settings_.get("synergy"):
        tables["pairs"] = subject.once("synergies", model, model.synergies)
    if isinstance(model, LatentOWA) and model.settings_.get("size_terms"):
        tables["sizes"] = model.size_effect()
    if isinstance(model, LeaderboardModel) and (effects := model.property_effects()):
        tables["properties"] = _stacked(effects, "property", "value")
    if model.settings_.get("response"):
        tables["response"] = model.response_curve()
    return tables


def _match_tables(subject: Subject[MatchOWA]) -> Tables:
    model, tables = subject.model, _member_tables(subject)
    if model.size_range_[1] > 1:
        tables["weights"] = weight_table(model, usual_size(model)).reset_index()
    if len(effects := model.match_effects()):
        tables["effects"] = effects.reset_index()
    if model.drift_ > 0:
        tables["history"] = model.score_history()
    return tables


def _measure_tables(subject: Subject[CalibratedMean]) -> Tables:
    model = subject.model
    tables = {
        "weights": measure_table(model).assign(influence=model.influence_).reset_index(),
        "curves": _stacked({name: model.curve(name) for name in model.weights_.index}, "measure", "x"),
    }
    if model.outcome_ != "number":
        effects = {name: TypicalRow(model).curve(name) for name in model.weights_.index}
        tables["typical row"] = _stacked(effects, "measure", "x")
    if len(gaps := model.gap_values()):
        tables["gaps"] = gaps.reset_index(names="measure")
    if has_response(model):
        tables["response"] = model.response_curve()
    return tables


def _criteria_tables(subject: Subject[CriteriaRegressor]) -> Tables:
    model = subject.model
    tables = {
        "operators": operator_table(model).reset_index(),
        "importance": importance_table(model).reset_index(),
        "rank weights": rank_table(model).reset_index(names="rank"),
    }
    if model.operator_ == "choquet" and model.has_intervals_:
        tables["interactions"] = model.interaction_intervals().reset_index()
    if model.lists_capacity:
        tables["Möbius coefficients"] = model.mobius_sheet()
    if model.settings_["response"]:
        tables["response"] = model.response_curve()
    return tables


def _member_tables(subject: Subject[LeaderboardModel]) -> Tables:
    model = subject.model
    tables = {"scores": score_table(model).reset_index()}
    if model.has_intervals_:
        tables["ranks"] = subject.once("ranks", model, model.rank_intervals).reset_index()
    return tables | _role_tables(model)


def _role_tables(model: LeaderboardModel) -> Tables:
    if model.role_importance_.empty:
        return {}
    in_roles = {"members in roles": model.effects_in_roles()} if model.settings_["role_effects"] else {}
    return {"roles": role_table(model).reset_index()} | in_roles


def _stacked(tables: Mapping[Any, pd.DataFrame], name: str, mixed: str) -> pd.DataFrame:
    """The tables one below the other. The column `mixed` becomes text if some hold numbers there and some words."""
    table = pd.concat(tables, names=[name]).reset_index(0)
    return table if pd.api.types.is_numeric_dtype(table[mixed]) else table.astype({mixed: str})
