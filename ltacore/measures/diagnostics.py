"""What a fitted calibrated mean can and cannot tell, in plain words."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.special import fdtrc

from ltacore.errors import listing, quote
from ltacore.formatting import number
from ltacore.measures.cones import rise_signs
from ltacore.measures.inclusion import linked_groups
from ltacore.measures.mean import Mean
from ltacore.measures.penalties import roughness
from ltacore.measures.settings import DIRECTIONS, TURNING
from ltacore.measures.state import State

DUPLICATE = 0.97
# Of the distance between a low and a high value. A mean that lies nearer than this to their average is as good as it.
_SLIGHT_LEAN = 0.01
_MANY_DUPLICATES = 0.05  # of the rows. Fewer hardly widen an interval, and rounded data have some by chance
_TURNING_SMOOTHNESS = 1e-3  # shows broad turns and sharp ones. Dividing the level among several would find fewer
_FALSE_TURN = 0.004  # the chance that noise alone makes some measure seem to turn
_CLEAR_Z = 3.0  # of a measure's own trend with the target


def training_warnings(state: State, turning: dict[int, str]) -> list[str]:
    """What the training data cannot show, or show to be wrong with the model."""
    mean, names = state.mean, np.array([measure.name for measure in state.mean.measures], dtype=object)
    if state.judged:
        return [*state.judged.warnings(), *_about_the_rows(state)]
    related = state.evidence.correlations
    constant = np.array([np.count_nonzero(measure.counts) <= 1 and not measure.gaps for measure in mean.measures])
    empty, found = np.array([measure.empty for measure in mean.measures]), list(_about_the_rows(state))
    if not state.converged:
        found.insert(0, "The fit stopped before it converged, so it may not be the best one.")
    if empty.any():
        found.append(f"The fit and its predictions ignore {listing(names[empty])}: no training row has a value.")
    if (constant & ~empty).any():
        found.append(f"Nothing can be learned about {listing(names[constant & ~empty])}: every row has the same value.")
    if ids := [each.name for each in mean.measures if each.category and each.counts.max() == 1 < len(each.levels)]:
        found.append(f"Each row has its own level of {listing(ids)}, so its effect cannot be told from the noise.")
    if mean.spans.sum() < 1e-9:
        found.append("No measure helps to predict the target: the prediction is its average, and the weights are moot.")
    elif (idle := (mean.weights == 0) & ~constant).any():
        found.append(f"No weight goes to {listing(names[idle])}, and a curve without weight is undetermined.")
    if state.count < 5 * len(names):
        rows = f"{state.count:.0f} {'independent ' * (round(state.count) < state.record.rows)}rows"
        found.append(f"{rows} are few for {len(names)} measures, so weights and curves are uncertain.")
    found += [
        f"{listing(names[group], 9)} are near-duplicates. The data tell their joint weight, but hardly its split."
        for group in linked_groups((np.abs(related[:-1, :-1]) > DUPLICATE) & ~constant)
    ]
    found += [
        f"The effect of {quote(names[index])} clearly turns: the data ask for a curve that both rises and "
        f"falls, and the model follows only one of the two. Try the shape {quote(shape)} for it."
        for index, shape in turning.items()
    ]
    found += [
        f"{quote(names[index])} counts as {DIRECTIONS[falling]}, although on its own it goes with the target the "
        "other way."
        for index, falling in enumerate(mean.falling)
        if related[index, -1] * np.sqrt(state.count) < -_CLEAR_Z and not constant[index]
        if index not in state.settings.tops
    ]
    g = mean.generator
    if g.kind == "power" and g.knots[0] != 0:
        zero = number(g.knots[0], 6)
        found.append(f"A power mean needs a positive target, so this one is measured from its lowest value, {zero}.")
    return found


def compensation(state: State, draws: Sequence[Mean] | None) -> str:
    """Whether a low measure can be made up for by a high one, judged by the mean of one low and one high value."""
    mean, g = state.mean, state.mean.generator
    if g.kind == "linear":
        return "A low measure can be made up for in full by a high one: this is an arithmetic mean."
    if g.kind == "logit":
        return "Measures add up as log-odds, so each moves the chances most where the outcome is open."
    pair = np.clip(np.array(g.anchors) + g.width * np.array([-0.5, 0.5]), *mean.ends)
    lean = [float(each.generator.inverse(each.generator(pair).mean()) - pair.mean()) for each in (mean, *(draws or ()))]
    if draws and np.quantile(lean, 0.05) <= 0 <= np.quantile(lean, 0.95):
        return "The data cannot tell this mean from an arithmetic one, in which a high measure makes up for a low one."
    if abs(lean[0]) <= _SLIGHT_LEAN * np.ptp(pair) or np.ptp(pair) < 1e-6 * g.width:
        return "For middling values this is next to an arithmetic mean: a high measure makes up for a low one."
    # As many digits as it takes to show the difference that the sentence speaks of.
    digits = 3 + max(int(np.log10(np.abs(pair).max() / abs(lean[0]))) - 1, 0)
    low, high, result, average = (number(value, digits) for value in (*pair, pair.mean() + lean[0], pair.mean()))
    example = f"at equal weights, {low} and {high} give {result}, where their average is {average}"
    poor, good = ("high", "low") if state.settings.lower_is_better else ("low", "high")
    if (lean[0] < 0) != state.settings.lower_is_better:
        return f"A {poor} measure can be made up for only in part by a {good} one: {example}."
    return f"A {good} measure more than makes up for a {poor} one: {example}."


def figures(state: State, turning: dict[int, str]) -> dict[str, Any]:
    """What `diagnostics_` holds."""
    record, measures = state.record, state.mean.measures
    wild = [
        {"column": None if cells.measure < 0 else measures[cells.measure].name, "position": place, "value": value}
        for cells in record.wild
        for place, value in zip(cells.positions, cells.values, strict=True)
    ]
    group_size = record.rows / record.groups if record.groups else 1.0
    return {
        "converged": state.converged,
        "rows": record.rows,
        "effective_rows": state.count / (1 + (group_size - 1) * record.shared),
        "groups": record.groups,
        "shared_noise": record.shared,
        "duplicates": record.duplicates,
        "wild_cells": wild,
        "suggested_shapes": {measures[i].name: shape for i, shape in turning.items()},
    }


def identifiability(state: State) -> list[str]:
    """What no amount of data of this kind could settle."""
    notes = [
        "The data tell only each weight times its curve. The two are parted by giving all curves the same ends, so a "
        "weight is a measure's share of the whole effect over its trained range, and changes with that range."
    ]
    g = state.mean.generator
    if g.kind in ("power", "spline"):
        notes.append("Shifting or stretching the generator gives the same mean, so only its bend has a meaning.")
    if g.learned and g.kind != "logit":
        notes.append(
            "The curves can undo any generator for one measure at a time. Its bend shows only in rows where the "
            "measures disagree, so it is not identifiable where one measure has all the weight or all move together."
        )
    return notes


def turning_shapes(state: State) -> dict[int, str]:
    """The measures whose curve, once set free, both climbs and drops, and removes far more error than chance would.

    Each comes with the shape that it asks for.
    """
    evidence = state.evidence
    layout, products, twins = state.mean.layout, evidence.products, evidence.twins
    owner, signs, found = layout.owners[: layout.n_rises], rise_signs(layout, state.settings), {}
    penalty = _TURNING_SMOOTHNESS * roughness(layout) + 1e-6 * np.eye(len(owner))
    fit, gram = evidence.trial(penalty, signs), products[:-1, :-1] + penalty
    free, slope = fit.rises > 0, products[:-1, -1] - gram @ (signs * fit.rises)
    # How the free rises follow a move of each one that is held at 0, and the curvature that is then left.
    follow = np.eye(len(owner))
    follow[free] = -np.linalg.solve(gram[np.ix_(free, free)], gram[free])
    curvature, spare = gram @ follow, state.count - fit.freedom - evidence.freedom
    for index in sorted(set(owner[~free].tolist()) - set(state.settings.tops)):
        held = ~free & (owner == index)
        moves, inverse = follow[:, held], np.linalg.inv(curvature[np.ix_(held, held)])
        step = inverse @ slope[held]
        rises, gain = (fit.rises + moves @ step)[owner == index], step @ slope[held]
        heights = np.r_[0.0, rises.cumsum()] * (-1 if state.mean.falling[index] else 1)
        # The longest climb and drop, since a spline ripples around a step.
        up, down = (heights - np.minimum.accumulate(heights)).max(), (np.maximum.accumulate(heights) - heights).max()
        if twins[index] or gain <= 0.01 * products[-1, -1] or min(up, down) <= 0.1 * max(up, down):
            continue
        # By chance alone the gain is a weighted sum of chi-squares, which Satterthwaite's single one stands for.
        shares = inverse @ moves.T @ products[:-1, :-1] @ moves
        freedom, scale = np.trace(shares), np.vdot(shares, shares.T) / np.trace(shares)
        left = max(spare - freedom, 1)
        robust, assumed = state.variances_along(np.pad(moves @ step, (0, layout.size - len(owner)))[:, None])
        noise = (evidence.variance or (fit.error - gain) / left) * max(robust[0] / max(assumed[0], 1e-300), 1.0)
        if fdtrc(freedom / scale, left, gain / max(freedom * noise, 1e-300)) < _FALSE_TURN / len(layout.measures):
            found[index] = TURNING[int(min(heights[[0, -1]]) - heights.min() > heights.max() - max(heights[[0, -1]]))]
    return found


def _about_the_rows(state: State) -> Iterator[str]:
    record = state.record
    yield from record.notes
    for cells in state.record.wild:
        named = [
            f"{number(value, 6)} at position {place}"
            for value, place in zip(cells.values, cells.positions, strict=True)
        ]
        named += [f"{cells.count - len(named):,} more"] * (cells.count > len(named))
        name = "The target" if cells.measure < 0 else quote(state.mean.measures[cells.measure].name)
        treatment = "leaves such rows out" if cells.measure < 0 else "takes such a cell for a typical one"
        yield f"{name} lies far from all its other values: {listing(named, 9, quoted=False)}. The fit {treatment}."
    if record.duplicates >= _MANY_DUPLICATES * record.rows and record.shared and not record.groups:
        yield (
            f"{record.duplicates:,} of {record.rows:,} rows repeat an earlier one exactly, so all are worth about "
            f"{state.count:,.0f} independent rows. The intervals allow for that."
        )
