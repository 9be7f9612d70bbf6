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
    from ltacore.charts.plotting import plot, write_report
    from ltacore.command.showing import show
    from ltacore.criteria.estimator import CriteriaRegressor
    from ltacore.evaluation.answer_checks import compare_preferences
    from ltacore.evaluation.compare import compare, validation_curve
    from ltacore.evaluation.ensembles import best_ensembles
    from ltacore.evaluation.power import power_analysis
    from ltacore.evaluation.verdict import verdict
    from ltacore.matches.estimator import MatchOWA
    from ltacore.measures.estimator import CalibratedMean
    from ltacore.reading.reader import read_data
    from ltacore.workflow.exploring import explore
    from ltacore.workflow.loading import load_model

__all__ = [
    "CalibratedMean",
    "CriteriaRegressor",
    "DataWarning",
    "InputError",
    "LatentOWA",
    "MatchOWA",
    "NormalizedLinear",
    "OWARegressor",
    "best_ensembles",
    "compare",
    "compare_preferences",
    "explore",
    "load_model",
    "plot",
    "power_analysis",
    "read_data",
    "show",
    "validation_curve",
    "verdict",
    "write_report",
]

# Imported on first use: scikit-learn takes over a second, which `lta --help` should not pay.
_HOMES = {
    "CalibratedMean": "measures.estimator",
    "CriteriaRegressor": "criteria.estimator",
    "LatentOWA": "bags.latent",
    "MatchOWA": "matches.estimator",
    "NormalizedLinear": "bags.linear",
    "OWARegressor": "bags.given",
    "best_ensembles": "evaluation.ensembles",
    "compare": "evaluation.compare",
    "compare_preferences": "evaluation.answer_checks",
    "explore": "workflow.exploring",
    "load_model": "workflow.loading",
    "plot": "charts.plotting",
    "power_analysis": "evaluation.power",
    "read_data": "reading.reader",
    "show": "command.showing",
    "validation_curve": "evaluation.compare",
    "verdict": "evaluation.verdict",
    "write_report": "charts.plotting",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ltacore' has no attribute {name!r}")
    return getattr(import_module(f"ltacore.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
