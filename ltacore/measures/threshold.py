"""The paper's classifier: call a row positive when its prediction reaches the threshold with the best F-measure."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ltacore import checks
from ltacore.errors import InputError
from ltacore.model import Model


@dataclass(frozen=True)
class Confusion:
    """The four counts of a confusion matrix. A ratio with nothing to divide by is 0."""

    true_positives: int
    false_positives: int
    false_negatives: int
    true_negatives: int

    @property
    def accuracy(self) -> float:
        right = self.true_positives + self.true_negatives
        return right / max(right + self.false_positives + self.false_negatives, 1)

    @property
    def precision(self) -> float:
        return self.true_positives / max(self.true_positives + self.false_positives, 1)

    @property
    def recall(self) -> float:
        return self.true_positives / max(self.true_positives + self.false_negatives, 1)

    @property
    def f(self) -> float:
        return 2 * self.true_positives / max(2 * self.true_positives + self.false_positives + self.false_negatives, 1)

    @property
    def table(self) -> pd.DataFrame:
        """Observed classes down, predicted classes across."""
        counts = [[self.true_positives, self.false_negatives], [self.false_positives, self.true_negatives]]
        classes = ["positive", "negative"]
        return pd.DataFrame(counts, pd.Index(classes, name="observed"), pd.Index(classes, name="predicted"))


@dataclass(frozen=True)
class Classifier:
    """A fitted model with a threshold on its prediction. A row is truly positive when its outcome reaches `cutoff`."""

    model: Model
    cutoff: float
    threshold: float

    @classmethod
    def best(cls, model: Model, X: Any, y: ArrayLike, cutoff: float) -> "Classifier":
        return cls(model, cutoff, best_threshold(*cls(model, cutoff, np.nan)._cases(X, y)))

    def predict(self, X: Any) -> np.ndarray:
        """True for each row that is called positive. A row with a gap is not."""
        return self.model.predict(X) >= self.threshold

    def confusion(self, X: Any, y: ArrayLike) -> Confusion:
        return confusion(*self._cases(X, y), self.threshold)

    def by_threshold(self, X: Any, y: ArrayLike) -> pd.DataFrame:
        """The `precision`, `recall` and `f` that each other `threshold` would give on these rows."""
        return threshold_curve(*self._cases(X, y))

    def _cases(self, X: Any, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        predicted = self.model.predict(X)
        return predicted, checks.numbers(self.model.as_numbers(y), len(predicted), "outcome") >= self.cutoff


def threshold_curve(predicted: ArrayLike, positive: ArrayLike) -> pd.DataFrame:
    """Precision, recall and F at each threshold that splits the rows differently, lowest first.

    A threshold lies midway between two neighbouring predictions, which leaves the widest margin for new rows.
    """
    values, truth = _checked(predicted, positive)
    distinct, group = np.unique(values, return_inverse=True)
    called = np.cumsum(np.bincount(group)[::-1])[::-1]
    hits = np.cumsum(np.bincount(group, truth)[::-1])[::-1]
    below = np.r_[distinct[:1], distinct[:-1]]
    midway = (below + distinct) / 2
    return pd.DataFrame(
        {
            # Between two adjacent floats the midpoint may round down, and would then let the lower one in.
            "threshold": np.where(midway > below, midway, distinct),
            "precision": hits / called,
            "recall": hits / max(truth.sum(), 1),
            "f": 2 * hits / (called + truth.sum()),
        }
    )


def best_threshold(predicted: ArrayLike, positive: ArrayLike) -> float:
    """The threshold with the highest F."""
    curve = threshold_curve(predicted, positive)
    if not curve["f"].any():
        raise InputError("No row reaches the cut-off, so there is no positive case to find. Choose a lower one.")
    return float(curve["threshold"][curve["f"].idxmax()])


def confusion(predicted: ArrayLike, positive: ArrayLike, threshold: float) -> Confusion:
    """The counts when each prediction at or above the threshold is called positive."""
    values, truth = _checked(predicted, positive)
    return Confusion(*np.bincount(2 * (values < threshold) + ~truth, minlength=4).tolist())


def _checked(predicted: ArrayLike, positive: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    count = np.size(predicted)
    return checks.numbers(predicted, count, "prediction"), checks.numbers(positive, count, "class") != 0
