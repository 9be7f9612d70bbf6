"""A table of predictions as bags: ensembles of its models, scored on half of its rows."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ltacore import limits
from ltacore.bags.ensembles import Predictions
from ltacore.errors import InputError, listing, quote
from ltacore.reading.columns import Column
from ltacore.reading.faults import Faults
from ltacore.reading.numbers import is_among, is_empty, to_array, without_zero_fraction
from ltacore.reading.variables import read_numbers
from ltacore.roles import Roles
from ltacore.words import GAPS, fold

FEWEST_MODELS, FEWEST_PREDICTED = 3, 10
_MOST_CHOOSING = 5_000  # rows, since each of them is scored for every ensemble


class Halves(NamedTuple):
    """The rows on which ensembles are scored and chosen, and those that judge the choice."""

    choosing: Predictions
    judging: Predictions
    groups: np.ndarray  # of the judging rows, numbered from 0


def read_predictions(faults: Faults, roles: Roles) -> np.ndarray:
    """One row for each of the table's: the truth, and then each model's prediction. A row with a gap is marked."""
    if len(roles.columns) < FEWEST_MODELS:
        found = f"only {listing(roles.columns)} can be read as predictions of {quote(roles.target)}"
        raise InputError(f"Ensembles need at least {FEWEST_MODELS} models, and {found}.")
    limits.refuse_above(len(roles.columns), limits.MODELS, "models")
    if roles.context or roles.repeats or roles.given_scores:
        raise InputError("A table of predictions takes no context, repeats or given scores.")
    names = [*roles.targets, *roles.columns]
    if roles.combine == "mean" or Column.of(faults.table, names[0], roles).is_numeric:
        values = np.column_stack([read_numbers(faults, roles, name, gaps=False) for name in names])
    else:
        values = _label_codes(faults, roles, names)
    return values if roles.combine == "mean" else _within_rows(values)


def halved(values: np.ndarray, roles: Roles, weights: np.ndarray | None, groups: np.ndarray | None) -> Halves:
    """At random, since a file may be sorted by its truth. The rows of a group stay together."""
    units = np.arange(len(values)) if groups is None else pd.factorize(groups)[0]
    if (count := units.max(initial=-1) + 1) < FEWEST_PREDICTED:
        what = "rows" if groups is None else "groups"
        raise InputError(f"Too few {what} to choose and judge an ensemble: {count}, and {FEWEST_PREDICTED} are needed.")
    rng = np.random.default_rng(0)
    places = rng.permutation(count)[units]
    chooses = places < max(min(count // 2, count * _MOST_CHOOSING // len(values)), 1)
    whole = Predictions(
        pd.DataFrame(values[:, 1:], columns=roles.columns), values[:, 0], roles.combine != "mean", weights
    )
    choosing = rng.permutation(np.flatnonzero(chooses))[: 2 * _MOST_CHOOSING]
    return Halves(whole.take(choosing), whole.take(np.flatnonzero(~chooses)), pd.factorize(units[~chooses])[0])


def _label_codes(faults: Faults, roles: Roles, names: list[str]) -> np.ndarray:
    """In the labels' alphabetical order. Spellings that differ in case or spacing are one."""
    columns = [faults.table.columns[name].dictionary_encode() for name in names]
    spelled = [list(map(fold, without_zero_fraction(cells.dictionary).to_pylist())) for cells in columns]
    labels = pd.Index(sorted(set().union(*spelled)))
    # A word such as "none" is a label if the truth has it.
    gaps = [word for word in GAPS if word not in spelled[0]]
    for name in names:
        cells = faults.table.columns[name]
        faults.add_cells(is_empty(cells) | is_among(cells, (*gaps, *roles.missing_in(name))), name, "a label")
    codes = (labels.get_indexer(own)[to_array(cells.indices)] for own, cells in zip(spelled, columns, strict=True))
    return np.column_stack(list(codes))


def _within_rows(labels: np.ndarray) -> np.ndarray:
    """Each row's labels numbered from 0 in their order, so that a vote takes no longer among a thousand classes."""
    order = labels.argsort(axis=1)
    steps = np.diff(np.take_along_axis(labels, order, axis=1), axis=1) != 0
    codes = np.zeros(labels.shape, np.int16)
    np.put_along_axis(codes, order[:, 1:], steps.cumsum(axis=1, dtype=np.int16), axis=1)
    return codes
