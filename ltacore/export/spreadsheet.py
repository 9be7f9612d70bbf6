"""Tables written for a spreadsheet, where text must not turn into a formula."""

import pandas as pd

# What starts a formula, unless the whole cell is a signed number such as -5, +1,5 or -20%.
_FORMULA = r"[=+\-@\t\r]"
_SIGNED_NUMBER = r"[+-][$€£¥]?[0-9.,' ]*[0-9](?:[eE][+-]?[0-9]+)? ?[%€]?"


def csv_bytes(table: pd.DataFrame, separator: str = ",") -> bytes:
    """CSV that Excel opens as UTF-8. Text that would run as a formula gets a leading apostrophe."""
    safe = pd.DataFrame({position: _as_text(column) for position, (_, column) in enumerate(table.items())})
    header = _as_text(pd.Series(table.columns, dtype=object)).tolist()
    return safe.to_csv(index=False, sep=separator, header=header, lineterminator="\n").encode("utf-8-sig")


def _as_text(column: pd.Series) -> pd.Series:
    column = column.reset_index(drop=True)
    if pd.api.types.is_numeric_dtype(column):
        return column
    text = column.astype("string")
    runs = (text.str.match(_FORMULA) & ~text.str.fullmatch(_SIGNED_NUMBER)).fillna(False)
    return text.mask(runs, "'" + text) if runs.any() else text
