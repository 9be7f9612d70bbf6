"""From a model file back to its estimator."""

import warnings
from pathlib import Path
from typing import Any

import ltacore
from ltacore.errors import DataWarning, quote
from ltacore.export.files import read_file
from ltacore.export.model_file import file_content, refusing_damage
from ltacore.model import DRAFT, Model


def load_model(path: str | Path) -> Any:
    """The model that `save` wrote to this file, ready to predict."""
    model = model_from_bytes(read_file(path, "model file"))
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
