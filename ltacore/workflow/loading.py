"""From a model file back to its estimator."""

import warnings
from pathlib import Path
from typing import Any

import ltacore
from ltacore import limits
from ltacore.errors import DataWarning, InputError, quote
from ltacore.export.model_file import file_content, refusing_damage
from ltacore.model import DRAFT, Model


def load_model(path: str | Path) -> Any:
    """The model that `save` wrote to this file, ready to predict."""
    try:
        limits.refuse_above(Path(path).stat().st_size, limits.FILE_BYTES, "bytes in the model file")
        model = model_from_bytes(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {quote(path, 200)}: {error.strerror}.") from None
    if model.draft_:
        warnings.warn(DRAFT, DataWarning, stacklevel=2)
    return model


def model_from_bytes(data: bytes) -> Any:
    content, version = file_content(data)
    with refusing_damage():
        estimator: Any = getattr(ltacore, content.estimator) if content.estimator in ltacore.__all__ else None
        if not (isinstance(estimator, type) and issubclass(estimator, Model)):
            raise ValueError(f"there is no estimator {quote(content.estimator)}")
        return estimator.from_file(content, version)
