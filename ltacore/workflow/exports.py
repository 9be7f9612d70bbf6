"""Where the SQL query or the workbook cannot give the model's prediction."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from ltacore.errors import listing, quote
from ltacore.export.formulas import Formulas, Input
from ltacore.export.score_sheet import SheetWriter, default_rows
from ltacore.export.sql import results_of
from ltacore.formatting import number
from ltacore.model import Model
from ltacore.reading.tables import Table
from ltacore.workflow.scoring import predict_table

_MOST_CELLS = 50_000  # that are tried
# A level that a spreadsheet takes for a date, a time or an amount, such as 1-2, 3/4, 9:30, 10% or $5.
_CONVERTED = re.compile(r"\d+([-/:]\d+)+|[\d.,]+ ?[%€]|[$€£¥] ?[\d.,]+")


class Caveats(NamedTuple):
    sql: list[str]
    workbook: list[str]


def export_caveats(model: Model, table: Table | None = None) -> Caveats:
    """Sentences for each format. With the `table` that was fitted, the formulas are tried on its cells."""
    formulas = model.formulas()
    inputs, caveats = SheetWriter(formulas).inputs, Caveats([], [])
    names = [each.name for each in inputs]
    spelled = Counter(name.lower() for name in set(names))
    if alike := [name for name in names if spelled[name.lower()] > 1]:
        caveats.sql.append(f"Most databases cannot tell the columns {listing(alike)} apart. Rename them and fit again.")
    if times := [name for name in names if model.roles and name in model.roles.times]:
        hours = f"may take 7:44 in {listing(times)} for hours and minutes, where the model reads minutes and seconds."
        caveats.sql.append(f"A database {hours} Load times as text.")
        caveats.workbook.append(f"A spreadsheet {hours} Keep such times as text.")
    if converted := [level for each in inputs for level in each.levels if _CONVERTED.fullmatch(level)]:
        caveats.workbook.append(
            f"A spreadsheet may turn {listing(converted, 3)} into dates or numbers, which then count as new levels. "
            "Keep them as text."
        )
    if table and (absent := [name for name in names if name not in table.columns]):
        for sentences in caveats:
            sentences.append(f"The formulas were not tried on {quote(table.name)}, which lacks {listing(absent)}.")
    elif table:
        predicted = predict_table(model, table, details=False)[0]["prediction"].to_numpy(float)
        misread = _misread(formulas, inputs, table, predicted)
        caveats.sql.extend(misread or _misread(formulas, inputs, table, predicted, as_sqlite=True))
        if table.header_line > 1:
            caveats.sql.append(f"The columns' names are on {table.unit} {table.header_line}. Load the file from there.")
        caveats.workbook.extend([*misread, *_unscored(table, names, predicted, len(names) - len(model.state.context))])
    return caveats


def _misread(
    formulas: Formulas, inputs: list[Input], table: Table, predicted: np.ndarray, as_sqlite: bool = False
) -> list[str]:
    """Both formats read cells by the same formulas, so running the query tries them both."""
    rows = _one_of_each_kind(inputs, table)
    columns = []
    for each in inputs:
        texts = table.columns[each.name].take(rows).to_pylist()
        stored = table.stored[each.name][rows] if each.name in table.stored else np.full(len(rows), np.nan)
        columns.append([value if np.isfinite(value) else text for value, text in zip(stored, texts, strict=True)])
    found = np.array([row[0] for row in results_of(formulas, list(zip(*columns, strict=True)), as_sqlite)], float)
    tolerance = 1e-6 * np.ptp(predicted[~np.isnan(predicted)])
    differing = np.flatnonzero(~np.isclose(found, predicted[rows], 1e-9, tolerance, equal_nan=True))
    if not len(differing):
        return []
    row, reader = rows[differing[0]], "In SQLite the query" if as_sqlite else "This export"
    theirs, ours = ("none" if np.isnan(each) else number(each) for each in (found[differing[0]], predicted[row]))
    cells = listing((table.columns[each.name][row].as_py() for each in inputs), 12)
    return [
        f"{reader} cannot read every row as the model does. On {table.place(row)}, which holds {cells}, "
        f"its prediction is {theirs} and the model's is {ours}."
    ]


def _one_of_each_kind(inputs: list[Input], table: Table) -> np.ndarray:
    """Rows that show each column's every word, and every way in which it writes a number."""
    filled, firsts = np.flatnonzero(~table.empty), []
    for each in inputs:
        cells = table.columns[each.name].take(filled).dictionary_encode()
        kinds = cells.dictionary if each.levels else pc.replace_substring_regex(cells.dictionary, "[0-9]", "0")
        codes = kinds.dictionary_encode().indices.take(cells.indices)
        firsts.append(pd.Series(codes).drop_duplicates().index.to_numpy())
    # The first rows stand for the plain ones, and the last may be a total.
    rows = pd.unique(np.concatenate([[len(filled) - 1], *firsts, np.arange(min(len(filled), 100))]))
    return filled[np.sort(rows[: _MOST_CELLS // len(inputs)])]


def _unscored(table: Table, names: list[str], predicted: np.ndarray, n_measures: int) -> Iterator[str]:
    if len(table) > (reach := default_rows(n_measures)):
        yield f"The formulas fill {reach:,} rows, and the table has {len(table):,}. Copy their last row down."
    blank = np.logical_and.reduce([pc.equal(table.columns[name], "").to_numpy(zero_copy_only=False) for name in names])
    for row in np.flatnonzero(blank & ~np.isnan(predicted))[:1]:
        yield f"A row whose yellow cells are all empty gets no prediction, as on {table.place(row)}. Type NA in one."
