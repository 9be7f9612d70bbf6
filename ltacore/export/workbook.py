"""Tables as the sheets of an Excel workbook, in which a user's text stays text."""

import io
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    from xlsxwriter import Workbook
    from xlsxwriter.worksheet import Worksheet

_HEADER = {"bold": True, "bottom": 1, "bg_color": "#E8EEF4", "align": "center"}


def tables_workbook(tables: Mapping[str, pd.DataFrame], guide: str) -> bytes:
    """The content of an xlsx file: the guide, a line in each row, then a sheet for each table, without its index."""

    def write(book: "Workbook") -> None:
        write_guide(book, guide)
        write_tables(tables, book)

    return workbook_bytes(write)


def write_tables(tables: Mapping[str, pd.DataFrame], book: "Workbook") -> None:
    for title, table in tables.items():
        write_table(book, title, table)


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
