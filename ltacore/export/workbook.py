"""Tables as the sheets of an Excel workbook, in which a user's text stays text."""

import io
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from xlsxwriter import Workbook
    from xlsxwriter.worksheet import Worksheet

_HEADER = {"bold": True, "bottom": 1, "bg_color": "#E8EEF4", "align": "center"}
_MOST_SIZES = 60

_BAGS_GUIDE = """\
These sheets are summaries of a fitted model. They hold no formulas.
They do not reproduce its predictions, which can depend on the bag's size and average over what is uncertain.
To score new bags, use the model file with lta predict or in the dashboard."""


def model_workbook(model: Any, n_rows: int | None = None) -> bytes:
    return model._workbook(n_rows) if model.kind == "measures" else tables_workbook(_bag_tables(model), _BAGS_GUIDE)


def _bag_tables(model: Any) -> dict[str, pd.DataFrame]:
    tables = {}
    if model.kind == "bags":
        scores = pd.DataFrame({"score": model.scores_, "bags": model.counts_})
        if model.has_intervals_:
            scores = scores.join(model.score_intervals(0.9).add_prefix("90% "))
        tables["Scores (summary)"] = (
            scores.sort_values("score", ascending=False).rename_axis("constituent").reset_index()
        )
    if type(model).__name__ != "NormalizedLinear":
        smallest, largest = model.size_range_
        sizes = np.unique(np.linspace(smallest, largest, _MOST_SIZES).round().astype(int)).tolist()
        ranks = [{"size": n, "orness": model.orness(n), "rank, lowest score first": range(1, n + 1)} for n in sizes]
        weights = pd.concat(pd.DataFrame(each).assign(weight=model.weights(each["size"])) for each in ranks)
        tables["Weights by size (summary)"] = weights
    return tables


def tables_workbook(tables: Mapping[str, pd.DataFrame], guide: str) -> bytes:
    """The content of an xlsx file: the guide, a line in each row, then a sheet for each table, without its index."""

    def write(book: "Workbook") -> None:
        write_guide(book, guide)
        for title, table in tables.items():
            write_table(book, title, table)

    return workbook_bytes(write)


def workbook_bytes(write: Callable[["Workbook"], None]) -> bytes:
    from xlsxwriter import Workbook

    content = io.BytesIO()
    with Workbook(content, {"in_memory": True, "nan_inf_to_errors": True}) as book:
        write(book)
    return content.getvalue()


def write_table(book: "Workbook", title: str, table: pd.DataFrame) -> "Worksheet":
    sheet = book.add_worksheet(title)
    write_header(book, sheet, list(table.columns))
    for row, cells in enumerate(table.itertuples(index=False), start=1):
        for place, cell in enumerate(cells):
            # The general `write` would turn some names into formulas or links.
            (sheet.write_string if isinstance(cell, str) else sheet.write)(row, place, None if pd.isna(cell) else cell)
    return sheet


def write_header(book: "Workbook", sheet: "Worksheet", titles: list[str]) -> None:
    style = book.add_format(_HEADER)
    for place, title in enumerate(titles):
        sheet.write_string(0, place, title, style)
        sheet.set_column(place, place, min(max(1.2 * len(title), 14), 50))
    sheet.freeze_panes(1, 0)


def write_guide(book: "Workbook", text: str) -> None:
    write_table(book, "How to use", pd.DataFrame({"How to use this workbook": text.splitlines()})).set_column(0, 0, 110)
