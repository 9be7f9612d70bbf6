"""One way in which a table may state its matches' results."""

from typing import Any, NamedTuple

from ltacore.reading.guessing.sides import CLEAR

Fields = dict[str, Any]  # of `Roles`

# Where statements differ, the highest says who won: a match is won on sets, whoever has more points.
UNNAMED, SIGNED, WINS, ONE_SIDED, SCORES, POINTS, SETS, NAMED = range(8)
NEVER = CLEAR + 1


class Statement(NamedTuple):
    authority: int
    needs: int  # how clear the sides must be for it to show that the table holds matches
    roles: Fields

    @property
    def columns(self) -> set[str]:
        singles = (self.roles.get(role) for role in ("target", "target_against", "drawn"))
        return {*filter(None, singles), *self.roles.get("sets", ()), *self.roles.get("periods", ())}
