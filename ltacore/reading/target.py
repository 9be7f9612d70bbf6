"""The target's cells as outcomes."""

import numpy as np
import pandas as pd

from ltacore.errors import InputError, listing, quote
from ltacore.reading.associations import label_places
from ltacore.reading.cells import Table
from ltacore.reading.columns import Column
from ltacore.reading.faults import Faults
from ltacore.reading.numbers import is_among, parse_ticks, to_array
from ltacore.reading.variables import one_per_bag, read_numbers
from ltacore.roles import Roles
from ltacore.words import GAPS, fold


def read_outcomes(faults: Faults, roles: Roles, owners: np.ndarray) -> np.ndarray:
    """One row for each bag and one column for each repeat of the target. Labels are evenly spaced from 0 to 1."""
    read = read_ranks if roles.labels else _numbers
    outcomes = np.column_stack([one_per_bag(faults, owners, name, read(faults, roles, name)) for name in roles.targets])
    without = np.append(np.isnan(outcomes).all(axis=1), True)[owners]
    if roles.repeats:
        faults.add(without, "no repeat of the target has a value")
    elif roles.missing_in(name := roles.targets[0]):
        faults.add(without, f"{quote(name)} is missing")
    else:
        faults.add_cells(without, name, "one of the labels" if roles.labels else "a number")
    return outcomes


def as_stated(table: Table, roles: Roles, y: np.ndarray) -> np.ndarray | pd.Categorical:
    """The outcomes as labels where the file has words, and otherwise as they are."""
    if not (labels := roles.labels or tick_labels(table, roles)):
        return y
    return pd.Categorical.from_codes((y * (len(labels) - 1)).round().astype(int), labels, ordered=True)


def tick_labels(table: Table, roles: Roles) -> tuple[str, ...]:
    """No and yes as the target spells them, or nothing if it holds other values."""
    name = roles.targets[0]
    if not Column.of(table, name, roles).is_binary:
        return ()
    words = table.columns[name].unique()
    spelled = dict(zip(parse_ticks(words)[::-1].tolist(), words.to_pylist()[::-1], strict=True))
    numbers = table.numbers(name, roles.decimal)
    is_ticked = 1 in spelled and np.isin(numbers[~np.isnan(numbers)], (0, 1)).all()
    return (spelled.get(0, "no"), spelled[1]) if is_ticked else ()


def read_ranks(faults: Faults, roles: Roles, name: str) -> np.ndarray:
    if len(set(map(fold, roles.labels))) < len(roles.labels):
        raise InputError(f"The order of the labels names one twice: {listing(roles.labels, 12)}.")
    cells = faults.table.columns[name].dictionary_encode()
    distinct = label_places(cells.dictionary.to_pylist(), roles.labels)
    unknown = np.isnan(distinct) & ~is_among(cells.dictionary, (*GAPS, *roles.missing_in(name)))
    faults.add_cells(unknown[to_array(cells.indices)], name, "one of the labels")
    return distinct[to_array(cells.indices)] / max(len(roles.labels) - 1, 1)


def _numbers(faults: Faults, roles: Roles, name: str) -> np.ndarray:
    column = Column.of(faults.table, name, roles)
    is_spare = bool(roles.repeats) and not column.counts
    if column.is_numeric or name in roles.times or is_spare or faults.table.broken:
        return read_numbers(faults, roles, name, gaps=True)
    if len(column.labels) == 1:
        raise InputError(f"The target {quote(name)} is always {quote(column.labels[0])}, so there is nothing to learn.")
    if column.labels and not column.holds_picks:
        raise InputError(
            f"The target {quote(name)} holds the labels {listing(column.labels, 12)}, not numbers. "
            "Give their order, from lowest to highest."
        )
    raise InputError(
        f"The target {quote(name)} {column.what_it_holds()}. "
        "It must hold numbers, times, yes and no, or a few ordered labels."
    )
