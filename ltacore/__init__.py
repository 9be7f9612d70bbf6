"""Learn from data how parts combine into a whole.

The names in `__all__` are the public interface. Everything else may change between releases.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ltacore.errors import DataWarning, InputError

if TYPE_CHECKING:
    from ltacore.bags.given import OWARegressor
    from ltacore.bags.latent import LatentOWA
    from ltacore.bags.linear import NormalizedLinear
    from ltacore.io.model_file import load_model
    from ltacore.measures.estimator import CalibratedMean

__all__ = [
    "CalibratedMean",
    "DataWarning",
    "InputError",
    "LatentOWA",
    "NormalizedLinear",
    "OWARegressor",
    "load_model",
]

# Imported on first use: scikit-learn takes over a second, which `lta --help` should not pay.
_HOMES = {
    "CalibratedMean": "measures.estimator",
    "LatentOWA": "bags.latent",
    "NormalizedLinear": "bags.linear",
    "OWARegressor": "bags.given",
    "load_model": "io.model_file",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ltacore' has no attribute {name!r}")
    return getattr(import_module(f"ltacore.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
