"""A ranking's defence in words: under other weights, as the weights vary, and between two rows."""

from typing import Any

import pandas as pd

from ltacore.errors import listing, quote
from ltacore.formatting import number
from ltacore.table_model import TableModel

_TOP = 3


def what_if_in_words(table: pd.DataFrame) -> str:
    if not (moved := (table["rank"] != table["before"]).sum()):
        return "No rank moves under these weights."
    now, before = (table.index[(table[column] == 1).fillna(False)] for column in ("rank", "before"))
    lead = f"{listing(now)} {'is' if len(now) == 1 else 'are'} first"
    lead = f"{lead}, as before" if set(now) == set(before) else f"{lead}, in place of {listing(before)}"
    return f"{lead}. {moved:,} of {len(table):,} rows change their rank."


def firmness_in_words(table: pd.DataFrame, amount: float) -> str:
    table = table.dropna()
    rivals, top = table.index[1:][table["best"].iloc[1:] == 1], table.index[table["worst"] <= _TOP]
    opening = f"With each weight up to {amount:.0%} of itself higher or lower,"
    lead = f"{listing(rivals, 3)} can be first as well as {quote(table.index[0])}"
    sentence = f"{opening} {lead if len(rivals) else f'{quote(table.index[0])} stays first'}."
    staying = f" {listing(top)} stay{'s' * (len(top) == 1)} among the first {_TOP}."
    return sentence + staying * (len(top) > (not len(rivals)) and len(table) > _TOP)


def lead_in_words(model: TableModel, X: pd.DataFrame, first: Any, second: Any) -> str:
    """With the share of the draws that agree, if there are any."""
    parts = model.difference(X, first, second)["part"] * (-1 if model.lower_is_better else 1)
    if abs(parts.sum()) <= 1e-9 * parts.abs().sum():
        return f"{quote(first)} and {quote(second)} have the same score."
    if parts.sum() < 0:
        first, second, parts = second, first, -parts
    parts = parts.sort_values(ascending=False)
    words = f"{quote(first)} is ahead of {quote(second)} by {number(parts.sum(), 3)}."
    words += f" It gains most on {quote(parts.index[0])} ({number(parts.iloc[0], 3)})"
    behind = f", and loses most on {quote(parts.index[-1])} ({number(-parts.iloc[-1], 3)})."
    words += behind if parts.iloc[-1] < -1e-9 * parts.iloc[0] else ", and loses on nothing."
    if model.has_intervals_:
        chance = model.ranking(X.loc[[first, second]]).loc[first, "chance_best"]
        sure = "above 99%" if chance > 0.99 else f"{chance:.0%}"
        words += f" Given the doubt about the model, the chance that it is ahead is {sure}."
    return words
