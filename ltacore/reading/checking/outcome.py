"""Is the outcome the right column, is it nearly given by another, and which way is good?"""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from ltacore.errors import quote
from ltacore.reading.associations import are_bands, design_of, explained, rank_correlation, ranks
from ltacore.reading.checking.asking import Keywords, Question, Reading
from ltacore.reading.columns import Column
from ltacore.reading.guessing.long import share_constant
from ltacore.reading.guessing.offers import offers_criteria
from ltacore.reading.guessing.target import outcome_likeness
from ltacore.reading.members import bag_codes
from ltacore.reading.read_back import outcome_in_words
from ltacore.reading.times import parse_times
from ltacore.reading.vocabulary import LOW_IS_GOOD, PLACE_WORDS, TIME_UNITS, TOTAL_WORDS
from ltacore.words import MOST_LABELS, fold, known_order

_FEWEST = 20  # rows from which the numbers count as evidence
_MOST_RIVALS = 40
_CLEARLY = 0.2  # in R²
_AHEAD = {True: 0.02, False: _CLEARLY}  # among measures, which explain each other, and beside members
_ALIKE = 0.9  # a rank correlation from which two columns are one outcome in two forms
_NEAR_COPY = 0.995  # one that no measure taken on its own is likely to reach


def other_outcome(reading: Reading) -> Iterator[Question]:
    """Another column is named more like an outcome, stands where one would, or is explained better by the rest."""
    roles = reading.roles
    if roles.family == "matches" or reading.settles("target", "repeats", "labels"):
        return
    target = reading.column(roles.targets[0])
    own = outcome_likeness(target)
    if own == 2:
        return
    values = _candidates(reading, target)
    by_data = _better_explained(reading, values) if len(reading.y) >= _FEWEST and values else {}
    usable = [name for name in reading.table.names if name in values or name == target.name]

    def suspicion(name: str) -> tuple[float, ...]:
        column = reading.column(name)
        likeness = outcome_likeness(column)
        is_verdict = name in (usable[0], usable[-1]) and (column.is_binary or column.is_text or column.is_time)
        is_verdict &= name == reading.table.names[-1] or roles.by_column
        evidence = by_data.get(name, 0.0)
        by_name = likeness > own or (not roles.by_column and likeness == own == 1 and evidence > 0)
        return by_name, likeness >= own and is_verdict, evidence * (not own or evidence > 2 * _CLEARLY)

    rivals = sorted((name for name in values if any(suspicion(name))), key=suspicion, reverse=True)
    if rivals:
        answers = [answer for name in rivals[:3] for answer in as_target(reading.column(name))]
        # Where its name and the data both speak for one rival alone, there is nothing to ask.
        backed = [name for name in rivals if suspicion(name)[0] and by_data.get(name, 0) > _AHEAD[roles.by_column]]
        is_sure = not own and backed == rivals[:1] and len(as_target(reading.column(backed[0]))) == 1
        yield Question(
            "Which column is the outcome?", [{"target": target.name}, *answers], answers[0] if is_sure else None
        )


def as_target(column: Column) -> list[Keywords]:
    """The keywords that make it the target. Labels of no known scale may run either way."""
    if not column.is_text or known_order(column.labels):
        return [{"target": column.name}]
    order = likely_order(column)
    return [{"target": column.name, "labels": labels} for labels in (order, order[::-1])]


def likely_order(column: Column) -> list[str]:
    """Its labels along the direction in which the table's numbers tell them apart best."""
    others = (Column(column.table, name, column.decimal) for name in column.table.names[:_MOST_RIVALS])
    numbers = [other.values for other in others if other.is_numeric and not other.is_id]
    if not numbers:
        return column.labels
    ranked = pd.DataFrame(ranks(np.column_stack(numbers)))
    means = ranked.groupby(np.array(list(map(fold, column.cells)))).mean().reindex(map(fold, column.labels)).fillna(0)
    places = np.linalg.svd(means - means.mean(), full_matrices=False)[0][:, 0]
    places *= np.sign(places @ means.sum(axis=1)) or 1
    return [column.labels[at] for at in np.argsort(places, kind="stable")]


def _candidates(reading: Reading, target: Column) -> dict[str, np.ndarray]:
    """The columns that could be an outcome, with their values in the sample."""
    roles, table = reading.roles, reading.table
    is_open = roles.by_column and not reading.settles("columns")
    measures = [reading.column(name) for name in roles.columns[:_MOST_RIVALS] if is_open]
    codes = bag_codes(table.head, roles.bag_id) if roles.bag_id else None
    found = {}
    for column in (*measures, *reading.unused[-_MOST_RIVALS:]):
        if column.is_id or column.is_date or column.is_remark or column.is_margin_of(target):
            continue
        if column.is_repeat_of(target) or (codes is not None and share_constant(table.head, codes, column.name) < 0.9):
            continue
        values = _values(reading, column)
        if np.isfinite(values).mean() > 0.5 and np.nanmin(values) < np.nanmax(values):
            found[column.name] = values
    if roles.by_column:
        return found
    sizes = reading.dataset.X.take(reading.entries)
    known = (reading.y, sizes.totals, sizes.lengths.astype(float))
    return {name: each for name, each in found.items() if all(abs(rank_correlation(each, k)) < _ALIKE for k in known)}


