"""One match's prediction in parts that add up to it."""

from typing import Any

import numpy as np
import pandas as pd

from ltacore.bags.breakdown import chord, context_parts, part, parts_table, tied_weights
from ltacore.bags.roles import effect_parts, role_column
from ltacore.core.terms import Values
from ltacore.matches.prediction import NewMatches


def breakdown(new: NewMatches) -> pd.DataFrame:
    """An even match, the advantage, each side's members from the lowest up, the sizes, and the context.

    The parts add up on the scale of η. Each is multiplied by the slope of the chord from an even match to the
    prediction, so that they add up in the result's units too.
    """
    fit, sides = new.fit, new.matches.sides
    drawn = [_one_draw(new, eta, values) for eta, values in new.etas(fit.estimate, guess=fit.point is None)]
    even, scores, weights, parts = (np.mean(each, axis=0) for each in zip(*drawn, strict=True))
    members = pd.DataFrame({"part": "member", "side": np.array(["first", "second"])[sides.owners]})
    members = members.assign(name=sides.names[sides.members].astype(object), amount=sides.amounts, score=scores)
    members = members.assign(**role_column(sides, fit.role_index), weight=weights, contribution=parts[: len(members)])
    advantage, size, *context = parts[len(members) :]
    middle = [part("advantage", advantage)] if fit.settings["advantage"] else []
    return parts_table(fit, even, [*middle, members.sort_values(["side", "score"])], size, context)[members.columns]


def _one_draw(new: NewMatches, eta: np.ndarray, values: Values) -> tuple[float, np.ndarray, np.ndarray, np.ndarray]:
    """The result of an even match, the members' scores and weights, and the parts."""
    sides = new.appearances[0]
    local: Any = new.term.at(values).parts[0].sides  # type: ignore[attr-defined]
    scores, weights = values["scores"][sides.members], []
    for side, chosen in enumerate(np.eye(2)):
        own, by_name = sides.owners == side, local.ranked.score_gradient(local.slot_weights, chosen)
        weights.append(tied_weights(scores[own], by_name[sides.members[own]], sides.amounts[own]))
    factors = np.array([1.0, -1.0]) * (1.0 if local.gain is None else local.gain)
    members = np.concatenate(weights) * scores + effect_parts(local.ranked, local.slot_weights)
    members *= factors[sides.owners]
    size = (values["size"] @ new.fit.sizes.columns(new.matches.heads).T) @ [1, -1] if "size" in values else 0.0
    advantage, context = values["advantage"].item() * (not new.neutral[0]), context_parts(new, values)

    start = values["intercept"] - values["advantage"]
    parts, rise = np.concatenate([members, [advantage, size], context]), (eta - start).item()
    even, slope = chord(new, start, rise, values)
    if context:
        # Context that is unknown has no part of its own, but brings the match a little closer to even.
        parts[-len(context) :] += (rise - parts.sum()) * new.unknown_context[0] / max(new.unknown_context.sum(), 1)
    return even, scores * new.fit.response.unit, np.concatenate(weights), parts * slope
