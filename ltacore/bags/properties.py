"""The table of the members' properties."""

import pandas as pd

from ltacore import limits
from ltacore.bags.container import name_texts
from ltacore.core.covariates import checked_table
from ltacore.errors import InputError, quote

MOST_CATEGORIES = 50


def checked(table: pd.DataFrame | None) -> pd.DataFrame | None:
    """The table with names as text, and each column as floats or as text."""
    if table is None:
        return None
    if not isinstance(table, pd.DataFrame):
        raise InputError("properties must be a DataFrame indexed by name.")
    limits.refuse_above(len(table), limits.CONSTITUENTS, "rows of properties")
    table = table.set_axis(name_texts(table.index))
    if table.index.has_duplicates:
        raise InputError(f"The properties table lists {quote(table.index[table.index.duplicated()][0])} twice.")
    return checked_table(table, "properties")
