"""Summaries of held-out predictions."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ltacore import checks


def reliability(predicted: pd.Series, observed: pd.Series, level: float = 0.9) -> pd.DataFrame:
    """Rows in bins of equal count by prediction: the mean `predicted`, the mean `observed` and its interval."""
    bins = predicted.rank(method="min").sub(1).mul(int(np.clip(len(predicted) // 8, 2, 10)) / len(predicted)) // 1
    outcomes = observed.groupby(bins)
    reach = ndtri(checks.tails(level)[1]) * outcomes.sem().fillna(0.0)
    table = pd.DataFrame({"predicted": predicted.groupby(bins).mean(), "observed": outcomes.mean()})
    return table.assign(low=table["observed"] - reach, high=table["observed"] + reach, rows=outcomes.size())
