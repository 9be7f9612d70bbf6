"""Which of several criteria, or of several roles, count most."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from ltacore.errors import listing, quote
from ltacore.evaluation.findings import Evidence

DOUBT = 0.05  # that a claim may leave. Where one of many is picked out, they share it
_LEAST_LEAD = 0.01
_MOST_NAMED = 3


def leaders_by_importance(
    importance: pd.Series, drawn: np.ndarray, supports: Callable[[np.ndarray, float], bool] | None = None
) -> tuple[list[Any], str, list[Evidence]]:
    """The leader and those that cannot be told from it, and a sentence on them. Nothing, if that would be all.

    `supports` says whether each chain supports a lead.
    """
    order, count = np.argsort(-importance.to_numpy(), kind="stable"), len(importance)
    leads = importance.iloc[order[0]] - importance.to_numpy()
    chances, threshold = chance_positive(leads, drawn[:, order[:1]] - drawn), 1 - DOUBT / (count * (count - 1))
    behind, names = (chances >= threshold) & (leads >= _LEAST_LEAD), importance.index
    for i in np.flatnonzero(behind):
        behind[i] = not supports or supports(drawn[:, order[0]] - drawn[:, i], threshold)
    evidence = [
        Evidence(f"{quote(names[order[0]])} counts more than {quote(names[i])}", chances[i], threshold, bool(behind[i]))
        for i in order[1:]
    ]
    if not behind.any():
        return [], "", evidence
    leaders = names[order[~behind[order]]].tolist()
    first, *others = (f"{quote(name)} ({importance[name]:.0%})" for name in leaders)
    sentence = f"{quote(leaders[0])} counts most, with {importance[leaders[0]]:.0%} of the importance."
    if others:
        sentence = (
            f"{listing([first, *others], _MOST_NAMED, quoted=False)} count most, in an order that the data leave open."
        )
    return leaders, sentence, evidence


def chance_positive(estimate: Any, drawn: np.ndarray) -> np.ndarray:
    """By the normal distribution, since the draws are too few to count chances near 1."""
    return ndtr(estimate / (drawn.std(axis=0) + 1e-12))
