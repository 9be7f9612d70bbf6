"""Tables in memory, as the reader gets them."""

import io

import xlsxwriter

from ltacore.reading.reader import read_dataset
from ltacore.reading.tables import read_table


def table_of(data, **options):
    """From a file's content, its text, or a DataFrame that is saved as CSV with these options."""
    if not isinstance(data, str | bytes):
        data = data.to_csv(**{"index": False} | options)
    return read_table(data.encode() if isinstance(data, str) else data, "file.csv")


def dataset(data, **overrides):
    table = table_of(data)
    return read_dataset(table, **overrides)


def workbook(hidden_rows=(), **sheets):
    """Each sheet is a list of rows, or a mapping from (row, column) to value. Text such as #REF! is an error cell."""
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"default_date_format": "[h]:mm:ss.0"}) as book:
        for name, cells in sheets.items():
            sheet = book.add_worksheet(name)
            if isinstance(cells, list):
                cells = {(r, c): value for r, row in enumerate(cells) for c, value in enumerate(row)}
            for (row, column), value in cells.items():
                if isinstance(value, str) and value.startswith("#"):
                    sheet.write_formula(row, column, "=1/0", None, value)
                else:
                    sheet.write(row, column, value)
            for row in hidden_rows:
                sheet.set_row(row, options={"hidden": True})
    return buffer.getvalue()
