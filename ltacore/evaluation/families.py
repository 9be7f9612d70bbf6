"""What checks and verdicts need to know of each kind of model."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from ltacore.bags.container import as_bags
from ltacore.evaluation import baselines, features
from ltacore.evaluation.bag_claims import bag_claims
from ltacore.evaluation.baselines import AVERAGE, LINEAR, LOGISTIC, estimator_method
from ltacore.evaluation.findings import Findings
from ltacore.evaluation.measure_claims import measure_claims
from ltacore.evaluation.rows import Method, Rows
from ltacore.measures.columns import as_frame


@dataclass(frozen=True)
class Family:
    as_rows: Callable[[Any], Any]  # takes X to something that has `len` and `take`
    baselines: Callable[[Any, Rows], dict[str, Method]]
    features: features.Features  # what a user's own baseline is fitted to
    findings: Callable[[Any], Findings]
    metric: str  # the one that the verdict goes by, unless the outcome is yes or no
    peers: dict[str, str]  # the simple rival, with its name in a sentence. The first that ran counts
    method: Callable[[Any], Method] = estimator_method


_AVERAGE = {AVERAGE: "a plain average"}
FAMILIES = {
    "bags": Family(as_bags, baselines.of_bags, features.amounts, bag_claims, "MAE", _AVERAGE),
    "scores": Family(as_bags, baselines.of_given_scores, features.given_quantiles, bag_claims, "MAE", _AVERAGE),
    "measures": Family(
        as_frame,
        baselines.of_measures,
        partial(features.measures, standardise=False),
        measure_claims,
        "RMSE",
        {LOGISTIC: "logistic regression", LINEAR: "linear regression"},
    ),
}
