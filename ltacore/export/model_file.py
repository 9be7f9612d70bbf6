"""Model files: versioned JSON that holds a model's settings, its fitted state, and how its table was read."""

import codecs
import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec

from ltacore.errors import InputError
from ltacore.export.schema import encode_array
from ltacore.roles import Roles

FORMAT = "ltacore-model"
VERSION = 3


class Content(msgspec.Struct):
    """`state` is in the form of the estimator's schema for the file's version."""

    estimator: str
    settings: dict[str, Any]
    reading: Roles | None
    state: Any
    draft: bool = False


class _Header(msgspec.Struct):
    """The two fields that every version of the format has."""

    format: str
    version: int


class _File(_Header):
    checksum: str
    model: Any


def file_bytes(content: Content) -> bytes:
    encoded = msgspec.json.encode(content, enc_hook=encode_array)
    return msgspec.json.encode(_File(FORMAT, VERSION, checksum(encoded, VERSION), msgspec.Raw(encoded)))


def file_content(data: bytes) -> tuple[Content, int]:
    """What a file holds, and its format version."""
    data = data.removeprefix(codecs.BOM_UTF8)
    with refusing_damage():
        header = msgspec.json.decode(data, type=_Header)
        if header.format != FORMAT or header.version < 1:
            raise ValueError("its header is not that of a model")
        if header.version > VERSION:
            raise InputError(
                f"This model file has format version {header.version}, and this release reads up to {VERSION}. "
                "Upgrade ltacore to open it."
            )
        file = msgspec.json.decode(data, type=_File)
        encoded = msgspec.json.encode(file.model)
        # Version 1's checksum tells 1 from 1.0. Once a program has written every 1.0 as 1, it can no longer be checked.
        checkable = file.version > 1 or b".0," in encoded or b".0]" in encoded
        if checkable and checksum(encoded, file.version) != file.checksum:
            raise ValueError("it has changed since it was saved")
        return msgspec.convert(file.model, Content), file.version


@contextmanager
def refusing_damage() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (msgspec.MsgspecError, ValueError, TypeError, KeyError, RecursionError) as error:
        raise InputError(f"This is not a model file, or it is damaged: {error}.") from None


def checksum(encoded: bytes, version: int) -> str:
    """Of the content as the standard library writes it. From version 2 on, keys are sorted and numbers are floats."""
    content = json.loads(encoded) if version == 1 else json.loads(encoded, parse_int=float, parse_float=_plain_zero)
    return hashlib.sha256(json.dumps(content, separators=(",", ":"), sort_keys=version > 1).encode()).hexdigest()


def _plain_zero(text: str) -> float:
    """−0.0 counts as 0.0, since programs differ in how they write it."""
    return float(text) + 0.0
