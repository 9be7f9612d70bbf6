"""Suggested bags as a sheet in the layout of the user's own table, ready to be filled in and read again."""

import re
import zlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from ltacore.bags.container import Bags, as_bags
from ltacore.bags.latent import LatentOWA
from ltacore.errors import InputError
from ltacore.export.spreadsheet import csv_bytes
from ltacore.reading.dataset import build_dataset
from ltacore.reading.members import bag_codes
from ltacore.reading.tables import Table
from ltacore.roles import AMOUNT_LAYOUTS, Roles
from ltacore.workflow.scoring import read_new

_LIST = Roles("list", "outcome", ("members",), member_separator="|")
_LONG = Roles("long", "outcome", ("member",), bag_id="bag", amount="amount")


def bags_in(model: LatentOWA, table: Table, **overrides: Any) -> tuple[Bags, list[str]]:
    """The bags of a table of candidates or of tested bags, and what to tell of the rows that hold none."""
    new = read_new(model, table, **overrides)
    if not len(new.X):
        raise InputError(f"{table.name} holds no bag that can be read. {' '.join(new.warnings)}".strip())
    unread = [message for message in new.warnings if "lacks the context" not in message]
    return new.X, [message.replace("Without a prediction", "Left out") for message in unread]


def recall_training(model: LatentOWA, table: Table) -> None:
    """If this is the table behind a model from a file, the model then suggests as it would have before it was saved."""
    if model.roles is None or not set(model.roles.used) <= set(table.names):
        return
    with suppress(InputError):  # as for a sheet whose outcomes are still empty
        data = build_dataset(table, model.roles)
        model.recall(data.X, data.outcomes, data.sample_weight, context=data.context, groups=data.groups)


def sheet_to_fill(suggested: Iterable[Any], roles: Roles | None, table: Table | None = None) -> pd.DataFrame:
    """Only the columns that say what is in a bag are filled. With the training `table`, all its columns are there."""
    bags = list(as_bags(suggested))
    whole = all(amount == round(amount) for bag in bags for amount in bag.values())
    roles = roles or (_LIST if whole else _LONG)
    if table and not {*roles.columns, *roles.amounts, *filter(None, [roles.bag_id, roles.amount])} <= set(table.names):
        table = None  # it has another layout
    in_shares = "shares" in (roles.layout, roles.amount_kind)
    if in_shares or not whole:
        total = _usual_total(table, roles)
        bags = [{name: total * amount / sum(bag.values()) for name, amount in bag.items()} for bag in bags]
    filled = pd.DataFrame([row for bag in bags for row in _rows(bag, roles)], dtype=object)
    needed = filter(None, [roles.bag_id, *roles.columns, roles.amount, *roles.context, *roles.used])
    names = table.names if table else roles.header or needed
    sheet = filled.reindex(columns=list(dict.fromkeys([*names, *filled]))).astype(object)
    absent = "0" if roles.layout in AMOUNT_LAYOUTS else roles.empty_slot or ""
    return sheet.fillna(dict.fromkeys(roles.columns, absent)).fillna("")


def first_sheet(planned: Iterable[Any]) -> bytes:
    """The sheet of a first batch, which has no table to follow. It has one row a bag, and reads without a question."""
    bags = as_bags(planned)
    return csv_bytes(sheet_to_fill(bags, replace(_LIST, listed_amounts=not bags.whole)))


def sheet_bytes(sheet: pd.DataFrame, roles: Roles | None) -> bytes:
    """The sheet as text, with the separator and the decimal mark of the table that the model was fitted to."""
    if roles is None:
        return csv_bytes(sheet)
    if roles.decimal == ",":
        amounts = [*roles.amounts, roles.amount, *(roles.columns if roles.layout in AMOUNT_LAYOUTS else ())]
        sheet = sheet.assign(**{name: sheet[name].str.replace(".", ",") for name in sheet if name in amounts})
    return csv_bytes(sheet, roles.column_separator or ",")


def _rows(bag: dict[Any, float], roles: Roles) -> list[dict[str, str]]:
    if roles.layout in AMOUNT_LAYOUTS:
        return [{name: f"{amount:.6g}" for name, amount in bag.items()}]
    # An id that follows from the bag cannot clash with one of an earlier batch.
    named = {roles.bag_id or "": f"test {zlib.crc32(ascii(bag).encode()):08x}"}
    if roles.layout == "long" and roles.amount:
        return [named | {roles.columns[0]: str(name), roles.amount: f"{amount:.6g}"} for name, amount in bag.items()]
    if roles.listed_amounts:
        return [{roles.columns[0]: (roles.member_separator or "|").join(f"{n}: {a:.6g}" for n, a in bag.items())}]
    if roles.amounts:
        cells = [cell for name, amount in bag.items() for cell in (str(name), f"{amount:.6g}")]
        slots = [_slots(names, len(bag)) for names in (roles.columns, roles.amounts)]
        return [dict(zip(chain.from_iterable(zip(*slots, strict=True)), cells, strict=False))]
    members = [str(name) for name, amount in bag.items() for _ in range(max(round(amount), 1))]
    if roles.layout == "long":
        return [named | {roles.columns[0]: name} for name in members]
    if roles.layout == "slots":
        return [dict(zip(_slots(roles.columns, len(members)), members, strict=False))]
    mark = roles.member_separator or "|"
    return [{roles.columns[0]: (f"{mark} " if mark in ",;" else mark).join(members)}]


def _slots(names: tuple[str, ...], count: int) -> list[str]:
    """The numbered columns, and further ones if there are fewer than `count`."""
    stem = re.sub(r"\d+$", "", names[-1])
    return [*names, *(f"{stem}{slot + 1}" for slot in range(len(names), count))]


def _usual_total(table: Table | None, roles: Roles) -> float:
    """What a bag's amounts add up to in the table, such as 100 per cent or 250 grams."""
    columns = roles.columns if roles.layout in AMOUNT_LAYOUTS else tuple(filter(None, [roles.amount, *roles.amounts]))
    if table is None or not columns:
        return 1.0
    by_row = np.nansum([table.numbers(name, roles.decimal, ticks=True) for name in columns], axis=0)
    owners = bag_codes(table, roles.bag_id) + 1 if roles.layout == "long" and roles.bag_id else np.arange(len(table))
    totals = np.bincount(owners, by_row)
    return float(f"{np.median(totals[totals > 0]):.2g}")
