"""How a table was read, in a few plain lines."""

from typing import Any

import numpy as np
import pandas as pd

from ltacore.errors import listing, quote
from ltacore.formatting import number
from ltacore.matches.contests import Places
from ltacore.reading.cells import Table
from ltacore.reading.matches import members_of
from ltacore.reading.predictions import Halves
from ltacore.reading.slot_roles import slot_roles
from ltacore.roles import ALL_LAYOUTS, LAYOUTS, Roles


def describe(
    table: Table, roles: Roles, X: Any, outcomes: Any, context: pd.DataFrame | None, halves: Halves | None
) -> list[str]:
    if halves:
        main = _ensembles(roles, X, halves)
    elif roles.are_contests:
        main = [_contests(roles, X), finish_in_words(roles, outcomes)]
    elif roles.family == "matches":
        main = [_matches(roles, X), _result(roles, outcomes)]
    else:
        main = [_rows(roles, X), _target(roles, outcomes)]
    lines = [table.describe(), *main, _further(roles)]
    if roles.by_column:
        lines += _levels(X)
    if context is not None:
        levels = {name: f"{column.nunique():,} levels" for name, column in context.select_dtypes("category").items()}
        kinds = (f"{quote(name)} ({levels.get(name, 'numbers')})" for name in context)
        lines.append(f"Context: {listing(kinds, 12, quoted=False)}.")
    return list(filter(None, lines))


def _ensembles(roles: Roles, X: Any, halves: Halves) -> list[str]:
    choosing, judging, _ = halves
    how = "majority vote" if choosing.by_vote else "mean"
    return [
        f"The predictions of {len(roles.columns)} models for {quote(roles.target)}: {listing(roles.columns)}.",
        f"{len(X):,} ensembles of {_span(X.sizes())} were scored by the {choosing.metric} of their {how}, on "
        f"{len(choosing):,} random rows. The other {len(judging):,} judge the choice.",
    ]


def _contests(roles: Roles, X: Any) -> str:
    count = f"{len(X):,} contests of {_span(list(map(len, X)))} sides from {len(members_of(X)):,} members"
    return f"{count}, with {ALL_LAYOUTS[roles.layout]}: {listing(roles.columns, 4)}."


def finish_in_words(roles: Roles, y: Any) -> str:
    source = listing(roles.standings or roles.columns, 4)
    if roles.finish == "order":
        return f"The outcome is the order of finish in {source}, the winner first."
    if roles.finish == "winner":
        return f"The outcome is who won{' and who came last' * (len(roles.standings) > 1)}, from {source}."
    way = "the lowest wins" if roles.finish == "places" or roles.lower_is_better else "the highest wins"
    what = "the place" if roles.finish == "places" else "the order" if isinstance(y, Places) else "the points"
    out = int(np.isnan(np.concatenate(y)).sum())
    last = f" {out:,} {'entry has' if out == 1 else 'entries have'} no result, and count{'s' * (out == 1)} as last."
    return f"The outcome is {what}, from {source}, and {way}.{last * bool(out)}"


def _rows(roles: Roles, X: Any) -> str:
    if roles.by_column:
        return f"{len(X):,} rows, {LAYOUTS[roles.layout]}: {listing(X.columns, 12)}."
    sizes = X.sizes()
    of = "given scores" if roles.given_scores else f"members from {len(X.names):,} constituents"
    return f"{len(X):,} bags of {_span(sizes)} {of}, with {LAYOUTS[roles.layout]}: {listing(roles.columns)}."


def _span(sizes: Any) -> str:
    return number(np.min(sizes)) + (f" to {number(np.max(sizes))}" if np.ptp(sizes) else "")


def _matches(roles: Roles, X: Any) -> str:
    sizes = " against ".join(_span([len(match[side]) for match in X]) for side in (0, 1))
    if roles.opponents:
        first = f"{listing(roles.columns)}, against {listing(roles.opponents)}"
    elif roles.side:
        first = quote(roles.sides[0]) if roles.sides else "whichever comes first"
        first += f" in {quote(roles.side)}, and the players are in {quote(roles.columns[0])}"
    else:
        first = f"the positive cells of {listing(roles.columns)}"
    count = f"{len(X):,} matches of {sizes} from {len(members_of(X)):,} members"
    return f"{count}, with {ALL_LAYOUTS[roles.layout]}. The first side is {first}."


def _result(roles: Roles, y: np.ndarray) -> str:
    if not roles.target:
        return "Result: the first side won each match."
    source = listing(roles.targets, 12) if len(roles.targets) > 2 else " against ".join(map(quote, roles.targets))
    kind, leads = ("a margin", y) if roles.result == "margin" else ("who won", y - 0.5)
    return f"Result: {source}, as {kind}. The first side {record(leads)}."


def record(leads: np.ndarray) -> str:
    won, drew, lost = ((np.sign(leads) == sign).sum() for sign in (1, 0, -1))
    return f"won {won:,}{f', drew {drew:,}' * bool(drew)} and lost {lost:,}"


def _target(roles: Roles, outcomes: Any) -> str:
    if roles.judged:
        return "No target." + f" Ranks: {quote(roles.ranks)}." * bool(roles.ranks)
    how = ", times in seconds" if roles.target in roles.times else ""
    if roles.labels:
        how = f", ordered {' < '.join(map(quote, roles.labels))} as 0 to 1"
    elif isinstance(outcomes, pd.Categorical):
        how = ", with no as 0 and yes as 1"
    return f"Target: {listing(roles.targets, 12)}{', each cell as a row of its own' * bool(roles.repeats)}{how}."


def _further(roles: Roles) -> str:
    further = {
        "Contest" if roles.are_contests else "Match" if roles.side else "Bag id": roles.bag_id,
        "Time": roles.time,
        "Dates start with": {True: "day", False: "month", None: None}[roles.day_first],
        "Amount": roles.amount or ", ".join(roles.amounts),
        "Merged": ", ".join(f"{typed} as {name}" for typed, name in roles.same if typed != name),
        "Role": roles.role,
        "Roles": ", ".join(dict.fromkeys(slot_roles(roles.columns, bool(roles.opponents)))) * roles.slot_roles,
        "Amounts are": roles.amount_kind,
        "Between members": (roles.member_separator or "").replace("\n", "line break"),
        "Unused slots": roles.empty_slot,
        "Sample weight": roles.sample_weight,
        "Group": roles.group,
        "Decimal mark": roles.decimal,
        "Missing": ", ".join(f"{code} in {name}" if name else code for name, code in roles.missing),
    }
    return " ".join(f"{role}: {quote(value)}." for role, value in further.items() if value)


def _levels(X: pd.DataFrame) -> list[str]:
    kinds = {name: kind for name, kind in X.dtypes.items() if isinstance(kind, pd.CategoricalDtype)}
    unordered = [name for name, kind in kinds.items() if not kind.ordered]
    return [
        f"Categories: {listing(unordered, 12)}." * bool(unordered),
        *(
            f"Ordered: {quote(name)}, as {' < '.join(map(quote, kind.categories))}."
            for name, kind in kinds.items()
            if kind.ordered
        ),
    ]
