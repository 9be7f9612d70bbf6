"""What a change to a model costs on held-out rows. The two fits may have read the same table in different ways."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ltacore import checks
from ltacore.errors import InputError
from ltacore.evaluation.baselines import MODEL
from ltacore.evaluation.compare import LOG_LOSS, Comparison
from ltacore.evaluation.folds import row_blocks
from ltacore.formatting import number
from ltacore.reading.dataset import Dataset

_SLIGHT = 0.01  # as in a comparison with the baselines, a smaller change is never called clear
# Folds share training rows, which the rows' own scatter does not show. For k = 5 folds, the correction of Nadeau and
# Bengio (2003) widens an interval by √(1 + k/(k − 1)).
_WIDENING = 1.5


@dataclass(frozen=True)
class Price:
    """The errors `before` and `after`, on the `rows` that both fits held out, and the interval of their ratio − 1."""

    metric: str
    before: float
    after: float
    low: float
    high: float
    rows: int

    @property
    def change(self) -> float:
        return self.after / self.before - 1

    def in_words(self, earlier: str) -> str:
        errors = f"{self.metric} {number(self.after, 3)} against {number(self.before, 3)}, on {self.rows:,} rows"
        span = f"{self.low:+z.1%} to {self.high:+z.1%}"
        if abs(self.change) < _SLIGHT and max(-self.low, self.high) < 3 * _SLIGHT:
            return f"The held-out error is about that of {earlier}: the change is {span} ({errors})."
        if self.low <= 0 <= self.high:
            return f"The data cannot tell the held-out error from that of {earlier}: the change is {span} ({errors})."
        way = "higher" if self.change > 0 else "lower"
        return f"The held-out error is {abs(self.change):.1%} {way} than that of {earlier}: {span} ({errors})."


def price(old: Dataset, before: Comparison, new: Dataset, after: Comparison, level: float = 0.9) -> Price:
    """Each row's loss is set against its own, so that what makes a row hard for both fits cancels.

    Rows that are held out together, such as those of one group, count as one in the interval.
    """
    rows = _held_out(old, before).add_suffix(" before").join(_held_out(new, after), how="inner")
    if not np.allclose(rows["observed before"], rows["observed"]):
        raise InputError("The two fits read the outcomes differently, so their errors cannot be compared.")
    blocks = rows[min(["block before", "block"], key=lambda name: rows[name].nunique())]
    if (count := blocks.nunique()) < checks.FEWEST_ROWS:
        raise InputError("Too few independent rows were held out from both fits to compare their errors.")
    metric = after.metric if before.metric == after.metric else "RMSE"
    losses = np.column_stack(
        [_losses(metric, rows["observed"], rows[name]) for name in ("predicted before", "predicted")]
    )
    sums = pd.DataFrame(losses).mul(rows["weight"].to_numpy(), axis=0).groupby(blocks.to_numpy()).sum().to_numpy()
    totals, power = np.maximum(sums.sum(axis=0), 1e-300), 0.5 if metric == "RMSE" else 1.0
    # The delta method for the logarithm of the ratio of two sums.
    shares = sums / totals
    spread = _WIDENING * np.sqrt(count) * np.std(shares[:, 1] - shares[:, 0], ddof=1)
    ends = np.log(totals[1] / totals[0]) + stdtrit(count - 1, checks.tails(level)) * spread
    errors = (totals / rows["weight"].sum()) ** power
    low, high = np.expm1(power * ends)
    return Price(metric, float(errors[0]), float(errors[1]), float(low), float(high), len(rows))


def _held_out(data: Dataset, comparison: Comparison) -> pd.DataFrame:
    """By the place in the file. Repeats of the target share a line, and so do the pairs of a contest."""
    weights = 1.0 if data.sample_weight is None else data.sample_weight
    rows = pd.DataFrame({"line": data.lines, "weight": weights, "block": row_blocks(data.X, data.groups)})
    rows["repeat"] = rows.groupby("line").cumcount()
    found = comparison.held_out[["observed", MODEL]].rename(columns={MODEL: "predicted"})
    rows = rows.join(found, how="inner")
    return rows.assign(pair=rows.groupby(level=0).cumcount()).set_index(["line", "repeat", "pair"])


def _losses(metric: str, observed: pd.Series, predicted: pd.Series) -> pd.Series:
    misses = (observed - predicted).abs()
    if metric == LOG_LOSS:
        # As in `compare`, no chance is surer than the number of rows allows.
        share, chance = ((each - observed.min()) / (np.ptp(observed) or 1.0) for each in (observed, predicted))
        chance = chance.clip(1 / len(misses), 1 - 1 / len(misses))
        return -share * np.log(chance) - (1 - share) * np.log1p(-chance)
    return misses**2 if metric == "RMSE" else misses
