"""Arrays in JSON: each is its `shape` and its flat `values`."""

from typing import Any

import numpy as np

from ltacore.errors import InputError


def encode_array(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return {"shape": value.shape, "values": value.ravel().tolist()}
    if isinstance(value, np.generic):
        return value.item()
    raise InputError(f"A setting of type {type(value).__name__} cannot be saved in a model file.")


def decode_array(_: type, value: Any) -> np.ndarray:
    array = np.array(value["values"])
    # JSON has no NaN, and writes it as null.
    return (array if array.dtype.kind in "bif" else array.astype(float)).reshape(value["shape"])
