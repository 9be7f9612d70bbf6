"""Tables written for a spreadsheet, where text must not turn into a formula."""

import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def csv_bytes(table: pd.DataFrame) -> bytes:
    """Comma CSV that Excel opens as UTF-8. Text that would run as a formula gets a leading apostrophe."""
    safe = table.rename(columns=_as_text).apply(lambda c: c if pd.api.types.is_numeric_dtype(c) else c.map(_as_text))
    return safe.to_csv(index=False).encode("utf-8-sig")


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
