"""Do two sides meet in each row, though the reading has none?"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ltacore.reading.associations import design_of, design_of_matches, explained, label_order, label_places, spread_over
from ltacore.reading.cells import Table
from ltacore.reading.checking.asking import FEWEST, Keywords, Question, Reading, tried
from ltacore.reading.columns import Column
from ltacore.reading.dataset import Dataset
from ltacore.reading.guessing.matches import likeliest_sides, offers_matches
from ltacore.reading.guessing.sides import side_rows

_MOST_GRADES = 7
_MOST_COLUMNS = 40
_CLEARLY = 0.08  # in R²


def two_sides(reading: Reading) -> Iterator[Question]:
    """The columns' names or the result speak of two sides, or a column follows the difference between two."""
    if reading.roles.family == "matches" or reading.settles("layout", "columns") or reading.is_wide:
        return
    answers: list[Keywords] = [{"family": "matches"}] * offers_matches(reading.table, reading.roles)
    is_open = bool(answers) and not reading.settles("family", "target")
    sure = answers[0] if is_open and _follows_difference(reading.tried(answers[0])) else None
    if not reading.settles("target"):
        found = results_by_data(reading.table, reading.roles.decimal or ".")
        # Two shifts of a day also part the members, but there each row's own outcome is explained.
        if found and "bag_id" in found[0] and reading.roles.layout == "list":
            found = [] if reading.fit > 2 * _CLEARLY and reading.dataset.X.lengths.mean() > 1 else found
        answers += found
    if answers:
        yield Question("Do two sides meet in each row?", [{"layout": reading.roles.layout}, *answers], sure)


def _follows_difference(matches: Dataset | None) -> bool:
    if matches is None or len(matches.y) < FEWEST or not matches.roles.target:
        return False
    entries = spread_over(len(matches.y))
    return _lead(design_of(matches.X, entries), matches.y[entries]) > 2 * _CLEARLY


def _lead(design: np.ndarray, values: np.ndarray) -> float:
    """How much better the sides' difference explains the values than their sum does."""
    return float(explained(design, values)[0] - max(explained(np.abs(design), values)[0], 0))


def results_by_data(table: Table, decimal: str) -> list[Keywords]:
    """Readings with a result whose words are unknown. It follows the first side's members less the second's.

    A team's outcome follows their sum instead. The data cannot tell which end of the result is a win.
    """
    columns = {name: Column(table, name, decimal) for name in table.names}
    sides = likeliest_sides(columns)
    if sides is None or sides.roles["layout"] == "signs" or len(table.sample) < FEWEST:
        return []
    if sides.roles["layout"] == "match-long":
        return _own_results(table, columns, sides.roles)
    chosen = {"family": "matches", **{role: list(sides.roles[role]) for role in ("columns", "opponents")}}
    each = (side_rows([columns[name] for name in chosen[role]]) for role in ("columns", "opponents"))
    design = design_of_matches(zip(*each, strict=True))
    found: list[tuple[float, list[Keywords]]] = []
    for name in [name for name in columns if name not in (*chosen["columns"], *chosen["opponents"])][:_MOST_COLUMNS]:
        column, labels = columns[name], columns[name].outcome_labels
        if not 1 < len(labels) <= _MOST_GRADES or column.is_remark:
            continue
        order = label_order(design, column.cells, labels)
        lead = _lead(design, label_places(column.cells, order))
        found.append((lead, [chosen | {"target": name, "labels": each} for each in (order, order[::-1])]))
    lead, answers = max(found, key=lambda each: each[0], default=(0, []))
    return answers if lead > _CLEARLY else []


def _own_results(table: Table, columns: dict[str, Column], sides: dict[str, Any]) -> list[Keywords]:
    """With one row a player: a column of two words that part each match, and of which some players get more."""
    keys = {"family": "matches", "layout": "match-long", "bag_id": sides["bag_id"], "columns": list(sides["columns"])}
    for column in list(columns.values())[:_MOST_COLUMNS]:
        if len(words := column.outcome_labels) != 2:
            continue
        answers = [keys | {"side": column.name, "sides": each, "target": ""} for each in (words, words[::-1])]
        matches = tried(table, answers[0])
        if matches and len(matches.y) >= FEWEST:
            design = design_of(matches.X, spread_over(len(matches.y)))
            turns = np.resize([1.0, -1.0], len(design))  # every other match is seen from the other side
            if explained(design * turns[:, None], turns)[0] > _CLEARLY:
                return answers
    return []
