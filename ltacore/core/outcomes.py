"""The kinds of outcome: a number, yes or no, or one of a few ordered labels."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

Kind = Literal["number", "binary", "ordered"]
KINDS: tuple[Kind, ...] = ("number", "binary", "ordered")


@dataclass(frozen=True)
class Outcome:
    """`classes` are the labels from lowest to highest, and `levels` the number that each counts as in `predict`.

    Words are evenly spaced from 0 to 1, and numbers count as themselves. An outcome that is a number has neither.
    """

    kind: Kind = "number"
    classes: list[str | bool | int | float] = field(default_factory=list)
    levels: list[float] = field(default_factory=list)

    def codes(self, y: np.ndarray) -> np.ndarray:
        """The position among the classes of each outcome, given as its level."""
        levels = np.array(self.levels)
        return np.searchsorted((levels[1:] + levels[:-1]) / 2, y)
