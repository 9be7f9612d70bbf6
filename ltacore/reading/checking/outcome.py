"""Is there an outcome, could another column be it, does a measure nearly give it, and which way is good?"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from ltacore.errors import quote
from ltacore.reading.associations import (
    are_bands,
    design_of,
    explained,
    label_order,
    label_places,
    rank_correlation,
    ranks,
)
from ltacore.reading.checking.asking import FEWEST, Keywords, Question, Reading
from ltacore.reading.columns import Column
from ltacore.reading.guessing.long import share_constant
from ltacore.reading.guessing.offers import offers_criteria
from ltacore.reading.guessing.target import outcome_likeness, ranks_some_rows
from ltacore.reading.members import bag_codes
from ltacore.reading.read_back import outcome_in_words
from ltacore.reading.times import parse_times
from ltacore.reading.vocabulary import (
    LIKELY_OUTCOME_WORDS,
    LOW_IS_GOOD,
    LOW_IS_GOOD_PARTS,
    PLACE_WORDS,
    TIME_UNITS,
    TOTAL_WORDS,
)
from ltacore.words import MOST_LABELS, NO, YES, known_order

_MOST_RIVALS = 40
_NOTHING, _SOME, _CLEARLY = 0.03, 0.1, 0.2  # in R²
_ALIKE = 0.9  # a rank correlation from which two columns are one outcome in two forms
_NEAR_COPY = 0.995  # a rank correlation that no measure taken on its own is likely to reach


class _Candidate(NamedTuple):
    column: Column
    likeness: int  # of its name to an outcome's
    fit: float  # how well the members, or the other columns, explain it
    is_backed: bool  # whether the data speak for it, and against the present target


def no_outcome(reading: Reading) -> Iterator[Question]:
    """Named rows may be there to be ranked: a column ranks a few, or the others say nothing of the supposed outcome."""
    roles = reading.roles
    if not roles.by_column or reading.settles("target", "repeats", "labels") or roles.context or roles.group:
        return
    target = reading.column(roles.targets[0])
    if outcome_likeness(target) == 2 or roles.sample_weight:
        return
    others = [*map(reading.column, roles.columns), *reading.unused]
    ranking = next((each.name for each in others if ranks_some_rows(each, 0.8)), None)
    is_named = any(each.is_text and not each.recurs and not each.is_remark for each in reading.unused)
    is_plain = not is_named or target.says(LIKELY_OUTCOME_WORDS - {"price"})
    if not ranking and (is_plain or (len(reading.y) > 5 and reading.fit > _CLEARLY)):
        return
    none: Keywords = {"target": ""}
    source = f"the ranks in {quote(ranking)}, and my own judgement" if ranking else "my own judgement"
    answers = {f"Yes: learn to predict {quote(target.name)}": {"target": target.name}}
    answers[f"No: there is no outcome. Rank the rows by {source}"] = none
    yield Question(f"Is {quote(target.name)} the outcome?", answers)


def other_outcome(reading: Reading) -> Iterator[Question]:
    """Another column is named more like an outcome, stands where one would, or is explained better by the rest."""
    roles = reading.roles
    if roles.family == "matches" or reading.settles("target", "repeats", "labels"):
        return
    target = reading.column(roles.targets[0])
    is_plain = outcome_likeness(target) == 2 and len(target.tokens) == 1  # unlike "target weight"
    if is_plain or not (values := _possible_outcomes(reading, target)):
        return
    outcomes = np.column_stack([reading.y, *values.values()])
    fits, backed = _among_measures(outcomes, target) if roles.by_column else _beside_members(outcomes, reading)
    columns = [target, *map(reading.column, values)]
    own, *others = map(_Candidate, columns, map(outcome_likeness, columns), fits.tolist(), backed.tolist())
    order = [name for name in reading.table.names if name in values or name == target.name]
    rivals = [each for each in others if _is_rival(each, own, order, reading)]
    rivals.sort(key=lambda each: (each.is_backed, each.likeness, each.fit), reverse=True)
    if not rivals:
        return
    answers = [answer for each in rivals[:3] for answer in as_target(each.column)]
    # Where its name and the data both speak for one rival alone, there is nothing to ask.
    is_sure = [each for each in rivals if each.is_backed and each.likeness] == rivals[:1]
    is_sure &= len(as_target(rivals[0].column)) == 1 and not (own.likeness and roles.by_column)
    yield Question("Which column is the outcome?", [{"target": target.name}, *answers], answers[0] if is_sure else None)


def _is_rival(each: _Candidate, own: _Candidate, order: list[str], reading: Reading) -> bool:
    column, by_column = each.column, reading.roles.by_column
    if own.likeness == 2:
        return each.is_backed and own.fit < _SOME
    is_far_behind = each.fit < own.fit - _CLEARLY
    if each.is_backed or (each.likeness > own.likeness and not is_far_behind):
        return True
    if not by_column and each.fit > _SOME and each.likeness >= own.likeness:  # the members explain both
        return True
    is_verdict = column.is_binary or column.is_text or column.is_time
    if column.name == reading.table.names[-1] or (by_column and column.name == order[-1]):
        is_noise = each.fit < _NOTHING + 2 * len(order) / len(reading.y) and len(reading.y) >= 3 * FEWEST
        return (
            is_verdict and not (is_noise and own.fit > _SOME and not each.likeness) and (by_column or not is_far_behind)
        )
    is_known = column.is_binary or column.is_scale
    return by_column and column.name == order[0] and is_known and each.likeness >= own.likeness and each.fit > _SOME


def _beside_members(outcomes: np.ndarray, reading: Reading) -> tuple[np.ndarray, np.ndarray]:
    """The `fit` of the target and of each rival, and whether it `is_backed`."""
    fits = np.zeros(outcomes.shape[1])
    if len(outcomes) >= FEWEST:
        fits = explained(design_of(reading.dataset.X, reading.entries), outcomes)
    return fits, (fits > _SOME) & (fits[0] < np.clip(fits / 5, _NOTHING, _SOME))


def _among_measures(outcomes: np.ndarray, target: Column) -> tuple[np.ndarray, np.ndarray]:
    count, width = outcomes.shape
    if count < max(FEWEST, 3 * (width - 1)):
        return np.zeros(width), np.zeros(width, bool)
    ranked = ranks(outcomes)
    precision = np.linalg.inv(ranked.T @ ranked / len(ranked) + 1e-3 * np.eye(ranked.shape[1]))
    fits = 1 - 1 / np.diag(precision)
    # An outcome ties its causes together: without it, the others say little of each other.
    with np.errstate(all="ignore"):
        without = 1 - 1 / (precision[0, 0] - precision[0] ** 2 / np.diag(precision))
    is_tying = (fits > fits[0] + 0.02) & (without < fits[0] / 2) & (fits > _CLEARLY)
    is_backed = is_tying | ((fits > _CLEARLY) & (fits[0] < _NOTHING + len(fits) / len(ranked)))
    # The other end of the table is as usual a place for it, and marks that share a halo explain each other too.
    is_backed[1] |= fits.argmax() == 1 and fits[1] > fits[0] + _SOME
    if outcome_likeness(target):
        is_backed &= fits > fits[0] + _CLEARLY
    return fits, is_backed


def _possible_outcomes(reading: Reading, target: Column) -> dict[str, np.ndarray]:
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
    bags = reading.dataset.X.take(reading.entries)
    known = (reading.y, bags.totals, bags.lengths.astype(float))
    return {name: each for name, each in found.items() if all(abs(rank_correlation(each, k)) < _ALIKE for k in known)}


def _values(reading: Reading, column: Column) -> np.ndarray:
    """Numbers, seconds, or the ranks of a few labels."""
    if column.is_numeric:
        return reading.table.numbers(column.name, column.decimal, reading.rows)
    cells = reading.table.columns[column.name].take(reading.rows)
    if column.is_time:
        return parse_times(cells)
    labels = column.outcome_labels
    is_apt = column.name == reading.table.names[-1] or outcome_likeness(column) > 0
    is_labelled = len(labels) == 2 or (is_apt and column.recurs and len(labels) > 2)
    order = known_order(labels) or (likely_order(column) if is_labelled else ())
    return label_places(cells.to_pylist(), order)


def as_target(column: Column) -> list[Keywords]:
    """The keywords that make it the target. Labels of no known scale may run either way."""
    if not column.is_text or known_order(column.outcome_labels):
        return [{"target": column.name}]
    order = likely_order(column)
    return [{"target": column.name, "labels": labels} for labels in (order, order[::-1])]


def likely_order(column: Column) -> list[str]:
    """Its labels along the direction in which the table's numbers tell them apart best."""
    others = (Column(column.table, name, column.decimal) for name in column.table.names[:_MOST_RIVALS])
    numbers = [other.values for other in others if other.is_numeric and not other.is_id]
    design = ranks(np.column_stack(numbers)) if numbers else np.zeros((len(column.cells), 1))
    return label_order(design, column.cells, column.outcome_labels)


