"""Fitting the right estimator to a dataset."""

from typing import TYPE_CHECKING, Any

import ltacore
from ltacore.model import Model
from ltacore.reading.dataset import Dataset
from ltacore.table_model import TableModel

if TYPE_CHECKING:
    from ltacore.evaluation.compare import Comparison

ESTIMATORS = {
    "bags": "LatentOWA",
    "scores": "OWARegressor",
    "matches": "MatchOWA",
    "measures": "CalibratedMean",
    "criteria": "CriteriaRegressor",
}


def estimator_for(dataset: Dataset) -> Any:
    """The class of the default estimator for this kind of data."""
    return getattr(ltacore, ESTIMATORS[dataset.kind])


def row_arguments(dataset: Dataset) -> dict[str, Any]:
    """What `fit` and `compare` take for each row, besides X and the outcomes."""
    shared = {"sample_weight": dataset.sample_weight, "context": dataset.context, "groups": dataset.groups}
    return shared | {"time": dataset.time} if dataset.kind == "matches" else shared


def fit_dataset(dataset: Dataset, model: Model | None = None) -> Any:
    """Fit `model`, or the default estimator, and let it remember how the table was read."""
    model = estimator_for(dataset)() if model is None else model
    # The reader has made gaps of the codes already, but the model's query and workbook will meet them again.
    if (codes := dataset.missing_codes()) and model.get_params().get("missing_codes", ()) is None:
        model.set_params(missing_codes=codes)
    if dataset.lower_is_better and "lower_is_better" in model.get_params(deep=False):
        model.set_params(lower_is_better=True)
    if dataset.roles.judged and isinstance(model, TableModel):
        return model.fit_preferences(dataset.X, dataset.preferences).read_as(dataset.roles)
    model.fit(dataset.X, dataset.outcomes, **row_arguments(dataset))
    return model.read_as(dataset.roles.of_model)


def check_dataset(dataset: Dataset, model: Model, **options: Any) -> "Comparison":
    """On held-out rows, or without an outcome on held-out answers."""
    if dataset.roles.judged and isinstance(model, TableModel):
        return ltacore.compare_preferences(model, dataset.X, dataset.preferences)
    return ltacore.compare(model, dataset.X, dataset.outcomes, **row_arguments(dataset), **options)
