"""What checks and verdicts need to know of each kind of model."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from ltacore.bags.container import as_bags
from ltacore.core.columns import as_frame
from ltacore.evaluation import baselines, features, match_baselines
from ltacore.evaluation.bag_claims import bag_claims
from ltacore.evaluation.baselines import AVERAGE, GUESS, LINEAR, LOGISTIC
from ltacore.evaluation.contest_baselines import PLACKETT_LUCE
from ltacore.evaluation.criteria_claims import criteria_claims
from ltacore.evaluation.findings import Findings
from ltacore.evaluation.match_claims import match_claims
from ltacore.evaluation.measure_claims import measure_claims
from ltacore.evaluation.rows import Method, Rows
from ltacore.matches.container import as_matches


@dataclass(frozen=True)
class Family:
    as_rows: Callable[[Any], Any]  # takes X to something that has `len` and `take`
    baselines: Callable[[Any, Rows], dict[str, Method]]
    features: features.Features  # what a user's own baseline is fitted to
    findings: Callable[[Any], Findings]
    metric: str  # the one that the verdict goes by, unless the outcome is yes or no
    peers: dict[str, str]  # the simple rival, with its name in a sentence. The first that ran counts
    rows: Callable[..., Rows] | None = None  # takes the model, X, y and the rest, where `Rows.of` will not do
    guess: str = GUESS  # what always predicting the mean outcome is called


_AVERAGE = {AVERAGE: "a plain average"}
_REGRESSION = {LOGISTIC: "logistic regression", LINEAR: "linear regression"}
_AS_THEY_ARE = partial(features.measures, standardise=False)
FAMILIES = {
    "bags": Family(as_bags, baselines.of_bags, features.amounts, bag_claims, "MAE", _AVERAGE),
    "scores": Family(as_bags, baselines.of_given_scores, features.given_quantiles, bag_claims, "MAE", _AVERAGE),
    "matches": Family(
        as_matches,
        match_baselines.of_matches,
        match_baselines.signs,
        match_claims,
        "RMSE",
        {
            match_baselines.LOGISTIC_RIDGE: "adding up members' ratings",
            match_baselines.PLUS_MINUS: "adding up members' ratings",
            PLACKETT_LUCE: "a standard rating from places",
        },
        match_baselines.rows_of_matches,
        match_baselines.BASE_RATE,
    ),
    "criteria": Family(as_frame, baselines.of_criteria, _AS_THEY_ARE, criteria_claims, "RMSE", _REGRESSION),
    "measures": Family(as_frame, baselines.of_measures, _AS_THEY_ARE, measure_claims, "RMSE", _REGRESSION),
}