def _values(reading: Reading, column: Column) -> np.ndarray:
    """Numbers, seconds, or the ranks of a few labels."""
    if column.is_numeric:
        return reading.table.numbers(column.name, column.decimal, reading.rows)
    cells = reading.table.columns[column.name].take(reading.rows)
    if column.is_time:
        return parse_times(cells)
    is_last = column.name == reading.table.names[-1] or outcome_likeness(column) > 0
    is_labelled = len(column.labels) == 2 or (is_last and column.recurs and len(column.labels) > 2)
    order = known_order(column.labels) or (likely_order(column) if is_labelled else ())
    places = {fold(label): place for place, label in enumerate(order)}
    return np.array([places.get(fold(cell), np.nan) for cell in cells.to_pylist()], float)


def _better_explained(reading: Reading, values: dict[str, np.ndarray]) -> dict[str, float]:
    """The rivals that the data speak for, each with the R² by which it leads."""
    columns = np.column_stack([reading.y, *values.values()])
    if not reading.roles.by_column:
        own, *others = explained(design_of(reading.dataset.X, reading.entries), columns)
        return {name: max(fit - own, 1e-3) for name, fit in zip(values, others, strict=True) if fit > _CLEARLY / 2}
    ranked = ranks(columns)
    precision = np.linalg.inv(ranked.T @ ranked / len(ranked) + 1e-3 * np.eye(ranked.shape[1]))
    fits = 1 - 1 / np.diag(precision)
    # An outcome ties its causes together: without it, the others say little of each other.
    without = 1 - 1 / (precision[0, 0] - precision[0, 1:] ** 2 / np.diag(precision)[1:])
    leads = fits[1:] - fits[0]
    is_ahead = (leads > 0.02) & (without < fits[0] / 2) & (fits[1:] > _CLEARLY) | (leads > 2 * _CLEARLY)
    return {name: lead for name, lead, ahead in zip(values, leads, is_ahead, strict=True) if ahead}


def leak(reading: Reading) -> Iterator[Question]:
    """A measure that nearly gives the outcome was most likely computed from it, or the outcome from it."""
    roles, X = reading.roles, reading.dataset.X
    if not roles.by_column or reading.settles("columns") or X.shape[1] < 2 or len(reading.y) < _FEWEST:
        return
    sample = X.iloc[reading.entries]
    leaks = [name for name, values in sample.items() if _gives_outcome(reading.column(name), values, reading.y)]
    if leaks and len(leaks) < X.shape[1]:
        kept: Keywords = {"layout": roles.layout, "target": roles.target}
        others = [name for name in roles.columns if name not in leaks]
        yield Question(
            f"{quote(leaks[0])} alone nearly gives {quote(roles.target)}. Is it known before the outcome?",
            {
                f"{quote(leaks[0])} is measured on its own: keep it": kept | {"columns": list(roles.columns)},
                f"{quote(leaks[0])} is the outcome in another form: leave it out": kept | {"columns": others},
            },
        )


def _gives_outcome(column: Column, values: pd.Series, y: np.ndarray) -> bool:
    if values.dtype == "category":
        by_level = pd.Series(y).groupby(values.cat.codes.replace(-1, np.nan).to_numpy())
        return 1 < by_level.ngroups <= MOST_LABELS and are_bands(by_level)
    closeness = abs(rank_correlation(values.to_numpy(), y))
    is_named = outcome_likeness(column) == 2 or column.says(TOTAL_WORDS | PLACE_WORDS)
    if closeness > (0.7 if is_named else _NEAR_COPY):
        return True
    few, many = (y, values.to_numpy()) if len(np.unique(y)) < values.nunique() else (values.to_numpy(), y)
    bands = pd.Series(many).groupby(few)
    return closeness > 0.5 and bands.ngroups <= MOST_LABELS and are_bands(bands)


def direction(reading: Reading) -> Iterator[Question]:
    """Higher counts as better unless the user says otherwise, but the name or the values may hint at lower."""
    roles, dataset = reading.roles, reading.dataset
    if roles.family == "matches" or reading.settles("lower_is_better", "labels"):
        return
    target = reading.column(roles.targets[0])
    is_hinted = target.name in roles.times or target.says(LOW_IS_GOOD | PLACE_WORDS) or _is_timed(target)
    if not (roles.lower_is_better or is_hinted or _falls_with_every_mark(reading)):
        return
    ends = (reading.entries[find(reading.y)] for find in (np.argmin, np.argmax))
    low, high = (f"{outcome_in_words(dataset, at)} on {reading.table.place(dataset.rows[at])}" for at in ends)
    answers = [
        (f"Higher is better: {high} beats {low}", {"lower_is_better": False}),
        (f"Lower is better: {low} beats {high}", {"lower_is_better": True}),
    ]
    yield Question(f"Which way is {quote(target.name)} good?", dict(answers[:: -1 if roles.lower_is_better else 1]))


def _is_timed(target: Column) -> bool:
    """Whether its unit is one of time, and no rate such as m/s."""
    return not TIME_UNITS.isdisjoint(target.tokens[-1:]) and not (
        "/" in target.name or target.says({"per"}) or re.search("['’]s", target.name)
    )


def _falls_with_every_mark(reading: Reading) -> bool:
    roles = reading.roles
    if len(reading.y) < _FEWEST or not (roles.family == "criteria" or offers_criteria(reading.table, roles)):
        return False
    if not roles.by_column:
        return False
    marks = reading.dataset.X.iloc[reading.entries].select_dtypes(float).to_numpy()
    slopes = ranks(marks).T @ ranks(reading.y) / len(marks)
    return bool(slopes.max() < 0.1 and slopes.mean() < -0.2)
