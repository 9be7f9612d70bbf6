"""The outcomes that a user passes to `fit`, as numbers, with their kind."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ltacore import checks
from ltacore.core.covariates import checked_context
from ltacore.core.outcomes import KINDS, Observed, Outcome, group_codes
from ltacore.errors import InputError, listing
from ltacore.words import known_order

MOST_CLASSES = 30


class Target(NamedTuple):
    kept: np.ndarray  # the positions of the rows that count
    y: np.ndarray  # their outcomes, on the scale of `predict`
    weights: np.ndarray  # with a mean of 1
    outcome: Outcome


def training_target(y: Any, sample_weight: ArrayLike | None, count: int, kind: Any = "auto") -> Target:
    """With "auto", two values are yes or no, more words are ordered labels, and more numbers stay numbers."""
    if not isinstance(kind, str) or kind not in ("auto", *KINDS):
        raise InputError(f'outcome must be "auto", "number", "binary" or "ordered", not {kind!r}.')
    labels = _as_labels(y)
    kept, numbers, weights = checks.training_rows(as_numbers(y if labels is None else labels), sample_weight, count)
    if kind == "number" or (kind == "auto" and labels is None and not _has_two_values(numbers)):
        return Target(kept, numbers, weights, Outcome())
    if labels is None:
        levels = np.unique(numbers)
        classes = levels.astype(np.asarray(y).dtype if np.asarray(y).dtype.kind in "biu" else float).tolist()
    else:
        levels, classes = np.linspace(0, 1, len(labels.categories)), labels.categories.tolist()
    most = 2 if kind == "binary" else MOST_CLASSES
    if len(classes) > most:
        raise InputError(
            f"An outcome that is {'yes or no' if kind == 'binary' else 'ordered'} has at most {most} values, but this "
            f"one has {len(classes):,}: {listing(classes)}.",
            advice='Use outcome="auto".',
        )
    found = Outcome("binary" if len(classes) == 2 and kind != "ordered" else "ordered", classes, levels.tolist())
    return Target(kept, numbers, weights, found)


def observed(target: Target, count: int, context: Any, groups: Any) -> Observed:
    """The target with the context and the groups of its rows. Those are given for all `count` rows."""
    table, codes = checked_context(context, count), group_codes(groups, count)
    return Observed(
        **target._asdict(),
        context=table if len(target.kept) == count else table.iloc[target.kept].reset_index(drop=True),
        groups=None if codes is None else pd.factorize(codes[target.kept])[0],
    )


def as_numbers(y: Any, known: Outcome | None = None) -> Any:
    """Outcomes on the scale of `predict`: labels evenly spaced from 0 to 1, and anything else as it is."""
    if known and known.classes and np.isin(np.asarray(y, dtype=object), np.array(known.classes, dtype=object)).all():
        return np.take(known.levels, pd.Index(known.classes).get_indexer(np.ravel(y)))
    if (labels := _as_labels(y)) is None:
        return y
    return np.where(labels.codes < 0, np.nan, labels.codes / max(len(labels.categories) - 1, 1))


def _has_two_values(y: np.ndarray) -> bool:
    return bool(((y == y.min()) | (y == y.max())).all())


def _as_labels(y: Any) -> pd.Categorical | None:
    """Words in their order. None for numbers, and for what is neither, which the checks of numbers then refuse."""
    if isinstance(getattr(y, "dtype", None), pd.CategoricalDtype) and y.dtype.ordered:
        return pd.Categorical(y)
    values = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None).ravel()
    if pd.api.types.infer_dtype(values) != "string":
        return None
    words = sorted(pd.Series(values).dropna().unique())
    if pd.to_numeric(pd.Series(words), errors="coerce").notna().any():
        return None
    # Two words that lie on no known scale go in alphabetical order, as in scikit-learn.
    order = known_order(words) or (words if len(words) <= 2 else None)
    if order is None:
        raise InputError(
            f"The outcome holds the labels {listing(words, 12)}, whose order is not known. "
            "Pass it as pandas.Categorical(y, categories=[lowest, …, highest], ordered=True)."
        )
    return pd.Categorical(values, order, ordered=True)
