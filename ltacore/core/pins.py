"""What an expert fixes by hand, in any family: how it is given, and how it is put in words."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from ltacore import checks
from ltacore.errors import InputError, quote
from ltacore.formatting import number, summing_labels

Key = TypeVar("Key")
_SHAPES = {"rising": "is rising", "falling": "is falling", "peak": "has one peak", "valley": "has one valley"}


class Pin(NamedTuple):
    """A weight is a pair of bounds, and a curve's value is `at` a number or a level. An operator has no `name`."""

    kind: Literal["score", "operator", "shape", "weight", "curve"]
    name: Any
    value: Any
    at: float | str | None = None

    def __str__(self) -> str:
        name, value = quote(self.name), self.value
        if self.kind == "score":
            return f"the score of {name} is {number(value)}"
        if self.kind == "shape":
            return f"{name} {_SHAPES.get(value, f'has {value} returns')}"
        if self.kind == "weight":
            return f"The weight of {name} is {' to '.join(dict.fromkeys(f'{number(100 * end)}%' for end in value))}"
        if self.at is not None:
            return f"{name} at {quote(self.at) if isinstance(self.at, str) else number(self.at)} is {number(value)}"
        if isinstance(value, str):
            return f"the operator is the {value}"
        weights = summing_labels(value, 2 if len(value) <= 20 else 4)
        return f"the weights from the lowest score up are {', '.join(weights)}"


def by_name(given: Any, argument: str, identify: Callable[[Any], Key]) -> dict[Key, Any]:
    """An argument that maps names to what is set for them. `identify` says which names are one and the same."""
    if given is not None and not isinstance(given, Mapping | pd.Series):
        raise InputError(f"{argument} must be a mapping from names, not {given!r}.")
    found: dict[Key, Any] = {}
    for name, value in () if given is None else given.items():
        if (key := identify(name)) in found:
            raise InputError(f"{quote(name)} is pinned twice.")
        found[key] = value
    return found


def shares(given: Iterable[Any], what: str) -> np.ndarray:
    """Weights that are set by hand, scaled to add up to 1. `what` is "pinned" or "fixed"."""
    weights = np.array([checks.real_number(weight, f"A {what} weight", 0) for weight in given])
    if not weights.any():
        raise InputError(f"At least one of the {what} weights must be positive.")
    return weights / weights.sum()
