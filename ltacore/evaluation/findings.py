"""What a fit gives grounds to say."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd


class Evidence(NamedTuple):
    """A claim that was weighed. It needs a `chance` of at least `threshold`, and may fail on other grounds too."""

    claim: str
    chance: float
    threshold: float
    made: bool


@dataclass(frozen=True)
class Findings:
    claims: dict[str, Any] = field(default_factory=dict)
    sentences: list[str] = field(default_factory=list)
    evidence: list[Evidence] = field(default_factory=list)

    def __add__(self, other: "Findings") -> "Findings":
        return Findings(self.claims | other.claims, self.sentences + other.sentences, self.evidence + other.evidence)


def evidence_table(evidence: Iterable[Evidence] = ()) -> pd.DataFrame:
    return pd.DataFrame(list(evidence), columns=list(Evidence._fields))
