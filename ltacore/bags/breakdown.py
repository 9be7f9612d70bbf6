"""One bag's prediction in parts that add up to it."""

from typing import Any

import numpy as np
import pandas as pd

from ltacore.bags.fit import BagFit
from ltacore.bags.prediction import NewBags
from ltacore.bags.roles import effect_parts, role_column
from ltacore.core import covariates
from ltacore.core.terms import Values

_SHORTEST_CHORD = 1e-6
_NAMED_PAIRS = 6


def breakdown(new: NewBags) -> pd.DataFrame:
    """A baseline, the members from the lowest up, the largest pairs, the size, and each column of the context.

    The parts add up on the scale of η. Behind a curve, each is multiplied by the slope of the chord from the baseline
    to the prediction, so that they add up in the outcome's units too.
    """
    fit, bags = new.fit, new.bags
    drawn = [_one_draw(new, values) for values in new.values(fit.estimate)]
    baseline, scores, weights, parts = (np.mean(each, axis=0) for each in zip(*drawn, strict=True))
    members = pd.DataFrame({"part": "member", "name": bags.names.astype(object), "amount": bags.amounts})
    members = members.assign(**role_column(bags, fit.role_index))
    members = members.assign(score=scores, weight=weights, contribution=parts[: len(members)])
    pairs = _pair_names(new)
    of_pairs, (size, *context) = np.split(parts[len(members) :], [len(pairs)])
    middle = [members.sort_values("score")]
    if pairs:
        middle.append(_largest(pd.DataFrame({"part": "pair", "name": pairs, "contribution": of_pairs})))
    return parts_table(fit, baseline, middle, size, context)[members.columns]


def parts_table(
    fit: BagFit, baseline: float, middle: list[pd.DataFrame], size: float, context: list[float]
) -> pd.DataFrame:
    table = [part("baseline", baseline), *middle]
    if "size" in fit.estimate:
        table.append(part("size", size))
    if context:
        table.append(pd.DataFrame({"part": "context", "name": [c.name for c in fit.context], "contribution": context}))
    return pd.concat(table, ignore_index=True)


def part(name: str, contribution: float) -> pd.DataFrame:
    return pd.DataFrame({"part": [name], "contribution": contribution})


def chord(new: NewBags, start: np.ndarray, rise: float, values: Values) -> tuple[float, float]:
    """The expected outcome where η is `start`, and its mean slope over the `rise` from there."""
    run = rise if abs(rise) > _SHORTEST_CHORD else _SHORTEST_CHORD
    baseline, end = (new.expected(at, values).item() for at in (start, start + run))
    return baseline, (end - baseline) / run


def tied_weights(scores: np.ndarray, weights: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """Members who tie share their ranks' weights by amount, whatever order their names gave them."""
    tie = np.unique(scores, return_inverse=True)[1]
    return (np.bincount(tie, weights) / np.bincount(tie, amounts))[tie] * amounts


def context_parts(new: NewBags, values: Values) -> list[float]:
    """What each column of the context adds to the first row's η."""
    if not new.fit.context or new.context is None:
        return []
    products = covariates.design(new.fit.context, new.context)[0] * values["context"]
    return [products[own].sum() for own in covariates.spans(new.fit.context)]


def _pair_names(new: NewBags) -> list[str]:
    if not new.synergy:
        return []
    pairs, names = new.synergy.pairs, new.fit.names
    return [f"{names[pairs.first[held]]} + {names[pairs.second[held]]}" for held in new.synergy.columns.indices]


def _largest(pairs: pd.DataFrame) -> pd.DataFrame:
    """The largest pairs, and the rest as one part."""
    pairs = pairs.sort_values("contribution", key=np.abs, ascending=False)
    if len(pairs) <= _NAMED_PAIRS + 1:
        return pairs
    rest = pairs.iloc[_NAMED_PAIRS:]
    together = part("pair", rest["contribution"].sum()).assign(name=f"{len(rest):,} other pairs")
    return pd.concat([pairs.iloc[:_NAMED_PAIRS], together])


def _one_draw(new: NewBags, values: Values) -> tuple[float, np.ndarray, np.ndarray, np.ndarray]:
    """The baseline, the members' scores and weights, and the parts."""
    local, scores, amounts = new.term.at(values), values["scores"], new.bags.amounts
    aggregation: Any = local.parts[0]
    weights = tied_weights(scores, aggregation.member_weights(), amounts)
    members = weights * (scores - values["typical"]) + effect_parts(aggregation.ranked, aggregation.slot_weights)
    members *= 1.0 if aggregation.gain is None else aggregation.gain
    pairs, context = np.empty(0), context_parts(new, values)
    if new.synergy:
        pairs = new.synergy.gain(values) * new.synergy.columns.data * values["pairs"][new.synergy.columns.indices]

    start = values["intercept"] + values["typical"]
    rise = (local.value - start).item()
    parts = np.concatenate([members, pairs, [rise - members.sum() - pairs.sum() - sum(context)], context])
    baseline, slope = chord(new, start, rise, values)
    return baseline, new.expected(values["intercept"] + scores, values), weights, parts * slope
