"""A reading said back in plain words, so that its user can see at a glance whether it is what the table means."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ltacore.errors import listing, quote
from ltacore.formatting import number
from ltacore.reading.cells import Table
from ltacore.reading.dataset import Dataset
from ltacore.reading.description import finish_in_words, record
from ltacore.reading.times import clock
from ltacore.roles import Roles
from ltacore.words import known_order

_MOST_NAMES = 6
_MOST_MEASURES = _MOST_SIDES = 4


class ReadBack(NamedTuple):
    outcome: str  # its column, and which way is good
    row: str
    left_out: str  # "" if nothing was


def read_back(dataset: Dataset) -> ReadBack:
    are_two = dataset.kind == "matches" and not dataset.roles.are_contests
    entry = int(np.argmax(dataset.leads != 0)) if are_two else 0  # a draw would show no direction
    return ReadBack(_outcome(dataset), row_in_words(dataset, entry), _left_out(dataset))


def column_parts(table: Table, roles: Roles) -> dict[str, str]:
    """Each column's part in the reading, in the table's order."""
    held = {"measures": "measure", "criteria": "criterion"}.get(roles.family, "members")
    parts = {
        "context": roles.context,
        "group": [roles.group],
        "sample weight": [roles.sample_weight],
        "time": [roles.time],
        "role": [roles.role],
        "amount": [roles.amount, *roles.amounts],
        "contest" if roles.are_contests else "match" if roles.family == "matches" else "bag": [roles.bag_id],
        "side": [roles.side, *roles.side_names],
        "first side" if roles.opponents else "marks" if roles.given_scores else held: roles.columns,
        "second side": roles.opponents,
        "ranks": [roles.ranks],
        "truth" if roles.layout == "predictions" else "outcome": roles.targets,
    }
    return dict.fromkeys(table.names, "not used") | {
        name: part for part, names in parts.items() for name in names if name in table.columns
    }


def row_in_words(dataset: Dataset, entry: int) -> str:
    """One bag, match or row: "Line 2: Alder beat Birch by 2." """
    words = _contest if dataset.roles.are_contests else _match if dataset.kind == "matches" else _case
    return f"{dataset.table.place(dataset.rows[entry]).capitalize()}: {words(dataset, entry)}."


def outcome_in_words(dataset: Dataset, entry: int) -> str:
    value = dataset.outcomes[entry]
    if isinstance(dataset.outcomes, pd.Categorical):
        labels = dataset.roles.labels
        ends = {} if not labels or known_order(labels) else {labels[0]: " (the lowest)", labels[-1]: " (the highest)"}
        return quote(value) + ends.get(value, "")
    return clock(value) if dataset.roles.target in dataset.roles.times else number(value, 6)


def _contest(dataset: Dataset, entry: int) -> str:
    """Such as "Alder won, ahead of Birch and Cedar". Points are shown as they were given."""
    names, values = [" + ".join(quote(name, 40)[1:-1] for name in side) for side in dataset.X[entry]], dataset.y[entry]
    places = np.nan_to_num(values, nan=np.inf) if dataset.places else -values
    if not dataset.places:
        points = -values if dataset.lower_is_better else values
        names = [f"{name} ({number(each)})" for name, each in zip(names, points, strict=True)]
    ordered, first = [names[at] for at in places.argsort(kind="stable")], int((places == places.min()).sum())
    winners, others = (listing(each, _MOST_SIDES, quoted=False) for each in (ordered[:first], ordered[first:]))
    return f"{winners} {'won' if first == 1 else 'tied'}" + f", ahead of {others}" * bool(others)


def _match(dataset: Dataset, entry: int) -> str:
    first, second = (_names(list(side)) for side in dataset.X[entry])
    lead = dataset.leads[entry]
    if dataset.roles.result == "counts":
        results = dataset.y[dataset.rows == dataset.rows[entry]]
        return f"{first} won {(results == 1).sum():,} of {len(results):,} matches against {second}"
    if lead == 0:
        return f"{first} drew with {second}"
    winner, loser = (first, second) if lead > 0 else (second, first)
    return f"{winner} beat {loser}" + (f" by {number(abs(lead))}" if dataset.roles.result == "margin" else "")


def _case(dataset: Dataset, entry: int) -> str:
    roles, row = dataset.roles, dataset.rows[entry]
    if dataset.predictions:
        said, true = (quote(dataset.table.columns[name][row].as_py()) for name in (roles.columns[0], roles.targets[0]))
        return f"the model {quote(roles.columns[0])} said {said}, and the truth was {true}"
    gave = "" if roles.judged else f" gave {quote(roles.target)} = {outcome_in_words(dataset, entry)}"
    if not roles.by_column:
        return f"{_bag(dataset.X[entry], dataset)}{gave}"
    cells = (f"{quote(name)} = {dataset.table.columns[name][row].as_py() or 'a gap'}" for name in dataset.X)
    return f"the {roles.family} {listing(cells, _MOST_MEASURES, quoted=False)}{gave}"


def _bag(bag: Mapping[Any, float], dataset: Dataset) -> str:
    if dataset.roles.given_scores:
        return "the marks " + _names([number(mark) for mark, count in bag.items() for _ in range(round(count))])
    if not dataset.X.whole:
        total = sum(bag.values())
        return "a blend of " + _names([f"{amount / total:.0%} {name}" for name, amount in bag.items()])
    names = [name if count == 1 else f"{count:.0f} × {name}" for name, count in bag.items()]
    return _names(names) + (" together" if len(names) > 1 else "")


def _names(names: list[Any]) -> str:
    return listing((quote(name, 40)[1:-1] for name in names), _MOST_NAMES, quoted=False)


def _outcome(dataset: Dataset) -> str:
    roles = dataset.roles
    if roles.are_contests:
        return finish_in_words(roles, dataset.y)
    if dataset.predictions:
        how = "the RMSE of an ensemble's mean" if roles.combine == "mean" else "the accuracy of an ensemble's vote"
        # Every ensemble meets the same rows, so no interval of the model holds the luck of those rows.
        rows = f"{len(dataset.predictions.choosing):,} rows of {quote(roles.target)}"
        return f"The outcome is {how} on {rows}. On other rows, close members may change places."
    if roles.judged:
        ranked = sum(map(len, dataset.preferences[0])) if roles.ranks and dataset.preferences else 0
        ranks = f" {quote(roles.ranks)} ranks {ranked:,} rows, with 1 as the best, and counts as one answer."
        return "There is no outcome, so the score runs from 0 to 100." + ranks * bool(ranked)
    if roles.family != "matches":
        good = "lower" if roles.lower_is_better else "higher"
        if isinstance(dataset.outcomes, pd.Categorical):
            good = quote(dataset.outcomes.categories[0 if roles.lower_is_better else -1])
        return f"The outcome is {quote(roles.target)}, and {good} counts as better."
    first = listing(roles.columns, 3) if roles.opponents else quote(roles.sides[0]) if roles.sides else "the first side"
    source = listing(roles.targets, 4) if roles.target else "the order of the sides"
    kind = "the margin" if roles.result == "margin" else "who won"
    return f"The outcome is {kind}, from {source}: {first} {record(dataset.leads)}."


def _left_out(dataset: Dataset) -> str:
    unit = f"{dataset.table.unit} "
    used = set(dataset.X.columns if dataset.roles.by_column else ())
    columns = [name for name in dataset.roles.columns if used and name not in used] + list(dataset.roles.ignored)
    rows = dataset.left_out[dataset.left_out["place"].str.startswith(unit) & (dataset.left_out["reason"] != "empty")]
    parts = [f"the column{'s' * (len(columns) > 1)} {listing(columns)}"] if columns else []
    if len(rows):
        reason, count = Counter(rows["reason"]).most_common(1)[0]
        which = "" if count == len(rows) else f"{count:,} because " if count > 1 else "one because "
        parts.append(f"{len(rows):,} row{'s' * (len(rows) > 1)} ({which}{reason})")
    return f"Left out: {', and '.join(parts)}." if parts else ""
