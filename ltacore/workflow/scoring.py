"""Predictions for a table of new rows, each row in its place."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ltacore.bags.leaderboard import LeaderboardModel
from ltacore.criteria.estimator import CriteriaRegressor
from ltacore.errors import Doubt, listing, quote
from ltacore.matches.estimator import MatchOWA
from ltacore.measures.estimator import CalibratedMean
from ltacore.model import Model
from ltacore.progress import part
from ltacore.reading.faults import Faults
from ltacore.reading.guessing.given import checked_roles, found_in
from ltacore.reading.guessing.new_rows import CHANCE_OF, bag_roles, match_roles, measure_columns
from ltacore.reading.matches import members_of, read_matches, read_time
from ltacore.reading.members import read_bags
from ltacore.reading.spelling import nearest
from ltacore.reading.tables import Table
from ltacore.reading.times import clock
from ltacore.reading.variables import read_context, read_levels, read_marks, read_numbers
from ltacore.roles import LAYOUTS, Roles
from ltacore.workflow.placing import place_table


@dataclass(frozen=True, eq=False)
class NewRows:
    X: Any  # what can be scored: Bags, a list of matches, or a DataFrame of measures
    context: pd.DataFrame | None  # one row for each entry of X, if the model has context
    positions: np.ndarray  # for each row of the table, its entry in X, or -1
    reasons: np.ndarray  # for each row of the table, why it cannot be scored, or ""
    warnings: list[str]
    table: Table  # in the model's spelling
    roles: Roles  # how that table was read
    time: np.ndarray | None = None  # for each match, if the table says
    doubts: list[Doubt] = field(default_factory=list)  # whether an unseen name means a member that the model knows


def read_new(model: Model, table: Table, **overrides: Any) -> NewRows:
    """The table as the model takes it. `overrides` are fields of `Roles`; measures use `decimal` and `missing`."""
    with table.naming_the_sheet():
        return _read_new(model, table, {name: value for name, value in overrides.items() if value is not None})


def _read_new(model: Model, table: Table, overrides: dict[str, Any]) -> NewRows:
    trained = found_in(table, model.roles or Roles("measures", None, (), decimal=None))
    messages = []
    decimal = overrides.pop("decimal", None) or table.decimal
    if decimal is None and trained.decimal:
        decimal = trained.decimal
        messages.append(
            f"Numbers such as 1,234 or 1.234 were read as in training, with {quote(decimal)} as the decimal mark."
        )
    levels = model.context_levels_
    context = {name: column for name in levels if (column := table.find(name))}
    if absent := [name for name in levels if name not in context]:
        messages.append(f"The table lacks the context {listing(absent)}, so its rows get the average effect.")
    given = checked_roles(table, None, {"missing": overrides.pop("missing", ()), "same": overrides.get("same", ())})
    shared = checked_roles(table, None, {"same": trained.same + given["same"]})
    shared.update(context=tuple(context.values()), times=trained.times, units=trained.units)
    shared.update(missing=given["missing"] + trained.missing)
    if model.kind in ("bags", "matches") and trained.slot_roles:
        overrides = {"slot_roles": True} | overrides
    if trained.role:
        overrides = {"role": trained.role} | overrides
    known = set(model.scores_.index) if isinstance(model, LeaderboardModel) else set()
    if isinstance(model, CalibratedMean | CriteriaRegressor):
        columns = measure_columns(list(model.feature_names_in_), table)
        worded = trained.orders if model.kind == "criteria" else ()
        shared["orders"] = tuple((columns[name], words) for name, words in worded if name in columns)
        roles, faults = Roles(model.kind, None, tuple(columns.values()), decimal=decimal, **shared), Faults(table)  # type: ignore[arg-type]
        faults.add_totals(exempt=[level for each in _levels(model).values() for level in each])
        X, owners = _read_measures(model, columns, roles, faults), np.arange(len(table))
    elif model.kind == "matches":
        table, roles = match_roles(model.roles, known, table, decimal, overrides, context.values())
        faults = Faults(table)
        shared["times"] += roles.times
        roles = replace(roles, **shared)
        faults.add_totals(exempt=known)
        X, owners, _ = read_matches(table, roles, faults, known)
    else:
        table, roles = bag_roles(model.roles, known, table, decimal, overrides, context.values())
        roles, faults = replace(roles, **shared), Faults(table)
        faults.add_totals(exempt=known)
        X, owners = read_bags(table, roles, faults, known)
        messages += _layout_warnings(roles, model.roles)
    around = read_context(faults, roles, owners, {column: levels[name] for name, column in context.items()})
    time = read_time(faults, roles, owners, gaps=True)
    faults.spread(owners)
    kept, entries = np.unique(owners[~faults.found], return_inverse=True)
    positions = np.full(len(table), -1)
    positions[~faults.found] = entries
    if summary := faults.summary("Without a prediction"):
        messages.append(summary)
    around = around.set_axis(list(context), axis=1).reindex(index=kept, columns=list(levels)).reset_index(drop=True)
    X = X.take(kept).tolist() if model.kind == "matches" else X.take(kept)
    time = None if time is None else time[kept]
    if time is not None and (undated := int(pd.isna(time).sum())):
        messages.append(f"Matches with no date in {quote(roles.time)} are predicted from the latest form: {undated:,}.")
    doubts = _did_you_mean(model, X, roles)
    messages += [doubt.question for doubt in doubts]
    return NewRows(X, around if levels else None, positions, faults.reasons, messages, table, roles, time, doubts)


def _did_you_mean(model: Model, X: Any, roles: Roles) -> list[Doubt]:
    if not isinstance(model, LeaderboardModel):
        return []
    settled, known = dict(roles.same), model.scores_.index
    names = pd.Index(members_of(X) if model.kind == "matches" else X.names).difference([*known, *settled])
    if not (meant := nearest(names, known)):
        return []
    merged = listing((f"{quote(name)} is {quote(other)}" for name, other in meant.items()), 8, quoted=False)
    answers = {
        f"{listing(meant)} {'are' if len(meant) > 1 else 'is'} new": {"same": settled | {name: name for name in meant}},
        merged: {"same": settled | meant},
    }
    return [Doubt(f"The model has not seen {listing(meant)}. Did you mean {listing(meant.values())}?", answers)]


def _levels(model: Model) -> dict[Any, list[str]]:
    return model.levels_ if isinstance(model, CalibratedMean) else {}


def _read_measures(model: Model, columns: dict[Any, str], roles: Roles, faults: Faults) -> pd.DataFrame:
    """Gaps are passed on, as the model knows in which measures it can fill them."""
    measures, levels = {}, _levels(model)
    for name, column in columns.items():
        if name in levels:
            measures[name] = read_levels(faults, roles, column, gaps=True, trained=levels[name])
        elif not isinstance(model, CalibratedMean):
            measures[name] = read_marks(faults, roles, column, gaps=True)
        else:
            knots = model.knots(name)["x"]
            measures[name] = read_numbers(faults, roles, column, gaps=True, ticks=(knots.min(), knots.max()) == (0, 1))
    return pd.DataFrame(measures)


def _layout_warnings(roles: Roles, trained: Roles | None) -> list[str]:
    """Where the reading is a new guess."""
    messages = []
    if roles.layout in ("long", "slots") and (not trained or roles.layout != trained.layout):
        bag = f", and one bag for each {quote(roles.bag_id)}" if roles.bag_id else ""
        messages.append(f"The table was read with {LAYOUTS[roles.layout]}, in {listing(roles.columns)}{bag}.")
    if roles.layout == "slots" and not roles.amounts and trained and trained.amounts:
        messages.append(f"The table lacks {listing(trained.amounts)}, so the members of a row count alike.")
    if roles.layout == "long" and not roles.amount and trained and trained.amount:
        messages.append(f"The table lacks {quote(trained.amount)}, so each row counts as an amount of 1.")
    return messages


def predict_table(
    model: Model, table: Table, *, details: bool = True, level: float = 0.9, **overrides: Any
) -> tuple[pd.DataFrame, list[str]]:
    """The table as typed plus `prediction`, and the warnings.

    Yes and no, and ordered labels, add the most probable `label`, and the latter each label's chance too. For
    matches the labels are loss, draw and win, also where the prediction is a margin.
    `details` adds `low` and `high`, if the model has intervals, and `note`. A row that cannot be scored keeps its
    place with an empty prediction. With one row a member, each row gets its bag's prediction.
    A model of contests gives one row a side, with its chance to win and its expected place.
    """
    if isinstance(model, MatchOWA) and model.state.most_sides:
        return place_table(model, table, details, **overrides)
    new = read_new(model, table, **overrides)
    results, flags, caveats = _predictions(model, new, details, level)
    messages = [*caveats, *new.warnings]
    added = {name: np.append(values, np.nan)[new.positions] for name, values in results.items()}
    if model.roles and model.roles.target in model.roles.times:
        added |= {f"{name} (time)": list(map(clock, seconds)) for name, seconds in added.items()}
    if model.labels:
        added |= _labels(model, {name: added.pop(name) for name in _chance_names(model)})
    if details:
        added["note"] = np.where(new.positions < 0, new.reasons, np.array([*flags, ""], object)[new.positions])
    # An earlier run's columns stay, under other names.
    clashes = {name: f"{name} (input)" for name in added if name in table.columns}
    frame = table.cells.drop(columns=list(table.added)).reset_index(drop=True).rename(columns=clashes).assign(**added)
    return frame, messages


def _predictions(
    model: Model, new: NewRows, details: bool, level: float
) -> tuple[dict[str, Any], list[str], list[str]]:
    """The numbers for each entry of `new.X` by column, each entry's note, and the model's warnings."""
    has_bands = details and model.has_intervals_
    results: dict[str, Any] = dict.fromkeys(["prediction", *["low", "high"] * has_bands, *_chance_names(model)], ())
    if not len(new.X):
        return results, [], []
    around = {name: value for name in ("context", "time") if (value := getattr(new, name)) is not None}
    # Catching the warnings of `predict` is no option: that would catch other visitors' too.
    rows = model.new_rows(new.X, **around)
    with part(0, 0.3 if has_bands else 1):
        results["prediction"] = rows.predictions()
        if names := _chance_names(model):
            results |= dict(zip(names, rows.chances().T, strict=True))
    with part(0.3, 1):
        results |= dict(model.predict_intervals(new.X, level, **around).items()) if has_bands else {}
    return results, rows.flags() if details else [], list(rows.caveats())


def _chance_names(model: Model) -> list[str]:
    return [f"{CHANCE_OF}{label}" for label in model.labels]


def _labels(model: Model, chances: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The most probable label. Of two labels, the prediction already gives the chances."""
    table = np.column_stack(list(chances.values()))
    labels = np.array(model.labels, object)[table.argmax(axis=1)]
    return {"label": np.where(np.isnan(table[:, 0]), "", labels)} | (chances if model.outcome_ != "binary" else {})
