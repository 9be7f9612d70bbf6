"""Is the outcome nearly given by a measure, and which way is good?"""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from ltacore.errors import quote
from ltacore.reading.associations import are_bands, rank_correlation, ranks
from ltacore.reading.checking.asking import FEWEST, Keywords, Question, Reading
from ltacore.reading.columns import Column
from ltacore.reading.guessing.offers import offers_criteria
from ltacore.reading.guessing.target import outcome_likeness
from ltacore.reading.read_back import outcome_in_words
from ltacore.reading.vocabulary import LOW_IS_GOOD, LOW_IS_GOOD_PARTS, PLACE_WORDS, TIME_UNITS, TOTAL_WORDS
from ltacore.words import MOST_LABELS, NO, YES

_NEAR_COPY = 0.995  # a rank correlation that no measure taken on its own is likely to reach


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
