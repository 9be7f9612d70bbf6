"""What the families' saved schemas share: arrays, the classes of `core`, and copying to and from a schema."""

from dataclasses import fields
from typing import Any, Literal, TypeVar

import msgspec
import numpy as np
import pandas as pd
from msgspec import Struct

from ltacore.core.number import Response
from ltacore.core.outcomes import Outcome
from ltacore.errors import InputError

T = TypeVar("T")


class SavedBasis(Struct):
    degree: int
    knots: np.ndarray


class SavedCovariate(Struct):
    name: str
    categories: list[str]
    knots: np.ndarray
    centre: np.ndarray


class SavedNumber(Struct, tag="number"):
    """JSON has no infinity, so a missing floor or ceiling is written as null."""

    centre: float
    unit: float
    floor: float | None
    ceiling: float | None
    least_noise: float
    middle: float
    spread: float
    shapes: np.ndarray


class SavedLabels(Struct, tag="labels"):
    kind: Literal["binary", "ordered"]
    classes: list[str | bool | int | float]
    levels: list[float]


def saved_likelihood(outcome: Outcome, response: Response) -> SavedNumber | SavedLabels:
    return copied(SavedNumber, response) if outcome.kind == "number" else copied(SavedLabels, outcome)


def restored_likelihood(saved: SavedNumber | SavedLabels) -> tuple[Outcome, Response]:
    if isinstance(saved, SavedLabels):
        return copied(Outcome, saved), Response()
    given = {name: value for name, value in msgspec.structs.asdict(saved).items() if value is not None}
    return Outcome(), Response(**given)


def decoded(content: Any, schema: type[T]) -> T:
    """Parsed JSON, checked against a schema."""
    return msgspec.convert(content, schema, dec_hook=_decode_array, str_keys=True)


def copied(kind: type[T], source: Any, /, **others: Any) -> T:
    """A schema or a dataclass of this kind, with the fields that it has in common with the source and these others."""
    shared = (_field_names(kind) & _field_names(type(source))) - set(others)
    return kind(**{name: getattr(source, name) for name in shared}, **others)


def encode_array(value: Any) -> Any:
    """An array is its `shape` and its flat `values`."""
    if isinstance(value, np.ndarray):
        return {"shape": value.shape, "values": value.ravel().tolist()}
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, pd.Interval):  # a label that `pandas.cut` made
        return str(value)
    raise InputError(f"A setting of type {type(value).__name__} cannot be saved in a model file.")


def _decode_array(_: type, value: Any) -> np.ndarray:
    array = np.array(value["values"])
    # JSON has no NaN, and writes it as null.
    return (array if array.dtype.kind in "bif" else array.astype(float)).reshape(value["shape"])


def _field_names(kind: Any) -> set[str]:
    return set(kind.__struct_fields__) if issubclass(kind, Struct) else {each.name for each in fields(kind)}
