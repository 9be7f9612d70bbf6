"""What a fitted calibrated mean can and cannot tell, in plain words."""

from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from ltacore.errors import listing, quote
from ltacore.measures.fitting import State
from ltacore.measures.mean import Mean, blocks, owners
from ltacore.measures.penalties import roughness
from ltacore.measures.scaling import Measure
from ltacore.measures.selection import centred, correlations, trial, twins
from ltacore.measures.settings import DIRECTIONS

DUPLICATE = 0.97


def training_warnings(state: State) -> list[str]:
    """What the training data cannot show, or show to be wrong with the model."""
    mean, names = state.mean, np.array([measure.name for measure in state.mean.measures], dtype=object)
    products = centred(state.gram, mean.measures)
    related = correlations(products, mean.measures)
    constant = np.array([np.count_nonzero(measure.counts) == 1 for measure in mean.measures])
    found = []
    if not state.converged:
        found.append("The solver stopped before it converged, so the fit may not be the best one.")
    if constant.any():
        found.append(f"Nothing can be learned about {listing(names[constant])}: every row has the same value.")
    if mean.rises.sum() < 1e-9:
        found.append("No measure helps to predict the target: the prediction is its average, and the weights are moot.")
    elif (idle := (mean.weights == 0) & ~constant).any():
        found.append(f"No weight goes to {listing(names[idle])}, and a curve without weight is undetermined.")
    if state.count < 5 * len(names):
        found.append(f"{state.count:.0f} rows are few for {len(names)} measures, so weights and curves are uncertain.")
    found += [
        f"{listing(names[group], 9)} are near-duplicates. The data tell their joint weight, but hardly its split."
        for group in _groups((np.abs(related[:-1, :-1]) > DUPLICATE) & ~constant)
    ]
    found += [
        f"The effect of {quote(names[index])} is clearly not monotone: the data ask for a curve that both rises and "
        "falls, and the model can follow only one of the two."
        for index in _not_monotone(state, products)
        if not twins(related)[index]
    ]
    found += [
        f"{quote(names[index])} counts as {DIRECTIONS[falling]}, although on its own it goes with the target the "
        "other way."
        for index, falling in enumerate(mean.falling)
        if related[index, -1] * np.sqrt(state.count) < -3 and not constant[index]
    ]
    if mean.generator.kind == "power" and mean.generator.knots[0] != 0:
        zero = mean.generator.knots[0]
        found.append(f"A power mean needs a positive target, so this one is measured from its lowest value, {zero:g}.")
    return found


def row_flags(measures: Sequence[Measure], columns: Sequence[np.ndarray]) -> list[str]:
    """For each new row, what is wrong with it."""
    flags = np.full(len(columns[0]), "", dtype=object)
    for measure, column in zip(measures, columns, strict=True):
        name, trained = quote(measure.name), f"the trained range ({measure.low:g} to {measure.high:g})"
        flags[np.isnan(column)] += f"; {name} is missing"
        flags[column < measure.low] += f"; {name} is below {trained}"
        flags[column > measure.high] += f"; {name} is above {trained}"
    return [flag[2:] for flag in flags]


def row_warnings(measures: Sequence[Measure], columns: Sequence[np.ndarray]) -> Iterator[str]:
    """One sentence for each kind of flag that the new rows have."""
    lows, highs = np.array([(measure.low, measure.high) for measure in measures]).T[..., None]
    kinds = "Values outside the trained range were clamped to it", "A missing value leaves no prediction"
    counts, culprits = np.zeros(2, dtype=int), np.zeros((2, len(measures)), dtype=bool)
    for rows in blocks(len(columns[0])):
        values = np.array([column[rows] for column in columns])
        marks = np.array([(values < lows) | (values > highs), np.isnan(values)])
        counts += marks.any(axis=1).sum(axis=1)
        culprits |= marks.any(axis=2)
    for what, count, marked in zip(kinds, counts, culprits, strict=True):
        if count:
            names = listing(measure.name for measure in compress(measures, marked))
            yield f"{what} in {count:,} of {len(columns[0]):,} rows: see {names}."


def compensation(mean: Mean, draws: Sequence[Mean] | None) -> str:
    """Whether a low measure can be made up for by a high one, judged by the mean of one low and one high value."""
    g = mean.generator
    if g.kind == "linear":
        return "A low measure can be made up for in full by a high one: this is an arithmetic mean."
    pair = np.clip(np.array(g.anchors) + np.diff(g.anchors) * [-0.5, 0.5], *mean.ends)
    lean = [float(each.generator.inverse(each.generator(pair).mean()) - pair.mean()) for each in (mean, *(draws or ()))]
    example = f"at equal weights, {pair[0]:.3g} and {pair[1]:.3g} give {pair.mean() + lean[0]:.3g}"
    example += f", where their average is {pair.mean():.3g}"
    if g.learned and np.quantile(lean, 0.05) <= 0 <= np.quantile(lean, 0.95):
        return "The data cannot tell this mean from an arithmetic one, in which a high measure makes up for a low one."
    if lean[0] < 0:
        return f"A low measure can be made up for only in part by a high one: {example}."
    return f"A high measure more than makes up for a low one: {example}."


def identifiability(state: State) -> list[str]:
    """What no amount of data of this kind could settle."""
    notes = [
        "The data tell only each weight times its curve. The two are parted by giving all curves the same ends, so a "
        "weight is a measure's share of the whole effect over its trained range, and changes with that range."
    ]
    g = state.mean.generator
    if g.kind != "linear":
        notes.append("Shifting or stretching the generator gives the same mean, so only its bend has a meaning.")
    if g.learned:
        notes.append(
            "The curves can undo any generator for one measure at a time. Its bend shows only in rows where the "
            "measures disagree, so it is not identifiable where one measure has all the weight or all move together."
        )
    return notes


def _groups(linked: np.ndarray) -> Iterator[np.ndarray]:
    from scipy.sparse.csgraph import connected_components

    labels = connected_components(linked, directed=False)[1]
    return (labels == label for label in np.flatnonzero(np.bincount(labels) > 1))


def _not_monotone(state: State, products: np.ndarray) -> Iterator[int]:
    """The measures whose curve, once set free, both climbs and drops, and removes far more error than chance would."""
    measures, owner = state.mean.measures, owners(state.mean.measures)
    penalty = 1e-4 * roughness(measures) + 1e-6 * np.eye(len(owner))
    fit, gram = trial(products, penalty), products[:-1, :-1] + penalty
    free, slope = fit.rises > 0, products[:-1, -1] - gram @ fit.rises
    # How the free rises follow a move of each one that is held at 0, and the curvature that is then left.
    follow = np.eye(len(owner))
    follow[free] = -np.linalg.solve(gram[np.ix_(free, free)], gram[free])
    curvature, spare = gram @ follow, state.count - fit.freedom
    for index in np.unique(owner[~free]):
        held = ~free & (owner == index)
        step = np.linalg.solve(curvature[np.ix_(held, held)], slope[held])
        rises, gain = (fit.rises + follow[:, held] @ step)[owner == index], step @ slope[held]
        up, down = rises[rises > 0].sum(), -rises[rises < 0].sum()
        noise = (fit.error - gain) / max(spare - len(rises), 1)
        if gain > max((20 + len(rises)) * noise, 0.01 * products[-1, -1]) and min(up, down) > 0.1 * max(up, down):
            yield int(index)
