"""What a study's results say, in the form that all studies share."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Findings:
    """The paper's claim, our run of its method, our default, why they differ, and the table behind them.

    Every figure of ours in these sentences is worked out from the results.
    """

    paper: str
    ours: str
    default: str
    why: str
    table: pd.DataFrame


def averaged(results: pd.DataFrame, by: list[str], figures: list[str]) -> pd.DataFrame:
    """The mean of each figure over repeated trials, and as `FIGURE sd` its standard deviation, if it has one."""
    groups = results.groupby(by, sort=False, dropna=False)[figures]
    return groups.mean().join(groups.std().dropna(axis=1, how="all").add_suffix(" sd")).reset_index()


def change(value: float, reference: float) -> str:
    """A phrase such as "12% below", for a sentence that goes on to name the reference."""
    share = value / reference - 1
    if abs(share) < 0.0005:
        return "level with"
    return f"{abs(share):.{int(abs(share) < 0.1)}%} {'above' if share > 0 else 'below'}"
