"""Plain sentences on what a table of matches cannot show."""

from collections.abc import Iterator, Mapping

import numpy as np

from ltacore.bags.diagnostics import ALIKE, always_together, connected_members
from ltacore.errors import listing
from ltacore.matches.container import Lineups, Matches

_SHOWN = 3  # sets of names that are spelled out


def match_warnings(matches: Lineups, report: Mapping[str, float]) -> Iterator[str]:
    sides, names, everyone = matches.sides, matches.names, matches.everyone
    if len(components := connected_members(everyone)) > 1:
        named = [f"one with {listing(names[circle], 3)}" for circle in components[:_SHOWN]]
        yield (
            f"The members form {len(components):,} groups that never meet: {'; '.join(named)}"
            f"{'; and others' * (len(components) > _SHOWN)}. Scores can be compared only within a group."
        )
    counts = np.bincount(sides.members)
    yield from always_together(sides, "play", "members")
    if (twice := counts > np.bincount(everyone.members)).any():
        yield f"On both sides of one match, and used as they stand: {listing(names[twice])}."
    if (once := counts == 1).any():
        yield f"Seen in one match only, so scored on one result: {listing(names[once])}."
    if isinstance(matches, Matches) and (correlation := report.get("repeat_correlation", 0.0)) >= ALIKE:
        again = len(matches) - int(matches.pairings[0].max()) - 1
        yield (
            f"{again:,} {'match repeats' if again == 1 else 'matches repeat'} an earlier pair of sides, and repeats "
            f"miss the model in the same way (a correlation of {correlation:.2f}). They count for less than others."
        )
