"""Reading a table: the layouts propose a reading, checks try it against the data, and what stays open is asked."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ltacore.errors import InputError
from ltacore.reading.checking.asking import Reading, as_doubts
from ltacore.reading.checking.layout import other_family, other_members
from ltacore.reading.checking.names import alike_names
from ltacore.reading.checking.outcome import direction, leak, no_outcome, other_outcome
from ltacore.reading.checking.refusals import ways_out
from ltacore.reading.checking.results import listed_twice, other_result, pairing, placeholder, which_way
from ltacore.reading.checking.sides import two_sides
from ltacore.reading.columns import Column
from ltacore.reading.dataset import Dataset, build_dataset
from ltacore.reading.guessing.contests import contests_in, find_contests
from ltacore.reading.guessing.offers import offers_criteria
from ltacore.reading.guessing.roles import guess_roles
from ltacore.reading.tables import Table, frame_table, open_table

FILE_OPTIONS = ("sheet", "encoding", "separator", "header_line")
# An answer to an earlier one may make the later ones needless.
_CHECKS = (
    *(two_sides, no_outcome, other_family, other_members, pairing),
    *(other_outcome, other_result, leak, direction, which_way),
    *(listed_twice, placeholder, alike_names),
)


def read_data(path: str | Path | pd.DataFrame, target: str | None = None, **overrides: Any) -> Dataset:
    """Read a CSV, Excel or Parquet file, or a DataFrame, as `lta fit` does. Whatever is not given is guessed.

    `overrides` are `sheet`, `encoding`, `separator`, `header_line`, `family`, and the fields of `Roles`. Unlike the
    command, it puts gaps and categories into `X` only with `gaps=True` and `categories=True`.

    >>> data = read_data("teams.csv", target="result")
    >>> model = LatentOWA().fit(data.X, data.y)
    """
    options = {option: overrides.pop(option, None) for option in FILE_OPTIONS}
    table = frame_table(path) if isinstance(path, pd.DataFrame) else open_table(path, **options)
    return read_dataset(table, target=target, **overrides)


def read_dataset(table: Table, **keywords: Any) -> Dataset:
    """The likeliest reading around what is given, with its doubts. A refusal carries its doubts too."""
    given = {name: value for name, value in keywords.items() if value is not None}
    roles = guess_roles(table, **given)
    if roles.layout == "predictions":  # the checks weigh rows as cases, which these are not
        return build_dataset(table, roles)
    try:
        dataset = build_dataset(table, roles)
    except InputError as error:
        error.doubts = error.doubts or as_doubts(ways_out(table, roles, given, error), table, given)[:1]
        raise
    if not roles.are_contests and (contests := find_contests(table, roles)):
        dataset.notes.insert(0, f"{contests_in(contests)} Read as it is now, who met whom does not count.")
    if roles.judged:
        return dataset
    reading = Reading(dataset, given)
    questions, checks = [], (alike_names,) if roles.are_contests else _CHECKS
    for question in (question for check in checks for question in check(reading)):
        if question.sure and reading.tried(question.sure):
            return read_dataset(table, **given | question.sure)
        questions.append(question)
    return replace(dataset, doubts=as_doubts(questions, table, given, dataset))


def suited_family(table: Table) -> str:
    """What the table seems to hold: "bags", "matches", "measures" or "criteria"."""
    roles = guess_roles(table, gaps=True, categories=True)
    if roles.family != "measures" or not offers_criteria(table, roles):
        return roles.family
    # People mark in whole numbers, halves or tenths. Finer numbers on one scale were more likely computed.
    marks = np.concatenate([Column.of(table, name, roles).numbers for name in roles.columns])
    return "criteria" if (~np.isclose(marks * 20, np.round(marks * 20))).sum() <= 0.05 * len(marks) else "measures"
