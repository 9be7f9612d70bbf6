"""A reading of contests in plain words."""

from typing import Any

import numpy as np

from ltacore.errors import listing, quote
from ltacore.formatting import number
from ltacore.matches.contests import Places
from ltacore.roles import ALL_LAYOUTS, Roles

_MOST_SIDES = 4


def contests_in_words(roles: Roles, X: Any) -> str:
    sizes, members = sorted({len(contest) for contest in X}), {name for each in X for side in each for name in side}
    span = f"{sizes[0]}" + f" to {sizes[-1]}" * (len(sizes) > 1)
    count = f"{len(X):,} contests of {span} sides from {len(members):,} members"
    return f"{count}, with {ALL_LAYOUTS[roles.layout]}: {listing(roles.columns, _MOST_SIDES)}."


def finish_in_words(roles: Roles, y: Any) -> str:
    source = listing(roles.standings or roles.columns, _MOST_SIDES)
    if roles.finish == "order":
        return f"The outcome is the order of finish in {source}, the winner first."
    if roles.finish == "winner":
        return f"The outcome is who won{' and who came last' * (len(roles.standings) > 1)}, from {source}."
    way = "the lowest wins" if roles.finish == "places" or roles.lower_is_better else "the highest wins"
    what = "the place" if roles.finish == "places" else "the order" if isinstance(y, Places) else "the points"
    out = int(np.isnan(np.concatenate(y)).sum())
    last = f" {out:,} {'entry has' if out == 1 else 'entries have'} no result, and count{'s' * (out == 1)} as last."
    return f"The outcome is {what}, from {source}, and {way}.{last * bool(out)}"


def contest_in_words(sides: list[Any], values: np.ndarray, by_order: bool, turned: bool = False) -> str:
    """ "Alder won, ahead of Birch and Cedar". Points that were `turned`, so that more is better, are shown as given."""
    places = np.nan_to_num(values, nan=np.inf) if by_order else -values
    names = [" + ".join(quote(name, 40)[1:-1] for name in side) for side in sides]
    if not by_order:
        names = [f"{name} ({number(-each if turned else each)})" for name, each in zip(names, values, strict=True)]
    ordered, first = [names[at] for at in places.argsort(kind="stable")], int((places == places.min()).sum())
    winners, others = (listing(each, _MOST_SIDES, quoted=False) for each in (ordered[:first], ordered[first:]))
    return f"{winners} {'won' if first == 1 else 'tied'}" + f", ahead of {others}" * bool(others)
