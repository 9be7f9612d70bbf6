"""Model files: versioned JSON that holds a model's settings, its fitted state, and how its table was read."""

import hashlib
import json
from pathlib import Path
from typing import Any

import msgspec

import ltacore
from ltacore import limits
from ltacore.errors import InputError, quote
from ltacore.export.arrays import decode_array, encode_array
from ltacore.export.files import write_atomically
from ltacore.model import Model
from ltacore.reading.roles import Roles

FORMAT = "ltacore-model"
VERSION = 2
ESTIMATORS = ("CalibratedMean", "LatentOWA", "NormalizedLinear", "OWARegressor")


class _Header(msgspec.Struct):
    """The two fields that every version of the format has."""

    format: str
    version: int


class _Content(msgspec.Struct):
    estimator: str
    settings: dict[str, Any]
    reading: Roles | None
    state: Any


class _File(_Header):
    checksum: str
    model: Any


def save_model(model: Model[Any], path: str | Path) -> None:
    write_atomically(path, model_bytes(model))


def load_model(path: str | Path) -> Any:
    """The model that `save` wrote to this file, ready to predict."""
    try:
        limits.refuse_above(Path(path).stat().st_size, limits.FILE_BYTES, "bytes in the model file")
        return model_from_bytes(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {quote(path, 200)}: {error.strerror}.") from None


def model_bytes(model: Model[Any]) -> bytes:
    name = next(base.__name__ for base in type(model).__mro__ if base.__name__ in ESTIMATORS)
    content = _Content(
        name,
        model._saved_params(),
        model.roles,
        model._schema.state_to_v2(model._fitted) if model._schema else model._fitted,
    )
    encoded = msgspec.json.encode(content, enc_hook=encode_array)
    return msgspec.json.encode(_File(FORMAT, VERSION, _checksum(msgspec.json.decode(encoded)), msgspec.Raw(encoded)))


def model_from_bytes(content: bytes) -> Any:
    try:
        header = msgspec.json.decode(content, type=_Header)
        if header.format != FORMAT or header.version < 1:
            raise ValueError("its header is not that of a model")
        if header.version > VERSION:
            raise InputError(
                f"This model file has format version {header.version}, and this release reads up to {VERSION}. "
                "Upgrade ltacore to open it."
            )
        file = msgspec.json.decode(content, type=_File)
        if _checksum(file.model) != file.checksum:
            raise ValueError("it has changed since it was saved")
        return _restore(msgspec.convert(file.model, _Content), header.version)
    except InputError:
        raise
    except (msgspec.MsgspecError, ValueError, TypeError, KeyError, RecursionError) as error:
        raise InputError(f"This is not a model file, or it is damaged: {error}.") from None


def _restore(content: _Content, version: int) -> Model[Any]:
    if content.estimator not in ESTIMATORS:
        raise ValueError(f"there is no estimator {quote(content.estimator)}")
    model = getattr(ltacore, content.estimator)._from_saved_params(content.settings)
    if model._schema:
        model._state = (model._schema.state_from_v1 if version == 1 else model._schema.state_from_v2)(content.state)
    else:
        model._state = msgspec.convert(content.state, model._state_type, dec_hook=decode_array, str_keys=True)
    return model.read_as(content.reading)


def _checksum(content: Any) -> str:
    """Of the content as the standard library writes it, so that neither layout nor a library's release changes it."""
    return hashlib.sha256(json.dumps(content, separators=(",", ":")).encode()).hexdigest()
