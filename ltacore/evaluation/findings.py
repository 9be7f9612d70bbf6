"""What a fit gives grounds to say."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd

_MOST_SHOWN = 3


class Evidence(NamedTuple):
    """A claim that was weighed. It needs a `chance` of at least `threshold`, and may fail on other grounds too."""

    claim: str
    chance: float
    threshold: float
    made: bool


class Caution(str):
    """A sentence that qualifies every claim, so that none is shown without it."""


class Proviso(str):
    """A sentence that qualifies the one before it, so that they are shown together or not at all."""


class Aside(str):
    """A sentence that is shown only where all others have found room."""


@dataclass(frozen=True)
class Findings:
    """Each of the `sentences` is one sentence, and the weightier come first."""

    claims: dict[str, Any] = field(default_factory=dict)
    sentences: list[str] = field(default_factory=list)
    evidence: list[Evidence] = field(default_factory=list)

    def __add__(self, other: "Findings") -> "Findings":
        return Findings(self.claims | other.claims, self.sentences + other.sentences, self.evidence + other.evidence)


def in_brief(sentences: list[str], also: Sequence[str] = ()) -> list[str]:
    """At most three, in their order: the cautions, and then the first claim, those of `also`, the rest, and asides."""
    units: list[list[str]] = []
    for sentence in sentences:
        units.append([*units.pop(), sentence] if isinstance(sentence, Proviso) else [sentence])
    units.sort(key=lambda unit: isinstance(unit[0], Aside))
    cautions = [unit for unit in units if isinstance(unit[0], Caution)]
    first = [unit for unit in units if unit not in cautions and unit[0] not in also][:1]
    shown: set[str] = set()
    for unit in (*cautions, *first, *sorted(units, key=lambda unit: unit[0] not in also)):
        if len(shown | set(unit)) <= _MOST_SHOWN:
            shown |= set(unit)
    return [str(sentence) for sentence in sentences if sentence in shown]


def evidence_table(evidence: Iterable[Evidence] = ()) -> pd.DataFrame:
    return pd.DataFrame(list(evidence), columns=list(Evidence._fields))