def leak(reading: Reading) -> Iterator[Question]:
    """A measure that nearly gives the outcome was most likely computed from it, or the outcome from it."""
    roles, X = reading.roles, reading.dataset.X
    if not roles.by_column or reading.settles("columns") or X.shape[1] < 2 or len(reading.y) < FEWEST:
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
    is_ticked = {label.lower() for label in roles.labels} <= {*YES, *NO}  # other labels say what is good themselves
    if roles.family == "matches" or reading.settles("lower_is_better", "labels") or not is_ticked:
        return
    target = reading.column(roles.targets[0])
    is_hinted = target.name in roles.times or target.says(LOW_IS_GOOD | PLACE_WORDS) or _is_timed(target)
    is_hinted |= bool(LOW_IS_GOOD_PARTS.search(" ".join(target.words)))
    is_hinted &= not {"pass", "success", "free", "on", "in"} & {*target.tokens[:1]}  # as in "pass/fail" or "on time"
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
    are_marks = roles.family == "criteria" or (roles.by_column and offers_criteria(reading.table, roles))
    if len(reading.y) < FEWEST or not are_marks:
        return False
    marks = reading.dataset.X.iloc[reading.entries].select_dtypes(float).to_numpy()
    slopes = ranks(marks).T @ ranks(reading.y) / len(marks)
    return bool(slopes.max() < 0.1 and slopes.mean() < -0.2)
